import Conformance.Exact

/-!
# Rationals in place of the reals

Field operations are exact. The other functions are power series, summed to far more bits than any
format has.
-/
namespace Kernlark.Conformance

def unit : Int := 2 ^ 200

/-- `1 + t₁ + t₂ + …` in fixed point, where `tₖ₊₁ = tₖ * x * p / q` and `(p, q) = ratio k`. -/
def series (x : Rat) (ratio : Nat → Nat × Nat) : Rat := Id.run do
  let scaled := (x.num * unit).tdiv x.den
  let mut term := unit
  let mut total := 0
  let mut k := 0
  while term != 0 do
    let (p, q) := ratio k
    total := total + term
    term := (term * scaled * p).tdiv (unit * q)
    k := k + 1
  return mkRat total unit.toNat

/-- Past `exp 800` and its reciprocal, every format overflows or underflows. -/
def exp (x : Rat) : Rat :=
  let size := min 800 (max x (-x))
  let growth := 1 + size * series size fun k => (1, k + 2)
  if x < 0 then growth⁻¹ else growth

def logNearOne (x : Rat) : Rat :=
  let z := (x - 1) / (x + 1)
  2 * z * series (z * z) fun k => (2 * k + 1, 2 * k + 3)

def logTwo : Rat := logNearOne 2

def log (x : Rat) : Rat :=
  let octave : Int := if 1 / 2 < x ∧ x < 2 then 0 else (x.num.natAbs.log2 : Int) - x.den.log2
  logNearOne (x / 2 ^ octave) + octave * logTwo

def twoOverRootPi : Rat := 1.12837916709551257389615890312154517168810125865799771368817

/-- Good for `|x| ≤ 6`, as `sin` and `cos` are for `|x| ≤ 50`. -/
def erf (x : Rat) : Rat :=
  twoOverRootPi * x * series (-x * x) fun k => (2 * k + 1, (k + 1) * (2 * k + 3))

def natOf (x : Rat) : Option Nat := if x.den = 1 ∧ 0 ≤ x.num then some x.num.toNat else none

def rationals : Numbers Rat where
  zero := 0
  one := 1
  two := 2
  add := (· + ·)
  sub := (· - ·)
  mul := (· * ·)
  div := (· / ·)
  neg := (-·)
  inv := (·⁻¹)
  exp := exp
  log := log
  erf := erf
  sin x := x * series (-x * x) fun k => (1, (2 * k + 2) * (2 * k + 3))
  cos x := series (-x * x) fun k => (1, (2 * k + 1) * (2 * k + 2))
  floor x := x.floor
  eq x y := x = y
  lt x y := x < y
  le x y := x ≤ y
  ofInt n := n
  ofRat := id
  asNat | .finite x => natOf x | _ => none
  asNegatedNat | .finite x => natOf (-x) | _ => none

end Kernlark.Conformance
