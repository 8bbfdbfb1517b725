import Kernlark.Check.Safety.Occurrence
import Kernlark.Check.Safety.Readers
import Kernlark.Check.Segments.Sound.Operation

/-! # What the conditions on instances say of events -/
namespace Kernlark
variable {α : Type}

def Dye.Has : Dye → Int → Prop
  | plain, _ => True
  | of palette colour, cell => palette.eval [cell] = colour

theorem Dye.differs_of_has {a b : Dye} {cell} (first : a.Has cell) (second : b.Has cell) : a.differs b = false := by
  unfold differs; split
  · rw [← Bool.not_eq_true, Bool.and_eq_true, beq_iff_eq]
    rintro ⟨differ, rfl⟩
    simp [Int.natCast_inj.1 (Eq.trans (Eq.symm first) second)] at differ
  · rfl

/-- A script's events are exactly the instances of the sites, whose dyes are right. -/
structure Script.HasSites (script : Script α) (arrays : Arrays α) (sites : List Site) : Prop where
  site : ∀ {id event}, script.Occurs id event →
    ∃ site ∈ sites, ∃ env, id.env <+: env ∧ site.Happens env ∧ event = site.event script.arith arrays env
  occurs : ∀ site ∈ sites, ∀ env, site.Happens env →
    ∃ id : ThreadId, id.env <+: env ∧ script.Occurs id (site.event script.arith arrays env)
  dyed : ∀ site ∈ sites, ∀ env, site.Happens env → site.mark.dye.Has (site.event script.arith arrays env).cell

structure Instance.Denotes (x : Instance) (env : List Int) (id : ThreadId) (event : Event α) : Prop where
  thread : ∀ k < 6, (x.thread.getD k (.num 0)).eval env = id.env.getD k 0
  clock : x.clock.map (Ix.eval env) = event.clock
  time : x.time.eval env = event.time
  cell : x.cell.eval env = event.cell

variable {arith : Arithmetic α} {arrays : Arrays α} {env own : List Int} {u v : ThreadId} {e f : Event α}
    {x y : Instance}
  {site : Site}

theorem Site.instantiate_denotes {values cell} (same : values.map (Ix.eval env) = own) (located : u.env <+: own)
    (isCell : cell = site.mark.effect.cell) :
    (site.instantiate cell values).Denotes env u (site.event arith arrays own) where
  thread k less := by
    obtain ⟨_, rfl⟩ := located
    have := Ix.eval_subst env values (.var k)
    rw [same] at this
    exact this.trans (by simp [List.getElem?_append_left (show k < u.env.length from less)])
  clock := by simp [instantiate, event, same, Clock.map]
  time := by simp [instantiate, event, same]
  cell := by
    subst isCell
    simp only [instantiate, event, Ix.eval_subst, same, Mark.event]; split <;> simp [Effect.cell, *]

theorem Site.cell_event : (site.event arith arrays own).cell = site.mark.effect.cell.eval own := by
  simp only [event, Mark.event]; split <;> simp [Effect.cell, *]

theorem Site.dyeDuties_sound (met : Met arith arrays site.dyeDuties) (happens : site.Happens own) :
    site.mark.dye.Has (site.event arith arrays own).cell := by
  unfold dyeDuties at met; split at met <;> rename_i dye <;> rw [dye]
  · trivial
  · simpa [Dye.Has, cell_event] using (met_claim ..).1 met own happens.facts

theorem Site.Happens.instantiate (happens : site.Happens own) {values} (same : values.map (Ix.eval env) = own) (cell) :
    AllHold env (site.instantiate cell values).facts := by
  simpa [Site.instantiate, same] using happens.facts

theorem Site.Happens.first (happens : site.Happens own) (after : List Int) :
    (Ix.vars 0 site.variables).map (Ix.eval (own ++ after)) = own := by simp [← happens.length]

theorem Site.Happens.second (happens : site.Happens own) {before : List Int} {count} (length : before.length = count) :
    (Ix.vars count site.variables).map (Ix.eval (before ++ own)) = own := by simp [← happens.length, ← length]

