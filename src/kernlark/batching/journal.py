"""The output file. Whenever the batch is killed, it holds each finished item's record exactly once."""

import fcntl
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from kernlark.batching.record import OPENING, Record
from kernlark.errors import InputError


class Journal:
    """Holds a lock on the file until it is closed."""

    def __init__(self, path: Path) -> None:
        self.records: dict[str, Record] = {}
        self._name, self._path = path, path.resolve()
        with self._reporting():
            if path.exists() and not path.is_file():
                raise InputError(f"the output must be a file, and {path} is not one")
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self._locked(self._path)
            try:
                self._load()
            except BaseException:
                self.close()
                raise

    def add(self, record: Record) -> None:
        """An earlier record of the item stays until this one takes its place."""
        replaces = record.id in self.records
        self.records[record.id] = record
        with self._reporting():
            if replaces:
                self._rewrite()
            else:
                _write(self._file, record.line())

    def close(self) -> None:
        with self._reporting():
            self._file.close()

    def _load(self) -> None:
        self._file.seek(0)
        text = self._file.read()
        *lines, last = text.split(b"\n")
        # A crash of the machine can leave zeros where the data was to go.
        if not _is_torn(last.rstrip(b"\0")):
            lines.append(last)
        for number, line in enumerate(lines, 1):
            if (record := Record.parse(line)) is not None:
                self.records[record.id] = record
            elif line.strip():
                raise InputError(
                    f"line {number} of {self._name} is not a batch's record, so it is left alone"
                )
        if text != self._text():
            self._rewrite()

    def _text(self) -> bytes:
        return b"".join(record.line() for record in self.records.values())

    def _rewrite(self) -> None:
        draft = self._path.with_name(f".{self._path.name}.new")
        draft.unlink(missing_ok=True)
        old, self._file = self._file, self._locked(draft)
        with old:
            _write(self._file, self._text())
            shutil.copymode(self._path, draft)
            draft.replace(self._path)

    def _locked(self, path: Path) -> BinaryIO:
        file = path.open("a+b")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The holder of the lock may have replaced the file since it was opened.
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                return file
        except BlockingIOError:
            pass
        file.close()
        raise InputError(f"another batch is writing to {self._name}")

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"cannot write {self._name}: {error.strerror}") from error


def _is_torn(line: bytes) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return OPENING.startswith(line[: len(OPENING)])
    return False


def _write(file: BinaryIO, data: bytes) -> None:
    file.write(data)
    file.flush()
    os.fsync(file.fileno())
