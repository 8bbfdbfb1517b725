import Kernlark.Check.Segments.Events
import Kernlark.Check.Segments.Sound.Bitwise
import Kernlark.Check.Segments.Sound.Forms

/-! # Following single instructions -/
namespace Kernlark
variable {α : Type}

def Setting.world (setting : Setting) (arith : Arithmetic α) : World α :=
  ⟨⟨arith, setting.launch, setting.buffers⟩, setting.format⟩

/-- The thread goes through `events` to a state that satisfies `post`. -/
def Leads (world : World α) (id : ThreadId) (thread : Thread α) (events : List (Event α)) (post : Thread α → Prop) :
    Prop :=
  ∀ rest, (∀ after, post after → Follows world id after rest) → Follows world id thread (events ++ rest)

namespace Leads
variable {world : World α} {id : ThreadId} {thread : Thread α} {events more : List (Event α)}
    {post next : Thread α → Prop}

theorem now (h : post thread) : Leads world id thread [] post := fun _ after => after _ h

theorem andThen (first : Leads world id thread events post)
    (second : ∀ middle, post middle → Leads world id middle more next) :
    Leads world id thread (events ++ more) next := fun rest after =>
  List.append_assoc .. ▸ first _ fun middle h => second middle h rest after

theorem imp (leads : Leads world id thread events post) (weaker : ∀ after, post after → next after) :
    Leads world id thread events next := fun rest after => leads rest fun _ h => after _ (weaker _ h)

theorem skipping (loads : ∀ event ∈ events, event.kind.binding = false) (h : post thread) :
    Leads world id thread events post := fun _ after => (after _ h).after_skipping loads

theorem passing (loads : ∀ event ∈ more, event.kind.binding = false) (leads : Leads world id thread events post) :
    Leads world id thread (more ++ events) post :=
  (skipping (post := (· = thread)) loads rfl).andThen fun _ same => same ▸ leads

theorem internal {a b} (action : thread.action world.arith world.launch id = .internal a b)
    (first : Leads world id a events post) (second : Leads world id b events post) :
      Leads world id thread events post :=
  fun rest after => .of_move (.internal action (first rest after) (second rest after))

theorem receive {event : Event α} {register} (place : Nat × Nat)
    (action : thread.action world.arith world.launch id =
      .receive fun offers => thread.write register (offers place.1 place.2))
    (kind : event.kind = .receive) (clock : event.clock = thread.clock.ints)
    (there : event.cell = place.1 ∧ event.slot = place.2)
    (after : ∀ value, event.value ⊑ value.toScalar world.arith event.format → post (thread.write register value)) :
    Leads world id thread [event] post := fun _ follows =>
  .of_move <| .receive (fun () => place) (fun values => thread.write register (values ())) event.format
    (fun _ => event.value) action (fun _ => rfl) (fun _ => rfl) (by simp [kind, clock])
    (fun _ => .inr ⟨event, by simp, there.1, there.2, rfl⟩) fun _ claimed => follows _ (after _ (claimed ()))

theorem turns {state : Nat → Thread α → Prop} {turn : Nat → List (Event α)} (start : state 0 thread) (count : Nat)
    (step : ∀ i < count, ∀ t, state i t → Leads world id t (turn i) (state (i + 1))) :
    Leads world id thread ((List.range count).flatMap turn) (state count) := by
  induction count with
  | zero => exact now start
  | succ count ih =>
    rw [List.range_succ, List.flatMap_append, List.flatMap_singleton]
    exact (ih fun i less => step i (by omega)).andThen (step count (by omega))

end Leads

variable {arith : Arithmetic α} {arrays : Arrays α} {env : List Int} {setting : Setting} {scope : Scope} {id : ThreadId}
  {symbolic : SymThread} {thread : Thread α}

@[simp] theorem SymThread.stuck_unmet : ¬ Met arith arrays symbolic.stuck.2 := by simp [stuck]

