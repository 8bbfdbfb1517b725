import Kernlark.Check.Program.Launch
import Kernlark.Check.Safety.Table

/-! # A launch that stores to the rows that a table chooses, and whose duties are met, is safe and fills those rows -/
namespace Kernlark.Placement
variable {α : Type} (placement : Placement) (arith : Arithmetic α) (arrays : Arrays α) (buffers : List Buffer)
  (contents : Contents) (launch : Launch) (memory : Memory α) (entry : Int → Nat)

/-- A thread's variables, with its own entry of the table as the last. -/
def env (id : ThreadId) : List Int := id.env ++ [(entry (placement.key.eval id.env) : Int)]

def script : Script α :=
  ⟨(Setting.of buffers launch [] []).world arith,
    fun id => placement.outline.events arith arrays (placement.env entry id) 0, (State.start memory).memory⟩

/-- Event `event` of thread `id` is the site at the variables `full`. -/
structure IsAt (id : ThreadId) (event : Event α) (site : Site) (full : List Int) : Prop where
  member : site ∈ placement.sites launch
  located : id.env <+: full
  number : full.getD 6 0 = entry (placement.ownKey.eval full)
  happens : site.Happens full
  same : event = site.event arith arrays full

variable {placement arith arrays buffers contents launch memory entry}

theorem eval_ownKey (id : ThreadId) (ext) : placement.ownKey.eval (id.env ++ ext) = placement.key.eval id.env :=
  Ix.eval_outer_append id.env ext _

local notation "𝓢" => script placement arith arrays buffers launch memory entry
local notation "At" => IsAt placement arith arrays launch entry

theorem occurs_of_site {site : Site} {full} (member : site ∈ placement.sites launch) (happens : site.Happens full)
    (number : full.getD 6 0 = entry (placement.ownKey.eval full)) :
    ∃ id, (𝓢).Occurs id (site.event arith arrays full) := by
  obtain ⟨long, inside⟩ := Outline.site_scope member
  have inside := ((allHold_cons ..).1 (inside _ happens.facts)).2
  have length := happens.length
  obtain ⟨id, ext, rfl⟩ := Launch.locate (by omega) inside
  match ext with
  | [] => simp [ThreadId.env] at length; omega
  | own :: ext =>
    obtain rfl : own = entry (placement.key.eval id.env) := eval_ownKey id _ ▸ number
    exact ⟨id, (Launch.facts_iff _ id _).1 inside,
      Outline.event_of_site (env := placement.env entry id) (ext := ext) member happens⟩

variable (table : placement.table.Holds arith arrays entry)
include table

theorem facts_hold {id : ThreadId} (has : launch.has id) (ext) :
    AllHold (placement.env entry id ++ ext) (placement.facts launch) :=
  (allHold_cons ..).2 ⟨by simp [env, ThreadId.env, table.below], (Launch.facts_iff _ id (_ :: ext)).2 has⟩

theorem site_of_occurs {id event} (occurs : (𝓢).Occurs id event) : ∃ site full, At id event site full := by
  obtain ⟨site, member, _, ⟨ext, rfl⟩, happens, same⟩ := Outline.site_of_event (env := placement.env entry id)
    (time := .num 0) occurs.2 (facts_hold table occurs.1) fun _ => rfl
  exact ⟨site, _, member, ⟨_ :: ext, rfl⟩, congrArg (entry · : _ → Int) (eval_ownKey id (_ :: ext)).symm, happens, same⟩

