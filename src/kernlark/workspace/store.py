"""The goals in a workspace's folder, and the answers that they have been given."""

import itertools
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from kernlark.certificate.folder import GOALS, WORKSPACE, answer_file
from kernlark.errors import InputError, Location
from kernlark.report.result import OpenGoal, SourceLine
from kernlark.workspace import lemmas, templates
from kernlark.workspace.files import read_text, write_whole
from kernlark.workspace.obligation import Kind, Loop, Obligation, Recurrence, digest

WITNESS = "witness.json"

_VERSION = 1


@dataclass
class Store:
    """`accepted` holds the digest of each text that has passed its quick check, by the name of its file."""

    folder: Path
    goals: dict[str, Obligation] = field(default_factory=dict)
    lines: dict[str, tuple[SourceLine, ...]] = field(default_factory=dict)
    accepted: dict[str, str] = field(default_factory=dict)
    searched_with: dict[str, str] = field(default_factory=dict)
    """The invariants that the search had when it left these goals."""

    def file(self, goal: Obligation) -> Path:
        return answer_file(self.folder, goal.name)

    def header(self, goal: Obligation) -> str:
        return templates.header(goal, self.lines[goal.name])

    def template(self, goal: Obligation) -> str:
        return self.header(goal) + templates.body(goal)

    def text(self, goal: Obligation) -> str:
        return read_text(self.file(goal)) or self.template(goal)

    def is_untouched(self, goal: Obligation) -> bool:
        return templates.without_header(self.text(goal)) == templates.body(goal)

    def is_accepted(self, file: Path) -> bool:
        return (text := read_text(file)) is not None and self.accepted.get(file.name) == digest(text)

    def accept(self, file: Path, text: str) -> None:
        if read_text(file) != text:
            write_whole(file, text)
        self.accepted[file.name] = digest(text)
        self.save()

    def answer(self, goal: Obligation, text: str) -> None:
        self._set_aside(goal, unless=text)
        self.accept(self.file(goal), text)

    def answers(self) -> dict[str, str]:
        return {
            name: self.text(goal) for name, goal in self.goals.items() if self.is_accepted(self.file(goal))
        }

    def invariants(self) -> dict[str, str]:
        return {
            name: text for name, text in self.answers().items() if self.goals[name].kind is Kind.INVARIANT
        }

    def unanswered(self) -> list[str]:
        answers = self.answers()
        return [name for name in self.goals if name not in answers]

    def reopen(self) -> None:
        """After the whole proof is rejected, no proof's quick check is to be believed."""
        for goal in self.goals.values():
            if goal.kind is not Kind.INVARIANT:
                self.accepted.pop(self.file(goal).name, None)
        self.save()

    def listing(self) -> tuple[OpenGoal, ...]:
        answers = self.answers()
        return tuple(
            OpenGoal(name, goal.stage, goal.claim, self.lines[name], name in answers, str(self.file(goal)))
            for name, goal in self.goals.items()
        )

    def reuse_cached(self) -> None:
        for goal in filter(self.is_untouched, self.goals.values()):
            if cached := lemmas.recall(goal):
                self.accept(self.file(goal), self.header(goal) + cached)

    def replace_goals(
        self,
        goals: Iterable[Obligation],
        excerpts: Callable[[Sequence[Location]], tuple[SourceLine, ...]],
        searched_with: Mapping[str, str],
    ) -> None:
        """An answer stays if its goal does, and is otherwise set aside under another name."""
        new = {goal.name: goal for goal in goals}
        for goal in self.goals.values():
            if goal.name not in new or new[goal.name].key != goal.key:
                self._set_aside(goal)
                self.file(goal).unlink(missing_ok=True)
                self.accepted.pop(self.file(goal).name, None)
        for goal in new.values():
            if goal.name not in self.goals and self.file(goal).exists():
                self._set_aside(goal)
                self.file(goal).unlink(missing_ok=True)
        self.goals, self.searched_with = new, dict(searched_with)
        self.lines = {name: excerpts(goal.locations) for name, goal in new.items()}
        self.accepted.pop(WITNESS, None)
        for goal in filter(self.is_untouched, new.values()):
            write_whole(self.file(goal), self.template(goal))
        self.save()
        self.reuse_cached()

    def _set_aside(self, goal: Obligation, unless: str = "") -> None:
        text = read_text(self.file(goal))
        if text and text != unless and templates.without_header(text) != templates.body(goal):
            names = (self.file(goal).with_suffix(f".old{number}") for number in itertools.count(1))
            write_whole(next(name for name in names if not name.exists()), text)

    def save(self) -> None:
        goals = [
            asdict(goal) | {"lines": list(map(asdict, self.lines[name]))} for name, goal in self.goals.items()
        ]
        saved = {
            "version": _VERSION,
            "goals": goals,
            "accepted": self.accepted,
            "invariants": self.searched_with,
        }
        write_whole(self.folder / GOALS, json.dumps(saved, indent=2, ensure_ascii=False) + "\n")


def open_store(folder: Path) -> Store:
    text = read_text(folder / GOALS) if (folder / WORKSPACE).is_file() else None
    if text is None:
        raise InputError(f"{folder} is not a workspace, as `verify --out` writes if goals are open")
    store = Store(folder)
    try:
        saved = json.loads(text)
        if saved["version"] != _VERSION:
            raise InputError(f"{folder} is a workspace that needs a newer kernlark")
        for entry in saved["goals"]:
            lines = tuple(SourceLine(**line) for line in entry.pop("lines"))
            goal = _obligation(entry)
            store.goals[goal.name], store.lines[goal.name] = goal, lines
            # A bad name, or a field of the wrong type, fails here and not halfway through a run.
            store.file(goal), store.template(goal)
        store.accepted, store.searched_with = dict(saved["accepted"]), dict(saved["invariants"])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{folder / GOALS} is malformed; run `kernlark verify --out` again") from error
    return store


def _obligation(entry: dict[str, Any]) -> Obligation:
    if loop := entry["loop"]:
        integers = tuple(Recurrence(**each) for each in loop["integers"])
        entry["loop"] = Loop(tuple(loop["parameters"]), tuple(loop["facts"]), loop["stays"], integers)
    entry["locations"] = [Location(**each) for each in entry["locations"]]
    fields: dict[str, Any] = {key: tuple(it) if isinstance(it, list) else it for key, it in entry.items()}
    return Obligation(**fields)
