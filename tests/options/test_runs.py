"""The options from end to end, with Lean. The kernels are model-written."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest
from eager_traces import run

import kernlark
from kernlark import cli, subject
from kernlark.capture.trace import KernelLaunch
from kernlark.certificate.folder import read_certificate
from kernlark.options.specification import translate_specified
from kernlark.options.work import NoKernelError, require_kernel
from kernlark.report.text import render

PROBLEM = """import torch
class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = torch.nn.Parameter(torch.ones(columns))
        self.dropout = torch.nn.Dropout(0.5 if rows == 3 else 0.0)
    def forward(self, x):
        return torch.nn.functional.gelu(self.dropout(x) * self.scale).amax(1).tanh()
rows = 8
columns = rows + 2
def get_inputs(): return [torch.rand(rows, columns).triu()]
def get_init_inputs(): return []
"""


def with_kernel(body, result="y.tanh()"):
    return f'''import torch
from torch.utils.cpp_extension import load_inline
CUDA = """
__global__ void by_rows(const float* x, float* y, int n) {{
    const float* row = x + threadIdx.x * n;
    {body}
    y[threadIdx.x] = value;
}}
torch::Tensor run(torch::Tensor x) {{
    auto y = torch::empty({{x.size(0)}}, x.options());
    by_rows<<<1, x.size(0)>>>(x.data_ptr<float>(), y.data_ptr<float>(), x.size(1));
    return y;
}}
"""
extension = load_inline("by_rows", "torch::Tensor run(torch::Tensor x);", CUDA, functions=["run"])
class ModelNew(torch.nn.Module):
    def forward(self, x):
        y = extension.run(x)
        return {result}
'''


def in_pytorch(result):
    return f"""import torch
from torch.nn.functional import gelu
class ModelNew(torch.nn.Module):
    def forward(self, x):
        return {result}
