import Kernlark.Check.Equivalence.Identity

/-! # Claims about the signs of formulas, and the laws of the field's functions as such claims -/
namespace Kernlark.Equivalence
open Lean.Grind ExpField

variable {K : Type} [ExpField K] (atoms : Nat → K)

inductive Relation | zero | nonzero | nonneg | positive

def Relation.Holds (x : K) : Relation → Prop
  | zero => x = 0
  | nonzero => x ≠ 0
  | nonneg => 0 ≤ x
  | positive => 0 < x

inductive Claim
  | always
  | never
  | sign (formula : Formula) (relation : Relation)
  | and (p q : Claim)
  | or (p q : Claim)

def Claim.Holds : Claim → Prop
  | always => True
  | never => False
  | sign formula relation => relation.Holds (formula.value atoms)
  | and p q => p.Holds ∧ q.Holds
  | or p q => p.Holds ∨ q.Holds

def Claim.not : Claim → Claim
  | always => never
  | never => always
  | sign a .zero => sign a .nonzero
  | sign a .nonzero => sign a .zero
  | sign a .nonneg => sign (.unary .neg a) .positive
  | sign a .positive => sign (.unary .neg a) .nonneg
  | and p q => or p.not q.not
  | or p q => and p.not q.not

@[simp] theorem Claim.not_holds (claim : Claim) : claim.not.Holds atoms ↔ ¬ claim.Holds atoms := by
  fun_induction not claim <;> simp only [Holds, Relation.Holds, Formula.value, unaryValue, *] <;> grind

namespace Formula

def natural (n : Nat) : Formula := constant .f64 0 false n 1

@[simp] theorem value_natural (n : Nat) : (natural n).value atoms = OfNat.ofNat n := by
  simp only [natural, value, cond]
  rw [Field.div_eq_mul_inv, Field.inv_one, Semiring.mul_one]

instance : Add Formula := ⟨binary .add⟩
instance : Sub Formula := ⟨binary .sub⟩
instance : Mul Formula := ⟨binary .mul⟩

@[simp] theorem value_add (a b : Formula) : (a + b).value atoms = a.value atoms + b.value atoms := rfl
@[simp] theorem value_mul (a b : Formula) : (a * b).value atoms = a.value atoms * b.value atoms := rfl
@[simp] theorem value_sub (a b : Formula) : (a - b).value atoms = a.value atoms - b.value atoms :=
  (Ring.sub_eq_add_neg ..).symm
@[simp] theorem value_unary (op a) : (unary op a).value atoms = unaryValue (a.value atoms) op := rfl

def one : Formula := natural (nat_lit 1)

@[simp] theorem value_one : one.value atoms = 1 := value_natural atoms _

end Formula

namespace Claim

def equal (a b : Formula) : Claim := sign (a - b) .zero

def implies (p q : Claim) : Claim := or p.not q

def choice (test yes no : Claim) : Claim := or (and test yes) (and test.not no)

def compares (a b : Formula) : Comparison → Claim
  | .eq => equal b a
  | .lt => sign (b - a) .positive
  | .le => sign (b - a) .nonneg

@[simp] theorem equal_holds (a b) : (equal a b).Holds atoms ↔ a.value atoms = b.value atoms := by
  simp [equal, Holds, Relation.Holds, AddCommGroup.sub_eq_zero_iff]

@[simp] theorem implies_holds (p q) : (implies p q).Holds atoms ↔ (p.Holds atoms → q.Holds atoms) := by
  simp only [implies, Holds, not_holds]; grind

@[simp] theorem choice_holds (test yes no) : (choice test yes no).Holds atoms ↔
    (test.Holds atoms → yes.Holds atoms) ∧ (¬ test.Holds atoms → no.Holds atoms) := by
  simp only [choice, Holds, not_holds]; grind

@[simp] theorem compares_holds (a b comparison) :
    (compares a b comparison).Holds atoms ↔ Compares (a.value atoms) (b.value atoms) comparison := by
  cases comparison <;> simp [compares, Compares, Holds, Relation.Holds] <;> grind

