import Kernlark.Check.Equivalence.Term

/-! # Which terms are defined, finite and positive -/
noncomputable section
namespace Kernlark.Equivalence
open Lean.Grind ExpField

/-- What is known of a scalar. The last four speak only of a scalar that is defined. -/
structure Traits where
  defined : Bool
  notPosInf : Bool
  notNegInf : Bool
  nonneg : Bool
  positive : Bool

variable {K : Type} [ExpField K]

namespace Traits

def Describe (traits : Traits) : Scalar K → Prop
  | none => traits.defined = false
  | some .posInf => traits.notPosInf = false
  | some .negInf => traits.notNegInf = false ∧ traits.nonneg = false ∧ traits.positive = false
  | some (.finite x) => (traits.nonneg → 0 ≤ x) ∧ (traits.positive → 0 < x)

def unknown : Traits := ⟨false, false, false, false, false⟩

def finite (traits : Traits) : Bool := traits.notPosInf && traits.notNegInf

def number (defined nonneg positive : Bool) : Traits := ⟨defined, true, true, nonneg, positive⟩

def common (a b : Traits) : Traits :=
  ⟨a.defined && b.defined, a.notPosInf && b.notPosInf, a.notNegInf && b.notNegInf, a.nonneg && b.nonneg,
    a.positive && b.positive⟩

def implies (a b : Traits) : Bool :=
  (a.defined || !b.defined) && (a.notPosInf || !b.notPosInf) && (a.notNegInf || !b.notNegInf)
    && (a.nonneg || !b.nonneg) && (a.positive || !b.positive)

def literal : LiteralValue → Traits
  | .number q | .overLogTwo q => number true (0 ≤ q.num) (0 < q.num)
  | .infinity negative => ⟨true, negative, !negative, false, false⟩
  | .nan => unknown

def unary (op : Unary) (a : Traits) : Traits :=
  bif !a.finite then unknown else
  match op with
  | .abs => number a.defined true false
  | .exp | .exp2 => number a.defined true true
  | .sqrt => number (a.defined && a.nonneg) true a.positive
  | .rsqrt => number (a.defined && a.positive) true true
  | .recip => number (a.defined && a.positive) a.nonneg a.nonneg
  | .log => bif a.positive then number a.defined false false else unknown
  | .log1p => bif a.nonneg then number a.defined false false else unknown
  | .log2 | .whole => unknown
  | .neg | .expm1 | .tanh | .erf | .sin | .cos | .floor | .convert => number a.defined false false

def binary (op : Binary) (a b : Traits) : Traits :=
  let defined := a.defined && b.defined
  let nonneg := a.nonneg && b.nonneg
  let ifFinite (traits : Traits) := bif a.finite && b.finite then traits else unknown
  match op with
  | .max => ⟨defined, a.notPosInf && b.notPosInf, a.notNegInf || b.notNegInf, a.nonneg || b.nonneg,
      a.positive || b.positive⟩
  | .min => ⟨defined, a.notPosInf || b.notPosInf, a.notNegInf && b.notNegInf, nonneg, a.positive && b.positive⟩
  | .add => ifFinite (number defined nonneg (nonneg && (a.positive || b.positive)))
  | .sub => ifFinite (number defined false false)
  | .mul => ifFinite (number defined nonneg (a.positive && b.positive))
  | .div => ifFinite (number (defined && b.positive) nonneg (a.positive && b.nonneg))
  | .pow => unknown

def square (a : Traits) : Traits := bif a.finite then number a.defined true a.positive else unknown

def select (a b yes no : Traits) : Traits :=
  { yes.common no with defined := a.defined && b.defined && yes.defined && no.defined }

/-- The traits after one step, if further steps keep them. -/
def fold (op : Binary) (nonempty : Bool) (start body : Traits) : Traits :=
  let once := binary op start body
  bif (binary op once body).implies once then (bif nonempty then once else start.common once) else unknown

variable {a b : Traits} {x y : Scalar K}

@[simp] theorem unknown_describe (x : Scalar K) : unknown.Describe x := by
  rcases x with _ | _ | _ | _ <;> simp [Describe, unknown]

theorem Describe.weaken (known : a.Describe x) (implied : a.implies b) : b.Describe x := by
  rcases x with _ | _ | _ | _ <;> grind [Describe, implies]

theorem Describe.common (known : a.Describe x ∨ b.Describe x) : (a.common b).Describe x := by
  rcases x with _ | _ | _ | _ <;> grind [Describe, Traits.common]

