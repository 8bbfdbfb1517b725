"""A PyTorch function and its inputs' shapes, for every operator. The inputs are drawn from a normal."""

import math

import torch
from eager_traces import undivided
from torch.nn import functional as F

aten = torch.ops.aten
F64 = {"dtype": torch.float64}
M, CUBE, IMAGE, VOLUME = (3, 4), (2, 3, 4), (2, 4, 3, 6), (1, 2, 3, 4, 2)

CASES = {}


def case(name, function, *shapes):
    assert name not in CASES
    CASES[name] = (function, shapes)


def each(functions, *shapes):
    """One case with many outputs."""
    return (lambda *inputs: tuple(function(*inputs) for function in functions)), *shapes


def positive(x):
    return x.abs() + 0.5


for name in ("neg", "abs", "exp", "exp2", "expm1", "erf", "erfc", "sin", "cos", "sinh", "cosh", "tanh"):
    case(name, getattr(torch, name), M)
for name in ("sign", "sgn", "reciprocal", "sigmoid", "relu", "selu", "square", "tril", "triu", "diag"):
    case(name, getattr(torch, name), M)
for name in ("sqrt", "rsqrt", "log", "log2", "log10", "log1p"):
    case(name, lambda x, name=name: getattr(torch, name)(positive(x)), M)
for name in ("silu", "mish", "gelu", "elu", "hardsigmoid", "hardswish", "hardtanh", "relu6", "softplus"):
    case(name, lambda x, name=name: getattr(F, name)(4 * x), IMAGE)
for name in ("leaky_relu", "logsigmoid", "softsign", "hardshrink", "softshrink"):
    case(name, getattr(F, name), CUBE)
for name in ("add", "sub", "rsub", "mul", "div", "maximum", "minimum", "clamp_min", "clamp_max"):
    case(name, getattr(torch, name), (2, 1, 4), (3, 1))
for name in ("add", "sub", "rsub", "mul", "div", "clamp_min", "clamp_max"):
    case(f"{name} scalar", lambda x, name=name: (getattr(torch, name)(x, 0.3), getattr(aten, name)(x, 2)), M)
for name in ("add", "sub", "mul", "div"):
    case(f"{name}.Scalar", lambda x, name=name: getattr(aten, name).Scalar(x, 0.3), M)
for test in (torch.eq, torch.ne, torch.lt, torch.le, torch.gt, torch.ge):
    case(test.__name__, lambda x, y, test=test: (test(x.relu(), y.relu()), test(x.relu(), 0)), CUBE, M)

case("alpha", lambda x, y: (x.add(y, alpha=2), x.sub(y, alpha=-0.5), torch.rsub(x, y, alpha=3)), M, M)
case("true division", lambda x, y: torch.div(x, y, rounding_mode=None), M, M)
case("clamp", lambda x, y: (x.clamp(-0.3, 0.4), x.clamp(max=0), x.clamp(1, -1), x.clamp(y, y + 1)), M, M)
case("integer powers", lambda x: tuple(x**n for n in (0, 1, 2, 3.0, 11, -1, -2)), M)
case("real powers", lambda x: (*(positive(x) ** p for p in (0.5, -0.5, 1.7)), 2**x, positive(x) ** x), M)
case("addcmul", lambda *x: (torch.addcmul(*x, value=2), torch.addcdiv(*x, value=3), torch.lerp(*x)), M, M, M)
case("lerp", lambda x, y: torch.lerp(x, y, 0.3), M, M)
case("xlogy", lambda x, y: torch.xlogy(x.relu(), torch.where(x > 0, positive(y), -1.0)), M, M)
case(
    "masks", lambda x, y: (x.masked_fill(y > 0, -math.inf), x.masked_fill(y < 0, y[0, 0]), x * (y > 0)), M, M
)
case("bitwise", lambda x, y: (~(x > 0), (x > 0) & (y > 0), (x > 0) | (y > 0), (x > 0).double()), M, M)
case(
    "logical", lambda x, y: (x.relu().logical_not(), x.logical_and(y > 0), (x > 0).logical_or(y.relu())), M, M
)
case("tanh gelu", lambda x: F.gelu(x, approximate="tanh"), M)
case("settings", lambda x: (F.elu(x, 0.7), aten.elu(x, 2, 3, 4), F.celu(x, 0.6), F.softplus(x, 2, 1)), CUBE)
case("thresholds", lambda x: (F.threshold(x.relu(), 0, -3), F.hardtanh(x, -0.2, 0.7), F.leaky_relu(x, 2)), M)
case("prelu", F.prelu, CUBE, (3,))