theorem Sym.Describes.is {a : Sym} {value : Value α} {truth} (describes : a.Describes arith arrays env value)
    (holds : (a.is truth).eval env = true) : value.toTruth = some truth := by
  unfold Sym.is at holds; split at holds
  · cases describes; split at holds
    · subst truth; rfl
    · cases holds
  · cases h : a.toTest.toCond <;> rw [h] at holds
    · cases holds
    · rw [describes.toTest _ (Test.eval_toCond h)]; cases truth <;> simpa using holds

theorem Sym.Describes.isGroup {a : Sym} {value : Value α} {group} (describes : a.Describes arith arrays env value)
    (holds : (a.isGroup group).eval env = true) : value.toGroup = some (group.eval env) := by
  unfold Sym.isGroup at holds
  cases h : a.toIx ⟨64, true⟩ <;> rw [h] at holds
  · cases holds
  obtain ⟨same, fits⟩ := Bool.and_eq_true_iff.1 holds
  obtain ⟨n, rfl, read⟩ := describes.exactly h fits
  exact congrArg some (read.trans ((Cond.eval_eq ..).1 same))

theorem Scope.Has.enter (has : scope.Has env) {count : Ix} {i : Nat} (less : i < count.eval env) :
    (scope.enter count).Has (env ++ [(i : Int)]) :=
  ⟨by simp [Scope.enter, has.length],
    (allHold_cons ..).2 ⟨by simp [← has.length, less], by simpa [AllHold, ← has.length] using has.facts⟩⟩

theorem offerDuties_sound (has : scope.Has env) {pc array terms}
    (met : Met arith arrays (offerDuties scope pc array terms)) {slot : Nat} (inside : slot < terms.length) :
    arrays array (env ++ slotIndex terms.length (slot : Int)) ⊑ terms[slot].eval arith arrays env := by
  match terms with
  | [only] =>
    simpa [Term.eval, ← has.length, slotIndex] using ((met_equation ..).1 met).1 env has.length has.facts
  | _ :: _ :: rest =>
    have inner := has.enter (count := .num (rest.length + 2)) (i := slot) (by simp at inside ⊢; omega)
    have named := ((met_equation ..).1 met).1 _ inner.length inner.facts
    have chosen := Term.eval_bySlot (arith := arith) (arrays := arrays) env _ 0 slot inside
    rw [Nat.zero_add, has.length] at chosen
    rw [show scope.variables + 1 = (env ++ [(slot : Int)]).length by simp [has.length]] at named
    simpa only [Term.eval, Ix.eval_vars_self, chosen] using! named

theorem Launch.eval_ownLane (launch : Launch) (located : id.env <+: env) :
    launch.ownLane.eval env = (launch.position id % launch.warpSize : Nat) := by
  obtain ⟨_, rfl⟩ := located; simp [ownLane, position, ThreadId.env]

def Pick.place (launch : Launch) (id : ThreadId) (pick : Pick) (k : Nat) : Nat × Nat :=
  let env : List Int := [(launch.position id % launch.warpSize : Nat), k]
  ((pick.lane.eval env % launch.warpSize).toNat, (pick.slot.eval env).toNat)

theorem Pick.is_sound {launch : Launch} {pick : Pick} {k lane slot : Ix} {n : Nat} (located : id.env <+: env)
    (position : k.eval env = n) (holds : (pick.is launch k lane slot).eval env = true) :
    lane.eval env = (pick.place launch id n).1 ∧ slot.eval env = (pick.place launch id n).2 := by
  simp only [is, Cond.eval_and, Bool.and_eq_true, Cond.eval_eq, Cond.eval_le, Ix.eval_mod, Ix.eval_subst, List.map,
    launch.eval_ownLane located, position, Ix.eval_num] at holds
  simp only [place, holds.1.1, holds.2.1]; omega

variable (has : scope.Has env) (located : id.env <+: env)
include has located

