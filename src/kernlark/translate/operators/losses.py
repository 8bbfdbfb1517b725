"""The losses that PyTorch does not itself break into simpler operators."""

from kernlark.lang.term import Comparison
from kernlark.translate.operators.indices import Index
from kernlark.translate.operators.lookup import look_up, require_within
from kernlark.translate.operators.reductions import mean_of_all, total_of_all
from kernlark.translate.operators.scalars import Scalar, if_less, log, log1p, maximum, scalar, select
from kernlark.translate.operators.table import Call, operator
from kernlark.translate.operators.tensors import Tensor, elementwise

_NONE, _MEAN = 0, 1


def _reduce(call: Call, losses: Tensor, reduction: int) -> Tensor:
    if reduction == _NONE:
        return losses
    return (mean_of_all if reduction == _MEAN else total_of_all)(call, losses, None)


@operator("mse_loss")
def squared_error(call: Call, x: Tensor, target: Tensor, reduction: int) -> Tensor:
    return _reduce(call, elementwise(lambda a, b: (a - b) * (a - b), x, target), reduction)


@operator("smooth_l1_loss")
def smooth_l1(call: Call, x: Tensor, target: Tensor, reduction: int, beta: float) -> Tensor:
    def loss(a: Scalar, b: Scalar) -> Scalar:
        z = abs(a - b)
        return if_less(z, beta, 0.5 * z * z / beta, z - 0.5 * beta)

    return _reduce(call, elementwise(loss, x, target), reduction)


@operator("huber_loss")
def huber(call: Call, x: Tensor, target: Tensor, reduction: int, delta: float) -> Tensor:
    def loss(a: Scalar, b: Scalar) -> Scalar:
        z = abs(a - b)
        return if_less(z, delta, 0.5 * z * z, delta * (z - 0.5 * delta))

    return _reduce(call, elementwise(loss, x, target), reduction)


@operator("binary_cross_entropy")
def binary_cross_entropy(
    call: Call, x: Tensor, target: Tensor, weight: Tensor | None, reduction: int
) -> Tensor:
    def loss(p: Scalar, y: Scalar, w: Scalar | None) -> Scalar:
        plain = (y - 1) * maximum(log1p(-p), -100) - y * maximum(log(p), -100)
        return plain if w is None else plain * w

    return _reduce(call, elementwise(loss, x, target, weight), reduction)


@operator("nll_loss_forward", "nll_loss2d_forward")
def negative_log_likelihood(
    call: Call, x: Tensor, target: Tensor, weight: Tensor | None, reduction: int, ignored: int
) -> Tensor:
    """The classes are dimension 1, unless there is no batch. The mean is weighted."""
    dim = min(x.rank - 1, 1)
    classes = x.shape[dim]
    require_within(target, classes)
    may_ignore = 0 <= ignored < classes

    def unless_ignored(index: Index, value: Scalar) -> Scalar:
        return select(Comparison.EQ, target.at(index), ignored, 0, value) if may_ignore else value

    def share(index: Index) -> Scalar:
        return (
            scalar(1)
            if weight is None
            else look_up(call, target.at(index), classes, lambda k: weight.at((k,)))
        )

    def loss(index: Index) -> Scalar:
        chosen = look_up(
            call, target.at(index), classes, lambda k: x.at((*index[:dim], k, *index[dim:][: x.rank - 1]))
        )
        return unless_ignored(index, -chosen if weight is None else -chosen * share(index))

    losses = Tensor(target.shape, loss)
    if reduction != _MEAN or (weight is None and not may_ignore):
        return _reduce(call, losses, reduction)
    shares = Tensor(target.shape, lambda index: unless_ignored(index, share(index)))
    return elementwise(Scalar.__truediv__, total_of_all(call, losses, None), total_of_all(call, shares, None))
