"""What automation leaves open, as files that a person or a model can finish. Nothing here is trusted."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kernlark.workspace.guide import GUIDE
    from kernlark.workspace.toolbox import Toolbox

__all__ = ["GUIDE", "Toolbox"]


def __getattr__(name: str) -> object:
    # Loaded by need, since the toolbox uses the pipeline, and the pipeline uses this package.
    if name in __all__:
        return getattr(import_module(f"kernlark.workspace.{name.lower()}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