case("zeros", lambda x: (torch.zeros(M, **F64), torch.zeros_like(x), x.new_zeros(2), x.clone().zero_()), M)
case("ones", lambda x: (torch.ones(M, **F64), torch.ones_like(x), x.new_ones(2), x.new_full((2,), 3)), M)
case("full", lambda x: (torch.full(M, 2.5, **F64), torch.full_like(x, -1), torch.empty_like(x).fill_(4)), M)
case("fill", lambda x: (x.new_empty(3).fill_(x[1, 1]), torch.empty(M, **F64).copy_(x[0])), M)
case("eye", lambda x: (torch.eye(3, **F64), torch.eye(3, 4, **F64) * x), M)
case("literal", lambda x: x * torch.tensor([[1.0, 2, -3, 4], [0, 5, 6, 7], [8, 9, 1, 2]], **F64), M)
case("copies", lambda x: (x.t().contiguous(), x.to(torch.float64, copy=True), x[:, 1:].reshape(-1)), M)
case("idle dropout", lambda x: (aten.native_dropout(x, 0, True)[0], aten.native_dropout(x, 0.5, False)[0]), M)
case("causal mask", lambda x: x.masked_fill(~torch.ones(M, dtype=torch.bool).tril(), 0), M)
case("views", lambda x: (x[1:, ::2] + 1, x[0].expand(2, 4) * 2, x.diagonal() + x.unbind(1)[2], x.t()), M)
case("windows as views", lambda x: (x.unfold(1, 2, 1).sum(-1), *(part.exp() for part in x.split(3, 1))), M)
case("in place", lambda x, y: (x.mul_(x).sub_(1).relu_(), y.add_(x), x + y), M, M)
case("in place on slices", lambda x: (x[1:, 1::2].mul_(2), x[:, 2].neg_(), x[0].zero_(), x.t().exp_())[-1], M)
case("in place, ragged", lambda x: x[1, 1:3, ::2, 1::4].add_(1), IMAGE)
case("scalars", lambda x: (x * x, x.sum(), x.sum(0), x.cumsum(0), x.softmax(0), x.amax()), ())
case("no elements", lambda x: (x[:0] + 1, x[:0].sum(0), torch.cat([x[:0], x])), M)

case("triangles", lambda x: (x.tril(1), x.tril(-1), x.triu(2), x.triu(-1)), CUBE)
case("diagonals", lambda x: (x.diag_embed(), x.diag_embed(1), x.diag_embed(-2, 2, 0), x.diag(-1)), M)
case("diagonal copy", lambda x: (torch.diagonal_copy(x, 1, 2, 0), torch.diagonal_copy(x, -1, -2, -1)), CUBE)
case("flip", lambda x: (x.flip(0), x.flip((-1, 1)), x.flip(())), CUBE)
case("repeat", lambda x: x.repeat(2, 2, 3), M)
case("cat", lambda x, y: (torch.cat([x, y, x], 1), torch.cat([x.t(), y.t()], -2)), M, (3, 1))
case("stack", lambda x, y: (torch.stack([x, y]), torch.stack([x, y, x], -1)), M, M)
case("pad", lambda x: (F.pad(x, (1, 2)), F.pad(x, (-1, 2, 3, -1), value=1.5)), CUBE)
for shape in (CUBE, IMAGE, VOLUME):
    case(f"edge pad {shape}", lambda x: F.pad(x, (2, 1, 0, 3, 1, 0)[: 2 * x.dim() - 4], "replicate"), shape)

case("mm", lambda a, b: (a @ b, b.t() @ a.t(), a[:, :1] @ b[:1]), M, (4, 5))
case("bmm", lambda a, b: (a @ b, a @ b[0], torch.einsum("bij,bjk->bki", a, b)), CUBE, (2, 4, 5))
case("out", lambda a: (torch.mm(a[0], a[1].t(), out=a.new_empty(3, 3)),), CUBE)
case("batched out", lambda a: torch.bmm(a, a.mT, out=a.new_empty(2, 3, 3)), CUBE)
case("vectors", lambda a, v: (a @ v, v @ v, torch.addmv(a[:, 0], a, v, beta=2, alpha=3), v.outer(v)), M, (4,))
case("linear", F.linear, M, (5, 4), (5,))
case("addmm", lambda c, a: (c.addmm(a, a.t(), beta=0.5, alpha=2), (c / 0).addmm(a, a.t(), beta=0)), (3,), M)
case("baddbmm", lambda c, a: torch.baddbmm(c, a, a.mT, beta=2), (3, 1), CUBE)

for name in ("sum", "mean", "amax", "amin", "logsumexp", "var", "std"):
    settings = [(1, False), (-1, True), ((0, 2), False), ((1, 2), True), ((-1, 1, 0), False)]
    case(name, *each([lambda x, n=name, d=d, k=k: getattr(x, n)(d, keepdim=k) for d, k in settings], CUBE))
for name in ("sum", "mean", "max", "min", "prod", "var"):
    case(f"{name} of all", lambda x, name=name: getattr(x, name)(), CUBE)
