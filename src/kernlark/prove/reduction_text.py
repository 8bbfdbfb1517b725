"""Writes stages 1 and 2 in Lean, with theorems of its own for each step, as in `Check/Program/Chain.lean`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from math import inf

from kernlark.certificate.statement import list_definition, named_steps, step_namespace
from kernlark.lang.index import ALWAYS, NEVER, Cond
from kernlark.lang.syntax import Apply, Name, Node, comment, to_lean
from kernlark.lang.task import Compute, Task, Translation
from kernlark.prove.dataflow import LeanText
from kernlark.prove.duties import GoalDuty
from kernlark.prove.plan import ComputePlan, Content, LaunchPlan, PlacementPlan, StepPlan
from kernlark.prove.reduction import Reduction
from kernlark.prove.sharing import Sharing

# Lean's kernel keeps about 2 MB for each goal until a theorem is done.
_GOALS_IN_A_THEOREM = 400


def reduction_text(translation: Translation, reduction: Reduction) -> LeanText:
    task = translation.task
    text = _Text(reduction)
    names = [*map(step_namespace, range(len(task.steps))), "Results"]
    histories = ["([] : History)", *(f"{name}.history" for name in names[:-1])]
    contents = [f"(History.contents {task.input_count} {history})" for history in histories]
    steps = zip(named_steps(translation), reduction.plans, _changes(task, reduction.plans), strict=True)
    for number, (step, plan, changes) in enumerate(steps):
        name = names[number]
        text.define(f"{name}.plan : StepPlan", plan, translation.steps[number].name)
        text.settle(
            name, number, f"(stepDuties Statement.buffers {contents[number]} ({to_lean(step)}) {name}.plan)"
        )
        text.define(f"{name}.history : History", Apply("List.append", (changes, Name(histories[number]))))
    text.settle("Results", None, f"(task.results.map (Result.duties task.buffers {contents[-1]}))")
    equations, chain = "Results.equations", ".results Results.settled"
    for name in reversed(names[:-1]):
        equations = f"{name}.equations ++ ({equations})"
        chain = f".step (next := {name}.history) {name}.settled ({chain}) (by decide +kernel)"
    declarations = (
        *text.declarations,
        f"noncomputable def equations : List Equation :=\n  {equations}",
        f"theorem reduction : task.ReducesTo equations :=\n  Task.SettledFrom.reduces ({chain})",
    )
    return LeanText(("Kernlark.Goals" if reduction.answered else "Kernlark.Check.Program",), declarations)


def _changes(task: Task, plans: Sequence[StepPlan]) -> Iterator[tuple[Node, ...]]:
    """For each step, the buffers that it writes, with their new contents."""
    initialized: list[Cond] = [
        ALWAYS if buffer < task.input_count else NEVER for buffer in range(len(task.buffers))
    ]
    for step, plan in zip(task.steps, plans, strict=True):
        match plan:
            case LaunchPlan(updates=updates):
                changes = [(update.buffer, update.content) for update in updates]
            case PlacementPlan(placement):
                changes = [(r.buffer, Content(r.array, initialized[r.buffer])) for r in placement.buffers]
            case ComputePlan(content):
                assert isinstance(step, Compute)
                changes = [(step.buffer, content)]
        for buffer, content in changes:
            initialized[buffer] = content.initialized
        yield tuple(Apply("Prod.mk", change) for change in changes)


class _Text:
    def __init__(self, reduction: Reduction) -> None:
        self._reduction = reduction
        self._sharing = Sharing([reduction.plans, reduction.dataflow.equations, reduction.certificates])
        self.declarations: list[str] = []
        self._checked = "settled_of_check"
        if reduction.answered:
            self._list("answered", "Goals.Proved", reduction.answered, [""] * len(reduction.answered))
            self._checked = "Goals.settled_besides answered"

    def define(self, heading: str, value: Node, note: str = "") -> None:
        heading = f"{comment(note)}\n" * bool(note) + f"noncomputable def {heading}"
        self.declarations += self._sharing.declarations(heading, value)

    def settle(self, name: str, step: int | None, groups: str) -> None:
        """Declares the equations of a step, or of the results, and that the `groups` of duties hold."""
        reduction, dataflow = self._reduction, self._reduction.dataflow
        own = [n for n, place in enumerate(reduction.equation_places) if place.step == step]
        places = (str(dataflow.locations[n] or "") for n in own)
        self._list(f"{name}.equations", "Equation", [dataflow.equations[n] for n in own], places)
        numbers = [n for n, duty in enumerate(reduction.goals) if duty.place.step == step]
        joined = "{}"
        for k, (start, end) in enumerate(pairwise([*_batches(reduction.goals[n] for n in numbers), inf])):
            chosen = [n for n in numbers if start <= reduction.goals[n].place.group < end]
            purposes = (f"{reduction.goals[n].cause.value} {list(reduction.goals[n].about)}" for n in chosen)
            certificates = [reduction.certificates[n] for n in chosen]
            self._list(f"{name}.certificates{k}", "Index.Cert", certificates, purposes)
            check = f"{self._checked} {name}.certificates{k} (by decide +kernel)"
            if end == inf:
                joined = joined.format(f"({check})")
                break
            m, n = end - start, sum(start <= reduction.equation_places[n].group < end for n in own)
            joined = joined.format(f"(Settled.append {m} {n} ({check})\n    {{}})")
        self.declarations.append(f"theorem {name}.settled : Settled {groups} {name}.equations :=\n  {joined}")

    def _list(self, name: str, type_name: str, items: Sequence[Node], notes: Iterable[str]) -> None:
        text = list_definition(name, type_name, [self._sharing.shortened(item) for item in items], notes)
        self.declarations += [*self._sharing.new_names(), text]


def _batches(goals: Iterable[GoalDuty]) -> list[int]:
    """The first group of duties of each of the kernel's checks."""
    starts, size = [0], 0
    for group, count in Counter(duty.place.group for duty in goals).items():
        if size and size + count > _GOALS_IN_A_THEOREM:
            starts, size = [*starts, group], 0
        size += count
    return starts
