"""Notices patches to the classes through which the recorder reads tensors and operators.

Other patches of PyTorch act here as they would on a GPU, so the trace shows what they do.
"""

import torch
from torch._subclasses.fake_tensor import FakeTensor

_CLASSES = (*FakeTensor.__mro__[:-1], *torch.UntypedStorage.__mro__[:-1], torch._ops.OpOverload)


class Originals:
    """The attributes of those classes before any of the user's code runs."""

    def __init__(self) -> None:
        self._attributes = {owner: dict(vars(owner)) for owner in _CLASSES}
        self._names = {owner: frozenset(dir(owner)) for owner in _CLASSES}

    def replaced(self, tensor: torch.Tensor) -> str | None:
        """An attribute that has been replaced, in a class or in `tensor`. New ones do no harm."""
        for owner, old in self._attributes.items():
            if (new := vars(owner)) != old:
                for name in sorted(self._names[owner]):
                    if new.get(name) is not old.get(name):
                        return f"{owner.__name__}.{name}"
        if type(tensor) is not FakeTensor:
            return "the class of a tensor"
        shadowed = self._names[torch.Tensor].intersection(vars(tensor))
        return f"the attribute {min(shadowed)} of a tensor" if shadowed else None
