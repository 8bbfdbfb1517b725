# expect: verified
import torch
import torch.nn as nn
from torch.utils.cpp_extension import load_inline

squared_error_source = """
#include <torch/extension.h>
#include <cuda_runtime.h>
#include <algorithm>

__global__ void squared_error_kernel(const float* __restrict__ p, const float* __restrict__ t,
                                     float* __restrict__ total, int n) {
    float local = 0.0f;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        float d = p[i] - t[i];
        local += d * d;
    }
    for (int offset = warpSize / 2; offset > 0; offset /= 2) {
        local += __shfl_down_sync(0xffffffff, local, offset);
    }
    if (threadIdx.x % warpSize == 0) {
        atomicAdd(total, local);
    }
}

torch::Tensor squared_error_cuda(torch::Tensor p, torch::Tensor t) {
    TORCH_CHECK(p.numel() == t.numel(), "size mismatch");
    p = p.contiguous();
    t = t.contiguous();
    int n = p.numel();
    auto total = torch::zeros({1}, p.options());
    int threads = 256;
    int blocks = std::min(1024, (n + 4 * threads - 1) / (4 * threads));
    squared_error_kernel<<<blocks, threads>>>(p.data_ptr<float>(), t.data_ptr<float>(), total.data_ptr<float>(), n);
    return total;
}
"""

squared_error_cpp_source = "torch::Tensor squared_error_cuda(torch::Tensor p, torch::Tensor t);"

squared_error_module = load_inline(
    name="mse_loss_atomic_a",
    cpp_sources=squared_error_cpp_source,
    cuda_sources=squared_error_source,
    functions=["squared_error_cuda"],
    verbose=True,
    extra_cflags=[""],
    extra_ldflags=[""],
)


class ModelNew(nn.Module):
    def __init__(self):
        super(ModelNew, self).__init__()
        self.op = squared_error_module

    def forward(self, predictions, targets):
        total = self.op.squared_error_cuda(predictions, targets)
        return total.squeeze() / predictions.numel()
