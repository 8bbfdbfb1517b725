import os

import pytest

# No test may be answered from an earlier run. This covers wider fixtures, and child processes too.
os.environ["KERNLARK_CACHE"] = "off"


@pytest.fixture(autouse=True)
def no_cached_answers(tmp_path_factory, monkeypatch, request):
    """An answer that another run left in the cache must not close a test's goal."""
    folder = tmp_path_factory.getbasetemp() / "lemmas" / str(abs(hash(request.node.nodeid)))
    monkeypatch.setenv("KERNLARK_LEMMAS", str(folder))
