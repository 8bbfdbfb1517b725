"""The user's files, from paths or from text, each with a name of its own."""

import io
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from kernlark.callables import sources_of_callables
from kernlark.capture import Source
from kernlark.errors import InputError

PathLike = str | os.PathLike[str]
Libraries = PathLike | Sequence[PathLike]


def load_source(given: object, name: str, libraries: Libraries = ()) -> Source:
    if isinstance(given, str) and "\n" in given:
        source = Source(name, io.StringIO(given.removeprefix("\ufeff"), newline=None).read())
    elif isinstance(given, str | os.PathLike):
        source = Source.read(given)
    else:
        raise InputError(f"expected a path or Python source for {name}, not a {type(given).__name__}")
    return _with_libraries(source, libraries)


def load_pair(
    problem: object, solution: object, libraries: Libraries = (), examples: object = None
) -> tuple[Source, Source]:
    if callable(problem) or callable(solution):
        pair = sources_of_callables(problem, solution, examples)
        first, second = (_with_libraries(source, libraries) for source in pair)
    else:
        first = load_source(problem, "problem.py", libraries)
        second = load_source(solution, "solution.py", libraries)
    if first.name == second.name and first.text != second.text:  # locations tell the files apart by name
        return replace(first, name="problem.py"), replace(second, name="solution.py")
    return first, second


def _with_libraries(source: Source, libraries: Libraries) -> Source:
    """A file that calls `kernlark.load` may also read its own folder, unless that holds the home folder."""
    folders = [libraries] if isinstance(libraries, str | os.PathLike) else list(libraries)
    for folder in folders:
        if not isinstance(folder, str | os.PathLike) or not os.path.isdir(folder):
            raise InputError(f"the library {folder} is not a folder")
    loads = re.search(r"\bkernlark\.load\b|\bfrom kernlark import .*\bload\b", source.text)
    if loads and source.folder and not Path.home().resolve().is_relative_to(source.folder):
        folders.insert(0, source.folder)
    resolved = (*source.libraries, *(str(Path(folder).resolve()) for folder in folders))
    return replace(source, libraries=tuple(dict.fromkeys(resolved)))


def load_inputs(given: object, problem: Source, solution: Source) -> Source | None:
    """The file that defines `get_inputs`, if the problem is itself a solution."""
    if given is None:
        if _defines(problem, "Model") or not _defines(problem, "ModelNew"):
            return None
        if not _defines(problem, "get_inputs"):
            raise InputError(
                f"{problem.name} is a solution with no get_inputs: put the problem first, "
                "or give it with --inputs to compare two solutions"
            )
        return problem
    inputs = load_source(given, "inputs.py")
    if inputs.text == problem.text:
        return problem
    names = (inputs.name, "inputs.py", "inputs1.py", "inputs2.py")
    return replace(inputs, name=next(name for name in names if name not in (problem.name, solution.name)))


def _defines(source: Source, name: str) -> bool:
    return bool(re.search(rf"^\s*(?:(?:class|def)\s+{name}\b|{name}\s*=)", source.text, re.MULTILINE))
