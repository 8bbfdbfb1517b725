// Model-written. FLAW picks one mistake; with none, every kernel computes C = A B for a 32 x 64 by 64 x 16 product.
#include <cuda_fp16.h>
#include <mma.h>
#include <stdint.h>

enum Flaw { NONE, NO_WAIT, ONE_GROUP_SHORT, BARRIER_TOO_SOON, UNSWIZZLED_READ, SWAPPED_REGISTERS, OWN_POINTER,
            ONE_ELEMENT, LANE_FACTOR, SOME_LANES, ELEMENTS_STORED, HALF_A_WARP, ODD_START, NO_WARP_BARRIER,
            ELEMENTS_FILLED };
constexpr int N = 16, K = 64;

__device__ uint32_t shared_address(const void* p) { return static_cast<uint32_t>(__cvta_generic_to_shared(p)); }

// Each of two warps takes 16 rows. A comes through two swizzled buffers by cp.async, and B straight from memory.
template <int FLAW>
__global__ void pipelined(const __half* a, const __half* b, __half* c) {
    __shared__ __align__(16) __half tiles[2][32 * 16];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    auto place = [](int row, int chunk) { return row * 16 + (chunk ^ (row / 4 % 2)) * 8; };
    auto fetch = [&](int step) {
        const int row = threadIdx.x / 2, chunk = threadIdx.x % 2;
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(&tiles[step % 2][place(row, chunk)])),
                     "l"(a + row * K + step * 16 + chunk * 8));
    };
    float sum[4] = {};
    fetch(0);
    asm volatile("cp.async.commit_group;");
#pragma unroll 1
    for (int step = 0; step < K / 16; ++step) {
        if (step + 1 < K / 16) fetch(step + 1);
        asm volatile("cp.async.commit_group;");
        if (FLAW == BARRIER_TOO_SOON) __syncthreads();
        if (FLAW != NO_WAIT) asm volatile("cp.async.wait_group %0;" ::"n"(FLAW == ONE_GROUP_SHORT ? 2 : 1));
        if (FLAW != BARRIER_TOO_SOON) __syncthreads();
        const int row = warp * 16 + lane % 16;
        const int cell = FLAW == UNSWIZZLED_READ ? row * 16 + lane / 16 * 8 : place(row, lane / 16);
        uint32_t x[4];
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3]) : "r"(shared_address(&tiles[step % 2][cell])) : "memory");
        const __half* column = b + (step * 16 + lane % 4 * 2) * N + blockIdx.x * 8 + lane / 4;
        __half2 low = __halves2half2(column[0], column[N]), high = __halves2half2(column[8 * N], column[9 * N]);
        const bool swap = FLAW == SWAPPED_REGISTERS;
        asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                     : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
                     : "r"(x[0]), "r"(x[swap ? 2 : 1]), "r"(x[swap ? 1 : 2]), "r"(x[3]),
                       "r"(*reinterpret_cast<uint32_t*>(&low)), "r"(*reinterpret_cast<uint32_t*>(&high)));
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 4; ++i)
        c[(warp * 16 + lane / 4 + i / 2 * 8) * N + blockIdx.x * 8 + lane % 4 * 2 + i % 2] = __float2half(sum[i]);
}

// The product is doubled in the fragment, and halved on the way out.
template <int FLAW>
__global__ void opaque(const __half* a, const __half* b, __half* c, float two) {
    using namespace nvcuda::wmma;
    __shared__ __align__(32) float staged[2][256];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    if (FLAW == HALF_A_WARP && lane >= 16) return;
    fragment<matrix_a, 16, 16, 16, __half, row_major> left;
    fragment<matrix_b, 16, 16, 16, __half, row_major> right;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(sum, 0.0f);
#pragma unroll 1
    for (int k = 0; k < K; k += 16) {
        const int stray = FLAW == OWN_POINTER ? lane / 31 * 16 * (1 - 2 * (k > 0)) : FLAW == ODD_START ? 8 : 0;
        load_matrix_sync(left, a + warp * 16 * K + (FLAW == ODD_START ? 0 : k) + stray, K);
        load_matrix_sync(right, b + k * N, N);
        // This is right in the layout that the machine picks, which nothing promises of a GPU.
        if (FLAW == ELEMENTS_FILLED) {
#pragma unroll
            for (int i = 0; i < right.num_elements; ++i) right.x[i] = b[k * N + lane * 8 + i % 8];
        }
        mma_sync(sum, left, right, sum);
    }
    if (FLAW == SOME_LANES && lane == 33 - two) {
        asm volatile("");
        for (float& x : sum.x) x = expf(x);
    }
    for (float& x : sum.x) x *= FLAW == LANE_FACTOR ? two + lane / 32 * lane + (lane == two) : two;
    if (FLAW == ONE_ELEMENT) sum.x[3] += 1;
    if (FLAW == ELEMENTS_STORED) {
#pragma unroll
        for (int i = 0; i < 8; ++i) staged[warp][lane * 8 + i] = sum.x[i];
    } else {
        store_matrix_sync(staged[warp], sum, 16, mem_row_major);
    }
    if (FLAW != NO_WARP_BARRIER) __syncwarp();
#pragma unroll 1
    for (int i = 0; i < 8; ++i) c[warp * 256 + lane * 8 + i] = __float2half(staged[warp][lane * 8 + i] / two);
}
