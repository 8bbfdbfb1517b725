import Kernlark.Check.Safety.Copies

/-!
# Stage 2: what a load owes

Its source is the last store before it, with the atomics since.
-/
namespace Kernlark
variable (launch : Launch)

/-- A load, or the look at a buffer after the launch. `sees` says which stores come before it. -/
structure Reader where
  about : Nat
  variables : Nat
  region : Region
  access : Instance
  sees : Instance → Cond

/-- No store that the reader sees hits its cell and satisfies `also`. The cell has that `dye`. -/
def Reader.undisturbed (reader : Reader) (writers : List Writer) (facts : List Cond) (dye : Dye)
    (also : Instance → Cond) : List Duty :=
  writers.flatMap fun writer =>
    let other := writer.site.fresh writer.cell reader.variables
    bif writer.site.mark.dye.differs dye || (reader.sees other).surelyFalse || (also other).surelyFalse ||
      writer.cell.surelyDiffers reader.access.cell then [] else
    Duty.claim .overwritten [reader.about, writer.site.mark.pc]
      (other.sameCell reader.region.space reader.access :: reader.sees other :: also other :: (other.facts ++ facts))
      .never

/-- `writers` are the stores to the reader's region. Conditions and indices of the source see only
the reader's variables. -/
def Source.duties (contents : Nat → Content) (reader : Reader) (writers : List Writer) (facts : List Cond) :
    Source → List Duty
  | ite condition yes no =>
    yes.duties contents reader writers (condition.outer reader.variables :: facts) ++
      no.duties contents reader writers (.not (condition.outer reader.variables) :: facts)
  | initial array =>
    let content := contents reader.region.number
    Duty.claim .initialized [reader.about] facts
        (if reader.region.space = .global ∧ content.array = array
          then content.initialized.subst [reader.access.cell] else .never) ++
      reader.undisturbed writers facts .plain fun _ => .always
  | stored array values =>
    match writers.find? fun writer => writer.array == array && writer.site.variables == values.length with
    | some writer =>
      let origin := writer.site.instantiate writer.cell (values.map (Ix.outer reader.variables))
      Duty.claim .source [reader.about, writer.site.mark.pc] facts
          (.all (origin.sameCell reader.region.space reader.access :: reader.sees origin :: origin.facts)) ++
        reader.undisturbed writers facts writer.site.mark.dye origin.before
    | none => Duty.unless .plan [reader.about] false
  | absent | combined .. => Duty.unless .plan [reader.about] false

/-- `other` comes after the store that the source names. -/
def Source.precedes (reader : Reader) (writers : List Writer) (other : Instance) : Source → Cond
  | ite condition yes no =>
    .or (.and (condition.outer reader.variables) (yes.precedes reader writers other))
      (.and (.not (condition.outer reader.variables)) (no.precedes reader writers other))
  | stored array values =>
    match writers.find? fun writer => writer.array == array && writer.site.variables == values.length with
    | some writer => (writer.site.instantiate writer.cell (values.map (Ix.outer reader.variables))).before other
    | none => .always
  | _ => .always

def Binary.unitTerm (op : Binary) : Term := .literal .f32 op.unitBits

/-- The atomics to combine. Their variables are numbered from `first`. -/
structure Tally where
  op : Binary
  first : Nat
  region : Region
  counts : Instance → Cond

/-- What one thread's atomics add, or `none` if it has none in the region. -/
def Outline.total (tally : Tally) (variables : Nat) (time : Ix) : Outline → Option Term
  | empty => none
  | mark m =>
    match m.effect with
    | .atomic region cell array _ =>
      if region = tally.region then
        some (.ite (tally.counts (Site.fresh ⟨variables, [], time, m⟩ cell tally.first))
          (.read array (Ix.vars tally.first variables)) tally.op.unitTerm)
      else none
    | _ => none
  | seq first second =>
    (first.total tally variables time).merge (.binary tally.op)
      (second.total tally variables (time.later first.duration))
  | when condition body =>
    (body.total tally variables time).map (.ite (condition.subst (Ix.vars tally.first variables)) · tally.op.unitTerm)
  | repeated count bound body =>
    let count := count.subst (Ix.vars tally.first variables)
    (body.total tally (variables + 1) (.add time (.mul (.var variables) body.duration))).map
      (.fold tally.op tally.op.unitTerm (.ifLe count (.num bound) count (.num bound)))

def Launch.total (outline : Outline) (tally : Tally) : Term :=
  [launch.grid.x, launch.grid.y, launch.grid.z, launch.block.x, launch.block.y, launch.block.z].foldr
    (fun count => .fold tally.op tally.op.unitTerm (.num count))
    ((outline.total tally 6 (.num 0)).getD tally.op.unitTerm)

/-- All the writes of a launch. `updated` holds the region of each atomic. -/
structure Writes where
  outline : Outline
  stores : List Writer
  updated : List Region

def Writes.of (outline : Outline) (sites : List Site) : Writes :=
  ⟨outline, sites.filterMap Site.writer, sites.filterMap Site.updated⟩

