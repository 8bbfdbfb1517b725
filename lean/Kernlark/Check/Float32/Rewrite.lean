import Kernlark.Check.Equivalence.Contest
import Kernlark.Check.Float32.FloatLaw

/-! # Derivations in float32. They have the form of exact ones, but every step is an equality. -/
noncomputable section
namespace Kernlark.Single
open Kernlark.Equivalence

def Proves (claim : Claim) (setting : Setting) (equation : Equation) : Prop :=
  ∀ (α : Type) (arith : Arithmetic α) (arrays : Arrays α), Models arith claim setting arrays →
    ∀ env, env.length = equation.variables → AllHold env equation.facts → ⟪equation.left⟫env = ⟪equation.right⟫env

structure Lemma (claim : Claim) (setting : Setting) where
  equation : Equation
  proof : Proves claim setting equation

inductive Rewrite
  | keep
  | law (law : Law)
  | foldLaw (law : FoldLaw)
  | floatLaw (law : FloatLaw)
  | andThen (first second : Rewrite)
  | unary (a : Rewrite)
  | binary (a b : Rewrite)
  | ite (yes no : Rewrite)
  | select (a b yes no : Rewrite)
  | fold (start body : Rewrite)
  | reverse (target : Term) (back : Rewrite)
  | telescope (family : Term) (count : Ix) (cert : Index.Cert) (step : Rewrite)
  /-- From left to right if `upwards`, which `reverse` turns round. -/
  | lemma (number : Nat) (values : List Ix) (cert : Index.Cert)

variable {claim : Claim} {setting : Setting}

variable (lemmas : List (Lemma claim setting)) in
def Rewrite.run : Rewrite → (upwards : Bool) → Scope → Term → Option Term
  | keep, _, _, term => some term
  | law rule, _, scope, term => bif holdsInFloat32 rule then rule.apply setting scope term else none
  | foldLaw rule, _, scope, .fold op start count body =>
    bif foldHoldsInFloat32 op rule then rule.apply setting scope op start count body else none
  | floatLaw rule, _, _, term => rule.apply claim setting.task.inputCount term
  | andThen first second, upwards, scope, term => (first.run upwards scope term).bind (second.run upwards scope)
  | unary inner, upwards, scope, .unary op a => (inner.run upwards scope a).map (.unary op)
  | binary left right, upwards, scope, .binary op a b =>
    (left.run upwards scope a).bind fun a => (right.run upwards scope b).map (.binary op a)
  | ite left right, upwards, scope, .ite c yes no =>
    (left.run upwards (scope.assume c) yes).bind fun yes =>
      (right.run upwards (scope.assume (.not c)) no).map (.ite c yes)
  | select left right whenTrue whenFalse, upwards, scope, .select comparison a b yes no =>
    (left.run upwards scope a).bind fun a => (right.run upwards scope b).bind fun b =>
      (whenTrue.run upwards scope yes).bind fun yes =>
        (whenFalse.run upwards scope no).map (.select comparison a b yes)
  | fold first inner, upwards, scope, .fold op start count body =>
    (first.run upwards scope start).bind fun start =>
      (inner.run upwards (scope.enter count) body).map (.fold op start count)
  | reverse target back, upwards, scope, term =>
    (back.run (!upwards) scope target).bind fun source => provided (source.same term) target
  | telescope family count cert step, upwards, scope, term =>
    (step.run upwards (scope.enter count) (successor scope.depth family)).bind fun
      | .binary op previous body =>
        provided (term.same (family.at scope.depth count) && previous.same family
            && scope.shows (.le (.num 0) count) cert)
          (.fold op (family.at scope.depth (.num 0)) count body)
      | _ => none
  | lemma number values cert, upwards, scope, term =>
    lemmas[number]?.bind fun ⟨⟨variables, facts, left, right⟩, _⟩ =>
      provided (values.length.beq variables && scope.shows ((allOf facts).put values) cert
          && term.same ((bif upwards then left else right).instantiate scope.depth values))
        ((bif upwards then right else left).instantiate scope.depth values)
  | _, _, _, _ => none

variable {α : Type} {arith : Arithmetic α} {arrays : Arrays α}

