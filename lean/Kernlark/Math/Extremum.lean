import Kernlark.Math.Scalar

/-! # Maxima and minima: increasing functions, and the first place of the best term -/
namespace Kernlark
open Lean.Grind Extended

variable {K : Type} [ExpField K] {op : Binary}
attribute [local instance] Semiring.natCast

theorem increasing_extremum (extremum : op.isExtremum) {change : Binary} {c : K}
    (grows : change = .add ∨ change = .mul ∧ 0 < c) (a b : Scalar K) :
    op.apply (change.apply (some (finite c)) a) (change.apply (some (finite c)) b)
      = change.apply (some (finite c)) (op.apply a b) := by
  have image : ∃ f : Extended K → Extended K,
      (∀ x, binary change (finite c) x = some (f x)) ∧ ∀ x y, (f x).le (f y) ↔ x.le y := by
    obtain rfl | ⟨rfl, positive⟩ := grows
    · refine ⟨fun | finite x => finite (c + x) | x => x, by rintro (_ | _ | _) <;> rfl, ?_⟩
      rintro (x | _ | _) (y | _ | _) <;> simp only [le]
      exact (OrderedAdd.add_le_right_iff c).symm
    · refine ⟨fun | finite x => finite (c * x) | x => x, ?_, ?_⟩
      · rintro (_ | _ | _) <;> simp [binary, mul, le, (Std.ne_of_lt positive).symm, Preorder.not_ge_of_lt positive]
      rintro (x | _ | _) (y | _ | _) <;> simp only [le]
      exact Field.IsOrdered.mul_le_mul_iff_of_pos_left positive
  obtain ⟨f, value, order⟩ := image
  rcases a with _ | a <;> rcases b with _ | b <;> try simp only [Binary.apply_none_left, Binary.apply_none_right]
  rw [Binary.apply_some, Binary.apply_some, value, value]
  cases op <;> cases extremum <;> by_cases less : a.le b <;>
    simp [binary.eq_5, binary.eq_6, Extended.max, Extended.min, order, less, value]

/-- A `select` on whether `b` is at least as good as `a`, or with `lt` better, for a maximum or else a minimum. -/
noncomputable def Binary.prefer (op : Binary) (comparison : Comparison) (a b yes no : Scalar K) : Scalar K :=
  if op = .max then comparison.select a b yes no else comparison.select b a yes no

private def NoBetter (op : Binary) (a b : Extended K) : Prop := if op = .max then a.le b else b.le a

private theorem terms_defined {start : Scalar K} {f : Nat → Scalar K} {n : Nat}
    (defined : foldRange op.apply start n f ≠ none) : ∀ i < n, f i ≠ none := by
  induction n with
  | zero => omega
  | succ n ih =>
    rw [foldRange_succ] at defined
    intro i inRange undefined
    by_cases last : i = n
    · simp [← last, undefined] at defined
    · exact ih (fun earlier => by simp [earlier] at defined) i (by omega) undefined

