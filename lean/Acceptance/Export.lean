import Lean.Environment
import Lean.Util.FoldConsts
import Lean.Data.Json.Printer
import Lean.Data.Json.FromToJson.Basic

/-!
# From a compiled proof to text

Lean maps a compiled file into memory without validating it, so the process that accepts a proof
never opens one. This program does, confined, and prints the declarations in the format of
`Acceptance.Parse`. Whatever it prints of a proof is checked. Only the cache of theorems trusts it,
to print the statement's definitions as they are.
-/
namespace Acceptance.Export
open Lean

def nameJson (name : Name) : Json :=
  .arr <| name.components.toArray.map fun
    | .num _ number => toJson number
    | .str _ text => .str text
    | .anonymous => .null

def levelJson : Level → Json
  | .zero => .arr #["zero"]
  | .succ a => .arr #["succ", levelJson a]
  | .max a b => .arr #["max", levelJson a, levelJson b]
  | .imax a b => .arr #["imax", levelJson a, levelJson b]
  | .param name => .arr #["param", nameJson name]
  | .mvar _ => .null

def hintsJson : ReducibilityHints → Json
  | .opaque => "opaque"
  | .abbrev => "abbrev"
  | .regular height => toJson height.toNat

structure State where
  numbers : Std.HashMap Expr Nat := {}
  visited : NameSet := {}

abbrev Printer := ReaderT IO.FS.Handle (StateRefT State IO)

def emit (fields : Array Json) : Printer Unit := do
  (← read).putStrLn (Json.arr fields).compress

/-- Prints the subterms that are new, and gives the term's number. -/
partial def term (e : Expr) : Printer Json := do
  if let .mdata _ inner := e then return ← term inner
  if let some number := (← get).numbers[e]? then return toJson number
  match e with
  | .app f a => emit #["app", ← term f, ← term a]
  | .bvar index => emit #["variable", toJson index]
  | .sort level => emit #["sort", levelJson level]
  | .const name levels => emit #["constant", nameJson name, .arr (levels.toArray.map levelJson)]
  | .lam _ type body _ => emit #["fun", ← term type, ← term body]
  | .forallE _ type body _ => emit #["forall", ← term type, ← term body]
  | .letE _ type value body _ => emit #["let", ← term type, ← term value, ← term body]
  | .lit (.natVal number) => emit #["number", toJson number]
  | .lit (.strVal text) => emit #["string", .str text]
  | .proj name index value => emit #["projection", nameJson name, toJson index, ← term value]
  | _ => throw (.userError "a term is not closed")
  modifyGet fun state =>
    let number := state.numbers.size
    (toJson number, { state with numbers := state.numbers.insert e number })

/-- Prints a declaration of the file, after those that it uses. -/
partial def declaration (declared : NameMap ConstantInfo) (name : Name) : Printer Unit := do
  let some info := declared.find? name | return
  -- The compiler's copies of recursive functions are no part of any proof.
  if info.isUnsafe || info.isPartial || (← get).visited.contains name then return
  modify fun state => { state with visited := state.visited.insert name }
  for used in info.getUsedConstantsAsSet do declaration declared used
  let header := #[nameJson name, .arr (info.levelParams.toArray.map nameJson), ← term info.type]
  match info with
  | .thmInfo info => emit (#[.str "theorem"] ++ header ++ #[← term info.value])
  | .defnInfo info => emit (#[.str "definition"] ++ header ++ #[← term info.value, hintsJson info.hints])
  | .axiomInfo _ => emit #["axiom", nameJson name]
  | _ => emit #["other", nameJson name]

end Acceptance.Export

open Lean Acceptance.Export in
/-- Arguments: the compiled proof, and the file to write. -/
def main (arguments : List String) : IO UInt32 := do
  let [compiled, exported] := arguments | return 2
  let (data, _) ← readModuleData compiled
  let declared := data.constants.foldl (fun map info => map.insert info.name info) {}
  let file ← IO.FS.Handle.mk exported .write
  (data.constNames.forM (declaration declared) |>.run file).run' {}
  file.flush
  return 0
