"""Triton kernels, from their source to a verdict, and the meaning of their IR."""

from dataclasses import replace
from pathlib import Path

import pytest
from triton_cases import CASES

import kernlark
from kernlark.capture import Source, capture_reference, capture_solution
from kernlark.certificate.accept import RejectedError, accept
from kernlark.certificate.statement import statement_text
from kernlark.conformance import triton as conformance
from kernlark.deadline import Deadline
from kernlark.errors import UndecidedError
from kernlark.lang.task import LaunchStep
from kernlark.options.choices import Request
from kernlark.pipeline import prove, translated
from kernlark.report.recorder import Recorder
from kernlark.report.result import RefutedError
from kernlark.translate import translate
from kernlark.translate.host.constructor import mentioned

SOURCE = Source.read(Path(__file__).with_name("triton_cases.py"))
EXAMPLE = Path(__file__).parents[2] / "examples" / "triton"


@pytest.fixture(scope="module")
def traces():
    deadline = Deadline.after(600)
    return capture_reference(SOURCE, deadline), capture_solution(SOURCE, SOURCE, "sm_80", deadline)


def only(trace, name):
    """The trace of one case: its output, and the events that lead to that."""
    output = trace.outputs[list(CASES).index(name)]
    needed, events = {output.storage}, []
    for event in reversed(trace.events):
        if needed & (storages := mentioned(event, trace) - {trace.inputs[0].view.storage}):
            needed |= storages
            events.insert(0, event)
    return replace(trace, events=tuple(events), outputs=(output,))


@pytest.mark.parametrize("name", CASES)
def test_case_gets_its_verdict(traces, name, monkeypatch):
    # Lean's acceptance is slow, and the example has it.
    monkeypatch.setattr("kernlark.pipeline.accept", lambda *_: None)
    verdict, _, words = CASES[name][0].partition(": ")
    run = Recorder("exact", 600, None)
    try:
        prove(translated(Request(SOURCE, SOURCE, "sm_80"), tuple(only(t, name) for t in traces), run), run)
    except RefutedError as error:
        assert error.finding.kind == verdict and error.finding.locations
    except UndecidedError as error:
        assert verdict == "unknown" and words in error.message and error.locations
    else:
        assert verdict == "verified"


def test_the_example_is_verified_under_each_configuration():
    result = kernlark.verify(EXAMPLE / "problem.py", EXAMPLE / "matmul.py")
    assert result.verdict == "verified", result.findings
    assert [kernel.grid for kernel in result.kernels] == [(21, 11, 1), (11, 22, 1)]
    assert any("pointer tensors" in departure for departure in result.departures)


def test_an_online_sum_that_leaves_out_the_label_is_a_cross_entropy():
    source = Path(__file__).with_name("loss_by_odds.py")
    result = kernlark.verify(source, source)
    assert result.verdict == "verified", result.findings


def test_a_statement_whose_code_is_not_its_program_s_does_not_compile(traces):
    translation = translate(*(only(trace, "padded_with_zero") for trace in traces))
    (step,) = translation.task.steps
    code = (step.launch.code[1], *step.launch.code[1:])
    task = replace(translation.task, steps=(LaunchStep(replace(step.launch, code=code)),))
    with pytest.raises(RejectedError, match="the statement does not compile"):
        accept(statement_text(replace(translation, task=task), ()), "", Deadline.after(600))


def test_the_semantics_agrees_with_the_interpreter_and_a_wrong_cell_shows():
    deadline, pairs = Deadline.after(600), conformance.inputs(1)
    task, (outputs,) = conformance.probe_task(deadline), conformance.interpret(pairs, deadline)
    wrong = {probe: [cells[0] + 1, *cells[1:]] for probe, cells in outputs.items()}
    checks = list(conformance.compare(task, pairs * 2, [outputs, wrong], deadline))
    assert [check.disagreement[:6] for check in checks] == [""] * len(outputs) + ["cell 0"] * len(outputs)
