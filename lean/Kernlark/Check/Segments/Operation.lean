import Kernlark.Check.Quick
import Kernlark.Check.Segments.Symbolic

/-!
# Instructions on symbolic values

A rule gives a value and what must hold for it to be right. With no rule the value is unknown.
-/
namespace Kernlark

abbrev Outcome := Sym × Cond

def Outcome.unknown : Outcome := (.unknown, .always)

def shiftScale (type : IntType) (amount : Nat) : Nat := 2 ^ Nat.min (amount % 2 ^ 32) type.bits

/-- The operations whose low bits depend only on their operands' low bits. -/
def IntOp.wrapping (op : IntOp) (type : IntType) (a b : Sym) : Option Ix :=
  let signed : IntType := ⟨type.bits, true⟩
  (a.toIx signed).bind fun x =>
    match op, a, b with
    | add, _, _ => (b.toIx signed).map (.add x)
    | sub, _, _ => (b.toIx signed).map (.sub x)
    | mul, _, .const n => some (x.scale (signed.read n))
    | mul, .const m, _ => (b.toIx signed).map (·.scale (signed.read m))
    | shl, _, .const n => some (.mul x (shiftScale type n))
    | and, _, .const n => some (x.masked n type.bits)
    | xor, _, .const n => some (.sub (.add x (.ofInt (signed.read n))) (.mul (x.masked n type.bits) 2))
    | _, _, _ => none

def Ix.truncating (signed : Bool) (op : Ix → Ix) (a : Ix) : Ix :=
  if signed then ifLe (num 0) a (op a) (sub (num 0) (op (sub (num 0) a))) else op a

/-- Applies `f` to a choice among positive numbers. -/
def Ix.byValue (f : Nat → Ix) : Ix → Option Ix
  | num (n + 1) => some (f (n + 1))
  | ifLe a b yes no => (yes.byValue f).bind fun yes => (no.byValue f).map (.ifLe a b yes)
  | _ => none

/-- The result as an integer, given that `x` and `y` are exactly the operands. -/
def IntOp.exact (op : IntOp) (type : IntType) (a b : Sym) (x y : Ix) : Option Ix :=
  match op, a, b with
  | add, _, _ => some (.add x y)
  | sub, _, _ => some (.sub x y)
  | min, _, _ => some (.ifLe x y x y)
  | max, _, _ => some (.ifLe x y y x)
  | mul, _, .const n => some (x.scale (type.read n))
  | mul, .const m, _ => some (y.scale (type.read m))
  | mulHigh, _, .const n => some (.div (x.scale (type.read n)) (2 ^ type.bits))
  | shr, _, .const n => some (.div x (shiftScale type n))
  | div, _, .const n =>
    if 0 < type.read n then some (x.truncating type.signed (.div · (type.read n).toNat)) else none
  | rem, _, .const n =>
    if 0 < type.read n then some (x.truncating type.signed (.mod · (type.read n).toNat)) else none
  | div, _, _ => y.byValue fun n => x.truncating type.signed (.div · n)
  | rem, _, _ => y.byValue fun n => x.truncating type.signed (.mod · n)
  | _, _, _ => none

/-- Constants are read at the type already, so only other operands need a proof of their range. -/
def Sym.fits (type : IntType) (a : Sym) (x : Ix) : Cond :=
  match a with
  | .const _ => .always
  | _ => type.holds x

def Cond.both : Cond → Cond → Cond
  | always, q => q
  | p, always => p
  | p, q => and p q

def IntOp.onIndices (op : IntOp) (type : IntType) (resultBits : Nat) (a b : Sym) : Outcome :=
  match if resultBits ≤ type.bits then op.wrapping type a b else none with
  | some result => (.integer resultBits result, .always)
  | none =>
    match a.toIx type, b.toIx type with
    | some x, some y =>
      match op.exact type a b x y with
      | some result => (.integer resultBits result, (a.fits type x).both (b.fits type y))
      | none => .unknown
    | _, _ => .unknown

