"""The cells at which a wrong value is likely to show."""

import itertools
import random
from collections.abc import Iterable, Iterator, Sequence
from math import prod

from kernlark.lang.index import Var
from kernlark.lang.task import Result, Task, Translation
from kernlark.lang.term import Read
from kernlark.refute.knowledge import targets
from kernlark.refute.requests import Knowledge, Probe

_MOST_CORNERS = 32
_NEIGHBOURS = 3


def changed_results(task: Task, knowledge: Sequence[Knowledge]) -> list[int]:
    """The outputs, and the inputs that either model may change."""
    written = {buffer for known in knowledge for buffer in targets(known)}
    untouched = set(range(task.input_count)) - written
    return [
        number
        for number, result in enumerate(task.results)
        if result.count and not (result.buffer in untouched and _is_unchanged(result))
    ]


def _is_unchanged(result: Result) -> bool:
    return result.cell == Var(0) and result.expected == Read(result.buffer, (Var(0),))


def probes(translation: Translation, results: Sequence[int], seed: int, count: int) -> tuple[Probe, ...]:
    """At most `count` cells, the most telling first, with the results taking turns."""
    streams = [
        map(Probe, itertools.repeat(number), _positions(translation, number, seed, count))
        for number in results
    ]
    turns = itertools.chain.from_iterable(itertools.zip_longest(*streams))
    return tuple(itertools.islice(filter(None, turns), count))


def _positions(translation: Translation, number: int, seed: int, count: int) -> Iterable[int]:
    size, shape = translation.task.results[number].count, translation.results[number].shape
    shape = shape if prod(shape) == size else (size,)
    chooser = random.Random(seed)
    anchors = [size - 1, 0, chooser.randrange(size)]
    if seed % 2:
        # A search that can afford one cell for each input should not always look at the same one.
        anchors.reverse()
    if size <= count:
        return dict.fromkeys([*anchors, *chooser.sample(range(size), size)])
    corners = list(itertools.islice(_corners(shape), _MOST_CORNERS))
    anchors += chooser.sample(corners, len(corners))
    anchors += [chooser.randrange(size) for _ in range(count // _NEIGHBOURS)]
    return dict.fromkeys(position for anchor in anchors for position in _around(anchor, shape, chooser))


def _corners(shape: Sequence[int]) -> Iterator[int]:
    strides = [prod(shape[dim + 1 :]) for dim in range(len(shape))]
    ends = [sorted({0, (size - 1) * stride}) for size, stride in zip(shape, strides, strict=True)]
    return map(sum, itertools.product(*ends))


def _around(anchor: int, shape: Sequence[int], chooser: random.Random) -> Iterator[int]:
    """Cells near one another often come from one block, and so cost one run."""
    yield anchor
    width, rows = shape[-1], prod(shape[:-1])
    row, column = divmod(anchor, width)
    for reach in (1, 4, 16)[:_NEIGHBOURS]:
        near_row = min(max(row + chooser.randint(-reach, reach), 0), rows - 1)
        near_column = min(max(column + chooser.randint(-reach, reach), 0), width - 1)
        yield near_row * width + near_column
