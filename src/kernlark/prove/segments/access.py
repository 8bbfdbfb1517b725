"""Follows a load, a store or an atomic, and marks it for stage 2."""

from kernlark.errors import OpenObligationError
from kernlark.lang import ptx
from kernlark.lang.index import Eq, Ix, Not, Num
from kernlark.lang.term import Format
from kernlark.prove.plan import (
    AtomicEffect,
    Initial,
    LoadEffect,
    StoreEffect,
)
from kernlark.prove.segments import integers
from kernlark.prove.segments.assign import operand_value
from kernlark.prove.segments.formats import INTEGER_FORMATS
from kernlark.prove.segments.path import Path
from kernlark.prove.segments.values import (
    Choice,
    Const,
    Data,
    Int,
    Named,
    Predicate,
    Unknown,
    Value,
    format_of,
    leaves,
)

# A Triton program faults by a load through this register, which nothing writes.
_NOWHERE = ptx.Register(0)
_FORMAT_BY_SIZE = {2: Format.F16, 4: Format.F32, 8: Format.F64}


def run_load(path: Path, load: ptx.Load) -> None:
    region, cell = locate(path, load.address, None)
    # Stage 2 fills in the source.
    path.mark(LoadEffect(region, cell, load.read_only, Initial(0)))
    path.registers[load.register] = Data(path.kernel.formats[region], 1, _limit(path, region))


def _limit(path: Path, region: ptx.Region) -> int | None:
    """A guess, which stage 3 must confirm. A buffer that the host made is taken to copy an input."""
    format, buffers = path.kernel.formats[region], path.kernel.buffers
    if not format.is_integer or region.space is not ptx.Space.GLOBAL:
        return None
    own = buffers[region.number]
    drawn = [own] if own.spread else [buffer for buffer in buffers if buffer.spread]
    return (
        2
        if format is Format.U8
        else max((buffer.least + buffer.spread + 1 for buffer in drawn), default=None)
    )


def run_store(path: Path, store: ptx.Store) -> None:
    value = operand_value(path, store.value)
    holds_index = any(isinstance(leaf, Int) for leaf in leaves(value))
    guess = format_of(value) or (INTEGER_FORMATS.get(8 * store.address.size) if holds_index else None)
    region, cell = locate(path, store.address, guess)
    _require_term(path, value, path.kernel.formats[region])
    path.mark(StoreEffect(region, cell, path.new_array()))


def run_atomic(path: Path, atomic: ptx.Atomic) -> None:
    format, first = (
        atomic.rounding.format,
        next(i for i in path.kernel.launch.code if isinstance(i, ptx.Atomic)),
    )
    region, cell = locate(path, atomic.address, format)
    if path.kernel.formats[region] is not format:
        what = f"an atomic on {format.value} in an array of {path.kernel.formats[region].value}"
        raise path.kernel.unsupported(what, path.pc)
    if atomic.op is not first.op:
        raise path.kernel.unsupported("atomics of two kinds in one launch", path.pc)
    _require_term(path, operand_value(path, atomic.value), format)
    path.mark(AtomicEffect(region, cell, path.new_array(), Initial(0)))


def _require_term(path: Path, value: Value, format: Format) -> None:
    doubtful = not all(isinstance(leaf, Const | Data | Named) for leaf in leaves(value))
    matters = doubtful and path.kernel.values_matter and not path.probing
    for leaf in _possible(path, value) if matters else []:
        if isinstance(leaf, Unknown):
            raise path.kernel.unsupported(f"a stored value depends on {leaf.why}", leaf.pc, path.pc)
        if not isinstance(leaf, Const | Data | Named) and not (isinstance(leaf, Int) and format.is_integer):
            raise path.kernel.unsupported(f"a store of an integer in an array of {format.value}", path.pc)


def _possible(path: Path, value: Value) -> list[Value]:
    """The leaves that the facts allow. Compilers leave a register unset where it will not be used."""
    if not isinstance(value, Choice):
        return [value]
    if not isinstance(value.test, Predicate):
        return _possible(path, value.yes) + _possible(path, value.no)
    arms = ((value.test.condition, value.yes), (Not(value.test.condition), value.no))
    return [
        leaf for when, arm in arms if not path.proves(Not(when)) for leaf in _possible(path.fork(when), arm)
    ]


def locate(path: Path, address: ptx.Address, stored: Format | None) -> tuple[ptx.Region, Ix]:
    kernel, base = path.kernel, operand_value(path, address.base)
    pointer = integers.as_pointer(path, base)
    if pointer is None or pointer.region.space is not address.space:
        if kernel.launch.wide and address.base == _NOWHERE:
            what = "a promise to the compiler (a hint, tl.assume or the range of a shift) may not hold"
            raise kernel.unsupported(what, path.pc)
        if isinstance(base, Unknown):
            raise kernel.unsupported(f"an address depends on {base.why}", base.pc, path.pc)
        if isinstance(base, Choice):
            raise kernel.unsupported("an access that chooses between arrays, or by data", path.pc)
        raise kernel.unsupported(f"an address that is not in any {address.space.value} array", path.pc)
    region, bits = pointer.region, address.space.pointer_bits
    if region not in kernel.formats:
        if address.space is ptx.Space.GLOBAL:
            kernel.formats[region] = kernel.buffers[region.number].format
        else:
            kernel.formats[region] = stored or _FORMAT_BY_SIZE.get(address.size, Format.F32)
    if kernel.formats[region].bytes != address.size:
        what = f"a {address.size}-byte access to an array of {kernel.formats[region].value}"
        raise kernel.unsupported(what, path.pc)
    displacement = integers.read(ptx.IntType(bits, True), address.displacement)
    offset = integers.wrapped(path, pointer.offset + displacement, ptx.IntType(bits, True))
    if not path.probing and not path.proves(Eq((offset % address.size).to_ix(), Num(0))):
        raise OpenObligationError(
            f"an access may be misaligned, in {kernel.notes.name}", kernel.location(path.pc)
        )
    return region, path.simplified(offset // address.size).to_ix()
