import Kernlark.Goals.Notation

/-! # Lemmas that turn a goal about scalars into one about real numbers -/
namespace Kernlark.Goals
open Lean.Grind Classical

variable {K : Type} {a b : K} {s t yes no : Scalar K}

theorem scalar_cases (s : Scalar K) : (∃ x, s = real x) ∨ s = posInf ∨ s = negInf ∨ s = undefined := by
  rcases s with _ | x | _ | _ <;> simp [real, posInf, negInf, undefined]

@[simp] theorem real_inj : real a = real b ↔ a = b := by simp [real]

@[simp] theorem real_refines : real a ⊑ s ↔ s = real a := by simp [Refines, real]

@[simp] theorem negInf_refines : negInf ⊑ s ↔ s = negInf := by simp [Refines, negInf]

@[simp] theorem posInf_refines : posInf ⊑ s ↔ s = posInf := by simp [Refines, posInf]

@[simp] theorem undefined_refines : undefined ⊑ s := nofun

theorem refines_of_eq (same : s = t) : s ⊑ t := same ▸ refines_refl s

@[simp] theorem real_ite {p : Prop} [Decidable p] : (if p then real a else real b) = real (if p then a else b) := by
  split <;> rfl

variable [ExpField K]

@[simp] theorem real_add : real a + real b = real (a + b) := rfl

@[simp] theorem real_mul : real a * real b = real (a * b) := rfl

@[simp] theorem real_neg : -real a = real (-a) := rfl

@[simp] theorem real_sub : real a - real b = real (a - b) := congrArg real (Ring.sub_eq_add_neg a b).symm

@[simp] theorem real_div (nonzero : b ≠ 0) : real a / real b = real (a / b) := by
  show Binary.div.apply _ _ = _
  simp [real, Extended.binary, Extended.div, Extended.recip, Extended.mul, nonzero, Field.div_eq_mul_inv]

@[simp] theorem real_div_zero : real a / real 0 = undefined := by
  show Binary.div.apply _ _ = _
  simp [real, Extended.binary, Extended.div, Extended.recip, undefined]

@[simp] theorem real_recip (nonzero : a ≠ 0) : recip (real a) = real a⁻¹ := by
  simp [recip, real, Extended.unary, Extended.recip, nonzero]

@[simp] theorem real_maximum : maximum (real a) (real b) = real (if a ≤ b then b else a) := by
  simp [maximum, real, Extended.binary]

@[simp] theorem real_minimum : minimum (real a) (real b) = real (if a ≤ b then a else b) := by
  simp [minimum, real, Extended.binary]

@[simp] theorem maximum_negInf : maximum negInf s = s ∧ maximum s negInf = s :=
  ⟨max_monoid.unit_op s, max_monoid.op_unit s⟩

@[simp] theorem minimum_posInf : minimum posInf s = s ∧ minimum s posInf = s :=
  ⟨min_monoid.unit_op s, min_monoid.op_unit s⟩

@[simp] theorem real_abs : abs (real a) = real (if a ≤ -a then -a else a) := by
  simp [abs, real, Extended.unary, Extended.neg]

@[simp] theorem real_exp : exp (real a) = real (ExpField.exp a) := rfl

@[simp] theorem real_exp2 : exp2 (real a) = real (ExpField.exp (a * ExpField.log 2)) := rfl

@[simp] theorem real_expm1 : expm1 (real a) = real (ExpField.exp a + -1) := rfl

@[simp] theorem real_tanh : tanh (real a) = real (ExpField.tanh a) := rfl

@[simp] theorem real_erf : erf (real a) = real (ExpField.erf a) := rfl

@[simp] theorem real_sin : sin (real a) = real (ExpField.sin a) := rfl

@[simp] theorem real_cos : cos (real a) = real (ExpField.cos a) := rfl

@[simp] theorem real_floor : floor (real a) = real (ExpField.floor a) := rfl

@[simp] theorem convert_eq : convert s = s := by cases s <;> rfl

@[simp] theorem real_log (positive : 0 < a) : log (real a) = real (ExpField.log a) := by
  simp [log, real, Extended.unary, Extended.log, positive]

@[simp] theorem real_log_zero : log (real (0 : K)) = negInf := by
  simp [log, real, Extended.unary, Extended.log, negInf, Std.lt_irrefl]

