"""llm.c's normalization_kernel, in GPT-2, launched as layernorm_forward2 launches it."""

import torch

import kernlark

llmc = kernlark.load("dev/cuda/layernorm_forward.cu")

B, T, C = 8, 1024, 768


class Model(torch.nn.Module):
    def forward(self, x, mean, rstd, weight, bias):
        return (x - mean[..., None]) * rstd[..., None] * weight + bias


class ModelNew(torch.nn.Module):
    def forward(self, x, mean, rstd, weight, bias):
        out = torch.empty_like(x)
        llmc.normalization_kernel[(B * T * C + 255) // 256, 256](out, x, mean, rstd, weight, bias, B, T, C)
        return out


def get_inputs():
    return [torch.randn(B, T, C), torch.randn(B, T), torch.rand(B, T), torch.randn(C), torch.randn(C)]


def get_init_inputs():
    return []
