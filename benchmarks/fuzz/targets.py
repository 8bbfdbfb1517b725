"""Each target damages one valid input and reads it. The seeds are traces of the matmuls in examples/."""

import json
import signal
import tempfile
import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, NoReturn

from benchmarks.fuzz.damage import damaged_text, damaged_value
from kernlark import api
from kernlark.batching import Record, Summary
from kernlark.batching.items import list_items
from kernlark.batching.text import render
from kernlark.capture import Source, Trace, trace_from_json
from kernlark.capture.device.kernel import read_kernel
from kernlark.capture.flags import device_flags
from kernlark.capture.trace import PtxModule, TritonLaunch
from kernlark.certificate import folder as certificates
from kernlark.conformance.probe import ENTRY, entry, header
from kernlark.conformance.probes import sections
from kernlark.errors import InputError, Location, UndecidedError
from kernlark.lang.reading import Reading
from kernlark.lang.syntax import to_lean
from kernlark.lang.task import Translation
from kernlark.lang.term import Format, Literal
from kernlark.options.choices import Options
from kernlark.options.sizes import parse_setting
from kernlark.options.starts import Start
from kernlark.report.result import SourceLine
from kernlark.translate import translate
from kernlark.translate.ptx import translate_kernel
from kernlark.translate.triton.kernel import translate_triton
from kernlark.workspace import witnesses
from kernlark.workspace.invariants import invariants_in
from kernlark.workspace.obligation import Loop, Obligation, Recurrence
from kernlark.workspace.store import Store, open_store

_SEEDS = Path(__file__).with_name("seeds")
_CPU_SECONDS_OF_A_HANG = 10


@cache
def _trace(name: str) -> Trace:
    return trace_from_json((_SEEDS / f"{name}.json").read_text())


@cache
def _translation() -> Translation:
    return translate(_trace("reference"), _trace("cuda"))


def _damaged_json(text: str, random: Random) -> str:
    if random.random() < 0.1:
        return damaged_text(text, random)
    return json.dumps(damaged_value(json.loads(text), random))


def _damage_file(file: Path, random: Random) -> None:
    file.write_text(_damaged_json(file.read_text(), random), errors="surrogatepass")


def ptx(random: Random, _: Path) -> None:
    probe = random.choice(random.choice(list(sections().values())))
    text, name = header(probe.architecture) + entry(probe), ENTRY
    if random.random() < 0.1:
        text, name = _trace("cuda").modules[0].text, _trace("cuda").events[-1].entry
    text = damaged_text(text, random)
    read_kernel(text, name, name)
    to_lean(translate_kernel(PtxModule(text, 0, ()), name, forget_values=random.random() < 0.2).code)


def triton(random: Random, _: Path) -> None:
    config = next(event for event in _trace("triton").events if isinstance(event, TritonLaunch)).configs[0]
    text = damaged_text(config.ir, random)
    to_lean(translate_triton(replace(config, ir=text, lines=(None,) * (text.count("\n") + 1))).program)


def trace(random: Random, folder: Path) -> None:
    """As `kernlark check` reads a certificate's traces, up to the task."""
    _write_certificate(folder)
    _damage_file(folder / random.choice(("problem.trace.json", "solution.trace.json")), random)
    stored = certificates.read_certificate(folder)
    to_lean(translate(stored.reference, stored.candidate).task)


def certificate(random: Random, folder: Path) -> None:
    _write_certificate(folder)
    _damage_file(folder / certificates.MANIFEST, random)
    stored = certificates.read_certificate(folder)
    to_lean((*stored.readings, *(start.literal for start in stored.starts)))


def _write_certificate(folder: Path) -> None:
    stored = certificates.Certificate(
        problem=Source("problem.py", "N = 1\n"),
        solution=Source("solution.py", ""),
        arch="sm_80",
        reference=_trace("reference"),
        candidate=_trace("cuda"),
        readings=(Reading(Format.F32, 0x3EAAAAAB, 1, 3, False),),
        statement="",
        proof="",
        tools={"lean": "4"},
        starts=(Start(0, Literal(Format.F32, 0xFF7FFFFF)),),
        options=Options(sizes=(("N", (2, 3)),), accept=("gelu-tanh",), assume=("0<=a<1",)),
    )
    certificates.write_certificate(stored, folder)


