"""Takes the source locations out of Triton's IR."""

import re
from collections.abc import Callable

from kernlark.errors import Location

_STRING = r'"(?:[^"\\]|\\.)*"'
# A location is an alias, or is spelled out with at most two further levels of brackets.
_LOCATION = re.compile(rf' ?\bloc\(((?:{_STRING}|[^()"]|\((?:{_STRING}|[^()"]|\([^()]*\))*\))*)\)')
_PART = re.compile(rf"(#loc\d*)|({_STRING}):(\d+):\d+")


def split_locations(
    text: str, locate: Callable[[str, int], Location | None]
) -> tuple[str, tuple[Location | None, ...]]:
    """The bare text, and for each of its lines the innermost place that `locate` knows."""
    aliases = dict(re.findall(r"^(#loc\d*) = (.*)$", text, re.MULTILINE))

    def resolve(location: str) -> Location | None:
        # A call site lists the callee first.
        for alias, path, line in _PART.findall(location):
            if found := resolve(aliases[alias]) if alias else locate(path[1:-1], int(line)):
                return found
        return None

    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#loc")]
    places = [resolve(found[-1]) if (found := _LOCATION.findall(line)) else None for line in lines]
    return "\n".join(_LOCATION.sub("", line) for line in lines), tuple(places)
