import Kernlark.Check.Equivalence.Solution
import Kernlark.Logic.Monotone
import Kernlark.Math.Fold

/-! # Recursive definitions of arrays have a least solution in any arithmetic -/
namespace Kernlark.Single
open Kernlark.Equivalence
variable {α : Type} (arith : Arithmetic α)

theorem eval_fold (arrays : Arrays α) (env op start count body) :
    (Term.fold op start count body).eval arith arrays env
      = foldRange (arith.apply₂ op) (start.eval arith arrays env) (count.eval env).toNat
          fun i => body.eval arith arrays (env ++ [(i : Int)]) := rfl

theorem eval_mono {low high : Arrays α} (below : ∀ array indices, low array indices ⊑ high array indices)
    (term : Term) (env : List Int) : term.eval arith low env ⊑ term.eval arith high env := by
  induction term generalizing env with
  | read => exact below _ _
  | unary op _ a => exact (a env).unary op
  | binary op _ _ a b => exact (a env).binary (b env) op
  | ite c _ _ yes no => cases outcome : c.eval env <;> simp [Term.eval, *]
  | select comparison _ _ _ _ a b yes no =>
    have tested := (a env).compared (arith := arith) (b env) comparison
    rw [Term.eval]
    split
    next outcome => rw [Term.eval, tested _ outcome]; exact yes env
    next outcome => rw [Term.eval, tested _ outcome]; exact no env
    nofun
  | fold op _ count _ start body =>
    simp only [eval_fold]
    induction (count.eval env).toNat with
    | zero => exact start env
    | succ n ih => simpa using ih.binary (body _) op
  | _ => exact fun _ => id

theorem eval_settles {stage : Nat → Arrays α} {limit : Arrays α}
    (settles : ∀ array indices, Eventually fun n => stage n array indices = limit array indices)
    (term : Term) (env : List Int) : Eventually fun n => term.eval arith (stage n) env = term.eval arith limit env := by
  induction term generalizing env with
  | read => exact settles _ _
  | unary _ _ a => exact (a env).imp (by simp +contextual [Term.eval])
  | binary _ _ _ a b | ite _ _ _ a b => exact ((a env).and (b env)).imp (by simp +contextual [Term.eval])
  | select _ _ _ _ _ a b yes no =>
    exact (((a env).and (b env)).and ((yes env).and (no env))).imp (by simp +contextual [Term.eval])
  | fold _ _ count _ start body =>
    refine ((start env).and (Eventually.all (fun i => body (env ++ [(i : Int)])) (count.eval env).toNat)).imp ?_
    intro n ⟨sameStart, sameTerms⟩
    simpa [eval_fold, sameStart] using foldRange_congr sameTerms
  | _ => exact ⟨0, fun _ _ => rfl⟩

theorem exists_solution (given : Arrays α) (first : Nat) (definition : Nat → Term) :
    ∃ arrays : Arrays α, (∀ array < first, arrays array = given array) ∧
      ∀ array ≥ first, ∀ indices, arrays array indices = (definition array).eval arith arrays indices := by
  let next (arrays : Arrays α) : Arrays α := fun array indices =>
    if array < first then given array indices else (definition array).eval arith arrays indices
  let stage (n : Nat) := Nat.repeat next n fun _ _ => none
  have grows n : ∀ array indices, stage n array indices ⊑ stage (n + 1) array indices := by
    induction n with
    | zero => exact fun _ _ => nofun
    | succ n ih =>
      intro array indices
      show next (stage n) array indices ⊑ next (stage (n + 1)) array indices
      by_cases known : array < first <;> simp [next, known, refines_refl, eval_mono arith ih]
  have converges array indices := chain_settles (grows · array indices)
  let limit : Arrays α := fun array indices => (converges array indices).choose
  have settles array indices : Eventually fun n => stage n array indices = limit array indices :=
    (converges array indices).choose_spec
  have fixed array indices : limit array indices = next limit array indices := by
    obtain ⟨n, late⟩ := (settles array indices).and (eval_settles arith settles (definition array) indices)
    rw [← (late (n + 1) (by omega)).1]
    show next (stage n) array indices = _
    simp only [next, (late n (by omega)).2]
  exact ⟨limit, fun array known => funext fun indices => by rw [fixed]; exact if_pos known,
    fun array _ indices => by rw [fixed]; exact if_neg (by omega)⟩

end Kernlark.Single
