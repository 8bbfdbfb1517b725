"""Takes the stores of an unrolled loop, such as a register tile's, for one store with more variables.

The cell tells which member stores it. So one search finds a source among them all, and dyes spare
them the goals that they would owe each other in pairs.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kernlark.lang.index import Cond, Eq, Ix, Num, Var, in_range
from kernlark.prove.index import Affine, holds, substitute
from kernlark.prove.index.inversion import forced_values
from kernlark.prove.plan import Dyed, StoreEffect
from kernlark.prove.safety.sites import Site

_FEWEST_MEMBERS = 4


@dataclass(frozen=True)
class Family:
    """A member's cell is `base` and a digit times a stride for each axis. `digits` are functions of it.

    The members are in the order of their cells, so the first axis counts fastest.
    """

    members: tuple[Site, ...]
    base: Affine
    axes: tuple[tuple[int, int], ...]
    """Each stride and count."""
    digits: tuple[Ix, ...]

    @property
    def number(self) -> Ix:
        """Which member stores a cell, if any does."""
        total, weight = Affine(), 1
        for digit, (_, count) in zip(self.digits, self.axes, strict=True):
            total, weight = total + Affine.of(digit) * weight, weight * count
        return total.to_ix()

    def cell(self, digits: Sequence[Ix]) -> Affine:
        """What the digits add to the base."""
        return Affine.sum(
            (Affine.of(digit), stride) for digit, (stride, _) in zip(digits, self.axes, strict=True)
        )

    def ranges(self, digits: Sequence[Ix]) -> list[Cond]:
        return [in_range(digit, Num(count)) for digit, (_, count) in zip(digits, self.axes, strict=True)]

    def dyes(self) -> dict[Site, Dyed]:
        return {member: Dyed(self.number, colour) for colour, member in enumerate(self.members)}


def cell_of(store: Site) -> Affine:
    assert isinstance(store.mark.effect, StoreEffect)
    return Affine.of(store.mark.effect.cell)


def in_families(stores: Sequence[Site], reads: Sequence[Site]) -> list[Site | Family]:
    """In program order. A family has none of the `reads`, which are of the same array, amid its members."""
    groups: dict[object, list[Site]] = defaultdict(list)
    for store in stores:
        scope, cell = store.scope, cell_of(store)
        before = sum(read.scope.time.constant < scope.time.constant for read in reads)
        groups[scope.variables, scope.facts, scope.time.terms, cell.terms, before].append(store)
    found: list[Site | Family] = []
    for members in groups.values():
        family = _family(sorted(members, key=lambda store: cell_of(store).constant))
        found += [family] if family else members
    return sorted(
        found, key=lambda one: (one.members[0] if isinstance(one, Family) else one).scope.time.constant
    )


def _family(members: Sequence[Site]) -> Family | None:
    base, scope = cell_of(members[0]), members[0].scope
    axes = _axes([cell_of(member).constant - base.constant for member in members])
    if len(members) < _FEWEST_MEMBERS or axes is None:
        return None
    # Variable 0 is the cell. The store's variables follow, and then the digits.
    values = [Var(1 + position) for position in range(scope.variables)]
    digits = [Var(1 + scope.variables + axis) for axis in range(len(axes))]
    outline = Family(tuple(members), base, axes, ())
    cell = Affine.of(substitute(base.to_ix(), values)) + outline.cell(digits)
    constraints = [Eq(cell.to_ix(), Var(0)), *outline.ranges(digits)]
    constraints += [substitute(fact, values) for fact in scope.facts]
    forced: Mapping[object, Affine] = dict(
        forced_values(
            (), constraints, frozenset(variable.position for variable in (*values, *digits))
        ).items()
    )
    if any(digit not in forced for digit in digits):
        return None
    family = Family(tuple(members), base, axes, tuple(forced[digit].to_ix() for digit in digits))
    told = (substitute(family.number, [cell_of(member).to_ix()]) for member in members)
    return family if all(holds(scope.facts, Eq(index, Num(n))) for n, index in enumerate(told)) else None


def _axes(offsets: list[int]) -> tuple[tuple[int, int], ...] | None:
    """The strides and counts that give these offsets, which ascend from zero."""
    axes = []
    while len(offsets) > 1:
        stride = offsets[1]
        run = next((k for k, offset in enumerate(offsets) if offset != k * stride), len(offsets))
        counts = (
            count for count in range(run, 1, -1) if offsets == _repeated(offsets[::count], stride, count)
        )
        if not stride or (count := next(counts, None)) is None:
            return None
        axes.append((stride, count))
        offsets = offsets[::count]
    return tuple(axes)


def _repeated(starts: list[int], stride: int, count: int) -> list[int]:
    return [start + k * stride for start in starts for k in range(count)]
