"""A witness that comes from outside. It counts only if it is replayed, like any other."""

from dataclasses import dataclass

from kernlark.refute import faults
from kernlark.refute.findings import Refutation
from kernlark.refute.replayer import Replayer
from kernlark.refute.requests import Inputs, Probe, ThreadId
from kernlark.refute.values import ValueSearch


@dataclass(frozen=True)
class Proposal:
    inputs: Inputs
    threads: tuple[ThreadId, ...]
    cells: tuple[Probe, ...]


def try_proposal(
    proposal: Proposal, safe_steps: int, replayer: Replayer, values: ValueSearch
) -> Refutation | None:
    return faults.on_inputs(replayer, safe_steps, proposal.inputs, proposal.threads) or values.on_inputs(
        proposal.inputs, proposal.cells
    )
