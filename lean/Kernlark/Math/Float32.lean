import Kernlark.Math.Float32.Instances
import Kernlark.Math.Float32.Numbers

/-! # IEEE-754 has the laws of the grade `bitExact`, with NaN undefined and with NaN as a value -/
namespace Kernlark.Single
open Ieee Number
variable {library : Library} {claim : Claim} {a b : Term} {x y : Number}

theorem constant_unary {op} (found : ifFinite (unary constant.noLibrary op x) = some y) (library) :
    unary library op x = some y := by
  have found := (Option.filter_eq_some_iff.1 found).1
  cases op <;> first | exact found | cases found

theorem constant_binary {op z} (found : ifFinite (binary constant.noLibrary op x z) = some y) (library) :
    binary library op x z = some y := by
  have found := (Option.filter_eq_some_iff.1 found).1
  cases op <;> first | exact found | cases found

theorem eval_constant (found : constant a = some x) (arrays env) : a.eval (float32 library) arrays env = some x := by
  fun_induction constant a generalizing x <;> try first | exact found | cases found
  all_goals simp only [Option.bind_eq_some_iff] at found
  next ih => obtain ⟨_, operand, result⟩ := found; rw [Term.eval, ih operand]; exact constant_unary result _
  next left right =>
    obtain ⟨_, first, _, second, result⟩ := found
    rw [Term.eval, left first, right second]; exact constant_binary result _

theorem eval_constant_withNaN (found : constant a = some x) (arrays env) :
    a.eval (withNaN (float32 library)) arrays env = some (some x) := by
  fun_induction constant a generalizing x <;> try first | exact congrArg some found | cases found
  all_goals simp only [Option.bind_eq_some_iff] at found
  next other ih =>
    obtain ⟨_, operand, result⟩ := found
    rw [Term.eval, ih operand]; exact (if_neg other).trans (congrArg some (constant_unary result _))
  next left right =>
    obtain ⟨_, first, _, second, result⟩ := found
    rw [Term.eval, left first, right second]; exact congrArg some (constant_binary result _)

@[simp] theorem rounded_neg (a : Option Number) : rounded (a.map neg) = (rounded a).map neg := by
  cases a <;> simp [rounded]

theorem ofBits_zero : ofBits .f32 0 = some (finite 0) := by decide +kernel

theorem ofBits_one : ofBits .f32 0x3F800000 = some (finite 1) := by decide +kernel

theorem apart_of_orders (exact : claim.grade = .bitExact) (orders : claim.orders a b) {arrays env}
    (left : a.eval (float32 library) arrays env = some x) (right : b.eval (float32 library) arrays env = some y) :
    x ≠ negZero ∨ y ≠ finite 0 := by
  simp only [Claim.orders, exact, Bool.and_eq_true, Bool.or_eq_true, Option.any_eq_true, decide_eq_true_eq,
    reduceCtorEq, false_or] at orders
  obtain ⟨_, found, other⟩ | ⟨_, found, other⟩ := orders.2 <;>
    grind [eval_constant found arrays env (library := library)]

section
attribute [local simp] Arithmetic.apply₁ Arithmetic.apply₂ Arithmetic.test float32 unary binary ofBits_zero ofBits_one
  one_mul

theorem float32_identities (exact : claim.grade = .bitExact) (identity : Identity claim a b) (arrays env) :
    a.eval (float32 library) arrays env = b.eval (float32 library) arrays env := by
  cases identity <;> try simp only [Term.eval, zero]
  case constant left right => rw [eval_constant left, eval_constant right]
  case abs loose => simp [loose] at exact
  case mulComm a b => cases a.eval _ arrays env <;> cases b.eval _ arrays env <;> simp [mul_comm]
  case subSwap a b => cases a.eval _ arrays env <;> cases b.eval _ arrays env <;> simp [add_comm]
  case negNeg => cases b.eval _ arrays env <;> simp
  case recip a => cases a.eval _ arrays env <;> simp
  case negMul a b | negDiv a b | divNeg a b =>
    cases a.eval _ arrays env <;> cases b.eval _ arrays env <;> simp <;> exact Option.map_eq_bind
  case scale a _ _ _ _ left right inverse =>
    rw [eval_constant left, eval_constant right]
    cases a.eval _ arrays env <;> simp [recip_finite inverse]
  case leaky a _ _ found positive =>
    rw [eval_constant found]
    rcases a.eval _ arrays env with _ | a
    · simp
    · have := leaky positive a
      cases le : compare .le (finite 0) a <;> cases lt : compare .lt (finite 0) a <;> simp [le, lt] at this ⊢ <;>
        first | exact this | exact this.symm
  case flip a b _ _ _ =>
    rcases a.eval _ arrays env with _ | a <;> rcases b.eval _ arrays env with _ | b <;> simp [Number.compare]
    cases a.le b <;> rfl
  case maximum a b orders | minimum a b orders =>
    rcases left : a.eval (float32 library) arrays env with _ | a <;>
      rcases right : b.eval (float32 library) arrays env with _ | b <;> try rfl
    have := by_less (apart_of_orders exact orders left right)
    cases less : compare .lt a b <;> simp [less] at this <;> simp [less, ← this.1, ← this.2]
  case clamp a b c =>
    cases a.eval _ arrays env <;> cases b.eval _ arrays env <;> cases c.eval _ arrays env <;> simp [max_min]

