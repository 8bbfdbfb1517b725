"""The exact search's ways to expand and to match terms, with only the laws that hold in float32."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from kernlark.deadline import Deadline
from kernlark.errors import OpenObligationError
from kernlark.lang.index import Eq, Le, Num
from kernlark.lang.task import Translation
from kernlark.lang.term import Apply2, Binary, Fold, Ite, Read, Term
from kernlark.prove.dataflow import Dataflow
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.derivation import (
    MismatchError,
    Rewrite,
    Scope,
    congruence,
    in_part,
    in_parts,
    keep,
)
from kernlark.prove.equivalence.equate import Equater
from kernlark.prove.equivalence.expand import Expander
from kernlark.prove.equivalence.literals import Literals
from kernlark.prove.equivalence.loops import Loops
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.terms import JOINS, ZERO, arrays_in, outside_folds
from kernlark.prove.equivalence.tidy import Tidier
from kernlark.prove.equivalence.traits import Traits, TraitTable
from kernlark.prove.float32.formulas import Formulas
from kernlark.prove.float32.laws import commuted, float_law, holds_in_float32, negated


class _Inputs(TraitTable):
    """Anything that is computed may overflow, so only inputs and their padding are known to be numbers."""

    def _analysed(self, term: Term) -> Traits:
        if isinstance(term, Ite):
            return self(term.yes).common(self(term.no))
        is_input = term == ZERO or (isinstance(term, Read) and term.array < self._input_count)
        return Traits(is_input, is_input, is_input)


class FloatSetting(Setting):
    def __init__(self, translation: Translation, dataflow: Dataflow, deadline: Deadline) -> None:
        super().__init__(translation, dataflow, deadline)
        self.literals = Literals(())
        self.traits = _Inputs(self.literals, self.task.input_count, ())
        self.multiplies = False


class _Loops(Loops):
    """A loop is a reduction in any order, or else a chain of one operation."""

    def __call__(self, scope: Scope, read: Read, counters: Sequence[int]) -> Rewrite:
        while len(counters) > 1 and not self._ends_a_turn(scope, read, counters[0]):
            counters = counters[1:]
        with suppress(MismatchError):
            if self._setting.proves(scope, Le(Num(0), read.indices[counters[0]])):
                return self._folded(scope, read, counters)
        message = "in float32, a loop may carry only a plain running sum, product, maximum or minimum"
        raise OpenObligationError(message, self._setting.location(read.array))

    def _iteration(self, outer: Scope, family: Read, scope: Scope, inner: Sequence[int]) -> Rewrite:
        setting, array = self._setting, family.array

        def in_loop(other: int) -> bool:
            return setting.rank[other] < setting.rank[array] and array in setting.reached_from(other)

        following = laws.successor(outer, family)
        assert isinstance(following, Read)
        rewrite = self._folded(scope, following, inner).then(lambda new: self._expand(scope, new, in_loop))
        step = rewrite.after
        if not (isinstance(step, Apply2) and step.op in (Binary.SUB, Binary.MUL)):
            return super()._iteration(outer, family, scope, inner)
        if array in arrays_in(step.b):
            swapped = float_law("subSwap", step, Apply2(Binary.SUB, negated(step.b), negated(step.a)))
            rewrite = rewrite.then(commuted(step) if step.op is Binary.MUL else swapped)
            rewrite = rewrite.then(self._tidy(scope, rewrite.after))
        match rewrite.after:
            case Apply2(_, Read(total, indices) as previous, body) if total == array:
                is_apart = not any(
                    array in {other, *setting.reached_from(other)} for other in arrays_in(body)
                )
                if is_apart and setting.proves(scope, laws.all_equal(indices, family.indices)):
                    reindexed = laws.reindex(scope, previous, family.indices)
                    return rewrite.then(in_part(rewrite.after, 0, lambda _: reindexed))
        raise MismatchError


class FloatExpander(Expander):
    def __init__(
        self,
        setting: Setting,
        tidy: Tidier,
        kept: frozenset[int] = frozenset(),
        replaced: Callable[[Scope, Term], Rewrite] | None = None,
    ) -> None:
        super().__init__(setting, tidy, kept, replaced)
        self._loops = _Loops(setting, tidy, self._online, self._expanded)

    def __call__(self, scope: Scope, term: Term) -> Rewrite:
        return self._expanded(scope, term, self._is_wanted, share=True).then(
            lambda new: self._tidy(scope, new)
        )


class FloatEquater(Equater):
    def __init__(self, setting: Setting, tidy: Tidier) -> None:
        super().__init__(setting, tidy)
        self._algebra = Formulas()  # type: ignore[assignment]

    def _equated(self, scope: Scope, reference: Term, candidate: Term) -> Rewrite:
        chains = [
            part for part in outside_folds(reference) if isinstance(part, Fold) and part.op not in JOINS
        ]
        shared = self._share_chains(scope, candidate, chains) if chains else keep(candidate)
        rewrite = super()._equated(scope, reference, shared.after).then(shared.reversed())
        if not holds_in_float32(rewrite.step):
            raise MismatchError
        return rewrite

    def _share_chains(self, scope: Scope, term: Term, chains: Sequence[Fold]) -> Rewrite:
        """A fold whose order matters is the reference's if it has the same terms at the same places."""
        if not isinstance(term, Fold):
            return in_parts(scope, term, lambda inner, part: self._share_chains(inner, part, chains))
        for chain in chains:
            if (
                chain != term
                and chain.op == term.op
                and self._setting.proves(scope, Eq(term.count, chain.count))
            ):
                with suppress(MismatchError):
                    start = self(scope, chain.start, term.start)
                    body = self(scope.enter(chain.count), chain.body, term.body)
                    matched = congruence(chain, [start, body]).reversed()
                    return laws.reindex(scope, term, (chain.count,)).then(matched)
        return keep(term)
