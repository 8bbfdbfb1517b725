import Kernlark.Check.Segments.Sound.Arms
import Kernlark.Check.Segments.Sound.Contraction
import Kernlark.Check.Segments.Sound.Scatter

/-!
# Stage 1 is sound

If a plan's duties are met, each thread goes through the events of the plan's outline.
-/
namespace Kernlark
variable {α : Type} {arith : Arithmetic α} {arrays : Arrays α} {setting : Setting} {id : ThreadId}

variable (arith arrays setting id) in
def Segment.Sound (segment : Segment) : Prop :=
  ∀ {scope : Scope} {symbolic : SymThread} {env thread} (time), scope.Has env → id.env <+: env →
    symbolic.Describes arith arrays env thread → Met arith arrays (segment.execute setting scope symbolic).2 →
    Leads (setting.world arith) id thread ((segment.outline env.length).events arith arrays env time)
      ((segment.execute setting scope symbolic).1.Describes arith arrays env)

namespace Segment
variable {a b : Segment} (first : a.Sound arith arrays setting id) (second : b.Sound arith arrays setting id)
include first second

theorem split_sound (condition live) : (split condition a b live).Sound arith arrays setting id := by
  intro scope symbolic env thread time has located describes met
  simp only [execute, met_append, met_unless, beq_iff_eq] at met ⊢
  cases holds : condition.eval env <;>
    simp only [outline, Outline.events, Cond.eval_not, holds, Bool.not_true, Bool.not_false, Bool.false_eq_true,
      if_true, if_false, List.nil_append, List.append_nil]
  · refine (second _ (has.assume (fact := condition.not) (by simp [holds])) located describes met.2).imp fun _ h => ?_
    exact ⟨h.pc.trans met.1.1.symm, by simpa [Cond.chooseClock_sound, holds] using h.clock,
      mergeRegisters_sound live false (by simp [Test.eval, holds]) h.registers⟩
  · refine (first _ (has.assume holds) located describes met.1.2).imp fun _ h => ?_
    exact ⟨h.pc, by simpa [Cond.chooseClock_sound, holds] using h.clock,
      mergeRegisters_sound live true (by simp [Test.eval, holds]) h.registers⟩

theorem fork_sound (live) : (fork a b live).Sound arith arrays setting id := by
  intro scope symbolic env thread time has located describes
  unfold execute; rw [List.entry_eq]; split
  case h_2 => simp
  next p sense target fetched =>
  simp only [met_append, met_unless, Bool.and_eq_true]
  intro ⟨⟨⟨⟨loadsA, loadsB⟩, joins⟩, metA⟩, metB⟩
  refine .branch located describes fetched fun taken after settled h => ?_
  cases taken
  · exact .passing (events_of_onlyLoads loadsA) <|
      (second _ has located h metB).imp fun _ h => SymThread.join_sound has false joins settled h
  · exact (first _ has located h metA).andThen fun _ h =>
      .skipping (events_of_onlyLoads loadsB) (SymThread.join_sound has true joins settled h)

theorem loop_sound (count bound head latch) : (loop count bound head latch a b).Sound arith arrays setting id := by
  intro ⟨variables, facts⟩ symbolic env thread time has located describes met
  obtain rfl : env.length = variables := has.length
  simp only [execute, met_append, met_claim] at met ⊢
  obtain ⟨⟨⟨⟨⟨limits, entry⟩, metBody⟩, atLatch⟩, metBack⟩, atHead⟩ := met
  have limits := limits env has.facts
  simp only [Cond.eval_and, Bool.and_eq_true, Cond.eval_le, Ix.eval_num] at limits
  obtain ⟨turns, total⟩ := Int.eq_ofNat_of_zero_le (show 0 ≤ count.eval env by omega)
  let state (i : Nat) (t : Thread α) : Prop :=
    if i < turns then head.toThread.Describes arith arrays (env ++ [(i : Int)]) t
    else latch.toThread.Describes arith arrays (env ++ [(turns : Int) - 1]) t
  simp only [outline, Outline.events, show min (count.eval env).toNat bound = turns by omega]
  refine (Leads.turns (state := state) ?_ turns fun i less t atTurn => ?_).imp fun t h => ?_
  · simpa [state, show 0 < turns by omega, Point.describes_subst] using Point.duties_sound has describes entry
  · have inner : (Scope.enter ⟨env.length, facts⟩ count).Has (env ++ [(i : Int)]) :=
      ⟨by simp [Scope.enter], (allHold_cons ..).2 ⟨by simp [total, less], by simpa [AllHold] using has.facts⟩⟩
    have located := located.trans (List.prefix_append env [(i : Int)])
    have length : env.length + 1 = (env ++ [(i : Int)]).length := by simp
    have another : (Cond.anotherTurn env.length count).eval (env ++ [(i : Int)]) = true ↔ i + 1 < turns := by
      simp [Cond.anotherTurn, total]; omega
    rw [length]
    refine (first _ inner located (by simpa [state, less] using atTurn) metBody).andThen fun t h => ?_
    have latched := Point.duties_sound inner h atLatch
    split
    next again =>
      refine (second _ (inner.assume again) located latched metBack).imp fun t h => ?_
      simpa [state, another.1 again, Point.describes_subst] using Point.duties_sound (inner.assume again) h atHead
    next last =>
      obtain rfl : turns = i + 1 := by have := mt another.2 last; omega
      exact .now (by simpa [state] using latched)
  · simpa [state, Point.describes_subst, total] using h

