"""Sizes past which an input is refused at once. Each is far above what can be proved in good time."""

from kernlark.errors import Location, UnsupportedError

SOURCE_BYTES = 2_000_000
KERNEL_BYTES = 16_000_000
INSTRUCTIONS = 50_000
LOOP_NESTING = 32
LAUNCHES = 10_000
STEPS = 50_000
# CUDA's own, for the memory that holds parameters and constants.
CONSTANT_BYTES = 65_536


def require_within(limit: int, count: int, unit: str, subject: str, location: Location | None = None) -> None:
    if count > limit:
        raise UnsupportedError(excess(limit, unit, subject), location)


def excess(limit: int, unit: str, subject: str) -> str:
    return f"{subject} passes the limit of {limit:,} {unit}"
