"""A kept trace must never stand for another reference, or a kernel would be proved against the wrong one."""

from kernlark.capture import Source, capture_reference
from kernlark.deadline import Deadline

PROBLEM = """import torch
class Model(torch.nn.Module):
    def forward(self, x):
        return x.{training}() if self.training else x.sin()
def get_inputs(): return [torch.rand(8)]
def get_init_inputs(): return []
"""


def operators(training, mode="train"):
    problem = Source("problem.py", PROBLEM.format(training=training))
    return [event.name for event in capture_reference(problem, Deadline.after(900), mode).events]


def test_an_edit_or_another_mode_is_traced_afresh():
    assert operators("exp") == operators("exp") == ["aten.exp.default"]
    assert operators("cos") == ["aten.cos.default"]
    assert operators("exp", mode="eval") == ["aten.sin.default"]
