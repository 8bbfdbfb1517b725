"""Constants and copies. The result's dtype, device and strides are the trace's, so options are ignored."""

from kernlark.capture.trace import CONSTANT
from kernlark.errors import UnsupportedError
from kernlark.lang.index import Eq, Ix, Num, less
from kernlark.lang.term import OfIndex
from kernlark.translate.operators.indices import flatten, linear
from kernlark.translate.operators.scalars import Scalar, scalar, times, where
from kernlark.translate.operators.table import Call, operator
from kernlark.translate.operators.tensors import Shape, Tensor, constant

_LARGEST_LITERAL = 1024


@operator("zeros", "zeros_like", "new_zeros", "zero")
def zeros(call: Call, *options: object) -> Tensor:
    return constant(0)


@operator("ones", "ones_like", "new_ones")
def ones(call: Call, *options: object) -> Tensor:
    return constant(1)


@operator("full", "full_like", "fill.Scalar")
def full(call: Call, pattern: object, value: float, *options: object) -> Tensor:
    return constant(value)


@operator("new_full")
def new_full(call: Call, pattern: Tensor, size: object, value: float, *options: object) -> Tensor:
    return constant(value)


@operator("scalar_tensor")
def scalar_tensor(call: Call, value: float, *options: object) -> Tensor:
    return constant(value)


@operator(CONSTANT)
def literal(call: Call, values: tuple[float, ...]) -> Tensor:
    return listed(values, call.shape)


def listed(values: tuple[float, ...], shape: Shape) -> Tensor:
    if len(values) > _LARGEST_LITERAL:
        raise UnsupportedError(f"a literal tensor of {len(values)} elements is not supported")

    def search(position: Ix, start: int, end: int) -> Scalar:
        if end - start == 1:
            return scalar(values[start])
        middle = (start + end) // 2
        return where(
            [less(position, Num(middle))], search(position, start, middle), search(position, middle, end)
        )

    return Tensor(shape, lambda index: search(flatten(index, shape), 0, len(values)))


@operator("arange.start_step")
def progression(call: Call, start: float, end: float, step: float, *options: object) -> Tensor:
    if isinstance(start, float) or isinstance(step, float):
        return Tensor(call.shape, lambda index: start + times(Scalar(OfIndex(*index)), step))
    low, high = sorted((start, start + (call.shape[0] - 1) * step))
    return Tensor(
        call.shape, lambda index: Scalar(OfIndex(linear([(index[0], step)], start))), span=(low, high)
    )


@operator("arange.start")
def count_from(call: Call, start: float, end: float, *options: object) -> Tensor:
    return progression(call, start, end, 1)


@operator("arange")
def count_to(call: Call, end: float, *options: object) -> Tensor:
    return progression(call, 0, end, 1)


@operator("eye", "eye.m")
def identity(call: Call, *options: object) -> Tensor:
    return Tensor(call.shape, lambda index: where([Eq(*index)], 1, 0))


@operator("clone")
def clone(call: Call, source: Tensor, memory_format: object) -> Tensor:
    return source


@operator("native_dropout")
def dropout(call: Call, x: Tensor, probability: float, training: bool | None) -> Tensor:
    if probability != 0 and training is not False:
        raise UnsupportedError(
            "randomness is not supported: dropout is active in training mode (try eval mode)"
        )
    return x


@operator("_to_copy")
def convert(call: Call, source: Tensor, *options: object) -> Tensor:
    return source


@operator("copy", "fill.Tensor")
def copy(call: Call, target: Tensor, source: Tensor | float, *options: object) -> Tensor:
    return source if isinstance(source, Tensor) else constant(source)
