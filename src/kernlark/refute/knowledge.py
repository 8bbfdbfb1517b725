"""Who stores each cell, taken from the plans of launches whose goals have all been proved."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

from kernlark.lang.index import ALWAYS
from kernlark.lang.ptx import (
    ArgumentSlot,
    ArrayAddress,
    Assign,
    Atomic,
    Launch,
    PointerArgument,
    Receive,
    Region,
    Register,
    Space,
    Store,
    Take,
    Wait,
)
from kernlark.lang.syntax import Node
from kernlark.lang.task import LaunchStep, Step, Task
from kernlark.prove.index import holds, substitute
from kernlark.prove.plan import (
    THREAD_VARIABLES,
    AtomicEffect,
    EitherSource,
    Initial,
    LaunchPlan,
    Source,
    StepPlan,
    Stored,
    StoreEffect,
    Update,
)
from kernlark.prove.safety.sites import Site, sites_of
from kernlark.prove.segments import launch_facts
from kernlark.refute.requests import (
    BufferOwner,
    EitherOwner,
    Knowledge,
    Nobody,
    Owner,
    OwningThread,
    Safe,
    UnknownOwner,
    Unproved,
)

Write = StoreEffect | AtomicEffect


def knowledge_of(task: Task, proved: Sequence[StepPlan]) -> tuple[Knowledge, ...]:
    """`proved` are the plans of the first steps."""
    return tuple(itertools.starmap(_known, itertools.zip_longest(task.steps, proved)))


def _known(step: Step, plan: StepPlan | None) -> Knowledge:
    if not isinstance(step, LaunchStep):
        return Unproved((step.buffer,))
    if not isinstance(plan, LaunchPlan):
        return Unproved(possible_targets(step.launch))
    return Safe(tuple(BufferOwner(update.buffer, _owner(update, step, plan)) for update in plan.updates))


def targets(known: Knowledge) -> tuple[int, ...]:
    return known.targets if isinstance(known, Unproved) else tuple(owner.buffer for owner in known.owners)


def last_writer(knowledge: Sequence[Knowledge], buffer: int) -> int | None:
    return max((step for step, known in enumerate(knowledge) if buffer in targets(known)), default=None)


def possible_targets(launch: Launch) -> tuple[int, ...]:
    """The buffers from whose pointers some store's address is computed. No pointer survives in memory."""
    sources: dict[Node, set[Node]] = defaultdict(set)
    pending: list[Node] = []
    for instruction in launch.code:
        match instruction:
            case Assign(register, operation):
                sources[Register(register)] |= {
                    part for part in operation.children() if isinstance(part, Node)
                }
            case Receive(register) | Take(register):
                sources[Register(register)] |= {
                    offer for other in launch.code if isinstance(other, Wait) for offer in other.offers
                }
            case Store(address) | Atomic(address=address):
                pending.append(address.base)
    reached = set(pending)
    while pending:
        fresh = sources[pending.pop()] - reached
        reached |= fresh
        pending += fresh
    given = [
        argument.buffer
        for slot, argument in enumerate(launch.arguments)
        if isinstance(argument, PointerArgument) and ArgumentSlot(slot) in reached
    ]
    regions = [operand.region for operand in reached if isinstance(operand, ArrayAddress)]
    return (*given, *sorted(region.number for region in regions if region.space is Space.GLOBAL))


def _owner(update: Update, step: LaunchStep, plan: LaunchPlan) -> Owner:
    """The goals cover a source only where the content is initialised. They leave the rest open."""
    initialized = update.content.initialized
    if initialized == ALWAYS:
        return _source_owner(update.source)
    rest_untouched = all(
        holds(site.scope.facts, substitute(initialized, [store.cell]))
        for site, store in stores_to(step, plan, update.buffer)
    )
    rest = Nobody() if rest_untouched else UnknownOwner()
    return EitherOwner(initialized, _source_owner(update.source), rest)


def _source_owner(source: Source) -> Owner:
    match source:
        case Initial():
            return Nobody()
        case Stored(_, variables):
            return OwningThread(variables[:THREAD_VARIABLES])
        case EitherSource(condition, yes, no):
            return EitherOwner(condition, _source_owner(yes), _source_owner(no))
    return UnknownOwner()


def stores_to(step: LaunchStep, plan: LaunchPlan, buffer: int) -> Iterator[tuple[Site, Write]]:
    for site in sites_of(plan.segment, launch_facts(step.launch)):
        effect = site.mark.effect
        if isinstance(effect, Write) and effect.region == Region(Space.GLOBAL, buffer):
            yield site, effect