omit second in
theorem lookup_sound [arith.Exact] (chosen : Lookup) : (lookup chosen a).Sound arith arrays setting id := by
  intro ⟨variables, facts⟩ symbolic env thread time has located describes met
  obtain rfl : env.length = variables := has.length
  simp only [execute, met_append, met_unless] at met ⊢
  obtain ⟨⟨⟨loads, entry⟩, metBody⟩, atExit⟩ := met
  obtain ⟨n, less, isNumber, entered⟩ := Lookup.entry_sound has describes entry
  have inner : (Scope.enter ⟨env.length, facts⟩ (.num chosen.count)).Has (env ++ [(n : Int)]) :=
    ⟨by simp [Scope.enter], (allHold_cons ..).2 ⟨by simp [less], by simpa [AllHold] using has.facts⟩⟩
  have length : env.length + 1 = (env ++ [(n : Int)]).length := by simp
  simp only [outline, Outline.events, Ix.eval_num, Int.toNat_natCast, Nat.min_self]
  refine .one_turn less (fun _ => events_of_onlyLoads loads) ?_
  rw [length]
  refine (first _ inner (located.trans (List.prefix_append ..)) entered metBody).imp fun _ h => ?_
  exact Lookup.result_sound less isNumber h (by simpa [Point.describes_subst] using Point.duties_sound inner h atExit)

omit second in
theorem scatter_sound [arith.Exact] (chosen : Lookup) (m : Mark) :
    (scatter chosen a m).Sound arith arrays setting id := by
  intro scope symbolic env thread time has located describes met
  simp only [execute, met_append, met_unless] at met ⊢
  obtain ⟨⟨⟨⟨⟨⟨loads, entry⟩, metBody⟩, atomic⟩, atExit⟩, before⟩, after⟩ := met
  obtain ⟨n, less, isNumber, entered⟩ := Lookup.entry_sound has describes entry
  have inner := has.enter (count := .num chosen.count) (i := n) (by simpa using less)
  have length : env.length + 1 = (env ++ [(n : Int)]).length := by simp
  simp only [outline, Outline.events, Ix.eval_num, Int.toNat_natCast, Nat.min_self]
  refine .among_idle less (fun i inside differs t place => .passing (events_of_onlyLoads loads) ?_) ?_
  · obtain rfl | ended := place
    · exact Lookup.idle_sound has.length isNumber has atomic before entered.pc
        (by simpa [Lookup.entry, Point.toThread, Point.subst, Clock.map] using entered.clock) inside differs _
    · exact Lookup.idle_sound has.length isNumber has atomic after ended.pc ended.clock inside differs _
  rw [length]
  refine (first _ inner (located.trans (List.prefix_append ..)) (has.length ▸ entered) metBody).andThen fun _ h =>
    (Lookup.atomic_sound has.length isNumber has atomic less located _ h).imp fun _ h => ?_
  have exit := Point.duties_sound inner h atExit
  rw [← has.length] at h exit ⊢
  exact Lookup.result_sound less isNumber h (by simpa [Point.describes_subst] using exit)

omit first second in
theorem sound [arith.Exact] (segment : Segment) : segment.Sound arith arrays setting id := by
  induction segment with
  | split condition _ _ live first second => exact split_sound first second condition live
  | fork _ _ live first second => exact fork_sound first second live
  | loop count bound head latch _ _ first second => exact loop_sound first second count bound head latch
  | lookup chosen _ body => exact lookup_sound body chosen
  | scatter chosen _ m body => exact scatter_sound body chosen m
  | skip => exact fun _ _ _ describes _ => .now describes
  | seq _ _ first second =>
    intro _ _ _ _ _ has located describes met
    simp only [execute, met_append] at met ⊢
    exact (first _ has located describes met.1).andThen fun _ h => second _ has located h met.2
  | quiet step => exact fun _ has located describes => step.execute_sound has located describes
  | mark m => exact fun time has located describes => m.execute_sound has located describes time
  | contract c => exact fun time has located describes => c.execute_sound has located describes time
  | update target arms =>
    intro _ _ env _ time has located describes met
    simp only [execute, met_equation] at met ⊢
    have named := met.1 env has.length has.facts
    simp only [Term.eval, ← has.length, Ix.eval_vars_self] at named
    exact arms.execute_sound has located target time _ (skipped := []) (by simp) describes met.2
      fun _ stored => named.trans (stored.toTerm _)

end Segment
end Kernlark
