import Kernlark.Check.Segments.Operation

/-! # Facts about the low bits of integers -/
namespace Kernlark

/-- `a` and `b` have the same low `bits` bits. -/
def SameBits (bits : Nat) (a b : Int) : Prop := a % (2 ^ bits : Nat) = b % (2 ^ bits : Nat)

variable {bits : Nat} {a b c d : Int} {env : List Int} {m n : Nat}

namespace SameBits

theorem refl : SameBits bits a a := rfl
theorem of_eq (h : a = b) : SameBits bits a b := h ▸ refl
theorem symm (h : SameBits bits a b) : SameBits bits b a := Eq.symm h
theorem trans (h : SameBits bits a b) (g : SameBits bits b c) : SameBits bits a c := Eq.trans h g

theorem add (h : SameBits bits a b) (g : SameBits bits c d) : SameBits bits (a + c) (b + d) := by
  unfold SameBits at *; rw [Int.add_emod, h, g, ← Int.add_emod]

theorem sub (h : SameBits bits a b) (g : SameBits bits c d) : SameBits bits (a - c) (b - d) := by
  unfold SameBits at *; rw [Int.sub_emod, h, g, ← Int.sub_emod]

theorem mul (h : SameBits bits a b) (g : SameBits bits c d) : SameBits bits (a * c) (b * d) := by
  unfold SameBits at *; rw [Int.mul_emod, h, g, ← Int.mul_emod]

theorem fewer {low} (h : SameBits bits a b) (le : low ≤ bits) : SameBits low a b := by
  have divides := Int.natCast_dvd_natCast.2 (Nat.pow_dvd_pow 2 le)
  unfold SameBits at *; rw [← Int.emod_emod_of_dvd a divides, h, Int.emod_emod_of_dvd b divides]

theorem emod : SameBits bits (a % (2 ^ bits : Nat)) a := Int.emod_emod _ _

theorem nat : SameBits bits m n ↔ m % 2 ^ bits = n % 2 ^ bits := by
  unfold SameBits; rw [← Int.natCast_emod, ← Int.natCast_emod, Int.natCast_inj]

theorem wrap : SameBits bits (wrap bits a) a := by
  have := Nat.two_pow_pos bits
  unfold Kernlark.wrap; rw [Int.toNat_of_nonneg (Int.emod_nonneg _ (by omega))]; exact emod

theorem read (type : IntType) : SameBits type.bits (type.read n) n := by
  simp only [IntType.read]; split
  · unfold SameBits; rw [Int.sub_emod_right, Int.natCast_emod, Int.emod_emod]
  · rw [Int.natCast_emod]; exact emod

end SameBits

@[simp] theorem Ix.eval_ofInt (z : Int) : (ofInt z).eval env = z := by
  cases z <;> simp [ofInt]; omega

@[simp] theorem Ix.eval_scale (x : Ix) (z : Int) : (x.scale z).eval env = x.eval env * z := by
  cases z <;> simp [scale, Int.negSucc_eq, Int.mul_neg]

@[simp] theorem Cond.eval_never : never.eval env = false := rfl

@[simp] theorem Cond.eval_choose (p : Cond) (yes no : Ix) :
    (p.choose yes no).eval env = if p.eval env then yes.eval env else no.eval env := by
  induction p generalizing yes no <;> simp [choose, *] <;> grind

@[simp] theorem Cond.eval_both (p q : Cond) : (p.both q).eval env = (p.eval env && q.eval env) := by
  unfold both; split <;> simp

theorem IntType.read_eq {type : IntType} {x : Ix} (same : SameBits type.bits n (x.eval env))
    (holds : (type.holds x).eval env = true) : type.read n = x.eval env := by
  unfold SameBits at same; rw [← Int.natCast_emod] at same
  unfold IntType.holds at holds; simp only [read]
  generalize 2 ^ type.bits = size at *
  by_cases negative : x.eval env < 0
  · have : type.signed = true := by cases h : type.signed <;> simp [h] at holds ⊢; omega
    simp [this] at holds
    rw [← Int.add_emod_right (x.eval env), Int.emod_eq_of_lt (by omega) (by omega)] at same
    generalize n % size = low at *
    simp [this]; omega
  · cases h : type.signed <;> simp [h] at holds <;> rw [Int.emod_eq_of_lt (by omega) (by omega)] at same <;>
      generalize n % size = low at * <;> simp <;> omega

theorem IntType.read_small {type : IntType} (same : SameBits type.bits m n) (small : 2 * n < 2 ^ type.bits) :
    type.read m = n := by
  refine read_eq (env := []) (x := .num n) same ?_
  unfold holds; generalize 2 ^ type.bits = size at *
  split <;> simp <;> omega

