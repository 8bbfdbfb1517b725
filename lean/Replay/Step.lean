import Replay.Detour
import Replay.Memory

/-!
# Steps

`Machine.step`, for one thread from one wait to the next.
The machine stops at a fault. A replay goes on for a while, with an
unknown value for a faulty load, since the first fault is often only the symptom of another.
-/
namespace Kernlark.Replay

/-- A launch under way. -/
structure Run where
  step : Nat
  program : Program
  /-- The size in bytes of each buffer. -/
  buffers : List Nat
  /-- Reads bytes of a buffer as the launch found it. -/
  before : (buffer offset size : Nat) → ReplayM (Option (Value Enclosure))
  global : IO.Ref Words
  /-- Races need no watching in a launch that is known to be safe. -/
  watch : Bool
  blindfold : Option Blindfold := none
  /-- The buffers that the launch stores to, if it is known to be safe and waits only at block barriers. -/
  targets : Option (List Nat) := none
  /-- Set once a thread of the block has passed over stores, after which nothing is known of its memory. -/
  blurred : Option (IO.Ref Bool) := none
  /-- The waits for asynchronous copies that each thread of the block has made. -/
  landings : Option (IO.Ref (Std.HashMap Dim3 (List Landing))) := none

/-- What a thread sees of the others between two waits. -/
structure Surroundings where
  /-- The block's shared and local memory. -/
  words : IO.Ref Words
  /-- Every thread that it has waited for was followed up to that wait. -/
  whole : Bool
  /-- What each lane of its warp offered at the last wait. -/
  offers : Offers Enclosure

structure Strand where
  id : ThreadId
  pc : Nat
  clock : Clock Nat
  time : Nat
  registers : Registers

inductive Pause
  | wait (arrival : Arrival) (offers : List (Value Enclosure)) (next : Strand)
  | exit
  | lost
  deriving Inhabited

/-- How long a replay goes on after its first fault. -/
def graceSteps : Nat := 150000

def fault (finding : Finding) : ReplayM Unit := do
  if (← (← read).findings.get).all (· matches .difference ..) then (← read).stepsLeft.set graceSteps
  report finding

/-- Whether no thread that was left out can have stored what a load reads. After a store in the load's
phase or the one before, another thread's store would race with that store or with the load. -/
def Run.undisturbed (run : Run) (word : Word) (load : Event) : Bool :=
  run.targets.any fun targets =>
    load.span.region.space = .global && !targets.contains load.span.region.number ||
      (word.stores.find? (meets load.span ·.span)).any fun last =>
        last.kind = .store && covers last.span load.span && load.clock.phase ≤ last.clock.phase + 1

/-- What a load gives, or what an atomic finds. -/
def Run.load (run : Run) (around : Surroundings) (word : Word) (event : Event) : ReplayM (Value Enclosure) := do
  let region := event.span.region
  if event.kind != .readOnlyLoad then
    if ← run.blurred.elim (pure false) (·.get) then return .undefined
    unless around.whole || region.space = .local || run.undisturbed word event do return .undefined
  let before := if region.space = .global then run.before region.number else fun _ _ => pure none
  let some value ← word.read event.span before
    | if around.whole then fault (.uninitializedRead run.step event)
      return .undefined
  return value

/-- `Machine.record`, and then the load, the store or the atomic. -/
def Run.access (run : Run) (around : Surroundings) (event : Event) (update : Value Enclosure → Value Enclosure := id) :
    ReplayM (Value Enclosure) := do
  let span := event.span
  if run.program.launch.sizeOf run.buffers span.region < span.offset + span.size then
    fault (.outOfBounds run.step event)
    return .undefined
  if span.offset % span.alignment != 0 then
    fault (.misaligned run.step event)
    return .undefined
  let words := if span.region.space = .global then run.global else around.words
  let place := Place.of event.id span
  let word := (← words.get).getD place {}
  if run.watch then
    if let some earlier := word.rival run.program.launch event then fault (.race run.step earlier event)
    if let (some (copy, group), some landings) := (word.copy, run.landings) then
      if Copy.races run.program.launch ((← landings.get).getD copy.id.thread []) ⟨copy.toAccess, group⟩ event.toAccess
      then fault (.race run.step copy event)
  let value ← if event.kind = .store then pure .undefined else run.load around word event
  if event.kind = .atomic then words.modify (·.insert place (word.record { event with value := update value }))
  else if run.watch || event.kind = .store then words.modify (·.insert place (word.record event))
  return value

