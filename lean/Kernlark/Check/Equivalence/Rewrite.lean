import Kernlark.Check.Equivalence.Contest
import Kernlark.Check.Equivalence.FoldLaw
import Kernlark.Check.Equivalence.Identity
import Kernlark.Check.Equivalence.IntegerLaw

/-!
# Derivations

A derivation rewrites a term. Run *upwards*, it gives a term that is at least as defined; run downwards,
one that is at most as defined. The laws are equalities, so they serve in both directions.
-/
noncomputable section
namespace Kernlark.Equivalence

inductive Rewrite
  | keep
  | law (law : Law)
  | foldLaw (law : FoldLaw)
  | valueLaw (law : ValueLaw)
  | integerLaw (law : IntegerLaw)
  | andThen (first second : Rewrite)
  | unary (a : Rewrite)
  | binary (a b : Rewrite)
  | ite (yes no : Rewrite)
  | select (a b yes no : Rewrite)
  | fold (start body : Rewrite)
  /-- Gives `target`, which `back` rewrites to the term at hand in the other direction. -/
  | reverse (target : Term) (back : Rewrite)
  /-- The term is `family(count)`, and `step` rewrites `family(i + 1)` to `family(i) op body(i)`. -/
  | telescope (family : Term) (count : Ix) (cert : Index.Cert) (step : Rewrite)
  /-- An earlier lemma, at these values of its variables. -/
  | lemma (number : Nat) (values : List Ix) (cert : Index.Cert)
  /-- Upwards only. -/
  | identity (identity : Identity) (valid : identity.Valid) (atoms : List Term)
  /-- Downwards only. -/
  | narrow (law : Narrowing)
  /-- Downwards only. The term is the contest's last place, or `whole` of it. The rewrites check its loop. -/
  | contest (contest : Contest) (firstBest firstPlace nextBest nextPlace : Rewrite)

variable (setting : Setting) (lemmas : List setting.Lemma) in
def Rewrite.run : Rewrite → (upwards : Bool) → Scope → Term → Option Term
  | keep, _, _, term => some term
  | law rule, _, scope, term => rule.apply setting scope term
  | foldLaw rule, _, scope, term => match term with
    | .fold op start count body => bif isMonoid op then rule.apply setting scope op start count body else none
    | _ => none
  | valueLaw rule, _, scope, term => rule.apply setting scope.depth term
  | integerLaw rule, _, scope, term => rule.apply setting scope term
  | andThen first second, upwards, scope, term => (first.run upwards scope term).bind (second.run upwards scope)
  | unary inner, upwards, scope, term => match term with
    | .unary op a => (inner.run upwards scope a).map (.unary op)
    | _ => none
  | binary left right, upwards, scope, term => match term with
    | .binary op a b => (left.run upwards scope a).bind fun a => (right.run upwards scope b).map (.binary op a)
    | _ => none
  | ite left right, upwards, scope, term => match term with
    | .ite c yes no =>
      (left.run upwards (scope.assume c) yes).bind fun yes =>
        (right.run upwards (scope.assume (.not c)) no).map (.ite c yes)
    | _ => none
  | select left right whenTrue whenFalse, upwards, scope, term => match term with
    | .select comparison a b yes no =>
      (left.run upwards scope a).bind fun a => (right.run upwards scope b).bind fun b =>
        (whenTrue.run upwards scope yes).bind fun yes =>
          (whenFalse.run upwards scope no).map (.select comparison a b yes)
    | _ => none
  | fold first inner, upwards, scope, term => match term with
    | .fold op start count body =>
      (first.run upwards scope start).bind fun start =>
        (inner.run upwards (scope.enter count) body).map (.fold op start count)
    | _ => none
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
  | identity claim _ atoms, upwards, _, term =>
    provided (upwards && term.same (claim.left.toTerm atoms)
      && claim.appliesTo setting.readings setting.traits atoms) (claim.right.toTerm atoms)
  | narrow rule, upwards, _, term => bif upwards then none else rule.apply term
  | contest loop firstBest firstPlace nextBest nextPlace, upwards, scope, term =>
    let depth := scope.depth
    let inner := scope.enter (.num loop.last)
    let final := loop.place.at depth (.num loop.last)
    provided (!upwards && loop.op.isExtremum
        && (term.same final || term.same (.unary .whole final) && loop.last.blt (2 ^ 31))
        && (firstBest.run false scope (loop.best.at depth (.num 0))).any (·.same (loop.term.at depth (.num 0)))
        && (firstPlace.run false scope (loop.place.at depth (.num 0))).any (·.same (unitOf .add))
        && (nextBest.run false inner (successor depth loop.best)).any (·.same (loop.nextBest depth))
        && (nextPlace.run false inner (successor depth loop.place)).any (·.same (loop.nextPlace depth)))
      (loop.winner depth)

