import Kernlark.Trusted.Float32.Laws

/-! # Signs and order in IEEE-754 -/
namespace Kernlark.Ieee.Number
open Single
variable {a b c : Number} {precision : Precision}

@[simp] theorem neg_neg (a : Number) : a.neg.neg = a := by cases a <;> grind [neg]

@[simp] theorem negative_neg (a : Number) : a.neg.negative = !a.negative := by cases a <;> grind [neg, negative]

@[simp] theorem size_neg (a : Number) : a.neg.size = a.size := by
  cases a <;> grind [neg, size, Rat.neg_neg]

@[simp] theorem signed_not (negative size) : signed (!negative) size = (signed negative size).neg := by
  cases negative <;> simp [signed]

@[simp] theorem round_neg (a : Number) : a.neg.round precision = (a.round precision).neg := by simp [round]

@[simp] theorem recip_neg (a : Number) : a.neg.recip = a.recip.neg := by simp [recip]

theorem add_comm (a b : Number) : a.add b = b.add a := by cases a <;> cases b <;> grind [add]

theorem mul_comm (a b : Number) : a.mul b = b.mul a := by
  rw [mul, mul, bne_comm]
  cases a.size <;> cases b.size <;> simp [Rat.mul_comm]

@[simp] theorem neg_mul (a b : Number) : a.neg.mul b = (a.mul b).map neg := by
  have sign : ((!a.negative) != b.negative) = !(a.negative != b.negative) := by cases a.negative <;> simp
  simp only [mul, size_neg, negative_neg, sign, Option.map_map]
  exact congrArg (Option.map · _) (funext (signed_not _))

@[simp] theorem mul_neg (a b : Number) : a.mul b.neg = (a.mul b).map neg := by rw [mul_comm, neg_mul, mul_comm]

theorem one_mul (a : Number) : (finite 1).mul a = some a := by
  have positive : ¬ (1 : Rat) < 0 := by decide +kernel
  rcases a with _ | _ | _ | _ <;> simp [mul, size, negative, signed, neg, positive] <;> grind [Rat.neg_neg]

theorem recip_finite {p q : Rat} (inverse : p * q = 1) : (finite p).recip = finite q := by
  have : p ≠ 0 := by grind
  simp only [recip, size, negative, signed, neg, Option.elim]
  by_cases below : p < 0 <;> simp [below] <;> grind

theorem precedes_total (a b : Number) : a.precedes b ∨ b.precedes a := by
  rcases a with _ | _ | _ | _ <;> rcases b with _ | _ | _ | _ <;> simp [precedes, le] <;> grind

theorem precedes_antisymm : a.precedes b → b.precedes a → a = b := by
  rcases a with _ | _ | _ | _ <;> rcases b with _ | _ | _ | _ <;> simp [precedes, le] <;> grind

theorem precedes_trans : a.precedes b → b.precedes c → a.precedes c := by
  rcases a with _ | _ | _ | _ <;> rcases b with _ | _ | _ | _ <;> rcases c with _ | _ | _ | _ <;>
    simp [precedes, le] <;> grind

theorem max_comm (a b : Number) : a.max b = b.max a := by grind [max, precedes_total a b, → precedes_antisymm]

theorem min_comm (a b : Number) : a.min b = b.min a := by grind [min, precedes_total a b, → precedes_antisymm]

theorem max_assoc (a b c : Number) : (a.max b).max c = a.max (b.max c) := by
  grind [max, precedes_total a b, precedes_total b c, → precedes_trans, → precedes_antisymm]

theorem min_assoc (a b c : Number) : (a.min b).min c = a.min (b.min c) := by
  grind [min, precedes_total a b, precedes_total b c, → precedes_trans, → precedes_antisymm]

theorem max_min (a b c : Number) : (a.min b).max c = (a.max c).min (b.max c) := by
  grind [max, min, precedes_total a b, precedes_total b c, precedes_total a c, → precedes_trans, → precedes_antisymm]

theorem max_lowest (a : Number) : a.max (infinity true) = a := by
  rcases a with _ | _ | _ | _ <;> simp [max, precedes, le]

theorem min_highest (a : Number) : a.min (infinity false) = a := by
  rcases a with _ | _ | _ | _ <;> simp [min, precedes, le]

/-- `<` picks out the maximum and the minimum, but of `-0` and `+0`. -/
theorem by_less (apart : a ≠ negZero ∨ b ≠ finite 0) :
    (if compare .lt a b then b else a) = a.max b ∧ (if compare .lt a b then a else b) = a.min b := by
  revert apart
  rcases a with _ | _ | _ | _ <;> rcases b with _ | _ | _ | _ <;> simp [compare, max, min, precedes, le] <;> grind

theorem round_zero : (Precision.of .f32).round 0 = some 0 := by decide +kernel

/-- Both zeros are their own products with a positive number. -/
theorem leaky {q : Rat} (positive : 0 < q) (a : Number) :
    (if compare .le (finite 0) a then some a else rounded (a.mul (finite q)))
      = if compare .lt (finite 0) a then some a else rounded (a.mul (finite q)) := by
  have nonneg : ¬ q < 0 := by grind
  rcases a with p | _ | _ | _
  · by_cases zero : p = 0
    · simp [zero, compare, le, mul, size, negative, nonneg, signed, rounded, round, round_zero]
    · grind [compare, le]
  all_goals simp [compare, le, mul, size, negative, nonneg, signed, rounded, round, round_zero, neg]

/-- No finite float32 is larger than the one just below infinity. -/
theorem magnitude_le {bits : Nat} (finite : bits < Format.f32.infinityBits) :
    0 ≤ Format.f32.magnitude bits ∧ Format.f32.magnitude bits ≤ Format.f32.largest := by
  have top : Format.f32.largest = mkRat ((2 ^ 24 - 1) * 2 ^ 254 : Nat) (2 ^ 150) := by decide +kernel
  have below : bits < 255 * 2 ^ 23 := finite
  have ordered {m n : Nat} (le : m ≤ n) : mkRat m (2 ^ 150) ≤ mkRat n (2 ^ 150) := by
    have := Rat.natCast_le_natCast.2 le
    simp only [Rat.mkRat_eq_div, Rat.intCast_natCast]
    grind
  refine ⟨Rat.le_trans (by decide +kernel) (ordered (Nat.zero_le _)), top ▸ ordered ?_⟩
  show (if bits / 2 ^ 23 = 0 then 2 * (bits % 2 ^ 23) else (2 ^ 23 + bits % 2 ^ 23) * 2 ^ (bits / 2 ^ 23)) ≤ _
  split
  · omega
  · exact Nat.mul_le_mul (by omega) (Nat.pow_le_pow_right (by omega) (by omega))

end Kernlark.Ieee.Number
