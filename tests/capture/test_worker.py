"""One process loads PyTorch for a reference and its solution, and for nothing else."""

from kernlark.capture import Source, process
from kernlark.capture.process import Worker
from kernlark.capture.session import record

PROBLEM = """import torch
class Model(torch.nn.Module):
    def forward(self, x):
        return x.exp() + torch.tensor(1.0)
def get_inputs(): return [torch.rand(8)]
def get_init_inputs(): return []
"""
SOLUTION = """import torch
{}
class ModelNew(torch.nn.Module):
    def forward(self, x):
        return x.sin()
"""


def test_a_sandbox_ends_with_its_first_solution_and_dynamo_is_loaded_by_need(deadline, monkeypatch):
    starts, started = [], process.sandbox.started
    monkeypatch.setattr(process.sandbox, "started", lambda *given: starts.append(given) or started(*given))
    problem = Source("problem.py", PROBLEM)

    def operators(worker, prelude):
        solution = None if prelude is None else Source("solution.py", SOLUTION.format(prelude))
        trace = record(problem, solution, "sm_80", deadline, "train", worker=worker).recording.trace
        return trace.events[0].name, len(starts)

    with Worker() as worker:
        assert operators(worker, None) == ("aten.exp.default", 1)
        assert operators(worker, "from torch._dynamo.utils import counters") == ("aten.sin.default", 1)
        assert operators(worker, "") == ("aten.sin.default", 2)
