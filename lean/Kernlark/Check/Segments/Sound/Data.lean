import Kernlark.Check.Segments.Sound.Describes
import Kernlark.Logic.Monotone

/-! # Integers that are data -/
namespace Kernlark
variable {α : Type} {arith : Arithmetic α} [laws : arith.Exact] {arrays : Arrays α} {env : List Int} {value : Value α}
  {format : Format} {type : IntType} {term : Term}

local notation:50 a:51 " ~ " v:51 => Sym.Describes arith arrays env a v

theorem Value.hasBits_of_natural {n : Nat} (integer : format.integer = some type)
    (holds : value.toScalar arith format = some (arith.ofInt n)) (small : 2 * n < 2 ^ type.bits) :
    value.HasBits type.bits n := by
  obtain ⟨m, rfl, read⟩ := bits_of_natural integer holds (IntType.read_small .refl small)
  exact ⟨m, rfl, read ▸ (SameBits.read type).symm⟩

theorem Term.natural_of_whole {x} (defined : (unary .whole term).eval arith arrays env = some x) :
    ∃ n : Nat, n < 2 ^ 31 ∧ x = arith.ofInt n ∧ term.eval arith arrays env = some (arith.ofInt n) := by
  obtain ⟨y, operand, whole⟩ := Option.bind_eq_some_iff.1 defined
  obtain ⟨rfl, n, small, rfl⟩ := laws.whole _ _ whole
  exact ⟨n, small, rfl, operand⟩

theorem Sym.Describes.natural {x} (describes : .scalar format term ~ value)
    (defined : ((scalar format term).convert type).eval arith arrays env = some x) :
    ∃ m n : Nat, value = .bits m ∧ type.read m = n ∧ n < 2 ^ 31 ∧ x = arith.ofInt n := by
  unfold Sym.convert at defined; split at defined
  case isFalse => cases defined
  next widths =>
  obtain ⟨own, integer, narrower⟩ := (Option.any_eq_true ..).1 widths.2
  have narrower := of_decide_eq_true narrower
  obtain ⟨n, small, rfl, operand⟩ := Term.natural_of_whole defined
  have := Nat.pow_le_pow_right (n := 2) (by decide) widths.1
  have := Nat.pow_le_pow_right (n := 2) (by decide) narrower
  obtain ⟨m, rfl, same⟩ := Value.hasBits_of_natural integer (describes _ operand) (by omega)
  exact ⟨m, n, rfl, IntType.read_small (same.fewer narrower) (by omega), small, rfl⟩

theorem Sym.Describes.convert {a} (describes : a ~ value) (type) :
    (a.convert type).eval arith arrays env ⊑ value.converted arith type := by
  induction a with
  | scalar format term =>
    intro x defined
    obtain ⟨m, n, rfl, read, _, rfl⟩ := describes.natural defined
    simp [Value.converted, read]
  | choice p yes no ihYes ihNo => exact Test.select_refines (ihYes ∘ describes.1) (ihNo ∘ describes.2)
  | _ => exact describes.indexTerm type

theorem Sym.Describes.resize {resultBits} (describes : .scalar format term ~ value) :
    .resize type resultBits format term ~ IntOp.add.eval type resultBits value (.bits 0) := by
  unfold Sym.resize; split
  case isFalse => trivial
  next widths =>
  intro x defined
  obtain ⟨m, n, rfl, read, small, rfl⟩ := describes.natural defined
  have zero : type.read 0 = 0 := IntType.read_small .refl (Nat.two_pow_pos _)
  have kept (signed) : IntType.read ⟨resultBits, signed⟩ (wrap resultBits n) = n :=
    IntType.read_small SameBits.wrap (by obtain rfl | rfl := widths <;> dsimp only <;> omega)
  simp only [IntOp.eval, IntOp.apply, read, zero, Int.add_zero, Option.elim]
  obtain rfl | rfl := widths <;> simp [Value.toScalar, Format.integer, kept]

theorem Comparison.onData_sound {a b other} (comparison : Comparison) (first : a ~ value) (second : b ~ other) :
    (Test.compare comparison (a.convert type) (b.convert type)).eval arith arrays env ⊑
      comparison.eval type value other := by
  refine ((first.convert type).compared (second.convert type) comparison).trans ?_
  cases value <;> cases other <;> simp [Value.converted, Arithmetic.test, laws.compare, eval]

end Kernlark
