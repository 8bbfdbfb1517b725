import Kernlark.Logic.Copying
import Kernlark.Logic.Remembers
import Kernlark.Logic.Waiting

/-!
# From single threads to every interleaving

If a script is sound then every schedule of its launch is safe, ends, and leaves in each cell the
value of the last store to it, combined with the atomics since.
-/
namespace Kernlark.Script
variable {α : Type} (script : Script α)

structure Invariant (state : State α) (courses : ThreadId → Course α) (done : Done α) : Prop where
  threads : ∀ id, state.threads id = (courses id).1
  progress : script.Progress courses done
  remembers : script.Remembers state.memory done
  waited : script.Waited (fun id => (courses id).1.clock) state.offers done
  accesses : ∀ access ∈ state.accesses, ∃ event, done access.id event ∧
    event.Is script.toWorld access.clock access.kind access.span
  arrivals : ∀ arrival ∈ state.arrivals, ∃ event, script.Occurs arrival.id event ∧ event.kind = .wait arrival.sync ∧
    event.clock = arrival.clock.ints ∧ event.pc = arrival.pc ∧
    ∀ span ∈ arrival.agreed, event.Starts script.toWorld span
  copied : script.Copied state.copies state.landings done

def Leaves (memory : Memory α) : Prop :=
  ∀ allocation cell value, script.Supplies (fun _ _ => True) allocation cell value →
    script.Holds memory allocation cell value

variable {script} {state : State α} {courses : ThreadId → Course α} {done : Done α} {id : ThreadId}
  {thread : Thread α} {event : Event α} {events : List (Event α)}

theorem Invariant.running (invariant : script.Invariant state courses done) (id) :
    script.running state id ↔ script.Running courses id := by
  simp [Machine.running, Running, invariant.threads]

theorem Invariant.reached (invariant : script.Invariant state courses done) (ready : script.ready state id) :
    script.Reached courses id (courses id).1.clock.ints := fun other running => by
  simpa [invariant.threads] using ready.2 other ((invariant.running other).2 running)

theorem clocks_replaceAt (after : Thread α) : (fun u => (replaceAt courses id (after, events) u).1.clock) =
    replaceAt (fun u => (courses u).1.clock) id after.clock := by
  funext u; unfold replaceAt; split <;> rfl

theorem Invariant.updated (invariant : script.Invariant state courses done) (after : Thread α) (u) :
    (if u = id then after else state.threads u) = (replaceAt courses id (after, events) u).1 := by
  unfold replaceAt; split <;> simp [invariant.threads]