theorem follows [arith.Exact] {setting : Setting} {id} (has : launch.has id)
    (met : Met arith arrays (placement.followDuties setting ⟨7, placement.facts launch⟩ ⟨0, .zero, []⟩)) :
    Follows (setting.world arith) id .start (placement.outline.events arith arrays (placement.env entry id) 0) := by
  simp only [followDuties, met_append, met_unless, met_claim, Bool.and_eq_true, decide_eq_true_eq] at met
  obtain ⟨⟨⟨⟨⟨⟨⟨⟨⟨integer, _⟩, fits⟩, isKey⟩, loaded⟩, early⟩, late⟩, exits⟩, idle⟩, rests⟩ := met
  have scope : Scope.Has (placement.env entry id) ⟨7, placement.facts launch⟩ := ⟨rfl, facts_hold table has []⟩
  have located : id.env <+: placement.env entry id := List.prefix_append ..
  have start : SymThread.Describes arith arrays (placement.env entry id) ⟨0, .zero, []⟩ .start :=
    ⟨rfl, rfl, fun _ => trivial⟩
  have ends {thread : SymThread} {events}
      (leads : Leads (setting.world arith) id .start events (thread.Describes arith arrays (placement.env entry id)))
      (last : (Cond.le (.num setting.launch.code.length) (.num thread.pc)).eval (placement.env entry id) = true) :
      Follows (setting.world arith) id .start events :=
    List.append_nil events ▸ leads [] fun _ h => .of_move (.exit (h.pc ▸ by simpa [Setting.world] using last))
  cases active : placement.active.eval (placement.env entry id) <;>
    simp only [outline, Outline.events, Cond.eval_not, active, Bool.not_true, Bool.not_false, Bool.false_eq_true,
      if_true, if_false, List.nil_append, List.append_nil]
  · have resting := scope.assume (fact := placement.active.not) (by simp [active])
    exact ends (Segment.sound _ _ resting located start idle) (rests _ resting.facts)
  have busy := scope.assume active
  refine ends ((Segment.sound _ _ busy located start early).andThen fun thread h =>
    Segment.sound _ _ busy located (symbolic := placement.knowing _) ⟨h.pc, h.clock, fun r => ?_⟩ late)
    (exits _ busy.facts)
  simp only [knowing, Registers.get_cons]; split
  case isFalse => exact h.registers r
  subst r
  obtain ⟨type, integer⟩ := Option.isSome_iff_exists.1 integer
  have width : type.bits = 8 * placement.format.bytes := by
    revert integer; cases placement.format <;> intro integer <;> cases integer <;> rfl
  have isNumber := table.read _ ((Cond.eval_inRange ..).1 (isKey _ busy.facts))
  have bits := Value.hasBits_of_natural integer (Form.duties_sound busy (h.registers _) loaded _ isNumber)
    (by have := table.below (placement.ownKey.eval (placement.env entry id)); rw [width]; omega)
  rw [width, env, eval_ownKey] at bits
  exact bits

variable (each : ∀ site ∈ placement.sites launch, Met arith arrays (placement.siteDuties contents site))
include each

/-- An event is a load of a buffer that stays as it is, or a store to a buffer with rows. -/
theorem load_or_store {id event} (occurs : (𝓢).Occurs id event) : ∃ buffer, event.region = ⟨.global, buffer⟩ ∧
    ((event.kind = .access .load ∨ event.kind = .access .readOnlyLoad) ∧ placement.rowsOf buffer = none ∧
        (contents buffer).initialized.eval [event.cell] = true ∧
        event.value = arrays (contents buffer).array [event.cell] ∨
      event.kind = .access .store ∧ (placement.rowsOf buffer).isSome) := by
  obtain ⟨site, full, member, _, _, happens, rfl⟩ := site_of_occurs table occurs
  have met := each site member
  unfold siteDuties at met; dsimp only at met; split at met
  next buffer _ readOnly _ effect =>
    simp only [met_append, met_unless, met_claim, Bool.and_eq_true, beq_iff_eq, Option.isNone_iff_eq_none] at met
    have := met.2 full happens.facts
    refine ⟨buffer, ?_, .inl ?_⟩ <;> cases readOnly <;> simp_all [Site.event, Mark.event, Source.term, Term.eval]
  next buffer _ _ effect =>
    split at met
    · exact ⟨buffer, by simp [Site.event, Mark.event, *]⟩
    · simp at met
  next => simp at met

