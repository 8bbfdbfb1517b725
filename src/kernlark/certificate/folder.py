"""A certificate, and its form on disk. Nothing that is read here is believed until it is checked."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from kernlark.capture import Source, Trace, trace_from_json, trace_to_json
from kernlark.capture.trace import TritonLaunch
from kernlark.capture.validation import validate_trace
from kernlark.certificate.accept import RejectedError
from kernlark.errors import InputError
from kernlark.float32.lowering import Form
from kernlark.lang.claim import GRADES, Claim
from kernlark.lang.reading import Reading
from kernlark.lang.term import Format, Literal
from kernlark.options.choices import Options, Request
from kernlark.options.sizes import as_size
from kernlark.options.starts import Start

MANIFEST = "certificate.json"
WORKSPACE = "workspace.json"
"""In place of the manifest while goals are open. The proof is then a draft, which lacks their answers."""
GOALS = "goals.json"
_PROOFS = {MANIFEST: "Proof.lean", WORKSPACE: "Draft.lean"}
_FORMAT = "kernlark certificate"
# Version 1 has no options, starts or inputs file.
_VERSION = 2

T = TypeVar("T")


@dataclass(frozen=True)
class Certificate:
    """Premises and departures are not stored: they follow from the traces and the choices below."""

    problem: Source
    solution: Source
    arch: str
    reference: Trace
    candidate: Trace
    readings: tuple[Reading, ...]
    statement: str
    proof: str
    tools: Mapping[str, str]
    starts: tuple[Start, ...] = ()
    options: Options = field(default_factory=Options)
    inputs: Source | None = None
    answers: Mapping[str, str] = field(default_factory=dict)
    """What was supplied for each goal that automation left, in case the task must be proved afresh."""
    form: Form | None = None
    """Only a proof in float32 has one."""

    @property
    def request(self) -> Request:
        return Request(self.problem, self.solution, self.arch, self.options, self.inputs)


def shape_folders(folder: Path) -> list[Path]:
    """The certificates that a run over several shapes left in a folder."""
    if (folder / MANIFEST).exists():
        return []
    return sorted(manifest.parent for manifest in folder.glob(f"*=*/{MANIFEST}"))


def require_replaceable(folder: Path) -> None:
    """A certificate may go in a new or empty folder, or take the place of a certificate or a workspace."""
    try:
        if not folder.exists() or all(map(_is_repro, folder.iterdir())):
            return
        _read_manifest(folder, WORKSPACE if (folder / WORKSPACE).exists() else MANIFEST)
    except OSError as error:
        raise InputError(f"cannot write a certificate to {folder}: {error.strerror}") from error
    except InputError as error:
        raise InputError(f"{folder} is neither empty nor a certificate, so it is left alone") from error


def answer_file(folder: Path, goal: object) -> Path:
    if not (isinstance(goal, str) and re.fullmatch(r"[a-z]{1,20}(_[0-9]{1,9}){1,2}", goal)):
        raise InputError(f"{folder} is malformed: {str(goal)[:40]!r} is not the name of a goal")
    return folder / "goals" / f"{goal}.lean"


def write_certificate(certificate: Certificate, folder: Path) -> None:
    """Files that are no part of a certificate, or of a workspace that it finishes, stay as they are."""
    _write(certificate, folder, MANIFEST)


def write_workspace(draft: Certificate, folder: Path) -> None:
    _write(draft, folder, WORKSPACE)


def _write(certificate: Certificate, folder: Path, manifest: str) -> None:
    require_replaceable(folder)
    finished = manifest == MANIFEST and (folder / WORKSPACE).exists()
    files = {
        manifest: json.dumps(_manifest(certificate), indent=2) + "\n",
        "problem.py": certificate.problem.text,
        "solution.py": certificate.solution.text,
        **({"inputs.py": certificate.inputs.text} if certificate.inputs else {}),
        "problem.trace.json": trace_to_json(certificate.reference),
        "solution.trace.json": trace_to_json(certificate.candidate),
        **_ptx_files(certificate.candidate),
        "Statement.lean": certificate.statement,
        _PROOFS[manifest]: certificate.proof,
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for old in folder.iterdir():
            if (
                old.name in files
                or re.fullmatch(r"module\d+\.ptx|kernel\d+\.ttir", old.name)
                or _is_repro(old)
            ):
                old.unlink()
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
        for goal, text in certificate.answers.items():
            (file := answer_file(folder, goal)).parent.mkdir(exist_ok=True)
            file.write_text(text, encoding="utf-8")
        for name in (WORKSPACE, _PROOFS[WORKSPACE], GOALS) if finished else ():
            (folder / name).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write a certificate to {folder}: {error.strerror}") from error


def write_repro(text: str, folder: Path) -> Path:
    """Takes the place of an earlier run's script, but of no other file."""
    file = folder / "repro.py"
    try:
        if file.exists() and not _is_repro(file):
            raise InputError(f"kernlark did not write {file}, so it is left alone")
        folder.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
        file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}") from error
    return file


