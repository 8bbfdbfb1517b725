import Kernlark.Check.Safety.Totals

/-!
# Stage 2 is sound

If the sites' duties are met, the events are ordered, meet at the same barriers, and load what was stored.
-/
namespace Kernlark
variable {α : Type} {script : Script α} {arrays : Arrays α} {sites : List Site} {contents : Nat → Content}
  {outline : Outline}

/-- Both sites at once, the second at variables after those of the first. -/
theorem Site.pair {arith : Arithmetic α} {a b : Site} {envA envB} {u v : ThreadId} (locatedA : u.env <+: envA)
    (locatedB : v.env <+: envB) (happensA : a.Happens envA) (happensB : b.Happens envB) :
    let x := a.fresh a.mark.effect.cell 0
    let y := b.fresh b.mark.effect.cell a.variables
    x.Denotes (envA ++ envB) u (a.event arith arrays envA) ∧ y.Denotes (envA ++ envB) v (b.event arith arrays envB) ∧
      AllHold (envA ++ envB) (x.facts ++ y.facts) :=
  have first := happensA.first envB
  have second := happensB.second happensA.length
  ⟨instantiate_denotes first locatedA rfl, instantiate_denotes second locatedB rfl,
    (allHold_append ..).2 ⟨happensA.instantiate first _, happensB.instantiate second _⟩⟩

variable (hasSites : script.HasSites arrays sites)
  (met : Met script.arith arrays (safetyDuties script.launch contents outline sites))
include hasSites met

omit hasSites in
theorem pairDuties_met {a b : Site} (first : a ∈ sites) (second : b ∈ sites) (notLoad : a.isLoad = false)
    (topic : b.topic = a.topic) : Met script.arith arrays (a.pairDuties script.launch b) := by
  simp only [safetyDuties, orderDuties, pairDuties, met_append, met_flatMap] at met
  exact met.1.1 a.topic (List.mem_eraseDups.2 (List.mem_map_of_mem (by simp [*]))) a (by simp [*]) b (by simp [*])

/-- Two writes need be compared in one order only. -/
theorem ordered_one_way {u write v other own kind} (first : script.Occurs u write) (second : script.Occurs v other)
    (access : other.kind = .access kind) (hits : write.Hits own u (other.region.seenBy v) other.cell)
    (disturbs : own.disturbs kind = true) (inOrder : kind.disturbs own = true → write.pc ≤ other.pc) :
    (u = v ∨ script.launch.separates u write v other ∨ script.launch.separates v other u write) ∧
      (kind = .readOnlyLoad → u = v ∧ other.time < write.time) := by
  obtain ⟨a, memberA, envA, locatedA, happensA, rfl⟩ := hasSites.site first
  obtain ⟨b, memberB, envB, locatedB, happensB, rfl⟩ := hasSites.site second
  have writes := Site.access_of_hits hits
  have region := congrArg Allocation.region hits.2.1
  simp only [Region.region_seenBy] at region
  obtain ⟨x, y, facts⟩ := Site.pair (arith := script.arith) (arrays := arrays) locatedA locatedB happensA happensB
  have collide := (Instance.sameCell_iff x y (b.event script.arith arrays envB).region).2 ⟨region ▸ hits.2.1, hits.2.2⟩
  have duties := pairDuties_met met memberA memberB <| by
    cases h : a.mark.effect <;> simp [h, Effect.access, Site.isLoad] at writes ⊢
    split at writes <;> cases writes.1 <;> cases kind <;> cases disturbs
  have duties := duties (by simp only [Site.topic, writes, Site.access_of_kind access])
  have compared : (!kind.disturbs own || a.mark.pc.ble b.mark.pc) = true := by
    cases h : kind.disturbs own <;> simp [h, Site.event] at inOrder ⊢; exact inOrder
  simp only [Site.pairDuties, writes, Site.access_of_kind access, Nat.beq_refl, beq_self_eq_true, disturbs, compared,
    Dye.differs_of_has (hasSites.dyed a memberA _ happensA) (hits.2.2 ▸ hasSites.dyed b memberB _ happensB),
    Ix.surelyDiffers_of_eq (Site.cell_event.symm.trans (hits.2.2.trans Site.cell_event)), Bool.not_false,
    Bool.and_self, cond_true, met_claim] at duties
  have claim := duties _ ((allHold_cons ..).2 ⟨collide, facts⟩)
  split at claim
  · simp only [Cond.eval_and, Bool.and_eq_true, Cond.eval_lt, Instance.sameThread_iff x y, x.time, y.time] at claim
    exact ⟨.inl claim.1, fun _ => claim⟩
  · exact ⟨Instance.orderedIn_sound x y ((Instance.sameCell_iff x y _).1 collide).1 claim, fun h => absurd h ‹_›⟩

