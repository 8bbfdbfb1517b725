import Kernlark.Trusted.Machine

/-! The machine does fault: none of these launches of two threads finishes, whatever is asked of its memory. -/
open Kernlark
variable {α : Type} (arith : Arithmetic α) (post : Memory α → Prop)

def machine (instruction : Instruction) : Machine α :=
  ⟨arith, ⟨[instruction], ⟨1, 1, 1⟩, ⟨2, 1, 1⟩, [.pointer 0 0], [], [], false⟩, [8]⟩

def blank : State α := .start fun _ _ => .uninitialized

def lane (x : Nat) : ThreadId := ⟨⟨0, 0, 0⟩, ⟨x, 0, 0⟩⟩

def cell (displacement : Nat) : Address := ⟨.global, .argument 0, displacement, 4, 4, 0⟩

theorem next {machine : Machine α} {state} (finishes : machine.Finishes post state) (x : Nat)
    (ready : machine.ready state (lane x)) :
    ∃ after, machine.step state (lane x) true = .ok after ∧ machine.Finishes post after := by
  cases finishes with
  | done ended => exact (ended _ ready.1).elim
  | step _ safe goes =>
    cases h : machine.step state (lane x) true with
    | error fault => exact (safe _ _ _ ready h).elim
    | ok after => exact ⟨after, rfl, goes _ _ _ ready h⟩

attribute [local simp] machine blank lane cell Machine.ready Machine.running Machine.step Machine.record Launch.has
  Launch.sizeOf Launch.sameWarp Dim3.contains State.start State.update Thread.start Thread.action Operand.eval
  Address.resolve Space.pointerBits Memory.read Region.seenBy Access.races Access.overlaps Access.ordered
  Access.inTurn Except.bind bind

example : ¬ (machine arith (.store (cell 8) (.immediate 0))).Finishes post blank :=
  fun finishes => by simpa using next post finishes 0 (by simp)

example : ¬ (machine arith (.store (cell 2) (.immediate 0))).Finishes post blank :=
  fun finishes => by simpa using next post finishes 0 (by simp)

example : ¬ (machine arith (.load 0 (cell 0) false)).Finishes post blank :=
  fun finishes => by simpa [List.range_succ] using next post finishes 0 (by simp)

example : ¬ (machine arith (.store (cell 0) (.immediate 0))).Finishes post blank := fun finishes => by
  obtain ⟨after, first, finishes⟩ := next post finishes 0 (by simp)
  simp at first; subst first
  simpa using next post finishes 1 (by simp)

example : ¬ (machine arith (.atomic .add ⟨.f32, false, false⟩ (cell 0) (.immediate 0))).Finishes post blank :=
  fun finishes => by simpa [List.range_succ] using next post finishes 0 (by simp)

#eval IO.println "all fault"
