import Kernlark.Logic.Goal
import Kernlark.Logic.Laws
import Kernlark.Trusted.Host

/-! # The boundary between stage 2 and stage 3 -/
namespace Kernlark

/-- In any exact arithmetic, a solution of the equations makes the task correct. -/
def Task.ReducesTo (task : Task) (equations : List Equation) : Prop :=
  ∀ {α : Type} (arith : Arithmetic α) (inputs : Inputs α), arith.Exact →
    Solvable arith inputs task.inputCount task.reference equations → task.CorrectOn arith inputs

end Kernlark
