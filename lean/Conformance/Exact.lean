import Kernlark.Trusted.Exact

/-!
# Exact arithmetic that runs

`Kernlark.exact` compares real numbers, so no program computes it. Here it is again, over any type
with the same operations and no laws. `arithmetic_eq_exact` proves the two the same in every
`ExpField`, so a run at another type exercises the trusted case analysis and formulas.
-/
namespace Kernlark.Conformance
open Extended (finite posInf negInf)

structure Numbers (K : Type) where
  (zero one two : K)
  (add sub mul div : K → K → K)
  (neg inv exp log erf sin cos floor : K → K)
  (eq lt le : K → K → Bool)
  ofInt : Int → K
  ofRat : Rat → K
  /-- The `n` such that a scalar is `n`, and such that it is `-n`. -/
  (asNat asNegatedNat : Extended K → Option Nat)

namespace Numbers
variable {K : Type} (N : Numbers K)

def same : Extended K → Extended K → Bool
  | finite x, finite y => N.eq x y
  | posInf, posInf | negInf, negInf => true
  | _, _ => false

def atMost : Extended K → Extended K → Bool
  | finite x, finite y => N.le x y
  | negInf, _ | _, posInf => true
  | _, _ => false

def negation : Extended K → Extended K
  | finite x => finite (N.neg x)
  | posInf => negInf
  | negInf => posInf

def sum : Extended K → Extended K → Option (Extended K)
  | finite x, finite y => finite (N.add x y)
  | posInf, negInf | negInf, posInf => none
  | posInf, _ | _, posInf => some posInf
  | negInf, _ | _, negInf => some negInf

def product : Extended K → Extended K → Option (Extended K)
  | finite x, finite y => finite (N.mul x y)
  | a, b =>
    if N.same a (finite N.zero) ∨ N.same b (finite N.zero) then none
    else if N.atMost a (finite N.zero) ↔ N.atMost b (finite N.zero) then some posInf else some negInf

def reciprocal : Extended K → Option (Extended K)
  | finite x => if N.eq x N.zero then none else finite (N.inv x)
  | _ => some (finite N.zero)

def quotient (a b : Extended K) : Option (Extended K) := (N.reciprocal b).bind (N.product a)

def root : Extended K → Option (Extended K)
  | finite x =>
    if N.le N.zero x then finite (if N.lt N.zero x then N.exp (N.div (N.log x) N.two) else N.zero) else none
  | posInf => some posInf
  | negInf => none

def exponential : Extended K → Extended K
  | finite x => finite (N.exp x)
  | posInf => posInf
  | negInf => finite N.zero

def logarithm : Extended K → Option (Extended K)
  | finite x => if N.lt N.zero x then finite (N.log x) else if N.eq x N.zero then some negInf else none
  | posInf => some posInf
  | negInf => none

def tanh (x : K) : K := N.div (N.sub (N.exp x) (N.exp (N.neg x))) (N.add (N.exp x) (N.exp (N.neg x)))

def saturating (f : K → K) : Extended K → Extended K
  | finite x => finite (f x)
  | posInf => finite N.one
  | negInf => finite (N.neg N.one)

def periodic (f : K → K) : Extended K → Option (Extended K)
  | finite x => finite (f x)
  | _ => none

def repeated (a : Extended K) : Nat → Option (Extended K)
  | 0 => some (finite N.one)
  | n + 1 => (repeated a n).bind (N.product a)

def power (a b : Extended K) : Option (Extended K) :=
  match N.asNat b, N.asNegatedNat b with
  | some n, _ => N.repeated a n
  | none, some n => (N.repeated a n).bind N.reciprocal
  | none, none => ((N.logarithm a).bind (N.product b)).map N.exponential

def arithmetic (readings : List Reading) : Arithmetic (Extended K) where
  literal format bits :=
    match format.read readings bits with
    | .number q => some (finite (N.ofRat q))
    | .overLogTwo q => some (finite (N.div (N.ofRat q) (N.log N.two)))
    | .infinity negative => some (if negative then negInf else posInf)
    | .nan => none
  ofInt n := finite (N.ofInt n)
  toNat := N.asNat
  unary
    | .neg, a => N.negation a
    | .abs, a => some (if N.atMost a (N.negation a) then N.negation a else a)
    | .recip, a => N.reciprocal a
    | .sqrt, a => N.root a
    | .rsqrt, a => (N.root a).bind N.reciprocal
    | .exp, a => N.exponential a
    | .exp2, a => (N.product a (finite (N.log N.two))).map N.exponential
    | .expm1, a => N.sum (N.exponential a) (finite (N.neg N.one))
    | .log, a => N.logarithm a
    | .log2, a => (N.logarithm a).bind (N.quotient · (finite (N.log N.two)))
    | .log1p, a => (N.sum a (finite N.one)).bind N.logarithm
    | .tanh, a => N.saturating N.tanh a
    | .erf, a => N.saturating N.erf a
    | .sin, a => periodic N.sin a
    | .cos, a => periodic N.cos a
    | .floor, a => periodic N.floor a
    | .convert, a => a
    | .whole, a => if (N.asNat a).any (· < 2 ^ 31) then a else none
  binary
    | .add, a, b => N.sum a b
    | .sub, a, b => N.sum a (N.negation b)
    | .mul, a, b => N.product a b
    | .div, a, b => N.quotient a b
    | .min, a, b => some (if N.atMost a b then a else b)
    | .max, a, b => some (if N.atMost a b then b else a)
    | .pow, a, b => N.power a b
  compare
    | .eq, a, b => N.same a b
    | .lt, a, b => !N.atMost b a
    | .le, a, b => N.atMost a b
  round _ x := x

