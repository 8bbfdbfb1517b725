"""The arrays of the reference and of the candidate, as in `Check/Equivalence/Setting.lean`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache

from kernlark.deadline import Deadline
from kernlark.errors import Location, OpenObligationError
from kernlark.lang.goal import Equation, Goal
from kernlark.lang.index import And, Cond, Ix, Le, Not, Num, Sub, Var
from kernlark.lang.syntax import Apply, Name, Node
from kernlark.lang.task import Translation
from kernlark.lang.term import Apply2, Binary, Fold, Ite, Read, Term, Undefined
from kernlark.prove.dataflow import Dataflow
from kernlark.prove.equivalence.derivation import Rewrite, Scope, congruence, in_part, keep
from kernlark.prove.equivalence.laws import law
from kernlark.prove.equivalence.literals import Literals, choose_readings
from kernlark.prove.equivalence.peaks import Peak
from kernlark.prove.equivalence.terms import arrays_in, first_variables, instantiate, parts, subterms, weaken
from kernlark.prove.equivalence.traits import TraitTable
from kernlark.prove.index import Affine, prove, variables


class Setting:
    def __init__(self, translation: Translation, dataflow: Dataflow, deadline: Deadline) -> None:
        self.translation = translation
        self.task = task = translation.task
        self.dataflow = dataflow
        self.deadline = deadline
        self.first_kernel_array = task.input_count + len(task.reference)
        definitions = dataflow.equations[: len(dataflow.equations) - len(task.results)]
        self.results = dataflow.equations[len(definitions) :]
        self._positions: dict[int, list[int]] = defaultdict(list)
        self.repeats: list[Equation] = []
        """Further equations for cells that are defined already. They need derivations, as results do."""
        self.demands: list[Equation] = []
        """That integer data is within the bounds of a lookup."""
        for position, equation in enumerate(definitions):
            if not isinstance(equation.left, Read):
                self.demands.append(equation)
                continue
            earlier = self._positions[equation.left.array]
            if any(definitions[other].left == equation.left for other in earlier):
                self.repeats.append(equation)
            else:
                earlier.append(position)

        self._ghosts: dict[Term, int] = {}
        self._origins: dict[int, int] = {}
        self.numbers: set[int] = set()
        """Ghosts that hold numbers, of which a proof needs to know no more."""
        self.peaks: dict[int, Peak] = {}
        """The running maxima whose rescaled sums are followed, by the ghost for each one's next value."""
        self.term = cache(self._term)
        self._own_values = cache(self._values_of_others)
        self.rank: dict[int, float] = {}
        """Arrays that the results depend on. Each ranks above those it reads, bar the heads of its loops."""
        claims = (*self.results, *self.repeats, *self.demands)
        self._first_ghost = max([self.first_kernel_array, *self._positions, *_arrays_read(dataflow)]) + 1
        self._heads = self._loop_heads()
        self._rank_from([side for claim in claims for side in (claim.left, claim.right)], set())
        used = [array for array in self.rank if array >= task.input_count]
        reference = [self.term(array) for array in used if array < self.first_kernel_array]
        candidate = [self.term(array) for array in used if array >= self.first_kernel_array]
        self.literals = Literals(choose_readings(reference, candidate))
        self.traits = TraitTable(self.literals, task.input_count, task.reference)
        self.reached_from = cache(self._reached_from)
        self.multiplies = any(
            isinstance(part, Fold) and part.op == Binary.MUL for term in reference for part in subterms(term)
        )
        """The reference has a running product, so a product may be a reduction and not a formula."""

    def _term(self, array: int) -> Term:
        if array < self.first_kernel_array:
            return self.task.reference[array - self.task.input_count]
        if array >= self._first_ghost:
            return list(self._ghosts)[array - self._first_ghost]
        match [self.dataflow.equations[position] for position in self._positions.get(array, ())]:
            case [equation]:
                return equation.right
            case [first, following]:
                depth = first.variables
                previous = (*first_variables(depth), Sub(Var(depth), Num(1)))
                later = instantiate(following.right, depth + 1, previous)
                return Ite(Le(Var(depth), Num(0)), weaken(first.right, depth), later)
        return Undefined()

    def _rank_from(self, terms: list[Term], entered: set[int]) -> None:
        for array in sorted({array for term in terms for array in arrays_in(term)}):
            heads = [] if array in entered else self._heads.get(array, [])
            for first in (*(heads[:1] if entered.isdisjoint(heads) else ()), array):
                if first not in entered:
                    entered.add(first)
                    if first >= self.task.input_count:
                        self._rank_from([self.term(first)], entered)
                    self.rank[first] = len(self.rank)

    def _loop_heads(self) -> Mapping[int, list[int]]:
        """For an array on the cycle of a value that a loop around it carries: the arrays of such values."""
        reads = {array: arrays_in(self.term(array)) for array in self._positions}
        readers = defaultdict(set)
        for array, others in reads.items():
            for other in others:
                readers[other].add(array)
        heads = defaultdict(list)
        for head in filter(self.is_carried, sorted(reads)):
            for array in _closure(head, reads) & _closure(head, readers):
                if self.arity(head) + self.is_carried(array) <= self.arity(array):
                    heads[array].append(head)
        return heads

    def _reached_from(self, array: int) -> frozenset[int]:
        """The arrays that this one reads, directly or through others of lower rank."""
        if array < self.task.input_count:
            return frozenset()
        if array in self._origins:
            return self.reached_from(self._origins[array])
        direct = arrays_in(self.term(array))
        return direct.union(
            *[self.reached_from(other) for other in direct if self.rank[other] < self.rank[array]]
        )

    def ghost(self, term: Term, origin: int) -> int:
        """An array of the proof's own with this definition. It is expanded in the place of `origin`."""
        if term not in self._ghosts:
            self._ghosts[term] = array = self._first_ghost + len(self._ghosts)
            self._origins[array], self.rank[array] = origin, self.rank[origin]
        return self._ghosts[term]

    def _defined(self, term: Term, rank: float) -> int:
        array = self._ghosts.setdefault(term, self._first_ghost + len(self._ghosts))
        self.rank[array] = rank
        return array

    def number(self, term: Term) -> int:
        """A ghost with this definition, whose traits are known. It is not expanded."""
        array = self._defined(term, len(self.rank))
        self.numbers.add(array)
        self.traits.ghosts[array] = term
        return array

    def running_maxima(self) -> dict[int, list[int]]:
        """Each maximum that a loop carries, with the other values of that loop that depend on it."""
        carried = [array for array in self.rank if self.is_carried(array)]
        return {
            array: [
                other
                for other in carried
                if other != array
                and self.arity(other) == self.arity(array)
                and array in self.reached_from(other)
            ]
            for array in carried
            if self._is_maximum(self._next_value(array)) and self._is_used_midway(array)
        }

    def _is_used_midway(self, array: int) -> bool:
        """Something other than its own update reads the carried value within the loop."""
        turn = Var(self.arity(array) - 1)
        return any(
            isinstance(part, Read) and part.array == array and part.indices[-1] == turn
            for other in self._positions.keys() - self.reached_from(array)
            for position in self._positions[other]
            if array in arrays_in(term := self.dataflow.equations[position].right)
            for part in subterms(term)
        )

    def _is_maximum(self, term: Term) -> bool:
        if isinstance(term, Read) and self.is_carried(term.array):
            term = self._next_value(term.array)
        return isinstance(term, Apply2 | Fold) and term.op == Binary.MAX

    def _next_value(self, array: int) -> Term:
        term, own = self._last_equation(array).right, first_variables(self.arity(array))
        while (
            isinstance(term, Read) and term.indices == own and len(self._positions.get(term.array, ())) == 1
        ):
            term = self.term(term.array)
        return term

    def follow_peak(self, running: int) -> None:
        """From now on, unfolding gives the next value of this running maximum as a read of a ghost."""
        term = self._next_value(running)
        latest = self._defined(term, self.rank[running] - 0.5)
        self.peaks[latest] = Peak(running, latest, term, self.arity(running))

    def _last_equation(self, array: int) -> Equation:
        return self.dataflow.equations[self._positions[array][-1]]

    def arity(self, array: int) -> int:
        return self._last_equation(array).variables

    def turn_facts(self, array: int) -> tuple[Cond, ...]:
        """What holds in every turn of the loop that carries the array, the last included."""
        counter = Var(self.arity(array) - 1)

        def holds_throughout(fact: Cond) -> bool:
            match fact:
                case And(Le(Num(0), low), Not(Le(_, high))) if low == high == counter:
                    return True
            return counter.position not in variables(fact)

        return tuple(filter(holds_throughout, self._last_equation(array).facts))

    def origin(self, array: int) -> int:
        """The array itself, unless it is a ghost."""
        return self._origins.get(array, array)

    def is_plain(self, array: int) -> bool:
        return len(self._positions.get(array, ())) == 1 and array not in self.reached_from(array)

    def is_carried(self, array: int) -> bool:
        return len(self._positions.get(array, ())) == 2

    def earlier_turns(self, array: int) -> dict[int, tuple[Ix, ...]]:
        """For each loop that defines the array, by its counter's position: the cell of the turn before.

        A sum that nested loops keep in memory has several. The outermost comes first.
        """
        array = self.origin(array)
        if array not in self.reached_from(array):
            return {}
        if self.is_carried(array):
            depth = self.dataflow.equations[self._positions[array][0]].variables
            return {depth: (*first_variables(depth), Sub(Var(depth), Num(1)))}
        turns: dict[int, tuple[Ix, ...]] = {}
        for read in subterms(self.term(array)):
            if isinstance(read, Read) and read.array == array:
                for position, index in enumerate(read.indices):
                    if Affine.of(index) == Affine.var(position) - 1:
                        turns.setdefault(position, read.indices)
                        break
        if not turns:
            raise OpenObligationError("a value is carried round a loop through memory", self.location(array))
        return dict(sorted(turns.items()))

    def facts(self, array: int) -> tuple[Cond, ...]:
        """What holds of the indices of every cell that the kernel computes."""
        return self.dataflow.equations[self._positions[array][0]].facts

    def location(self, array: int) -> Location | None:
        positions = self._positions.get(self.origin(array))
        return self.dataflow.locations[positions[-1]] if positions else None

    def unfold(self, scope: Scope, read: Read) -> Rewrite:
        rewrite = self.as_written(scope, read)
        return rewrite.then(self._refolded(scope, read, self.term(read.array), rewrite.after))

    def as_written(self, scope: Scope, read: Read) -> Rewrite:
        return law("unfold", read, instantiate(self.term(read.array), scope.depth, read.indices))

    def _refolded(self, scope: Scope, read: Read, written: Term, instance: Term) -> Rewrite:
        """A thread reads another's value from an array, but has its own in a register, as in a shuffle.

        This turns its own value into a read of that array too, so that the two can be merged.
        """
        for peak in self.peaks.values():
            is_itself = read.array == peak.latest and written is self.term(read.array)
            if not is_itself and (cell := peak.indices(scope.depth, instance)):
                return self.as_written(scope, Read(peak.latest, cell)).reversed()
        if own := self._own_values(read.array).get(written):
            return self.as_written(scope, Read(own.array, read.indices[: len(own.indices)])).reversed()
        if not (self._own_values(read.array) or self.peaks):
            return keep(instance)
        if isinstance(written, Fold):
            return in_part(instance, 0, lambda start: self._refolded(scope, read, written.start, start))
        return congruence(
            instance,
            [
                self._refolded(scope, read, *pair)
                for pair in zip(parts(written), parts(instance), strict=True)
            ],
        )

    def _values_of_others(self, array: int) -> dict[Term, Read]:
        found = {}
        if array in self.peaks or len(self._positions.get(array, ())) == 1:
            depth = self.peaks[array].arity if array in self.peaks else self.arity(array)
            for other in arrays_in(self.term(array)) - {array}:
                if len(positions := self._positions.get(other, [])) == 1:
                    equation = self.dataflow.equations[positions[0]]
                    if equation.variables <= depth and arrays_in(equation.right):
                        found[equation.right] = Read(other, first_variables(equation.variables))
        return found

    def proves(self, scope: Scope, claim: Cond) -> bool:
        """A patient search, for a goal that a derivation needs."""
        try:
            prove(scope.goal(claim), self.deadline)
        except OpenObligationError:
            return False
        return True

    def definitions(self) -> tuple[Node, ...]:
        last = max([*self._positions, *self._ghosts.values()], default=0)
        return tuple(map(self._definition, range(self.first_kernel_array, last + 1)))

    def _definition(self, array: int) -> Node:
        if array >= self._first_ghost:
            return Apply("Definition.ghost", (self.term(array),))
        match self._positions.get(array):
            case [position]:
                return Apply("Definition.plain", (position,))
            case [first, following]:
                counter = Var(self.dataflow.equations[first].variables)
                counting = Goal(self.dataflow.equations[following].facts, Le(Num(0), counter))
                return Apply("Definition.carried", (first, following, counting))
        return Name("Definition.missing")


def _arrays_read(dataflow: Dataflow) -> frozenset[int]:
    return frozenset[int]().union(*[arrays_in(equation.right) for equation in dataflow.equations])


def _closure(start: int, edges: Mapping[int, Iterable[int]]) -> set[int]:
    found: set[int] = set()
    pending = [start]
    while pending:
        new = set(edges.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found