for name in ("cumsum", "cumprod", "prod", "softmax", "log_softmax"):
    case(name, *each([lambda x, name=name, dim=dim: getattr(x, name)(dim) for dim in (0, 1, -1)], CUBE))
case("extrema", lambda x: (x.max(1)[0], x.min(-1, keepdim=True)[0], x.max(0, keepdim=True)[0]), CUBE)
case("biased variance", lambda x: (x.var(1, unbiased=False), x.std((0, 2), correction=2)), CUBE)
case("norms", lambda x: tuple(torch.norm(x, p, dim=1) for p in (0, 1, 2, 3, -1, math.inf, -math.inf)), CUBE)
case("other norms", lambda x: (torch.norm(x, "fro"), aten.norm(x, None, [1]), aten.norm.Scalar(x, 3)), CUBE)
case("masked softmax", lambda x: aten._safe_softmax(x.masked_fill(x.tril(-1) == 0, -math.inf), -1), M)

case("layer norm", lambda x, w, b: (F.layer_norm(x, M, w, b), F.layer_norm(x, (4,), eps=0.1)), CUBE, M, M)
case("rms norm", lambda x, w: undivided(aten._fused_rms_norm.default, x, [4], w, 0.1)[0], CUBE, (4,))
case("group norm", lambda x, w, b: (F.group_norm(x, 2, w, b), F.group_norm(x, 4)), IMAGE, (4,), (4,))
case("group norm, flat", lambda x: (F.group_norm(x, 2), F.group_norm(x, 1)), M)
case(
    "instance norm",
    lambda x, w, b: (F.instance_norm(x, weight=w, bias=b), F.instance_norm(x)),
    CUBE,
    (3,),
    (3,),
)
case("batch norm", lambda x, *rest: F.batch_norm(x, *rest, training=True, momentum=0.3), IMAGE, *[(4,)] * 4)
case("batch norm, flat", lambda x: F.batch_norm(x, None, None, training=True), M)
case("batch norm, eval", lambda x, m, v, w: F.batch_norm(x, m, positive(v), w), IMAGE, *[(4,)] * 3)

for name in ("mse_loss", "smooth_l1_loss", "huber_loss", "l1_loss"):
    losses = [lambda x, y, n=name, r=r: getattr(F, n)(x, y, reduction=r) for r in ("none", "mean", "sum")]
    case(name, *each(losses, CUBE, CUBE))
case("loss settings", lambda x, y: (F.smooth_l1_loss(x, y, beta=0.0), F.huber_loss(x, y, delta=0.4)), M, M)
case("smooth l1, wide", lambda x, y: F.smooth_l1_loss(x, y, beta=2.0), M, M)
case("binary entropy", lambda x, y, w: F.binary_cross_entropy(x.clamp(0, 1), y.sigmoid(), w), M, M, M)
case("kl divergence", lambda x, y: F.kl_div(x.log_softmax(1), y.softmax(1), reduction="batchmean"), M, M)
case("triplet loss", F.triplet_margin_loss, M, M, M)

case("conv1d", lambda x, w: F.conv1d(x, w, stride=2, dilation=2), (2, 3, 9), (2, 3, 3))
case("conv2d", lambda *x: F.conv2d(*x, (2, 1), (1, 2), (1, 2), groups=2), IMAGE, (6, 2, 3, 2), (6,))
case("depthwise", lambda x, w: F.conv2d(x, w, padding=1, groups=4), IMAGE, (4, 1, 3, 3))
case("pointwise conv", F.conv2d, IMAGE, (3, 4, 1, 1))
case("conv3d", lambda x, w: F.conv3d(x, w, stride=2, padding=1), VOLUME, (2, 2, 3, 2, 1))
case("transposed 1d", lambda x, w: F.conv_transpose1d(x, w, dilation=3), CUBE, (3, 2, 3))
case(
    "transposed 2d",
    lambda *x: F.conv_transpose2d(*x, (2, 3), (1, 2), (1, 0), groups=2, dilation=(1, 2)),
    *((1, 4, 3, 3), (4, 3, 3, 2), (6,)),
)
case("transposed 3d", lambda x, w: F.conv_transpose3d(x, w, stride=2, padding=1), VOLUME, (2, 1, 2, 3, 2))

