import Kernlark.Trusted.Ptx

/-!
# A launch

All the threads of a launch, run one step at a time in any order. Warps do not run in lockstep.
-/
namespace Kernlark

/-- A region as memory knows it: each block has its own shared arrays, each thread its local ones. -/
inductive Allocation
  | global (buffer : Nat)
  | shared (block : Dim3) (number : Nat)
  | «local» (id : ThreadId) (number : Nat)
  deriving DecidableEq

def Region.seenBy (region : Region) (id : ThreadId) : Allocation :=
  match region.space with
  | .global => .global region.number
  | .shared => .shared id.block region.number
  | .local => .local id region.number

abbrev Memory (α : Type) := Allocation → Nat → Byte α

variable {α : Type}

def Memory.read (memory : Memory α) (allocation : Allocation) (offset size : Nat) : List (Byte α) :=
  (List.range size).map fun position => memory allocation (offset + position)

def Memory.write (memory : Memory α) (allocation : Allocation) (offset size : Nat)
    (value : Value α) : Memory α :=
  fun a at_ =>
    if a = allocation ∧ offset ≤ at_ ∧ at_ < offset + size
    then .part (value.fit size) size (at_ - offset) else memory a at_

def Launch.warp (launch : Launch) (id : ThreadId) : Nat := launch.position id / launch.warpSize

def Launch.sameWarp (launch : Launch) (a b : ThreadId) : Prop :=
  a.block = b.block ∧ launch.warp a = launch.warp b

/-- A lane of `id`'s warp. In a short warp it may be no thread of the launch. -/
def Launch.lane (launch : Launch) (id : ThreadId) (lane : Nat) : ThreadId :=
  let n := launch.warp id * launch.warpSize + lane
  ⟨id.block, ⟨n % launch.block.x, n / launch.block.x % launch.block.y, n / launch.block.x / launch.block.y⟩⟩

inductive AccessKind | load | readOnlyLoad | store | atomic
  deriving DecidableEq

structure Access where
  id : ThreadId
  clock : Clock Nat
  kind : AccessKind
  span : Span

def Access.overlaps (a b : Access) : Prop :=
  a.span.region.seenBy a.id = b.span.region.seenBy b.id ∧
    a.span.offset < b.span.offset + b.span.size ∧ b.span.offset < a.span.offset + a.span.size

/-- One thread makes `a` and then `b`. Of accesses to tiles, that is granted only to a load and a later
access in the same layout. -/
def Access.inTurn (a b : Access) : Prop :=
  a.id = b.id ∧ a.span.tile = b.span.tile ∧ (a.span.tile = 0 ∨ a.kind = .load)

/-- One thread makes both accesses, or a barrier lies between them. A shuffle is no barrier. -/
def Access.ordered (launch : Launch) (a b : Access) : Prop :=
  a.inTurn b ∨ a.id.block = b.id.block ∧ a.clock.phase ≠ b.clock.phase ∨
    launch.sameWarp a.id b.id ∧ a.clock.epoch ≠ b.clock.epoch

/-- No barrier helps a read-only load: only its own thread may write the bytes, and only after it. -/
def Access.races (launch : Launch) (earlier later : Access) : Prop :=
  earlier.overlaps later ∧
    match earlier.kind, later.kind with
    | .atomic, .atomic => False
    | .store, .readOnlyLoad | .atomic, .readOnlyLoad => True
    | .readOnlyLoad, .store | .readOnlyLoad, .atomic => ¬ earlier.inTurn later
    | .store, _ | _, .store | .atomic, _ | _, .atomic => ¬ earlier.ordered launch later
    | _, _ => False

/-- An asynchronous copy's store. -/
structure Copy extends Access where
  group : Int

/-- A thread waited for its copies in the groups below this number. -/
structure Landing where
  id : ThreadId
  clock : Clock Nat
  groups : Int

