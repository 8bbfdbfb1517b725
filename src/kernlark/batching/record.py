"""One line of a batch's output."""

import functools
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from kernlark.report.result import Result, Verdict

# Every line starts so, which tells a torn record from another program's text.
OPENING = b'{"id": '


@dataclass(frozen=True)
class Record:
    """`fields` is the object that `verify --json` prints, with the item's id, paths and costs."""

    fields: Mapping[str, Any]

    @staticmethod
    def parse(line: bytes) -> "Record | None":
        try:
            fields = json.loads(line)
            _reader()(fields)
        except (ValueError, RecursionError):
            return None
        match fields:
            case {
                "id": str(),
                "problem": str(),
                "solution": str(),
                "fingerprint": str(),
                "findings": list(),
                "stages": list(),
                "kernels": list(),
                "seconds": float() | int() as seconds,
                "cpu_seconds": float() | int() as cpu_seconds,
                "peak_memory": int(memory),
            } if all(0 <= cost < 2**63 for cost in (seconds, cpu_seconds, memory)):
                return Record(fields)
        return None

    def result(self) -> Result:
        return _reader()(self.fields)

    def line(self) -> bytes:
        return json.dumps({"id": self.id, **self.fields}).encode() + b"\n"

    @property
    def id(self) -> str:
        return str(self.fields["id"])

    @property
    def verdict(self) -> Verdict:
        return Verdict(self.fields["verdict"])

    @property
    def headline(self) -> str:
        """The first line of the first finding, if there is one."""
        findings = self.fields["findings"]
        return str(findings[0]["message"]).partition("\n")[0] if findings else ""

    def __bool__(self) -> bool:
        """True only if verified, as for a Result."""
        return self.verdict is Verdict.VERIFIED


@functools.cache
def _reader() -> Callable[[object], Result]:
    from pydantic import TypeAdapter  # slow to load

    return TypeAdapter(Result).validate_python
