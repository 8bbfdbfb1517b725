"""A clamp that can never act is left out."""

import torch

import kernlark

module = kernlark.load("kernel.cu")

SIZE = 1 << 20


class Model(torch.nn.Module):
    def forward(self, x):
        return torch.clamp(2 * torch.tanh(x) + torch.sigmoid(x), -2.0, 3.0)


class ModelNew(torch.nn.Module):
    def forward(self, x):
        out = torch.empty_like(x)
        module.activate[SIZE // 256, 256](x, out)
        return out


def get_inputs():
    return [torch.randn(SIZE)]


def get_init_inputs():
    return []