/-- The next access of a thread is in bounds and aligned, and races with no earlier one. -/
theorem Invariant.record (sound : script.Sound) (invariant : script.Invariant state courses done)
    (now : courses id = (thread, event :: events)) (has : script.launch.has id) {kind span}
    (is : event.Is script.toWorld thread.clock kind span)
    (clear : ¬ ∃ copy ∈ state.copies, copy.races script.launch state.landings ⟨id, thread.clock, kind, span⟩) :
    script.record state ⟨id, thread.clock, kind, span⟩ =
      .ok { state with accesses := ⟨id, thread.clock, kind, span⟩ :: state.accesses } := by
  rw [Machine.record, if_neg (Nat.not_lt.2 is.inside), if_neg (by simp [is.aligned]), if_neg clear, if_neg]
  intro ⟨⟨u, clock, earlierKind, earlierSpan⟩, member, ⟨allocation, low, high⟩, conflict⟩
  obtain ⟨other, made, was⟩ := invariant.accesses _ member
  dsimp only at allocation was low high made
  rw [is.region, was.region] at allocation
  have region : other.region = event.region := by simpa using congrArg Allocation.region allocation
  have cell : other.cell = event.cell := by
    obtain ⟨i, hi, offset⟩ := is.cell; obtain ⟨j, hj, otherOffset⟩ := was.cell
    rw [offset, otherOffset] at low high
    simp only [is.size, was.size, region] at low high
    rw [hi, hj, same_cell_of_overlap low high]
  have occurs := invariant.progress.pending id event has (by simp [now])
  have occurred := invariant.progress.occurred u other made
  have forward := sound.ordered u other id event earlierKind kind occurred occurs is.kind ⟨was.kind, allocation, cell⟩
  have backward :=
    sound.ordered id event u other kind earlierKind occurs occurred was.kind ⟨is.kind, allocation.symm, cell.symm⟩
  have earlier (same : u = id) := invariant.progress.earlier u other made event (by simp [same, now])
  have own (same : u = id) (writes : (earlierKind.disturbs kind || kind.disturbs earlierKind) = true) :
      Access.inTurn ⟨u, clock, earlierKind, earlierSpan⟩ ⟨id, thread.clock, kind, span⟩ ∨
        earlierKind ≠ .readOnlyLoad ∧ (clock.phase < thread.clock.phase ∨ clock.epoch < thread.clock.epoch) := by
    subst same
    simpa [Access.inTurn, AccessKind.inTurn, is.tile, was.tile, is.clock, was.clock] using
      sound.tiled u other event earlierKind kind occurred occurs (earlier rfl) is.kind
        ⟨was.kind, allocation, cell⟩ writes
  have ordered (conflict : (earlierKind.disturbs kind || kind.disturbs earlierKind) = true)
      (h : u = id ∨ script.launch.separates u other id event ∨ script.launch.separates id event u other) :
      Access.ordered script.launch ⟨u, clock, earlierKind, earlierSpan⟩ ⟨id, thread.clock, kind, span⟩ := by
    simp only [Launch.separates, is.clock, was.clock, Clock.phase_ints, Clock.epoch_ints] at h
    obtain same | ⟨_, h | h⟩ | ⟨_, h | h⟩ := h
    · exact (own same conflict).imp_right fun h => h.2.imp (fun less => ⟨by simp [same], Nat.ne_of_lt less⟩)
        fun less => ⟨by simp [same, Launch.sameWarp], Nat.ne_of_lt less⟩
    · exact .inr (.inl ⟨h.1, by dsimp only; omega⟩)
    · exact .inr (.inr ⟨h.1, by dsimp only; omega⟩)
    · exact .inr (.inl ⟨h.1.symm, by dsimp only; omega⟩)
    · exact .inr (.inr ⟨⟨h.1.1.symm, h.1.2.symm⟩, by dsimp only; omega⟩)
  cases kind <;> cases earlierKind
  case readOnlyLoad.store | readOnlyLoad.atomic =>
    obtain ⟨same, later⟩ := (forward rfl).2 rfl
    exact Int.lt_asymm later (earlier same)
  case store.readOnlyLoad | atomic.readOnlyLoad =>
    exact conflict ((own ((backward rfl).2 rfl).1.symm rfl).resolve_right (·.1 rfl))
  case store.load | atomic.load => exact conflict (ordered rfl ((backward rfl).1.imp Eq.symm Or.symm))
  all_goals first | exact conflict | exact conflict (ordered rfl (forward rfl).1)

/-- Writing a cell leaves the others alone. -/
theorem write_keeps {own} {cell : Nat} (access : event.kind = .access own) (disturbs : own.disturbs .load = true)
    (isCell : event.cell = cell) (memory : Memory α) (value) (allocation) (other : Nat)
    (misses : ∀ own, own.disturbs .load = true → ¬ event.Hits own id allocation other) :
    (memory.write (event.region.seenBy id) (cell * (script.format event.region).bytes)
        (script.format event.region).bytes value).cell allocation (script.format allocation.region) other =
      memory.cell allocation (script.format allocation.region) other :=
  Memory.cell_write_other _ _ fun same => ⟨by simp [same], fun h => misses own disturbs ⟨access, same.symm, by omega⟩⟩

variable [script.arith.Exact]

