"""Terms and mismatches in users' words."""

from kernlark.lang.term import (
    Apply1,
    Apply2,
    Binary,
    Comparison,
    Fold,
    Ite,
    Literal,
    OfIndex,
    Read,
    Select,
    Term,
)
from kernlark.prove.equivalence.algebra import FormulaError
from kernlark.prove.equivalence.cover import CoverageError
from kernlark.prove.equivalence.derivation import MismatchError
from kernlark.prove.equivalence.faults import SearchError
from kernlark.prove.equivalence.literals import OverLogTwo
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.index import show

_INFIX = {Binary.ADD: "+", Binary.SUB: "-", Binary.MUL: "*", Binary.DIV: "/"}
_COMPARISONS = {Comparison.EQ: "==", Comparison.LT: "<", Comparison.LE: "<="}
_NAMES = "ijklmnpqrstuvw"
_LONGEST = 200


def describe_mismatch(setting: Setting, error: MismatchError) -> str:
    match error:
        case FormulaError():
            expected, found = (
                _shortened(describe(setting, term)) for term in (error.reference, error.candidate)
            )
            return f"the reference has {expected} where the solution has {found}"
        case CoverageError():
            return "a reduction was not shown to take each of the reference's terms exactly once"
        case SearchError():
            return f"the search failed with an internal {error}, which is a bug in kernlark"
    return "no match was found between their formulas"


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST else text[:_LONGEST] + "..."


def describe(setting: Setting, term: Term) -> str:
    def spell(part: Term) -> str:
        return describe(setting, part)

    def operand(part: Term) -> str:
        compound = isinstance(part, Ite | Select) or (isinstance(part, Apply2) and part.op in _INFIX)
        return f"({spell(part)})" if compound else spell(part)

    match term:
        case Literal():
            value = setting.literals.value(term)
            if isinstance(value, OverLogTwo):
                return f"{float(value.fraction):.10g} / log(2)"
            return "nan" if value is None else f"{float(value):.10g}"
        case OfIndex(index):
            return f"float({show(index, _NAMES)})"
        case Read(array, indices):
            name = (
                setting.translation.buffers[array].name
                if array < setting.task.input_count
                else f"array{array}"
            )
            return f"{name}[{', '.join(show(index, _NAMES) for index in indices)}]"
        case Apply1(op, a):
            return f"{op.value}({spell(a)})"
        case Apply2(op, a, b):
            return (
                f"{operand(a)} {_INFIX[op]} {operand(b)}"
                if op in _INFIX
                else f"{op.value}({spell(a)}, {spell(b)})"
            )
        case Ite(condition, yes, no):
            return f"{show(condition, _NAMES)} ? {operand(yes)} : {operand(no)}"
        case Select(comparison, a, b, yes, no):
            return f"{operand(a)} {_COMPARISONS[comparison]} {operand(b)} ? {operand(yes)} : {operand(no)}"
        case Fold(op, _, count, body):
            return f"{'sum' if op == Binary.ADD else op.value} of {show(count, _NAMES)} terms ({spell(body)})"
    return "an undefined value"
