"""Formulas, and claims about their signs, as in `Formula.lean` and `Claim.lean`."""

from collections.abc import Iterator
from functools import reduce

from kernlark.lang.syntax import Node, Symbol
from kernlark.lang.term import Binary, Comparison, Format, Unary


class Atom(Node, lean="Formula.atom"):
    number: int


class Constant(Node, lean="Formula.constant"):
    format: Format
    bits: int
    negative: bool
    numerator: int
    denominator: int


class ConstantOverLogTwo(Node, lean="Formula.overLogTwo"):
    format: Format
    bits: int
    negative: bool
    numerator: int
    denominator: int


class Call(Node, lean="Formula.unary"):
    op: Unary
    a: "Formula"


class Operation(Node, lean="Formula.binary"):
    op: Binary
    a: "Formula"
    b: "Formula"


class Selection(Node, lean="Formula.select"):
    comparison: Comparison
    a: "Formula"
    b: "Formula"
    yes: "Formula"
    no: "Formula"


Formula = Atom | Constant | ConstantOverLogTwo | Call | Operation | Selection


class Relation(Symbol):
    ZERO = "zero"
    NONZERO = "nonzero"
    NONNEG = "nonneg"
    POSITIVE = "positive"


class Truth(Node):
    value: bool


class Signed(Node):
    formula: Formula
    relation: Relation


class Both(Node):
    p: "Claim"
    q: "Claim"


class Either(Node):
    """A search never branches on an `implication`. It takes `q` once it has refuted `p`."""

    p: "Claim"
    q: "Claim"
    implication: bool = False


Claim = Truth | Signed | Both | Either

TRUE = Truth(True)


def subformulas(formula: Formula) -> Iterator[Formula]:
    yield formula
    for child in formula.children():
        if isinstance(child, Formula):
            yield from subformulas(child)


def natural(n: int) -> Constant:
    return Constant(Format.F64, 0, False, n, 1)


_ONE = natural(1)


def _plus(a: Formula, b: Formula) -> Formula:
    return Operation(Binary.ADD, a, b)


def _minus(a: Formula, b: Formula) -> Formula:
    return Operation(Binary.SUB, a, b)


def _times(a: Formula, b: Formula) -> Formula:
    return Operation(Binary.MUL, a, b)


def _positive(a: Formula) -> Claim:
    return Signed(a, Relation.POSITIVE)


def negation(claim: Claim) -> Claim:
    match claim:
        case Truth(value):
            return Truth(not value)
        case Signed(a, Relation.ZERO | Relation.NONZERO as relation):
            return Signed(a, Relation.NONZERO if relation == Relation.ZERO else Relation.ZERO)
        case Signed(a, relation):
            return Signed(
                Call(Unary.NEG, a), Relation.POSITIVE if relation == Relation.NONNEG else Relation.NONNEG
            )
        case Both(p, q):
            return Either(negation(p), negation(q))
        case Either(p, q):
            return Both(negation(p), negation(q))


def conjuncts(claim: Claim) -> Iterator[Claim]:
    if isinstance(claim, Both):
        yield from conjuncts(claim.p)
        yield from conjuncts(claim.q)
    else:
        yield claim


def equal(a: Formula, b: Formula) -> Claim:
    return Signed(_minus(a, b), Relation.ZERO)


def _implies(p: Claim, q: Claim) -> Claim:
    return Either(negation(p), q, implication=True)


def _choice(test: Claim, yes: Claim, no: Claim) -> Claim:
    return Either(Both(test, yes), Both(negation(test), no))


def _compares(a: Formula, b: Formula, comparison: Comparison = Comparison.LE) -> Claim:
    relations = {
        Comparison.EQ: Relation.ZERO,
        Comparison.LT: Relation.POSITIVE,
        Comparison.LE: Relation.NONNEG,
    }
    return Signed(_minus(b, a), relations[comparison])


def safe(formula: Formula) -> Claim:
    """Every operation that is reached gives a finite result."""
    match formula:
        case Call(op, a):
            return Both(safe(a), _domain(op, a))
        case Operation(op, a, b):
            return Both(safe(a), Both(safe(b), Signed(b, Relation.NONZERO) if op == Binary.DIV else TRUE))
        case Selection(comparison, a, b, yes, no):
            return Both(safe(a), Both(safe(b), _choice(_compares(a, b, comparison), safe(yes), safe(no))))
    return TRUE


