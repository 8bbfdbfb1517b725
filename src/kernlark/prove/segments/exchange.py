"""Follows a wait, and the instructions that read what the warp offered there."""

import itertools

from kernlark.lang import ptx
from kernlark.lang.index import Ix, Num, Var, in_range
from kernlark.lang.term import Format
from kernlark.prove.index import Affine, interval, simplify, substitute
from kernlark.prove.plan import (
    BLOCK_VARIABLES,
    THREAD_VARIABLES,
    Absent,
    AgreeEffect,
    Contracting,
    Contraction,
    Factor,
    ReceiveEffect,
    WaitEffect,
)
from kernlark.prove.segments import integers
from kernlark.prove.segments.access import locate
from kernlark.prove.segments.assign import operand_value
from kernlark.prove.segments.formats import INTEGER_FORMATS
from kernlark.prove.segments.path import Path
from kernlark.prove.segments.values import (
    Choice,
    Data,
    Int,
    Unknown,
    chosen_by_data,
    format_of,
    leaves,
    size_of,
)

_LANE_BITS = 5


def run_wait(path: Path, wait: ptx.Wait) -> None:
    for offer in wait.offers if path.kernel.values_matter and not path.probing else ():
        if isinstance(value := operand_value(path, offer), Unknown):
            raise path.kernel.unsupported(
                f"a value passed between lanes depends on {value.why}", value.pc, path.pc
            )
    path.offered = _offered_format(path, wait)
    _name_merged_states(path, wait)
    path.mark(WaitEffect(wait.sync, path.new_array() if wait.offers else 0, path.offered, len(wait.offers)))
    _tick(path, wait.sync)


def _name_merged_states(path: Path, wait: ptx.Wait) -> None:
    """Where lanes merge states by selects, each level uses the one before many times. So it gets a name."""
    for value in (operand_value(path, offer) for offer in wait.offers):
        path.kernel.selects_states |= chosen_by_data(value)
        is_formula = isinstance(value, Data | Choice) and size_of(value) > 1
        if path.kernel.selects_states and is_formula and format_of(value) is path.offered:
            name = path.fresh_name(path.offered)
            for register in sorted(path.kernel.flow.live[path.pc]):
                if path.get(register) is value:
                    path.restate(register, name)


def run_agree(path: Path, agree: ptx.Agree) -> None:
    path.mark(AgreeEffect(*locate(path, agree.address, None)))
    _tick(path, ptx.Sync.SHUFFLE)


def _tick(path: Path, sync: ptx.Sync) -> None:
    phase, epoch, turn = path.clock
    path.clock = (phase + int(sync is ptx.Sync.BLOCK), epoch + int(sync is ptx.Sync.WARP), turn + 1)


def _offered_format(path: Path, wait: ptx.Wait) -> Format:
    following = itertools.islice(path.kernel.launch.code, path.pc + 1, None)
    for reception in itertools.takewhile(lambda step: isinstance(step, ptx.Reception), following):
        if isinstance(reception, ptx.Contract):
            return reception.source
    for offer in wait.offers:
        if isinstance(offer, ptx.Register) and (format := path.data_format(offer.number)):
            return format
    indices = [
        leaf for offer in wait.offers for leaf in leaves(operand_value(path, offer)) if isinstance(leaf, Int)
    ]
    return INTEGER_FORMATS[32] if indices else Format.F32


def run_receive(path: Path, receive: ptx.Receive) -> None:
    lane = integers.low_bits(path, operand_value(path, receive.lane), _LANE_BITS)
    if lane is None:
        raise path.kernel.unsupported("a shuffle whose lane is not an index", path.pc)
    _receive(path, receive.register, path.simplified(lane % ptx.WARP_SIZE).to_ix(), Num(0))


def run_take(path: Path, take: ptx.Take) -> None:
    _receive(path, take.register, *_place(path, take.pick, Num(0)))


def _receive(path: Path, register: int, lane: Ix, slot: Ix) -> None:
    # Stage 2 fills in the source.
    path.mark(ReceiveEffect(path.offered, lane, slot, Absent()))
    path.registers[register] = Data(path.offered, 1)


def run_contract(path: Path, contract: ptx.Contract) -> None:
    start = operand_value(path, contract.start)
    if isinstance(start, Unknown) and path.kernel.values_matter and not path.probing:
        raise path.kernel.unsupported(f"an accumulator depends on {start.why}", start.pc, path.pc)
    count = simplify(substitute(contract.count, [_own_lane(path)]), path.facts)
    _, most = interval(count, path.facts)
    if most is None:
        raise path.kernel.unsupported("a contraction whose length has no bound", path.pc)
    position = Var(path.variables)
    inner = path.fork(in_range(position, count))
    factors = tuple(Factor(*_place(inner, pick, position), Absent()) for pick in contract.factors)
    path.segments.append(
        Contracting(Contraction(path.pc, path.clock_form(), contract.source, count, max(most, 0), factors))
    )
    path.pc += 1
    path.registers[contract.register] = Data(contract.rounding.format, 1)
    path.restate(contract.register, path.fresh_name(contract.rounding.format))


def _own_lane(path: Path) -> Ix:
    launch = path.kernel.launch
    x, y, z = map(Affine.var, range(BLOCK_VARIABLES, THREAD_VARIABLES))
    return path.simplified((x + (y + z * launch.block.y) * launch.block.x) % launch.warp_size).to_ix()


def _place(path: Path, pick: ptx.Pick, position: Ix) -> tuple[Ix, Ix]:
    """The lane and the slot."""
    if path.probing:
        return Num(0), Num(0)
    lane, slot = (Affine.of(substitute(part, [_own_lane(path), position])) for part in (pick.lane, pick.slot))
    return path.simplified(lane % path.kernel.launch.warp_size).to_ix(), path.simplified(slot).to_ix()
