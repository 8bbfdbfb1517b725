import Kernlark.Math.Ieee

/-!
# The IEEE model as a program

Each line of input names an operation as PTX does, with its operands' bits. It is answered by the result's bits.
-/
open Kernlark Kernlark.Ieee

def formatNamed : String → Option Format
  | "f16" => some .f16 | "bf16" => some .bf16 | "f32" => some .f32 | "f64" => some .f64
  | _ => none

def opcodeNamed (name : String) : Option Opcode :=
  List.lookup name [("add", .add), ("sub", .sub), ("mul", .mul), ("div", .div), ("fma", .fma), ("sqrt", .sqrt),
    ("min", .min), ("max", .max), ("neg", .neg), ("abs", .abs), ("floor", .floor)]

def operationNamed (name : String) : Option (List Nat → Nat) :=
  match name.splitOn "." with
  | ["cvt", mode, "tf32", "f32"] => some fun operands => toTf32 (operands.headD 0) (mode == "rna")
  | ["cvt", target, source] => do
    let (source, target) := (← formatNamed source, ← formatNamed target)
    return fun operands => convert source target (operands.headD 0)
  | ["setp", comparison, format] => do
    let comparison ← List.lookup comparison [("eq", Comparison.eq), ("lt", .lt), ("le", .le)]
    let format ← formatNamed format
    return fun operands => (test comparison format (operands.headD 0) (operands.getD 1 0)).toNat
  | opcode :: rest => do
    let (opcode, format) := (← opcodeNamed opcode, ← rest.getLast?.bind formatNamed)
    return fun operands => opcode.run format operands (rest.contains "ftz")
  | [] => none

def main : IO UInt32 := do
  let (input, output) := (← IO.getStdin, ← IO.getStdout)
  repeat
    let name :: operands := (← input.getLine).trimAscii.toString.splitOn " " | return 2
    if name.isEmpty then break
    let some operation := operationNamed name | return 2
    output.putStrLn (toString (operation (operands.map String.toNat!)))
  return 0
