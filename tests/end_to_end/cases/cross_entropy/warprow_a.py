# expect: verified
import torch
import torch.nn as nn
from torch.utils.cpp_extension import load_inline

CUDA_SRC = r"""
#include <torch/extension.h>
#include <ATen/cuda/CUDAContext.h>
#include <math.h>

constexpr int WARPS_PER_BLOCK = 4;

__global__ void cross_entropy_kernel(const float* __restrict__ logits, const int64_t* __restrict__ labels,
                                     float* __restrict__ losses, int rows, int classes) {
    const int row = blockIdx.x * WARPS_PER_BLOCK + threadIdx.y;
    const int lane = threadIdx.x;
    if (row >= rows) return;
    const float* z = logits + (int64_t)row * classes;

    float m = -INFINITY;
    for (int c = lane; c < classes; c += 32) m = fmaxf(m, z[c]);
    for (int d = 16; d >= 1; d >>= 1) m = fmaxf(m, __shfl_xor_sync(0xffffffff, m, d));

    float s = 0.0f;
    for (int c = lane; c < classes; c += 32) s += expf(z[c] - m);
    for (int d = 16; d >= 1; d >>= 1) s += __shfl_xor_sync(0xffffffff, s, d);

    if (lane == 0) losses[row] = logf(s) + m - z[labels[row]];
}

torch::Tensor cross_entropy_rows(torch::Tensor logits, torch::Tensor labels) {
    TORCH_CHECK(labels.scalar_type() == torch::kInt64, "labels must be int64");
    logits = logits.contiguous();
    labels = labels.contiguous();
    const int rows = logits.size(0);
    const int classes = logits.size(1);
    auto losses = torch::empty({rows}, logits.options());
    dim3 block(32, WARPS_PER_BLOCK);
    dim3 grid((rows + WARPS_PER_BLOCK - 1) / WARPS_PER_BLOCK);
    cross_entropy_kernel<<<grid, block, 0, at::cuda::getCurrentCUDAStream()>>>(
        logits.data_ptr<float>(), labels.data_ptr<int64_t>(), losses.data_ptr<float>(), rows, classes);
    return losses;
}
"""

CPP_SRC = r"""
#include <torch/extension.h>
torch::Tensor cross_entropy_rows(torch::Tensor logits, torch::Tensor labels);
"""

_ext = load_inline(
    name="cross_entropy_warprow_a",
    cpp_sources=[CPP_SRC],
    cuda_sources=[CUDA_SRC],
    functions=["cross_entropy_rows"],
    with_cuda=True,
    extra_cuda_cflags=["-O3"],
)


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()

    def forward(self, logits, labels):
        return _ext.cross_entropy_rows(logits, labels).mean()
