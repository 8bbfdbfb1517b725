"""Decides whether a Lean file proves a statement. Only `accept` returning means that it does.

Each step is a confined process that can write to its own folder alone, so the proof, which may run
any code while it compiles, reaches the last step only as text to be parsed.
"""

import tempfile
from pathlib import Path

from kernlark.deadline import Deadline
from kernlark.errors import UndecidedError
from kernlark.reuse.theorems import Earlier
from kernlark.toolchain import lean, programs, sandbox

# Up to this length, two theorems are checked at a time. One of a longer proof may take several gigabytes.
_LONGEST_PARALLEL_PROOF = 1_000_000


class RejectedError(UndecidedError):
    """A proof or a certificate does not show what it claims."""

    kind = "rejected"


def accept(
    statement: str, proof: str, deadline: Deadline, arithmetic: str = "exact", earlier: Earlier | None = None
) -> None:
    """Raises RejectedError unless Lean's kernel accepts `Kernlark.proof` as a proof of the statement.

    Give the `earlier` runs' theorems only with a proof that kernlark wrote.
    """
    modules = lean.library_imports(proof)
    stated_modules = ["Kernlark.Trusted.Statement", *lean.library_imports(statement)]
    library = lean.build_library([*stated_modules, *modules], deadline)
    prefix, tools = lean.lean_prefix(), programs.install(programs.ACCEPTANCE)
    compiler = (prefix / "bin" / "lean", *lean.THREAD_OPTIONS)
    workers = 2 if len(proof) <= _LONGEST_PARALLEL_PROOF else 1
    with tempfile.TemporaryDirectory(prefix="kernlark-") as temporary:
        root = Path(temporary).resolve()
        folders = [root / name for name in ("statement", "proof", "export", "accept")]
        stated, proved, exported, accepted = folders
        for folder in folders:
            folder.mkdir()

        def run(folder: Path, failure: str, *command: str | Path) -> str:
            env = lean.environment(library, stated, workers=workers if folder == accepted else None)
            readable = [prefix, tools, library, root]
            done = sandbox.run(command, scratch=folder, readable=readable, deadline=deadline, env=env)
            _require(done, failure)
            return done.stdout

        (stated / "Statement.lean").write_text(statement, encoding="utf-8")
        (proved / "Proof.lean").write_text(proof, encoding="utf-8")
        run(stated, "the statement does not compile", *compiler, "-o", "Statement.olean", "Statement.lean")

        # Reduction in the kernel is most of a proof's cost, and only the last step's counts.
        # Each waiting tactic block would get a thread, and their stacks would pass the sandbox's limit.
        options = "-Ddebug.skipKernelTC=true", "-DElab.async=false"
        run(proved, "the proof does not compile", *compiler, *options, "-o", "Proof.olean", "Proof.lean")

        export = exported / "Proof.export"
        run(exported, "the compiled proof cannot be read", tools / "export", proved / "Proof.olean", export)

        known: list[int] = []
        if earlier:
            definitions = stated / "Statement.export"
            run(stated, "the statement cannot be read", tools / "export", "Statement.olean", definitions)
            known = earlier.known_lines(definitions, export, [*stated_modules, *modules])
        (root / "known").write_text("".join(f"{line}\n" for line in known))

        files, loaded = (export, root / "known"), (arithmetic, "Statement", *modules)
        if run(accepted, "the proof is rejected", tools / "accept", *files, *loaded) != "accepted\n":
            raise RejectedError("the acceptance program gave no answer")


def _require(done: sandbox.Completed, failure: str) -> None:
    if done.returncode != 0:
        cause = lean.failure_cause(done.stdout + done.stderr, done.returncode)
        raise RejectedError(f"{failure}: {' '.join(cause.split())[:400]}")
