import Kernlark.Check.Float32
import Kernlark.Goals.Float32.Notation
import Kernlark.Goals.Index

/-! # From the answer to a goal in float32, back to a lemma of stage 3. It works as `Goals.Index` does. -/
noncomputable section
namespace Kernlark.Float32
open Ieee Single
open Goals (ForAll Implies forAll_iff implies_iff holds_iff decision)

variable {F : Type} [Floats F] {claim : Claim} {setting : Equivalence.Setting} {equation : Equation}

def meaning (arrays : Arrays F) (env : List Int) : Term → Option F
  | .undefined => none
  | .literal format bits => arith.literal format bits
  | .ofIndex index => integer (index.eval env)
  | .read array indices => arrays array (indices.map (Ix.eval env))
  | .unary op a => call op (meaning arrays env a)
  | .binary op a b => arith.apply₂ op (meaning arrays env a) (meaning arrays env b)
  | .ite condition yes no => @ite _ _ (decision env condition) (meaning arrays env yes) (meaning arrays env no)
  | .select comparison a b yes no =>
    choice comparison (meaning arrays env a) (meaning arrays env b) (meaning arrays env yes) (meaning arrays env no)
  | .fold op start count body =>
    fold (arith.apply₂ op) (meaning arrays env start) (count.eval env) fun i => meaning arrays (env ++ [i]) body

theorem meaning_eq (arrays : Arrays F) (term : Term) (env) : meaning arrays env term = term.eval arith arrays env := by
  induction term generalizing env <;> simp only [meaning, Term.eval, holds_iff, *] <;> rfl

def Means (arrays : Arrays F) (equation : Equation) : Prop :=
  ForAll equation.variables fun env =>
    Implies env equation.facts (meaning arrays env equation.left = meaning arrays env equation.right)

theorem means_iff {arrays : Arrays F} : Means arrays equation ↔ ∀ env, env.length = equation.variables →
    AllHold env equation.facts → equation.left.eval arith arrays env = equation.right.eval arith arrays env := by
  simp only [Means, forAll_iff, implies_iff, meaning_eq]

theorem known {arrays : Arrays F} (models : Models arith claim setting arrays) (known : Lemma claim setting) :
    Means arrays known.equation := means_iff.2 (known.proof F arith arrays models)

theorem proves_by_laws
    (answer : ∀ (F : Type) [Floats F] (arrays : Arrays F), Models arith claim setting arrays → Means arrays equation) :
    Proves claim setting equation :=
  fun α arith arrays models => letI : Floats α := ⟨arith⟩; means_iff.1 (answer α arrays models)

/-- A NaN spreads through such a term, whether it is undefined or a value. -/
def spreadsNaN (inputCount : Nat) : Term → Bool
  | .undefined | .select .. => false
  | .literal format _ => format = .f32
  | .ofIndex _ => true
  | .read array _ => array < inputCount
  | .unary op a => op ≠ .whole && spreadsNaN inputCount a
  | .binary _ a b | .ite _ a b | .fold _ a _ b => spreadsNaN inputCount a && spreadsNaN inputCount b

theorem eval_withNaN {α : Type} {arith : Arithmetic α} {arrays : Arrays (Option α)} {count : Nat} {term : Term}
    (defined : ∀ array < count, ∀ indices, arrays array indices = some (arrays array indices).join)
    (spreads : spreadsNaN count term) (env) :
    term.eval (withNaN arith) arrays env
      = some (term.eval arith (fun array indices => (arrays array indices).join) env) := by
  induction term generalizing env <;>
    simp only [spreadsNaN, Bool.and_eq_true, decide_eq_true_eq, reduceCtorEq] at spreads
  case literal => exact if_pos spreads
  case ofIndex => rfl
  case read => exact defined _ spreads _
  case unary ih => rw [Term.eval, ih spreads.2]; exact if_neg spreads.1
  case binary left right => rw [Term.eval, left spreads.1, right spreads.2]; rfl
  case ite yes no => simp only [Term.eval, yes spreads.1, no spreads.2]; split <;> rfl
  case fold count _ start body =>
    simp only [Term.eval, start spreads.1, body spreads.2]
    induction (count.eval env).toNat <;> simp [List.range_succ, *]

def AreFloats (count : Nat) (arrays : Arrays Number) : Prop :=
  ∀ array < count, ∀ i, ∃ x, arrays array [i] = some x ∧ IsFloat32 x

/-- An answer speaks of IEEE-754 with NaN undefined. That does for NaN as a value too, if NaN spreads. -/
theorem proves_in_ieee
    (answer : ∀ (_ : Maths) (arrays : Arrays Number), AreFloats setting.task.inputCount arrays →
      (claim.comparesNaN = false → Models arith claim setting arrays) → Means arrays equation)
    (checked : (claim.grade = .bitExact && (!claim.comparesNaN ||
      spreadsNaN setting.task.inputCount equation.left && spreadsNaN setting.task.inputCount equation.right)) = true) :
    Proves claim setting equation := by
  intro α arith arrays models
  simp only [Bool.and_eq_true, decide_eq_true_eq, Bool.or_eq_true, Bool.not_eq_true'] at checked
  obtain ⟨_, ieee, given⟩ := models.ieee checked.1
  cases ieee with
  | undefinedNaN library inputs floats =>
    letI : Maths := ⟨library⟩
    refine means_iff.1 (answer _ arrays (fun array input i => ?_) fun _ => models)
    exact (given array input [i]).elim fun _ value => ⟨_, value, floats ..⟩
  | comparedNaN library inputs compared floats =>
    letI : Maths := ⟨library⟩
    have spreads := checked.2.resolve_left (by simp [compared])
    have defined array input indices : arrays array indices = some (arrays array indices).join :=
      (given array input indices).elim fun _ value => by rw [value]; rfl
    intro env length facts
    rw [eval_withNaN defined spreads.1, eval_withNaN defined spreads.2]
    refine congrArg some (means_iff.1 (answer _ _ (fun array input i => ?_) (by simp [compared])) env length facts)
    exact (given array input [i]).elim fun _ value => ⟨_, congrArg Option.join value, floats ..⟩

end Kernlark.Float32
