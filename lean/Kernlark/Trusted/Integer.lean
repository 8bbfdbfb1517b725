import Kernlark.Trusted.Value

/-!
# Integer instructions

An instruction reads its operands as signed or unsigned numbers, computes without bounds, and
keeps the low bits of the result.
-/
namespace Kernlark

def wrap (bits : Nat) (z : Int) : Nat := (z % (2 ^ bits : Nat)).toNat

inductive IntOp | add | sub | mul | mulHigh | div | rem | min | max | shl | shr | and | or | xor
  deriving DecidableEq

/-- PTX leaves a division by zero, and the sign of a negative operand's remainder, to the hardware.
Its compiler uses `rem` for C's `%`, so `rem` truncates as `div` does. -/
def IntOp.apply (op : IntOp) (type : IntType) (m n : Nat) : Option Int :=
  let a := type.read m
  let b := type.read n
  -- A shift amount is an unsigned 32-bit number at every type, and is clamped to the width.
  let scale : Int := (2 ^ Nat.min (n % 2 ^ 32) type.bits : Nat)
  match op with
  | add => some (a + b)
  | sub => some (a - b)
  | mul => some (a * b)
  | mulHigh => some (a * b / (2 ^ type.bits : Nat))
  | div => if b = 0 then none else some (a.tdiv b)
  | rem => if b = 0 then none else some (a.tmod b)
  | min => some (Min.min a b)
  | max => some (Max.max a b)
  | shl => some (a * scale)
  | shr => some (a / scale)
  | and => some (type.read (m &&& n))
  | or => some (type.read (m ||| n))
  | xor => some (type.read (m ^^^ n))

variable {α : Type}

/-- A pointer can be moved, at its own width. -/
def movePointer (type : IntType) (resultBits : Nat) (region : Region) (offset : Int) : Value α :=
  if type.bits = region.space.pointerBits ∧ resultBits = type.bits
  then .pointer region (wrap resultBits offset) else .undefined

/-- Of a pointer's bits only the lowest eight are known: CUDA places a buffer at a multiple of 256. -/
def maskPointer (type : IntType) (resultBits : Nat) (region : Region) (offset mask : Nat) : Value α :=
  if region.space = .global ∧ type.bits = 64 ∧ mask < 256
  then .bits (wrap resultBits (offset &&& mask : Nat)) else .undefined

def IntOp.eval (op : IntOp) (type : IntType) (resultBits : Nat) : Value α → Value α → Value α
  | .bits m, .bits n => (op.apply type m n).elim .undefined fun z => .bits (wrap resultBits z)
  | .pointer region offset, .bits n =>
    if op = add then movePointer type resultBits region (offset + n)
    else if op = sub then movePointer type resultBits region (offset - n)
    else if op = and then maskPointer type resultBits region offset n
    else .undefined
  | .bits n, .pointer region offset =>
    if op = add then movePointer type resultBits region (offset + n)
    else if op = and then maskPointer type resultBits region offset n
    else .undefined
  | _, _ => .undefined

def Comparison.onInts : Comparison → Int → Int → Bool
  | eq, a, b => a = b
  | lt, a, b => a < b
  | le, a, b => a ≤ b

/-- A pointer at or after the start of a buffer is not null: addresses are below `2 ^ 63`. -/
def Comparison.eval (comparison : Comparison) (type : IntType) : Value α → Value α → Option Bool
  | .bits m, .bits n => comparison.onInts (type.read m) (type.read n)
  | .pointer ⟨.global, _⟩ offset, .bits 0 =>
    if comparison = eq ∧ type.bits = 64 ∧ offset % 2 ^ 64 < 2 ^ 63 then some false else none
  | _, _ => none

end Kernlark
