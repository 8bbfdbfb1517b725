import Kernlark.Check.Equivalence.Monoid

/-! # Equalities that rewrite the top of a term that is not a fold -/
noncomputable section
namespace Kernlark.Equivalence
open ExpField

inductive Law
  /-- Replaces a read by the definition of its array. -/
  | unfold
  /-- Replaces the indices of a read, the index of `ofIndex` or the count of a fold by equal ones. -/
  | reindex (indices : List Ix) (cert : Index.Cert)
  /-- Replaces the condition of an `ite` by an equivalent one. -/
  | recondition (condition : Cond) (cert : Index.Cert)
  | resolve (outcome : Bool) (cert : Index.Cert)
  /-- `t = ite c t t`. -/
  | split (condition : Cond)
  /-- `ite c t t = t`. -/
  | merge
  /-- `ite c a b = ite (not c) b a`. -/
  | swap
  /-- `ite c (ite d a b) b = ite (c and d) a b`. -/
  | conjoin
  /-- Where the facts contradict each other, any two terms are equal. -/
  | absurd (target : Term) (cert : Index.Cert)
  /-- Replaces a literal or a constant `ofIndex` by a literal of the same value. -/
  | constant (format : Format) (bits : Nat)
  | dropConversion
  /-- `a ^ (n + 1) = a * (a * …)`. -/
  | power (n : Nat)
  /-- `0 * a = 0` and `a * 0 = 0`, for a finite `a`. -/
  | zeroProduct
  /-- A `select` between the operands of its comparison is their maximum or minimum. -/
  | extremum
  /-- Takes the first operand of both arms out of an `ite` or a `select`. -/
  | factor
  | regroup (op : Binary) (before after : Shape)
  /-- Takes a literal out of a maximum or a minimum, at every depth. -/
  | erase (op : Binary) (format : Format) (bits : Nat)
  /-- An input is its maximum, or its minimum, with a literal beyond the range of its format. -/
  | inRange (op : Binary) (format : Format) (bits : Nat)

def constantOf (readings : List Reading) : Term → Option LiteralValue
  | .literal format bits => some (format.read readings bits)
  | .ofIndex (.num n) => some (.number n)
  | _ => none

def product (a : Term) : Nat → Term
  | 0 => a
  | n + 1 => .binary .mul a (product a n)

def Traits.isNumber (traits : Traits) : Bool := traits.finite && traits.defined

def beyond (largest : Rat) : Binary → LiteralValue → Bool
  | .max, .number q => 0 ≤ (-largest - q).num
  | .min, .number q => 0 ≤ (q - largest).num
  | _, _ => false

def provided (condition : Bool) (result : Term) : Option Term := bif condition then some result else none

@[simp] theorem provided_eq_some {condition result term} :
    provided condition result = some term ↔ condition ∧ result = term := by cases condition <;> simp [provided]

