"""The command line's grammar and help."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from kernlark import __version__
from kernlark.api import DEFAULT_ARCH, DEFAULT_TIMEOUT
from kernlark.builds import UNROLLINGS
from kernlark.capture.protocol import MODES
from kernlark.cli import agents, batch, reports
from kernlark.errors import InputError
from kernlark.lang.claim import GRADES
from kernlark.options.approximations import APPROXIMATIONS
from kernlark.options.choices import ARITHMETICS, PARAMS
from kernlark.options.decoys import KERNEL_WORK
from kernlark.options.sizes import Size, parse_setting

_EXIT_CODES = "exit codes: 0 verified, 1 refuted, 2 error in the input or the set-up, 3 unknown"
_MODE_HELP = "the mode of the models (default: %(default)s, as in KernelBench)"


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def add_verify_options(parser: ArgumentParser) -> None:
    """The options that say what to prove, which `verify` and `batch` share."""
    parser.add_argument("--arith", choices=ARITHMETICS, default="exact", help="default: %(default)s")
    parser.add_argument(
        "--grade",
        choices=GRADES,
        default="reordered",
        help="the least grade in float32 (default: %(default)s)",
    )
    parser.add_argument("--arch", default=DEFAULT_ARCH, help="the GPU to compile for (default: %(default)s)")
    parser.add_argument("--mode", choices=MODES, default="train", help=_MODE_HELP)
    for option, metavar, summary in (
        ("--set", "NAME=V1,V2", "override a size constant of the problem, and verify each shape"),
        ("--accept", "NAME[=VALUE]", f"allow an approximation: {', '.join(APPROXIMATIONS)}"),
        ("--assume", "PREMISE", "a premise on an input, such as '0<=x<=1', A:upper-triangular or i:distinct"),
    ):
        parser.add_argument(
            option, action="append", default=[], metavar=metavar, help=f"{summary} (repeatable)"
        )
    parser.add_argument(
        "--params",
        choices=PARAMS,
        default="any",
        help="initial: parameters that the constructor fills with a constant keep it (default: %(default)s)",
    )
    add_build_options(parser)
    parser.add_argument(
        "--require-kernels", action="store_true", help="fail a solution whose outputs come from no kernel"
    )
    parser.add_argument(
        "--kernel-work",
        dest="require_kernels",
        choices=KERNEL_WORK,
        default=False,
        help="also fail decoys: kernels must take over some of the reference's operators, or all",
    )
    parser.add_argument(
        "--forbid",
        action="append",
        default=[],
        metavar="narrowing,approx",
        help="fail a solution that narrows its precision, or that uses an approximate instruction",
    )
    parser.add_argument(
        "--no-suggest",
        dest="suggest",
        action="store_false",
        help="after a wrong output, do not look for an option under which the solution is proved",
    )
    parser.add_argument(
        "--no-cache", dest="cache", action="store_false", help="neither use nor keep results of other runs"
    )


def add_build_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--unrolling",
        choices=UNROLLINGS,
        default="auto",
        help="the source's own unrolling, rolled loops, or each in turn (default: %(default)s)",
    )
    parser.add_argument(
        "--source-faults",
        action="store_true",
        help="also search the unoptimised PTX for a race or other fault",
    )


def add_library_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--library",
        dest="libraries",
        action="append",
        default=[],
        metavar="DIR",
        help="a folder from which the sources may load kernels and import modules (repeatable)",
    )


def verify_keywords(options: Namespace) -> dict[str, Any]:
    """Those options as keywords of `kernlark.verify`. The values are plain data."""
    names = (
        "arith",
        "grade",
        "arch",
        "mode",
        "accept",
        "assume",
        "params",
        "require_kernels",
        "forbid",
        "suggest",
        "unrolling",
        "source_faults",
        "cache",
    )
    sizes: dict[str, list[Size]] = {}
    for name, values in map(parse_setting, options.set):
        sizes.setdefault(name, []).extend(values)
    libraries = getattr(options, "libraries", [])
    return {name: getattr(options, name) for name in names} | {"sizes": sizes, "libraries": libraries}


def parse(arguments: Sequence[str]) -> Namespace:
    parser = _Parser(
        prog="kernlark",
        description="Prove in Lean 4 that a GPU kernel equals its PyTorch reference.",
        epilog=_EXIT_CODES,
    )
    parser.add_argument("--version", action="version", version=f"kernlark {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, epilog: str | None = None) -> ArgumentParser:
        added = commands.add_parser(
            name, help=summary, description=summary, epilog=epilog, allow_abbrev=False
        )
        added.add_argument("--verbose", action="store_true", help="log details, such as internal errors")
        return added

    verify = command("verify", "prove that a solution's ModelNew equals a problem's Model", _EXIT_CODES)
    verify.add_argument("problem", type=Path, help="defines Model and get_inputs, or is itself a solution")
    verify.add_argument("solution", type=Path, help="defines ModelNew")
    add_verify_options(verify)
    verify.add_argument(
        "--out", type=Path, metavar="DIR", help="write a certificate, repro.py or the open goals here"
    )

    safety = command("safety", "prove only that a solution has no race or other fault", _EXIT_CODES)
    safety.add_argument("solution", type=Path, help="defines ModelNew, and get_inputs if no problem is given")
    safety.add_argument("problem", type=Path, nargs="?", help="defines get_inputs")
    safety.add_argument("--arch", default=DEFAULT_ARCH, help="the GPU to compile for (default: %(default)s)")
    safety.add_argument("--mode", choices=MODES, default="train", help=_MODE_HELP)

    add_build_options(safety)

    check = command("check", "replay a certificate, and confirm its sources if they are given", _EXIT_CODES)
    check.add_argument("certificate", type=Path, help="a folder written by verify --out")
    check.add_argument("problem", type=Path, nargs="?", help="the problem that it should be about")
    check.add_argument("solution", type=Path, nargs="?", help="the solution that it should be about")

    goals = command("goals", "list the goals that automation left open")
    goals.add_argument("--json", action="store_true", help="print them as one JSON object")
    goals.add_argument("--search", metavar="WORDS", help="search the library's lemmas instead")
    prove = command("prove", "check the answers to open goals, and finish the certificate", _EXIT_CODES)
    for finishing in (goals, prove):
        finishing.add_argument("workspace", type=Path, help="a folder written by verify --out")

    for comparing in (verify, check):
        comparing.add_argument(
            "--inputs", type=Path, metavar="PROBLEM", help="compare two solutions, on this file's get_inputs"
        )

    for deciding in (verify, safety, check, prove):
        if deciding is not prove:
            add_library_option(deciding)
        reports.add_options(deciding)
        deciding.add_argument("--json", action="store_true", help="print the result as one JSON object")
        deciding.add_argument(
            "--timeout",
            type=float,
            default=DEFAULT_TIMEOUT,
            metavar="SECONDS",
            help="give up after this long, not counting installation (default: %(default)g)",
        )

    batching = batch.add_parser(commands)
    add_verify_options(batching)
    add_library_option(batching)
    reports.add_options(batching)

    for proving in (verify, prove):
        agents.add_model_options(proving, "works on the goals that automation leaves open")
    add_verify_options(agents.add_commands(command))

    conformance = command("conformance", "test the instruction semantics against the CPU, and a GPU if any")
    conformance.add_argument("--only", nargs="+", default=[], metavar="OPCODE", help="such as cvt or add.f32")
    vectors = conformance.add_mutually_exclusive_group()
    vectors.add_argument("--triton", action="store_true", help="test Triton's IR against its interpreter")
    vectors.add_argument("--record", type=Path, metavar="FILE", help="save what the GPU gives")
    vectors.add_argument(
        "--replay", type=Path, nargs="+", default=[], metavar="FILE", help="use saved vectors"
    )

    command("setup", "install Lean and the compilers now, rather than on first use")
    command("doctor", "show what is installed and what is missing")
    options = parser.parse_args(arguments)
    for setting in getattr(options, "set", ()):
        parse_setting(setting)
    if hasattr(options, "html"):
        reports.require_places(options)
    if hasattr(options, "model"):
        agents.chosen_model(options)
    return options
