import Kernlark.Trusted.Scalar

/-!
# What registers and memory hold

A pointer remembers the array that it came from. So a proof holds wherever the arrays are placed,
and an access that strays from one array into its neighbour is out of bounds.
-/
namespace Kernlark

inductive Space | global | shared | «local»
  deriving DecidableEq, Inhabited

/-- An array as a thread names it: a buffer of the host, or a shared or local array. -/
structure Region where
  space : Space
  number : Nat
  deriving DecidableEq, Inhabited

def Space.pointerBits : Space → Nat
  | shared => 32
  | _ => 64

structure IntType where
  bits : Nat
  signed : Bool
  deriving DecidableEq

def IntType.read (type : IntType) (n : Nat) : Int :=
  let low := n % 2 ^ type.bits
  if type.signed && 2 ^ type.bits ≤ 2 * low then (low : Int) - (2 ^ type.bits : Nat) else low

def Format.integer : Format → Option IntType
  | u8 => some ⟨8, false⟩
  | i8 => some ⟨8, true⟩
  | i32 => some ⟨32, true⟩
  | i64 => some ⟨64, true⟩
  | _ => none

inductive Value (α : Type)
  /-- An integer, a predicate (1 or 0), or a float given by its bits. -/
  | bits (n : Nat)
  | pointer (region : Region) (offset : Nat)
  | scalar (format : Format) (x : α)
  /-- Some value about which nothing is known. -/
  | undefined
  deriving DecidableEq, Inhabited

variable {α : Type}

/-- A natural number in an integer format is given by its bits, so that it can serve as an index. -/
def Format.encode (arith : Arithmetic α) (format : Format) (x : α) : Option Nat :=
  format.integer.bind fun type => (arith.toNat x).filter fun n => type.read n = n

def Value.ofScalar (arith : Arithmetic α) (format : Format) : Option α → Value α
  | some x => (format.encode arith x).elim (scalar format x) bits
  | none => undefined

def Value.ofTruth : Option Bool → Value α
  | some truth => bits truth.toNat
  | none => undefined

def Value.toScalar (arith : Arithmetic α) (format : Format) : Value α → Option α
  | bits n =>
    match format.integer with
    | some type => some (arith.ofInt (type.read n))
    | none => arith.literal format (n % 256 ^ format.bytes)
  | scalar own x => if own = format ∧ format.encode arith x = none then some x else none
  | _ => none

def Value.toTruth : Value α → Option Bool
  | bits n => some (n != 0)
  | _ => none

/-- What a store of `size` bytes keeps of a value. -/
def Value.fit (size : Nat) : Value α → Value α
  | bits n => bits (n % 256 ^ size)
  | scalar format x => if format.bytes = size then scalar format x else undefined
  | _ => undefined

inductive Byte (α : Type)
  | uninitialized
  /-- Byte `position` of a value that is `size` bytes wide. -/
  | part (value : Value α) (size position : Nat)
  deriving DecidableEq, Inhabited

def Value.toBytes (value : Value α) (size : Nat) : List (Byte α) :=
  (List.range size).map (.part value size)

/-- Concrete bytes as one little-endian number. -/
def concreteBytes : List (Byte α) → Option Nat
  | [] => some 0
  | .part (.bits n) _ position :: rest => (concreteBytes rest).map (n / 256 ^ position % 256 + 256 * ·)
  | _ => none

/-- All the bytes of one value give it back. Any other mixture must be concrete to be known. -/
def Value.ofBytes [DecidableEq α] (bytes : List (Byte α)) : Value α :=
  match bytes with
  | .part value _ _ :: _ =>
    if bytes = value.toBytes bytes.length then value
    else (concreteBytes bytes).elim undefined bits
  | _ => undefined

end Kernlark
