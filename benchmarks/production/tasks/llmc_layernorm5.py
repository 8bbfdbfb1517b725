"""llm.c's layernorm_forward_kernel5, in GPT-2."""

import torch
import torch.nn.functional as F

import kernlark

llmc = kernlark.load("dev/cuda/layernorm_forward.cu")

B, T, C = 8, 1024, 768


class Model(torch.nn.Module):
    def forward(self, x, weight, bias):
        mean, variance = x.mean(-1), x.var(-1, correction=0)
        return F.layer_norm(x, (C,), weight, bias), mean, torch.rsqrt(variance + 1e-5)


class ModelNew(torch.nn.Module):
    def forward(self, x, weight, bias):
        out, mean, rstd = torch.empty_like(x), x.new_empty(B, T), x.new_empty(B, T)
        llmc.layernorm_forward5(out, mean, rstd, x, weight, bias, B, T, C, 256)
        return out, mean, rstd


def get_inputs():
    return [torch.randn(B, T, C), torch.randn(C), torch.randn(C)]


def get_init_inputs():
    return []
