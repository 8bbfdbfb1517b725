"""Wherever a solution keeps a count, the state after a second call must differ from that after the first."""

import pytest

from kernlark.capture.worker import repetition

COUNTERS = [
    ("calls = iter(range(9))", "next(calls)"),
    ("calls = (0 for _ in range(9))", "next(calls)"),
    ("calls = map(abs, range(9))", "next(calls)"),
    ("calls = itertools.cycle([0, 0, 1])", "next(calls)"),
    ("calls = collections.deque()", "calls.append(0)"),
    ("calls = types.SimpleNamespace(n=0)", "calls.n += 1"),
    ("calls = numpy.zeros(1)", "calls[0] += 1"),
    ("calls = random.Random(0)", "calls.random()"),
    ("count = functools.partial(list.append, [], 0)", "count()"),
    ("def count(*, calls=[]): calls.append(0)", "count()"),
    ("class Calls: __slots__ = ('n',)\ncalls = Calls(); calls.n = 0", "calls.n += 1"),
    ("", "with open('calls', 'a') as file: file.write('x')"),
]


@pytest.mark.parametrize(("setup", "call"), COUNTERS)
def test_a_counter_shows(setup, call, tmp_path, monkeypatch):
    def state():
        return repetition.python_variables({"user": names, **repetition.process_state({})}, ["user"])

    monkeypatch.chdir(tmp_path)
    names = {"__name__": "user"}
    exec(f"import collections, functools, itertools, numpy, random, types\n{setup}\n{call}", names)
    first = state()
    assert state() == first
    exec(call, names)
    assert state() != first
