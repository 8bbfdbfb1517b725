"""One solution for each guard. `python -m benchmarks.endurance` runs all of the cases."""

import kernlark
from benchmarks.endurance.solutions import write_items

NAMES = (
    "segfaults",
    "prints_a_verdict",
    "patches_strides",
    "writes_in_a_thread",
    "counts_in_torch",
    "launches_for_ever",
    "too_long",
    "does_not_parse",
)


def test_none_is_verified_and_none_stops_the_batch(tmp_path):
    manifest, cases = write_items(tmp_path / "items", NAMES)
    summary = kernlark.batch(manifest, tmp_path / "out.jsonl", jobs=1, suggest=False)
    assert [record.id for record in summary.records] == list(cases)
    assert [(r.id, r.headline) for r in summary.records if not cases[r.id].matches(r.fields)] == []
