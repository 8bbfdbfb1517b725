import Kernlark.Trusted.Host
import Replay.Enclosure

/-! # What a replay is asked to do, and what it can find -/
namespace Kernlark.Replay

/-- The values of one input buffer. A hash of the cell picks one of `levels` evenly spaced numbers or,
one time in four, one of the `specials`. A cell in `overrides` has its own value.
With a `stride`, the cells go round the levels in such steps, and there is no hash. -/
structure Pattern where
  seed : Nat
  low : Float
  step : Float
  levels : Nat
  specials : List Float
  overrides : List (Nat × Float)
  stride : Nat
  deriving Inhabited

def Pattern.value (pattern : Pattern) (cell : Nat) : Float :=
  let mix (h : UInt32) := h ^^^ (h >>> 16)
  let hash := if pattern.stride != 0 then cell * pattern.stride + pattern.seed
    else (mix (mix (mix (cell + pattern.seed).toUInt32 * 0x45D9F3B) * 0x45D9F3B)).toNat
  (pattern.overrides.lookup cell).getD <|
    if !pattern.specials.isEmpty && hash >>> 30 == 0 then pattern.specials[hash % pattern.specials.length]!
    else pattern.low + pattern.step * (hash % pattern.levels).toUInt64.toFloat

/-- Encloses the values of the cells from `first` to `last`. -/
def Pattern.range (pattern : Pattern) (first last : Nat) : Interval :=
  let highest := pattern.low + pattern.step * (pattern.levels - 1).toUInt64.toFloat
  let drawn := pattern.specials.foldl (·.hull <| .point ·) ((Interval.point pattern.low).hull (.point highest))
  pattern.overrides.foldl (init := drawn) fun range (cell, value) =>
    if first ≤ cell && cell ≤ last then range.hull (.point value) else range

def Pattern.isDistinct (pattern : Pattern) (cells : Nat) : Bool :=
  pattern.stride != 0 && pattern.stride.gcd pattern.levels == 1 && cells ≤ pattern.levels && pattern.step == 1 &&
    pattern.specials.isEmpty && pattern.overrides.isEmpty

/-- `Task.InRange`, for one buffer. -/
def Pattern.admitted (pattern : Pattern) (buffer : Buffer) : Bool :=
  let ⟨low, high⟩ := pattern.range 0 buffer.cells
  0 < pattern.levels && (!buffer.distinct || pattern.isDistinct buffer.cells) &&
    if buffer.format.integer.isSome then
      (pattern.low :: pattern.step :: pattern.specials ++ pattern.overrides.map (·.2)).all (fun x => x.floor == x) &&
        .ofNat buffer.least ≤ low && high ≤ .ofNat (buffer.least + buffer.spread)
    else max low.abs high.abs ≤ Enclosure.magnitude buffer.format (buffer.format.infinityBits - 1).toUInt64

/-- Who stores a cell last in a launch. The one variable is the cell. -/
inductive Owner
  | nobody
  | unknown
  /-- The block's three indices, and then the thread's. -/
  | thread (indices : List Ix)
  | ite (condition : Cond) (yes no : Owner)
  deriving Inhabited

/-- What the safety stage has shown about a step. -/
inductive Knowledge
  /-- No store of the launch has an address that comes from any other buffer. -/
  | unproved (targets : List Nat)
  /-- The launch has no fault. It stores to these buffers and no others. -/
  | safe (owners : List (Nat × Owner))
  deriving Inhabited

/-- The dataflow of a task whose launches are all safe: further arrays, numbered on from the reference's, and
for each result the term that gives its cells. -/
structure Flow where
  definitions : List Term
  results : List Term

/-- A block's place in a schedule. Between waits its warps and threads run one after another,
`leaders` first. If `alone`, the others do not run, and nothing is known of what they might have stored. -/
structure Turn where
  block : Dim3
  leaders : List Dim3
  alone : Bool

/-- The loads that one thread makes by one instruction from one offset. -/
structure Blindfold where
  id : ThreadId
  pc : Nat
  offset : Nat

inductive Question
  /-- Is a launch beyond the device's limits? -/
  | limits
  /-- Do these blocks of a launch meet a fault? Unless `values`, what earlier steps left is not computed. -/
  | faults (step : Nat) (turns : List Turn) (values : Bool)
  /-- Does the thread finish without storing, or branching on, what these loads give it? -/
  | influence (step : Nat) (load : Blindfold)
  /-- Does one of these cells, each given by a result and a position in it, end with a wrong value?
  If `narrow`, only a row and a column of a block's threads run, which is enough for many tiled kernels. -/
  | cells (cells : List (Nat × Nat)) (narrow : Bool)
  /-- The same question, put to the dataflow and not to the machine. -/
  | flow (cells : List (Nat × Nat))

structure Request where
  inputs : List Pattern
  /-- The most steps of threads and of terms. -/
  budget : Nat
  question : Question

/-- An access, with its thread's count of steps since its last block barrier and the value if it is a store. -/
structure Event extends Access where
  pc : Nat
  time : Nat
  value : Value Enclosure

inductive Finding
  | invalidLaunch (step : Nat)
  | race (step : Nat) (earlier later : Event)
  | outOfBounds (step : Nat) (event : Event)
  | nullAccess (step : Nat) (id : ThreadId) (pc : Nat)
  | misaligned (step : Nat) (event : Event)
  | uninitializedRead (step : Nat) (event : Event)
  | divergence (step : Nat) (first second : Arrival)
  /-- `actual` is `none` if nothing ever stores the cell. `writer` is the last step that does. -/
  | difference (result position : Nat) (expected : Interval) (actual : Option Enclosure)
      (writer : Option (Nat × Option Event))

/-- `influence` is the answer no to `Question.influence`. -/
inductive Stop | outOfSteps | influence

structure Meter where
  stepsLeft : IO.Ref Nat
  findings : IO.Ref (Array Finding)

abbrev ReplayM := ReaderT Meter (EIO Stop)

def spend (steps : Nat) : ReplayM Unit := do
  let left ← (← read).stepsLeft.get
  (← read).stepsLeft.set (left - steps)
  if left < steps then throw .outOfSteps

/-- Keeps the first finding of each kind. -/
def report (finding : Finding) : ReplayM Unit := do
  (← read).findings.modify fun known => if known.any (·.ctorIdx == finding.ctorIdx) then known else known.push finding

end Kernlark.Replay
