"""A conversation with a model, in no provider's form."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from kernlark.errors import UndecidedError
from kernlark.report.result import Result

# A tool's name, parameters and docstring are what the model is told of it.
Tool = Callable[..., str]


@dataclass(frozen=True)
class Opening:
    system: str
    text: str
    role: Literal["opening"] = "opening"


@dataclass(frozen=True)
class Prompt:
    """`result` is the verdict that the text reports, if it reports one."""

    text: str
    result: Result | None = None
    role: Literal["user"] = "user"


@dataclass(frozen=True)
class ToolCall:
    """`arguments` is a string if the model's JSON is not an object."""

    name: str
    arguments: dict[str, Any] | str = field(default_factory=dict, hash=False)
    id: str = ""


@dataclass(frozen=True)
class Usage:
    """Tokens. `input` includes `cached`."""

    input: int = 0
    cached: int = 0
    output: int = 0


@dataclass(frozen=True)
class Reply:
    """`native` is the provider's own form, which holds what it needs to see again, such as reasoning."""

    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    usage: Usage = Usage()
    is_cut_short: bool = False
    native: Any = field(default=None, hash=False)
    role: Literal["model"] = "model"


@dataclass(frozen=True)
class ToolResult:
    name: str
    id: str
    text: str
    role: Literal["tool"] = "tool"


Message = Opening | Prompt | Reply | ToolResult


@dataclass(frozen=True)
class Request:
    """The reply may take `tokens` and `seconds`. The first message is the opening."""

    messages: tuple[Message, ...]
    tools: tuple[Tool, ...]
    tokens: int
    seconds: float


Responder = Callable[[Request], Reply | str]


class StoppedError(UndecidedError):
    """The model can be asked nothing more."""


class BudgetError(StoppedError):
    kind = "budget"


class ModelError(StoppedError):
    """The provider refused a request, or could not be reached."""

    kind = "model"


class ContextFullError(ModelError):
    """The conversation is too long for the model."""


class BusyError(ModelError):
    """The same request may succeed later. `wait` is the seconds that the provider asked for, if it did."""

    def __init__(self, message: str, wait: float | None = None, attempts: int = 8) -> None:
        super().__init__(message)
        self.wait, self.attempts = wait, attempts
