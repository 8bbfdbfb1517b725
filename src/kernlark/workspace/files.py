"""Reads and writes the files of a workspace, which people edit and a kill may interrupt."""

import os
import tempfile
from pathlib import Path

from kernlark.errors import InputError


def read_text(file: Path) -> str | None:
    """None if there is no such file."""
    try:
        return file.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from error
    except UnicodeError as error:
        raise InputError(f"cannot read {file}: it is not UTF-8 text") from error


def write_whole(file: Path, text: str) -> None:
    """The file has its old text or its new one at every moment."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".") as folder:
            Path(folder, "new").write_text(text, encoding="utf-8", errors="replace")
            os.replace(Path(folder, "new"), file)
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}") from error
