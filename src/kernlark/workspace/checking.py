"""Tries one answer, for quick feedback. Only the acceptance of the whole proof gives a verdict."""

from collections.abc import Iterator
from typing import Any

from kernlark.deadline import Deadline
from kernlark.workspace import invariants, templates
from kernlark.workspace.answers import THEOREM, enclosed, theorem_of
from kernlark.workspace.obligation import Obligation
from kernlark.workspace.session import Session, SessionError

SECONDS = 120.0

_STANDARD_AXIOMS = {"propext", "Classical.choice", "Quot.sound"}
_STATED = "Answers.stated"
_MOST_MESSAGES = 5
_LONGEST_MESSAGE = 4000
_LONGEST_ANSWER = 1 << 20


def objections(goal: Obligation, answer: str, session: Session, seconds: float = SECONDS) -> list[str]:
    """What is wrong with the text of a goal's file. Nothing, if it answers the goal."""
    if len(answer) > _LONGEST_ANSWER:
        return ["the answer is longer than a megabyte"]
    if goal.loop:
        return invariants.objections(goal.loop, answer, Deadline.after(seconds))
    if goal.is_false:
        return ["this goal is false, so it has no proof: propose a witness"]
    stated = f"theorem {_STATED} : {templates.proposition(goal)} := @{theorem_of(goal.name)}"
    text = f"{enclosed(goal.name, answer)}{templates.opening(goal)}\n{stated}\n"
    try:
        return list(_read(session.check(text, _STATED, seconds), answer.split("\n")))
    except SessionError as error:
        return [str(error)]
    except (LookupError, TypeError, AttributeError):
        session.stop()
        return ["Lean's reply could not be read"]


def _read(reply: Any, lines: list[str]) -> Iterator[str]:
    def placed(message: Any) -> str:
        number, text = message["line"] - 1, message["text"].strip()
        if len(text) > _LONGEST_MESSAGE:
            text = f"{text[: _LONGEST_MESSAGE // 2]}\n[...]\n{text[-_LONGEST_MESSAGE // 2 :]}"
        return f"line {number}, `{lines[number - 1].strip()[:80]}`: {text}"

    own = [message for message in reply["messages"] if 1 < message["line"] <= len(lines) + 1]
    errors = [message for message in own if message["isError"]]
    axioms = set(reply["axioms"] or ()) - _STANDARD_AXIOMS
    # What `trace_state` and `#check` print is of use only while the proof is unfinished.
    shown = errors + [message for message in own if not message["isError"] and message["isInformation"]]
    if errors:
        yield from map(placed, shown[:_MOST_MESSAGES])
    elif reply["axioms"] is None or any(message["isError"] for message in reply["messages"]):
        yield f"the file must hold the theorem `{THEOREM}` with its statement unchanged, and must end whole"
    elif "sorryAx" in axioms:
        yield from map(placed, shown[:_MOST_MESSAGES])
        yield "the proof uses `sorry`"
    elif axioms:
        yield f"the proof rests on an axiom that is not allowed: {', '.join(sorted(axioms))}"
    elif reply["others"]:
        yield f"only theorems and definitions are allowed, and {reply['others'][0]} is neither"
