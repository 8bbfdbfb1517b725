"""Branches, exits, the block's barrier, and lines that a thread must not reach."""

from kernlark.lang.ptx import BARRIER, Branch, Immediate
from kernlark.translate.ptx import warps
from kernlark.translate.ptx.builder import Line, Translator


def _jump(line: Line, statement: int) -> None:
    line.take("uni")
    guard = line.statement.guard
    if guard is None:
        line.emit(Branch(Immediate(1), True, statement))
    else:
        line.emit(Branch(line.register(guard.predicate), guard.sense, statement))


def _branch(line: Line) -> None:
    (label,) = line.operands(1)
    if label not in line.builder.entry.labels:
        raise line.unsupported(f"with the target {label}")
    _jump(line, line.builder.entry.labels[label])


def _exit(line: Line) -> None:
    line.operands(0)
    _jump(line, len(line.builder.entry.statements))


def _barrier(line: Line) -> None:
    if line.mnemonic == "bar" and line.take("warp"):
        return warps.sync_warp(line)
    line.take("cta")
    line.take("aligned")
    operands = line.statement.operands
    results: tuple[str, ...] = ()
    if line.require(("sync", "red")) == "red":
        line.require(("and", "or", "popc"))
        line.require(("pred", "u32"))
        result, number, _ = line.operands(3)
        operands, results = (number,), (result,)
    if operands != ("0",):
        raise line.unsupported("except as __syncthreads()")
    line.emit(BARRIER)
    for result in results:
        line.forget(result)


def _fence(line: Line) -> None:
    """A fence only rules out schedules, and no access counts as ordered by one."""
    line.operands(0)
    line.take("sc", "acq_rel")
    line.require(("cta", "gl", "gpu", "sys"))


def _trap(line: Line) -> None:
    line.operands(0)
    line.stop()


def _call(line: Line) -> None:
    """Capture inlines all other calls, unless they are recursive or through a pointer."""
    line.take("uni")
    callee = next((name for name in line.statement.operands if not name.startswith("(")), "a function")
    if callee not in ("__assertfail", "vprintf"):
        raise line.unsupported(f"with the target {callee}")
    line.stop()


# A jump makes its own use of a guard. Any other instruction is jumped over.
JUMPS: dict[str, Translator] = {"bra": _branch, "ret": _exit, "exit": _exit}
TRANSLATORS: dict[str, Translator] = JUMPS | {
    "bar": _barrier,
    "barrier": _barrier,
    "shfl": warps.shuffle,
    "vote": warps.vote,
    "membar": _fence,
    "fence": _fence,
    "trap": _trap,
    "call": _call,
}
