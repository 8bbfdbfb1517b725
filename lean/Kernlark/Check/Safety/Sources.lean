import Kernlark.Check.Safety.Instances

/-! # A source whose duties are met supplies its reader -/
namespace Kernlark
variable {α : Type} {script : Script α} {arrays : Arrays α} {sites : List Site} {contents : Nat → Content}
  {reader : Reader} {env : List Int} {id : ThreadId} {event : Event α} {seen : Event α → Prop} {cell : Nat}

/-- At `env` the reader is `event` of thread `id`, whatever variables follow. -/
structure Reader.Denotes (reader : Reader) (env : List Int) (id : ThreadId) (event : Event α)
    (seen : Event α → Prop) : Prop where
  length : env.length = reader.variables
  access : ∀ ext, reader.access.Denotes (env ++ ext) id event
  sees : ∀ {ext x u store}, Instance.Denotes x (env ++ ext) u store →
    ((reader.sees x).eval (env ++ ext) = true ↔ seen store)

@[simp] theorem Cond.eval_all (conditions) : (all conditions).eval env = true ↔ AllHold env conditions := by
  induction conditions <;> simp [all, *]

theorem Cond.surelyFalse_of_holds {condition : Cond} (holds : condition.eval env = true) :
    condition.surelyFalse = false := by
  unfold surelyFalse; split
  · simpa [← Bool.not_eq_true] using holds
  · rfl

variable (hasSites : script.HasSites arrays sites) (denotes : reader.Denotes env id event seen)
include hasSites denotes

theorem Reader.undisturbed_sound {facts also} {dye : Dye} (holds : ∀ ext, AllHold (env ++ ext) facts)
    (dyed : dye.Has event.cell)
    (met : Met script.arith arrays
      (reader.undisturbed ((sites.filterMap Site.writer).filter (·.region == reader.region)) facts dye also))
    {u other} (occurs : script.Occurs u other) (hits : other.StoresTo u (reader.region.seenBy id) event.cell)
    (isSeen : seen other) : ∃ ext x, Instance.Denotes x (env ++ ext) u other ∧ ¬ (also x).eval (env ++ ext) = true := by
  obtain ⟨site, member, own, located, happens, rfl⟩ := hasSites.site occurs
  obtain ⟨index, array, effect⟩ := Site.store_of_storesTo hits
  have values := happens.second denotes.length
  have stands := Site.instantiate_denotes (arith := script.arith) (arrays := arrays) (site := site) (cell := index)
    values located (by rw [effect]; rfl)
  have same := stands.cell.trans (hits.2.2.trans (denotes.access own).cell.symm)
  refine ⟨own, _, stands, fun disturbs => ?_⟩
  have met := (met_flatMap ..).1 met ⟨site, reader.region, index, array⟩
    (List.mem_filter.2 ⟨Site.mem_writers.2 ⟨member, effect⟩, by simp⟩)
  simp only [Dye.differs_of_has (hasSites.dyed site member own happens) (hits.2.2 ▸ dyed), Site.fresh,
    Cond.surelyFalse_of_holds disturbs, Cond.surelyFalse_of_holds ((denotes.sees stands).2 isSeen),
    Ix.surelyDiffers_of_eq ((Ix.eval_subst ..).symm.trans same),
    Bool.or_self,
    cond_false, met_claim] at met
  refine Bool.false_ne_true (met (env ++ own) ?_)
  simp only [allHold_cons, allHold_append]
  refine ⟨(Instance.sameCell_iff stands (denotes.access own) _).2 ⟨?_, hits.2.2⟩, (denotes.sees stands).2 isSeen,
    disturbs, happens.instantiate values _, holds own⟩
  simpa [Site.event, Mark.event, effect] using hits.2.1

