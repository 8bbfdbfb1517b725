"""A Triton kernel, with the grid and the arguments of one launch."""

from collections.abc import Callable

from kernlark.capture.trace import TritonLaunch, View
from kernlark.errors import UnsupportedError
from kernlark.lang.ptx import BitsArgument, Dim3, Launch, PointerArgument
from kernlark.lang.task import Origin, StepNotes
from kernlark.translate.host.storages import CELL_BYTES
from kernlark.translate.triton import lower, translate_triton

DEPARTURES = (
    "the proof is about Triton's IR before it is scheduled: every configuration counts as fitting the GPU",
    "a load and a later store count as ordered where two pointer tensors of one shape have the same element",
)


def bind_triton(
    event: TritonLaunch, pointer_to: Callable[[View], int], forget_values: bool
) -> tuple[Launch, StepNotes]:
    """`pointer_to` gives the buffer for a tensor that the kernel is given."""
    if event.choice is not None or len(event.configs) != 1:
        raise UnsupportedError("autotuning outside forward is not supported")
    (config,) = event.configs
    if min(config.grid) < 0:
        raise UnsupportedError(f"a grid of {config.grid} is not supported")
    kernel = translate_triton(config, forget_values)
    code, lines = lower(kernel.program)

    def argument(given: View | int) -> BitsArgument | PointerArgument:
        if isinstance(given, int):
            return BitsArgument(given)
        buffer = pointer_to(given)
        if given.dtype not in CELL_BYTES:
            raise UnsupportedError(f"a tensor of dtype {given.dtype} is not supported")
        return PointerArgument(buffer, given.offset * CELL_BYTES[given.dtype])

    block = Dim3(2**kernel.program.lane_bits, 1, 1)
    launch = Launch(
        code, Dim3(*config.grid), block, tuple(map(argument, config.arguments)), (), (), wide=True
    )
    texts = config.ir.split("\n")
    origins = tuple(Origin(texts[line - 1].strip(), config.lines[line - 1]) for line in lines)
    name = f"{event.name} [{config.label}]" if config.label else event.name
    return launch, StepNotes(
        name, event.location, origins, program=kernel.program, written=kernel.written_slots
    )
