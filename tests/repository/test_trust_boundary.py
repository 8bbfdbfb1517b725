"""Trusted code imports nothing untrusted, nothing bypasses Lean's kernel, and the trust page is whole."""

import ast
import re

from trusted_files import (
    PACKAGE,
    ROOT,
    UNTRUSTED_PACKAGES,
    actual_counts,
    listed_counts,
    trusted_lean,
    trusted_package_files,
)

LIBRARY = sorted((ROOT / "lean" / "Kernlark").rglob("*.lean"))
BYPASS = re.compile(
    r"\b(sorry|sorryAx|admit|axiom|native_decide|bv_decide|bv_check|implemented_by|extern|unsafe"
    r"|skipKernelTC|ofReduceBool|ofReduceNat|run_cmd|run_meta|run_elab)\b|\+native"
)


def lean_code(file):
    return re.sub(r"/-.*?-/|--[^\n]*", " ", file.read_text(), flags=re.DOTALL)


def lean_imports(file):
    return re.findall(r"\bimport\s+(?:all\s+)?(\S+)", lean_code(file))


def python_imports(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import, which this test cannot follow"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_only_the_pipeline_calls_untrusted_python():
    crossings = {
        (file.relative_to(PACKAGE).as_posix(), name)
        for file in trusted_package_files()
        if file.suffix == ".py"
        for name in python_imports(file)
        if name.split(".")[:2] in [["kernlark", package] for package in UNTRUSTED_PACKAGES]
        # It keeps the workspace's files, and gets each verdict from the pipeline.
        if (file.name, name.split(".")[1]) != ("finishing.py", "workspace")
    }
    assert crossings == {
        ("pipeline.py", "kernlark.refute.decide"),
        ("pipeline.py", "kernlark.refute.float32.Question"),
        ("pipeline.py", "kernlark.refute.float32.compare_on"),
        ("pipeline.py", "kernlark.refute.float32.decide"),
        ("pipeline.py", "kernlark.refute.float32.holds_in_any_arithmetic"),
        ("pipeline.py", "kernlark.prove.segments.invariants.Invariants"),
        ("pipeline.py", "kernlark.workspace.witnesses.read_floats"),
        ("pipeline.py", "kernlark.refute.find_source_fault"),
        ("pipeline.py", "kernlark.refute.Refutation"),
        ("pipeline.py", "kernlark.refute.report.refuted"),
        ("pipeline.py", "kernlark.refute.nearby.nearby_proofs"),
        ("pipeline.py", "kernlark.prove.proof.Proof"),
        ("pipeline.py", "kernlark.workspace.answers.spliced"),
        ("pipeline.py", "kernlark.workspace.invariants.invariants_in"),
        ("pipeline.py", "kernlark.workspace.leftover.left_open"),
        ("pipeline.py", "kernlark.workspace.witnesses.replayed"),
        ("cli/goals.py", "kernlark.workspace.Toolbox"),
        ("pipeline.py", "kernlark.prove.specification.derive_specification"),
        ("__init__.py", "kernlark.agents.generator.generate"),
        ("__init__.py", "kernlark.agents.model.LanguageModel"),
        ("__init__.py", "kernlark.agents.scoring.score"),
        ("assistance.py", "kernlark.agents.prover.Prover"),
        ("assistance.py", "kernlark.agents.session.connected"),
        ("assistance.py", "kernlark.agents.transcript.Transcript"),
        ("cli/agents.py", "kernlark.agents.server"),
        ("cli/agents.py", "kernlark.agents.session.extra_needed"),
        ("cli/agents.py", "kernlark.agents.generator.generate"),
        ("cli/agents.py", "kernlark.agents.model.LanguageModel"),
        ("cli/__init__.py", "kernlark.conformance.command.conformance"),
        ("cli/__init__.py", "kernlark.conformance.triton.triton_conformance"),
    }


def test_trusted_lean_imports_only_trusted_lean():
    trusted = {".".join(file.relative_to(ROOT / "lean").with_suffix("").parts) for file in trusted_lean()}
    imported = {name for file in trusted_lean() for name in lean_imports(file)}
    assert {name for name in imported - trusted if name.split(".")[0] not in ("Init", "Lean")} == set()


def test_the_library_cannot_reach_lean_s_internals():
    # Without them, no module can add a declaration that the kernel has not checked.
    roots = {name.split(".")[0] for file in LIBRARY for name in lean_imports(file)}
    assert "Kernlark" in roots
    assert roots <= {"Kernlark", "Init"}


def test_nothing_in_the_library_bypasses_the_kernel():
    assert LIBRARY
    assert [(file.name, found[0]) for file in LIBRARY for found in BYPASS.finditer(lean_code(file))] == []


def test_no_proof_depends_on_the_reals():
    users = [file for file in LIBRARY if any("Math.Real" in name for name in lean_imports(file))]
    assert all("Math/Real" in file.as_posix() for file in users)


def test_the_trust_page_lists_every_trusted_file():
    actual, listed = actual_counts(), listed_counts()
    advice = "run scripts/trusted_files.py"
    assert actual.keys() == listed.keys(), advice
    drifted = [file for file, lines in actual.items() if abs(lines - listed[file]) > max(40, lines / 4)]
    assert drifted == [], advice
