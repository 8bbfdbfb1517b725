"""The user's files, from paths or from text, each with a name of its own."""

import io
import os
import re

from kernlark.capture import Source
from kernlark.errors import InputError

PathLike = str | os.PathLike[str]


def load_source(given: PathLike, name: str) -> Source:
    if isinstance(given, str) and "\n" in given:
        return Source(name, io.StringIO(given.removeprefix("\ufeff"), newline=None).read())
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"expected a path or Python source for {name}, not a {type(given).__name__}")
    return Source.read(given)


def load_pair(problem: PathLike, solution: PathLike) -> tuple[Source, Source]:
    first, second = load_source(problem, "problem.py"), load_source(solution, "solution.py")
    if first.name == second.name:  # locations tell the files apart by name
        return Source("problem.py", first.text), Source("solution.py", second.text)
    return first, second


def load_inputs(given: PathLike | None, problem: Source, solution: Source) -> Source | None:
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
    return Source(next(name for name in names if name not in (problem.name, solution.name)), inputs.text)


def _defines(source: Source, name: str) -> bool:
    return bool(re.search(rf"^\s*(?:(?:class|def)\s+{name}\b|{name}\s*=)", source.text, re.MULTILINE))
