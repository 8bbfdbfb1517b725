import Kernlark.Goals.Loops
import Kernlark.Math.Float32

/-!
# The words in which goals in float32 are stated

A value is an `Option F`, and `none` is undefined. `F` is IEEE's `Number`, or any type whose arithmetic has the laws.
-/
noncomputable section
namespace Kernlark.Float32
open Ieee Single
export Goals (fold turn_induction fold_succ fold_congr fold_split fold_map)

class Floats (F : Type) where
  arith : Arithmetic F
export Floats (arith)

/-- The maths functions, of which nothing is known. -/
class Maths where
  library : Library

instance [Maths] : Floats Number := ⟨float32 Maths.library⟩

variable {F : Type} [Floats F]

def float (bits : Nat) : Option F := arith.literal .f32 bits
def integer (n : Int) : Option F := some (arith.ofInt n)

scoped instance : Add (Option F) := ⟨arith.apply₂ .add⟩
scoped instance : Sub (Option F) := ⟨arith.apply₂ .sub⟩
scoped instance : Mul (Option F) := ⟨arith.apply₂ .mul⟩
scoped instance : Div (Option F) := ⟨arith.apply₂ .div⟩
scoped instance : Neg (Option F) := ⟨arith.apply₁ .neg⟩

def maximum : Option F → Option F → Option F := arith.apply₂ .max
def minimum : Option F → Option F → Option F := arith.apply₂ .min
def pow : Option F → Option F → Option F := arith.apply₂ .pow

/-- Any operation of one operand but `-`, as in `call .exp a`. -/
def call (op : Unary) : Option F → Option F := arith.apply₁ op

/-- `choice .lt a b yes no` is `yes` if `a < b` and else `no`. It is undefined if `a` or `b` is. -/
def choice (comparison : Comparison) (a b yes no : Option F) : Option F :=
  match arith.test comparison a b with
  | some true => yes
  | some false => no
  | none => none

/-! ## In any lawful arithmetic. `laws.identities` has the rest. -/
section
variable {claim : Claim} (laws : Lawful claim (arith (F := F))) (a b c : Option F)
include laws

theorem add_comm : a + b = b + a := laws.comm .add (by decide) a b
theorem add_assoc : a + b + c = a + (b + c) := laws.assoc .add (by decide) a b c
theorem add_zero : a + float 0 = a := laws.op_unit .add (by decide) a
theorem maximum_comm : maximum a b = maximum b a := laws.comm .max (by decide) a b
theorem maximum_assoc : maximum (maximum a b) c = maximum a (maximum b c) := laws.assoc .max (by decide) a b c
theorem maximum_self : maximum a a = a := laws.idempotent .max (by decide) a
theorem minimum_comm : minimum a b = minimum b a := laws.comm .min (by decide) a b
theorem minimum_assoc : minimum (minimum a b) c = minimum a (minimum b c) := laws.assoc .min (by decide) a b c
theorem minimum_self : minimum a a = a := laws.idempotent .min (by decide) a

theorem mul_comm : a * b = b * a :=
  laws.identities (.mulComm (.read 0 []) (.read 1 [])) (fun n _ => if n = 0 then a else b) []

theorem neg_mul : -a * b = -(a * b) :=
  laws.identities (.negMul (.read 0 []) (.read 1 [])) (fun n _ => if n = 0 then a else b) []

theorem neg_neg : - -a = a := laws.identities (.negNeg (.read 0 [])) (fun _ _ => a) []

end

/-! ## In IEEE-754: `simp` goes from the words to the operations of `Trusted/Float32/Ieee.lean`. -/
variable [Maths] (a b : Number) (yes no : Option Number)

theorem float_bits (bits : Nat) : (float bits : Option Number) = Number.ofBits .f32 bits := rfl
@[simp] theorem float_zero : (float 0 : Option Number) = some (.finite 0) := ofBits_zero
@[simp] theorem float_one : (float 0x3F800000 : Option Number) = some (.finite 1) := ofBits_one
@[simp] theorem some_neg : -some a = some a.neg := rfl
@[simp] theorem some_sub : some a - some b = rounded (a.add b.neg) := rfl
@[simp] theorem some_mul : some a * some b = rounded (a.mul b) := rfl
@[simp] theorem some_div : some a / some b = rounded (a.mul b.recip) := rfl
@[simp] theorem some_maximum : maximum (some a) (some b) = some (a.max b) := rfl
@[simp] theorem some_minimum : minimum (some a) (some b) = some (a.min b) := rfl
@[simp] theorem some_abs : call .abs (some a) = some a.abs := rfl
@[simp] theorem none_call (op) : call op (none : Option Number) = none := rfl

@[simp] theorem some_choice (comparison) :
    choice comparison (some a) (some b) yes no = if Number.compare comparison a b then yes else no := by
  show (match some (Number.compare comparison a b) with | some true => yes | some false => no | none => none) = _
  cases Number.compare comparison a b <;> rfl

end Kernlark.Float32
