"""Finds the files that a result names. A result has only their names, so that it is the same anywhere."""

import itertools
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from kernlark.report.result import Result

_MOST_FOLDERS = 5000
# A solution chooses the names, and must not get just any file into a page.
_CODE = (".c", ".cc", ".cpp", ".cu", ".cuh", ".h", ".hpp", ".inl", ".ptx", ".py")


@dataclass(frozen=True)
class Files:
    """What a run was given."""

    problem: Path | None = None
    solution: Path | None = None
    libraries: Sequence[Path] = ()

    def find(self, names: Iterable[str]) -> dict[str, Path]:
        """A name that several loaded files could have is left out."""
        given = {path.name: path for path in (self.problem, self.solution) if path}
        if self.problem and self.solution and len(given) == 1:
            given |= {"problem.py": self.problem, "solution.py": self.solution}
        wanted = set(names)
        found: dict[str, set[Path]] = {}
        if missing := {name for name in wanted - given.keys() if name.lower().endswith(_CODE)}:
            roots = [*([self.solution.parent] if self.solution else []), *self.libraries]
            for root in roots:
                for folder, _, files in itertools.islice(os.walk(root), _MOST_FOLDERS):
                    for name in missing.intersection(files):
                        # A link could lead to a file that the solution was not allowed to read.
                        if (path := Path(folder, name).resolve()).is_relative_to(root.resolve()):
                            found.setdefault(name, set()).add(path)
        loaded = {name: paths.pop() for name, paths in found.items() if len(paths) == 1}
        return loaded | {name: path for name, path in given.items() if name in wanted}


def named_files(result: Result) -> list[str]:
    lines = [line for finding in result.findings for line in finding.locations]
    return list(dict.fromkeys([*(line.file for line in lines), *(part.file for part in result.segments)]))
