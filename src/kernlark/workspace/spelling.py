"""Index expressions and terms in the words of `Goals/Notation.lean`.

The text must be what `Goals.Holds` and `Goals.Formula.meaning` unfold to, so nothing is simplified here.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import chain, count

from kernlark.lang.index import (
    Add,
    Always,
    And,
    Cond,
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
    Var,
)
from kernlark.lang.syntax import Apply, Name, Node
from kernlark.lang.term import (
    Apply1,
    Apply2,
    Binary,
    Fold,
    Ite,
    Literal,
    OfIndex,
    Read,
    Select,
    Term,
    Unary,
    Undefined,
)
from kernlark.prove.equivalence.literals import Literals, OverLogTwo, Value

THREAD_NAMES = ("blockX", "blockY", "blockZ", "threadX", "threadY", "threadZ")

_OPEN, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _NEGATION, _APPLICATION, _ATOM = range(10)
_INDEX_INFIX: dict[type, tuple[str, int]] = {
    Add: ("+", _SUM),
    Sub: ("-", _SUM),
    Mul: ("*", _PRODUCT),
    Div: ("/", _PRODUCT),
    Mod: ("%", _PRODUCT),
}
_INFIX = {
    Binary.ADD: ("+", _SUM),
    Binary.SUB: ("-", _SUM),
    Binary.MUL: ("*", _PRODUCT),
    Binary.DIV: ("/", _PRODUCT),
}
_FUNCTIONS = {Binary.MAX: "maximum", Binary.MIN: "minimum", Binary.POW: "pow"}

Spelled = tuple[str, int]
"""A text, and how tightly it binds."""

Calls = Callable[[Ix], tuple[str, Ix] | None]
"""The function and the argument that stand for an expression, if it has a name."""

Named = Callable[[Term, int], str | None]
"""The name that stands for a term under so many variables, if it has one."""

Reader = Callable[[Read], tuple[str, Sequence[Ix]]]
"""The name of a read's array, and the indices that are shown."""


def _within(spelled: Spelled, least: int) -> str:
    return spelled[0] if spelled[1] >= least else f"({spelled[0]})"


def _infix(left: Spelled, symbol: str, binding: int, right: Spelled) -> Spelled:
    return f"{_within(left, binding)} {symbol} {_within(right, binding + 1)}", binding


def _applied(function: str, *arguments: Spelled) -> Spelled:
    words = [function, *(_within(argument, _ATOM) for argument in arguments)]
    return " ".join(words), _APPLICATION if arguments else _ATOM


def spell_index(node: Ix | Cond, names: Sequence[str], calls: Calls | None = None) -> str:
    return _index(node, names, calls)[0]


def _index(node: Ix | Cond | int, names: Sequence[str], calls: Calls | None = None) -> Spelled:
    def spell(part: Ix | Cond | int) -> Spelled:
        return _index(part, names, calls)

    def compared(a: Ix, symbol: str, b: Ix) -> Spelled:
        left = spell(a)
        # Lean would take a comparison of bare numerals to be about natural numbers.
        if _is_of_numerals(a) and _is_of_numerals(b):
            left = f"({left[0]} : Int)", _ATOM
        return f"{_within(left, _SUM)} {symbol} {_within(spell(b), _SUM)}", _COMPARISON

    if calls and isinstance(node, Ix) and (call := calls(node)):
        return _applied(call[0], spell(call[1]))
    match node:
        case int(value) | Num(value):
            return str(value), _ATOM
        case Var(position):
            return names[position], _ATOM
        case IfLe(a, b, yes, no):
            test, first, second = (spell(part)[0] for part in (Le(a, b), yes, no))
            return f"if {test} then {first} else {second}", _OPEN
        case Always():
            return "True", _ATOM
        case Le(a, b):
            return compared(a, "≤", b)
        case Eq(a, b):
            return compared(a, "=", b)
        case Not(Le(a, b)):
            return compared(b, "<", a)
        case Not(p):
            return f"¬{_within(spell(p), _ATOM)}", _NOT
        case And(p, q) | Or(p, q):
            symbol, binding = ("∧", _AND) if isinstance(node, And) else ("∨", _OR)  # noqa: RUF001
            left, right = _within(spell(p), binding + 1), _within(spell(q), binding)
            return f"{left} {symbol} {right}", binding
    first_operand, second_operand = (spell(part) for part in node.children())
    return _infix(first_operand, *_INDEX_INFIX[type(node)], second_operand)


def _is_of_numerals(index: Ix | int) -> bool:
    if isinstance(index, int | Var):
        return isinstance(index, int)
    return all(map(_is_of_numerals, index.children()[-2:]))


