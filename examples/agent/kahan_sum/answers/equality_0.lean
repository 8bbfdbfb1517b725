import Kernlark.Goals

-- equality_0: show that output equals the reference's.
--
--   kernel.cu:5   for (int j = 0; j < columns; ++j) {
--
-- The reference is on the left of `⊑` and the solution on its right.
-- `a ⊑ b` says that `a` is undefined, or else `b` equals it.
-- `input_x` is an input of shape [4096, 1000], by flat index.
-- `carried1 blockX threadX turn` is a value that the loop on line 5 carries.
-- `carried2 blockX threadX turn` is a value that the loop on line 5 carries.
--
-- Replace `sorry` with a proof. Lemmas of your own may go before the theorem.
-- Core Lean has tactics such as `simp`, `grind` and `omega`. These lemmas may help:
--   real_refines : real a ⊑ s ↔ s = real a
--   turn_induction {motive : (n : Int) → 0 ≤ n
--     → Prop} (start : motive 0 (Int.le_refl 0)) (step : ∀ n (nonneg : 0 ≤ n), motive n nonneg
--     → motive (n + 1) (by omega)) (n : Int) (nonneg : 0 ≤ n) : motive n nonneg
--   fold_succ (nonneg : 0 ≤ n) : fold op start (n + 1) f = op (fold op start n f) (f n)
--   fold_congr (same : ∀ i, 0 ≤ i → i < n → f i = g i) : fold op start n f = fold op start n g
--   fold_split (left : 0 ≤ m) (right : 0 ≤ n) : fold op start (m
--     + n) f = fold op (fold op start m f) n fun i => f (m + i)
--   fold_map (h : β → γ) (op' : γ → γ → γ) (respects : ∀ a b, op' (h a) (h b) = h (op a b)) :
--     (fold op' (h start) n fun i => h (f i)) = h (fold op start n f)
--   real_sum : (fold (· + ·) (real start) n fun i => real (f i)) = real (fold (· + ·) start n f)
--   sum_add : (fold (· + ·) 0 n fun i => f i + g i) = fold (· + ·) 0 n f + fold (· + ·) 0 n g
--   sum_mul : (fold (· + ·) 0 n fun i => c * f i) = c * fold (· + ·) 0 n f

open Kernlark Kernlark.Goals Lean.Grind

theorem goal
    {K : Type} [ExpField K]
    (input_x : Int → K)
    (carried1 : Int → Int → Int → Scalar K)
    (carried2 : Int → Int → Int → Scalar K)
    (carried1_start : ∀ blockX threadX : Int, 0 ≤ threadX ∧ threadX < 128 → 0 ≤ blockX ∧ blockX < 32 →
      real 0
      ⊑ carried1 blockX threadX 0)
    (carried1_step : ∀ blockX threadX turn : Int, 0 ≤ threadX ∧ threadX < 128 → 0 ≤ blockX ∧ blockX < 32
      → 0 ≤ turn ∧ turn < 1000 →
      carried2 blockX threadX turn + (real (input_x (blockX * 128000 + threadX * 1000 + turn))
        - carried1 blockX threadX turn) - carried2 blockX threadX turn
        - (real (input_x (blockX * 128000 + threadX * 1000 + turn)) - carried1 blockX threadX turn)
      ⊑ carried1 blockX threadX (turn + 1))
    (carried2_start : ∀ blockX threadX : Int, 0 ≤ threadX ∧ threadX < 128 → 0 ≤ blockX ∧ blockX < 32 →
      real 0
      ⊑ carried2 blockX threadX 0)
    (carried2_step : ∀ blockX threadX turn : Int, 0 ≤ threadX ∧ threadX < 128 → 0 ≤ blockX ∧ blockX < 32
      → 0 ≤ turn ∧ turn < 1000 →
      carried2 blockX threadX turn + (real (input_x (blockX * 128000 + threadX * 1000 + turn))
        - carried1 blockX threadX turn)
      ⊑ carried2 blockX threadX (turn + 1))
    (cell : Int)
    (fact1 : 0 ≤ cell ∧ cell < 4096) :
    (fold (· + ·) (real 0) 1000 fun i => real (input_x (cell * 1000 + i)))
      ⊑ carried2 (cell / 128) (cell % 128) 1000 := by
  have threadRange : 0 ≤ cell % 128 ∧ cell % 128 < 128 := by omega
  have blockRange : 0 ≤ cell / 128 ∧ cell / 128 < 32 := by omega
  -- In exact arithmetic nothing is ever lost.
  have state (turn : Int) (nonneg : 0 ≤ turn) (within : turn ≤ 1000) :
      carried1 (cell / 128) (cell % 128) turn = real 0 ∧
      carried2 (cell / 128) (cell % 128) turn = real (fold (· + ·) 0 turn fun i => input_x (cell * 1000 + i)) := by
    induction turn, nonneg using turn_induction with
    | start =>
      have lost := carried1_start _ _ threadRange blockRange
      have sum := carried2_start _ _ threadRange blockRange
      simp at lost sum
      simp [lost, sum]
    | step turn nonneg earlier =>
      obtain ⟨lost, sum⟩ := earlier (by omega)
      have nextLost := carried1_step _ _ turn threadRange blockRange (by omega)
      have nextSum := carried2_step _ _ turn threadRange blockRange (by omega)
      rw [show cell / 128 * 128000 + cell % 128 * 1000 + turn = cell * 1000 + turn by omega] at nextLost nextSum
      simp [lost, sum] at nextLost nextSum
      simp [nextLost, nextSum, fold_succ nonneg]
      grind
  simp [(state 1000 (by omega) (by omega)).2]
