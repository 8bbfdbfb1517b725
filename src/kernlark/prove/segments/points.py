"""A thread's state in closed forms, as loops and lookups need it at their ends."""

from kernlark.prove.plan import Binding, Point
from kernlark.prove.segments import integers
from kernlark.prove.segments.path import Path
from kernlark.prove.segments.values import Named, Unknown, Value, limit_of, to_form


def closed(path: Path, register: int) -> Value:
    """The register's value in a form that a `Point` can state."""
    value = path.get(register)
    if not isinstance(value, Named) and (format := path.data_format(register)):
        return path.fresh_name(format, limit_of(value))
    value = integers.settled(path, value)
    if isinstance(value, Unknown) or to_form(value):
        return value
    return Unknown(path.pc, "a value carried across a loop")


def point(path: Path) -> Point:
    forms = ((register, to_form(value)) for register, value in path.registers.items())
    return Point(
        path.pc, path.clock_form(), tuple(Binding(register, form) for register, form in forms if form)
    )
