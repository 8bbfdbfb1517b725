import Lean

/-!
# A warm Lean for trying answers

Loads the library once. Then answers each line of JSON on standard input with one on standard output.
It is not trusted: a proof counts only when `Acceptance.Accept` has taken it.
-/
namespace Session
open Lean Elab

/-- Elaborates a text in the library's environment, which it leaves as it was. -/
def check (env : Environment) (text : String) (theoremName : Name) : IO Json := do
  let input := Parser.mkInputContext text "answer.lean"
  let options := Elab.async.set {} false
  let after := (← IO.processCommands input {} (Command.mkState env {} options)).commandState
  let messages ← after.messages.toList.mapM fun message => do
    let text ← message.data.toString
    return json% {line: $(message.pos.line), text: $text,
      isError: $(message.severity == .error), isInformation: $(message.severity == .information)}
  let others := after.env.constants.map₂.toList.filterMap fun (name, info) =>
    if info matches .thmInfo _ | .defnInfo _ then none else some name.toString
  let axioms : Option (Array String) ← if after.env.contains theoremName then
      let context : Core.Context := { fileName := "", fileMap := default }
      pure ((← (collectAxioms (m := CoreM) theoremName).toIO context { env := after.env }).1.map toString)
    else pure none
  return json% {messages: $messages, others: $others, axioms: $axioms}

def offeredModules : List Name := [`Kernlark.Goals.Reals, `Kernlark.Goals.Loops, `Kernlark.Goals.Float32.Notation,
  `Kernlark.Math, `Init.Grind.Ring, `Init.Grind.Ordered, `Init.Grind.Module, `Init.Data.Int, `Init.Data.Order]

def isOffered (env : Environment) (modules : Array Name) (name : Name) : Bool :=
  (env.getModuleIdxFor? name).any (fun index => offeredModules.any (·.isPrefixOf modules[index.toNat]!))
    && !name.isInternalDetail && !isReservedName env name && !Linter.isDeprecated env name

/-- The name of each theorem that may help, and those of the constants in its statement. -/
def catalogue (env : Environment) : Json :=
  let modules := env.header.moduleNames
  .arr <| env.constants.map₁.fold (init := #[]) fun found name info =>
    if info matches .thmInfo _ && isOffered env modules name
    then found.push (toJson (name.toString, info.type.getUsedConstants.map toString)) else found

def answer (env : Environment) (line : String) : IO Json := do
  let request ← IO.ofExcept (Json.parse line)
  let .ok text := request.getObjValAs? String "text" | return catalogue env
  check env text (← IO.ofExcept (request.getObjValAs? String "theorem")).toName

end Session

open Lean in
def main : IO Unit := do
  initSearchPath (← findSysroot)
  unsafe enableInitializersExecution
  let env ← importModules #[{ module := `Kernlark.Goals }] {} (loadExts := true)
  let (stdin, stdout) := (← IO.getStdin, ← IO.getStdout)
  repeat
    let line ← stdin.getLine
    if line.isEmpty then break
    stdout.putStrLn (← Session.answer env line).compress
    stdout.flush
