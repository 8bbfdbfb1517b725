"""Stage 1: recover the sequences, branches and loops of a launch, with closed forms for its indices."""

from collections.abc import Iterator, Mapping

from kernlark.deadline import Deadline
from kernlark.errors import UnsupportedError
from kernlark.lang.index import Cond, Num, Var, in_range
from kernlark.lang.ptx import Launch, Region, Space
from kernlark.lang.task import Buffer, StepNotes
from kernlark.lang.term import Format
from kernlark.prove.index import Affine
from kernlark.prove.plan import THREAD_VARIABLES, LaunchPlan, Placement
from kernlark.prove.segments.flow import Flow
from kernlark.prove.segments.invariants import Invariant
from kernlark.prove.segments.path import Kernel, Path
from kernlark.prove.segments.placement import find_placement
from kernlark.prove.segments.walk import walk


def launch_facts(launch: Launch) -> tuple[Cond, ...]:
    extents = (*launch.grid.children(), *launch.block.children())
    return tuple(in_range(Var(position), Num(extent)) for position, extent in enumerate(extents))


def find_segments(
    launch: Launch,
    notes: StepNotes,
    buffers: tuple[Buffer, ...],
    arrays: Iterator[int],
    deadline: Deadline,
    values_matter: bool = True,
    invariants: Mapping[int, Invariant] | None = None,
) -> LaunchPlan | Placement:
    """A plan that still lacks its sources and updates. New arrays are numbered from `arrays`."""
    kernel = Kernel(launch, notes, buffers, Flow(launch.code), arrays, deadline, values_matter)
    kernel.invariants = invariants or {}
    path = Path(kernel, THREAD_VARIABLES, launch_facts(launch), 0, (Affine.const(0),) * 3, {})
    start = path.fork()
    try:
        walk(path, kernel.flow.end)
    except UnsupportedError:
        if placement := find_placement(start):
            return placement
        raise
    shared, local = (
        tuple(kernel.formats.get(Region(space, number), Format.F32) for number in range(len(sizes)))
        for space, sizes in ((Space.SHARED, launch.shared), (Space.LOCAL, launch.locals))
    )
    return LaunchPlan(shared, local, path.block(), ())
