import Kernlark.Goals

-- equality_0: show that output equals the reference's.
--
--   kernel.cu:10   out[row] = sum + highest;
--
-- The reference is on the left of `=` and the solution on its right.
-- Of the arithmetic, only the `laws` of Trusted/Float32/Laws.lean are known.
-- Each operation rounds. `a - -b` is the sum of two floats, and `+` a sum whose order is free.
-- `float 0xFF800000` is -inf.
-- `input_x` is an input of shape [4096, 1000], by flat index.
--
-- Replace `sorry` with a proof. Lemmas of your own may go before the theorem.
-- Core Lean has tactics such as `simp`, `grind` and `omega`. These lemmas may help:
--   fold_succ (nonneg : 0 ≤ n) : fold op start (n + 1) f = op (fold op start n f) (f n)
--   fold_congr (same : ∀ i, 0 ≤ i → i < n → f i = g i) : fold op start n f = fold op start n g
--   fold_split (left : 0 ≤ m) (right : 0 ≤ n) : fold op start (m + n) f
--     = fold op (fold op start m f) n fun i => f (m + i)
--   Float32.add_comm : a + b = b + a
--   Float32.add_assoc : a + b + c = a + (b + c)
--   Float32.add_zero : a + float 0 = a
--   Float32.mul_comm : a * b = b * a

open Kernlark Kernlark.Float32 Kernlark.Ieee Kernlark.Single

theorem goal
    {F : Type} [Floats F] (laws : Lawful (Claim.mk Grade.reordered false) (arith (F := F)))
    (input_x : Int → Option F)
    (input_x_finite : ∀ i, ∃ x, input_x i = some x ∧ IsFinite (Claim.mk Grade.reordered false) arith x)
    (cell : Int)
    (fact1 : 0 ≤ cell ∧ cell < 4096)
    (sum1 : Option F) (sum1_is : sum1 =
      fold (· + ·) (float 0) 1000 fun i => input_x (cell * 1000 + i)) :
    (sum1 + (fold maximum (float 0xFF800000) 1000 fun i => input_x (cell * 1000 + i)) : Option F)
      = sum1 + (fold maximum (float 0xFF800000) 1000 fun i => maximum
        (fold maximum (float 0xFF800000) i fun j => input_x (cell * 1000 + j)) (input_x (cell * 1000 + i))) := by
  refine congrArg (sum1 + ·) ?_
  suffices all : ∀ n (_ : 0 ≤ n), (fold maximum (float 0xFF800000) n fun i => input_x (cell * 1000 + i))
      = fold maximum (float 0xFF800000) n fun i => maximum
        (fold maximum (float 0xFF800000) i fun j => input_x (cell * 1000 + j)) (input_x (cell * 1000 + i)) from
    all 1000 (by omega)
  intro n nonneg
  induction n, nonneg using turn_induction with
  | start => rfl
  | step n nonneg ih =>
    rw [fold_succ nonneg, fold_succ nonneg, ← ih, ← maximum_assoc laws, maximum_self laws]
