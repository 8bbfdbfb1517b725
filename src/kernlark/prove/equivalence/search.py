"""Finds a derivation for each result: expands both sides to the inputs, and matches them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial

from kernlark.deadline import Deadline
from kernlark.errors import Location, OpenObligationError, UndecidedError
from kernlark.lang.goal import Equation
from kernlark.lang.reading import Reading
from kernlark.lang.task import LaunchStep, Translation
from kernlark.lang.term import Comparison, Read, Select, Term
from kernlark.options.starts import Start
from kernlark.prove.dataflow import Dataflow, LeanText
from kernlark.prove.equivalence.attempts import Attempts
from kernlark.prove.equivalence.cuts import Cuts, OutOfRangeError
from kernlark.prove.equivalence.derivation import KEEP, Lemma, MismatchError, Rewrite, Scope
from kernlark.prove.equivalence.describe import describe_mismatch
from kernlark.prove.equivalence.equate import Equater
from kernlark.prove.equivalence.expand import Expander
from kernlark.prove.equivalence.faults import faults_as_mismatches
from kernlark.prove.equivalence.masks import has_shifts
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.stores import ByStores
from kernlark.prove.equivalence.terms import arrays_in
from kernlark.prove.equivalence.text import Writer
from kernlark.prove.equivalence.tidy import Tidier
from kernlark.prove.equivalence.tiles import Tiles
from kernlark.prove.reduction import Reduction


@dataclass(frozen=True)
class Equivalence:
    lean: LeanText
    readings: tuple[Reading, ...]
    summary: str


@dataclass
class Unfinished:
    """`lemmas` are those of the claims before the one that failed. The callers add the rest."""

    setting: Setting
    cuts: Cuts
    claims: list[tuple[str, Equation, Callable[[], Lemma]]]
    lemmas: list[tuple[str, Lemma]]
    starts: tuple[Start, ...] = ()
    reduction: Reduction | None = None


def prove_equivalence(translation: Translation, dataflow: Dataflow, deadline: Deadline) -> Equivalence:
    """Raises `OpenObligationError` if a result is not shown to equal the reference's."""
    setting = Setting(translation, dataflow, deadline)
    maxima = {array: sums for array, sums in setting.running_maxima().items() if sums}
    # A softmax alone may merge its threads' sums in any way. Attention rescales several sums by one maximum.
    orders = (True, False) if any(len(sums) > 1 for sums in maxima.values()) else (False, True)
    failures: list[OpenObligationError] = []
    for by_peaks in orders if maxima else (False,):
        if failures:
            setting = Setting(translation, dataflow, deadline)
        for array in maxima if by_peaks else ():
            setting.follow_peak(array)
        try:
            return _proved(setting)
        except OpenObligationError as error:
            failures.append(error)
    raise failures[0]


def _proved(setting: Setting) -> Equivalence:
    lemmas = _Search(setting).lemmas()
    return Equivalence(Writer(setting).proof(lemmas), setting.literals.readings, summary(setting.translation))


