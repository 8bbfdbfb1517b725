"""What stages 1 and 2 propose, as in `Check/Segments/Plan.lean` and `Check/Program/Duties.lean`."""

from kernlark.lang.index import Cond, Ix
from kernlark.lang.ptx import Region, Sync
from kernlark.lang.syntax import Node
from kernlark.lang.term import Format

# Variables 0 to 2 are the block's index and 3 to 5 the thread's. Loop counters follow.
BLOCK_VARIABLES = 3
THREAD_VARIABLES = 6


class ConstForm(Node, lean="Form.const"):
    bits: int


class IntegerForm(Node, lean="Form.integer"):
    bits: int
    value: Ix


class PointerForm(Node, lean="Form.pointer"):
    region: Region
    offset: Ix


class ConditionForm(Node, lean="Form.condition"):
    condition: Cond


class ScalarForm(Node, lean="Form.scalar"):
    format: Format
    array: int
    indices: tuple[Ix, ...]


Form = ConstForm | IntegerForm | PointerForm | ConditionForm | ScalarForm


class Binding(Node, lean="Prod.mk"):
    register: int
    form: Form


class Clock(Node, lean="Clock.mk"):
    phase: Ix
    epoch: Ix
    turn: Ix


class Point(Node, lean="Point.mk"):
    pc: int
    clock: Clock
    registers: tuple[Binding, ...]


class Initial(Node, lean="Source.initial"):
    array: int


class Stored(Node, lean="Source.stored"):
    array: int
    variables: tuple[Ix, ...]


class EitherSource(Node, lean="Source.ite"):
    condition: Cond
    yes: "Source"
    no: "Source"


class Absent(Node, lean="Source.absent"):
    pass


class Combined(Node, lean="Source.combined"):
    array: int
    indices: tuple[Ix, ...]
    base: "Source"


Source = Initial | Stored | EitherSource | Absent | Combined


class LoadEffect(Node, lean="Effect.load"):
    region: Region
    cell: Ix
    read_only: bool
    source: Source


class StoreEffect(Node, lean="Effect.store"):
    region: Region
    cell: Ix
    array: int


class AtomicEffect(Node, lean="Effect.atomic"):
    region: Region
    cell: Ix
    array: int
    source: Source


class WaitEffect(Node, lean="Effect.wait"):
    sync: Sync
    array: int
    format: Format
    slots: int


class ReceiveEffect(Node, lean="Effect.receive"):
    format: Format
    lane: Ix
    slot: Ix
    source: Source


class AgreeEffect(Node, lean="Effect.agree"):
    region: Region
    cell: Ix


class Landed(Node, lean="Landed.mk"):
    site: int
    variables: tuple[Ix, ...]


class PendEffect(Node, lean="Effect.pend"):
    region: Region
    cell: Ix
    extent: int
    group: Ix
    landings: tuple[Landed, ...]


class LandEffect(Node, lean="Effect.land"):
    groups: Ix


Effect = (
    LoadEffect
    | StoreEffect
    | AtomicEffect
    | WaitEffect
    | ReceiveEffect
    | AgreeEffect
    | PendEffect
    | LandEffect
)


class Plain(Node, lean="Dye.plain"):
    pass


class Dyed(Node, lean="Dye.of"):
    palette: Ix
    colour: int


PLAIN = Plain()


class Mark(Node, lean="Mark.mk"):
    pc: int
    clock: Clock
    effect: Effect
    dye: Plain | Dyed = PLAIN


class Block(Node, lean="Segment.block"):
    parts: tuple["Segment", ...]


class Run(Node, lean="Quiet.run"):
    count: int


class Jump(Node, lean="Quiet.jump"):
    taken: bool


class Restate(Node, lean="Quiet.restate"):
    register: int
    form: Form


class Reclock(Node, lean="Quiet.reclock"):
    clock: Clock


class Bitwise(Node, lean="Quiet.bitwise"):
    left: int
    right: int


Quiet = Run | Jump | Restate | Reclock | Bitwise


class ArmStep(Node, lean="Arms.quiet"):
    step: Quiet
    rest: "Arms"


class ArmLoad(Node, lean="Arms.load"):
    mark: Mark
    rest: "Arms"


class ArmFork(Node, lean="Arms.fork"):
    taken: "Arms"
    fallen: "Arms"
    live: tuple[int, ...]


class ArmStore(Node, lean="Arms.store"):
    after: tuple[Quiet, ...]


class ArmKeep(Node, lean="Arms.keep"):
    after: tuple[Quiet, ...]


Arms = ArmStep | ArmLoad | ArmFork | ArmStore | ArmKeep


class Kept(Node, lean="Option.some"):
    source: Source


class NeverKept(Node, lean="Option.none"):
    pass


class Target(Node, lean="Target.mk"):
    pc: int
    clock: Clock
    region: Region
    cell: Ix
    array: int
    old: Kept | NeverKept


class Updating(Node, lean="Segment.update"):
    target: Target
    arms: Arms


class Quietly(Node, lean="Segment.quiet"):
    step: Quiet


class Marked(Node, lean="Segment.mark"):
    mark: Mark


class Split(Node, lean="Segment.split"):
    condition: Cond
    yes: "Segment"
    no: "Segment"
    live: tuple[int, ...]


class Fork(Node, lean="Segment.fork"):
    taken: "Segment"
    fallen: "Segment"
    live: tuple[int, ...]


class Loop(Node, lean="Segment.loop"):
    count: Ix
    bound: int
    head: Point
    latch: Point
    body: "Segment"
    back: "Segment"


class Picked(Node, lean="Prod.mk"):
    register: int
    format: Format


class Lookup(Node, lean="Lookup.mk"):
    register: int
    format: Format
    array: int
    indices: tuple[Ix, ...]
    count: int
    head: Point
    exit: Point
    picked: tuple[Picked, ...]


class LookingUp(Node, lean="Segment.lookup"):
    lookup: Lookup
    body: "Segment"


class Scattering(Node, lean="Segment.scatter"):
    lookup: Lookup
    body: "Segment"
    atomic: Mark


class Factor(Node, lean="Factor.mk"):
    lane: Ix
    slot: Ix
    source: Source


class Contraction(Node, lean="Contraction.mk"):
    pc: int
    clock: Clock
    format: Format
    count: Ix
    bound: int
    factors: tuple[Factor, ...]


class Contracting(Node, lean="Segment.contract"):
    contraction: Contraction


Segment = Block | Quietly | Marked | Split | Fork | Updating | Loop | LookingUp | Scattering | Contracting


class Content(Node, lean="Content.mk"):
    array: int
    initialized: Cond


class Update(Node, lean="Update.mk"):
    buffer: int
    content: Content
    source: Source


class LaunchPlan(Node, lean="StepPlan.launch"):
    shared: tuple[Format, ...]
    locals: tuple[Format, ...]
    segment: Segment
    updates: tuple[Update, ...]


class ComputePlan(Node, lean="StepPlan.compute"):
    content: Content


class Table(Node, lean="Table.mk"):
    array: int
    keys: int
    count: int


class Rows(Node, lean="Rows.mk"):
    buffer: int
    array: int
    row: Ix
    source: Source


class Placement(Node, lean="Placement.mk"):
    """As in `Check/Safety/Placement.lean`. The table's entry is one more variable after the thread's."""

    table: Table
    key: Ix
    register: int
    format: Format
    active: Cond
    before: Segment
    after: Segment
    idle: Segment
    buffers: tuple[Rows, ...]


class PlacementPlan(Node, lean="StepPlan.place"):
    placement: Placement


StepPlan = LaunchPlan | ComputePlan | PlacementPlan
