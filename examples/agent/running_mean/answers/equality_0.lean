import Kernlark.Goals

-- equality_0: show that output equals the reference's.
--
--   kernel.cu:10   out[row] = mean;
--
-- The reference is on the left of `⊑` and the solution on its right.
-- `a ⊑ b` says that `a` is undefined, or else `b` equals it.
-- `input_x` is an input of shape [1024, 8192], by flat index.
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
--   real_sum : (fold (· + ·) (real start) n fun i => real (f i)) = real (fold (· + ·) start n f)
--   sum_add : (fold (· + ·) 0 n fun i => f i + g i) = fold (· + ·) 0 n f + fold (· + ·) 0 n g
--   sum_mul : (fold (· + ·) 0 n fun i => c * f i) = c * fold (· + ·) 0 n f
--   real_div (nonzero : b ≠ 0) : real a / real b = real (a / b)

open Kernlark Kernlark.Goals Lean.Grind

theorem sum_start {K : Type} [ExpField K] (start : K) (n : Int) (nonneg : 0 ≤ n) (f : Int → K) :
    fold (· + ·) start n f = start + fold (· + ·) 0 n f := by
  induction n, nonneg using turn_induction with
  | start => simp; grind
  | step n nonneg earlier => rw [fold_succ nonneg, fold_succ nonneg, earlier]; grind

theorem sum_rotate {K : Type} [ExpField K] (skew rest : Int) (early : 0 ≤ skew) (late : 0 ≤ rest) (f : Int → K) :
    (fold (· + ·) 0 (skew + rest) fun i => f ((i + skew) % (skew + rest))) = fold (· + ·) 0 (skew + rest) f := by
  have before : (fold (· + ·) 0 rest fun i => f ((i + skew) % (skew + rest))) = fold (· + ·) 0 rest fun i => f (skew + i) :=
    fold_congr fun i _ _ => by rw [Int.emod_eq_of_lt (by omega) (by omega), Int.add_comm]
  have after : (fold (· + ·) 0 skew fun i => f ((rest + i + skew) % (skew + rest))) = fold (· + ·) 0 skew f :=
    fold_congr fun i _ _ => by
      rw [show rest + i + skew = i + (skew + rest) by omega, Int.add_emod_right, Int.emod_eq_of_lt (by omega) (by omega)]
  rw [fold_split (f := f) early late, sum_start _ rest late]
  conv => lhs; arg 3; rw [Int.add_comm]
  rw [fold_split late early, sum_start _ skew early, before, after]
  grind

theorem goal
    {K : Type} [ExpField K]
    (input_x : Int → K)
    (cell : Int)
    (fact1 : 0 ≤ cell ∧ cell < 1024) :
    (fold (· + ·) (real 0) 8192 fun i => real (input_x (cell * 8192 + i))) / real 8192
      ⊑ (fold (· + ·) (real 0) 8192 fun i => real (input_x (cell * 8192 + (i + cell % 128) % 8192)))
        / real 8192 := by
  have rotated := sum_rotate (cell % 128) (8192 - cell % 128) (by omega) (by omega) fun i => input_x (cell * 8192 + i)
  rw [show cell % 128 + (8192 - cell % 128) = 8192 by omega] at rotated
  simp only [real_sum, rotated]
  exact refines_refl _