theorem runAssignments_sound [arith.Exact] {count code}
    (suffix : code = setting.launch.code.drop symbolic.pc) (describes : symbolic.Describes arith arrays env thread)
    (met : Met arith arrays (runAssignments setting scope count code symbolic).2) :
    Leads (setting.world arith) id thread []
      ((runAssignments setting scope count code symbolic).1.Describes arith arrays env) := by
  induction count generalizing code symbolic thread with
  | zero => exact .now describes
  | succ count ih =>
    match code with
    | .assign register operation :: code =>
      simp only [runAssignments, met_append, met_claim] at met ⊢
      have fetched : setting.launch.code[thread.pc]? = some (.assign register operation) := by
        rw [describes.pc, ← List.head?_drop, ← suffix]; rfl
      have result := operation.symbolic_sound
        (Operand.symbolic_sound (launch := setting.launch) located describes.registers) (met.1 env has.facts)
      have rest := ih (by rw [SymThread.write, ← List.tail_drop, ← suffix]; rfl) (describes.write register result) met.2
      exact .internal (by simp [Thread.action, Setting.world, fetched]) rest rest
    | [] | .load .. :: _ | .store .. :: _ | .atomic .. :: _ | .branch .. :: _ | .wait .. :: _
    | .receive .. :: _ | .take .. :: _ | .contract .. :: _ | .agree .. :: _ | .pend .. :: _ | .land .. :: _ =>
      simp [runAssignments] at met

variable (describes : symbolic.Describes arith arrays env thread)
include describes

theorem runJump_sound {taken} : Met arith arrays (runJump setting scope taken symbolic).2 →
    Leads (setting.world arith) id thread [] ((runJump setting scope taken symbolic).1.Describes arith arrays env) := by
  unfold runJump; rw [List.entry_eq]; split
  next p sense target fetched =>
    intro met
    have truth := (Operand.symbolic_sound located describes.registers p).is ((met_claim ..).1 met env has.facts)
    let after := { thread with pc := if taken then target else symbolic.pc + 1 }
    refine .internal (a := after) (b := after) ?_ (.now ?ends) (.now ?ends)
    case ends => exact ⟨rfl, describes.clock, describes.registers⟩
    cases taken <;> simp [Thread.action, Setting.world, describes.pc, fetched, truth, after]
  simp

theorem Address.duties_sound {address : Address} {region cell}
    (met : Met arith arrays (address.duties setting scope symbolic region cell)) :
    ∃ span, address.resolve (address.base.eval setting.launch id thread.registers) = some span ∧
      (span.region = region ∧ span.offset = cell.eval env * (setting.format region).bytes) ∧
      span.offset % span.alignment = 0 ∧
      ∀ (event : Event α) kind, event.kind = .access kind → event.clock = thread.clock.ints → event.region = region →
        event.cell = cell.eval env → address.tile = setting.launch.tile event.pc →
        event.Is (setting.world arith) thread.clock kind span := by
  unfold duties at met; dsimp only at met; split at met
  case h_2 => simp at met
  next own offset h =>
  simp only [met_append, met_unless, met_claim, Bool.and_eq_true, beq_iff_eq] at met
  obtain ⟨⟨⟨⟨⟨rfl, space⟩, size⟩, bounds⟩, aligned⟩, points⟩ := met
  obtain ⟨n, pointer, same⟩ := (Operand.symbolic_sound located describes.registers address.base).toPointer h
  have bounds := (Cond.eval_inRange ..).1 (bounds env has.facts)
  obtain ⟨k, whole⟩ := Int.eq_ofNat_of_zero_le bounds.1
  have position : (n + address.displacement) % 2 ^ own.space.pointerBits = k * address.size := by
    have points := (Cond.eval_eq ..).1 (points env has.facts)
    have moved := same.add (SameBits.refl (a := address.displacement))
    simp only [Ix.eval_mod, Ix.eval_add, Ix.eval_mul, Ix.eval_num, whole] at points
    exact_mod_cast Eq.trans moved points
  have aligned : k * address.size % address.alignment = 0 := by
    have aligned := aligned env has.facts
    split at aligned
    next natural => simp [natural]
    simp only [Cond.eval_eq, Ix.eval_mod, Ix.eval_mul, Ix.eval_num, whole] at aligned
    exact_mod_cast aligned
  refine ⟨⟨own, k * address.size, address.size, address.alignment, address.tile⟩,
    by rw [pointer, resolve, if_pos space, position], ⟨rfl, by simp [whole, size]⟩, aligned,
    fun event kind isKind clock region cell tile => ?_⟩
  refine ⟨isKind, clock, region.symm, region ▸ size, ⟨k, cell.trans whole, rfl⟩, ?_, aligned, tile⟩
  rw [← Nat.succ_mul]
  exact Nat.mul_le_of_le_div _ _ _ (Int.ofNat_lt.1 (whole ▸ bounds.2))

