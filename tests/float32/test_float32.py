"""Right kernels get their grade from Lean, and no kernel whose bits may differ does."""

import json
import runpy
from dataclasses import replace
from pathlib import Path

import numpy
import pytest

import kernlark
from kernlark import pipeline, subject
from kernlark.capture.device.opaque import OpaqueMaths
from kernlark.capture.trace import KernelLaunch
from kernlark.certificate.accept import RejectedError, accept
from kernlark.certificate.folder import write_certificate
from kernlark.certificate.statement import float32_statement_text
from kernlark.deadline import Deadline
from kernlark.float32.lowering import lowered
from kernlark.lang.claim import Claim, Grade
from kernlark.options.choices import Options, Request
from kernlark.prove.float32.proof import find_proof
from kernlark.prove.float32.reducer import Reducer
from kernlark.refute.float32 import search
from kernlark.report.recorder import Recorder
from kernlark.report.text import render
from kernlark.sources import load_pair
from kernlark.translate.host.constructor import mentioned, written
from kernlark.translate.host.storages import views_in

PAIRS = Path(__file__).with_name("pairs.py")
NAMES = [name for group in ("MAPS", "ROWS") for name in runpy.run_path(str(PAIRS))[group]]


def narrowed(trace, names):
    """The trace of a forward that returns only these outputs."""
    (outputs,) = trace.outputs if len(trace.outputs) == 1 else (trace.outputs,)
    kept = tuple(outputs[NAMES.index(name)] for name in names)
    needed, events = {view.storage for view in views_in(kept)}, []
    for event in reversed(trace.events):
        if event.name in names if isinstance(event, KernelLaunch) else needed & written(event, trace):
            events.append(event)
            needed |= mentioned(event, trace)
    return replace(trace, events=tuple(events[::-1]), outputs=kept)


@pytest.fixture(scope="module")
def subject_of():
    request = Request(*load_pair(PAIRS, PAIRS, [PAIRS.parent]), "sm_80", Options(arith="float32"))
    traces = subject.capture(request, Recorder("float32", 1800, None))

    def subject_of(*names, grade="reordered"):
        run = Recorder("float32", 1800, None)
        graded = replace(request, options=Options(arith="float32", grade=grade))
        return pipeline.translated(graded, tuple(narrowed(trace, names) for trace in traces), run), run

    return subject_of


def result_of(subject, run):
    try:
        pipeline.prove(subject, run)
        return run.verified()
    except Exception as error:
        return run.stopped(error)


def departs(result, words):
    return any(words in departure for departure in result.departures)


def test_the_same_operations_are_bit_exact_with_nan_compared_and_the_certificate_replays(
    subject_of, tmp_path
):
    names = ("sigmoid", "halved", "signs", "sum_of_three", "unfused", "leaky", "in_order")
    write_certificate(pipeline.prove(*subject_of(*names, grade="bit_exact")), tmp_path)
    result = kernlark.check(tmp_path)
    assert (result.verdict, result.arithmetic, result.grade) == ("verified", "float32", "bit_exact")
    assert "(float32 arithmetic, grade bit_exact)" in render(result)
    assert not any(departs(result, words) for words in ("NaN", "zero", "exact"))


def test_choices_are_bit_exact_maxima_but_for_nan(subject_of):
    result = result_of(*subject_of("relu", "clamp", "clamp_high_first", "largest", "softmax<true>"))
    assert (result.verdict, result.grade) == ("verified", "bit_exact"), result.findings
    assert departs(result, "meets a NaN")


def test_other_orders_and_fusings_are_reordered(subject_of):
    result = result_of(
        *subject_of("fused", "relu_of_minus_zero", "backwards", "sum_of_sums", "beside_a_sum", "by_shuffles")
    )
    assert (result.verdict, result.grade) == ("verified", "reordered"), result.findings
    assert departs(result, "sign of a zero") and departs(result, "atomic add")


@pytest.mark.parametrize(
    "name", ["fusable", "fused", "relu_of_minus_zero", "backwards", "dot", "by_shuffles"]
)
def test_these_do_not_earn_the_stricter_grade(subject_of, name):
    translation = subject_of(name)[0].translation
    proof = find_proof(Reducer(translation, Deadline.after(1800), str), Grade.REORDERED)
    assert proof.form.claim.grade is Grade.REORDERED
    result = result_of(*subject_of(name, grade="bit_exact"))
    assert result.verdict == ("unknown" if name in ("fusable", "relu_of_minus_zero") else "refuted")
    if name == "fusable":
        assert "may fuse" in result.findings[0].message
        assert "a * b + c" in result.findings[0].locations[0].text


