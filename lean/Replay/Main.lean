import Replay.Answer
import Replay.Decode

/-!
# The replay program

The first line of input is a task, what is known of its steps, and its dataflow. Each later line is a request,
and gets one line of JSON, in which a list that starts with a name is a class of `kernlark.refute.findings`.
-/
open Kernlark Kernlark.Replay

def list (items : List String) : String := "[" ++ ",".intercalate items ++ "]"

def node (name : String) (parts : List String) : String := list (name.quote :: parts)

def numbers (items : List Nat) : List String := items.map toString

def showDim3 (d : Dim3) : String := node "Dim3" (numbers [d.x, d.y, d.z])

def showThread (id : ThreadId) : String := node "ThreadId" [showDim3 id.block, showDim3 id.thread]

def showRange (low high : Float) : String :=
  node "Range" ([low, high].map fun bound => node "float" [toString bound.toBits])

def showEnclosure : Enclosure → String
  | .finite range => showRange range.low range.high
  | .infinite negative => let bound : Float := (if negative then -1 else 1) / 0; showRange bound bound
  | .undefined => showRange (0 / 0) (0 / 0)

def showEvent (event : Event) : String :=
  let space := match event.span.region.space with
    | .global => "global" | .shared => "shared" | .local => "local"
  let kind := match event.kind with
    | .load => "load" | .readOnlyLoad => "readOnlyLoad" | .store => "store" | .atomic => "atomic"
  let region := node "Region" [node "Space" [space.quote], toString event.span.region.number]
  node "Event" <| [showThread event.id, node "AccessKind" [kind.quote], region] ++
    numbers [event.span.offset, event.span.size, event.span.alignment, event.pc, event.clock.phase, event.time]

def sameValue : Value Enclosure → Value Enclosure → Bool
  | .bits m, .bits n => m == n
  | .scalar _ x, .scalar _ y => x == y
  | _, _ => false

def showFinding : Finding → String
  | .invalidLaunch step => node "InvalidLaunch" [toString step]
  | .race step a b => node "Race" [toString step, showEvent a, showEvent b, toString (sameValue a.value b.value)]
  | .outOfBounds step event => node "OutOfBounds" [toString step, showEvent event]
  | .nullAccess step id pc => node "NullAccess" [toString step, showThread id, toString pc]
  | .misaligned step event => node "Misaligned" [toString step, showEvent event]
  | .uninitializedRead step event => node "UninitializedRead" [toString step, showEvent event]
  | .divergence step a b =>
    node "Divergence" [toString step, showThread a.id, toString a.pc, showThread b.id, toString b.pc]
  | .difference result position expected actual writer =>
    node "Difference" <| numbers [result, position] ++ [showRange expected.low expected.high,
      actual.elim "null" showEnclosure, writer.elim "null" (toString ·.1), (writer.bind (·.2)).elim "null" showEvent]

/-- At most `2 * count` items, spread evenly, with the first and the last among them. -/
def spread {α : Type} (count : Nat) (items : Array α) : List α :=
  if items.size ≤ 2 * count then items.toList
  else (List.range (count + 1)).filterMap fun k => items[k * (items.size - 1) / count]?

def respond (subject : Subject) (request : Request) : IO String := do
  let buffers := subject.task.buffers.take subject.task.inputCount
  unless request.inputs.length == buffers.length && (request.inputs.zip buffers).all Pattern.admitted.uncurry do
    throw (.userError "an input is outside the premises")
  let meter : Meter := ⟨← IO.mkRef request.budget, ← IO.mkRef #[]⟩
  let reads ← IO.mkRef #[]
  let outcome ← ((subject.answer request reads).run meter).toBaseIO
  let cells := (spread 32 (← reads.get)).map fun (buffer, cell) => list (numbers [buffer, cell])
  return node "Answer" [list ((← meter.findings.get).toList.map showFinding), toString (outcome matches .ok true),
    toString (request.budget - (← meter.stepsLeft.get)), list cells]

def main : IO Unit := do
  let (input, output) := (← IO.getStdin, ← IO.getStdout)
  let (task, knowledge, flow) ← IO.ofExcept (decodeLine (Kernlark.Task × List Knowledge × Flow) (← input.getLine))
  let subject := Subject.of task knowledge flow
  repeat
    let line ← input.getLine
    if line.isEmpty then break
    output.putStrLn (← respond subject (← IO.ofExcept (decodeLine Request line)))
    output.flush
