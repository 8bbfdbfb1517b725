"""Decides whether a Lean file proves a statement. Only `accept` returning means that it does.

Each step is a confined process that can write to its own folder alone, so the proof, which may run
any code while it compiles, reaches the last step only as text to be parsed.
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from kernlark.deadline import Deadline
from kernlark.errors import UndecidedError
from kernlark.toolchain import lean, sandbox

ACCEPTANCE_MODULES = ("Kernlark.Trusted.Statement", "Acceptance.Export", "Acceptance.Accept")


class RejectedError(UndecidedError):
    """A proof or a certificate does not show what it claims."""

    kind = "rejected"


def accept(statement: str, proof: str, deadline: Deadline, arithmetic: str = "exact") -> None:
    """Raises RejectedError unless Lean's kernel accepts `Kernlark.proof` as a proof of the statement."""
    modules = lean.library_imports(proof)
    library = lean.build_library([*ACCEPTANCE_MODULES, *lean.library_imports(statement), *modules], deadline)
    with tempfile.TemporaryDirectory(prefix="kernlark-") as temporary:
        folders = [Path(temporary).resolve() / name for name in ("statement", "proof", "export", "accept")]
        stated, proved, exported, accepted = folders

        def run(folder: Path, file: str, text: str, *arguments: str | Path) -> sandbox.Completed:
            folder.mkdir()
            (folder / file).write_text(text, encoding="utf-8")
            return _confined_lean(arguments, folder, [library, stated], Path(temporary), deadline)

        done = run(stated, "Statement.lean", statement, "-o", "Statement.olean", "Statement.lean")
        _require(done, "the statement does not compile")

        # Reduction in the kernel is most of a proof's cost, and only the last step's counts.
        unchecked = "-Ddebug.skipKernelTC=true"
        done = run(proved, "Proof.lean", proof, unchecked, "-o", "Proof.olean", "Proof.lean")
        _require(done, "the proof does not compile")

        compiled, export = proved / "Proof.olean", exported / "Proof.export"
        done = run(exported, "Main.lean", "import Acceptance.Export", "--run", "Main.lean", compiled, export)
        _require(done, "the compiled proof cannot be read")

        loaded = (arithmetic, "Statement", *modules)
        done = run(accepted, "Main.lean", "import Acceptance.Accept", "--run", "Main.lean", export, *loaded)
        _require(done, "the proof is rejected")
        if done.stdout != "accepted\n":
            raise RejectedError("the acceptance program gave no answer")


def _confined_lean(
    arguments: Sequence[str | Path], folder: Path, modules: list[Path], inputs: Path, deadline: Deadline
) -> sandbox.Completed:
    prefix = lean.lean_prefix()
    return sandbox.run(
        [prefix / "bin" / "lean", *lean.THREAD_OPTIONS, *arguments],
        scratch=folder,
        readable=[prefix, inputs.resolve(), *modules],
        deadline=deadline,
        env=lean.environment(*modules),
    )


def _require(done: sandbox.Completed, failure: str) -> None:
    if done.returncode != 0:
        cause = lean.failure_cause(done.stdout + done.stderr, done.returncode)
        raise RejectedError(f"{failure}: {' '.join(cause.split())[:400]}")
