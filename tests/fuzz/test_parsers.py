from collections import Counter

import pytest

from benchmarks.fuzz.targets import TARGETS, attempt

SLOW = ("trace", "triton")


@pytest.mark.parametrize("target", TARGETS)
def test_a_damaged_input_is_taken_or_clearly_refused(target):
    outcomes = Counter(attempt(target, seed) for seed in range(60 if target in SLOW else 200))
    assert outcomes.keys() == {"taken", "refused"}
