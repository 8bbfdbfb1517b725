"""A ReLU with a shortcut for steady ramps, which reads too far."""

import torch

import kernlark

module = kernlark.load("kernel.cu")

SIZE = 1 << 16


class Model(torch.nn.Module):
    def forward(self, x):
        return torch.relu(x)


class ModelNew(torch.nn.Module):
    def forward(self, x):
        out = torch.empty_like(x)
        module.relu[SIZE // 256, 256](x, out, SIZE)
        return out


def get_inputs():
    return [torch.randn(SIZE)]


def get_init_inputs():
    return []