theorem runEffect_sound [arith.Exact] (mark : Mark) (time) (pc : mark.pc = symbolic.pc)
    (clock : mark.clock.map (Ix.eval env) = thread.clock.ints) :
    Met arith arrays (runEffect setting scope symbolic mark.effect).2 →
    Leads (setting.world arith) id thread [mark.event arith arrays env time]
      ((runEffect setting scope symbolic mark.effect).1.Describes arith arrays env) := by
  obtain ⟨_, _, effect, _⟩ := mark
  cases (pc : _ = symbolic.pc)
  have tile {instruction} (fetched : setting.launch.code[symbolic.pc]? = some instruction) :
    instruction.tile = setting.launch.tile symbolic.pc := by simp [Launch.tile, fetched]
  unfold runEffect; rw [List.entry_eq]; dsimp only; split
  next register address readOnly fetched =>
    simp only [met_append, met_unless, beq_iff_eq]
    rintro ⟨rfl, met⟩ rest after
    obtain ⟨span, resolves, _, _, is⟩ := Address.duties_sound has located describes met
    exact .of_move <| .load (after := thread.write register) (readOnly := readOnly)
      (by simp [Thread.action, Setting.world, describes.pc, fetched, resolves])
      (is _ _ rfl clock rfl rfl (tile fetched))
      fun value claimed => after _ (describes.write register claimed)
  next address a fetched =>
    simp only [met_equation]
    intro ⟨equation, met⟩ rest after
    obtain ⟨span, resolves, _, _, is⟩ := Address.duties_sound has located describes met
    have named := equation env has.length has.facts
    simp only [Term.eval, ← has.length, Ix.eval_vars_self] at named
    exact .of_move <| .store (after := { thread with pc := symbolic.pc + 1 })
      (by simp [Thread.action, Setting.world, describes.pc, fetched, resolves])
      (is _ _ rfl clock rfl rfl (tile fetched))
      (named.trans ((Operand.symbolic_sound located describes.registers a).toTerm _))
      (after _ ⟨rfl, describes.clock, describes.registers⟩)
  next op rounding address a fetched =>
    simp only [met_equation, met_append, met_unless, Bool.and_eq_true, beq_iff_eq]
    intro ⟨equation, ⟨sameOp, format⟩, met⟩ rest after
    obtain ⟨span, resolves, _, _, is⟩ := Address.duties_sound has located describes met
    have named := equation env has.length has.facts
    simp only [Term.eval, ← has.length, Ix.eval_vars_self] at named
    refine .of_move <| .atomic (after := { thread with pc := symbolic.pc + 1 })
      (update := (·.combine arith op rounding (a.eval setting.launch id thread.registers)))
      (by simp [Thread.action, Setting.world, describes.pc, fetched, resolves])
      (is _ _ rfl clock rfl rfl (tile fetched))
      (fun old => ?_) (after _ ⟨rfl, describes.clock, describes.registers⟩)
    have operand :=
      named.trans ((Operand.symbolic_sound (launch := setting.launch) located describes.registers a).toTerm _)
    simp only [Setting.world, Mark.event, Value.combine, ← format, ← sameOp, Value.toScalar_rounded] at operand ⊢
    exact (Refines.refl _).binary operand op
  next sync offers fetched =>
    simp only [met_append, met_unless, Bool.and_eq_true, beq_iff_eq]
    rintro ⟨⟨rfl, rfl⟩, met⟩ rest after
    refine .of_move <| .wait (after := { thread with pc := symbolic.pc + 1, clock := thread.clock.after sync })
      (offer := offers.map (Operand.eval setting.launch id thread.registers)) (agreed := none)
      (by simp [Thread.action, Setting.world, describes.pc, fetched]) (by simp) rfl clock describes.pc.symm
      (fun slot => ?_)
      (after _ ⟨rfl, Clock.tick_sound describes.clock _, describes.registers⟩)
    simp only [Mark.event]; split
    next inside =>
      have named := offerDuties_sound has met (slot := slot) (by simpa)
      simpa [inside, Setting.world] using named.trans <| by
        simpa using!
          (Operand.symbolic_sound (launch := setting.launch) located describes.registers offers[slot]).toTerm _
    exact none_refines _
  next format lane source register own fetched =>
    intro met
    have named := (met_claim ..).1 met env has.facts
    cases h : (symbolic.value setting own).toIx ⟨5, false⟩ <;> rw [h] at named
    · cases named
    obtain ⟨n, bits, same⟩ := (Operand.symbolic_sound located describes.registers own).toIx h
    exact .receive (register := register) (n % 32, 0)
      (by simp [Thread.action, Setting.world, describes.pc, fetched, bits]) rfl clock
      ⟨(Eq.trans same ((Cond.eval_eq ..).1 named)).symm, rfl⟩ fun _ claimed => describes.write register claimed
  next format lane slot source register pick fetched =>
    intro met
    exact .receive (register := register) (pick.place setting.launch id 0)
      (by simp only [Thread.action, Setting.world, describes.pc, fetched]; rfl) rfl clock
      (Pick.is_sound located rfl ((met_claim ..).1 met env has.facts)) fun _ claimed => describes.write register claimed
  next address fetched =>
    intro met rest after
    obtain ⟨span, resolves, starts, aligned, _⟩ := Address.duties_sound has located describes met
    exact .of_move <| .wait (after := { thread with pc := symbolic.pc + 1, clock := thread.clock.after .shuffle })
      (offer := []) (agreed := span) (by simp [Thread.action, Setting.world, describes.pc, fetched, resolves])
      (by rintro _ ⟨⟩; exact ⟨starts, aligned⟩) rfl clock describes.pc.symm (fun _ => none_refines _)
      (after _ ⟨rfl, Clock.tick_sound describes.clock _, describes.registers⟩)
  next address own fetched =>
    simp only [met_append, met_unless, met_claim, beq_iff_eq]
    intro ⟨⟨size, group⟩, met⟩ rest after
    obtain ⟨span, resolves, starts, _⟩ := Address.duties_sound has located describes met
    have group := (Operand.symbolic_sound located describes.registers own).isGroup (group env has.facts)
    have whole : address.resolve (address.base.eval setting.launch id thread.registers) =
        some { span with size := address.size, alignment := address.alignment } := by
      revert resolves; simp only [Address.resolve]; split <;> simp; rintro same rfl; simp [same]
    exact .of_move <| .pend (after := { thread with pc := symbolic.pc + 1 })
      (span := { span with size := address.size, alignment := address.alignment })
      (by simp [Thread.action, Setting.world, describes.pc, fetched, whole, group, Mark.event]) rfl clock starts size
      (after _ ⟨rfl, describes.clock, describes.registers⟩)
  next own fetched =>
    intro met rest after
    have group := (Operand.symbolic_sound located describes.registers own).isGroup ((met_claim ..).1 met env has.facts)
    exact .of_move <| .land (after := { thread with pc := symbolic.pc + 1 })
      (by simp [Thread.action, Setting.world, describes.pc, fetched, group, Mark.event]) rfl clock
      (after _ ⟨rfl, describes.clock, describes.registers⟩)
  simp

