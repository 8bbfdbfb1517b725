"""Integer and bool tensors: their bounds, and what must be refused because it could wrap or fail."""

import dataclasses

import pytest
import torch
from eager_traces import Function, run, run_function
from term_evaluator import computed_results
from test_host import agree, launching, pointer, trace
from torch.nn import functional as F

from kernlark.errors import UndecidedError, UnsupportedError
from kernlark.lang.task import Buffer
from kernlark.lang.term import Format, Unary
from kernlark.translate import check_defined, translate, translate_alone


def with_labels(function, draw=lambda: torch.randint(1, 4, (3,))):
    return run(lambda: Function(function), lambda: [torch.randn(3, 4), draw()])


@pytest.mark.parametrize(
    ("draw", "buffer"),
    [
        (lambda: torch.randint(1, 4, (3,)), Buffer(Format.I64, 3, 1, 2)),
        (lambda: torch.randint(9, (3,)).int(), Buffer(Format.I32, 3, 0, 8)),
        (lambda: torch.randperm(3), Buffer(Format.I64, 3, 0, 2)),
        (lambda: torch.randperm(9)[2:5].clone(), Buffer(Format.I64, 3, 0, 8)),
        (lambda: torch.rand(3) > 2, Buffer(Format.U8, 3, 0, 1)),
    ],
)
def test_bounds_of_an_input_are_a_premise(draw, buffer):
    labelled = with_labels(lambda x, t: x.t() * t, draw).trace
    for translation in (translate(labelled, labelled), translate_alone(labelled)):
        assert translation.task.buffers[1] == buffer
        assert any(f"input1 holds integers from {buffer.least} to" in line for line in translation.premises)


@pytest.mark.parametrize(
    "draw",
    [
        lambda: torch.randint(-1, 4, (3,)),
        lambda: torch.randint(0, 2, (3,)) * 2 - 1,
        lambda: torch.randint(0, 2, (3,)).sub_(1),
        lambda: torch.randint(300, 400, (3,)).to(torch.uint8).long(),
        lambda: torch.randn(3).long(),
    ],
)
def test_input_with_no_known_bounds_is_refused(draw):
    labelled = with_labels(lambda x, t: x.t() * t, draw).trace
    with pytest.raises(UnsupportedError, match="not drawn by randint"):
        translate(labelled, labelled)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x, t: t.to(torch.uint8) * 100, "overflow"),
        (lambda x, t: t.to(torch.uint8) - 2, "overflow"),
        (lambda x, t: (t * 100).to(torch.uint8), "overflow"),
        (lambda x, t: t.to(torch.uint8) == 257, "may not fit"),
        (lambda x, t: t.to(torch.uint8).maximum(-t[0]), "may not fit"),
        (lambda x, t: t + (2**60 + 1), "rounded"),
        (lambda x, t: torch.full_like(t, 2.5), "rounded"),
        (lambda x, t: x.sum(dtype=torch.int64), "rounded"),
        (lambda x, t: x.index_put((t > 1,), x[0, 0]), "a mask as a subscript"),
        (lambda x, t: x.index_put((t - 1, t), x[0, 0]), "one vector of indices"),
        (lambda x, t: ~t, "only on bools"),
        (lambda x, t: t & t, "only on bools"),
        (lambda x, t: x[t * 0 - 1], "not known to lie"),
        (lambda x, t: x[:, t + t - t], "not known to lie"),
    ],
)
def test_what_may_wrap_or_leave_its_range_is_refused(function, cause):
    labelled = with_labels(function).trace
    with pytest.raises(UnsupportedError, match=cause):
        translate(labelled, labelled)


def test_wrong_label_or_tie_is_seen():
    reference = with_labels(lambda x, t: F.cross_entropy(x, t))
    assert agree(reference, with_labels(lambda x, t: (x.logsumexp(1) - x[torch.arange(3), t]).mean()))
    assert not agree(reference, with_labels(lambda x, t: F.cross_entropy(x, t - 1)))
    first = run_function(lambda x: (x * 0).argmax(1), (3, 4))
    assert not agree(first, run_function(lambda x: 3 - (x * 0).flip(1).argmax(1), (3, 4)))


def test_what_a_kernel_writes_has_no_bounds():
    base = with_labels(lambda x, t: x[:, t]).trace

    def after_launch(source, target):
        launched = launching(base, pointer(source), pointer(target))
        return dataclasses.replace(launched, events=launched.events[-1:] + base.events)

    translate(base, after_launch(1, 0))
    with pytest.raises(UnsupportedError, match="not known to lie"):
        translate(base, after_launch(0, 1))


def test_a_bool_that_a_kernel_wrote_must_be_0_or_1():
    masked = with_labels(lambda x, t: x.t() * t, lambda: torch.ones(3, dtype=torch.bool))
    launched = launching(masked.trace, pointer(0), pointer(1))
    task = translate(masked.trace, dataclasses.replace(launched, events=launched.events[::-1])).task
    operators = dataclasses.replace(task, steps=task.steps[1:])
    output = computed_results(operators, [[1.0] * 12, [0, 1, 2]])[0]
    assert list(map(str, output[::4])) == ["0.0", "1.0", "nan"]


def test_a_solution_s_lossy_conversion_is_undefined_where_it_loses():
    task = translate(trace(lambda x: x.argmax(1)), trace(lambda x: x.sum(1).long())).task
    assert task.steps[-1].term.op is Unary.WHOLE


def test_definedness_is_checked_on_integers_within_the_bounds():
    def check(function):
        labelled = with_labels(function, lambda: torch.randint(0, 1, (3,))).trace
        check_defined(translate(labelled, labelled), labelled)

    check(lambda x, t: F.cross_entropy(x, t))
    with pytest.raises(UndecidedError, match="is undefined"):
        check(lambda x, t: x.t() / t)
