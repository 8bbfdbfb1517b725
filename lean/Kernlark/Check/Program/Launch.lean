import Kernlark.Check.Program.Duties
import Kernlark.Check.Safety
import Kernlark.Check.Segments
import Kernlark.Logic.Soundness

/-! # A launch whose duties are met takes the buffers to their next contents -/
namespace Kernlark
variable {α : Type} (arith : Arithmetic α) (arrays : Arrays α) (buffers : List Buffer)

def Memory.Contains (memory : Memory α) (contents : Contents) : Prop :=
  ∀ buffer (cell : Nat), cell < (buffers.getD buffer default).cells → (contents buffer).initialized.eval [cell] = true →
    Encodes arith (buffers.getD buffer default).format
      (memory.cell (.global buffer) (buffers.getD buffer default).format cell) (arrays (contents buffer).array [cell])

def Setting.script (setting : Setting) (segment : Segment) (memory : Memory α) : Script α :=
  ⟨setting.world arith, fun id => (segment.outline 6).events arith arrays id.env 0, (State.start memory).memory⟩

variable {arith arrays buffers} {memory : Memory α} {contents : Contents}

@[simp] theorem Content.eval_has (content : Content) (buffer cell env) :
    (content.has buffers buffer cell).eval env = true ↔
      (0 ≤ cell.eval env ∧ cell.eval env < (buffers.getD buffer default).cells) ∧
        content.initialized.eval [cell.eval env] = true := by
  simp [has]

theorem Launch.facts_iff (launch : Launch) (id : ThreadId) (ext) :
    AllHold (id.env ++ ext) launch.facts ↔ launch.has id := by
  simp [facts, ThreadId.env, has, Dim3.contains, and_assoc]

theorem Launch.locate {launch : Launch} {env : List Int} (long : 6 ≤ env.length) (holds : AllHold env launch.facts) :
    ∃ id : ThreadId, id.env <+: env := by
  match env, long with
  | a :: b :: c :: d :: e :: f :: ext, _ =>
    simp [facts] at holds
    exact ⟨⟨⟨a.toNat, b.toNat, c.toNat⟩, ⟨d.toNat, e.toNat, f.toNat⟩⟩, ext, by simp [ThreadId.env]; omega⟩

theorem Setting.script_hasSites (setting : Setting) (segment : Segment)
    (dyed : ∀ site ∈ (segment.outline 6).sites 6 setting.launch.facts (.num 0), Met arith arrays site.dyeDuties) :
    (setting.script arith arrays segment memory).HasSites arrays
      ((segment.outline 6).sites 6 setting.launch.facts (.num 0)) where
  site := fun {id _} occurs =>
    Outline.site_of_event (env := id.env) occurs.2 (fun ext => (Launch.facts_iff _ id ext).2 occurs.1) fun _ => rfl
  occurs site member env happens := by
    obtain ⟨long, inside⟩ := Outline.site_scope member
    obtain ⟨id, ext, rfl⟩ := Launch.locate (happens.length ▸ long) (inside _ happens.facts)
    exact ⟨id, List.prefix_append .., (Launch.facts_iff _ id ext).1 (inside _ happens.facts),
      Outline.event_of_site (env := id.env) member happens⟩
  dyed site member _ := Site.dyeDuties_sound (dyed site member)

theorem Update.supplies {script : Script α} [script.arith.Exact] {outline : Outline} {sites} {update : Update}
    {cell : Nat} (outlined : ∀ id, script.events id = outline.events script.arith arrays id.env 0)
    (hasSites : script.HasSites arrays sites)
    (met : Met script.arith arrays (update.duties buffers contents script.launch (.of outline sites)))
    (inside : cell < (buffers.getD update.buffer default).cells)
      (initialized : update.content.initialized.eval [cell] = true)
    (initial : (contents update.buffer).initialized.eval [cell] = true →
      script.Holds script.initial (.global update.buffer) cell (arrays (contents update.buffer).array [cell])) :
    ∃ value, arrays update.content.array [cell] ⊑ value ∧
      script.Supplies (fun _ _ => True) (.global update.buffer) cell value := by
  obtain ⟨equation, duties⟩ := (met_equation ..).1 met
  have facts (ext) : AllHold ([(cell : Int)] ++ ext) (update.reader buffers).access.facts := by
    simpa [reader, initialized] using inside
  have denotes : (update.reader buffers).Denotes [cell] ⟨⟨0, 0, 0⟩, ⟨0, 0, 0⟩⟩
      ({ time := 0, clock := ⟨0, 0, 0⟩, pc := 0, kind := .receive, region := default, cell, value := none } : Event α)
      fun _ => True :=
    ⟨rfl, fun _ => ⟨fun | 0, _ | 1, _ | 2, _ | 3, _ | 4, _ | 5, _ => rfl, rfl, rfl, rfl⟩, fun _ => by simp [reader]⟩
  exact ⟨_, equation [cell] rfl (facts []),
    Reader.duties_sound (index := .var 0) outlined hasSites denotes update.source rfl rfl facts (fun _ => initial)
      duties⟩

