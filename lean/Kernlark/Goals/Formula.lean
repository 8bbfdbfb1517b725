import Kernlark.Check.Equivalence
import Kernlark.Goals.Index
import Kernlark.Goals.Notation

/-! # From the answer to a goal about values, back to a lemma of stage 3. It works as `Goals.Index` does. -/
noncomputable section
namespace Kernlark.Goals

/-- A literal as it is printed. -/
inductive Constant
  | whole (n : Nat)
  | fraction (n d : Nat)
  | negative (size : Constant)
  | overLogTwo (factor : Constant)

def Constant.value : Constant → Option LiteralValue
  | whole n => some (.number n)
  | fraction n d => some (.number (n / d))
  | negative size => match size.value with | some (.number q) => some (.number (-q)) | _ => none
  | overLogTwo factor => match factor.value with | some (.number q) => some (.overLogTwo q) | _ => none

variable {K : Type} [ExpField K]

def Constant.meaning : Constant → K
  | whole n => OfNat.ofNat n
  | fraction n d => OfNat.ofNat n / OfNat.ofNat d
  | negative size => -size.meaning
  | overLogTwo factor => factor.meaning / ExpField.log 2

theorem Constant.meaning_eq {constant : Constant} {value} (found : constant.value = some value) :
    Extended.ofLiteral value = real (constant.meaning : K) := by
  fun_induction Constant.value constant generalizing value <;> cases found
  · exact congrArg real (Lean.Grind.Field.NormNum.ofNat_eq _).symm
  · exact congrArg real (ExpField.ofRat_fraction ..)
  all_goals
    rename_i found ih
    have size := ih found
    simp_all [Extended.ofLiteral, real, meaning, ExpField.ofRat_neg]

/-- A term, with each literal spelled out. -/
inductive Formula
  | constant (value : Constant)
  | posInf
  | negInf
  | undefined
  | ofIndex (index : Ix)
  | input (array : Nat) (index : Ix)
  | read (array : Nat) (indices : List Ix)
  | unary (op : Unary) (a : Formula)
  | binary (op : Binary) (a b : Formula)
  | ite (condition : Cond) (yes no : Formula)
  | select (comparison : Comparison) (a b yes no : Formula)
  | fold (op : Binary) (start : Formula) (count : Ix) (body : Formula)

def unary : Unary → Scalar K → Scalar K
  | .neg => Neg.neg | .abs => abs | .recip => recip | .sqrt => sqrt | .rsqrt => rsqrt | .exp => exp | .exp2 => exp2
  | .expm1 => expm1 | .log => log | .log2 => log2 | .log1p => log1p | .tanh => tanh | .erf => erf | .sin => sin
  | .cos => cos | .floor => floor | .convert => convert | .whole => whole

def binary : Binary → Scalar K → Scalar K → Scalar K
  | .add => (· + ·) | .sub => (· - ·) | .mul => (· * ·) | .div => (· / ·)
  | .min => minimum | .max => maximum | .pow => pow

def select : Comparison → Scalar K → Scalar K → Scalar K → Scalar K → Scalar K
  | .eq => ifEq | .lt => ifLt | .le => ifLe

def Formula.meaning (inputs : Nat → Int → K) (arrays : Arrays (Extended K)) (env : List Int) : Formula → Scalar K
  | constant value => real value.meaning
  | posInf => Goals.posInf
  | negInf => Goals.negInf
  | undefined => Goals.undefined
  | ofIndex index => real (index.eval env : Int)
  | input array index => real (inputs array (index.eval env))
  | read array indices => arrays array (indices.map (Ix.eval env))
  | unary op a => Goals.unary op (a.meaning inputs arrays env)
  | binary op a b => Goals.binary op (a.meaning inputs arrays env) (b.meaning inputs arrays env)
  | ite condition yes no =>
    @_root_.ite _ _ (decision env condition) (yes.meaning inputs arrays env) (no.meaning inputs arrays env)
  | select comparison a b yes no =>
    Goals.select comparison (a.meaning inputs arrays env) (b.meaning inputs arrays env)
      (yes.meaning inputs arrays env) (no.meaning inputs arrays env)
  | fold op start count body =>
    Goals.fold (Goals.binary op) (start.meaning inputs arrays env) (count.eval env)
      fun i => body.meaning inputs arrays (env ++ [i])