theorem or_add_and (m n : Nat) : (m ||| n) + (m &&& n) = m + n ∧ (m ^^^ n) + 2 * (m &&& n) = m + n := by
  induction m using Nat.strongRecOn generalizing n with
  | ind m ih =>
    by_cases zero : m = 0
    · simp [zero]
    · have halves := ih (m / 2) (by omega) (n / 2)
      rw [← Nat.or_div_two, ← Nat.and_div_two, ← Nat.xor_div_two] at halves
      have := @Nat.or_mod_two_eq_one m n; have := @Nat.and_mod_two_eq_one m n
      have := @Nat.xor_mod_two_eq_one m n
      omega

theorem and_mod_succ (n mask k : Nat) : (n &&& mask) % 2 ^ (k + 1) + (if mask.testBit k then n % 2 ^ k else 0) =
    (n &&& mask) % 2 ^ k + (if mask.testBit k then n % 2 ^ (k + 1) else 0) := by
  rw [Nat.mod_pow_succ, Nat.mod_pow_succ (x := n), ← Nat.toNat_testBit, ← Nat.toNat_testBit, Nat.testBit_and]
  cases mask.testBit k <;> simp; omega

theorem Ix.eval_maskedBelow {x : Ix} (same : SameBits bits n (x.eval env)) (mask k : Nat) (le : k < bits) :
    (x.maskedBelow mask (k + 1)).eval env + (if mask.testBit k then n % 2 ^ (k + 1) else 0 : Nat) =
      ((n &&& mask) % 2 ^ (k + 1) : Nat) := by
  induction k with
  | zero =>
    have := and_mod_succ n mask 0
    simp only [Nat.pow_zero, Nat.mod_one] at this; simp only [maskedBelow, eval_num]; grind
  | succ k ih =>
    have low : x.eval env % (2 ^ (k + 1) : Nat) = (n % 2 ^ (k + 1) : Nat) := by
      have := same.fewer (Nat.le_of_lt le); unfold SameBits at this; rw [← this, Int.natCast_emod]
    have ih := ih (by omega)
    have next := and_mod_succ n mask (k + 1)
    rw [maskedBelow]
    cases h : mask.testBit k <;> cases g : mask.testBit (k + 1) <;>
      simp only [h, g, eval_add, eval_sub, eval_mod, low, if_true, Bool.false_eq_true, if_false] at ih next ⊢ <;> omega

theorem SameBits.masked {x : Ix} (same : SameBits bits n (x.eval env)) (mask : Nat) :
    SameBits bits (n &&& mask : Nat) ((x.masked mask bits).eval env) := by
  cases bits with
  | zero => simp [SameBits]
  | succ k =>
    refine .trans (.symm .emod) ?_
    rw [← Int.natCast_emod, ← Ix.eval_maskedBelow same mask k (by omega), Ix.masked, Nat.add_sub_cancel]
    split
    · rw [Int.natCast_emod]; exact .add .refl (.trans .emod same)
    · exact .of_eq (by simp)

theorem IntType.read_eq_zero (type : IntType) : type.read n = 0 ↔ (n &&& (2 ^ type.bits - 1)) % 2 ^ type.bits = 0 := by
  have := Nat.mod_lt n (Nat.two_pow_pos type.bits)
  rw [Nat.and_two_pow_sub_one_eq_mod, Nat.mod_mod]; simp only [read]
  generalize n % 2 ^ type.bits = low at *; generalize 2 ^ type.bits = size at *
  split <;> grind

theorem IntType.read_nonneg {type : IntType} (signed : type.signed = true) (wide : 0 < type.bits) :
    0 ≤ type.read n ↔ (n &&& 2 ^ (type.bits - 1)) % 2 ^ type.bits = 0 := by
  obtain ⟨k, width⟩ : ∃ k, type.bits = k + 1 := ⟨type.bits - 1, by omega⟩
  have top := and_mod_succ n (2 ^ k) k
  rw [Nat.and_mod_two_pow (n := k), Nat.mod_self, Nat.and_zero, Nat.testBit_two_pow_self] at top
  have digit := Nat.mod_pow_succ (x := n) (b := 2) (k := k)
  have := Nat.mod_lt n (Nat.two_pow_pos k)
  simp only [read, signed, width, Nat.add_sub_cancel, Bool.true_and, decide_eq_true_eq, if_true] at top ⊢
  generalize n % 2 ^ (k + 1) = low, (n &&& 2 ^ k) % 2 ^ (k + 1) = sign, n % 2 ^ k = rest at *
  rw [Nat.pow_succ]; generalize 2 ^ k = half at *
  obtain h | h := Nat.mod_two_eq_zero_or_one (n / half) <;> rw [h] at digit <;> split <;> omega

end Kernlark
