"""What is printed for people is, to Lean and to the parser, what it was printed from."""

import random

import pytest

from kernlark.deadline import Deadline
from kernlark.errors import InputError
from kernlark.lang.index import ALWAYS, Add, And, Div, Eq, IfLe, Le, Mod, Mul, Not, Num, Or, Sub, Var
from kernlark.lang.reading import Reading
from kernlark.lang.syntax import to_lean
from kernlark.lang.term import (
    Apply1,
    Apply2,
    Binary,
    Comparison,
    Fold,
    Format,
    Ite,
    Literal,
    OfIndex,
    Read,
    Select,
    Unary,
    Undefined,
)
from kernlark.prove.equivalence.literals import Literals
from kernlark.prove.index import evaluate
from kernlark.toolchain.lean import run_lean
from kernlark.workspace.expressions import parse
from kernlark.workspace.spelling import Speller, spell_index
from kernlark.workspace.templates import OPENINGS

NAMES = ["cell", "turn"]
VARIABLES = {name: Var(position) for position, name in enumerate(NAMES)}
BITS = (0, 0x3F800000, 0xC0200000, 0x3EAAAAAB, 0x3FB8AA3B, 0xBFB8AA3B, 0x7F800000, 0xFF800000, 0x7FC00000)
READINGS = [Reading(Format.F32, 0x3EAAAAAB, 1, 3), Reading(Format.F32, 0x3FB8AA3B, 1, 1, True)]


def index(rng, depth, count=2):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice([Var(rng.randrange(count)), Num(rng.randrange(9))])
    a, b, c, d = (index(rng, depth - 1, count) for _ in range(4))
    k = rng.randint(1, 7)
    return rng.choice([Add(a, b), Sub(a, b), Mul(a, k), Div(a, k), Mod(a, k), IfLe(a, b, c, d)])


def condition(rng, depth, count=2):
    a, b = index(rng, 1, count), index(rng, 1, count)
    if depth == 0:
        return rng.choice([Le(a, b), Eq(a, b), Not(Le(a, b)), ALWAYS])
    p, q = condition(rng, depth - 1, count), condition(rng, depth - 1, count)
    return rng.choice([And(p, q), Or(p, q), Not(p), p])


def term(rng, depth, count=2):
    at = index(rng, 2, count)
    if depth == 0:
        literal = Literal(Format.F32, rng.choice(BITS))
        return rng.choice([literal, literal, OfIndex(at), Read(0, (at,)), Read(1, (at, Num(0))), Undefined()])
    a, b, c, d = (term(rng, depth - 1, count) for _ in range(4))
    return rng.choice(
        [
            Apply1(rng.choice([Unary.NEG, *Unary]), a),
            Apply2(rng.choice(list(Binary)), a, b),
            Apply2(rng.choice(list(Binary)), a, b),
            Ite(condition(rng, 2, count), a, b),
            Select(rng.choice(list(Comparison)), a, b, c, d),
            Fold(rng.choice(list(Binary)), a, at, term(rng, depth - 1, count + 1)),
        ]
    )


def test_lean_reads_a_printed_refinement_as_the_meaning_of_its_formulas():
    rng = random.Random(0)
    speller = Speller(Literals(READINGS), 1, lambda read: (("input_x", "carried1")[read.array], read.indices))
    given = "(inputs : Nat → Int → K) (arrays : Arrays (Extended K)) (cell turn : Int)"
    names = "let input_x := inputs 0; let carried1 := fun a b => arrays 1 [a, b]"
    lines = ["import Kernlark.Goals", OPENINGS["exact"], "set_option linter.unusedVariables false"]
    for _ in range(70):
        sides = term(rng, rng.randrange(4)), term(rng, rng.randrange(3))
        meanings = (f"{to_lean(speller.formula(side))}.meaning inputs arrays [cell, turn]" for side in sides)
        printed = speller.refinement(*sides, NAMES).replace("\n", " ")
        claim = f"{names}; ({printed}) → {' ⊑ '.join(meanings)}"
        lines.append(f"example {{K : Type}} [ExpField K] {given} : {claim} := fun same => same")
    assert run_lean("\n".join(lines), Deadline.after(600)) == ""


def test_a_printed_expression_is_parsed_back():
    rng = random.Random(1)
    for _ in range(300):
        node, values = rng.choice([index, condition])(rng, 3), [rng.randint(-9, 9) for _ in NAMES]
        assert evaluate(parse(spell_index(node, NAMES), VARIABLES), values) == evaluate(node, values)


def test_other_spellings_mean_what_they_do_in_lean():
    text = "if turn != 2 && !(cell >= 1) then max (-cell) 2 * 3 else 2 * min cell turn"
    assert [evaluate(parse(text, VARIABLES), at) for at in ([-5, 0], [0, 1], [7, 2])] == [15, 6, 4]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("turn * cell", "must be a constant"),
        ("turn % 0", "positive constant"),
        ("turn +", "at `\\+`"),
        ("turn ^ 2", "at `\\^ 2`"),
        ("step", "not one of the variables"),
        ("1 + (turn < 2)", "condition where a number belongs"),
        ("(" * 200_000, "too large"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_expression_is_explained(text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text, VARIABLES)