theorem converges_one_way {u a s v b t} (first : script.Occurs u a) (second : script.Occurs v b)
    (waitsA : a.kind = .wait s)
    (waitsB : b.kind = .wait t) (block : u.block = v.block) (inOrder : a.pc ≤ b.pc) :
    (s = .block → t = .block → a.clock.phase = b.clock.phase → a.pc = b.pc) ∧
    (script.launch.sameWarp u v → a.clock.turn = b.clock.turn →
      a.pc = b.pc ∧ s = t ∧ a.clock.phase = b.clock.phase ∧ a.region = b.region ∧ a.cell = b.cell) := by
  obtain ⟨a, memberA, envA, locatedA, happensA, rfl⟩ := hasSites.site first
  obtain ⟨b, memberB, envB, locatedB, happensB, rfl⟩ := hasSites.site second
  have waiting {site : Site} {env sync} (waits : (site.event script.arith arrays env).kind = .wait sync) :
      site.mark.effect.waits = some (sync, (site.event script.arith arrays env).region) ∧
        site.mark.effect.access = none ∧ site.isLoad = false := by
    cases h : site.mark.effect <;> simp_all [Site.event, Mark.event, Effect.waits, Effect.access, Site.isLoad]
  obtain ⟨x, y, facts⟩ := Site.pair (arith := script.arith) (arrays := arrays) locatedA locatedB happensA happensB
  have duties := pairDuties_met met memberA memberB (waiting waitsA).2.2
    (by simp only [Site.topic, waiting waitsA, waiting waitsB, Option.isSome])
  simp only [Site.event, Mark.pc_event] at inOrder
  simp only [Site.pairDuties, waiting waitsA, waiting waitsB, inOrder, true_and] at duties
  split at duties
  case isFalse apart =>
    exact ⟨fun block => (apart (.inl block)).elim, fun _ turn =>
      (apart (.inr (Ix.surelyDiffers_of_eq (by simpa [Site.event, Clock.map] using turn)))).elim⟩
  rw [met_claim] at duties
  have := Instance.converges_sound x y (duties _ ((allHold_cons ..).2 ⟨(Instance.sameBlock_iff x y).2 block, facts⟩))
  simp only [Site.event, Mark.pc_event, Bool.and_eq_true, beq_iff_eq] at this ⊢; grind

