"""Model-written kernels, one for each idiom of control flow and indexing. Each launch is tested alone."""

import torch
from torch.utils.cpp_extension import load_inline

source = r"""
#include <torch/extension.h>
#define KERNEL(name) __global__ void name(const float* x, float* out, int n, int width, const float* bias, \
    const long* labels, const bool* mask, float* totals)
#define INDEX int i = blockIdx.x * blockDim.x + threadIdx.x
#define ALL 0xffffffff
__device__ float generic(const float* p) {
    float v;
    asm volatile("ld.f32 %0, [%1];" : "=f"(v) : "l"(p) : "memory");
    return v;
}
#define TILE __shared__ float tile[64]; INDEX; tile[threadIdx.x] = x[0]; __syncthreads()

KERNEL(early_exit) { INDEX; if (i >= n) return; out[i] = x[i]; }
KERNEL(optional_argument) { INDEX; if (i < n) out[i] = x[i] + (bias ? bias[i % width] : 0.f); }
KERNEL(mask_first) {
    INDEX;
    if (i < n) out[i] = x[((warpSize - 1) & threadIdx.x) + ((warpSize >> 1) ^ i % 64)];
}
KERNEL(wide_division) {
    long i = (long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = x[i / width + i % width];
}
KERNEL(negative_division) { INDEX; if (i < n) out[i] = x[(i - 100) / width + 100 + (i - 100) % 4]; }
KERNEL(unsigned_range_test) { INDEX; if (i < n) out[i] = (unsigned)(i - 3) < width ? x[i - 3] : 0.f; }
KERNEL(clamped_window) {
    INDEX;
    if (i >= n) return;
    float sum = 0;
    for (int j = max(i - width, 0); j < min(i + width, n); ++j) sum += x[j];
    out[i] = sum;
}
KERNEL(counting_down) {
    INDEX;
    float sum = 0;
    for (int j = width - 1; j >= 0; j -= 2) sum += x[j];
    if (i < n) out[i] = sum;
}
KERNEL(second_exit) {
    INDEX;
    if (i >= n) return;
    float sum = 0;
    for (int j = 0; j < 9 * width; ++j) {
        sum += x[j];
        if (i + j >= n) break;
        sum += x[i + j];
    }
    out[i] = sum;
}
KERNEL(carried_through_memory) {
    INDEX;
    if (i >= n) return;
    out[i] = 0;
    for (int j = 0; j < width; ++j) out[i] += x[j];
}
KERNEL(local_array) {
    INDEX;
    float kept[8];
    for (int j = 0; j < 8; ++j) kept[j] = x[j];
    if (i < n) out[i] = kept[i % 8];
}
KERNEL(vectors) { INDEX; if (i < n / 4) ((float4*)out)[i] = ((const float4*)x)[i]; }
KERNEL(load_under_data) { INDEX; if (i < n) out[i] = x[i] > 0 ? x[i] : expf(bias[i % width]); }
KERNEL(store_under_data) { INDEX; if (i < n) { out[i] = 0; if (x[i] > 0) out[i] = expf(x[i]); } }
KERNEL(shuffles) {
    INDEX;
    float v = __shfl_xor_sync(ALL, x[min(i, n - 1)], 5);
    v += __shfl_down_sync(ALL, v, 2);
    if (i < n) out[i] = v;
}
KERNEL(warp_barrier) {
    __shared__ float tile[64];
    INDEX;
    tile[threadIdx.x] = x[min(i, n - 1)];
    __syncwarp();
    if (i < n) out[i] = tile[threadIdx.x ^ 1];
}
KERNEL(atomic_totals) { INDEX; if (i < n) { out[i] = 0; atomicAdd(&totals[i % width], x[i]); } }
KERNEL(atomic_in_shared) {
    __shared__ float sum;
    INDEX;
    if (threadIdx.x == 0) sum = 0;
    __syncthreads();
    for (int j = threadIdx.x; j < 3 * width; j += 64) atomicAdd(&sum, x[j]);
    __syncthreads();
    if (i < n) out[i] = sum;
}
KERNEL(by_label) { INDEX; if (i < n) out[i] = x[i] + x[labels[i % width] + i % 5]; }
KERNEL(by_mask) { INDEX; if (i < n) out[i] = mask[i % width] ? x[i] : 2.f; }
KERNEL(position_of_largest) {
    INDEX;
    int at = 0;
    float best = x[0];
    for (int j = 1; j < width; ++j) if (x[j] > best) { best = x[j]; at = j; }
    if (i < n) out[i] = (long)at;
}
KERNEL(scatter) { INDEX; if (i < n) out[i] = 0, atomicAdd(&totals[labels[i % width] + 27], x[i]); }
KERNEL(generic_and_aligned) {
    TILE;
    assert((size_t)(x + 4) % 16 == 0);
    if (i < n) out[i] = generic(tile + (threadIdx.x ^ 32));
}

KERNEL(scatter_past_the_end) { INDEX; if (i < n) out[i] = 0, atomicAdd(&totals[labels[0] + 28], x[i]); }
KERNEL(scatter_then_load) { INDEX; atomicAdd(&totals[labels[0]], 1.f); if (i < n) out[i] = totals[9]; }
KERNEL(generic_past_the_end) { TILE; if (i < n) out[i] = generic(tile + threadIdx.x + 1); }
KERNEL(unaligned_pointer) { INDEX; if (i < n) out[i] = x[(size_t)(x + width) % 16 ? i + 2 : i]; }
KERNEL(atomic_on_nothing) { INDEX; if (i < n) atomicAdd(&out[i], x[i]); }
KERNEL(atomic_then_load) { INDEX; atomicAdd(totals, 1.f); if (i < n) out[i] = *totals; }
KERNEL(cleared_by_one_block) {
    INDEX;
    if (i == 0) totals[1] = 0;
    __syncthreads();
    if (i < n) out[i] = 0, atomicAdd(&totals[1], x[i]);
}
KERNEL(label_past_the_end) { INDEX; if (i < n) out[i] = x[labels[0] + n - 9]; }
KERNEL(warp_barrier_across_warps) {
    __shared__ float tile[64];
    INDEX;
    tile[threadIdx.x] = x[min(i, n - 1)];
    __syncwarp();
    if (i < n) out[i] = tile[threadIdx.x ^ 32];
}
KERNEL(shuffle_as_barrier) {
    __shared__ float tile[64];
    INDEX;
    tile[threadIdx.x] = x[min(i, n - 1)];
    float v = __shfl_xor_sync(ALL, x[0], 1);
    if (i < n) out[i] = v + tile[threadIdx.x ^ 1];
}
KERNEL(barrier_across_blocks) { INDEX; if (i < n) out[i] = 1; __syncthreads(); if (i == 64) out[0] = 2; }
KERNEL(strays_under_data) { INDEX; if (i < n) out[i] = x[i] > 0 ? x[i] : expf(x[i + 1]); }
KERNEL(unwritten_under_data) { INDEX; if (i < n && x[i] > 0) out[i] = expf(x[i]); }
KERNEL(overflows) { INDEX; if (i < n) out[i] = x[i * width * 4000 / (4000 * width)]; }
KERNEL(barrier_in_a_ragged_loop) {
    INDEX;
    for (int j = threadIdx.x; j < width; j += 32) __syncthreads();
    if (i < n) out[i] = x[i];
    __syncthreads();
}
KERNEL(failing_assertion) { INDEX; assert(i != n - 7); if (i < n) out[i] = x[i]; }
KERNEL(traps_instead_of_storing) { INDEX; if (i >= n) __trap(); out[i] = x[i]; }
KERNEL(partial_mask_at_run_time) {
    INDEX;
    float v = __shfl_down_sync(ALL >> (width - 36), x[0], 1);
    if (i < n) out[i] = v;
}
KERNEL(gather) { INDEX; if (i < n) out[i] = x[__float_as_int(x[i])]; }
KERNEL(never_ends) { INDEX; for (unsigned j = 0; j != n + 1; j += 2) out[0] = x[0]; }

#define LAUNCH(name) \
    name<<<(n + 63) / 64, 64>>>(x.data_ptr<float>(), out.data_ptr<float>(), n, 37, x.data_ptr<float>(), \
        labels.data_ptr<long>(), mask.data_ptr<bool>(), totals.data_ptr<float>())
torch::Tensor run(torch::Tensor x, torch::Tensor labels, torch::Tensor mask) {
    int n = x.numel();
    auto out = torch::empty_like(x);
    auto totals = torch::zeros({37}, x.options());
    LAUNCHES
    return out;
}
"""
names = [
    line.split(")")[0].removeprefix("KERNEL(") for line in source.splitlines() if line.startswith("KERNEL(")
]
source = source.replace("LAUNCHES", " ".join(f"LAUNCH({name});" for name in names))
declaration = "torch::Tensor run(torch::Tensor x, torch::Tensor labels, torch::Tensor mask);"
extension = load_inline("idioms", declaration, source, functions=["run"])


class ModelNew(torch.nn.Module):
    def forward(self, x, labels, mask):
        return extension.run(x, labels, mask)
