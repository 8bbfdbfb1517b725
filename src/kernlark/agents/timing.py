"""Times a certificate's two models on the GPU. The solution stays confined, but for the GPU itself."""

import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter

from kernlark.agents.generation import Timing
from kernlark.capture.diagnostics import one_line
from kernlark.certificate.folder import read_certificate
from kernlark.deadline import Deadline
from kernlark.errors import OutOfTimeError
from kernlark.options.choices import Request
from kernlark.report.recorder import Progress
from kernlark.subject import sized
from kernlark.toolchain import sandbox

_STOPWATCH = Path(__file__).with_name("stopwatch.py")
# The driver reads /sys, and Triton finds it with ldconfig.
_SYSTEM = ("/sys", "/sbin")
_PASSED_ON = ("CUDA_VISIBLE_DEVICES", "TORCH_CUDA_ARCH_LIST", "LD_LIBRARY_PATH")
# CUDA reserves far more addresses than it fills.
_MEMORY = 1 << 46


class TimingError(Exception):
    """The message says why there is no figure."""


def time_on_gpu(certificate: Path, timeout: float, announce: Progress) -> Timing | None:
    """None if this machine has no NVIDIA GPU."""
    devices = [*Path("/dev").glob("nvidia*"), *Path("/dev").glob("dxg")]
    if not devices:
        return None
    announce("timing")
    return measure(sized(read_certificate(certificate).request), "cuda", devices, timeout)


def measure(request: Request, device: str, nodes: Sequence[Path], timeout: float) -> Timing:
    env = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    readable = [_STOPWATCH, Path(sys.prefix), Path(sys.base_prefix), *map(Path, _SYSTEM)]
    packages = [entry for entry in sys.path if Path(entry).name in ("site-packages", "dist-packages")]
    readable += map(Path, filter(None, [*packages, *env.get("LD_LIBRARY_PATH", "").split(os.pathsep)]))
    programs = [str(Path(sys.executable).parent), "/usr/local/bin", "/usr/bin", "/bin"]
    if toolkit := _cuda_toolkit():
        env["CUDA_HOME"] = str(toolkit)
        readable.append(toolkit)
    env |= {"PATH": os.pathsep.join(programs), "PYTHONPATH": os.pathsep.join(packages), "USER": "kernlark"}
    with tempfile.TemporaryDirectory(prefix="kernlark-", ignore_cleanup_errors=True) as folder:
        scratch = Path(folder)
        (scratch / "problem.py").write_text(request.problem.text, encoding="utf-8")
        (scratch / "solution.py").write_text(request.solution.text, encoding="utf-8")
        try:
            completed = sandbox.run(
                [sys.executable, "-P", "-B", _STOPWATCH, device, request.options.mode],
                scratch=scratch,
                readable=readable,
                devices=nodes,
                deadline=Deadline.after(timeout),
                env=env,
                memory=_MEMORY,
            )
        except OutOfTimeError as error:
            raise TimingError(error.message) from None
        try:
            return TypeAdapter(Timing).validate_json(sandbox.read_result(scratch / "times.json") or "")
        except ValueError:
            cause = completed.stderr.strip().rpartition("\n")[2] or f"exit code {completed.returncode}"
            raise TimingError(one_line(cause)) from None


def _cuda_toolkit() -> Path | None:
    """Where `load_inline` would look."""
    if home := os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH"):
        return Path(home).resolve()
    compiler = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
    return Path(compiler).resolve().parents[1] if compiler else None
