import Kernlark.Logic.Protocol

/-!
# What holds all through a run

`done` are the events so far, and `courses` give each thread's state and the events it has left.
-/
namespace Kernlark.Script
variable {α : Type} (script : Script α)

abbrev Done (α : Type) := Selection α

def Done.add (done : Done α) (id : ThreadId) (event : Event α) : Done α :=
  fun u e => done u e ∨ u = id ∧ e = event

def Running (courses : ThreadId → Course α) (id : ThreadId) : Prop :=
  script.launch.has id ∧ (courses id).1.pc < script.launch.code.length

/-- No thread of `id`'s block or warp is behind `clock`. -/
def Reached (courses : ThreadId → Course α) (id : ThreadId) (clock : Clock Int) : Prop :=
  ∀ other, script.Running courses other →
    (other.block = id.block → clock.phase ≤ (courses other).1.clock.phase) ∧
    (script.launch.sameWarp other id → clock.turn ≤ (courses other).1.clock.turn)

structure Progress (courses : ThreadId → Course α) (done : Done α) : Prop where
  sorted : ∀ id, (courses id).2.Pairwise (·.time < ·.time)
  pending : ∀ id event, script.launch.has id → event ∈ (courses id).2 → script.Occurs id event
  complete : ∀ id event, script.Occurs id event → event.kind.binding = true → done id event ∨ event ∈ (courses id).2
  occurred : ∀ id event, done id event → script.Occurs id event
  earlier : ∀ id event, done id event → ∀ later ∈ (courses id).2, event.time < later.time
  reached : ∀ id event, done id event → script.Reached courses id event.clock

variable {script} {courses : ThreadId → Course α} {done : Done α} {id : ThreadId} {thread after : Thread α}
  {event : Event α} {events : List (Event α)} {memory : Memory α}

theorem Reached.replace {other clock} (reached : script.Reached courses other clock)
    (running : after.pc < script.launch.code.length → (courses id).1.pc < script.launch.code.length)
    (later : (courses id).1.clock.phase ≤ after.clock.phase ∧ (courses id).1.clock.turn ≤ after.clock.turn) :
    script.Reached (replaceAt courses id (after, events)) other clock := by
  intro u; have := reached u; simp only [Running, replaceAt] at *; grind

/-- A thread moves on, and drops some events that bind no one. -/
theorem Progress.pass {dropped} (progress : script.Progress courses done)
    (now : courses id = (thread, dropped ++ events))
    (loads : ∀ event ∈ dropped, event.kind.binding = false)
    (running : after.pc < script.launch.code.length → thread.pc < script.launch.code.length)
    (same : after.clock = thread.clock) : script.Progress (replaceAt courses id (after, events)) done where
  sorted u := by have := progress.sorted u; unfold replaceAt; grind
  pending u e := by have := progress.pending u e; unfold replaceAt; grind
  complete u e := by have := progress.complete u e; unfold replaceAt; grind
  occurred := progress.occurred
  earlier u e := by have := progress.earlier u e; unfold replaceAt; grind
  reached u e h := (progress.reached u e h).replace (by rwa [now]) (by simp [now, same])

theorem Progress.perform (progress : script.Progress courses done) (now : courses id = (thread, event :: events))
    (running : script.Running courses id) (reached : script.Reached courses id event.clock)
    (later : thread.clock.phase ≤ after.clock.phase ∧ thread.clock.turn ≤ after.clock.turn) :
    script.Progress (replaceAt courses id (after, events)) (done.add id event) where
  sorted u := by have := progress.sorted u; unfold replaceAt; grind
  pending u e := by have := progress.pending u e; unfold replaceAt; grind
  complete u e := by have := progress.complete u e; unfold replaceAt Done.add; grind
  occurred u e := by
    have := progress.occurred u e; have := progress.pending id event running.1; unfold Done.add; grind
  earlier u e := by
    have := progress.earlier u e; have := progress.sorted id; simp only [now, List.pairwise_cons] at this
    unfold replaceAt Done.add; grind
  reached u e h := by
    refine Reached.replace ?_ (fun _ => running.2) (by rwa [now])
    obtain h | ⟨rfl, rfl⟩ := h
    · exact progress.reached u e h
    · exact reached

end Kernlark.Script