theorem Describe.finite (known : a.Describe x) (finite : a.finite) : x = none ∨ ∃ v, x = some (.finite v) := by
  rcases x with _ | _ | _ | _ <;> grind [Describe, Traits.finite]

theorem Describe.number (known : a.Describe x) (finite : a.finite) (defined : a.defined) :
    ∃ v, x = some (.finite v) := by
  rcases x with _ | _ | _ | _ <;> grind [Describe, Traits.finite]

theorem literal_describe (value : LiteralValue) : (literal value).Describe (Extended.ofLiteral (K := K) value) := by
  rcases value with q | q | (_ | _) | _ <;>
    simp [literal, Extended.ofLiteral, Describe, number, unknown, -Rat.num_nonneg]
  · exact ⟨ofRat_nonneg, ofRat_pos⟩
  have inverse := Field.IsOrdered.inv_pos_iff.2 (log_two_pos (K := K))
  rw [Field.div_eq_mul_inv]
  exact ⟨fun sign => OrderedRing.mul_nonneg (ofRat_nonneg sign) (Std.le_of_lt inverse),
    fun sign => OrderedRing.mul_pos (ofRat_pos sign) inverse⟩

theorem Describe.unary (known : a.Describe x) (op : Unary) : (unary op a).Describe (op.apply x) := by
  unfold Traits.unary
  cases finite : a.finite
  · simp
  obtain rfl | ⟨v, rfl⟩ := known.finite finite
  · cases op <;> grind [Describe, Traits.number, Unary.apply_none, unknown]
  have := exp_pos v
  have := exp_pos (v * log 2)
  have := sqrt_nonneg v
  have := sqrt_pos (a := v)
  have := Field.IsOrdered.inv_pos_iff (a := v)
  have := Field.IsOrdered.inv_pos_iff (a := sqrt v)
  cases op <;> simp only [Unary.apply_some, Extended.unary, Extended.sqrt, Extended.add, Option.bind_some] <;>
    (try split) <;>
    grind [Describe, Traits.number, unknown_describe, Extended.neg, Extended.max, Extended.le, Extended.recip,
      Extended.exp, Extended.mul, Extended.add, Extended.log, Extended.saturating, Extended.periodic]

theorem Describe.binary (left : a.Describe x) (right : b.Describe y) (op : Binary) :
    (binary op a b).Describe (op.apply x y) := by
  by_cases extremum : op.isExtremum
  · cases op <;> cases extremum <;> rcases x with _ | _ | _ | _ <;> rcases y with _ | _ | _ | _ <;>
      simp [Traits.binary, Extended.binary, Extended.max, Extended.min, Extended.le] <;> grind [Describe]
  cases finite : a.finite && b.finite
  · cases op <;> simp_all [Traits.binary, Binary.isExtremum, -Bool.and_eq_false_imp]
  obtain ⟨finiteLeft, finiteRight⟩ := Bool.and_eq_true_iff.1 finite
  obtain rfl | ⟨u, rfl⟩ := left.finite finiteLeft
  · cases op <;> simp_all [Traits.binary, Describe, Traits.number, unknown]
  obtain rfl | ⟨v, rfl⟩ := right.finite finiteRight
  · cases op <;> simp_all [Traits.binary, Describe, Traits.number, unknown]
  simp only [Describe] at left right
  cases op <;> simp only [Traits.binary, finite, cond_true, Binary.apply_some, Extended.binary, unknown_describe]
  case add =>
    have := add_nonneg (a := u) (b := v)
    have := add_pos (a := u) (b := v)
    simp_all [Describe, Traits.number, Extended.add]
    grind
  case sub => simp [Describe, Traits.number, Extended.add, Extended.neg]
  case mul =>
    have := OrderedRing.mul_nonneg (a := u) (b := v)
    have := OrderedRing.mul_pos (a := u) (b := v)
    simp_all [Describe, Traits.number, Extended.mul]
  case div =>
    by_cases zero : v = 0
    · simp [Extended.div, Extended.recip, zero, Describe, Traits.number]; grind
    have := OrderedRing.mul_nonneg (a := u) (b := v⁻¹)
    have := OrderedRing.mul_pos (a := u) (b := v⁻¹)
    have : 0 ≤ v → 0 < v := by grind
    simp_all [Describe, Traits.number, Extended.div, Extended.recip, Extended.mul, Field.IsOrdered.inv_pos_iff,
      Field.IsOrdered.inv_nonneg_iff]
    grind
  all_goals exact absurd rfl extremum

