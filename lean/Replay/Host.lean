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
  /-- The reference's arrays, and then the dataflow's. -/
  definitions : Array Term
  flowResults : List Term
  programs : Array (Option Program)

def Subject.of (task : Task) (knowledge : List Knowledge) (flow : Flow) : Subject where
  task
  knowledge := knowledge.toArray
  steps := task.steps.toArray
  definitions := (task.reference ++ flow.definitions).toArray
  flowResults := flow.results
  programs := task.steps.toArray.map fun
    | .launch launch => some (.of launch)
    | _ => none

/-- What a cell holds, or `none` if it is uninitialised, and the step and the store that put it there. -/
structure Content where
  value : Option (Value Enclosure)
  writer : Option (Nat × Option Event) := none
  deriving Inhabited

/-- The thread that stored the cell, unless other threads' atomics may add to it. -/
def Content.storer (content : Content) : Option ThreadId :=
  ((content.writer.bind (·.2)).filter (·.kind = .store)).map (·.id)

def Content.unknown : Content := { value := some .undefined }

structure World extends Subject where
  inputs : Array Pattern
  /-- If false, only whether an earlier step wrote a cell is worked out. -/
  values : Bool
  narrow : Bool
  /-- The global memory that each step has stored. -/
  stored : Array (IO.Ref Words)
  /-- The same, for whole blocks that ran in search of a cell with no known owner. -/
  searched : Array (IO.Ref Words)
  /-- For a step and the leader of a team that has run, whether all its threads were followed to the end. -/
  ran : IO.Ref (Std.HashMap (Nat × ThreadId) Bool)
  /-- The same, for a block in `searched` or for all of them. -/
  followed : IO.Ref (Std.HashMap (Nat × Option Dim3) Bool)
  computed : Memo
  specified : Memo

def World.start (subject : Subject) (inputs : List Pattern) (values : Bool) (narrow := false) : BaseIO World :=
  let memories := subject.steps.mapM fun _ => IO.mkRef {}
  return ⟨subject, inputs.toArray, values, narrow, ← memories, ← memories, ← IO.mkRef {}, ← IO.mkRef {},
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
  else (lane 0, fun _ => ⟨id.block, (List.range program.launch.warpSize).map (lane · |>.thread), true⟩)

/-- The blocks that most often store a cell: as far through the grid as the cell is through its buffer, with
either axis counting fastest, or the one that a loop over the grid gives it to. -/
def likelyBlocks (launch : Launch) (cell cells : Nat) : List Dim3 :=
  let ⟨x, y, z⟩ := launch.grid
  let count := x * y * z
  let numbered (n : Nat) : Dim3 := ⟨n % x, n / x % y, n / x / y % z⟩
  let share := (2 * cell + 1) * count / (2 * cells)
  let threads := launch.block.x * launch.block.y * launch.block.z
  List.eraseDups [numbered share, numbered (cell / threads), ⟨share / z / y, share / z % y, share % z⟩,
    ⟨share / z % x, share / z / x, share % z⟩, numbered (share + 1), numbered (share - 1), default]

/-- The most reads that may wait on one another, as in a loop that is not a fold. -/
def deepest : Nat := 40000

/-- The last store to a cell among those that a launch has made so far. -/
def lastStoreIn (words : IO.Ref Words) (step : Nat) (buffer : Buffer) (number cell : Nat) :
    ReplayM (Option Content) := do
  let size := buffer.format.bytes
  let span : Span := ⟨⟨.global, number⟩, cell * size, size, size, 0⟩
  let word := (← words.get).getD (.of default span) {}
  let some store := word.stores.find? (meets span ·.span) | return none
  return some ⟨← word.read span fun _ _ => pure (some .undefined), some (step, store)⟩

namespace World
variable (world : World)

def buffer (number : Nat) : Buffer := world.task.buffers.getD number default

def input (buffer : Nat) (cells : Stretch) : Option Estimate := world.inputs[buffer]?.bind (·.over cells)

/-- `referenceArrays`, and the arrays of the dataflow. `seen` is told each single input cell that is read. -/
partial def defined (seen : Nat → Nat → ReplayM Unit) (depth array : Nat) : Estimator := fun box => do
  if array < world.task.inputCount then
    let cells := box.headD default
    if cells.isPoint then seen array cells.low.toNat
    return world.input array cells
  let some term := world.definitions[array - world.task.inputCount]? | return none
  if deepest < depth then throw .outOfSteps
  world.specified.recall (array, box) fun _ => estimate (defined seen (depth + 1)) term box

def mayStore (step buffer : Nat) : Bool :=
  match world.knowledge[step]? with
  | some (.unproved targets) => targets.contains buffer
  | some (.safe owners) => (owners.lookup buffer).isSome
  | none => true

