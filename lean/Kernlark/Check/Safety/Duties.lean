import Kernlark.Check.Duty
import Kernlark.Check.Safety.Site
import Kernlark.Check.Safety.Strides
import Kernlark.Check.Segments.Operation
import Kernlark.Logic.Protocol

/-!
# Stage 2: what two sites owe each other

Any two accesses to a cell, one of them a write, are ordered unless both are atomic. Threads wait at
the same barriers.
-/
namespace Kernlark

/-- What a buffer holds between steps: `array`, in the cells that satisfy `initialized`. -/
structure Content where
  array : Nat
  initialized : Cond

/-- An access at some values of its site's variables. -/
structure Instance where
  thread : List Ix
  facts : List Cond
  clock : Clock Ix
  time : Ix
  cell : Ix

def Site.instantiate (site : Site) (cell : Ix) (values : List Ix) : Instance :=
  ⟨values, site.facts.map (Cond.subst values), site.mark.clock.map (Ix.subst values), site.time.subst values,
    cell.subst values⟩

/-- A site at variables of its own, numbered from `first`. -/
def Site.fresh (site : Site) (cell : Ix) (first : Nat) : Instance :=
  site.instantiate cell (Ix.vars first site.variables)

def Cond.agreeOn (a b : List Ix) (i j k : Nat) : Cond :=
  let same (position : Nat) := eq (a.getD position (.num 0)) (b.getD position (.num 0))
  and (same i) (and (same j) (same k))

def Instance.sameBlock (a b : Instance) : Cond := .agreeOn a.thread b.thread 0 1 2

def Instance.sameThread (a b : Instance) : Cond := .and (a.sameBlock b) (.agreeOn a.thread b.thread 3 4 5)

def Instance.sameCell (space : Space) (a b : Instance) : Cond :=
  match space with
  | .global => .eq a.cell b.cell
  | .shared => .and (.eq a.cell b.cell) (a.sameBlock b)
  | .local => .and (.eq a.cell b.cell) (a.sameThread b)

def Instance.before (a b : Instance) : Cond := .lt a.time b.time

variable (launch : Launch)

def Instance.warp (a : Instance) : Ix :=
  let axis (position : Nat) := a.thread.getD position (.num 0)
  .div (.add (axis 3) (.mul (.add (axis 4) (.mul (axis 5) launch.block.y)) launch.block.x)) launch.warpSize

def Instance.sameWarp (a b : Instance) : Cond := .and (a.sameBlock b) (.eq (a.warp launch) (b.warp launch))

def Instance.separated (a b : Instance) : Cond :=
  let byBlock := Cond.and (a.sameBlock b) (.lt a.clock.phase b.clock.phase)
  .and (a.before b) <|
    match b.clock.epoch with
    | .num 0 => byBlock
    | epoch => .or byBlock (.and (a.sameWarp launch b) (.and (.lt a.clock.epoch epoch) (.lt a.clock.turn b.clock.turn)))

def Instance.ordered (a b : Instance) : Cond :=
  .or (a.sameThread b) (.or (a.separated launch b) (b.separated launch a))

/-- False on its face. Most pairs of sites in unrolled code are told apart by this, with no goal. -/
def Cond.surelyFalse : Cond → Bool
  | not (le (.num m) (.num n)) => Nat.ble m n
  | _ => false

def Instance.surelyBefore (a b : Instance) : Bool :=
  match a.clock.phase, b.clock.phase, a.time, b.time with
  | .num p, .num q, .num s, .num t => Nat.blt p q && Nat.blt s t
  | _, _, _, _ => false

/-- What two accesses to one cell must satisfy. -/
def Instance.orderedIn (space : Space) (a b : Instance) : Cond :=
  if space = .shared ∧ (a.surelyBefore b || b.surelyBefore a) then .always else a.ordered launch b

/-- `claim`, unless `a` and `b` differ. -/
def Cond.ifEqual (a b : Ix) (claim : Cond) : Cond := if a.surelyDiffers b then always else or (not (eq a b)) claim

/-- Two waits of one block do not hold each other up, unless they are the same. -/
def Instance.converges (a b : Instance) (samePc : Bool) (s t : Sync) : Cond :=
  Cond.both (if s = .block ∧ t = .block ∧ !samePc then .ifEqual a.clock.phase b.clock.phase .never else .always)
    (.ifEqual a.clock.turn b.clock.turn <|
      .or (if samePc ∧ s = t then .and (.eq a.clock.phase b.clock.phase) (.eq a.cell b.cell) else .never)
        (.not (a.sameWarp launch b)))

