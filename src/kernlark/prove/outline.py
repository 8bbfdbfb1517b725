"""The segments of a proved plan, by source line, for people."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kernlark.errors import Location
from kernlark.lang.index import Num
from kernlark.lang.ptx import Region, Space, Sync
from kernlark.lang.syntax import Node
from kernlark.lang.task import StepNotes, Translation
from kernlark.prove import plan
from kernlark.report.result import Segment

_WAITS = {Sync.BLOCK: "barrier of the block", Sync.WARP: "barrier of the warp"}
_VERBS = {
    plan.LoadEffect: ("read", "reads"),
    plan.StoreEffect: ("write", "writes"),
    plan.AtomicEffect: ("write", "atomically updates"),
    plan.PendEffect: ("write", "starts a copy to"),
}


def outline(translation: Translation, plans: Sequence[plan.StepPlan]) -> tuple[Segment, ...]:
    """Segments that unrolling or another launch repeats are listed once."""
    found = (
        segment
        for notes, step in zip(translation.steps, plans, strict=True)
        if notes.instructions
        for segment in _Launch(translation, notes).segments(step, 0)
    )
    return tuple(dict.fromkeys(found))


@dataclass(frozen=True)
class _Launch:
    translation: Translation
    notes: StepNotes

    def segments(self, tree: object, depth: int) -> Iterator[Segment]:
        match tree:
            case plan.Loop():
                inside = list(self.segments((tree.body, tree.back), depth + 1))
                turns = tree.count.value if isinstance(tree.count, Num) else f"up to {tree.bound}"
                ends = [self._place(tree.head.pc), self._place(tree.latch.pc)]
                places = [*(Location(part.file, part.line) for part in inside), *filter(None, ends)]
                if lines := [place.line for place in places if place.file == places[-1].file]:
                    text = f"loop of {turns} turns"
                    yield Segment(
                        self.notes.name, "loop", text, places[-1].file, min(lines), max(lines), depth
                    )
                yield from inside
            case plan.Mark(pc, _, plan.WaitEffect(sync)):
                yield from self._at(pc, "barrier", _WAITS.get(sync, "exchange between threads"), depth)
            case plan.Mark(
                pc,
                _,
                plan.LoadEffect() | plan.StoreEffect() | plan.AtomicEffect() | plan.PendEffect() as effect,
            ):
                kind, verb = _VERBS[type(effect)]
                yield from self._at(pc, kind, f"{verb} {self._array(effect.region)}", depth)
            case plan.Target():
                yield from self._at(tree.pc, "write", f"may write {self._array(tree.region)}", depth)
            case plan.Contraction():
                yield from self._at(tree.pc, "read", "matrix product", depth)
            case tuple():
                for part in tree:
                    yield from self.segments(part, depth)
            case Node() if type(tree).__module__ == plan.__name__ and not isinstance(tree, plan.Point):
                yield from self.segments(tree.children(), depth)

    def _place(self, pc: int) -> Location | None:
        return self.notes.instructions[pc].location if pc < len(self.notes.instructions) else None

    def _at(self, pc: int, kind: str, text: str, depth: int) -> Iterator[Segment]:
        if place := self._place(pc):
            yield Segment(self.notes.name, kind, text, place.file, place.line, place.line, depth)

    def _array(self, region: Region) -> str:
        if region.space is Space.GLOBAL:
            return self.translation.buffers[region.number].name
        names = self.notes.shared_names[region.number : region.number + 1]
        return f"shared {''.join(names) or 'memory'}" if region.space is Space.SHARED else "local memory"
