"""Moves, conversions, loads, stores and atomics."""

import re

from kernlark.lang.ptx import (
    Address,
    ArrayAddress,
    Atomic,
    FloatUnary,
    Load,
    Move,
    OfInteger,
    Operand,
    Rounding,
    Space,
    Store,
)
from kernlark.lang.term import Binary, Format, Unary
from kernlark.translate.ptx import floats, generic, integers, pairs, warps
from kernlark.translate.ptx.builder import TYPES, Line, Slot, Translator, Type
from kernlark.translate.ptx.parameters import is_parameter, parameter_address
from kernlark.translate.whole_numbers import WholeNumbers

# These say where a global access is cached, which a program with no race cannot observe.
_CACHE_HINTS = ("ca", "cg", "cs", "cv", "wb", "wt")
_TO_WHOLE = {"rmi": "floor", "rpi": "ceil", "rzi": "trunc", "rni": "rint"}
PREFETCH_HINTS = ("L2::64B", "L2::128B", "L2::256B")


def _move(line: Line) -> None:
    (d, a), type = line.operands(2), line.take_type()
    if type.bits == 32 and (high_half := re.fullmatch(r"\{0,([^,]+)\}", a)):
        # A bfloat16 is the high half of the float32 with the same value, and CUDA converts it so.
        rounding = Rounding(Format.F32, False, False)
        line.assign(d, FloatUnary(Unary.CONVERT, Format.BF16, rounding, line.register(high_half[1])))
    elif type.bits == 32 and a == "%laneid" and not line.is_register(a):
        line.assign(d, Move(warps.own_lane(line)))
    elif re.fullmatch(r"\$str(\$\d+)?|__unnamed_\d+", a):
        line.forget(d)  # the text of an `assert` or a `printf`, which no thread may reach
    elif type.bits == 64 and is_parameter(line, a):
        line.forget(d)
    else:
        line.assign(d, Move(line.value(a, type)))


def _convert(line: Line) -> None:
    if "tf32" in line.modifiers:
        line.require(("rna", "rn"))
        line.modifiers[line.modifiers.index("tf32")] = "f32"
    (d, text), target, source = line.operands(2), line.take_type(), line.take_type()
    a = line.value(text, source)
    if pointer := generic.narrowed(line):
        return line.assign(d, pointer)
    if source.format is not None and (mode := line.take(*_TO_WHOLE)):
        line.take("ftz")
        if target == source and source.bits >= 32:
            return line.assign(d, Move(WholeNumbers(line.compute, source.format).rounded(_TO_WHOLE[mode], a)))
        # Such a line stops only a proof that needs its result.
        return line.forget(d)
    if target.format is None:
        if source.format is not None:
            raise line.unsupported()
        integers.deliver(line, d, integers.resize(a, source.integer, target.bits), target.integer)
        return
    rounding = floats.take_rounding(line, target.format)
    if source.format is None:
        floats.deliver(line, d, OfInteger(source.integer, rounding, a), rounding)
    else:
        floats.deliver(line, d, FloatUnary(Unary.CONVERT, source.format, rounding, a), rounding)


def _convert_address(line: Line) -> None:
    """The only generic addresses that the machine knows are global ones."""
    (d, a), type = line.operands(2), TYPES[line.require(("u64",))]
    if line.require(("global", "shared", "local")) == "global":
        line.take("to")
        line.assign(d, Move(line.value(a, type)))
    else:
        # `generic.py` follows such an address. Nothing writes this register.
        line.take("to")
        unknown = line.builder.temporary()
        line.builder.generic_addresses.append(unknown)
        line.assign(d, Move(unknown))


def split_address(line: Line, text: str) -> tuple[str, int]:
    parts = re.fullmatch(r"\[([%\w$]+)(?:\+([^\]]+))?\]", text)
    if parts is None:
        raise line.unsupported(f"with the address {text}")
    return parts[1], line.constant(parts[2] or "0")


def _take_elements(line: Line, text: str) -> tuple[Type, list[str]]:
    type, vector = line.take_type(), line.take("v2", "v4")
    elements = text.strip("{}").split(",")
    if type.bits < 8 or len(elements) != (int(vector[1]) if vector else 1):
        raise line.unsupported(f"with the operand {text}")
    if any(map(line.is_pair, elements)) or line.moves_halves:
        if type.bits != 32:
            raise line.unsupported("on a packed pair")
        return TYPES["b16"], [half for element in elements for half in pairs.halves(line, element)]
    return type, elements


