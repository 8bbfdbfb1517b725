import Kernlark.Trusted.Machine
import Kernlark.Trusted.Tensor

/-!
# The host program

The launches and PyTorch operations of one `forward`, in order, over a fixed list of buffers.
-/
namespace Kernlark
open Classical

structure Buffer where
  format : Format
  cells : Nat
  /-- The cells of an input in an integer format range from `least` to `least + spread`. -/
  (least spread : Nat)
  /-- No two cells of such an input are equal. -/
  distinct : Bool
  deriving Inhabited

def Buffer.bytes (buffer : Buffer) : Nat := buffer.cells * buffer.format.bytes

inductive Step
  | launch (launch : Launch)
  /-- A PyTorch operation. Each cell of `buffer` whose number satisfies `mask` becomes `term` at that
  number. The term's arrays are the buffers, as they were before the step. -/
  | compute (buffer : Nat) (mask : Cond) (term : Term)

variable {α : Type} (arith : Arithmetic α) (buffers : List Buffer)

/-- The buffers as arrays of scalars. A cell that is out of range or uninitialised is undefined. -/
noncomputable def Memory.arrays (memory : Memory α) : Arrays α := fun number indices =>
  let ⟨format, cells, _, _, _⟩ := buffers.getD number default
  let cell := indices.getD 0 0
  if 0 ≤ cell ∧ cell < cells then
    (Value.ofBytes (memory.read (.global number) (cell.toNat * format.bytes) format.bytes)).toScalar
      arith format
  else none

/-- Stores `value cell` in each cell of a buffer that satisfies `mask`. -/
def Memory.fill (memory : Memory α) (number : Nat) (mask : Nat → Bool) (value : Nat → Option α) :
    Memory α := fun allocation offset =>
  let ⟨format, cells, _, _, _⟩ := buffers.getD number default
  let cell := offset / format.bytes
  if allocation = .global number ∧ cell < cells ∧ mask cell
  then .part (.ofScalar arith format (value cell)) format.bytes (offset % format.bytes)
  else memory allocation offset

/-- The first `count` buffers hold the inputs. The others start uninitialised. -/
def Memory.initial (inputs : Inputs α) : (count : Nat) → Memory α
  | 0 => fun _ _ => .uninitialized
  | count + 1 => (initial inputs count).fill arith buffers count (fun _ => true) (some <| inputs count ·)

/-- Under every schedule the steps end, with no fault, in a memory that satisfies `post`. -/
def Runs (post : Memory α → Prop) : List Step → Memory α → Prop
  | [], memory => post memory
  | .launch launch :: rest, memory =>
    launch.valid ∧
      Machine.Finishes ⟨arith, launch, buffers.map (·.bytes)⟩ (Runs post rest) (.start memory)
  | .compute buffer mask term :: rest, memory =>
    Runs post rest <| memory.fill arith buffers buffer (fun cell => mask.eval [cell])
      fun cell => term.eval arith (memory.arrays arith buffers) [cell]

/-- For each `i < count`, cell `cell(i)` of `buffer` must end as `expected(i)`, a term over the
reference's arrays. There is a result for each output, and for each buffer of the caller. -/
structure Result where
  count : Nat
  buffer : Nat
  cell : Ix
  expected : Term

structure Task where
  buffers : List Buffer
  /-- How many of the buffers, from the first, hold inputs and parameters. -/
  inputCount : Nat
  steps : List Step
  /-- The reference's operations. Operation `k` defines array `inputCount + k`. -/
  reference : List Term
  results : List Result

def Task.CorrectOn (task : Task) (inputs : Inputs α) : Prop :=
  let reference := referenceArrays arith inputs task.inputCount task.reference
  let agrees (memory : Memory α) := ∀ result ∈ task.results, ∀ i : Nat, i < result.count →
    result.expected.eval arith reference [i] ⊑
      memory.arrays arith task.buffers result.buffer [result.cell.eval [i]]
  Runs arith task.buffers agrees task.steps (.initial arith task.buffers inputs task.inputCount)

end Kernlark
