import Kernlark.Logic.Substitution
import Kernlark.Trusted.Ptx

/-!
# Symbolic values

What the checker knows of a register, in terms of the block, thread and loop indices.
-/
namespace Kernlark

def Ix.ofInt : Int → Ix
  | .ofNat n => num n
  | .negSucc n => sub (num 0) (num (n + 1))

def Ix.scale (a : Ix) : Int → Ix
  | .ofNat n => mul a n
  | .negSucc n => sub (num 0) (mul a (n + 1))

def Cond.never : Cond := not always

def Cond.choose : Cond → Ix → Ix → Ix
  | always, yes, _ => yes
  | le a b, yes, no => .ifLe a b yes no
  | eq a b, yes, no => .ifLe a b (.ifLe b a yes no) no
  | and p q, yes, no => p.choose (q.choose yes no) no
  | or p q, yes, no => p.choose yes (q.choose yes no)
  | not p, yes, no => p.choose no yes

/-- A predicate on indices, on data, or on both. -/
inductive Test
  | unknown
  | index (condition : Cond)
  | compare (comparison : Comparison) (a b : Term)
  | not (p : Test)
  | and (p q : Test)
  | or (p q : Test)
  deriving DecidableEq

def Test.toCond : Test → Option Cond
  | index condition => some condition
  | not p => p.toCond.map .not
  | and p q => p.toCond.bind fun p => q.toCond.map (.and p)
  | or p q => p.toCond.bind fun p => q.toCond.map (.or p)
  | _ => none

def Test.selectByParts : Test → Term → Term → Term
  | unknown, _, _ => .undefined
  | index condition, yes, no => .ite condition yes no
  | compare comparison a b, yes, no => .select comparison a b yes no
  | not p, yes, no => p.selectByParts no yes
  | and p q, yes, no => p.selectByParts (q.selectByParts yes no) no
  | or p q, yes, no => p.selectByParts yes (q.selectByParts yes no)

def Test.select (test : Test) (yes no : Term) : Term :=
  match test.toCond with
  | some condition => .ite condition yes no
  | none => test.selectByParts yes no

inductive Sym
  | unknown
  | const (n : Nat)
  /-- Only the low `bits` bits are known, so sums and products need no proof against overflow. -/
  | integer (bits : Nat) (value : Ix)
  | pointer (region : Region) (offset : Ix)
  | test (test : Test)
  | scalar (format : Format) (term : Term)
  | choice (test : Test) (yes no : Sym)
  /-- The bitwise or of two integers, which compilers use to test both at once. -/
  | union (bits : Nat) (a b : Sym)
  deriving DecidableEq

/-- `a &&& mask` below bit `count`, less `a % 2 ^ count` if a run of ones is still open there. -/
def Ix.maskedBelow (a : Ix) (mask : Nat) : (count : Nat) → Ix
  | 0 => num 0
  | 1 => num 0
  | count + 2 =>
    let rest := a.maskedBelow mask (count + 1)
    match mask.testBit count, mask.testBit (count + 1) with
    | true, false => add rest (mod a (2 ^ (count + 1)))
    | false, true => sub rest (mod a (2 ^ (count + 1)))
    | _, _ => rest

/-- `a &&& mask` on the low `bits` bits: two remainders for each run of ones. -/
def Ix.masked (a : Ix) (mask bits : Nat) : Ix :=
  if mask.testBit (bits - 1) then add (a.maskedBelow mask bits) a else a.maskedBelow mask bits

/-- An expression that has the value's low `type.bits` bits. -/
def Sym.toIx (type : IntType) : Sym → Option Ix
  | const n => some (.ofInt (type.read n))
  | integer bits value => if type.bits ≤ bits then some value else none
  | choice p yes no =>
    p.toCond.bind fun condition => (yes.toIx type).bind fun yes =>
      (no.toIx type).map (condition.choose yes)
  | union bits a (const n) =>
    if type.bits ≤ bits then (a.toIx type).map fun a => .sub (.add a (.ofInt (type.read n))) (a.masked n type.bits)
    else none
  | _ => none

def Sym.toPointer : Sym → Option (Region × Ix)
  | pointer region offset => some (region, offset)
  | choice p yes no =>
    p.toCond.bind fun condition => yes.toPointer.bind fun yes => no.toPointer.bind fun no =>
      if yes.1 = no.1 then some (yes.1, condition.choose yes.2 no.2) else none
  | _ => none

def Sym.toTest : Sym → Test
  | const n => .index (if n = 0 then .never else .always)
  | test p => p
  | choice p yes no => .or (.and p yes.toTest) (.and (.not p) no.toTest)
  | _ => .unknown

/-- `a` is a number of the type, so that reading its low bits gives `a` itself. -/
def IntType.holds (type : IntType) (a : Ix) : Cond :=
  if type.signed then .inRange (.add (.mul a 2) (.num (2 ^ type.bits))) (.num (2 * 2 ^ type.bits))
  else .inRange a (.num (2 ^ type.bits))

/-- An integer that is an index, as a scalar. -/
def Sym.indexTerm (type : IntType) : Sym → Term
  | const n => .ofIndex (.ofInt (type.read n))
  | a => ((a.toIx type).map fun x => Term.ite (type.holds x) (.ofIndex x) .undefined).getD .undefined

def Sym.toTerm (format : Format) : Sym → Term
  | scalar own term => if own = format then term else .undefined
  | choice p yes no => p.select (yes.toTerm format) (no.toTerm format)
  | a =>
    match format.integer, a with
    | some type, _ => a.indexTerm type
    | none, const n => .literal format (n % 256 ^ format.bytes)
    | none, _ => .undefined

end Kernlark
