import Kernlark.Check.Segments.Sound.Steps
import Kernlark.Logic.Cells

/-! # Branches on data that store -/
namespace Kernlark
variable {α : Type} {arith : Arithmetic α} {arrays : Arrays α} {env : List Int} {setting : Setting} {scope : Scope}
  {id : ThreadId} {symbolic : SymThread} {thread : Thread α} (has : scope.Has env)
include has

theorem SymThread.join_sound {test : Test} {a b : SymThread} {live} (side : Bool)
    (met : Met arith arrays (a.join scope test b live).2) (settled : test.eval arith arrays env ⊑ some side)
    (describes : (if side then a else b).Describes arith arrays env thread) :
    (a.join scope test b live).1.Describes arith arrays env thread := by
  simp only [join, met_append, met_unless, met_claim, beq_iff_eq] at met ⊢
  cases side
  · exact ⟨describes.pc.trans met.1.symm, describes.clock.trans (Cond.sameClock_sound (met.2 env has.facts)),
      mergeRegisters_sound live false settled describes.registers⟩
  · exact ⟨describes.pc, describes.clock, mergeRegisters_sound live true settled describes.registers⟩

variable (located : id.env <+: env) [arith.Exact]
include located

theorem runQuietly_sound (steps : List Quiet) (describes : symbolic.Describes arith arrays env thread)
    (met : Met arith arrays (runQuietly setting scope symbolic steps).2) :
    Leads (setting.world arith) id thread []
      ((runQuietly setting scope symbolic steps).1.Describes arith arrays env) := by
  induction steps generalizing symbolic thread with
  | nil => exact .now describes
  | cons step rest ih =>
    simp only [runQuietly, met_append] at met ⊢
    exact (step.execute_sound has located describes met.1).andThen fun _ h => ih h met.2

/-- `claimed` names the value that the arms leave. `skipped` are the loads of arms that were not taken. -/
theorem Arms.execute_sound (target : Target) (arms : Arms) (time last) {skipped : List (Event α)}
    (loads : ∀ event ∈ skipped, event.kind.binding = false) (describes : symbolic.Describes arith arrays env thread)
    (met : Met arith arrays (arms.execute setting scope target symbolic).2.2)
    (claimed : ∀ value, (arms.execute setting scope target symbolic).2.1.Describes arith arrays env value →
      arrays target.array env ⊑ value.toScalar arith (setting.format target.region)) :
    Leads (setting.world arith) id thread
      (arms.outline.events arith arrays env time ++ (skipped ++ target.outline.events arith arrays env last))
      ((arms.execute setting scope target symbolic).1.Describes arith arrays env) := by
  induction arms generalizing symbolic thread time skipped with
  | quiet step rest ih =>
    simp only [execute, met_append] at met claimed ⊢
    exact (step.execute_sound has located describes met.1).andThen fun _ h => ih time loads h met.2 claimed
  | load mark rest ih =>
    simp only [execute, met_append, met_unless] at met claimed ⊢
    simp only [outline, met.1.1, if_true, Outline.events, List.append_assoc]
    exact (mark.execute_sound has located describes time met.1.2).andThen fun _ h => ih _ loads h met.2 claimed
  | fork a b live ihA ihB =>
    revert met claimed; unfold execute; rw [List.entry_eq]; split
    case h_2 => simp
    next fetched =>
    simp only [met_append]
    intro met claimed
    simp only [outline, Outline.events, List.append_assoc]
    refine .branch located describes fetched fun taken after settled h => ?_
    cases taken
    · refine .passing (a.events_binding _ _) <| (ihB _ loads h met.2 fun value stored => ?_).imp
        fun _ h => SymThread.join_sound has false met.1.1 settled h
      exact claimed value ⟨fun h => (by cases settled _ h), fun _ => stored⟩
    · rw [← List.append_assoc _ skipped]
      refine (ihA _ (List.forall_mem_append.2 ⟨b.events_binding _ _, loads⟩) h met.1.2 fun value stored => ?_).imp
        fun _ h => SymThread.join_sound has true met.1.1 settled h
      exact claimed value ⟨fun _ => stored, fun h => by cases settled _ h⟩
  | store steps =>
    revert met claimed; unfold execute; rw [List.entry_eq]; split
    case h_2 => simp
    next address a fetched =>
    simp only [met_append, met_claim, met_unless, List.entry_eq, beq_iff_eq, outline, Outline.events, List.nil_append]
    intro ⟨⟨⟨tile, clock⟩, points⟩, late⟩ claimed
    obtain ⟨span, resolves, _, _, is⟩ := Address.duties_sound has located describes points
    have clock := (describes.clock.trans (Cond.sameClock_sound (clock env has.facts))).symm
    refine .passing (more := skipped) loads (.passing ?_ fun rest after => ?_)
    · cases target.old <;> simp [Outline.events, Mark.event, EventKind.binding]
    exact .of_move <| .store (after := { thread with pc := symbolic.pc + 1 })
      (by simp [Thread.action, Setting.world, describes.pc, fetched, resolves])
      (is _ _ rfl clock rfl rfl (by simp [Launch.tile, tile]))
      (claimed _ (Operand.symbolic_sound located describes.registers a))
      (runQuietly_sound has located steps (symbolic := { symbolic with pc := symbolic.pc + 1 })
        (thread := { thread with pc := symbolic.pc + 1 }) ⟨rfl, describes.clock, describes.registers⟩ late rest after)
  | keep steps =>
    revert met claimed; unfold execute; split
    case h_2 => simp
    next source old =>
    simp only [met_append, met_claim, met_unless, decide_eq_true_eq, Target.outline, old, outline, Outline.events,
      List.nil_append]
    intro ⟨⟨⟨running, clock⟩, bounds⟩, late⟩ claimed
    refine .passing (more := skipped) loads fun rest after => ?_
    have clock := (describes.clock.trans (Cond.sameClock_sound (clock env has.facts))).symm
    obtain ⟨low, high⟩ := (Cond.eval_inRange ..).1 (bounds env has.facts)
    obtain ⟨cell, whole⟩ := Int.eq_ofNat_of_zero_le
      (Int.nonneg_of_mul_nonneg_left low (Int.natCast_pos.2 (Format.bytes_pos _)))
    simp only [Ix.eval_mul, Ix.eval_num, whole] at high
    have inside : cell * (setting.format target.region).bytes < setting.launch.sizeOf setting.buffers target.region :=
      mod_cast high
    have running : thread.pc < setting.launch.code.length := describes.pc ▸ running
    have less := claimed (.ofScalar arith (setting.format target.region)
      ((source.term target.cell).eval arith arrays env)) (by simp [Sym.Describes, Refines.refl])
    rw [Value.toScalar_ofScalar] at less
    refine Follows.of_move (world := setting.world arith) ?_
    exact .keep cell running clock rfl whole inside clock rfl rfl whole less
      (runQuietly_sound has located steps describes late rest after)

end Kernlark