def Law.apply (setting : Setting) (scope : Scope) (term : Term) : Law → Option Term
  | unfold => match term with
    | .read array indices => (setting.term? array).map (·.instantiate scope.depth indices)
    | _ => none
  | reindex new cert => match term, new with
    | .read array old, new => provided (scope.shows (allEqual old new) cert) (.read array new)
    | .ofIndex old, [new] => provided (scope.shows (.eq old new) cert) (.ofIndex new)
    | .fold op start old body, [new] => provided (scope.shows (.eq old new) cert) (.fold op start new body)
    | _, _ => none
  | recondition new cert => match term with
    | .ite old yes no =>
      provided (scope.shows (.and (.or (.not old) new) (.or (.not new) old)) cert) (.ite new yes no)
    | _ => none
  | resolve outcome cert => match term with
    | .ite c yes no => bif outcome then provided (scope.shows c cert) yes else provided (scope.shows (.not c) cert) no
    | _ => none
  | split c => some (.ite c term term)
  | merge => match term with
    | .ite _ yes no => provided (yes.same no) yes
    | _ => none
  | swap => match term with
    | .ite c yes no => some (.ite (.not c) no yes)
    | _ => none
  | conjoin => match term with
    | .ite c (.ite d yes inner) no => provided (inner.same no) (.ite (.and c d) yes no)
    | _ => none
  | absurd target cert => provided (scope.shows (.not .always) cert) target
  | constant format bits =>
    provided (constantOf setting.readings term = some (format.read setting.readings bits)) (.literal format bits)
  | dropConversion => match term with
    | .unary .convert a => some a
    | _ => none
  | power n => match term with
    | .binary .pow a b => provided (constantOf setting.readings b = some (.number (n + 1 : Nat))) (product a n)
    | _ => none
  | zeroProduct => match term with
    | .binary .mul a b =>
      provided (a.same (unitOf .add) && (setting.traits b).isNumber
        || b.same (unitOf .add) && (setting.traits a).isNumber) (unitOf .add)
    | _ => none
  | extremum => match term with
    | .select comparison a b yes no =>
      bif yes.same b then provided (comparison != .eq && no.same a) (.binary .max a b)
      else provided (comparison != .eq && (yes.same a && no.same b)) (.binary .min a b)
    | _ => none
  | factor => match term with
    | .ite c (.binary op x yes) (.binary op' x' no) => provided (op == op' && x.same x') (.binary op x (.ite c yes no))
    | .select comparison a b (.binary op x yes) (.binary op' x' no) =>
      provided (op == op' && x.same x') (.binary op x (.select comparison a b yes no))
    | _ => none
  | regroup op before after => Equivalence.regroup op before after term
  | erase op format bits =>
    let constant := Term.literal format bits
    provided (op.isExtremum && alwaysHas op constant term) (.binary op constant (Equivalence.erase op constant term))
  | inRange op format bits => match term with
    | .read array indices =>
      provided (array.blt setting.task.inputCount
          && beyond (setting.largest array) op (format.read setting.readings bits))
        (.binary op (.literal format bits) (.read array indices))
    | _ => none

variable {K : Type} [ExpField K] {setting : Setting} {arrays : Arrays (Extended K)} {scope : Scope} {env : List Int}

theorem constantOf_sound {term value} (found : constantOf setting.readings term = some value) :
    ⟦term⟧env = Extended.ofLiteral value := by
  unfold constantOf at found
  split at found <;> cases found
  · rfl
  · simp [Extended.ofLiteral, ofRat_natCast, Lean.Grind.Ring.intCast_natCast]

theorem eval_product (a : Term) (n : Nat) : ⟦product a n⟧env = (⟦a⟧env).bind (·.powNat (n + 1)) := by
  induction n with
  | zero => simp [product, Extended.powNat, Extended.mul_one]
  | succ n ih =>
    rw [product, Term.exact_binary, ih]
    rcases ⟦a⟧env with _ | x
    · rfl
    · simp only [Option.bind_some]
      rw [Extended.powNat.eq_2 x (n + 1)]
      cases x.powNat (n + 1) <;> rfl

theorem Setting.Models.number (models : setting.Models arrays) {term} (number : (setting.traits term).isNumber)
    (env : List Int) : ∃ x, ⟦term⟧env = some (.finite x) :=
  (models.traits term env).number (Bool.and_eq_true_iff.1 number).1 (Bool.and_eq_true_iff.1 number).2

theorem beyond_sound {largest op value} {x : K} (outside : beyond largest op value)
    (low : -ofRat largest ≤ x) (high : x ≤ ofRat largest) :
    op.apply (Extended.ofLiteral value) (some (.finite x)) = some (.finite x) := by
  unfold beyond at outside
  split at outside <;> try cases outside
  all_goals
    have bound := ofRat_le (K := K) (decide_eq_true_iff.1 outside)
    simp only [Extended.ofLiteral, Binary.apply_some, Extended.binary, Extended.max, Extended.min, Extended.le]
  · rw [ofRat_neg] at bound
    exact congrArg some (if_pos (Std.le_trans bound low))
  · have := Std.le_trans high bound
    grind