theorem real_log_negative (negative : a < 0) : log (real a) = undefined := by
  simp [log, real, Extended.unary, Extended.log, undefined]; grind

@[simp] theorem real_log1p : log1p (real a) = log (real (a + 1)) := rfl

@[simp] theorem real_log2 : log2 (real a) = log (real a) / real (ExpField.log 2) := by
  show (Extended.log (.finite a)).bind _ = Binary.div.apply (Extended.log (.finite a)) _
  cases Extended.log (.finite a) <;> rfl

@[simp] theorem real_sqrt (nonneg : 0 ≤ a) : sqrt (real a) = real (ExpField.sqrt a) := by
  simp [sqrt, real, Extended.unary, Extended.sqrt, nonneg]

theorem real_sqrt_negative (negative : a < 0) : sqrt (real a) = undefined := by
  simp [sqrt, real, Extended.unary, Extended.sqrt, undefined]; grind

@[simp] theorem rsqrt_eq : rsqrt s = recip (sqrt s) := by cases s <;> rfl

/-- `pow (real a) (real 3)` is `real_pow 3`. -/
theorem real_pow (n : Nat) : pow (real a) (real (OfNat.ofNat n)) = real (a ^ n) := by
  rw [Semiring.ofNat_eq_natCast]
  refine (Extended.pow_natCast _ n).trans ?_
  induction n <;> simp [Extended.powNat, real, Extended.mul, Semiring.pow_zero, Semiring.pow_succ, *]
  exact CommSemiring.mul_comm ..

@[simp] theorem real_ifEq : ifEq (real a) (real b) yes no = if a = b then yes else no := by
  simp [ifEq, real, Comparison.select, Extended.compare]

@[simp] theorem real_ifLe : ifLe (real a) (real b) yes no = if a ≤ b then yes else no := by
  simp [ifLe, real, Comparison.select, Extended.compare, Extended.le]; grind

@[simp] theorem real_ifLt : ifLt (real a) (real b) yes no = if a < b then yes else no := by
  simp [ifLt, real, Comparison.select, Extended.compare, Extended.le]; grind

@[simp] theorem undefined_left :
    undefined + s = undefined ∧ undefined - s = undefined ∧ undefined * s = undefined ∧ undefined / s = undefined :=
  ⟨rfl, rfl, rfl, rfl⟩

@[simp] theorem undefined_right :
    s + undefined = undefined ∧ s - undefined = undefined ∧ s * undefined = undefined ∧ s / undefined = undefined := by
  cases s <;> exact ⟨rfl, rfl, rfl, rfl⟩

theorem exp_le_exp (le : a ≤ b) : ExpField.exp a ≤ ExpField.exp b := by
  have := @ExpField.exp_lt_exp K _ a b
  by_cases a = b <;> grind

theorem inv_le_inv (positive : 0 < a) (le : a ≤ b) : b⁻¹ ≤ a⁻¹ := by
  have inverses := OrderedRing.mul_pos (Field.IsOrdered.inv_pos_iff.2 positive)
    (Field.IsOrdered.inv_pos_iff.2 (Std.lt_of_lt_of_le positive le))
  have scaled := OrderedRing.mul_nonneg (OrderedAdd.sub_nonneg_iff.2 le) (Std.le_of_lt inverses)
  have : a ≠ 0 ∧ b ≠ 0 := by clear inverses scaled; grind
  rw [show (b - a) * (a⁻¹ * b⁻¹) = a⁻¹ - b⁻¹ by clear inverses scaled; grind] at scaled
  exact OrderedAdd.sub_nonneg_iff.1 scaled

theorem tanh_bounds (a : K) : -1 < ExpField.tanh a ∧ ExpField.tanh a < 1 := by
  have product := ExpField.tanh_mul a
  have positive := ExpField.exp_pos (2 * a)
  have below := @OrderedRing.mul_nonneg K _ _ _ _ _ _ (-1 - ExpField.tanh a) (ExpField.exp (2 * a) + 1)
  have above := @OrderedRing.mul_nonneg K _ _ _ _ _ _ (ExpField.tanh a - 1) (ExpField.exp (2 * a) + 1)
  grind

end Kernlark.Goals