omit table in
/-- A store is to the row that its thread's key chooses. -/
theorem row_of_store {site : Site} {full buffer cell array rows} (member : site ∈ placement.sites launch)
    (happens : site.Happens full) (effect : site.mark.effect = .store ⟨.global, buffer⟩ cell array)
    (found : placement.rowsOf buffer = some rows) :
    (0 ≤ placement.ownKey.eval full ∧ placement.ownKey.eval full < placement.table.keys) ∧
      rows.row.eval [cell.eval full] = full.getD 6 0 := by
  have met := each site member
  simp only [siteDuties, effect, found, met_claim] at met
  simpa using met full happens.facts

theorem writer_of_store {id event buffer cell} (occurs : (𝓢).Occurs id event)
    (stores : event.StoresTo id (.global buffer) cell) :
    ∃ site full index array rows, At id event site full ∧ site.mark.effect = .store ⟨.global, buffer⟩ index array ∧
      index.eval full = cell ∧ placement.rowsOf buffer = some rows ∧
      (0 ≤ placement.ownKey.eval full ∧ placement.ownKey.eval full < placement.table.keys) ∧
      rows.row.eval [cell] = entry (placement.ownKey.eval full) := by
  obtain ⟨site, full, is⟩ := site_of_occurs table occurs
  obtain ⟨index, array, effect⟩ := Site.store_of_storesTo (region := ⟨.global, buffer⟩) (v := id) (is.same ▸ stores)
  have isCell : index.eval full = cell := by simpa [is.same, Site.event, Mark.event, effect] using stores.2.2
  cases found : placement.rowsOf buffer with
  | none => simpa [siteDuties, effect, found] using each site is.member
  | some rows =>
    exact ⟨site, full, index, array, rows, is, effect, isCell, rfl,
      isCell ▸ is.number ▸ row_of_store each is.member is.happens effect found⟩

theorem no_atomic {id event allocation cell} (occurs : (𝓢).Occurs id event) :
    ¬ event.Hits .atomic id allocation cell := fun hits => by
  simpa [hits.1] using load_or_store table each occurs

/-- A cell that nothing stores keeps its value. -/
theorem untouched [laws : arith.Exact] (contains : memory.Contains arith arrays buffers contents) {seen buffer}
    {cell : Nat} (inside : cell < (buffers.getD buffer default).cells)
    (initialized : (contents buffer).initialized.eval [cell] = true)
    (never : ∀ id event, (𝓢).Occurs id event → ¬ event.StoresTo id (.global buffer) cell) :
    (𝓢).Supplies seen (.global buffer) cell (arrays (contents buffer).array [cell]) :=
  have : (𝓢).arith.Exact := laws
  Script.Based.supplies (.inr ⟨contains buffer cell inside initialized, rfl, fun _ _ occurs hits _ =>
    never _ _ occurs hits⟩) fun _ _ => no_atomic table each

theorem never_stored {buffer cell} (none : placement.rowsOf buffer = none) (id event) (occurs : (𝓢).Occurs id event) :
    ¬ event.StoresTo id (.global buffer) cell := fun stores => by
  simpa [none] using writer_of_store table each occurs stores

variable (pairs : ∀ a ∈ (placement.sites launch).filterMap Site.writer,
  ∀ b ∈ (placement.sites launch).filterMap Site.writer, Met arith arrays (placement.pairDuties a b))
include pairs

