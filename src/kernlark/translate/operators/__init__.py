"""What PyTorch's operators compute. Importing a module here enters its operators in the table."""

from kernlark.translate.operators import (  # noqa: F401
    activations,
    convolution,
    creation,
    lookup,
    losses,
    normalization,
    pointwise,
    pooling,
    products,
    rearrangement,
    reductions,
)
from kernlark.translate.operators.table import (
    ALLOCATIONS,
    COPIES,
    OPERATORS,
    SECOND_RESULTS,
    VIEWS,
    Call,
    Operator,
    is_random,
    plain_name,
)

__all__ = [
    "ALLOCATIONS",
    "COPIES",
    "OPERATORS",
    "SECOND_RESULTS",
    "VIEWS",
    "Call",
    "Operator",
    "is_random",
    "plain_name",
]
