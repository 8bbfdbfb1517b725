import Kernlark.Check.Equivalence.ValueLaw

/-! # A loop that keeps the best term so far and its place, as argmax and argmin do -/
noncomputable section
namespace Kernlark.Equivalence
open Lean.Grind

/-- The three terms see one more variable `i`. `best` and `place` are the state once `term` has been seen up to `i`. -/
structure Contest where
  op : Binary
  term : Term
  best : Term
  place : Term
  last : Nat

/-- A term under one binder over `depth` variables, at the next value of its own variable. -/
def successor (depth : Nat) (term : Term) : Term :=
  term.instantiate depth.succ (Ix.vars 0 depth ++ [.add (.var depth) (.num 1)])

namespace Contest
variable (contest : Contest) (depth : Nat)

def prefer (comparison : Comparison) (a b yes no : Term) : Term :=
  bif contest.op == .max then .select comparison a b yes no else .select comparison b a yes no

def nextBest : Term := .binary contest.op contest.best (successor depth contest.term)

def nextPlace : Term :=
  contest.prefer .lt contest.best (successor depth contest.term) (.ofIndex (.add (.var depth) (.num 1))) contest.place

/-- The least place of a best term. -/
def winner : Term :=
  let count := Ix.num (contest.last + 1)
  let best := (Term.fold contest.op (unitOf contest.op) count contest.term).weaken depth
  .fold .min (unitOf .min) count (contest.prefer .le best contest.term (.ofIndex (.var depth)) (unitOf .min))

variable {K : Type} [ExpField K] {setting : Setting} {arrays : Arrays (Extended K)} {env : List Int}
attribute [local instance] Semiring.natCast

theorem eval_prefer (comparison a b yes no) :
    ⟦contest.prefer comparison a b yes no⟧env
      = contest.op.prefer comparison (⟦a⟧env) (⟦b⟧env) (⟦yes⟧env) (⟦no⟧env) := by
  by_cases isMax : contest.op = .max <;> simp [prefer, Binary.prefer, Bool.cond_eq_ite, isMax]

theorem eval_successor (term : Term) (i : Int) :
    ⟦successor env.length term⟧(env ++ [i]) = ⟦term⟧(env ++ [i + 1]) := by
  rw [successor, Term.eval_instantiate _ _ (by simp)]
  simp

theorem sound (models : setting.Models arrays) (extremum : contest.op.isExtremum)
    (firstBest : ⟦contest.term.at env.length (.num 0)⟧env ⊑ ⟦contest.best.at env.length (.num 0)⟧env)
    (firstPlace : ⟦unitOf .add⟧env ⊑ ⟦contest.place.at env.length (.num 0)⟧env)
    (nextBest : ∀ i < contest.last,
      ⟦contest.nextBest env.length⟧(env ++ [(i : Int)]) ⊑ ⟦successor env.length contest.best⟧(env ++ [(i : Int)]))
    (nextPlace : ∀ i < contest.last,
      ⟦contest.nextPlace env.length⟧(env ++ [(i : Int)]) ⊑ ⟦successor env.length contest.place⟧(env ++ [(i : Int)]))
    {result : Extended K} (found : ⟦contest.winner env.length⟧env = some result) :
    ∃ k ≤ contest.last, result = .finite (k : K)
      ∧ ⟦contest.place.at env.length (.num contest.last)⟧env = some result := by
  simp only [Term.eval_at, Ix.eval_num] at firstBest firstPlace ⊢
  refine first_best (term := fun i => ⟦contest.term⟧(env ++ [(i : Int)]))
    (best := fun i => ⟦contest.best⟧(env ++ [(i : Int)])) (place := fun i => ⟦contest.place⟧(env ++ [(i : Int)]))
    extremum (monoid_of (isMonoid_of_extremum extremum)).unit_op firstBest ?_ (fun i inRange => ?_)
    (fun i inRange => ?_) ?_
  · simpa [models.eval_unit, unitValue, Semiring.natCast_zero] using firstPlace
  · simpa [Contest.nextBest, eval_successor] using nextBest i inRange
  · have cast : (Ring.intCast.intCast ((i : Int) + 1) : K) = ((i + 1 : Nat) : K) := Ring.intCast_natCast (i + 1)
    have next := nextPlace i inRange
    simp only [Contest.nextPlace, eval_successor, eval_prefer, Term.exact_ofIndex] at next
    rw [← cast]
    simpa using next
  · have top : (unitValue .min : Scalar K) = some .posInf := rfl
    simpa [winner, eval_prefer, models.eval_unit, top, Ring.intCast_natCast] using found

end Contest
end Kernlark.Equivalence
