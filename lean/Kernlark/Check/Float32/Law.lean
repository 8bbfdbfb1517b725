import Kernlark.Check.Equivalence.FoldLaw
import Kernlark.Check.Float32.Solution
import Kernlark.Logic.Laws
import Kernlark.Math.Float32.Instances

/-! # The laws of the exact checker that hold in every lawful arithmetic, and those of float32's own -/
noncomputable section
namespace Kernlark.Single
open Kernlark.Equivalence

variable {α : Type} {arith : Arithmetic α} {claim : Claim} {setting : Setting} {arrays : Arrays α} {scope : Scope}
  {env : List Int} {op : Binary} {term result : Term}

set_option hygiene false in
/-- The value of a term, in the `arith` and `arrays` that are in scope. -/
scoped notation "⟪" term "⟫" env:max => Term.eval arith arrays env term

variable (arith claim setting arrays) in
structure Models : Prop where
  laws : Lawful claim arith
  unfold : ∀ array term, setting.term? array = some term → ∀ indices, arrays array indices = ⟪term⟫indices
  finite : ∀ array < setting.task.inputCount, ∀ indices, ∃ x, arrays array indices = some x ∧ IsFinite claim arith x
  /-- No rule of the checker needs this, but the answer to an open goal may. -/
  ieee : claim.grade = .bitExact → ∃ inputs, IsIeee claim arith inputs ∧
    ∀ array < setting.task.inputCount, ∀ indices, ∃ cell, arrays array indices = some (inputs array cell)

theorem mem_of_commutes (commutes : op.commutes) : op ∈ [Binary.add, .max, .min] := by
  cases op <;> cases commutes <;> decide

theorem commutes_of_extremum (extremum : op.isExtremum) : op.commutes := by cases op <;> first | rfl | cases extremum

theorem Lawful.monoid (laws : Lawful claim arith) (commutes : op.commutes) :
    IsCommMonoid (arith.apply₂ op) (arith.unit op) :=
  have member := mem_of_commutes commutes
  ⟨laws.assoc op member, laws.comm op member, by cases op <;> cases commutes <;> exact laws.op_unit _ member⟩

theorem Lawful.exact (laws : Lawful claim arith) : arith.Exact :=
  ⟨laws.round, laws.zero, laws.toNat, laws.whole, laws.compare, fun _ => laws.monoid⟩

theorem Lawful.apply_self (laws : Lawful claim arith) (extremum : op.isExtremum) (a) : arith.apply₂ op a a = a :=
  laws.idempotent op (by cases op <;> cases extremum <;> decide) a

theorem eval_unit (commutes : op.commutes) (env) : ⟪unitOf op⟫env = arith.unit op := by
  cases op <;> cases commutes <;> rfl

@[simp] theorem eval_binary (a b) : ⟪.binary op a b⟫env = arith.apply₂ op (⟪a⟫env) (⟪b⟫env) := rfl

@[simp] theorem eval_ite (c : Cond) (yes no) : ⟪.ite c yes no⟫env = if c.eval env then ⟪yes⟫env else ⟪no⟫env := rfl

attribute [local simp] eval_fold