def movedPointer (type : IntType) (resultBits : Nat) (move : Ix → Ix → Ix) (base : Region × Ix)
    (distance : Sym) : Sym :=
  match distance.toIx ⟨type.bits, true⟩ with
  | some distance =>
    if type.bits = base.1.space.pointerBits ∧ resultBits = type.bits
    then .pointer base.1 (move base.2 distance) else .unknown
  | none => .unknown

def maskedPointer (type : IntType) (resultBits : Nat) (base : Region × Ix) : Sym → Sym
  | .const mask =>
    if base.1.space = .global ∧ type.bits = 64 ∧ mask < 256 ∧ resultBits = 64
    then .integer 64 (base.2.masked mask 64) else .unknown
  | _ => .unknown

def IntOp.onPointers (op : IntOp) (type : IntType) (resultBits : Nat) (a b : Sym) : Option Sym :=
  match op, a.toPointer, b.toPointer with
  | add, some base, _ => some (movedPointer type resultBits .add base b)
  | add, _, some base => some (movedPointer type resultBits .add base a)
  | sub, some base, _ => some (movedPointer type resultBits .sub base b)
  | and, some base, _ => some (maskedPointer type resultBits base b)
  | _, _, _ => none

/-- One operand of a union, masked. -/
def Sym.mask (bits mask : Nat) : Sym → Sym
  | const n => const (n &&& mask)
  | a => ((a.toIx ⟨bits, true⟩).map fun x => integer bits (x.masked mask bits)).getD unknown

/-- An integer as a scalar. Of one that is data, only a small natural number is known to be bits. -/
def Sym.convert (type : IntType) : Sym → Term
  | scalar format term =>
    if 32 ≤ type.bits ∧ format.integer.any (type.bits ≤ ·.bits) then .unary .whole term else .undefined
  | choice p yes no => p.select (yes.convert type) (no.convert type)
  | a => a.indexTerm type

/-- A change of width, of an integer that is data. -/
def Sym.resize (type : IntType) (resultBits : Nat) (format : Format) (term : Term) : Sym :=
  if resultBits = 32 ∨ resultBits = 64
  then scalar (if resultBits = 32 then .i32 else .i64) ((scalar format term).convert type) else unknown

def IntOp.symbolic (op : IntOp) (type : IntType) (resultBits : Nat) (a b : Sym) : Outcome :=
  match op, a, b with
  | _, .const m, .const n =>
    (((op.apply type m n).map fun z => Sym.const (wrap resultBits z)).getD .unknown, .always)
  | add, .scalar format term, .const 0 => (.resize type resultBits format term, .always)
  | or, _, _ => (if resultBits = type.bits then .union resultBits a b else .unknown, .always)
  | and, .union bits p q, .const n =>
    (if resultBits = bits ∧ type.bits = bits then .union bits (p.mask bits n) (q.mask bits n) else .unknown,
      .always)
  | _, _, _ =>
    match op.onPointers type resultBits a b with
    | some result => (result, .always)
    | none => op.onIndices type resultBits a b

/-- A mask that is constant only for this launch, such as `warpSize - 1`, may be the first operand. -/
def IntOp.maskLast (op : IntOp) (type : IntType) (resultBits : Nat) (a b : Sym) : Outcome :=
  match op, a with
  | and, .const _ | or, .const _ | xor, .const _ => op.symbolic type resultBits b a
  | _, _ => op.symbolic type resultBits a b

def Comparison.toCond : Comparison → Ix → Ix → Cond
  | eq, a, b => .eq a b
  | lt, a, b => .lt a b
  | le, a, b => .le a b

def Test.negateIf (negate : Bool) (p : Test) : Test := if negate then not p else p

/-- Whether the low `bits` bits of `value &&& mask` are all zero. -/
def Sym.clear (bits mask : Nat) : Sym → Option Cond
  | union own a b =>
    if bits ≤ own then (a.clear bits mask).bind fun p => (b.clear bits mask).map (.and p) else none
  | a => (a.toIx ⟨bits, true⟩).map fun x => .eq (.mod (x.masked mask bits) (2 ^ bits)) (.num 0)

