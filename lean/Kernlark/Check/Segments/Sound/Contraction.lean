import Kernlark.Check.Segments.Sound.Steps
import Kernlark.Logic.Monotone

/-! # A contraction is the fold of what its factors' sources name -/
namespace Kernlark
variable {α : Type} {arith : Arithmetic α} {arrays : Arrays α} {env : List Int}

theorem Term.product_refines {β : Type} {term : β → Term} {value : β → Option α} :
    ∀ items : List β, (∀ item ∈ items, (term item).eval arith arrays env ⊑ value item) →
      (product (items.map term)).eval arith arrays env ⊑ arith.product (items.map value)
  | [], _ => .refl _
  | [_], each => each _ (by simp)
  | _ :: second :: rest, each =>
    (each _ (by simp)).binary (product_refines (second :: rest) fun _ h => each _ (.tail _ h)) _

theorem Refines.foldl {f g : Nat → Option α} {a b : Option α} (start : a ⊑ b) (op : Binary) (items : List Nat)
    (each : ∀ k ∈ items, f k ⊑ g k) :
    items.foldl (fun total k => arith.apply₂ op total (f k)) a ⊑
      items.foldl (fun total k => arith.apply₂ op total (g k)) b := by
  induction items generalizing a b with
  | nil => exact start
  | cons k _ ih => exact ih (start.binary (each k (by simp)) op) fun _ h => each _ (.tail _ h)

theorem Outline.events_marks (all : List Mark) (time) :
    (∀ event ∈ (marks all).events arith arrays env time, ∃ m ∈ all, ∃ time, event = m.event arith arrays env time) ∧
      ∀ m ∈ all, ∃ later, m.event arith arrays env later ∈ (marks all).events arith arrays env time := by
  induction all generalizing time with
  | nil => simp [marks, events]
  | cons first rest ih =>
    have := ih (time + (mark first).duration)
    exact ⟨List.forall_mem_cons.2 ⟨⟨first, by simp, _, rfl⟩, fun _ h => (this.1 _ h).imp fun _ h => ⟨.tail _ h.1, h.2⟩⟩,
      List.forall_mem_cons.2 ⟨⟨time, .head _⟩, fun _ h => (this.2 _ h).imp fun _ => .tail _⟩⟩

theorem Contraction.execute_sound [arith.Exact] {setting : Setting} {scope : Scope} {id : ThreadId}
    {symbolic : SymThread} {thread : Thread α} (has : scope.Has env) (located : id.env <+: env)
    (describes : symbolic.Describes arith arrays env thread) (c : Contraction) (time) :
    Met arith arrays (c.execute setting scope symbolic).2 →
    Leads (setting.world arith) id thread (((Segment.contract c).outline env.length).events arith arrays env time)
      ((c.execute setting scope symbolic).1.Describes arith arrays env) := by
  unfold execute; rw [List.entry_eq]; split
  case h_2 => simp
  next register op source format approximate flush start count picks fetched =>
  simp only [met_append, met_unless, met_claim, met_flatMap, Bool.and_eq_true, beq_iff_eq]
  rintro ⟨⟨⟨⟨rfl, paired⟩, counted⟩, clock⟩, placed⟩ rest after
  have counted := counted env has.facts
  simp only [Cond.eval_and, Bool.and_eq_true, Cond.eval_eq, Cond.eval_le, Ix.eval_subst, List.map, Ix.eval_num,
    setting.launch.eval_ownLane located] at counted
  have inner {k : Nat} (less : k < (c.count.eval env).toNat) := has.enter (count := c.count) (i := k) (by omega)
  simp only [Segment.outline, Outline.events,
    show min (c.count.eval env).toNat c.bound = (c.count.eval env).toNat by omega]
  open Classical in
  refine .of_move <| .receive (ι := (Pick × Factor) × Nat) (fun (pair, k) => pair.1.place setting.launch id k)
    (fun values => thread.write register <| contraction arith setting.launch id op c.format ⟨format, approximate, flush⟩
      (start.eval setting.launch id thread.registers) count ((picks.zip c.factors).map fun pair k => values (pair, k)))
    c.format
    (fun (pair, k) => if pair ∈ picks.zip c.factors ∧ k < (c.count.eval env).toNat
      then (pair.2.source.term pair.2.lane).eval arith arrays (env ++ [(k : Int)]) else none)
    (by simp only [Thread.action, Setting.world, describes.pc, fetched]; rfl) (fun _ => ?_) (fun _ => rfl)
    (List.forall_mem_flatMap.2 fun k less event member => ?_) (fun (pair, k) => ?_)
    fun values claimed => after _ (describes.write register ?_)
  · conv => lhs; rw [← List.map_fst_zip (Nat.le_of_eq paired), List.map_map]
    rfl
  · obtain ⟨_, listed, _, rfl⟩ := (Outline.events_marks ..).1 event member
    obtain ⟨factor, _, rfl⟩ := List.mem_map.1 listed
    refine ⟨rfl, (Cond.sameClock_sound (clock _ (inner (List.mem_range.1 less)).facts)).symm.trans ?_, rfl⟩
    rw [describes.clock]; simp [Clock.map, ← has.length]
  · dsimp only; split
    case isFalse => exact .inl rfl
    next inside =>
    obtain ⟨_, member⟩ := (Outline.events_marks (arith := arith) (arrays := arrays) (env := env ++ [(k : Int)]) _ _).2 _
      (List.mem_map_of_mem (f := c.mark) (List.of_mem_zip inside.1).2)
    have there := Pick.is_sound (n := k) (located.trans (List.prefix_append ..)) (by simp [← has.length])
      (placed pair inside.1 _ (inner inside.2).facts)
    exact .inr ⟨_, List.mem_flatMap.2 ⟨k, List.mem_range.2 inside.2, member⟩, there.1, there.2, rfl⟩
  · simp only [Sym.Describes, contraction, counted.1, Term.eval, List.map_map]
    rw [Value.toScalar_rounded ⟨format, approximate, flush⟩]
    refine ((Operand.symbolic_sound located describes.registers start).toTerm _).foldl _ _ fun k less => ?_
    conv => lhs; rw [← List.map_snd_zip (Nat.le_of_eq paired.symm), List.map_map]
    exact Term.product_refines _ fun pair member => by simpa [member, List.mem_range.1 less] using! claimed (pair, k)

end Kernlark