theorem Source.duties_sound (source : Source) {index : Ix} {facts} (isCell : event.cell = cell)
    (isIndex : index.eval env = cell) (holds : ∀ ext, AllHold (env ++ ext) facts)
    (initial : reader.region.space = .global → (contents reader.region.number).initialized.eval [cell] = true →
      script.Holds script.initial (reader.region.seenBy id) cell (arrays (contents reader.region.number).array [cell]))
    (met : Met script.arith arrays
      (source.duties contents reader ((sites.filterMap Site.writer).filter (·.region == reader.region)) facts)) :
    ∃ after, script.Based (fun _ => seen) (reader.region.seenBy id) cell after
        ((source.term index).eval script.arith arrays env) ∧
      ∀ {ext x u other}, Instance.Denotes x (env ++ ext) u other →
        ((source.precedes reader ((sites.filterMap Site.writer).filter (·.region == reader.region)) x).eval
          (env ++ ext) = true ↔ after other) := by
  induction source generalizing facts with
  | ite condition yes no ihYes ihNo =>
    simp only [duties, met_append, ← denotes.length] at met
    cases outcome : condition.eval env
    · simpa [term, Term.eval, precedes, ← denotes.length, outcome] using ihNo (by simp [*]) met.2
    · simpa [term, Term.eval, precedes, ← denotes.length, outcome] using ihYes (by simp [*]) met.1
  | absent | combined => simp [duties] at met
  | initial array =>
    simp only [duties, met_append, met_claim] at met
    have initialized := met.1 _ (holds [])
    split at initialized
    case isFalse => cases initialized
    next fits =>
    refine ⟨_, .inr ⟨?_, rfl, fun u other occurs hits isSeen => ?_⟩, fun _ => by simp [precedes]⟩
    · rw [Cond.eval_subst, List.map_singleton, (denotes.access []).cell, isCell] at initialized
      simpa [term, Term.eval, isIndex, fits.2] using initial fits.1 initialized
    · obtain ⟨_, _, _, never⟩ :=
        Reader.undisturbed_sound (dye := .plain) hasSites denotes holds trivial met.2 occurs (isCell ▸ hits) isSeen
      exact never rfl
  | stored array values =>
    unfold duties at met; split at met
    case h_2 => simp at met
    next writer found =>
    obtain ⟨member, region⟩ := List.mem_filter.1 (List.mem_of_find?_eq_some found)
    obtain ⟨member, effect⟩ := Site.mem_writers.1 member
    have chosen := List.find?_some found
    simp only [Bool.and_eq_true, beq_iff_eq] at chosen region
    simp only [met_append, met_claim, Cond.eval_all, allHold_cons] at met
    obtain ⟨sameCell, isSeen, inScope⟩ := met.1 _ (holds [])
    have evaluated (ext) : (values.map (Ix.outer reader.variables)).map (Ix.eval (env ++ ext)) =
      values.map (Ix.eval env) := by
      simp [← denotes.length]
    have happens : writer.site.Happens (values.map (Ix.eval env)) :=
      ⟨by simp [chosen.2], by rwa [Site.instantiate, allHold_subst, evaluated] at inScope⟩
    obtain ⟨u, located, occurs⟩ := hasSites.occurs writer.site member _ happens
    have stands (ext) := Site.instantiate_denotes (arith := script.arith) (arrays := arrays) (site := writer.site)
      (cell := writer.cell) (evaluated ext) located (by rw [effect]; rfl)
    have hits := (Instance.sameCell_iff (stands []) (denotes.access []) _).1 sameCell
    have dyed := hits.2 ▸ hasSites.dyed writer.site member _ happens
    refine ⟨_, .inl ⟨u, _, occurs, ⟨?_, ?_, hits.2.trans isCell⟩, (denotes.sees (stands [])).1 isSeen, ?_, rfl,
      fun v other occurs hits isSeen before => ?_⟩,
      fun {ext _ _ _} later => by simpa only [precedes, found] using Instance.before_iff (stands ext) later⟩
    iterate 3 simp [Site.event, Mark.event, effect, region, hits.1, term, Term.eval, chosen.1, Refines.refl]
    obtain ⟨ext, _, later, never⟩ :=
      Reader.undisturbed_sound hasSites denotes holds dyed met.2 occurs (isCell ▸ hits) isSeen
    exact never ((Instance.before_iff (stands ext) later).2 before)

omit denotes in
theorem Source.offerDuties_sound (source : Source) {receiver : Instance} {about facts format index} {place : Ix}
    {lane slot : Nat} (stands : receiver.Denotes env id event) (isLane : event.cell = lane)
    (isSlot : place.eval env = slot) (holds : AllHold env facts)
    (met : Met script.arith arrays
      (source.offerDuties script.launch (sites.filterMap Site.offer) about receiver format place facts)) :
    script.Offers id lane slot format event.clock.turn ((source.term index).eval script.arith arrays env) := by
  induction source generalizing facts with
  | absent => exact .inl rfl
  | initial | combined => simp [offerDuties] at met
  | ite condition yes no ihYes ihNo =>
    simp only [offerDuties, met_append] at met
    simp only [term, Term.eval]; split
    · exact ihYes (by simp [*]) met.1
    · exact ihNo (by simp_all) met.2
  | stored array indices =>
    unfold offerDuties at met; split at met
    case h_2 => simp at met
    next site own _ slots found =>
    obtain rfl : own = array := by simpa using List.find?_some found
    obtain ⟨other, member, waits⟩ := List.mem_filterMap.1 (List.mem_of_find?_eq_some found)
    unfold Site.offer at waits; split at waits <;> cases waits
    next sync effect =>
    simp only [met_append, met_unless, met_claim, Bool.and_eq_true, beq_iff_eq, Cond.eval_all, allHold_cons] at met
    obtain ⟨⟨⟨rfl, length⟩, last⟩, claim⟩ := met
    obtain ⟨inside, offers, inScope⟩ := claim env holds
    obtain ⟨u, located, occurs⟩ := hasSites.occurs site member ((indices.take site.variables).map (Ix.eval env))
      ⟨by rw [List.length_map, length], by rwa [Site.instantiate, allHold_subst] at inScope⟩
    obtain ⟨rfl, together, turn⟩ := Instance.offersTo_sound
      (Site.instantiate_denotes (arith := script.arith) (arrays := arrays) rfl located (by rw [effect]; rfl)) stands
        isLane offers
    refine .inr ⟨_, sync, occurs, ?_, together, turn, ?_, ?_⟩ <;> simp only [Site.event, Mark.event, effect]
    rw [if_pos (by simpa [isSlot] using inside), term, Term.eval]
    conv => lhs; rw [← List.take_append_drop site.variables indices, last, List.map_append]
    unfold slotIndex; split <;> simp [isSlot, Refines.refl]

end Kernlark
