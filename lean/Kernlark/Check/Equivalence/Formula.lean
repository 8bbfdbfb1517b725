import Kernlark.Check.Equivalence.Traits

/-!
# Pointwise identities

A formula is a term with its reads and reductions replaced by atoms. An identity between formulas is
a statement about the field alone, which `identity` proves. `Identity.refines` carries it to terms.
-/
namespace Kernlark.Equivalence
open Lean.Grind ExpField Classical

inductive Formula
  | atom (number : Nat)
  /-- A literal, with the fraction that it stands for. -/
  | constant (format : Format) (bits : Nat) (negative : Bool) (numerator denominator : Nat)
  /-- A literal that stands for the fraction over `log 2`. -/
  | overLogTwo (format : Format) (bits : Nat) (negative : Bool) (numerator denominator : Nat)
  | unary (op : Unary) (a : Formula)
  | binary (op : Binary) (a b : Formula)
  | select (comparison : Comparison) (a b yes no : Formula)

variable {K : Type} [ExpField K]
noncomputable section

def unaryValue (x : K) : Unary → K
  | .neg => -x
  | .abs => if x ≤ -x then -x else x
  | .recip => x⁻¹
  | .sqrt => sqrt x
  | .rsqrt => (sqrt x)⁻¹
  | .exp => exp x
  | .exp2 => exp (x * log 2)
  | .expm1 => exp x + -1
  | .log => log x
  | .log2 => log x * (log 2)⁻¹
  | .log1p => log (x + 1)
  | .tanh => tanh x
  | .erf => erf x
  | .sin => sin x
  | .cos => cos x
  | .floor => floor x
  | .convert | .whole => x

def unaryDomain (x : K) : Unary → Prop
  | .recip => x ≠ 0
  | .sqrt => 0 ≤ x
  | .rsqrt => 0 ≤ x ∧ sqrt x ≠ 0
  | .log | .log2 => 0 < x
  | .log1p => 0 < x + 1
  | .whole => False
  | _ => True

def binaryValue (x y : K) : Binary → K
  | .add => x + y
  | .sub => x + -y
  | .mul => x * y
  | .div => x * y⁻¹
  | .min => if x ≤ y then x else y
  | .max => if x ≤ y then y else x
  | .pow => 0

def binaryDomain (y : K) : Binary → Prop
  | .div => y ≠ 0
  | .pow => False
  | _ => True

def Compares (x y : K) : Comparison → Prop
  | .eq => x = y
  | .lt => ¬ y ≤ x
  | .le => x ≤ y

def Formula.value (atoms : Nat → K) : Formula → K
  | atom number => atoms number
  | constant _ _ negative numerator denominator =>
    bif negative then -(OfNat.ofNat numerator / OfNat.ofNat denominator)
    else OfNat.ofNat numerator / OfNat.ofNat denominator
  | overLogTwo _ _ negative numerator denominator =>
    (bif negative then -(OfNat.ofNat numerator / OfNat.ofNat denominator)
    else OfNat.ofNat numerator / OfNat.ofNat denominator) / log 2
  | unary op a => unaryValue (a.value atoms) op
  | binary op a b => binaryValue (a.value atoms) (b.value atoms) op
  | select comparison a b yes no =>
    if Compares (a.value atoms) (b.value atoms) comparison then yes.value atoms else no.value atoms

/-- Every operation that is reached gives a finite result. -/
def Formula.Safe (atoms : Nat → K) : Formula → Prop
  | atom _ | constant .. | overLogTwo .. => True
  | unary op a => a.Safe atoms ∧ unaryDomain (a.value atoms) op
  | binary op a b => a.Safe atoms ∧ b.Safe atoms ∧ binaryDomain (b.value atoms) op
  | select comparison a b yes no =>
    a.Safe atoms ∧ b.Safe atoms ∧
      if Compares (a.value atoms) (b.value atoms) comparison then yes.Safe atoms else no.Safe atoms

end

def unaryStaysFinite : Unary → Bool
  | .log | .log2 | .log1p | .whole => false
  | _ => true

def binaryStaysFinite : Binary → Bool
  | .pow => false
  | _ => true

