"""Launches each kernel with each of its flaws. A test looks at one launch."""

import torch

import kernlark

kernels = kernlark.load("kernels.cu")


class ModelNew(torch.nn.Module):
    def forward(self, a, b):
        c = torch.empty(32, 16, dtype=a.dtype, device=a.device)
        for flaw in range(6):
            kernels[f"pipelined<{flaw}>"][2, 64](a, b, c)
        for flaw in (0, *range(6, 15)):
            kernels[f"opaque<{flaw}>"][1, 64](a, b, c, 2.0)
        kernels["pipelined<14>"][2, 64](a, b, a)
        return c
