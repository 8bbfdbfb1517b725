import Kernlark.Check.Equivalence.Law
import Kernlark.Math.Extremum

/-! # Laws about values that may be infinite, which an identity between formulas cannot state -/
noncomputable section
namespace Kernlark.Equivalence
open Lean.Grind

inductive ValueLaw
  /-- `a - b = a + -b`. -/
  | subtract
  /-- `exp (a - b) = exp a * exp (-b)`. -/
  | expDifference
  /-- A `select` with equal arms is that arm, if the operands of its comparison are defined. -/
  | sameArms
  /-- `a ≤ b` is the opposite of `b < a`. -/
  | flip
  /-- `a - a = 0`, for a number `a`. -/
  | cancel
  /-- `ofIndex (a + b) = ofIndex a + ofIndex b`. -/
  | indexSum
  /-- Takes an added number, or a positive factor, out of a maximum or a minimum. -/
  | monotone (operand : Term)
  /-- `a * (b + c) = a * b + a * c`, for a number `a`. -/
  | distribute
  /-- `-∞` swallows an added number or a positive factor, and its exponential is zero. -/
  | absorb
  /-- A number is above `-∞`. -/
  | aboveLowest

def ValueLaw.apply (setting : Setting) (depth : Nat) (term : Term) : ValueLaw → Option Term
  | subtract => match term with
    | .binary .sub a b => some (.binary .add a (.unary .neg b))
    | _ => none
  | expDifference => match term with
    | .unary .exp (.binary .sub a b) => some (.binary .mul (.unary .exp a) (.unary .exp (.unary .neg b)))
    | _ => none
  | sameArms => match term with
    | .select _ a b yes no => provided (yes.same no && (setting.traits a).defined && (setting.traits b).defined) yes
    | _ => none
  | flip => match term with
    | .select .le a b yes no => some (.select .lt b a no yes)
    | _ => none
  | cancel => match term with
    | .binary .sub a b => provided (a.same b && (setting.traits a).isNumber) (unitOf .add)
    | _ => none
  | indexSum => match term with
    | .ofIndex (.add a b) => some (.binary .add (.ofIndex a) (.ofIndex b))
    | _ => none
  | monotone operand => match term with
    | .fold op start count (.binary change moved body) =>
      let traits := setting.traits operand
      provided (op.isExtremum && start.same (unitOf op) && moved.same (operand.weaken depth) && traits.isNumber
          && (change == .add || change == .mul && traits.positive))
        (.binary change operand (.fold op start count body))
    | _ => none
  | distribute => match term with
    | .binary .mul a (.binary .add b c) =>
      provided (setting.traits a).isNumber (.binary .add (.binary .mul a b) (.binary .mul a c))
    | _ => none
  | absorb => match term with
    | .unary op a => provided ((op == .exp || op == .exp2) && a.same (unitOf .max)) (unitOf .add)
    | .binary op a b =>
      let traits := setting.traits b
      provided (a.same (unitOf .max) && traits.isNumber
        && (op == .add || op == .sub || (op == .mul || op == .div) && traits.positive)) a
    | _ => none
  | aboveLowest => match term with
    | .select test a b yes no =>
      bif a.same (unitOf .max) then provided (setting.traits b).isNumber (bif test == .eq then no else yes)
      else provided (b.same (unitOf .max) && (setting.traits a).isNumber) no
    | _ => none

/-- Gives a term that is at most as defined, and has no infinite literal at its top. -/
inductive Narrowing
  /-- A finite value compares with an infinity in only one way. -/
  | comparison
  /-- `exp (-∞ - b) = 0` for a finite `b`. -/
  | vanishing

/-- Zero if the term is finite, and otherwise undefined. -/
def zeroIfFinite (term : Term) : Term := .binary .sub term term

def Narrowing.apply (term : Term) : Narrowing → Option Term
  | comparison => match term with
    | .select test a b yes no =>
      let ordered := bif test == .eq then no else yes
      bif a.same (unitOf .max) then some (.binary .add ordered (zeroIfFinite b))
      else bif a.same (unitOf .min) then some (.binary .add no (zeroIfFinite b))
      else bif b.same (unitOf .min) then some (.binary .add ordered (zeroIfFinite a))
      else provided (b.same (unitOf .max)) (.binary .add no (zeroIfFinite a))
    | _ => none
  | vanishing => match term with
    | .unary .exp (.binary .sub a b) => provided (a.same (unitOf .max)) (zeroIfFinite b)
    | _ => none

