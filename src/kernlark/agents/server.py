"""`kernlark mcp`: the verifier and the prover's tools, for any MCP client."""

import inspect
import json
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, Literal, TypeVar

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from kernlark import __version__, api
from kernlark.agents.isolated import verify_isolated
from kernlark.assistance import kept_folder
from kernlark.certificate.folder import GOALS
from kernlark.errors import InputError, UndecidedError
from kernlark.options.decoys import KernelWork
from kernlark.report.result import Result, Verdict
from kernlark.report.text import render
from kernlark.workspace import GUIDE, Toolbox

T = TypeVar("T")

_INSTRUCTIONS = (
    "kernlark proves that a CUDA or Triton kernel equals its PyTorch reference for all inputs and thread "
    "schedules, or gives a counterexample. It needs no GPU. Call `verify`. If the verdict is `unknown` with "
    "a workspace, call `read_guide`, answer the workspace's goals, and call `finish`, which may bring up new "
    "goals. Only `verify`, `finish` and `check` give a verdict."
)
_READING = ("list_goals", "read_goal", "search_lemmas")
_ANSWERING = ("try_proof", "propose_invariant", "propose_witness")
_HEARTBEAT_SECONDS = 5


class _Workbench:
    """Keeps the last workspace's toolbox, with its warm Lean, until something else changes its goals."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._stack = ExitStack()
        self._toolbox: Toolbox | None = None
        self._version: object = None

    def call(self, tool: str, workspace: str, arguments: dict[str, str]) -> str:
        with self._lock:
            if self._toolbox is None or self._version != _version(workspace):
                self.close()
                self._toolbox = self._stack.enter_context(Toolbox(workspace))
            text: str = getattr(self._toolbox, tool)(**arguments)
            self._version = _version(workspace)
            return text

    def finish(self, workspace: str, timeout: float) -> Result:
        with self._lock:
            self.close()
            return api.prove_goals(workspace, timeout=timeout)

    def close(self) -> None:
        self._toolbox = None
        self._stack.close()


def serve() -> None:
    with closing(_Workbench()) as bench:
        server = MCPServer("kernlark", instructions=_INSTRUCTIONS, version=__version__, log_level=None)

        async def finish(
            context: Context, workspace: str, timeout: float = api.DEFAULT_TIMEOUT
        ) -> CallToolResult:
            """Give the verdict on a workspace's answers. Once `verified`, it is a certificate."""
            return _verdict(await _patiently(context, partial(bench.finish, workspace, timeout)))

        reading, writing = ToolAnnotations(read_only_hint=True), ToolAnnotations(open_world_hint=False)
        server.add_tool(verify, annotations=writing)
        server.add_tool(read_guide, annotations=reading, structured_output=False)
        for name in (*_READING, *_ANSWERING):
            hints = reading if name in _READING else writing
            server.add_tool(_workspace_tool(name, bench), annotations=hints, structured_output=False)
        server.add_tool(finish, annotations=writing)
        server.add_tool(check, annotations=reading)
        server.run("stdio")


async def verify(
    context: Context,
    problem: str,
    solution: str,
    out: str | None = None,
    timeout: float = api.DEFAULT_TIMEOUT,
    kernel_work: KernelWork | None = None,
    arith: Literal["exact", "float32"] = "exact",
    grade: Literal["bit_exact", "reordered"] = "reordered",
    arch: str = api.DEFAULT_ARCH,
    mode: Literal["train", "eval"] = "train",
    params: Literal["any", "initial"] = "any",
    accept: tuple[str, ...] = (),
    assume: tuple[str, ...] = (),
    forbid: tuple[str, ...] = (),
) -> CallToolResult:
    """Prove that the solution's `ModelNew` equals the problem's `Model`, or find a counterexample.

    Args:
        problem: A path, or Python source of several lines, that defines `Model`, `get_inputs` and
            `get_init_inputs`, as in KernelBench.
        solution: Likewise, defining `ModelNew`, with CUDA built by `load_inline` or with Triton.
        out: A new folder for the certificate, the workspace or `repro.py`. The default is in the cache.
        timeout: In seconds.
        kernel_work: Fail a solution unless its kernels, and not PyTorch, do some or all of the work.
        grade: In float32, whether sums may be reordered and multiply-adds fused.
        params: With "initial", parameters that the constructor fills with a constant keep it.
        accept: Approximations to allow, such as "gelu-tanh". These weaken the claim.
        assume: Premises on inputs, such as "x>=0". These weaken the claim.
        forbid: "narrowing" or "approx": fail a solution that narrows its precision or approximates.
    """
    options: dict[str, Any] = {"arith": arith, "grade": grade, "arch": arch, "mode": mode, "params": params}
    options |= {"accept": accept, "assume": assume, "forbid": forbid, "require_kernels": kernel_work or False}

    def run() -> Result:
        folder = out or kept_folder(problem, solution, options)
        return verify_isolated(problem, solution, options, out=folder, timeout=timeout)

    return _verdict(await _patiently(context, run))


async def check(
    context: Context, certificate: str, problem: str | None = None, solution: str | None = None
) -> CallToolResult:
    """Replay the certificate in a folder. Given both sources, as for `verify`, confirm that it is theirs."""
    return _verdict(await _patiently(context, partial(api.check, certificate, problem, solution)))


def read_guide() -> str:
    """Explain the kinds of goal, and the Lean that proves them. Read this before the first goal."""
    return GUIDE


def _workspace_tool(name: str, bench: _Workbench) -> Callable[..., Any]:
    """A method of the toolbox, with the workspace as one more argument."""

    async def tool(context: Context, workspace: str, **arguments: str) -> str:
        return await _patiently(context, partial(bench.call, name, workspace, arguments))

    method = getattr(Toolbox, name)
    ours, theirs = (list(inspect.signature(each).parameters.values()) for each in (tool, method))
    tool.__name__ = name
    tool.__doc__ = f"{inspect.getdoc(method)}\n\n`workspace` is the folder that `verify` named."
    tool.__signature__ = inspect.Signature([*ours[:2], *theirs[1:]])  # type: ignore[attr-defined]
    return tool


async def _patiently(context: Context, work: Callable[[], T]) -> T:
    """Reports of progress keep a client from timing out."""

    async def beat() -> None:
        for beats in count(1):
            await anyio.sleep(_HEARTBEAT_SECONDS)
            await context.report_progress(beats * _HEARTBEAT_SECONDS, message="seconds so far")

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(beat)
        try:
            return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
        except (InputError, UndecidedError) as error:
            failure = ToolError(str(error))  # raised here, it would be wrapped in a group
        finally:
            tasks.cancel_scope.cancel()
    raise failure


def _verdict(result: Result) -> CallToolResult:
    return CallToolResult(
        content=[TextContent(type="text", text=render(result))],
        structured_content=json.loads(result.to_json()),
        is_error=result.verdict is Verdict.ERROR,
    )


def _version(workspace: str) -> object:
    file = Path(workspace, GOALS)
    return (file.resolve(), file.stat().st_ino, file.stat().st_mtime_ns) if file.is_file() else None
