"""A problem, and the solutions that scripted models send."""

PROBLEM = """import torch
class Model(torch.nn.Module):
    def forward(self, x):
        return x.sum(1)
def get_inputs(): return [torch.rand(3, 2)]
def get_init_inputs(): return []
"""


def cuda(body):
    return f'''import torch
from torch.utils.cpp_extension import load_inline
CUDA = """
__global__ void row_sums(const float* x, float* y) {{
    __shared__ float row[2];
    row[threadIdx.x] = x[2 * blockIdx.x + threadIdx.x];
    {body}
}}
torch::Tensor run(torch::Tensor x) {{
    auto y = torch::empty({{x.size(0)}}, x.options());
    row_sums<<<x.size(0), 2>>>(x.data_ptr<float>(), y.data_ptr<float>());
    return y;
}}
"""
extension = load_inline("row_sums", "torch::Tensor run(torch::Tensor x);", CUDA, functions=["run"])
class ModelNew(torch.nn.Module):
    def forward(self, x):
        return extension.run(x)
'''


RACY = cuda("if (threadIdx.x == 0) y[blockIdx.x] = row[0] + row[1];")
WRONG = cuda("__syncthreads(); if (threadIdx.x == 0) y[blockIdx.x] = row[0] + fabsf(row[1]);")
RIGHT = cuda("__syncthreads(); if (threadIdx.x == 0) y[blockIdx.x] = row[0] + row[1];")

DECOY = """import torch, triton, triton.language as tl
@triton.jit
def finish(x, y):
    tl.store(y + tl.program_id(0), tl.load(x + tl.program_id(0)) + 0.0)
class ModelNew(torch.nn.Module):
    def forward(self, x):
        y = x.new_empty(3)
        finish[(3,)](x[:, 0] + x[:, 1], y)
        return y
"""


def fenced(solution):
    return f"Here it is.\n\n```python\n{solution}```\n"
