import Kernlark.Check.Equivalence.Term
import Kernlark.Check.Program

/-!
# From the answer to a goal about indices, back to the checkers' data

Each function here unfolds to the very text that `workspace/spelling.py` prints. So a theorem that is stated
in that text is, by definition, a proof about the data.
-/
noncomputable section
namespace Kernlark.Goals

def Holds (env : List Int) : Cond → Prop
  | .always => True
  | .le a b => a.eval env ≤ b.eval env
  | .eq a b => a.eval env = b.eval env
  | .and p q => Holds env p ∧ Holds env q
  | .or p q => Holds env p ∨ Holds env q
  | .not (.le a b) => b.eval env < a.eval env
  | .not p => ¬ Holds env p

theorem holds_iff {env : List Int} {p : Cond} : Holds env p ↔ p.eval env = true := by
  fun_induction Holds env p <;> simp_all [Cond.eval]

/-- The instance that Lean finds for the printed condition. -/
def decision (env : List Int) : (p : Cond) → Decidable (Holds env p)
  | .always => instDecidableTrue
  | .le .. => Int.decLe ..
  | .eq .. => Int.instDecidableEq ..
  | .and p q => @instDecidableAnd _ _ (decision env p) (decision env q)
  | .or p q => @instDecidableOr _ _ (decision env p) (decision env q)
  | .not (.le ..) => Int.decLt ..
  | .not .always => @instDecidableNot _ instDecidableTrue
  | .not (.eq ..) => @instDecidableNot _ (Int.instDecidableEq ..)
  | .not (.and p q) => @instDecidableNot _ (decision env (.and p q))
  | .not (.or p q) => @instDecidableNot _ (decision env (.or p q))
  | .not (.not p) => @instDecidableNot _ (decision env (.not p))

def Implies (env : List Int) : List Cond → Prop → Prop
  | [], claim => claim
  | fact :: rest, claim => Implies env rest (Holds env fact → claim)

theorem implies_iff {env facts claim} : Implies env facts claim ↔ (AllHold env facts → claim) := by
  induction facts generalizing claim <;> simp [Implies, holds_iff, *]
  grind

def ForAll : Nat → (List Int → Prop) → Prop
  | 0, claim => claim []
  | n + 1, claim => ∀ x, ForAll n fun env => claim (x :: env)

theorem forAll_iff {n claim} : ForAll n claim ↔ ∀ env, env.length = n → claim env := by
  induction n generalizing claim with
  | zero => simp [ForAll]
  | succ n ih =>
    simp only [ForAll, ih]
    refine ⟨?_, fun all x env length => all _ (by simpa)⟩
    rintro all (_ | ⟨x, env⟩) length <;> simp_all

/-- An index goal with a proof that is no certificate. -/
structure Proved where
  goal : Goal
  proof : ∀ env, Implies env goal.facts (Holds env goal.claim)

def Proved.covers (proved : Proved) (goal : Goal) : Bool :=
  proved.goal.claim.same goal.claim && proved.goal.facts = goal.facts

/-- The certificates are those of the other goals. -/
theorem settled_besides {groups equations} (proved : List Proved) (certificates)
    (accepted : (Index.checkAll ((Duty.goals groups.flatten).filter fun goal => !proved.any (·.covers goal))
      certificates && decide (Duty.equations groups.flatten = equations)) = true) : Settled groups equations := by
  simp only [Bool.and_eq_true, decide_eq_true_eq] at accepted
  refine ⟨fun goal member => ?_, accepted.2⟩
  cases covered : proved.any (·.covers goal)
  · exact Index.checkAll_sound accepted.1 goal (List.mem_filter.2 ⟨member, by rw [covered]; rfl⟩)
  obtain ⟨⟨_, proof⟩, _, same⟩ := List.any_eq_true.1 covered
  simp only [Proved.covers, Bool.and_eq_true, Cond.same_iff, decide_eq_true_eq] at same
  exact fun env facts => holds_iff.1 (same.1 ▸ implies_iff.1 (proof env) (same.2 ▸ facts))

end Kernlark.Goals
