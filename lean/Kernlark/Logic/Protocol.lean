import Kernlark.Logic.Cells
import Kernlark.Logic.Sums

/-!
# What the threads' events must satisfy together

These conditions speak of the lists of events alone, and of no schedule.
-/
namespace Kernlark
variable {α : Type}

def Event.before (a b : Event α) : Prop := a.time < b.time

/-- Event `a` of thread `u` comes before event `b` of thread `v`, with a barrier between them. -/
def Launch.separates (launch : Launch) (u : ThreadId) (a : Event α) (v : ThreadId) (b : Event α) : Prop :=
  a.time < b.time ∧ (u.block = v.block ∧ a.clock.phase < b.clock.phase ∨
    launch.sameWarp u v ∧ a.clock.epoch < b.clock.epoch ∧ a.clock.turn < b.clock.turn)

def Launch.precedes (launch : Launch) (u : ThreadId) (a : Event α) (v : ThreadId) (b : Event α) : Prop :=
  u = v ∧ a.before b ∨ launch.separates u a v b

def Event.Hits (event : Event α) (kind : AccessKind) (id : ThreadId) (allocation : Allocation) (cell : Int) : Prop :=
  event.kind = .access kind ∧ event.region.seenBy id = allocation ∧ event.cell = cell

abbrev Event.StoresTo (event : Event α) := event.Hits .store

/-- The first access writes, and the two must be ordered. -/
def AccessKind.disturbs : AccessKind → AccessKind → Bool
  | atomic, atomic => false
  | store, _ | atomic, _ => true
  | _, _ => false

def AccessKind.inTurn (own : AccessKind) (tile later : Nat) : Bool := tile == later && (tile == 0 || own == load)

theorem Event.Hits.binding {event : Event α} {own kind id allocation cell} (hits : event.Hits own id allocation cell)
    (disturbs : own.disturbs kind = true) : event.kind.binding = true := by
  rw [hits.1]; cases own <;> first | rfl | cases kind <;> cases disturbs

/-- Some of the events of each thread. -/
abbrev Selection (α : Type) := ThreadId → Event α → Prop

/-- The events of each thread of a launch, and the memory that it starts from. -/
structure Script (α : Type) extends World α where
  events : ThreadId → List (Event α)
  initial : Memory α

namespace Script
variable (script : Script α)

def Occurs (id : ThreadId) (event : Event α) : Prop := script.launch.has id ∧ event ∈ script.events id

def Holds (memory : Memory α) (allocation : Allocation) (cell : Nat) (value : Option α) : Prop :=
  Encodes script.arith (script.format allocation.region)
    (memory.cell allocation (script.format allocation.region) cell) value

/-- `value` is that of the last store to the cell among those `seen`, or else the initial one.
`after` says which events are later than that. -/
def Based (seen : Selection α) (allocation : Allocation) (cell : Nat) (after : Event α → Prop) (value : Option α) :
    Prop :=
  (∃ id last, script.Occurs id last ∧ last.StoresTo id allocation cell ∧ seen id last ∧ value ⊑ last.value ∧
    after = last.before ∧
    ∀ id other, script.Occurs id other → other.StoresTo id allocation cell → seen id other → ¬ last.before other) ∨
  script.Holds script.initial allocation cell value ∧ after = (fun _ => True) ∧
    ∀ id other, script.Occurs id other → other.StoresTo id allocation cell → ¬ seen id other

abbrev combine := script.arith.apply₂ script.launch.reduction

abbrev unit := script.arith.unit script.launch.reduction

open Classical in
/-- The values of the selected events, combined. -/
noncomputable def total (selected : Selection α) : Option α :=
  sumOver script.combine script.unit script.launch.threads fun id =>
    sumOver script.combine script.unit (script.events id) fun event =>
      if selected id event then event.value else script.unit

