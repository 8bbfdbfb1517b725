"""Each kernel of `kernels.cu` beside a reference. A test looks at some of the outputs."""

import torch
from torch.nn import functional

import kernlark

kernels = kernlark.load("kernels.cu")

MAPS = {
    "sigmoid": lambda x, y, z: x.sigmoid(),
    "halved": lambda x, y, z: (y - 3) / 2,
    "signs": lambda x, y, z: 3 * x / y,
    "sum_of_three": lambda x, y, z: x + y + z,
    "unfused": lambda x, y, z: x * y + z,
    "leaky": lambda x, y, z: functional.leaky_relu(x, 0.1),
    "relu": lambda x, y, z: x.relu(),
    "clamp": lambda x, y, z: x.clamp(-1, 2),
    "clamp_high_first": lambda x, y, z: x.clamp(-1, 2),
    "fusable": lambda x, y, z: x * y + z,
    "fused": lambda x, y, z: x * y + z,
    "relu_of_minus_zero": lambda x, y, z: x.relu(),
    "through_half": lambda x, y, z: x + y,
    "through_double": lambda x, y, z: x * 0.1,
    "fast_exp": lambda x, y, z: x.sigmoid(),
    "fast_division": lambda x, y, z: x / y,
    "fast_but_unused": lambda x, y, z: x.exp(),
    "reciprocal": lambda x, y, z: x / y,
    "reassociated": lambda x, y, z: x + y + z,
    "distributed": lambda x, y, z: (x + y) * z,
    "exp_less_one": lambda x, y, z: x.expm1(),
    "constant_arm": lambda x, y, z: torch.full_like(x, 0.1),
    "plus_zero": lambda x, y, z: x.clone(),
    "at_threshold": lambda x, y, z: functional.threshold(x, 0.3, 0),
    "rare_product": lambda x, y, z: x * y,
    "abs_as_max": lambda x, y, z: x.abs(),
    "softmax<true>": lambda x, y, z: x.softmax(1),
    "softmax<false>": lambda x, y, z: x.softmax(1),
}
ROWS = {
    "in_order": lambda x, y, z: x.sum(1),
    "backwards": lambda x, y, z: x.sum(1),
    "largest": lambda x, y, z: x.amax(1),
    "dot": lambda x, y, z: (x * y).sum(1),
    "sum_of_sums": lambda x, y, z: (x + y).sum(1),
    "beside_a_sum": lambda x, y, z: (x * (y + 1 + z)).sum(1),
    "reassociated_factor": lambda x, y, z: (x * (y + 1 + z)).sum(1),
    "scaled_terms": lambda x, y, z: x.sum(1) / 3,
    "half_terms": lambda x, y, z: x.sum(1),
    "double_total": lambda x, y, z: x.sum(1),
    "flushed_dot": lambda x, y, z: (x * y).sum(1),
    "rare_term": lambda x, y, z: (x * y).sum(1),
    "by_shuffles": lambda x, y, z: z.sum(1),
}


class Model(torch.nn.Module):
    def forward(self, x, y, z):
        return tuple(reference(x, y, z) for reference in (MAPS | ROWS).values())


class ModelNew(torch.nn.Module):
    def forward(self, x, y, z):
        outputs = []
        for name in MAPS | ROWS:
            outputs.append(torch.empty_like(x) if name in MAPS else x.new_zeros(8))
            kernels[name][8, 64](outputs[-1], x, y, z)
        return tuple(outputs)


def get_inputs():
    return [torch.randn(8, 64) for _ in range(3)]


def get_init_inputs():
    return []
