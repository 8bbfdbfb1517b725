"""`--accept`: the closed list of approximations. Each rewrites the reference, and is a printed departure."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from kernlark.errors import InputError
from kernlark.lang.task import StepNotes, Task, Translation
from kernlark.lang.term import Term
from kernlark.options import formulas


@dataclass(frozen=True)
class Approximation:
    """`operators` are those that it may rewrite, or all if empty. `values` bounds its number, if any."""

    meaning: str
    rewrite: Callable[[Term, float], Term]
    operators: tuple[str, ...] = ()
    values: tuple[float, float] | None = None
    default: float | None = None

    def applies_to(self, notes: StepNotes) -> bool:
        return not self.operators or notes.name.split()[0].split(".")[0] in self.operators


def _cut_off(meaning: str, rewrite: Callable[[Term, float], Term]) -> Approximation:
    return Approximation(meaning, rewrite, ("softplus", "mish"), (10, 1000), 20)


_EPSILONS = (1e-45, formulas.LARGEST_EPSILON)
_QUOTIENTS = (
    *("div", "reciprocal", "rsqrt", "_softmax", "_safe_softmax"),
    *("native_layer_norm", "native_group_norm", "native_batch_norm", "_fused_rms_norm"),
)
_MASKS = ("masked_fill", "where", "scalar_tensor", "fill", "full", "full_like", "new_full")

# They are applied in this order.
APPROXIMATIONS = {
    "gelu-tanh": Approximation("GELU has its tanh form", formulas.gelu_tanh, ("gelu",)),
    "gelu-erf": Approximation("GELU has its exact form", formulas.gelu_erf, ("gelu",)),
    "gelu-sigmoid": Approximation("GELU is x * sigmoid(1.702 * x)", formulas.gelu_sigmoid, ("gelu",)),
    "softplus-uncut": Approximation("softplus is never cut off", formulas.softplus_uncut, ("softplus",)),
    "softplus-cut": _cut_off("softplus(x) is x for x > {}", formulas.softplus_cut),
    "softplus-cut-at": _cut_off("softplus(x) is x for x >= {}", formulas.softplus_cut_at),
    "softplus-tail-exp": _cut_off("softplus(x) is exp(x) for x < -{}", formulas.softplus_tail_exp),
    "softplus-tail-zero": _cut_off("softplus(x) is 0 for x < -{}", formulas.softplus_tail_zero),
    "mask": Approximation("a mask holds {} for minus infinity", formulas.mask, _MASKS, (-1e308, -1e4)),
    "no-epsilon": Approximation("an epsilon is left out", formulas.no_epsilon),
    "epsilon-root": Approximation("{} is added under a square root", formulas.epsilon_root, (), _EPSILONS),
    "epsilon-divisor": Approximation(
        "{} is added to a divisor", formulas.epsilon_divisor, _QUOTIENTS, _EPSILONS
    ),
    "epsilon-floor": Approximation("a divisor is at least {}", formulas.epsilon_floor, _QUOTIENTS, _EPSILONS),
    "epsilon-log": Approximation(
        "{} is added under a logarithm", formulas.epsilon_log, ("log", "xlogy"), _EPSILONS
    ),
    "constant": Approximation(
        "a constant within 0.1% of {0}, or of 1 / {0}, is that number", formulas.constant, (), (1e-30, 1e30)
    ),
}


@dataclass(frozen=True)
class Accepted:
    """`NAME` or `NAME=VALUE`. The value is NaN if the approximation has none."""

    text: str
    name: str
    value: float

    @staticmethod
    def parse(text: str) -> "Accepted":
        name, equals, number = text.partition("=")
        if name not in APPROXIMATIONS:
            raise InputError(f"--accept knows no {name!r}: choose from {', '.join(APPROXIMATIONS)}")
        approximation = APPROXIMATIONS[name]
        if approximation.values is None:
            if equals:
                raise InputError(f"--accept {name} takes no value")
            return Accepted(text, name, math.nan)
        low, high = approximation.values
        try:
            value = float(number) if equals else approximation.default or math.nan
        except ValueError:
            value = math.nan
        if not low <= value <= high:
            raise InputError(f"--accept {name}=VALUE needs a number from {low:g} to {high:g}")
        return Accepted(text, name, value)


def with_approximations(
    translation: Translation, accepted: Sequence[Accepted], spared: Collection[int]
) -> Translation:
    """The `spared` operations stay as they are: the solution leaves them to PyTorch, which is exact."""
    task = translation.task
    terms, departures = list(task.reference), []
    for choice in sorted(accepted, key=lambda choice: list(APPROXIMATIONS).index(choice.name)):
        approximation, changed = APPROXIMATIONS[choice.name], []
        for number, notes in enumerate(translation.reference):
            if number not in spared and approximation.applies_to(notes):
                before, terms[number] = terms[number], approximation.rewrite(terms[number], choice.value)
                changed += [notes.name.split()[0] + _place(notes)] * (terms[number] != before)
        if changed:
            meaning = approximation.meaning.format(f"{choice.value:.9g}")
            places = ", ".join(dict.fromkeys(changed))
            departures.append(f"--accept {choice.text}: {meaning} in the reference's {places}")
    return replace(
        translation,
        task=Task(task.buffers, task.input_count, task.steps, tuple(terms), task.results),
        departures=(*translation.departures, *departures),
    )


def _place(notes: StepNotes) -> str:
    return f" ({notes.location})" if notes.location else ""