def options(random: Random, _: Path) -> None:
    match random.randrange(5):
        case 0:
            name, values = parse_setting(damaged_text("shape=(3,3),(5,5.0),7", random))
            api.require_options(sizes={name: values})
        case 1:
            seed = random.choice(("-1.5e3<=x<1", "x>=0", "A:upper-triangular", "i:distinct"))
            api.require_options(assume=damaged_text(seed, random))
        case 2:
            api.require_options(accept=damaged_text(random.choice(("gelu-tanh", "softplus-cut=20")), random))
        case 3:
            api.require_options(arch=damaged_text("sm_80", random), forbid=damaged_text("approx", random))
        case _:
            device_flags([damaged_text("-O3 -D N=3 '-DA=\"b\"' --fmad false -arch sm_80", random)], None)


def workspace(random: Random, folder: Path) -> None:
    match random.randrange(3):
        case 0:
            witness = witnesses.EXAMPLE.replace('"x"', '"a"').replace("31", "3")
            witnesses.read_witness(_damaged_json(witness, random), _translation())
        case 1:
            answer = "def a : Int := if turn < 3 ∧ ¬ a_start = 2 then min turn 2 % 3 else -(turn / 2) * 4"
            invariants_in({"invariant_0_7": damaged_text(answer, random)})
        case _:
            place = (Location("a.py", 3),)
            loop = Loop(("turn",), ("0 ≤ turn",), "turn < 4", (Recurrence("a", "0", "a + 1"),))
            goals = [Obligation("invariant_0_7", "it", place, loop=loop)]
            goals.append(Obligation("equality_1", "it", place, ("(x : K)",), "x = x", notes=("note",)))
            lines = {goal.name: (SourceLine("a.py", 3, "x += 1;"),) for goal in goals}
            Store(folder, {goal.name: goal for goal in goals}, lines, {"a.lean": "0"}, {"b": "c"}).save()
            (folder / certificates.WORKSPACE).touch()
            _damage_file(folder / certificates.GOALS, random)
            store = open_store(folder)
            store.listing()
            invariants_in(store.searched_with)


def batch(random: Random, folder: Path) -> None:
    """A manifest, and a record that a batch finds in its output."""
    if random.random() < 0.3:
        (manifest := folder / "manifest").write_text('{"id": "a", "problem": "p.py", "solution": "s.py"}')
        _damage_file(manifest, random)
        list_items(manifest, None, None)
        return
    fields = {
        "id": "a",
        "problem": "p.py",
        "solution": "s.py",
        "verdict": "unknown",
        "findings": [{"kind": "unsupported", "message": "no"}],
        "stages": [{"name": "capture", "status": "failed", "summary": "", "seconds": 1.0}],
        "kernels": [],
        "seconds": 1.0,
        "cpu_seconds": 1.0,
        "peak_memory": 1,
        "fingerprint": "0",
    }
    if (
        record := Record.parse(_damaged_json(json.dumps(fields), random).encode(errors="replace"))
    ) is not None:
        render(Summary((record,), 1, (), folder))


TARGETS: dict[str, Callable[[Random, Path], None]] = {
    target.__name__: target for target in (ptx, triton, trace, certificate, options, workspace, batch)
}


class _Hang(BaseException):
    """No handler in the code under test may take it for an error of its own."""


def _hang(*_: Any) -> NoReturn:
    raise _Hang


def attempt(target: str, seed: int) -> str:
    """`taken`, `refused`, or else what crashed and where."""
    before = signal.signal(signal.SIGVTALRM, _hang)
    try:
        with tempfile.TemporaryDirectory() as folder:
            signal.setitimer(signal.ITIMER_VIRTUAL, _CPU_SECONDS_OF_A_HANG)
            TARGETS[target](Random(f"{target} {seed}"), Path(folder))
    except (InputError, UndecidedError):
        return "refused"
    except (Exception, _Hang) as error:
        frames = [
            frame for frame in traceback.extract_tb(error.__traceback__) if "kernlark" in frame.filename
        ]
        place = f"{Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else "the fuzzer"
        return f"{type(error).__name__} at {place}"
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    return "taken"