/-- A copy counts as under way for all but those that come after a wait for it. -/
def Copy.races (launch : Launch) (landings : List Landing) (copy : Copy) (later : Access) : Prop :=
  copy.overlaps later ∧ ¬ ∃ landing ∈ landings, landing.id = copy.id ∧ copy.group < landing.groups ∧
    (copy.id = later.id ∨ copy.id.block = later.id.block ∧ landing.clock.phase < later.clock.phase ∨
      launch.sameWarp copy.id later.id ∧ landing.clock.epoch < later.clock.epoch)

/-- A thread came to the wait at instruction `pc`. -/
structure Arrival where
  id : ThreadId
  clock : Clock Nat
  sync : Sync
  pc : Nat
  agreed : Option Span

/-- Two threads wait for each other at different instructions. -/
def Arrival.diverges (launch : Launch) (a b : Arrival) : Prop :=
  a.pc ≠ b.pc ∧ (launch.sameWarp a.id b.id ∧ a.clock.turn = b.clock.turn ∨
    a.sync = .block ∧ b.sync = .block ∧ a.id.block = b.id.block ∧ a.clock.phase = b.clock.phase)

/-- Two lanes name different addresses where they must agree. -/
def Arrival.disagrees (launch : Launch) (a b : Arrival) : Prop :=
  launch.sameWarp a.id b.id ∧ a.clock.turn = b.clock.turn ∧
    ∃ s ∈ a.agreed, ∃ t ∈ b.agreed, (s.region, s.offset) ≠ (t.region, t.offset)

structure State (α : Type) where
  threads : ThreadId → Thread α
  memory : Memory α
  accesses : List Access
  arrivals : List Arrival
  copies : List Copy
  landings : List Landing
  /-- What each thread offered on coming to each turn. A lane that has exited offers nothing. -/
  offers : ThreadId → Nat → List (Value α)

inductive Fault | race | outOfBounds | misaligned | uninitializedRead | barrierDivergence

def Dim3.contains (extent point : Dim3) : Prop :=
  point.x < extent.x ∧ point.y < extent.y ∧ point.z < extent.z

def Launch.has (launch : Launch) (id : ThreadId) : Prop :=
  launch.grid.contains id.block ∧ launch.block.contains id.thread

/-- The limits of every architecture from sm_50 on, with no opt-in to more shared memory. -/
def Launch.valid (launch : Launch) : Bool :=
  let ⟨x, y, z⟩ := launch.block
  let ⟨i, j, k⟩ := launch.grid
  0 < x * y * z && (launch.wide || x * y * z ≤ 1024) && z ≤ 64 &&
    0 < i * j * k && i < 2 ^ 31 && j ≤ 65535 && k ≤ 65535 && launch.shared.sum ≤ 48 * 1024

/-- A launch in its surroundings: `buffers` holds the size in bytes of each buffer of the host. -/
structure Machine (α : Type) where
  arith : Arithmetic α
  launch : Launch
  buffers : List Nat

def Launch.sizeOf (launch : Launch) (buffers : List Nat) (region : Region) : Nat :=
  match region.space with
  | .global => buffers.getD region.number 0
  | .shared => launch.shared.getD region.number 0
  | .local => launch.locals.getD region.number 0

/-- Every thread is at the first instruction, and shared and local memory are uninitialised. -/
def State.start (memory : Memory α) : State α where
  threads _ := .start
  memory
    | .global buffer => memory (.global buffer)
    | _ => fun _ => .uninitialized
  accesses := []
  arrivals := []
  copies := []
  landings := []
  offers _ _ := []

def State.update (state : State α) (id : ThreadId) (thread : Thread α) : State α :=
  { state with threads := fun other => if other = id then thread else state.threads other }

namespace Machine
open Classical
variable (machine : Machine α)

def running (state : State α) (id : ThreadId) : Prop :=
  machine.launch.has id ∧ (state.threads id).pc < machine.launch.code.length

