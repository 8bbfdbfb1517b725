import Replay.Schedule
import Replay.Term

/-!
# The host program, by need

A cell is computed when something reads it: an input from its pattern, the result of a PyTorch step from
its term, and the result of a launch by running the block that stores it.
-/
namespace Kernlark.Replay

/-- A task, with what is the same for all requests. -/
structure Subject where
  task : Task
  knowledge : Array Knowledge
  steps : Array Step
  reference : Array Term
  programs : Array (Option Program)

def Subject.of (task : Task) (knowledge : List Knowledge) : Subject where
  task
  knowledge := knowledge.toArray
  steps := task.steps.toArray
  reference := task.reference.toArray
  programs := task.steps.toArray.map fun
    | .launch launch => some (.of launch)
    | _ => none

/-- What a cell holds, or `none` if it is uninitialised, and the step and the store that put it there. -/
structure Content where
  value : Option (Value Enclosure)
  writer : Option (Nat × Option Event) := none
  deriving Inhabited

def Content.storedBy (content : Content) (id : ThreadId) : Bool := (content.writer.bind (·.2)).any (·.id == id)

def Content.unknown : Content := { value := some .undefined }

structure World extends Subject where
  inputs : Array Pattern
  /-- If false, only whether an earlier step wrote a cell is worked out. -/
  values : Bool
  narrow : Bool
  /-- The global memory that each step has stored. -/
  stored : Array (IO.Ref Words)
  /-- For a step and its part that has run, whether all the threads were followed to the end. -/
  ran : IO.Ref (Std.HashMap (Nat × Option ThreadId) Bool)
  computed : IO.Ref (Std.HashMap (Nat × Nat) (Option Enclosure))
  specified : IO.Ref (Std.HashMap (Nat × Nat) (Option Enclosure))

def World.start (subject : Subject) (inputs : List Pattern) (values : Bool) (narrow := false) : BaseIO World :=
  return ⟨subject, inputs.toArray, values, narrow, ← subject.steps.mapM fun _ => IO.mkRef {}, ← IO.mkRef {},
    ← IO.mkRef {}, ← IO.mkRef {}⟩

def remembered {κ β : Type} [BEq κ] [Hashable κ] (table : IO.Ref (Std.HashMap κ β)) (key : κ)
    (compute : Unit → ReplayM β) : ReplayM β := do
  if let some known := (← table.get)[key]? then return known
  let result ← compute ()
  table.modify (·.insert key result)
  return result

def Owner.at (cell : Nat) : Owner → Owner
  | .ite condition yes no => if condition.eval [cell] then yes.at cell else no.at cell
  | owner => owner

/-- With no race, a thread depends only on those that it waits for. This gives the first of them, and
the turn that runs them. A narrow turn may leave the thread with unknown values. -/
def Program.team (program : Program) (id : ThreadId) (narrow : Bool) : ThreadId × (Unit → Turn) :=
  let lane := program.launch.lane id
  let inLine (other : Dim3) := other.x == id.thread.x || other.y == id.thread.y
  if narrow && program.syncs == [.block] then
    (⟨id.block, default⟩, fun _ => ⟨id.block, (points program.launch.block).filter inLine, true⟩)
  else if program.syncs.contains .block then (⟨id.block, default⟩, fun _ => ⟨id.block, [], false⟩)
  else if program.syncs.isEmpty then (id, fun _ => ⟨id.block, [id.thread], true⟩)
  else (lane 0, fun _ => ⟨id.block, (List.range 32).map (lane · |>.thread), true⟩)

namespace World
variable (world : World)

def buffer (number : Nat) : Buffer := world.task.buffers.getD number default

def input (buffer cell : Nat) : Enclosure := .finite (.point (world.inputs[buffer]!.value cell))

/-- `referenceArrays`. `seen` is told each input cell that is read. -/
partial def specification (seen : Nat → Nat → ReplayM Unit) (array : Nat) (index : Int) :
    ReplayM (Option Enclosure) := do
  if index < 0 then return none
  if array < world.task.inputCount then
    seen array index.toNat
    return world.input array index.toNat
  let some term := world.reference[array - world.task.inputCount]? | return none
  remembered world.specified (array, index.toNat) fun _ => evaluate (specification seen) [index] term

