"""The user's names for cells, threads and lines."""

import re
from collections.abc import Sequence
from math import prod

from kernlark.capture.trace import Trace, View
from kernlark.errors import Location
from kernlark.lang.ptx import Dim3, Launch, Region, Space
from kernlark.lang.task import LaunchStep, Translation
from kernlark.options.projections import Projection
from kernlark.prove.index import evaluate
from kernlark.refute.findings import Event
from kernlark.refute.requests import ThreadId
from kernlark.report.result import SourceLine
from kernlark.translate.host.matching import match
from kernlark.translate.host.storages import memory_order, views_in


class Names:
    def __init__(
        self,
        translation: Translation,
        reference: Trace,
        candidate: Trace,
        source: str,
        projections: Sequence[Projection] = (),
    ) -> None:
        self.projections = {projection.buffer: projection for projection in projections}
        self.translation = translation
        self.task = translation.task
        self.reference, self.candidate = reference, candidate
        self.matching = match(reference, candidate)
        self.outputs = list(views_in(candidate.outputs))
        self._source = source
        # Each variant has a result for each output, and then one for each of the caller's tensors.
        self._result_views = [
            *self.outputs,
            *(tensor.view for tensor in self.matching.given),
        ] * translation.variants
        self._views = {
            **{
                result.buffer: view
                for result, view in zip(self.task.results, self._result_views, strict=False)
            },
            **{buffer: tensor.view for buffer, tensor in enumerate(self.matching.given)},
        }

    def launch(self, step: int) -> Launch:
        found = self.task.steps[step]
        assert isinstance(found, LaunchStep)
        return found.launch

    def kernel(self, step: int) -> str:
        return self.translation.steps[step].name

    def line(self, step: int, pc: int | None, note: str) -> tuple[SourceLine, ...]:
        """The line of an instruction, or else of its step. The recorder fills in the text."""
        notes = self.translation.steps[step]
        return source_line((None if pc is None else notes.instructions[pc].location) or notes.location, note)

    def thread(self, step: int, id: ThreadId, with_block: bool = False) -> str:
        launch = self.launch(step)
        thread = f"{'lane' if launch.wide else 'thread'} {_point(id.thread, launch.block)}"
        return f"{thread} of {self.block(step, id.block)}" if with_block else thread

    def warp(self, step: int, id: ThreadId) -> int:
        extent = self.launch(step).block
        return (id.thread.x + (id.thread.y + id.thread.z * extent.y) * extent.x) // self.launch(
            step
        ).warp_size

    def block(self, step: int, block: Dim3) -> str:
        launch = self.launch(step)
        return f"{'program' if launch.wide else 'block'} {_point(block, launch.grid)}"

    def array(self, step: int, region: Region) -> str:
        if region.space is Space.GLOBAL:
            return self.translation.buffers[region.number].name
        if region.space is Space.LOCAL:
            return "local memory"
        return self.translation.steps[step].shared_names[region.number]

    def size(self, step: int, region: Region) -> int:
        """In bytes."""
        if region.space is Space.GLOBAL:
            buffer = self.task.buffers[region.number]
            return buffer.cells * buffer.format.bytes
        launch = self.launch(step)
        return (launch.shared if region.space is Space.SHARED else launch.locals)[region.number]

    def element_bytes(self, event: Event) -> int:
        is_global = event.region.space is Space.GLOBAL
        return self.task.buffers[event.region.number].format.bytes if is_global else event.size

    def accessed(self, step: int, event: Event) -> str:
        """An element within its array, such as `x[3, 1]` or `tile[0][1]`."""
        element = event.offset // self.element_bytes(event)
        if event.region.space is Space.GLOBAL:
            return self.cell(event.region.number, element)
        name = self.array(step, event.region)
        lines = self.line(step, event.pc, "")
        above = "\n".join(self._source.split("\n")[: lines[0].line]) if lines else ""
        shape = _declared_shape(name, above, self.size(step, event.region) // event.size)
        return name + "".join(f"[{index}]" for index in _unflatten(element, shape))

    def cell(self, buffer: int, cell: int) -> str:
        name, view = self.translation.buffers[buffer].name, self._views.get(buffer)
        index = None if view is None else _index_in(view, cell)
        return f"element {cell} of {name}" if index is None else _subscripted(name, index)

    def result_cell(self, result: int, position: int) -> tuple[str, tuple[int, ...] | None]:
        """A result's cell, and its index in the result's tensor if it lies in that."""
        cell = evaluate(self.task.results[result].cell, [position])
        name = self.translation.results[result].name
        index = _index_in(self._result_views[result], cell)
        return f"element {cell} of {name}" if index is None else _subscripted(name, index), index


def source_line(location: Location | None, note: str) -> tuple[SourceLine, ...]:
    return (SourceLine(location.file, location.line, "", note),) if location else ()


def _subscripted(name: str, index: Sequence[int]) -> str:
    return f"{name}{list(index)}" if index else name


def _point(point: Dim3, extent: Dim3) -> str:
    used = 3 if extent.z > 1 else 2 if extent.y > 1 else 1
    return str(point.x if used == 1 else point.children()[:used])


def _index_in(view: View, cell: int) -> tuple[int, ...] | None:
    index, rest = [0] * len(view.shape), cell - view.offset
    for dim in memory_order(view):
        if view.shape[dim] > 1 and view.strides[dim]:
            index[dim], rest = divmod(rest, view.strides[dim])
    inside = all(0 <= i < size for i, size in zip(index, view.shape, strict=True))
    return tuple(index) if inside and rest == 0 else None


def _unflatten(element: int, shape: Sequence[int]) -> list[int]:
    return [element // prod(shape[dim + 1 :]) % size for dim, size in enumerate(shape)]


def _declared_shape(name: str, source: str, elements: int) -> Sequence[int]:
    """PTX keeps only an array's size. The last declaration gives its dimensions, if they multiply to that."""
    for brackets in re.findall(rf"__shared__[^;]*\b{re.escape(name)}\s*((?:\[[^][;]+\]\s*)+)", source)[-1:]:
        shape = [_constant(text, source) for text in re.findall(r"\[([^]]+)\]", brackets)]
        if prod(shape) == elements:
            return shape
    return [elements]


def _constant(text: str, source: str) -> int:
    """A sum of numbers and named numbers, or else zero."""
    total = 0
    for term in map(str.strip, text.split("+")):
        named = re.search(rf"(?:#define\s+|\bint\s+){re.escape(term)}\b\s*=?\s*(\d{{1,9}})\s*[;\n/]", source)
        if not (re.fullmatch(r"[0-9]{1,9}", term) or named):
            return 0
        total += int(named[1] if named else term)
    return total