theorem stored_once {u v e f buffer cell} (first : (𝓢).Occurs u e) (second : (𝓢).Occurs v f)
    (storesE : e.StoresTo u (.global buffer) cell) (storesF : f.StoresTo v (.global buffer) cell) :
    u = v ∧ e.time = f.time := by
  obtain ⟨a, envA, i, _, rows, isA, effectA, cellA, found, keyA, rowA⟩ := writer_of_store table each first storesE
  obtain ⟨b, envB, j, _, _, isB, effectB, cellB, same, keyB, rowB⟩ := writer_of_store table each second storesF
  cases found.symm.trans same
  have keys := table.injective _ _ keyA keyB (by omega)
  have met := pairs ⟨a, _, i, _⟩ (Site.mem_writers.2 ⟨isA.member, effectA⟩) ⟨b, _, j, _⟩
    (Site.mem_writers.2 ⟨isB.member, effectB⟩)
  simp only [pairDuties, beq_self_eq_true, Ix.surelyDiffers_of_eq (cellA.trans cellB.symm), Bool.not_false,
    Bool.and_self, cond_true, met_claim, allHold_cons] at met
  obtain ⟨x, y, facts⟩ := Site.pair (arith := arith) (arrays := arrays) isA.located isB.located isA.happens isB.happens
  simp only [effectA, effectB, Effect.cell, ← isA.same, ← isB.same] at x y facts
  have claim := met (envA ++ envB) ⟨by rw [Cond.eval_eq, x.cell, y.cell, storesE.2.2, storesF.2.2], by
    simpa only [Cond.eval_eq, keyOf, Site.fresh, Site.instantiate, Ix.eval_subst, isA.happens.first,
      isB.happens.second isA.happens.length] using keys, facts⟩
  simpa [Instance.sameThread_iff x y, x.time, y.time] using claim

/-- The only accesses that conflict are a store and itself. -/
theorem no_conflict {u v e f own kind} (first : (𝓢).Occurs u e) (second : (𝓢).Occurs v f)
    (access : f.kind = .access kind) (hits : e.Hits own u (f.region.seenBy v) f.cell)
    (conflict : (own.disturbs kind || kind.disturbs own) = true) : kind = .store ∧ u = v ∧ e.time = f.time := by
  obtain ⟨a, regionE, kindE⟩ := load_or_store table each first
  obtain ⟨b, regionF, kindF⟩ := load_or_store table each second
  obtain rfl : a = b := by simpa [regionE, regionF, Region.seenBy] using hits.2.1
  obtain ⟨rfl, rfl⟩ : own = .store ∧ kind = .store := by
    rw [hits.1] at kindE; rw [access] at kindF
    cases own <;> cases kind <;> cases conflict <;> simp at kindE kindF ⊢ <;> simp [kindE, kindF] at kindE kindF
  rw [regionF] at hits
  exact ⟨rfl, stored_once table each pairs first second hits ⟨access, by rw [regionF]; rfl, rfl⟩⟩

theorem script_sound [arith.Exact] (contains : memory.Contains arith arrays buffers contents)
    (followed : Met arith arrays
      (placement.followDuties (.of buffers launch [] []) ⟨7, placement.facts launch⟩ ⟨0, .zero, []⟩)) :
    (𝓢).Sound where
  follows _ has := follows table has followed
  sorted _ := Outline.events_sorted ..
  ordered u _ v _ own kind first second access hits disturbs := by
    obtain ⟨rfl, same, _⟩ := no_conflict table each pairs first second access hits (by simp [disturbs])
    exact ⟨.inl same, nofun⟩
  converges _ _ _ _ _ _ occurs _ waits := by simpa [waits] using load_or_store table each occurs
  offered _ _ _ _ occurs receives := by simpa [receives] using load_or_store table each occurs
  timely _ _ _ _ _ occurs pends := by simpa [pends] using load_or_store table each occurs
  tiled _ _ _ _ _ first second before access hits conflict :=
    absurd (no_conflict table each pairs first second access hits conflict).2.2 (Int.ne_of_lt before)
  supplied id load kind cell occurs access loads isCell inside := by
    obtain ⟨buffer, region, ⟨kinds, unwritten, initialized, value⟩ | ⟨stores, _⟩⟩ := load_or_store table each occurs
    case inr => exact (loads (by simpa [access] using stores)).elim
    rw [region] at inside
    rw [if_neg (by rintro rfl; simp [access] at kinds), value, region, isCell]
    exact untouched table each contains (cell_of_offset inside) (isCell ▸ initialized)
      (never_stored table each unwritten)

