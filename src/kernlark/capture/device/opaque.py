"""Keep maths functions whole, as pseudo-instructions such as `kernlark.exp.f32 %f2, %f1;`.

nvcc ignores a second definition of `expf`. So, in the preprocessed source, every `expf` is renamed,
and the new name is defined as inline assembly.
"""

import re
import secrets
from collections.abc import Sequence

from kernlark.capture.flags import flushes_to_zero, has_fast_math

_UNARY = (
    *("exp", "exp2", "exp10", "expm1", "log", "log2", "log10", "log1p"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
    *("erf", "erfc", "erfinv", "erfcinv", "erfcx", "normcdf", "cbrt", "rcbrt", "lgamma", "tgamma"),
    "round",
)
_BINARY = ("pow", "atan2", "fmod", "hypot")
INTRINSICS = ("exp", "exp10", "log", "log2", "log10", "sin", "cos", "tan", "tanh", "pow")
# CUDA's own additions to C's library, which it declares without `noexcept`.
_CUDA_ONLY = re.compile(r"(erfc?inv|erfcx|normcdf|rcbrt)f?|__frsqrt_rn")

PREFIX = "kernlark_opaque_"
_NAMES = "|".join(
    [*(f"{name}f?" for name in _UNARY + _BINARY), *(f"__{name}f" for name in INTRINSICS), "__frsqrt_rn"]
)
_LITERAL_OR_NAME = re.compile(rf"""'(?:\\.|[^'\\\n])'|"(?:\\.|[^"\\\n])*"|\b(?:__builtin_)?({_NAMES})\b""")
_BUILTIN_MARK = re.compile(rf"__attribute__\(\(device_builtin\)\)(?=[^;{{\n]*\b{PREFIX}\w+ *\()")


class OpaqueMaths:
    """Until `finish`, the pseudo-instructions carry a random name, so that a source cannot spell one."""

    def __init__(self, flags: Sequence[str]) -> None:
        self._single = (
            "approx.f32" if has_fast_math(flags) else "ftz.f32" if flushes_to_zero(flags) else "f32"
        )
        self._mark = f"kernlark{secrets.token_hex(8)}"

    def rewrite(self, preprocessed: str) -> str:
        renamed = _LITERAL_OR_NAME.sub(
            lambda match: PREFIX + match[1] if match[1] else match[0], preprocessed
        )
        definitions = ['# 1 "kernlark_maths.h"']
        for name in _UNARY + _BINARY:
            definitions.append(self._definition(name, name, "f64"))
            definitions.append(self._definition(f"{name}f", name, self._single))
        definitions += [self._definition(f"__{name}f", name, "approx.f32") for name in INTRINSICS]
        definitions.append(self._definition("__frsqrt_rn", "rsqrt", "f32"))
        # nvcc would ignore the definition of a function that is declared as built in.
        return "\n".join([_BUILTIN_MARK.sub("", renamed), *definitions, ""])

    def assemblable(self, ptx: str) -> str:
        """With a real instruction in place of each pseudo-instruction."""
        return re.sub(rf"{self._mark}\.[\w.]+\.(f32|f64) ([^,;]+,[^,;]+)[^;]*;", r"neg.\1 \2;", ptx)

    def finish(self, ptx: str) -> str:
        return ptx.replace(self._mark, "kernlark")

    def _definition(self, function: str, name: str, suffix: str) -> str:
        scalar, constraint = ("double", "d") if suffix == "f64" else ("float", "f")
        operands = ["x", "y"] if name in _BINARY else ["x"]
        parameters = ", ".join(f"{scalar} {operand}" for operand in operands)
        slots = ", ".join(f"%{number}" for number in range(len(operands) + 1))
        inputs = ", ".join(f'"{constraint}"({operand})' for operand in operands)
        promise = "" if _CUDA_ONLY.fullmatch(function) else "noexcept"
        return (
            f'extern "C" __attribute__((device, always_inline)) inline {scalar} {PREFIX}{function}'
            f"({parameters}) {promise} {{ {scalar} result; "
            f'asm("{self._mark}.{name}.{suffix} {slots};" : "={constraint}"(result) : {inputs}); '
            "return result; }"
        )


def functions_in(ptx: str) -> list[str]:
    return sorted(set(re.findall(r"\bkernlark\.(\w+)\.", ptx)))
