"""Follows the bookkeeping of asynchronous copies."""

from dataclasses import replace

from kernlark.lang import ptx
from kernlark.lang.index import Ix
from kernlark.prove.plan import LandEffect, PendEffect
from kernlark.prove.segments import integers
from kernlark.prove.segments.access import locate
from kernlark.prove.segments.assign import operand_value
from kernlark.prove.segments.path import Path

_GROUP_BITS = 64


def run_pend(path: Path, pend: ptx.Pend) -> None:
    # The copy's last store comes just before.
    store = path.kernel.launch.code[path.pc - 1]
    assert isinstance(store, ptx.Store)
    size = store.address.size
    region, cell = locate(path, replace(pend.address, size=size), None)
    # Stage 2 fills in the landings.
    path.mark(PendEffect(region, cell, pend.address.size // size, _group(path, pend.group), ()))


def run_land(path: Path, land: ptx.Land) -> None:
    path.mark(LandEffect(_group(path, land.groups)))


def _group(path: Path, operand: ptx.Operand) -> Ix:
    number = integers.low_bits(path, operand_value(path, operand), _GROUP_BITS)
    if number is None:
        raise path.kernel.unsupported("a count of cp.async groups that has no closed form", path.pc)
    return path.simplified(number).to_ix()