end Numbers

open Lean.Grind Classical Numbers
attribute [local instance] Ring.intCast Semiring.natCast
variable {K : Type} [ExpField K]

variable (K) in
noncomputable def field : Numbers K where
  zero := 0
  one := 1
  two := 2
  add := (· + ·)
  sub := (· - ·)
  mul := (· * ·)
  div := (· / ·)
  neg := (-·)
  inv := (·⁻¹)
  exp := ExpField.exp
  log := ExpField.log
  erf := ExpField.erf
  sin := ExpField.sin
  cos := ExpField.cos
  floor := ExpField.floor
  eq x y := x = y
  lt x y := x < y
  le x y := x ≤ y
  ofInt n := n
  ofRat := ExpField.ofRat
  asNat b := if h : ∃ n : Nat, b = finite (n : K) then some h.choose else none
  asNegatedNat b := if h : ∃ n : Nat, b = finite (-(n : K)) then some h.choose else none

theorem same_eq (a b : Extended K) : (field K).same a b = decide (a = b) := by
  cases a <;> cases b <;> simp [same, field]

theorem atMost_eq (a b : Extended K) : (field K).atMost a b = decide (a.le b) := by
  rw [Bool.eq_iff_iff, decide_eq_true_eq]
  cases a <;> cases b <;> simp [atMost, field, Extended.le]

theorem negation_eq : (field K).negation = Extended.neg := by
  funext a; cases a <;> rfl

theorem sum_eq : (field K).sum = Extended.add := by
  funext a b; cases a <;> cases b <;> rfl

theorem product_eq : (field K).product = Extended.mul := by
  funext a b
  cases a <;> cases b <;> simp only [product, Extended.mul, same_eq, atMost_eq, decide_eq_true_eq] <;> rfl

theorem reciprocal_eq : (field K).reciprocal = Extended.recip := by
  funext a; cases a <;> simp [reciprocal, Extended.recip, field]

theorem root_eq : (field K).root = Extended.sqrt := by
  funext a; cases a <;> simp [root, Extended.sqrt, ExpField.sqrt, field]

theorem exponential_eq : (field K).exponential = Extended.exp := by
  funext a; cases a <;> rfl

theorem logarithm_eq : (field K).logarithm = Extended.log := by
  funext a; cases a <;> simp [logarithm, Extended.log, field]

theorem repeated_eq (a : Extended K) (n : Nat) : (field K).repeated a n = a.powNat n := by
  induction n with
  | zero => rfl
  | succ n ih => simp only [repeated, Extended.powNat, ih, product_eq]

theorem power_eq (a b : Extended K) : (field K).power a b = a.pow b := by
  simp only [power, Extended.pow, repeated_eq, reciprocal_eq, logarithm_eq, product_eq, exponential_eq]
  by_cases natural : ∃ n : Nat, b = finite (n : K) <;> by_cases negated : ∃ n : Nat, b = finite (-(n : K))
    <;> simp only [field, natural, negated, ↓reduceDIte]

theorem arithmetic_eq_exact (readings : List Reading) : (field K).arithmetic readings = exact K readings := by
  simp only [arithmetic, exact, quotient, same_eq, atMost_eq, negation_eq, sum_eq, product_eq, reciprocal_eq,
    root_eq, exponential_eq, logarithm_eq, power_eq, decide_eq_true_eq, Arithmetic.mk.injEq, and_true]
  refine ⟨?_, rfl, rfl, ?_, ?_, ?_⟩
  · funext format bits
    rcases format.read readings bits with _ | _ | (_ | _) | _ <;> rfl
  · funext op a; cases op <;> first | rfl | (cases a <;> rfl)
  · funext op a b; cases op <;> rfl
  · funext comparison a b; cases comparison <;> simp [Extended.compare]

end Kernlark.Conformance
