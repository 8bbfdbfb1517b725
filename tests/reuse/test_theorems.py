"""After an edit to one kernel, Lean checks that one again, and the cache answers for no other theorem."""

import json
from pathlib import Path

import pytest

import kernlark
from kernlark.certificate.accept import RejectedError, accept
from kernlark.deadline import Deadline
from kernlark.reuse.theorems import Earlier, theorems_in

KERNELS = Path(__file__).with_name("two_kernels.cu").read_text()
TASK = """import torch, kernlark
kernels = kernlark.load("kernels.cu")
class Model(torch.nn.Module):
    def forward(self, x):
        return x.sum(1) * 2
class ModelNew(torch.nn.Module):
    def forward(self, x):
        sums, out = x.new_empty(8), x.new_empty(8)
        kernels.row_sums[8, 64](x, sums)
        kernels.doubled[1, 8](sums, out)
        return out
def get_inputs(): return [torch.randn(8, 64)]
def get_init_inputs(): return []
"""


def test_an_edit_to_either_kernel_leaves_the_other_one_checked(kept, tmp_path):
    def verified(kernels, **options):
        (tmp_path / "source").mkdir(exist_ok=True)
        (tmp_path / "source" / "kernels.cu").write_text(kernels)
        (task := tmp_path / "source" / "task.py").write_text(TASK)
        result = kernlark.verify(task, task, **options)
        assert result, result.findings
        return result.cached, result.cached_kernels

    assert verified(KERNELS) == (None, ())
    reversed_output = KERNELS.replace(
        "out[threadIdx.x] = sums[threadIdx.x]", "out[7 - threadIdx.x] = sums[7 - threadIdx.x]"
    )
    assert verified(reversed_output, out=tmp_path / "out") == ("kernels", ("row_sums",))
    assert verified(KERNELS.replace("64 + threadIdx.x", "64 + 63 - threadIdx.x")) == ("kernels", ("doubled",))
    assert kernlark.check(tmp_path / "out").cached is None

    # The proof's text is the same, but the code that it is about has lost its barriers.
    statement, proof = ((tmp_path / "out" / name).read_text() for name in ("Statement.lean", "Proof.lean"))
    racy = statement.replace(
        "Instruction.wait Sync.block []", "Instruction.assign 999 (.move (.immediate 0))"
    )
    earlier = Earlier(kept, [0, 1])
    with pytest.raises(RejectedError, match=r"Step0.* rejected by Lean's kernel"):
        accept(racy, proof, Deadline.after(600), earlier=earlier)
    assert earlier.unchanged_steps() == [1]

    # With a block too few, the cache knows each theorem about a launch. They are about another task.
    short = statement.replace("Statement.code0 (Dim3.mk (nat_lit 8)", "Statement.code0 (Dim3.mk (nat_lit 7)")
    assert short != statement
    with pytest.raises(RejectedError):
        accept(short, proof, Deadline.after(600), earlier=Earlier(kept, [0, 1]))


def test_a_key_follows_what_names_stand_for_and_not_the_names(tmp_path):
    def key(name, value, levels=()):
        stated = [["constant", ["Nat"], []], ["number", value], ["definition", [name], [], 0, 1, 1]]
        proved = [
            ["constant", ["Claim"], list(levels)],
            ["constant", [name], []],
            ["app", 0, 1],
            ["theorem", ["Kernlark", "Step0", name], [], 2, 1],
        ]
        for file, lines in (("statement", stated), ("proof", proved)):
            (tmp_path / file).write_text("".join(f"{json.dumps(line)}\n" for line in lines))
        (theorem,) = theorems_in(tmp_path / "statement", tmp_path / "proof", [], [0])
        assert (theorem.step, theorem.line) == (0, 3)
        return theorem.key

    assert key("a", 1) == key("b", 1)
    assert len({key("a", 1), key("a", 2), key("a", 1, [["zero"]])}) == 3
