import Kernlark.Trusted.Ptx

/-!
# Triton's IR

A program computes on tensors, whose elements are counted in row-major order. A scalar is a tensor with no
axes. An operand that is a register names a tensor. Any other operand stands for a tensor of any shape whose
elements are all alike. `TritonLowering.lean` gives the meaning.
-/
namespace Kernlark.Triton

/-- Every extent is a power of two, and is given by its exponent. -/
abbrev Shape := List Nat

inductive Rearrangement
  /-- Axes of extent 1 grow. A scalar's `source` is empty. -/
  | broadcast (source result : Shape)
  /-- Axis `i` of the result is axis `order[i]` of the source. -/
  | transpose (result : Shape) (order : List Nat)
  /-- One half of `tt.split`, which drops a last axis of extent 2. -/
  | half (second : Bool)

/-- `size` bytes at each of the `pointers` whose `mask` holds. -/
structure Cells where
  shape : Shape
  pointers : Operand
  mask : Operand
  size : Nat

/-- An associative operation, with the bits of its identity. -/
structure Monoid where
  op : Binary
  rounding : Rounding
  identity : Nat

inductive Statement
  /-- The statements of one line of TTIR. -/
  | line (number : Nat) (body : List Statement)
  | pointwise (target : Nat) (operation : Operation)
  /-- Each element is its own number. -/
  | range (target : Nat)
  | rearrange (target : Nat) (source : Operand) (how : Rearrangement)
  /-- `alone` is a hint: each element is to be loaded by one lane only. -/
  | load (target : Nat) (cells : Cells) (other : Operand) (alone : Bool)
  | store (cells : Cells) (value : Operand)
  | atomic (cells : Cells) (op : Binary) (rounding : Rounding) (value : Operand)
  | reduce (target : Nat) (monoid : Monoid) (source : Operand) (shape : Shape) (axis : Nat)
  | scan (target : Nat) (monoid : Monoid) (source : Operand) (shape : Shape) (axis : Nat) (reverse : Bool)
  /-- `c + a b`. The shapes are `[batch, rows, inner]` for `a`, and `[batch, inner, columns]` for `b`. -/
  | dot (target : Nat) (rounding : Rounding) (a b c : Operand) (batch rows inner columns : Nat)
  | barrier
  /-- A promise to the compiler, such as `tl.assume`. It is a fault unless every element of `p` holds. -/
  | promise (p : Operand) (shape : Shape)
  | ifThen (p : Operand) (yes no : List Statement)
  | forLoop (counter : Nat) (type : IntType) (start stop step : Operand) (body : List Statement)
  /-- Runs `before`, and goes on with `after` and from the start again while `p` holds. -/
  | whileLoop (before : List Statement) (p : Operand) (after : List Statement)

/-- A bit of an element's number: one of the lane's number, or a constant. -/
inductive Bit
  | lane (position : Nat)
  | fixed (value : Bool)
  deriving DecidableEq

/-- Which element of a tensor each lane holds: the bits of its number, the highest first. -/
abbrev View := List Bit

structure Program where
  body : List Statement
  /-- A program is a block of `2 ^ laneBits` lanes. -/
  laneBits : Nat
  /-- A hint: the views in which each tensor is kept. In any other view it is undefined. -/
  views : List (List View)

end Kernlark.Triton