theorem tiles_ordered {id a b own kind} (first : script.Occurs id a) (second : script.Occurs id b) (before : a.before b)
    (access : b.kind = .access kind) (hits : a.Hits own id (b.region.seenBy id) b.cell)
    (conflict : (own.disturbs kind || kind.disturbs own) = true) :
    own.inTurn (script.launch.tile a.pc) (script.launch.tile b.pc) = true ∨
      own ≠ .readOnlyLoad ∧ (a.clock.phase < b.clock.phase ∨ a.clock.epoch < b.clock.epoch) := by
  simp only [safetyDuties, orderDuties, met_append, tileDuties, List.entry_eq] at met
  cases plain : script.launch.code.all (·.tile.beq 0)
  case true =>
    have none (pc) : script.launch.tile pc = 0 := by
      unfold Launch.tile; cases h : script.launch.code[pc]? with
      | none => rfl
      | some instruction => simpa using List.all_eq_true.1 plain instruction (List.mem_of_getElem? h)
    simp [none, AccessKind.inTurn]
  obtain ⟨a, memberA, envA, locatedA, happensA, rfl⟩ := hasSites.site first
  obtain ⟨b, memberB, envB, locatedB, happensB, rfl⟩ := hasSites.site second
  obtain ⟨x, y, facts⟩ := Site.pair (arith := script.arith) (arrays := arrays) locatedA locatedB happensA happensB
  simp only [plain, cond_false, met_flatMap] at met
  refine Classical.or_iff_not_imp_left.2 fun apart => ?_
  simp only [Launch.tile, Site.event, Mark.pc_event, Bool.not_eq_true] at apart
  have duties := met.1.2.1 a memberA b memberB
  have earlier := (Instance.before_iff x y).2 before
  have cell := x.cell.trans (hits.2.2.trans y.cell.symm)
  simp only [Site.tileDuties, Site.access_of_hits hits, Site.access_of_kind access, Nat.beq_refl, beq_self_eq_true,
    conflict, apart, Cond.surelyFalse_of_holds earlier, Ix.surelyDiffers_of_eq cell, Bool.not_false, Bool.and_self,
    cond_true, met_claim, allHold_cons] at duties
  have claim := duties _ ⟨(Cond.eval_eq ..).2 cell, (Instance.sameThread_iff x y).2 rfl, earlier, facts⟩
  split at claim
  · cases claim
  · exact ⟨‹_›, by simpa [← x.clock, ← y.clock, Clock.map] using claim⟩

omit met in
theorem Instance.landsBefore_sound {x y : Instance} {env u v group} {copy other : Event α} {landed}
    (first : x.Denotes env u copy) (second : y.Denotes env v other)
    (holds : (x.landsBefore script.launch (sites.filterMap Site.landing) y group landed).eval env = true) :
    ∃ landing, script.Occurs u landing ∧ landing.kind = .land ∧ group.eval env < landing.group ∧
      script.launch.precedes u landing v other := by
  fun_induction landsBefore script.launch (sites.filterMap Site.landing) x y group landed with
  | case1 | case3 | case4 => cases holds
  | case2 number values rest site groups found wait length ih =>
    refine (Bool.or_eq_true_iff.1 holds).elim (fun holds => ?_) ih
    simp only [Cond.eval_all, allHold_cons] at holds
    obtain ⟨own, member, lands⟩ := List.mem_filterMap.1 (List.mem_of_getElem? found)
    unfold Site.landing at lands; split at lands <;> cases lands
    next effect =>
    obtain ⟨w, located, occurs⟩ := hasSites.occurs site member (values.map (Ix.eval env))
      ⟨by simpa using length, (allHold_subst ..).1 holds.2.2.2⟩
    have stands := Site.instantiate_denotes (arith := script.arith) (arrays := arrays) (site := site) (cell := .num 0)
      rfl located (by rw [effect]; rfl)
    obtain rfl := (sameThread_iff stands first).1 holds.1
    exact ⟨_, occurs, by simp [Site.event, Mark.event, effect],
      by simpa [Site.event, Mark.event, effect] using holds.2.1, precedes_sound stands second holds.2.2.1⟩