theorem Mark.execute_sound [arith.Exact] (mark : Mark) (time)
    (met : Met arith arrays (mark.execute setting scope symbolic).2) :
    Leads (setting.world arith) id thread [mark.event arith arrays env time]
      ((mark.execute setting scope symbolic).1.Describes arith arrays env) := by
  simp only [execute, met_append, met_unless, met_claim, beq_iff_eq] at met ⊢
  exact runEffect_sound has located describes mark time met.1.1
    (describes.clock.trans (Cond.sameClock_sound (met.1.2 env has.facts))).symm met.2

theorem Quiet.execute_sound [arith.Exact] (step : Quiet)
    (met : Met arith arrays (step.execute setting scope symbolic).2) :
    Leads (setting.world arith) id thread [] ((step.execute setting scope symbolic).1.Describes arith arrays env) := by
  cases step with
  | run => exact runAssignments_sound has located (List.after_eq ..) describes met
  | jump => exact runJump_sound has located describes met
  | bitwise left right =>
    revert met; simp only [execute, runBitwise, List.entry_eq]; split
    case h_2 => simp
    next register op type _ a b fetched =>
    simp only [met_append, met_unless, met_claim, beq_iff_eq]
    rintro ⟨rfl, needs⟩
    have operand := Operand.symbolic_sound (launch := setting.launch) located describes.registers
    have after := describes.write register (IntOp.bitwise_sound (operand a) (operand b) (needs env has.facts))
    exact .internal (by simp [Thread.action, Setting.world, describes.pc, fetched, Operation.eval])
      (.now after) (.now after)
  | restate register form =>
    refine .now ⟨describes.pc, describes.clock, fun r => ?_⟩
    simp only [execute, Registers.get_cons]; split
    · subst r; exact Form.duties_sound has (describes.registers _) met
    · exact describes.registers r
  | reclock clock =>
    have same := Cond.sameClock_sound ((met_claim ..).1 met env has.facts)
    exact .now ⟨describes.pc, describes.clock.trans same, describes.registers⟩

