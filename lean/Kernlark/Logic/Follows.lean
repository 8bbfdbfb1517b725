import Kernlark.Logic.Ends
import Kernlark.Logic.Laws
import Kernlark.Trusted.Machine

/-!
# The logic of one thread

A thread *follows* a list of events if it makes those accesses and waits at those barriers, in that
order, and then exits, provided that each load gives the value that its event claims. It may leave
out a load, as it does under a condition on data, a store of what the cell holds already, and an
atomic that adds nothing.
-/
namespace Kernlark

def Clock.map {β γ : Type} (clock : Clock β) (f : β → γ) : Clock γ := ⟨f clock.phase, f clock.epoch, f clock.turn⟩

def Clock.ints (clock : Clock Nat) : Clock Int := clock.map Nat.cast

@[simp, grind =] theorem Clock.phase_ints (clock : Clock Nat) : clock.ints.phase = clock.phase := rfl
@[simp, grind =] theorem Clock.epoch_ints (clock : Clock Nat) : clock.ints.epoch = clock.epoch := rfl
@[simp, grind =] theorem Clock.turn_ints (clock : Clock Nat) : clock.ints.turn = clock.turn := rfl

inductive EventKind
  | access (kind : AccessKind)
  | wait (sync : Sync)
  | receive
  | pend
  | land

/-- Other threads count on a write or a wait, so it cannot be left out. -/
@[grind] def EventKind.binding : EventKind → Bool
  | access .store | access .atomic | wait _ | land => true
  | _ => false

structure Event (α : Type) where
  time : Int
  clock : Clock Int
  pc : Nat
  kind : EventKind
  region : Region
  /-- The cell of an access, or the lane that a value is received from. -/
  cell : Int
  /-- What is loaded, stored, added or received, where it is defined. -/
  value : Option α
  /-- The format of what is offered or received. -/
  format : Format := .f32
  /-- The slot that a value is received from. -/
  slot : Int := 0
  offers : Nat → Option α := fun _ => none
  /-- The number of cells of an asynchronous copy. -/
  extent : Nat := 0
  /-- The group of such a copy, or the number of groups that land. -/
  group : Int := 0

def Instruction.tile : Instruction → Nat
  | load _ address _ | store address _ | atomic _ _ address _ => address.tile
  | _ => 0

def Launch.tile (launch : Launch) (pc : Nat) : Nat := (launch.code[pc]?.map Instruction.tile).getD 0

/-- The operation of a launch's atomics. Stage 1 follows no other. -/
def Launch.reduction (launch : Launch) : Binary :=
  let ops := launch.code.filterMap fun | .atomic op .. => some op | _ => none
  (ops.find? Binary.commutes).getD .add

theorem Launch.reduction_commutes (launch : Launch) : launch.reduction.commutes = true := by
  simp only [reduction]
  cases found : List.find? .. with
  | none => rfl
  | some op => exact List.find?_some found

variable {α : Type}

/-- A machine whose regions are arrays of cells, each region of one format. -/
structure World (α : Type) extends Machine α where
  format : Region → Format

/-- The event is this access, which takes one whole cell. -/
structure Event.Is (world : World α) (event : Event α) (clock : Clock Nat) (kind : AccessKind)
    (span : Span) : Prop where
  kind : event.kind = .access kind
  clock : event.clock = clock.ints
  region : span.region = event.region
  size : span.size = (world.format event.region).bytes
  cell : ∃ cell : Nat, event.cell = cell ∧ span.offset = cell * span.size
  inside : span.offset + span.size ≤ world.launch.sizeOf world.buffers span.region
  aligned : span.offset % span.alignment = 0
  tile : span.tile = world.launch.tile event.pc

/-- The span starts at the event's cell. -/
def Event.Starts (world : World α) (event : Event α) (span : Span) : Prop :=
  span.region = event.region ∧ span.offset = event.cell * (world.format event.region).bytes

abbrev Course (α : Type) := Thread α × List (Event α)