theorem copies_timely {u copy v other kind} (first : script.Occurs u copy) (pends : copy.kind = .pend)
    (second : script.Occurs v other) (access : other.kind = .access kind)
    (allocation : copy.region.seenBy u = other.region.seenBy v) (low : copy.cell ≤ other.cell)
    (high : other.cell < copy.cell + copy.extent) : script.launch.precedes v other u copy ∨
      ∃ landing, script.Occurs u landing ∧ landing.kind = .land ∧ copy.group < landing.group ∧
        script.launch.precedes u landing v other := by
  have same : other.region = copy.region := by simpa using (congrArg Allocation.region allocation).symm
  obtain ⟨a, memberA, envA, locatedA, happensA, rfl⟩ := hasSites.site first
  obtain ⟨b, memberB, envB, locatedB, happensB, rfl⟩ := hasSites.site second
  obtain ⟨x, y, facts⟩ := Site.pair (arith := script.arith) (arrays := arrays) locatedA locatedB happensA happensB
  simp only [safetyDuties, orderDuties, met_append, met_flatMap] at met
  have duties := met.1.2.2 a memberA
  cases effect : a.mark.effect with
  | pend region cell extent group landed =>
    obtain ⟨rfl, isExtent, isGroup⟩ : region = (a.event script.arith arrays envA).region ∧
        (a.event script.arith arrays envA).extent = extent ∧
        (a.event script.arith arrays envA).group = group.eval envA := by simp [Site.event, Mark.event, effect]
    rw [show a.mark.effect.cell = cell by rw [effect]; rfl] at x facts
    simp only [Site.copyDuties, effect, met_flatMap] at duties
    have duties := duties b memberB
    simp only [Site.access_of_kind access, Option.any_some, same, beq_self_eq_true, cond_true, met_claim] at duties
    have moved : Instance.Denotes { a.fresh cell 0 with cell := (b.fresh b.mark.effect.cell a.variables).cell }
        (envA ++ envB) u { a.event script.arith arrays envA with cell := (b.event script.arith arrays envB).cell } :=
      ⟨x.thread, x.clock, x.time, y.cell⟩
    have claim := duties (envA ++ envB) <| (allHold_cons ..).2
      ⟨(Instance.sameCell_iff moved y _).2 ⟨same ▸ allocation, rfl⟩,
        (allHold_cons ..).2 ⟨by simp only [Cond.eval_inRange, Ix.eval_sub, Ix.eval_num, x.cell, y.cell]; omega, facts⟩⟩
    refine (Bool.or_eq_true_iff.1 claim).imp (Instance.precedes_sound y x) fun holds => ?_
    simpa [isGroup, ← happensA.length] using Instance.landsBefore_sound hasSites x y holds
  | _ => simp [Site.event, Mark.event, effect] at pends

theorem receives_offered {id event} {lane slot : Nat} (occurs : script.Occurs id event)
    (receives : event.kind = .receive) (isLane : event.cell = lane) (isSlot : event.slot = slot) :
    script.Offers id lane slot event.format event.clock.turn event.value := by
  obtain ⟨site, member, env, located, happens, rfl⟩ := hasSites.site occurs
  simp only [safetyDuties, orderDuties, met_append, met_flatMap] at met
  have duties := met.2 site member
  cases effect : site.mark.effect with
  | receive format index place source =>
    have values : (Ix.vars 0 site.variables).map (Ix.eval env) = env := by simp [← happens.length]
    simp only [Site.loadDuties, effect] at duties
    simpa [Site.event, Mark.event, effect] using source.offerDuties_sound (index := index) hasSites
      (Site.instantiate_denotes values located (by rw [effect]; rfl)) isLane
      (by simpa [Site.event, Mark.event, effect] using isSlot) (happens.instantiate values _) duties
  | _ => simp [Site.event, Mark.event, effect] at receives

omit hasSites met in
/-- The buffers hold their contents when the launch starts. -/
def Script.StartsWith (script : Script α) (arrays : Arrays α) (contents : Nat → Content) : Prop :=
  ∀ buffer (cell : Nat), cell * (script.format ⟨.global, buffer⟩).bytes < script.buffers.getD buffer 0 →
    (contents buffer).initialized.eval [cell] = true →
    script.Holds script.initial (.global buffer) cell (arrays (contents buffer).array [cell])

variable [script.arith.Exact] (outlined : ∀ id, script.events id = outline.events script.arith arrays id.env 0)
  (starts : script.StartsWith arrays contents)
include outlined starts