omit has in
/-- A branch goes one way or the other, and where its test is defined, the test says which. -/
theorem Leads.branch {p sense target events post}
    (fetched : setting.launch.code[symbolic.pc]? = some (.branch p sense target))
    (arms : ∀ (taken : Bool) after,
      ((symbolic.value setting p).toTest.negateIf !sense).eval arith arrays env ⊑ some taken →
      SymThread.Describes arith arrays env { symbolic with pc := if taken then target else symbolic.pc + 1 } after →
      Leads (setting.world arith) id after events post) : Leads (setting.world arith) id thread events post := by
  have goes (taken : Bool) (settled) :=
    arms taken { thread with pc := if taken then target else symbolic.pc + 1 } settled
    ⟨rfl, describes.clock, describes.registers⟩
  have known := Test.eval_negateIf (symbolic.value setting p).toTest (!sense) ▸
    (Operand.symbolic_sound (launch := setting.launch) located describes.registers p).toTest.map (· != !sense)
  cases truth : (p.eval setting.launch id thread.registers).toTruth with rw [truth] at known
  | none =>
    exact .internal (by simp [Thread.action, Setting.world, describes.pc, fetched, truth])
      (goes true (known.trans (none_refines _))) (goes false (known.trans (none_refines _)))
  | some value =>
    refine .internal ?_ (goes _ known) (goes _ known)
    cases value <;> cases sense <;> simp [Thread.action, Setting.world, describes.pc, fetched, truth]

end Kernlark
