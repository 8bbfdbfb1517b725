import Replay.Thread

/-! # Passing a branch whose way is not known -/
namespace Kernlark.Replay

/-- Either way, the thread comes to `join` with no wait. It may have changed `registers`, and memory if `stores`. -/
structure Detour where
  join : Nat
  registers : List Nat := []
  stores : Bool := false

/-- The shortest stretch of code from a branch on that no jump leaves, if it has no loop and no wait. -/
def Program.detour (program : Program) (branch : Nat) : Option Detour := do
  let some (.branch ..) := program.code[branch]? | none
  let mut detour : Detour := { join := branch + 1 }
  for pc in [branch:program.code.size] do
    if detour.join ≤ pc then break
    match ← program.code[pc]? with
    | .branch _ _ target => if pc < target then detour := { detour with join := max detour.join target } else none
    | .assign register _ | .load register _ _ => detour := { detour with registers := register :: detour.registers }
    | .store .. | .atomic .. => detour := { detour with stores := true }
    | .wait .. | .receive .. | .take .. | .contract .. | .agree _ | .pend .. | .land _ => none
  return detour

end Kernlark.Replay
