"""Shorter expressions and conditions that are equal under given facts."""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce
from math import gcd

from kernlark.lang.index import ALWAYS, NEVER, Always, And, Cond, Div, Eq, IfLe, Ix, Le, Mod, Not, Or, Var
from kernlark.prove.index.affine import Affine, Atom, rebuild
from kernlark.prove.index.decide import holds, quick_verdict
from kernlark.prove.index.digits import join_digits, separate_digits
from kernlark.prove.index.expressions import conjuncts, evaluate, variables
from kernlark.prove.index.ranges import bounds_one_variable, ranges_under
from kernlark.prove.index.sharing import all_shared, shared

# Finding the redundant parts of a conjunction takes a search for each.
_MOST_PARTS_COMPARED = 6
_MOST_MODELS_KEPT = 8


def simplify(ix: Ix, facts: Sequence[Cond]) -> Ix:
    return simplifier_under(facts).form(Affine.of(ix)).to_ix()


def simplify_cond(cond: Cond, facts: Sequence[Cond]) -> Cond:
    """A condition that the facts decide becomes `ALWAYS` or `NEVER`."""
    return simplifier_under(facts).condition(cond)


def simplifier_under(facts: Sequence[Cond]) -> "Simplifier":
    return _simplifier_under(all_shared(facts))


@lru_cache(maxsize=1024)
def _simplifier_under(facts: tuple[Cond, ...]) -> "Simplifier":
    return Simplifier(facts)


def at_least_zero(margin: Affine) -> Cond:
    above, below = margin.sides()
    return Le(below, above)


def is_zero(difference: Affine) -> Cond:
    return Eq(*difference.sides())


