"""A batch's summary as a page."""

from collections import Counter, defaultdict

from kernlark.batching.summary import Summary
from kernlark.report.html import page


def summary_page(summary: Summary) -> str:
    causes: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for cause, count in summary.causes:
        causes[cause.verdict][cause.kind, cause.stage] += count
    rows = [(record, record.result()) for record in summary.records]
    return page("batch.html", summary=summary, causes=causes, rows=rows)