/-- Compilers test a union for being zero, and for its sign. -/
def Comparison.onUnion (comparison : Comparison) (type : IntType) (a b : Sym) : Option Cond :=
  match comparison, a, b with
  | eq, .union .., .const 0 => a.clear type.bits (2 ^ type.bits - 1)
  | lt, .union .., .const 0 =>
    if type.signed ∧ 0 < type.bits then (a.clear type.bits (2 ^ (type.bits - 1))).map .not else none
  | lt, .const m, .union .. =>
    if type.signed ∧ 0 < type.bits ∧ type.read m = -1 then b.clear type.bits (2 ^ (type.bits - 1)) else none
  | _, _, _ => none

def Comparison.symbolic (comparison : Comparison) (type : IntType) (a b : Sym) : Test × Cond :=
  match comparison.onUnion type a b with
  | some condition => (.index condition, .always)
  | none =>
    match a.toIx type, b.toIx type with
    | some x, some y => (.index (comparison.toCond x y), (a.fits type x).both (b.fits type y))
    | _, _ => (.compare comparison (a.convert type) (b.convert type), .always)

def Connective.symbolic : Connective → Test → Test → Test
  | and, p, q => .and p q
  | or, p, q => .or p q
  | xor, p, .index .always => .not p
  | xor, p, q => .or (.and p (.not q)) (.and (.not p) q)

def Operation.symbolic (value : Operand → Sym) : Operation → Outcome
  | move a => (value a, .always)
  | integer op type resultBits a b => op.maskLast type resultBits (value a) (value b)
  | compareIntegers comparison negate type a b =>
    match value a, value b with
    | .const m, .const n => (.const (comparison.onInts (type.read m) (type.read n) != negate).toNat, .always)
    | .pointer ⟨.global, _⟩ offset, .const 0 =>
      if comparison = .eq ∧ type.bits = 64 then (.const negate.toNat, .inRange offset (.num (2 ^ 63))) else .unknown
    | a, b => let (test, needs) := comparison.symbolic type a b; (.test (test.negateIf negate), needs)
  | compareFloats comparison negate format a b =>
    (.test (.negateIf negate (.compare comparison ((value a).toTerm format) ((value b).toTerm format))), .always)
  | logic op p q => (.test (op.symbolic (value p).toTest (value q).toTest), .always)
  | select p yes no =>
    match value p with
    | .const n => (if n = 0 then value no else value yes, .always)
    | p => (.choice p.toTest (value yes) (value no), .always)
  | unary op source rounding a => (.scalar rounding.format (.unary op ((value a).toTerm source)), .always)
  | binary op ⟨format, _, _⟩ a b =>
    (.scalar format (.binary op ((value a).toTerm format) ((value b).toTerm format)), .always)
  | fusedMultiplyAdd ⟨format, _, _⟩ a b c =>
    let product := Term.binary .mul ((value a).toTerm format) ((value b).toTerm format)
    (.scalar format (.binary .add product ((value c).toTerm format)), .always)
  | ofInteger type rounding a => (.scalar rounding.format ((value a).convert type), .always)

abbrev Registers := List (Nat × Sym)

def Registers.get (number : Nat) (registers : Registers) : Sym := (registers.valueAt number).getD .unknown

def Axis.position : Axis → Nat
  | x => 0
  | y => 1
  | z => 2

/-- Variables 0 to 2 are the block's index, and 3 to 5 the thread's. -/
def Operand.symbolic (launch : Launch) (registers : Registers) : Operand → Sym
  | register number => registers.get number
  | immediate bits => .const bits
  | array region => .pointer region (.num 0)
  | argument number =>
    match launch.arguments[number]? with
    | some (.bits n) => .const n
    | some (.pointer buffer offset) => .pointer ⟨.global, buffer⟩ (.num offset)
    | none => .unknown
  | threadIdx axis => .integer 64 (.var (3 + axis.position))
  | blockIdx axis => .integer 64 (.var axis.position)
  | blockDim axis => .const (launch.block.along axis)
  | gridDim axis => .const (launch.grid.along axis)

end Kernlark
