import Replay.Host

/-! # Carrying out a request -/
namespace Kernlark.Replay

/-- The distance between an expected and an actual value, as a share of the larger, if they surely differ. -/
def separation (expected : Interval) : Option Enclosure → Option Float
  | some (.finite actual) =>
    let gap := max (actual.low - expected.high) (expected.low - actual.high)
    if 0 < gap then gap / max expected.magnitude actual.magnitude else none
  | _ => some 1

/-- A difference this large needs no better one. -/
def plainSeparation : Float := 0.01

/-- Reports the cell that differs most, and returns whether both values of every cell were known. `reads` ends
as the input cells that the reference read for the last cell, bar those behind what it had computed already. -/
def World.compare (world : World) (byFlow : Bool) (cells : List (Nat × Nat)) (reads : IO.Ref (Array (Nat × Nat))) :
    ReplayM Bool := do
  let mut widest : Float := 0
  let mut compared := 0
  for (number, position) in cells do
    let some result := world.task.results[number]? | continue
    let cell := result.cell.eval [position]
    let buffer := world.buffer result.buffer
    unless position < result.count && 0 ≤ cell && cell < buffer.cells do continue
    reads.set #[]
    let seen array cell := reads.modify (·.push (array, cell))
    let some ⟨.finite expected, _⟩ ← estimate (world.defined seen 0) result.expected [.point position] | continue
    let mut (actual, writer) := (none, none)
    if byFlow then
      let term := world.flowResults.getD number .undefined
      let some found ← estimate (world.defined (fun _ _ => pure ()) 0) term [.point position] | continue
      actual := some found.value
    else
      let content ← world.content world.steps.size result.buffer cell.toNat
      if (← (← read).findings.get).any (!· matches .difference ..) then return false
      let some found := content.value.mapM (Value.toScalar enclosed buffer.format) | continue
      (actual, writer) := (found, content.writer)
    compared := compared + 1
    let some apart := separation expected actual | continue
    if widest < apart then
      widest := apart
      (← read).findings.set #[.difference number position expected actual writer]
      if plainSeparation ≤ apart then break
  return compared == cells.length

/-- Returns whether all that was asked for ran to its end. -/
def Subject.answer (subject : Subject) (request : Request) (reads : IO.Ref (Array (Nat × Nat))) :
    ReplayM Bool := do
  match request.question with
  | .limits =>
    let invalid : Step → Bool
      | .launch launch => !launch.valid
      | _ => false
    if let some step := subject.steps.findIdx? invalid then report (.invalidLaunch step)
    return true
  | .faults step turns values =>
    let some run := (← World.start subject request.inputs values).launchAt step true | return false
    -- A block that ran twice would seem to read its own stores.
    let turns := turns.eraseDupsBy (·.block == ·.block)
    return (← turns.mapM run.block).all id
  | .influence step load =>
    let some run := (← World.start subject request.inputs true).launchAt step false | return false
    { run with blindfold := load }.block ⟨load.id.block, [load.id.thread], true⟩
  | .cells cells narrow =>
    (← World.start subject request.inputs true narrow).compare false cells reads
  | .flow cells =>
    (← World.start subject request.inputs true).compare true cells reads

end Kernlark.Replay
