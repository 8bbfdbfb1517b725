import Kernlark.Math.Scalar

/-! # Products of exact scalars -/
namespace Kernlark
open Lean.Grind Extended

variable {K : Type} [ExpField K]

private theorem mul_sign {x y : K} (left : x ≠ 0) (right : y ≠ 0) :
    x * y ≠ 0 ∧ (x * y ≤ 0 ↔ ¬ (x ≤ 0 ↔ y ≤ 0)) := by
  have positive {a b : K} : 0 < a → 0 < b → 0 < a * b := OrderedRing.mul_pos
  have := @positive x y
  have := @positive (-x) y
  have := @positive x (-y)
  have := @positive (-x) (-y)
  simp only [Ring.neg_mul, Ring.mul_neg] at *
  generalize x * y = z at *
  grind

private theorem mul_comm (a b : Scalar K) : Binary.mul.apply a b = Binary.mul.apply b a := by
  rcases a with _ | a | _ | _ <;> rcases b with _ | b | _ | _ <;> try rfl
  · exact congrArg (some ∘ finite) (CommSemiring.mul_comm a b)
  iterate 2 by_cases a = 0 <;> by_cases a ≤ 0 <;> simp [binary, mul, le, *]
  · by_cases b = 0 <;> by_cases b ≤ 0 <;> simp [binary, mul, le, *]
  · simp [binary, mul, le]
  · by_cases b = 0 <;> by_cases b ≤ 0 <;> simp [binary, mul, le, *]
  · simp [binary, mul, le]

theorem mul_monoid : IsCommMonoid Binary.mul.apply (some (finite (1 : K))) where
  comm := mul_comm
  op_unit := by rintro (_ | a) <;> simp [binary, Extended.mul_one]
  assoc := by
    have infinite (x y : K) {c : Extended K} (isInfinite : c = posInf ∨ c = negInf) :
        Binary.mul.apply (some (finite (x * y))) (some c)
          = Binary.mul.apply (some (finite x)) (Binary.mul.apply (some (finite y)) (some c)) := by
      by_cases left : x = 0
      · by_cases y = 0 <;> by_cases y ≤ 0 <;> rcases isInfinite with rfl | rfl <;>
          simp [binary, mul, le, Semiring.zero_mul, *]
      by_cases right : y = 0
      · rcases isInfinite with rfl | rfl <;> simp [binary, mul, Semiring.mul_zero, right]
      obtain ⟨nonzero, sign⟩ := mul_sign left right
      by_cases x ≤ 0 <;> by_cases y ≤ 0 <;> rcases isInfinite with rfl | rfl <;> simp [binary, mul, le, *]
    have finites (x y : K) : Binary.mul.apply (some (finite x)) (some (finite y)) = some (finite (x * y)) := rfl
    rintro (_ | a) (_ | b) (_ | c) <;> try simp only [Binary.apply_none_left, Binary.apply_none_right]
    have kinds (a : Extended K) : (∃ x, a = finite x) ∨ (a = posInf ∨ a = negInf) := by cases a <;> simp
    obtain ⟨x, rfl⟩ | first := kinds a <;> obtain ⟨y, rfl⟩ | second := kinds b <;> obtain ⟨z, rfl⟩ | third := kinds c
    · simp only [finites, Semiring.mul_assoc]
    · exact infinite x y third
    · rw [mul_comm _ (some (finite z)), mul_comm (some b), ← infinite _ _ second, ← infinite _ _ second,
        CommSemiring.mul_comm]
    · by_cases x = 0 <;> by_cases x ≤ 0 <;> rcases second with rfl | rfl <;> rcases third with rfl | rfl <;>
        simp [binary, mul, le, *]
    · rw [mul_comm _ (some (finite z)), mul_comm (some a), mul_comm (some a), ← infinite _ _ first, finites,
        CommSemiring.mul_comm]
    · by_cases y = 0 <;> by_cases y ≤ 0 <;> rcases first with rfl | rfl <;> rcases third with rfl | rfl <;>
        simp [binary, mul, le, *]
    · by_cases z = 0 <;> by_cases z ≤ 0 <;> rcases first with rfl | rfl <;> rcases second with rfl | rfl <;>
        simp [binary, mul, le, *]
    · rcases first with rfl | rfl <;> rcases second with rfl | rfl <;> rcases third with rfl | rfl <;>
        simp [binary, mul, le]

/-- Both sides are undefined for `∞ - ∞`. -/
theorem exp_sub (a b : Scalar K) :
    Unary.exp.apply (Binary.sub.apply a b)
      = Binary.mul.apply (Unary.exp.apply a) (Unary.exp.apply (Unary.neg.apply b)) := by
  have positive (x : K) : ExpField.exp x ≠ 0 ∧ ¬ ExpField.exp x ≤ 0 := by have := ExpField.exp_pos x; grind
  rcases a with _ | a | _ | _ <;> rcases b with _ | b | _ | _ <;>
    simp [binary, unary, mul, add, neg, exp, le, positive, ExpField.exp_add, Semiring.mul_zero, Semiring.zero_mul]

end Kernlark
