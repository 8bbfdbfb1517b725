import shutil
from functools import cache
from pathlib import Path

import pytest

import kernlark

EXAMPLES = Path(__file__).parents[2] / "examples" / "agent"


@pytest.fixture(scope="session")
def examples():
    return EXAMPLES


@pytest.fixture(scope="session")
def _opened(tmp_path_factory):
    @cache
    def opened(name, **options):
        task, out = EXAMPLES / name / "task.py", tmp_path_factory.mktemp(name) / "out"
        result = kernlark.verify(task, task, out=out, unrolling="rolled", **options)
        assert result.verdict == "unknown", result.findings
        assert result.workspace == str(out)
        assert result.goals and not any(goal.answered for goal in result.goals)
        return out

    return opened


@pytest.fixture
def workspace(_opened, tmp_path):
    """A fresh copy of what `verify` leaves of an example."""
    return lambda name, **options: Path(shutil.copytree(_opened(name, **options), tmp_path / "work space"))