/-- A thread waits until the rest of its block, or of its warp, has arrived or exited. -/
def ready (state : State α) (id : ThreadId) : Prop :=
  machine.running state id ∧ ∀ other, machine.running state other →
    (other.block = id.block → (state.threads id).clock.phase ≤ (state.threads other).clock.phase) ∧
    (machine.launch.sameWarp other id → (state.threads id).clock.turn ≤ (state.threads other).clock.turn)

noncomputable def record (state : State α) (access : Access) : Except Fault (State α) :=
  let span := access.span
  if machine.launch.sizeOf machine.buffers span.region < span.offset + span.size then .error .outOfBounds
  else if span.offset % span.alignment ≠ 0 then .error .misaligned
  else if ∃ earlier ∈ state.accesses, earlier.races machine.launch access then .error .race
  else if ∃ copy ∈ state.copies, copy.races machine.launch state.landings access then .error .race
  else .ok { state with accesses := access :: state.accesses }

/-- Thread `id` takes one step. `choice` settles a branch on an undefined predicate. -/
noncomputable def step (state : State α) (id : ThreadId) (choice : Bool) : Except Fault (State α) :=
  let thread := state.threads id
  match thread.action machine.arith machine.launch id with
  | .exit => .ok state
  | .wildAccess => .error .outOfBounds
  | .internal next other => .ok (state.update id (if choice then next else other))
  | .load span readOnly next => do
    let state ← machine.record state ⟨id, thread.clock, if readOnly then .readOnlyLoad else .load, span⟩
    let bytes := state.memory.read (span.region.seenBy id) span.offset span.size
    if .uninitialized ∈ bytes then .error .uninitializedRead
    else .ok (state.update id (next (.ofBytes bytes)))
  | .store span value next => do
    let state ← machine.record state ⟨id, thread.clock, .store, span⟩
    let memory := state.memory.write (span.region.seenBy id) span.offset span.size value
    .ok ({ state with memory }.update id next)
  | .atomic span update next => do
    let state ← machine.record state ⟨id, thread.clock, .atomic, span⟩
    let bytes := state.memory.read (span.region.seenBy id) span.offset span.size
    let memory := state.memory.write (span.region.seenBy id) span.offset span.size (update (.ofBytes bytes))
    if .uninitialized ∈ bytes then .error .uninitializedRead
    else .ok ({ state with memory }.update id next)
  | .wait sync offer agreed next =>
    let arrival : Arrival := ⟨id, thread.clock, sync, thread.pc, agreed⟩
    let offers other turn := if other = id ∧ turn = next.clock.turn then offer else state.offers other turn
    if ∃ earlier ∈ state.arrivals, earlier.diverges machine.launch arrival then .error .barrierDivergence
    else if ∃ earlier ∈ state.arrivals, earlier.disagrees machine.launch arrival then .error .barrierDivergence
    else if ∃ span ∈ agreed, span.offset % span.alignment ≠ 0 then .error .misaligned
    else .ok ({ state with arrivals := arrival :: state.arrivals, offers }.update id next)
  | .receive next =>
    .ok <| state.update id <| next fun lane slot =>
      (state.offers (machine.launch.lane id lane) thread.clock.turn).getD slot .undefined
  | .pend span group next =>
    .ok ({ state with copies := ⟨⟨id, thread.clock, .store, span⟩, group⟩ :: state.copies }.update id next)
  | .land groups next => .ok ({ state with landings := ⟨id, thread.clock, groups⟩ :: state.landings }.update id next)

/-- Every schedule from this state ends, with no fault and no deadlock, in a memory that satisfies
`post`. The predicate is inductive, so no schedule can go on for ever. -/
inductive Finishes (post : Memory α → Prop) : State α → Prop
  | done {state} : (∀ id, ¬ machine.running state id) → post state.memory → Finishes post state
  | step {state} :
    (∃ id, machine.ready state id) →
    (∀ id choice fault, machine.ready state id → machine.step state id choice ≠ .error fault) →
    (∀ id choice next, machine.ready state id → machine.step state id choice = .ok next →
      Finishes post next) →
    Finishes post state

end Machine
end Kernlark
