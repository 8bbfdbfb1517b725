"""Say which of the user's lines is running, and end the process with a result."""

import ctypes
import os
import re
import subprocess
import sys
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import NoReturn

from kernlark.capture.protocol import RESULT_FILE, Failure, Recording, Result
from kernlark.capture.serialize import to_json
from kernlark.capture.source import Source
from kernlark.errors import Location

_MOST_FRAMES = 256


@dataclass
class Library:
    """A loaded extension, from `base` to the end of its static variables.

    `lines` locates the lines of each of its embedded sources, by file name.
    """

    base: int
    statics: range
    lines: dict[str, tuple[Location | None, ...]]
    addr2line: "subprocess.Popen[str]"
    known: dict[int, Location | None] = field(default_factory=dict)

    def locate(self, return_address: int) -> Location | None:
        if return_address not in self.known:
            assert self.addr2line.stdin and self.addr2line.stdout
            print(hex(return_address - 1 - self.base), file=self.addr2line.stdin, flush=True)
            match = re.search(r"([^/]+):(\d+)", self.addr2line.stdout.readline())
            lines, number = (self.lines.get(match[1], ()), int(match[2])) if match else ((), 0)
            self.known[return_address] = lines[number - 1] if 0 < number <= len(lines) else None
        return self.known[return_address]


class Reporter:
    def __init__(self, support: ctypes.CDLL) -> None:
        self.files: dict[str, Source] = {}
        self.libraries: list[Library] = []
        self._support = support
        self._result = Path(RESULT_FILE).absolute()

    def location(self) -> Location | None:
        """The innermost line of the user's C++ that is running, or else of their Python."""
        frames = (ctypes.c_uint64 * _MOST_FRAMES)()
        count = self._support.kernlark_backtrace(frames, _MOST_FRAMES) if self.libraries else 0
        for address in frames[:count]:
            for library in self.libraries:
                if library.base <= address < library.statics.stop and (found := library.locate(address)):
                    return found
        return self._innermost(list(traceback.walk_stack(sys._getframe())))

    def running_file(self) -> Source:
        paths = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe()))
        return next(self.files[path] for path in paths if path in self.files)

    def origin(self, error: BaseException) -> Location | None:
        return self._innermost(list(traceback.walk_tb(error.__traceback__))[::-1])

    def unsupported(self, what: str) -> NoReturn:
        self.finish(Failure(True, f"{what} is not supported", self.location()))

    def finish(self, outcome: Recording | Failure) -> NoReturn:
        """Ends the process at once: the user's code could catch an exception and carry on."""
        self._result.write_text(to_json(Result(outcome)))
        os._exit(0)

    def _innermost(self, frames: list[tuple[FrameType, int]]) -> Location | None:
        for frame, line in frames:
            if file := self.files.get(frame.f_code.co_filename):
                return Location(file.name, line)
        return None
