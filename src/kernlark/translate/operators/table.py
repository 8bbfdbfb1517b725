"""The table of operators, and what a specification may ask of the program that it is part of."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from kernlark.lang.index import Ix, Num, Var
from kernlark.lang.term import Binary, Fold
from kernlark.translate.operators.indices import ZERO, Index
from kernlark.translate.operators.scalars import Scalar, scalar
from kernlark.translate.operators.tensors import Shape, Tensor, elementwise

_IDENTITIES = {Binary.ADD: 0.0, Binary.MUL: 1.0, Binary.MAX: -math.inf, Binary.MIN: math.inf}


class Call(ABC):
    """One use of an operator. `shape` is the shape that PyTorch gave to its first result."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self._variables = 1

    @abstractmethod
    def keep(self, name: str, tensor: Tensor) -> Tensor:
        """Give an intermediate result an array of its own, so that its formula is stated once."""

    @abstractmethod
    def update_statistic(self, argument: str, value: Tensor) -> None:
        """Overwrite the running statistic that was passed under this name."""

    def fold(
        self,
        op: Binary,
        counts: Sequence[int | Ix],
        body: Callable[[Index], Scalar],
        identity: Scalar | None = None,
    ) -> Scalar:
        """Combine `body` over a box of indices, with one fold for each count other than 1.

        A variable is numbered by its depth. So a fold that belongs inside `body` must be made there.
        """
        if not counts:
            return body(())
        count, *rest = counts
        start = identity or scalar(_IDENTITIES[op])
        if count == 0:
            return start
        if count == 1:
            return self.fold(op, rest, lambda index: body((ZERO, *index)))
        variable = Var(self._variables)
        self._variables += 1
        inner = self.fold(op, rest, lambda index: body((variable, *index)))
        self._variables -= 1
        bound = Num(count) if isinstance(count, int) else count
        return Scalar(Fold(op, start.term, bound, inner.term))

    def sum(self, counts: Sequence[int | Ix], body: Callable[[Index], Scalar]) -> Scalar:
        return self.fold(Binary.ADD, counts, body)


@dataclass(frozen=True)
class Operator:
    """`specify` takes a `Call` and the schema's arguments in order, and gives the first result.

    A bool is the scalar 0 or 1. `only_bool` says that the formula is right for no other result.
    """

    specify: Callable[..., Tensor]
    only_bool: bool = False
    is_pointwise: bool = False


OPERATORS: dict[str, Operator] = {}
# Specifications of the same form, for the operators whose second result has one.
SECOND_RESULTS: dict[str, Callable[..., Tensor]] = {}

_Specification = TypeVar("_Specification", bound=Callable[..., Tensor])
_Formula = TypeVar("_Formula", bound=Callable[..., Scalar])


def operator(*names: str) -> Callable[[_Specification], _Specification]:
    def enter(specify: _Specification) -> _Specification:
        OPERATORS.update(dict.fromkeys(names, Operator(specify)))
        return specify

    return enter


def pointwise(*names: str, only_bool: bool = False) -> Callable[[_Formula], _Formula]:
    """Enter an operator by its formula on one element of each tensor argument."""

    def enter(formula: _Formula) -> _Formula:
        entry = Operator(lambda _, *arguments: elementwise(formula, *arguments), only_bool, True)
        OPERATORS.update(dict.fromkeys(names, entry))
        return formula

    return enter


def plain_name(name: str) -> str:
    """An operator's name in the tables: `aten.add_.Tensor` is `add.Tensor`, `aten.exp.default` is `exp`.

    An in-place form differs only in where its result lies, which the trace says.
    """
    namespace, _, rest = name.partition(".")
    stem, _, overload = rest.partition(".")
    if namespace != "aten":
        return name
    stem = stem if stem.endswith("__") else stem.removesuffix("_")
    return stem if overload in ("", "default") else f"{stem}.{overload}"


# These give another view of the same storage, and the trace says which. No value changes.
VIEWS = frozenset(
    {
        *("alias", "detach", "lift_fresh", "view", "_unsafe_view", "_reshape_alias", "as_strided", "expand"),
        *("t", "transpose.int", "permute", "unsqueeze", "squeeze", "squeeze.dim", "squeeze.dims"),
        *("slice.Tensor", "select.int", "diagonal", "unfold"),
        *("split.Tensor", "split_with_sizes", "unsafe_split.Tensor", "unbind.int"),
    }
)

# These give their last tensor operand's values.
COPIES = frozenset({"copy", "clone", "_to_copy"})

_RANDOM = frozenset(
    {
        *("rand", "randn", "randint", "randperm", "random", "uniform", "normal", "bernoulli", "exponential"),
        *("multinomial", "poisson", "cauchy", "log_normal", "geometric", "native_dropout", "_fused_dropout"),
    }
)


def is_random(name: str) -> bool:
    return plain_name(name).partition(".")[0].removesuffix("_like") in _RANDOM


# These give a new storage that holds nothing yet.
ALLOCATIONS = frozenset(
    {"empty.memory_format", "empty_like", "empty_strided", "new_empty", "new_empty_strided"}
)