/-- No operation can make an infinity from finite operands. Then to be defined is to be safe. -/
def Formula.staysFinite : Formula → Bool
  | atom _ | constant .. | overLogTwo .. => true
  | unary op a => unaryStaysFinite op && a.staysFinite
  | binary op a b => binaryStaysFinite op && a.staysFinite && b.staysFinite
  | select _ a b yes no => a.staysFinite && b.staysFinite && yes.staysFinite && no.staysFinite

/-- The formula is undefined whenever this atom is. -/
def Formula.needs (number : Nat) : Formula → Bool
  | atom own => own.beq number
  | constant .. | overLogTwo .. => false
  | unary _ a => a.needs number
  | binary _ a b | select _ a b _ _ => a.needs number || b.needs number

/-- The formula is undefined unless this atom is finite, because it needs the atom minus itself. -/
def Formula.needsFinite (number : Nat) : Formula → Bool
  | atom _ | constant .. | overLogTwo .. => false
  | unary _ a => a.needsFinite number
  | binary op a b =>
    (match op, a, b with
      | .sub, atom one, atom other => one.beq number && other.beq number
      | _, _, _ => false) || a.needsFinite number || b.needsFinite number
  | select _ a b _ _ => a.needsFinite number || b.needsFinite number

def Formula.toTerm (atoms : List Term) : Formula → Term
  | atom number => atoms.getD number .undefined
  | constant format bits .. | overLogTwo format bits .. => .literal format bits
  | unary op a => .unary op (a.toTerm atoms)
  | binary op a b => .binary op (a.toTerm atoms) (b.toTerm atoms)
  | select comparison a b yes no =>
    .select comparison (a.toTerm atoms) (b.toTerm atoms) (yes.toTerm atoms) (no.toTerm atoms)

def Formula.wellFormed (readings : List Reading) (atomCount : Nat) : Formula → Bool
  | atom number => number.blt atomCount
  | constant format bits negative numerator denominator =>
    let size : Rat := numerator / denominator
    format.read readings bits = .number (bif negative then -size else size)
  | overLogTwo format bits negative numerator denominator =>
    let size : Rat := numerator / denominator
    format.read readings bits = .overLogTwo (bif negative then -size else size)
  | unary _ a => a.wellFormed readings atomCount
  | binary _ a b => a.wellFormed readings atomCount && b.wellFormed readings atomCount
  | select _ a b yes no =>
    a.wellFormed readings atomCount && b.wellFormed readings atomCount && yes.wellFormed readings atomCount
      && no.wellFormed readings atomCount

theorem unary_of_domain {x : K} {op : Unary} (inside : unaryDomain x op) :
    Extended.unary op (.finite x) = some (.finite (unaryValue x op)) := by
  cases op <;> simp_all [unaryDomain, unaryValue, Extended.unary, Extended.neg, Extended.recip, Extended.sqrt,
    Extended.exp, Extended.mul, Extended.add, Extended.log, Extended.div, Extended.saturating, Extended.periodic,
    log_two_ne_zero]

theorem domain_of_unary {x : K} {op : Unary} (finite : unaryStaysFinite op)
    (defined : Extended.unary op (.finite x) ≠ none) : unaryDomain x op := by
  cases op <;> simp_all [unaryDomain, unaryStaysFinite, Extended.unary, Extended.recip, Extended.sqrt]

theorem binary_of_domain {x y : K} {op : Binary} (inside : binaryDomain y op) :
    Extended.binary op (.finite x) (.finite y) = some (.finite (binaryValue x y op)) := by
  cases op <;> simp_all [binaryDomain, binaryValue, Extended.binary, Extended.neg, Extended.recip, Extended.mul,
    Extended.add, Extended.div]

theorem domain_of_binary {x y : K} {op : Binary} (finite : binaryStaysFinite op)
    (defined : Extended.binary op (.finite x) (.finite y) ≠ none) : binaryDomain y op := by
  cases op <;> simp_all [binaryDomain, binaryStaysFinite, Extended.binary, Extended.recip, Extended.div]

theorem select_finite (comparison : Comparison) (x y : K) (yes no : Scalar K) :
    comparison.select (some (.finite x)) (some (.finite y)) yes no = if Compares x y comparison then yes else no := by
  cases comparison <;> simp [Comparison.select, Extended.compare, Compares, Extended.le] <;> grind

section
variable {readings : List Reading} {arrays : Arrays (Extended K)} {env : List Int} {terms : List Term}
  {atoms : Nat → K} {formula : Formula}