mutual

/-- A cell as it is before step number `time`. -/
partial def content (time buffer cell : Nat) : ReplayM Content := do
  let encode (found : Option Estimate) := Value.ofScalar enclosed (world.buffer buffer).format (found.map (·.value))
  let step + 1 := time
    | return { value := if buffer < world.task.inputCount then encode (world.input buffer (.point cell)) else none }
  match world.steps[step]? with
  | some (.compute target mask term) =>
    unless target == buffer && mask.eval [cell] do return ← content step buffer cell
    unless world.values do return .unknown
    return ⟨encode (← result step term [.point cell]), some (step, none)⟩
  | some (.launch launch) =>
    if world.mayStore step buffer then afterLaunch step launch buffer cell else content step buffer cell
  | none => return .unknown

partial def result (step : Nat) (term : Term) : Estimator := fun box =>
  world.computed.recall (step, box) fun _ => estimate (scalars step) term box

/-- `Memory.arrays`. What a launch stores is known only cell by cell. -/
partial def scalars (time buffer : Nat) : Estimator := fun box => do
  let cells := box.headD default
  unless 0 ≤ cells.low && cells.high < (world.buffer buffer).cells do return none
  if cells.isPoint then
    let some value := (← content time buffer cells.low.toNat).value | return some { value := .undefined }
    return Estimate.of (value.toScalar enclosed (world.buffer buffer).format) false
  let step + 1 := time | return world.input buffer cells
  match world.steps[step]? with
  | some (.compute target mask term) =>
    let some written := if target == buffer then truthOf [cells] mask else false | return none
    if written then result step term [cells] else scalars step buffer box
  | _ => if world.mayStore step buffer then return none else scalars step buffer box

partial def afterLaunch (step : Nat) (launch : Launch) (buffer cell : Nat) : ReplayM Content := do
  let owner : Owner := match world.knowledge[step]? with
    | some (.safe owners) => ((owners.lookup buffer).getD .nobody).at cell
    | _ => .unknown
  if owner matches .nobody then return ← content step buffer cell
  unless world.values do return .unknown
  let (.thread indices, some (.safe owners)) := (owner, world.knowledge[step]?) | searchBlocks step launch buffer cell
  let [i, j, k, x, y, z] := indices.map fun index => (index.eval [cell]).toNat | return .unknown
  let some run := launchAt step false | return .unknown
  let run := { run with targets := if run.program.syncs == [Sync.block] then some (owners.map Prod.fst) else none }
  let owner : ThreadId := ⟨⟨i, j, k⟩, ⟨x, y, z⟩⟩
  let (leader, turn) := run.program.team owner world.narrow
  unless ← remembered world.ran (step, leader) fun _ => run.block (turn ()) do return .unknown
  let stored ← lastStoreIn run.global step (world.buffer buffer) buffer cell
  return (Option.filter (·.storer == some owner) stored).getD .unknown

/-- One block that stores the cell settles it: if another block stored it too, or anything that this one
reads, the launch would have a race. That nobody stores it, or a total of atomics, takes every block. -/
partial def searchBlocks (step : Nat) (launch : Launch) (buffer cell : Nat) : ReplayM Content := do
  let some run := launchAt step true | return .unknown
  let run := { run with global := world.searched[step]?.getD run.global }
  let follow (block : Dim3) := remembered world.followed (step, some block) fun _ => run.block ⟨block, [], false⟩
  let stored := lastStoreIn run.global step (world.buffer buffer) buffer cell
  for block in likelyBlocks launch cell (world.buffer buffer).cells do
    if (← stored).isNone then discard (follow block)
  if let some found ← stored then
    if let some id := found.storer then return if ← follow id.block then found else .unknown
  let all ← remembered world.followed (step, none) fun _ => do
    let threads := launch.grid.x * launch.grid.y * launch.grid.z * launch.block.x * launch.block.y * launch.block.z
    if (← (← read).stepsLeft.get) < 16 * threads then return false
    (points launch.grid).allM follow
  if all then (← stored).elim (content step buffer cell) pure else return .unknown

partial def bytesBefore (step buffer offset size : Nat) : ReplayM (Option (Value Enclosure)) := do
  let width := (world.buffer buffer).format.bytes
  if size == width then return (← content step buffer (offset / width)).value
  let cells ← (List.range' (offset / width) (max 1 (size / width))).mapM (content step buffer)
  return if cells.all (·.value.isSome) then some .undefined else none

partial def launchAt (step : Nat) (watch : Bool) : Option Run := do
  let program ← ← world.programs[step]?
  let global ← world.stored[step]?
  return { step, program, buffers := world.task.buffers.map (·.bytes), before := bytesBefore step, global, watch }

end

end World
end Kernlark.Replay
