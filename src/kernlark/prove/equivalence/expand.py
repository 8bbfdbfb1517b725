"""Unfolds arrays until a term reads only inputs, and turns the loops on the way into folds.

The array of highest rank goes first. So all the uses of a value are in sight, and can be merged into
one, before it is unfolded: a tree of any width stays one read under one fold.

The expansion of a reference's term is an equality. That of a candidate's is a downward rewrite.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress

from kernlark.errors import OpenObligationError
from kernlark.lang.index import Num
from kernlark.lang.term import Apply1, Read, Term, Unary
from kernlark.prove.equivalence.chains import Chains
from kernlark.prove.equivalence.derivation import MismatchError, Rewrite, Scope, in_operands, keep
from kernlark.prove.equivalence.hits import narrow_to_hits
from kernlark.prove.equivalence.integers import flags_as_choices
from kernlark.prove.equivalence.lemmas import Lemmas, Narrowed, narrow
from kernlark.prove.equivalence.loops import Loops
from kernlark.prove.equivalence.masks import Masks, exponentiates_a_mask
from kernlark.prove.equivalence.online import OnlineSums
from kernlark.prove.equivalence.prefetch import as_one_case
from kernlark.prove.equivalence.rescaled import Rescaled
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.slots import Slots, has_slots
from kernlark.prove.equivalence.spelling import Speller
from kernlark.prove.equivalence.terms import arrays_in, has_fold, parts
from kernlark.prove.equivalence.tidy import Tidier

# The fewest arrays behind a value for which a lemma costs less than a second expansion.
_WORTH_A_LEMMA = 4


class Expander:
    def __init__(
        self,
        setting: Setting,
        tidy: Tidier,
        kept: frozenset[int] = frozenset(),
        replaced: Callable[[Scope, Term], Rewrite] | None = None,
    ) -> None:
        """The `kept` arrays stay folded, as the inputs do.

        `replaced` puts the reference's arrays in their place, where it must be known that they hold numbers.
        With it, the reference's arrays stay folded too.
        """
        self._replaced = replaced
        self._first_wanted = setting.first_kernel_array if replaced else setting.task.input_count
        self._kept = kept
        self._setting = setting
        self._tidy = tidy
        self._online = OnlineSums(setting)
        self._loops = Loops(setting, tidy, self._online, self._expanded)
        self._lemmas = Lemmas(lambda scope, read: self(scope, read).reversed())
        speller = Speller(setting)
        self._masks = Masks(setting, speller)
        self._chains = Chains(speller)
        self._slots = Slots(setting, speller, self._closed)
        self._rescaled = Rescaled(setting, tidy, speller, self._closed, self._expanded)

    def __call__(self, scope: Scope, term: Term) -> Rewrite:
        rewrite = self._expanded(scope, term, self._is_wanted, share=True)
        rewrite = rewrite.then(flags_as_choices(self._setting, scope, rewrite.after))
        if exponentiates_a_mask(rewrite.after):
            rewrite = rewrite.then(self._masks(scope, rewrite.after))
        return rewrite.then(self._tidy(scope, rewrite.after))

    def _is_wanted(self, array: int) -> bool:
        return array >= self._first_wanted and array not in self._kept and array not in self._setting.numbers

    def _closed(self, scope: Scope, term: Term, bar: int | None = None) -> Rewrite:
        """Expands a term of the candidate's, and moves its masks outwards."""
        rewrite = self._expanded(scope, term, lambda array: array != bar and self._is_wanted(array))
        if self._setting.peaks:
            if self._replaced:
                rewrite = rewrite.then(self._replaced(scope, rewrite.after))
            rewrite = rewrite.then(self._masks(scope, rewrite.after)).then(lambda new: self._tidy(scope, new))
        return rewrite.then(self._chains(scope, rewrite.after))

    def until_alike(
        self, scope: Scope, left: Term, right: Term, shared: bool = False
    ) -> tuple[Rewrite, Rewrite]:
        """Unfolds the arrays that only one of the terms reads, or `shared` ones too, bar those of loops."""
        setting, sides = self._setting, (self._tidy(scope, left), self._tidy(scope, right))
        while True:
            ours, theirs = (arrays_in(side.after) for side in sides)
            different = ours | theirs if shared else ours ^ theirs
            plain = [
                array
                for array in different
                if array >= setting.first_kernel_array and not setting.is_carried(array)
            ]
            if not plain:
                return sides
            latest = max(plain)
            first, second = (side.then(self._without(latest, scope, side.after)) for side in sides)
            sides = first, second

    def _expanded(
        self, scope: Scope, term: Term, wanted: Callable[[int], bool], share: bool = False
    ) -> Rewrite:
        rewrite = self._tidy(scope, term)
        while pending := list(filter(wanted, arrays_in(rewrite.after))):
            latest = max(pending, key=self._setting.rank.__getitem__)
            shared = self._repeated(latest, scope, rewrite.after) if share else frozenset()
            rewrite = rewrite.then(self._without(latest, scope, rewrite.after, shared))
        return rewrite

    def _repeated(self, array: int, scope: Scope, term: Term) -> frozenset[Narrowed]:
        """The reads of an array that occur more than once, if much work lies behind it."""
        if (
            array < self._setting.first_kernel_array
            or len(self._setting.reached_from(array)) < _WORTH_A_LEMMA
        ):
            return frozenset()
        counts = Counter(_reads_of(array, scope, term))
        return frozenset(read for read, count in counts.items() if count > 1)

    def _without(
        self, array: int, scope: Scope, term: Term, shared: frozenset[Narrowed] = frozenset()
    ) -> Rewrite:
        if array not in arrays_in(term):
            return keep(term)
        if isinstance(term, Apply1) and term.op == Unary.WHOLE and isinstance(term.a, Read):
            with suppress(MismatchError):
                return self._loops.contests(scope, term.a, whole=True).then(
                    lambda new: self._tidy(scope, new)
                )
        if isinstance(term, Read):
            if shared and narrow(scope, [term]) in shared:
                return self._lemmas(scope, term).reversed().then(lambda new: self._tidy(scope, new))
            return self._opened(scope, term).then(lambda new: self._tidy(scope, new))
        rewrite = in_operands(scope, term, lambda inner, part: self._without(array, inner, part, shared))
        return rewrite.then(lambda new: self._tidy.settle(scope, new))

    def _opened(self, scope: Scope, read: Read) -> Rewrite:
        setting = self._setting
        if has_slots(setting, read.array) and not isinstance(read.indices[-1], Num):
            with suppress(MismatchError):
                return self._slots(scope, read)
        if self._slots.is_product(read.array):
            with suppress(MismatchError):
                return self._slots.product(scope, read)
        if setting.peaks and (rewrite := self._around_a_peak(scope, read)):
            return rewrite
        if turns := setting.earlier_turns(read.array):
            return self._loops(scope, read, list(turns))
        if self._online.is_weight(read.array):
            try:
                return self._online.opened(scope, read)
            except MismatchError:
                message = "a sum of exponentials is not rescaled to a finite maximum here"
                raise OpenObligationError(message, setting.location(read.array)) from None
        rewrite = setting.unfold(scope, read)
        if setting.is_carried(read.array):
            rewrite = rewrite.then(as_one_case(scope, rewrite.after))
        if any(map(self._online.is_rescaled, arrays_in(rewrite.after))):
            rewrite = rewrite.then(self._online.merges(scope, rewrite.after))
        if read.array >= setting.first_kernel_array and has_fold(rewrite.after):
            rewrite = rewrite.then(self._tidy(scope, rewrite.after))
            rewrite = rewrite.then(narrow_to_hits(self._tidy, scope, rewrite.after))
        return rewrite

    def _around_a_peak(self, scope: Scope, read: Read) -> Rewrite | None:
        setting = self._setting
        if any(read.array == peak.running for peak in setting.peaks.values()):
            return None if read.array in self._rescaled.summing else setting.unfold(scope, read)
        peaks = [peak for peak in setting.peaks.values() if peak.running not in self._rescaled.summing]
        for peak in peaks:
            if read.array == peak.latest:
                return self._rescaled.maximum(scope, read, peak.running)
        if setting.is_carried(read.array) and any(
            peak.arity == len(read.indices) and peak.running in setting.reached_from(read.array)
            for peak in peaks
        ):
            if read.indices[-1] == Num(0):
                return setting.unfold(scope, read)
            with suppress(MismatchError):
                return self._rescaled.total(scope, read)
        return None


def _reads_of(array: int, scope: Scope, term: Term) -> Iterator[Narrowed]:
    if isinstance(term, Read) and term.array == array:
        yield narrow(scope, [term])
    elif array in arrays_in(term):
        for inner, part in zip(scope.of_parts(term), parts(term), strict=True):
            yield from _reads_of(array, inner, part)