theorem toNat_eq_some {n : Nat} : toNat x = some n ↔ x = finite (n : Int) := by
  cases x <;> simp [toNat]
  rw [Rat.intCast_natCast]
  exact ⟨fun ⟨same, natural⟩ => natural ▸ same, by rintro rfl; simp⟩

theorem float32_lawful (exact : claim.grade = .bitExact) : Lawful claim (float32 library) where
  identities := float32_identities exact
  assoc := by
    simp only [List.forall_mem_cons, List.not_mem_nil, false_imp_iff, implies_true, and_true]
    refine ⟨?_, ?_, ?_⟩ <;> rintro (_ | a) (_ | b) (_ | c) <;> simp [max_assoc, min_assoc]
    by_cases a = finite 0 <;> by_cases b = finite 0 <;> by_cases c = finite 0 <;> simp [*]
  comm := by
    simp only [List.forall_mem_cons, List.not_mem_nil, false_imp_iff, implies_true, and_true]
    refine ⟨?_, ?_, ?_⟩ <;> rintro (_ | a) (_ | b) <;> simp [max_comm, min_comm]
    grind
  op_unit := by
    have lowest : ofBits .f32 0xFF800000 = some (infinity true) := by decide +kernel
    have highest : ofBits .f32 0x7F800000 = some (infinity false) := by decide +kernel
    simp only [List.forall_mem_cons, List.not_mem_nil, false_imp_iff, implies_true, and_true]
    refine ⟨?_, ?_, ?_⟩ <;> rintro (_ | a) <;>
      simp +contextual [closed, unit, zero, Term.eval, lowest, highest, max_lowest, min_highest]
  idempotent := by
    simp only [List.forall_mem_cons, List.not_mem_nil, false_imp_iff, implies_true, and_true]
    refine ⟨?_, ?_⟩ <;> rintro (_ | a) <;> simp [Number.max, Number.min]
  round _ _ := rfl
  zero := ofBits_zero
  toNat _ _ := toNat_eq_some
  whole x y found := by
    obtain ⟨small, ⟨⟩⟩ := Option.ite_none_right_eq_some.1 found
    obtain ⟨n, natural, small⟩ := (Option.any_eq_true ..).1 small
    exact ⟨rfl, n, of_decide_eq_true small, toNat_eq_some.1 natural⟩
  compare comparison a b := by
    cases comparison <;> simp [Number.compare, le, Comparison.onInts, Rat.intCast_le_intCast] <;> grind

theorem float32_finite (exact : claim.grade = .bitExact) (float : IsFloat32 x) :
    IsFinite claim (float32 library) x := by
  have lowest : ofBits .f32 0xFF7FFFFF = some (finite (-Format.f32.largest)) := by decide +kernel
  have highest : ofBits .f32 0x7F7FFFFF = some (finite Format.f32.largest) := by decide +kernel
  have positive : 0 < Format.f32.largest := by decide +kernel
  obtain ⟨sign, size, rfl, _, _⟩ : ∃ sign size, x = signed sign (some size) ∧ 0 ≤ size ∧ size ≤ Format.f32.largest := by
    obtain ⟨bits, found⟩ := float
    obtain ⟨found, finite⟩ := Option.filter_eq_some_iff.1 found
    simp only [ofBits] at found
    split at found
    · exact ⟨_, _, (Option.some.inj found).symm, magnitude_le ‹_›⟩
    · obtain ⟨_, ⟨⟩⟩ := Option.ite_none_right_eq_some.1 found; cases finite
  refine ⟨?_, ?_, by simp [exact]⟩ <;> simp only [float32, lowest, highest, if_true, Arithmetic.apply₂, binary] <;>
    generalize Format.f32.largest = top at * <;> by_cases size = 0 <;> cases sign <;>
    simp [Number.max, Number.min, precedes, le, signed, neg, *] <;> grind

end

section
variable {α : Type} {arith : Arithmetic α}

@[simp] theorem withNaN_apply₂ (op a b) :
    (withNaN arith).apply₂ op (some a) (some b) = some (arith.apply₂ op a b) := rfl

@[simp] theorem withNaN_neg (a) : (withNaN arith).apply₁ .neg (some a) = some (arith.apply₁ .neg a) := rfl

@[simp] theorem apply₁_none (op) : arith.apply₁ op none = none := rfl

@[simp] theorem apply₂_none_left (op b) : arith.apply₂ op none b = none := rfl

@[simp] theorem apply₂_none_right (op a) : arith.apply₂ op a none = none := by cases a <;> rfl

