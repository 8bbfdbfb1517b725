import Kernlark.Check.Float32.Law

/-! # The identities of float32, as rewrites of the top of a term -/
noncomputable section
namespace Kernlark.Single
open Kernlark.Equivalence Ieee

/-- Each is the `Identity` of the same name, from left to right. -/
inductive FloatLaw
  | constant (target : Term)
  | scale (factor : Term)
  | mulComm | subSwap | negNeg | negMul | negDiv | divNeg | recip | leaky | flip | maximum | minimum | clamp | abs
  /-- `0 * a = 0`, where `a` is an input or padding. -/
  | zeroProduct

def finiteValue (term : Term) : Option Rat := match constant term with
  | some (.finite q) => some q
  | _ => none

def isPaddedInput (inputCount : Nat) : Term → Bool
  | .read array _ => array.blt inputCount
  | .ite _ yes no => isPaddedInput inputCount yes && isPaddedInput inputCount no
  | term => term.same zero

def FloatLaw.apply (claim : Claim) (inputCount : Nat) : FloatLaw → Term → Option Term
  | constant target, a => provided ((Single.constant a).isSome && Single.constant a = Single.constant target) target
  | scale d, .binary .div a c =>
    provided ((finiteValue c).any fun p => (finiteValue d).any (p * · = 1)) (.binary .mul a d)
  | mulComm, .binary .mul a b => some (.binary .mul b a)
  | subSwap, .binary .sub a b => some (.binary .sub (.unary .neg b) (.unary .neg a))
  | negNeg, .unary .neg (.unary .neg a) => some a
  | negMul, .binary .mul (.unary .neg a) b => some (.unary .neg (.binary .mul a b))
  | negDiv, .binary .div (.unary .neg a) b | divNeg, .binary .div a (.unary .neg b) =>
    some (.unary .neg (.binary .div a b))
  | recip, .unary .recip a => some (.binary .div (.literal .f32 0x3F800000) a)
  | leaky, .select .le low a yes (.binary .mul no c) =>
    provided (low.same zero && yes.same a && no.same a && (finiteValue c).any (0 < ·))
      (.select .lt zero a a (.binary .mul a c))
  | flip, .select .le a b yes no => provided (!claim.comparesNaN) (.select .lt b a no yes)
  | maximum, .select .lt a b yes no => provided (yes.same b && no.same a && claim.orders a b) (.binary .max a b)
  | minimum, .select .lt a b yes no => provided (yes.same a && no.same b && claim.orders a b) (.binary .min a b)
  | clamp, .binary .max (.binary .min a b) c => some (.binary .min (.binary .max a c) (.binary .max b c))
  | abs, .select .lt a high (.unary .neg yes) no =>
    provided (high.same zero && yes.same a && no.same a && claim.grade = .reordered && !claim.comparesNaN)
      (.unary .abs a)
  | zeroProduct, .binary .mul a b =>
    provided (claim.grade = .reordered && a.same zero && isPaddedInput inputCount b) zero
  | _, _ => none

variable {α : Type} {arith : Arithmetic α} {claim : Claim} {setting : Setting} {arrays : Arrays α} {term result : Term}

theorem finiteValue_eq_some {q} : finiteValue term = some q ↔ constant term = some (.finite q) := by
  unfold finiteValue; split <;> simp_all

theorem zero_mul (models : Models arith claim setting arrays) (loose : claim.grade = .reordered)
    (input : isPaddedInput setting.task.inputCount term) (env) : ⟪.binary .mul zero term⟫env = ⟪zero⟫env := by
  fun_induction isPaddedInput setting.task.inputCount term
  next array indices =>
    obtain ⟨x, value, finite⟩ := models.finite array (by simpa using input) (indices.map (Ix.eval env))
    simpa [Term.eval, value, zero, closed] using finite.vanishes loose
  next c _ _ yes no => cases outcome : c.eval env <;> simp_all
  next =>
    rw [Term.same_iff.1 input]
    exact models.laws.identities (.constant (x := .finite 0) (by decide +kernel) (by decide +kernel)) _ _

theorem FloatLaw.sound (models : Models arith claim setting arrays) {law : FloatLaw}
    (applied : law.apply claim setting.task.inputCount term = some result) (env) : ⟪term⟫env = ⟪result⟫env := by
  have by_identity (identity : Identity claim term result) := models.laws.identities identity arrays env
  unfold apply at applied
  split at applied <;> simp only [provided_eq_some, Bool.and_eq_true, Term.same_iff, decide_eq_true_eq,
    Option.some.injEq, reduceCtorEq, Option.any_eq_true, finiteValue_eq_some, Option.isSome_iff_exists,
    Bool.not_eq_true'] at applied
  · obtain ⟨⟨⟨_, value⟩, same⟩, rfl⟩ := applied; exact by_identity (.constant value (same ▸ value))
  · obtain ⟨⟨_, c, _, d, inverse⟩, rfl⟩ := applied; exact by_identity (.scale _ c d inverse)
  · subst applied; exact by_identity (.mulComm ..)
  · subst applied; exact by_identity (.subSwap ..)
  · subst applied; exact by_identity (.negNeg ..)
  · subst applied; exact by_identity (.negMul ..)
  · subst applied; exact by_identity (.negDiv ..)
  · subst applied; exact by_identity (.divNeg ..)
  · subst applied; exact by_identity (.recip ..)
  · obtain ⟨⟨⟨⟨rfl, rfl⟩, rfl⟩, _, c, positive⟩, rfl⟩ := applied; exact by_identity (.leaky _ c positive)
  · obtain ⟨ordered, rfl⟩ := applied; exact by_identity (.flip _ _ _ _ ordered)
  · obtain ⟨⟨⟨rfl, rfl⟩, orders⟩, rfl⟩ := applied; exact by_identity (.maximum orders)
  · obtain ⟨⟨⟨rfl, rfl⟩, orders⟩, rfl⟩ := applied; exact by_identity (.minimum orders)
  · subst applied; exact by_identity (.clamp ..)
  · obtain ⟨⟨⟨⟨⟨rfl, rfl⟩, rfl⟩, _⟩, _⟩, rfl⟩ := applied; exact by_identity (.abs _ (by cases claim; simp_all))
  · obtain ⟨⟨⟨loose, rfl⟩, input⟩, rfl⟩ := applied; exact zero_mul models loose input env

end Kernlark.Single