def _is_repro(file: Path) -> bool:
    return (
        file.name == "repro.py" and file.is_file() and file.read_bytes().startswith(b'"""Written by kernlark')
    )


def read_certificate(folder: Path) -> Certificate:
    """Raises InputError if the folder is unreadable, and RejectedError if its files contradict each other."""
    if (folder / WORKSPACE).exists() and not (folder / MANIFEST).exists():
        raise InputError(f"{folder} is a workspace with open goals; `kernlark prove` makes it a certificate")
    return _read_stored(folder, MANIFEST)


def read_workspace(folder: Path) -> Certificate:
    return _read_stored(folder, WORKSPACE)


def _read_stored(folder: Path, file: str) -> Certificate:
    manifest = _read_manifest(folder, file)
    if (version := manifest.get("version")) not in (1, _VERSION):
        raise InputError(f"{folder} is a certificate of version {version!r}, which needs a newer kernlark")
    options = _parse_options(manifest["options"]) if "options" in manifest else Options()
    if _field(manifest, "arithmetic", str) != options.arith:
        raise InputError(f"{MANIFEST} is malformed: arithmetic")
    tools = _field(manifest, "tools", dict)
    certificate = Certificate(
        problem=_read_source(folder, "problem.py", _field(manifest, "problem", dict)),
        solution=_read_source(folder, "solution.py", _field(manifest, "solution", dict)),
        arch=_field(manifest, "arch", str),
        reference=_read_trace(folder / "problem.trace.json"),
        candidate=_read_trace(folder / "solution.trace.json"),
        readings=tuple(_parse_reading(entry) for entry in _field(manifest, "readings", list)),
        statement=_read(folder / "Statement.lean"),
        proof=_read(folder / _PROOFS[file]),
        tools={name: _field(tools, name, str) for name in tools},
        starts=tuple(map(_parse_start, _field({"starts": []} | manifest, "starts", list))),
        options=options,
        form=_parse_form(manifest.get("float32")) if options.arith == "float32" else None,
        inputs=_read_source(folder, "inputs.py", manifest["inputs"]) if manifest.get("inputs") else None,
        answers=_read_answers(folder, _field({"answers": []} | manifest, "answers", list)),
    )
    for name, text in _ptx_files(certificate.candidate).items():
        if _read(folder / name).splitlines() != text.splitlines():
            kind = "PTX" if name.endswith(".ptx") else "IR"
            raise RejectedError(f"{name} is not the {kind} that the certificate's trace holds")
    return certificate


def _read_trace(path: Path) -> Trace:
    trace = trace_from_json(_read(path))
    validate_trace(trace, len(trace.modules))
    return trace


def _read_answers(folder: Path, goals: list[object]) -> dict[str, str]:
    return {str(goal): _read(answer_file(folder, goal)) for goal in goals}


def _ptx_files(trace: Trace) -> dict[str, str]:
    launches = (event for event in trace.events if isinstance(event, TritonLaunch))
    kernels = dict.fromkeys(config.ir for launch in launches for config in launch.configs)
    return {
        **{f"module{number}.ptx": module.text for number, module in enumerate(trace.modules)},
        **{f"kernel{number}.ttir": text + "\n" for number, text in enumerate(kernels)},
    }


def _sha256(source: Source) -> str:
    return hashlib.sha256(source.text.encode()).hexdigest()


def _source_entry(source: Source) -> dict[str, str]:
    return {"name": source.name, "sha256": _sha256(source)}


