"""Stage 2 for rows that a table chooses: the row of each cell, and its source given the row's key."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from math import gcd

from kernlark.lang.index import Div, Eq, Ix, Mod, Not, Num, Var, in_range
from kernlark.lang.ptx import Launch
from kernlark.prove.index import Affine, holds, substitute
from kernlark.prove.plan import (
    THREAD_VARIABLES,
    Content,
    Initial,
    LoadEffect,
    Mark,
    Placement,
    PlacementPlan,
    Rows,
    StoreEffect,
)
from kernlark.prove.safety.buffers import Buffers
from kernlark.prove.safety.families import cell_of, in_families
from kernlark.prove.safety.sites import Site, map_sites
from kernlark.prove.safety.sources import Reader, find_source
from kernlark.prove.segments import launch_facts

_CELL, _KEY, _NUMBER = Var(0), Var(1), Var(THREAD_VARIABLES)


def complete_placement(launch: Launch, placement: Placement, buffers: Buffers) -> PlacementPlan:
    stores: dict[int, list[Site]] = defaultdict(list)

    def with_source(site: Site) -> Mark:
        match site.mark.effect:
            case StoreEffect(region):
                stores[region.number].append(site)
            case LoadEffect(region) as load:
                source = Initial(buffers.contents[region.number].array)
                return replace(site.mark, effect=replace(load, source=source))
        return site.mark

    table = replace(placement.table, array=buffers.contents[placement.table.array].array)
    facts = (in_range(_NUMBER, Num(table.count)), *launch_facts(launch))
    busy, resting = (placement.active, *facts), (Not(placement.active), *facts)
    before, after, idle = (
        map_sites(segment, own, with_source, THREAD_VARIABLES + 1)
        for segment, own in ((placement.before, busy), (placement.after, busy), (placement.idle, resting))
    )
    rows = tuple(_rows(placement, buffer, own, buffers) for buffer, own in stores.items())
    return PlacementPlan(replace(placement, table=table, before=before, after=after, idle=idle, buffers=rows))


def _rows(placement: Placement, buffer: int, stores: Sequence[Site], buffers: Buffers) -> Rows:
    """The search takes each key to have a copy of the buffer, so that a source has the right key too."""
    cells, old = buffers.sizes[buffer].cells, buffers.contents[buffer]

    def in_own_copy(store: Site) -> Site:
        effect = store.mark.effect
        assert isinstance(effect, StoreEffect)
        cell = (Affine.of(placement.key) * cells + cell_of(store)).to_ix()
        return replace(store, mark=replace(store.mark, effect=replace(effect, cell=cell)))

    facts = (in_range(_KEY, Num(placement.table.keys)), *buffers.facts(buffer))
    reader = Reader(2, facts, (Affine.of(_KEY) * cells + Affine.of(_CELL)).to_ix(), None, 0)
    source, _ = find_source(reader, in_families(list(map(in_own_copy, stores)), []), Initial(old.array))
    assert source is not None
    buffers.contents[buffer] = new = Content(next(buffers.arrays), old.initialized)
    return Rows(buffer, new.array, _row(stores, placement.table.count), source)


def _stride(store: Site) -> int:
    return dict(cell_of(store).terms).get(_NUMBER, 0)


def _row(stores: Sequence[Site], count: int) -> Ix:
    """Rows lie along the first dimension, or along a later one. If neither fits, a goal will say where."""
    stride = max(1, *map(_stride, stores))
    outer = [step for store in stores for _, step in cell_of(store).terms if step >= stride * count]
    first = Div(_CELL, stride) if stride > 1 else _CELL
    for row in (first, Mod(first, gcd(*outer) // stride or count), Mod(first, count)):
        claims = ((site.scope.facts, substitute(row, [cell_of(site).to_ix()])) for site in stores)
        if all(holds(facts, Eq(found, _NUMBER)) for facts, found in claims):
            return row
    return first
