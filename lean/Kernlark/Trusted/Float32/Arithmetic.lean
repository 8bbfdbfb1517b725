import Kernlark.Trusted.Float32.Ieee
import Kernlark.Trusted.Tensor

/-!
# Float32 as an arithmetic of the machine

Here each operation rounds its own result. So it is right only for a task in which every instruction rounds to float32,
and in which `a + b` is written `a - (-b)`, which has the same bits: `add` is kept for sums whose order is free.
-/
namespace Kernlark.Single
open Ieee

/-- The maths functions. A proof holds whatever they compute. -/
structure Library where
  unary : Unary → Number → Option Number
  pow : Number → Number → Option Number

def rounded (exact : Option Number) : Option Number := exact.map (·.round (.of .f32))

def toNat : Number → Option Nat
  | .finite q => if q = q.num.toNat then some q.num.toNat else none
  | _ => none

def unary (library : Library) (op : Unary) (a : Number) : Option Number :=
  match op with
  | .neg => a.neg
  | .abs => a.abs
  | .recip => rounded a.recip
  | .sqrt => rounded a.sqrt
  | .floor => a.floor
  | .convert => rounded a
  | .whole => if (toNat a).any (· < 2 ^ 31) then a else none
  | _ => library.unary op a

def binary (library : Library) (op : Binary) (a b : Number) : Option Number :=
  match op with
  | .sub => rounded (a.add b.neg)
  | .mul => rounded (a.mul b)
  | .div => rounded (a.mul b.recip)
  | .min => a.min b
  | .max => a.max b
  | .pow => library.pow a b
  -- A free sum has one value only if it has one term.
  | .add => if a = .finite 0 then b else if b = .finite 0 then a else none

/-- A NaN is undefined here, so the machine knows nothing of what follows from one. -/
def float32 (library : Library) : Arithmetic Number where
  literal format bits := if format = .f32 then Number.ofBits .f32 bits else none
  ofInt n := .finite n
  toNat := toNat
  unary := unary library
  binary := binary library
  compare := Number.compare
  round _ x := x

/-- The same with NaN as a value, which every operation passes on. On the GPU, `max`, `min` and `pow` do not. -/
def withNaN {α : Type} (arith : Arithmetic α) : Arithmetic (Option α) where
  literal format bits := if format = .f32 then some (arith.literal format bits) else none
  ofInt n := some (arith.ofInt n)
  toNat a := a.bind arith.toNat
  unary op a := if op = .whole then (arith.apply₁ op a).map some else some (arith.apply₁ op a)
  binary op a b := some (arith.apply₂ op a b)
  compare comparison a b := (arith.test comparison a b).getD false
  round _ x := x

def ifFinite (a : Option Number) : Option Number := a.filter (·.size.isSome)

/-- The value of a term of literals and IEEE's own operations, if each of those gives a finite number. -/
def constant : Term → Option Number
  | .literal .f32 bits => Number.ofBits .f32 bits
  | .ofIndex (.num n) => some (.finite (n : Int))
  | .unary op a => if op = .whole then none else (constant a).bind fun a => ifFinite (unary noLibrary op a)
  | .binary op a b =>
    if op = .add then none else (constant a).bind fun a => (constant b).bind (ifFinite <| binary noLibrary op a ·)
  | _ => none
where noLibrary : Library := ⟨fun _ _ => none, fun _ _ => none⟩

end Kernlark.Single
