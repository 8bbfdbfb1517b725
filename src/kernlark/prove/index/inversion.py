"""Inverts equations digit by digit, as numbers in mixed radix."""

from collections.abc import Iterator, Sequence

from kernlark.lang.index import Cond, Div, Eq, Mod, Num, Var, less
from kernlark.prove.index.affine import Affine, Atom
from kernlark.prove.index.decide import holds
from kernlark.prove.index.digits import separate_digits
from kernlark.prove.index.expressions import variables
from kernlark.prove.index.radix import part_with, radices
from kernlark.prove.index.simplify import Simplifier, simplifier_under


def forced_values(
    facts: Sequence[Cond], constraints: Sequence[Cond], unknowns: frozenset[int]
) -> dict[Atom, Affine]:
    """Values over the parameters that every solution gives to some unknowns, or to some of their digits."""
    return _Inversion(facts, constraints, unknowns).values


class _Inversion:
    def __init__(self, facts: Sequence[Cond], constraints: Sequence[Cond], unknowns: frozenset[int]) -> None:
        self.values: dict[Atom, Affine] = {}
        self._unknowns = unknowns
        self._in_solutions = simplifier_under((*facts, *constraints))
        # Values use the facts alone, or the constraints that they are put back into would hold trivially.
        self._in_general = simplifier_under(tuple(facts))
        for unknown in sorted(unknowns):
            low, high = self._in_solutions.ranges.of(Affine.var(unknown))
            if low is not None and low == high:
                self.values[Var(unknown)] = Affine(low)
        self._bounds = (*facts, *[c for c in constraints if not isinstance(c, Eq)])
        bounded = simplifier_under(self._bounds)
        zeros = [bounded.each_atom(Affine.of(c.a) - Affine.of(c.b)) for c in constraints if isinstance(c, Eq)]
        for zero in list(zeros):
            sought = part_with(zero, unknowns)
            if (digits := separate_digits(sought, bounded.each_atom)) != sought:
                zeros.append(zero - sought + digits)
        self._solve_all(zeros + [_identity(atom, bounded) for atom in dict.fromkeys(self._divisions(zeros))])

    def _is_open(self, atom: Atom) -> bool:
        return not variables(atom).isdisjoint(self._unknowns)

    def _divisions(self, forms: Sequence[Affine]) -> Iterator[Div | Mod]:
        for form in forms:
            for atom, _ in form.terms:
                if isinstance(atom, Div | Mod) and self._is_open(atom):
                    yield atom
                    yield from self._divisions([Affine.of(atom.a)])

    def _solve_all(self, zeros: list[Affine]) -> None:
        count = -1
        while count < len(self.values):
            count = len(self.values)
            for zero in zeros:
                known = zero.replace(self.values)
                sought = part_with(known, self._unknowns)
                self._solve(sought, sought - known)

    def _solve(self, sought: Affine, value: Affine) -> None:
        if sought.is_constant:
            return
        if sought.terms[0][1] < 0:
            sought, value = -sought, -value
        sought, value = sought.tightened(), value // sought.content
        if len(sought.terms) == 1:
            self.values.setdefault(sought.terms[0][0], self._in_general.form(value))
            return
        for unit in radices(sought):
            upper, lower = sought.split(unit)
            low, high = self._in_solutions.ranges.of(lower)
            if low == 0 and high is not None and unit <= high < 2 * unit and self._is_below(lower, unit):
                high = unit - 1
            if low is not None and high is not None and high - low < unit:
                offset = 0 if low >= 0 and high < unit else low
                self._solve(upper, self._in_general.form((value - offset) // unit))
                self._solve(lower, self._in_general.form((value - offset) % unit + offset))
                return

    def _is_below(self, form: Affine, unit: int) -> bool:
        """A strided loop's last turn may pass the end of a row, but for the threads that do not take it."""
        return holds(self._bounds, less(form.to_ix(), Num(unit)))


def _identity(atom: Div | Mod, simplifier: Simplifier) -> Affine:
    """A form that is zero, and ties the atom to the other digits of its dividend."""
    dividend = Affine.of(atom.a)
    return simplifier.each_atom(dividend - dividend // atom.divisor * atom.divisor - dividend % atom.divisor)
