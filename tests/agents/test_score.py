from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch
from eager_traces import Function, run
from row_sums import DECOY, PROBLEM, RIGHT
from torch.nn.functional import linear

import kernlark
from kernlark.agents import scoring
from kernlark.lang import ptx
from kernlark.lang.task import LaunchStep
from kernlark.lang.term import Binary, Format, Read
from kernlark.options.decoys import require_work
from kernlark.options.terms import subterms
from kernlark.options.work import NoKernelError
from kernlark.report.result import Result, Verdict
from kernlark.sources import load_source
from kernlark.translate import translate

ADDS = (
    ptx.Assign(
        0, ptx.FloatBinary(Binary.ADD, ptx.Rounding(Format.F32, False, False), *[ptx.Register(1)] * 2)
    ),
)
COPIES = (ptx.Assign(0, ptx.Move(ptx.Register(1))),)


def test_only_a_proved_kernel_earns_a_reward():
    with ThreadPoolExecutor(2) as pool:
        right, decoy = pool.map(lambda solution: kernlark.score(PROBLEM, solution), [RIGHT, DECOY])
    assert (right.reward, right.kind, bool(right)) == (1, "verified", True)
    assert (decoy.reward, decoy.kind, bool(decoy)) == (0, "no_kernel", False)
    assert "PyTorch computes add" in decoy.feedback and "solution.py:8" in decoy.feedback


def test_a_solution_is_never_taken_for_a_path(monkeypatch):
    given = []
    monkeypatch.setattr(
        scoring, "verify_isolated", lambda *sources, **_: given.extend(sources) or Result(Verdict.ERROR)
    )
    kernlark.score(PROBLEM, "right.py")
    assert load_source(given[1], "solution.py").text == "right.py\n"


@pytest.mark.parametrize(
    "keywords",
    [
        {"solution": None},
        {"solution": "\ud800"},
        {"kernel_work": False},
        {"timeout": -1},
        {"memory": 0},
        {"colour": "red"},
    ],
)
def test_a_bad_call_does_not_raise(keywords):
    score = kernlark.score(**{"problem": PROBLEM, "solution": RIGHT} | keywords)
    assert (score.reward, score.result.verdict) == (0, "error")


def ending_in_a_kernel(reference, before, code):
    """The task of a solution that applies `before` in PyTorch, and hands the result to a kernel."""

    def trace(forward):
        return run(lambda: Function(forward), lambda: [torch.rand(3, 3), torch.rand(3)]).trace

    translation = translate(trace(reference), trace(lambda *inputs: before(*inputs).clone()))
    *steps, last = translation.task.steps
    (source,) = {part.array for part in subterms(last.term) if isinstance(part, Read)}
    pointers = tuple(ptx.PointerArgument(buffer, 0) for buffer in (source, last.buffer))
    launch = LaunchStep(ptx.Launch(code, ptx.Dim3(1, 1, 1), ptx.Dim3(1, 1, 1), pointers, (), ()))
    notes = (*translation.steps[:-1], replace(translation.steps[-1], name="kernel", written=(1,)))
    return replace(translation, task=replace(translation.task, steps=(*steps, launch)), steps=notes)


def layer(x, b):
    return linear(x, x, b).relu()


def with_dead_code(x, b):
    x.exp()
    return x.relu()


@pytest.mark.parametrize(
    ("reference", "before", "code", "work", "refusal"),
    [
        (layer, lambda x, b: x.t().contiguous().half().float(), ADDS, "all", None),
        (layer, lambda x, b: linear(x, x, b), ADDS, "some", None),
        (layer, lambda x, b: x @ x.t(), ADDS, "some", None),
        (layer, lambda x, b: linear(x, x, b), ADDS, "all", "must do all"),
        (layer, lambda x, b: linear(x, x, b), COPIES, "some", "only move data"),
        (layer, layer, ADDS, "some", "leaves none"),
        (layer, lambda x, b: linear(x, x, b).clamp(min=0), ADDS, "some", "computes clamp where"),
        (lambda x, b: linear(x, x, b), lambda x, b: x @ x.t(), ADDS, "some", "leaves none"),
        (lambda x, b: (x @ x) * 2, lambda x, b: x @ x @ x, ADDS, "some", "computes mm where"),
        (with_dead_code, lambda x, b: x.relu(), ADDS, "some", "leaves none"),
    ],
)
def test_decoys_are_told_from_kernels(reference, before, code, work, refusal):
    translation = ending_in_a_kernel(reference, before, code)
    if refusal is None:
        require_work(translation, work)
    else:
        with pytest.raises(NoKernelError, match=refusal):
            require_work(translation, work)