/-- What the atomics that are `seen`, and come `after` the last store, add to a cell. -/
noncomputable def added (seen : Selection α) (allocation : Allocation) (cell : Nat) (after : Event α → Prop) :
    Option α :=
  script.total fun id event => event.Hits .atomic id allocation cell ∧ seen id event ∧ after event

/-- The cell holds `value` once the events that are `seen` have happened. -/
def Supplies (seen : Selection α) (allocation : Allocation) (cell : Nat) (value : Option α) : Prop :=
  ∃ after base, script.Based seen allocation cell after base ∧
    value ⊑ script.combine base (script.added seen allocation cell after)

/-- `value` is undefined, or is what `lane` offered in `slot` on coming to `turn`. -/
def Offers (id : ThreadId) (lane slot : Nat) (format : Format) (turn : Int) (value : Option α) : Prop :=
  value = none ∨ ∃ offer sync, script.Occurs (script.launch.lane id lane) offer ∧ offer.kind = .wait sync ∧
    script.launch.sameWarp (script.launch.lane id lane) id ∧ offer.clock.turn + 1 = turn ∧ offer.format = format ∧
    value ⊑ offer.offers slot

structure Sound : Prop where
  follows : ∀ id, script.launch.has id →
    Follows script.toWorld id .start (script.events id)
  sorted : ∀ id, (script.events id).Pairwise (·.time < ·.time)
  ordered : ∀ u write v other own kind, script.Occurs u write → script.Occurs v other → other.kind = .access kind →
    write.Hits own u (other.region.seenBy v) other.cell → own.disturbs kind = true →
    (u = v ∨ script.launch.separates u write v other ∨ script.launch.separates v other u write) ∧
      (kind = .readOnlyLoad → u = v ∧ other.time < write.time)
  converges : ∀ u a s v b t, script.Occurs u a → script.Occurs v b → a.kind = .wait s → b.kind = .wait t →
    (s = .block → t = .block → u.block = v.block → a.clock.phase = b.clock.phase → a.pc = b.pc) ∧
    (script.launch.sameWarp u v → a.clock.turn = b.clock.turn →
      a.pc = b.pc ∧ s = t ∧ a.clock.phase = b.clock.phase ∧ a.region = b.region ∧ a.cell = b.cell)
  offered : ∀ id event (lane slot : Nat), script.Occurs id event → event.kind = .receive → event.cell = lane →
    event.slot = slot → script.Offers id lane slot event.format event.clock.turn event.value
  /-- A thread's own accesses to tiles may need a barrier too. -/
  tiled : ∀ id a b own kind, script.Occurs id a → script.Occurs id b → a.before b → b.kind = .access kind →
    a.Hits own id (b.region.seenBy id) b.cell → (own.disturbs kind || kind.disturbs own) = true →
    own.inTurn (script.launch.tile a.pc) (script.launch.tile b.pc) = true ∨
      own ≠ .readOnlyLoad ∧ (a.clock.phase < b.clock.phase ∨ a.clock.epoch < b.clock.epoch)
  /-- An access to the cells of an asynchronous copy comes before it, or after a wait for it. -/
  timely : ∀ u copy v other kind, script.Occurs u copy → copy.kind = .pend → script.Occurs v other →
    other.kind = .access kind → copy.region.seenBy u = other.region.seenBy v → copy.cell ≤ other.cell →
    other.cell < copy.cell + copy.extent → script.launch.precedes v other u copy ∨
      ∃ landing, script.Occurs u landing ∧ landing.kind = .land ∧ copy.group < landing.group ∧
        script.launch.precedes u landing v other
  /-- An atomic has no value to claim, but its cell must be initialised. -/
  supplied : ∀ id load kind (cell : Nat), script.Occurs id load → load.kind = .access kind → kind ≠ .store →
    load.cell = cell →
    cell * (script.format load.region).bytes < script.launch.sizeOf script.buffers load.region →
    script.Supplies (fun _ => (·.before load)) (load.region.seenBy id) cell
      (if kind = .atomic then none else load.value)

end Script
end Kernlark
