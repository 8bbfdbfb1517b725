import Kernlark.Trusted.Ptx

/-!
# Shortcuts for integers that do not wrap

The trusted definitions compute powers of two, which are big numbers to Lean's runtime. Each shortcut
avoids them in the common case, and is proved equal to the definition that it stands for.
-/
namespace Kernlark.Replay

@[inline] def fits (bits n : Nat) : Bool := n >>> bits == 0

theorem fits_iff {bits n : Nat} : fits bits n ↔ n < 2 ^ bits := by
  simp [fits, Nat.shiftRight_eq_div_pow]

/-- `n` means the same as a signed and as an unsigned number. -/
@[inline] def plain (type : IntType) (n : Nat) : Bool := fits type.bits (2 * n)

theorem read_plain {type : IntType} {n : Nat} (h : plain type n) : type.read n = n := by
  have small := fits_iff.mp h
  simp [IntType.read, Nat.mod_eq_of_lt (show n < 2 ^ type.bits by omega), Nat.not_le.mpr small]

theorem wrap_fits {bits n : Nat} (h : fits bits n) : wrap bits n = n := by
  rw [wrap, ← Int.natCast_emod, Int.toNat_natCast, Nat.mod_eq_of_lt (fits_iff.mp h)]

@[inline] def onPlain (op : IntOp) (type : IntType) (m n : Nat) : Option Nat :=
  match op with
  | .add => m + n
  | .mul => m * n
  | .sub => if n ≤ m then some (m - n) else none
  | .div => if n = 0 then none else some (m / n)
  | .rem => if n = 0 then none else some (m % n)
  | .shl => if n ≤ type.bits ∧ n < 64 then some (m <<< n) else none
  | .shr => if n ≤ type.bits ∧ n < 64 then some (m >>> n) else none
  | .and => if plain type (m &&& n) then some (m &&& n) else none
  | .or => if plain type (m ||| n) then some (m ||| n) else none
  | _ => none

theorem apply_onPlain {op : IntOp} {type : IntType} {m n r : Nat} (hm : plain type m) (hn : plain type n)
    (h : onPlain op type m n = some r) : op.apply type m n = some (r : Int) := by
  have amount (h : n ≤ type.bits ∧ n < 64) : Nat.min (n % 2 ^ 32) type.bits = n := by
    show min _ _ = n; omega
  simp only [IntOp.apply, read_plain hm, read_plain hn]
  cases op <;> simp only [onPlain, Option.ite_none_right_eq_some, Option.ite_none_left_eq_some,
    Option.some.injEq, reduceCtorEq] at h
  case add | mul => simp [← h]
  case sub => simp only [Option.some.injEq]; omega
  case div => simp [h.1, ← h.2]
  case rem => simp only [Int.natCast_eq_zero, h.1, ← h.2, if_false]; rfl
  case shl => simp [amount h.1, ← h.2, Nat.shiftLeft_eq]
  case shr => simp [amount h.1, ← h.2, Nat.shiftRight_eq_div_pow]
  case and | or => simp only [← h.2, read_plain h.1]

variable {α : Type}

def integer (op : IntOp) (type : IntType) (resultBits : Nat) (a b : Value α) : Value α :=
  match a, b with
  | .bits m, .bits n =>
    match onPlain op type m n with
    | some r => if plain type m && plain type n && fits resultBits r then .bits r else op.eval type resultBits a b
    | none => op.eval type resultBits a b
  | .pointer region offset, .bits n =>
    if op = .add ∧ type.bits = region.space.pointerBits ∧ resultBits = type.bits ∧ fits resultBits (offset + n)
    then .pointer region (offset + n) else op.eval type resultBits a b
  | _, _ => op.eval type resultBits a b

theorem integer_eq (op : IntOp) (type : IntType) (resultBits : Nat) (a b : Value α) :
    integer op type resultBits a b = op.eval type resultBits a b := by
  unfold integer
  repeat' split
  any_goals rfl
  next result h =>
    simp only [Bool.and_eq_true] at h
    simp [IntOp.eval, apply_onPlain h.1.1 h.1.2 result, wrap_fits h.2]
  next h =>
    simp only [IntOp.eval, movePointer, if_pos h.1, if_pos (And.intro h.2.1 h.2.2.1), ← Int.natCast_add,
      wrap_fits h.2.2.2]

def compareIntegers (comparison : Comparison) (type : IntType) (a b : Value α) : Option Bool :=
  match a, b with
  | .bits m, .bits n => if plain type m && plain type n then comparison.onInts m n else comparison.eval type a b
  | _, _ => comparison.eval type a b

theorem compareIntegers_eq (comparison : Comparison) (type : IntType) (a b : Value α) :
    compareIntegers comparison type a b = comparison.eval type a b := by
  unfold compareIntegers
  repeat' split
  any_goals rfl
  next h =>
    simp only [Bool.and_eq_true] at h
    simp [Comparison.eval, read_plain h.1, read_plain h.2]

@[inline] def operate (arith : Arithmetic α) (value : Operand → Value α) : Operation → Value α
  | .integer op type resultBits a b => integer op type resultBits (value a) (value b)
  | .compareIntegers comparison negate type a b =>
    .ofTruth ((compareIntegers comparison type (value a) (value b)).map (· != negate))
  | operation => operation.eval arith value

theorem operate_eq (arith : Arithmetic α) (value : Operand → Value α) (operation : Operation) :
    operate arith value operation = operation.eval arith value := by
  cases operation <;> simp only [operate, integer_eq, compareIntegers_eq] <;> rfl

@[inline] def resolve (address : Address) (base : Value α) : Option Span :=
  match base with
  | .pointer region offset =>
    if region.space = address.space ∧ fits region.space.pointerBits (offset + address.displacement)
    then some ⟨region, offset + address.displacement, address.size, address.alignment, address.tile⟩
    else address.resolve base
  | _ => none

theorem resolve_eq (address : Address) (base : Value α) : resolve address base = address.resolve base := by
  cases base <;> try rfl
  simp only [resolve]
  split
  next h => simp only [Address.resolve, if_pos h.1, Nat.mod_eq_of_lt (fits_iff.mp h.2)]
  next => rfl

end Kernlark.Replay