theorem loads_supplied {id load kind} {cell : Nat} (occurs : script.Occurs id load) (access : load.kind = .access kind)
    (loads : kind ≠ .store) (isCell : load.cell = cell)
    (inside : cell * (script.format load.region).bytes < script.launch.sizeOf script.buffers load.region) :
    script.Supplies (fun _ => (·.before load)) (load.region.seenBy id) cell
      (if kind = .atomic then none else load.value) := by
  obtain ⟨site, member, env, located, happens, same⟩ := hasSites.site occurs
  simp only [safetyDuties, orderDuties, met_append, met_flatMap] at met
  have duties := met.2 site member
  have stands (ext) : (site.fresh site.mark.effect.cell 0).Denotes (env ++ ext) id load :=
    same ▸ Site.instantiate_denotes (happens.first ext) located rfl
  have denotes : (site.reader load.region site.mark.effect.cell).Denotes env id load (·.before load) :=
    ⟨happens.length, stands, fun x => Instance.before_iff x (stands _)⟩
  have facts (ext) := happens.instantiate (happens.first ext) site.mark.effect.cell
  have isIndex : site.mark.effect.cell.eval env = cell := by
    simpa [Site.fresh, Site.instantiate, ← happens.length, isCell] using (stands []).cell
  have initial : load.region.space = .global → (contents load.region.number).initialized.eval [cell] = true →
      script.Holds script.initial (load.region.seenBy id) cell (arrays (contents load.region.number).array [cell]) := by
    generalize load.region = region at inside
    obtain ⟨space, buffer⟩ := region
    rintro (rfl : space = _)
    exact starts buffer cell inside
  cases effect : site.mark.effect with
  | store | wait | receive | agree | pend | land =>
    simp [same, Site.event, Mark.event, effect] at access <;> exact (loads access.symm).elim
  | load region index readOnly source =>
    obtain ⟨rfl, value, plain⟩ : region = load.region ∧
        load.value = (source.term index).eval script.arith arrays env ∧ kind ≠ .atomic := by
      cases readOnly <;> simp [same, Site.event, Mark.event, effect] at access ⊢ <;> simp [← access]
    simp only [Site.loadDuties, effect, Effect.cell] at duties denotes facts isIndex
    rw [if_neg plain, value]
    exact Reader.duties_sound outlined hasSites denotes source isCell isIndex facts initial duties
  | atomic region index array source =>
    obtain ⟨rfl, atomic⟩ : region = load.region ∧ .atomic = kind := by
      simpa [same, Site.event, Mark.event, effect] using access
    simp only [Site.loadDuties, effect, Effect.cell] at duties denotes facts isIndex
    obtain ⟨after, based, _⟩ := source.duties_sound hasSites denotes isCell isIndex facts initial duties
    exact ⟨after, _, based, by simp [← atomic]⟩

theorem Script.sound_of_duties
    (follows : ∀ id, script.launch.has id → Follows script.toWorld id .start (script.events id)) : script.Sound where
  follows := follows
  sorted id := outlined id ▸ Outline.events_sorted ..
  ordered u write v other own kind first second access hits disturbs := by
    by_cases inOrder : kind.disturbs own = true → write.pc ≤ other.pc
    · exact ordered_one_way hasSites met first second access hits disturbs inOrder
    obtain ⟨writes, later⟩ := Classical.not_imp.1 inOrder
    have reverse := ordered_one_way hasSites met second first hits.1 ⟨access, hits.2.1.symm, hits.2.2.symm⟩ writes
      fun _ => by omega
    exact ⟨reverse.1.imp Eq.symm Or.symm, by rintro rfl; cases own <;> cases writes⟩
  converges u a s v b t first second waitsA waitsB := by
    have := converges_one_way hasSites met first second waitsA waitsB
    have := converges_one_way hasSites met second first waitsB waitsA
    unfold Launch.sameWarp at *; grind
  offered _ _ _ _ := receives_offered hasSites met
  timely _ _ _ _ _ := copies_timely hasSites met
  tiled _ _ _ _ _ := tiles_ordered hasSites met
  supplied _ _ _ _ := loads_supplied hasSites met outlined starts

end Kernlark
