import Kernlark.Logic.Laws
import Kernlark.Math.Scalar

/-! # Exact arithmetic has the laws that stages 1 and 2 assume -/
namespace Kernlark
open Lean.Grind
variable {K : Type} [ExpField K]
attribute [local instance] Ring.intCast Semiring.natCast

theorem ExpField.intCast_le {a b : Int} : (a : K) ≤ (b : K) ↔ a ≤ b :=
  ⟨OrderedRing.le_of_intCast_le_intCast a b, fun le => by
    have := OrderedRing.nonneg_intCast_of_nonneg (R := K) (b - a) (by omega)
    rw [Ring.intCast_sub] at this
    generalize (a : K) = x, (b : K) = y at *
    grind⟩

theorem ExpField.intCast_inj {a b : Int} : (a : K) = (b : K) ↔ a = b := by
  have := intCast_le (K := K) (a := a) (b := b); have := intCast_le (K := K) (a := b) (b := a)
  refine ⟨fun same => ?_, congrArg _⟩
  simp only [same, Std.le_refl, true_iff] at *; omega

theorem Extended.toNat_eq_some {a : Extended K} {n : Nat} : a.toNat = some n ↔ a = finite ((n : Int) : K) := by
  have cast (m : Nat) : (m : K) = ((m : Int) : K) := (Ring.intCast_natCast m).symm
  unfold toNat; split
  next natural =>
    have chosen := natural.choose_spec
    generalize natural.choose = m at chosen
    simp only [chosen, cast, finite.injEq, ExpField.intCast_inj, Option.some.injEq, Int.natCast_inj]
  next other => exact iff_of_false (by simp) fun same => other ⟨n, by rw [same, cast]⟩

theorem exact_laws {readings : List Reading} (zero : Format.f32.read readings 0 = .number 0) :
    (exact K readings).Exact := by
  have zero : (exact K readings).literal .f32 0 = some (.finite 0) := by
    simp [exact, zero, Extended.ofLiteral, ExpField.ofRat_zero]
  have applies (op) : (exact K readings).apply₂ op = op.apply := by funext a b; cases a <;> cases b <;> rfl
  refine ⟨fun _ _ => rfl, by rw [zero, ← Ring.intCast_zero]; rfl, fun _ _ => Extended.toNat_eq_some, ?_, ?_, ?_⟩
  · intro x y whole
    obtain ⟨small, ⟨⟩⟩ := Option.ite_none_right_eq_some.1 whole
    obtain ⟨n, natural, small⟩ := (Option.any_eq_true ..).1 small
    exact ⟨rfl, n, of_decide_eq_true small, Extended.toNat_eq_some.1 natural⟩
  · intro comparison a b
    cases comparison <;>
      simp [exact, Extended.compare, Comparison.onInts, Extended.le, ExpField.intCast_le, ExpField.intCast_inj,
        ← Int.not_le]
  · intro op commutes
    rw [applies]
    cases op <;> cases commutes
    · rw [Arithmetic.unit, Binary.unitBits, zero]; exact add_monoid; all_goals simp
    · exact min_monoid
    · exact max_monoid

end Kernlark