def Formula.spells (setting : Equivalence.Setting) : Formula → Term → Bool
  | constant value, .literal format bits => value.value = some (format.read setting.readings bits)
  | posInf, .literal format bits => format.read setting.readings bits = .infinity false
  | negInf, .literal format bits => format.read setting.readings bits = .infinity true
  | undefined, .literal format bits => format.read setting.readings bits = .nan
  | undefined, .undefined => true
  | ofIndex i, .ofIndex j => i = j
  | input m i, .read n js => m < setting.task.inputCount ∧ m = n ∧ [i] = js
  | read m is, .read n js => m = n ∧ is = js
  | unary f a, .unary g c => f = g && a.spells setting c
  | binary f a b, .binary g c d => f = g && a.spells setting c && b.spells setting d
  | ite p a b, .ite q c d => p = q && a.spells setting c && b.spells setting d
  | select s a b c d, .select t e f g h =>
    s = t && a.spells setting e && b.spells setting f && c.spells setting g && d.spells setting h
  | fold f a m b, .fold g c n d => f = g && m = n && a.spells setting c && b.spells setting d
  | _, _ => false

variable (setting : Equivalence.Setting) (inputs : Nat → Int → K) (arrays : Arrays (Extended K))

/-- What an answer's hypotheses are drawn from. -/
structure World : Prop where
  models : setting.Models arrays
  given : ∀ array < setting.task.inputCount, ∀ i, arrays array [i] = real (inputs array i)

def Means (equation : Equation) (left right : Formula) : Prop :=
  ForAll equation.variables fun env =>
    Implies env equation.facts (left.meaning inputs arrays env ⊑ right.meaning inputs arrays env)

variable {setting inputs arrays}

theorem World.meaning_eq (world : World setting inputs arrays) {formula : Formula} {term : Term}
    (spelled : formula.spells setting term) (env) :
    formula.meaning inputs arrays env = term.eval (exact K setting.readings) arrays env := by
  have unary_eq (op) : (unary op : Scalar K → _) = op.apply := by cases op <;> rfl
  have binary_eq (op) : (binary op : Scalar K → _) = op.apply := by cases op <;> rfl
  have select_eq (test) : (select test : Scalar K → _) = test.select := by cases test <;> rfl
  fun_induction Formula.spells setting formula term generalizing env <;>
    simp only [Bool.and_eq_true, decide_eq_true_eq, reduceCtorEq] at spelled
  case case1 => exact (Constant.meaning_eq spelled).symm
  case case7 => obtain ⟨isInput, rfl, rfl⟩ := spelled; exact (world.given _ isInput _).symm
  all_goals simp_all [Formula.meaning, Extended.ofLiteral, posInf, negInf, undefined, real, holds_iff, fold]

theorem World.means_iff (world : World setting inputs arrays) {equation : Equation} {left right : Formula}
    (spelled : (left.spells setting equation.left && right.spells setting equation.right) = true) :
    Means inputs arrays equation left right ↔ equation.Holds (exact K setting.readings) arrays := by
  rw [Bool.and_eq_true] at spelled
  simp [Means, forAll_iff, implies_iff, world.meaning_eq spelled.1, world.meaning_eq spelled.2, Equation.Holds]

theorem World.known (world : World setting inputs arrays) (known : setting.Lemma) (left right : Formula)
    (spelled : (left.spells setting known.equation.left && right.spells setting known.equation.right) = true) :
    Means inputs arrays known.equation left right :=
  (world.means_iff spelled).2 (known.proof K arrays world.models)

theorem World.admitted (world : World setting inputs arrays) (array format least spread)
    (checked : (let buffer := setting.task.buffers.getD array default
      decide (array < setting.task.inputCount ∧ buffer.format = format ∧ buffer.least = least
        ∧ buffer.spread = spread)) = true) (i : Int) : Admitted format least spread (inputs array i) := by
  obtain ⟨isInput, rfl, rfl, rfl⟩ := of_decide_eq_true checked
  obtain ⟨x, value, admits⟩ := world.models.admitted array isInput [i]
  cases value.symm.trans (world.given array isInput i)
  exact admits

theorem proves_of_means {equation : Equation} (left right : Formula)
    (answer : ∀ (K : Type) [ExpField K] (inputs : Nat → Int → K) arrays, World setting inputs arrays →
      Means inputs arrays equation left right)
    (spelled : (left.spells setting equation.left && right.spells setting equation.right) = true) :
    setting.Proves equation := by
  intro K _ arrays models
  let inputs (array i) : K := match arrays array [i] with | some (.finite x) => x | _ => 0
  have world : World setting inputs arrays := ⟨models, fun array isInput i => by
    obtain ⟨x, value⟩ := models.finite array isInput [i]
    simp only [inputs, value, real]⟩
  exact (world.means_iff spelled).1 (answer K inputs arrays world)

end Kernlark.Goals
