import Kernlark.Logic.Invariant

/-!
# Waits

What the waits so far have offered, and why they cannot deadlock.
-/
namespace Kernlark.Script
variable {α : Type} (script : Script α)

structure Waited (clocks : ThreadId → Clock Nat) (offers : ThreadId → Nat → List (Value α)) (done : Done α) : Prop where
  offered : ∀ id event sync, done id event → event.kind = .wait sync → ∃ turn : Nat, event.clock.turn = turn ∧
    turn < (clocks id).turn ∧
    ∀ slot, event.offers slot ⊑ ((offers id (turn + 1)).getD slot .undefined).toScalar script.arith event.format
  fresh : ∀ id, (clocks id).turn = 0 → (clocks id).phase = 0
  /-- Each turn was taken by an event, and the last one set the phase. -/
  history : ∀ id, ∀ turn < (clocks id).turn, ∃ event sync, done id event ∧ event.kind = .wait sync ∧
    event.clock.turn = turn ∧
    let phase := event.clock.phase + if sync = .block then 1 else 0
    phase ≤ (clocks id).phase ∧ (turn + 1 = (clocks id).turn → phase = (clocks id).phase)

variable {script} {clocks : ThreadId → Clock Nat} {offers : ThreadId → Nat → List (Value α)} {done : Done α}
  {id : ThreadId} {event : Event α}

theorem Waited.other (waited : script.Waited clocks offers done) (other : ∀ sync, event.kind ≠ .wait sync) :
    script.Waited clocks offers (done.add id event) where
  offered u e sync h waits := waited.offered u e sync (h.resolve_right (by grind)) waits
  fresh := waited.fresh
  history u turn less := (waited.history u turn less).imp fun _ => .imp fun _ h => ⟨.inl h.1, h.2⟩

theorem Waited.access (waited : script.Waited clocks offers done) {kind} (access : event.kind = .access kind) :
    script.Waited clocks offers (done.add id event) := waited.other (by simp [access])

theorem Waited.wait (waited : script.Waited clocks offers done) {sync} {offer : List (Value α)}
    (kind : event.kind = .wait sync) (clock : event.clock = (clocks id).ints)
    (less : ∀ slot, event.offers slot ⊑ (offer.getD slot .undefined).toScalar script.arith event.format) :
    script.Waited (replaceAt clocks id ((clocks id).after sync))
      (fun u turn => if u = id ∧ turn = (clocks id).turn + 1 then offer else offers u turn) (done.add id event) where
  offered u e s := by
    rintro (h | ⟨rfl, rfl⟩) waits
    · obtain ⟨turn, _⟩ := waited.offered u e s h waits
      exact ⟨turn, by simp only [replaceAt, Clock.after]; grind⟩
    · exact ⟨(clocks u).turn, by simpa [replaceAt, Clock.after, clock] using less⟩
  fresh u := by have := waited.fresh u; simp only [replaceAt, Clock.after]; grind
  history u turn less := by
    by_cases old : turn < (clocks u).turn
    · obtain ⟨e, s, h, _⟩ := waited.history u turn old
      exact ⟨e, s, .inl h, by simp only [replaceAt, Clock.after]; grind⟩
    · simp only [replaceAt, Clock.after] at less ⊢
      exact ⟨event, sync, .inr ⟨by grind, rfl⟩, by grind⟩

/-- The lanes of a warp take the same turns, so one that is behind in turns is not ahead in phases. -/
theorem Waited.phase_le (waited : script.Waited clocks offers done) (sound : script.Sound)
    (occurred : ∀ id event, done id event → script.Occurs id event) {u v} (same : script.launch.sameWarp u v)
    (behind : (clocks u).turn ≤ (clocks v).turn) : (clocks u).phase ≤ (clocks v).phase := by
  cases last : (clocks u).turn with
  | zero => have := waited.fresh u last; omega
  | succ turn =>
    obtain ⟨a, s, doneA, waitsA, _⟩ := waited.history u turn (by omega)
    obtain ⟨b, t, doneB, waitsB, _⟩ := waited.history v turn (by omega)
    have := (sound.converges u a s v b t (occurred _ _ doneA) (occurred _ _ doneB) waitsA waitsB).2 same
    grind

/-- There is no deadlock, since a thread that is furthest behind can always move. -/
theorem exists_ready {machine : Machine α} {state : State α} (running : machine.running state id)
    (inStep : ∀ u v, machine.launch.sameWarp u v → (state.threads u).clock.turn ≤ (state.threads v).clock.turn →
      (state.threads u).clock.phase ≤ (state.threads v).clock.phase) : ∃ id, machine.ready state id := by
  refine Classical.byContradiction fun stuck => ?_
  suffices ∀ phase turn id, machine.running state id → (state.threads id).clock.phase ≤ phase →
    (state.threads id).clock.turn = turn → False from this _ _ id running (Nat.le_refl _) rfl
  intro phase
  induction phase using Nat.strongRecOn with | ind phase byPhase => ?_
  intro turn
  induction turn using Nat.strongRecOn with | ind turn byTurn => ?_
  refine fun id running _ _ => stuck ⟨id, running, fun other running => ⟨fun _ => ?_, fun same => ?_⟩⟩
  · exact Nat.le_of_not_lt fun _ => byPhase _ (by omega) _ other running (Nat.le_refl _) rfl
  · have := inStep other id same
    exact Nat.le_of_not_lt fun _ => byTurn _ (by omega) other running (by omega) rfl

end Kernlark.Script
