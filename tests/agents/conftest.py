import os

import pytest
from mock_provider import MockProvider

from kernlark.agents import generator
from kernlark.report.result import Finding, Result, Verdict


@pytest.fixture(autouse=True)
def no_real_provider(monkeypatch):
    """Whoever runs the tests may have keys."""
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_AUTH_TOKEN", "_BASE_URL")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def provider():
    with MockProvider() as server:
        yield server


@pytest.fixture
def verified_sources(monkeypatch):
    """Puts a verifier that refutes every solution under `generate`, and lists what it is given."""
    seen = []

    def verify(problem, solution, options, **_):
        if solution.endswith("ModelNew = Model\n"):
            return Result(Verdict.UNKNOWN, (Finding("no_kernel", "no kernel"),))
        seen.append(solution)
        return Result(Verdict.REFUTED, (Finding("race", f"race {len(seen)}"),))

    monkeypatch.setattr(generator, "verify_isolated", verify)
    return seen
