"""The acceptance step alone, on two tasks that launch nothing: one is right and the other is not."""

import pytest
from flint import arb, ctx, fmpq

from kernlark.certificate.accept import RejectedError, accept
from kernlark.certificate.statement import statement_text
from kernlark.deadline import Deadline
from kernlark.errors import Location, OutOfTimeError
from kernlark.lang.ptx import BARRIER, Dim3, Launch
from kernlark.lang.reading import LOG_TWO_BOUNDS, Reading
from kernlark.lang.syntax import to_lean
from kernlark.lang.task import LaunchStep, Origin, StepNotes, Task, Translation
from kernlark.lang.term import Format
from kernlark.toolchain import sandbox
from kernlark.toolchain.lean import run_lean

NOTHING = Translation(Task((), 0, (), (), ()), (), (), (), (), (), ())
TRUE = statement_text(NOTHING, ())
# The literal 0.5 is nowhere near 1/3.
FALSE = statement_text(NOTHING, (Reading(Format.F32, 0x3F000000, 1, 3),))

OPENING = "import Statement\nnamespace Kernlark\n"
CLAIM = "theorem proof : task.Correct readings :="
CLOSE = "by decide +kernel"
RUNS = "fun _ _ _ _ _ member => nomatch member"
HONEST = f"{OPENING}{CLAIM} ⟨{CLOSE}, {RUNS}⟩\n"


def run(statement, proof):
    accept(statement, proof, Deadline.after(300))


def test_a_reading_over_log_two_must_be_close():
    log2_e = 0x3FB8AA3B
    near = [Reading(Format.F32, log2_e + ulps, 1, 1, True) for ulps in (-1, 0, 2)]
    far = [Reading(Format.F32, log2_e + ulps, 1, 1, True) for ulps in (-2, 3)]
    far += [Reading(Format.F32, log2_e, 1, 1), Reading(Format.F32, 1, 0, 1, True)]
    assert [reading.close for reading in near + far] == [True] * len(near) + [False] * len(far)
    claim = f"{to_lean(tuple(near))}.all Reading.close && !{to_lean(tuple(far))}.any Reading.close"
    text = f"import Kernlark.Trusted.Literal\nopen Kernlark\nexample : ({claim}) = true := {CLOSE}"
    assert run_lean(text, Deadline.after(300)) == ""


def test_the_bounds_of_log_two_are_true():
    with ctx.workprec(200):
        low, high = (arb(fmpq(bound.numerator, bound.denominator)) for bound in LOG_TWO_BOUNDS)
        assert low < arb.const_log2() < high


def test_an_honest_proof_is_accepted():
    run(TRUE, HONEST)


@pytest.mark.parametrize(
    ("proof", "reason"),
    [
        pytest.param(HONEST, r"Kernlark\.proof\S* is rejected by Lean's kernel", id="false by reduction"),
        pytest.param(f"{OPENING}{CLAIM} sorry", "Kernlark.proof rests on the axiom sorryAx", id="sorry"),
        pytest.param(
            f"{OPENING}axiom cheat : False\n{CLAIM} cheat.elim", "cheat is an added axiom", id="axiom"
        ),
        pytest.param(
            f"""{OPENING}def yes := true
            @[implemented_by yes] def no := false
            theorem lie : no = true := by native_decide
            {CLAIM} nomatch lie""",
            "is an added axiom",
            id="compiled check",
        ),
        pytest.param(
            f"""import Lean
            {OPENING}set_option debug.skipKernelTC true
            run_meta Lean.addDecl <| .thmDecl {{
              name := `lie, levelParams := [], type := .const ``False [], value := .const ``True.intro [] }}
            {CLAIM} lie.elim""",
            "lie is rejected by Lean's kernel",
            id="skipped kernel check",
        ),
        pytest.param(
            f"{OPENING}theorem proof : task.Correct [] := ⟨{CLOSE}, {RUNS}⟩",
            "not a proof of the statement",
            id="another claim",
        ),
        pytest.param(
            f"""import Kernlark.Trusted.Statement
            namespace Kernlark
            def task : Task := ⟨[], 0, [], [], []⟩
            def readings : List Reading := []
            {CLAIM} ⟨{CLOSE}, {RUNS}⟩""",
            "Kernlark.task is declared twice",
            id="its own statement",
        ),
        pytest.param(f"{OPENING}{CLAIM} by rfl", r"does not compile: Proof\.lean:3", id="failed tactic"),
    ],
)
def test_a_false_statement_has_no_accepted_proof(proof, reason):
    with pytest.raises(RejectedError, match=reason):
        run(FALSE, proof)


def test_a_proof_that_writes_its_own_compiled_file_is_rejected():
    forger = '#eval (do IO.FS.writeFile "Proof.olean" "accepted"; IO.Process.exit 0 : IO Unit)'
    with pytest.raises(RejectedError, match="cannot be read"):
        run(FALSE, OPENING + forger)


def test_a_proof_cannot_write_outside_its_folder(tmp_path):
    if sandbox.warnings():
        pytest.skip("bubblewrap does not work here")
    for target in ("../statement/Statement.olean", tmp_path / "escaped"):
        with pytest.raises(RejectedError, match="does not compile"):
            run(TRUE, f'{HONEST}#eval IO.FS.writeFile "{target}" ""')
    assert not list(tmp_path.iterdir())


def test_a_proof_that_never_ends_runs_out_of_time():
    with pytest.raises(OutOfTimeError):
        accept(TRUE, f"{HONEST}#eval IO.sleep 1000000", Deadline.after(4))


def test_the_statement_unfolds_to_the_task_whatever_its_notes_say():
    code = (BARRIER,) * 600
    task = Task((), 0, (LaunchStep(Launch(code, Dim3(1, 2, 3), Dim3(4, 5, 6), (), (), ())),), (), ())
    notes = StepNotes("k\n#exit -/", Location("a\r#exit", 1), (Origin("bar.sync 0;\n#exit", None),) * 600)
    statement = statement_text(Translation(task, (), (notes,), (), (), (), ()), ())
    proof = f"{OPENING}set_option maxRecDepth 100000\ntheorem same : task = {to_lean(task)} := rfl"
    # The goal is tried last, so this reason shows that the kernel accepted `same`.
    with pytest.raises(RejectedError, match=r"Kernlark\.proof is missing"):
        run(statement, proof)
