"""`kernlark generate` and `kernlark mcp`, and the options that choose a model."""

import logging
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from kernlark.agents.model import LanguageModel
from kernlark.api import DEFAULT_TIMEOUT
from kernlark.batching.runner import DEFAULT_MEMORY
from kernlark.errors import InputError
from kernlark.report.result import Verdict

_EXIT_CODES = (
    "exit codes: 0 verified, 2 error in the input, the set-up or the model, 3 no solution was proved"
)
_MODELS = "anthropic:NAME, openai:NAME, or local:NAME with --base-url"
_LIMITS = (
    ("max_tokens", int, "N", "tokens read and written in this run"),
    ("max_seconds", float, "SECONDS", "time from the first request"),
    ("max_turns", int, "N", "requests for each open goal"),
    ("max_check_seconds", float, "SECONDS", "Lean's time over one answer"),
    ("max_reply_tokens", int, "N", "tokens in one reply"),
)

_log = logging.getLogger("kernlark")


def add_model_options(parser: ArgumentParser, purpose: str, required: bool = False) -> None:
    group = parser.add_argument_group("language model")
    group.add_argument("--model", required=required, metavar="PROVIDER:NAME", help=f"{purpose}: {_MODELS}")
    group.add_argument("--base-url", metavar="URL", help="the server, such as http://localhost:8080/v1")
    for name, kind, metavar, summary in _LIMITS:
        default = getattr(LanguageModel, name)
        summary += f" (default: {default:.0f})" if default else ""
        group.add_argument(_flag(name), type=kind, metavar=metavar, help=f"the cap on {summary}")


def chosen_model(options: Namespace) -> LanguageModel | None:
    names = ["base_url", *(name for name, *_ in _LIMITS)]
    given = {name: value for name in names if (value := getattr(options, name)) is not None}
    if options.model is None and given:
        raise InputError(f"{_flag(next(iter(given)))} goes with --model")
    return None if options.model is None else LanguageModel.of(LanguageModel(options.model, **given))


def add_commands(command: Callable[..., ArgumentParser]) -> ArgumentParser:
    """Returns the parser of `generate`, which takes the options that say what to prove too."""
    command("mcp", "serve the verifier and the prover's tools over MCP, on standard input and output")
    parser = command("generate", "have a language model write a kernel, until one is proved", _EXIT_CODES)
    add = parser.add_argument
    add("problem", type=Path, help="defines Model and get_inputs")
    add("--out", type=Path, metavar="DIR", help="the run and its certificate (default: generated/PROBLEM)")
    add_generation_options(parser)
    add("--json", action="store_true", help="print the outcome as one JSON object")
    return parser


def add_generation_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--rounds", type=int, default=5, metavar="N", help="solutions to try (default: %(default)s)")
    add("--language", choices=["cuda", "triton"], default="cuda", help="default: %(default)s")
    add("--no-timing", dest="timing", action="store_false", help="do not run the kernel on a GPU")
    for option, default, metavar, summary in (
        ("--timeout", DEFAULT_TIMEOUT, "SECONDS", "time"),
        ("--memory", DEFAULT_MEMORY, "GB", "memory"),
    ):
        summary = f"the cap on each verification's {summary} (default: %(default)g)"
        add(option, type=float, default=default, metavar=metavar, help=summary)
    add_model_options(parser, "writes the kernels, and proves what automation leaves open", required=True)


def generation_keywords(options: Namespace) -> dict[str, Any]:
    names = ("rounds", "language", "timing", "timeout", "memory")
    return {name: getattr(options, name) for name in names} | {"model": chosen_model(options)}


def generate(options: Namespace, keywords: dict[str, Any]) -> int:
    """`keywords` go to `verify`."""
    from kernlark.agents.generator import generate

    keywords = keywords | generation_keywords(options) | {"suggest": False}
    if isinstance(work := keywords.pop("require_kernels"), str):
        keywords["kernel_work"] = work
    outcome = generate(
        options.problem,
        out=options.out or Path("generated", options.problem.stem),
        progress=lambda activity: _log.info("%s", activity),
        **keywords,
    )
    stream = sys.stderr if outcome.verdict is Verdict.ERROR and not options.json else sys.stdout
    with suppress(BrokenPipeError):
        print(outcome.to_json() if options.json else outcome.render(), file=stream, flush=True)
    return outcome.verdict.exit_code


def serve() -> NoReturn:
    from kernlark.agents.session import extra_needed

    with extra_needed():
        from kernlark.agents import server
    server.serve()
    # A normal exit would wait for calls that the client left behind. Their processes end with this one.
    os._exit(0)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
