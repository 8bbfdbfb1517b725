import Kernlark.Trusted.Literal

/-!
# Exact arithmetic

A scalar is a real number or an infinity. Nothing is rounded. An operation with no meaningful
result, such as `x / 0`, `0 * ∞`, `∞ - ∞` or `log (-1)`, is undefined.
-/
namespace Kernlark
open Lean.Grind Std Classical

/-- What proofs may assume of the real numbers. `erf`, `sin`, `cos` and `floor` obey no law, so a proof
holds whatever they are. -/
class ExpField (K : Type) extends
    Field K, LE K, LT K, IsLinearOrder K, LawfulOrderLT K, OrderedRing K where
  exp : K → K
  log : K → K
  erf : K → K
  sin : K → K
  cos : K → K
  floor : K → K
  exp_add : ∀ a b, exp (a + b) = exp a * exp b
  add_one_le_exp : ∀ a, a + 1 ≤ exp a
  exp_log : ∀ a, 0 < a → exp (log a) = a

inductive Extended (K : Type)
  | finite (x : K)
  | posInf
  | negInf

noncomputable section
variable {K : Type} [ExpField K]
attribute [local instance] Ring.intCast Semiring.natCast

def ExpField.ofRat (q : Rat) : K := (q.num : K) / (q.den : K)

def ExpField.sqrt (x : K) : K := if 0 < x then exp (log x / 2) else 0

def ExpField.tanh (x : K) : K := (exp x - exp (-x)) / (exp x + exp (-x))

namespace Extended

def le : Extended K → Extended K → Prop
  | finite x, finite y => x ≤ y
  | negInf, _ | _, posInf => True
  | _, _ => False

def max (a b : Extended K) : Extended K := if a.le b then b else a

def min (a b : Extended K) : Extended K := if a.le b then a else b

def neg : Extended K → Extended K
  | finite x => finite (-x)
  | posInf => negInf
  | negInf => posInf

def add : Extended K → Extended K → Option (Extended K)
  | finite x, finite y => finite (x + y)
  | posInf, negInf | negInf, posInf => none
  | posInf, _ | _, posInf => some posInf
  | negInf, _ | _, negInf => some negInf

def mul : Extended K → Extended K → Option (Extended K)
  | finite x, finite y => finite (x * y)
  | a, b =>
    if a = finite 0 ∨ b = finite 0 then none
    else if a.le (finite 0) ↔ b.le (finite 0) then some posInf else some negInf

def recip : Extended K → Option (Extended K)
  | finite x => if x = 0 then none else finite x⁻¹
  | _ => some (finite 0)

def div (a b : Extended K) : Option (Extended K) := b.recip.bind a.mul

def sqrt : Extended K → Option (Extended K)
  | finite x => if 0 ≤ x then finite (ExpField.sqrt x) else none
  | posInf => some posInf
  | negInf => none

def exp : Extended K → Extended K
  | finite x => finite (ExpField.exp x)
  | posInf => posInf
  | negInf => finite 0

def log : Extended K → Option (Extended K)
  | finite x => if 0 < x then finite (ExpField.log x) else if x = 0 then some negInf else none
  | posInf => some posInf
  | negInf => none

/-- Extends a function that tends to `1` and `-1` at the infinities. -/
def saturating (f : K → K) : Extended K → Extended K
  | finite x => finite (f x)
  | posInf => finite 1
  | negInf => finite (-1)

/-- Extends a function that has no finite limit at the infinities. -/
def periodic (f : K → K) : Extended K → Option (Extended K)
  | finite x => finite (f x)
  | _ => none

def powNat (a : Extended K) : Nat → Option (Extended K)
  | 0 => some (finite 1)
  | n + 1 => (a.powNat n).bind a.mul

/-- An integer power is a repeated product, for any base. Any other power is `exp (b * log a)`. -/
def pow (a b : Extended K) : Option (Extended K) :=
  if h : ∃ n : Nat, b = finite (n : K) then a.powNat h.choose
  else if h : ∃ n : Nat, b = finite (-(n : K)) then (a.powNat h.choose).bind recip
  else (a.log.bind b.mul).map exp

def toNat (a : Extended K) : Option Nat := if h : ∃ n : Nat, a = finite (n : K) then h.choose else none

def unary (op : Unary) (a : Extended K) : Option (Extended K) :=
  match op with
  | .neg => a.neg
  | .abs => a.max a.neg
  | .recip => a.recip
  | .sqrt => a.sqrt
  | .rsqrt => a.sqrt.bind recip
  | .exp => a.exp
  | .exp2 => (a.mul (finite (ExpField.log 2))).map exp
  | .expm1 => a.exp.add (finite (-1))
  | .log => a.log
  | .log2 => a.log.bind (·.div (finite (ExpField.log 2)))
  | .log1p => (a.add (finite 1)).bind log
  | .tanh => a.saturating ExpField.tanh
  | .erf => a.saturating ExpField.erf
  | .sin => a.periodic ExpField.sin
  | .cos => a.periodic ExpField.cos
  | .floor => a.periodic ExpField.floor
  | .convert => a
  | .whole => if a.toNat.any (· < 2 ^ 31) then a else none

def binary (op : Binary) (a b : Extended K) : Option (Extended K) :=
  match op with
  | .add => a.add b
  | .sub => a.add b.neg
  | .mul => a.mul b
  | .div => a.div b
  | .min => a.min b
  | .max => a.max b
  | .pow => a.pow b

def compare (comparison : Comparison) (a b : Extended K) : Bool :=
  match comparison with
  | .eq => a = b
  | .lt => ¬ b.le a
  | .le => a.le b

def ofLiteral : LiteralValue → Option (Extended K)
  | .number q => some (finite (ExpField.ofRat q))
  | .overLogTwo q => some (finite (ExpField.ofRat q / ExpField.log 2))
  | .infinity (negative := false) => some posInf
  | .infinity (negative := true) => some negInf
  | .nan => none

end Extended

variable (K) in
def exact (readings : List Reading) : Arithmetic (Extended K) where
  literal format bits := Extended.ofLiteral (format.read readings bits)
  ofInt n := .finite (n : K)
  toNat := Extended.toNat
  unary := Extended.unary
  binary := Extended.binary
  compare := Extended.compare
  round _ x := x

end
end Kernlark
