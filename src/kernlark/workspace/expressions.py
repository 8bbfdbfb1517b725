"""Reads index expressions, in the part of Lean's syntax that `spelling` prints."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from lark import Lark, Token, Tree
from lark.exceptions import UnexpectedInput

from kernlark.errors import InputError
from kernlark.lang.index import (
    ALWAYS,
    NEVER,
    Add,
    And,
    Div,
    Eq,
    IfLe,
    Ix,
    Le,
    Mod,
    Mul,
    Not,
    Num,
    Or,
    Sub,
    less,
)
from kernlark.prove.index import Affine

_GRAMMAR = r"""
?choice: "if" choice "then" choice "else" choice -> choose | either
?either: both | both ("∨" | "||") either -> or
?both: denial | denial ("∧" | "&&") both -> and
?denial: comparison | ("¬" | "!") denial -> not
?comparison: sum | sum ("≤" | "<=") sum -> le | sum "<" sum -> lt
    | sum ("≥" | ">=") sum -> ge | sum ">" sum -> gt
    | sum ("=" | "==") sum -> eq | sum ("≠" | "!=") sum -> ne
?sum: product | sum "+" product -> add | sum "-" product -> sub
?product: signed | product "*" signed -> mul | product "/" signed -> div | product "%" signed -> mod
?signed: atom | "-" signed -> negative | "min" atom atom -> min | "max" atom atom -> max
?atom: NUMBER | NAME | "(" choice (":" "Int")? ")"
NUMBER: /[0-9]{1,30}/
NAME: /[A-Za-z_][A-Za-z0-9_']*/
%ignore /\s+/
"""  # noqa: RUF001
_LONGEST = 100_000


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="choice", parser="lalr")


def parse(text: str, names: Mapping[str, Ix]) -> Any:
    """An `Ix` or a `Cond`. Raises `InputError` if the text is neither."""
    try:
        if len(text) > _LONGEST:
            raise RecursionError
        return _built(_parser().parse(text), names)
    except UnexpectedInput as error:
        rest = text[error.pos_in_stream or 0 :].strip()[:30]
        raise InputError(f"cannot read the expression at `{rest}`") from None
    except RecursionError:
        raise InputError("the expression is too large") from None


def _built(tree: Tree[Token] | Token, names: Mapping[str, Ix]) -> Any:
    if isinstance(tree, Token):
        if tree.type == "NUMBER":
            return Num(int(tree))
        if tree not in names and tree not in _TRUTHS:
            raise InputError(f"`{tree}` is not one of the variables, which are {', '.join(names)}")
        return names.get(tree) or _TRUTHS[tree]
    parts = [_built(child, names) for child in tree.children]
    conditions = {"choose": 1, "or": 2, "and": 2, "not": 1}.get(tree.data, 0)
    if [not isinstance(part, Ix) for part in parts] != [at < conditions for at in range(len(parts))]:
        raise InputError("the expression has a condition where a number belongs, or the reverse")
    return _OPERATIONS[tree.data](*parts)


def _product(a: Ix, b: Ix) -> Ix:
    left, right = Affine.of(a), Affine.of(b)
    if not (left.is_constant or right.is_constant):
        raise InputError("one side of each `*` must be a constant")
    factor, other = (right.constant, a) if right.is_constant else (left.constant, b)
    return Mul(other, factor) if factor >= 0 else Sub(Num(0), Mul(other, -factor))


def _divisor(index: Ix) -> int:
    if not (form := Affine.of(index)).is_constant or form.constant <= 0:
        raise InputError("the right side of each `/` and `%` must be a positive constant")
    return form.constant


def _chosen(condition: Any, yes: Ix, no: Ix) -> Ix:
    match condition:
        case Le(a, b):
            return IfLe(a, b, yes, no)
        case Eq(a, b):
            return IfLe(a, b, IfLe(b, a, yes, no), no)
        case Not(p):
            return _chosen(p, no, yes)
        case And(p, q):
            return _chosen(p, _chosen(q, yes, no), no)
        case Or(p, q):
            return _chosen(p, yes, _chosen(q, yes, no))
    return yes


_TRUTHS = {"True": ALWAYS, "False": NEVER}
_OPERATIONS: dict[str, Callable[..., Any]] = {
    "choose": _chosen,
    "or": Or,
    "and": And,
    "not": Not,
    "le": Le,
    "lt": less,
    "ge": lambda a, b: Le(b, a),
    "gt": lambda a, b: less(b, a),
    "eq": Eq,
    "ne": lambda a, b: Not(Eq(a, b)),
    "add": Add,
    "sub": Sub,
    "mul": _product,
    "div": lambda a, b: Div(a, _divisor(b)),
    "mod": lambda a, b: Mod(a, _divisor(b)),
    "negative": lambda a: Sub(Num(0), a),
    "min": lambda a, b: IfLe(a, b, a, b),
    "max": lambda a, b: IfLe(a, b, b, a),
}