class _Search:
    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._tidy = tidy = Tidier(setting)
        self._expander = cache(partial(Expander, setting, tidy))
        self._equate = Equater(setting, tidy)
        self._matched = Attempts(setting, tidy, self._equate)
        self.cuts = Cuts(setting)
        self.cuts.find(lambda patient: partial(self._by_stores, patient=patient))

    def lemmas(self) -> list[tuple[str, Lemma]]:
        claims = self._claims()
        lemmas: list[tuple[str, Lemma]] = []
        for note, _, attempt in claims:
            try:
                lemmas.append((note, attempt()))
            except UndecidedError as error:
                error.unfinished = Unfinished(self._setting, self.cuts, claims, lemmas)
                raise
        return lemmas

    def _claims(self) -> list[tuple[str, Equation, Callable[[], Lemma]]]:
        """Each equation that needs a derivation, after the name of its result if it has one."""
        setting = self._setting
        results = zip(setting.translation.results, setting.results, strict=True)
        return [
            *((notes.name, each, partial(self.result, notes.name, each)) for notes, each in results),
            *(("", each, partial(self.repeat, each)) for each in setting.repeats),
            *(("", each, partial(self.demand, each)) for each in setting.demands),
        ]

    def result(self, name: str, equation: Equation) -> Lemma:
        if equation.left == equation.right:
            return Lemma(equation, KEEP)
        try:
            return Lemma(equation, self._by_stores(_scope(equation), equation.left, equation.right).step)
        except MismatchError as error:
            message = (
                f"{name} was not shown to equal the reference's: {describe_mismatch(self._setting, error)}"
            )
            raise OpenObligationError(message, _last_store(self._setting, equation.right)) from None

    def repeat(self, equation: Equation) -> Lemma:
        assert isinstance(equation.left, Read)
        scope = _scope(equation)
        if (written := self._setting.as_written(scope, equation.left)).after == equation.right:
            return Lemma(equation, written.step)
        defined = self._setting.unfold(scope, equation.left)
        for shared in (False, True):
            left, right = self._expander(frozenset()).until_alike(
                scope, defined.after, equation.right, shared
            )
            with suppress(MismatchError):
                matched = self._equate(scope, left.after, right.after)
                return Lemma(equation, defined.then(left).then(matched).then(right.reversed()).step)
        message = "two paths round a loop were not shown to carry the same value"
        raise OpenObligationError(message, self._setting.location(equation.left.array))

    def demand(self, equation: Equation) -> Lemma:
        scope, expand = _scope(equation), self._expander(frozenset())
        left, right = expand(scope, equation.left), expand(scope, equation.right)
        if left.after != right.after:
            dataflow = self._setting.dataflow
            message = "an integer that is read from memory was not shown to be within the bounds of its use"
            if isinstance(equation.right, Select) and equation.right.comparison == Comparison.EQ:
                message = "the integers that choose where to store may be equal; see --assume NAME:distinct"
            raise OpenObligationError(message, dataflow.locations[dataflow.equations.index(equation)])
        return Lemma(equation, left.then(right.reversed()).step)

    def _by_stores(self, scope: Scope, expected: Term, computed: Term, patient: bool = True) -> Rewrite:
        derive = partial(self._derive, patient=patient)
        tiles = Tiles(self._setting, derive, self._expander(frozenset()), self._over_reference)
        with faults_as_mismatches():
            return ByStores(self._setting, derive, self.cuts.buffers, tiles)(scope, expected, computed)

    def _derive(self, scope: Scope, expected: Term, computed: Term, patient: bool) -> Rewrite:
        candidate = self._over_reference(scope, computed)
        read = arrays_in(candidate.after) - frozenset(range(self._setting.task.input_count))
        shifted, read = not read.isdisjoint(self._setting.numbers), read - self._setting.numbers
        # A reduction that just failed to match says more than the formulas around it.
        causes = self._equate.folds.failures
        causes.clear()
        for kept in dict.fromkeys([read, self.cuts.fewest(read)] if patient else [read]):
            expand = self._expander(kept)
            sides = expand(scope, expected), candidate.then(expand(scope, candidate.after))
            outlines = (
                (self._expander(kept | {operand})(scope, expected), partial(expand, scope))
                for operand in self.cuts.operands(expected, kept)
            )
            try:
                if shifted:
                    return self._matched.unshifted(scope, sides)
                return self._matched(scope, sides, outlines if patient else None)
            except MismatchError as error:
                causes.append(error)
            if patient and not shifted and any(has_shifts(scope, side.after) for side in sides):
                with suppress(MismatchError):
                    return self._matched.unshifted(scope, sides)
        raise causes[0]

    def _over_reference(self, scope: Scope, term: Term) -> Rewrite:
        """Expands the candidate's term until it reads only inputs and the reference's arrays."""
        kept = self.cuts.buffers
        while True:
            try:
                expanded = self._expander(kept, self.cuts.replaced)(scope, term)
                return expanded.then(self.cuts.replaced(scope, expanded.after))
            except OutOfRangeError as error:
                kept -= {error.buffer}


def _scope(equation: Equation) -> Scope:
    return Scope(equation.variables, equation.facts, equation.facts)


def _last_store(setting: Setting, term: Term) -> Location | None:
    arrays = {other for array in arrays_in(term) for other in (array, *setting.reached_from(array))}
    locations = [
        setting.location(array) for array in sorted(arrays, key=setting.rank.__getitem__, reverse=True)
    ]
    hosts = {notes.location for notes in setting.translation.steps}
    return min(filter(None, locations), key=hosts.__contains__, default=None)


def summary(translation: Translation) -> str:
    operators = dict.fromkeys(notes.name for notes in translation.reference)
    steps = zip(translation.task.steps, translation.steps, strict=True)
    kernels = dict.fromkeys(notes.name for step, notes in steps if isinstance(step, LaunchStep))
    return f"{', '.join(operators) or 'a copy'} by {', '.join(kernels) or 'PyTorch operations'}"
