"""What a verdict depends on, as a hash."""

import hashlib
import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import is_dataclass
from functools import cache
from itertools import islice
from pathlib import Path

from kernlark.capture import Source
from kernlark.capture.process import library_folders
from kernlark.toolchain import lean, recorder

_PACKAGE = Path(__file__).resolve().parents[1]
_LEAN_VARIABLES = ("KERNLARK_LEAN", "KERNLARK_SKIP_LEAN_BUILD")
# To look at more would take longer than a run saves.
_MOST_FILES = 200_000


def run_key(sources: Sequence[Source], *settings: object) -> str | None:
    """Covers the sources, all that their process can load, and the tools. None if that is too much."""
    tools = recorder.install()
    words = {word for source in sources for word in re.findall(r"\w+", source.text)}
    libraries = dict.fromkeys(folder for source in sources for folder in source.libraries)
    files = list(islice(_loadable(list(libraries), library_folders(tools), words), _MOST_FILES))
    if len(files) == _MOST_FILES:
        return None
    return _hashed("run", sources, settings, tools, sys.executable, sys.version, sorted(files))


def proof_key(statement: str, proof: str, arithmetic: str) -> str:
    """Comments hold the sources' names and line numbers, so they are left out."""
    return _hashed("proof", _without_comments(statement), _without_comments(proof), arithmetic)


def theorem_key(digest: str, modules: Sequence[str]) -> str:
    return _hashed("theorem", digest, modules)


def _without_comments(text: str) -> str:
    code = [line for line in text.split("\n") if not line.lstrip(" ").startswith("--")]
    # Within a string or a block comment, such a line would be no comment.
    is_plain = all('"' not in line and ("/-" not in line or _is_one_comment(line)) for line in code)
    return "\n".join(code) if is_plain else text


def _is_one_comment(line: str) -> bool:
    return line.count("/-") == 1 and re.fullmatch(r"/-[-!]? .* -/", line) is not None


def _loadable(libraries: Sequence[str], installed: Sequence[Path], words: set[str]) -> Iterator[str]:
    """Each file of a library, or of a package that a source names. Any other package is one entry."""
    for library in libraries:
        yield from _tree(library)
    for folder in installed:
        for entry in _entries(folder):
            if entry.is_dir() and entry.name in words:
                yield from _tree(entry.path)
            elif not entry.is_dir() or entry.name.endswith("-info"):
                yield _identity(entry)


def _tree(root: str) -> Iterator[str]:
    pending = [root]
    while pending:
        for entry in _entries(pending.pop()):
            if entry.is_dir(follow_symlinks=False):
                pending.append(entry.path)
            else:
                yield _identity(entry)


def _entries(folder: str | Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def _identity(entry: os.DirEntry[str]) -> str:
    """The time of change, unlike that of modification, cannot be set back. A link includes its target."""
    own = _status(entry, follow=False)
    return f"{entry.path} {own} {_status(entry, follow=True) if entry.is_symlink() else ''}"


def _status(entry: os.DirEntry[str], follow: bool) -> str:
    try:
        status = entry.stat(follow_symlinks=follow)
    except OSError:
        return "missing"
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _hashed(*parts: object) -> str:
    checker = (_own_code(), lean.library_hash(), [os.environ.get(name) for name in _LEAN_VARIABLES])
    return hashlib.sha256(json.dumps((checker, parts), default=_plain).encode()).hexdigest()


@cache
def _own_code() -> str:
    """As it was when first asked for, since a process goes on with the code that it has loaded."""
    digest = hashlib.sha256()
    for file in sorted(str(file) for file in _PACKAGE.rglob("*.py")):
        digest.update(file.removeprefix(str(_PACKAGE)).encode() + b"\0" + Path(file).read_bytes() + b"\0")
    return digest.hexdigest()


def _plain(value: object) -> object:
    if isinstance(value, Source) and not value.libraries:
        return value.name, value.text  # its process cannot see its folder
    if isinstance(value, set | frozenset):
        return sorted(value)
    return vars(value) if is_dataclass(value) else repr(value)