section
variable (first : x.Denotes env u e) (second : y.Denotes env v f)
include first second

theorem Instance.sameBlock_iff : (x.sameBlock y).eval env = true ↔ u.block = v.block := by
  simp only [sameBlock, Cond.agreeOn, Cond.eval_and, Bool.and_eq_true, Cond.eval_eq]
  simp (disch := decide) only [first.thread, second.thread]
  obtain ⟨⟨⟩, _⟩ := u; obtain ⟨⟨⟩, _⟩ := v
  simp [ThreadId.env, Int.natCast_inj]

theorem Instance.sameThread_iff : (x.sameThread y).eval env = true ↔ u = v := by
  simp only [sameThread, Cond.agreeOn, Cond.eval_and, Bool.and_eq_true, Cond.eval_eq, sameBlock_iff first second]
  simp (disch := decide) only [first.thread, second.thread]
  obtain ⟨_, ⟨⟩⟩ := u; obtain ⟨_, ⟨⟩⟩ := v
  simp [ThreadId.env, Int.natCast_inj]

theorem Instance.sameCell_iff (region : Region) :
    (x.sameCell region.space y).eval env = true ↔ region.seenBy u = region.seenBy v ∧ e.cell = f.cell := by
  unfold sameCell Region.seenBy
  cases region.space <;>
    simp [sameBlock_iff first second, sameThread_iff first second, first.cell, second.cell, and_comm]

theorem Instance.before_iff : (x.before y).eval env = true ↔ e.before f := by
  simp [before, Event.before, first.time, second.time]

omit second in
theorem Instance.eval_warp (launch : Launch) : (x.warp launch).eval env = launch.warp u := by
  simp (disch := decide) only [warp, Ix.eval_div, Ix.eval_add, Ix.eval_mul, first.thread]
  simp [ThreadId.env, Launch.warp, Launch.position]

theorem Instance.sameWarp_iff (launch : Launch) : (x.sameWarp launch y).eval env = true ↔ launch.sameWarp u v := by
  simp [sameWarp, Launch.sameWarp, sameBlock_iff first second, eval_warp first, eval_warp second, Int.natCast_inj]

theorem Instance.separated_sound {launch : Launch} (holds : (x.separated launch y).eval env = true) :
    launch.separates u e v f := by
  have := sameBlock_iff first second; have := sameWarp_iff first second launch; have := before_iff first second
  simp only [Launch.separates, ← first.clock, ← second.clock, Clock.map, Event.before] at *
  unfold separated at holds; dsimp only at holds; split at holds <;> simp at holds <;> grind

theorem Instance.ordered_sound {launch : Launch} (holds : (x.ordered launch y).eval env = true) :
    u = v ∨ launch.separates u e v f ∨ launch.separates v f u e := by
  simp only [ordered, Cond.eval_or, Bool.or_eq_true, sameThread_iff first second] at holds
  exact holds.imp_right (.imp (separated_sound first second) (separated_sound second first))

theorem Instance.precedes_sound {launch : Launch} (holds : (x.precedes launch y).eval env = true) :
    launch.precedes u e v f := by
  simp only [precedes, Cond.eval_or, Cond.eval_and, Bool.or_eq_true, Bool.and_eq_true, sameThread_iff first second,
    before_iff first second] at holds
  exact holds.imp_right (separated_sound first second)

theorem Instance.surelyBefore_sound {launch : Launch} (block : u.block = v.block) (holds : x.surelyBefore y = true) :
    launch.separates u e v f := by
  unfold surelyBefore at holds; split at holds
  next p q s t =>
    simp only [Bool.and_eq_true, Nat.blt_eq] at holds
    simp [Launch.separates, ← first.clock, ← second.clock, ← first.time, ← second.time, Clock.map, p, q, s, t, holds,
      block]
  · cases holds

theorem Instance.orderedIn_sound {launch : Launch} {region : Region} (same : region.seenBy u = region.seenBy v)
    (holds : (x.orderedIn launch region.space y).eval env = true) :
    u = v ∨ launch.separates u e v f ∨ launch.separates v f u e := by
  unfold orderedIn at holds; split at holds
  next apart =>
    have block : u.block = v.block := by simpa [Region.seenBy, apart.1] using same
    exact .inr ((Bool.or_eq_true_iff.1 apart.2).imp (surelyBefore_sound first second block)
      (surelyBefore_sound second first block.symm))
  exact ordered_sound first second holds

