"""A batch's progress and summary, for people."""

import shutil
import time
from datetime import timedelta
from typing import TextIO

from kernlark.batching.record import Record
from kernlark.batching.summary import Summary
from kernlark.report.result import Verdict
from kernlark.report.text import printable

_BAR_WIDTH = 20
_DETAIL_WIDTH = 100


class ProgressBar:
    """Prints a line for each item. On a terminal one bar stays below them, and elsewhere each has one."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._start, self._resumed = time.monotonic(), 0

    def __call__(self, done: int, total: int, record: Record | None) -> None:
        if record is None:
            self._start, self._resumed = time.monotonic(), done
        bar, line = self._bar(done, total), "" if record is None else _item_line(record)
        if self._stream.isatty():
            self.clear()
            width = shutil.get_terminal_size().columns - 1
            self._stream.write(f"{line}\n{bar[:width]}" if line else bar[:width])
        else:
            self._stream.write(f"{bar}  {line}".rstrip() + "\n")
        self._stream.flush()

    def clear(self) -> None:
        if self._stream.isatty():
            self._stream.write("\r\x1b[K")
            self._stream.flush()

    def _bar(self, done: int, total: int) -> str:
        bar = f"[{'#' * (_BAR_WIDTH * done // total):{_BAR_WIDTH}}] {done:{len(str(total))}}/{total}"
        if done == self._resumed:
            return bar
        left = (time.monotonic() - self._start) / (done - self._resumed) * (total - done)
        return f"{bar} {timedelta(seconds=round(left))} left"


def _item_line(record: Record) -> str:
    seconds = record.fields["seconds"]
    return printable(f"{record.verdict:8} {seconds:5.1f} s  {record.id}  {record.headline[:_DETAIL_WIDTH]}")


def render(summary: Summary) -> str:
    total, costs = len(summary.records), summary.costs
    lines = []
    for verdict, count in summary.verdicts.items():
        lines.append(f"{verdict:9} {count:5} of {total}")
        if verdict is Verdict.VERIFIED and summary.verified_without_kernel:
            lines.append(f"{summary.verified_without_kernel:15}  with no custom kernel")
        for cause, times in summary.causes:
            if cause.verdict is verdict:
                detail = f": {cause.detail[:_DETAIL_WIDTH]}" if cause.detail else ""
                lines.append(f"{times:15}  {cause.kind} in {cause.stage}{detail}")
    lines += [
        "",
        f"cost      median {costs['median_seconds']:.1f} s, {costs['cpu_seconds']:.0f} CPU seconds in all, "
        f"at most {costs['peak_memory'] / 2**30:.1f} GB",
        f"records   {summary.out}" + (f", {summary.resumed} from an earlier run" if summary.resumed else ""),
    ]
    if summary.skipped:
        lines.append(f"skipped   {len(summary.skipped)} with no problem, such as {summary.skipped[0]}")
    return "\n".join(map(printable, lines))
