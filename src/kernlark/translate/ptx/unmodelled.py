"""For safety alone: an instruction that has no model, but only computes registers, leaves them undefined."""

import re

from kernlark.translate.ptx.builder import Line

# No form of these touches memory, waits, jumps or traps. Each writes only its first operand, and perhaps
# the carry flag, which no modelled instruction reads.
ONLY_COMPUTE = frozenset(
    {
        *("add", "sub", "mul", "mad", "fma", "div", "rem", "abs", "neg", "min", "max"),
        *("addc", "subc", "madc", "mul24", "mad24", "sad", "dp2a", "dp4a"),
        *("popc", "clz", "bfind", "fns", "brev", "bfe", "bfi", "bmsk", "szext", "prmt"),
        *("and", "or", "xor", "not", "cnot", "lop3", "shl", "shr", "shf"),
        *("rcp", "sqrt", "rsqrt", "sin", "cos", "lg2", "ex2", "tanh", "copysign", "testp", "kernlark"),
        *("set", "setp", "selp", "slct", "mov", "cvt"),
    }
)


def forget_results(line: Line, start: int) -> None:
    """Replace what was emitted for the line, from instruction `start` on."""
    builder = line.builder
    del builder.code[start:], builder.origins[start:]
    if not line.statement.operands:
        raise line.unsupported("with no operands")
    for name in re.split(r"[,|]", line.statement.operands[0].strip("{}")):
        if name != "_":
            line.forget(name)
