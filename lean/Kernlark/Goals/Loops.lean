import Kernlark.Goals.Reals

/-! # Lemmas about loops, folds and ranges of indices -/
namespace Kernlark.Goals
open Lean.Grind

/-- Induction on the turns of a loop. -/
@[elab_as_elim]
theorem turn_induction {motive : (n : Int) → 0 ≤ n → Prop} (start : motive 0 (Int.le_refl 0))
    (step : ∀ n (nonneg : 0 ≤ n), motive n nonneg → motive (n + 1) (by omega)) (n : Int) (nonneg : 0 ≤ n) :
    motive n nonneg := by
  obtain ⟨k, rfl⟩ := Int.eq_ofNat_of_zero_le nonneg
  induction k with
  | zero => exact start
  | succ k ih => exact step k (by omega) (ih _)

/-- Tries every index in a small range: follow it with `decide +kernel`. -/
theorem by_enumeration {claim : Int → Prop} (n : Nat) [DecidablePred claim]
    (each : (List.range n).all (fun i => claim (i : Nat)) = true) (i : Int) (low : 0 ≤ i) (high : i < n) : claim i := by
  obtain ⟨k, rfl⟩ := Int.eq_ofNat_of_zero_le low
  exact of_decide_eq_true (List.all_eq_true.1 each k (List.mem_range.2 (by omega)))

section
variable {β γ : Type} {op : β → β → β} {start : β} {m n : Int} {f g : Int → β}

@[simp] theorem fold_zero : fold op start 0 f = start := rfl

theorem fold_succ (nonneg : 0 ≤ n) : fold op start (n + 1) f = op (fold op start n f) (f n) := by
  obtain ⟨k, rfl⟩ := Int.eq_ofNat_of_zero_le nonneg
  exact foldRange_succ

theorem fold_congr (same : ∀ i, 0 ≤ i → i < n → f i = g i) : fold op start n f = fold op start n g :=
  foldRange_congr fun i _ => same i (by omega) (by omega)

theorem fold_split (left : 0 ≤ m) (right : 0 ≤ n) :
    fold op start (m + n) f = fold op (fold op start m f) n fun i => f (m + i) := by
  induction n, right using turn_induction with
  | start => simp
  | step n nonneg ih => rw [← Int.add_assoc, fold_succ (by omega), fold_succ nonneg, ih]

/-- A function that respects the operation moves across the fold. -/
theorem fold_map (h : β → γ) (op' : γ → γ → γ) (respects : ∀ a b, op' (h a) (h b) = h (op a b)) :
    (fold op' (h start) n fun i => h (f i)) = h (fold op start n f) := by
  unfold fold
  induction n.toNat <;> simp [*]

end

variable {K : Type} [ExpField K] {start c : K} {n : Int} {f g : Int → K}

@[simp] theorem real_sum :
    (fold (· + ·) (real start) n fun i => real (f i)) = real (fold (· + ·) start n f) := fold_map real _ fun _ _ => rfl

@[simp] theorem real_product :
    (fold (· * ·) (real start) n fun i => real (f i)) = real (fold (· * ·) start n f) := fold_map real _ fun _ _ => rfl

theorem sum_add :
    (fold (· + ·) 0 n fun i => f i + g i) = fold (· + ·) 0 n f + fold (· + ·) 0 n g := by
  unfold fold
  induction n.toNat <;> grind [foldRange_zero, foldRange_succ]

theorem sum_mul : (fold (· + ·) 0 n fun i => c * f i) = c * fold (· + ·) 0 n f := by
  unfold fold
  induction n.toNat <;> grind [foldRange_zero, foldRange_succ]

theorem sum_nonneg (each : ∀ i, 0 ≤ f i) : 0 ≤ fold (· + ·) 0 n f := by
  unfold fold
  induction n.toNat <;> grind [foldRange_zero, foldRange_succ]

theorem sum_pos (some : 0 < n) (each : ∀ i, 0 < f i) : 0 < fold (· + ·) 0 n f := by
  rw [show n = n - 1 + 1 by omega, fold_succ (by omega)]
  exact ExpField.add_pos (sum_nonneg (by grind)) (by grind) (.inr (each _))

/-- A maximum of real numbers is one of them, and no less than any. -/
theorem fold_maximum (some : 0 < n) (f : Int → K) : ∃ k, 0 ≤ k ∧ k < n ∧
    (fold maximum negInf n fun i => real (f i)) = real (f k) ∧ ∀ i, 0 ≤ i → i < n → f i ≤ f k := by
  obtain ⟨m, nonneg, rfl⟩ : ∃ m, 0 ≤ m ∧ n = m + 1 := ⟨n - 1, by omega, by omega⟩
  induction m, nonneg using turn_induction with
  | start => exact ⟨0, by omega, by omega, by rw [fold_succ (by omega)]; simp, by grind⟩
  | step m nonneg ih =>
    obtain ⟨k, _, _, best, others⟩ := ih (by omega)
    rw [fold_succ (by omega), best, real_maximum]
    split
    · exact ⟨m + 1, by omega, by omega, rfl, by grind⟩
    · exact ⟨k, by omega, by omega, rfl, by grind⟩

/-- A minimum of real numbers is one of them, and no more than any. -/
theorem fold_minimum (some : 0 < n) (f : Int → K) : ∃ k, 0 ≤ k ∧ k < n ∧
    (fold minimum posInf n fun i => real (f i)) = real (f k) ∧ ∀ i, 0 ≤ i → i < n → f k ≤ f i := by
  obtain ⟨m, nonneg, rfl⟩ : ∃ m, 0 ≤ m ∧ n = m + 1 := ⟨n - 1, by omega, by omega⟩
  induction m, nonneg using turn_induction with
  | start => exact ⟨0, by omega, by omega, by rw [fold_succ (by omega)]; simp, by grind⟩
  | step m nonneg ih =>
    obtain ⟨k, _, _, best, others⟩ := ih (by omega)
    rw [fold_succ (by omega), best, real_minimum]
    split
    · exact ⟨k, by omega, by omega, rfl, by grind⟩
    · exact ⟨m + 1, by omega, by omega, rfl, by grind⟩

end Kernlark.Goals
