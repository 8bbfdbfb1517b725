"""Writes `Statement.lean`, which defines the task and the readings that the theorem is about."""

from collections.abc import Iterable, Iterator, Sequence

from kernlark.certificate.triton import lowering_theorem, numbered
from kernlark.errors import Location
from kernlark.lang.claim import Claim
from kernlark.lang.reading import Reading, magnitude
from kernlark.lang.syntax import Apply, Name, Node, comment, to_lean
from kernlark.lang.task import LaunchStep, Origin, StepNotes, TensorNotes, Translation
from kernlark.lang.triton import Program

_HEADER = """\
import Kernlark.Trusted.Statement

/-! The claim is `Kernlark.task.Correct Kernlark.readings`. `kernlark check` writes this file afresh. -/
set_option maxRecDepth 1000000
set_option maxHeartbeats 0
namespace Kernlark
"""


def statement_text(translation: Translation, readings: Sequence[Reading]) -> str:
    has_triton = any(notes.program for notes in translation.steps)
    header = "import Kernlark.Trusted.TritonLowering\n" * has_triton + _HEADER
    notes = (f"read as {reading.value}{_divisor(reading)}" for reading in readings)
    listed = list_definition("readings", "Reading", readings, notes)
    return "\n".join([header, *_definitions(translation), listed, "end Kernlark\n"])


def float32_statement_text(translation: Translation, claim: Claim) -> str:
    header = _HEADER.replace("Trusted.", "Trusted.Float32.").replace(
        "Correct Kernlark.readings", "CorrectInFloat32 Kernlark.claim"
    )
    stated = f"open Single in\ndef claim : Claim := {to_lean(claim)}\n"
    return "\n".join([header, *_definitions(translation), stated, "end Kernlark\n"])


def reading_departure(reading: Reading) -> str:
    literal = float(magnitude(reading.format, reading.bits))
    meaning = reading.value if reading.numerator < 1000 else float(reading.value)
    return f"the {reading.format.value} constant {literal:.9g} is read as {meaning}{_divisor(reading)}"


def _divisor(reading: Reading) -> str:
    return " over log(2)" if reading.over_log_two else ""


def step_namespace(number: int) -> str:
    """Where a proof declares what it shows of this step alone."""
    return f"Step{number}"


def named_steps(translation: Translation) -> list[Node]:
    """The steps as the statement has them, with a name in place of each kernel's code."""
    steps: list[Node] = list(translation.task.steps)
    for number, step, first in _launches(translation):
        launch = Apply(step.launch.lean, (Name(f"Statement.code{first}"), *step.launch.children()[1:]))
        steps[number] = Apply(step.lean, (launch,))
    return steps


def _launches(translation: Translation) -> Iterator[tuple[int, LaunchStep, int]]:
    """Each with its number, and that of the step which defines its code."""
    # Variants repeat their launches, and each program is slow to check.
    lowered: dict[tuple[Program, object], int] = {}
    for number, (step, notes) in enumerate(zip(translation.task.steps, translation.steps, strict=True)):
        if isinstance(step, LaunchStep):
            if notes.program is None:
                yield number, step, number
            else:
                yield number, step, lowered.setdefault((notes.program, step.launch.code), number)


def _definitions(translation: Translation) -> Iterator[str]:
    task, steps = translation.task, named_steps(translation)
    for number, step, first in _launches(translation):
        if number == first:
            notes = translation.steps[number]
            origins = map(_instruction_note, notes.instructions)
            yield list_definition(f"Statement.code{number}", "Instruction", step.launch.code, origins)
            if notes.program is not None:
                yield from _triton_definitions(number, notes.program)
    yield list_definition("Statement.buffers", "Buffer", task.buffers, map(_tensor_note, translation.buffers))
    yield list_definition("Statement.steps", "Step", steps, map(_step_note, translation.steps))
    operations = map(_step_note, translation.reference)
    yield list_definition("Statement.reference", "Term", task.reference, operations, first=task.input_count)
    yield list_definition("Statement.results", "Result", task.results, map(_tensor_note, translation.results))
    parts = (
        Name("Statement.buffers"),
        task.input_count,
        Name("Statement.steps"),
        Name("Statement.reference"),
        Name("Statement.results"),
    )
    yield f"noncomputable def task : Task :=\n  {to_lean(Apply(task.lean, parts))}\n"


def _triton_definitions(number: int, program: Program) -> Iterator[str]:
    """The file does not compile unless the code is what the program means."""
    name = f"Statement.triton{number}"
    body = list(numbered(program.body))
    lines = (f"line {line} of the TTIR" for line, _ in body)
    yield list_definition(name, "Triton.Statement", [statement for _, statement in body], lines)
    yield from lowering_theorem(name, program, f"Statement.code{number}")


def list_definition(
    name: str, type_name: str, items: Sequence[Node], notes: Iterable[str], first: int = 0
) -> str:
    """A list with one numbered and explained item to a line.

    It is a chain of `::`, since Lean turns a long list in brackets into nested `let`s.
    """
    lines = [f"noncomputable def {name} : List {type_name} :="]
    for number, (item, note) in enumerate(zip(items, notes, strict=True), first):
        lines += [f"  {comment(f'{number}: {note}')}", f"  {to_lean(item)} ::"]
    return "\n".join([*lines, "  []\n"])


def _located(text: str, location: Location | None) -> str:
    return text if location is None else f"{text}  ({location})"


def _instruction_note(origin: Origin) -> str:
    return _located(" ".join(origin.text.split()), origin.location)


def _step_note(notes: StepNotes) -> str:
    return _located(notes.name, notes.location)


def _tensor_note(notes: TensorNotes) -> str:
    return f"{notes.name} {list(notes.shape)}"
