import Kernlark.Goals

-- equality_0: show that output equals the reference's.
--
--   kernel.cu:3   out[i] = 2.0f * tanhf(x[i]) + 1.0f / (1.0f + expf(-x[i]));
--
-- The reference is on the left of `⊑` and the solution on its right.
-- `a ⊑ b` says that `a` is undefined, or else `b` equals it.
-- `input_x` is an input of shape [1048576], by flat index.
--
-- Replace `sorry` with a proof. Lemmas of your own may go before the theorem.
-- Core Lean has tactics such as `simp`, `grind` and `omega`. These lemmas may help:
--   real_refines : real a ⊑ s ↔ s = real a
--   real_div (nonzero : b ≠ 0) : real a / real b = real (a / b)
--   ExpField.exp_pos (a : K) : 0 < exp a
--   exp_le_exp (le : a ≤ b) : ExpField.exp a ≤ ExpField.exp b
--   real_recip (nonzero : a ≠ 0) : recip (real a) = real a⁻¹
--   inv_le_inv (positive : 0 < a) (le : a ≤ b) : b⁻¹ ≤ a⁻¹
--   tanh_bounds (a : K) : -1 < ExpField.tanh a ∧ ExpField.tanh a < 1
--   ExpField.tanh_mul (a : K) : tanh a * (exp (2 * a) + 1) = exp (2 * a) - 1

open Kernlark Kernlark.Goals Lean.Grind

theorem goal
    {K : Type} [ExpField K]
    (input_x : Int → K)
    (cell : Int)
    (fact1 : 0 ≤ cell ∧ cell < 1048576) :
    minimum (maximum (tanh (real (input_x cell)) * real 2
      + real 1 / (real 1 + exp (-real (input_x cell)))) (real (-2))) (real 3)
      ⊑ tanh (real (input_x cell)) * real 2 + recip (exp (-real (input_x cell)) + real 1) := by
  have positive := ExpField.exp_pos (-input_x cell)
  have := tanh_bounds (input_x cell)
  have nonzero : 1 + ExpField.exp (-input_x cell) ≠ 0 := by grind
  have commuted : ExpField.exp (-input_x cell) + 1 ≠ 0 := by grind
  simp [nonzero, commuted]
  rw [Semiring.add_comm 1, Field.div_eq_mul_inv, Semiring.one_mul]
  -- The sigmoid lies between 0 and 1.
  have cancel := Field.mul_inv_cancel commuted
  have above := Field.IsOrdered.inv_pos_iff.2 (show 0 < ExpField.exp (-input_x cell) + 1 by grind)
  have rest := OrderedRing.mul_pos positive above
  generalize (ExpField.exp (-input_x cell) + 1)⁻¹ = sigmoid at *
  have : sigmoid < 1 := by grind
  grind
