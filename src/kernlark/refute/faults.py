"""The search for a schedule on which a launch faults."""

from collections.abc import Iterable, Iterator, Sequence
from math import prod

from kernlark.lang.ptx import Dim3, Launch
from kernlark.lang.task import LaunchStep
from kernlark.prove.plan import THREAD_VARIABLES
from kernlark.refute import inputs as patterns
from kernlark.refute.findings import FAULT_KINDS, Fault, Race, Refutation, UninitializedRead
from kernlark.refute.replayer import Replayer
from kernlark.refute.requests import AskFaults, AskInfluence, AskLimits, Blindfold, Inputs, ThreadId, Turn
from kernlark.refute.thinning import FLAT

# Budgets count the steps of threads, so that a verdict does not depend on the machine's speed.
_GLANCE_STEPS = 150_000
_SHORT_STEPS = 500_000
_LONG_STEPS = 20_000_000
_INFLUENCE_STEPS = 500_000
_SWEEP_STEPS = 4_000_000
_SMALL_GRID = 64


def glance(replayer: Replayer) -> Refutation | None:
    """A cheap look at the limits of each launch, and at the blocks and threads at its edges."""
    inputs = patterns.spread(replayer.task, patterns.SIGNED, patterns.SIGNED)
    return refutation(replayer, replayer.ask(AskLimits(), inputs, 0).faults, inputs) or _sweep(
        replayer, 0, inputs, _GLANCE_STEPS, values=False
    )


def sweep(replayer: Replayer, first_step: int) -> Refutation | None:
    """A longer look at the same places, in the launches from `first_step` on."""
    inputs = patterns.spread(replayer.task, patterns.SIGNED, patterns.SIGNED, seed=1)
    # The way to a fault may depend on what earlier steps computed, which is cheap on thin inputs.
    attempts = [(inputs, False), (inputs, True), (FLAT.applied(replayer.task, inputs), True)]
    sweeps = (_sweep(replayer, first_step, own, _SWEEP_STEPS, values) for own, values in attempts)
    return next(filter(None, sweeps), None)


def on_inputs(
    replayer: Replayer, first_step: int, inputs: Inputs, threads: Sequence[ThreadId]
) -> Refutation | None:
    """Runs these threads first, in each launch that has them. With none, those at the edges."""
    if not threads:
        return _sweep(replayer, first_step, inputs, _SWEEP_STEPS, values=True)
    for number, step in list(enumerate(replayer.task.steps))[first_step:]:
        if isinstance(step, LaunchStep):
            leaders = _leaders(id for id in threads if is_launched(step.launch, id))
            for alone in (True, False) if leaders else ():
                turns = tuple(Turn(block, own, alone) for block, own in leaders.items())
                answer = replayer.ask(AskFaults(number, turns, True), inputs, _LONG_STEPS)
                if answer.faults:
                    return refutation(replayer, answer.faults, inputs)
    return None


def is_launched(launch: Launch, id: ThreadId) -> bool:
    point = (*id.block.children(), *id.thread.children())
    extents = (*launch.grid.children(), *launch.block.children())
    return all(0 <= index < extent for index, extent in zip(point, extents, strict=True))


def _leaders(ids: Iterable[ThreadId]) -> dict[Dim3, tuple[Dim3, ...]]:
    leaders: dict[Dim3, tuple[Dim3, ...]] = {}
    for id in ids:
        leaders[id.block] = (*leaders.get(id.block, ()), id.thread)
    return leaders


def _sweep(replayer: Replayer, first: int, inputs: Inputs, budget: int, values: bool) -> Refutation | None:
    steps = list(enumerate(replayer.task.steps))[first:]
    launches = [(number, step.launch) for number, step in steps if isinstance(step, LaunchStep)]
    for number, launch in launches:
        schedules = list(_edge_schedules(launch))
        share = budget // (len(launches) * len(schedules))
        answers = [replayer.ask(AskFaults(number, turns, values), inputs, share) for turns in schedules]
        if found := refutation(replayer, [fault for answer in answers for fault in answer.faults], inputs):
            return found
    return None