class Simplifier:
    def __init__(self, facts: tuple[Cond, ...]) -> None:
        self.facts = facts
        self.ranges = ranges_under(facts)
        self._atoms: dict[Atom, Affine] = {}
        self._conditions: dict[Cond, Cond] = {}
        self._models: deque[tuple[int, ...]] = deque(maxlen=_MOST_MODELS_KEPT)
        self._linked = frozenset().union(
            *[variables(fact) for fact in facts if not bounds_one_variable(fact)]
        )

    def form(self, form: Affine) -> Affine:
        return join_digits(self.each_atom(form), self.each_atom, self.ranges.width)

    def each_atom(self, form: Affine) -> Affine:
        """Simplifies the atoms one by one, and joins none of them."""
        return form.map_atoms(self._atom)

    def condition(self, cond: Cond) -> Cond:
        cond = shared(cond)
        if cond not in self._conditions:
            result = self._rewritten(cond)
            self._conditions[cond] = result if result in (ALWAYS, NEVER) else self._decided(result)
        return self._conditions[cond]

    def _atom(self, atom: Atom) -> Affine:
        known = self._atoms.get(atom)
        if known is None:
            # The rules may lead back to this atom, which then stays as it is.
            self._atoms[atom] = Affine.atom(atom)
            known = self._atoms[atom] = self._simplified(atom)
        return known

    def _operand(self, ix: Ix) -> Affine:
        return self.form(Affine.of(ix))

    def _simplified(self, atom: Atom) -> Affine:
        low, high = self.ranges.of(Affine.atom(atom))
        if low is not None and low == high:
            return Affine(low)
        match atom:
            case Var():
                return Affine.atom(atom)
            case Div(a, divisor) | Mod(a, divisor):
                if digits := self._top_digits(self._operand(a), divisor):
                    upper, unit, lower = digits
                    if isinstance(atom, Div):
                        return self.each_atom(upper // (divisor // unit))
                    return self.each_atom(upper % (divisor // unit)) * unit + lower
            case IfLe(a, b, yes, no):
                for arm, taken in ((yes, Le(a, b)), (no, Not(Le(a, b)))):
                    if self._holds(Or(taken, Eq(yes, no))):
                        return self._operand(arm)
        return self.each_atom(rebuild(atom, self._operand))

    def _top_digits(self, dividend: Affine, divisor: int) -> tuple[Affine, int, Affine] | None:
        """Writes the dividend as `upper * unit + lower`, for a factor `unit` of the divisor above `lower`."""
        forms = [dividend]
        # Joining digits shortens a form, but hides that its lower ones are small.
        if any(isinstance(atom, Div) for atom, _ in dividend.terms):
            forms.append(separate_digits(dividend, self.each_atom))
        for form in dict.fromkeys(forms):
            units = {divisor} | {gcd(coefficient, divisor) for _, coefficient in form.terms}
            for unit in sorted(units - {1}, reverse=True):
                for upper, lower in _splits(form, unit):
                    block = self.ranges.block(lower, unit)
                    if block is not None:
                        return upper + block, unit, lower - block * unit
        return None

    def _rewritten(self, cond: Cond) -> Cond:
        match cond:
            case Always():
                return ALWAYS
            case Le(a, b):
                return self._inequality(Affine.of(b) - Affine.of(a))
            case Not(Le(a, b)):
                return self._inequality(Affine.of(a) - Affine.of(b) - 1)
            case Eq(a, b):
                return self._equation(Affine.of(a) - Affine.of(b))
            case And() | Not(Or()) | Not(Not()):
                return self._conjunction(list(conjuncts(cond)))
            case Or(p, q):
                return _negation(self._conjunction(list(conjuncts(Not(p), Not(q)))))
            case Not(p):
                return _negation(self.condition(p))

    def _inequality(self, margin: Affine) -> Cond:
        margin = self.form(margin).tightened()
        low, high = self.ranges.of(margin)
        if low is not None and low >= 0:
            return ALWAYS
        if high is not None and high < 0:
            return NEVER
        match margin.terms:
            case ((Div(a, divisor), sign),):
                dividend = Affine.of(a) - (divisor - 1 if sign < 0 else 0)
                return self._inequality(dividend * sign + margin.constant * divisor)
        # In `t + 256 * k < 1024` with `0 <= t < 256`, only `k` matters.
        for unit in sorted({abs(coefficient) for _, coefficient in margin.terms} - {1}, reverse=True):
            upper, lower = margin.split(unit)
            if (block := self.ranges.block(lower, unit)) is not None:
                return at_least_zero((upper + block).tightened())
        return at_least_zero(margin)

    def _equation(self, difference: Affine) -> Cond:
        difference = self.form(difference)
        if difference.is_constant:
            return NEVER if difference.constant else ALWAYS
        if difference.constant % difference.content:
            return NEVER
        difference = difference.tightened()
        return is_zero(difference if difference.terms[0][1] > 0 else -difference)

    def _conjunction(self, parts: list[Cond]) -> Cond:
        kept = list(dict.fromkeys(conjuncts(*[self.condition(part) for part in parts])))
        if NEVER in kept:
            return NEVER
        for part in list(kept) if len(kept) <= _MOST_PARTS_COMPARED else ():
            others = [other for other in kept if other is not part]
            related = self._linked.union(*map(variables, others))
            if others and not related.isdisjoint(variables(part)) and holds((*self.facts, *others), part):
                kept = others
        return reduce(And, kept) if kept else ALWAYS

    def _decided(self, cond: Cond) -> Cond:
        if isinstance(cond, Le) and self._has_exact_interval(Affine.of(cond.b) - Affine.of(cond.a)):
            return cond
        if self._holds(cond):
            return ALWAYS
        return NEVER if self._holds(Not(cond)) else cond

    def _has_exact_interval(self, form: Affine) -> bool:
        return all(isinstance(atom, Var) and atom.position not in self._linked for atom, _ in form.terms)

    def _holds(self, claim: Cond) -> bool:
        """Most claims are false, and an earlier counterexample often shows it."""
        if not all(evaluate(claim, model) for model in self._models):
            return False
        verdict = quick_verdict(self.facts, claim)
        if isinstance(verdict, tuple):
            self._models.append(verdict)
        return verdict is True


def _splits(form: Affine, unit: int) -> Iterator[tuple[Affine, Affine]]:
    """Ways to write the form as `upper * unit + lower`."""
    yield form.split(unit)
    # A padded stride, or a negative number in two's complement, is close to a multiple of the unit.
    nearest = [(atom, (k + unit // 2) // unit) for atom, k in form.terms]
    upper = Affine(0, tuple([term for term in nearest if term[1]]))
    if upper.terms != form.split(unit)[0].terms:
        yield upper, form - upper * unit


def _negation(cond: Cond) -> Cond:
    match cond:
        case Not(p):
            return p
        case Le(a, b):
            return at_least_zero(Affine.of(a) - Affine.of(b) - 1)
        case And(p, q):
            return Or(_negation(p), _negation(q))
        case Or(p, q):
            return And(_negation(p), _negation(q))
    return Not(cond)
