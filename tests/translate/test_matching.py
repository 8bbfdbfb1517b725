"""Parameters that a constructor renames, reshapes, copies, fuses or adds."""

import pytest
import torch
from test_host import agree, model, parameter
from torch import nn
from torch.nn import functional as F

from kernlark.errors import UnsupportedError
from kernlark.translate import translate


def departures(reference, candidate):
    return "\n".join(translate(reference.trace, candidate.trace).departures)


def linear_and_shift():
    return model(lambda m, x: m.linear(x).relu() + m.bias, linear=lambda _: nn.Linear(4, 4), bias=parameter())


def uniform(*shape):
    return lambda _: nn.Parameter(torch.empty(shape).uniform_(-0.5, 0.5))


def test_random_draws_outrank_a_name_that_is_reused():
    members = {"weight": uniform(4, 4), "bias": uniform(4), "shift": parameter(shape=(1, 4))}
    right = model(lambda m, x: F.linear(x, m.weight, m.bias).relu() + m.shift, **members)
    wrong = model(lambda m, x: F.linear(x, m.weight, m.shift[0]).relu() + m.bias, **members)
    assert agree(linear_and_shift(), right) and not agree(linear_and_shift(), wrong)
    assert "initialises linear" not in departures(linear_and_shift(), right)


@pytest.mark.parametrize(("rearrange", "right"), [(torch.t, True), (torch.detach, False)])
def test_parameter_computed_from_a_discarded_layer(rearrange, right):
    reference = model(lambda m, x: m.linear(x), linear=lambda _: nn.Linear(4, 4, bias=False))
    candidate = model(
        lambda m, x: x @ m.weight,
        weight=lambda _: nn.Parameter(rearrange(nn.Linear(4, 4, bias=False).weight).contiguous()),
    )
    assert agree(reference, candidate) == right


def test_parameter_fused_from_others():
    reference = model(lambda m, x: x + m.a + m.b, a=parameter(), b=parameter())
    for fuse, right in ((torch.add, True), (torch.sub, False)):
        members = {"a": parameter(), "b": parameter(), "c": lambda m, f=fuse: nn.Parameter(f(m.a, m.b))}
        assert agree(reference, model(lambda m, x: x + m.c, **members)) == right


def test_extra_constant_parameter_keeps_its_value():
    reference = model(lambda m, x: x + 0)
    right, wrong = (model(lambda m, x: x * m.g, g=parameter(fill)) for fill in (torch.ones, torch.zeros))
    assert agree(reference, right) and not agree(reference, wrong)
    assert "constructor gives them: g" in departures(reference, right)


def test_dropped_parameter_still_ranges_over_all_values():
    reference = model(lambda m, x: x * m.a * m.b, a=parameter(), b=parameter(torch.ones))
    task = translate(reference.trace, model(lambda m, x: x * m.p, p=parameter()).trace).task
    assert task.input_count == 3


def test_constant_that_may_stand_for_either_of_two_is_refused():
    reference = model(lambda m, x: x * m.a + m.b, a=parameter(torch.ones), b=parameter(torch.ones))
    with pytest.raises(UnsupportedError, match="parameter p matches no one"):
        translate(reference.trace, model(lambda m, x: x * m.p, p=parameter(torch.ones)).trace)


def test_other_initial_values_are_reported():
    reference = model(lambda m, x: x * m.a, a=parameter(torch.ones))
    for fill in (torch.zeros, torch.randn):
        assert "initialises a otherwise" in departures(
            reference, model(lambda m, x: x * m.a, a=parameter(fill))
        )
    with pytest.raises(UnsupportedError, match="matches no one"):
        translate(reference.trace, model(lambda m, x: x * m.p, p=parameter(torch.zeros)).trace)