theorem withNaN_identities (exact : claim.grade = .bitExact) (nan : claim.comparesNaN) (identity : Identity claim a b)
    (arrays env) :
    a.eval (withNaN (float32 library)) arrays env = b.eval (withNaN (float32 library)) arrays env := by
  have lifted {a b} (identity : Identity claim a b) (values : List (Option Number)) :=
    float32_identities (library := library) exact identity (fun n _ => values.getD n none) []
  let v (n : Nat) := Term.read n []
  cases identity <;> try simp only [Term.eval, zero]
  case constant left right => rw [eval_constant_withNaN left, eval_constant_withNaN right]
  case abs loose => simp [loose] at exact
  case flip ordered => simp [nan] at ordered
  case maximum orders | minimum orders => simp [Claim.orders, nan] at orders
  case negNeg =>
    rcases b.eval _ arrays env with _ | a <;> first | rfl | exact congrArg some (lifted (.negNeg (v 0)) [a])
  case recip a =>
    rcases a.eval _ arrays env with _ | a <;> first | rfl | exact congrArg some (lifted (.recip (v 0)) [a])
  case mulComm a b | subSwap a b | negMul a b | negDiv a b | divNeg a b =>
    rcases a.eval _ arrays env with _ | a <;> rcases b.eval _ arrays env with _ | b <;> simp
    first
      | exact lifted (.mulComm (v 0) (v 1)) [a, b] | exact lifted (.subSwap (v 0) (v 1)) [a, b]
      | exact lifted (.negMul (v 0) (v 1)) [a, b] | exact lifted (.negDiv (v 0) (v 1)) [a, b]
      | exact lifted (.divNeg (v 0) (v 1)) [a, b]
  case clamp a b c =>
    rcases a.eval _ arrays env with _ | a <;> rcases b.eval _ arrays env with _ | b <;>
      rcases c.eval _ arrays env with _ | c <;> simp
    exact lifted (.clamp (v 0) (v 1) (v 2)) [a, b, c]
  case scale a _ _ _ _ left right inverse =>
    rw [eval_constant_withNaN left, eval_constant_withNaN right]
    rcases a.eval _ arrays env with _ | _ | a <;> simp
    simp [Arithmetic.apply₂, float32, binary, recip_finite inverse]
  case leaky a _ _ found positive =>
    rw [eval_constant_withNaN found]
    rcases a.eval _ arrays env with _ | _ | a <;>
      simp [Arithmetic.test, Arithmetic.apply₂, withNaN, float32, ofBits_zero, binary]
    have := leaky positive a
    cases _ : compare .le (finite 0) a <;> cases _ : compare .lt (finite 0) a <;> simp_all

theorem withNaN_lawful (exact : claim.grade = .bitExact) (nan : claim.comparesNaN) :
    Lawful claim (withNaN (float32 library)) :=
  have laws := float32_lawful (library := library) exact
  { identities := withNaN_identities exact nan
    assoc op member := by rintro (_ | a) (_ | b) (_ | c) <;> simp [laws.assoc op member]
    comm op member := by rintro (_ | a) (_ | b) <;> simp; exact laws.comm op member a b
    op_unit op member := by
      rintro (_ | a)
      · rfl
      · cases op <;> exact congrArg some (laws.op_unit _ member a)
    idempotent op member := by rintro (_ | a) <;> simp [laws.idempotent op member]
    round _ _ := rfl
    zero := congrArg some laws.zero
    toNat x n := by cases x <;> simp [withNaN, laws.toNat]
    whole x y found := by
      rcases x with _ | x
      · cases found
      obtain ⟨y, whole, rfl⟩ := Option.map_eq_some_iff.1 found
      obtain ⟨rfl, n, small, same⟩ := laws.whole x y whole
      exact ⟨rfl, n, small, congrArg some same⟩
    compare := laws.compare }

theorem IsFinite.withNaN {x : α} (finite : IsFinite claim arith x) : IsFinite claim (withNaN arith) (some x) :=
  ⟨congrArg some finite.above, congrArg some finite.below, fun loose => congrArg some (finite.vanishes loose)⟩

end

/-- A proof for every lawful arithmetic is one of either grade. -/
theorem correct_of_lawful {task : Task} (covered : task.usesOnly claim.allows)
    (correct : ∀ (α : Type) (arith : Arithmetic α) (inputs : Inputs α), Lawful claim arith →
      (∀ buffer cell, IsFinite claim arith (inputs buffer cell)) →
      (claim.grade = .bitExact → IsIeee claim arith inputs) → task.CorrectOn arith inputs) :
    task.CorrectInFloat32 claim := by
  refine ⟨covered, ?_⟩
  split
  case h_2 loose => exact fun α arith inputs laws finite => correct α arith inputs laws finite (by simp [loose])
  next exact =>
  intro library inputs floats
  have finite buffer cell := float32_finite (library := library) exact (floats buffer cell)
  exact ⟨correct _ _ _ (float32_lawful exact) finite fun _ => .undefinedNaN library inputs floats,
    fun nan => correct _ _ _ (withNaN_lawful exact nan) (fun buffer cell => (finite buffer cell).withNaN)
      fun _ => .comparedNaN library inputs nan floats⟩

end Kernlark.Single