def ordinary (size : Nat) : Value Enclosure := .bits (0x3F803F803F803F80 % 256 ^ size)

/-- Only the blindfolded loads are unknown, so that any unknown value comes from them. Another load that
the thread cannot know by itself gives an ordinary number. -/
def Blindfold.apply (load : Blindfold) (pc : Nat) (span : Span) (value : Value Enclosure) : Value Enclosure :=
  if load.pc == pc && load.offset == span.offset then .undefined
  else if value matches .undefined then ordinary span.size else value

/-- Runs a thread to its next wait. -/
partial def Run.advance (run : Run) (around : Surroundings) (id : ThreadId) (clock : Clock Nat) (pc time : Nat)
    (file : Registers) : ReplayM Pause := do
  spend 1
  match run.program.demand id pc file with
  | .assign register value => run.advance around id clock (pc + 1) (time + 1) (file.setIfInBounds register value)
  | .jump target => run.advance around id clock target (time + 1) file
  | .load register span readOnly =>
    let kind := if readOnly then .readOnlyLoad else .load
    let value ← run.access around ⟨⟨id, clock, kind, span⟩, pc, time, .undefined⟩
    let value := run.blindfold.elim value (·.apply pc span value)
    run.advance around id clock (pc + 1) (time + 1) (file.setIfInBounds register value)
  | .store span value =>
    if run.blindfold.isSome && value matches .undefined then throw .influence
    discard <| run.access around ⟨⟨id, clock, .store, span⟩, pc, time, value⟩
    run.advance around id clock (pc + 1) (time + 1) file
  | .atomic span update =>
    if run.blindfold.isSome && update (ordinary span.size) matches .undefined then throw .influence
    discard <| run.access around ⟨⟨id, clock, .atomic, span⟩, pc, time, .undefined⟩ update
    run.advance around id clock (pc + 1) (time + 1) file
  | .pend span group =>
    if run.watch && span.region.space = .shared then
      for offset in [0:span.size:8] do
        let place := Place.of id { span with offset := span.offset + offset }
        let copy := some (⟨⟨id, clock, .store, span⟩, pc, time, .undefined⟩, group)
        around.words.modify fun words => words.insert place { words.getD place {} with copy }
    run.advance around id clock (pc + 1) (time + 1) file
  | .land groups =>
    if let some landings := run.landings then
      landings.modify fun all => all.insert id.thread (⟨id, clock, groups⟩ :: all.getD id.thread [])
    run.advance around id clock (pc + 1) (time + 1) file
  | .wait sync offers agreed =>
    if let some span := agreed.filter fun span => span.offset % span.alignment != 0 then
      fault (.misaligned run.step ⟨⟨id, clock, .load, span⟩, pc, time, .undefined⟩)
    if run.blindfold.isSome && offers.any (· matches .undefined) then throw .influence
    return .wait ⟨id, clock, sync, pc, agreed⟩ offers
      ⟨id, pc + 1, clock.after sync, if sync = .block then 0 else time + 1, file⟩
  | .receive register cost result =>
    spend cost
    let value := result (if run.blindfold.isSome then fun _ _ => ordinary 4 else around.offers)
    run.advance around id clock (pc + 1) (time + 1) (file.setIfInBounds register value)
  | .exit => return .exit
  | .nullAccess => fault (.nullAccess run.step id pc); return .lost
  | .lost =>
    let (none, some blurred, some detour) := (run.blindfold, run.blurred, run.program.detour pc) | return .lost
    spend (detour.join - pc)
    if detour.stores then blurred.set true
    run.advance around id clock detour.join (time + 1) (detour.registers.foldl (·.setIfInBounds · .undefined) file)

end Kernlark.Replay
