"""Every probe, by the kind of its instruction."""

from functools import cache

from kernlark.conformance.probe import Probe
from kernlark.conformance.probes import (
    atomics,
    bits,
    control,
    conversions,
    floats,
    integers,
    memory,
    pairs,
    predicates,
    tensor_cores,
)


@cache
def sections() -> dict[str, tuple[Probe, ...]]:
    return {
        "Integers and bits": (*integers.probes(), *bits.probes()),
        "Floats": tuple(floats.instructions()),
        "Packed pairs": tuple(pairs.probes()),
        "Maths functions": tuple(floats.functions()),
        "Comparison and selection": tuple(predicates.probes()),
        "Moves and conversions": tuple(conversions.probes()),
        "Memory": (*memory.probes(), *atomics.probes()),
        "Tensor cores and asynchronous copies": tuple(tensor_cores.probes()),
        "Control": tuple(control.probes()),
    }


def all_probes() -> list[Probe]:
    return [probe for section in sections().values() for probe in section]
