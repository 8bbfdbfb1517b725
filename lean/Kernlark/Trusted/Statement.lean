import Kernlark.Trusted.Exact
import Kernlark.Trusted.Host

/-! # The theorem that a `verified` verdict stands for -/
namespace Kernlark

/-- A float lies within the range of its format, and an integer within its buffer's bounds. -/
def Buffer.Admits (buffer : Buffer) {K : Type} [ExpField K] (x : K) : Prop :=
  match buffer.format.integer with
  | some _ => ∃ n : Nat, x = ExpField.ofRat n ∧ buffer.least ≤ n ∧ n ≤ buffer.least + buffer.spread
  | none => -ExpField.ofRat buffer.format.largest ≤ x ∧ x ≤ ExpField.ofRat buffer.format.largest

def Task.InRange (task : Task) {K : Type} [ExpField K] (inputs : Inputs K) : Prop :=
  ∀ number < task.inputCount,
    let buffer := task.buffers.getD number default
    (∀ cell, buffer.Admits (inputs number cell)) ∧
      (buffer.distinct → ∀ b < buffer.cells, ∀ a < b, inputs number a ≠ inputs number b)

/-- The readings are close to their literals. In exact arithmetic, for all finite inputs and under
every schedule, the program ends with no fault and leaves what the reference specifies. -/
def Task.Correct (task : Task) (readings : List Reading) : Prop :=
  (∀ reading ∈ readings, reading.close) ∧
    ∀ (K : Type) [ExpField K] (inputs : Inputs K), task.InRange inputs →
      task.CorrectOn (exact K readings) fun buffer cell => .finite (inputs buffer cell)

end Kernlark
