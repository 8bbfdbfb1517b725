/-!
# Intervals of doubles

Every result is rounded outwards. That relies only on IEEE-754's `+`, `*`, `/` and square root, and
not on a maths library. An exact result stays a point, so that ties in comparisons can be settled.
An overflow leaves a bound that is not finite, which `Interval.isFinite` tells.
-/
namespace Kernlark.Replay

structure Interval where
  low : Float
  high : Float
  deriving Inhabited, BEq

namespace Interval

@[inline] def point (x : Float) : Interval := ⟨x, x⟩

def overflow : Interval := ⟨-1 / 0, 1 / 0⟩

/-- The reals that can round to `x`. The margin is at least one unit in its last place. -/
def around (x : Float) : Interval :=
  let margin := x.abs * .ofBits 0x3CB0000000000000 + .ofBits 0x0010000000000000
  if x.isFinite then ⟨x - margin, x + margin⟩ else overflow

def isFinite (a : Interval) : Bool := a.low.isFinite && a.high.isFinite

def isZero (a : Interval) : Bool := a.low == 0 && a.high == 0

def magnitude (a : Interval) : Float := max a.low.abs a.high.abs

def hull (a b : Interval) : Interval := ⟨min a.low b.low, max a.high b.high⟩

/-- Lean works out a decimal literal, slowly, each time that it is met. A constant is worked out once. -/
@[noinline] private def tiny : Float := 1e-140

/-- The product of two such numbers is exact: each has at most 26 bits, and is not tiny. -/
private def short (x : Float) : Bool := x.toBits &&& 0x7FFFFFF == 0 && tiny < x.abs

/-- Knuth's two-sum tells whether a sum was rounded. -/
private def sum (x y : Float) : Interval :=
  let s := x + y
  let part := s - x
  if (x - (s - part)) + (y - part) == 0 then point s else around s

private def product (x y : Float) : Interval :=
  if x == 0 || y == 0 || short x && short y then point (x * y) else around (x * y)

private def quotient (x y : Float) : Interval :=
  let q := x / y
  if x == 0 || short q && short y && q * y == x then point q else around q

@[inline] private def corners (f : Float → Float → Interval) (a b : Interval) : Interval :=
  if !(a.isFinite && b.isFinite) then overflow
  else if a.low == a.high && b.low == b.high then f a.low b.low
  else ((f a.low b.low).hull (f a.low b.high)).hull ((f a.high b.low).hull (f a.high b.high))

def add (a b : Interval) : Interval := ⟨(sum a.low b.low).low, (sum a.high b.high).high⟩

def mul (a b : Interval) : Interval := corners product a b

def div (a b : Interval) : Interval := if 0 < b.low || b.high < 0 then corners quotient a b else overflow

instance : Neg Interval := ⟨fun a => ⟨-a.high, -a.low⟩⟩
instance : Add Interval := ⟨add⟩
instance : Sub Interval := ⟨fun a b => a + -b⟩
instance : Mul Interval := ⟨mul⟩
instance : Div Interval := ⟨div⟩

def ofInt (n : Int) : Interval :=
  let size := n.natAbs
  let a := if size >>> 53 == 0 then point size.toUInt64.toFloat else around (.ofNat size)
  if n < 0 then -a else a

instance (n : Nat) : OfNat Interval n := ⟨ofInt n⟩

def abs (a : Interval) : Interval := if 0 ≤ a.low then a else if a.high ≤ 0 then -a else ⟨0, a.magnitude⟩

/-- Extends an enclosure of an increasing function from points to intervals. -/
def increasing (f : Float → Interval) (a : Interval) : Interval :=
  if !a.isFinite then overflow else if a.low == a.high then f a.low else ⟨(f a.low).low, (f a.high).high⟩

/-- Requires `0 ≤ a.low`. -/
def sqrt (a : Interval) : Interval :=
  a.increasing fun x =>
    let root := x.sqrt
    if x == 0 || short root && root * root == x then point root else around root

end Interval
end Kernlark.Replay
