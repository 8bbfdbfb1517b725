"""llm.c's encoder_backward_kernel1: the gradients of GPT-2's two embeddings."""

import torch

import kernlark

llmc = kernlark.load("dev/cuda/encoder_backward.cu")

B, T, C, V = 8, 1024, 768, 50257


class Model(torch.nn.Module):
    def forward(self, dwte, dwpe, dout, tokens):
        return dwte.index_add(0, tokens.flatten(), dout.view(B * T, C)), dwpe + dout.sum(0)


class ModelNew(torch.nn.Module):
    def forward(self, dwte, dwpe, dout, tokens):
        dwte, dwpe = dwte.clone(), dwpe.clone()
        llmc.encoder_backward1(dwte, dwpe, dout, tokens, B, T, C, 256)
        return dwte, dwpe


def get_inputs():
    return [
        torch.randn(V, C),
        torch.randn(T, C),
        torch.randn(B, T, C),
        torch.randint(V, (B, T), dtype=torch.int32),
    ]


def get_init_inputs():
    return []
