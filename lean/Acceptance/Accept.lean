import Acceptance.Parse
import Lean.Environment
import Lean.Util.FoldConsts
import Lean.Util.Path

/-!
# Accepting a proof

Loads the statement and library modules, all compiled by kernlark itself. Then gives each
declaration of the exported proof to the kernel, and last of all the goal, which is written here.
-/
namespace Acceptance
open Lean

def standardAxioms : List Name := [``propext, ``Classical.choice, ``Quot.sound]

/-- The theorem of each arithmetic, and what it takes besides the task. The statement defines that, and the task. -/
def theorems : List (String × Name × Name) :=
  [("exact", `Kernlark.Task.Correct, `Kernlark.readings), ("float32", `Kernlark.Task.CorrectInFloat32, `Kernlark.claim)]

def goal (claimed argument : Name) : TheoremVal where
  name := `Kernlark.accepted
  levelParams := []
  type := mkApp2 (.const claimed []) (.const `Kernlark.task []) (.const argument [])
  value := .const `Kernlark.proof []

/-- Fails if `name` rests on an axiom that is not standard. The state holds the names seen so far. -/
partial def auditAxioms (env : Kernel.Environment) (name : Name) : StateT NameHashSet (Except String) Unit := do
  if (← get).contains name then return
  modify (·.insert name)
  let some info := env.find? name | throw s!"uses {name}, which is not declared"
  if info matches .axiomInfo _ && !standardAxioms.contains name then
    throw s!"rests on the axiom {name}"
  for used in info.getUsedConstantsAsSet do auditAxioms env used

def describe : Kernel.Exception → String
  | .deepRecursion => "exhausts the stack of Lean's kernel"
  | .excessiveMemory => "exhausts the memory of Lean's kernel"
  | _ => "is rejected by Lean's kernel"

structure State where
  env : Kernel.Environment
  audited : NameHashSet := {}
  /-- The kernel's verdict on each theorem, which it works out while later ones are read. -/
  verdicts : Array (Task (Except String Unit)) := #[]

/-- A theorem is `known` if the kernel accepted the same one in an earlier run. -/
def add (state : State) (header : ConstantVal) (value : Expr) (declaration : Declaration) (known : Bool) :
    Except String State := Except.mapError (s!"{header.name} {·}") do
  let ⟨env, audited, verdicts⟩ := state
  if (env.find? header.name).isSome then throw "is declared twice"
  -- The audit comes first, so that the kernel is never asked to run compiled code.
  let used := header.type.getUsedConstants ++ value.getUsedConstants
  let ((), audited) ← (used.forM (auditAxioms env)).run audited
  let check (_ : Unit) := (env.addDeclCore 0 0 declaration none).mapError describe
  unless declaration matches .thmDecl _ do return { env := ← check (), audited, verdicts }
  let verdict := if known then .pure (.ok ()) else
    .spawn fun _ => discard ((check ()).mapError (s!"{header.name} {·}"))
  let next ← (env.addDeclWithoutChecking declaration).mapError describe
  return { env := next, audited, verdicts := verdicts.push verdict }

/-- `known` has the numbers of the lines of known theorems. -/
def accept (goal : TheoremVal) (env : Kernel.Environment) (lines : Array String) (known : List Nat) :
    Except String Unit := do
  for name in goal.type.getUsedConstants do
    if (env.find? name).isNone then throw s!"the statement does not define {name}"
  let mut state : State := { env }
  let mut terms := #[]
  for line in lines, number in 0...* do
    match ← parseLine terms line with
    | .term term => terms := terms.push term
    | .declaration header value declaration => state ← add state header value declaration (known.contains number)
  state.verdicts.forM (·.get)
  let last := add { state with verdicts := #[] } goal.toConstantVal goal.value (.thmDecl goal) false
  (last.bind (·.verdicts.forM (·.get))).mapError fun _ =>
    "Kernlark.proof is missing, or is not a proof of the statement"

end Acceptance

open Lean in
/-- Arguments: the exported proof, the lines of its known theorems, the arithmetic, and then the modules to load. -/
def main (arguments : List String) : IO UInt32 := do
  let exported :: known :: arithmetic :: modules := arguments | return 2
  let some (claimed, argument) := Acceptance.theorems.lookup arithmetic | return 2
  initSearchPath (← findSysroot)
  let env ← importModules (modules.toArray.map ({ module := ·.toName })) {} (loadExts := false)
  let known := (← IO.FS.lines known).toList.filterMap String.toNat?
  match Acceptance.accept (Acceptance.goal claimed argument) env.toKernelEnv (← IO.FS.lines exported) known with
  | .ok () => IO.println "accepted"; return 0
  -- To return would be to wait for the other theorems.
  | .error reason => IO.println reason; (← IO.getStdout).flush; IO.Process.forceExit 1
