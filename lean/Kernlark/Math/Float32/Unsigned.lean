import Kernlark.Math.Float32

/-!
# IEEE-754 with one zero has the laws of the grade `reordered`

So that grade's theorem is not vacuous, and its further laws change only the sign of a zero. With no sign to go by,
a division by zero is undefined. No proof of a kernel needs this file.
-/
namespace Kernlark.Single
open Ieee Number

abbrev Unsigned := { x : Number // x ≠ negZero }

def unsign (x : Number) : Unsigned := if negative : x = negZero then ⟨finite 0, nofun⟩ else ⟨x, negative⟩

variable {library : Library} {claim : Claim} {a b : Term} {x y : Number}

variable (library) in
def unsigned : Arithmetic Unsigned where
  literal format bits := ((float32 library).literal format bits).map unsign
  ofInt n := ⟨finite n, nofun⟩
  toNat a := toNat a
  unary op a := if op = .recip ∧ a.1 = finite 0 then none else (unary library op a).map unsign
  binary op a b := if op = .div ∧ b.1 = finite 0 then none else (binary library op a b).map unsign
  compare comparison a b := Number.compare comparison a b
  round _ x := x

@[simp] theorem unsign_val (a : Unsigned) : unsign a = a := dif_neg a.2

theorem val_unsign (x : Number) : (unsign x).1 = if x = negZero then finite 0 else x := by unfold unsign; split <;> rfl

theorem size_unsign (x : Number) : (unsign x).1.size = x.size := by rw [val_unsign]; split <;> simp [*, size]

/-- Two numbers of one size are equal up to the sign of a zero if they have one sign, or are zeros. -/
theorem unsign_signed {s t size} (same : s = t ∨ size = some 0) : unsign (signed s size) = unsign (signed t size) := by
  obtain rfl | rfl := same <;> first | rfl | cases s <;> cases t <;> rfl

theorem round_unsign (x : Number) : unsign ((unsign x).1.round (.of .f32)) = unsign (x.round (.of .f32)) := by
  rw [val_unsign]; split <;> first | rfl | subst_vars; decide +kernel

theorem rounded_congr {x y : Option Number} (same : x.map unsign = y.map unsign) :
    (rounded x).map unsign = (rounded y).map unsign := by
  cases x <;> cases y <;> simp_all [rounded]
  rw [← round_unsign, same, round_unsign]

theorem neg_unsign (x : Number) : unsign (unsign x).1.neg = unsign x.neg := by
  rw [val_unsign]; split <;> first | rfl | subst_vars; decide +kernel

theorem add_unsign (x y : Number) : ((unsign x).1.add y).map unsign = (x.add y).map unsign := by
  rw [val_unsign]; split <;> try rfl
  subst_vars; cases y <;> simp [add, Rat.zero_add]; rfl

theorem mul_unsign (x y : Number) : ((unsign x).1.mul y).map unsign = (x.mul y).map unsign := by
  rw [val_unsign]; split <;> try rfl
  subst_vars
  rw [mul, mul, show (finite 0).size = some 0 from rfl, show negZero.size = some 0 from rfl]
  cases y.size <;> simp [Rat.zero_mul]
  exact unsign_signed (.inr rfl)

theorem extrema_unsign (x y : Number) :
    unsign ((unsign x).1.max y) = unsign (x.max y) ∧ unsign ((unsign x).1.min y) = unsign (x.min y) := by
  rw [val_unsign]; split <;> try exact ⟨rfl, rfl⟩
  subst_vars
  rcases y with q | _ | _ | _ <;> try decide +kernel
  by_cases nonneg : 0 ≤ q <;> simp [Number.max, Number.min, precedes, le, nonneg] <;> rfl

def IsZero (x : Number) : Prop := (unsign x).1 = finite 0

/-- IEEE's own operations do not see the sign of a zero, unless they divide by it. -/
theorem binary_unsign {op} (own : op ≠ .add ∧ op ≠ .pow) (nonzero : op = .div → ¬ IsZero y) :
    (unsigned library).binary op (unsign x) (unsign y) = (binary library op x y).map unsign := by
  refine (if_neg fun zero => nonzero zero.1 zero.2).trans ?_
  cases op <;> simp only [binary, Option.map_some, ne_eq, not_true, and_false, false_and] at own ⊢
  case sub =>
    apply rounded_congr
    rw [add_unsign, add_comm, ← add_unsign, neg_unsign, add_unsign, add_comm]
  case mul => exact rounded_congr (by rw [mul_unsign, mul_comm, mul_unsign, mul_comm])
  case div =>
    have : (unsign y).1 = y := by have := nonzero rfl; grind [IsZero, val_unsign]
    exact rounded_congr (by rw [mul_unsign, this])
  case min => rw [(extrema_unsign ..).2, min_comm, (extrema_unsign ..).2, min_comm]
  case max => rw [(extrema_unsign ..).1, max_comm, (extrema_unsign ..).1, max_comm]

theorem eval_constant_unsigned (found : constant a = some x) (arrays env) :
    a.eval (unsigned library) arrays env = some (unsign x) := by
  fun_induction constant a generalizing x
  · exact congrArg (Option.map unsign) found
  · cases found; rfl
  · cases found
  next op _ other ih =>
    obtain ⟨y, operand, result⟩ := Option.bind_eq_some_iff.1 found
    rw [Term.eval, ih operand]
    by_cases zero : y = negZero ∨ y = finite 0
    · have known : ∀ op ∈ [Unary.neg, .abs, .recip, .sqrt, .floor, .convert], ∀ y ∈ [negZero, finite 0],
          ∀ x ∈ ifFinite (unary constant.noLibrary op y),
          op ≠ .recip ∧ (unary constant.noLibrary op (unsign y)).map unsign = some (unsign x) := by decide +kernel
      have := (known op · y (by simpa using zero) x result)
      cases op <;> try contradiction
      all_goals simpa [Arithmetic.apply₁, unsigned, unary] using this (by decide)
    · have same : (unsign y).1 = y := by grind [val_unsign]
      simp [Arithmetic.apply₁, unsigned, same, constant_unary result library, not_or.1 zero]
  · cases found
  next op _ _ other left right =>
    obtain ⟨y, first, found⟩ := Option.bind_eq_some_iff.1 found
    obtain ⟨z, second, result⟩ := Option.bind_eq_some_iff.1 found
    rw [Term.eval, left first, right second]
    refine (binary_unsign ⟨other, by rintro rfl; cases result⟩ ?_).trans (by rw [constant_binary result]; rfl)
    rintro rfl zero
    have infinite : z.recip.size = none := by
      obtain rfl | rfl : z = negZero ∨ z = finite 0 := by grind [IsZero, val_unsign]
      all_goals decide +kernel
    have overflows : ∀ s, ((signed s none).round (.of .f32)).size = none := by decide +kernel
    simp only [binary, mul, infinite, ifFinite, rounded] at result
    split at result
    · contradiction
    · split at result <;> simp [Option.filter_some, overflows] at result
  · cases found

theorem lifted₁ (a : Option Number) :
    (unsigned library).apply₁ .neg (a.map unsign) = ((float32 library).apply₁ .neg a).map unsign := by
  cases a <;> simp [Arithmetic.apply₁, unsigned, float32, unary, neg_unsign]

theorem lifted₂ {op} (own : op ∈ [Binary.sub, .mul, .min, .max]) (a b : Option Number) :
    (unsigned library).apply₂ op (a.map unsign) (b.map unsign) = ((float32 library).apply₂ op a b).map unsign := by
  cases a <;> cases b <;> first | rfl | exact binary_unsign (by grind) (by grind)

open Classical in
theorem lifted_div (a b : Option Number) : (unsigned library).apply₂ .div (a.map unsign) (b.map unsign)
    = (if ∃ y ∈ b, IsZero y then none else (float32 library).apply₂ .div a b).map unsign := by
  rcases a with _ | a <;> rcases b with _ | b <;> simp
  split
  next zero => exact if_pos ⟨rfl, zero⟩
  next nonzero => exact binary_unsign (by decide) fun _ => nonzero

theorem exists_unsign (a : Option Unsigned) : ∃ x : Option Number, a = x.map unsign :=
  ⟨a.map (·.1), by cases a <;> simp⟩

theorem isZero_neg : IsZero x.neg ↔ IsZero x := by cases x <;> grind [IsZero, val_unsign, neg]

theorem unsigned_identities (identity : Identity claim a b) (arrays env) :
    a.eval (unsigned library) arrays env = b.eval (unsigned library) arrays env := by
  have signed {a b} (identity : Identity ⟨.bitExact, false⟩ a b) (values : List (Option Number)) :=
    congrArg (Option.map unsign) <|
      float32_identities (library := library) rfl identity (fun n _ => values.getD n none) []
  have value (term : Term) := exists_unsign (term.eval (unsigned library) arrays env)
  have zero_value : (unsigned library).literal .f32 0 = some ⟨finite 0, nofun⟩ := by
    simp [unsigned, float32, ofBits_zero, unsign]
  let v (n : Nat) := Term.read n []
  cases identity <;> try simp only [Term.eval, zero, zero_value]
  case constant left right => rw [eval_constant_unsigned left, eval_constant_unsigned right]
  case negNeg => obtain ⟨x, same⟩ := value b; simp only [same, lifted₁]; exact signed (.negNeg (v 0)) [x]
  case mulComm a b | subSwap a b | negMul a b =>
    obtain ⟨⟨x, left⟩, y, right⟩ := And.intro (value a) (value b)
    simp (disch := decide) only [left, right, lifted₁, lifted₂]
    first
      | exact signed (.mulComm (v 0) (v 1)) [x, y] | exact signed (.subSwap (v 0) (v 1)) [x, y]
      | exact signed (.negMul (v 0) (v 1)) [x, y]
  case clamp a b c =>
    obtain ⟨⟨x, first⟩, ⟨y, second⟩, z, third⟩ := And.intro (value a) (And.intro (value b) (value c))
    simp (disch := decide) only [first, second, third, lifted₂]
    exact signed (.clamp (v 0) (v 1) (v 2)) [x, y, z]
  case negDiv a b | divNeg a b =>
    obtain ⟨⟨x, left⟩, y, right⟩ := And.intro (value a) (value b)
    have zeros : (∃ z ∈ (float32 library).apply₁ .neg y, IsZero z) ↔ ∃ z ∈ y, IsZero z := by
      cases y <;> simp [Arithmetic.apply₁, float32, unary, isZero_neg]
    simp only [left, right, lifted₁, lifted_div]
    by_cases zero : ∃ z ∈ y, IsZero z <;> simp only [zero, if_true, if_false] <;>
      (try first | rw [if_pos (zeros.2 zero)] | rw [if_neg (mt zeros.1 zero)]) <;>
      first | rfl | exact signed (.negDiv (v 0) (v 1)) [x, y] | exact signed (.divNeg (v 0) (v 1)) [x, y]
  case recip a =>
    cases a.eval _ arrays env <;>
      simp [Arithmetic.apply₁, Arithmetic.apply₂, unsigned, float32, ofBits_one, unary, binary, unsign, one_mul]
  case scale a _ _ p _ left right inverse =>
    have : p ≠ 0 := by grind
    rw [eval_constant_unsigned left, eval_constant_unsigned right]
    cases a.eval _ arrays env <;> simp [Arithmetic.apply₂, unsigned, binary, unsign, recip_finite inverse, this]
  case leaky a _ _ found positive =>
    rw [eval_constant_unsigned found]
    rcases a.eval _ arrays env with _ | a
    · rfl
    have := congrArg (Option.map unsign) (leaky positive a)
    cases le : compare .le (finite 0) a <;> cases lt : compare .lt (finite 0) a <;>
      simp [le, lt, Arithmetic.test, Arithmetic.apply₂, unsigned, binary, val_unsign] at this ⊢ <;>
      first | exact this | exact this.symm
  case flip a b _ _ _ =>
    rcases a.eval _ arrays env with _ | a <;> rcases b.eval _ arrays env with _ | b <;>
      simp [Arithmetic.test, unsigned, Number.compare]
    cases a.1.le b <;> rfl
  case maximum a b _ | minimum a b _ =>
    rcases a.eval _ arrays env with _ | a <;> rcases b.eval _ arrays env with _ | b <;> try rfl
    have := by_less (b := b) (.inl a.2)
    cases less : compare .lt a b <;> simp [less] at this <;>
      simp [Arithmetic.test, Arithmetic.apply₂, unsigned, binary, less, ← this.1, ← this.2]
  case abs a _ =>
    rcases a.eval _ arrays env with _ | a
    · rfl
    have sign : compare .lt a (finite 0) = a.1.negative := by
      obtain ⟨_ | _ | _ | _, _⟩ := a <;> simp [Number.compare, le, negative] <;> grind
    cases _ : a.1.negative <;> simp [Arithmetic.test, Arithmetic.apply₁, unsigned, unary, Number.abs, *]

theorem unsigned_apply {op} (member : op ∈ [Binary.add, .max, .min]) (a b : Option Unsigned) :
    ((unsigned library).apply₂ op a b).map (·.1) = (float32 library).apply₂ op (a.map (·.1)) (b.map (·.1)) := by
  rcases a with _ | a <;> rcases b with _ | b <;> try rfl
  cases op <;> simp at member <;> simp only [Arithmetic.apply₂, unsigned, float32, binary, Number.max, Number.min] <;>
    simp <;> (repeat' split) <;> simp

theorem unsigned_lawful : Lawful claim (unsigned library) :=
  have laws := float32_lawful (library := library) (claim := ⟨.bitExact, false⟩) rfl
  have by_values {a b : Option Unsigned} (same : a.map (·.1) = b.map (·.1)) : a = b :=
    Option.map_injective (fun _ _ => Subtype.ext) same
  have units : ∀ op, (closed (unsigned library) (unit op)).map (·.1) = closed (float32 library) (unit op) := by
    intro op; cases op <;> simp only [closed, unit, zero, Term.eval, unsigned, float32] <;> decide +kernel
  { identities := unsigned_identities
    assoc op member _ _ _ := by_values (by simp only [unsigned_apply member, laws.assoc op member])
    comm op member _ _ := by_values (by simp only [unsigned_apply member]; exact laws.comm op member ..)
    op_unit op member _ := by_values (by simp only [unsigned_apply member, units, laws.op_unit op member])
    idempotent op member _ := by_values (by rw [unsigned_apply (.tail _ member), laws.idempotent op member])
    round _ _ := rfl
    zero := by_values ((units .add).trans laws.zero)
    toNat x n := (laws.toNat x n).trans ⟨fun same => Subtype.ext same, congrArg _⟩
    whole x y found := by
      obtain ⟨z, whole, rfl⟩ : ∃ z, unary library .whole x = some z ∧ unsign z = y := by simpa [unsigned] using found
      obtain ⟨rfl, n, small, same⟩ := laws.whole x z whole
      exact ⟨unsign_val x, n, small, Subtype.ext same⟩
    compare := laws.compare }

theorem unsigned_finite (float : IsFloat32 x) : IsFinite claim (unsigned library) (unsign x) := by
  have finite := float32_finite (library := library) (claim := ⟨.bitExact, false⟩) rfl float
  refine ⟨(lifted₂ (by decide) _ (some x)).trans (congrArg (Option.map unsign) finite.above),
    (lifted₂ (by decide) _ (some x)).trans (congrArg (Option.map unsign) finite.below), fun _ => ?_⟩
  obtain ⟨size, sized⟩ := Option.isSome_iff_exists.1 (Option.filter_eq_some_iff.1 float.choose_spec).2
  have zeros : ∀ s, unsign ((signed s (some 0)).round (.of .f32)) = unsign (.finite 0) := by decide +kernel
  refine (lifted₂ (op := .mul) (by decide) ((float32 library).literal .f32 0) (some x)).trans ?_
  simp [closed, zero, Term.eval, unsigned, float32, ofBits_zero, Arithmetic.apply₂, binary, mul, sized, rounded,
    show (Number.finite 0).size = some 0 from rfl, Rat.zero_mul, zeros]

end Kernlark.Single
