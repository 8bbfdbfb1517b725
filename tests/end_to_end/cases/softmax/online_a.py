# expect: verified
import torch
import torch.nn as nn
from torch.utils.cpp_extension import load_inline

online_softmax_source = """
#include <torch/extension.h>
#include <cuda_runtime.h>
#include <math.h>

#define BLOCK 512

__global__ void online_softmax_kernel(const float* __restrict__ x, float* __restrict__ y, int cols) {
    __shared__ float s_max[BLOCK];
    __shared__ float s_den[BLOCK];
    int tid = threadIdx.x;
    long long offset = (long long)blockIdx.x * cols;

    float m = -INFINITY;
    float d = 0.0f;
    for (int j = tid; j < cols; j += BLOCK) {
        float v = x[offset + j];
        float m_new = fmaxf(m, v);
        d = d * expf(m - m_new) + expf(v - m_new);
        m = m_new;
    }
    s_max[tid] = m;
    s_den[tid] = d;
    __syncthreads();

    for (int stride = BLOCK / 2; stride > 0; stride /= 2) {
        if (tid < stride) {
            float m1 = s_max[tid], m2 = s_max[tid + stride];
            float mm = fmaxf(m1, m2);
            s_den[tid] = s_den[tid] * expf(m1 - mm) + s_den[tid + stride] * expf(m2 - mm);
            s_max[tid] = mm;
        }
        __syncthreads();
    }

    float row_max = s_max[0];
    float inv = 1.0f / s_den[0];
    for (int j = tid; j < cols; j += BLOCK) {
        y[offset + j] = expf(x[offset + j] - row_max) * inv;
    }
}

torch::Tensor online_softmax_cuda(torch::Tensor x) {
    auto y = torch::empty_like(x);
    int rows = x.size(0);
    int cols = x.size(1);
    online_softmax_kernel<<<rows, BLOCK>>>(x.data_ptr<float>(), y.data_ptr<float>(), cols);
    return y;
}
"""

online_softmax_cpp_source = "torch::Tensor online_softmax_cuda(torch::Tensor x);"

online_softmax_module = load_inline(
    name="softmax_online_a",
    cpp_sources=online_softmax_cpp_source,
    cuda_sources=online_softmax_source,
    functions=["online_softmax_cuda"],
    verbose=True,
    extra_cflags=[""],
    extra_ldflags=[""],
)


class ModelNew(nn.Module):
    def __init__(self):
        super(ModelNew, self).__init__()
        self.op = online_softmax_module

    def forward(self, x):
        return self.op.online_softmax_cuda(x.contiguous())
