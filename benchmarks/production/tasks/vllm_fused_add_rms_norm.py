"""vLLM's fused_add_rms_norm_kernel, in Llama 3 8B, launched as fused_add_rms_norm launches it."""

import torch
import torch.nn.functional as F

import kernlark

vllm = kernlark.load("csrc/layernorm_kernels.cu", defines=["USE_CUDA"])

TOKENS, HIDDEN, EPSILON = 2048, 4096, 1e-5


class Model(torch.nn.Module):
    def forward(self, x, weight, residual):
        residual += x
        return x.copy_(F.rms_norm(residual, (HIDDEN,), weight, EPSILON))


class ModelNew(torch.nn.Module):
    def forward(self, x, weight, residual):
        kernel = vllm["vllm::fused_add_rms_norm_kernel<c10::BFloat16, 8, true>"]
        kernel[TOKENS, 256](x, HIDDEN, residual, weight, EPSILON, TOKENS, HIDDEN, HIDDEN)
        return x


def get_inputs():
    return [
        torch.randn(TOKENS, HIDDEN, dtype=torch.bfloat16),
        torch.randn(HIDDEN, dtype=torch.bfloat16),
        torch.randn(TOKENS, HIDDEN, dtype=torch.bfloat16),
    ]


def get_init_inputs():
    return []
