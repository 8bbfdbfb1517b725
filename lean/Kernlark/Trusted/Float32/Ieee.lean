import Kernlark.Trusted.Literal

/-!
# IEEE-754, as the standard defines it

An operation takes its exact result, which is then rounded to a format. All NaNs are one, `none`.
-/
namespace Kernlark.Ieee

/-- A value other than a NaN, of any precision. `finite 0` is `+0`. -/
inductive Number
  | finite (value : Rat)
  | negZero
  | infinity (negative : Bool)
  deriving DecidableEq, Inhabited

structure Precision where
  fractionBits : Nat
  exponentBits : Nat

def Precision.of (format : Format) : Precision := ⟨format.fractionBits, format.exponentBits⟩

/-- The exponent of the largest numbers. That of the least normal ones is `1 - bias`. -/
def Precision.bias (precision : Precision) : Int := 2 ^ (precision.exponentBits - 1) - 1

/-- `⌊log₂ size⌋`, but no less than the exponent of the least normal number. -/
def Precision.exponent (precision : Precision) (size : Rat) : Int :=
  let estimate : Int := (size.num.toNat.log2 : Int) - size.den.log2
  max (if size < 2 ^ estimate then estimate - 1 else estimate) (1 - precision.bias)

/-- The nearest number to one that is not negative, or `none` on overflow. A tie goes to the even one, or `away`. -/
def Precision.round (precision : Precision) (size : Rat) (away := false) : Option Rat :=
  let unit : Rat := 2 ^ (precision.exponent size - precision.fractionBits)
  let units := (size / unit).floor
  let twiceRest := 2 * (size / unit - units)
  let up := 1 < twiceRest ∨ twiceRest = 1 ∧ (away ∨ units % 2 = 1)
  let nearest := (if up then units + 1 else units : Int) * unit
  if nearest < 2 ^ (precision.bias + 1) then some nearest else none

namespace Number

def negative : Number → Bool
  | finite q => q < 0
  | negZero => true
  | infinity sign => sign

/-- The absolute value, if it is finite. -/
def size : Number → Option Rat
  | finite q => some (if q < 0 then -q else q)
  | negZero => some 0
  | infinity _ => none

def neg : Number → Number
  | finite q => if q = 0 then negZero else finite (-q)
  | negZero => finite 0
  | infinity sign => infinity !sign

def signed (negative : Bool) (size : Option Rat) : Number :=
  let magnitude := size.elim (infinity false) finite
  if negative then magnitude.neg else magnitude

def abs (a : Number) : Number := if a.negative then a.neg else a

def round (precision : Precision) (a : Number) (away := false) : Number :=
  signed a.negative (a.size.bind (precision.round · away))

def ofBits (format : Format) (bits : Nat) : Option Number :=
  let (negative, rest) := (bits / format.signBit % 2 == 1, bits % format.signBit)
  if rest < format.infinityBits then some (signed negative (format.magnitude rest))
  else if rest = format.infinityBits then some (infinity negative)
  else none

def add : Number → Number → Option Number
  | infinity s, infinity t => if s = t then some (infinity s) else none
  | infinity s, _ | _, infinity s => some (infinity s)
  | negZero, a | a, negZero => some a
  | finite p, finite q => some (finite (p + q))

def mul (a b : Number) : Option Number :=
  Option.map (signed (a.negative != b.negative)) <|
    match a.size, b.size with
    | some p, some q => some (some (p * q))
    | p, q => if p = some 0 ∨ q = some 0 then none else some none

/-- Exactly, so that `a.mul b.recip` is the exact quotient. -/
def recip (a : Number) : Number :=
  signed a.negative (a.size.elim (some 0) fun q => if q = 0 then none else some q⁻¹)

/-- An irrational root is replaced by a number so near that both round alike, in any format up to a double. -/
def sqrt : Number → Option Number
  | finite q =>
    let scaled := q * 2 ^ (1200 : Int)
    let root : Rat := Nat.sqrt scaled.floor.toNat
    if q < 0 then none else some (finite ((if root * root = scaled then root else root + 1 / 2) / 2 ^ (600 : Int)))
  | infinity true => none
  | a => some a

def floor : Number → Number
  | finite q => finite q.floor
  | a => a

/-- The two zeros compare as equal. -/
def le : Number → Number → Bool
  | infinity true, _ | _, infinity false => true
  | infinity false, _ | _, infinity true => false
  | finite p, finite q => p ≤ q
  | finite p, negZero => p ≤ 0
  | negZero, finite q => 0 ≤ q
  | negZero, negZero => true

def compare : Comparison → Number → Number → Bool
  | .eq, a, b => a.le b && b.le a
  | .lt, a, b => !b.le a
  | .le, a, b => a.le b

/-- The order of `max` and `min`, in which `-0` is below `+0`. -/
def precedes (a b : Number) : Bool := a.le b && !(a = finite 0 ∧ b = negZero)

def max (a b : Number) : Number := if a.precedes b then b else a

def min (a b : Number) : Number := if a.precedes b then a else b

end Number
end Kernlark.Ieee
