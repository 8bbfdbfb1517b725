import Std.Data.HashMap
import Replay.Box
import Replay.Witness

/-!
# `Term.eval`, for all the points of a box at once

Arrays are computed by need. A run of a fold's terms that are all alike is enclosed once, so a sum of
a billion terms is cheap on inputs that are constant but for a few cells.
-/
namespace Kernlark.Replay

/-- `value` encloses the term at every point of the box. `varies` only tells that a smaller box may give
a closer enclosure. -/
structure Estimate where
  value : Enclosure
  varies : Bool := false

def Estimate.of (value : Option Enclosure) (varies : Bool) : Option Estimate :=
  value.map fun
    | .finite range => ⟨.finite range, varies && range.low != range.high⟩
    | other => { value := other }

def Estimate.either (a b : Estimate) (apart : Bool) : Option Estimate :=
  Estimate.of (a.value.hull b.value) (a.varies || b.varies || apart && a.value != b.value)

def Pattern.over (pattern : Pattern) (cells : Stretch) : Option Estimate :=
  let (low, high) := (cells.low.toNat, cells.high.toNat)
  if low == high then some { value := .finite (.point (pattern.value low)) }
  else Estimate.of (some (.finite (pattern.range low high))) true

abbrev Estimator := Box → ReplayM (Option Estimate)

def associative : Binary → Bool
  | .add | .mul | .min | .max => true
  | _ => false

/-- `x op … op x`, with `count` operands, each any member of `x`. -/
def repeated (op : Binary) (x : Enclosure) (count : Nat) : Option Enclosure :=
  if count ≤ 1 then x
  else do
    let double ← x.binary op x
    if double == x then return x
    let even ← repeated op double (count / 2)
    if count % 2 == 0 then even else even.binary op x

/-- The terms at the two ends of a fold are tried apart, since that is where inputs have their odd cells. -/
def endTerms : Nat := 4

/-- Folds the terms from `low` up to `high` into `total`. Gives up on a term that varies over the box. -/
partial def foldRun (op : Binary) (body : Stretch → ReplayM (Option Estimate)) (outermost : Bool)
    (total : Enclosure) (low high : Nat) : ReplayM (Option Enclosure) := do
  let count := high - low
  if count == 0 then return total
  if count == 1 || associative op then
    spend 1
    if let some ⟨x, false⟩ ← body ⟨low, high - 1⟩ then return (repeated op x count).bind (total.binary op)
    if count == 1 then return none
  let part := if count ≤ 2 * endTerms then 1 else (count + 3) / 4
  let ends := if outermost && 4 * endTerms < count then [low + endTerms, high - endTerms, high]
    else (List.range ((count + part - 1) / part)).map fun k => min high (low + (k + 1) * part)
  let mut (total, low) := (total, low)
  for next in ends do
    let some more ← foldRun op body false total low next | return none
    (total, low) := (more, next)
  return total

/-- A function that takes a series costs about this many steps. -/
def cost : Unary → Option Nat
  | .neg | .abs | .convert | .whole | .recip | .sqrt | .rsqrt => none
  | .erf => some 40
  | _ => some 10

partial def estimate (arrays : Nat → Estimator) (term : Term) (box : Box) : ReplayM (Option Estimate) := do
  match term with
  | .undefined => return none
  | .literal format bits => return Estimate.of (enclosed.literal format bits) false
  | .ofIndex index =>
    let ⟨low, high⟩ := stretchOf box index
    return Estimate.of (some (.finite ((Interval.ofInt low).hull (.ofInt high)))) (low != high)
  | .read array indices => spend 1; arrays array (indices.map (stretchOf box))
  | .unary op a =>
    let some x ← estimate arrays a box | return none
    if let some steps := cost op then
      if x.varies then return none
      spend steps
    return Estimate.of (x.value.unary op) x.varies
  | .binary op a b =>
    let some x ← estimate arrays a box | return none
    let some y ← estimate arrays b box | return none
    return Estimate.of (x.value.binary op y.value) (x.varies || y.varies)
  | .ite condition yes no =>
    spend 1
    match truthOf box condition with
    | some truth => estimate arrays (if truth then yes else no) box
    | none => either yes no true
  | .select comparison a b yes no =>
    let some x ← estimate arrays a box | return none
    let some y ← estimate arrays b box | return none
    match x.value.settle comparison y.value with
    | some truth => estimate arrays (if truth then yes else no) box
    | none => if (x.value.bounds y.value).isSome then either yes no (x.varies || y.varies) else return none
  | .fold op start count body =>
    let some first ← estimate arrays start box | return none
    let ⟨fewest, most⟩ := stretchOf box count
    let terms (run : Stretch) := estimate arrays body (box ++ [run])
    let some total ← foldRun op terms true first.value 0 fewest.toNat | return none
    -- Only some points of the box take the further terms, which must then make no difference.
    if fewest.toNat < most.toNat then
      let some further ← terms ⟨fewest.toNat, most - 1⟩ | return none
      if total.binary op further.value != some total then return none
    return Estimate.of total first.varies
where
  either (yes no : Term) (apart : Bool) : ReplayM (Option Estimate) := do
    let some x ← estimate arrays yes box | return none
    return (← estimate arrays no box).bind (x.either · apart)

abbrev Memo := IO.Ref (Std.HashMap (Nat × Box) (Option Estimate))

/-- Keeps what took more than a few steps, for as long as there is room. -/
def Memo.recall (memo : Memo) (key : Nat × Box) (compute : Unit → ReplayM (Option Estimate)) :
    ReplayM (Option Estimate) := do
  if let some known := (← memo.get)[key]? then return known
  let before ← (← read).stepsLeft.get
  let result ← compute ()
  if 6 < before - (← (← read).stepsLeft.get) then
    memo.modify fun table => (if table.size < 2000000 then table else {}).insert key result
  return result

end Kernlark.Replay