variable {K : Type} [ExpField K] {setting : Setting} {arrays : Arrays (Extended K)} {env : List Int}

theorem ValueLaw.sound (models : setting.Models arrays) {law : ValueLaw} {term result : Term}
    (applied : law.apply setting env.length term = some result) : ⟦term⟧env = ⟦result⟧env := by
  cases law <;> simp only [apply] at applied
  case subtract =>
    unpack applied
    rename_i a b
    simp only [← applied, Term.exact_binary, Term.exact_unary]
    cases ⟦a⟧env <;> cases ⟦b⟧env <;> rfl
  case expDifference => unpack applied; simp only [← applied, Term.exact_binary, Term.exact_unary, exp_sub]
  case sameArms =>
    unpack applied
    rename_i a b _ _
    obtain ⟨⟨⟨rfl, first⟩, second⟩, rfl⟩ := applied
    have left := models.traits a env
    have right := models.traits b env
    rw [Term.exact_select]
    generalize ⟦a⟧env = x, ⟦b⟧env = y at left right
    cases x <;> cases y <;> simp_all [Traits.Describe, Comparison.select]
  case flip =>
    unpack applied
    rename_i a b _ _
    simp only [← applied, Term.exact_select]
    cases ⟦a⟧env <;> cases ⟦b⟧env <;> try rfl
    rename_i x y
    by_cases below : x.le y <;> simp [Comparison.select, Extended.compare, below]
  case cancel =>
    unpack applied
    obtain ⟨⟨rfl, number⟩, rfl⟩ := applied
    obtain ⟨x, value⟩ := models.number number env
    rw [Term.exact_binary, value, models.eval_unit]
    exact congrArg (some ∘ Extended.finite) (AddCommGroup.add_neg_cancel x)
  case indexSum => unpack applied; simp [← applied, Extended.binary, Extended.add, Ring.intCast_add]
  case distribute =>
    unpack applied
    obtain ⟨c, value⟩ := models.number applied.1 env
    simp only [← applied.2, Term.exact_binary, value, finite_mul_add]
  case absorb =>
    have lowest : ⟦unitOf .max⟧env = some .negInf := rfl
    have times {c : K} (positive : 0 < c) : Extended.negInf.mul (.finite c) = some .negInf := by
      simp [Extended.mul, Extended.le, (Std.ne_of_lt positive).symm, Preorder.not_ge_of_lt positive]
    unpack applied
    · obtain ⟨⟨rfl | rfl, rfl⟩, rfl⟩ := applied <;> rw [Term.exact_unary, lowest, models.eval_unit]
      · rfl
      · rw [Unary.apply_some, Extended.unary, times ExpField.log_two_pos]; rfl
    rename_i b
    obtain ⟨⟨⟨rfl, number⟩, kind⟩, rfl⟩ := applied
    obtain ⟨c, value⟩ := models.number number env
    have traits := models.traits b env
    rw [value] at traits
    rw [Term.exact_binary, lowest, value]
    obtain (rfl | rfl) | ⟨rfl | rfl, positive⟩ := kind
    · rfl
    · rfl
    · exact times (traits.2 positive)
    · have positive := traits.2 positive
      simp [Extended.binary, Extended.div, Extended.recip, (Std.ne_of_lt positive).symm,
        times (Field.IsOrdered.inv_pos_iff.2 positive)]
  case aboveLowest =>
    have lowest : ⟦unitOf .max⟧env = some .negInf := rfl
    have below (x : K) : Extended.negInf.le (.finite x) ∧ ¬ (Extended.finite x).le .negInf := by simp [Extended.le]
    unpack applied
    rename_i test _ _ _ _
    split at applied <;> simp only [provided_eq_some, Bool.and_eq_true, Term.same_iff] at applied
    · obtain ⟨c, value⟩ := models.number applied.1 env
      subst_vars
      cases test <;> simp [← applied.2, lowest, value, Comparison.select, Extended.compare, below c]
    · obtain ⟨⟨rfl, number⟩, rfl⟩ := applied
      obtain ⟨c, value⟩ := models.number number env
      cases test <;> simp [lowest, value, Comparison.select, Extended.compare, below c]
  case monotone operand =>
    unpack applied
    rename_i op _ count change _ _
    obtain ⟨⟨⟨⟨⟨extremum, rfl⟩, rfl⟩, number⟩, kind⟩, rfl⟩ := applied
    obtain ⟨c, value⟩ := models.number number env
    have traits := models.traits operand env
    rw [value] at traits
    have grows : change = .add ∨ change = .mul ∧ 0 < c := kind.imp id (.imp id traits.2)
    simp only [Term.exact_binary, Term.exact_fold, Term.eval_weaken, value, models.eval_unit]
    induction (count.eval env).toNat with
    | zero =>
      have signs : 0 < c → c ≠ 0 ∧ ¬ c ≤ 0 := fun less => ⟨(Std.ne_of_lt less).symm, Preorder.not_ge_of_lt less⟩
      cases op <;> cases extremum <;> rcases grows with rfl | ⟨rfl, positive⟩ <;>
        first | rfl | simp [unitValue, Extended.binary, Extended.mul, Extended.le, signs positive]
    | succ n ih => rw [foldRange_succ, foldRange_succ, ih, increasing_extremum extremum grows]

