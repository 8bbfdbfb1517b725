import Kernlark.Math.Fold
import Kernlark.Trusted.Ptx
import Kernlark.Trusted.Tensor

/-! # What stages 1 and 2 assume of an arithmetic -/
namespace Kernlark
variable {α : Type}

/-- The operations whose result does not depend on the order of their operands. -/
def Binary.commutes : Binary → Bool
  | add | max | min => true
  | _ => false

def Binary.unitBits : Binary → Nat
  | max => 0xFF800000
  | min => 0x7F800000
  | _ => 0

def Arithmetic.unit (arith : Arithmetic α) (op : Binary) : Option α := arith.literal .f32 op.unitBits

class Arithmetic.Exact (arith : Arithmetic α) : Prop where
  round : ∀ rounding x, arith.round rounding x = x
  zero : arith.literal .f32 0 = some (arith.ofInt 0)
  toNat : ∀ x (n : Nat), arith.toNat x = some n ↔ x = arith.ofInt n
  whole : ∀ x y, arith.unary .whole x = some y → y = x ∧ ∃ n : Nat, n < 2 ^ 31 ∧ x = arith.ofInt n
  compare : ∀ comparison a b, arith.compare comparison (arith.ofInt a) (arith.ofInt b) = comparison.onInts a b
  monoid : ∀ op : Binary, op.commutes = true → IsCommMonoid (arith.apply₂ op) (arith.unit op)

variable {arith : Arithmetic α} [laws : arith.Exact]

theorem Arithmetic.ofInt_inj {a b : Int} (same : arith.ofInt a = arith.ofInt b) : a = b := by
  have mixed := laws.compare .eq a b
  rw [same, laws.compare] at mixed
  simpa [Comparison.onInts] using mixed

@[simp] theorem Value.toScalar_ofScalar (format) (x : Option α) :
    (Value.ofScalar arith format x).toScalar arith format = x := by
  cases x with
  | none => rfl
  | some x =>
    cases encoded : format.encode arith x with
    | none => simp [ofScalar, toScalar, encoded]
    | some n =>
      simp only [ofScalar, encoded, Option.elim, toScalar]
      obtain ⟨type, integer, found⟩ := Option.bind_eq_some_iff.1 encoded
      obtain ⟨natural, fits⟩ := Option.filter_eq_some_iff.1 found
      simp [integer, of_decide_eq_true fits, (laws.toNat ..).1 natural]

@[simp] theorem Value.toScalar_rounded (rounding : Rounding) (x : Option α) :
    (Value.rounded arith rounding x).toScalar arith rounding.format = x := by
  cases x <;> simp [rounded, laws.round]

/-- A cell of an integer format that holds a small enough natural number has its bits. -/
theorem Value.bits_of_natural {value : Value α} {format : Format} {type : IntType} {n : Nat}
    (integer : format.integer = some type) (holds : value.toScalar arith format = some (arith.ofInt n))
    (fits : type.read n = n) : ∃ m, value = .bits m ∧ type.read m = n := by
  cases value with
  | bits m => exact ⟨m, rfl, Arithmetic.ofInt_inj (arith := arith) (by simpa [toScalar, integer] using holds)⟩
  | scalar own x =>
    obtain ⟨⟨_, abstract⟩, ⟨⟩⟩ := Option.ite_none_right_eq_some.1 holds
    simp [Format.encode, integer, (laws.toNat _ n).2 rfl, fits] at abstract
  | _ => cases holds

end Kernlark
