"""vLLM's topkGating, in Mixtral's router, launched as topkGatingLauncherHelper launches it."""

import torch

import kernlark

vllm = kernlark.load("csrc/moe/topk_softmax_kernels.cu", include_dirs=["csrc"], defines=["USE_CUDA"])

TOKENS, EXPERTS, K = 2048, 8, 2


class Model(torch.nn.Module):
    def forward(self, logits):
        # torch.topk leaves ties open. The kernel gives them to the lower expert, as max does.
        left, weights, experts = logits.softmax(-1), [], []
        for _ in range(K):
            weight, expert = left.max(-1)
            weights.append(weight.float())
            experts.append(expert)
            left = torch.where(torch.arange(EXPERTS, device=left.device) == expert[:, None], -1.0, left)
        return torch.stack(weights, -1), torch.stack(experts, -1)


class ModelNew(torch.nn.Module):
    def forward(self, logits):
        weights = logits.new_empty(TOKENS, K, dtype=torch.float32)
        experts, rows = (logits.new_empty(TOKENS, K, dtype=dtype) for dtype in (torch.int64, torch.int32))
        kernel = vllm[
            "vllm::moe::topkGating<8, 8, 4, 16, 32, int64_t, __nv_bfloat16, vllm::moe::SCORING_SOFTMAX>"
        ]
        kernel[TOKENS // 128, (32, 4)](
            logits,
            None,
            weights,
            TOKENS,
            experts,
            rows,
            K,
            0,
            EXPERTS,
            False,
            None,
            1.0,
            None,
            EXPERTS,
            EXPERTS,
        )
        return weights, experts


def get_inputs():
    return [torch.randn(TOKENS, EXPERTS, dtype=torch.bfloat16)]


def get_init_inputs():
    return []