variable {K : Type} [ExpField K] {setting : Setting} {arrays : Arrays (Extended K)}

def Towards (upwards : Bool) (before after : Scalar K) : Prop := bif upwards then before ⊑ after else after ⊑ before

namespace Towards
variable {upwards : Bool} {a a' b b' c : Scalar K}

omit [ExpField K] in
theorem of_eq (same : a = b) : Towards upwards a b := by cases upwards <;> exact same ▸ refines_refl _

omit [ExpField K] in
theorem trans (first : Towards upwards a b) (second : Towards upwards b c) : Towards upwards a c := by
  cases upwards
  · exact refines_trans second first
  · exact refines_trans first second

theorem binary (op : Binary) (left : Towards upwards a a') (right : Towards upwards b b') :
    Towards upwards (op.apply a b) (op.apply a' b') := by cases upwards <;> exact op.apply_mono left right

end Towards

theorem Rewrite.sound (models : setting.Models arrays) {lemmas : List setting.Lemma} {rewrite : Rewrite}
    {upwards : Bool} {scope : Scope} {term result : Term}
    (ran : rewrite.run setting lemmas upwards scope term = some result) {env : List Int} (holds : scope.Holds env) :
    Towards upwards (⟦term⟧env) (⟦result⟧env) := by
  induction rewrite generalizing upwards scope term result env <;> simp only [run] at ran
  case keep => cases ran; exact .of_eq rfl
  case law => exact .of_eq (Law.sound models holds ran)
  case foldLaw =>
    split at ran <;> simp only [Bool.cond_eq_ite, Option.ite_none_right_eq_some, reduceCtorEq] at ran
    exact .of_eq (FoldLaw.sound models holds ran.1 ran.2)
  case valueLaw => exact .of_eq (ValueLaw.sound models (holds.1 ▸ ran))
  case integerLaw => exact .of_eq (IntegerLaw.sound models holds ran)
  case narrow => cases upwards <;> first | exact Narrowing.sound models ran | cases ran
  case contest loop _ _ _ _ firstBest firstPlace nextBest nextPlace =>
    simp only [provided_eq_some, Bool.and_eq_true, Bool.not_eq_true', Option.any_eq_true, Term.same_iff,
      exists_eq_right, Bool.or_eq_true, Nat.blt_eq, ← holds.1] at ran
    obtain ⟨⟨⟨⟨⟨⟨⟨rfl, extremum⟩, form⟩, best⟩, place⟩, bests⟩, places⟩, rfl⟩ := ran
    intro _ found
    obtain ⟨k, _, rfl, value⟩ := loop.sound models extremum (firstBest best holds) (firstPlace place holds)
      (fun _ inRange => nextBest bests (holds.enter (by simpa using inRange)))
      (fun _ inRange => nextPlace places (holds.enter (by simpa using inRange))) found
    obtain rfl | ⟨rfl, small⟩ := form
    · exact value
    · rw [Term.exact_unary, value, ← Lean.Grind.Ring.intCast_natCast, whole_of_small (by omega)]
  case andThen first second =>
    obtain ⟨_, ranFirst, ranSecond⟩ := Option.bind_eq_some_iff.1 ran
    exact (first ranFirst holds).trans (second ranSecond holds)
  case unary inner =>
    split at ran <;> simp only [Option.map_eq_some_iff, reduceCtorEq] at ran
    obtain ⟨_, a, rfl⟩ := ran
    cases upwards <;> exact Unary.apply_mono _ (inner a holds)
  case binary left right =>
    split at ran <;> simp only [Option.bind_eq_some_iff, Option.map_eq_some_iff, reduceCtorEq] at ran
    obtain ⟨_, a, _, b, rfl⟩ := ran
    simpa using (left a holds).binary _ (right b holds)
  case ite left right =>
    split at ran <;> simp only [Option.bind_eq_some_iff, Option.map_eq_some_iff, reduceCtorEq] at ran
    obtain ⟨_, yes, _, no, rfl⟩ := ran
    simp only [Term.exact_ite]
    split
    · exact left yes (holds.assume ‹_›)
    · exact right no (holds.assume (by simp [*]))
  case select left right whenTrue whenFalse =>
    split at ran <;> simp only [Option.bind_eq_some_iff, Option.map_eq_some_iff, reduceCtorEq] at ran
    obtain ⟨_, a, _, b, _, yes, _, no, rfl⟩ := ran
    simp only [Term.exact_select]
    cases upwards <;>
      exact Comparison.select_mono _ (left a holds) (right b holds) (whenTrue yes holds) (whenFalse no holds)
  case fold first inner =>
    split at ran <;> simp only [Option.bind_eq_some_iff, Option.map_eq_some_iff, reduceCtorEq] at ran
    obtain ⟨_, start, _, body, rfl⟩ := ran
    simp only [Term.exact_fold]
    cases upwards <;> exact foldRange_mono _ (first start holds) fun _ inRange => inner body (holds.enter inRange)
  case reverse back =>
    simp only [Option.bind_eq_some_iff, provided_eq_some, Term.same_iff] at ran
    obtain ⟨_, ranBack, rfl, rfl⟩ := ran
    cases upwards <;> exact back ranBack holds
  case telescope family count _ _ step =>
    obtain ⟨_, ranStep, ran⟩ := Option.bind_eq_some_iff.1 ran
    split at ran <;> simp only [provided_eq_some, Bool.and_eq_true, Term.same_iff, reduceCtorEq] at ran
    rename_i op previous body
    obtain ⟨⟨⟨rfl, same⟩, nonneg⟩, rfl⟩ := ran
    have nonneg := (Cond.eval_le ..).1 (holds.shows nonneg)
    have upTo : ∀ n ≤ (count.eval env).toNat, Towards upwards (⟦family⟧(env ++ [(n : Int)]))
        (foldRange op.apply (⟦family⟧(env ++ [0])) n fun i => ⟦body⟧(env ++ [(i : Int)])) := by
      intro n
      induction n with
      | zero => exact fun _ => .of_eq rfl
      | succ n ih =>
        intro inRange
        have next := step ranStep (holds.enter inRange)
        rw [successor, Term.eval_instantiate _ _ (by simp [holds.1]), same, ← holds.1] at next
        rw [foldRange_succ]
        exact .trans (by simpa using next) ((ih (by omega)).binary op (.of_eq rfl))
    simpa [← holds.1, Int.max_eq_left (a := count.eval env) (b := 0) nonneg] using upTo _ (Nat.le_refl _)
  case lemma values _ =>
    obtain ⟨⟨⟨variables, facts, left, right⟩, proof⟩, _, ran⟩ := Option.bind_eq_some_iff.1 ran
    simp only [provided_eq_some, Bool.and_eq_true, Term.same_iff, Nat.beq_eq] at ran
    obtain ⟨⟨⟨length, shown⟩, rfl⟩, rfl⟩ := ran
    have refines := proof K arrays models (values.map (Ix.eval env)) (by simpa) (by simpa using holds.shows shown)
    cases upwards <;> simpa [Towards, Term.eval_instantiate _ _ holds.1] using refines
  case identity valid _ =>
    simp only [provided_eq_some, Bool.and_eq_true, Term.same_iff] at ran
    obtain ⟨⟨⟨rfl, rfl⟩, applies⟩, rfl⟩ := ran
    exact Identity.refines valid applies (models.traits · env)

def Setting.checks (setting : Setting) (lemmas : List setting.Lemma) (equation : Equation)
    (rewrite : Rewrite) : Bool :=
  let scope : Scope := ⟨equation.variables, equation.facts.map (Cond.weaken equation.variables)⟩
  (rewrite.run setting lemmas true scope equation.left).any equation.right.same

/-- An equation holds if a derivation rewrites its left side upwards to its right side. -/
theorem Setting.proves_of_checks {setting : Setting} {equation : Equation} (lemmas : List setting.Lemma)
    (rewrite : Rewrite) (checked : setting.checks lemmas equation rewrite = true) : setting.Proves equation := by
  intro K _ arrays models env length facts
  obtain ⟨result, ran, same⟩ := (Option.any_eq_true ..).1 checked
  rw [Term.same_iff.1 same]
  exact Rewrite.sound models ran ⟨length, fun more => by simpa [AllHold, ← length] using facts⟩

end Kernlark.Equivalence
