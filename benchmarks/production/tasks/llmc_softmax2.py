"""llm.c's softmax_forward_kernel2, on GPT-2's logits."""

import torch

import kernlark

llmc = kernlark.load("dev/cuda/softmax_forward.cu")

N, C = 8 * 1024, 50257


class Model(torch.nn.Module):
    def forward(self, x):
        return x.softmax(-1)


class ModelNew(torch.nn.Module):
    def forward(self, x):
        out = torch.empty_like(x)
        llmc.softmax_forward2(out, x, N, C, 512)
        return out


def get_inputs():
    return [torch.randn(N, C)]


def get_init_inputs():
    return []