theorem sourceDuties_sound [laws : arith.Exact] (contains : memory.Contains arith arrays buffers contents)
    {buffer rows facts} {cell key : Nat} (found : placement.rowsOf buffer = some rows)
    (inside : cell < (buffers.getD buffer default).cells)
    (initialized : (contents buffer).initialized.eval [cell] = true)
    (isKey : key < placement.table.keys) (row : rows.row.eval [cell] = entry key) (source : Source)
    (holds : ∀ ext, AllHold ([(cell : Int), (key : Int)] ++ ext) facts)
    (met : Met arith arrays (placement.sourceDuties (contents buffer).array
      (((placement.sites launch).filterMap Site.writer).filter (·.region == ⟨.global, buffer⟩)) facts source)) :
    (𝓢).Supplies (fun _ _ => True) (.global buffer) cell ((source.term (.var 0)).eval arith arrays [cell, key]) := by
  have : (𝓢).arith.Exact := laws
  induction source generalizing facts with
  | absent | combined => simp [sourceDuties] at met
  | ite condition yes no ihYes ihNo =>
    have outer (ext) := Cond.eval_outer_append [cell, key] ext condition
    simp only [sourceDuties, met_append] at met
    simp only [Source.term, Term.eval]; split
    next h => exact ihYes (fun ext => (allHold_cons ..).2 ⟨(outer ext).trans h, holds ext⟩) met.1
    next h =>
      refine ihNo (fun ext => (allHold_cons ..).2 ⟨?_, holds ext⟩) met.2
      exact congrArg (!·) ((outer ext).trans (Bool.eq_false_iff.2 h))
  | initial array =>
    simp only [sourceDuties, met_append, met_unless, beq_iff_eq, met_flatMap, met_claim] at met
    obtain ⟨rfl, met⟩ := met
    refine untouched table each contains inside initialized fun id event occurs stores => ?_
    obtain ⟨site, full, index, _, _, is, effect, isCell, same, own, _⟩ := writer_of_store table each occurs stores
    cases found.symm.trans same
    have keys := table.injective _ key own (by omega) (by omega)
    have values := is.happens.second (before := [(cell : Int), (key : Int)]) (count := 2) rfl
    refine Bool.false_ne_true (met ⟨site, _, index, _⟩
      (List.mem_filter.2 ⟨Site.mem_writers.2 ⟨is.member, effect⟩, by simp⟩) _ ((allHold_append ..).2 ⟨?_, holds full⟩))
    simp only [hits, allHold_cons, Cond.eval_eq, keyOf, Site.fresh, Site.instantiate, Ix.eval_subst, allHold_subst,
      values]
    exact ⟨isCell, keys, is.happens.facts⟩
  | stored array values =>
    unfold sourceDuties at met; split at met
    case h_2 => simp at met
    next writer chosen =>
    obtain ⟨member, region⟩ := List.mem_filter.1 (List.mem_of_find?_eq_some chosen)
    obtain ⟨member, effect⟩ := Site.mem_writers.1 member
    have chosen := List.find?_some chosen
    simp only [Bool.and_eq_true, beq_iff_eq] at chosen region
    rw [region] at effect
    have claim := (met_claim ..).1 met [cell, key] (holds [])
    simp only [Cond.eval_all, hits, allHold_cons, Cond.eval_eq, keyOf, Site.instantiate, Ix.eval_subst,
      allHold_subst] at claim
    obtain ⟨isCell : _ = (cell : Int), sameKey : _ = (key : Int), inScope⟩ := claim
    have happens : writer.site.Happens (values.map (Ix.eval [cell, key])) := ⟨by simp [chosen.2], inScope⟩
    obtain ⟨id, occurs⟩ := occurs_of_site (arith := arith) (arrays := arrays) (buffers := buffers) (memory := memory)
      (entry := entry) member happens
      (by rw [← (row_of_store each member happens effect found).2, isCell, sameKey, row])
    have stores : (writer.site.event arith arrays (values.map (Ix.eval [cell, key]))).StoresTo id (.global buffer)
        cell := by simp [Event.Hits, Site.event, Mark.event, effect, Region.seenBy, isCell]
    refine Script.Based.supplies (.inl ⟨id, _, occurs, stores, trivial, ?_, rfl, fun _ _ other hits _ before =>
      Int.ne_of_lt before (stored_once table each pairs occurs other stores hits).2⟩) fun _ _ => no_atomic table each
    simp [Site.event, Mark.event, effect, Source.term, Term.eval, chosen.1, Refines.refl]

