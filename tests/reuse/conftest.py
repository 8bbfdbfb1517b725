import pytest

from kernlark.reuse import store


@pytest.fixture
def kept(tmp_path, monkeypatch):
    monkeypatch.setenv(store.VARIABLE, str(tmp_path / "cache"))
    opened = store.open_store()
    if opened is None:
        pytest.skip("there is no cache without a sandbox")
    return opened