def _manifest(certificate: Certificate) -> dict[str, object]:
    return {
        "format": _FORMAT,
        "version": _VERSION,
        "arithmetic": certificate.options.arith,
        "float32": certificate.form and _form_entry(certificate.form),
        "arch": certificate.arch,
        "problem": _source_entry(certificate.problem),
        "solution": _source_entry(certificate.solution),
        "inputs": certificate.inputs and _source_entry(certificate.inputs),
        "options": asdict(certificate.options) | {"sizes": dict(certificate.options.sizes)},
        "starts": [
            {"operation": start.operation, "format": start.literal.format.value, "bits": start.literal.bits}
            for start in certificate.starts
        ],
        "readings": [
            {
                "format": reading.format.value,
                "bits": reading.bits,
                "numerator": reading.numerator,
                "denominator": reading.denominator,
                "over_log_two": reading.over_log_two,
            }
            for reading in certificate.readings
        ],
        "answers": list(certificate.answers),
        "tools": dict(certificate.tools),
    }


def _read(path: Path) -> str:
    try:
        if not path.is_file():
            raise InputError(f"{path.parent} is not a whole certificate: it has no file {path.name}")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise InputError(f"cannot read {path}: it is not UTF-8 text") from error


def _read_manifest(folder: Path, file: str) -> dict[str, Any]:
    try:
        manifest = json.loads(_read(folder / file))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{folder / file} is not JSON: {error}") from error
    if not isinstance(manifest, dict) or manifest.get("format") != _FORMAT:
        raise InputError(f"{folder} is not a kernlark certificate")
    return manifest


def _field(entry: object, name: str, kind: type[T]) -> T:
    value = entry.get(name) if isinstance(entry, dict) else None
    if not isinstance(value, kind) or (isinstance(value, bool) and kind is not bool):
        raise InputError(f"{MANIFEST} is malformed: {name}")
    return value


def _read_source(folder: Path, file: str, entry: object) -> Source:
    source = Source(_field(entry, "name", str), _read(folder / file))
    if source.name != Path(source.name).name:
        raise InputError(f"{MANIFEST} is malformed: name")
    if _sha256(source) != _field(entry, "sha256", str):
        raise RejectedError(f"{file} is not the source that the certificate was made from")
    return source


def _parse_reading(entry: object) -> Reading:
    format = _field(entry, "format", str)
    bits, numerator, denominator = (_field(entry, name, int) for name in ("bits", "numerator", "denominator"))
    if (
        format not in [known.value for known in Format if not known.is_integer]
        or min(bits, numerator) < 0
        or denominator <= 0
    ):
        raise InputError(f"{MANIFEST} is malformed: readings")
    assert isinstance(entry, dict)
    over_log_two = _field({"over_log_two": False} | entry, "over_log_two", bool)
    return Reading(Format(format), bits, numerator, denominator, over_log_two)


def _parse_start(entry: object) -> Start:
    format = _field(entry, "format", str)
    if format not in [known.value for known in Format] or _field(entry, "bits", int) < 0:
        raise InputError(f"{MANIFEST} is malformed: starts")
    return Start(_field(entry, "operation", int), Literal(Format(format), _field(entry, "bits", int)))


def _form_entry(form: Form) -> dict[str, object]:
    return {"grade": form.claim.grade.word, "compares_nan": form.claim.compares_nan, "sealed": form.sealed}


def _parse_form(entry: object) -> Form:
    grade, sealed = GRADES.get(_field(entry, "grade", str)), _field(entry, "sealed", list)
    if grade is None or not all(
        isinstance(pair, list) and list(map(type, pair)) == [int, int] for pair in sealed
    ):
        raise InputError(f"{MANIFEST} is malformed: float32")
    return Form(Claim(grade, _field(entry, "compares_nan", bool)), tuple(map(tuple, sealed)))


def _parse_options(entry: object) -> Options:
    return Options(
        mode=_field(entry, "mode", str),
        sizes=tuple((name, as_size(name, value)) for name, value in _field(entry, "sizes", dict).items()),
        accept=tuple(_field(entry, "accept", list)),
        assume=tuple(_field(entry, "assume", list)),
        params=_field(entry, "params", str),
        **{
            name: _field(entry, name, str)
            for name in ("arith", "grade")
            if isinstance(entry, dict) and name in entry
        },
    )
