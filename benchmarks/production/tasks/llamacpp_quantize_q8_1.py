"""llama.cpp's quantize_q8_1, on Llama 3 8B's activations. A block is two halves and then 32 bytes."""

import torch

import kernlark

ggml = kernlark.load("ggml/src/ggml-cuda/quantize.cu", include_dirs=["ggml/include", "ggml/src"])

TOKENS, HIDDEN = 8, 4096


class Model(torch.nn.Module):
    def forward(self, x):
        blocks = x.view(-1, 32)
        step = blocks.abs().amax(-1, keepdim=True) / 127
        scaled = torch.where(step == 0, 0.0, blocks / step)
        rounded = torch.where(scaled < 0, -torch.floor(0.5 - scaled), torch.floor(scaled + 0.5))
        return rounded.to(torch.int8), torch.cat([step, step * rounded.sum(-1, keepdim=True)], -1).half()


class ModelNew(torch.nn.Module):
    def forward(self, x):
        out = x.new_empty(TOKENS * HIDDEN // 32, 36, dtype=torch.int8)
        strides, one = (HIDDEN, TOKENS * HIDDEN, TOKENS * HIDDEN), (1, 0, 1)
        ggml.quantize_q8_1[(HIDDEN // 256, TOKENS), 256](x, out, HIDDEN, *strides, HIDDEN, TOKENS, one)
        return out[:, 4:], out.view(torch.float16)[:, :2]


def get_inputs():
    return [torch.randn(TOKENS, HIDDEN)]


def get_init_inputs():
    return []
