import Kernlark.Trusted.Float32.Ieee

/-! # The GPU's float instructions, on bit patterns. Lean's kernel evaluates them all. -/
namespace Kernlark.Ieee
open Number

/-- The pattern of a number that the format holds. The one NaN has all its bits set but the sign, as on the GPU. -/
def toBits (format : Format) : Option Number → Nat
  | none => format.signBit - 1
  | some a =>
    let precision := Precision.of format
    let pattern (size : Rat) :=
      let exponent := precision.exponent size
      ((exponent + precision.bias - 1) * 2 ^ format.fractionBits
        + (size / 2 ^ (exponent - format.fractionBits)).floor).toNat
    a.negative.toNat * format.signBit + a.size.elim format.infinityBits fun size => if size = 0 then 0 else pattern size

/-- A subnormal number becomes the zero of its sign. -/
def Number.flush (precision : Precision) (a : Number) : Number :=
  if a.size.any (· < 2 ^ (1 - precision.bias)) then signed a.negative (some 0) else a

inductive Opcode | add | sub | mul | div | fma | sqrt | min | max | neg | abs | floor

/-- `min` and `max` drop a NaN, unless both operands are one. -/
def Opcode.exact : Opcode → List (Option Number) → Option Number
  | add, [some a, some b] => a.add b
  | sub, [some a, some b] => a.add b.neg
  | mul, [some a, some b] => a.mul b
  | div, [some a, some b] => a.mul b.recip
  | fma, [some a, some b, some c] => (a.mul b).bind (·.add c)
  | sqrt, [some a] => a.sqrt
  | min, [a, b] => a.merge Number.min b
  | max, [a, b] => a.merge Number.max b
  | neg, [some a] => a.neg
  | abs, [some a] => a.abs
  | floor, [some a] => a.floor
  | _, _ => none

/-- With `ftz`, the operands and the rounded result are flushed. -/
def Opcode.run (opcode : Opcode) (format : Format) (operands : List Nat) (ftz := false) : Nat :=
  let flush := if ftz then Number.flush (.of format) else id
  toBits format <| (opcode.exact (operands.map fun bits => (ofBits format bits).map flush)).map
    fun exact => flush (exact.round (.of format))

def convert (source target : Format) (bits : Nat) : Nat :=
  toBits target ((ofBits source bits).map (·.round (.of target)))

/-- A tf32 is held as a float32. `cvt.rna` takes ties away from zero, and `cvt.rn` to even. -/
def toTf32 (bits : Nat) (away : Bool) : Nat := toBits .f32 ((ofBits .f32 bits).map (·.round ⟨10, 8⟩ away))

/-- An ordered comparison, which is false of a NaN. -/
def test (comparison : Comparison) (format : Format) (a b : Nat) : Bool :=
  (ofBits format a).any fun a => (ofBits format b).any (a.compare comparison)

theorem fma_rounds_once : Opcode.fma.run .f32 [0x3F800001, 0x3F800001, 0xBF800002] = 0x28800000
    ∧ Opcode.add.run .f32 [Opcode.mul.run .f32 [0x3F800001, 0x3F800001], 0xBF800002] = 0 := by decide +kernel

theorem a_third_of_five_is_no_product : Opcode.div.run .f32 [0x40A00000, 0x40400000]
    ≠ Opcode.mul.run .f32 [0x40A00000, Opcode.div.run .f32 [0x3F800000, 0x40400000]] := by decide +kernel

theorem root_of_two : Opcode.sqrt.run .f32 [0x40000000] = 0x3FB504F3 := by decide +kernel

theorem a_third_in_short_formats : convert .f32 .f16 0x3EAAAAAB = 0x3555 ∧ convert .f32 .bf16 0x3EAAAAAB = 0x3EAB
    ∧ toTf32 0x3EAAAAAB true = 0x3EAAA000 := by decide +kernel

end Kernlark.Ieee
