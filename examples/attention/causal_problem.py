"""Causal attention over 4096 positions."""

import math

import torch
from torch import nn

batch, heads, length, dim = 2, 8, 4096, 64


class Model(nn.Module):
    def forward(self, q, k, v):
        scores = q @ k.transpose(-2, -1) / math.sqrt(dim)
        future = torch.ones(length, length, dtype=torch.bool, device=q.device).triu(1)
        scores = scores.masked_fill(future, -math.inf)
        return scores.softmax(-1) @ v


def get_inputs():
    return [torch.randn(batch, heads, length, dim, dtype=torch.float16) for _ in range(3)]


def get_init_inputs():
    return []
