"""The `kernlark` command."""

import io
import logging
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from kernlark import api
from kernlark.cli import agents, batch, goals, reports, tools
from kernlark.cli.arguments import parse, verify_keywords
from kernlark.errors import InputError
from kernlark.report.result import Finding, Result, Verdict
from kernlark.report.text import render

_log = logging.getLogger("kernlark")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    logging.basicConfig(format="kernlark: %(message)s")
    try:
        sys.exit(run(sys.argv[1:]))
    except KeyboardInterrupt:
        # A normal exit would wait for the capture threads. Their confined processes die with this one.
        os._exit(128 + signal.SIGINT)
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)


def run(arguments: Sequence[str]) -> int:
    """Carry out a command line, and return its exit code."""
    try:
        options = parse(arguments)
    except InputError as error:
        return _show(Result(Verdict.ERROR, (Finding("usage", str(error)),)), "--json" in arguments)
    _log.setLevel(logging.DEBUG if options.verbose else logging.INFO)
    if options.command == "setup":
        return tools.setup()
    if options.command == "doctor":
        return tools.doctor()
    if options.command == "batch":
        return _batch(options)
    if options.command == "goals":
        return _goals(options)
    if options.command == "mcp":
        return _mcp()
    if options.command == "generate":
        return agents.generate(options, verify_keywords(options))
    if options.command == "conformance":
        return _conformance(options)
    return _show(_reported(_decide(options), options), options.json)


def _reported(result: Result, options: Namespace) -> Result:
    try:
        reports.write_result(result, options)
    except InputError as error:
        _log.error("%s", error)
        return replace(result, warnings=(*result.warnings, str(error)))
    return result


def _batch(options: Namespace) -> int:
    try:
        return batch.run(options, verify_keywords(options))
    except InputError as error:
        return _show(Result(Verdict.ERROR, (Finding("input", str(error)),)), options.json)


def _goals(options: Namespace) -> int:
    try:
        return goals.run(options)
    except InputError as error:
        return _show(Result(Verdict.ERROR, (Finding("input", str(error)),)), options.json)


def _mcp() -> int:
    try:
        agents.serve()
    except InputError as error:
        return _show(Result(Verdict.ERROR, (Finding("input", str(error)),)), as_json=False)


def _conformance(options: Namespace) -> int:
    # Imported here, since it loads NumPy and no verdict needs it.
    from kernlark.conformance.command import conformance
    from kernlark.conformance.triton import triton_conformance

    try:
        if options.triton:
            if options.only:
                raise InputError("--only chooses among the probes of PTX, and does not go with --triton")
            return triton_conformance()
        return conformance(options.only, options.record, options.replay)
    except InputError as error:
        return _show(Result(Verdict.ERROR, (Finding("input", str(error)),)), as_json=False)


def _decide(options: Namespace) -> Result:
    def progress(stage: str) -> None:
        _log.info("%s ...", stage)

    if options.command == "prove":
        model = agents.chosen_model(options)
        return api.prove_goals(options.workspace, model=model, timeout=options.timeout, progress=progress)
    if options.command == "check":
        return api.check(
            options.certificate,
            options.problem,
            options.solution,
            inputs=options.inputs,
            libraries=options.libraries,
            timeout=options.timeout,
            progress=progress,
        )
    if options.command == "safety":
        return api.safety(
            options.solution,
            options.problem,
            arch=options.arch,
            mode=options.mode,
            unrolling=options.unrolling,
            source_faults=options.source_faults,
            libraries=options.libraries,
            timeout=options.timeout,
            progress=progress,
        )
    return api.verify(
        options.problem,
        options.solution,
        inputs=options.inputs,
        out=options.out,
        model=agents.chosen_model(options),
        timeout=options.timeout,
        progress=progress,
        **verify_keywords(options),
    )


def _show(result: Result, as_json: bool) -> int:
    stream = (
        sys.stderr
        if result.verdict is Verdict.ERROR and not as_json and len(result.shapes) < 2
        else sys.stdout
    )
    with suppress(BrokenPipeError):
        print(result.to_json() if as_json else render(result), file=stream, flush=True)
    return result.verdict.exit_code
