/-!
# Scalars

What the machine and the specifications ask of an arithmetic. A scalar is an `Option α`, where
`none` is *undefined*: every operation on an undefined operand is undefined.
-/
namespace Kernlark

/-- The type of a tensor's cells. A bool is a `u8` that is 0 or 1. -/
inductive Format | f16 | bf16 | f32 | f64 | u8 | i8 | i32 | i64
  deriving DecidableEq, Inhabited

def Format.bytes : Format → Nat
  | u8 | i8 => 1
  | f16 | bf16 => 2
  | f32 | i32 => 4
  | f64 | i64 => 8

inductive Unary
  | neg | abs | recip | sqrt | rsqrt | exp | exp2 | expm1 | log | log2 | log1p | tanh
  | erf | sin | cos | floor
  /-- A change of format. -/
  | convert
  /-- The operand, if it is a natural number below `2 ^ 31`. Only proofs use it. -/
  | whole
  deriving DecidableEq

inductive Binary | add | sub | mul | div | min | max | pow
  deriving DecidableEq

/-- The other comparisons are these with the operands swapped or the result negated. -/
inductive Comparison | eq | lt | le
  deriving DecidableEq

/-- How an instruction delivers its result. -/
structure Rounding where
  format : Format
  approximate : Bool
  flushToZero : Bool

structure Arithmetic (α : Type) where
  /-- The scalar that a float's bit pattern stands for. -/
  literal : Format → Nat → Option α
  ofInt : Int → α
  /-- The natural number that a scalar is, if it is one. -/
  toNat : α → Option Nat
  unary : Unary → α → Option α
  binary : Binary → α → α → Option α
  compare : Comparison → α → α → Bool
  round : Rounding → α → α

variable {α : Type} (arith : Arithmetic α)

def Arithmetic.apply₁ (op : Unary) (a : Option α) : Option α :=
  a.bind (arith.unary op)

def Arithmetic.apply₂ (op : Binary) : Option α → Option α → Option α
  | some a, some b => arith.binary op a b
  | _, _ => none

def Arithmetic.test (comparison : Comparison) : Option α → Option α → Option Bool
  | some a, some b => some (arith.compare comparison a b)
  | _, _ => none

/-- `a ⊑ b`: wherever `a` is defined, `b` is the same value. -/
def Refines {β : Type} (a b : Option β) : Prop := ∀ x, a = some x → b = some x

@[inherit_doc] scoped infix:50 " ⊑ " => Refines

end Kernlark
