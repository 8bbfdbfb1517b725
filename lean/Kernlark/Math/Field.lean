import Kernlark.Trusted.Exact

/-! # What follows from the laws of `ExpField` -/
namespace Kernlark.ExpField
open Lean.Grind

variable {K : Type} [ExpField K] {a b : K}
attribute [local instance] Ring.intCast Semiring.natCast

theorem exp_zero : exp (0 : K) = 1 := by
  have square := exp_add (0 : K) 0
  have large := add_one_le_exp (0 : K)
  have := Field.mul_inv_cancel (a := exp (0 : K)) (by grind)
  grind

theorem exp_mul_exp_neg (a : K) : exp a * exp (-a) = 1 := by
  rw [← exp_add, AddCommGroup.add_neg_cancel, exp_zero]

theorem exp_pos (a : K) : 0 < exp a := by
  have halves := exp_add (a / 2) (a / 2)
  rw [show a / 2 + a / 2 = a by grind] at halves
  have := OrderedRing.sq_pos (a := exp (a / 2)) (by have := exp_mul_exp_neg (a / 2); grind)
  grind

theorem exp_lt_exp (less : a < b) : exp a < exp b := by
  have product := exp_add a (b - a)
  rw [show a + (b - a) = b by grind] at product
  have := add_one_le_exp (b - a)
  have := OrderedRing.mul_lt_mul_of_pos_left (show 1 < exp (b - a) by grind) (exp_pos a)
  grind

theorem log_exp (a : K) : log (exp a) = a := by
  have := exp_log _ (exp_pos a)
  have := @exp_lt_exp K _ a (log (exp a))
  have := @exp_lt_exp K _ (log (exp a)) a
  grind

theorem log_mul (left : 0 < a) (right : 0 < b) : log (a * b) = log a + log b := by
  rw [← log_exp (log a + log b), exp_add, exp_log a left, exp_log b right]

theorem log_two_ne_zero : log (2 : K) ≠ 0 := by
  have := exp_log (2 : K) (by grind)
  have := exp_zero (K := K)
  grind

theorem log_two_pos : 0 < log (2 : K) := by
  have := exp_log (2 : K) (by grind)
  have := exp_zero (K := K)
  have := @exp_lt_exp K _ (log 2) 0
  have := log_two_ne_zero (K := K)
  grind

theorem sqrt_nonneg (a : K) : 0 ≤ sqrt a := by grind [sqrt, exp_pos]

theorem sqrt_pos (positive : 0 < a) : 0 < sqrt a := by grind [sqrt, exp_pos]

theorem sqrt_mul_self (nonneg : 0 ≤ a) : sqrt a * sqrt a = a := by
  unfold sqrt
  split
  · rw [← exp_add, show log a / 2 + log a / 2 = log a by grind, exp_log a ‹_›]
  · grind

theorem tanh_mul (a : K) : tanh a * (exp (2 * a) + 1) = exp (2 * a) - 1 := by
  rw [show 2 * a = a + a by grind, exp_add, tanh]
  have := exp_mul_exp_neg a
  have := Field.mul_inv_cancel (a := exp a + exp (-a)) (by grind [exp_pos a, exp_pos (-a)])
  grind

theorem add_nonneg (left : 0 ≤ a) (right : 0 ≤ b) : 0 ≤ a + b := by grind

theorem add_pos (left : 0 ≤ a) (right : 0 ≤ b) (either : 0 < a ∨ 0 < b) : 0 < a + b := by
  cases either <;> grind

theorem mul_self_nonneg (a : K) : 0 ≤ a * a := by
  have := OrderedRing.sq_nonneg (a := a)
  grind

theorem ofRat_intCast (n : Int) : (ofRat n : K) = n := (Field.NormNum.intCast_eq n).symm

theorem ofRat_neg (q : Rat) : (ofRat (-q) : K) = -ofRat q := Field.NormNum.ofRat_neg q

theorem ofRat_natCast (n : Nat) : (ofRat n : K) = n := (Field.NormNum.natCast_eq n).symm

theorem ofRat_zero : (ofRat 0 : K) = 0 := (Field.NormNum.ofNat_eq 0).symm

theorem ofRat_one : (ofRat 1 : K) = 1 := (Field.NormNum.ofNat_eq 1).symm

theorem ofRat_fraction (n d : Nat) : (ofRat (n / d) : K) = OfNat.ofNat n / OfNat.ofNat d := by
  rw [Field.NormNum.ofNat_eq n, Field.NormNum.ofNat_eq d]
  exact Field.NormNum.ofRat_div _ _

theorem ofRat_pos {q : Rat} (positive : 0 < q.num) : 0 < (ofRat q : K) := by
  rw [ofRat, Field.div_eq_mul_inv]
  exact OrderedRing.mul_pos (OrderedRing.pos_intCast_of_pos _ positive)
    (Field.IsOrdered.inv_pos_iff.2 (OrderedRing.pos_natCast_of_pos _ q.den_pos))

theorem ofRat_nonneg {q : Rat} (nonneg : 0 ≤ q.num) : 0 ≤ (ofRat q : K) := by
  rw [ofRat, Field.div_eq_mul_inv]
  exact OrderedRing.mul_nonneg (OrderedRing.nonneg_intCast_of_nonneg _ nonneg)
    (Field.IsOrdered.inv_nonneg_iff.2 OrderedRing.natCast_nonneg)

theorem ofRat_le {p q : Rat} (le : 0 ≤ (q - p).num) : (ofRat p : K) ≤ ofRat q := by
  have difference : (ofRat (q - p) : K) = ofRat q - ofRat p := Field.NormNum.ofRat_sub q p
  have := ofRat_nonneg (K := K) le
  grind

end Kernlark.ExpField
