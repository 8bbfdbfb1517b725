"""`--assume NAME:distinct`: no two cells of an integer input are equal. `Task.InRange` states it."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod

from kernlark.capture import Trace
from kernlark.errors import InputError, UnsupportedError
from kernlark.lang.task import Translation
from kernlark.options.assumptions import Assumption
from kernlark.options.guard import PremiseError
from kernlark.translate.host.matching import given_tensors
from kernlark.translate.host.origins import is_drawn_distinct


def with_distinct(
    translation: Translation, assumptions: Sequence[Assumption], reference: Trace
) -> Translation:
    """The task's own input must be distinct, so that some input satisfies the premise."""
    given, buffers, premises = given_tensors(reference), list(translation.task.buffers), []
    integers = {
        tensor.name: number for number, tensor in enumerate(given) if buffers[number].format.is_integer
    }
    for assumption in dict.fromkeys(each for each in assumptions if each.distinct):
        name = assumption.name
        if name not in integers:
            known = ", ".join(integers) or "none"
            raise InputError(f"--assume says that {name} is distinct, but the integer tensors are {known}")
        number = integers[name]
        view = given[number].view
        if any(other.view.storage == view.storage and other.view != view for other in reference.inputs):
            raise UnsupportedError(f"a premise on {name}, which shares its storage, is not supported")
        if not is_drawn_distinct(view, reference):
            raise PremiseError(f"get_inputs must draw {name} by randperm if it is to be distinct")
        buffers[number] = replace(buffers[number], distinct=True)
        is_whole = prod(view.shape) == buffers[number].cells and 0 not in view.strides
        premises.append(assumption.text if is_whole else f"no two cells of {name}'s storage are equal")
    task = replace(translation.task, buffers=tuple(buffers))
    return replace(translation, task=task, premises=(*translation.premises, *premises))
