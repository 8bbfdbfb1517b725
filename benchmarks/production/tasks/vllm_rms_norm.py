"""vLLM's rms_norm_kernel, in Llama 3 8B, launched as rms_norm launches it."""

import torch
import torch.nn.functional as F

import kernlark

vllm = kernlark.load("csrc/layernorm_kernels.cu", defines=["USE_CUDA"])

TOKENS, HIDDEN, EPSILON = 2048, 4096, 1e-5


class Model(torch.nn.Module):
    def forward(self, x, weight):
        return F.rms_norm(x, (HIDDEN,), weight, EPSILON)


class ModelNew(torch.nn.Module):
    def forward(self, x, weight):
        out = torch.empty_like(x)
        kernel = vllm["vllm::rms_norm_kernel<c10::BFloat16, 8, 2, true>"]
        kernel[TOKENS, 256](out, x, HIDDEN, 0, 0, 0, 0, weight, 0, EPSILON, TOKENS, HIDDEN)
        return out


def get_inputs():
    return [torch.randn(TOKENS, HIDDEN, dtype=torch.bfloat16), torch.randn(HIDDEN, dtype=torch.bfloat16)]


def get_init_inputs():
    return []
