"""A tensor as a specification sees it: a formula for the element at each index."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from math import prod

from kernlark.errors import UnsupportedError
from kernlark.lang.index import Ix
from kernlark.translate.operators.indices import ZERO, Index, contiguous_strides, flatten, unflatten
from kernlark.translate.operators.scalars import Scalar, scalar

Shape = tuple[int, ...]
# The least and the greatest value of an integer.
Span = tuple[int, int]


@dataclass(frozen=True)
class Tensor:
    """`layout` holds the strides of the memory behind it. It shapes reductions, and changes no value.

    With a `span`, every element is an integer within it.
    """

    shape: Shape
    at: Callable[[Index], Scalar]
    layout: tuple[int, ...] | None = None
    span: Span | None = None

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def strides(self) -> tuple[int, ...]:
        return self.layout or contiguous_strides(self.shape)

    def dimensions(self, dims: int | Sequence[int] | None) -> tuple[int, ...]:
        """A reduction's dimensions, in order. As in PyTorch, none given means all."""
        given = (dims,) if isinstance(dims, int) else dims
        return tuple(d for d in range(self.rank) if not given or d in given or d - self.rank in given)

    def expand(self, shape: Shape) -> "Tensor":
        """Broadcast to a shape."""
        added = len(shape) - self.rank
        if added < 0 or any(
            own not in (1, size) for own, size in zip(self.shape, shape[added:], strict=True)
        ):
            raise UnsupportedError(f"a tensor of shape {list(self.shape)} cannot fill shape {list(shape)}")

        def at(index: Index) -> Scalar:
            return self.at(
                tuple(ZERO if own == 1 else i for own, i in zip(self.shape, index[added:], strict=True))
            )

        return Tensor(shape, at, self.layout if shape == self.shape else None)

    def reshape(self, shape: Shape) -> "Tensor":
        return Tensor(shape, lambda index: self.at(unflatten(flatten(index, shape), self.shape)))

    def squeeze(self, dims: Sequence[int]) -> "Tensor":
        """Drop dimensions of size 1."""
        kept = [dim for dim in range(self.rank) if dim not in dims]

        def at(index: Index) -> Scalar:
            return self.at(tuple(index[kept.index(dim)] if dim in kept else ZERO for dim in range(self.rank)))

        return Tensor(tuple(self.shape[dim] for dim in kept), at)


def replaced(index: Index, dim: int, coordinate: Ix) -> Index:
    return (*index[:dim], coordinate, *index[dim + 1 :])


def constant(value: float) -> Tensor:
    return Tensor((), lambda _: scalar(value))


def elementwise(formula: Callable[..., Scalar], *operands: object) -> Tensor:
    """Apply a formula to the broadcast elements of the tensors. Other operands are passed as they are."""
    tensors = [operand for operand in operands if isinstance(operand, Tensor)]
    columns = zip_longest(*(reversed(tensor.shape) for tensor in tensors), fillvalue=1)
    shape = tuple(reversed([0 if 0 in sizes else max(sizes) for sizes in columns]))

    def at(index: Index) -> Scalar:
        return formula(*(x.expand(shape).at(index) if isinstance(x, Tensor) else x for x in operands))

    return Tensor(shape, at, next((tensor.layout for tensor in tensors if tensor.shape == shape), None))
