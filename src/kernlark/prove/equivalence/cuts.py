"""Proves that a buffer between two steps holds one of the reference's arrays. Neither is then unfolded again.

So a convolution is matched once, however often the normalisation after it reads it.
"""

from collections.abc import Callable, Iterator
from itertools import product

from kernlark.errors import OpenObligationError
from kernlark.lang.index import Num, Var, in_range
from kernlark.lang.term import Read, Term
from kernlark.prove.equivalence.cover import Equate
from kernlark.prove.equivalence.derivation import Lemma, MismatchError, Rewrite, Scope, in_parts, keep
from kernlark.prove.equivalence.laws import all_of
from kernlark.prove.equivalence.lemmas import lemma_of, use
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.terms import arrays_in, has_fold, parts
from kernlark.prove.index import interval

_PATIENT_TRIES = 2


class OutOfRangeError(Exception):
    """A read was not shown to lie among the cells that the buffer's lemma covers."""

    def __init__(self, buffer: int) -> None:
        self.buffer = buffer


class Cuts:
    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._lemmas: dict[int, Lemma] = {}
        self._cells = _cells_read(setting)

    @property
    def buffers(self) -> frozenset[int]:
        return frozenset(self._lemmas)

    def find(self, derive: Callable[[bool], Equate]) -> None:
        """The argument of `derive` says whether to go beyond the cheapest attempt."""
        setting = self._setting
        results = {array for result in setting.results for array in arrays_in(result.right)}
        for buffer in sorted(self._cells.keys() - results, key=setting.rank.__getitem__):
            if buffer >= setting.first_kernel_array:
                self._find(buffer, derive)

    def _find(self, buffer: int, derive: Callable[[bool], Equate]) -> None:
        facts = (in_range(Var(0), Num(self._cells[buffer])),)
        alike = list(self._alike(buffer))
        for patient, array in [*product([False], alike), *product([True], alike[:_PATIENT_TRIES])]:
            sides = Read(array, (Var(0),)), Read(buffer, (Var(0),))
            try:
                self._lemmas[buffer] = lemma_of(Scope(1, facts, facts), derive(patient), sides)
            except MismatchError:
                continue
            except OpenObligationError:
                pass
            return

    def _alike(self, buffer: int) -> Iterator[int]:
        """The reference's arrays that the buffer may hold, the earliest first."""
        setting, cells = self._setting, self._cells
        held = [self._lemmas[other].equation.left for other in setting.reached_from(buffer) & self.buffers]
        done = {other for term in held for array in arrays_in(term) for other in self._behind(array)}
        for array in sorted(cells.keys() - done):
            if (
                array < setting.first_kernel_array
                and cells[buffer] // 2 < cells[array] <= cells[buffer]
                and self._inputs(array) == self._inputs(buffer)
                and any(map(self._reduces, self._behind(array)))
                and (self._reduces(array) if self._reduces(buffer) else self._is_bulky(buffer))
            ):
                yield array

    def _behind(self, array: int) -> frozenset[int]:
        return self._setting.reached_from(array) | {array}

    def _inputs(self, array: int) -> set[int]:
        return {
            other for other in self._setting.reached_from(array) if other < self._setting.task.input_count
        }

    def _reduces(self, array: int) -> bool:
        """Of the candidate's arrays, only a PyTorch step's has a fold in its definition."""
        return array >= self._setting.task.input_count and has_fold(self._setting.term(array))

    def _is_bulky(self, array: int) -> bool:
        """Not a statistic such as a mean, whose formula a later step may rely on."""
        readers = [other for other in self._cells if array in self._setting.reached_from(other)]
        return all(self._cells[other] < 2 * self._cells[array] for other in readers)

    def fewest(self, arrays: frozenset[int]) -> frozenset[int]:
        """The bulky reductions among these arrays of the reference, and behind them."""
        behind = arrays.union(*map(self._setting.reached_from, arrays))
        return frozenset(array for array in behind if self._reduces(array) and self._is_bulky(array))

    def operands(self, term: Term, kept: frozenset[int]) -> list[int]:
        """The reference's arrays behind the term that a reduction reads, bar those kept and behind them."""
        setting = self._setting
        hidden = frozenset(range(setting.task.input_count)).union(*map(self._behind, kept))
        behind = frozenset[int]().union(*map(self._behind, arrays_in(term))) - hidden
        read = {other for array in behind if self._reduces(array) for other in arrays_in(setting.term(array))}
        return sorted(filter(self._is_bulky, read - hidden))

    def replaced(self, scope: Scope, term: Term) -> Rewrite:
        """Rewrites the candidate's term downwards, with the reference's arrays for the buffers."""
        if arrays_in(term).isdisjoint(self._lemmas):
            return keep(term)
        if not isinstance(term, Read):
            return in_parts(scope, term, self.replaced)
        lemma = self._lemmas[term.array]
        if not self._setting.proves(scope, all_of(lemma.equation.facts, term.indices)):
            raise OutOfRangeError(term.array)
        return use(scope, lemma, term.indices).reversed()


def _cells_read(setting: Setting) -> dict[int, int]:
    """The size of each of the candidate's buffers, and how far each of the reference's arrays is read."""
    cells: dict[int, int] = {}

    def visit(scope: Scope, term: Term) -> None:
        if isinstance(term, Read) and term.array >= setting.task.input_count:
            last = interval(term.indices[0], scope.facts)[1]
            cells[term.array] = max(cells.get(term.array, 0), (last or 0) + 1)
        for inner, part in zip(scope.of_parts(term), parts(term), strict=True):
            visit(inner, part)

    for result in setting.results:
        visit(Scope(result.variables, result.facts, result.facts), result.left)
    for array in reversed(range(setting.task.input_count, setting.first_kernel_array)):
        if array in cells:
            visit(Scope(0, (), ()).enter(Num(cells[array])), setting.term(array))
    cells = {array: count for array, count in cells.items() if array < setting.first_kernel_array}
    for equation in setting.dataflow.equations:
        match equation.left, equation.facts:
            case Read(array, (Var(0),)), (fact,) if (
                array >= setting.first_kernel_array and array in setting.rank
            ):
                if (last := interval(Var(0), (fact,))[1]) is not None:
                    cells[array] = last + 1
    return cells
