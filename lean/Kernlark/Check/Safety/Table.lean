import Kernlark.Check.Safety.Placement
import Kernlark.Check.Segments.Sound.Lookup

/-! # A table whose duties are met gives each row at most one key -/
namespace Kernlark.Table
variable {α : Type} (arith : Arithmetic α) (arrays : Arrays α) (table : Table) (entry : Int → Nat)

structure Holds : Prop where
  below : ∀ key, entry key < table.count
  read : ∀ key : Int, 0 ≤ key ∧ key < table.keys → arrays table.array [key] = some (arith.ofInt (entry key))
  injective : ∀ a b : Int, 0 ≤ a ∧ a < table.keys → 0 ≤ b ∧ b < table.keys → entry a = entry b → a = b

variable {arith arrays table entry} [laws : arith.Exact]

theorem duties_sound {about} (positive : 0 < table.count) (met : Met arith arrays (table.duties about)) :
    ∃ entry, table.Holds arith arrays entry := by
  simp only [duties, met_equation] at met
  have each (key : Int) : ∃ n < table.count,
      0 ≤ key ∧ key < table.keys → arrays table.array [key] = some (arith.ofInt (n : Nat)) := by
    by_cases inside : 0 ≤ key ∧ key < table.keys
    case neg => exact ⟨0, positive, fun h => (inside h).elim⟩
    have demand := met.1 [key] rfl (by simpa using inside) _ rfl
    rw [Term.eval] at demand
    cases whole : (Term.unary .whole (.read table.array [.var 0])).eval arith arrays [key] with
    | none => rw [whole] at demand; cases demand
    | some x =>
      obtain ⟨n, _, rfl, isNumber⟩ := Term.natural_of_whole whole
      refine ⟨n, Classical.byContradiction fun large => ?_, fun _ => isNumber⟩
      rw [whole] at demand
      simp [Term.eval, Arithmetic.test, laws.compare, Comparison.onInts, large] at demand
  obtain ⟨entry, each⟩ := Classical.axiomOfChoice each
  have differ (a b : Int) (_ : 0 ≤ a) (_ : a < b) (_ : b < table.keys) (same : entry a = entry b) : False := by
    have demand := met.2.1 [a, b] rfl (by simp; omega) _ rfl
    simp [Term.eval, (each a).2 (by omega), (each b).2 (by omega), same, Arithmetic.test, laws.compare,
      Comparison.onInts] at demand
  refine ⟨entry, fun key => (each key).1, fun key => (each key).2, fun a b _ _ same => ?_⟩
  have := differ a b; have := differ b a; grind

variable (holds : table.Holds arith arrays entry) {row : Ix} {cell : Int} (body : Term)
include holds

theorem Holds.eval_sum : (table.sum row body).eval arith arrays [cell] =
    foldRange (arith.apply₂ .add) (arith.unit .add) table.keys fun key =>
      if row.eval [cell] = entry key then body.eval arith arrays [cell, key] else arith.unit .add := by
  have zero : some (arith.ofInt 0) = arith.unit .add := laws.zero.symm
  have outer (key : Int) : (row.outer 1).eval [cell, key] = row.eval [cell] := Ix.eval_outer_append [cell] [key] row
  simp only [sum, Term.eval, Ix.eval_num, Int.toNat_natCast, Int.natCast_zero, zero]
  refine foldRange_congr fun key less => ?_
  by_cases same : row.eval [cell] = entry key <;>
    simp [holds.read key (by omega), outer, Arithmetic.test, laws.compare, Comparison.onInts, same]

theorem Holds.sum_of_key {key : Nat} (less : key < table.keys) (found : row.eval [cell] = entry key) :
    (table.sum row body).eval arith arrays [cell] = body.eval arith arrays [cell, key] := by
  rw [holds.eval_sum, (laws.monoid .add rfl).fold_single key fun other _ differs => if_neg fun _ =>
    differs (holds.injective _ _ (by omega) (by omega) (by omega))]
  simp [less, found]

theorem Holds.sum_of_no_key (none : ∀ key < table.keys, row.eval [cell] ≠ entry key) :
    (table.sum row body).eval arith arrays [cell] = some (arith.ofInt 0) := by
  rw [holds.eval_sum, (laws.monoid .add rfl).fold_units fun key less => if_neg (none key less)]
  exact laws.zero

end Kernlark.Table
