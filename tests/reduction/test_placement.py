"""Plain stores to the rows that a tensor of distinct integers chooses."""

from dataclasses import replace
from pathlib import Path

import pytest

from kernlark.capture import Source, capture_reference, capture_solution
from kernlark.certificate.accept import RejectedError, accept
from kernlark.certificate.statement import statement_text
from kernlark.deadline import Deadline
from kernlark.errors import InputError, UndecidedError
from kernlark.lang.index import ALWAYS, Num, Var
from kernlark.options.choices import Options, Request
from kernlark.options.guard import PremiseError
from kernlark.pipeline import prove, translated
from kernlark.prove.duties import GoalDuty, list_duties
from kernlark.prove.equivalence import prove_equivalence
from kernlark.prove.index import holds
from kernlark.prove.plan import Initial, PlacementPlan
from kernlark.prove.reduction import find_plans, reduce
from kernlark.report.recorder import Recorder
from kernlark.report.result import RefutedError

PROBLEM = Source(
    "problem.py",
    """import torch
class Model(torch.nn.Module):
    def forward(self, x, cache, slots):
        cache[slots] = x
        return cache
def get_inputs():
    return [torch.rand(10, 72).half(), torch.rand(12, 72).half(), torch.randperm(12)[:10].clone()]
def get_init_inputs(): return []
""",
)
SOLUTION = Source.read(Path(__file__).with_name("placements.py"))


def later():
    return Deadline.after(600)


@pytest.fixture(scope="module")
def subject_of():
    reference, candidate = (
        capture_reference(PROBLEM, later()),
        capture_solution(PROBLEM, SOLUTION, "sm_80", later()),
    )

    def subject_of(kernel, assume=("slots:distinct",)):
        alone = replace(candidate, events=tuple(event for event in candidate.events if event.name == kernel))
        request = Request(PROBLEM, SOLUTION, "sm_80", Options(assume=assume))
        return translated(request, (reference, alone), Recorder("exact", 600, None))

    return subject_of


def proved(subject):
    return prove(subject, Recorder("exact", 600, None))


def test_vectors_of_halves_are_placed(subject_of):
    subject = subject_of("by_vectors")
    assert "no two cells of slots are equal" in subject.translation.premises
    assert "StepPlan.place" in proved(subject).proof


def test_lean_accepts_the_proof_only_under_the_premise(subject_of):
    certificate, plain = proved(subject_of("by_cells")), subject_of("by_cells", ())
    with pytest.raises(RejectedError):
        accept(statement_text(plain.translation, ()), certificate.proof, later())


def test_equal_slots_race(subject_of):
    subject = subject_of("by_cells", ())
    with pytest.raises(RefutedError) as raised:
        proved(subject)
    assert raised.value.finding.kind == "race" and "--assume slots:distinct" in raised.value.finding.message
    dataflow = reduce(subject.translation, later(), lambda _: None).dataflow
    with pytest.raises(UndecidedError, match="--assume NAME:distinct"):
        prove_equivalence(subject.translation, dataflow, later())


@pytest.mark.parametrize(
    ("kernel", "kind"),
    [
        ("short_row", "wrong_output"),
        ("reversed_row", "wrong_output"),
        ("spares_a_slot", "wrong_output"),
        ("next_slot", "wrong_output"),
        ("rows_overlap", "race"),
        ("all_store_the_row", "race"),
        ("shares_slots", "race"),
        ("past_the_end", "out_of_bounds"),
    ],
)
def test_a_wrong_kernel_is_refuted_on_distinct_slots(subject_of, kernel, kind):
    with pytest.raises(RefutedError) as raised:
        proved(subject_of(kernel))
    assert raised.value.finding.kind == kind


def test_a_barrier_beside_such_stores_is_named(subject_of):
    with pytest.raises(UndecidedError, match="beside stores at addresses from an integer tensor, a wait"):
        reduce(subject_of("with_a_barrier").translation, later(), lambda _: None)


@pytest.mark.parametrize(
    "change",
    [
        lambda plan: replace(plan, buffers=()),
        lambda plan: replace(plan, buffers=(replace(plan.buffers[0], row=Var(0)),)),
        lambda plan: replace(plan, buffers=(replace(plan.buffers[0], source=Initial(1)),)),
        lambda plan: replace(plan, key=Num(0)),
        lambda plan: replace(plan, active=ALWAYS),
        lambda plan: replace(plan, table=replace(plan.table, keys=9)),
    ],
)
def test_a_wrong_plan_leaves_a_false_goal(subject_of, change):
    translation = subject_of("by_cells").translation
    (plan,) = find_plans(translation, later(), lambda _: None)
    duties = list_duties(translation.task, (PlacementPlan(change(plan.placement)),), later())
    assert not all(holds(d.goal.facts, d.goal.claim) for d in duties if isinstance(d, GoalDuty))


def test_the_premise_needs_an_integer_input_that_is_drawn_distinct(subject_of):
    with pytest.raises(InputError, match="the integer tensors are slots"):
        subject_of("by_cells", ("x:distinct",))
    drawn = replace(PROBLEM, text=PROBLEM.text.replace("randperm(12)[:10].clone()", "randint(12, (10,))"))
    trace, options = capture_reference(drawn, later()), Options(assume=("slots:distinct",))
    with pytest.raises(PremiseError, match="randperm"):
        translated(Request(drawn, drawn, "sm_80", options), (trace, trace), Recorder("exact", 600, None))
