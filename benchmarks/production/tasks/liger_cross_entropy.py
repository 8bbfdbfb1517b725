"""Liger's liger_cross_entropy_kernel on Llama 3's logits, with no gradient.

cross_entropy_forward counts the labels on the host, so the kernel is launched as that function would.
"""

import torch
import torch.nn.functional as F
from liger_kernel.ops.cross_entropy import liger_cross_entropy_kernel

TOKENS, VOCABULARY = 2048, 128256


class Model(torch.nn.Module):
    def forward(self, logits, labels):
        return F.cross_entropy(logits.float(), labels, reduction="none")


class ModelNew(torch.nn.Module):
    def forward(self, logits, labels):
        loss = logits.new_zeros(TOKENS, dtype=torch.float32)
        unused = ("RETURN_Z_LOSS", "RETURN_TOKEN_ACCURACY", "RETURN_PREDICTED_TOKENS", "HAS_WEIGHT")
        liger_cross_entropy_kernel[(TOKENS,)](
            *(logits, VOCABULARY, labels, 1, None, loss, None, 1, None, 0, None, 0, VOCABULARY),
            *(TOKENS, TOKENS, 0.0, -100, 0.0, 0.0, "none", None),
            **dict.fromkeys((*unused, "HAS_SOFTCAPPING", "HAS_GRADIENTS"), False),
            BLOCK_SIZE=32768,
            num_warps=32,
        )
        return loss


def get_inputs():
    return [torch.randn(TOKENS, VOCABULARY, dtype=torch.bfloat16), torch.randint(VOCABULARY, (TOKENS,))]


def get_init_inputs():
    return []
