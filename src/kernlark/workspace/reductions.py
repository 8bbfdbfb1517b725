"""Names the reductions that a goal repeats, such as the mean in a normalisation."""

from collections import Counter

from kernlark.lang.index import Num
from kernlark.lang.term import Binary, Fold, Term
from kernlark.prove.equivalence.terms import first_variables, instantiate, parts, variables_in

_WORDS = {Binary.ADD: "sum", Binary.MUL: "product", Binary.MAX: "greatest", Binary.MIN: "least"}


class Reductions:
    """`named` has each one over the claim's `depth` variables, after those that it holds."""

    def __init__(self, sides: tuple[Term, ...], depth: int) -> None:
        self._depth = depth
        self._uses: Counter[Fold] = Counter()
        self._order: list[Fold] = []
        for side in sides:
            self._visit(side, depth)
        repeated = [fold for fold in self._order if self._uses[fold] > 1]
        self.named = {fold: f"{_WORDS.get(fold.op, 'fold')}{k}" for k, fold in enumerate(repeated, 1)}

    def name_of(self, term: Term, depth: int) -> str | None:
        return self.named.get(fold) if (fold := self._outside(term, depth)) else None

    def _outside(self, term: Term, depth: int) -> Fold | None:
        """The fold as it reads outside all others, if it uses none of their indices."""
        if not isinstance(term, Fold) or not variables_in(term).isdisjoint(range(self._depth, depth)):
            return None
        moved = instantiate(
            term, self._depth, (*first_variables(self._depth), *[Num(0)] * (depth - self._depth))
        )
        assert isinstance(moved, Fold)
        return moved

    def _visit(self, term: Term, depth: int) -> None:
        if fold := self._outside(term, depth):
            self._uses[fold] += 1
            if self._uses[fold] > 1:
                return
        for position, part in enumerate(parts(term)):
            self._visit(part, depth + position * isinstance(term, Fold))
        self._order += [fold] if fold else []