"""


NEARLY_RIGHT = with_kernel("""float value = -1e30f;
    for (int k = 0; k < n; k++) {
        float v = row[k];
        value = fmaxf(value, 0.5f * v * (1 + tanhf(0.79788f * (v + 0.044715f * v * v * v))));
    }""")
SUM = with_kernel("float value = 0; for (int k = 0; k < n; k++) value += 2 * row[k];")


@pytest.fixture
def eager(monkeypatch):
    """Models with no kernel are traced in this process, which spares each capture the import of PyTorch."""

    def capture(request, _):
        request = subject.sized(request)
        problem = {}
        exec((request.inputs or request.problem).text, problem)

        def trace(source, name):
            names = dict(problem)
            exec(source.text, names)
            return run(
                lambda: names[name]().train(request.options.mode == "train"), problem["get_inputs"]
            ).trace

        reference = trace(request.problem, "ModelNew" if request.inputs else "Model")
        return subject.Captures(reference, lambda *_: trace(request.solution, "ModelNew"))

    monkeypatch.setattr(subject, "captures", capture)


def test_a_nearly_right_solution_is_refuted_and_then_verified_with_the_options_named(tmp_path, capsys):
    result = kernlark.verify(PROBLEM, NEARLY_RIGHT)
    words = ["--accept", "gelu-tanh", "--accept", "constant=0.79788", "--params", "initial"]
    assert (result.verdict, list(result.verified_with)) == ("refuted", words)
    assert f"proved with {' '.join(words)}" in render(result)
    assert not any("--accept" in departure for departure in result.departures)

    (tmp_path / "p.py").write_text(PROBLEM)
    (tmp_path / "s.py").write_text(NEARLY_RIGHT)
    files, out = [str(tmp_path / "p.py"), str(tmp_path / "s.py")], tmp_path / "out"
    assert cli.run(["verify", *files, *words, "--require-kernels", "--out", str(out), "--json"]) == 0
    verified = json.loads(capsys.readouterr().out)
    assert verified["premises"][2:] == [
        "scale is 1 throughout, as the constructor leaves it",
        "the operands of the max in amax (p.py:8) are not below -1.00000002e+30",
    ]
    assert sum(departure.startswith("--accept") for departure in verified["departures"]) == 2
    workers = {operation["name"]: operation["by"] for operation in verified["operations"]}
    assert workers == {"mul.Tensor": "kernels", "gelu": "kernels", "amax": "kernels", "tanh": "pytorch"}

    checked = kernlark.check(out)
    assert checked, checked.findings
    assert [list(checked.premises), list(checked.departures)] == [
        verified["premises"],
        verified["departures"],
    ]
    manifest = json.loads((out / "certificate.json").read_text())
    for hidden in ({"starts": []}, {"options": manifest["options"] | {"params": "any"}}):
        (out / "certificate.json").write_text(json.dumps(manifest | hidden))
        assert kernlark.check(out).verdict == "unknown"


def test_a_wrong_solution_is_refuted_within_the_premise_and_its_script_agrees(eager, tmp_path):
    options = {"assume": "input0:upper", "params": "initial", "mode": "eval", "sizes": {"rows": 3}}
    result = kernlark.verify(PROBLEM, in_pytorch("gelu(x).amin(1).tanh()"), out=tmp_path, **options)
    assert (result.verdict, result.verified_with) == ("refuted", ())
    witness = result.findings[0].witness
    assert "upper-triangular" in witness["inputs"][0] and witness["inputs"][1] == "scale is 1"
    script = subprocess.run(
        [sys.executable, result.repro, "cpu"], capture_output=True, text=True, check=False
    )
    expected, actual = (float(part.split()[-1]) for part in script.stdout.splitlines()[-1].split(","))
    assert [expected, actual] == pytest.approx([witness["expected"], witness["actual"]], abs=1e-5)


def test_each_shape_is_verified_and_the_worst_verdict_counts(eager, tmp_path):
    solution = in_pytorch("gelu(x[:, :7]).amax(1).tanh()")
    result = kernlark.verify(PROBLEM, solution, sizes={"rows": [5, 6]}, params="initial", out=tmp_path)
    assert [(shape.sizes, shape.verdict) for shape in result.shapes] == [
        ({"rows": 5}, "verified"),
        ({"rows": 6}, "refuted"),
    ]
    assert (result.verdict, result.certificate) == ("refuted", None)
    assert render(result).startswith("refuted: at 1 of 2 shapes\n\n== rows=5\nverified")
    checked = kernlark.check(tmp_path / "rows=5", PROBLEM, solution)
    assert checked and "--set: rows is 5 in problem.py" in checked.departures


def test_kernels_can_be_required(eager):
    result = kernlark.verify(PROBLEM, in_pytorch("gelu(x).amax(1).tanh()"), require_kernels=True)
    assert (result.verdict, result.findings[0].kind) == ("unknown", "no_kernel")


def test_a_solution_serves_as_the_reference(tmp_path):
    right = in_pytorch("(2 * x.sum(1)).tanh()")
    result = kernlark.verify(SUM, right, inputs=PROBLEM, out=tmp_path)
    assert result, result.findings
    assert render(result).startswith("verified: the two solutions are equal")
    assert any("derived from the first solution" in departure for departure in result.departures)
    assert kernlark.check(tmp_path)

    # The same kernel, with the output no longer read from what it writes.
    old = read_certificate(tmp_path).reference
    require_kernel(translate_specified(old, old, None), old)
    launch = next(event for event in old.events if isinstance(event, KernelLaunch))
    decoy = replace(old, outputs=(old.inputs[0].view,), events=old.events[: old.events.index(launch) + 1])
    with pytest.raises(NoKernelError, match="no output depends"):
        require_kernel(translate_specified(decoy, decoy, None), decoy)


def test_a_solution_that_differs_from_the_first_is_refuted(eager):
    old = in_pytorch("x.sum(1)") + "def get_inputs(): return [torch.rand(4, 6)]\n"
    result = kernlark.verify(old, in_pytorch("x.abs().sum(1)"))
    assert (result.verdict, result.verified_with) == ("refuted", ("--assume", "input0>=0"))
