import Kernlark.Check.Safety.Sources
import Kernlark.Logic.Totals

/-! # The term for a cell's atomics is their total, and so a reader's duties supply it -/
namespace Kernlark
open Classical
variable {α : Type} {arith : Arithmetic α} [laws : arith.Exact] {arrays : Arrays α} {tally : Tally} {env : List Int}
  {selected : Selection α}

/-- At `env`, the tally counts the selected events, which are atomics in its region. -/
structure Tally.Denotes (tally : Tally) (env : List Int) (selected : Selection α) : Prop where
  length : env.length = tally.first
  commutes : tally.op.commutes = true
  atomic : ∀ u event, selected u event → event.kind = .access .atomic ∧ event.region = tally.region
  counts : ∀ {ext x u event}, Instance.Denotes x (env ++ ext) u event → event.kind = .access .atomic →
    event.region = tally.region → ((tally.counts x).eval (env ++ ext) = true ↔ selected u event)

omit laws in
@[simp] theorem Binary.eval_unitTerm (op : Binary) : op.unitTerm.eval arith arrays env = arith.unit op := rfl

theorem Term.eval_fold_unit {op : Binary} (commutes : op.commutes = true) (count body) :
    (fold op op.unitTerm count body).eval arith arrays env =
      sumOver (arith.apply₂ op) (arith.unit op) (List.range (count.eval env).toNat)
        fun i : Nat => body.eval arith arrays (env ++ [(i : Int)]) := by
  rw [eval, (laws.monoid op commutes).foldl_eq_sum, Binary.eval_unitTerm, (laws.monoid op commutes).unit_op]

theorem Outline.eval_total (denotes : tally.Denotes env selected) (outline : Outline) {u : ThreadId} {own start}
    {time : Ix} (located : u.env <+: own) (starts : ∀ ext, time.eval (own ++ ext) = start) :
    ((outline.total tally own.length time).getD tally.op.unitTerm).eval arith arrays (env ++ own) =
      sumOver (arith.apply₂ tally.op) (arith.unit tally.op) (outline.events arith arrays own start)
        fun event => if selected u event then event.value else arith.unit tally.op := by
  have monoid := laws.monoid _ denotes.commutes
  have values (own : List Int) : (Ix.vars tally.first own.length).map (Ix.eval (env ++ own)) = own := by
    simp [← denotes.length]
  induction outline generalizing own start time with
  | empty => rfl
  | mark m =>
    have only := denotes.atomic u (m.event arith arrays own start)
    have now : time.eval own = start := by simpa using starts []
    have stands := Site.instantiate_denotes (arith := arith) (arrays := arrays) (site := ⟨own.length, [], time, m⟩)
      (values own) located rfl
    rw [Site.event, now] at stands
    have counts := denotes.counts stands
    simp only [events, sumOver_cons, sumOver_nil, monoid.op_unit, total]
    obtain ⟨_, _, effect, _⟩ := m
    cases effect with
    | atomic region cell array =>
      dsimp only; split
      next same => simp only [Option.getD_some, Term.eval, values, ← counts rfl same]; rfl
      next other => exact (if_neg fun h => other (only h).2).symm
    | load _ _ readOnly => exact (if_neg fun h => by cases readOnly <;> cases (only h).1).symm
    | _ => exact (if_neg fun h => by cases (only h).1).symm
  | seq first second ihFirst ihSecond =>
    rw [events, monoid.sum_append, ← ihFirst located starts,
      ← ihSecond (time := time.later first.duration) located (by simp [starts]), total]
    cases first.total .. <;> cases second.total .. <;> simp [Term.eval, monoid.op_unit, monoid.unit_op]
  | when condition body ih =>
    have inner := ih located starts
    rw [events, total]; split
    · rw [← inner]; cases body.total .. <;> simp [Term.eval, *]
    · cases body.total .. <;> simp [Term.eval, *]
  | repeated count bound body ih =>
    have turn (i : Nat) := ih (own := own ++ [(i : Int)]) (start := start + i * body.duration)
      (time := .add time (.mul (.var own.length) body.duration)) (located.trans (List.prefix_append ..))
      (by simp [starts])
    simp only [List.length_append, List.length_singleton] at turn
    rw [events, monoid.sum_flatMap, ← sumOver_congr fun i _ => turn i, total]
    cases body.total .. with
    | none => exact (monoid.sum_units fun _ _ => rfl).symm
    | some term =>
      simp only [Option.map_some, Option.getD_some, Term.eval_fold_unit denotes.commutes, List.append_assoc,
        Ix.eval_ifLe, Ix.eval_subst, values, Ix.eval_num]
      congr 2; omega

