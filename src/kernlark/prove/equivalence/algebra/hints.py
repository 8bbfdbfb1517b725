"""The instances of the laws of exp and log that sample values suggest."""

from collections.abc import Iterator, Sequence
from itertools import combinations, combinations_with_replacement, permutations, product

from kernlark.lang.term import Binary, Unary
from kernlark.prove.equivalence.algebra.claims import Call, Formula, Hint, Operation, natural
from kernlark.prove.equivalence.algebra.samples import Samples

_UNINTERPRETED = (
    Unary.EXP,
    Unary.LOG,
    Unary.SQRT,
    Unary.TANH,
    Unary.ERF,
    Unary.SIN,
    Unary.COS,
    Unary.FLOOR,
    Unary.LOG2,
)


def _logarithms_in(formula: Formula) -> Iterator[Formula]:
    """Those that are terms of a sum."""
    match formula:
        case Call(Unary.LOG | Unary.LOG1P):
            yield formula
        case Operation(Binary.ADD | Binary.SUB, a, b):
            yield from _logarithms_in(a)
            yield from _logarithms_in(b)


def suggest_hints(table: Sequence[Formula], samples: Samples) -> Iterator[Hint]:
    def arguments(op: Unary) -> list[Formula]:
        return [formula.a for formula in table if isinstance(formula, Call) and formula.op == op]

    related = samples.often_equal
    for op in _UNINTERPRETED:
        yield from (Hint("congruent", pair, op) for pair in combinations(arguments(op), 2) if related(*pair))
    exponents, logarithms = arguments(Unary.EXP), arguments(Unary.LOG)
    # `tanh (log a)` and `exp (x - log a)` both come down to `exp (log a)`.
    inner = [part for a in exponents for part in _logarithms_in(a) if part not in exponents]
    exponents += dict.fromkeys(inner)
    # `exp (x - m) / exp (-m)` and `exp (x - n) / exp (-n)` meet at `exp x`.
    differences: list[Formula] = [Operation(Binary.SUB, a, b) for a, b in permutations(exponents, 2)]
    # `exp (log a + m - x)`, beside `exp x` and `exp (-m)`, is reached through `exp (x - m)`.
    sums = [Operation(Binary.ADD, a, b) for a, b in combinations(exponents, 2)] if inner else []
    for a, b in (*combinations(differences, 2), *product(differences, sums)):
        if related(a, b) and not any(related(a, known) for known in [natural(0), *exponents]):
            exponents.append(a)
    for a, b in combinations_with_replacement(exponents, 2):
        total = Operation(Binary.ADD, a, b)
        if related(total, natural(0)):
            yield Hint("expOpposite", (a, b))
        yield from (Hint("expSum", (a, b, c)) for c in exponents if c not in (a, b) and related(total, c))
    if logarithms:
        factors = [
            part for a in logarithms if isinstance(a, Operation) and a.op == Binary.MUL for part in (a.a, a.b)
        ]
        logarithms = list(dict.fromkeys([*logarithms, *factors, *[Call(Unary.EXP, a) for a in exponents]]))
    for a, b in product(exponents, logarithms):
        if related(Call(Unary.EXP, a), b):
            yield Hint("logOfExp", (a, b))
        if b in arguments(Unary.LOG) and related(Call(Unary.LOG, b), a):
            yield Hint("expOfLog", (b, a))
    for a, b in combinations(logarithms, 2):
        both = Operation(Binary.MUL, a, b)
        yield from (Hint("logProduct", (a, b, c)) for c in arguments(Unary.LOG) if related(both, c))
