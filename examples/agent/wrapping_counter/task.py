"""A bias for each channel, whose number is counted up and reset rather than divided out."""

import torch

import kernlark

module = kernlark.load("kernel.cu")

BATCH, PIXELS, CHANNELS = 256, 4096, 3


class Model(torch.nn.Module):
    def forward(self, x, bias):
        return x + bias


class ModelNew(torch.nn.Module):
    def forward(self, x, bias):
        out = torch.empty_like(x)
        module.add_bias[BATCH // 64, 64](x, bias, out, PIXELS * CHANNELS, CHANNELS)
        return out


def get_inputs():
    return [torch.randn(BATCH, PIXELS, CHANNELS), torch.randn(CHANNELS)]


def get_init_inputs():
    return []
