import Kernlark.Logic.Follows

/-! # Memory as cells of scalars -/
namespace Kernlark
variable {α : Type}

def Allocation.region : Allocation → Region
  | global number => ⟨.global, number⟩
  | shared _ number => ⟨.shared, number⟩
  | «local» _ number => ⟨.local, number⟩

@[simp] theorem Region.region_seenBy (region : Region) (id) : (region.seenBy id).region = region := by
  obtain ⟨space, _⟩ := region; cases space <;> rfl

theorem Format.bytes_pos (format : Format) : 0 < format.bytes := by cases format <;> decide

def Memory.cell (memory : Memory α) (allocation : Allocation) (format : Format) (cell : Nat) : List (Byte α) :=
  memory.read allocation (cell * format.bytes) format.bytes

/-- The bytes are one whole value, which is `x` wherever `x` is defined. -/
def Encodes (arith : Arithmetic α) (format : Format) (bytes : List (Byte α)) (x : Option α) : Prop :=
  ∃ value : Value α, bytes = value.toBytes format.bytes ∧ x ⊑ value.toScalar arith format

variable {arith : Arithmetic α} {format : Format} {bytes : List (Byte α)} {x y : Option α}

theorem Encodes.weaken (encodes : Encodes arith format bytes y) (less : x ⊑ y) : Encodes arith format bytes x :=
  encodes.imp fun _ h => ⟨h.1, less.trans h.2⟩

theorem Encodes.initialized (encodes : Encodes arith format bytes x) : .uninitialized ∉ bytes := by
  obtain ⟨value, rfl, _⟩ := encodes; simp [Value.toBytes]

theorem Encodes.decode [DecidableEq α] (encodes : Encodes arith format bytes x) :
    x ⊑ (Value.ofBytes bytes).toScalar arith format := by
  obtain ⟨value, rfl, less⟩ := encodes
  cases format <;> simpa [Value.ofBytes, Value.toBytes, Format.bytes, List.range_succ] using less

theorem Value.toScalar_fit (value : Value α) :
    (value.fit format.bytes).toScalar arith format = value.toScalar arith format := by
  cases value with
  | scalar own x => by_cases h : own.bytes = format.bytes <;> simp [fit, toScalar, h]; grind
  | bits n => cases format <;> simp [fit, toScalar, Format.integer, Format.bytes, IntType.read]
  | _ => simp [fit, toScalar]

theorem same_cell_of_overlap {i j size : Nat} (left : i * size < j * size + size) (right : j * size < i * size + size) :
    i = j := by
  rw [← Nat.succ_mul] at left right
  have := Nat.lt_of_mul_lt_mul_right left; have := Nat.lt_of_mul_lt_mul_right right; omega

theorem Memory.cell_write_same (memory : Memory α) (allocation cell) {value : Value α}
    (less : x ⊑ value.toScalar arith format) :
    Encodes arith format
      ((memory.write allocation (cell * format.bytes) format.bytes value).cell allocation format cell) x := by
  refine ⟨value.fit format.bytes, List.map_congr_left fun position member => ?_, by rwa [Value.toScalar_fit]⟩
  simp [Memory.write, List.mem_range.1 member]

theorem Memory.cell_write_other (memory : Memory α) {allocation other cell otherCell} {otherFormat : Format}
    (value : Value α) (differ : other = allocation → otherFormat = format ∧ otherCell ≠ cell) :
    (memory.write allocation (cell * format.bytes) format.bytes value).cell other otherFormat otherCell =
      memory.cell other otherFormat otherCell := by
  refine List.map_congr_left fun position member => if_neg fun ⟨same, low, high⟩ => ?_
  obtain ⟨rfl, distinct⟩ := differ same
  have := List.mem_range.1 member
  exact distinct (same_cell_of_overlap (i := otherCell) (j := cell) (size := otherFormat.bytes) (by omega) (by omega))

end Kernlark