/-- Reduces "this law applied" to its side conditions, in each case where the term has the law's form. -/
scoped macro "unpack " applied:ident : tactic => `(tactic| (
  (try split at $applied:ident) <;>
    simp only [provided_eq_some, Bool.and_eq_true, Bool.or_eq_true, Term.same_iff, beq_iff_eq, decide_eq_true_eq,
      Option.some.injEq, Option.map_eq_some_iff, reduceCtorEq, Bool.cond_eq_ite, Option.ite_none_right_eq_some]
      at $applied:ident))

theorem Law.sound (models : setting.Models arrays) (holds : scope.Holds env) {law : Law} {term result : Term}
    (applied : law.apply setting scope term = some result) : ⟦term⟧env = ⟦result⟧env := by
  cases law <;> simp only [apply] at applied
  case unfold =>
    unpack applied
    obtain ⟨definition, found, rfl⟩ := applied
    rw [Term.eval_instantiate _ _ holds.1, Term.exact_read, models.unfold _ _ found]
  case reindex =>
    unpack applied
    · simp [← applied.2, allEqual_sound (holds.shows applied.1)]
    all_goals simp [← applied.2, (Cond.eval_eq ..).1 (holds.shows applied.1)]
  case recondition =>
    unpack applied
    have equivalent := holds.shows applied.1
    simp [← applied.2] at equivalent ⊢
    grind
  case resolve outcome _ =>
    cases outcome <;> simp only [cond] at applied <;> unpack applied <;> have := holds.shows applied.1 <;> simp_all
  case split => cases applied; simp
  case merge => unpack applied; simp [← applied.1, ← applied.2]
  case swap | conjoin => unpack applied; grind [Term.exact_ite, Cond.eval_not, Cond.eval_and]
  case absurd => unpack applied; cases holds.shows applied.1
  case constant => unpack applied; simp [← applied.2, constantOf_sound applied.1]
  case dropConversion => unpack applied; subst applied; exact Option.bind_fun_some _
  case power =>
    unpack applied
    rename_i a _
    rw [← applied.2, eval_product, Term.exact_binary, constantOf_sound applied.1]
    cases ⟦a⟧env <;> simp only [Extended.ofLiteral, ofRat_natCast]
    · rfl
    · exact Extended.pow_natCast ..
  case zeroProduct =>
    unpack applied
    obtain ⟨⟨rfl, number⟩ | ⟨rfl, number⟩, rfl⟩ := applied <;> obtain ⟨x, value⟩ := models.number number env <;>
      simp [value, models.eval_unit, unitValue, Extended.binary, Extended.mul, Lean.Grind.Semiring.mul_zero,
        Lean.Grind.Semiring.zero_mul]
  case extremum =>
    unpack applied
    unpack applied <;> obtain ⟨same, rfl⟩ := applied <;> simp_all [Comparison.select_operands]
  case factor =>
    unpack applied <;> obtain ⟨⟨rfl, rfl⟩, rfl⟩ := applied
    · grind [Term.exact_ite, Term.exact_binary]
    · simp only [Term.exact_select, Term.exact_binary, Comparison.select]
      split <;> grind [Binary.apply_none_right]
  case regroup => exact regroup_sound models applied env
  case erase format bits =>
    unpack applied
    have value (env) := Term.exact_literal setting.readings arrays env format bits
    rw [← applied.2, Term.exact_binary, value, erase_sound models applied.1.1 value,
      alwaysHas_sound applied.1.1 value applied.1.2]
  case inRange =>
    unpack applied
    rename_i array indices
    obtain ⟨x, value, low, high⟩ := models.bounded array (by simpa using applied.1.1) (indices.map (Ix.eval env))
    simp [← applied.2, value, beyond_sound applied.1.2 low high]

end Kernlark.Equivalence
