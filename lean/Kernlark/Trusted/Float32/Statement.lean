import Kernlark.Trusted.Float32.Laws
import Kernlark.Trusted.Host

/-! # The theorem that `verified` stands for under `--arith float32` -/
namespace Kernlark
open Ieee Single

def Term.binaries : Term → List Binary
  | unary _ a => a.binaries
  | binary op a b | fold op a _ b => op :: (a.binaries ++ b.binaries)
  | ite _ a b => a.binaries ++ b.binaries
  | select _ a b yes no => a.binaries ++ b.binaries ++ (yes.binaries ++ no.binaries)
  | _ => []

/-- The binary operations that an instruction carries out, and how it rounds. -/
def Instruction.floats : Instruction → Option (List Binary × Rounding)
  | assign _ (.unary _ _ rounding _) | assign _ (.ofInteger _ rounding _) => some ([], rounding)
  | assign _ (.binary op rounding _ _) | atomic op rounding _ _ => some ([op], rounding)
  | assign _ (.fusedMultiplyAdd rounding _ _ _) => some ([.mul, .add], rounding)
  | contract _ op _ rounding _ _ _ => some ([.mul, op], rounding)
  | _ => none

/-- Every instruction rounds to float32 in the plain way, and only these binary operations occur. -/
def Task.usesOnly (task : Task) (allowed : Binary → Bool) : Bool :=
  let term (term : Term) := term.binaries.all allowed
  let instruction (instruction : Instruction) := instruction.floats.all fun (ops, ⟨format, approximate, flushToZero⟩) =>
    ops.all allowed && format = .f32 && !approximate && !flushToZero
  task.reference.all term && task.results.all (term ·.expected) && task.steps.all fun
    | .launch launch => launch.code.all instruction
    | .compute _ _ value => term value

def Single.Claim.allows (claim : Claim) : Binary → Bool
  | .add => claim.grade = .reordered
  | .max | .min | .pow => !claim.comparesNaN
  | _ => true

def Single.IsFloat32 (x : Number) : Prop := ∃ bits, ifFinite (Number.ofBits .f32 bits) = some x

/-- For all finite inputs and under every schedule, the program ends with no fault and leaves what the reference does.

* `bitExact`: in IEEE-754 itself, whatever the maths functions compute.
* `reordered`: in every arithmetic that has the laws. So the two sides are one formula, up to those laws. The machine
  reads a fused multiply-add as a product and a sum, so fusing is free too. -/
def Task.CorrectInFloat32 (task : Task) (claim : Claim) : Prop :=
  task.usesOnly claim.allows ∧
    match claim.grade with
    | .bitExact => ∀ (library : Library) (inputs : Inputs Number), (∀ buffer cell, IsFloat32 (inputs buffer cell)) →
      task.CorrectOn (float32 library) inputs ∧
        (claim.comparesNaN → task.CorrectOn (withNaN (float32 library)) fun buffer cell => inputs buffer cell)
    | .reordered => ∀ (α : Type) (arith : Arithmetic α) (inputs : Inputs α), Lawful claim arith →
      (∀ buffer cell, IsFinite claim arith (inputs buffer cell)) → task.CorrectOn arith inputs

end Kernlark