def unaryDomain (a : Formula) : Unary → Claim
  | .recip => sign a .nonzero
  | .sqrt => sign a .nonneg
  | .rsqrt | .log | .log2 => sign a .positive
  | .log1p => sign (a + .one) .positive
  | .whole => never
  | _ => always

def binaryDomain (b : Formula) : Binary → Claim
  | .div => sign b .nonzero
  | .pow => never
  | _ => always

def safe : Formula → Claim
  | .atom _ | .constant .. | .overLogTwo .. => always
  | .unary op a => and (safe a) (unaryDomain a op)
  | .binary op a b => and (safe a) (and (safe b) (binaryDomain b op))
  | .select comparison a b yes no => and (safe a) (and (safe b) (choice (compares a b comparison) (safe yes) (safe no)))

theorem safe_holds (formula : Formula) : (safe formula).Holds atoms ↔ formula.Safe atoms := by
  have root (x : K) : 0 < x ↔ 0 ≤ x ∧ ¬ sqrt x = 0 :=
    ⟨fun positive => ⟨Std.le_of_lt positive, (Std.ne_of_lt (sqrt_pos positive)).symm⟩,
      fun ⟨_, nonzero⟩ => Classical.byContradiction fun notPositive => nonzero (if_neg notPositive)⟩
  induction formula <;> simp only [safe, Holds, Formula.Safe, choice_holds, compares_holds, *]
  case unary op _ _ =>
    cases op <;> simp [unaryDomain, Equivalence.unaryDomain, Holds, Relation.Holds, ← root]
  case binary op _ _ _ _ => cases op <;> simp [binaryDomain, Equivalence.binaryDomain, Holds, Relation.Holds]
  case select => grind

/-- What the operation at the top of `result = op a` means. -/
def unaryMeaning (result a : Formula) : Unary → Claim
  | .abs => choice (compares a (.unary .neg a) .le) (equal result (.unary .neg a)) (equal result a)
  | .recip =>
    and (implies (sign a .nonzero) (equal (a * result) .one)) (implies (sign a .positive) (sign result .positive))
  | .sqrt => and (sign result .nonneg) (implies (sign a .nonneg) (equal (result * result) a))
  | .rsqrt => equal result (.unary .recip (.unary .sqrt a))
  | .exp =>
    and (and (sign result .positive) (implies (sign a .zero) (equal result .one)))
      (and (implies (compares (.natural 0) a .le) (compares .one result .le))
        (implies (compares a (.natural 0) .le) (compares result .one .le)))
  | .exp2 => equal result (.unary .exp (a * .unary .log (.one + .one)))
  | .expm1 => equal result (.unary .exp a - .one)
  | .log1p => equal result (.unary .log (a + .one))
  | .tanh => equal (result * (.unary .exp (a + a) + .one)) (.unary .exp (a + a) - .one)
  | _ => always

def binaryMeaning (result a b : Formula) : Binary → Claim
  | .div => equal result (a * .unary .recip b)
  | .min => choice (compares a b .le) (equal result a) (equal result b)
  | .max => choice (compares a b .le) (equal result b) (equal result a)
  | _ => always

def meaning (result : Formula) : Claim :=
  match result with
  | .atom _ => always
  | .constant _ _ negative numerator denominator =>
    let size := bif negative then .unary .neg result else result
    implies (sign (.natural denominator) .nonzero) (equal (size * .natural denominator) (.natural numerator))
  | .overLogTwo _ _ negative numerator denominator =>
    let size := (bif negative then .unary .neg result else result) * .unary .log (.one + .one)
    implies (sign (.natural denominator) .nonzero) (equal (size * .natural denominator) (.natural numerator))
  | .unary op a => unaryMeaning result a op
  | .binary op a b => binaryMeaning result a b op
  | .select comparison a b yes no => choice (compares a b comparison) (equal result yes) (equal result no)

