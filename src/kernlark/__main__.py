"""Starts the `kernlark` command, with settings that must precede its imports."""

import gc
import os


def main() -> None:
    # The default spends a tenth of a run on looking for garbage among modules and terms, which stay alive.
    gc.set_threshold(100_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's idle threads spin
    from kernlark import cli

    try:
        cli.main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
