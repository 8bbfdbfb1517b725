import Kernlark.Check.Segments.Sound.Lookup

/-! # Atomics at an address that data chooses -/
namespace Kernlark
variable {α : Type} {arith : Arithmetic α} [laws : arith.Exact] {arrays : Arrays α} {env : List Int} {scope : Scope}
  {setting : Setting} {id : ThreadId} {last : SymThread} {thread : Thread α} {lookup : Lookup} {mark : Mark} {n : Nat}

omit laws in
/-- A thread takes one turn of a loop, and goes through the others without moving. -/
theorem Leads.among_idle {world : World α} {post} {turn : Nat → List (Event α)} {count : Nat} (less : n < count)
    (idle : ∀ i < count, i ≠ n → ∀ t, t = thread ∨ post t → Leads world id t (turn i) (· = t))
    (leads : Leads world id thread (turn n) post) :
    Leads world id thread ((List.range count).flatMap turn) post := by
  let state (i : Nat) (t : Thread α) : Prop := if i ≤ n then t = thread else post t
  refine (Leads.turns (state := state) (by simp [state]) count fun i inside t now => ?_).imp fun t h => ?_
  · by_cases own : i = n
    · subst own; simp only [state, Nat.le_refl, if_true] at now
      exact now ▸ leads.imp fun _ h => by simpa [state, Nat.not_succ_le_self] using h
    · exact (idle i inside own t (by grind)).imp fun _ same => by grind
  · simpa [state, Nat.not_le.2 less] using h

variable (length : env.length = scope.variables)
  (isNumber : arrays lookup.array (lookup.indices.map (Ix.eval env)) = some (arith.ofInt n))
include length isNumber

theorem Lookup.eval_guard (i : Nat) :
    (Test.compare .eq (.ofIndex (.var scope.variables))
      (.read lookup.array (lookup.indices.map (Ix.outer scope.variables)))).eval arith arrays (env ++ [(i : Int)]) =
      some (decide (i = n)) := by
  simp [← length, Test.eval, Term.eval, Function.comp_def, isNumber, Arithmetic.test, laws.compare, Comparison.onInts,
    Int.natCast_inj]

theorem Lookup.guard_describes {register other} :
    (lookup.guard scope.variables register other last).Describes arith arrays (env ++ [(n : Int)]) thread ↔
      last.Describes arith arrays (env ++ [(n : Int)]) thread := by
  have each (r) : ((lookup.guard scope.variables register other last).registers.get r).Describes arith arrays
      (env ++ [(n : Int)]) (thread.registers r) ↔
      (last.registers.get r).Describes arith arrays (env ++ [(n : Int)]) (thread.registers r) := by
    simp only [guard, Registers.get_cons]; split
    · subst r; simp [Sym.Describes, eval_guard length isNumber]
    · rfl
  exact ⟨fun h => ⟨h.pc, h.clock, fun r => (each r).1 (h.registers r)⟩,
    fun h => ⟨h.pc, h.clock, fun r => (each r).2 (h.registers r)⟩⟩

variable (has : scope.Has env) (met : Met arith arrays (lookup.atomicDuties setting scope last mark))
include has met

theorem Lookup.atomic_sound (less : n < lookup.count) (located : id.env <+: env) (time)
    (describes : last.Describes arith arrays (env ++ [(n : Int)]) thread) :
    Leads (setting.world arith) id thread [mark.event arith arrays (env ++ [(n : Int)]) time]
      (SymThread.Describes arith arrays (env ++ [(n : Int)]) { last with pc := last.pc + 1 }) := by
  unfold atomicDuties at met; dsimp only at met; split at met
  case h_2 => simp at met
  next effect fetched =>
  refine (mark.execute_sound (has.enter (by simpa using less)) (located.trans (List.prefix_append ..))
    ((guard_describes length isNumber).2 describes) time met).imp fun _ h => ?_
  simp only [Mark.execute, runEffect, effect, guard, fetched] at h
  exact (guard_describes length isNumber).1 h

theorem Lookup.other_atomic {i : Nat} (less : i < lookup.count) (differs : i ≠ n) (time) :
    (mark.event arith arrays (env ++ [(i : Int)]) time).kind = .access .atomic ∧
      (mark.event arith arrays (env ++ [(i : Int)]) time).value ⊑ arith.unit setting.launch.reduction := by
  unfold atomicDuties at met; dsimp only at met; split at met
  case h_2 => simp at met
  next effect fetched =>
  simp only [Mark.execute, runEffect, effect, guard, fetched, met_append, met_equation] at met
  have inner := has.enter (count := .num lookup.count) (i := i) (by simpa using less)
  have named := met.2.1 _ inner.length inner.facts
  simp only [SymThread.value, Operand.symbolic, Registers.get_cons, if_true, Sym.toTerm, Test.eval_select,
    eval_guard length isNumber, differs, Term.eval, ← inner.length, Ix.eval_vars_self] at named
  simpa [Mark.event, effect, Term.eval, Arithmetic.unit] using named

theorem Lookup.idle_sound {point : Point} (idle : Met arith arrays (lookup.idleDuties setting scope mark point))
    (pc : thread.pc = point.pc) (clock : thread.clock.ints = point.clock.map (Ix.eval env))
    {i : Nat} (less : i < lookup.count) (differs : i ≠ n) (time) :
    Leads (setting.world arith) id thread [mark.event arith arrays (env ++ [(i : Int)]) time] (· = thread) := by
  simp only [idleDuties, met_append, met_unless, met_claim, decide_eq_true_eq] at idle
  have same := Cond.sameClock_sound
    (idle.2 _ (has.enter (count := .num lookup.count) (i := i) (by simpa using less)).facts)
  obtain ⟨atomic, nothing⟩ := other_atomic length isNumber has met less differs time
  refine fun _ after => .of_move (.idle (pc ▸ idle.1) ?_ atomic nothing (after _ rfl))
  rw [Mark.clock_event, ← same, clock]; simp [Clock.map, ← length]

end Kernlark
