import Kernlark.Trusted.Literal
import Replay.Elementary

/-!
# Exact arithmetic, enclosed

An arithmetic that follows `Trusted/Exact.lean` under every reading of the literals at once. Here
`none` means that nothing is known, and what is known to be undefined is `Enclosure.undefined`.
-/
namespace Kernlark.Replay

inductive Enclosure
  | finite (range : Interval)
  | infinite (negative : Bool)
  /-- Undefined in exact arithmetic, and on a GPU a NaN, an infinity or what was in memory before.
  An operation that could hide one of those on a GPU, such as `max`, gives `none` for it. -/
  | undefined
  deriving Inhabited, BEq

namespace Enclosure

def of (range : Interval) : Option Enclosure := if range.isFinite then some (finite range) else none

/-- Whether the value is negative, if it is known not to be zero. -/
def sign : Enclosure → Option Bool
  | finite a => if a.high < 0 then true else if 0 < a.low then false else none
  | infinite negative => negative
  | undefined => none

def isZero : Enclosure → Bool
  | finite a => a.isZero
  | _ => false

def hull : Enclosure → Enclosure → Option Enclosure
  | finite a, finite b => finite (a.hull b)
  | a, b => if a == b then a else none

def neg : Enclosure → Enclosure
  | finite a => finite (-a)
  | infinite negative => infinite !negative
  | undefined => undefined

def add : Enclosure → Enclosure → Option Enclosure
  | finite a, finite b => of (a + b)
  | undefined, _ | _, undefined => undefined
  | infinite p, infinite q => if p == q then infinite p else undefined
  | infinite p, _ | _, infinite p => infinite p

def mul : Enclosure → Enclosure → Option Enclosure
  | finite a, finite b => of (a * b)
  | undefined, _ | _, undefined => undefined
  | a, b => if a.isZero || b.isZero then undefined else return infinite ((← a.sign) != (← b.sign))

def div : Enclosure → Enclosure → Option Enclosure
  | undefined, _ => undefined
  | _, undefined => none
  | finite a, finite b => if b.isZero then undefined else of (a / b)
  | finite _, infinite _ => finite 0
  | infinite _, infinite _ => undefined
  | a, b => a.mul b

def sqrt : Enclosure → Option Enclosure
  | finite a => if 0 ≤ a.low then of a.sqrt else if a.high < 0 then undefined else none
  | infinite false => infinite false
  | _ => undefined

def exp : Enclosure → Option Enclosure
  | finite a => of a.exp
  | infinite negative => if negative then finite 0 else infinite false
  | undefined => none

def log : Enclosure → Option Enclosure
  | finite a =>
    if 0 < a.low then of a.log else if a.isZero then infinite true else if a.high < 0 then undefined else none
  | infinite false => infinite false
  | _ => undefined

def saturating (f : Interval → Interval) : Enclosure → Option Enclosure
  | finite a => of (f a)
  | infinite negative => finite (if negative then -1 else 1)
  | undefined => none

def periodic (f : Interval → Interval) : Enclosure → Option Enclosure
  | finite a => of (f a)
  | _ => undefined

def pow : Enclosure → Enclosure → Option Enclosure
  | finite a, finite b =>
    if b.low == b.high && b.low.floor == b.low && b.magnitude ≤ 64 then
      let power := b.magnitude.toUInt64.toNat.repeat (· * a) 1
      if b.low < 0 then (finite 1).div =<< of power else of power
    else if 0 < a.low then of (b * a.log).exp
    else if a.isZero && 0 < b.low then finite 0
    else none
  | _, _ => none

@[noinline] private def far : Float := 9e19

/-- The least and the greatest value, if the two can be ordered. Numbers from `1e20` on stand in for
the infinities, and an input that carries another value past one is outside the premises. -/
def bounds : Enclosure → Enclosure → Option (Interval × Interval)
  | undefined, _ | _, undefined => none
  | finite a, finite b =>
    if (far ≤ a.high && far ≤ b.high || a.low ≤ -far && b.low ≤ -far) && a != b then none else (a, b)
  | a, b =>
    let range
      | finite range => range
      | other => .point (if other == infinite true then -1 / 0 else 1 / 0)
    (range a, range b)

def max (a b : Enclosure) : Option Enclosure := do
  let (x, y) ← bounds a b
  if x.high ≤ y.low then b else if y.high ≤ x.low then a else of ⟨Max.max x.low y.low, Max.max x.high y.high⟩