theorem Describe.square (known : a.Describe x) : a.square.Describe (Binary.mul.apply x x) := by
  unfold Traits.square
  cases finite : a.finite
  · simp
  obtain rfl | ⟨v, rfl⟩ := known.finite finite
  · exact known
  · exact ⟨fun _ => mul_self_nonneg v, fun positive => OrderedRing.mul_pos (known.2 positive) (known.2 positive)⟩

theorem Describe.select {yes no : Traits} {u v : Scalar K} (left : a.Describe x) (right : b.Describe y)
    (whenTrue : yes.Describe u) (whenFalse : no.Describe v) (comparison : Comparison) :
    (select a b yes no).Describe (comparison.select x y u v) := by
  rcases x with _ | x
  · simp_all [Describe, Traits.select, Comparison.select]
  rcases y with _ | y
  · simp_all [Describe, Traits.select, Comparison.select]
  refine (Describe.common (a := yes) (b := no) ?_).weaken (by grind [implies, Traits.select, Traits.common])
  simp only [Comparison.select]
  split <;> simp [*]

theorem Describe.fold {f : Nat → Scalar K} {n : Nat} {nonempty : Bool} (start : a.Describe x)
    (terms : ∀ i, b.Describe (f i)) (positive : nonempty → 0 < n) (op : Binary) :
    (fold op nonempty a b).Describe (foldRange op.apply x n f) := by
  simp only [Traits.fold]
  cases stable : (Traits.binary op (Traits.binary op a b) b).implies (Traits.binary op a b)
  · simp
  have later m : (Traits.binary op a b).Describe (foldRange op.apply x (m + 1) f) := by
    induction m with
    | zero => exact start.binary (terms 0) op
    | succ m ih => rw [foldRange_succ]; exact (ih.binary (terms _) op).weaken stable
  cases n <;> cases nonempty
  · exact .common (.inl start)
  · simp at positive
  · exact .common (.inr (later _))
  · exact later _

end Traits

def isPositive : Ix → Bool
  | .num n => Nat.blt 0 n
  | _ => false

theorem isPositive_sound {count : Ix} (positive : isPositive count) (env) : 0 < (count.eval env).toNat := by
  cases count <;> simp_all [isPositive]

/-- The traits of a term, given those of each array. -/
def traitsOf (readings : List Reading) (known : Nat → Traits) : Term → Traits
  | .undefined => .unknown
  | .literal format bits => .literal (format.read readings bits)
  | .ofIndex _ => .number true false false
  | .read array _ => known array
  | .unary op a => .unary op (traitsOf readings known a)
  | .binary op a b =>
    bif op == .mul && a.same b then (traitsOf readings known a).square
    else .binary op (traitsOf readings known a) (traitsOf readings known b)
  | .ite _ yes no => (traitsOf readings known yes).common (traitsOf readings known no)
  | .select _ a b yes no =>
    .select (traitsOf readings known a) (traitsOf readings known b)
      (traitsOf readings known yes) (traitsOf readings known no)
  | .fold op start count body =>
    .fold op (isPositive count) (traitsOf readings known start) (traitsOf readings known body)

theorem traitsOf_describe (readings : List Reading) {known : Nat → Traits} {arrays : Arrays (Extended K)}
    (described : ∀ array indices, (known array).Describe (arrays array indices))
    (term : Term) (env : List Int) :
    (traitsOf readings known term).Describe (term.eval (exact K readings) arrays env) := by
  induction term generalizing env with
  | undefined => rfl
  | literal => exact Traits.literal_describe _
  | ofIndex => exact ⟨nofun, nofun⟩
  | read => exact described _ _
  | unary op _ a => exact (a env).unary op
  | binary op left right a b =>
    cases square : op == .mul && left.same right <;> simp only [traitsOf, square, cond, Term.exact_binary]
    · exact (a env).binary (b env) op
    · obtain ⟨rfl, rfl⟩ : op = .mul ∧ left = right := by simpa using square
      exact (a env).square
  | ite c _ _ yes no => exact .common (by cases outcome : c.eval env <;> simp [*])
  | select comparison _ _ _ _ a b yes no => simpa [traitsOf] using (a env).select (b env) (yes env) (no env) comparison
  | fold op _ _ _ start body =>
    simpa [traitsOf] using (start env).fold (fun _ => body _) (isPositive_sound · env) op

end Kernlark.Equivalence
