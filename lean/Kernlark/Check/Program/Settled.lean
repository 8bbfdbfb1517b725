import Kernlark.Check.Index
import Kernlark.Check.Program.Steps

/-! # Duties whose index goals have certificates -/
namespace Kernlark

deriving instance DecidableEq for Equation

/-- The goals of these groups hold, and their equations are as given. -/
def Settled (groups : List (List Duty)) (equations : List Equation) : Prop :=
  (∀ goal ∈ Duty.goals groups.flatten, goal.Holds) ∧ Duty.equations groups.flatten = equations

noncomputable def settles (groups : List (List Duty)) (certificates : List Index.Cert) (equations : List Equation) :
    Bool :=
  Index.checkAll (Duty.goals groups.flatten) certificates && decide (Duty.equations groups.flatten = equations)

theorem settled_of_check {groups equations} (certificates) (accepted : settles groups certificates equations = true) :
    Settled groups equations := by
  simp only [settles, Bool.and_eq_true, decide_eq_true_eq] at accepted
  exact ⟨Index.checkAll_sound accepted.1, accepted.2⟩

theorem Duty.split_append (a b : List Duty) :
    goals (a ++ b) = goals a ++ goals b ∧ equations (a ++ b) = equations a ++ equations b := by
  induction a with
  | nil => exact ⟨rfl, rfl⟩
  | cons duty _ ih => cases duty <;> simp [goals, equations, ih]

variable {groups more : List (List Duty)} {equations further : List Equation}

theorem Settled.join (first : Settled groups equations) (rest : Settled more further) :
    Settled (groups ++ more) (equations ++ further) := by
  simp only [Settled, List.flatten_append, Duty.split_append, List.forall_mem_append]
  exact ⟨⟨first.1, rest.1⟩, by rw [first.2, rest.2]⟩

/-- The kernel keeps all that it reduces until a theorem is done, so a large step is checked in several. -/
theorem Settled.append (m n : Nat) (first : Settled (groups.take m) (equations.take n))
    (rest : Settled (groups.drop m) (equations.drop n)) : Settled groups equations := by
  simpa using first.join rest

theorem Settled.not_false (settled : Settled [Duty.unless .plan [] false] equations) : False := by
  simpa [Duty.unless, Duty.claim, Duty.goals, Goal.Holds] using settled.1

end Kernlark
