import Kernlark.Goals

-- equality_0: show that output equals the reference's.
--
--   kernel.cu:5   for (int j = 0; j < columns; ++j) {
--
-- The reference is on the left of `=` and the solution on its right.
-- The arithmetic is IEEE-754, as in Trusted/Float32/Ieee.lean. `none` is a NaN.
-- Each operation rounds. `a - -b` is the sum of two floats, and `+` a sum whose order is free.
-- `float 0xFF800000` is -inf.
-- `input_x` is an input of shape [4096, 1000], by flat index.
-- `carried1 blockX threadX turn` is a value that the loop on line 5 carries.
-- `carried2 blockX threadX turn` is a value that the loop on line 5 carries.
--
-- Replace `sorry` with a proof. Lemmas of your own may go before the theorem.
-- Core Lean has tactics such as `simp`, `grind` and `omega`. These lemmas may help:
--   turn_induction {motive : (n : Int) → 0 ≤ n
--     → Prop} (start : motive 0 (Int.le_refl 0)) (step : ∀ n (nonneg : 0 ≤ n), motive n nonneg
--     → motive (n + 1) (by omega)) (n : Int) (nonneg : 0 ≤ n) : motive n nonneg
--   fold_succ (nonneg : 0 ≤ n) : fold op start (n + 1) f = op (fold op start n f) (f n)
--   fold_congr (same : ∀ i, 0 ≤ i → i < n → f i = g i) : fold op start n f = fold op start n g
--   fold_split (left : 0 ≤ m) (right : 0 ≤ n) : fold op start (m + n) f
--     = fold op (fold op start m f) n fun i => f (m + i)
--   Float32.some_sub : some a - some b = rounded (a.add b.neg)
--   Float32.some_mul : some a * some b = rounded (a.mul b)
--   Float32.some_choice (comparison) : choice comparison (some a) (some b) yes no
--     = if Number.compare comparison a b then yes else no
--   Number.round_neg (a : Number) : a.neg.round precision = (a.round precision).neg

open Kernlark Kernlark.Float32 Kernlark.Ieee Kernlark.Single

theorem capped [Maths] (sum peak : Option Number) (defined : peak = none → sum = none) :
    minimum sum (maximum peak sum) = sum ∧ (maximum peak sum = none → sum = none) := by
  rcases sum with _ | a
  · exact ⟨rfl, fun _ => rfl⟩
  rcases peak with _ | b
  · cases defined rfl
  simp
  grind [Number.min, Number.max, Number.precedes_total a b]

theorem goal
    [Maths]
    (input_x : Int → Option Number)
    (carried1 : Int → Int → Int → Option Number)
    (carried2 : Int → Int → Int → Option Number)
    (input_x_finite : ∀ i, ∃ x, input_x i = some x ∧ IsFloat32 x)
    (carried1_start : ∀ blockX threadX : Int, 0 ≤ threadX ∧ threadX < 128 → 0 ≤ blockX ∧ blockX < 32 →
      (float 0 : Option Number)
      = carried1 blockX threadX 0)
    (carried1_step : ∀ blockX threadX turn : Int, 0 ≤ threadX ∧ threadX < 128 → 0 ≤ blockX ∧ blockX < 32
      → 0 ≤ turn ∧ turn < 1000 →
      (minimum (carried1 blockX threadX turn
        - -input_x (blockX * 128000 + threadX * 1000
        + turn)) (maximum (carried2 blockX threadX turn) (carried1 blockX threadX turn
        - -input_x (blockX * 128000 + threadX * 1000 + turn))) : Option Number)
      = carried1 blockX threadX (turn + 1))
    (carried2_start : ∀ blockX threadX : Int, 0 ≤ threadX ∧ threadX < 128 → 0 ≤ blockX ∧ blockX < 32 →
      (float 0xFF800000 : Option Number)
      = carried2 blockX threadX 0)
    (carried2_step : ∀ blockX threadX turn : Int, 0 ≤ threadX ∧ threadX < 128 → 0 ≤ blockX ∧ blockX < 32
      → 0 ≤ turn ∧ turn < 1000 →
      (maximum (carried2 blockX threadX turn) (carried1 blockX threadX turn
        - -input_x (blockX * 128000 + threadX * 1000 + turn)) : Option Number)
      = carried2 blockX threadX (turn + 1))
    (cell : Int)
    (fact1 : 0 ≤ cell ∧ cell < 4096) :
    (fold (· - ·) (float 0) 1000 fun i => -input_x (cell * 1000 + i) : Option Number)
      = carried1 (cell / 128) (cell % 128) 1000 := by
  have thread : 0 ≤ cell % 128 ∧ cell % 128 < 128 := by omega
  have block : 0 ≤ cell / 128 ∧ cell / 128 < 32 := by omega
  suffices all : ∀ n (_ : 0 ≤ n), n ≤ 1000 →
      (fold (· - ·) (float 0) n fun i => -input_x (cell * 1000 + i)) = carried1 (cell / 128) (cell % 128) n ∧
        (carried2 (cell / 128) (cell % 128) n = none → carried1 (cell / 128) (cell % 128) n = none) from
    (all 1000 (by omega) (by omega)).1
  intro n nonneg
  induction n, nonneg using turn_induction with
  | start =>
    rw [← carried1_start _ _ thread block, ← carried2_start _ _ thread block]
    exact fun _ => ⟨rfl, fun undefined => absurd undefined (by rw [float_bits]; decide +kernel)⟩
  | step n nonneg ih =>
    intro below
    obtain ⟨sum, defined⟩ := ih (by omega)
    rw [← carried1_step _ _ n thread block (by omega), ← carried2_step _ _ n thread block (by omega),
      fold_succ nonneg, sum, show cell / 128 * 128000 + cell % 128 * 1000 + n = cell * 1000 + n by omega]
    have := capped (carried1 (cell / 128) (cell % 128) n - -input_x (cell * 1000 + n))
      (carried2 (cell / 128) (cell % 128) n) fun undefined => by rw [defined undefined]; rfl
    rw [this.1]
    exact ⟨rfl, this.2⟩