inductive Move (world : World α) (id : ThreadId) : Course α → (Course α → Prop) → Prop
  | exit {thread next} : world.launch.code.length ≤ thread.pc → Move world id (thread, []) next
  | skip {thread event events next} :
    event.kind.binding = false → next (thread, events) → Move world id (thread, event :: events) next
  | internal {thread events next a b} :
    thread.action world.arith world.launch id = .internal a b → next (a, events) → next (b, events) →
    Move world id (thread, events) next
  | load {thread event events next span readOnly after} :
    thread.action world.arith world.launch id = .load span readOnly after →
    event.Is world thread.clock (if readOnly then .readOnlyLoad else .load) span →
    (∀ value, event.value ⊑ value.toScalar world.arith (world.format event.region) → next (after value, events)) →
    Move world id (thread, event :: events) next
  | store {thread event events next span value after} :
    thread.action world.arith world.launch id = .store span value after →
    event.Is world thread.clock .store span →
    event.value ⊑ value.toScalar world.arith (world.format event.region) → next (after, events) →
    Move world id (thread, event :: events) next
  | atomic {thread event events next span update after} :
    thread.action world.arith world.launch id = .atomic span update after →
    event.Is world thread.clock .atomic span →
    (∀ old, world.arith.apply₂ world.launch.reduction (old.toScalar world.arith (world.format event.region)) event.value
      ⊑ (update old).toScalar world.arith (world.format event.region)) →
    next (after, events) → Move world id (thread, event :: events) next
  | keep {thread} {load store : Event α} {events next} (cell : Nat) :
    thread.pc < world.launch.code.length → load.clock = thread.clock.ints → load.kind = .access .load →
    load.cell = cell → cell * (world.format load.region).bytes < world.launch.sizeOf world.buffers load.region →
    store.clock = thread.clock.ints → store.kind = .access .store → store.region = load.region → store.cell = cell →
    store.value ⊑ load.value → next (thread, events) → Move world id (thread, load :: store :: events) next
  /-- An atomic that adds nothing. -/
  | idle {thread} {event : Event α} {events next} :
    thread.pc < world.launch.code.length → event.clock = thread.clock.ints → event.kind = .access .atomic →
    event.value ⊑ world.arith.unit world.launch.reduction → next (thread, events) →
    Move world id (thread, event :: events) next
  | wait {thread event events next sync offer agreed after} :
    thread.action world.arith world.launch id = .wait sync offer agreed after →
    (∀ span ∈ agreed, event.Starts world span ∧ span.offset % span.alignment = 0) →
    event.kind = .wait sync → event.clock = thread.clock.ints → event.pc = thread.pc →
    (∀ slot, event.offers slot ⊑ (offer.getD slot .undefined).toScalar world.arith event.format) →
    next (after, events) →
    Move world id (thread, event :: events) next
  /-- The thread reads the offers at `places` alone, and each claim about one is made by an event. -/
  | receive {thread} {taken events : List (Event α)} {next after} {ι : Type} (places : ι → Nat × Nat)
    (resume : (ι → Value α) → Thread α) (format : Format) (claim : ι → Option α) :
    thread.action world.arith world.launch id = .receive after →
    (∀ offers, after offers = resume fun i => offers (places i).1 (places i).2) →
    (∀ values, (resume values).clock = thread.clock) →
    (∀ event ∈ taken, event.kind = .receive ∧ event.clock = thread.clock.ints ∧ event.format = format) →
    (∀ i, claim i = none ∨
      ∃ event ∈ taken, event.cell = (places i).1 ∧ event.slot = (places i).2 ∧ event.value = claim i) →
    (∀ values, (∀ i, claim i ⊑ (values i).toScalar world.arith format) → next (resume values, events)) →
    Move world id (thread, taken ++ events) next
  | pend {thread} {event : Event α} {events next span after} :
    thread.action world.arith world.launch id = .pend span event.group after → event.kind = .pend →
    event.clock = thread.clock.ints → event.Starts world span →
    span.size = event.extent * (world.format event.region).bytes → next (after, events) →
    Move world id (thread, event :: events) next
  | land {thread} {event : Event α} {events next after} :
    thread.action world.arith world.launch id = .land event.group after → event.kind = .land →
    event.clock = thread.clock.ints → next (after, events) → Move world id (thread, event :: events) next

def Follows (world : World α) (id : ThreadId) (thread : Thread α) (events : List (Event α)) : Prop :=
  Ends (Move world id) (thread, events)

variable {world : World α} {id : ThreadId} {thread : Thread α} {events : List (Event α)}