theorem regroup_sound (laws : Lawful claim arith) (commutes : op.commutes) {before after}
    (found : regroup op before after term = some result) (env : List Int) : ⟪term⟫env = ⟪result⟫env := by
  simp only [regroup, Option.bind_eq_some_iff, Bool.cond_eq_ite, Option.ite_none_right_eq_some, Bool.and_eq_true,
    Option.some.injEq, List.isPerm_iff] at found
  obtain ⟨operands, split, ⟨_, permutation⟩, rfl⟩ := found
  have monoid := laws.monoid commutes
  let total (terms : List Term) := (terms.map (⟪·⟫env)).foldr (arith.apply₂ op) (arith.unit op)
  have taken : ∀ (shape : Shape) term rest all, shape.operands op term rest = some all →
      total all = arith.apply₂ op (⟪term⟫env) (total rest) := by
    intro shape
    induction shape with
    | unit => simp +contextual [Shape.operands, Bool.cond_eq_ite, eval_unit commutes, monoid.unit_op]
    | operand => simp [Shape.operands, total]
    | node left right ihLeft ihRight =>
      intro term rest all split
      cases term <;> simp [Shape.operands, Bool.cond_eq_ite, Option.bind_eq_some_iff] at split
      obtain ⟨rfl, middle, second, first⟩ := split
      rw [ihLeft _ _ _ first, ihRight _ _ _ second, eval_binary, monoid.assoc]
  let operand (number : Nat) := operands.getD number (unitOf op)
  have built : ∀ (shape : Shape) rest, total ((shape.numbers rest).map operand)
      = arith.apply₂ op (⟪shape.build op operands⟫env) (total (rest.map operand)) := by
    intro shape
    induction shape with
    | unit => simp [Shape.numbers, Shape.build, eval_unit commutes, monoid.unit_op]
    | operand => exact fun _ => rfl
    | node _ _ left right => simp [Shape.numbers, Shape.build, left, right, monoid.assoc]
  have all : (List.range operands.length).map operand = operands :=
    List.ext_getElem (by simp) (by simp +contextual [operand])
  have same : total _ = total _ := monoid.foldr_perm ((permutation.map operand).map (⟪·⟫env))
  rw [all, built, taken _ _ _ _ split] at same
  simpa [total, monoid.op_unit] using same.symm

