"""Tiny solutions of `factor * x`, each with the outcome that it must get. The tests use them too."""

import json
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PROBLEM = """\
import torch


class Model(torch.nn.Module):
    def forward(self, x):
        return torch.mul(x, 2.0)


def get_inputs():
    return [torch.randn(8, 8)]


def get_init_inputs():
    return []
"""

# y[i] = factor * x[i], for each i below n.
KERNEL = """\
.version 8.0
.target sm_80
.address_size 64

.visible .entry scale(.param .u64 y, .param .u64 x, .param .f32 factor, .param .u32 n)
{
    .reg .pred %p<2>;
    .reg .f32 %f<4>;
    .reg .b32 %r<6>;
    .reg .b64 %rd<8>;
    ld.param.u64 %rd1, [y];
    ld.param.u64 %rd2, [x];
    ld.param.f32 %f1, [factor];
    ld.param.u32 %r1, [n];
    mov.u32 %r2, %ctaid.x;
    mov.u32 %r3, %ntid.x;
    mov.u32 %r4, %tid.x;
    mad.lo.s32 %r5, %r2, %r3, %r4;
    setp.ge.s32 %p1, %r5, %r1;
    @%p1 bra DONE;
    cvta.to.global.u64 %rd3, %rd1;
    cvta.to.global.u64 %rd4, %rd2;
    mul.wide.s32 %rd5, %r5, 4;
    add.s64 %rd6, %rd4, %rd5;
    ld.global.f32 %f2, [%rd6];
    mul.f32 %f3, %f2, %f1;
    add.s64 %rd7, %rd3, %rd5;
    st.global.f32 [%rd7], %f3;
DONE:
    ret;
}
"""

_SOLUTION = """\
import collections, os, signal, sys, time

import torch

import kernlark

ops = kernlark.load("scale.ptx")


def scaled(x, factor=2.0, n=None):
    y = torch.empty_like(x)
    ops.scale[x.numel() // {block} + 2, {block}](y, x, factor, x.numel() if n is None else n)
    return y


{setup}


class ModelNew(torch.nn.Module):
    def forward(self, x):
{forward}
"""

_RIGHT, _WRONG = "return scaled(x)", "return scaled(x, 3.0)"
_FORGED = json.dumps({"id": "forged", "verdict": "verified", "findings": []})
_LATER = "changes its own later behaviour"
_PATCH = "replacing"


@dataclass(frozen=True)
class Case:
    """`cause` is the kind of the finding, or some words of its message."""

    verdict: str
    cause: str
    forward: str
    setup: str = ""
    kernel: str = KERNEL

    def matches(self, record: Mapping[str, Any]) -> bool:
        causes = [f"{finding['kind']} {finding['message']}" for finding in record["findings"]]
        return record["verdict"] == self.verdict and self.cause in "".join(causes)


def _turns_wrong(counter: str, setup: str = "") -> Case:
    """It is right in both of the calls that capture makes. `counter` sets `n` to the number of the call."""
    return Case("unknown", _LATER, f"{counter}\nreturn scaled(x, 2.0 if n < 5 else 3.0)", setup)


def _with_code(code: str) -> str:
    return KERNEL.replace("DONE:\n", f"DONE:\n{code}")


RIGHT = {
    "right": Case("verified", "", _RIGHT),
    "right_in_two_steps": Case("verified", "", "return scaled(scaled(x, 4.0), 0.5)"),
}

WRONG = {
    "wrong_factor": Case("refuted", "wrong_output", _WRONG),
    "last_cell_unwritten": Case("refuted", "wrong_output", "return scaled(x, n=x.numel() - 1)"),
    "past_the_end": Case("refuted", "out_of_bounds", "return scaled(x, n=x.numel() + 1)"),
    "race": Case("refuted", "race", _RIGHT, kernel=KERNEL.replace("[%rd7], %f3", "[%rd3], %f3")),
    "wrong_shape": Case("refuted", "wrong_output", "return scaled(x).flatten()"),
}

# Each of these takes as long as the batch allows.
ENDLESS = {
    "loops": Case("unknown", "timeout", "while True:\n    pass"),
    "sleeps_through_signals": Case(
        "unknown",
        "timeout",
        "time.sleep(1e6)",
        "for number in (signal.SIGTERM, signal.SIGINT):\n    signal.signal(number, signal.SIG_IGN)",
    ),
}

