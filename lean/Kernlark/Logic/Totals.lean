import Kernlark.Logic.Protocol

/-! # How the total of some events, and the last store among them, depend on which are selected -/
namespace Kernlark.Script
variable {α : Type} {script : Script α} {seen others : Selection α} {allocation : Allocation} {cell : Nat}
  {after : Event α → Prop} {base : Option α}

theorem Based.congr (based : script.Based seen allocation cell after base)
    (same : ∀ id store, script.Occurs id store → store.StoresTo id allocation cell →
      (seen id store ↔ others id store)) : script.Based others allocation cell after base := by
  obtain ⟨id, last, occurs, hits, isSeen, less, later, final⟩ | ⟨holds, later, unseen⟩ := based
  · exact .inl ⟨id, last, occurs, hits, (same _ _ occurs hits).1 isSeen, less, later,
      fun u e occurs hits h => final u e occurs hits ((same _ _ occurs hits).2 h)⟩
  · exact .inr ⟨holds, later, fun u e occurs hits h => unseen u e occurs hits ((same _ _ occurs hits).2 h)⟩

theorem total_congr (same : ∀ id event, script.Occurs id event → (seen id event ↔ others id event)) :
    script.total seen = script.total others :=
  sumOver_congr fun id has => sumOver_congr fun event member => by
    rw [same id event ⟨Launch.mem_threads.1 has, member⟩]

theorem added_congr
    (same : ∀ id event, script.Occurs id event → event.Hits .atomic id allocation cell →
      (seen id event ↔ others id event)) :
    script.added seen allocation cell after = script.added others allocation cell after :=
  total_congr fun id event occurs => and_congr_right fun hits => by rw [same id event occurs hits]

variable [laws : script.arith.Exact]

variable (script) in
theorem monoid : IsCommMonoid script.combine script.unit := laws.monoid _ script.launch.reduction_commutes

theorem total_nothing (never : ∀ id event, script.Occurs id event → ¬ seen id event) :
    script.total seen = script.unit :=
  script.monoid.sum_units fun id has => script.monoid.sum_units fun event member =>
    if_neg (never id event ⟨Launch.mem_threads.1 has, member⟩)

theorem total_insert {id event} (sorted : (script.events id).Pairwise (·.time < ·.time))
    (occurs : script.Occurs id event) (new : ¬ seen id event)
    (grown : ∀ u e, others u e ↔ seen u e ∨ u = id ∧ e = event) :
    script.total others = script.combine (script.total seen) event.value := by
  have same {u e} (differs : u ≠ id ∨ e ≠ event) : others u e = seen u e := by
    rw [grown]; obtain h | h := differs <;> simp [h]
  refine script.monoid.sum_grow script.launch.threads_nodup (Launch.mem_threads.2 occurs.1) ?_ fun u _ differs => ?_
  case refine_2 => exact sumOver_congr fun e _ => by rw [same (.inl differs)]
  refine script.monoid.sum_grow (chosen := event) (sorted.imp fun less same => by rw [same] at less; omega) occurs.2
    ?_ fun e _ differs => ?_
  · rw [if_pos ((grown ..).2 (.inr ⟨rfl, rfl⟩)), if_neg new, script.monoid.unit_op]
  · rw [same (.inr differs)]

/-- With no atomic to the cell, the last store supplies it. -/
theorem Based.supplies (based : script.Based seen allocation cell after base)
    (quiet : ∀ id event, script.Occurs id event → ¬ event.Hits .atomic id allocation cell) :
    script.Supplies seen allocation cell base :=
  ⟨after, base, based, by
    rw [added, total_nothing fun id event occurs h => quiet id event occurs h.1, script.monoid.op_unit]
    exact .refl _⟩

end Kernlark.Script
