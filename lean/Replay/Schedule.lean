import Replay.Step

/-! # One block, under a schedule that `Machine.ready` allows -/
namespace Kernlark.Replay

def points (extent : Dim3) : List Dim3 :=
  (List.range (extent.x * extent.y * extent.z)).map fun n =>
    ⟨n % extent.x, n / extent.x % extent.y, n / extent.x / extent.y⟩

instance (extent point : Dim3) : Decidable (extent.contains point) := inferInstanceAs (Decidable (_ ∧ _))

instance (launch : Launch) (a b : Arrival) : Decidable (a.diverges launch b) := by
  unfold Arrival.diverges Launch.sameWarp
  exact inferInstance

/-- The lanes of a warp that are still running. -/
structure Warp where
  strands : List Strand
  /-- No lane is left out of the replay, or was lost. -/
  complete : Bool
  lost : Bool := false
  /-- What each lane offered at the last wait. -/
  offers : Array (List (Value Enclosure)) := #[]

/-- Whether the replay can go on after two arrivals. A GPU lets lanes meet at different instructions
of one kind, which the machine does not follow, so that is no fault to report. Nor is the wait
that stands for an exit, in a kernel with matrix instructions. -/
def Run.meet (run : Run) (first second : Arrival) : ReplayM Bool := do
  unless first.diverges run.program.launch second do
    if first.agreed != second.agreed then fault (.divergence run.step first second)
    return first.agreed == second.agreed
  let exits (arrival : Arrival) := arrival.sync = .shuffle && arrival.pc + 1 == run.program.code.size
  if (first.sync = .block ∨ second.sync = .block) ∧ !exits first ∧ !exits second then
    fault (.divergence run.step first second)
  return false

/-- A lane that has exited, or lies beyond a short warp, gives an arbitrary value. -/
@[noinline] def offersOf (lanes : Array (List (Value Enclosure))) (complete : Bool) : Offers Enclosure :=
  fun lane slot => (lanes.getD lane []).getD slot (if complete then .scalar .f32 .undefined else .undefined)

/-- Runs a warp to its next block barrier. Gives `none` if its lanes diverge. -/
partial def Run.warp (run : Run) (words : IO.Ref Words) (whole : Bool) (warp : Warp) :
    ReplayM (Option (Warp × Option Arrival)) := do
  let launch := run.program.launch
  let mut arrived : Array (Arrival × List (Value Enclosure) × Strand) := #[]
  let mut lost := warp.lost
  for ⟨id, pc, clock, time, file⟩ in warp.strands do
    match ← run.advance ⟨words, whole, offersOf warp.offers warp.complete⟩ id clock pc time file with
    | .exit => pure ()
    | .lost => lost := true
    | .wait arrival value next =>
      if let some (first, _) := arrived[0]? then
        unless ← run.meet first arrival do return none
      arrived := arrived.push (arrival, value, next)
  let complete := warp.complete && !lost
  let offers := arrived.foldl (init := .replicate launch.warpSize []) fun lanes (arrival, values, _) =>
    lanes.setIfInBounds (launch.position arrival.id % launch.warpSize) values
  let next : Warp := ⟨arrived.toList.map (·.2.2), complete, lost, offers⟩
  let some (first, _) := arrived[0]? | return some (next, none)
  if first.sync = .block then return some (next, first)
  run.warp words (whole && complete) next

def Run.warps (run : Run) (turn : Turn) : List Warp :=
  let launch := run.program.launch
  let leaders := turn.leaders.eraseDups.filter (launch.block.contains ·)
  let threads := if turn.alone then leaders else leaders ++ (points launch.block).filter (!leaders.contains ·)
  let ids := threads.map fun thread => let id := ThreadId.mk turn.block thread; (launch.warp id, id)
  let blank := Array.replicate run.program.registerCount .undefined
  (ids.map (·.1)).eraseDups.map fun number =>
    let strands := (ids.filter (·.1 == number)).map fun (_, id) => Strand.mk id 0 ⟨0, 0, 0⟩ 0 blank
    let rest := launch.block.x * launch.block.y * launch.block.z - launch.warpSize * number
    { strands, complete := strands.length == min launch.warpSize rest }

/-- Returns whether every thread that ran was followed to its end. -/
def Run.block (run : Run) (turn : Turn) : ReplayM Bool := do
  unless run.program.launch.valid && run.program.launch.grid.contains turn.block do return false
  let (words, blurred) := (← IO.mkRef {}, ← IO.mkRef false)
  let run := { run with blurred := some blurred, landings := some (← IO.mkRef {}) }
  let mut waiting := run.warps turn
  let mut (whole, followed) := (true, true)
  while !waiting.isEmpty do
    let mut arrived : Array Warp := #[]
    let mut first : Option Arrival := none
    for warp in waiting do
      let some (next, arrival) ← run.warp words whole warp | return false
      followed := followed && !next.lost
      if let some arrival := arrival then
        unless ← run.meet (first.getD arrival) arrival do return false
        first := first.getD arrival
        arrived := arrived.push next
    waiting := arrived.toList
    whole := followed && !turn.alone
  return followed && !(← blurred.get)

end Kernlark.Replay
