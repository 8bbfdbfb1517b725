"""The marks of a plan with their facts and times, as in `Check/Safety/Site.lean`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

from kernlark.lang.index import Add, Cond, Ix, Not, Num, Var, in_range, less
from kernlark.prove.index import Affine
from kernlark.prove.plan import (
    THREAD_VARIABLES,
    ArmFork,
    ArmLoad,
    Arms,
    ArmStep,
    Block,
    Contracting,
    Contraction,
    Factor,
    Fork,
    Kept,
    LoadEffect,
    LookingUp,
    Loop,
    Mark,
    Marked,
    ReceiveEffect,
    Scattering,
    Segment,
    Split,
    StoreEffect,
    Updating,
)


@dataclass(frozen=True)
class Scope:
    variables: int
    facts: tuple[Cond, ...]
    time: Affine

    def assume(self, fact: Cond) -> "Scope":
        return replace(self, facts=(fact, *self.facts))

    def enter(self, count: Ix, duration: int) -> "Scope":
        turn = Var(self.variables)
        time = self.time + Affine.of(turn) * duration
        return Scope(self.variables + 1, (in_range(turn, count), *self.facts), time)

    def after(self, segment: Segment | Arms) -> "Scope":
        return replace(self, time=self.time + Affine.const(_duration(segment)))


@dataclass(frozen=True)
class Site:
    scope: Scope
    mark: Mark


@lru_cache(maxsize=4096)
def _duration(segment: Segment | Arms) -> int:
    match segment:
        case Marked():
            return 1
        case Block(parts):
            return sum(map(_duration, parts))
        case Split(_, first, second, _) | Fork(first, second, _) | ArmFork(first, second, _):
            return _duration(first) + _duration(second)
        case ArmStep(_, rest) | ArmLoad(_, rest):
            return isinstance(segment, ArmLoad) + _duration(rest)
        case Updating(target, arms):
            return _duration(arms) + isinstance(target.old, Kept) + 1
        case Loop(_, bound, _, _, body, back):
            return bound * (_duration(body) + _duration(back))
        case LookingUp(lookup, body):
            return lookup.count * _duration(body)
        case Scattering(lookup, body, _):
            return lookup.count * (_duration(body) + 1)
        case Contracting(contraction):
            return contraction.bound * len(contraction.factors)
    return 0


def map_sites(
    segment: Segment,
    facts: tuple[Cond, ...],
    change: Callable[[Site], Mark],
    variables: int = THREAD_VARIABLES,
) -> Segment:
    """Rebuild the segment with each mark changed, in program order."""

    def visit(segment: Segment, scope: Scope) -> Segment:
        match segment:
            case Marked(mark):
                return Marked(change(Site(scope, mark)))
            case Block(parts):
                visited = []
                for part in parts:
                    visited.append(visit(part, scope))
                    scope = scope.after(part)
                return Block(tuple(visited))
            case Split(condition, yes, no, live):
                first = visit(yes, scope.assume(condition))
                return Split(condition, first, visit(no, scope.assume(Not(condition)).after(yes)), live)
            case Fork(taken, fallen, live):
                return Fork(visit(taken, scope), visit(fallen, scope.after(taken)), live)
            case Updating():
                return _map_update(segment, scope, change)
            case Loop(count, bound, head, latch, body, back):
                inner = scope.enter(count, _duration(body) + _duration(back))
                again = inner.assume(less(Add(Var(scope.variables), Num(1)), count)).after(body)
                return Loop(count, bound, head, latch, visit(body, inner), visit(back, again))
            case LookingUp(lookup, body):
                return LookingUp(lookup, visit(body, scope.enter(Num(lookup.count), _duration(body))))
            case Scattering(lookup, body, atomic):
                inner = scope.enter(Num(lookup.count), _duration(body) + 1)
                return Scattering(lookup, visit(body, inner), change(Site(inner.after(body), atomic)))
            case Contracting(contraction):
                return Contracting(_map_factors(contraction, scope, change))
        return segment

    return visit(segment, Scope(variables, facts, Affine.const(0)))


def _map_factors(contraction: Contraction, scope: Scope, change: Callable[[Site], Mark]) -> Contraction:
    """Their order in time matters to nothing."""
    inner, factors = scope.enter(contraction.count, len(contraction.factors)), []
    for factor in contraction.factors:
        effect = ReceiveEffect(contraction.format, factor.lane, factor.slot, factor.source)
        changed = change(Site(inner, Mark(contraction.pc, contraction.clock, effect))).effect
        assert isinstance(changed, ReceiveEffect)
        factors.append(Factor(changed.lane, changed.slot, changed.source))
    return replace(contraction, factors=tuple(factors))


def _map_update(update: Updating, scope: Scope, change: Callable[[Site], Mark]) -> Updating:
    """An update's sites are its arms' loads, a load of the cell if an arm keeps it, and one store."""

    def visit(arms: Arms, scope: Scope) -> Arms:
        match arms:
            case ArmStep(step, rest):
                return ArmStep(step, visit(rest, scope))
            case ArmLoad(mark, rest):
                return ArmLoad(change(Site(scope, mark)), visit(rest, scope.after(Marked(mark))))
            case ArmFork(taken, fallen, live):
                return ArmFork(visit(taken, scope), visit(fallen, scope.after(taken)), live)
        return arms

    target, arms, scope = update.target, visit(update.arms, scope), scope.after(update.arms)
    if isinstance(target.old, Kept):
        load = Mark(target.pc, target.clock, LoadEffect(target.region, target.cell, False, target.old.source))
        if isinstance(changed := change(Site(scope, load)).effect, LoadEffect):
            target = replace(target, old=Kept(changed.source))
        scope = scope.after(Marked(load))
    change(Site(scope, Mark(target.pc, target.clock, StoreEffect(target.region, target.cell, target.array))))
    return Updating(target, arms)


def sites_of(segment: Segment, facts: tuple[Cond, ...]) -> list[Site]:
    sites: list[Site] = []

    def collect(site: Site) -> Mark:
        sites.append(site)
        return site.mark

    map_sites(segment, facts, collect)
    return sites