open Classical in
/-- A loop that keeps the best term so far, and its place, ends with the least place of a best term. -/
theorem first_best (extremum : op.isExtremum) {unit : Scalar K} (neutral : ∀ a, op.apply unit a = a)
    {term best place : Nat → Scalar K} {n : Nat}
    (firstBest : term 0 ⊑ best 0) (firstPlace : some (finite ((0 : Nat) : K)) ⊑ place 0)
    (nextBest : ∀ i < n, op.apply (best i) (term (i + 1)) ⊑ best (i + 1))
    (nextPlace : ∀ i < n,
      op.prefer .lt (best i) (term (i + 1)) (some (finite ((i + 1 : Nat) : K))) (place i) ⊑ place (i + 1))
    {result : Extended K} (found : foldRange Binary.min.apply (some posInf) (n + 1) (fun j =>
      op.prefer .le (foldRange op.apply unit (n + 1) term) (term j) (some (finite (j : K))) (some posInf))
        = some result) :
    ∃ k ≤ n, result = finite (k : K) ∧ place n = some result := by
  have total (a b : Extended K) : NoBetter op a b ∨ NoBetter op b a := by
    unfold NoBetter; split <;> exact le_total ..
  have trans {a b c : Extended K} : NoBetter op a b → NoBetter op b c → NoBetter op a c := by
    unfold NoBetter; split
    · exact Extended.le_trans
    · exact fun one other => Extended.le_trans other one
  have weakly (a b : Extended K) (yes no) :
      op.prefer .le (some a) (some b) yes no = if NoBetter op a b then yes else no := by
    by_cases isMax : op = .max <;> simp [Binary.prefer, NoBetter, isMax, Comparison.select, Extended.compare]
  have strictly (a b : Extended K) (yes no) :
      op.prefer .lt (some a) (some b) yes no = if NoBetter op b a then no else yes := by
    by_cases isMax : op = .max <;> simp [Binary.prefer, NoBetter, isMax, Comparison.select, Extended.compare]
  have joined (a b : Extended K) : op.apply (some a) (some b) = op.prefer .lt (some a) (some b) (some b) (some a) := by
    cases op <;> cases extremum <;> simp only [Binary.prefer, reduceCtorEq, if_true, if_false]
    · rw [min_monoid.comm, (Comparison.select_operands (by simp) _ _).2]
    · rw [(Comparison.select_operands (by simp) _ _).1]
  have defined : ∀ j ≤ n, ∃ x, term j = some x := fun j inRange => Option.ne_none_iff_exists'.1 fun undefined =>
    terms_defined (fun absent => Option.some_ne_none _ (found.symm.trans absent)) j (Nat.lt_succ_of_le inRange) <| by
      cases foldRange op.apply unit (n + 1) term <;> simp [undefined, Binary.prefer, Comparison.select]
  have invariant : ∀ i ≤ n, ∃ k ≤ i, ∃ top, term k = some top ∧ best i = some top ∧ place i = some (finite (k : K)) ∧
      foldRange op.apply unit (i + 1) term = some top ∧
      ∀ j ≤ i, ∀ x, term j = some x → NoBetter op x top ∧ (j < k → ¬ NoBetter op top x) := by
    intro i inRange
    obtain ⟨x, value⟩ := defined i inRange
    induction i generalizing x with
    | zero =>
      refine ⟨0, Nat.le_refl _, x, value, firstBest x value, firstPlace _ rfl, by simp [neutral, value], ?_⟩
      intro j zero y same
      cases Nat.le_zero.1 zero
      cases value.symm.trans same
      exact ⟨(total x x).elim id id, by omega⟩
    | succ i ih =>
      obtain ⟨y, earlier⟩ := defined i (by omega)
      obtain ⟨k, early, top, atK, isBest, isPlace, folded, others⟩ := ih (by omega) y earlier
      have newBest := nextBest i inRange
      have newPlace := nextPlace i inRange
      rw [foldRange_succ, folded, value, joined, strictly]
      rw [isBest, value] at newBest newPlace
      rw [joined, strictly] at newBest
      rw [strictly, isPlace] at newPlace
      by_cases kept : NoBetter op x top <;> simp only [kept, if_true, if_false] at newBest newPlace ⊢
      · refine ⟨k, by omega, top, atK, newBest _ rfl, newPlace _ rfl, rfl, fun j upTo z same => ?_⟩
        obtain less | rfl := Nat.le_succ_iff.1 upTo
        · exact others j less z same
        · cases value.symm.trans same
          exact ⟨kept, by omega⟩
      · refine ⟨i + 1, Nat.le_refl _, x, value, newBest _ rfl, newPlace _ rfl, rfl, fun j upTo z same => ?_⟩
        obtain less | rfl := Nat.le_succ_iff.1 upTo
        · have below := (others j less z same).1
          exact ⟨trans below ((total x top).resolve_left kept), fun _ above => kept (trans above below)⟩
        · cases value.symm.trans same
          exact ⟨(total x x).elim id id, by omega⟩
  obtain ⟨k, early, top, atK, _, isPlace, folded, others⟩ := invariant n (Nat.le_refl _)
  have least : ∀ m ≤ n + 1, foldRange Binary.min.apply (some posInf) m
      (fun j => op.prefer .le (some top) (term j) (some (finite (j : K))) (some posInf))
        = some (if k < m then finite (k : K) else posInf) := by
    intro m inRange
    induction m with
    | zero => rfl
    | succ m ih =>
      obtain ⟨x, value⟩ := defined m (by omega)
      rw [foldRange_succ, ih (by omega), value, weakly]
      obtain before | rfl | after := Nat.lt_trichotomy m k
      · rw [if_neg ((others m (by omega) x value).2 before), min_monoid.op_unit, if_neg (by omega), if_neg (by omega)]
      · cases atK.symm.trans value
        rw [if_pos ((total top top).elim id id), if_neg (by omega), if_pos (by omega), min_monoid.unit_op]
      · rw [if_pos after, if_pos (show k < m + 1 by omega)]
        split
        · exact congrArg some (if_pos (OrderedRing.natCast_le_natCast_of_le k m (by omega)))
        · exact min_monoid.op_unit _
  rw [folded, least _ (Nat.le_refl _), if_pos (by omega)] at found
  cases found
  exact ⟨k, early, rfl, isPlace⟩

end Kernlark