/-- The result of a comparison, if the enclosures settle it. -/
def settle (comparison : Comparison) (a b : Enclosure) : Option Bool := do
  let (x, y) ← bounds a b
  match comparison with
  | .lt => if x.high < y.low then true else if y.high ≤ x.low then false else none
  | .le => if x.high ≤ y.low then true else if y.high < x.low then false else none
  | .eq => if x.high < y.low || y.high < x.low then false else if x == y && x.low == x.high then true else none

def toNat : Enclosure → Option Nat
  | finite a =>
    if a.low == a.high && a.low.floor == a.low && 0 ≤ a.low && a.low < 9e15 then a.low.toUInt64.toNat else none
  | _ => none

def unary (op : Unary) (a : Enclosure) : Option Enclosure :=
  match op with
  | .neg => a.neg
  | .abs => match a with
    | finite range => finite range.abs
    | infinite _ => infinite false
    | undefined => undefined
  | .recip => (finite 1).div a
  | .sqrt => a.sqrt
  | .rsqrt => a.sqrt.bind (finite 1).div
  | .exp => a.exp
  | .exp2 => (a.mul (finite .ln2)).bind exp
  | .expm1 => a.exp.bind (finite (-1)).add
  | .log => a.log
  | .log2 => a.log.bind (·.div (finite .ln2))
  | .log1p => (a.add (finite 1)).bind log
  | .tanh => a.saturating .tanh
  | .erf => a.saturating .erf
  | .sin => a.periodic .sin
  | .cos => a.periodic .cos
  | .floor => a.periodic fun range => ⟨range.low.floor, range.high.floor⟩
  | .convert => a
  | .whole => if a.toNat.any (· < 2 ^ 31) then a else none

def binary (op : Binary) (a b : Enclosure) : Option Enclosure :=
  match op with
  | .add => a.add b
  | .sub => a.add b.neg
  | .mul => a.mul b
  | .div => a.div b
  | .min => (a.neg.max b.neg).map neg
  | .max => a.max b
  | .pow => a.pow b

/-- `Format.magnitude`, which a double holds exactly. -/
def magnitude (format : Format) (bits : UInt64) : Float :=
  match format with
  | .f64 | .i64 => .ofBits bits
  | .f32 | .i32 | .u8 | .i8 => (Float32.ofBits bits.toUInt32).toFloat
  | .bf16 => (Float32.ofBits (bits.toUInt32 <<< 16)).toFloat
  | .f16 => if 0x7C00 ≤ bits then 1 / 0 else (Float.ofBits (bits <<< 42)).scaleB 1008

@[noinline] private def smallestRounded : Float := 1e-300

@[noinline] private def floatRounding : Interval := ⟨1 - 1.2e-7, 1 + 1.2e-7⟩

/-- A literal covers two units in its last place each way, and so all its readings. PyTorch rounds a
double to a float before use, so a double covers that too. An integer stands for itself, unless it is so
large that a count may have been rounded to it. -/
def literal (format : Format) (bits : Nat) : Option Enclosure :=
  let signBit : UInt64 := 1 <<< (8 * format.bytes - 1).toUInt64
  let negative := bits.toUInt64 &&& signBit != 0
  let bits := bits.toUInt64 &&& (signBit - 1)
  let infinityBits := signBit - (1 <<< format.fractionBits.toUInt64)
  if bits == infinityBits then infinite negative
  else if infinityBits < bits then none
  else
    let x := magnitude format bits
    let allIntegers := ((2 : UInt64) <<< (min format.fractionBits 23).toUInt64).toFloat
    let range : Interval :=
      if x.floor == x && (x < allIntegers || far ≤ x) || infinityBits ≤ bits + 2 then .point x
      else if format = .f64 && smallestRounded < x then ⟨x * floatRounding.low, x * floatRounding.high⟩
      else ⟨magnitude format (Max.max bits 2 - 2), magnitude format (bits + 2)⟩
    of (if negative then -range else range)

end Enclosure

/-- `compare` may be used only where `Enclosure.settle` answers, or on one value and itself. -/
def enclosed : Arithmetic Enclosure where
  literal := Enclosure.literal
  ofInt n := .finite (.ofInt n)
  toNat := Enclosure.toNat
  unary := Enclosure.unary
  binary := Enclosure.binary
  compare comparison a b := (a.settle comparison b).getD (comparison != .lt)
  round _ x := x

end Kernlark.Replay
