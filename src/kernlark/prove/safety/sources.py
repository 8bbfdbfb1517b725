"""Finds the store instance that a read sees: the last one to its cell before it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from kernlark.lang.index import ALWAYS, NEVER, And, Cond, Eq, IfLe, Ix, Le, Not, Num, Var, conjunction, less
from kernlark.prove.index import Affine, NoProofError, holds, simplify, simplify_cond, solve, substitute
from kernlark.prove.plan import EitherSource, Source, Stored, StoreEffect
from kernlark.prove.safety.families import Family, cell_of
from kernlark.prove.safety.sites import Site


@dataclass(frozen=True)
class Reader:
    """A writer shares the reader's first `shared` variables. `time` is None after the launch."""

    variables: int
    facts: tuple[Cond, ...]
    cell: Ix
    time: Ix | None
    shared: int


@dataclass(frozen=True)
class Candidate:
    """The last instance of one store, or of one family, that the reader sees where `condition` holds."""

    condition: Cond
    source: Source
    time: Ix


Writer = Site | Family


@dataclass(frozen=True)
class _Visible:
    """A writer at variables after the reader's, what makes the reader see it, and its time."""

    values: list[Ix]
    digits: list[Ix]
    constraints: list[Cond]
    time: Ix
    # The constraints are those for the start of the reader's vector, this many cells before.
    within: int


def _visible(reader: Reader, writer: Writer) -> _Visible:
    first = writer.members[0] if isinstance(writer, Family) else writer
    scope, shift = first.scope, reader.variables - reader.shared
    values: list[Ix] = [Var(k if k < reader.shared else k + shift) for k in range(scope.variables)]
    time, cell = substitute(scope.time.to_ix(), values), substitute(cell_of(first).to_ix(), values)
    constraints = [substitute(fact, values) for fact in scope.facts]
    digits: list[Ix] = []
    if isinstance(writer, Family):
        digits = [Var(scope.variables + shift + axis) for axis in range(len(writer.axes))]
        cell = (Affine.of(cell) + writer.cell(digits)).to_ix()
        constraints += writer.ranges(digits)
    if reader.time is not None:
        constraints.append(less(time, reader.time))
    within = _place_in_vector(reader, writer)
    wanted = (Affine.of(reader.cell) - within).to_ix() if within else reader.cell
    return _Visible(values, digits, [Eq(cell, wanted), *constraints], time, within)


def _place_in_vector(reader: Reader, writer: Writer) -> int:
    """The elements of a vector that is read as it was stored differ in one digit, and share a search."""
    if not isinstance(writer, Family) or writer.axes[0][0] != 1:
        return 0
    cell, width = Affine.of(reader.cell), writer.axes[0][1]
    steps = (
        cell.content,
        writer.base.content,
        writer.base.constant,
        *(stride for stride, _ in writer.axes[1:]),
    )
    return 0 if any(step % width for step in steps) else cell.constant % width


def _candidates(reader: Reader, writer: Writer) -> list[Candidate]:
    seen = _visible(reader, writer)
    unknowns = range(reader.variables, reader.variables + len(seen.values) + len(seen.digits) - reader.shared)
    known: list[Ix] = [Var(k) for k in range(reader.variables)]
    candidates = []
    for condition, solution in solve(reader.facts, seen.constraints, unknowns, [seen.time]):
        facts, chosen = (condition, *reader.facts), [*known, *solution]
        instance, digits = (
            tuple(simplify(substitute(value, chosen), facts) for value in part)
            for part in (seen.values, seen.digits)
        )
        digits = (Num(seen.within), *digits[1:]) if seen.within else digits
        members, axes = (writer.members, writer.axes) if isinstance(writer, Family) else ((writer,), ())
        source, time = _among(members, [count for _, count in axes], digits, instance, facts)
        candidates.append(Candidate(condition, source, time))
    return candidates


