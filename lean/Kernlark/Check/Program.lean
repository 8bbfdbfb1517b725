import Kernlark.Check.Program.Chain

/-!
# Stages 1 and 2

A plan for each step and a certificate for each index goal reduce a task to dataflow equations.
-/
