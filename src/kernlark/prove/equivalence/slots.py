"""Reads an array whose last index picks one of several registers, as a matrix instruction reads its operands.

The slots that one read can pick hold terms of one shape, whose indices differ. A lemma gives them as one
term over the slot, so a contraction over a fragment becomes a plain sum over the cells behind it.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, reduce

from kernlark.lang.index import And, Cond, Eq, Ix, Le, Num, Or, Var
from kernlark.lang.term import Fold, Ite, Read, Term
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.derivation import Lemma, MismatchError, Rewrite, Scope, congruence, keep
from kernlark.prove.equivalence.lemmas import Lemmas, lemma_of, use
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.spelling import Speller, samples
from kernlark.prove.equivalence.terms import arrays_in, first_variables, variables_in
from kernlark.prove.index import evaluate, variables

Expand = Callable[[Scope, Term], Rewrite]


class Slots:
    """Every rewrite here is downwards. `expand` unfolds a term as far as it goes."""

    def __init__(self, setting: Setting, speller: Speller, expand: Expand) -> None:
        self._setting = setting
        self._speller = speller
        self._expand = expand
        # Several instructions take the same fragment, and each has an array of its own.
        self._closed = Lemmas(self._closed_form)
        self._as_written = Lemmas(lambda _, arm: keep(arm))
        self._arm = cache(self._arm_lemma)
        self._family = cache(self._family_lemma)
        self._product = cache(self._product_lemma)
        self._inside_a_product = False

    def __call__(self, scope: Scope, read: Read) -> Rewrite:
        picked = tuple(sorted({evaluate(read.indices[-1], point) for point in samples(scope)}))
        return self._used(scope, self._family(read.array, picked) if picked else None, read)

    def is_product(self, array: int) -> bool:
        """The array ends a chain of contractions over slots, and no loop accumulates it."""
        setting = self._setting
        if (
            self._inside_a_product
            or not setting.is_plain(array)
            or not isinstance(term := setting.term(array), Fold)
        ):
            return False
        return any(has_slots(setting, other) for other in arrays_in(term.body)) and not any(
            map(setting.is_carried, setting.reached_from(array))
        )

    def product(self, scope: Scope, read: Read) -> Rewrite:
        """A score is used by a maximum, by a sum and by the next product. It is expanded once."""
        return self._used(scope, self._product(read.array), read)

    def _product_lemma(self, array: int) -> Lemma:
        depth, facts = self._setting.arity(array), self._setting.facts(array)
        self._inside_a_product = True
        try:
            return lemma_of(
                Scope(depth, facts, facts), self._closed_form, [Read(array, first_variables(depth))]
            )
        finally:
            self._inside_a_product = False

    def _used(self, scope: Scope, lemma: Lemma | None, read: Read) -> Rewrite:
        if not (lemma and self._setting.proves(scope, laws.all_of(lemma.equation.facts, read.indices))):
            raise MismatchError
        rewrite = use(scope, lemma, read.indices).reversed()
        return rewrite.then(self._speller.shortened(scope, rewrite.after))

    def _family_lemma(self, array: int, picked: tuple[int, ...]) -> Lemma | None:
        depth = self._setting.arity(array)
        slot = Var(depth - 1)
        facts = tuple([fact for fact in self._setting.facts(array) if slot.position not in variables(fact)])
        outer, among = Scope(depth, facts, facts), (_among(slot, picked), *facts)
        scope = Scope(depth, among, among)
        unfolded = self._setting.unfold(scope, Read(array, first_variables(depth)))
        arms = {number: _arm_at(unfolded.after, slot, number) for number in picked}
        # Expanded, the arms are often alike. But guards may simplify in a different way in each.
        for closed in (self._closed, self._as_written):
            with suppress(MismatchError):
                each = [(Eq(slot, Num(k)), closed(outer, arm).before) for k, arm in arms.items()]
                joint = self._speller.joint(scope, each)
                lemmas = {k: self._arm(closed, outer, k, arm, joint) for k, arm in arms.items()}
                break
        else:
            return None
        rewrite = unfolded.then(self._through(scope, unfolded.after, slot, picked, lemmas))
        return lemma_of(scope, lambda _: rewrite.reversed(), ())

    def _closed_form(self, scope: Scope, arm: Term) -> Rewrite:
        rewrite = self._expand(scope, arm)
        return rewrite.then(self._speller.merged(scope, rewrite.after)).reversed()

    def _arm_lemma(self, forms: Lemmas, outer: Scope, number: int, arm: Term, joint: Term) -> Lemma:
        scope = outer.assume(Eq(Var(outer.depth - 1), Num(number)))
        closed = forms.under(outer, scope, arm)
        return lemma_of(scope, lambda _: self._speller.respelt(scope, joint, closed.before).then(closed), ())

    def _through(
        self, scope: Scope, term: Term, slot: Var, picked: Sequence[int], lemmas: dict[int, Lemma]
    ) -> Rewrite:
        """Rewrites each arm that a picked slot reaches to the joint term."""
        if not _picks(term, slot):
            first = use(scope, lemmas[picked[0]], first_variables(scope.depth)).reversed()
            if len(picked) == 1:
                return first
            here = Eq(slot, Num(picked[0]))
            inside, outside = scope.of_parts(Ite(here, term, term))
            arms = [
                self._through(*side, lemmas)
                for side in ((inside, term, slot, picked[:1]), (outside, term, slot, picked[1:]))
            ]
            return laws.cases(here, *arms).then(laws.merge)
        assert isinstance(term, Ite)
        yes = [number for number in picked if _holds_at(term.condition, slot, number)]
        no = [number for number in picked if number not in yes]
        if not (yes and no):
            resolved = laws.resolve(scope, term, bool(yes))
            return resolved.then(self._through(scope, resolved.after, slot, picked, lemmas))
        each = zip(scope.of_parts(term), (term.yes, term.no), (yes, no), strict=True)
        both = congruence(term, [self._through(inner, arm, slot, some, lemmas) for inner, arm, some in each])
        return both.then(laws.merge)


def has_slots(setting: Setting, array: int) -> bool:
    if not setting.is_plain(array) or setting.arity(array) < 2:
        return False
    slot = Var(setting.arity(array) - 1)
    term = setting.term(array)
    return _picks(term, slot) and slot.position not in variables_in(_arm_at(term, slot, 0))


def _picks(term: Term, slot: Var) -> bool:
    return isinstance(term, Ite) and variables(term.condition) == {slot.position}


def _holds_at(condition: Cond, slot: Var, number: int) -> bool:
    return evaluate(condition, (*[0] * slot.position, number))


def _arm_at(term: Term, slot: Var, number: int) -> Term:
    while isinstance(term, Ite) and _picks(term, slot):
        term = term.yes if _holds_at(term.condition, slot, number) else term.no
    return term


def _among(slot: Ix, picked: Sequence[int]) -> Cond:
    within = And(Le(Num(picked[0]), slot), Le(slot, Num(picked[-1])))
    if len(picked) == picked[-1] - picked[0] + 1:
        return within
    options: list[Cond] = [Eq(slot, Num(number)) for number in picked]
    return And(within, reduce(Or, options))
