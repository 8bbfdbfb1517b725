"""Finds the thread whose value another lane receives."""

from kernlark.lang.index import Cond, Ix, Var, conjunction
from kernlark.lang.ptx import Launch
from kernlark.prove.index import Affine, holds, simplify, simplify_cond, substitute
from kernlark.prove.plan import (
    BLOCK_VARIABLES,
    THREAD_VARIABLES,
    Absent,
    EitherSource,
    ReceiveEffect,
    Source,
    Stored,
    WaitEffect,
)
from kernlark.prove.safety.sites import Site


def find_offer(launch: Launch, wait: Site, facts: tuple[Cond, ...], received: ReceiveEffect) -> Source:
    """`facts` are the receiver's. The other lane is taken to be in the same turn of each loop."""
    offers = wait.mark.effect
    if not isinstance(offers, WaitEffect) or not offers.slots:
        return Absent()
    width, height, size = launch.block.x, launch.block.y, launch.warp_size
    x, y, z = map(Affine.var, range(BLOCK_VARIABLES, THREAD_VARIABLES))
    other = (x + (y + z * height) * width) // size * size + Affine.of(received.lane)
    thread = (other % width, other // width % height, other // width // height)
    values: list[Ix] = [Var(position) for position in range(wait.scope.variables)]
    values[BLOCK_VARIABLES:THREAD_VARIABLES] = [simplify(axis.to_ix(), facts) for axis in thread]
    offer = Stored(offers.array, (*values, received.slot) if offers.slots > 1 else tuple(values))
    present = simplify_cond(conjunction(*(substitute(fact, values) for fact in wait.scope.facts)), facts)
    return offer if holds(facts, present) else EitherSource(present, offer, Absent())
