import Kernlark.Math.Fold
import Kernlark.Trusted.Machine

/-! # Sums over lists, and the list of a launch's threads -/
namespace Kernlark
variable {β ι κ : Type} {op : β → β → β} {unit : β} {items others : List ι} {f g : ι → β}

def sumOver (op : β → β → β) (unit : β) (items : List ι) (f : ι → β) : β :=
  items.foldr (fun item rest => op (f item) rest) unit

@[simp] theorem sumOver_nil : sumOver op unit [] f = unit := rfl

@[simp] theorem sumOver_cons (item) : sumOver op unit (item :: items) f = op (f item) (sumOver op unit items f) := rfl

theorem sumOver_congr (same : ∀ item ∈ items, f item = g item) : sumOver op unit items f = sumOver op unit items g := by
  induction items <;> simp_all

theorem sumOver_map (keys : List κ) (item : κ → ι) :
    sumOver op unit (keys.map item) f = sumOver op unit keys fun key => f (item key) := by
  induction keys <;> simp_all

namespace IsCommMonoid
variable (monoid : IsCommMonoid op unit)
include monoid

theorem sum_units (units : ∀ item ∈ items, f item = unit) : sumOver op unit items f = unit := by
  induction items <;> simp_all [monoid.op_unit]

theorem sum_append : sumOver op unit (items ++ others) f = op (sumOver op unit items f) (sumOver op unit others f) := by
  induction items <;> simp_all [monoid.unit_op, monoid.assoc]

theorem sum_flatMap (keys : List κ) (part : κ → List ι) :
    sumOver op unit (keys.flatMap part) f = sumOver op unit keys fun key => sumOver op unit (part key) f := by
  induction keys <;> simp_all [monoid.sum_append]

theorem foldl_eq_sum (start) :
    items.foldl (fun total item => op total (f item)) start = op start (sumOver op unit items f) := by
  induction items generalizing start <;> simp_all [monoid.op_unit, monoid.assoc]

/-- One term grows by `more`, and the others stay. -/
theorem sum_grow {chosen more} (distinct : items.Nodup) (member : chosen ∈ items)
    (grown : g chosen = op (f chosen) more) (kept : ∀ item ∈ items, item ≠ chosen → g item = f item) :
    sumOver op unit items g = op (sumOver op unit items f) more := by
  induction items with
  | nil => cases member
  | cons first rest ih =>
    obtain ⟨fresh, distinct⟩ := List.nodup_cons.1 distinct
    obtain ⟨atFirst, later⟩ := List.forall_mem_cons.1 kept
    rw [sumOver_cons, sumOver_cons]
    obtain rfl | member := List.mem_cons.1 member
    · rw [grown, sumOver_congr (items := rest) fun item h => later item h fun same => fresh (same ▸ h),
        monoid.assoc, monoid.assoc, monoid.comm more]
    · rw [ih distinct member later, atFirst fun same => fresh (same ▸ member), monoid.assoc]

end IsCommMonoid

theorem nodup_flatMap_of_key {keys : List κ} {part : κ → List ι} (key : ι → κ) (distinct : keys.Nodup)
    (parts : ∀ k, (part k).Nodup) (keyed : ∀ k, ∀ item ∈ part k, key item = k) : (keys.flatMap part).Nodup :=
  List.pairwise_flatMap.2 ⟨fun k _ => parts k, distinct.imp fun differ a ha b hb same =>
    differ (by rw [← keyed _ a ha, ← keyed _ b hb, same])⟩

def Dim3.points (extent : Dim3) : List Dim3 :=
  (List.range extent.x).flatMap fun x => (List.range extent.y).flatMap fun y =>
    (List.range extent.z).map fun z => ⟨x, y, z⟩

def Launch.threads (launch : Launch) : List ThreadId :=
  launch.grid.points.flatMap fun block => launch.block.points.map (⟨block, ·⟩)

theorem Launch.mem_threads {launch : Launch} {id} : id ∈ launch.threads ↔ launch.has id := by
  have member (extent point : Dim3) : point ∈ extent.points ↔ extent.contains point := by
    cases point; simp [Dim3.points, Dim3.contains]; grind
  cases id; simp only [threads, List.mem_flatMap, List.mem_map, member, has]; grind

theorem Launch.threads_nodup (launch : Launch) : launch.threads.Nodup := by
  have points (extent : Dim3) : extent.points.Nodup :=
    nodup_flatMap_of_key (·.x) List.nodup_range
      (fun _ => nodup_flatMap_of_key (·.y) List.nodup_range
        (fun _ => List.nodup_range.map _ (by simp)) (by simp)) (by simp; grind)
  exact nodup_flatMap_of_key (·.block) (points _) (fun _ => (points _).map _ (by simp)) (by simp)

end Kernlark
