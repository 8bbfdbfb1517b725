import Kernlark.Goals

-- equality_0: show that output equals the reference's.
--
--   kernel.cu:3   out[i] = fabsf(x[i] * y[i]);
--
-- The reference is on the left of `=` and the solution on its right.
-- The arithmetic is IEEE-754, as in Trusted/Float32/Ieee.lean. `none` is a NaN.
-- Each operation rounds. `a - -b` is the sum of two floats, and `+` a sum whose order is free.
-- cvc5 finds no input that gives other values in the cells tried. That is no proof.
-- `input_x` is an input of shape [1048576], by flat index.
-- `input_y` is an input of shape [1048576], by flat index.
--
-- Replace `sorry` with a proof. Lemmas of your own may go before the theorem.
-- Core Lean has tactics such as `simp`, `grind` and `omega`. These lemmas may help:
--   Float32.some_sub : some a - some b = rounded (a.add b.neg)
--   Float32.some_mul : some a * some b = rounded (a.mul b)
--   Float32.some_choice (comparison) : choice comparison (some a) (some b) yes no
--     = if Number.compare comparison a b then yes else no
--   Number.round_neg (a : Number) : a.neg.round precision = (a.round precision).neg

open Kernlark Kernlark.Float32 Kernlark.Ieee Kernlark.Single

theorem round_nonneg {size r : Rat} (nonneg : 0 ≤ size) (found : (Precision.of .f32).round size = some r) :
    0 ≤ r := by
  simp only [Precision.round, Option.ite_none_right_eq_some, Option.some.injEq] at found
  generalize (Precision.of .f32).exponent size - (Precision.of .f32).fractionBits = e at found
  have unit : (0 : Rat) < 2 ^ e := Rat.zpow_pos (by decide)
  have units : 0 ≤ (size / 2 ^ e).floor :=
    Rat.le_floor_iff.2 (Rat.mul_nonneg nonneg (Rat.le_of_lt (Rat.inv_pos.2 unit)))
  rw [← found.2]
  exact Rat.mul_nonneg (Rat.intCast_nonneg.2 (by split <;> omega)) (Rat.le_of_lt unit)

theorem size_nonneg {a : Number} {q} (found : a.size = some q) : 0 ≤ q := by cases a <;> grind [Number.size]

theorem abs_signed (sign) {size : Option Rat} (nonneg : ∀ q, size = some q → 0 ≤ q) :
    (Number.signed sign size).abs = Number.signed false size := by
  cases sign <;> cases size <;> simp [Number.signed, Number.abs] <;> grind [Number.negative, Number.neg]

theorem abs_round (a : Number) : (a.round (.of .f32)).abs = a.abs.round (.of .f32) := by
  have : a.abs.negative = false ∧ a.abs.size = a.size := by unfold Number.abs; split <;> simp_all
  rw [Number.round, Number.round, this.1, this.2]
  refine abs_signed _ fun r found => ?_
  obtain ⟨q, size, found⟩ := Option.bind_eq_some_iff.1 found
  exact round_nonneg (size_nonneg size) found

theorem abs_mul (a b : Number) : a.abs.mul b.abs = (a.mul b).map Number.abs := by
  have parts (a : Number) : a.abs.negative = false ∧ a.abs.size = a.size := by
    unfold Number.abs; split <;> simp_all
  simp only [Number.mul, parts]
  cases left : a.size <;> cases right : b.size <;> simp [abs_signed]
  case some.some =>
    exact (abs_signed _ (by simpa using Rat.mul_nonneg (size_nonneg left) (size_nonneg right))).symm
  all_goals split <;> simp [abs_signed]

theorem goal
    [Maths]
    (input_x : Int → Option Number)
    (input_y : Int → Option Number)
    (input_x_finite : ∀ i, ∃ x, input_x i = some x ∧ IsFloat32 x)
    (input_y_finite : ∀ i, ∃ x, input_y i = some x ∧ IsFloat32 x)
    (cell : Int)
    (fact1 : 0 ≤ cell ∧ cell < 1048576) :
    (call .abs (input_x cell) * call .abs (input_y cell) : Option Number)
      = call .abs (input_x cell * input_y cell) := by
  obtain ⟨x, hx, _⟩ := input_x_finite cell
  obtain ⟨y, hy, _⟩ := input_y_finite cell
  simp [hx, hy, abs_mul]
  cases x.mul y <;> simp [rounded, abs_round]
