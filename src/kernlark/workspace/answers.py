"""How an answer's text becomes part of a proof. It may be any Lean code, so it is only ever run confined."""

import re
from collections.abc import Mapping

from kernlark.workspace.obligation import Kind

THEOREM = "goal"

_IMPORT = re.compile(r"^import .*$", flags=re.MULTILINE)


def theorem_of(name: str) -> str:
    return f"Answers.{name}.{THEOREM}"


def enclosed(name: str, answer: str) -> str:
    """The answer in a namespace of its own. Its lines come one later than in its file."""
    opening = f"namespace Answers.{name} noncomputable section"
    return f"{opening}\n{_IMPORT.sub('', answer)}\nend end Answers.{name}\n"


def spliced(draft: str, answers: Mapping[str, str]) -> str:
    """The answers go straight after the imports, where Lean's limits on tactics still hold."""
    imports, _, rest = draft.partition("\n\n")
    proofs = [enclosed(name, text) for name, text in answers.items() if not name.startswith(Kind.INVARIANT)]
    return "\n\n".join([imports, *proofs, rest])