/-- A constant that every thread starts a maximum or a minimum from counts once. -/
theorem erase_sound (laws : Lawful claim arith) (extremum : op.isExtremum) {start : Term} {c}
    (value : ∀ env, ⟪start⟫env = c) (term : Term) (env : List Int) :
    arith.apply₂ op c (⟪erase op start term⟫env) = arith.apply₂ op c (⟪term⟫env) ∧
      (alwaysHas op start term → arith.apply₂ op c (⟪term⟫env) = ⟪term⟫env) := by
  have commutes := commutes_of_extremum extremum
  have monoid := laws.monoid commutes
  have both {a a' b b'} (left : arith.apply₂ op c a = arith.apply₂ op c a')
      (right : arith.apply₂ op c b = arith.apply₂ op c b') :
      arith.apply₂ op c (arith.apply₂ op a b) = arith.apply₂ op c (arith.apply₂ op a' b') := by
    rw [← monoid.assoc, left, monoid.assoc, monoid.left_comm, right, monoid.left_comm]
  induction term generalizing env <;>
    simp only [erase, alwaysHas, Bool.cond_eq_ite, beq_iff_eq, Term.same_iff, Bool.and_eq_true, Bool.or_eq_true]
  case binary a b =>
    refine ⟨?_, ?_⟩
    · split <;> first | rfl | subst_vars; exact both (a env).1 (b env).1
    · rintro ⟨rfl, has | has⟩
      · rw [eval_binary, ← monoid.assoc, (a env).2 has]
      · rw [eval_binary, monoid.left_comm, (b env).2 has]
  case ite p _ _ yes no =>
    cases outcome : p.eval env <;> simp +contextual [outcome, (yes env).1, (no env).1, (yes env).2, (no env).2]
  case fold count _ first body =>
    refine ⟨?_, ?_⟩
    · split <;> try rfl
      subst_vars
      simp only [eval_fold]
      induction (count.eval env).toNat with
      | zero => exact (first env).1
      | succ n ih => simpa using both ih (body _).1
    · rintro ⟨rfl, has | ⟨positive, has⟩⟩
      · rw [eval_fold, monoid.fold_start, ← monoid.assoc, (first env).2 has]
      · rw [eval_fold, monoid.fold_member (laws.apply_self extremum) (isPositive_sound positive env),
          ← monoid.assoc, (body _).2 has]
  all_goals
    refine ⟨?_, fun same => by rw [same, value, laws.apply_self extremum]⟩
    split <;> try rfl
    rename_i same
    rw [same, value, eval_unit commutes, monoid.op_unit, laws.apply_self extremum]

def holdsInFloat32 : Law → Bool
  | .unfold | .reindex .. | .recondition .. | .resolve .. | .split _ | .merge | .swap | .conjoin | .absurd ..
  | .factor | .erase .. | .inRange .max .f32 0xFF7FFFFF | .inRange .min .f32 0x7F7FFFFF => true
  | .regroup op .. => op.commutes
  | _ => false

theorem law_sound (models : Models arith claim setting arrays) (holds : scope.Holds env) {law : Law}
    (allowed : holdsInFloat32 law) (applied : law.apply setting scope term = some result) :
    ⟪term⟫env = ⟪result⟫env := by
  unfold holdsInFloat32 at allowed
  split at allowed <;> (try contradiction) <;> simp only [Law.apply] at applied
  · unpack applied
    obtain ⟨definition, found, rfl⟩ := applied
    rw [Term.eval_instantiate _ _ holds.1, Term.eval, models.unfold _ _ found]
  · unpack applied
    · simp [← applied.2, Term.eval, allEqual_sound (holds.shows applied.1)]
    all_goals simp [← applied.2, Term.eval, foldRange, (Cond.eval_eq ..).1 (holds.shows applied.1)]
  · unpack applied
    have equivalent := holds.shows applied.1
    simp [← applied.2] at equivalent ⊢
    grind
  next outcome _ =>
    cases outcome <;> simp only [cond] at applied <;> unpack applied <;> have := holds.shows applied.1 <;> simp_all
  · cases applied; simp
  · unpack applied; simp [← applied.1, ← applied.2]
  iterate 2 (· unpack applied; grind [eval_ite, Cond.eval_not, Cond.eval_and])
  · unpack applied; cases holds.shows applied.1
  · unpack applied <;> obtain ⟨⟨rfl, rfl⟩, rfl⟩ := applied
    · grind [eval_ite, eval_binary]
    · simp only [Term.eval]
      split <;> first | rfl | cases Term.eval arith arrays env _ <;> rfl
  next format bits =>
    unpack applied
    obtain ⟨erased, has⟩ := erase_sound (arrays := arrays) models.laws applied.1.1 (start := .literal format bits)
      (c := arith.literal format bits) (fun _ => rfl) term env
    exact applied.2 ▸ (erased.trans (has applied.1.2)).symm
  iterate 2
    · unpack applied
      rename_i array indices
      obtain ⟨x, value, finite⟩ := models.finite array (by simpa using applied.1.1) (indices.map (Ix.eval env))
      simp [← applied.2, Term.eval, value, finite.above, finite.below]
  · exact regroup_sound models.laws allowed applied env

def foldHoldsInFloat32 (op : Binary) : FoldLaw → Bool
  | .scale _ | .countOnes => false
  | _ => op.commutes

theorem foldLaw_sound (laws : Lawful claim arith) (holds : scope.Holds env) {law : FoldLaw} {start count body}
    (allowed : foldHoldsInFloat32 op law) (applied : law.apply setting scope op start count body = some result) :
    ⟪.fold op start count body⟫env = ⟪result⟫env := by
  have commutes : op.commutes := by cases law <;> first | exact allowed | cases allowed
  have monoid := laws.monoid commutes
  have unit := eval_unit (arith := arith) (arrays := arrays) commutes
  have shown {member claim cert} (checked : ((scope.enter count).assume member).shows claim cert) {i : Nat}
      (inRange : i < (count.eval env).toNat) (isMember : member.eval (env ++ [(i : Int)])) :=
    ((holds.enter inRange).assume isMember).shows checked
  cases law <;> simp only [FoldLaw.apply, ← holds.1] at applied
  case scale | countOnes => cases allowed
  case partition =>
    unpack applied
    obtain ⟨⟨rfl, rfl⟩, rfl⟩ := applied
    simp only [part, eval_binary, eval_fold, eval_ite, unit, ← monoid.fold_op]
    exact foldRange_congr (by grind [monoid.op_unit, monoid.unit_op, Cond.eval_and, Cond.eval_not])
  case group owners owner _ =>
    unpack applied
    obtain ⟨⟨rfl, rfl⟩, checked, rfl⟩ := applied
    simp only [part, eval_fold, eval_ite, unit]
    rw [monoid.fold_group (owners.eval env).toNat fun i => owner.eval (env ++ [(i : Int)])]
    · refine foldRange_congr fun k _ => ?_
      rw [Ix.eval_weaken]
      refine foldRange_congr fun i _ => ?_
      rw [Term.eval_instantiate _ _ (by simp)]
      simp
      grind
    · intro i inRange
      have := shown checked inRange
      simp at this
      grind
  case single index _ =>
    unpack applied
    obtain ⟨⟨rfl, rfl⟩, checked, rfl⟩ := applied
    simp only [eval_fold, eval_ite, unit]
    rw [monoid.fold_single (index.eval env)]
    · simp
      grind
    · intro i inRange
      have := shown checked inRange
      simp at this
      grind
  case detach => unpack applied; simpa [← applied, unit] using monoid.fold_start
  case vanish => unpack applied; simpa [applied.1, ← applied.2] using monoid.fold_units fun _ _ => unit _
  case unroll =>
    unpack applied
    rename_i n
    simp only [← applied, eval_fold, Ix.eval_num, Int.toNat_natCast]
    clear applied shown
    induction n <;> simp [chain, *]
  case flatten innerFastest =>
    unpack applied
    obtain ⟨⟨⟨rfl, rfl⟩, rfl⟩, rfl⟩ := applied
    simp only [eval_fold, unit, Ix.eval_num, Int.toNat_natCast]
    cases innerFastest
    · rw [monoid.fold_swap, fold_flatten monoid, Nat.mul_comm]
      exact foldRange_congr fun _ _ => by simp [Term.eval_instantiate]
    · rw [fold_flatten monoid]
      exact foldRange_congr fun _ _ => by simp [Term.eval_instantiate]
  case «repeat» index _ =>
    unpack applied
    obtain ⟨low, high⟩ := (Cond.eval_inRange ..).1 (holds.shows applied.1.2)
    simpa [← applied.2, Int.max_eq_left low] using
      monoid.fold_member (laws.apply_self applied.1.1) (i := (index.eval env).toNat) (n := (count.eval env).toNat)
        (start := ⟪start⟫env) (f := fun i => ⟪body⟫(env ++ [(i : Int)])) (by omega)
  case copy copies =>
    obtain ⟨extremum, rfl⟩ := provided_eq_some.1 applied
    generalize Term.fold op start count body = whole
    simp only [eval_binary, eval_fold, Term.eval_weaken, unit]
    induction (copies.eval env).toNat with
    | zero => simp [monoid.op_unit]
    | succ n ih => rw [foldRange_succ, ← monoid.assoc, ← ih, laws.apply_self extremum]
  case distribute =>
    unpack applied
    obtain ⟨⟨rfl, rfl⟩, rfl⟩ := applied
    simp [unit, monoid.fold_op]
  case uniform =>
    simp only [provided_eq_some, Bool.and_eq_true, Term.same_iff] at applied
    obtain ⟨⟨⟨⟨extremum, rfl⟩, positive⟩, rfl⟩, rfl⟩ := applied
    obtain ⟨n, last⟩ := Nat.exists_eq_add_one.2 (isPositive_sound positive env)
    simp only [eval_fold, Term.eval_weaken, unit, last]
    clear last
    induction n with
    | zero => exact monoid.unit_op _
    | succ n ih => rw [foldRange_succ, ih, laws.apply_self extremum]

end Kernlark.Single