theorem eval_zeroIfFinite (term : Term) :
    ⟦zeroIfFinite term⟧env = none ∨ ⟦zeroIfFinite term⟧env = some (.finite 0) ∧ ∃ x, ⟦term⟧env = some (.finite x) := by
  rw [zeroIfFinite, Term.exact_binary]
  rcases ⟦term⟧env with _ | x | _ | _ <;> try exact .inl rfl
  exact .inr ⟨congrArg (some ∘ Extended.finite) (AddCommGroup.add_neg_cancel x), x, rfl⟩

theorem Narrowing.sound (models : setting.Models arrays) {law : Narrowing} {term result : Term}
    (applied : law.apply term = some result) : ⟦result⟧env ⊑ ⟦term⟧env := by
  have guarded {arm other whole : Term} (same : ∀ x, ⟦other⟧env = some (.finite x) → ⟦whole⟧env = ⟦arm⟧env) :
      ⟦.binary .add arm (zeroIfFinite other)⟧env ⊑ ⟦whole⟧env := by
    obtain undefined | ⟨zero, x, value⟩ := eval_zeroIfFinite (setting := setting) (arrays := arrays) (env := env) other
    · exact refines_iff.2 (.inl (by rw [Term.exact_binary, undefined, Binary.apply_none_right]))
    · exact refines_iff.2 (.inr (by rw [Term.exact_binary, zero, add_monoid.op_unit, same x value]))
  have ends (x : K) : Extended.negInf.le (.finite x) ∧ (Extended.finite x).le .posInf
      ∧ ¬ Extended.posInf.le (.finite x) ∧ ¬ (Extended.finite x).le .negInf := by simp [Extended.le]
  cases law <;> simp only [apply] at applied
  case comparison =>
    unpack applied
    rename_i test _ _ _ _
    generalize arm : (if test = .eq then _ else _ : Term) = ordered at applied
    repeat' split at applied
    all_goals
      simp only [provided_eq_some, Term.same_iff, Option.some.injEq] at applied
      first | obtain ⟨rfl, rfl⟩ := applied | skip
      subst_vars
      refine guarded fun x value => ?_
      cases test <;> simp [value, models.eval_unit, unitValue, Comparison.select, Extended.compare, ends x]
  case vanishing =>
    unpack applied
    rename_i b
    obtain ⟨rfl, rfl⟩ := applied
    obtain undefined | ⟨zero, x, value⟩ := eval_zeroIfFinite (setting := setting) (arrays := arrays) (env := env) b
    · exact refines_iff.2 (.inl undefined)
    · rw [zero, Term.exact_unary, Term.exact_binary, value]
      exact refines_refl _

end Kernlark.Equivalence
