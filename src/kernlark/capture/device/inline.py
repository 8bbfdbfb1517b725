"""Inlines the calls that unoptimised PTX makes to CUDA's own library. No proof is about the result."""

import re
from itertools import count

_FUNCTION = re.compile(r"\.func\s+(?:\([^)]*\)\s*)?([\w$]+)\([^)]*\)\s*\{(.*?)\n\}\n", re.DOTALL)
_CALL = re.compile(r"\{ // callseq (\d+)(?:(?!// callseq).)*// callseq \1\b", re.DOTALL)
_TARGET = re.compile(r"call\.uni\s+(?:\(retval0\),\s*)?([\w$]+),\s*\([^)]*\);")
_DEPTH = 6


def inline_calls(ptx: str) -> str:
    """A function that takes or returns a struct, or has local memory, stays a call."""
    bodies = {
        match[1]: match[2]
        for match in _FUNCTION.finditer(ptx)
        if not re.search(r"\.local\b|\.shared \.align|\.param \.align", match[0])
    }
    numbers = count()

    def expand(call: re.Match[str]) -> str:
        target = _TARGET.search(call[0])
        if target is None or target[1] not in bodies:
            return call[0]
        own = f"call{next(numbers)}_"
        body = re.sub(r"%(?=(?:p|r|rs|rd|f|fd|h|hh)[<\d])", f"%{own}", bodies[target[1]])
        body = re.sub(r"\bret;", f"bra.uni $L__{own}end;", body.replace("$L__BB", f"$L__{own}"))
        body = re.sub(r"\$L__(func_begin|func_end|tmp)\d+:", "", body)
        body = _in_registers(body, rf"{re.escape(target[1])}_param_|func_(?=retval)", own)
        before, after = (
            _in_registers(part, "param|(?=retval)", own)
            for part in (call[0][: target.start()], call[0][target.end() :])
        )
        before = re.sub(r"\.param (\.b\d+) (?:param)?(\w+);", rf".reg \1 %{own}arg\2;", before)
        return f"{before}{body}\n$L__{own}end:{after}".replace("{ // callseq", "{ //", 1)

    for _ in range(_DEPTH):
        ptx = _CALL.sub(expand, ptx)
    return ptx


def _in_registers(code: str, prefix: str, own: str) -> str:
    """Parameters become registers. One of under 32 bits is passed as a word."""
    place = rf"\[(?:{prefix})((?:retval)?\d+)(?:\+0)?\]"
    code = re.sub(rf"st\.param(\.\w+)\s+{place},", rf"mov\1 %{own}arg\2,", code)
    code = re.sub(rf"ld\.param\.[bsu](?:8|16)\s+(%\w*rs\d+), {place}", rf"cvt.u16.u32 \1, %{own}arg\2", code)
    return re.sub(rf"ld\.param(\.[bsuf](?:32|64))\s+(%\w+), {place}", rf"mov\1 \2, %{own}arg\3", code)