variable {script : Script α} [script.arith.Exact] {outline : Outline}
  (outlined : ∀ id, script.events id = outline.events script.arith arrays id.env 0)
include outlined

theorem Launch.eval_total (denotes : tally.Denotes env selected) (same : tally.op = script.launch.reduction) :
    (script.launch.total outline tally).eval script.arith arrays env = script.total selected := by
  have each (u : ThreadId) := Outline.eval_total (arith := script.arith) (arrays := arrays) (time := .num 0)
    (start := 0) denotes outline (List.prefix_refl u.env) fun _ => rfl
  rw [same] at each
  simp only [Script.total, Script.combine, Script.unit, outlined, ← each]
  simp only [total, List.foldr, Term.eval_fold_unit script.launch.reduction_commutes, same, threads, Dim3.points,
    script.monoid.sum_flatMap, sumOver_map, Ix.eval_num, Int.toNat_natCast, List.append_assoc]
  rfl

theorem Reader.duties_sound {sites contents} {reader : Reader} {id event seen} {cell : Nat} {index : Ix}
    (hasSites : script.HasSites arrays sites) (denotes : reader.Denotes env id event seen) (source : Source)
    (isCell : event.cell = cell) (isIndex : index.eval env = cell)
    (holds : ∀ ext, AllHold (env ++ ext) reader.access.facts)
    (initial : reader.region.space = .global → (contents reader.region.number).initialized.eval [cell] = true →
      script.Holds script.initial (reader.region.seenBy id) cell (arrays (contents reader.region.number).array [cell]))
    (met : Met script.arith arrays (reader.duties script.launch contents (.of outline sites) source)) :
    script.Supplies (fun _ => seen) (reader.region.seenBy id) cell
      ((source.term index).eval script.arith arrays env) := by
  unfold duties at met; split at met
  next array indices base =>
    obtain ⟨equation, met⟩ := (met_equation ..).1 met
    obtain ⟨after, based, precedes⟩ := base.duties_sound (index := reader.access.cell) hasSites denotes isCell
      (by simpa [isCell] using (denotes.access []).cell) holds initial met
    refine ⟨after, _, based, (equation env denotes.length (by simpa using holds [])).trans ?_⟩
    refine (Refines.refl _).binary (fun _ => (Launch.eval_total outlined ?_ rfl).symm.trans) _
    refine ⟨denotes.length, script.launch.reduction_commutes,
      fun u e h => ⟨h.1.1, by simpa [tally] using congrArg Allocation.region h.1.2.1⟩, fun stands atomic region => ?_⟩
    have := precedes stands
    simp only [tally] at region
    simp only [tally, stores, Writes.of, Cond.eval_and, Cond.eval_both, Bool.and_eq_true, this, denotes.sees stands,
      Instance.sameCell_iff stands (denotes.access _), Event.Hits, atomic, region, isCell, true_and]
  next =>
    simp only [met_append, met_unless] at met
    obtain ⟨after, based, _⟩ := source.duties_sound hasSites denotes isCell isIndex holds initial met.2
    refine based.supplies fun u e occurs hits => ?_
    obtain ⟨site, member, _, _, _, rfl⟩ := hasSites.site occurs
    have listed := List.mem_filterMap.2 ⟨site, member, Site.updated_of_hits hits⟩
    simp only [Writes.of, List.contains_iff_mem.2 listed] at met
    cases met.1

end Kernlark
