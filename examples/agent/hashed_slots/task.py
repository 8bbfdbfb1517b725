"""Each thread stages its value in a slot that a hash picks. There is no race only if no two slots collide."""

import torch

import kernlark

module = kernlark.load("kernel.cu")

SIZE = 1 << 16


class Model(torch.nn.Module):
    def forward(self, x):
        return 2 * x


class ModelNew(torch.nn.Module):
    def forward(self, x):
        out = torch.empty_like(x)
        module.doubled[SIZE // 1024, 1024](x, out)
        return out


def get_inputs():
    return [torch.randn(SIZE)]


def get_init_inputs():
    return []
