import Kernlark.Logic.Invariant

/-! # Asynchronous copies: no access meets one that is under way -/
namespace Kernlark.Script
variable {α : Type} (script : Script α)

structure Copied (copies : List Copy) (landings : List Landing) (done : Done α) : Prop where
  copies : ∀ copy ∈ copies, ∃ event, done copy.id event ∧ event.kind = .pend ∧ event.group = copy.group ∧
    event.Starts script.toWorld copy.span ∧ copy.span.size = event.extent * (script.format event.region).bytes
  landings : ∀ id event, done id event → event.kind = .land →
    ∃ landing ∈ landings, landing.id = id ∧ landing.clock.ints = event.clock ∧ landing.groups = event.group

variable {script} {copies : List Copy} {landings : List Landing} {done : Done α} {id : ThreadId} {event : Event α}
  (copied : script.Copied copies landings done)
include copied

theorem Copied.other (other : event.kind ≠ .land) : script.Copied copies landings (done.add id event) where
  copies copy member := (copied.copies copy member).imp fun _ h => ⟨.inl h.1, h.2⟩
  landings u e made lands := copied.landings u e (made.resolve_right fun h => other (h.2 ▸ lands)) lands

theorem Copied.pend {clock span} (kind : event.kind = .pend) (starts : event.Starts script.toWorld span)
    (size : span.size = event.extent * (script.format event.region).bytes) :
    script.Copied (⟨⟨id, clock, .store, span⟩, event.group⟩ :: copies) landings (done.add id event) :=
  have old := copied.other (id := id) (event := event) (by simp [kind])
  ⟨List.forall_mem_cons.2 ⟨⟨event, .inr ⟨rfl, rfl⟩, kind, rfl, starts, size⟩, old.copies⟩, old.landings⟩

theorem Copied.land {clock : Clock Nat} (now : event.clock = clock.ints) :
    script.Copied copies (⟨id, clock, event.group⟩ :: landings) (done.add id event) where
  copies copy member := (copied.copies copy member).imp fun _ h => ⟨.inl h.1, h.2⟩
  landings u e := by
    rintro (made | ⟨rfl, rfl⟩) lands
    · exact (copied.landings u e made lands).imp fun _ h => ⟨.tail _ h.1, h.2⟩
    · exact ⟨_, .head _, rfl, now.symm, rfl⟩

theorem Copied.clear [script.arith.Exact] {courses thread events kind span} (sound : script.Sound)
    (progress : script.Progress courses done) (now : courses id = (thread, event :: events))
    (running : script.Running courses id) (is : event.Is script.toWorld thread.clock kind span)
    (follows : ∀ u, script.launch.has u → Follows script.toWorld u (courses u).1 (courses u).2)
    (reached : script.Reached courses id event.clock) :
    ¬ ∃ copy ∈ copies, copy.races script.launch landings ⟨id, thread.clock, kind, span⟩ := by
  intro ⟨copy, member, ⟨allocation, low, high⟩, unlanded⟩
  obtain ⟨pended, made, pends, group, ⟨region, offset⟩, size⟩ := copied.copies copy member
  dsimp only at allocation low high unlanded
  rw [region, is.region] at allocation
  have same : pended.region = event.region := by simpa using congrArg Allocation.region allocation
  obtain ⟨cell, isCell, position⟩ := is.cell
  have positive := Int.natCast_nonneg (script.format event.region).bytes
  rw [same] at offset size; rw [position, is.size] at low; rw [position, is.size, size] at high
  have above : pended.cell < cell + 1 := Int.lt_of_mul_lt_mul_right (by rw [Int.add_mul]; omega) positive
  have below : cell < pended.cell + pended.extent := Int.lt_of_mul_lt_mul_right (by rw [Int.add_mul]; omega) positive
  have clock := is.clock
  obtain early | ⟨landing, occurs, lands, covers, precedes⟩ := sound.timely _ pended id event kind
    (progress.occurred _ _ made) pends (progress.pending id event running.1 (by simp [now])) is.kind allocation
    (by omega) (by omega)
  · have := progress.reached _ pended made id running
    have := progress.earlier _ pended made event
    clear unlanded low high offset size position
    simp only [Event.before, Launch.precedes, Launch.separates] at *; grind
  have landed := (progress.complete _ landing occurs (by rw [lands]; rfl)).resolve_right fun member => by
    have pending := (follows _ occurs.1).pending member (by rw [lands]; rfl)
    have := reached _ ⟨occurs.1, pending.1⟩
    have := progress.sorted id; simp only [now, List.pairwise_cons] at this
    clear unlanded low high offset size position clock
    simp only [Event.before, Launch.precedes, Launch.separates, Launch.sameWarp] at *; grind
  obtain ⟨logged, member, own, then_, groups⟩ := copied.landings _ landing landed lands
  refine unlanded ⟨logged, member, own, by omega, precedes.imp (·.1) fun h => ?_⟩
  simp only [Launch.separates, ← then_, clock, Clock.phase_ints, Clock.epoch_ints, Int.ofNat_lt] at h
  exact h.2.imp_right fun h => ⟨h.1, h.2.1⟩

end Kernlark.Script
