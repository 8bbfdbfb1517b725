import Kernlark.Check.Index
import Kernlark.Check.Program.Steps

/-!
# Stages 1 and 2

A plan for each step and a certificate for each index goal reduce a task to dataflow equations.
-/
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

/-- The kernel keeps all that it reduces until a theorem is done, so a large task is checked in several. -/
theorem Settled.append {groups : List (List Duty)} {equations : List Equation} (m n : Nat)
    (first : Settled (groups.take m) (equations.take n)) (rest : Settled (groups.drop m) (equations.drop n)) :
    Settled groups equations := by
  rw [← groups.take_append_drop m, ← equations.take_append_drop n]
  simp only [Settled, List.flatten_append, Duty.split_append, List.forall_mem_append]
  exact ⟨⟨first.1, rest.1⟩, by rw [first.2, rest.2]⟩

theorem Task.reducesTo_of_settled {task : Task} {equations} (plans) (settled : Settled (task.duties plans) equations) :
    task.ReducesTo equations := settled.2 ▸ task.reducesTo plans settled.1

theorem Task.reducesTo_of_check {task : Task} {equations} (plans certificates)
    (accepted : settles (task.duties plans) certificates equations = true) : task.ReducesTo equations :=
  reducesTo_of_settled plans (settled_of_check certificates accepted)

end Kernlark
