import Kernlark.Trusted.Float32.Arithmetic
import Kernlark.Trusted.Integer

/-!
# What may differ between two float32 programs that count as the same

The terms of an `add` may be taken in any order and grouping. Nothing else may be rearranged, but by the identities
below. `Math/Float32.lean` proves those of `bitExact` of IEEE-754, and `Math/Float32/Unsigned.lean` all of them, up to
the sign of a zero.
-/
namespace Kernlark.Single
open Ieee

inductive Grade | bitExact | reordered
  deriving DecidableEq

structure Claim where
  grade : Grade
  /-- Where the reference gives a NaN, so does the program. -/
  comparesNaN : Bool

def zero : Term := .literal .f32 0

/-- What leaves every operand of `add`, `max` or `min` as it is. -/
def unit : Binary → Term
  | .max => .literal .f32 0xFF800000
  | .min => .literal .f32 0x7F800000
  | _ => zero

/-- `a < b` tells which is the maximum, unless `a` is `-0` and `b` is `+0`. Only `bitExact` tells those apart. -/
def Claim.orders (claim : Claim) (a b : Term) : Bool :=
  !claim.comparesNaN &&
    (claim.grade = .reordered || (constant a).any (· ≠ .negZero) || (constant b).any (· ≠ .finite 0))

local prefix:75 "⊖" => Term.unary Unary.neg
local infixl:65 " ⊖ " => Term.binary Binary.sub
local infixl:70 " ⊗ " => Term.binary Binary.mul
local infixl:70 " ⊘ " => Term.binary Binary.div

inductive Identity (claim : Claim) : Term → Term → Prop
  | constant {a b x} : constant a = some x → constant b = some x → Identity claim a b
  | mulComm (a b) : Identity claim (a ⊗ b) (b ⊗ a)
  | subSwap (a b) : Identity claim (a ⊖ b) ((⊖b) ⊖ (⊖a))
  | negNeg (a) : Identity claim (⊖(⊖a)) a
  | negMul (a b) : Identity claim (⊖a ⊗ b) (⊖(a ⊗ b))
  | negDiv (a b) : Identity claim (⊖a ⊘ b) (⊖(a ⊘ b))
  | divNeg (a b) : Identity claim (a ⊘ ⊖b) (⊖(a ⊘ b))
  | recip (a) : Identity claim (.unary .recip a) (.literal .f32 0x3F800000 ⊘ a)
  /-- Among floats, only a power of two has an exact reciprocal. -/
  | scale (a) {c d p q} : constant c = some (.finite p) → constant d = some (.finite q) → p * q = 1 →
    Identity claim (a ⊘ c) (a ⊗ d)
  | leaky (a) {c q} : constant c = some (.finite q) → 0 < q →
    Identity claim (.select .le zero a a (a ⊗ c)) (.select .lt zero a a (a ⊗ c))
  | flip (a b yes no) : claim.comparesNaN = false → Identity claim (.select .le a b yes no) (.select .lt b a no yes)
  | maximum {a b} : claim.orders a b → Identity claim (.select .lt a b b a) (.binary .max a b)
  | minimum {a b} : claim.orders a b → Identity claim (.select .lt a b a b) (.binary .min a b)
  | clamp (a b c) :
    Identity claim (.binary .max (.binary .min a b) c) (.binary .min (.binary .max a c) (.binary .max b c))
  | abs (a) : claim = ⟨.reordered, false⟩ → Identity claim (.select .lt a zero (⊖a) a) (.unary .abs a)

variable {α : Type} (claim : Claim) (arith : Arithmetic α)

/-- A term that has no variables and reads no array. -/
def closed (term : Term) : Option α := term.eval arith (fun _ _ => none) []

structure Lawful : Prop where
  identities : ∀ {a b}, Identity claim a b → ∀ arrays env, a.eval arith arrays env = b.eval arith arrays env
  assoc : ∀ op ∈ [Binary.add, .max, .min], ∀ a b c,
    arith.apply₂ op (arith.apply₂ op a b) c = arith.apply₂ op a (arith.apply₂ op b c)
  comm : ∀ op ∈ [Binary.add, .max, .min], ∀ a b, arith.apply₂ op a b = arith.apply₂ op b a
  op_unit : ∀ op ∈ [Binary.add, .max, .min], ∀ a, arith.apply₂ op a (closed arith (unit op)) = a
  idempotent : ∀ op ∈ [Binary.max, .min], ∀ a, arith.apply₂ op a a = a
  /-- Each operation has rounded already. -/
  round : ∀ rounding x, arith.round rounding x = x
  -- The integers are among the scalars, as the machine needs for masks and indices.
  zero : closed arith zero = some (arith.ofInt 0)
  toNat : ∀ x (n : Nat), arith.toNat x = some n ↔ x = arith.ofInt n
  whole : ∀ x y, arith.unary .whole x = some y → y = x ∧ ∃ n : Nat, n < 2 ^ 31 ∧ x = arith.ofInt n
  compare : ∀ comparison a b, arith.compare comparison (arith.ofInt a) (arith.ofInt b) = comparison.onInts a b

/-- It lies between the least and the largest float32, and its product with zero is a zero. -/
structure IsFinite (x : α) : Prop where
  above : arith.apply₂ .max (arith.literal .f32 0xFF7FFFFF) x = x
  below : arith.apply₂ .min (arith.literal .f32 0x7F7FFFFF) x = x
  vanishes : claim.grade = .reordered → arith.apply₂ .mul (closed arith zero) x = closed arith zero

end Kernlark.Single
