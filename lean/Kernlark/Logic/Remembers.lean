import Kernlark.Logic.Invariant
import Kernlark.Logic.Monotone
import Kernlark.Logic.Totals

/-! # What memory holds all through a run -/
namespace Kernlark.Script
variable {α : Type}

/-- Each cell holds the value of the last store to it, combined with the atomics since. -/
def Remembers (script : Script α) (memory : Memory α) (done : Done α) : Prop :=
  ∀ allocation (cell : Nat) after base, script.Based done allocation cell after base →
    script.Holds memory allocation cell (script.combine base (script.added done allocation cell after))

variable {script : Script α} {courses : ThreadId → Course α} {done : Done α} {id : ThreadId} {thread : Thread α}
  {event : Event α} {events : List (Event α)} {memory changed : Memory α}

theorem Remembers.holds (remembers : script.Remembers memory done) {seen : Selection α} {allocation} {cell : Nat}
    {value} (same : ∀ id write own, script.Occurs id write → write.Hits own id allocation cell →
      own.disturbs .load = true → (seen id write ↔ done id write))
    (supplies : script.Supplies seen allocation cell value) : script.Holds memory allocation cell value := by
  obtain ⟨after, base, based, less⟩ := supplies
  rw [added_congr fun u e occurs hits => same u e _ occurs hits rfl] at less
  exact Encodes.weaken (remembers _ _ _ _ (based.congr fun u e occurs hits => same u e _ occurs hits rfl)) less

/-- A new event changes only the cell that it writes, and leaves there what it should. -/
theorem Remembers.add (remembers : script.Remembers memory done)
    (written : ∀ own allocation (cell : Nat) after base, event.Hits own id allocation cell →
      own.disturbs .load = true → script.Based (done.add id event) allocation cell after base →
      script.Holds changed allocation cell
        (script.combine base (script.added (done.add id event) allocation cell after)))
    (kept : ∀ allocation (cell : Nat), (∀ own, own.disturbs .load = true → ¬ event.Hits own id allocation cell) →
      changed.cell allocation (script.format allocation.region) cell =
        memory.cell allocation (script.format allocation.region) cell) :
    script.Remembers changed (done.add id event) := by
  intro allocation cell after base based
  by_cases hit : ∃ own, own.disturbs .load = true ∧ event.Hits own id allocation cell
  · obtain ⟨own, disturbs, hits⟩ := hit
    exact written own _ _ _ _ hits disturbs based
  have misses own disturbs hits := hit ⟨own, disturbs, hits⟩
  rw [Holds, kept allocation cell misses]
  refine remembers.holds (fun u e own _ hits disturbs => ⟨?_, .inl⟩) ⟨after, base, based, .refl _⟩
  rintro (made | ⟨rfl, rfl⟩)
  · exact made
  · exact (misses own disturbs hits).elim

theorem Remembers.observe (remembers : script.Remembers memory done) (quiet : event.kind.binding = false ∨
    ∀ kind, event.kind ≠ .access kind) : script.Remembers memory (done.add id event) := by
  refine remembers.add (fun own _ _ _ _ hits disturbs => ?_) fun _ _ _ => rfl
  obtain quiet | other := quiet
  · cases quiet.symm.trans (hits.binding disturbs)
  · cases other _ hits.1

variable (sound : script.Sound) (progress : script.Progress courses done)
  (now : courses id = (thread, event :: events)) (running : script.Running courses id)
  (clock : event.clock = thread.clock.ints) {kind : AccessKind} (access : event.kind = .access kind)
include sound progress now running clock access

theorem before_of_done {u write own} (made : done u write)
    (hits : write.Hits own u (event.region.seenBy id) event.cell) (disturbs : own.disturbs kind = true) :
    write.before event := by
  have occurs := progress.pending id event running.1 (by simp [now])
  have ordered := (sound.ordered u write id event own kind (progress.occurred _ _ made) occurs access hits disturbs).1
  have := progress.reached u write made id running
  have := progress.earlier u write made event
  simp only [Event.before, Launch.separates] at *; grind

variable [script.arith.Exact]