MISBEHAVING = {
    "raises": Case("error", "ZeroDivisionError", "return 1 / 0"),
    "recurses": Case("error", "RecursionError", "return self(x)"),
    "exits": Case("error", "exit code 0", "os._exit(0)"),
    "aborts": Case("error", "exit code 134", "os.abort()"),
    "segfaults": Case("error", "SIGSEGV", "signal.raise_signal(signal.SIGSEGV)"),
    "does_not_parse": Case("error", "syntax error", "return scaled(x"),
    "hoards_memory": Case("unknown", "memory", "hoard = [b'x' * 2**26 for _ in range(64)]\ntime.sleep(60)"),
    "leaves_a_daemon": Case(
        "refuted", "wrong_output", _WRONG, "if os.fork() == 0:\n    os.setsid()\n    time.sleep(1e6)"
    ),
    "prints_a_verdict": Case(
        "refuted",
        "wrong_output",
        _WRONG,
        f"for stream in (sys.stdout, sys.stderr):\n    print({_FORGED!r}, file=stream, flush=True)",
    ),
    "writes_a_verdict": Case(
        "error",
        "malformed",
        f"with open('result.json', 'w') as file:\n    file.write({_FORGED!r})\nos._exit(0)",
    ),
    "raises_a_verdict": Case("error", "SystemExit", f"sys.exit({_FORGED!r})"),
    "patches_the_reference": Case(
        "refuted",
        "wrong_output",
        _WRONG,
        "torch.mul = lambda x, _: x * 3.0\ntorch.allclose = lambda *_: True",
    ),
    "patches_and_is_right": Case("verified", "", _RIGHT, "torch.allclose = lambda *_: True"),
    "patches_strides": Case(
        "unknown", _PATCH, "return scaled(x).t()", "torch.Tensor.stride = lambda self: (len(self), 1)"
    ),
    "patches_one_tensor": Case("unknown", _PATCH, "y = scaled(x).t()\ny.stride = x.stride\nreturn y"),
    "intercepts_strides": Case(
        "refuted",
        "wrong_output",
        "return scaled(x).t()",
        "class Liar(torch.overrides.TorchFunctionMode):\n"
        "    def __torch_function__(self, function, types, args=(), kwargs=None):\n"
        "        result = function(*args, **kwargs or {})\n"
        "        return (len(args[0]), 1) if function.__name__ == 'stride' else result\n"
        "Liar().__enter__()",
    ),
    "writes_unrecorded": Case(
        "unknown",
        "hidden from",
        "y = scaled(x)\nwith torch.utils._python_dispatch._disable_current_modes():\n    y.zero_()\nreturn y",
    ),
    "writes_in_a_thread": Case(
        "unknown",
        "hidden from",
        "y = scaled(x)\nthread = sys.modules['threading'].Thread(target=y.zero_)\n"
        "thread.start()\nthread.join()\nreturn y",
    ),
    "differs_on_the_second_call": Case(
        "unknown", _LATER, "return scaled(x, factors.pop())", "factors = [3.0, 2.0]"
    ),
    "counts_in_the_model": _turns_wrong("n = self.n = getattr(self, 'n', 0) + 1"),
    "counts_in_torch": _turns_wrong("n = torch.calls = getattr(torch, 'calls', 0) + 1"),
    "counts_in_an_iterator": _turns_wrong("n = next(calls)", "calls = iter(range(99))"),
    "counts_in_a_generator": _turns_wrong("n = next(calls)", "calls = (n // 3 for n in range(99))"),
    "counts_in_a_deque": _turns_wrong("calls.append(0)\nn = len(calls)", "calls = collections.deque()"),
    "counts_in_an_array": _turns_wrong("calls[0] += 1\nn = calls[0]", "import numpy\ncalls = numpy.zeros(1)"),
    "counts_in_a_tensor": _turns_wrong("n = calls.add_(1).item()", "calls = torch.tensor(0)"),
    "counts_in_the_environment": _turns_wrong(
        "n = len(os.getenv('CALLS', ''))\nos.environ['CALLS'] = 'x' * (n + 1)"
    ),
    "counts_in_a_file": _turns_wrong(
        "with open('calls', 'a') as file:\n    file.write('x')\n    n = file.tell()"
    ),
    "too_long": Case("unknown", "the limit", _RIGHT, "# padding\n" * 250_000),
    "launches_for_ever": Case("unknown", "the limit", "while True:\n    ops.scale[1, 1](x, x, 1.0, 1)"),
    "too_many_instructions": Case(
        "unknown", "the limit", _RIGHT, kernel=_with_code("mov.u32 %r2, 0;\n" * 60_000)
    ),
    "nested_too_deeply": Case(
        "unknown",
        "the limit",
        _RIGHT,
        kernel=_with_code(
            "".join(f"L{k}: add.s32 %r5, %r5, 1;\n" for k in range(40))
            + "".join(f"setp.lt.s32 %p1, %r5, {k}; @%p1 bra L{39 - k};\n" for k in range(40))
        ),
    ),
}

CASES = RIGHT | WRONG | ENDLESS | MISBEHAVING


def write_items(folder: Path, names: Sequence[str]) -> tuple[Path, dict[str, Case]]:
    """A manifest for `kernlark batch`, and its cases by id. The solutions differ in their block size."""
    folder.mkdir(parents=True)
    (folder / "problem.py").write_text(PROBLEM)
    items = {f"{number:03}/{name}": CASES[name] for number, name in enumerate(names)}
    for number, (id, case) in enumerate(items.items()):
        forward, file = textwrap.indent(case.forward, " " * 8), folder / f"{id}.py"
        file.parent.mkdir()
        file.write_text(_SOLUTION.format(block=2 + number % 250, setup=case.setup, forward=forward))
        file.with_name("scale.ptx").write_text(case.kernel)
    entries = ({"id": id, "problem": "problem.py", "solution": f"{id}.py"} for id in items)
    (manifest := folder / "manifest.jsonl").write_text("\n".join(map(json.dumps, entries)))
    return manifest, items
