"""llm.c's matmul_forward_kernel4, in GPT-2's MLP, launched as matmul_forward4 launches it."""

import torch
import torch.nn.functional as F

import kernlark

llmc = kernlark.load("dev/cuda/matmul_forward.cu")

N, C, OC = 8 * 1024, 768, 4 * 768


class Model(torch.nn.Module):
    def forward(self, x, weight, bias):
        return F.linear(x, weight, bias)


class ModelNew(torch.nn.Module):
    def forward(self, x, weight, bias):
        out = x.new_empty(N, OC)
        llmc.matmul_forward_kernel4[(N // 128, OC // 128), (16, 16)](out, x, weight, bias, C, OC)
        return out


def get_inputs():
    return [torch.randn(N, C), torch.randn(OC, C), torch.randn(OC)]


def get_init_inputs():
    return []
