import Kernlark.Check.Equivalence.Setting
import Kernlark.Math.Product

/-! # Terms built from an associative and commutative operation: `add`, `mul`, `max` or `min` -/
noncomputable section
namespace Kernlark.Equivalence

def isMonoid : Binary → Bool
  | .add | .mul | .max | .min => true
  | _ => false

def unitBits : Binary → Nat
  | .max => 0xFF800000
  | .min => 0x7F800000
  | .mul => 0x3F800000
  | _ => 0

def unitOf (op : Binary) : Term := .literal .f32 (unitBits op)

def one : Term := .literal .f32 0x3F800000

variable {K : Type} [ExpField K] {setting : Setting} {arrays : Arrays (Extended K)} {op : Binary}

def unitValue : Binary → Scalar K
  | .max => some .negInf
  | .min => some .posInf
  | .mul => some (.finite 1)
  | _ => some (.finite 0)

set_option hygiene false in
/-- The value of a term, in the `setting` and `arrays` that are in scope. -/
scoped notation "⟦" term "⟧" env:max => Term.eval (exact K setting.readings) arrays env term

theorem Setting.Models.eval_unit (models : setting.Models arrays) (op : Binary) (env : List Int) :
    ⟦unitOf op⟧env = unitValue op := by
  cases op
  case max | min => rfl
  case mul => simp [unitOf, unitBits, unitValue, models.one, Extended.ofLiteral, ExpField.ofRat_one]
  all_goals simp [unitOf, unitBits, unitValue, models.zero, Extended.ofLiteral, ExpField.ofRat_zero]

theorem Setting.Models.eval_one (models : setting.Models arrays) (env : List Int) :
    ⟦Equivalence.one⟧env = some (.finite 1) := by
  simp [Equivalence.one, models.one, Extended.ofLiteral, ExpField.ofRat_one]

theorem monoid_of (monoid : isMonoid op) : IsCommMonoid op.apply (unitValue op : Scalar K) := by
  cases op <;> cases monoid
  · exact add_monoid
  · exact mul_monoid
  · exact min_monoid
  · exact max_monoid

theorem isMonoid_of_extremum (extremum : op.isExtremum) : isMonoid op := by
  cases op <;> first | rfl | cases extremum

/-- The top of a tree of one operation, with numbered operands. -/
inductive Shape
  | unit
  | operand (number : Nat)
  | node (left right : Shape)

def Shape.numbers : Shape → List Nat → List Nat
  | unit, rest => rest
  | operand number, rest => number :: rest
  | node left right, rest => left.numbers (right.numbers rest)

def Shape.build (op : Binary) (operands : List Term) : Shape → Term
  | unit => unitOf op
  | operand number => operands.getD number (unitOf op)
  | node left right => .binary op (left.build op operands) (right.build op operands)

/-- The operands of a term of this shape from left to right, whatever their numbers, before `rest`. -/
def Shape.operands (op : Binary) : Shape → Term → List Term → Option (List Term)
  | unit, term, rest => bif term.same (unitOf op) then some rest else none
  | operand _, term, rest => some (term :: rest)
  | node left right, .binary own a b, rest =>
    bif own == op then (right.operands op b rest).bind (left.operands op a) else none
  | _, _, _ => none

def regroup (op : Binary) (before after : Shape) (term : Term) : Option Term :=
  (before.operands op term []).bind fun operands =>
    bif isMonoid op && (after.numbers []).isPerm (List.range operands.length)
    then some (after.build op operands) else none

theorem regroup_sound (models : setting.Models arrays) {before after term result}
    (found : regroup op before after term = some result) (env : List Int) : ⟦term⟧env = ⟦result⟧env := by
  simp only [regroup, Option.bind_eq_some_iff, Bool.cond_eq_ite, Option.ite_none_right_eq_some, Bool.and_eq_true,
    Option.some.injEq, List.isPerm_iff] at found
  obtain ⟨operands, split, ⟨isMonoid, permutation⟩, rfl⟩ := found
  have monoid := monoid_of (K := K) isMonoid
  let total (terms : List Term) := (terms.map (⟦·⟧env)).foldr op.apply (unitValue op)
  have taken : ∀ (shape : Shape) term rest all, shape.operands op term rest = some all →
      total all = op.apply (⟦term⟧env) (total rest) := by
    intro shape
    induction shape with
    | unit => simp +contextual [Shape.operands, Bool.cond_eq_ite, models.eval_unit, monoid.unit_op]
    | operand => simp [Shape.operands, total]
    | node left right ihLeft ihRight =>
      intro term rest all split
      cases term <;> simp [Shape.operands, Bool.cond_eq_ite, Option.bind_eq_some_iff] at split
      obtain ⟨rfl, middle, second, first⟩ := split
      rw [ihLeft _ _ _ first, ihRight _ _ _ second, Term.exact_binary, monoid.assoc]
  let operand (number : Nat) := operands.getD number (unitOf op)
  have built : ∀ (shape : Shape) rest, total ((shape.numbers rest).map operand)
      = op.apply (⟦shape.build op operands⟧env) (total (rest.map operand)) := by
    intro shape
    induction shape with
    | unit => simp [Shape.numbers, Shape.build, models.eval_unit, monoid.unit_op]
    | operand => exact fun _ => rfl
    | node _ _ left right => simp [Shape.numbers, Shape.build, left, right, monoid.assoc]
  have all : (List.range operands.length).map operand = operands :=
    List.ext_getElem (by simp) (by simp +contextual [operand])
  have same : total _ = total _ := monoid.foldr_perm ((permutation.map operand).map (⟦·⟧env))
  rw [all, built, taken _ _ _ _ split] at same
  simpa [total, monoid.op_unit] using same.symm

