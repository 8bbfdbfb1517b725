import Kernlark.Check.Equivalence.Refutation
import Kernlark.Check.Equivalence.Rewrite
import Kernlark.Logic.Reduction
import Kernlark.Math.Laws

/-!
# Stage 3: from the dataflow equations to the theorem

The kernel's arrays are taken to be the least solution of their own equations, so those hold by
construction. Each other equation, a result, needs a derivation.
-/
noncomputable section
namespace Kernlark.Equivalence.Setting
variable (setting : Setting)

/-- The equation at this position is the definition of the array that its left side reads, or half of it. -/
def defines (position : Nat) : Bool :=
  let ⟨variables, facts, left, _⟩ := setting.equation position
  match left with
  | .read array indices =>
    setting.firstKernelArray.ble array &&
      match setting.definition array with
      | .missing | .ghost _ => false
      | .plain own => own.beq position && Ix.allSame indices (Ix.vars 0 variables)
      | .carried first next counting =>
        let depth := (setting.equation first).variables
        first.beq position && Ix.allSame indices (Ix.vars 0 depth ++ [.num 0])
          || next.beq position && variables.beq depth.succ
            && Ix.allSame indices (Ix.vars 0 depth ++ [.add (.var depth) (.num 1)])
            && Index.check ⟨facts, .le (.num 0) (.var depth)⟩ counting
  | _ => false

def sameEquation (a b : Equation) : Bool :=
  a.variables.beq b.variables && a.facts = b.facts && a.left.same b.left && a.right.same b.right

/-- The readings are close, and every equation is a definition or one of the `results`. -/
def complete (results : List setting.Lemma) : Bool :=
  setting.readings.all Reading.close
    && Format.f32.read setting.readings 0 = .number 0 && Format.f32.read setting.readings 0x3F800000 = .number 1
    && (List.range setting.equations.length).all fun position =>
      setting.defines position || results.any fun result => sameEquation result.equation (setting.equation position)

variable {setting}

theorem proves_of_defines {position : Nat} (definition : setting.defines position) :
    setting.Proves (setting.equation position) := by
  intro K _ arrays models env length facts
  simp only [defines] at definition
  split at definition <;> try cases definition
  rename_i array indices left
  obtain ⟨own, definition⟩ := Bool.and_eq_true_iff.1 definition
  rw [left, Term.exact_read, models.unfold array (setting.kernelTerm array) (by simp [term?, own]), kernelTerm]
  split at definition <;> rename_i kind <;> simp only [kind] <;>
    simp only [Bool.or_eq_true, Bool.and_eq_true, Nat.beq_eq, Ix.allSame_iff, reduceCtorEq] at definition
  · obtain ⟨rfl, rfl⟩ := definition
    simp [← length, refines_refl]
  obtain ⟨rfl, rfl⟩ | ⟨⟨⟨rfl, variables⟩, rfl⟩, counting⟩ := definition
  · simp [← length, refines_refl]
  have nonneg := Index.check_sound counting env facts
  obtain rfl | ⟨outer, i, rfl⟩ := env.eq_nil_or_concat
  · simp [variables] at length
  have depth := length.trans variables
  simp only [List.concat_eq_append, List.length_append, List.length_singleton, Nat.succ.injEq] at depth nonneg ⊢
  simp [← depth] at nonneg
  simp [← depth, Term.eval_instantiate, show ¬ i + 1 ≤ 0 by omega, refines_refl]

theorem exists_model {K : Type} [ExpField K] {inputs : Inputs K} (inRange : setting.task.InRange inputs)
    (zero : Format.f32.read setting.readings 0 = .number 0)
    (one : Format.f32.read setting.readings 0x3F800000 = .number 1) :
    ∃ arrays : Arrays (Extended K), setting.Models arrays ∧ ∀ array < setting.firstKernelArray,
      arrays array = referenceArrays (exact K setting.readings) (fun buffer cell => .finite (inputs buffer cell))
        setting.task.inputCount setting.task.reference array := by
  obtain ⟨arrays, given, solved⟩ := exists_solution setting.readings
    (referenceArrays (exact K setting.readings) (fun buffer cell => .finite (inputs buffer cell))
      setting.task.inputCount setting.task.reference) setting.firstKernelArray setting.kernelTerm
  refine ⟨arrays, ⟨zero, one, fun array term found indices => ?_, fun array input indices => ?_,
    fun array input distinct a b _ _ _ => ?_⟩, given⟩
  · simp only [term?, Bool.cond_eq_ite, Nat.ble_eq, Nat.blt_eq] at found
    split at found
    · cases found; exact solved _ ‹_› _
    obtain ⟨late, found⟩ := Option.ite_none_left_eq_some.1 found
    obtain ⟨found, below⟩ := Option.filter_eq_some_iff.1 found
    obtain ⟨k, rfl⟩ := Nat.exists_eq_add_of_le (Nat.le_of_not_lt late)
    rw [given _ (by omega), eval_readsBelow _ (fun array _ => given array (by omega)) below]
    exact define_unfold _ (by simpa using found) below indices
  · rw [given _ (Nat.lt_add_right _ input), referenceArrays, define_below _ input]
    exact ⟨_, if_pos input, (inRange array input).1 _⟩
  · rw [given _ (Nat.lt_add_right _ input), referenceArrays, define_below _ input]
    simpa [input] using (inRange array input).2 distinct b.toNat (by omega) a.toNat (by omega)

theorem correct (setting : Setting) (reduction : setting.task.ReducesTo setting.equations)
    (results : List setting.Lemma) (checked : setting.complete results = true) :
    setting.task.Correct setting.readings := by
  simp only [complete, Bool.and_eq_true, List.all_eq_true, decide_eq_true_eq, List.mem_range, Bool.or_eq_true,
    List.any_eq_true] at checked
  obtain ⟨⟨⟨close, zero⟩, one⟩, each⟩ := checked
  refine ⟨close, fun K _ inputs inRange => reduction _ _ (exact_laws zero) ?_⟩
  obtain ⟨arrays, models, given⟩ := exists_model inRange zero one
  refine ⟨arrays, given, fun equation member => ?_⟩
  obtain ⟨position, inList, rfl⟩ := List.getElem_of_mem member
  rw [show setting.equations[position] = setting.equation position by simp [equation, List.entry_eq, inList]]
  obtain definition | ⟨⟨⟨_, _, _, _⟩, proof⟩, _, same⟩ := each position inList
  · exact proves_of_defines definition K arrays models
  · simp only [sameEquation, Bool.and_eq_true, Nat.beq_eq, decide_eq_true_eq, Term.same_iff] at same
    obtain ⟨⟨⟨rfl, rfl⟩, rfl⟩, rfl⟩ := same
    exact proof K arrays models

end Kernlark.Equivalence.Setting
