import Kernlark.Check.Equivalence
import Kernlark.Check.Float32.Rewrite
import Kernlark.Math.Float32

/-! # Stage 3 in float32: from the dataflow equations to the theorem -/
noncomputable section
namespace Kernlark.Single
open Kernlark.Equivalence Setting
variable {claim : Claim} {setting : Setting}

/-- The claim covers the task, and every equation is a definition or one of the `results`. -/
def complete (results : List (Lemma claim setting)) : Bool :=
  setting.task.usesOnly claim.allows && (List.range setting.equations.length).all fun position =>
    setting.defines position || results.any fun result => sameEquation result.equation (setting.equation position)

theorem proves_of_defines {position : Nat} (definition : setting.defines position) :
    Proves claim setting (setting.equation position) := by
  intro α arith arrays models env length facts
  simp only [defines] at definition
  split at definition <;> try cases definition
  rename_i array indices left
  obtain ⟨own, definition⟩ := Bool.and_eq_true_iff.1 definition
  rw [left, Term.eval, models.unfold array (setting.kernelTerm array) (by simp [term?, own]), kernelTerm]
  split at definition <;> rename_i kind <;> simp only [kind] <;>
    simp only [Bool.or_eq_true, Bool.and_eq_true, Nat.beq_eq, Ix.allSame_iff, reduceCtorEq] at definition
  · obtain ⟨rfl, rfl⟩ := definition
    simp [← length]
  obtain ⟨rfl, rfl⟩ | ⟨⟨⟨rfl, variables⟩, rfl⟩, counting⟩ := definition
  · simp [← length]
  have nonneg := Index.check_sound counting env facts
  obtain rfl | ⟨outer, i, rfl⟩ := env.eq_nil_or_concat
  · simp [variables] at length
  have depth := length.trans variables
  simp only [List.concat_eq_append, List.length_append, List.length_singleton, Nat.succ.injEq] at depth nonneg ⊢
  simp [← depth] at nonneg
  simp [← depth, Term.eval_instantiate, show ¬ i + 1 ≤ 0 by omega]

theorem exists_model {α : Type} {arith : Arithmetic α} {inputs : Inputs α} (laws : Lawful claim arith)
    (finite : ∀ buffer cell, IsFinite claim arith (inputs buffer cell))
    (ieee : claim.grade = .bitExact → IsIeee claim arith inputs) :
    ∃ arrays : Arrays α, Models arith claim setting arrays ∧ ∀ array < setting.firstKernelArray,
      arrays array = referenceArrays arith inputs setting.task.inputCount setting.task.reference array := by
  obtain ⟨arrays, given, solved⟩ := exists_solution arith
    (referenceArrays arith inputs setting.task.inputCount setting.task.reference) setting.firstKernelArray
    setting.kernelTerm
  have read (array) (input : array < setting.task.inputCount) (indices) :
      ∃ cell, arrays array indices = some (inputs array cell) := by
    rw [given _ (Nat.lt_add_right _ input), referenceArrays, define_below _ input]
    exact ⟨_, if_pos input⟩
  refine ⟨arrays, ⟨laws, fun array term found indices => ?_,
    fun array input indices => (read array input indices).elim fun _ value => ⟨_, value, finite ..⟩,
    fun exact => ⟨inputs, ieee exact, read⟩⟩, given⟩
  simp only [term?, Bool.cond_eq_ite, Nat.ble_eq, Nat.blt_eq] at found
  split at found
  · cases found; exact solved _ ‹_› _
  obtain ⟨late, found⟩ := Option.ite_none_left_eq_some.1 found
  obtain ⟨found, below⟩ := Option.filter_eq_some_iff.1 found
  obtain ⟨k, rfl⟩ := Nat.exists_eq_add_of_le (Nat.le_of_not_lt late)
  rw [given _ (by omega), eval_readsBelow _ (fun array _ => given array (by omega)) below]
  exact define_unfold _ (by simpa using found) below indices

theorem correct (claim : Claim) (setting : Setting) (reduction : setting.task.ReducesTo setting.equations)
    (results : List (Lemma claim setting)) (checked : complete results = true) :
    setting.task.CorrectInFloat32 claim := by
  simp only [complete, Bool.and_eq_true, List.all_eq_true, List.mem_range, Bool.or_eq_true, List.any_eq_true]
    at checked
  refine correct_of_lawful checked.1 fun α arith inputs laws finite ieee => reduction _ _ laws.exact ?_
  obtain ⟨arrays, models, given⟩ := exists_model (setting := setting) laws finite ieee
  refine ⟨arrays, given, fun equation member env length facts => ?_⟩
  suffices proved : Proves claim setting equation from proved α arith arrays models env length facts ▸ refines_refl _
  obtain ⟨position, inList, rfl⟩ := List.getElem_of_mem member
  rw [show setting.equations[position] = setting.equation position by simp [equation, List.entry_eq, inList]]
  obtain definition | ⟨⟨⟨_, _, _, _⟩, proof⟩, _, same⟩ := checked.2 position inList
  · exact proves_of_defines definition
  · simp only [sameEquation, Bool.and_eq_true, Nat.beq_eq, decide_eq_true_eq, Term.same_iff] at same
    obtain ⟨⟨⟨rfl, rfl⟩, rfl⟩, rfl⟩ := same
    exact proof

end Kernlark.Single