theorem cell_of_offset {buffer cell : Nat}
    (inside : cell * (buffers.getD buffer default).format.bytes < (buffers.map (·.bytes)).getD buffer 0) :
    cell < (buffers.getD buffer default).cells := by
  refine Nat.lt_of_mul_lt_mul_right (Nat.lt_of_lt_of_eq inside (show _ = (buffers.getD buffer default).bytes from ?_))
  cases h : buffers[buffer]? <;> simp [h]; rfl

theorem launchDuties_sound [laws : arith.Exact] {launch shared locals segment updates}
    {post : Memory α → Prop} (contains : memory.Contains arith arrays buffers contents)
    (met : ∀ group ∈ launchDuties buffers contents (.of buffers launch shared locals) segment updates,
      Met arith arrays group)
    (after : ∀ memory : Memory α, memory.Contains arith arrays buffers (contents.after updates) → post memory) :
    launch.valid ∧ Machine.Finishes ⟨arith, launch, buffers.map (·.bytes)⟩ post (.start memory) := by
  simp only [launchDuties, List.forall_mem_cons, met_append, met_unless, met_flatMap, decide_eq_true_eq] at met
  obtain ⟨⟨⟨valid, followed⟩, exits⟩, ⟨dyed, ordered⟩, reads, ⟨covered, updated⟩, _⟩ := met
  let setting := Setting.of buffers launch shared locals
  let script := setting.script arith arrays segment memory
  have : script.arith.Exact := laws
  have hasSites : script.HasSites arrays _ := setting.script_hasSites segment dyed
  have starts : script.StartsWith arrays contents := fun buffer cell inside =>
    contains buffer cell (cell_of_offset inside)
  have sound : script.Sound := by
    refine script.sound_of_duties hasSites ((met_append ..).2 ⟨ordered, (met_flatMap ..).2 reads⟩)
      (fun _ => rfl) starts fun id has => ?_
    have leads := Segment.sound (setting := setting) (id := id) (arith := arith) (arrays := arrays) segment
      (env := id.env) (scope := ⟨6, launch.facts⟩) (symbolic := ⟨0, .zero, []⟩) (thread := .start) 0
      ⟨rfl, (Launch.facts_iff _ id []).2 has⟩ List.prefix_rfl ⟨rfl, rfl, fun _ => trivial⟩ followed
    exact List.append_nil (script.events id) ▸ leads [] fun _ h => .of_move (.exit (h.pc ▸ exits))
  refine ⟨valid, sound.finishes rfl fun final leaves => after final fun buffer cell inside => ?_⟩
  unfold Contents.after
  cases found : updates.find? (·.buffer == buffer) with
  | some update =>
    obtain rfl : update.buffer = buffer := by simpa using List.find?_some found
    intro initialized
    obtain ⟨value, less, supplies⟩ := Update.supplies (script := script) (fun _ => rfl) hasSites
      (updated update (List.mem_of_find?_eq_some found)) inside initialized (contains _ cell inside)
    exact Encodes.weaken (leaves _ _ _ supplies) less
  | none =>
    have unwritten := fun listed => List.all_eq_true.1 covered ⟨.global, buffer⟩ listed
    replace unwritten := mt unwritten (by simpa using found)
    refine fun initialized => leaves (.global buffer) cell _
      (Script.Based.supplies (.inr ⟨contains buffer cell inside initialized, rfl, ?_⟩) ?_)
    all_goals
      intro u write occurs hits
      obtain ⟨site, member, env, _, _, rfl⟩ := hasSites.site occurs
    · obtain ⟨index, array, effect⟩ := Site.store_of_storesTo (region := ⟨.global, buffer⟩) (v := u) hits
      exact fun _ => unwritten <| List.mem_append_left _ <|
        List.mem_map.2 ⟨⟨site, _, index, array⟩, Site.mem_writers.2 ⟨member, effect⟩, rfl⟩
    · exact unwritten <| List.mem_append_right _ <|
        List.mem_filterMap.2 ⟨site, member, Site.updated_of_hits (region := ⟨.global, buffer⟩) (v := u) hits⟩

end Kernlark
