"""Finishes a reduction, with stage 3 or for safety alone, and writes the proof as one Lean file."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from kernlark.deadline import Deadline
from kernlark.errors import UndecidedError
from kernlark.float32.lowering import Form
from kernlark.lang.reading import Reading
from kernlark.lang.syntax import Node
from kernlark.lang.task import Translation
from kernlark.options.starts import Start
from kernlark.prove.dataflow import LeanText
from kernlark.prove.equivalence import Equivalence, prove_equivalence
from kernlark.prove.equivalence.search import Unfinished
from kernlark.prove.outline import outline
from kernlark.prove.plan import Loop, Split, WaitEffect
from kernlark.prove.reduction import Reduction
from kernlark.prove.reduction_text import reduction_text
from kernlark.report.result import Segment

# Plans and terms are deep trees, and the searches recurse over them.
RECURSION_LIMIT = 20_000


@dataclass(frozen=True)
class Proof:
    text: str
    readings: tuple[Reading, ...]
    summaries: Mapping[str, str]
    starts: tuple[Start, ...] = ()
    """The proof is about `with_starts(translation, starts)`."""
    form: Form | None = None
    """Only a proof in float32 has one."""
    segments: tuple[Segment, ...] = ()


def finish_proof(translation: Translation, reduction: Reduction, deadline: Deadline) -> Proof:
    try:
        equivalence = prove_equivalence(translation, reduction.dataflow, deadline)
    except UndecidedError as error:
        if isinstance(error.unfinished, Unfinished):
            error.unfinished.reduction = reduction
        raise
    return joined_proof(translation, reduction, equivalence)


def joined_proof(translation: Translation, reduction: Reduction, equivalence: Equivalence) -> Proof:
    stages = summaries(reduction) | {"equivalence": equivalence.summary}
    text = lean_file(reduction_text(translation, reduction), equivalence.lean)
    return Proof(
        text, equivalence.readings, stages, equivalence.starts, segments=outline(translation, reduction.plans)
    )


def safety_proof(translation: Translation, reduction: Reduction) -> Proof:
    """The whole proof of a task that has no results."""
    theorem = "theorem proof : task.Correct readings :=\n  Task.correct_of_safe reduction (by decide +kernel)"
    ending = LeanText(("Kernlark.Check.SafetyAlone",), (theorem,))
    text = lean_file(reduction_text(translation, reduction), ending)
    return Proof(text, (), summaries(reduction), segments=outline(translation, reduction.plans))


def summaries(reduction: Reduction) -> dict[str, str]:
    goals = len(reduction.goals) + len(reduction.answered)
    return {
        "segments": _structure(reduction),
        "safety": f"no race, in bounds, terminates ({goals} index goals)",
    }


def lean_file(*parts: LeanText) -> str:
    imports = dict.fromkeys(["Statement", *(name for part in parts for name in part.imports)])
    header = [
        *(f"import {name}" for name in imports),
        "",
        "set_option maxRecDepth 1000000",
        "set_option maxHeartbeats 0",
        "noncomputable section",
        "namespace Kernlark",
    ]
    declarations = [declaration for part in parts for declaration in part.declarations]
    return "\n\n".join(["\n".join(header), *declarations, "end Kernlark\n"])


def _nodes(tree: object) -> Iterator[object]:
    yield tree
    for child in tree.children() if isinstance(tree, Node) else tree if isinstance(tree, tuple) else ():
        yield from _nodes(child)


def _structure(reduction: Reduction) -> str:
    counts = Counter(map(type, _nodes(reduction.plans)))
    words = {Loop: ("loop", "loops"), Split: ("branch", "branches"), WaitEffect: ("barrier", "barriers")}
    parts = [f"{counts[kind]} {forms[counts[kind] > 1]}" for kind, forms in words.items() if counts[kind]]
    return ", ".join(parts) or "straight-line code"
