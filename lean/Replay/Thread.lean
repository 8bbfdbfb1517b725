import Replay.Shortcut
import Replay.Witness

/-! # `Thread.action`, with the code and the registers in arrays -/
namespace Kernlark.Replay

structure Program where
  launch : Launch
  code : Array Instruction
  registerCount : Nat
  /-- The kinds of wait in the code. -/
  syncs : List Sync

def destination : Instruction → Option Nat
  | .assign register _ | .load register _ _ | .receive register _ | .take register _ | .contract register .. =>
    register
  | _ => none

def Program.of (launch : Launch) : Program where
  launch
  code := launch.code.toArray
  registerCount := (launch.code.filterMap destination).foldl max 0 + 1
  syncs := List.eraseDups <| launch.code.filterMap fun
    | .wait sync _ => some sync
    | .agree _ => some .shuffle
    | _ => none

abbrev Registers := Array (Value Enclosure)

/-- What an instruction asks for, with no hold on the registers, so that they can be updated in place. -/
inductive Demand
  | assign (register : Nat) (value : Value Enclosure)
  | jump (pc : Nat)
  | load (register : Nat) (span : Span) (readOnly : Bool)
  | store (span : Span) (value : Value Enclosure)
  | atomic (span : Span) (update : Value Enclosure → Value Enclosure)
  | wait (sync : Sync) (offers : List (Value Enclosure)) (agreed : Option Span)
  /-- `cost` counts the offers that are read. -/
  | receive (register cost : Nat) (result : Offers Enclosure → Value Enclosure)
  | pend (span : Span) (group : Int)
  | land (groups : Int)
  | exit
  | nullAccess
  /-- A branch or an address depends on a value that is not known. -/
  | lost

@[inline] def settled (value : Operand → Value Enclosure) : Operation → Bool
  | .compareFloats comparison _ format a b =>
    match (value a).toScalar enclosed format, (value b).toScalar enclosed format, a, b with
    | some (.finite x), some (.finite y), .register r, .register s =>
      r == s || (Enclosure.settle comparison (.finite x) (.finite y)).isSome
    | some x, some y, _, _ => (x.settle comparison y).isSome
    | _, _, _, _ => false
  | _ => true

/-- The machine counts every access through an unknown address as a fault, but a GPU may not. -/
def wild (address : Address) : Value Enclosure → Demand
  | .bits n =>
    if address.space = .global ∧ (n + address.displacement) % 2 ^ 64 < 2 ^ 20 then .nullAccess else .lost
  | _ => .lost

@[noinline] def Program.demand (program : Program) (id : ThreadId) (pc : Nat) (file : Registers) : Demand :=
  let value := Operand.eval program.launch id (file.getD · .undefined)
  match program.code[pc]? with
  | none => .exit
  | some (.assign register operation) =>
    .assign register (if settled value operation then operate enclosed value operation else .undefined)
  | some (.load register address readOnly) =>
    match resolve address (value address.base) with
    | some span => .load register span readOnly
    | none => wild address (value address.base)
  | some (.store address a) =>
    match resolve address (value address.base) with
    | some span => .store span (value a)
    | none => wild address (value address.base)
  | some (.atomic op rounding address a) =>
    match resolve address (value address.base) with
    | some span => let operand := value a; .atomic span (·.combine enclosed op rounding operand)
    | none => wild address (value address.base)
  | some (.branch p sense target) =>
    match (value p).toTruth with
    | some truth => .jump (if truth = sense then target else pc + 1)
    | none => .lost
  | some (.wait sync offers) => .wait sync (offers.map value) none
  | some (.receive register lane) =>
    match value lane with
    | .bits n => .receive register 1 (· (n % 32) 0)
    | _ => .assign register .undefined
  | some (.take register pick) => .receive register 1 (pick.value program.launch id · 0)
  | some (.contract register op source rounding start count factors) =>
    let start := value start
    let terms := (count.eval [(program.launch.position id % program.launch.warpSize : Nat)]).toNat
    .receive register (terms * factors.length) fun offers =>
      contraction enclosed program.launch id op source rounding start count
        (factors.map (·.value program.launch id offers))
  | some (.agree address) => (address.resolve (value address.base)).elim .lost fun span => .wait .shuffle [] span
  | some (.pend address group) =>
    (address.resolve (value address.base)).elim .lost fun span => (value group).toGroup.elim .lost (.pend span)
  | some (.land groups) => (value groups).toGroup.elim .lost .land

/-- A demand is the thread's action, but that it may forget the result of a comparison. -/
def Demand.Follows (thread : Thread Enclosure) (action : Action Enclosure) : Demand → Prop
  | assign register value => ∃ result, (value = result ∨ value = .undefined) ∧
    action = .internal (thread.write register result) (thread.write register result)
  | jump pc => action = .internal { thread with pc } { thread with pc }
  | load register span readOnly => action = .load span readOnly (thread.write register)
  | store span value => action = .store span value { thread with pc := thread.pc + 1 }
  | atomic span update => action = .atomic span update { thread with pc := thread.pc + 1 }
  | pend span group => action = .pend span group { thread with pc := thread.pc + 1 }
  | land groups => action = .land groups { thread with pc := thread.pc + 1 }
  | wait sync offer agreed =>
    action = .wait sync offer agreed { thread with pc := thread.pc + 1, clock := thread.clock.after sync }
  | receive register _ result => action = .receive fun offers => thread.write register (result offers)
  | exit => action = .exit
  | nullAccess => action = .wildAccess
  | lost => True

theorem wild_follows (thread : Thread Enclosure) (address : Address) (base : Value Enclosure) :
    (wild address base).Follows thread .wildAccess := by
  unfold wild
  repeat' split
  all_goals simp [Demand.Follows]

theorem demand_follows_action (launch : Launch) (id : ThreadId) (pc : Nat) (clock : Clock Nat) (file : Registers) :
    let thread : Thread Enclosure := ⟨pc, (file.getD · .undefined), clock⟩
    ((Program.of launch).demand id pc file).Follows thread (thread.action enclosed launch id) := by
  simp only [Program.demand, Program.of, Thread.action, List.getElem?_toArray, operate_eq, resolve_eq]
  rcases launch.code[pc]? with _ | _ | _ | _ | _ | _ | _ | _ | _ | _ | _ | _ | _ <;> dsimp only
  · rfl
  · exact ⟨_, by split <;> simp, rfl⟩
  · cases Address.resolve .. <;> first | rfl | apply wild_follows
  · cases Address.resolve .. <;> first | rfl | apply wild_follows
  · cases Address.resolve .. <;> first | rfl | apply wild_follows
  · cases Value.toTruth _ <;> dsimp only
    · trivial
    · split <;> rfl
  · rfl
  · cases Operand.eval .. <;> first | rfl | exact ⟨_, .inl rfl, rfl⟩
  iterate 2 rfl
  · cases Address.resolve .. <;> first | rfl | trivial
  · cases Address.resolve .. <;> cases Value.toGroup _ <;> first | rfl | trivial
  · cases Value.toGroup _ <;> first | rfl | trivial

end Kernlark.Replay