omit table each pairs in
theorem duties_sound [laws : arith.Exact] {post : Memory α → Prop}
    (contains : memory.Contains arith arrays buffers contents)
    (met : ∀ group ∈ placement.duties buffers contents launch, Met arith arrays group)
    (after : ∀ memory : Memory α, memory.Contains arith arrays buffers (placement.contentsAfter contents) →
      post memory) :
    launch.valid ∧ Machine.Finishes ⟨arith, launch, buffers.map (·.bytes)⟩ post (.start memory) := by
  simp only [duties, List.forall_mem_cons, met_append, met_unless, met_flatMap] at met
  obtain ⟨⟨valid, followed⟩, ⟨demands, pairs⟩, each, filled, _⟩ := met
  obtain ⟨entry, table⟩ := Table.duties_sound (by
    simp only [followDuties, met_append, met_unless, Bool.and_eq_true, decide_eq_true_eq] at followed
    exact followed.1.1.1.1.1.1.1.1.2) demands
  have : (script placement arith arrays buffers launch memory entry).arith.Exact := laws
  refine ⟨valid, (script_sound table each pairs contains followed).finishes rfl fun final leaves =>
    after final fun buffer cell inside (initialized : (contents buffer).initialized.eval _ = true) => ?_⟩
  cases found : placement.rowsOf buffer <;> simp only [contentsAfter, found]
  case none => exact leaves _ _ _ (untouched table each contains inside initialized (never_stored table each found))
  case some rows =>
  obtain rfl : rows.buffer = buffer := by simpa using List.find?_some found
  obtain ⟨equation, sources⟩ := (met_equation ..).1 (filled rows (List.mem_of_find?_eq_some found))
  have present (ext) : ((contents rows.buffer).has buffers rows.buffer (.var 0)).eval (cell :: ext) = true := by
    simpa [initialized] using inside
  refine Encodes.weaken (leaves (.global rows.buffer) _ _ ?_)
    (equation [cell] rfl (by simp only [allHold_cons, present, allHold_nil, and_self]))
  rw [Rows.term, Term.eval]
  by_cases chosen : ∃ key < placement.table.keys, rows.row.eval [cell] = entry key
  · obtain ⟨key, isKey, row⟩ := chosen
    simpa [table.sum_of_key _ isKey row, Term.eval, Arithmetic.test, laws.compare, Comparison.onInts] using
      sourceDuties_sound table each pairs contains found inside initialized isKey row rows.source
        (fun ext => (allHold_cons ..).2 ⟨by simpa using isKey, (allHold_cons ..).2 ⟨present _, allHold_nil _⟩⟩) sources
  rw [table.sum_of_no_key _ fun key isKey row => chosen ⟨key, isKey, row⟩]
  simp only [Term.eval, Arithmetic.test, laws.compare, Comparison.onInts, Ix.eval_num, Int.natCast_zero]
  refine untouched table each contains inside initialized fun id event occurs stores => ?_
  obtain ⟨_, full, _, _, _, _, _, _, same, own, row⟩ := writer_of_store table each occurs stores
  cases found.symm.trans same
  exact chosen ⟨(placement.ownKey.eval full).toNat, by omega, by rwa [Int.toNat_of_nonneg own.1]⟩

end Kernlark.Placement
