"""What passes between the verifier and a model that writes kernels."""

import re

from kernlark.report.result import Result, Verdict
from kernlark.report.text import render_findings

_BLOCK = re.compile(r"^( {0,3})(`{3,}|~{3,})[^\n`]*\n(.*?)^ {0,3}\2[`~]*[ \t]*$", re.MULTILINE | re.DOTALL)
_DEFINITION = re.compile(r"^\s*class\s+ModelNew\b", re.MULTILINE)

_MOST_GOALS = 8
_PLAINER = "The kernel may be right, but it could not be proved."
_ADVICE = {
    "no_kernel": "Do the work in kernels of your own, and return what they compute.",
    "wrong_output": "It must equal the reference on all real inputs and parameters, negative ones too.",
    "unsupported": "The verifier has no model of this. Write the kernel without it.",
    "open_obligation": f"{_PLAINER} Check these lines for a fault, or write them more plainly.",
    "timeout": f"{_PLAINER} Write shorter code, with less unrolling.",
    "memory": f"{_PLAINER} Write shorter code, with less unrolling.",
}


def solution_in(reply: str) -> str | None:
    """The last fenced block that defines `ModelNew`, or all of the reply if that is bare source."""
    reply = reply.replace("\r\n", "\n")
    for indent, _, block in reversed(_BLOCK.findall(reply)):
        if _DEFINITION.search(block):
            return re.sub(rf"^ {{0,{len(indent)}}}", "", block, flags=re.MULTILINE)
    is_fenced = re.search(r"^ {0,3}```", reply, re.MULTILINE)
    return reply.rstrip("\n") + "\n" if _DEFINITION.search(reply) and not is_fenced else None


def feedback(result: Result) -> str:
    """The verdict, its source lines and what to do about them."""
    if result.verdict is Verdict.VERIFIED:
        return "verified: ModelNew equals Model for all inputs and all thread schedules"
    advice = dict.fromkeys(_ADVICE[finding.kind] for finding in result.findings if finding.kind in _ADVICE)
    goals = [f"Left open: {goal.claim}" for goal in result.goals if not goal.answered]
    return "\n\n".join([render_findings(result), *goals[:_MOST_GOALS], *advice])