def _edge_schedules(launch: Launch) -> Iterator[tuple[Turn, ...]]:
    blocks, threads = _edges(launch.grid), _edges(launch.block)
    if prod(launch.grid.children()) <= _SMALL_GRID:
        x, y, z = map(range, launch.grid.children())
        blocks = tuple(dict.fromkeys([*blocks, *(Dim3(i, j, k) for k in z for j in y for i in x)]))
    first, last = blocks[0], _last(launch.grid)
    yield tuple(Turn(block, (), False) for block in blocks)
    yield tuple(Turn(block, threads[::-1], False) for block in (last, first))
    # A few threads can be followed much further than a whole block.
    yield (Turn(last, (threads[0], _last(launch.block)), True), *(Turn(b, threads, True) for b in blocks))


def _last(extent: Dim3) -> Dim3:
    return Dim3(*(size - 1 for size in extent.children()))


def _edges(extent: Dim3) -> tuple[Dim3, ...]:
    """The first point and its neighbours, the end of each axis, the middle and the last."""
    x, y, z = _last(extent).children()
    points = [(0, 0, 0), (min(x, 1), 0, 0), (0, min(y, 1), 0), (0, 0, min(z, 1))]
    points += [(x, 0, 0), (0, y, 0), (0, 0, z), (x // 2, y // 2, z // 2), (x, y, z)]
    return tuple(Dim3(*point) for point in dict.fromkeys(points))


def follow(replayer: Replayer, number: int, values: Sequence[int]) -> Refutation | None:
    """Run the threads that a counterexample to one of a launch's goals names."""
    task, step = replayer.task, replayer.task.steps[number]
    assert isinstance(step, LaunchStep)
    leaders = _leaders(_named_threads(step.launch, values))

    def attempt(inputs: Inputs, alone: bool, computed: bool, budget: int) -> Refutation | None:
        turns = tuple(Turn(block, threads, alone) for block, threads in leaders.items())
        faults = replayer.ask(AskFaults(number, turns, computed), inputs, budget).faults
        return refutation(replayer, faults, inputs)

    signed = patterns.spread(task, patterns.SIGNED, patterns.SIGNED)
    attempts = [
        (signed, False, True, _SHORT_STEPS),
        (signed, True, False, _LONG_STEPS),
        (signed, False, False, _LONG_STEPS),
        # The way to the fault may depend on the data.
        *((inputs, False, True, _SHORT_STEPS) for inputs in patterns.varied(task)),
        (FLAT.applied(task, signed), False, True, _LONG_STEPS),
    ]
    return next(filter(None, (attempt(*arguments) for arguments in attempts)), None)


def _named_threads(launch: Launch, values: Sequence[int]) -> Iterator[ThreadId]:
    """A second thread follows the first one's loop counters. Any schedule is sound, so all places count."""
    padded = (*values, *[0] * THREAD_VARIABLES)
    for start in (0, *range(THREAD_VARIABLES, len(values) - THREAD_VARIABLES + 1)):
        point = padded[start : start + THREAD_VARIABLES]
        if is_launched(launch, id := ThreadId(Dim3(*point[:3]), Dim3(*point[3:]))):
            yield id


def refutation(replayer: Replayer, faults: Iterable[Fault], inputs: Inputs) -> Refutation | None:
    """The root among faults that were replayed."""
    fault = min(faults, key=lambda fault: (fault.step, list(FAULT_KINDS).index(type(fault))), default=None)
    if fault is None:
        return None
    return Refutation(FAULT_KINDS[type(fault)], fault, inputs, _looks_harmless(replayer, fault, inputs))


def _looks_harmless(replayer: Replayer, fault: Fault, inputs: Inputs) -> bool:
    match fault:
        case Race(_, earlier, later, equal_stores):
            if earlier.kind.writes and later.kind.writes:
                return equal_stores and earlier.kind is later.kind
            load = later if earlier.kind.writes else earlier
        case UninitializedRead(_, load) if not load.kind.writes:
            pass
        case _:
            return False
    step = replayer.task.steps[fault.step]
    assert isinstance(step, LaunchStep)
    # Where all threads read one cell, those with no work to do may well be alone in not using it.
    readers = dict.fromkeys([load.id, *(ThreadId(load.id.block, edge) for edge in _edges(step.launch.block))])
    questions = (AskInfluence(fault.step, Blindfold(id, load.pc, load.offset)) for id in readers)
    return all(replayer.ask(question, inputs, _INFLUENCE_STEPS).finished for question in questions)
