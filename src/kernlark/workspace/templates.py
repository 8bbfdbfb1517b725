"""The Lean file of an open goal, before anyone has answered it."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate

from kernlark.lang.syntax import comment
from kernlark.report.result import SourceLine
from kernlark.toolchain import lean
from kernlark.workspace.answers import THEOREM
from kernlark.workspace.obligation import Kind, Loop, Obligation

OPENINGS = {
    "exact": "open Kernlark Kernlark.Goals Lean.Grind",
    "float32": "open Kernlark Kernlark.Float32 Kernlark.Ieee Kernlark.Single",
}

_WIDTH = 110
# What it costs to break a line before a word. A bracket costs 1.
_BREAKS = dict.fromkeys(["→", "∨", "=", "then", "else"], 0.0)  # noqa: RUF001
_BREAKS |= {"∧": 0.2, "+": 0.4, "-": 0.4, "*": 0.8, "/": 0.8}
# With the prefix that their lemmas need under a goal's `open`.
_LEMMA_FILES = {
    "Goals/Reals.lean": "",
    "Goals/Loops.lean": "",
    "Math/Field.lean": "ExpField.",
    "Goals/Float32/Notation.lean": "Float32.",
    "Math/Float32/Numbers.lean": "Number.",
}
# For a word in a goal's statement, the lemmas that are likely to help.
_HELPFUL = {
    "⊑": ("real_refines",),
    "carried": ("turn_induction",),
    "fold ": ("fold_succ", "fold_congr", "fold_split", "fold_map"),
    "fold (· + ·)": ("real_sum", "sum_add", "sum_mul"),
    "fold maximum": ("fold_maximum",),
    "fold minimum": ("fold_minimum",),
    " / real": ("real_div",),
    " / (real": ("real_div",),
    "exp (": ("ExpField.exp_pos", "exp_le_exp"),
    "recip (": ("real_recip", "inv_le_inv"),
    "log (": ("real_log", "ExpField.log_mul", "ExpField.log_exp"),
    "sqrt (": ("real_sqrt", "ExpField.sqrt_mul_self"),
    "tanh (": ("tanh_bounds", "ExpField.tanh_mul"),
    "pow (": ("real_pow",),
}
_HELPFUL_IN_FLOAT32 = {
    "carried": ("turn_induction",),
    "fold ": ("fold_succ", "fold_congr", "fold_split"),
    "[Floats F]": ("Float32.add_comm", "Float32.add_assoc", "Float32.add_zero", "Float32.mul_comm"),
    "[Maths]": ("Float32.some_sub", "Float32.some_mul", "Float32.some_choice", "Number.round_neg"),
}


def header(goal: Obligation, lines: Sequence[SourceLine]) -> str:
    """The import and the comments. A user's text stays inside a comment of one line."""
    blocks = [
        [comment(f"{goal.name}: show that {goal.claim}.")],
        [comment(f"  {line.file}:{line.line}   {line.text}") for line in lines],
        [f"-- {line}".rstrip() for line in "\n".join(_guidance(goal)).strip().split("\n")],
    ]
    return "import Kernlark.Goals\n\n" + "\n--\n".join("\n".join(block) for block in blocks if block) + "\n\n"


def body(goal: Obligation, proof: str = "sorry", lemmas: str = "") -> str:
    if goal.loop:
        parameters = " ".join(goal.loop.parameters)
        return "".join(
            f"def {each.name} ({parameters} : Int) : Int := sorry\n" for each in goal.loop.integers
        )
    tactics = textwrap.indent(textwrap.dedent(proof).strip("\n"), "  ")
    theorem = (
        f"theorem {THEOREM}\n{_wrapped(goal.binders)} :\n{_wrapped([goal.conclusion])} := by\n{tactics}\n"
    )
    return "\n\n".join(filter(None, [opening(goal), textwrap.dedent(lemmas).strip(), theorem]))


def opening(goal: Obligation) -> str:
    definitions = (text.replace(" := ", " :=\n", 1).split("\n") for text in goal.definitions)
    return "\n\n".join(
        [OPENINGS[goal.arithmetic], *(f"{heading}\n{_wrapped([value])}" for heading, value in definitions)]
    )


def proposition(goal: Obligation) -> str:
    bound = f"∀\n{_wrapped(goal.binders)},\n" if goal.binders else ""
    return bound + _wrapped([goal.conclusion])


def without_header(text: str) -> str:
    return re.sub(r"\A(?:(?:import |--).*\n|\n)*", "", text)


def _wrapped(parts: Sequence[str]) -> str:
    """Each part on lines of its own. Where a part breaks its line, the rest is indented."""
    lines = (enumerate(part.split("\n")) for part in parts)
    return "\n".join(
        text for part in lines for k, line in part for text in _broken(line.strip(), 6 if k else 4)
    )


def _broken(line: str, indent: int) -> Iterator[str]:
    """Breaks before a loosely binding operator, in as few brackets as may be."""
    margin = indent
    while len(line) > (room := _WIDTH - margin):
        depths = list(accumulate((letter == "(") - (letter == ")") for letter in line[:room]))
        spaces = [at for at in range(room // 3, room) if line[at] == " "]
        if not spaces:
            break
        cut = min(spaces, key=lambda at: (depths[at] + _BREAKS.get(line[at:].split(None, 1)[0], 3), -at))
        yield " " * margin + line[:cut]
        line, margin = line[cut + 1 :], indent + 2
    yield " " * margin + line


def _guidance(goal: Obligation) -> Iterator[str]:
    yield from goal.notes
    if goal.loop:
        yield from _about_loop(goal.loop)
    elif not goal.is_false:
        yield from ("", "Replace `sorry` with a proof. Lemmas of your own may go before the theorem.")
        yield "Core Lean has tactics such as `simp`, `grind` and `omega`. These lemmas may help:"
        text = " ".join([*goal.binders, goal.conclusion])
        helpful = _HELPFUL if goal.arithmetic == "exact" else _HELPFUL_IN_FLOAT32
        names = [name for word, names in helpful.items() if word in text for name in names]
        for name in dict.fromkeys(["by_enumeration"] if goal.kind is Kind.FOOTPRINT else names):
            yield from _broken(_statements()[name], 2)


def _about_loop(loop: Loop) -> Iterator[str]:
    yield from ("", "The turns count from 0.")
    for each in loop.integers:
        yield f"  `{each.name}` starts at {each.name}_start, which is {each.start}"
        yield f"      and after a turn it is {each.following}"
    yield f"  The loop goes on while {loop.stays}"
    yield from (f"  It is known that {fact}" for fact in loop.facts)
    yield from (
        "",
        "Replace each `sorry` with the integer's value as a turn begins. kernlark proves the rest.",
    )
    yield "Use +, -, min, max and if-then-else, and *, / and % with a constant. `/` rounds down."


@cache
def _statements() -> dict[str, str]:
    found = {}
    for file, prefix in _LEMMA_FILES.items():
        text = (lean.SOURCES / "Kernlark" / file).read_text(encoding="utf-8")
        for name, statement in re.findall(r"theorem (\w+)(.*?) :=\s", text, flags=re.DOTALL):
            found[prefix + name] = f"{prefix}{name} {' '.join(statement.split())}"
    return found
