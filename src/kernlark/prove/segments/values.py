"""What the search knows of a register. It follows `Sym` in Lean, with indices in canonical form."""

from collections.abc import Mapping
from dataclasses import dataclass

from kernlark.lang.index import ALWAYS, NEVER, And, Cond, Not, Or, Var
from kernlark.lang.ptx import Region
from kernlark.lang.term import Format
from kernlark.prove.index import Affine, substitute, variables
from kernlark.prove.plan import ConditionForm, ConstForm, Form, IntegerForm, PointerForm, ScalarForm


@dataclass(frozen=True)
class Unknown:
    """`pc` is the instruction whose result could not be followed."""

    pc: int | None = None
    why: str = "a register that was never set"


@dataclass(frozen=True)
class Const:
    bits: int


@dataclass(frozen=True)
class Int:
    """The register's low `bits` bits are those of `value`."""

    bits: int
    value: Affine


@dataclass(frozen=True)
class Pointer:
    region: Region
    offset: Affine


@dataclass(frozen=True)
class Predicate:
    condition: Cond


@dataclass(frozen=True, eq=False)
class DataPredicate:
    """A predicate that depends on data. `size` counts the nodes of its term."""

    pc: int
    size: int


@dataclass(frozen=True, eq=False)
class Data:
    """A scalar. Lean builds its term, so only the term's size is kept here.

    `limit` is what a natural number from an integer tensor is expected to lie below.
    """

    format: Format
    size: int
    limit: int | None = None


@dataclass(frozen=True)
class Named:
    """A scalar that is a cell of an array."""

    format: Format
    array: int
    indices: tuple[Affine, ...]
    limit: int | None = None


@dataclass(frozen=True, eq=False)
class Choice:
    test: "Predicate | DataPredicate"
    yes: "Value"
    no: "Value"


@dataclass(frozen=True)
class Union:
    """A bitwise or."""

    pc: int
    bits: int
    a: "Value"
    b: "Value"


Value = Unknown | Const | Int | Pointer | Predicate | DataPredicate | Data | Named | Choice | Union


def size_of(value: Value) -> int:
    match value:
        case Data() | DataPredicate():
            return value.size
        case Choice(test, yes, no):
            return size_of(test) + size_of(yes) + size_of(no)
    return 1


def leaves(value: Value) -> list[Value]:
    return leaves(value.yes) + leaves(value.no) if isinstance(value, Choice) else [value]


def format_of(value: Value) -> Format | None:
    """The format of a value that is a scalar in at least one case."""
    return next((leaf.format for leaf in leaves(value) if isinstance(leaf, Data | Named)), None)


def limit_of(value: Value) -> int | None:
    return value.limit if isinstance(value, Data | Named) else None


def chosen_by_data(value: Value) -> bool:
    return isinstance(value, Choice) and (
        isinstance(value.test, DataPredicate) or chosen_by_data(value.yes) or chosen_by_data(value.no)
    )


def as_test(value: Value, pc: int) -> Predicate | DataPredicate | Unknown:
    match value:
        case Const(bits):
            return Predicate(ALWAYS if bits else NEVER)
        case Predicate() | DataPredicate() | Unknown():
            return value
        case Choice(test, yes, no):
            match test, as_test(yes, pc), as_test(no, pc):
                case Predicate(c), Predicate(p), Predicate(q):
                    return Predicate(Or(And(c, p), And(Not(c), q)))
                case (_, Unknown() as unknown, _) | (_, _, Unknown() as unknown):
                    return unknown
            return DataPredicate(pc, 2 * size_of(value))
    return Unknown(pc, "a number used as a predicate")


def to_form(value: Value) -> Form | None:
    match value:
        case Const(bits):
            return ConstForm(bits)
        case Int(bits, number):
            return IntegerForm(bits, number.to_ix())
        case Pointer(region, offset):
            return PointerForm(region, offset.to_ix())
        case Predicate(condition):
            return ConditionForm(condition)
        case Named(format, array, indices):
            return ScalarForm(format, array, tuple(index.to_ix() for index in indices))
    return None


def replace_in_cond(condition: Cond, values: Mapping[int, Affine]) -> Cond:
    count = max(variables(condition), default=-1) + 1
    return substitute(condition, [values[k].to_ix() if k in values else Var(k) for k in range(count)])


def replace(value: Value, values: Mapping[int, Affine]) -> Value:
    """Substitute for variables in a value that has a closed form."""
    match value:
        case Int(bits, number):
            return Int(bits, number.substitute(values))
        case Pointer(region, offset):
            return Pointer(region, offset.substitute(values))
        case Predicate(condition):
            return Predicate(replace_in_cond(condition, values))
        case Named(format, array, indices, limit):
            return Named(format, array, tuple(index.substitute(values) for index in indices), limit)
    return value
