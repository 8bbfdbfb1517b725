import Replay.Witness

/-!
# Reading tasks and requests

A value is a run of words: a constructor's name and then its fields, or a list's length and then its
items. A double is given by its bits.
-/
namespace Kernlark.Replay

abbrev Decoder := EStateM String (List String)

class Decode (α : Type) where
  decode : Decoder α

export Decode (decode)

def word : Decoder String := do
  let first :: rest ← get | throw "the line ends too soon"
  set rest
  return first

instance : Decode Nat := ⟨do let text ← word; text.toNat?.elim (throw s!"{text} is not a number") pure⟩
instance : Decode Bool := ⟨return (← word) == "true"⟩
instance : Decode Float := ⟨return .ofBits (← decode : Nat).toUInt64⟩

@[noinline] def many {α : Type} (item : Decoder α) : Decoder (List α) := do (List.range (← decode)).mapM fun _ => item

instance {α : Type} [Decode α] : Decode (List α) := ⟨many decode⟩

/-- `fields constructor` reads each of the constructor's arguments. -/
class Fields (φ α : Type) where
  fields : φ → Decoder α

export Fields (fields)

instance {α : Type} : Fields α α := ⟨pure⟩

@[noinline] def apply {α β φ : Type} (first : Decoder β) (rest : φ → Decoder α) (f : β → φ) : Decoder α := do
  rest (f (← first))

instance {α β φ : Type} [Decode β] [Fields φ α] : Fields (β → φ) α := ⟨apply decode fields⟩

def oneOf {α : Type} (cases : List (String × Decoder α)) : Decoder α := do
  let name ← word
  (cases.lookup name).getD (throw s!"{name} is not a known constructor here")

@[instance_reducible] def record {φ α : Type} [Fields φ α] (constructor : φ) : Decode α :=
  ⟨oneOf [("mk", fields constructor)]⟩

/-- `constructors% T [a, b]` reads `T.a` or `T.b`. -/
macro "constructors% " type:ident "[" names:ident,* "]" : term => do
  let cases ← names.getElems.mapM fun name =>
    let constructor := Lean.mkIdent (type.getId ++ name.getId)
    `(($(Lean.quote (name.getId.toString (escape := false))), (fields $constructor : Decoder $type)))
  `(oneOf [$cases,*])

instance {α β : Type} [Decode α] [Decode β] : Decode (α × β) := record (@Prod.mk α β)

partial def decodeIx (_ : Unit) : Decoder Ix :=
  have : Decode Ix := ⟨fun words => decodeIx () words⟩
  constructors% Ix [var, num, add, sub, mul, div, mod, ifLe]

instance : Decode Ix := ⟨decodeIx ()⟩

partial def decodeCond (_ : Unit) : Decoder Cond :=
  have : Decode Cond := ⟨fun words => decodeCond () words⟩
  constructors% Cond [always, le, eq, and, or, not]

instance : Decode Cond := ⟨decodeCond ()⟩
instance : Decode Format := ⟨constructors% Format [f16, bf16, f32, f64, u8, i8, i32, i64]⟩
instance : Decode Unary :=
  ⟨constructors% Unary
    [neg, abs, recip, sqrt, rsqrt, exp, exp2, expm1, log, log2, log1p, tanh, erf, sin, cos, floor, convert, whole]⟩
instance : Decode Binary := ⟨constructors% Binary [add, sub, mul, div, min, max, pow]⟩
instance : Decode Comparison := ⟨constructors% Comparison [eq, lt, le]⟩

partial def decodeTerm (_ : Unit) : Decoder Term :=
  have : Decode Term := ⟨fun words => decodeTerm () words⟩
  constructors% Term [undefined, literal, ofIndex, read, unary, binary, ite, select, fold]

instance : Decode Term := ⟨decodeTerm ()⟩
instance : Decode Space := ⟨constructors% Space [global, shared, «local»]⟩
instance : Decode Axis := ⟨constructors% Axis [x, y, z]⟩
instance : Decode IntOp := ⟨constructors% IntOp [add, sub, mul, mulHigh, div, rem, min, max, shl, shr, and, or, xor]⟩
instance : Decode Connective := ⟨constructors% Connective [and, or, xor]⟩
instance : Decode Region := record Region.mk
instance : Decode IntType := record IntType.mk
instance : Decode Rounding := record Rounding.mk
instance : Decode Dim3 := record Dim3.mk
instance : Decode Operand :=
  ⟨constructors% Operand [register, immediate, array, argument, threadIdx, blockIdx, blockDim, gridDim]⟩
instance : Decode Operation :=
  ⟨constructors% Operation
    [move, integer, compareIntegers, compareFloats, logic, select, unary, binary, fusedMultiplyAdd, ofInteger]⟩
instance : Decode Address := record Address.mk
instance : Decode Sync := ⟨constructors% Sync [block, warp, shuffle]⟩
instance : Decode Pick := record Pick.mk
instance : Decode Instruction :=
  ⟨constructors% Instruction [assign, load, store, atomic, branch, wait, receive, take, contract, agree, pend, land]⟩
instance : Decode Argument := ⟨constructors% Argument [bits, pointer]⟩
instance : Decode Launch := record Launch.mk
instance : Decode Buffer := record Buffer.mk
instance : Decode Step := ⟨constructors% Step [launch, compute]⟩
instance : Decode Result := record Result.mk
instance : Decode Task := record Task.mk

partial def decodeOwner (_ : Unit) : Decoder Owner :=
  have : Decode Owner := ⟨fun words => decodeOwner () words⟩
  constructors% Owner [nobody, unknown, thread, ite]

instance : Decode Owner := ⟨decodeOwner ()⟩
instance : Decode Knowledge := ⟨constructors% Knowledge [unproved, safe]⟩
instance : Decode Flow := record Flow.mk
instance : Decode Pattern := record Pattern.mk
instance : Decode ThreadId := record ThreadId.mk
instance : Decode Turn := record Turn.mk
instance : Decode Blindfold := record Blindfold.mk
instance : Decode Question := ⟨constructors% Question [limits, faults, influence, cells, flow]⟩
instance : Decode Request := record Request.mk

def decodeLine (α : Type) [Decode α] (line : String) : Except String α :=
  match (decode : Decoder α).run (line.trimAscii.toString.splitOn " ") with
  | .ok value [] => .ok value
  | .ok _ _ => .error "the line is too long"
  | .error message _ => .error message

end Kernlark.Replay
