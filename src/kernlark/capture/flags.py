"""Which of a solution's compiler options are kept, ignored or refused."""

import re
import shlex
from collections.abc import Iterable

from kernlark.errors import Location, UnsupportedError

_MACRO = re.compile(r"-[DU]\w+(=.*)?")
_ARITHMETIC = re.compile(r"--?(use_fast_math|(ftz|fmad|prec-div|prec-sqrt)=(true|false))")
_LANGUAGE = re.compile(r"--?((expt-)?extended-lambda|restrict)")

# These choose the target, the diagnostics, or how hard the host compiler and ptxas try.
_IGNORED = re.compile(
    r"""-O[0-3s] | -[gvw] | -W.* | -fPIC | -fopenmp | -f(no-)?unroll-loops | -ffast-math
    | -m(arch|tune)=.* | -mavx.* | -mfma | -l(cuda|cudart|cublas|m)
    | --?(std|arch|code|gencode|gpu-architecture|generate-code|maxrregcount|threads|diag-suppress)=.*
    | --?(Xptxas|ptxas-options)=(,?(-O[0-3]|-v|-dlcm=c[ag]))+
    | --?(Xcompiler|compiler-options)=(,?(-O[0-3]|-fPIC|-fopenmp|-W[\w-]+))+
    | --?(lineinfo|generate-line-info|expt-relaxed-constexpr|extra-device-vectorization|verbose)
    | --?allow-unsupported-compiler""",
    re.VERBOSE,
)
_TUNING = re.compile(r"--?((maxrregcount|Xptxas|ptxas-options)=.*|extra-device-vectorization)")
_TAKES_VALUE = re.compile(
    r"""--?(std|arch|code|gencode|gpu-architecture|generate-code|maxrregcount|threads|diag-suppress
    |Xptxas|ptxas-options|Xcompiler|compiler-options|ftz|fmad|prec-div|prec-sqrt)""",
    re.VERBOSE,
)


def device_flags(flags: Iterable[str], location: Location | None) -> list[str]:
    """Those of `flags` that change the PTX. Raises for one whose effect is not known."""
    kept = []
    for flag in _joined(flags, location):
        if any(pattern.fullmatch(flag) for pattern in (_MACRO, _ARITHMETIC, _LANGUAGE)):
            kept.append(flag)
        elif not _IGNORED.fullmatch(flag):
            raise UnsupportedError(f"the compiler option {flag} is not supported", location)
    return kept


def tuning_flags(flags: Iterable[str], location: Location | None) -> list[str]:
    """Those of `flags` that change only how many registers a kernel takes, and its speed."""
    return [flag for flag in _joined(flags, location) if _IGNORED.fullmatch(flag) and _TUNING.fullmatch(flag)]


def host_flags(flags: Iterable[str], location: Location | None) -> list[str]:
    return [flag for flag in device_flags(flags, location) if _MACRO.fullmatch(flag)]


def has_fast_math(flags: Iterable[str]) -> bool:
    return any(flag.lstrip("-") == "use_fast_math" for flag in flags)


def flushes_to_zero(flags: Iterable[str]) -> bool:
    return any(flag.lstrip("-") == "ftz=true" for flag in flags)


def _joined(flags: Iterable[str], location: Location | None) -> list[str]:
    """One word for each option. PyTorch passes the options through a shell."""
    try:
        words = iter(shlex.split(" ".join(flags)))
    except ValueError as error:
        raise UnsupportedError(f"the compiler options cannot be read: {error}", location) from error
    joined = []
    for word in words:
        if word in ("-D", "-U"):
            word += next(words, "")
        elif _TAKES_VALUE.fullmatch(word):
            word += "=" + next(words, "")
        joined.append(word)
    return joined
