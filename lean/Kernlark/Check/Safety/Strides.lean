import Kernlark.Logic.Substitution

/-! # Telling indices apart by their remainders, which spares most pairs of sites in unrolled code a goal -/
namespace Kernlark

/-- The expression is its `offset` and a multiple of this. -/
def Ix.stride : Ix → Nat
  | num _ => 0
  | add a b | sub a b => a.stride.gcd b.stride
  | mul a factor => a.stride * factor
  | _ => 1

def Ix.offset : Ix → Int
  | num n => n
  | add a b => a.offset + b.offset
  | sub a b => a.offset - b.offset
  | mul a factor => a.offset * factor
  | _ => 0

def Ix.surelyDiffers (a b : Ix) : Bool :=
  let stride := a.stride.gcd b.stride
  !stride.beq 1 && !((a.offset - b.offset).natAbs % stride).beq 0

theorem Ix.stride_dvd (env) (a : Ix) : (a.stride : Int) ∣ a.eval env - a.offset := by
  have left {m n : Nat} {z : Int} (h : (m : Int) ∣ z) := Int.dvd_trans (Int.ofNat_dvd.2 (m.gcd_dvd_left n)) h
  have right {m n : Nat} {z : Int} (h : (n : Int) ∣ z) := Int.dvd_trans (Int.ofNat_dvd.2 (m.gcd_dvd_right n)) h
  induction a with
  | add a b ihA ihB =>
    exact Int.dvd_trans (Int.dvd_add (left ihA) (right ihB)) ⟨1, by simp only [eval, offset]; omega⟩
  | sub a b ihA ihB =>
    exact Int.dvd_trans (Int.dvd_sub (left ihA) (right ihB)) ⟨1, by simp only [eval, offset]; omega⟩
  | mul a factor ih => simpa [stride, offset, Int.sub_mul] using Int.mul_dvd_mul_right factor ih
  | _ => simp [stride, offset, Int.one_dvd]

theorem Ix.surelyDiffers_of_eq {env other} {a b : Ix} (same : a.eval env = b.eval other) :
    a.surelyDiffers b = false := by
  have first := Int.dvd_trans (Int.ofNat_dvd.2 (a.stride.gcd_dvd_left b.stride)) (a.stride_dvd env)
  have second := Int.dvd_trans (Int.ofNat_dvd.2 (a.stride.gcd_dvd_right b.stride)) (b.stride_dvd other)
  have divides := Int.dvd_sub second first
  rw [show b.eval other - b.offset - (a.eval env - a.offset) = a.offset - b.offset by omega,
    Int.ofNat_dvd_left] at divides
  simp [surelyDiffers, Nat.mod_eq_zero_of_dvd divides]

end Kernlark
