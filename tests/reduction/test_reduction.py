"""Stages 1 and 2: Lean accepts the plans of safe kernels, and neither faulty kernels nor wrong plans."""

from dataclasses import replace
from pathlib import Path

import pytest

from kernlark.capture import Source, capture_reference, capture_solution
from kernlark.certificate.statement import statement_text
from kernlark.deadline import Deadline
from kernlark.errors import UndecidedError, UnsupportedError
from kernlark.lang.index import Add, Num
from kernlark.lang.syntax import Node
from kernlark.lang.term import Format
from kernlark.prove import plan
from kernlark.prove.duties import Cause, GoalDuty, list_duties
from kernlark.prove.explain import FailedGoalError
from kernlark.prove.index import holds
from kernlark.prove.reduction import find_plans, reduce
from kernlark.prove.reduction_text import reduction_text
from kernlark.toolchain.lean import LeanError, run_lean
from kernlark.translate import translate

PROBLEM = Source(
    "problem.py",
    """import torch
class Model(torch.nn.Module):
    def forward(self, x, labels, mask):
        return x.clone()
def get_inputs(): return [torch.rand(1000004), torch.randint(0, 10, (37,)), torch.rand(37) > 0.5]
def get_init_inputs(): return []
""",
)
SOLUTION = Source.read(Path(__file__).with_name("idioms.py"))
SAFE = """early_exit optional_argument mask_first wide_division negative_division unsigned_range_test
clamped_window counting_down second_exit carried_through_memory local_array vectors load_under_data
store_under_data shuffles warp_barrier atomic_totals atomic_in_shared by_label by_mask position_of_largest
scatter generic_and_aligned"""


def later():
    return Deadline.after(1800)


@pytest.fixture(scope="module")
def translation_of():
    reference = capture_reference(PROBLEM, later())
    candidate = capture_solution(PROBLEM, SOLUTION, "sm_80", later())

    def translation_of(kernel):
        events = [
            event for event in candidate.events if event.name == kernel or event.name.startswith("aten.")
        ]
        return translate(reference, replace(candidate, events=tuple(events)))

    return translation_of


def reduced(translation):
    return reduce(translation, later(), lambda _: None)


def check_in_lean(translation, reduction):
    parts = [
        f"import Kernlark.Check.Program\n{statement_text(translation, ())}namespace Kernlark",
        "set_option maxRecDepth 1000000",
        *reduction_text(translation, reduction).declarations,
        "#print axioms reduction",
    ]
    return " ".join(run_lean("\n".join(parts), later()).split())


@pytest.mark.parametrize("kernel", SAFE.split())
def test_lean_accepts_a_safe_kernel(translation_of, kernel):
    translation = translation_of(kernel)
    assert check_in_lean(translation, reduced(translation)).endswith(
        "[propext, Classical.choice, Quot.sound]"
    )


@pytest.mark.parametrize(
    ("kernel", "cause", "text"),
    [
        ("warp_barrier_across_warps", Cause.RACE, "tile[threadIdx.x ^ 32]"),
        ("shuffle_as_barrier", Cause.RACE, "v + tile"),
        ("barrier_across_blocks", Cause.RACE, "out[0] = 2"),
        ("strays_under_data", Cause.BOUNDS, "x[i + 1]"),
        ("unwritten_under_data", Cause.INITIALIZED, "x[i] > 0"),
        ("overflows", Cause.BOUNDS, "4000"),
        ("barrier_in_a_ragged_loop", Cause.DIVERGENCE, "j += 32"),
        ("atomic_on_nothing", Cause.INITIALIZED, "atomicAdd(&out[i]"),
        ("atomic_then_load", Cause.RACE, "*totals"),
        ("cleared_by_one_block", Cause.RACE, "totals[1] = 0"),
        ("label_past_the_end", Cause.BOUNDS, "n - 9"),
        ("scatter_past_the_end", Cause.BOUNDS, "+ 28"),
        ("scatter_then_load", Cause.RACE, "totals[9]"),
        ("generic_past_the_end", Cause.BOUNDS, "ld.f32"),
        ("unaligned_pointer", Cause.BOUNDS, "i + 2"),
    ],
)
def test_a_fault_is_a_false_goal_with_its_line(translation_of, kernel, cause, text):
    with pytest.raises(FailedGoalError) as raised:
        reduced(translation_of(kernel))
    assert raised.value.duty.cause is cause
    assert raised.value.values is not None
    assert any(text in SOLUTION.text.splitlines()[at.line - 1] for at in raised.value.locations)


@pytest.mark.parametrize(
    "kernel", ["failing_assertion", "traps_instead_of_storing", "partial_mask_at_run_time"]
)
def test_a_line_that_no_thread_may_reach_is_no_exit(translation_of, kernel):
    translation = translation_of(kernel)
    with pytest.raises(UndecidedError):
        reduced(translation)


def test_an_address_from_data_is_unsupported(translation_of):
    with pytest.raises(UnsupportedError, match="an address depends on"):
        reduced(translation_of("gather"))


def test_a_loop_that_never_ends_is_not_reduced(translation_of):
    with pytest.raises(UndecidedError, match="loop"):
        reduced(translation_of("never_ends"))


def changed(tree, kind, change):
    """The tree with `change` applied to each node of one kind."""
    if isinstance(tree, tuple):
        return tuple(changed(item, kind, change) for item in tree)
    if not isinstance(tree, Node):
        return tree
    rebuilt = type(tree)(*changed(tree.children(), kind, change))
    return change(rebuilt) if isinstance(rebuilt, kind) else rebuilt


@pytest.mark.parametrize(
    ("kernel", "kind", "change"),
    [
        ("counting_down", plan.Loop, lambda loop: replace(loop, count=Add(loop.count, Num(1)), bound=99)),
        ("early_exit", plan.LoadEffect, lambda load: replace(load, cell=Num(0))),
        ("early_exit", plan.Split, lambda split: split.yes),
        ("early_exit", plan.LaunchPlan, lambda launch: replace(launch, updates=())),
        (
            "carried_through_memory",
            plan.Stored,
            lambda source: replace(source, variables=(*source.variables[:-1], Num(0))),
        ),
        ("shuffles", plan.ReceiveEffect, lambda receive: replace(receive, lane=Num(0))),
        ("store_under_data", plan.Kept, lambda _: plan.Kept(plan.Initial(1))),
        ("atomic_totals", plan.Combined, lambda source: source.base),
        ("atomic_totals", plan.LaunchPlan, lambda launch: replace(launch, updates=launch.updates[:1])),
        ("by_label", plan.Lookup, lambda lookup: replace(lookup, format=Format.F64)),
    ],
)
def test_a_wrong_plan_leaves_a_false_goal(translation_of, kernel, kind, change):
    translation = translation_of(kernel)
    plans = find_plans(translation, later(), lambda _: None)
    wrong = changed(plans, kind, change)
    assert wrong != plans
    goals = [
        duty.goal for duty in list_duties(translation.task, wrong, later()) if isinstance(duty, GoalDuty)
    ]
    assert not all(holds(goal.facts, goal.claim) for goal in goals)


def test_a_plan_does_not_prove_a_faulty_neighbour(translation_of):
    with pytest.raises(LeanError, match="false"):
        check_in_lean(translation_of("warp_barrier_across_warps"), reduced(translation_of("warp_barrier")))
