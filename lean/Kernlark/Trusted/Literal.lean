import Kernlark.Trusted.Scalar

/-!
# Float literals

A literal stands for its exact IEEE-754 value, unless a *reading* names the nearby fraction that its
author meant, such as `1 / 768` for `1.0f / 768`, or a fraction over `log 2`, as in the factor that turns `exp`
into `exp2`. A reading applies to the kernel and the reference alike.
-/
namespace Kernlark

def Format.fractionBits : Format → Nat
  | f16 => 10
  | bf16 => 7
  | f32 => 23
  | f64 => 52
  -- No literal has an integer format. These keep the definitions below total and small.
  | u8 | i8 => 2
  | i32 => 23
  | i64 => 52

def Format.exponentBits (format : Format) : Nat := 8 * format.bytes - 1 - format.fractionBits

def Format.signBit (format : Format) : Nat := 2 ^ (8 * format.bytes - 1)

/-- The bits of positive infinity. Lower patterns are the non-negative numbers, in order. -/
def Format.infinityBits (format : Format) : Nat := (2 ^ format.exponentBits - 1) * 2 ^ format.fractionBits

/-- The value of a pattern below `infinityBits`. -/
def Format.magnitude (format : Format) (bits : Nat) : Rat :=
  let exponent := bits / 2 ^ format.fractionBits
  let fraction := bits % 2 ^ format.fractionBits
  let bias := 2 ^ (format.exponentBits - 1) - 1
  let scaled : Nat := if exponent = 0 then 2 * fraction else (2 ^ format.fractionBits + fraction) * 2 ^ exponent
  mkRat scaled (2 ^ (bias + format.fractionBits))

def Format.largest (format : Format) : Rat := format.magnitude (format.infinityBits - 1)

/-- The positive literal `bits` is read as `numerator / denominator`, and its negation likewise. -/
structure Reading where
  format : Format
  bits : Nat
  numerator : Nat
  denominator : Nat
  /-- The fraction is divided by `log 2`. -/
  overLogTwo : Bool

def Reading.value (reading : Reading) : Rat := mkRat reading.numerator reading.denominator

/-- What the literal is read as lies between these, since `0.693147180559945309417 < log 2 < …418`. -/
def Reading.bounds (reading : Reading) : Rat × Rat :=
  bif reading.overLogTwo then
    (reading.value / mkRat 693147180559945309418 (10 ^ 21), reading.value / mkRat 693147180559945309417 (10 ^ 21))
  else (reading.value, reading.value)

/-- The reading is within two units in the last place of the literal, and neither is an integer.
So zero, the infinities and the largest numbers always stand for themselves. -/
def Reading.close (reading : Reading) : Bool :=
  let magnitude := reading.format.magnitude
  reading.bits + 2 < reading.format.infinityBits
    && magnitude (reading.bits - 2) ≤ reading.bounds.1 && reading.bounds.2 ≤ magnitude (reading.bits + 2)
    && (magnitude reading.bits).den != 1 && (bif reading.overLogTwo then reading.value != 0 else reading.value.den != 1)

inductive LiteralValue
  | number (value : Rat)
  | overLogTwo (value : Rat)
  | infinity (negative : Bool)
  | nan
  deriving DecidableEq

def Format.read (format : Format) (readings : List Reading) (bits : Nat) : LiteralValue :=
  let negative := bits / format.signBit % 2 == 1
  let bits := bits % format.signBit
  if bits = format.infinityBits then .infinity negative
  else if bits > format.infinityBits then .nan
  else
    let signed (magnitude : Rat) := if negative then -magnitude else magnitude
    match readings.find? fun reading => reading.format = format ∧ reading.bits = bits with
    | some reading => bif reading.overLogTwo then .overLogTwo (signed reading.value) else .number (signed reading.value)
    | none => .number (signed (format.magnitude bits))

end Kernlark
