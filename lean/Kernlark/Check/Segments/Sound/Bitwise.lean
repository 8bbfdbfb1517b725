import Kernlark.Check.Segments.Bitwise
import Kernlark.Check.Segments.Sound.Integer

/-! # The rule for two indices' bits is right -/
namespace Kernlark
variable {α : Type} {arith : Arithmetic α} {arrays : Arrays α} {env : List Int} {bits m n : Nat} {x y : Ix}

theorem Ix.eval_bit (same : SameBits bits m (x.eval env)) {k : Nat} (less : k < bits) :
    (x.bit k).eval env = (m.testBit k).toNat := by
  have low : (m : Int) % (2 ^ (k + 1) : Nat) = x.eval env % (2 ^ (k + 1) : Nat) := same.fewer less
  have digit (z : Int) : z / (2 ^ k : Nat) % 2 = z % (2 ^ (k + 1) : Nat) / (2 ^ k : Nat) % 2 := by
    conv => lhs; rw [← Int.emod_add_mul_ediv z (2 ^ (k + 1) : Nat)]
    rw [Nat.pow_succ, Int.natCast_mul, Int.mul_assoc,
      Int.add_mul_ediv_left _ _ (Int.natCast_ne_zero.2 (Nat.ne_of_gt (Nat.two_pow_pos k)))]
    omega
  rw [Nat.toNat_testBit]
  exact (digit _).trans (low ▸ (digit m).symm)

theorem Cond.within_sound {mask} (same : SameBits bits m (x.eval env)) (holds : (within bits mask x).eval env = true)
    {k : Nat} (less : k < bits) (set : m.testBit k = true) : mask.testBit k = true := by
  have kept : SameBits bits ((x.masked mask bits).eval env) (x.eval env) :=
    Int.emod_eq_emod_iff_emod_sub_eq_zero.2 (by simpa [within] using holds)
  simpa [less, set] using congrArg (·.testBit k) (SameBits.nat.1 (((same.masked mask).trans kept).trans same.symm))

theorem Ix.eval_andBelow {common} (first : SameBits bits m (x.eval env)) (second : SameBits bits n (y.eval env))
    (apart : ∀ k < bits, m.testBit k = true → n.testBit k = true → common.testBit k = true) (count : Nat)
    (le : count ≤ bits) : (x.andBelow y common count).eval env = ((m &&& n) % 2 ^ count : Nat) := by
  induction count with
  | zero => simp [andBelow]
  | succ k ih =>
    have := apart k le
    rw [Nat.mod_pow_succ, ← Nat.toNat_testBit, Nat.testBit_and, andBelow, Int.natCast_add, ← ih (by omega)]
    cases _ : common.testBit k <;> cases p : m.testBit k <;> cases q : n.testBit k <;>
      simp_all [eval_bit first le, eval_bit second le]

theorem IntOp.bitwise_sound {op : IntOp} {type : IntType} {left right} {a b : Sym} {u v : Value α}
    (first : a.Describes arith arrays env u) (second : b.Describes arith arrays env v) :
    (op.bitwise type.bits left right a b).2.eval env = true →
      (op.bitwise type.bits left right a b).1.Describes arith arrays env (op.eval type type.bits u v) := by
  unfold bitwise; split
  case h_2 => exact fun _ => trivial
  next x y hx hy =>
  obtain ⟨m, rfl, sameX⟩ := first.toIx hx
  obtain ⟨n, rfl, sameY⟩ := second.toIx hy
  have both (holds : (Cond.and (.within type.bits left x) (.within type.bits right y)).eval env = true) :
      SameBits type.bits (m &&& n : Nat) ((x.andBelow y (left &&& right) type.bits).eval env) := by
    obtain ⟨inLeft, inRight⟩ := Bool.and_eq_true_iff.1 holds
    rw [Ix.eval_andBelow sameX sameY (fun k less p q => ?_) _ (Nat.le_refl _), Int.natCast_emod]
    · exact .symm .emod
    · simp [Cond.within_sound sameX inLeft less p, Cond.within_sound sameY inRight less q]
  have := or_add_and m n
  dsimp only; split <;> intro holds
  · exact eval_hasBits rfl ((SameBits.read type).trans (both holds))
  · exact eval_hasBits rfl ((SameBits.read type).trans
      (.trans (.of_eq (by omega)) ((sameX.add sameY).sub (both holds))))
  · exact eval_hasBits rfl ((SameBits.read type).trans
      (.trans (.of_eq (by omega)) ((sameX.add sameY).sub ((both holds).mul (.refl (a := (2 : Nat)))))))
  · trivial

end Kernlark
