"""What the host's buffers hold between steps."""

from collections.abc import Iterator, Sequence

from kernlark.lang.index import ALWAYS, NEVER, Cond, Num, Or, Var, in_range
from kernlark.lang.ptx import Region, Space
from kernlark.lang.task import Buffer, Task
from kernlark.prove.index import holds, simplify_cond
from kernlark.prove.plan import Content, Initial


class Buffers:
    """The content of each buffer, as the steps go by."""

    def __init__(self, task: Task, arrays: Iterator[int]) -> None:
        self.sizes: Sequence[Buffer] = task.buffers
        self.arrays = arrays
        self.contents = [
            Content(number, ALWAYS if number < task.input_count else NEVER)
            for number in range(len(task.buffers))
        ]

    def facts(self, buffer: int) -> tuple[Cond, ...]:
        return (in_range(Var(0), Num(self.sizes[buffer].cells)),)

    def overwrite(self, buffer: int, written: Cond) -> Content:
        facts = self.facts(buffer)
        initialized = simplify_cond(Or(written, self.contents[buffer].initialized), facts)
        self.contents[buffer] = Content(
            next(self.arrays), ALWAYS if holds(facts, initialized) else initialized
        )
        return self.contents[buffer]

    def initial(self, region: Region) -> Initial | None:
        if region.space is not Space.GLOBAL or self.contents[region.number].initialized == NEVER:
            return None
        return Initial(self.contents[region.number].array)