@pytest.mark.parametrize(
    ("name", "operation"),
    [
        ("through_half", "cvt.rn.f16.f32"),
        ("through_double", "mul.f64"),
        ("reciprocal", "rcp.rn.f32"),
        ("reassociated", "add.f32"),
        ("reassociated_factor", "mul.f32"),
        ("distributed", "mul.rn.f32"),
        ("exp_less_one", "expf"),
        ("softmax<false>", "expf"),
        ("scaled_terms", "div.rn.f32"),
        ("half_terms", "cvt.rn.f16.f32"),
        ("flushed_dot", "fma.rn.ftz.f32"),
    ],
)
def test_other_bits_are_refuted_at_the_first_operation_that_differs(subject_of, name, operation):
    result = result_of(*subject_of(name))
    (finding,) = result.findings
    assert (result.verdict, finding.kind, finding.witness["operation"]) == (
        "refuted",
        "wrong_output",
        operation,
    )
    assert finding.locations[0].file == "kernels.cu"


@pytest.mark.parametrize(("name", "value"), [("at_threshold", 0.3), ("rare_term", 0.6171875)])
def test_the_solver_finds_the_one_value_at_which_the_sides_part(subject_of, name, value):
    result = result_of(*subject_of(name))
    assert result.verdict == "refuted", result.findings
    bits = f"0x{numpy.float32(value).view(numpy.uint32):08X}"
    assert bits in result.findings[0].witness["inputs"][0]["cells"].values()
    assert bits in result.findings[0].message


def test_the_solver_finds_factors_of_a_rare_product(subject_of):
    x, y, _ = result_of(*subject_of("rare_product")).findings[0].witness["inputs"]
    a, b = (numpy.uint32(int(*each["cells"].values(), 16)).view(numpy.float32) for each in (x, y))
    assert a * b == 1234.5


def test_the_solver_s_word_is_no_proof(subject_of):
    result = result_of(*subject_of("abs_as_max"))
    assert result.verdict == "unknown"
    assert "cvc5 finds no input" in result.findings[0].message


def test_a_witness_holds_on_the_cpu(subject_of):
    witness = result_of(*subject_of("reassociated")).findings[0].witness
    offset = numpy.ravel_multi_index(json.loads(witness["cell"][witness["cell"].rindex("[") :]), (8, 64))

    def value(given):
        bits = given["cells"].get(str(offset), given["repeats"][offset % len(given["repeats"])])
        return numpy.uint32(int(bits, 16)).view(numpy.float32)

    x, y, z = map(value, witness["inputs"])
    expected, actual = (int(total.view(numpy.uint32)) for total in (x + y + z, x + (y + z)))
    assert (witness["expected"], witness["actual"]) == ([f"0x{expected:08X}"] * 2, [f"0x{actual:08X}"] * 2)
    assert witness["ulps"] == abs(expected - actual) > 0


@pytest.mark.parametrize(
    ("name", "ours", "theirs"),
    [("fast_exp", "__expf", "expf"), ("fast_division", "div.approx.f32", "a correctly rounded division")],
)
def test_an_approximate_function_in_the_place_of_the_accurate_one_is_named(subject_of, name, ours, theirs):
    result = result_of(*subject_of(name))
    (finding,) = result.findings
    assert (result.verdict, finding.witness["solution"], finding.witness["reference"]) == (
        "refuted",
        ours,
        theirs,
    )
    assert name in finding.locations[0].text


@pytest.mark.parametrize("name", ["fast_but_unused", "double_total", "constant_arm", "plus_zero"])
def test_what_is_neither_proved_nor_shown_to_differ_is_unknown_with_its_line(subject_of, name, monkeypatch):
    monkeypatch.setattr(search, "_SOLVER_SECONDS", 2.0)  # it would use all of its time on the sum
    result = result_of(*subject_of(name))
    assert result.verdict == "unknown"
    assert result.findings[0].kind in ("unsupported", "open_obligation")
    assert name in result.findings[0].locations[0].text


def test_lean_refuses_a_stronger_claim_than_was_proved(subject_of):
    translation, later = subject_of("relu")[0].translation, Deadline.after(1800)
    proof = find_proof(Reducer(translation, later, str), Grade.BIT_EXACT)
    statement = float32_statement_text(
        lowered(translation, proof.form), Claim(Grade.BIT_EXACT, compares_nan=True)
    )
    with pytest.raises(RejectedError, match="rejected by Lean's kernel"):
        accept(statement, proof.text, later, "float32")


def test_a_maths_function_flushes_to_zero_where_the_compiler_is_told_to():
    assert ".exp.ftz.f32 " in OpaqueMaths(["--ftz=true"]).rewrite("")
    assert ".ftz" not in OpaqueMaths(["--ftz=false"]).rewrite("")


def test_a_grade_needs_the_arithmetic():
    result = kernlark.verify("p.py", "s.py", grade="bit_exact")
    assert (result.verdict, "needs --arith float32" in result.findings[0].message) == ("error", True)
