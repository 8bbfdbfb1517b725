"""Finds the pairs of a problem and a solution in a folder or a manifest."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from kernlark.errors import InputError

_PROBLEM = "problem.py"


@dataclass(frozen=True)
class Item:
    id: str
    problem: Path
    solution: Path


@dataclass(frozen=True)
class Listing:
    """`skipped` are a folder's Python files that have no problem."""

    items: tuple[Item, ...]
    skipped: tuple[Path, ...] = ()


def list_items(source: Path, problems: Path | None, certificates: Path | None) -> Listing:
    """`certificates` hold copies of solutions, which are not items."""
    if problems is not None and not problems.is_dir():
        raise InputError(f"{problems} is not a folder of problems")
    if source.is_dir():
        return _from_folder(source, problems, certificates)
    if problems is not None:
        raise InputError(f"--problems goes with a folder of solutions, and {source} is not one")
    return _from_manifest(source)


def _from_folder(folder: Path, problems: Path | None, certificates: Path | None) -> Listing:
    items, skipped = [], []
    for solution in _python_files(folder, {path.resolve() for path in (problems, certificates) if path}):
        problem = _numbered_problem(solution, problems) if problems else solution.with_name(_PROBLEM)
        if problem is None or not problem.exists():
            skipped.append(solution)
        else:
            name = solution.relative_to(folder).with_suffix("").as_posix()
            items.append(Item(name, problem.absolute(), solution.absolute()))
    if not items:
        wanted = f"a problem of its number in {problems}" if problems else f"a {_PROBLEM} beside it"
        raise InputError(f"no solution under {folder} has {wanted}")
    return Listing(tuple(items), tuple(skipped))


def _python_files(root: Path, left_out: set[Path]) -> Iterator[Path]:
    for folder, subfolders, files in os.walk(root):
        subfolders[:] = sorted(
            name
            for name in subfolders
            if not name.startswith(".") and Path(folder, name).resolve() not in left_out
        )
        for name in sorted(files):
            if name.endswith(".py") and name not in (_PROBLEM, "__init__.py") and not name.startswith("."):
                yield Path(folder, name)


def _numbered_problem(solution: Path, problems: Path) -> Path | None:
    """`problems` is one of KernelBench's levels, or the folder that holds them."""
    number = re.search(r"problem_?(\d+)", solution.name) or re.search(r"(\d+)", solution.name)
    if number is None:
        return None
    if levels := re.findall(r"level_?(\d+)", solution.as_posix()):
        level = problems / f"level{int(levels[-1])}"
        problems = level if level.is_dir() else problems
    found = sorted(problems.glob(f"{int(number[1])}_*.py"))
    if len(found) > 1:
        raise InputError(f"{solution} could solve {found[0].name} or {found[1].name}; use a manifest")
    return found[0] if found else None


def _from_manifest(manifest: Path) -> Listing:
    try:
        lines = manifest.read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        raise InputError(f"cannot read {manifest}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"cannot read {manifest}: it is not UTF-8 text") from error
    items = [_entry(line, manifest, number) for number, line in enumerate(lines, 1) if line.strip()]
    if not items:
        raise InputError(f"{manifest} lists no solution")
    ((name, count),) = Counter(item.id for item in items).most_common(1)
    if count > 1:
        raise InputError(f"{manifest} has {count} items with the id {name!r}")
    return Listing(tuple(items))


def _entry(line: str, manifest: Path, number: int) -> Item:
    try:
        fields = json.loads(line.strip())
    except (ValueError, RecursionError):
        fields = None
    match fields:
        case {"problem": str(problem), "solution": str(solution)} if "\0" not in problem + solution:
            name = fields.get("id", solution)
            if not isinstance(name, str | int) or name == "":
                raise InputError(f'{manifest}:{number}: "id" must be a name or a whole number')
            folder = manifest.absolute().parent
            return Item(str(name), folder / problem, folder / solution)
    raise InputError(f'{manifest}:{number}: expected a JSON object with the paths "problem" and "solution"')


def digest(path: Path) -> str | None:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
    except OSError:
        return None