/-- A step of a ready thread does not fault, and keeps the invariant. -/
theorem Invariant.step (sound : script.Sound) (invariant : script.Invariant state courses done)
    (follows : ∀ u, script.launch.has u → Follows script.toWorld u (courses u).1 (courses u).2)
    (ready : script.ready state id) {next} (move : Move script.toWorld id (courses id) next) :
    (∃ course done, next course ∧ script.Invariant state (replaceAt courses id course) done) ∨
    ∀ choice, ∃ after course done, script.step state id choice = .ok after ∧ next course ∧
      script.Invariant after (replaceAt courses id course) done := by
  have running := (invariant.running id).1 ready.1
  have reached := invariant.reached ready
  have progress := invariant.progress
  have current := invariant.threads id
  generalize now : courses id = course at move reached current
  have logged {event kind span} (is : Event.Is script.toWorld event course.1.clock kind span) :
      ∀ access ∈ (⟨id, course.1.clock, kind, span⟩ :: state.accesses : List Access),
        ∃ e, done.add id event access.id e ∧ e.Is script.toWorld access.clock access.kind access.span :=
    List.forall_mem_cons.2 ⟨⟨event, .inr ⟨rfl, rfl⟩, is⟩,
      fun access member => (invariant.accesses access member).imp fun _ h => ⟨.inl h.1, h.2⟩⟩
  have unmoved {after : Thread α} {events} (same : after.clock = course.1.clock) :
      (fun u => (replaceAt courses id (after, events) u).1.clock) = fun u => (courses u).1.clock := by
    funext u; unfold replaceAt; split
    · subst u; rw [now, same]
    · rfl
  have still {events} (u) : state.threads u = (replaceAt courses id (course.1, events) u).1 := by
    unfold replaceAt; split
    · subst u; exact current
    · exact invariant.threads u
  have recorded {event events kind span} (now : courses id = (course.1, event :: events))
      (is : Event.Is script.toWorld event course.1.clock kind span) :=
    invariant.record sound now running.1 is
      (invariant.copied.clear sound progress now running is follows (is.clock ▸ reached))
  cases move with
  | exit exited => exact absurd running.2 (by simpa [now] using exited)
  | @skip thread event events _ load after =>
    refine .inl ⟨_, done, after,
      { invariant with threads := still, progress := ?_, waited := unmoved rfl ▸ invariant.waited }⟩
    exact progress.pass (dropped := [event]) now (by simpa) (fun h => h) rfl
  | @internal thread events _ a b action first second =>
    obtain ⟨inside, clockA, clockB⟩ := Thread.action_fits action
    have same (choice : Bool) : (if choice then a else b).clock = thread.clock := by split <;> assumption
    refine .inr fun choice => ⟨state.update id (if choice then a else b), (if choice then a else b, events), done,
      by simp [Machine.step, current, action], by cases choice <;> assumption,
      { invariant with
        threads := invariant.updated _, progress := ?_, waited := unmoved (same choice) ▸ invariant.waited }⟩
    exact progress.pass (dropped := []) now (by simp) (fun _ => inside) (same choice)
  | @load thread event events _ span readOnly after action is continues =>
    obtain ⟨cell, isCell, offset⟩ := is.cell
    rw [← is.clock] at reached
    have holds := invariant.remembers.loaded sound progress now running is.clock is.kind follows reached
      (by split <;> simp) isCell <| by
        have := is.inside; have := (script.format event.region).bytes_pos
        simp only [offset, is.size, is.region] at *; omega
    rw [if_neg (by split <;> simp)] at holds
    simp only [Holds, Region.region_seenBy, Memory.cell, ← is.size, ← offset] at holds
    open Classical in
    refine .inr fun choice => ⟨State.update { state with accesses := _ :: state.accesses } id _, _,
      done.add id event, ?_, continues _ holds.decode, invariant.updated _,
      progress.perform now running reached (by simp [(Thread.action_fits action).2]),
      invariant.remembers.observe (.inl (by rw [is.kind]; split <;> rfl)),
      unmoved ((Thread.action_fits action).2 _) ▸ invariant.waited.access is.kind, logged is, invariant.arrivals,
      invariant.copied.other (by simp [is.kind])⟩
    simp [Machine.step, current, action, recorded now is, bind, Except.bind,
      is.region, holds.initialized]
  | @store thread event events _ span value after action is less continues =>
    obtain ⟨cell, isCell, offset⟩ := is.cell
    rw [← is.clock] at reached
    let size := (script.format event.region).bytes
    let memory := state.memory.write (event.region.seenBy id) (cell * size) size value
    refine .inr fun choice => ⟨State.update { state with accesses := _ :: state.accesses, memory } id after, _,
      done.add id event, ?_, continues, invariant.updated _,
      progress.perform now running reached (by simp [(Thread.action_fits action).2]),
      invariant.remembers.add ?_ (write_keeps is.kind rfl isCell _ _),
      unmoved (Thread.action_fits action).2 ▸ invariant.waited.access is.kind, logged is, invariant.arrivals,
      invariant.copied.other (by simp [is.kind])⟩
    · simp [Machine.step, current, action, recorded now is, bind, Except.bind,
        is.region, offset, is.size, memory, size]
    · rintro _ _ other _ _ ⟨_, rfl, same⟩ _ based
      obtain rfl : other = cell := by omega
      simpa [Holds, State.update] using Memory.cell_write_same _ _ _
        ((stored_alone sound progress now running is.clock is.kind rfl isCell based).trans less)
  | @atomic thread event events _ span update after action is combines continues =>
    obtain ⟨cell, isCell, offset⟩ := is.cell
    rw [← is.clock] at reached
    have holds := invariant.remembers.loaded sound progress now running is.clock is.kind follows reached
      (by simp) isCell <| by
        have := is.inside; have := (script.format event.region).bytes_pos
        simp only [offset, is.size, is.region] at *; omega
    simp only [Holds, Region.region_seenBy, Memory.cell] at holds
    let size := (script.format event.region).bytes
    open Classical in
    let memory := state.memory.write (event.region.seenBy id) (cell * size) size
      (update (.ofBytes (state.memory.read (event.region.seenBy id) (cell * size) size)))
    refine .inr fun choice => ⟨State.update { state with accesses := _ :: state.accesses, memory } id after, _,
      done.add id event, ?_, continues, invariant.updated _,
      progress.perform now running reached (by simp [(Thread.action_fits action).2]),
      invariant.remembers.add ?_ (write_keeps is.kind rfl isCell _ _),
      unmoved (Thread.action_fits action).2 ▸ invariant.waited.access is.kind, logged is, invariant.arrivals,
      invariant.copied.other (by simp [is.kind])⟩
    · simp [Machine.step, current, action, recorded now is, bind, Except.bind,
        is.region, offset, is.size, memory, size, holds.initialized]
    · rintro _ _ other _ _ ⟨_, rfl, same⟩ _ based
      obtain rfl : other = cell := by omega
      obtain ⟨based, grown⟩ := added_next sound progress now running is.clock is.kind rfl isCell based
      have old := invariant.remembers _ _ _ _ based
      rw [grown, ← script.monoid.assoc]
      simp only [Holds, Region.region_seenBy, State.update] at old ⊢
      open Classical in
      exact Memory.cell_write_same _ _ _ ((old.decode.binary (.refl _) _).trans (combines _))
  | @keep thread load store events _ cell _ loadClock loads loadCell inside clock stores region isCell less continues =>
    have holds := invariant.remembers.loaded sound progress now running loadClock loads follows (loadClock ▸ reached)
      (by simp) loadCell inside
    have passed := progress.pass (dropped := [load]) (after := thread) now (by simp [loads, EventKind.binding])
      (fun h => h) rfl
    have next : replaceAt courses id (thread, store :: events) id = (thread, store :: events) := by simp [replaceAt]
    have stillRunning : script.Running (replaceAt courses id (thread, store :: events)) id := ⟨running.1, by rwa [next]⟩
    have performed := passed.perform (after := thread) next stillRunning
      (clock ▸ reached.replace (fun _ => running.2) (by simp [now])) (by simp)
    rw [replaceAt_twice] at performed
    refine .inl ⟨_, done.add id store, continues, still, performed,
      invariant.remembers.add ?_ fun _ _ _ => rfl, unmoved rfl ▸ invariant.waited.access stores,
      fun access member => (invariant.accesses access member).imp fun _ h => ⟨.inl h.1, h.2⟩, invariant.arrivals,
      invariant.copied.other (by simp [stores])⟩
    rintro _ _ other _ _ ⟨_, rfl, same⟩ _ based
    obtain rfl : other = cell := by omega
    exact Encodes.weaken (region ▸ Encodes.weaken holds less)
      (stored_alone sound passed next stillRunning clock stores rfl isCell based)
  | @idle thread event events _ _ clock atomic nothing continues =>
    refine .inl ⟨_, done.add id event, continues, still, progress.perform now running (clock ▸ reached) (by simp),
      invariant.remembers.add ?_ fun _ _ _ => rfl, unmoved rfl ▸ invariant.waited.access atomic,
      fun access member => (invariant.accesses access member).imp fun _ h => ⟨.inl h.1, h.2⟩, invariant.arrivals,
      invariant.copied.other (by simp [atomic])⟩
    rintro _ _ cell _ _ ⟨_, rfl, isCell⟩ _ based
    obtain ⟨based, grown⟩ := added_next sound progress now running clock atomic rfl isCell based
    rw [grown, ← script.monoid.assoc]
    refine Encodes.weaken (invariant.remembers _ _ _ _ based) (((Refines.refl _).binary nothing _).trans ?_)
    exact fun _ => (script.monoid.op_unit _).symm.trans
  | @wait thread event events _ sync offer agreed after action placed kind clock pc less continues =>
    obtain ⟨inside, later⟩ := Thread.action_fits action
    have occurs := progress.pending id event running.1 (by simp [now])
    rw [← clock] at reached
    let offers u turn := if u = id ∧ turn = after.clock.turn then offer else state.offers u turn
    let arrivals := ⟨id, thread.clock, sync, thread.pc, agreed⟩ :: state.arrivals
    refine .inr fun choice => ⟨State.update { state with arrivals, offers } id after,
      _, done.add id event, ?_, continues, invariant.updated _,
      progress.perform now running reached (by simp [later, Clock.after]),
      invariant.remembers.observe (.inr (by simp [kind])), ?_,
      fun access member => (invariant.accesses access member).imp fun _ h => ⟨.inl h.1, h.2⟩,
      List.forall_mem_cons.2 ⟨⟨event, occurs, kind, clock, pc, fun _ h => (placed _ h).1⟩, invariant.arrivals⟩,
      invariant.copied.other (by simp [kind])⟩
    · simp only [Machine.step, current, action]
      rw [if_neg, if_neg, if_neg fun ⟨_, member, misaligned⟩ => misaligned (placed _ member).2]
      · intro ⟨arrival, member, together, turn, s, first, t, second, differ⟩
        obtain ⟨other, occurred, waits, otherClock, _, starts⟩ := invariant.arrivals arrival member
        obtain ⟨_, _, _, region, cell⟩ := (sound.converges _ other _ id event _ occurred occurs waits kind).2 together
          (by simpa [clock, otherClock, current] using congrArg (Nat.cast (R := Int)) turn)
        have := starts s first; have := (placed t second).1
        simp only [Event.Starts, region, cell] at *; grind
      intro ⟨arrival, member, diverges⟩
      obtain ⟨other, occurred, waits, otherClock, otherPc, _⟩ := invariant.arrivals arrival member
      have converges := sound.converges _ other _ id event _ occurred occurs waits kind
      rw [clock, otherClock, pc, otherPc] at converges; rw [current] at diverges
      obtain ⟨differ, ⟨together, turn⟩ | ⟨first, second, block, phase⟩⟩ := diverges
      · exact differ (converges.2 together (congrArg Nat.cast turn)).1
      · exact differ (converges.1 first second block (congrArg Nat.cast phase))
    · have waited := invariant.waited.wait (id := id) kind (by rw [now, clock]) less
      simp only [now] at waited
      simpa only [clocks_replaceAt, State.update, offers, later, Clock.after] using waited
  | @receive thread taken events _ after _ places resume format claim action reads same receives claimed continues =>
    refine .inr fun choice => ⟨state.update id _, _, done, by simp only [Machine.step, current, action, reads]; rfl,
      continues _ fun i => ?_,
      { invariant with
        threads := invariant.updated _, waited := unmoved (same _) ▸ invariant.waited
        progress := progress.pass now (fun _ h => by rw [(receives _ h).1]; rfl)
          (fun _ => (Thread.action_fits action).1) (same _) }⟩
    obtain unknown | ⟨event, member, cell, slot, value⟩ := claimed i
    · rw [unknown]; nofun
    obtain ⟨kind, clock, rfl⟩ := receives event member
    rw [← value]
    obtain unknown | ⟨offer, sync, occurs, waits, together, turn, format, less⟩ :=
      sound.offered id event _ _ (progress.pending id event running.1 (by simp [now, member])) kind cell slot
    · rw [unknown]; nofun
    have made := (progress.complete _ offer occurs (by rw [waits]; rfl)).resolve_right fun member => by
      have pending := (follows _ occurs.1).pending member (by rw [waits]; rfl)
      have := (reached _ ⟨occurs.1, pending.1⟩).2 together
      simp only [clock, Clock.turn_ints] at this turn; omega
    obtain ⟨n, _, _, offered⟩ := invariant.waited.offered _ offer sync made waits
    rw [show thread.clock.turn = n + 1 by simp only [clock, Clock.turn_ints] at turn; omega, ← format]
    exact less.trans (offered _)
  | @pend thread event events _ span after action kind clock starts size continues =>
    have same := (Thread.action_fits action).2
    exact .inr fun choice => ⟨State.update { state with copies := _ :: state.copies } id after, _, done.add id event,
      by simp only [Machine.step, current, action]; rfl, continues, invariant.updated _,
      progress.perform now running (clock ▸ reached) (by simp [same]),
      invariant.remembers.observe (.inr (by simp [kind])), unmoved same ▸ invariant.waited.other (by simp [kind]),
      fun access member => (invariant.accesses access member).imp fun _ h => ⟨.inl h.1, h.2⟩, invariant.arrivals,
      invariant.copied.pend kind starts size⟩
  | @land thread event events _ after action kind clock continues =>
    have same := (Thread.action_fits action).2
    exact .inr fun choice => ⟨State.update { state with landings := _ :: state.landings } id after, _,
      done.add id event, by simp only [Machine.step, current, action], continues, invariant.updated _,
      progress.perform now running (clock ▸ reached) (by simp [same]),
      invariant.remembers.observe (.inr (by simp [kind])), unmoved same ▸ invariant.waited.other (by simp [kind]),
      fun access member => (invariant.accesses access member).imp fun _ h => ⟨.inl h.1, h.2⟩, invariant.arrivals,
      invariant.copied.land clock⟩

