import Kernlark.Check.Program.Print
import Kernlark.Trusted.TritonLowering
import Replay.Decode

/-! # Prints the code that a Triton program lowers to, as JSON, with each instruction's line of TTIR -/
namespace Kernlark.Replay
open Triton

instance : Decode Rearrangement := ⟨constructors% Rearrangement [broadcast, transpose, half]⟩
instance : Decode Triton.Cells := record Triton.Cells.mk
instance : Decode Triton.Monoid := record Triton.Monoid.mk
instance : Decode Bit := ⟨constructors% Bit [lane, fixed]⟩

partial def decodeStatement (_ : Unit) : Decoder Statement :=
  have : Decode Statement := ⟨fun words => decodeStatement () words⟩
  constructors% Statement [line, pointwise, range, rearrange, load, store, atomic, reduce, scan, dot, barrier,
    promise, ifThen, forLoop, whileLoop]

instance : Decode Statement := ⟨decodeStatement ()⟩
instance : Decode Triton.Program := record Triton.Program.mk

end Kernlark.Replay

namespace Kernlark.Triton.Print
open Kernlark.Print (list node ix symbol)

deriving instance Repr for Axis, IntOp, Connective, Sync

def operand : Operand → String
  | .register number => node "Operand.register" [toString number]
  | .immediate bits => node "Operand.immediate" [toString bits]
  | .argument number => node "Operand.argument" [toString number]
  | .threadIdx axis => node "Operand.threadIdx" [symbol axis]
  | .blockIdx axis => node "Operand.blockIdx" [symbol axis]
  | .gridDim axis => node "Operand.gridDim" [symbol axis]
  | _ => "null"

def intType (type : IntType) : String := node "IntType.mk" [toString type.bits, toString type.signed]

def rounding (r : Rounding) : String :=
  node "Rounding.mk" [symbol r.format, toString r.approximate, toString r.flushToZero]

def operation : Operation → String
  | .move a => node "Operation.move" [operand a]
  | .integer op type bits a b => node "Operation.integer" [symbol op, intType type, toString bits, operand a, operand b]
  | .compareIntegers comparison negate type a b =>
    node "Operation.compareIntegers" [symbol comparison, toString negate, intType type, operand a, operand b]
  | .compareFloats comparison negate format a b =>
    node "Operation.compareFloats" [symbol comparison, toString negate, symbol format, operand a, operand b]
  | .logic op p q => node "Operation.logic" [symbol op, operand p, operand q]
  | .select p yes no => node "Operation.select" [operand p, operand yes, operand no]
  | .unary op source r a => node "Operation.unary" [symbol op, symbol source, rounding r, operand a]
  | .binary op r a b => node "Operation.binary" [symbol op, rounding r, operand a, operand b]
  | .fusedMultiplyAdd r a b c => node "Operation.fusedMultiplyAdd" [rounding r, operand a, operand b, operand c]
  | .ofInteger type r a => node "Operation.ofInteger" [intType type, rounding r, operand a]

def address (a : Address) : String :=
  node "Address.mk" <|
    [node "Kernlark.Space.global" [], operand a.base] ++ [a.displacement, a.size, a.alignment, a.tile].map toString

def pick (p : Pick) : String := node "Pick.mk" [ix p.lane, ix p.slot]

def instruction : Instruction → String
  | .assign register op => node "Instruction.assign" [toString register, operation op]
  | .load register a readOnly => node "Instruction.load" [toString register, address a, toString readOnly]
  | .store a value => node "Instruction.store" [address a, operand value]
  | .atomic op r a value => node "Instruction.atomic" [symbol op, rounding r, address a, operand value]
  | .branch p sense target => node "Instruction.branch" [operand p, toString sense, toString target]
  | .wait sync offers => node "Instruction.wait" [symbol sync, list (offers.map operand)]
  | .take register p => node "Instruction.take" [toString register, pick p]
  | .contract register op source r start count factors =>
    node "Instruction.contract"
      [toString register, symbol op, symbol source, rounding r, operand start, ix count, list (factors.map pick)]
  | _ => "null"

def program (words : String) : IO Unit := do
  let program ← .ofExcept (Replay.decodeLine Program words)
  IO.println (list [list (program.lower.map instruction), toString (program.code.map (·.1))])

end Kernlark.Triton.Print
