import Kernlark.Check.Safety.Site
import Kernlark.Logic.Follows

/-! # The events that an outline stands for -/
namespace Kernlark
variable {α : Type} (arith : Arithmetic α) (arrays : Arrays α)

def Mark.event (mark : Mark) (env : List Int) (time : Int) : Event α :=
  let event kind region (cell : Ix) value : Event α :=
    { time, clock := mark.clock.map (Ix.eval env), pc := mark.pc, kind, region, cell := cell.eval env, value }
  match mark.effect with
  | .load region cell readOnly source =>
    event (.access (if readOnly then .readOnlyLoad else .load)) region cell ((source.term cell).eval arith arrays env)
  | .store region cell array => event (.access .store) region cell (arrays array env)
  | .atomic region cell array _ => event (.access .atomic) region cell (arrays array env)
  | .wait sync array format slots =>
    { event (.wait sync) default (.num 0) none with
      format, offers := fun slot => if slot < slots then arrays array (env ++ slotIndex slots (slot : Int)) else none }
  | .receive format lane slot source =>
    { event .receive default lane ((source.term lane).eval arith arrays env) with format, slot := slot.eval env }
  | .agree region cell => event (.wait .shuffle) region cell none
  | .pend region cell extent group _ => { event .pend region cell none with extent, group := group.eval env }
  | .land groups => { event .land default (.num 0) none with group := groups.eval env }

def Outline.events (env : List Int) (time : Int) : Outline → List (Event α)
  | empty => []
  | mark m => [m.event arith arrays env time]
  | seq first second => first.events env time ++ second.events env (time + first.duration)
  | when condition body => if condition.eval env then body.events env time else []
  | repeated count bound body =>
    (List.range (min (count.eval env).toNat bound)).flatMap fun (i : Nat) =>
      body.events (env ++ [(i : Int)]) (time + i * body.duration)

variable {arith arrays}

@[simp] theorem Mark.time_event (mark : Mark) (env time) : (mark.event arith arrays env time).time = time := by
  unfold event; split <;> rfl

@[simp] theorem Mark.clock_event (mark : Mark) (env time) :
    (mark.event arith arrays env time).clock = mark.clock.map (Ix.eval env) := by
  unfold event; split <;> rfl

@[simp] theorem Mark.pc_event (mark : Mark) (env time) : (mark.event arith arrays env time).pc = mark.pc := by
  unfold event; split <;> rfl

@[simp] theorem Ix.eval_outer_append (env ext : List Int) (a : Ix) :
    (a.outer env.length).eval (env ++ ext) = a.eval env := by simp [outer]

@[simp] theorem Cond.eval_outer_append (env ext : List Int) (c : Cond) :
    (c.outer env.length).eval (env ++ ext) = c.eval env := by simp [outer]

theorem turn_before {i j : Nat} (less : i < j) (duration : Nat) : (i : Int) * duration + duration ≤ j * duration := by
  have := Nat.mul_le_mul_right duration (Nat.succ_le_of_lt less)
  rw [Nat.succ_mul] at this; exact_mod_cast this

theorem Outline.time_within {outline : Outline} {env time event}
    (member : event ∈ outline.events arith arrays env time) :
    time ≤ event.time ∧ event.time < time + outline.duration := by
  induction outline generalizing env time with
  | empty => cases member
  | mark => simp_all [events, duration]; omega
  | seq first second ihFirst ihSecond =>
    obtain h | h := List.mem_append.1 member
    · have := ihFirst h; simp only [duration]; omega
    · have := ihSecond h; simp only [duration]; omega
  | when condition body ih => exact ih (List.mem_ite_nil_right.1 member).2
  | repeated count bound body ih =>
    obtain ⟨i, turn, h⟩ := List.mem_flatMap.1 member
    have := ih h
    have := turn_before (show i < bound by have := List.mem_range.1 turn; omega) body.duration
    have := Int.mul_nonneg (Int.natCast_nonneg i) (Int.natCast_nonneg body.duration)
    simp only [duration, Int.natCast_mul]; omega

theorem Outline.events_sorted (outline : Outline) (env time) :
    (outline.events arith arrays env time).Pairwise (·.time < ·.time) := by
  induction outline generalizing env time with
  | empty | mark => simp [events]
  | seq first second ihFirst ihSecond =>
    refine List.pairwise_append.2 ⟨ihFirst .., ihSecond .., fun a ha b hb => ?_⟩
    have := time_within ha; have := time_within hb; omega
  | when condition body ih => unfold events; split <;> simp [ih]
  | repeated count bound body ih =>
    refine List.pairwise_flatMap.2 ⟨fun _ _ => ih .., List.pairwise_lt_range.imp fun less a ha b hb => ?_⟩
    have := time_within ha; have := time_within hb; have := turn_before less body.duration; omega

theorem Mark.isLoad_binding {mark : Mark} (loads : mark.isLoad = true) (env time) :
    (mark.event arith arrays env time).kind.binding = false := by
  obtain ⟨_, _, effect, _⟩ := mark; cases effect <;> simp [isLoad] at loads
  simp only [event]; split <;> rfl

theorem Arms.events_binding (arms : Arms) (env time) :
    ∀ event ∈ arms.outline.events arith arrays env time, event.kind.binding = false := by
  induction arms generalizing time with
  | quiet _ _ ih => exact ih time
  | load m _ ih =>
    refine List.forall_mem_append.2 ⟨?_, ih _⟩
    split
    · exact List.forall_mem_singleton.2 (m.isLoad_binding ‹_› ..)
    · exact fun _ h => (List.not_mem_nil h).elim
  | fork _ _ _ ihA ihB => exact List.forall_mem_append.2 ⟨ihA _, ihB _⟩
  | _ => exact fun _ h => (List.not_mem_nil h).elim

theorem Segment.events_of_onlyLoads {segment : Segment} (loads : segment.onlyLoads = true) {variables env time} :
    ∀ event ∈ (segment.outline variables).events arith arrays env time, event.kind.binding = false := by
  induction segment generalizing variables env time with
  | mark m => exact List.forall_mem_singleton.2 (m.isLoad_binding loads ..)
  | update | scatter | contract => cases loads
  | lookup _ _ ih => exact List.forall_mem_flatMap.2 fun _ _ => ih loads
  | seq _ _ ihA ihB | fork _ _ _ ihA ihB =>
    obtain ⟨first, second⟩ := Bool.and_eq_true_iff.1 loads
    exact List.forall_mem_append.2 ⟨ihA first, ihB second⟩
  | split _ _ _ _ ihA ihB =>
    obtain ⟨first, second⟩ := Bool.and_eq_true_iff.1 loads
    exact List.forall_mem_append.2
      ⟨fun _ h => ihA first _ (List.mem_ite_nil_right.1 h).2, fun _ h => ihB second _ (List.mem_ite_nil_right.1 h).2⟩
  | loop _ _ _ _ _ _ ihA ihB =>
    obtain ⟨first, second⟩ := Bool.and_eq_true_iff.1 loads
    exact List.forall_mem_flatMap.2 fun _ _ =>
      List.forall_mem_append.2 ⟨ihA first, fun _ h => ihB second _ (List.mem_ite_nil_right.1 h).2⟩
  | _ => exact fun _ h => (List.not_mem_nil h).elim

end Kernlark
