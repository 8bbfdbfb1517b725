"""What exact arithmetic ignores is listed with its line, and `--forbid` fails it."""

import pytest
import torch
from eager_traces import run_function

import kernlark
from kernlark.capture import Source
from kernlark.options.imprecision import ForbiddenError, library_switches, require_none, sites
from kernlark.report.text import render
from kernlark.translate import translate

CUDA = kernlark.load("imprecise.cu")


def test_a_kernel_s_imprecisions_are_listed_and_forbidden():
    def candidate(x):
        y = torch.empty_like(x)
        CUDA.careless[1, 64](y, x)
        return y

    examples = [torch.randn(64)]
    result = kernlark.verify(torch.exp, candidate, inputs=examples, forbid="narrowing,approx")
    assert [(each.kind, each.location.line, each.description) for each in result.imprecisions] == [
        ("narrowing", 4, "f32 is rounded to f16 by cvt.rn.f16.f32"),
        ("approx", 5, "__expf is approximate"),
        ("approx", 6, "div.approx.f32 is approximate"),
        ("narrowing", 7, "f64 is rounded to f32 by cvt.rn.f32.f64"),
    ]
    (finding,) = result.findings
    assert (result.verdict, finding.kind) == ("unknown", "forbidden")
    assert [line.line for line in finding.locations] == [4, 5, 6]
    assert "imprecise    imprecise.cu:4: f32 is rounded to f16" in render(result)


def test_pytorch_s_conversions_are_forbidden_unless_the_reference_has_that_format():
    plain = run_function(lambda x: x.float() + 1, (4,)).trace
    halved = run_function(
        lambda x: x.float().half().float() + torch.ones_like(x, dtype=torch.bfloat16), (4,)
    ).trace
    found = sites(translate(plain, halved), halved, Source("s.py", ""))
    assert [site.description for site in found] == [
        "f64 is rounded to f32 by _to_copy",
        "f32 is rounded to f16 by _to_copy",
    ]
    require_none(frozenset({"approx"}), found, plain)
    require_none(frozenset({"narrowing"}), found, halved)
    with pytest.raises(ForbiddenError):
        require_none(frozenset({"narrowing"}), found, plain)


def test_a_switch_to_tf32_is_found_in_the_source():
    lines = [
        "torch.backends.cuda.matmul.allow_tf32 = False",
        "torch.backends.cuda.matmul.allow_tf32 = True",
        "# torch.backends.cudnn.allow_tf32 = True",
        'torch.set_float32_matmul_precision("highest")',
        'torch.set_float32_matmul_precision("high")',
        "cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH);",
    ]
    assert [site.location.line for site in library_switches(Source("s.py", "\n".join(lines)))] == [2, 5, 6]


def test_an_unknown_kind_is_an_error():
    result = kernlark.verify("p.py", "s.py", forbid="narrowing,rounding")
    assert (result.verdict, "'rounding'" in result.findings[0].message) == ("error", True)
