"""Which model to ask, and how much it may use."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from kernlark.errors import InputError

# Each provider's variables for its key and its address.
PROVIDERS = {
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
    "openai": ("OPENAI_API_KEY", "OPENAI_BASE_URL"),
    "openai-responses": ("OPENAI_API_KEY", "OPENAI_BASE_URL"),
    "local": ("KERNLARK_API_KEY", "KERNLARK_BASE_URL"),
}
_LONGEST_WAIT = 1e6  # longer ones overflow in system calls


@dataclass(frozen=True)
class LanguageModel:
    """`name` is `provider:name`, a pydantic-ai `Model`, or a function from a `Request` to a `Reply` or text.

    A run may use `max_tokens`, read and written, and `max_seconds`. One reply may hold `max_reply_tokens`,
    one goal may take `max_turns` requests, and Lean may take `max_check_seconds` over one answer.
    """

    name: Any
    base_url: str | None = None
    max_tokens: int = 2_000_000
    max_seconds: float = 3600.0
    max_reply_tokens: int | None = None
    max_turns: int = 30
    max_check_seconds: float = 120.0

    @staticmethod
    def of(given: object) -> "LanguageModel":
        """Raises InputError if it is malformed."""
        model = given if isinstance(given, LanguageModel) else LanguageModel(given)
        if isinstance(model.name, str):
            provider, _, name = model.name.partition(":")
            if provider not in PROVIDERS or not name.strip():
                raise InputError(
                    f"the model must be provider:name, where the provider is one of {', '.join(PROVIDERS)}"
                )
        _require_number(model.max_tokens, 1, "--max-tokens")
        _require_number(model.max_seconds, 0.001, "--max-seconds", _LONGEST_WAIT)
        _require_number(model.max_check_seconds, 0.001, "--max-check-seconds", _LONGEST_WAIT)
        _require_number(model.max_turns, 0, "--max-turns")
        if model.max_reply_tokens is not None:
            _require_number(model.max_reply_tokens, 1, "--max-reply-tokens")
        return model

    @property
    def label(self) -> str:
        if isinstance(self.name, str):
            return self.name
        return str(getattr(self.name, "model_name", getattr(self.name, "__name__", type(self.name).__name__)))


def require_url(url: str) -> None:
    """The message leaves the address out, since it may hold a password."""
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise InputError("the base URL must be like http://localhost:8080/v1")


def _require_number(value: object, least: float, option: str, most: float = 1e15) -> None:
    if not isinstance(value, int | float) or not least <= value <= most:
        raise InputError(f"{option} must be a number from {least:g} to {most:g}, not {value}")
