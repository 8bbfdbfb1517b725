"""Where each access's address may come from, found from the code alone."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import pairwise

from kernlark.errors import UnsupportedError
from kernlark.lang.ptx import (
    Agree,
    ArgumentSlot,
    ArrayAddress,
    Assign,
    Atomic,
    Load,
    Operand,
    Receive,
    Register,
    Store,
    Wait,
)
from kernlark.translate.ptx.builder import Builder, Slot

_OF_CONSTANTS = re.compile(r"(@\S+ )?(ld)?\.const\b")


def check_addresses(builder: Builder) -> None:
    """Refuse an access that does not suit its array's alignment or space, or is generic and not global."""
    for unknown in builder.generic_addresses:
        for pc, _ in _accesses_from(builder, unknown):
            raise UnsupportedError(
                "a generic pointer to shared or local memory is not supported", builder.origins[pc].location
            )

    for region in set(builder.regions.values()):
        array = builder.arrays[region.space][region.number]
        for pc, access in _accesses_from(builder, ArrayAddress(region)):
            origin = builder.origins[pc]
            if bool(_OF_CONSTANTS.match(origin.text)) != (array.content is not None):
                raise UnsupportedError(
                    f"an access to {array.name} in another state space is not supported", origin.location
                )
            alignment = access.address.alignment
            if alignment > array.alignment:
                raise UnsupportedError(
                    f"an access needs {alignment}-byte alignment, but the {region.space.value} array "
                    f"{array.name} declares only {array.alignment}; __align__({alignment}) would give it",
                    origin.location,
                )


def words_of_halves(builder: Builder, halves: Collection[Slot]) -> set[int]:
    """The 32-bit loads and stores through `halves`, or in arrays that are also accessed 16 bits at a time."""
    words = set()
    sources: list[Operand] = [ArrayAddress(region) for region in builder.regions.values()]
    sources += [ArgumentSlot(number) for number in range(len(builder.slots))]
    for source in sources:
        accesses = list(_accesses_from(builder, source))
        is_named = isinstance(source, ArgumentSlot) and builder.slots[source.number] in halves
        if is_named or any(access.address.size == 2 for _, access in accesses):
            words |= {
                pc for pc, access in accesses if access.address.size == 4 and not isinstance(access, Atomic)
            }
    return words


def word_slots(builder: Builder) -> tuple[int, ...]:
    """The arguments that the kernel may access 32 bits at a time through."""
    return tuple(
        number
        for number, slot in enumerate(builder.slots)
        if slot.size == 8
        and any(access.address.size == 4 for _, access in _accesses_from(builder, ArgumentSlot(number)))
    )


def copied_slots(builder: Builder) -> tuple[int, ...]:
    """The arguments that an asynchronous copy may read through."""
    return tuple(
        number
        for number in range(len(builder.slots) if builder.copied else 0)
        if any(
            access.address.base in builder.copied
            for _, access in _accesses_from(builder, ArgumentSlot(number))
        )
    )


def written_slots(builder: Builder) -> tuple[int, ...]:
    """The arguments that the kernel may store through."""
    return tuple(
        number
        for number, slot in enumerate(builder.slots)
        if slot.size == 8
        and any(
            isinstance(access, Store | Atomic) for _, access in _accesses_from(builder, ArgumentSlot(number))
        )
    )


def _accesses_from(builder: Builder, source: Operand) -> Iterator[tuple[int, Load | Store | Atomic | Agree]]:
    """Each access whose address may derive from `source`.

    Only assignments and shuffles matter, because the machine's memory keeps no pointers.
    """
    readers = defaultdict(list)
    for instruction, following in pairwise(builder.code):
        if isinstance(instruction, Wait) and isinstance(following, Receive):
            readers[instruction.offers[0]].append(Register(following.register))
    for instruction in builder.code:
        if isinstance(instruction, Assign):
            for operand in instruction.operation.children():
                readers[operand].append(Register(instruction.register))

    derived, waiting = {source}, [source]
    while waiting:
        fresh = set(readers[waiting.pop()]) - derived
        derived |= fresh
        waiting += fresh

    for pc, instruction in enumerate(builder.code):
        if isinstance(instruction, Load | Store | Atomic | Agree) and instruction.address.base in derived:
            yield pc, instruction
