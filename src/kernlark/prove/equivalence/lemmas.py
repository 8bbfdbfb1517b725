"""States a rewrite once, as a lemma over only the variables that it mentions.

A mean, say, appears several times in a normalisation, under different folds. Each use is then one step.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from kernlark.lang.goal import Equation
from kernlark.lang.index import Cond, Ix, Num, Var
from kernlark.lang.term import Term
from kernlark.prove.equivalence.derivation import Lemma, MismatchError, Rewrite, Scope, UseLemma
from kernlark.prove.equivalence.laws import all_of
from kernlark.prove.equivalence.terms import instantiate, variables_in
from kernlark.prove.index import substitute, variables


@dataclass(frozen=True)
class Narrowed:
    """Terms and their scope with the other variables dropped. `values` leads back."""

    scope: Scope
    terms: tuple[Term, ...]
    values: tuple[Ix, ...] = field(compare=False)


def narrow(scope: Scope, terms: Sequence[Term]) -> Narrowed:
    used = {position for term in terms for position in variables_in(term) if position < scope.depth}
    # The range of a variable may depend on earlier ones. Newer ranges come first.
    for fact in scope.ranges:
        if max(variables(fact), default=-1) in used:
            used |= variables(fact)
    kept = sorted(used)
    renamed = tuple(
        [Var(kept.index(position)) if position in used else Num(0) for position in range(scope.depth)]
    )

    def relevant(facts: Sequence[Cond]) -> tuple[Cond, ...]:
        return tuple([substitute(fact, renamed) for fact in facts if variables(fact) <= used])

    inner = Scope(len(kept), relevant(scope.facts), relevant(scope.ranges))
    return Narrowed(
        inner, tuple([instantiate(term, len(kept), renamed) for term in terms]), tuple(map(Var, kept))
    )


class Lemmas:
    def __init__(self, derive: Callable[..., Rewrite]) -> None:
        """`derive(scope, *terms)` gives an upward rewrite."""
        self._derive = derive
        self._known: dict[Narrowed, Lemma | MismatchError] = {}

    def __call__(self, scope: Scope, *terms: Term) -> Rewrite:
        return self.under(scope, scope, *terms)

    def under(self, general: Scope, scope: Scope, *terms: Term) -> Rewrite:
        """The lemma has only facts of the `general` scope, and is used in one with more."""
        narrowed = narrow(general, terms)
        if narrowed not in self._known:
            try:
                self._known[narrowed] = lemma_of(narrowed.scope, self._derive, narrowed.terms)
            except MismatchError as error:
                self._known[narrowed] = error
        if isinstance(known := self._known[narrowed], MismatchError):
            raise known
        return use(scope, known, narrowed.values)


def lemma_of(scope: Scope, derive: Callable[..., Rewrite], terms: Sequence[Term]) -> Lemma:
    rewrite = derive(scope, *terms)
    return Lemma(Equation(scope.depth, scope.facts, rewrite.before, rewrite.after), rewrite.step)


def use(scope: Scope, lemma: Lemma, values: tuple[Ix, ...]) -> Rewrite:
    equation = lemma.equation
    before, after = (instantiate(side, scope.depth, values) for side in (equation.left, equation.right))
    return Rewrite(before, after, UseLemma(lemma, values, scope.goal(all_of(equation.facts, values))))
