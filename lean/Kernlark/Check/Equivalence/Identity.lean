import Kernlark.Check.Equivalence.Formula

/-! # Identities between formulas -/
noncomputable section
namespace Kernlark.Equivalence
open Lean.Grind ExpField

variable {K : Type} [ExpField K]

inductive Sign | any | nonneg | positive

def Sign.Holds (x : K) : Sign → Prop
  | any => True
  | nonneg => 0 ≤ x
  | positive => 0 < x

def Sign.follows (traits : Traits) : Sign → Bool
  | any => true
  | nonneg => traits.nonneg
  | positive => traits.positive

/-- Wherever `left` is defined, `right` has the same value. There is one sign for each atom. -/
structure Identity where
  signs : List Sign
  left : Formula
  right : Formula

def Identity.Valid (identity : Identity) : Prop :=
  ∀ (K : Type) [ExpField K] (atoms : Nat → K),
    (∀ number, (identity.signs.getD number .any).Holds (atoms number)) →
    (identity.left.staysFinite → identity.left.Safe atoms) →
    identity.left.Safe atoms ∧ identity.right.Safe atoms ∧ identity.left.value atoms = identity.right.value atoms

/-- The atoms have their signs, and `left` is undefined unless they are all numbers. -/
def Identity.appliesTo (readings : List Reading) (traits : Term → Traits) (terms : List Term)
    (identity : Identity) : Bool :=
  identity.signs.length.beq terms.length
    && identity.left.wellFormed readings terms.length && identity.right.wellFormed readings terms.length
    && (List.range terms.length).all fun number =>
      let traits := traits (terms.getD number .undefined)
      (identity.signs.getD number .any).follows traits
        && (identity.left.needsFinite number || traits.finite && (identity.left.needs number || traits.defined))

theorem Identity.refines {identity : Identity} (valid : identity.Valid) {readings known terms}
    (applies : identity.appliesTo readings known terms) {arrays : Arrays (Extended K)}
    {env : List Int} (described : ∀ term, (known term).Describe (term.eval (exact K readings) arrays env)) :
    (identity.left.toTerm terms).eval (exact K readings) arrays env
      ⊑ (identity.right.toTerm terms).eval (exact K readings) arrays env := by
  intro result defined
  simp only [appliesTo, Bool.and_eq_true, List.all_eq_true, List.mem_range, Bool.or_eq_true, Nat.beq_eq] at applies
  obtain ⟨⟨⟨count, leftFormed⟩, rightFormed⟩, each⟩ := applies
  have traits number := described (terms.getD number .undefined)
  let atoms (number : Nat) : K := match (terms.getD number .undefined).eval (exact K readings) arrays env with
    | some (.finite x) => x
    | _ => 0
  have values : ∀ number < terms.length,
      (terms.getD number .undefined).eval (exact K readings) arrays env = some (.finite (atoms number)) := by
    intro number inRange
    obtain ⟨_, needed | ⟨isFinite, total⟩⟩ := each number inRange
    · refine Classical.byContradiction fun differs => ?_
      rw [Formula.eval_of_needsFinite needed fun x value => differs (by simp only [atoms, value])] at defined
      cases defined
    obtain undefined | ⟨x, value⟩ := (traits number).finite isFinite
    · rcases total with needed | total
      · rw [Formula.eval_of_needs needed undefined] at defined; cases defined
      · obtain ⟨x, value⟩ := (traits number).number isFinite total
        rw [value] at undefined; cases undefined
    · simp only [atoms, value]
  have signs number : (identity.signs.getD number .any).Holds (atoms number) := by
    by_cases inRange : number < terms.length
    · have known := traits number
      have follows := (each number inRange).1
      rw [values number inRange] at known
      cases sign : identity.signs.getD number .any <;> rw [sign] at follows
      · trivial
      · exact known.1 follows
      · exact known.2 follows
    · simp [count, inRange, Sign.Holds]
  obtain ⟨leftSafe, rightSafe, same⟩ := valid K atoms signs fun staysFinite =>
    Formula.safe_of_defined values leftFormed staysFinite (by simp [defined])
  rw [Formula.eval_of_safe values rightFormed rightSafe, ← same, ← Formula.eval_of_safe values leftFormed leftSafe]
  exact defined

end Kernlark.Equivalence