def take_space(line: Line) -> Space:
    if line.mnemonic == "ld" and line.take("const"):
        return Space.LOCAL
    named = "shared" if line.take("shared::cta") else line.take("global", "shared", "local")
    space = Space(named or generic.space_of_access(line))
    line.take("volatile")
    if space is Space.GLOBAL:
        line.take(*_CACHE_HINTS)
        line.take(*PREFETCH_HINTS)
    return space


def base_of(line: Line, space: Space, name: str) -> Operand:
    region = line.builder.regions.get(name)
    if region is not None and region.space is space and not line.is_register(name):
        return ArrayAddress(region)
    return generic.pointer_in(line, name, space) or line.register(name)


def vector_addresses(space: Space, base: Operand, displacement: int, type: Type, count: int) -> list[Address]:
    """A vector is accessed element by element, and the first carries the alignment of the whole."""
    size = type.bits // 8
    return [
        Address(
            space, base, (displacement + k * size) % 2**space.pointer_bits, size, size if k else count * size
        )
        for k in range(count)
    ]


def _extend(line: Line, destination: str, type: Type) -> None:
    bits = line.register_bits(destination)
    if bits > type.bits:
        line.assign(destination, integers.resize(line.register(destination), type.integer, bits))


def _load(line: Line) -> None:
    d, address = line.operands(2)
    type, destinations = _take_elements(line, d)
    name, displacement = split_address(line, address)
    if re.fullmatch(r"retval\d+", name) and line.take("param"):
        line.stop()
    elif line.take("param"):
        _load_parameter(line, type, destinations, name, displacement)
    else:
        space = take_space(line)
        read_only = space is Space.GLOBAL and line.take("nc") is not None
        base = base_of(line, space, name)
        if name in destinations[:-1]:
            base = line.compute(Move(base))
        addresses = vector_addresses(space, base, displacement, type, len(destinations))
        for destination, element in zip(destinations, addresses, strict=True):
            line.emit(Load(line.register(destination).number, element, read_only))
    for destination in destinations:
        _extend(line, destination, type)


def _load_parameter(line: Line, type: Type, destinations: list[str], name: str, offset: int) -> None:
    if line.is_register(name):
        name, start = parameter_address(line, name) or ("", 0)
        offset += start
    parameters, size = line.builder.entry.parameters, type.bits // 8
    number = next((k for k, parameter in enumerate(parameters) if parameter.name == name), None)
    if (
        number is None
        or re.fullmatch(r"param\d+", name)
        or not 0 <= offset <= parameters[number].size - size * len(destinations)
    ):
        raise line.unsupported("except at a fixed place within a kernel parameter")
    for k, destination in enumerate(destinations):
        line.assign(destination, Move(line.builder.slot(Slot(number, offset + k * size, size))))


def _store(line: Line) -> None:
    address, a = line.operands(2)
    type, sources = _take_elements(line, a)
    name, displacement = split_address(line, address)
    if line.take("param"):
        # An argument of a call, which no thread may reach. The call's own line says more.
        if not re.fullmatch(r"param\d+", name):
            raise line.unsupported()
        return
    space = take_space(line)
    addresses = vector_addresses(space, base_of(line, space, name), displacement, type, len(sources))
    for source, element in zip(sources, addresses, strict=True):
        line.emit(Store(element, line.value(source, type)))


def _reduce(line: Line) -> None:
    """Only what commutes. What `atom` returns depends on the schedule, so it is undefined."""
    *results, address, a = line.operands(3 if line.mnemonic == "atom" else 2)
    op = Binary(line.require(("add", "max", "min")))
    formats = floats.FORMATS if op is Binary.ADD else {"s32": Format.I32, "s64": Format.I64}
    name, space = line.require(formats), Space(line.take("global", "shared") or generic.space_of_access(line))
    if space is Space.LOCAL:
        raise line.unsupported("on local memory")
    line.take("relaxed")
    line.take("noftz")
    # Within a narrower scope than the GPU's, atomics of two blocks on one cell would race.
    line.take("gpu", "sys", *(("cta",) if space is Space.SHARED else ()))
    base, displacement = split_address(line, address)
    (cell,) = vector_addresses(space, base_of(line, space, base), displacement, TYPES[name], 1)
    rounding = Rounding(formats[name], False, name == "f32" and space is Space.GLOBAL)
    value = line.value(a, TYPES[name])
    line.emit(Atomic(op, rounding, cell, value if line.is_register(a) else line.compute(Move(value))))
    for result in results:
        if result != "_":
            line.forget(result)


TRANSLATORS: dict[str, Translator] = {
    "mov": _move,
    "cvt": _convert,
    "cvta": _convert_address,
    "ld": _load,
    "st": _store,
    "atom": _reduce,
    "red": _reduce,
}
