"""Count the KernelBench problems in some folders whose reference has a specification that is defined.

PyTorch is loaded once, and each problem runs in a fork of this process. That is no sandbox: give only
problems that you trust.
"""

import argparse
import os
import tempfile
from pathlib import Path

import torch._dynamo  # noqa: F401  (each fork would load it again)

from kernlark.capture import Source
from kernlark.capture.protocol import JOB_FILE, MODES, RESULT_FILE, Failure, Job, Result
from kernlark.capture.serialize import from_json, to_json
from kernlark.capture.worker.main import main as run_worker
from kernlark.errors import UndecidedError
from kernlark.toolchain import recorder
from kernlark.translate import check_defined, translate


def obstacle(job: Job) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, JOB_FILE).write_text(to_json(job))
        if (child := os.fork()) == 0:
            try:
                os.chdir(folder)
                run_worker()
            finally:
                os._exit(1)
        if os.waitpid(child, 0)[1] != 0:
            return "the capture crashed"
        outcome = from_json(Result, Path(folder, RESULT_FILE).read_text()).outcome
    if isinstance(outcome, Failure):
        return outcome.message
    try:
        check_defined(translate(outcome.trace, outcome.trace), outcome.trace)
    except UndecidedError as error:
        return error.message
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="such as KernelBench/level1")
    parser.add_argument("--mode", choices=MODES, default="train")
    parser.add_argument("--pattern", default="*.py", help="the files to take from each folder")
    options = parser.parse_args()

    tools = recorder.install()
    for folder in options.folders:
        files, specified = sorted(folder.glob(options.pattern)), 0
        if not files:
            parser.error(f"{folder} holds no file like {options.pattern}")
        for file in files:
            if cause := obstacle(Job(Source.read(file), None, "sm_80", tools, mode=options.mode)):
                print(f"{file.name}: {cause}", flush=True)
            specified += cause is None
        print(f"{folder}: {specified} of {len(files)} references are specified", flush=True)


if __name__ == "__main__":
    main()