theorem Follows.of_move (move : Move world id (thread, events) fun (t, e) => Follows world id t e) :
    Follows world id thread events := .intro _ move fun _ h => h

theorem Follows.after_skipping {skipped : List (Event α)} (follows : Follows world id thread events)
    (loads : ∀ event ∈ skipped, event.kind.binding = false) : Follows world id thread (skipped ++ events) := by
  induction skipped with
  | nil => exact follows
  | cons event _ ih => exact .of_move (.skip (loads _ (by simp)) (ih fun _ h => loads _ (by simp [h])))

/-- What an action says of the thread that takes it. -/
def Action.Fits (launch : Launch) (thread : Thread α) : Action α → Prop
  | .exit | .wildAccess => True
  | .internal a b => thread.pc < launch.code.length ∧ a.clock = thread.clock ∧ b.clock = thread.clock
  | .load _ _ after => thread.pc < launch.code.length ∧ ∀ value, (after value).clock = thread.clock
  | .receive after => thread.pc < launch.code.length ∧ ∀ offers, (after offers).clock = thread.clock
  | .store _ _ after | .atomic _ _ after | .pend _ _ after | .land _ after =>
    thread.pc < launch.code.length ∧ after.clock = thread.clock
  | .wait sync _ _ after => thread.pc < launch.code.length ∧ after.clock = thread.clock.after sync

theorem Thread.action_fits {arith : Arithmetic α} {launch action}
    (h : thread.action arith launch id = action) : action.Fits launch thread := by
  subst h
  unfold Thread.action
  cases h : launch.code[thread.pc]? with
  | none => trivial
  | some instruction =>
    have inside := (List.getElem?_eq_some_iff.1 h).1
    cases instruction <;> dsimp only <;> (try unfold Option.elim) <;> (repeat' (first | split | dsimp only)) <;>
      simp [Action.Fits, Thread.write, inside]

theorem Refines.refl {β : Type} (a : Option β) : a ⊑ a := fun _ h => h

theorem Refines.trans {β : Type} {a b c : Option β} (first : a ⊑ b) (second : b ⊑ c) : a ⊑ c :=
  fun x h => second x (first x h)

/-- A thread with a write or a wait still to come has not exited, and its clock is not past it. -/
theorem Follows.pending [world.arith.Exact] (follows : Follows world id thread events) {due : Event α}
    (member : due ∈ events) (binding : due.kind.binding = true) :
    thread.pc < world.launch.code.length ∧ thread.clock.phase ≤ due.clock.phase ∧
      thread.clock.turn ≤ due.clock.turn := by
  suffices ∀ course, Ends (Move world id) course → due ∈ course.2 → course.1.pc < world.launch.code.length ∧
      course.1.clock.phase ≤ due.clock.phase ∧ course.1.clock.turn ≤ due.clock.turn from this _ follows member
  intro course ends
  induction ends with
  | intro next move _ ih =>
    intro member
    cases move with
    | exit => cases member
    | skip other after => have := ih _ after; grind
    | internal action after => have := ih _ after; have := Thread.action_fits action; grind [Action.Fits]
    | @load _ event _ _ _ _ _ action is after =>
      have := ih _ (after (.ofScalar world.arith (world.format event.region) event.value) (by simp [Refines.refl]))
      have := Thread.action_fits action; have := is.clock; grind [Action.Fits]
    | @receive _ _ _ _ _ _ _ _ format claim action _ same receives _ after =>
      have later := ih _ (after (fun i => .ofScalar world.arith format (claim i)) (by simp [Refines.refl]))
        ((List.mem_append.1 member).resolve_left fun h => by rw [(receives _ h).1] at binding; cases binding)
      exact ⟨(Thread.action_fits action).1, by simpa only [same] using later.2⟩
    | store action is _ after | atomic action is _ after =>
      have := ih _ after; have := Thread.action_fits action; have := is.clock; grind [Action.Fits]
    | keep _ _ _ _ _ _ _ _ _ _ _ after => have := ih _ after; grind
    | idle _ _ _ _ after => have := ih _ after; grind
    | pend action _ _ _ _ after | land action _ _ after =>
      have := ih _ after; have := Thread.action_fits action; grind [Action.Fits]
    | wait action _ _ _ _ _ after =>
      have := ih _ after; have := Thread.action_fits action; grind [Action.Fits, Clock.after]

end Kernlark