theorem Invariant.leaves (invariant : script.Invariant state courses done)
    (follows : ∀ u, script.launch.has u → Follows script.toWorld u (courses u).1 (courses u).2)
    (ended : ∀ id, ¬ script.running state id) : script.Leaves state.memory := fun _ _ _ =>
  invariant.remembers.holds fun id write _ occurs hits disturbs => iff_of_true trivial <|
    (invariant.progress.complete id write occurs (hits.binding disturbs)).resolve_right fun member =>
      ended id ((invariant.running id).2 ⟨occurs.1, ((follows id occurs.1).pending member (hits.binding disturbs)).1⟩)

theorem remembers_initial : script.Remembers script.initial fun _ _ => False := by
  rintro _ _ _ _ (⟨_, _, _, _, ⟨⟩, _⟩ | ⟨holds, _⟩)
  rwa [added, total_nothing fun _ _ _ h => h.2.1, script.monoid.op_unit]

theorem Sound.finishes (sound : script.Sound) {memory : Memory α}
    (initial : script.initial = (State.start memory).memory)
    {post : Memory α → Prop} (enough : ∀ memory, script.Leaves memory → post memory) :
    script.Finishes post (.start memory) := by
  have members (id) := script.launch.mem_threads (id := id)
  refine Ends.together (move := Move script.toWorld) script.launch.threads
    (claim := fun courses => ∀ state done, script.Invariant state courses done → script.Finishes post state)
    ?_ (fun id => (.start, script.events id)) (fun id h => sound.follows id ((members id).1 h))
    _ (fun _ _ => False)
    ⟨fun _ => rfl, ⟨sound.sorted, fun _ _ => And.intro, fun _ _ h _ => .inr h.2, by simp, by simp, by simp⟩,
      initial ▸ remembers_initial, ⟨by simp, fun _ _ => rfl, by simp [Thread.start]⟩,
      by simp [State.start], by simp [State.start], by simp [State.start], by simp⟩
  intro courses moves state done invariant
  simp only [members] at moves
  have follows (u) (has : script.launch.has u) : Follows script.toWorld u (courses u).1 (courses u).2 :=
    let ⟨next, move, ends⟩ := moves u has; .intro next move fun y h => (ends y h).1
  refine Classical.byContradiction fun unfinished => unfinished ?_
  have steps (id choice) (ready : script.ready state id) :
      ∃ after, script.step state id choice = .ok after ∧ script.Finishes post after := by
    obtain ⟨next, move, ih⟩ := moves id ready.1.1
    obtain ⟨course, _, h, kept⟩ | steps := invariant.step sound follows ready move
    · exact (unfinished ((ih course h).2 _ _ kept)).elim
    · obtain ⟨after, course, _, step, h, kept⟩ := steps choice
      exact ⟨after, step, (ih course h).2 _ _ kept⟩
  by_cases ended : ∀ id, ¬ script.running state id
  · exact .done ended (enough _ (invariant.leaves follows ended))
  · obtain ⟨id, running⟩ := Classical.not_forall_not.1 ended
    have inStep (u v) := @Waited.phase_le _ _ _ _ _ invariant.waited sound invariant.progress.occurred u v
    simp only [← invariant.threads] at inStep
    refine .step (exists_ready running inStep) (fun id choice _ ready => ?_) fun id choice _ ready => ?_
    all_goals obtain ⟨after, step, finishes⟩ := steps id choice ready; simp [step]
    exact fun same => same ▸ finishes

end Kernlark.Script
