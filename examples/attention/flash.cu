// FlashAttention's forward pass on tensor cores, for fp16 heads of dimension 64.
//
// A block of four warps takes 64 queries, 16 to a warp, and walks over the keys and values in tiles of 32.
// The scores never leave the registers: the result fragments of Q K^T are the operand fragments of P V.
// flash.ptx is this file after `nvcc -arch=sm_80 -O3 -ptx flash.cu`.
#include <cuda_fp16.h>
#include <math.h>
#include <stdint.h>

constexpr int DIM = 64, QUERIES = 64, KEYS = 32, THREADS = 128;
constexpr int STRIDE = DIM + 8;  // The padding keeps ldmatrix free of bank conflicts.

template <bool TRANSPOSED>
__device__ __forceinline__ void load_fragments(uint32_t* r, const __half* row) {
    uint32_t address = static_cast<uint32_t>(__cvta_generic_to_shared(row));
    if (TRANSPOSED)
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(address) : "memory");
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(address) : "memory");
}

__device__ __forceinline__ void mma(float* c, const uint32_t* a, const uint32_t* b) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

__device__ __forceinline__ uint32_t pack(float low, float high) {
    __half2 pair = __floats2half2_rn(low, high);
    return *reinterpret_cast<uint32_t*>(&pair);
}

template <int ROWS>
__device__ __forceinline__ void stage(__half (*tile)[STRIDE], const __half* rows) {
#pragma unroll
    for (int i = 0; i < ROWS * DIM / 8 / THREADS; ++i) {
        int chunk = i * THREADS + threadIdx.x;
        *reinterpret_cast<uint4*>(&tile[chunk / 8][chunk % 8 * 8]) = reinterpret_cast<const uint4*>(rows)[chunk];
    }
}

template <bool CAUSAL>
__device__ __forceinline__ void attend(const __half* q, const __half* k, const __half* v, __half* out,
                                       int length, float scale) {
    __shared__ __align__(16) __half q_tile[QUERIES][STRIDE], k_tile[KEYS][STRIDE], v_tile[KEYS][STRIDE];
    const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    const int head = blockIdx.y * length * DIM, first = blockIdx.x * QUERIES;
    // A thread has two rows, this one and the eighth after it, and shares them with the rest of its quad.
    const int row = first + warp * 16 + lane / 4, column = lane % 4 * 2;
    const float factor = scale * 1.44269504f;

    stage<QUERIES>(q_tile, q + head + first * DIM);
    __syncthreads();
    uint32_t queries[DIM / 16][4];
#pragma unroll
    for (int d = 0; d < DIM / 16; ++d)
        load_fragments<false>(queries[d], &q_tile[warp * 16 + lane % 16][d * 16 + lane / 16 * 8]);

    float peak[2] = {-INFINITY, -INFINITY}, total[2] = {}, result[DIM / 8][4] = {};
    const int end = CAUSAL ? first + QUERIES : length;
#pragma unroll 1
    for (int start = 0; start < end; start += KEYS) {
        stage<KEYS>(k_tile, k + head + start * DIM);
        stage<KEYS>(v_tile, v + head + start * DIM);
        __syncthreads();

        float score[KEYS / 8][4] = {};
#pragma unroll
        for (int n = 0; n < KEYS / 8; ++n) {
#pragma unroll
            for (int d = 0; d < DIM / 16; d += 2) {
                uint32_t keys[4];
                load_fragments<false>(keys, &k_tile[n * 8 + lane % 8][d * 16 + lane / 8 * 8]);
                mma(score[n], queries[d], keys);
                mma(score[n], queries[d + 1], keys + 2);
            }
        }

#pragma unroll
        for (int r = 0; r < 2; ++r) {
            float top = -INFINITY;
#pragma unroll
            for (int j = 0; j < KEYS / 4; ++j) {
                float& s = score[j / 2][r * 2 + j % 2];
                if (CAUSAL && start + j / 2 * 8 + column + j % 2 > row + r * 8) s = -INFINITY;
                top = fmaxf(top, s);
            }
            top = fmaxf(top, __shfl_xor_sync(0xffffffff, top, 1));
            top = fmaxf(top, __shfl_xor_sync(0xffffffff, top, 2));
            top = fmaxf(top, peak[r]);
            const float rescale = exp2f((peak[r] - top) * factor);
            peak[r] = top;
            total[r] *= rescale;
#pragma unroll
            for (int j = 0; j < KEYS / 4; ++j) {
                float& s = score[j / 2][r * 2 + j % 2];
                s = exp2f(s * factor - top * factor);
                total[r] += s;
            }
#pragma unroll
            for (int j = 0; j < DIM / 4; ++j) result[j / 2][r * 2 + j % 2] *= rescale;
        }

#pragma unroll
        for (int n = 0; n < KEYS / 8; n += 2) {
            const uint32_t weights[4] = {pack(score[n][0], score[n][1]), pack(score[n][2], score[n][3]),
                                         pack(score[n + 1][0], score[n + 1][1]),
                                         pack(score[n + 1][2], score[n + 1][3])};
#pragma unroll
            for (int d = 0; d < DIM / 8; d += 2) {
                uint32_t values[4];
                load_fragments<true>(values, &v_tile[n * 8 + lane % 16][d * 8 + lane / 16 * 8]);
                mma(result[d], weights, values);
                mma(result[d + 1], weights, values + 2);
            }
        }
        __syncthreads();
    }

#pragma unroll
    for (int r = 0; r < 2; ++r) {
        total[r] += __shfl_xor_sync(0xffffffff, total[r], 1);
        total[r] += __shfl_xor_sync(0xffffffff, total[r], 2);
        const float inverse = 1.0f / total[r];
#pragma unroll
        for (int d = 0; d < DIM / 8; ++d)
            *reinterpret_cast<uint32_t*>(&out[head + (row + r * 8) * DIM + d * 8 + column]) =
                pack(result[d][r * 2] * inverse, result[d][r * 2 + 1] * inverse);
    }
}

extern "C" __global__ void __launch_bounds__(THREADS)
flash(const __half* q, const __half* k, const __half* v, __half* out, int length, float scale) {
    attend<false>(q, k, v, out, length, scale);
}

extern "C" __global__ void __launch_bounds__(THREADS)
flash_causal(const __half* q, const __half* k, const __half* v, __half* out, int length, float scale) {
    attend<true>(q, k, v, out, length, scale);
}
