"""`--html` and `--sarif`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from kernlark.batching.summary import Summary
from kernlark.errors import InputError
from kernlark.report.files import Files
from kernlark.report.result import Result
from kernlark.report.sarif import sarif_log

_INPUTS = ("problem", "solution", "inputs", "source", "out")


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write the report as one web page")
    parser.add_argument("--sarif", type=Path, metavar="FILE", help="also write the findings for code review")


def require_places(options: Namespace) -> None:
    """Before the run, so that its work is not lost to a slip in a path."""
    taken = [Path(path).resolve() for name in _INPUTS if (path := getattr(options, name, None))]
    for path in filter(None, (options.html, options.sarif)):
        if path.is_dir() or not path.resolve().parent.is_dir():
            raise InputError(f"cannot write a report to {path}: it must be a file in a folder that exists")
        if path.resolve() in taken:
            raise InputError(f"a report cannot go to {path}, which the command also uses")
        taken.append(path.resolve())


def write_result(result: Result, options: Namespace) -> None:
    def page() -> str:
        from kernlark.report.html import result_page  # Jinja is slow to load

        return result_page(result, files)

    libraries = list(map(Path, getattr(options, "libraries", ())))
    files = Files(getattr(options, "problem", None), getattr(options, "solution", None), libraries)
    _write(options.html, page)
    _write(options.sarif, lambda: sarif_log([(result, files)]))


def write_summary(summary: Summary, options: Namespace) -> None:
    def page() -> str:
        from kernlark.batching.html import summary_page

        return summary_page(summary)

    libraries = list(map(Path, options.libraries))
    runs = (
        (record.result(), Files(Path(record.fields["problem"]), Path(record.fields["solution"]), libraries))
        for record in summary.records
    )
    _write(options.html, page)
    _write(options.sarif, lambda: sarif_log(runs))


def _write(path: Path | None, text: Callable[[], str]) -> None:
    try:
        if path:
            path.write_text(text(), encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