/-- The match lets the kernel find the list in its cache, for each reader of the region. -/
def Reader.stores (writes : Writes) (reader : Reader) : List Writer :=
  match reader.region with
  | ⟨space, number⟩ => writes.stores.filter (·.region == ⟨space, number⟩)

def Reader.tally (writes : Writes) (reader : Reader) (base : Source) : Tally :=
  ⟨launch.reduction, reader.variables, reader.region, fun other =>
    .and (other.sameCell reader.region.space reader.access)
      ((reader.sees other).both (base.precedes reader (reader.stores writes) other))⟩

def Reader.duties (contents : Nat → Content) (writes : Writes) (reader : Reader) : Source → List Duty
  | .combined array indices base =>
    .equation [reader.about] ⟨reader.variables, reader.access.facts, .read array indices,
        .binary launch.reduction (base.term reader.access.cell)
          (launch.total writes.outline (reader.tally launch writes base))⟩ ::
      base.duties contents reader (reader.stores writes) reader.access.facts
  | source =>
    Duty.unless .plan [reader.about] (!writes.updated.contains reader.region) ++
      source.duties contents reader (reader.stores writes) reader.access.facts

/-- `offer` is made by the lane that `receiver` names, on coming to the receiver's turn. -/
def Instance.offersTo (offer receiver : Instance) : Cond :=
  let n := Ix.add (.mul (receiver.warp launch) launch.warpSize) receiver.cell
  let row := Ix.div n launch.block.x
  let lane := [.num 0, .num 0, .num 0, .mod n launch.block.x, .mod row launch.block.y, .div row launch.block.y]
  .all [offer.sameWarp launch receiver, .agreeOn offer.thread lane 3 4 5,
    .eq (.add offer.clock.turn (.num 1)) receiver.clock.turn]

/-- A wait, with what it offers. -/
structure Offer where
  site : Site
  array : Nat
  format : Format
  slots : Nat

def Site.offer (site : Site) : Option Offer :=
  match site.mark.effect with
  | .wait _ array format slots => some ⟨site, array, format, slots⟩
  | _ => none

def Source.offerDuties (offers : List Offer) (about : Nat) (receiver : Instance) (format : Format) (slot : Ix)
    (facts : List Cond) : Source → List Duty
  | ite condition yes no =>
    yes.offerDuties offers about receiver format slot (condition :: facts) ++
      no.offerDuties offers about receiver format slot (.not condition :: facts)
  | stored array indices =>
    match offers.find? (·.array.beq array) with
    | some ⟨site, _, own, slots⟩ =>
      let values := indices.take site.variables
      let offer := site.instantiate (.num 0) values
      Duty.unless .plan [about]
          (own == format && values.length == site.variables && indices.drop site.variables == slotIndex slots slot) ++
        Duty.claim .source [about, site.mark.pc] facts
          (.all (.lt slot (.num slots) :: offer.offersTo launch receiver :: offer.facts))
    | none => Duty.unless .plan [about] false
  | absent => []
  | initial _ | combined .. => Duty.unless .plan [about] false

def Site.reader (site : Site) (region : Region) (cell : Ix) : Reader :=
  let access := site.fresh cell 0
  ⟨site.mark.pc, site.variables, region, access, (·.before access)⟩

def Site.loadDuties (contents : Nat → Content) (sites : List Site) (writes : Writes) (site : Site) : List Duty :=
  match site.mark.effect with
  | .load region cell _ source => (site.reader region cell).duties launch contents writes source
  | .atomic region cell _ source =>
    let reader := site.reader region cell
    source.duties contents reader (reader.stores writes) reader.access.facts
  | .receive format lane slot source =>
    let receiver := site.fresh lane 0
    source.offerDuties launch (sites.filterMap Site.offer) site.mark.pc receiver format slot receiver.facts
  | _ => []

def Site.isLoad (site : Site) : Bool :=
  match site.mark.effect with
  | .load .. | .receive .. | .pend .. | .land _ => true
  | _ => false

/-- Sites with different topics owe each other nothing. -/
def Site.topic (site : Site) : Nat :=
  match site.mark.effect.access with
  | some (_, region) => 2 + region.space.ctorIdx + 3 * region.number
  | none => site.mark.effect.waits.isSome.toNat

def pairDuties (sites : List Site) : List Duty :=
  ((sites.filter (!·.isLoad)).map Site.topic).eraseDups.flatMap fun topic =>
    let own := sites.filter (·.topic.beq topic)
    (own.filter (!·.isLoad)).flatMap fun a => own.flatMap (a.pairDuties launch)

def orderDuties (sites : List Site) : List Duty :=
  pairDuties launch sites ++ (tileDuties launch sites ++ sites.flatMap (Site.copyDuties launch sites))

def safetyDuties (contents : Nat → Content) (outline : Outline) (sites : List Site) : List Duty :=
  orderDuties launch sites ++ sites.flatMap (Site.loadDuties launch contents sites (.of outline sites))

end Kernlark