theorem Formula.eval_of_needs {number : Nat} (needed : formula.needs number)
    (undefined : (terms.getD number .undefined).eval (exact K readings) arrays env = none) :
    (formula.toTerm terms).eval (exact K readings) arrays env = none := by
  induction formula <;> simp only [needs, toTerm, Bool.or_eq_true, Nat.beq_eq] at needed ⊢
  case atom => exact needed ▸ undefined
  case constant | overLogTwo => cases needed
  case unary ih => simp [ih needed]
  case binary left right => rcases needed with needed | needed <;> simp [*]
  case select left right _ _ => rcases needed with needed | needed <;> simp [*, Comparison.select]

theorem Formula.eval_of_needsFinite {number : Nat} (needed : formula.needsFinite number)
    (notFinite : ∀ x, (terms.getD number .undefined).eval (exact K readings) arrays env ≠ some (.finite x)) :
    (formula.toTerm terms).eval (exact K readings) arrays env = none := by
  induction formula <;> simp only [needsFinite, toTerm, Bool.or_eq_true] at needed ⊢
  case atom | constant | overLogTwo => cases needed
  case unary ih => simp [ih needed]
  case select left right _ _ => rcases needed with needed | needed <;> simp [left, right, needed, Comparison.select]
  case binary left right =>
    rcases needed with (needed | needed) | needed
    · split at needed <;> simp only [Bool.and_eq_true, Nat.beq_eq, reduceCtorEq] at needed
      simp only [needed, toTerm, Term.exact_binary]
      generalize (terms.getD number .undefined).eval (exact K readings) arrays env = value at notFinite
      rcases value with _ | x | _ | _ <;> first | rfl | exact absurd rfl (notFinite x)
    · simp [left needed]
    · simp [right needed]

variable (values : ∀ number < terms.length,
  (terms.getD number .undefined).eval (exact K readings) arrays env = some (.finite (atoms number)))
include values

theorem Formula.eval_of_safe (formed : formula.wellFormed readings terms.length) (safe : formula.Safe atoms) :
    (formula.toTerm terms).eval (exact K readings) arrays env = some (.finite (formula.value atoms)) := by
  induction formula <;> simp only [wellFormed, Safe, toTerm, value, Bool.and_eq_true] at formed safe ⊢
  case atom => exact values _ (by simpa using formed)
  case constant negative _ _ | overLogTwo negative _ _ =>
    rw [Term.exact_literal, decide_eq_true_iff.1 formed]
    cases negative <;> simp [Extended.ofLiteral, ofRat_neg, ofRat_fraction]
  case unary ih => simp [ih formed safe.1, unary_of_domain safe.2]
  case binary left right => simp [left formed.1 safe.1, right formed.2 safe.2.1, binary_of_domain safe.2.2]
  case select left right yes no =>
    rw [Term.exact_select, left formed.1.1.1 safe.1, right formed.1.1.2 safe.2.1, select_finite]
    grind

theorem Formula.safe_of_defined (formed : formula.wellFormed readings terms.length) (finite : formula.staysFinite)
    (defined : (formula.toTerm terms).eval (exact K readings) arrays env ≠ none) : formula.Safe atoms := by
  induction formula <;> simp only [wellFormed, Safe, toTerm, staysFinite, Bool.and_eq_true] at formed finite defined ⊢
  case unary ih =>
    have safe := ih formed finite.2 fun undefined => by simp [undefined] at defined
    exact ⟨safe, domain_of_unary finite.1 (by simpa [eval_of_safe values formed safe] using defined)⟩
  case binary left right =>
    have first := left formed.1 finite.1.2 fun undefined => by simp [undefined] at defined
    have second := right formed.2 finite.2 fun undefined => by simp [undefined] at defined
    rw [Term.exact_binary, eval_of_safe values formed.1 first, eval_of_safe values formed.2 second] at defined
    exact ⟨first, second, domain_of_binary finite.1.1 defined⟩
  case select left right yes no =>
    have first := left formed.1.1.1 finite.1.1.1 fun undefined => by simp [undefined, Comparison.select] at defined
    have second := right formed.1.1.2 finite.1.1.2 fun undefined => by simp [undefined, Comparison.select] at defined
    rw [Term.exact_select, eval_of_safe values formed.1.1.1 first, eval_of_safe values formed.1.1.2 second,
      select_finite] at defined
    grind

end
end Kernlark.Equivalence
