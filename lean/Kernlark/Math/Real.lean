import Kernlark.Math.Real.Exp
import Kernlark.Trusted.Statement

/-!
# The theorem is not vacuous

`Task.Correct` speaks of every `ExpField`. The real numbers, built here from the rationals, are one.
No proof about a kernel imports this file.
-/
namespace Kernlark

/-- The reals with their own `exp` and `log`, and any `erf`, `sin`, `cos` and `floor`, the true ones included. -/
@[reducible] noncomputable def Real.expField (erf sin cos floor : Real → Real) : ExpField Real where
  exp := Real.exp
  log := Real.log
  erf := erf
  sin := sin
  cos := cos
  floor := floor
  exp_add := Real.exp_add
  add_one_le_exp := Real.add_one_le_exp
  exp_log := Real.exp_log

/-- A verified task is correct on all real inputs that lie within their formats' ranges. -/
theorem Task.Correct.on_reals {task : Task} {readings : List Reading} (correct : task.Correct readings)
    (erf sin cos floor : Real → Real) (inputs : Inputs Real) :
    letI := Real.expField erf sin cos floor
    task.InRange inputs →
      task.CorrectOn (exact Real readings) fun buffer cell => .finite (inputs buffer cell) :=
  letI := Real.expField erf sin cos floor
  correct.2 Real inputs

end Kernlark
