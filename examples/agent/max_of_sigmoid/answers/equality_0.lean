import Kernlark.Goals

-- equality_0: show that output equals the reference's.
--
--   kernel.cu:8   out[row] = 1.0f / (1.0f + expf(-best));
--
-- The reference is on the left of `⊑` and the solution on its right.
-- `a ⊑ b` says that `a` is undefined, or else `b` equals it.
-- `input_x` is an input of shape [4096, 1000], by flat index.
--
-- Replace `sorry` with a proof. Lemmas of your own may go before the theorem.
-- Core Lean has tactics such as `simp`, `grind` and `omega`. These lemmas may help:
--   real_refines : real a ⊑ s ↔ s = real a
--   fold_succ (nonneg : 0 ≤ n) : fold op start (n + 1) f = op (fold op start n f) (f n)
--   fold_congr (same : ∀ i, 0 ≤ i → i < n → f i = g i) : fold op start n f = fold op start n g
--   fold_split (left : 0 ≤ m) (right : 0 ≤ n) : fold op start (m
--     + n) f = fold op (fold op start m f) n fun i => f (m + i)
--   fold_map (h : β → γ) (op' : γ → γ → γ) (respects : ∀ a b, op' (h a) (h b) = h (op a b)) :
--     (fold op' (h start) n fun i => h (f i)) = h (fold op start n f)
--   fold_maximum (some : 0 < n) (f : Int → K) : ∃ k, 0 ≤ k ∧ k < n
--     ∧ (fold maximum negInf n fun i => real (f i)) = real (f k) ∧ ∀ i, 0 ≤ i → i < n → f i ≤ f k
--   real_div (nonzero : b ≠ 0) : real a / real b = real (a / b)
--   ExpField.exp_pos (a : K) : 0 < exp a
--   exp_le_exp (le : a ≤ b) : ExpField.exp a ≤ ExpField.exp b
--   real_recip (nonzero : a ≠ 0) : recip (real a) = real a⁻¹
--   inv_le_inv (positive : 0 < a) (le : a ≤ b) : b⁻¹ ≤ a⁻¹

open Kernlark Kernlark.Goals Lean.Grind

theorem sigmoid_mono {K : Type} [ExpField K] {a b : K} (le : a ≤ b) :
    1 / (1 + ExpField.exp (-a)) ≤ 1 / (1 + ExpField.exp (-b)) := by
  have falls := exp_le_exp (show -b ≤ -a by grind)
  have positive := ExpField.exp_pos (-b)
  simp only [Field.div_eq_mul_inv, Semiring.one_mul]
  exact inv_le_inv (by grind) (by grind)

theorem goal
    {K : Type} [ExpField K]
    (input_x : Int → K)
    (cell : Int)
    (fact1 : 0 ≤ cell ∧ cell < 4096) :
    (fold maximum negInf 1000 fun i => real 1 / (real 1 + exp (-real (input_x (cell * 1000 + i)))))
      ⊑ recip (exp (-(fold maximum negInf 1000 fun i => real (input_x (cell * 1000 + i)))) + real 1) := by
  have nonzero (a : K) : 1 + ExpField.exp a ≠ 0 ∧ ExpField.exp a + 1 ≠ 0 := by grind [ExpField.exp_pos a]
  obtain ⟨k, kLow, kHigh, bestInput, others⟩ :=
    fold_maximum (n := 1000) (by omega) fun i => input_x (cell * 1000 + i)
  obtain ⟨m, mLow, mHigh, bestScore, scores⟩ :=
    fold_maximum (n := 1000) (by omega) fun i => 1 / (1 + ExpField.exp (-input_x (cell * 1000 + i)))
  simp [nonzero, bestInput, bestScore]
  rw [Std.le_antisymm (sigmoid_mono (others m mLow mHigh)) (scores k kLow kHigh)]
  rw [Field.div_eq_mul_inv, Semiring.one_mul, Semiring.add_comm]
