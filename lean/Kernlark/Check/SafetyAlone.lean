import Kernlark.Check.Program
import Kernlark.Math.Laws
import Kernlark.Trusted.Statement

/-!
# Safety alone

A task with no results asks only that the program ends with no fault. Its equations are solved by
leaving every array of the kernel undefined.
-/
namespace Kernlark

def Equation.definesFrom (first : Nat) (equation : Equation) : Bool :=
  match equation.left with
  | .read array _ => first ≤ array
  | _ => false

theorem Task.correct_of_safe {task : Task} {equations} (reduction : task.ReducesTo equations)
    (free : equations.all (·.definesFrom (task.inputCount + task.reference.length)) = true) :
    task.Correct [] := by
  refine ⟨nofun, fun K _ inputs _ => reduction _ _ (exact_laws (by decide +kernel)) ⟨_, fun _ _ => rfl, ?_⟩⟩
  intro equation member env _ _
  have defines := List.all_eq_true.1 free equation member
  unfold Equation.definesFrom at defines; split at defines
  next array _ left =>
    have later := of_decide_eq_true defines
    rw [left, Term.eval, referenceArrays, define_outside _ (.inr later), if_neg (by omega)]
    exact none_refines _
  cases defines

end Kernlark
