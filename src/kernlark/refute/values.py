"""The search for an input and a cell at which the two models differ."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from kernlark.lang.ptx import Sync, Wait
from kernlark.lang.task import LaunchStep, Step, Translation
from kernlark.refute import faults
from kernlark.refute import inputs as patterns
from kernlark.refute.findings import PLAIN_SEPARATION, Answer, Difference, Refutation
from kernlark.refute.fine_gaps import fine_gap
from kernlark.refute.inputs import POSITIVE, SIGNED
from kernlark.refute.knowledge import last_writer
from kernlark.refute.probes import changed_results, probes
from kernlark.refute.replayer import Replayer
from kernlark.refute.requests import AskCells, AskFlow, Inputs, Probe
from kernlark.refute.simplify import simplified
from kernlark.refute.thinning import THINNINGS, UNTHINNED, Thinning

_SPIKE = 16.0
_CONFIRMING_STEPS = 2_000_000
# With a witness in hand, a plainer one is worth only this many further steps.
_IMPROVING_STEPS = 1_000_000
# A search that tried fewer inputs than this goes on with thinner ones.
_ENOUGH_TRIALS = 12

_log = logging.getLogger(__name__)

Route = Callable[[tuple[Probe, ...]], AskCells | AskFlow]
_WIDE: Route = AskCells
_NARROW: Route = partial(AskCells, narrow=True)


@dataclass(frozen=True)
class Effort:
    """The steps for each thinning of the inputs, and how to spread them."""

    steps: int
    cells: int
    spikes: int
    mixtures: int


_QUICK = Effort(steps=200_000, cells=256, spikes=2, mixtures=0)
_THOROUGH = Effort(steps=3_000_000, cells=4096, spikes=64, mixtures=48)
_LAST = Effort(steps=20_000_000, cells=64, spikes=2, mixtures=0)


@dataclass(frozen=True)
class _Trial:
    inputs: Inputs
    cells: tuple[Probe, ...]
    share: float


class ValueSearch:
    def __init__(self, translation: Translation, replayer: Replayer) -> None:
        self.results = changed_results(translation.task, replayer.knowledge)
        self._translation = translation
        self._task = translation.task
        self._replayer = replayer
        self._machine = [_NARROW, _WIDE] if any(map(_is_tiled, self._task.steps)) else [_WIDE]
        self._routes: list[Route] = [AskFlow] if replayer.flow else self._machine
        self._tried: dict[Thinning, int] = {}

    def quickly(self, hints: Sequence[Probe] = ()) -> Refutation | None:
        return self._thinning_out(self._routes[0], _QUICK, THINNINGS[:4], hints)

    def thoroughly(self, hints: Sequence[Probe]) -> Refutation | None:
        for route in self._routes:
            if found := self._thinning_out(route, _THOROUGH, THINNINGS, hints):
                return found
        tried = dict(self._tried)
        # The dataflow may leave a value unknown that the machine knows, as after a very long recurrence.
        if self._replayer.flow and (found := self._run(self._machine[0], _THOROUGH, UNTHINNED, hints)):
            return found
        if tried[UNTHINNED] >= _ENOUGH_TRIALS:
            return None
        # The rest goes to the fullest inputs that seem within reach.
        wanting = [thinning for thinning in THINNINGS if tried[thinning] < _ENOUGH_TRIALS]
        thinning = wanting[0] if wanting and not tried[UNTHINNED] else UNTHINNED
        return self._run(self._routes[-1], _LAST, thinning, hints)

    def on_inputs(self, inputs: Inputs, cells: tuple[Probe, ...]) -> Refutation | None:
        """With no cells given, those that are most often wrong."""
        cells = cells or self._probes(0, _QUICK.cells)
        for route in dict.fromkeys([*self._routes, *self._machine]) if cells else ():
            answer = self._replayer.ask(route(cells), inputs, _LAST.steps)
            if answer.faults:
                return faults.refutation(self._replayer, answer.faults, inputs)
            if answer.difference:
                return self._witness(route, answer.difference, inputs)
        return None

    def finely(self) -> Refutation | None:
        flow = self._replayer.flow
        found = fine_gap(self._task, flow, self.results) if flow else None
        return self._refutation(self._placed(found[0]), found[1]) if found else None

    def _thinning_out(
        self, route: Route, effort: Effort, thinnings: Sequence[Thinning], hints: Sequence[Probe]
    ) -> Refutation | None:
        self._tried = dict.fromkeys((UNTHINNED, *THINNINGS), 0)
        for thinning in (UNTHINNED, *thinnings):
            if self._tried[UNTHINNED] >= _ENOUGH_TRIALS:
                break
            if found := self._run(route, effort, thinning, hints):
                return found
        return None

    def _run(
        self, route: Route, effort: Effort, thinning: Thinning, hints: Sequence[Probe]
    ) -> Refutation | None:
        """`hints` are cells to try first."""
        if not self.results:
            return None
        best: tuple[Difference, Inputs] | None = None
        left, cost, tried = effort.steps, 0, 0
        opening = _Trial(patterns.pointed(self._task), (*hints, *self._probes(0, 1))[:1], 1.0)
        for trial in chain([opening], self._trials(effort, hints), self._spikes(route, effort, thinning)):
            # A trial is of no use unless it can pay for one cell.
            budget = min(left, max(int(trial.share * effort.steps), 2 * cost))
            if budget <= cost:
                break
            inputs = thinning.applied(self._task, trial.inputs)
            answer = self._replayer.ask(route(trial.cells), inputs, budget)
            if answer.faults:
                return faults.refutation(self._replayer, answer.faults, inputs)
            left, cost = left - answer.steps, cost or answer.steps
            tried += cost < effort.steps
            if (found := answer.difference) and (best is None or found.separation > best[0].separation):
                best, left = (found, inputs), min(left, _IMPROVING_STEPS)
                if found.separation >= PLAIN_SEPARATION:
                    break
        self._tried[thinning] = tried
        _log.debug(
            "%s: %d inputs in %d steps, the first in %d",
            (thinning.first.name, thinning.others.name),
            tried,
            effort.steps - left,
            cost,
        )
        return best and self._witness(route, *best)

    def _witness(self, route: Route, found: Difference, inputs: Inputs) -> Refutation | None:
        cell = (Probe(found.result, found.position),)
        found, inputs = simplified(self._task, partial(self._replayer.ask, route(cell)), found, inputs)
        if route is AskFlow:
            # Where the machine can afford the cell it has the last word, and names the thread and the line.
            answer = self._on_the_machine(cell, inputs)
            if answer.faults:
                return faults.refutation(self._replayer, answer.faults, inputs)
            if answer.finished and not answer.difference:
                _log.debug("the machine does not confirm %s", found)
                return None
            found = answer.difference or self._placed(found)
        return self._refutation(found, inputs)

    def _placed(self, found: Difference) -> Difference:
        buffer = self._task.results[found.result].buffer
        return replace(found, step=last_writer(self._replayer.knowledge, buffer))

    def _refutation(self, found: Difference, inputs: Inputs) -> Refutation:
        count = len(self._task.results) // self._translation.variants
        is_input = found.result % count >= count - self._task.input_count
        return Refutation("input_modified" if is_input else "wrong_output", found, inputs)

    def _on_the_machine(self, cell: tuple[Probe, ...], inputs: Inputs) -> Answer:
        for route in self._machine:
            answer = self._replayer.ask(route(cell), inputs, _CONFIRMING_STEPS)
            if answer.findings or answer.finished or answer.steps >= _CONFIRMING_STEPS:
                break
        return answer

    def _probes(self, seed: int, count: int) -> tuple[Probe, ...]:
        return probes(self._translation, self.results, seed, count)

    def _trials(self, effort: Effort, hints: Sequence[Probe]) -> Iterator[_Trial]:
        """Ordinary values at many cells show a wrong index. Odd values at a few show a wrong formula."""
        task, few = self._task, effort.cells // 16
        yield _Trial(patterns.spread(task, SIGNED, SIGNED), (*hints, *self._probes(0, effort.cells)), 0.25)
        yield _Trial(patterns.spread(task, POSITIVE, POSITIVE), (*hints, *self._probes(1, effort.cells)), 0.1)
        yield _Trial(patterns.spread(task, SIGNED, POSITIVE), self._probes(2, few), 0.02)
        mixtures = (patterns.mixed(task, seed) for seed in range(effort.mixtures))
        for seed, inputs in enumerate(chain(patterns.varied(task), mixtures), 3):
            yield _Trial(inputs, self._probes(seed, few), 0.008)

    def _spikes(self, route: Route, effort: Effort, thinning: Thinning) -> Iterator[_Trial]:
        """A maximum that skips one term is wrong only if that term stands out."""
        background, cells = patterns.spread(self._task, SIGNED, POSITIVE), self._probes(0, 1)
        answer = self._replayer.ask(
            route(cells), thinning.applied(self._task, background), effort.steps // 16
        )
        for buffer, cell in list(dict.fromkeys([*answer.reads[-1:], *answer.reads]))[: effort.spikes]:
            for value in (_SPIKE, -_SPIKE):
                yield _Trial(patterns.overridden(self._task, background, buffer, cell, value), cells, 0.008)


def _is_tiled(step: Step) -> bool:
    """Whether a row and a column of threads cost much less than the whole block that they wait for."""
    if not isinstance(step, LaunchStep):
        return False
    waits = {instruction.sync for instruction in step.launch.code if isinstance(instruction, Wait)}
    return waits == {Sync.BLOCK} and min(step.launch.block.x, step.launch.block.y) >= 8