theorem Rewrite.sound (models : Models arith claim setting arrays) {lemmas : List (Lemma claim setting)}
    {rewrite : Rewrite} {upwards : Bool} {scope : Scope} {term result : Term}
    (ran : rewrite.run lemmas upwards scope term = some result) {env : List Int} (holds : scope.Holds env) :
    ⟪term⟫env = ⟪result⟫env := by
  induction rewrite generalizing upwards scope term result env
  case keep => cases ran; rfl
  case law =>
    simp only [run, Bool.cond_eq_ite, Option.ite_none_right_eq_some] at ran
    exact law_sound models holds ran.1 ran.2
  case floatLaw => exact FloatLaw.sound models ran env
  case andThen first second =>
    obtain ⟨_, ranFirst, ranSecond⟩ := Option.bind_eq_some_iff.1 ran
    exact (first ranFirst holds).trans (second ranSecond holds)
  case reverse back =>
    simp only [run, Option.bind_eq_some_iff, provided_eq_some, Term.same_iff] at ran
    obtain ⟨_, ranBack, rfl, rfl⟩ := ran
    exact (back ranBack holds).symm
  case telescope family count _ _ step =>
    simp only [run] at ran
    obtain ⟨_, ranStep, ran⟩ := Option.bind_eq_some_iff.1 ran
    split at ran <;> simp only [provided_eq_some, Bool.and_eq_true, Term.same_iff, reduceCtorEq] at ran
    rename_i op previous body
    obtain ⟨⟨⟨rfl, same⟩, nonneg⟩, rfl⟩ := ran
    have nonneg := (Cond.eval_le ..).1 (holds.shows nonneg)
    have upTo : ∀ n ≤ (count.eval env).toNat, ⟪family⟫(env ++ [(n : Int)])
        = foldRange (arith.apply₂ op) (⟪family⟫(env ++ [0])) n fun i => ⟪body⟫(env ++ [(i : Int)]) := by
      intro n
      induction n with
      | zero => exact fun _ => rfl
      | succ n ih =>
        intro inRange
        have next := step ranStep (holds.enter inRange)
        rw [successor, Term.eval_instantiate _ _ (by simp [holds.1]), same, ← holds.1] at next
        rw [foldRange_succ, ← ih (by omega)]
        simpa using next
    simpa [← holds.1, eval_fold, Int.max_eq_left (a := count.eval env) (b := 0) nonneg] using upTo _ (Nat.le_refl _)
  case lemma values _ =>
    simp only [run] at ran
    obtain ⟨⟨⟨variables, facts, left, right⟩, proof⟩, _, ran⟩ := Option.bind_eq_some_iff.1 ran
    simp only [provided_eq_some, Bool.and_eq_true, Term.same_iff, Nat.beq_eq] at ran
    obtain ⟨⟨⟨length, shown⟩, rfl⟩, rfl⟩ := ran
    have same := proof α arith arrays models (values.map (Ix.eval env)) (by simpa) (by simpa using holds.shows shown)
    cases upwards <;> simp [Term.eval_instantiate _ _ holds.1, same]
  all_goals
    cases term <;> simp only [run, Option.bind_eq_some_iff, Option.map_eq_some_iff, reduceCtorEq, Bool.cond_eq_ite,
      Option.ite_none_right_eq_some] at ran
  case foldLaw.fold => exact foldLaw_sound models.laws holds ran.1 ran.2
  case unary.unary inner _ _ => obtain ⟨_, a, rfl⟩ := ran; simp only [Term.eval, inner a holds]
  case binary.binary left right _ _ _ => obtain ⟨_, a, _, b, rfl⟩ := ran; simp [left a holds, right b holds]
  case ite.ite left right _ _ _ =>
    obtain ⟨_, yes, _, no, rfl⟩ := ran
    simp only [eval_ite]
    split
    · exact left yes (holds.assume ‹_›)
    · exact right no (holds.assume (by simp [*]))
  case select.select left right whenTrue whenFalse _ _ _ _ _ =>
    obtain ⟨_, a, _, b, _, yes, _, no, rfl⟩ := ran
    simp only [Term.eval, left a holds, right b holds, whenTrue yes holds, whenFalse no holds]
  case fold.fold first inner _ _ _ _ =>
    obtain ⟨_, start, _, body, rfl⟩ := ran
    simp only [eval_fold, first start holds]
    exact foldRange_congr fun _ inRange => inner body (holds.enter inRange)

def checks (lemmas : List (Lemma claim setting)) (equation : Equation) (rewrite : Rewrite) : Bool :=
  let scope : Scope := ⟨equation.variables, equation.facts.map (Cond.weaken equation.variables)⟩
  (rewrite.run lemmas true scope equation.left).any equation.right.same

theorem proves_of_checks {equation : Equation} (lemmas : List (Lemma claim setting)) (rewrite : Rewrite)
    (checked : checks lemmas equation rewrite = true) : Proves claim setting equation := by
  intro α arith arrays models env length facts
  obtain ⟨result, ran, same⟩ := (Option.any_eq_true ..).1 checked
  rw [Term.same_iff.1 same]
  exact Rewrite.sound models ran ⟨length, fun more => by simpa [AllHold, ← length] using facts⟩

end Kernlark.Single
