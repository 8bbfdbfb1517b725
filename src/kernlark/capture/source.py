"""One of the user's Python files."""

import io
import os
import tokenize
from dataclasses import dataclass, field
from pathlib import Path

from kernlark import limits
from kernlark.errors import InputError


@dataclass(frozen=True)
class Source:
    """`name` is what locations call the file, and `folder` is where it is.

    Its confined process may read, load and import what is in `libraries`.
    """

    name: str
    text: str
    folder: str = field(default="", compare=False)
    libraries: tuple[str, ...] = field(default=(), compare=False)

    @staticmethod
    def read(path: str | os.PathLike[str]) -> "Source":
        """Decode the file as Python would. Its name loses the folder, so a trace is the same anywhere."""
        try:
            with Path(path).open("rb") as file:
                data = file.read(limits.SOURCE_BYTES + 1)
            limits.require_within(limits.SOURCE_BYTES, len(data), "bytes", Path(path).name)
            encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
            text = io.TextIOWrapper(io.BytesIO(data), encoding).read()
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
        except (SyntaxError, ValueError, LookupError) as error:
            raise InputError(f"cannot read {path}: it is not UTF-8 text") from error
        return Source(Path(path).name, text, str(Path(path).absolute().parent.resolve()))