def _domain(op: Unary, a: Formula) -> Claim:
    match op:
        case Unary.RECIP:
            return Signed(a, Relation.NONZERO)
        case Unary.SQRT:
            return Signed(a, Relation.NONNEG)
        case Unary.RSQRT | Unary.LOG | Unary.LOG2:
            return _positive(a)
        case Unary.LOG1P:
            return _positive(_plus(a, _ONE))
    return TRUE


def meaning(result: Formula) -> Claim:
    """What the operation at the top of the formula means."""
    match result:
        case Constant(_, _, negative, numerator, denominator) | ConstantOverLogTwo(
            _, _, negative, numerator, denominator
        ):
            size: Formula = Call(Unary.NEG, result) if negative else result
            if isinstance(result, ConstantOverLogTwo):
                size = _times(size, Call(Unary.LOG, _plus(_ONE, _ONE)))
            scaled = equal(_times(size, natural(denominator)), natural(numerator))
            return _implies(Signed(natural(denominator), Relation.NONZERO), scaled)
        case Call(op, a):
            return _function_meaning(result, op, a)
        case Operation(Binary.DIV, a, b):
            return equal(result, _times(a, Call(Unary.RECIP, b)))
        case Operation(Binary.MIN, a, b):
            return _choice(_compares(a, b), equal(result, a), equal(result, b))
        case Operation(Binary.MAX, a, b):
            return _choice(_compares(a, b), equal(result, b), equal(result, a))
        case Selection(comparison, a, b, yes, no):
            return _choice(_compares(a, b, comparison), equal(result, yes), equal(result, no))
    return TRUE


def _function_meaning(result: Formula, op: Unary, a: Formula) -> Claim:
    match op:
        case Unary.ABS:
            negated = Call(Unary.NEG, a)
            return _choice(_compares(a, negated), equal(result, negated), equal(result, a))
        case Unary.RECIP:
            inverse = _implies(Signed(a, Relation.NONZERO), equal(_times(a, result), _ONE))
            return Both(inverse, _implies(_positive(a), _positive(result)))
        case Unary.SQRT:
            root = _implies(Signed(a, Relation.NONNEG), equal(_times(result, result), a))
            return Both(Signed(result, Relation.NONNEG), root)
        case Unary.RSQRT:
            return equal(result, Call(Unary.RECIP, Call(Unary.SQRT, a)))
        case Unary.EXP:
            at_zero = _implies(Signed(a, Relation.ZERO), equal(result, _ONE))
            above = _implies(_compares(natural(0), a), _compares(_ONE, result))
            below = _implies(_compares(a, natural(0)), _compares(result, _ONE))
            return Both(Both(_positive(result), at_zero), Both(above, below))
        case Unary.EXP2:
            return equal(result, Call(Unary.EXP, _times(a, Call(Unary.LOG, _plus(_ONE, _ONE)))))
        case Unary.EXPM1:
            return equal(result, _minus(Call(Unary.EXP, a), _ONE))
        case Unary.LOG1P:
            return equal(result, Call(Unary.LOG, _plus(a, _ONE)))
        case Unary.TANH:
            double = Call(Unary.EXP, _plus(a, a))
            return equal(_times(result, _plus(double, _ONE)), _minus(double, _ONE))
    return TRUE


class Hint(Node):
    """An instance of a law. `name` is a constructor of Lean's `Hint`. Only `congruent` has an `op`."""

    name: str
    formulas: tuple[Formula, ...]
    op: Unary | None = None

    def claim(self) -> Claim:
        exp, log = ([Call(op, a) for a in self.formulas] for op in (Unary.EXP, Unary.LOG))
        match self.name, self.formulas:
            case "congruent", (a, b) if self.op:
                return _implies(equal(a, b), equal(Call(self.op, a), Call(self.op, b)))
            case "expSum", (a, b, total):
                return _implies(equal(_plus(a, b), total), equal(_times(exp[0], exp[1]), exp[2]))
            case "expOpposite", (a, b):
                return _implies(Signed(_plus(a, b), Relation.ZERO), equal(_times(*exp), _ONE))
            case "logOfExp", (a, argument):
                return _implies(equal(argument, exp[0]), equal(log[1], a))
            case "expOfLog", (a, argument):
                return _implies(Both(_positive(a), equal(argument, log[0])), equal(exp[1], a))
            case "logProduct", (a, b, product):
                premise = reduce(Both, [_positive(a), _positive(b), equal(product, _times(a, b))])
                return _implies(premise, equal(log[2], _plus(log[0], log[1])))
        raise ValueError(self)
