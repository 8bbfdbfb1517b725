"""What stages 1 and 2 hand to stage 3, and what a stage hands back."""

from dataclasses import dataclass

from kernlark.errors import Location
from kernlark.lang.goal import Equation
from kernlark.lang.term import Read


@dataclass(frozen=True)
class Dataflow:
    """The equations of `Task.ReducesTo`. The last `len(task.results)` of them are the results, in order."""

    equations: tuple[Equation, ...]
    locations: tuple[Location | None, ...]

    @property
    def has_demands(self) -> bool:
        """Whether some equation defines no cell, but asks that an integer from memory be within bounds."""
        return not all(isinstance(equation.left, Read) for equation in self.equations)


@dataclass(frozen=True)
class LeanText:
    """Declarations for a proof file, which opens the namespace `Kernlark` and a noncomputable section."""

    imports: tuple[str, ...]
    declarations: tuple[str, ...]
