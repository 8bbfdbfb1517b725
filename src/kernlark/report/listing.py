"""The user's files, line by line, with what a result says of each line."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from kernlark.capture import Source
from kernlark.errors import InputError, UndecidedError
from kernlark.report.files import Files, named_files
from kernlark.report.result import Result, Segment

# Lines that are further than this from any remark are folded away.
_CONTEXT = 6
_SHORT_FILE = 30


@dataclass(frozen=True)
class Line:
    """`loops` counts the loops around it, and `notes` are those of a finding that names it."""

    number: int
    text: str
    segments: tuple[Segment, ...]
    loops: int
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Passage:
    lines: tuple[Line, ...]
    folded: bool


@dataclass(frozen=True)
class Listing:
    name: str
    passages: tuple[Passage, ...]


def listings(result: Result, files: Files) -> Iterator[Listing]:
    """The files with remarks, and then the solution and the problem. One that cannot be read is left out."""
    paths = files.find(names := named_files(result))
    shown = {name: paths[name] for name in names if name in paths}
    others = [path for path in (files.solution, files.problem) if path and path not in shown.values()]
    for name, path in [*shown.items(), *((str(path), path) for path in dict.fromkeys(others))]:
        try:
            text = Source.read(path).text if path.is_file() else ""
        except (InputError, UndecidedError):
            continue
        if text:
            yield Listing(path.name, tuple(_passages(list(_lines(name, text, result)))))


def _lines(name: str, text: str, result: Result) -> Iterator[Line]:
    segments = [segment for segment in result.segments if segment.file == name]
    marked = [line for finding in result.findings for line in finding.locations if line.file == name]
    loops = [segment for segment in segments if segment.kind == "loop"]
    for number, line in enumerate(text.removesuffix("\n").split("\n"), 1):
        yield Line(
            number,
            line.expandtabs(4),
            tuple({segment.text: segment for segment in segments if segment.line == number}.values()),
            max((loop.depth + 1 for loop in loops if loop.line <= number <= loop.last_line), default=0),
            tuple(place.note for place in marked if place.line == number),
        )


def _passages(lines: list[Line]) -> Iterator[Passage]:
    remarks = [line.number for line in lines if line.segments or line.loops or line.notes]
    near = {number + offset for number in remarks for offset in range(-_CONTEXT, _CONTEXT + 1)}
    for is_near, group in groupby(lines, key=lambda line: line.number in near):
        passage = tuple(group)
        yield Passage(passage, not is_near and len(passage) > _CONTEXT and len(lines) > _SHORT_FILE)