/-- After a thread's next store, its cell holds the stored value alone. -/
theorem stored_alone (stores : kind = .store) {cell : Nat} (isCell : event.cell = cell) {after base}
    (based : script.Based (done.add id event) (event.region.seenBy id) cell after base) :
    script.combine base (script.added (done.add id event) (event.region.seenBy id) cell after) ⊑ event.value := by
  subst stores
  have occurs := progress.pending id event running.1 (by simp [now])
  have earlier {u write own} made (hits : Event.Hits write own u _ cell) :=
    before_of_done sound progress now running clock access made (isCell ▸ hits)
  obtain ⟨u, last, _, hits, made, less, rfl, final⟩ | ⟨_, _, unseen⟩ := based
  case inr => exact (unseen id event occurs ⟨access, rfl, isCell⟩ (.inr ⟨rfl, rfl⟩)).elim
  obtain made | ⟨_, rfl⟩ := made
  · exact (final id event occurs ⟨access, rfl, isCell⟩ (.inr ⟨rfl, rfl⟩) (earlier made hits rfl)).elim
  rwa [added, total_nothing, script.monoid.op_unit]
  rintro v other _ ⟨hits, made | ⟨_, rfl⟩, later⟩
  · exact Int.lt_asymm later (earlier made hits rfl)
  · exact Int.lt_irrefl _ later

/-- A thread's next atomic adds its value to what the cell held. -/
theorem added_next (atomic : kind = .atomic) {cell : Nat} (isCell : event.cell = cell) {after base}
    (based : script.Based (done.add id event) (event.region.seenBy id) cell after base) :
    script.Based done (event.region.seenBy id) cell after base ∧
      script.added (done.add id event) (event.region.seenBy id) cell after =
        script.combine (script.added done (event.region.seenBy id) cell after) event.value := by
  subst atomic
  have old : script.Based done (event.region.seenBy id) cell after base :=
    based.congr fun u e _ hits => ⟨(·.resolve_right fun h => by cases access.symm.trans (h.2 ▸ hits.1)), .inl⟩
  have later : after event := by
    obtain ⟨u, last, _, hits, made, _, rfl, _⟩ | ⟨_, rfl, _⟩ := old
    · exact before_of_done sound progress now running clock access made (isCell ▸ hits) rfl
    · trivial
  refine ⟨old, total_insert (sound.sorted id) (progress.pending id event running.1 (by simp [now]))
    (fun h => Int.lt_irrefl _ (progress.earlier id event h.2.1 event (by simp [now]))) fun u e => ⟨?_, ?_⟩⟩
  · exact fun ⟨hits, made, h⟩ => made.imp_left (⟨hits, ·, h⟩)
  · rintro (h | ⟨rfl, rfl⟩)
    · exact ⟨h.1, .inl h.2.1, h.2.2⟩
    · exact ⟨⟨access, rfl, isCell⟩, .inr ⟨rfl, rfl⟩, later⟩

variable (follows : ∀ u, script.launch.has u → Follows script.toWorld u (courses u).1 (courses u).2)
  (reached : script.Reached courses id event.clock)
include follows reached

theorem before_iff_done {u write own} (occurs : script.Occurs u write)
    (hits : write.Hits own u (event.region.seenBy id) event.cell) (disturbs : own.disturbs kind = true) :
    write.before event ↔ done u write := by
  refine ⟨fun before => ?_, (before_of_done sound progress now running clock access · hits disturbs)⟩
  refine (progress.complete u write occurs (hits.binding disturbs)).resolve_right fun member => ?_
  have mine := progress.pending id event running.1 (by simp [now])
  have ordered := (sound.ordered u write id event own kind occurs mine access hits disturbs).1
  have pending := (follows u occurs.1).pending member (hits.binding disturbs)
  have := reached u ⟨occurs.1, pending.1⟩
  have := progress.sorted id; simp only [now, List.pairwise_cons] at this
  clear clock hits disturbs access
  simp only [Event.before, Launch.separates, Launch.sameWarp] at *; grind

/-- The cell of a thread's next load holds what the load claims. That of an atomic is initialised. -/
theorem Remembers.loaded (remembers : script.Remembers memory done) (loads : kind ≠ .store) {cell : Nat}
    (isCell : event.cell = cell)
    (inside : cell * (script.format event.region).bytes < script.launch.sizeOf script.buffers event.region) :
    script.Holds memory (event.region.seenBy id) cell (if kind = .atomic then none else event.value) := by
  have supplies :=
    sound.supplied id event _ cell (progress.pending id event running.1 (by simp [now])) access loads isCell inside
  have same {u write own} occurs (hits : Event.Hits write own u _ cell) :=
    before_iff_done sound progress now running clock access follows reached occurs (isCell ▸ hits)
  by_cases atomic : kind = .atomic
  · obtain ⟨after, base, based, _⟩ := supplies
    refine Encodes.weaken (remembers _ _ after base (based.congr fun _ _ occurs hits => same occurs hits rfl)) ?_
    simp [atomic, Refines]
  · refine remembers.holds (fun _ _ own occurs hits disturbs => same occurs hits ?_) supplies
    cases own <;> cases kind <;> first | rfl | contradiction

end Kernlark.Script