/-! ## A constant that a maximum or minimum starts from, in every thread -/

/-- Replaces the constant by the unit wherever it is an operand. -/
def erase (op : Binary) (constant : Term) : Term → Term
  | .binary own a b =>
    bif own == op then .binary op (erase op constant a) (erase op constant b) else .binary own a b
  | .ite c yes no => .ite c (erase op constant yes) (erase op constant no)
  | .fold own start count body =>
    bif own == op then .fold op (erase op constant start) count (erase op constant body)
    else .fold own start count body
  | term => bif term.same constant then unitOf op else term

/-- The constant is an operand for all values of the variables. -/
def alwaysHas (op : Binary) (constant : Term) : Term → Bool
  | .binary own a b => own == op && (alwaysHas op constant a || alwaysHas op constant b)
  | .ite _ yes no => alwaysHas op constant yes && alwaysHas op constant no
  | .fold own start count body =>
    own == op && (alwaysHas op constant start || isPositive count && alwaysHas op constant body)
  | term => term.same constant

variable {constant : Term} {c : Scalar K}

theorem erase_sound (models : setting.Models arrays) (extremum : op.isExtremum)
    (value : ∀ env, ⟦constant⟧env = c) (term : Term) (env : List Int) :
    op.apply c (⟦erase op constant term⟧env) = op.apply c (⟦term⟧env) := by
  have monoid := monoid_of (K := K) (isMonoid_of_extremum extremum)
  have both {a a' b b' : Scalar K} (left : op.apply c a = op.apply c a') (right : op.apply c b = op.apply c b') :
      op.apply c (op.apply a b) = op.apply c (op.apply a' b') := by
    rw [← monoid.assoc, left, monoid.assoc, monoid.left_comm, right, monoid.left_comm]
  induction term generalizing env <;> simp only [erase, Bool.cond_eq_ite, beq_iff_eq, Term.same_iff]
  case binary a b => split <;> simp_all [both (a env) (b env)]
  case ite p _ _ yes no => cases outcome : p.eval env <;> simp [outcome, yes, no]
  case fold count _ start body =>
    split <;> try rfl
    subst_vars
    simp only [Term.exact_fold]
    induction (count.eval env).toNat with
    | zero => exact start env
    | succ n ih => simpa using both ih (body _)
  all_goals
    split <;> try rfl
    rename_i same
    rw [same, value, models.eval_unit, monoid.op_unit, Binary.apply_self extremum]

theorem alwaysHas_sound (extremum : op.isExtremum) (value : ∀ env, ⟦constant⟧env = c) {term : Term}
    (has : alwaysHas op constant term) (env : List Int) : op.apply c (⟦term⟧env) = ⟦term⟧env := by
  have monoid := monoid_of (K := K) (isMonoid_of_extremum extremum)
  induction term generalizing env <;>
    simp only [alwaysHas, Bool.and_eq_true, Bool.or_eq_true, beq_iff_eq, Term.same_iff] at has
  case binary a b =>
    obtain ⟨rfl, has | has⟩ := has
    · rw [Term.exact_binary, ← monoid.assoc, a has]
    · rw [Term.exact_binary, monoid.left_comm, b has]
  case ite p _ _ yes no => cases outcome : p.eval env <;> simp [outcome, yes has.1, no has.2]
  case fold start body =>
    obtain ⟨rfl, has | ⟨positive, has⟩⟩ := has
    · rw [Term.exact_fold, monoid.fold_start, ← monoid.assoc, start has]
    · rw [Term.exact_fold, monoid.fold_member (Binary.apply_self extremum) (isPositive_sound positive env),
        ← monoid.assoc, body has]
  all_goals rw [has, value, Binary.apply_self extremum]

end Kernlark.Equivalence
