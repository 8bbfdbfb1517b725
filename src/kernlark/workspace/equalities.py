"""The goals of stage 3. The search does what it can on both sides, and the goal is the gap between them.

A value that a loop carries, and that is no known fold, stays as an array with its recurrence as hypotheses.
"""

from contextlib import suppress
from dataclasses import dataclass

from kernlark.errors import OpenObligationError
from kernlark.lang.goal import Equation
from kernlark.lang.index import ALWAYS, Ix, Num, Var
from kernlark.lang.term import Fold, Read, Term
from kernlark.prove.equivalence.cuts import Cuts, OutOfRangeError
from kernlark.prove.equivalence.derivation import Lemma, MismatchError, Rewrite, Scope
from kernlark.prove.equivalence.equate import Equater
from kernlark.prove.equivalence.expand import Expander
from kernlark.prove.equivalence.faults import faults_as_mismatches
from kernlark.prove.equivalence.lemmas import lemma_of, narrow
from kernlark.prove.equivalence.prepare import Preparer
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.terms import arrays_in, instantiate, outside_folds, subterms
from kernlark.prove.equivalence.tidy import Tidier
from kernlark.prove.index import interval, simplify_cond, substitute


@dataclass(frozen=True)
class Hypothesis:
    """`positions` gives each variable's place among the array's indices."""

    array: int
    lemma: Lemma
    positions: tuple[int, ...]


@dataclass(frozen=True)
class Gap:
    """`reference` rewrites upwards to the claim's left side, and `candidate` downwards to its right."""

    claim: Equation
    hypotheses: tuple[Hypothesis, ...]
    reference: Rewrite
    candidate: Rewrite


class _StuckError(Exception):
    def __init__(self, array: int) -> None:
        self.array = array


class NamingExpander(Expander):
    """Says which array it could not open. Of several inside each other, that is the outermost."""

    def _opened(self, scope: Scope, read: Read) -> Rewrite:
        try:
            return super()._opened(scope, read)
        except (OpenObligationError, _StuckError):
            raise _StuckError(read.array) from None


class Gaps:
    expander: type[Expander] = NamingExpander
    equater: type[Equater] = Equater

    def __init__(self, setting: Setting, cuts: Cuts, tidy: Tidier) -> None:
        self._setting, self._cuts, self._tidy = setting, cuts, tidy
        self._folds = self.equater(setting, self._tidy).folds
        self._prepare = Preparer(setting, self._tidy)
        self._stuck: frozenset[int] = frozenset()

    def __call__(self, equation: Equation) -> Gap:
        """Raises `MismatchError` if the two sides cannot even be written out."""
        scope = Scope(equation.variables, equation.facts, equation.facts)
        with faults_as_mismatches():
            reference, candidate = (self._expanded(scope, side) for side in (equation.left, equation.right))
            with suppress(MismatchError, OpenObligationError):
                reference, candidate = self._with_folds_shared(scope, reference, candidate)
            claim = Equation(scope.depth, scope.facts, reference.after, candidate.after)
            return Gap(claim, self._hypotheses(claim), reference, candidate)

    def _expanded(self, scope: Scope, term: Term) -> Rewrite:
        """A buffer that is known to hold one of the reference's arrays is written as the reference has it."""
        kept = self._cuts.buffers
        while True:
            try:
                expand = self.expander(self._setting, self._tidy, kept | self._stuck, self._cuts.replaced)
                rewrite = expand(scope, term).then(lambda new: self._cuts.replaced(scope, new))
                return rewrite.then(
                    self.expander(self._setting, self._tidy, self._stuck)(scope, rewrite.after)
                )
            except OutOfRangeError as error:
                kept -= {error.buffer}
            except _StuckError as error:
                if error.array in self._stuck:
                    raise MismatchError from None
                self._stuck |= {error.array}

    def _with_folds_shared(
        self, scope: Scope, reference: Rewrite, candidate: Rewrite
    ) -> tuple[Rewrite, Rewrite]:
        """Nested folds are flattened only if that lets some reduction be matched."""
        alike = frozenset(subterms(candidate.after))
        left = reference.then(self._prepare(scope, reference.after, flatten=True, alike=alike))
        right = candidate.then(self._prepare(scope, candidate.after, flatten=False))
        folds = [term for term in outside_folds(left.after) if isinstance(term, Fold)]
        shared = self._folds(scope, right.after, folds)
        return (reference, candidate) if shared.after == right.after else (left, right.then(shared))

    def _hypotheses(self, claim: Equation) -> tuple[Hypothesis, ...]:
        found: dict[int, list[Hypothesis]] = {}
        read = arrays_in(claim.right)
        while pending := sorted(read & self._stuck - found.keys()):
            array = pending[0]
            found[array] = [
                self._hypothesis(array, equation)
                for equation in self._setting.dataflow.equations
                if isinstance(equation.left, Read) and equation.left.array == array
                if equation not in self._setting.repeats
            ]
            read = read.union(*(arrays_in(each.lemma.equation.left) for each in found[array]))
        return tuple(each for array in sorted(found) for each in found[array])

    def _hypothesis(self, array: int, equation: Equation) -> Hypothesis:
        """One of the array's equations, less the axes that have one thread."""
        values: tuple[Ix, ...] = tuple(
            Num(0) if interval(variable, equation.facts) == (0, 0) else variable
            for variable in map(Var, range(equation.variables))
        )
        given = (substitute(fact, values) for fact in equation.facts)
        facts = tuple(fact for fact in given if simplify_cond(fact, ()) != ALWAYS)
        cell = instantiate(equation.left, equation.variables, values)
        narrowed = narrow(Scope(equation.variables, facts, facts), [cell])

        def derive(scope: Scope, read: Read) -> Rewrite:
            unfolded = self._setting.unfold(scope, read)
            return unfolded.then(self._expanded(scope, unfolded.after)).reversed()

        positions = tuple(value.position for value in narrowed.values if isinstance(value, Var))
        return Hypothesis(array, lemma_of(narrowed.scope, derive, narrowed.terms), positions)