for rank, shape in ((1, (2, 3, 8)), (2, (1, 2, 5, 6)), (3, (1, 1, 3, 4, 3))):
    largest, mean = getattr(F, f"max_pool{rank}d"), getattr(F, f"avg_pool{rank}d")
    windows = [(2,), (3, 1, 1), (3, 2, 1, 1, True), (2, 3, 1, 2, True)]
    case(f"max pool {rank}", *each([lambda x, f=largest, s=s: f(x, *s) for s in windows], shape))
    windows = [
        (2,),
        (3, 2, 1),
        (3, 2, 1, True),
        (3, 2, 1, True, False),
        (3, 1, 1, False, False),
        (2, 3, 0, True),
    ]
    case(f"average pool {rank}", *each([lambda x, f=mean, s=s: f(x, *s) for s in windows], shape))
    for kind in ("avg", "max"):
        pool = getattr(F, f"adaptive_{kind}_pool{rank}d")
        case(f"adaptive {kind} {rank}", *each([lambda x, f=pool, n=n: f(x, n) for n in (1, 2, 3)], shape))
case(
    "pool settings",
    lambda x: (F.avg_pool2d(x, (2, 3), divisor_override=5), F.max_pool2d(x[0], (3, 2))),
    IMAGE,
)

case("tan", lambda x, y: (x.tan(), torch.logaddexp(x, y)), M, M)
case("moments together", lambda x: (*torch.var_mean(x, 1), *torch.std_mean(x, (0, 2), keepdim=True)), CUBE)
case("roll", lambda x: (x.roll(5), x.roll((1, -6), (0, -1))), CUBE)
case("unfold", lambda x: (F.unfold(x, (2, 3), (1, 2), (1, 0), (2, 1)), F.unfold(x[0], 2)), IMAGE)
for shape in (CUBE, IMAGE, VOLUME):
    case(f"mirror pad {shape}", lambda x: F.pad(x, (1, 1, 0, 2, 2, 0)[: 2 * x.dim() - 4], "reflect"), shape)

# Clamping makes ties.
for name in ("argmax", "argmin"):
    settings = [(None, False), (None, True), (0, False), (1, True), (-1, False)]
    case(name, *each([lambda x, n=name, s=s: getattr(x.clamp(-0.2, 0.2), n)(*s) for s in settings], CUBE))
case("index of one", lambda x: (x[:, :1].argmax(1), x[0, 0].argmin()), M)
case("indices of extrema", lambda x: (*x.relu().min(1), x.max(-1, keepdim=True)[1].int().double()), CUBE)
case("arange", lambda x: (torch.arange(4) * x, torch.arange(2, 5), torch.arange(7, -3, -4)), M)
case("real arange", lambda x: torch.arange(0.5, 2, 0.25, **F64), M)
case("integer arithmetic", lambda x: ((x.argmax(1) - 2).abs() * -x.argmin(1) + 1, (x > 0).sum(1)), M)
case("truth", lambda x: (x.relu().bool(), (x > 0) ^ (x > 1), (x > 0).logical_xor(x.relu())), M)
case("any and all", lambda x: (x.relu().any(1), (x > 9).any(), x.relu().all(0, True), x.all()), M)
case("whole numbers", lambda x: ((3 * x).floor(), (3 * x).ceil(), (3 * x).trunc(), (3 * x).round()), M)
case("ties", lambda x: (((3 * x).floor() + 0.5).round(), (9 * x).to(torch.int8)), M)
case(
    "index_copy", lambda x, y: x.index_copy(1, torch.stack([y.argmax(), y.argmin()]), x[:, 1:3] * 2), M, (4,)
)
case(
    "index_put",
    lambda x, y: (
        x.index_put((torch.stack([y.argmax(), y.argmin()]),), x[0] * 2),
        x.index_put((x.argmax(0),), y[:, None].expand(3, 4).t()[:, :1], accumulate=True),
    ),
    M,
    (3,),
)
case(
    "index_add",
    lambda x, y: x.index_add(1, y.argmax(0)[:, 0] * 0 + y.argmin(0)[:, 0], x[:, : y.shape[1]], alpha=2),
    M,
    CUBE,
)
case("gather", lambda x, y: (x.gather(-1, y.argmax(2)[:1]), x.gather(0, y.argmax(0))), M, CUBE)
case(
    "index select",
    lambda x: (x.index_select(1, x[0].argmax(0)), x.index_select(-1, x[0, 0].argmin())),
    (1, 2, 3),
)
case("embedding", lambda x, y: F.embedding(y.argmax(1), x), M, CUBE)
case("subscripts", lambda x: (x[:, torch.arange(3), x.argmax(2)], x[x.argmin(0)]), CUBE)
for shape in ((3,), M, CUBE):
    losses = [
        lambda x, w, r=r, i=i, weighted=weighted: F.cross_entropy(
            x, (x * x).argmin(min(x.dim() - 1, 1)), w if weighted else None, ignore_index=i, reduction=r
        )
        for r in ("none", "mean", "sum")
        for i, weighted in ((-100, False), (-100, True), (0, len(shape) == 2))
        if i < 0 or len(shape) > 1
    ]
    case(f"cross entropy {shape}", *each(losses, shape, shape[-1:] if len(shape) < 3 else shape[1:2]))