class Speller:
    def __init__(self, literals: Literals, input_count: int, reader: Reader) -> None:
        self._literals, self._input_count, self._reader = literals, input_count, reader

    def refinement(self, left: Term, right: Term, names: Sequence[str], named: Named | None = None) -> str:
        lower, upper = (self._term(side, names, named) for side in (left, right))
        # With no array in it, nothing else tells Lean which field the text is about.
        known = "input_" in lower[0] + upper[0] or "carried" in upper[0]
        return f"{_within(lower, _SUM) if known else f'({lower[0]} : Scalar K)'}\n⊑ {_within(upper, _SUM)}"

    def definition(self, term: Term, names: Sequence[str], named: Named) -> str:
        return self._term(term, names, lambda part, depth: None if part is term else named(part, depth))[0]

    def _term(self, term: Term, names: Sequence[str], named: Named | None) -> Spelled:
        def spell(part: Term) -> Spelled:
            return self._term(part, names, named)

        if named and (abbreviation := named(term, len(names))):
            return abbreviation, _ATOM
        match term:
            case Literal():
                return _constant(self._literals.value(term))[0]
            case OfIndex(index):
                return f"real (({spell_index(index, names)} : Int) : K)", _APPLICATION
            case Read(array):
                name, indices = self._reader(term)
                cell = _applied(name, *(_index(index, names) for index in indices))
                return _applied("real", cell) if array < self._input_count else cell
            case Apply1(Unary.NEG, a):
                return f"-{_within(spell(a), _APPLICATION)}", _NEGATION
            case Apply1(op, a):
                return _applied(op.value, spell(a))
            case Apply2(op, a, b) if op in _INFIX:
                return _infix(spell(a), *_INFIX[op], spell(b))
            case Apply2(op, a, b):
                return _applied(_FUNCTIONS[op], spell(a), spell(b))
            case Ite(condition, yes, no):
                return f"if {spell_index(condition, names)} then {spell(yes)[0]} else {spell(no)[0]}", _OPEN
            case Select(comparison, a, b, yes, no):
                return _applied(f"if{comparison.value.capitalize()}", *map(spell, (a, b, yes, no)))
            case Fold(op, start, length, body):
                letters = chain("ijklmnpq", (f"i{number}" for number in count(2)))
                own = next(letter for letter in letters if letter not in names)
                operation = f"(· {_INFIX[op][0]} ·)" if op in _INFIX else _FUNCTIONS[op]
                head = _applied(f"fold {operation}", spell(start), _index(length, names))[0]
                return f"{head} fun {own} => {self._term(body, [*names, own], named)[0]}", _OPEN
        return "undefined", _ATOM

    def formula(self, term: Term) -> Node:
        """The `Goals.Formula` whose meaning is the term's text."""
        match term:
            case Literal():
                return _constant(self._literals.value(term))[1]
            case Read(array, indices) if array < self._input_count:
                return Apply("Goals.Formula.input", (array, *indices))
        fields = [self.formula(part) if isinstance(part, Term) else part for part in term.children()]
        return Apply(term.lean.replace("Term.", "Goals.Formula."), tuple(fields))


class FloatSpeller(Speller):
    """In the words of `Goals/Float32/Notation.lean`, where each value has the type `scalar`."""

    def __init__(self, literals: Literals, reader: Reader, scalar: str) -> None:
        super().__init__(literals, 0, reader)
        self._scalar = scalar

    def refinement(self, left: Term, right: Term, names: Sequence[str], named: Named | None = None) -> str:
        lower, upper = (self._term(side, names, named) for side in (left, right))
        return f"({lower[0]} : {self._scalar})\n= {_within(upper, _SUM)}"

    def _term(self, term: Term, names: Sequence[str], named: Named | None) -> Spelled:
        def spell(part: Term) -> Spelled:
            return self._term(part, names, named)

        match term:
            case Literal(_, bits):
                return f"float {f'0x{bits:08X}' if bits else 0}", _APPLICATION
            case OfIndex(index):
                return _applied("integer", _index(index, names))
            case Apply1(op, a) if op is not Unary.NEG:
                return _applied(f"call .{op.value}", spell(a))
            case Select(comparison, a, b, yes, no):
                return _applied(f"choice .{comparison.value}", *map(spell, (a, b, yes, no)))
            case Undefined():
                return "none", _ATOM
        return super()._term(term, names, named)


def _constant(value: Value | None) -> tuple[Spelled, Node]:
    if value is None or isinstance(value, float):
        name = "undefined" if value is None else "posInf" if value > 0 else "negInf"
        return (name, _ATOM), Name(f"Goals.Formula.{name}")
    spelled, constant = _number(value)
    return _applied("real", spelled), Apply("Goals.Formula.constant", (constant,))


def _number(value: Fraction | OverLogTwo) -> tuple[Spelled, Node]:
    if isinstance(value, OverLogTwo):
        factor, constant = _number(value.fraction)
        quotient = _infix(factor, "/", _PRODUCT, ("ExpField.log 2", _APPLICATION))
        return quotient, Apply("Goals.Constant.overLogTwo", (constant,))
    if value < 0:
        size, constant = _number(-value)
        return (f"-{_within(size, _ATOM)}", _NEGATION), Apply("Goals.Constant.negative", (constant,))
    if value.denominator == 1:
        return (str(value), _ATOM), Apply("Goals.Constant.whole", (value.numerator,))
    parts = value.numerator, value.denominator
    return ("{} / {}".format(*parts), _PRODUCT), Apply("Goals.Constant.fraction", parts)
