"""Shows that the start of a maximum or a minimum does not change it."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from kernlark.lang.index import Ix, Not, Num, in_range
from kernlark.lang.reading import infinity_bits, magnitude
from kernlark.lang.task import Buffer
from kernlark.lang.term import Apply2, Binary, Fold, Ite, Literal, Read, Term
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.cover import Equate
from kernlark.prove.equivalence.derivation import MismatchError, Rewrite, Scope, congruence, in_part, keep
from kernlark.prove.equivalence.locate import Locator
from kernlark.prove.equivalence.pieces import Leaf
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.terms import body_at
from kernlark.prove.equivalence.tidy import Tidier

# How many terms of a padded window to try, in search of one that is inside.
_WITNESSES = 128


@dataclass(frozen=True)
class Starts:
    setting: Setting
    tidy: Tidier
    equate: Equate

    def __call__(self, scope: Scope, fold: Fold, start: Term) -> Rewrite:
        """Rewrites the fold upwards to `fold op start`. The start is a term of it, or beyond all inputs."""
        if fold.op not in (Binary.MAX, Binary.MIN):
            raise MismatchError
        if isinstance(start, Literal):
            cell = fold.body.yes if isinstance(fold.body, Ite) else fold.body
            if not is_beyond(self.setting, fold.op, start, cell):
                raise MismatchError
            count = min(fold.count.value, _WITNESSES) if isinstance(fold.count, Num) else 1
            return self._by_witness(scope, fold, start, list(map(Num, range(count))))
        leaf = Locator(fold, scope.depth).piece(scope, start)
        if not isinstance(leaf, Leaf):
            raise MismatchError
        repeated = self._repeated(scope, fold, leaf.index)
        rewrite = repeated.then(in_part(repeated.after, 0, lambda term: self.equate(scope, term, start)))
        return rewrite.then(laws.regroup(fold.op, rewrite.after, Apply2(fold.op, fold, start)))

    def _repeated(self, scope: Scope, fold: Fold, index: Ix) -> Rewrite:
        if not self.setting.proves(scope, in_range(index, fold.count)):
            raise MismatchError
        rewrite = laws.repeat(scope, fold, index)
        return rewrite.then(in_part(rewrite.after, 0, lambda term: self.tidy(scope, term)))

    def _by_witness(self, scope: Scope, fold: Fold, start: Literal, indices: Sequence[Ix]) -> Rewrite:
        """Needs a term that reads an input. Where no one index always does, splits into cases."""
        guarded = []
        for index in indices:
            match self.tidy(scope, body_at(fold.body, scope.depth, index)).after:
                case Read() as cell:
                    return self._bounded(fold, start, self._repeated(scope, fold, index), cell)
                case Ite(condition):
                    guarded.append((index, condition))
        if not guarded:
            raise MismatchError
        index, condition = guarded.pop(len(guarded) // 2)
        inside = self._by_witness(scope.assume(condition), fold, start, [index] if len(indices) > 1 else [])
        outside = self._by_witness(scope.assume(Not(condition)), fold, start, [other for other, _ in guarded])
        return laws.cases(condition, inside, outside).then(laws.merge)

    def _bounded(self, fold: Fold, start: Literal, repeated: Rewrite, cell: Read) -> Rewrite:
        op = fold.op
        bounded = laws.in_range_of_format(op, start, cell)
        rewrite = repeated.then(congruence(repeated.after, (bounded, keep(fold))))
        rewrite = rewrite.then(laws.regroup(op, rewrite.after, Apply2(op, repeated.after, start)))
        return rewrite.then(congruence(rewrite.after, (repeated.reversed(), keep(start))))


def largest_in(buffer: Buffer) -> Fraction:
    """A bound on the size of an input's cells."""
    if buffer.format.is_integer:
        return Fraction(buffer.least + buffer.spread)
    return magnitude(buffer.format, infinity_bits(buffer.format) - 1)


def is_beyond(setting: Setting, op: Binary, literal: Literal, cell: Term) -> bool:
    """The term is a cell of an input, and the literal is at or past the end of that input's range."""
    if not (isinstance(cell, Read) and cell.array < setting.task.input_count):
        return False
    value, largest = setting.literals.value(literal), largest_in(setting.task.buffers[cell.array])
    return isinstance(value, Fraction) and (-value if op == Binary.MAX else value) >= largest