theorem meaning_holds (formula : Formula) : (meaning formula).Holds atoms := by
  cases formula
  case atom => trivial
  case constant negative _ _ =>
    cases negative <;> simp +contextual [meaning, Holds, Relation.Holds, Formula.value, unaryValue, binaryValue,
      Field.div_eq_mul_inv, Semiring.mul_assoc, Field.inv_mul_cancel, Semiring.mul_one, AddCommGroup.neg_neg]
  case overLogTwo negative numerator denominator =>
    have two : (1 : K) + 1 = 2 := by grind
    have := Field.mul_inv_cancel (log_two_ne_zero (K := K))
    cases negative <;> simp only [meaning, implies_holds, equal_holds, Holds, Relation.Holds, Formula.value_mul,
      Formula.value_unary, Formula.value_add, Formula.value_one, Formula.value_natural, cond, two, unaryValue]
    all_goals
      simp only [Formula.value, cond, Field.div_eq_mul_inv]
      generalize (OfNat.ofNat numerator : K) = n, (OfNat.ofNat denominator : K) = d
      intro nonzero
      have := Field.mul_inv_cancel nonzero
      grind
  case unary op a =>
    have double : a.value atoms + a.value atoms = 2 * a.value atoms := by grind
    have two : (1 : K) + 1 = 2 := by grind
    have grows {x y : K} (le : x ≤ y) : exp x ≤ exp y := by have := @exp_lt_exp K _ x y; grind
    have above := @grows 0 (a.value atoms)
    have below := @grows (a.value atoms) 0
    rw [exp_zero] at above below
    cases op
    case exp =>
      simp only [meaning, unaryMeaning, Holds, implies_holds, compares_holds, Formula.value_one, Formula.value_natural]
      exact ⟨⟨exp_pos _, by simp +contextual [Relation.Holds, unaryValue, exp_zero]⟩, above, below⟩
    all_goals simp +contextual [meaning, unaryMeaning, Holds, Relation.Holds, unaryValue, Compares, double, two,
      Field.mul_inv_cancel, Field.IsOrdered.inv_pos_iff, sqrt_nonneg, sqrt_mul_self, tanh_mul,
      Ring.sub_eq_add_neg]
  case binary op _ _ =>
    cases op <;> simp +contextual [meaning, binaryMeaning, Holds, Formula.value, binaryValue, unaryValue, Compares]
  case select => simp +contextual [meaning, Formula.value]

end Claim

/-- An instance of a law that relates several applications of the functions. -/
inductive Hint
  | congruent (op : Unary) (a b : Formula)
  | expSum (a b sum : Formula)
  | expOpposite (a b : Formula)
  | logOfExp (a argument : Formula)
  | expOfLog (a argument : Formula)
  | logProduct (a b product : Formula)

open Claim in
def Hint.claim : Hint → Claim
  | congruent op a b => implies (equal a b) (equal (.unary op a) (.unary op b))
  | expSum a b sum => implies (equal (a + b) sum) (equal (.unary .exp a * .unary .exp b) (.unary .exp sum))
  | expOpposite a b => implies (sign (a + b) .zero) (equal (.unary .exp a * .unary .exp b) .one)
  | logOfExp a argument => implies (equal argument (.unary .exp a)) (equal (.unary .log argument) a)
  | expOfLog a argument =>
    implies (.and (sign a .positive) (equal argument (.unary .log a))) (equal (.unary .exp argument) a)
  | logProduct a b product =>
    implies (.and (.and (sign a .positive) (sign b .positive)) (equal product (a * b)))
      (equal (.unary .log product) (.unary .log a + .unary .log b))

theorem Hint.holds (hint : Hint) : hint.claim.Holds atoms := by
  cases hint
  case congruent => simp +contextual [claim]
  all_goals
    simp +contextual [claim, Claim.Holds, Relation.Holds, unaryValue, ← exp_add, exp_zero, log_exp, exp_log, log_mul]

end Kernlark.Equivalence