theorem Instance.converges_sound {launch : Launch} {samePc s t}
    (holds : (x.converges launch y samePc s t).eval env = true) :
    (s = .block → t = .block → e.clock.phase = f.clock.phase → samePc) ∧
    (launch.sameWarp u v → e.clock.turn = f.clock.turn →
      samePc ∧ s = t ∧ e.clock.phase = f.clock.phase ∧ e.cell = f.cell) := by
  have ifEqual {a b claim} (holds : (Cond.ifEqual a b claim).eval env = true) (same : a.eval env = b.eval env) :
      claim.eval env = true := by
    simpa [Cond.ifEqual, Ix.surelyDiffers_of_eq same, same] using holds
  simp only [converges, Cond.eval_both, Bool.and_eq_true] at holds
  simp only [← first.clock, ← second.clock, ← first.cell, ← second.cell, Clock.map]
  refine ⟨fun _ _ same => Classical.byContradiction fun _ => ?_, fun together same => ?_⟩
  · rw [if_pos (by simp_all)] at holds; cases ifEqual holds.1 same
  · have claim := ifEqual holds.2 same
    split at claim <;> simp_all [(sameWarp_iff first second launch).2 together]

theorem Instance.offersTo_sound {launch : Launch} {lane : Nat} (isLane : f.cell = lane)
    (holds : (x.offersTo launch y).eval env = true) :
    u = launch.lane v lane ∧ launch.sameWarp u v ∧ e.clock.turn + 1 = f.clock.turn := by
  simp only [offersTo, Cond.all, Cond.agreeOn, Cond.eval_and, Bool.and_eq_true, sameWarp_iff first second,
    Cond.eval_eq] at holds
  obtain ⟨together, place, turn, _⟩ := holds
  refine ⟨?_, together, by simpa [← first.clock, ← second.clock, Clock.map] using turn⟩
  simp (disch := decide) only [first.thread] at place
  obtain ⟨block, ⟨⟩⟩ := u
  simp [ThreadId.env, eval_warp second, second.cell, isLane] at place
  simp only [Launch.lane, ThreadId.mk.injEq, Dim3.mk.injEq]
  exact ⟨together.1, by exact_mod_cast place⟩

end

theorem Site.access_of_kind {kind} (access : (site.event arith arrays own).kind = .access kind) :
    site.mark.effect.access = some (kind, (site.event arith arrays own).region) := by
  revert access; unfold event Mark.event
  cases site.mark.effect <;> simp [Effect.access]

theorem Site.access_of_hits {kind} {region : Region} {cell}
    (hits : (site.event arith arrays own).Hits kind u (region.seenBy v) cell) :
    site.mark.effect.access = some (kind, region) := by
  simpa [access_of_kind hits.1] using congrArg Allocation.region hits.2.1

theorem Site.store_of_storesTo {region : Region} {cell}
    (hits : (site.event arith arrays own).StoresTo u (region.seenBy v) cell) :
    ∃ index array, site.mark.effect = .store region index array := by
  have access := access_of_hits hits
  cases h : site.mark.effect <;> simp [h, Effect.access] at access ⊢
  · split at access <;> cases access.1
  · exact access

theorem Site.updated_of_hits {region : Region} {cell}
    (hits : (site.event arith arrays own).Hits .atomic u (region.seenBy v) cell) : site.updated = some region := by
  have access := access_of_hits hits
  cases h : site.mark.effect <;> simp [h, Effect.access, updated] at access ⊢
  · split at access <;> cases access.1
  · exact access

theorem Site.mem_writers {sites : List Site} {writer : Writer} : writer ∈ sites.filterMap Site.writer ↔
    writer.site ∈ sites ∧ writer.site.mark.effect = .store writer.region writer.cell writer.array := by
  cases writer; simp only [List.mem_filterMap, Site.writer]; grind

end Kernlark