def _own_store(reader: Reader, writer: Writer) -> list[Candidate]:
    """A thread that reads back its own cell needs no inverse of the address."""
    if isinstance(writer, Family) or reader.time is None or writer.scope.variables > reader.variables:
        return []
    if cell_of(writer) != Affine.of(reader.cell):
        return []
    instance: tuple[Ix, ...] = tuple(map(Var, range(writer.scope.variables)))
    source, time = _among((writer,), (), (), instance, reader.facts)
    stored = conjunction(*writer.scope.facts, less(time, reader.time))
    return [Candidate(simplify_cond(stored, reader.facts), source, time)]


def _among(
    members: Sequence[Site],
    counts: Sequence[int],
    digits: Sequence[Ix],
    instance: tuple[Ix, ...],
    facts: tuple[Cond, ...],
    first: int = 0,
) -> tuple[Source, Ix]:
    """The member that the digits name, and its time. The last digit is at least `first`."""
    if not digits:
        (member,) = members
        assert isinstance(member.mark.effect, StoreEffect)
        time = simplify(substitute(member.scope.time.to_ix(), instance), facts)
        return Stored(member.mark.effect.array, instance), time
    if counts[-1] == 1:
        return _among(members, counts[:-1], digits[:-1], instance, facts)
    half = counts[-1] // 2
    middle, limit = len(members) // counts[-1] * half, Num(first + half - 1)
    low = partial(_among, members[:middle], [*counts[:-1], half], digits, instance, facts, first)
    high = partial(
        _among, members[middle:], [*counts[:-1], counts[-1] - half], digits, instance, facts, first + half
    )
    if (test := simplify_cond(Le(digits[-1], limit), facts)) in (ALWAYS, NEVER):
        return low() if test == ALWAYS else high()
    (yes, early), (no, late) = low(), high()
    return EitherSource(test, yes, no), IfLe(digits[-1], limit, early, late)


def _hidden(reader: Reader, writer: Writer, candidates: Sequence[Candidate]) -> bool:
    """Whether each visible instance of the writer is followed by a store that is known already."""
    seen = _visible(reader, writer)
    facts, time = [*seen.constraints, *reader.facts], seen.time
    if isinstance(writer, Family):
        last = max((member.scope.time for member in writer.members), key=lambda time: time.constant)
        time = substitute(last.to_ix(), seen.values)
    return holds(facts, NEVER) or any(
        holds(facts, less(time, known.time)) for known in candidates if known.condition == ALWAYS
    )


def find_source(
    reader: Reader, writers: Sequence[Writer], otherwise: Source | None
) -> tuple[Source | None, Cond]:
    """The source, and the condition under which it is a store. `otherwise` serves where it is not."""
    candidates: list[Candidate] = []
    for writer in reversed(writers):
        if not _hidden(reader, writer, candidates):
            try:
                candidates += _candidates(reader, writer)
            except NoProofError:
                # If this source is wrong, the goal that then fails says where.
                candidates += _own_store(reader, writer)
    cases: list[tuple[Cond, Source]] = []
    facts = reader.facts
    for position, candidate in enumerate(candidates):
        wins = _wins(facts, candidate, candidates[position + 1 :])
        if holds(facts, wins):
            return _chain(cases, candidate.source), ALWAYS
        if not holds(facts, Not(wins)):
            cases.append((wins, candidate.source))
            facts = (Not(wins), *facts)
    stored = Not(conjunction(*(Not(condition) for condition, _ in cases)))
    if otherwise is None and cases:
        otherwise = cases.pop()[1]
    return (_chain(cases, otherwise) if otherwise else None), simplify_cond(stored, reader.facts)


def _wins(facts: tuple[Cond, ...], candidate: Candidate, rivals: Sequence[Candidate]) -> Cond:
    conditions = [candidate.condition]
    for rival in rivals:
        beaten = And(rival.condition, less(candidate.time, rival.time))
        if not holds((candidate.condition, *facts), Not(beaten)):
            conditions.append(Not(beaten))
    return simplify_cond(conjunction(*conditions), facts)


def _chain(cases: Sequence[tuple[Cond, Source]], last: Source) -> Source:
    for condition, source in reversed(cases):
        last = EitherSource(condition, source, last)
    return last