structure Writer where
  site : Site
  region : Region
  cell : Ix
  array : Nat

def Site.writer (site : Site) : Option Writer :=
  match site.mark.effect with
  | .store region cell array => some ⟨site, region, cell, array⟩
  | _ => none

def Site.updated (site : Site) : Option Region :=
  match site.mark.effect with
  | .atomic region .. => some region
  | _ => none

def Effect.cell : Effect → Ix
  | load _ cell _ _ | store _ cell _ | atomic _ cell _ _ | receive _ cell _ _ | agree _ cell | pend _ cell .. => cell
  | wait .. | land _ => .num 0

def Effect.waits : Effect → Option (Sync × Region)
  | wait sync .. => some (sync, default)
  | agree region _ => some (.shuffle, region)
  | _ => none

def Effect.access : Effect → Option (AccessKind × Region)
  | load region _ readOnly _ => some (if readOnly then .readOnlyLoad else .load, region)
  | store region .. => some (.store, region)
  | atomic region .. => some (.atomic, region)
  | _ => none

def Dye.differs : Dye → Dye → Bool
  | of palette colour, of other tint => !colour.beq tint && palette == other
  | _, _ => false

def Site.dyeDuties (site : Site) : List Duty :=
  match site.mark.dye with
  | .plain => []
  | .of palette colour =>
    Duty.claim .closedForm [site.mark.pc] site.facts (.eq (palette.subst [site.mark.effect.cell]) (.num colour))

/-- What must hold of two sites, in this order. -/
def Site.pairDuties (a b : Site) : List Duty :=
  let about := [a.mark.pc, b.mark.pc]
  let x := a.fresh a.mark.effect.cell 0
  let y := b.fresh b.mark.effect.cell a.variables
  match a.mark.effect.access, b.mark.effect.access with
  | some (own, region), some (kind, other) =>
    bif region.number.beq other.number && region.space == other.space && own.disturbs kind &&
        (!kind.disturbs own || a.mark.pc.ble b.mark.pc) && !a.mark.dye.differs b.mark.dye &&
        !a.mark.effect.cell.surelyDiffers b.mark.effect.cell then
      Duty.claim .race about (x.sameCell region.space y :: (x.facts ++ y.facts)) <|
        if kind = .readOnlyLoad then .and (x.sameThread y) (.lt y.time x.time) else x.orderedIn launch region.space y
    else []
  | _, _ =>
    match a.mark.effect.waits, b.mark.effect.waits with
    | some (s, region), some (t, other) =>
      if a.mark.pc ≤ b.mark.pc ∧ (s = .block ∨ a.mark.clock.turn.surelyDiffers b.mark.clock.turn = false) then
        Duty.claim .divergence about (x.sameBlock y :: (x.facts ++ y.facts))
          (x.converges launch y (a.mark.pc == b.mark.pc && region == other) s t)
      else []
    | _, _ => []

/-- If one thread makes `a` and then `b`, which are in the layouts `tile` and `later`. -/
def Site.tileDuties (a b : Site) (tile later : Nat) : List Duty :=
  let x := a.fresh a.mark.effect.cell 0
  let y := b.fresh b.mark.effect.cell a.variables
  match a.mark.effect.access, b.mark.effect.access with
  | some (own, region), some (kind, other) =>
    bif region.number.beq other.number && region.space == other.space && (own.disturbs kind || kind.disturbs own) &&
        !own.inTurn tile later && !(x.before y).surelyFalse && !x.cell.surelyDiffers y.cell then
      Duty.claim .race [a.mark.pc, b.mark.pc]
        (.eq x.cell y.cell :: x.sameThread y :: x.before y :: (x.facts ++ y.facts))
        (if own = .readOnlyLoad then .never
          else .or (.lt x.clock.phase y.clock.phase) (.lt x.clock.epoch y.clock.epoch))
    else []
  | _, _ => []

def tileDuties (sites : List Site) : List Duty :=
  let tile (site : Site) := ((launch.code.entry site.mark.pc).map Instruction.tile).getD 0
  bif launch.code.all (·.tile.beq 0) then []
  else sites.flatMap fun a => sites.flatMap fun b => a.tileDuties b (tile a) (tile b)

end Kernlark
