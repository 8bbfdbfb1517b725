"""The search among the library's lemmas, and the cache of answers that Lean has accepted."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from kernlark.errors import InputError
from kernlark.toolchain.cache import cache_dir
from kernlark.workspace import templates
from kernlark.workspace.answers import THEOREM
from kernlark.workspace.files import write_whole
from kernlark.workspace.obligation import Obligation
from kernlark.workspace.session import Session

_MOST_FOUND = 12
_MOST_EARLIER = 2
_OWN = "Kernlark."
# For each arithmetic, how the names of the other one begin.
_FOREIGN = {
    "exact": ("Kernlark.Float32.", "Kernlark.Ieee.", "Kernlark.Single."),
    "float32": ("Kernlark.ExpField", "Kernlark.Extended"),
}
_SYMBOLS = {"+": "add", "-": "sub", "*": "mul", "/": "div", "%": "emod", "<": "lt", "≤": "le", "⊑": "refines"}
_SYNONYMS = {"max": "maximum", "min": "minimum", "positive": "pos", "mod": "emod", "monotone": "lt"}
_DECLARATION = re.compile(r"^theorem (\S+).*?(?=^\S|\Z)", flags=re.DOTALL | re.MULTILINE)


def _folder() -> Path:
    return Path(os.environ.get("KERNLARK_LEMMAS") or cache_dir() / "lemmas")


def _cached(goal: Obligation) -> Path:
    return _folder() / f"{goal.key}.lean"


def remember(goal: Obligation, answer: str) -> None:
    """A cache that cannot be written is no reason to fail."""
    with suppress(OSError, InputError):
        write_whole(_cached(goal), templates.without_header(answer))


def recall(goal: Obligation) -> str | None:
    try:
        return _cached(goal).read_text(encoding="utf-8")
    except (OSError, UnicodeError):
        return None


def _words(text: str) -> set[str]:
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+\d*", text)}
    words |= {word for symbol, word in _SYMBOLS.items() if symbol in text}
    return words | {_SYNONYMS[word] for word in words & _SYNONYMS.keys()}


class Lemmas:
    def __init__(self, session: Session, arithmetic: str) -> None:
        self._session, self._opening = session, templates.OPENINGS[arithmetic]
        self._known = [
            (name, _words(name.removeprefix(_OWN)), _words(" ".join(constants)))
            for name, constants in session.catalogue()
            if not any(each.startswith(_FOREIGN[arithmetic]) for each in (name, *constants))
        ]
        self._counts = Counter(word for _, named, used in self._known for word in named | used)

    def search(self, query: str) -> str:
        """A rare word counts for more than a common one, and for more in a name than in a statement."""
        weights = {word: math.log(len(self._known) / (1 + self._counts[word])) for word in _words(query)}

        def score(name: str, named: set[str], used: set[str]) -> float:
            total = sum(weight * (2 * (word in named) or word in used) for word, weight in weights.items())
            return total + name.startswith(_OWN) - len(named) / 4 if total else 0

        ranked = sorted(((score(*lemma), lemma[0]) for lemma in self._known), reverse=True)
        names = [name for points, name in ranked[:_MOST_FOUND] if points > 0]
        commands = "\n".join(
            [self._opening, "set_option pp.instanceTypes false", *map("#check {}".format, names)]
        )
        messages = self._session.check(commands, "", 60)["messages"]
        found = [_shortened(message["text"]) for message in messages if not message["isError"]]
        return "\n".join([*found, *_earlier(set(weights))]) or "no lemma matches; try other words"


def _shortened(statement: str) -> str:
    """As it reads under a goal's `open`, and with no instance or implicit argument."""
    statement = re.sub(r"^(Kernlark\.Goals\.|Kernlark\.|Lean\.Grind\.)", "", " ".join(statement.split()))
    return re.sub(r"\.\{[^}]*\}| \{[^{}]*\}| \[[^][]*\]", "", statement)


def _earlier(words: set[str]) -> Iterator[str]:
    """Lemmas in earlier answers are not in the library, so they come with their proofs."""
    found: dict[str, int] = {}
    for file in _folder().glob("*.lean"):
        with suppress(OSError, UnicodeError):
            for declaration in _DECLARATION.finditer(file.read_text(encoding="utf-8")):
                if declaration[1] != THEOREM and (shared := len(words & _words(declaration[1]))):
                    found[declaration[0].strip()] = shared
    for text in sorted(found, key=found.__getitem__, reverse=True)[:_MOST_EARLIER]:
        yield f"\nFrom an earlier answer. To use it, copy it into yours:\n{text}"