/-- The last store to a cell among those that a launch has made so far. -/
def lastStore (step buffer cell : Nat) : ReplayM (Option Content) := do
  let size := (world.buffer buffer).format.bytes
  let span : Span := ⟨⟨.global, buffer⟩, cell * size, size, size⟩
  let some words := world.stored[step]? | return none
  let word := (← words.get).getD (.of default span) {}
  let some store := word.stores.find? (meets span ·.span) | return none
  return some ⟨← word.read span fun _ _ => pure (some .undefined), some (step, store)⟩

mutual

/-- A cell as it is before step number `time`. -/
partial def content (time buffer cell : Nat) : ReplayM Content := do
  let format := (world.buffer buffer).format
  let step + 1 := time
    | let input := Value.ofScalar enclosed format (world.input buffer cell)
      return { value := if buffer < world.task.inputCount then some input else none }
  match world.steps[step]? with
  | some (.compute target mask term) =>
    unless target == buffer && mask.eval [cell] do return ← content step buffer cell
    unless world.values do return .unknown
    let value ← remembered world.computed (step, cell) fun _ => evaluate (scalar step) [cell] term
    return ⟨some (.ofScalar enclosed format value), some (step, none)⟩
  | some (.launch launch) => afterLaunch step launch buffer cell
  | none => return .unknown

/-- `Memory.arrays`. -/
partial def scalar (time buffer : Nat) (cell : Int) : ReplayM (Option Enclosure) := do
  unless 0 ≤ cell && cell < (world.buffer buffer).cells do return none
  let some value := (← content time buffer cell.toNat).value | return some .undefined
  return value.toScalar enclosed (world.buffer buffer).format

partial def afterLaunch (step : Nat) (launch : Launch) (buffer cell : Nat) : ReplayM Content := do
  let given : Argument → Bool
    | .pointer target _ => target == buffer
    | .bits _ => false
  unless launch.arguments.any given do return ← content step buffer cell
  match world.knowledge.getD step .nothing with
  | .nothing =>
    -- Any block might store the cell, so all of them must run.
    unless world.values do return .unknown
    let followed ← remembered world.ran (step, none) fun _ => do
      spend (launch.grid.x * launch.grid.y * launch.grid.z * launch.block.x * launch.block.y * launch.block.z)
      let some run := launchAt step true | return false
      (points launch.grid).allM fun block => run.block ⟨block, [], false⟩
    unless followed do return .unknown
    (← world.lastStore step buffer cell).elim (content step buffer cell) pure
  | .safe owners =>
    match ((owners.lookup buffer).getD .nobody).at cell with
    | .nobody => content step buffer cell
    | .thread indices =>
      let [i, j, k, x, y, z] := indices.map fun index => (index.eval [cell]).toNat | return .unknown
      let (true, some run) := (world.values, launchAt step false) | return .unknown
      let run := { run with targets := if run.program.syncs == [Sync.block] then some (owners.map Prod.fst) else none }
      let owner : ThreadId := ⟨⟨i, j, k⟩, ⟨x, y, z⟩⟩
      let (leader, turn) := run.program.team owner world.narrow
      unless ← remembered world.ran (step, some leader) fun _ => run.block (turn ()) do return .unknown
      let stored ← world.lastStore step buffer cell
      return (Option.filter (Content.storedBy · owner) stored).getD .unknown
    | _ => return .unknown

partial def bytesBefore (step buffer offset size : Nat) : ReplayM (Option (Value Enclosure)) := do
  let width := (world.buffer buffer).format.bytes
  if size == width then return (← content step buffer (offset / width)).value
  let cells ← (List.range' (offset / width) (max 1 (size / width))).mapM (content step buffer)
  return if cells.all (·.value.isSome) then some .undefined else none

partial def launchAt (step : Nat) (watch : Bool) : Option Run := do
  let program ← ← world.programs[step]?
  return ⟨step, program, world.task.buffers.map (·.bytes), bytesBefore step, ← world.stored[step]?, watch, none, none⟩

end

end World
end Kernlark.Replay
