"""Small random changes to a text or to a JSON value."""

import copy
import re
from collections.abc import Iterator
from random import Random
from typing import Any

_TOKEN = re.compile(r"\d+|[A-Za-z_]+|\s+|.", re.DOTALL)
_NUMBERS = ("0", "1", "2", "3", "7", "33", "64", "00", "-1", "4294967296", "9" * 30, "9" * 5000, "1e999", "٣")
_MARKS = (*"{}[]()<>,;:.%@!=+-*#^\"'\\ \n\0", "", "/*", "//", "\r\n", "é", "\ud800", "(" * 2000, "nan")
_VALUES = (
    None,
    True,
    0,
    -1,
    1,
    3,
    2**31,
    2**64,
    10**400,
    0.5,
    float("nan"),
    "",
    "x",
    "../x",
    "\0",
    "\ud800",
    [],
    {},
)


def damaged_text(text: str, random: Random) -> str:
    for _ in range(random.choice((1, 1, 2, 4))):
        pieces = text.splitlines(keepends=True) if random.random() < 0.2 else _TOKEN.findall(text)
        pieces = pieces or [""]
        at, other = random.randrange(len(pieces)), random.choice(pieces)
        numbers = [place for place, piece in enumerate(pieces) if piece.isdecimal()]
        match random.randrange(7):
            case 0:
                del pieces[at : at + random.choice((1, 2, 3, 3, len(pieces)))]
            case 1:
                pieces.insert(at, other)
            case 2:
                pieces[at] = other
            case 3:
                pieces.insert(at, random.choice(_MARKS))
            case 4 | 5 if numbers:
                pieces[random.choice(numbers)] = random.choice(_NUMBERS)
            case _:
                alike = [piece for piece in pieces if piece.isalpha() == pieces[at].isalpha()]
                pieces[at] = random.choice(alike)
        text = "".join(pieces)
    return text


def damaged_value(value: Any, random: Random) -> Any:
    root = [copy.deepcopy(value)]
    for _ in range(random.choice((1, 1, 2))):
        slots = list(_slots(root))
        owner, key = random.choice(slots)
        alike = [box[name] for box, name in slots if type(box[name]) is type(owner[key])]
        match random.randrange(5):
            case 0 if owner is not root:
                del owner[key]
            case 1 if isinstance(owner[key], str):
                owner[key] = damaged_text(owner[key], random)
            case 1 | 2 if type(owner[key]) is int:
                owner[key] = random.choice((owner[key] + 1, owner[key] - 1, 0, -1, 2**40, 2**64))
            case 3:
                owner[key] = copy.deepcopy(random.choice(alike))
            case _:
                owner[key] = copy.deepcopy(random.choice(_VALUES))
    return root[0]


def _slots(value: Any) -> Iterator[tuple[Any, Any]]:
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from _slots(value[key])
