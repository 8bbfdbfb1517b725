"""Every message of a run, as JSON Lines. Each is on disk before it is acted on, so a run can resume."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Discriminator, TypeAdapter

from kernlark.agents.messages import Message, Reply
from kernlark.errors import InputError
from kernlark.report.result import Tokens

FILE = "transcript.jsonl"


@dataclass(frozen=True)
class Entry:
    conversation: str
    stage: str
    model: str
    message: Annotated[Message, Discriminator("role")]


_ENTRY = TypeAdapter(Entry)


class Transcript:
    """Holds a lock on the file until it is closed."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE
        self.entries: list[Entry] = []
        with self._reporting():
            folder.mkdir(parents=True, exist_ok=True)
            # The folder may be a stranger's.
            if self.path.is_symlink() or (self.path.exists() and not self.path.is_file()):
                raise InputError(f"{self.path} is not a plain file, so it is left alone")
            self._file = self.path.open("a+b")
            try:
                self._load()
            except BaseException:
                self.close()
                raise

    def add(self, entry: Entry) -> None:
        with self._reporting():
            self._file.write(_ENTRY.dump_json(entry) + b"\n")
            self._file.flush()
            os.fsync(self._file.fileno())
        self.entries.append(entry)

    def messages(self, conversation: str) -> list[Message]:
        return [entry.message for entry in self.entries if entry.conversation == conversation]

    def tokens(self) -> tuple[Tokens, ...]:
        stages: dict[str, list[tuple[int, ...]]] = {}
        for entry in self.entries:
            if isinstance(entry.message, Reply):
                used = entry.message.usage
                stages.setdefault(entry.stage, []).append((1, used.input, used.cached, used.output))
        return tuple(Tokens(stage, *map(sum, zip(*rows, strict=True))) for stage, rows in stages.items())

    def close(self) -> None:
        with self._reporting():
            self._file.close()

    def _load(self) -> None:
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another run is writing to {self.path}") from None
        self._file.seek(0)
        *lines, torn = self._file.read().split(b"\n")
        for number, line in enumerate(lines, 1):
            try:
                self.entries.append(_ENTRY.validate_python(json.loads(line)))
            except (ValueError, RecursionError):
                raise InputError(
                    f"line {number} of {self.path} is damaged; remove the file to start again"
                ) from None
        self._file.truncate(self._file.tell() - len(torn))

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}") from error
