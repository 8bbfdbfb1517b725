"""Turn a compiler's output into one line about the user's file."""

import re
from collections.abc import Sequence

from kernlark.errors import InputError, Location, UnsupportedError

# The name that `#line` gives to a source embedded in the solution.
EMBEDDED = "kernlark_embedded"

_ERROR = re.compile(r"(?:fatal |catastrophic )?error(?: #[\w-]+)? *: (.*)")
_EMBEDDED_LINE = re.compile(rf"{EMBEDDED}\w*\.cu[:(](\d+)")
# Real names that the stand-in headers leave out.
_UNMODELLED = re.compile(
    r"""(?i:cublas|cudnn|curand|cusparse|cusolver|cufft|cutlass|nccl|nvrtc)[\w./]*
    | getStreamFrom\w+ | setCurrentCUDAStream | CUDA(StreamGuard|Event|Graph|CachingAllocator)\w*
    | getCurrentCUDA(BlasLt|Sparse)\w+ | (ATen/cuda|ATen/native/cuda|c10/cuda|THC)/[\w./]+""",
    re.VERBOSE,
)


def compile_error(
    output: str, lines: Sequence[Location | None], fallback: Location | None, roots: Sequence[str] = ()
) -> InputError | UnsupportedError:
    """For the first error in `output`. `lines` locates the lines of the embedded source.

    The user's own files are those in the folders `roots`.
    """
    error = _ERROR.search(output)
    if error is None:
        return input_error(f"the compiler failed: {output.strip()[-200:]}", fallback)
    # An error inside a header is followed by notes that lead back to the user's line.
    line = _EMBEDDED_LINE.search(output, output.rfind("\n", 0, error.start()) + 1)
    location = lines[int(line[1]) - 1] if line and 0 < int(line[1]) <= len(lines) else fallback
    rest = output[output.rfind("\n", 0, error.start()) + 1 :]
    if roots and (place := re.search(rf"(?:{'|'.join(map(re.escape, roots))})/([^:(\n]+)[:(](\d+)", rest)):
        location = Location(place[1].rpartition("/")[2], int(place[2]))
    if name := _UNMODELLED.search(error[1]):
        return UnsupportedError(f"{name[0]} is not supported", location)
    return input_error(f"compile error: {error[1]}", location)


def input_error(message: str, location: Location | None) -> InputError:
    return InputError(one_line(f"{location}: {message}" if location else message))


def one_line(text: str) -> str:
    """The text may be a stranger's, so terminal control characters go too."""
    printable = "".join(character if character.isprintable() else " " for character in text[:2000])
    return " ".join(printable.split())[:400]
