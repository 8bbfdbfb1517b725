"""A real certificate, replayed as it is and after each kind of change."""

import json
import shutil
from dataclasses import replace

import pytest

import kernlark
from kernlark.certificate.folder import read_certificate, write_certificate
from kernlark.certificate.statement import statement_text
from kernlark.errors import InputError
from kernlark.translate import translate

PROBLEM = """
import torch

class Model(torch.nn.Module):
    def forward(self, a, b):
        return a + b

def get_inputs():
    return [torch.randn(1000), torch.randn(1000)]

def get_init_inputs():
    return []
"""

SOLUTION = '''
import torch
from torch.utils.cpp_extension import load_inline

CUDA = """
__global__ void add_kernel(const float* a, const float* b, float* c, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) c[i] = a[i] + b[i];
}

torch::Tensor add(torch::Tensor a, torch::Tensor b) {
    auto c = torch::empty_like(a);
    add_kernel<<<8, 128>>>(a.data_ptr<float>(), b.data_ptr<float>(), c.data_ptr<float>(), a.numel());
    return c;
}
"""
CPP = "torch::Tensor add(torch::Tensor a, torch::Tensor b);"
extension = load_inline("add", CPP, CUDA, functions=["add"])

class ModelNew(torch.nn.Module):
    def forward(self, a, b):
        return extension.add(a, b)
'''


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificate") / "with space"
    result = kernlark.verify(PROBLEM, SOLUTION, out=folder)
    assert result.verdict == "verified", result.findings
    assert result.certificate == str(folder)
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def edit_manifest(folder, **changes):
    path = folder / "certificate.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def assert_rejected(result, reason):
    assert (result.verdict, result.findings[0].kind) == ("unknown", "rejected")
    assert reason in result.findings[0].message


def test_a_certificate_replays_even_with_windows_line_ends(folder):
    for path in folder.iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    result = kernlark.check(folder)
    assert result.verdict == "verified", result.findings
    assert [stage.name for stage in result.stages] == ["translation", "acceptance"]
    assert [kernel.name for kernel in result.kernels] == ["add_kernel"]


def test_a_certificate_is_confirmed_by_its_sources(folder):
    result = kernlark.check(folder, PROBLEM, SOLUTION)
    assert result.verdict == "verified", result.findings
    assert result.stages[0].name == "capture"


def test_other_sources_are_not_confirmed(folder):
    assert_rejected(kernlark.check(folder, PROBLEM, SOLUTION.replace("] + b", "] - b")), "not the source")


def test_wrong_sources_put_beside_a_right_proof_are_not_confirmed(folder):
    certificate = read_certificate(folder)
    wrong = SOLUTION.replace("] + b", "] - b")
    write_certificate(replace(certificate, solution=replace(certificate.solution, text=wrong)), folder)
    assert_rejected(kernlark.check(folder, PROBLEM, wrong), "do not give the program")


@pytest.mark.parametrize(
    ("proof", "reason"),
    [
        ("theorem Kernlark.proof : Kernlark.task.Correct Kernlark.readings := sorry", "sorryAx"),
        ("axiom Kernlark.proof : Kernlark.task.Correct Kernlark.readings", "added axiom"),
    ],
)
def test_a_proof_with_a_gap_is_rejected(folder, proof, reason):
    (folder / "Proof.lean").write_text(f"import Statement\n{proof}\n")
    assert_rejected(kernlark.check(folder), reason)


@pytest.mark.parametrize(
    ("files", "old", "new", "reason"),
    [
        (["Statement.lean"], "Binary.add", "Binary.sub", "Statement.lean is not"),
        (["module0.ptx"], "add.f32", "sub.f32", "module0.ptx is not"),
        (["module0.ptx", "solution.trace.json"], "add.f32", "sub.f32", "Statement.lean is not"),
        (["problem.trace.json"], "aten.add.", "aten.sub.", "Statement.lean is not"),
        (["solution.py"], "] + b", "] - b", "solution.py is not"),
    ],
)
def test_a_changed_file_is_rejected(folder, files, old, new, reason):
    for file in files:
        edit(folder / file, old, new)
    assert_rejected(kernlark.check(folder), reason)


def test_an_instruction_changed_everywhere_fails_in_the_kernel_though_the_proof_skips_it(folder):
    edit(folder / "module0.ptx", "add.f32", "sub.f32")
    edit(folder / "solution.trace.json", "add.f32", "sub.f32")
    edit(
        folder / "Proof.lean", "namespace Kernlark", "set_option debug.skipKernelTC true\nnamespace Kernlark"
    )
    certificate = read_certificate(folder)
    translation = translate(certificate.reference, certificate.candidate)
    (folder / "Statement.lean").write_text(statement_text(translation, certificate.readings))
    assert_rejected(kernlark.check(folder), "is rejected by Lean's kernel")


def test_a_certificate_of_another_library_is_proved_again_and_left_alone(folder):
    edit_manifest(folder, tools={"library": "older"})
    (folder / "Proof.lean").write_text("import Kernlark.Gone\n")
    before = contents(folder)
    result = kernlark.check(folder)
    assert result.verdict == "verified", result.findings
    assert "safety" in [stage.name for stage in result.stages]
    assert contents(folder) == before


def test_a_certificate_of_the_first_version_still_opens(folder):
    path = folder / "certificate.json"
    manifest = json.loads(path.read_text()) | {"version": 1}
    current = read_certificate(folder)
    path.write_text(
        json.dumps({k: v for k, v in manifest.items() if k not in ("options", "starts", "inputs")})
    )
    assert read_certificate(folder) == current


def test_claiming_another_library_does_not_excuse_a_wrong_program(folder):
    edit_manifest(folder, tools={"library": "older"})
    edit(folder / "module0.ptx", "add.f32", "sub.f32")
    edit(folder / "solution.trace.json", "add.f32", "sub.f32")
    assert kernlark.check(folder).verdict in ("unknown", "refuted")


@pytest.mark.parametrize(
    "changes",
    [
        {"version": 3},
        {"options": {"mode": "train", "sizes": {}, "accept": [1], "assume": [], "params": "any"}},
        {"starts": [{"operation": 0, "format": "f8", "bits": 1}]},
        {"format": "other"},
        {"problem": None},
        {"readings": [{"format": "f32", "bits": 1, "numerator": 1, "denominator": 0}]},
        {"readings": [{"format": "f32", "bits": "1)", "numerator": 1, "denominator": 3}]},
    ],
)
def test_a_malformed_manifest_is_an_error(folder, changes):
    edit_manifest(folder, **changes)
    assert kernlark.check(folder).verdict == "error"


@pytest.mark.parametrize("file", ["certificate.json", "solution.trace.json"])
def test_a_truncated_or_missing_file_is_an_error(folder, file):
    (folder / file).write_text((folder / file).read_text()[:40])
    assert kernlark.check(folder).verdict == "error"
    (folder / file).unlink()
    assert file in kernlark.check(folder).findings[0].message


def test_writing_replaces_only_a_certificate_s_own_files(folder, tmp_path):
    certificate = read_certificate(folder)
    (folder / "notes.txt").write_text("mine")
    (folder / "module7.ptx").write_text("stale")
    write_certificate(certificate, folder)
    assert (folder / "notes.txt").read_text() == "mine"
    assert not (folder / "module7.ptx").exists()
    assert read_certificate(folder) == certificate
    with pytest.raises(InputError, match="left alone"):
        write_certificate(certificate, tmp_path)
