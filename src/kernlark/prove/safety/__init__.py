"""Stage 2: name the source of each load, and say what each step leaves in the buffers."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from kernlark.deadline import Deadline
from kernlark.lang.index import Var
from kernlark.lang.ptx import Launch, Region, Space
from kernlark.lang.task import Compute
from kernlark.prove.index import Affine
from kernlark.prove.plan import (
    BLOCK_VARIABLES,
    THREAD_VARIABLES,
    AtomicEffect,
    Combined,
    ComputePlan,
    Initial,
    LaunchPlan,
    LoadEffect,
    Mark,
    PendEffect,
    Placement,
    ReceiveEffect,
    Source,
    StepPlan,
    StoreEffect,
    Update,
    WaitEffect,
)
from kernlark.prove.safety.buffers import Buffers
from kernlark.prove.safety.families import Family, in_families
from kernlark.prove.safety.landings import find_landings
from kernlark.prove.safety.offers import find_offer
from kernlark.prove.safety.placement import complete_placement
from kernlark.prove.safety.sites import Site, map_sites, sites_of
from kernlark.prove.safety.sources import Reader, find_source
from kernlark.prove.segments import launch_facts

__all__ = ["Buffers", "complete_plan", "plan_compute"]


def plan_compute(step: Compute, buffers: Buffers) -> StepPlan:
    return ComputePlan(buffers.overwrite(step.buffer, step.mask))


def _first_alike(
    read: Site, reads: Mapping[Region, list[Site]], stores: Mapping[Region, list[Site]]
) -> Affine:
    """The time of the array's first read in this turn with no store since, so that searches recur."""
    assert isinstance(read.mark.effect, LoadEffect | AtomicEffect)
    region, time = read.mark.effect.region, read.scope.time
    earlier = [site.scope.time.constant for site in stores.get(region, [])]
    last_store = max((constant for constant in earlier if constant < time.constant), default=-1)
    since = max([last_store, *(time.constant - turn for _, turn in time.terms)])
    times = (site.scope.time for site in reads[region])
    return next(other for other in times if other.terms == time.terms and other.constant > since)


def complete_plan(
    launch: Launch, plan: LaunchPlan | Placement, buffers: Buffers, deadline: Deadline
) -> StepPlan:
    if isinstance(plan, Placement):
        return complete_placement(launch, plan, buffers)
    facts = launch_facts(launch)
    stores: dict[Region, list[Site]] = {}
    reads: dict[Region, list[Site]] = defaultdict(list)
    updated: set[Region] = set()
    sites = sites_of(plan.segment, facts)
    for site in sites:
        match site.mark.effect:
            case StoreEffect(region):
                stores.setdefault(region, []).append(site)
            case AtomicEffect(region):
                stores.setdefault(region, [])
                reads[region].append(site)
                updated.add(region)
            case LoadEffect(region):
                reads[region].append(site)
    writers = {region: in_families(own, reads[region]) for region, own in stores.items()}
    families = [writer for own in writers.values() for writer in own if isinstance(writer, Family)]
    dyes = {site: dye for family in families for site, dye in family.dyes().items()}

    def with_atomics(region: Region, reader: Reader, base: Source) -> Source:
        here = tuple(Var(position) for position in range(reader.variables))
        return Combined(next(buffers.arrays), here, base) if region in updated else base

    waits: list[Site] = []

    def with_source(site: Site) -> Mark:
        deadline.remaining()
        mark, scope, load = site.mark, site.scope, site.mark.effect
        if isinstance(load, ReceiveEffect):
            offer = find_offer(launch, waits[-1], scope.facts, load) if waits else load.source
            return replace(mark, effect=replace(load, source=offer))
        if isinstance(load, PendEffect):
            return replace(mark, effect=replace(load, landings=find_landings(scope, load.group, sites)))
        if isinstance(load, WaitEffect):
            waits.append(site)
        if not isinstance(load, LoadEffect | AtomicEffect):
            return replace(mark, dye=dyes.get(site, mark.dye))
        # With no race, only a store of the same block can come before a load.
        shared = THREAD_VARIABLES if load.region.space is Space.LOCAL else BLOCK_VARIABLES
        reader = Reader(
            scope.variables, scope.facts, load.cell, _first_alike(site, reads, stores).to_ix(), shared
        )
        source, _ = find_source(reader, writers.get(load.region, []), buffers.initial(load.region))
        source = source or load.source
        if isinstance(load, LoadEffect):
            source = with_atomics(load.region, reader, source)
        return replace(mark, effect=replace(load, source=source))

    segment = map_sites(plan.segment, facts, with_source)
    updates = []
    for region, own in writers.items():
        if region.space is Space.GLOBAL:
            reader = Reader(1, buffers.facts(region.number), Var(0), None, 0)
            source, written = find_source(reader, own, buffers.initial(region))
            source = with_atomics(region, reader, source or Initial(0))
            updates.append(Update(region.number, buffers.overwrite(region.number, written), source))
    return LaunchPlan(plan.shared, plan.locals, segment, tuple(updates))
