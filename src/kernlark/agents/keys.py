"""Keeps keys out of everything that is sent, shown or saved. A server may echo one, in an error above all."""

import os
import re
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from typing import Any, TypeVar, cast
from urllib.parse import unquote, urlsplit

T = TypeVar("T")

_VARIABLE = re.compile(r"(API_KEY|AUTH_TOKEN)$")
# Local servers take placeholders such as EMPTY, which may well be words of a kernel or a proof.
_SHORTEST = 8


class Redactor:
    def __init__(self, base_url: str | None = None) -> None:
        keys = {value.strip() for name, value in os.environ.items() if _VARIABLE.search(name)}
        for url in (base_url, *(value for name, value in os.environ.items() if name.endswith("_BASE_URL"))):
            with suppress(ValueError):
                password = urlsplit(url or "").password or ""
                keys |= {password, unquote(password)}
        self._keys = sorted((key for key in keys if len(key) >= _SHORTEST), key=len, reverse=True)

    def __call__(self, value: T) -> T:
        """A copy of text, or of a structure of it, with no key and nothing that UTF-8 cannot hold."""
        return cast(T, self._clean(value))

    def _clean(self, value: Any) -> Any:
        if isinstance(value, str) and not isinstance(value, Enum):
            for key in self._keys:
                value = value.replace(key, "[key]")
            return value.encode(errors="replace").decode()
        if isinstance(value, dict):
            return {self._clean(name): self._clean(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(self._clean, value))
        if is_dataclass(value) and not isinstance(value, type):
            return replace(
                value, **{part.name: self._clean(getattr(value, part.name)) for part in fields(value)}
            )
        return value
