"""Proves that the pieces of a candidate's reduction hold each term of the reference's fold once."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from kernlark.lang.index import ALWAYS, Cond, Eq, Le, Not, Var, in_range
from kernlark.lang.term import Apply2, Fold, Ite, Term
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.derivation import MismatchError, Rewrite, Scope, congruence, in_part, keep
from kernlark.prove.equivalence.owners import membership, owner
from kernlark.prove.equivalence.pieces import INDEX, Choice, Leaf, Loop, Piece, Union, extent
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.terms import UNITS, parts, rebind
from kernlark.prove.equivalence.tidy import Tidier

Equate = Callable[[Scope, Term, Term], Rewrite]


class CoverageError(MismatchError):
    """The candidate's reduction leaves out a term, or takes one twice."""


class Coverer:
    def __init__(self, setting: Setting, tidy: Tidier, equate: Equate) -> None:
        self._setting = setting
        self._tidy = tidy
        self._equate = equate

    def __call__(self, scope: Scope, fold: Fold, piece: Piece) -> Rewrite:
        """Rewrites the fold upwards to the piece's term."""
        unit = UNITS[fold.op]
        if isinstance(fold.body, Ite) and fold.body.no == unit:
            return self._cover(scope, fold, piece)
        guard = laws.resolve(scope.enter(fold.count), Ite(ALWAYS, fold.body, unit), True).reversed()
        guarded = congruence(fold, (keep(unit), guard))
        return guarded.then(self._cover(scope, guarded.after, piece))

    def _cover(self, scope: Scope, part: Term, piece: Piece) -> Rewrite:
        assert isinstance(part, Fold)
        match piece:
            case Leaf(term, _, index, _):
                self._require(laws.members(scope, part), Eq(Var(scope.depth), index))
                rewrite = laws.single(scope, part, index).then(lambda new: self._resolved(scope, new))
                return rewrite.then(self._equate(scope, rewrite.after, term))
            case Choice(term, yes, no):
                arms = [
                    self._cover(inner, part, arm)
                    for inner, arm in zip(scope.of_parts(term), (yes, no), strict=True)
                ]
                return laws.cases(term.condition, *arms)
            case Loop(term, _, body):
                iteration = rebind(owner(piece), {INDEX: Var(scope.depth)})
                self._require(laws.members(scope, part), in_range(iteration, term.count))
                rewrite = laws.group(scope, part, term.count, iteration)
                inner = scope.enter(term.count)
                return rewrite.then(in_part(rewrite.after, 1, lambda owned: self._cover(inner, owned, body)))
            case Union(_, ()):
                return self._empty(scope, part)
            case Union(term, pieces):
                rewrite = self._divide(scope, part, *_ordered(scope, pieces))
                return rewrite.then(laws.regroup(part.op, rewrite.after, term))

    def _resolved(self, scope: Scope, term: Term) -> Rewrite:
        assert isinstance(term, Ite)
        if self._setting.proves(scope, term.condition):
            return laws.resolve(scope, term, True).then(lambda new: self._tidy(scope, new))
        return self._tidy(scope, term)

    def _empty(self, scope: Scope, part: Fold) -> Rewrite:
        body = laws.guard_of(part)
        inner = scope.enter(part.count)
        if self._setting.proves(inner, Not(body.condition)):
            rewrite = laws.resolve(inner, body, False)
        elif (rewrite := self._tidy(inner, body)).after != part.start:
            raise CoverageError
        emptied = congruence(part, (keep(part.start), rewrite))
        return emptied.then(laws.fold_law("vanish", emptied.after, part.start))

    def _divide(
        self, scope: Scope, part: Term, pieces: Sequence[Piece], cuts: Sequence[Cond] | None
    ) -> Rewrite:
        """With `cuts`, the pieces up to each lie on its true side. Without, they interleave."""
        assert isinstance(part, Fold)
        if len(pieces) == 1:
            return self._cover(scope, part, pieces[0])
        middle = len(pieces) // 2 if cuts else 1
        left = cuts[middle - 1] if cuts else membership(pieces[0])
        rewrite = laws.partition(part, rebind(left, {INDEX: Var(scope.depth)}))
        assert isinstance(rewrite.after, Apply2)
        first, second = parts(rewrite.after)
        halves = (
            self._divide(scope, first, pieces[:middle], cuts and cuts[: middle - 1]),
            self._divide(scope, second, pieces[middle:], cuts and cuts[middle:]),
        )
        return rewrite.then(congruence(rewrite.after, halves))

    def _require(self, scope: Scope, claim: Cond) -> None:
        if not self._setting.proves(scope, claim):
            raise CoverageError


def _ordered(scope: Scope, pieces: Sequence[Piece]) -> tuple[Sequence[Piece], Sequence[Cond] | None]:
    """Sorts pieces that hold separate intervals, which short conditions then tell apart."""
    spans = [(span, piece) for piece in pieces if (span := extent(scope, piece))]
    if len(spans) == len(pieces):
        spans.sort(key=lambda entry: entry[0][0].constant)
        gaps = [later[0] - earlier[1] for (earlier, _), (later, _) in pairwise(spans)]
        if all(gap.is_constant and gap.constant > 0 for gap in gaps):
            return [piece for _, piece in spans], [Le(Var(INDEX), span[1].to_ix()) for span, _ in spans[:-1]]
    return sorted(pieces, key=lambda piece: isinstance(piece, Loop)), None
