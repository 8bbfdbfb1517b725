import Conformance.Rationals
import Kernlark.Logic.Sums

/-!
# Running probes

A probe's first argument points to a record of 8-byte cells: the operands from byte 0, and the results
from byte 64. Threads take turns, each up to its next wait, through the trusted `Thread.action`.
-/
namespace Kernlark.Conformance

deriving instance DecidableEq for Extended

abbrev Number := Extended Rat

def arith : Arithmetic Number := rationals.arithmetic []

def resultsAt : Nat := 64

structure Probe where
  launch : Launch
  resultSizes : List Nat

def Probe.locate (probe : Probe) (id : ThreadId) (span : Span) : Except String Allocation :=
  let size := probe.launch.sizeOf [resultsAt + 8 * probe.resultSizes.length] span.region
  if size < span.offset + span.size then throw "out_of_bounds"
  else if span.offset % span.alignment ≠ 0 then throw "misaligned"
  else pure (span.region.seenBy id)

/-- Runs a thread up to a wait, with what it offers there, or up to its exit, after which it is `none`. -/
def Probe.advance (probe : Probe) (offers : List (ThreadId × List (Value Number))) (id : ThreadId)
    (thread : Thread Number) (memory : Memory Number) :
    (fuel : Nat) → Except String (Option (Thread Number × List (Value Number)) × Memory Number)
  | 0 => throw "no_exit"
  | fuel + 1 =>
    match thread.action arith probe.launch id with
    | .exit => pure (none, memory)
    | .wait _ offer _ next => pure ((next, offer), memory)
    | .pend _ _ next | .land _ next => probe.advance offers id next memory fuel
    | .receive next =>
      let offered lane slot := ((offers.lookup (probe.launch.lane id lane)).getD []).getD slot .undefined
      probe.advance offers id (next offered) memory fuel
    | .wildAccess => throw "out_of_bounds"
    | .internal next other =>
      if next.pc = other.pc then probe.advance offers id next memory fuel else throw "undefined_branch"
    | .load span _ next => do
      let bytes := memory.read (← probe.locate id span) span.offset span.size
      if .uninitialized ∈ bytes then throw "uninitialized_read"
      probe.advance offers id (next (.ofBytes bytes)) memory fuel
    | .store span value next => do
      probe.advance offers id next (memory.write (← probe.locate id span) span.offset span.size value) fuel
    | .atomic span update next => do
      let allocation ← probe.locate id span
      let bytes := memory.read allocation span.offset span.size
      if .uninitialized ∈ bytes then throw "uninitialized_read"
      probe.advance offers id next (memory.write allocation span.offset span.size (update (.ofBytes bytes))) fuel

/-- Python limits the length of a decimal number, but not of a hexadecimal one. -/
def hex (n : Nat) : String := String.ofList (Nat.toDigits 16 n)

def describe : Value Number → String
  | .bits n => toString n
  | .scalar format (.finite x) => s!"{name format}:{if x < 0 then "-" else ""}{hex x.num.natAbs}/{hex x.den}"
  | .scalar format .posInf => s!"{name format}:inf"
  | .scalar format .negInf => s!"{name format}:-inf"
  | _ => "undefined"
where name : Format → String
  | .f16 => "f16" | .bf16 => "bf16" | .f32 => "f32" | .f64 => "f64"
  | .u8 => "u8" | .i8 => "i8" | .i32 => "i32" | .i64 => "i64"

def Probe.run (probe : Probe) (operands : List Nat) : Except String (List (Value Number)) := do
  let start := State.start fun _ offset => .part (.bits (operands.getD (offset / 8) 0)) 8 (offset % 8)
  let mut memory := start.memory
  let mut waiting := probe.launch.threads.map fun id => (id, start.threads id)
  let mut offers := []
  for _ in List.range 24 do
    let mut arrived := []
    for (id, thread) in waiting do
      let (next, after) ← probe.advance offers id thread memory 1000
      memory := after
      arrived := arrived ++ next.toList.map (id, ·)
    waiting := arrived.map fun (id, thread, _) => (id, thread)
    offers := arrived.map fun (id, _, offer) => (id, offer)
    if waiting.isEmpty then
      return probe.resultSizes.mapIdx fun k size => .ofBytes (memory.read (.global 0) (resultsAt + 8 * k) size)
  throw "no_exit"

def numbers (text : String) : List Nat := (text.splitOn " ").filterMap String.toNat?

/-- A line of `text` is a probe and its vectors, in fields that `|` parts. Its code is given by
positions in `instructions`, since probes share most of theirs. Prints a line for each vector. -/
def report (instructions : List Instruction) (text : String) : IO Unit := do
  let instructions := instructions.toArray
  let mut output := #[]
  for line in text.splitOn "\n" do
    let code :: [i, j, k] :: [x, y, z] :: arguments :: shared :: locals :: sizes :: vectors :=
        (line.splitOn "|").map numbers
      | throw (.userError s!"not a probe: {line}")
    let launch : Launch :=
      ⟨code.filterMap (instructions[·]?), ⟨i, j, k⟩, ⟨x, y, z⟩,
        .pointer 0 0 :: arguments.map .bits, shared, locals, false⟩
    for operands in vectors do
      output := output.push <| match Probe.run ⟨launch, sizes⟩ operands with
        | .ok results => " ".intercalate (results.map describe)
        | .error fault => s!"fault {fault}"
  -- `#eval` copies all earlier output at each print.
  IO.println ("\n".intercalate output.toList)

end Kernlark.Conformance
