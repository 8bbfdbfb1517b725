import Kernlark.Check.Segments.Operation

/-! # `and`, `or` and `xor` of two indices, as in a swizzled layout -/
namespace Kernlark

def Ix.bit (a : Ix) (position : Nat) : Ix := mod (div a (2 ^ position)) 2

/-- `a &&& b` below bit `count`, if both can be set only where `common` is. -/
def Ix.andBelow (a b : Ix) (common : Nat) : (count : Nat) → Ix
  | 0 => num 0
  | count + 1 =>
    bif common.testBit count
    then add (andBelow a b common count) (mul (div (add (a.bit count) (b.bit count)) 2) (2 ^ count))
    else andBelow a b common count

def Cond.within (bits mask : Nat) (a : Ix) : Cond := eq (.mod (.sub (a.masked mask bits) a) (2 ^ bits)) (.num 0)

/-- The operands have bits only within the masks `left` and `right`. -/
def IntOp.bitwise (op : IntOp) (bits left right : Nat) (a b : Sym) : Outcome :=
  match a.toIx ⟨bits, true⟩, b.toIx ⟨bits, true⟩ with
  | some x, some y =>
    let both := x.andBelow y (left &&& right) bits
    let needs := Cond.and (.within bits left x) (.within bits right y)
    match op with
    | and => (.integer bits both, needs)
    | or => (.integer bits (.sub (.add x y) both), needs)
    | xor => (.integer bits (.sub (.add x y) (.mul both 2)), needs)
    | _ => .unknown
  | _, _ => .unknown

end Kernlark
