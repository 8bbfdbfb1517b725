import Kernlark.Check.Safety.Duties

/-! # Stage 2: an access to the cells of an asynchronous copy comes before it, or after a wait for it -/
namespace Kernlark
variable (launch : Launch)

def Instance.precedes (a b : Instance) : Cond := .or (.and (a.sameThread b) (a.before b)) (a.separated launch b)

def Site.landing (site : Site) : Option (Site × Ix) :=
  match site.mark.effect with
  | .land groups => some (site, groups)
  | _ => none

def Cond.all : List Cond → Cond
  | [] => always
  | c :: rest => and c (all rest)

/-- One of the waits happens, lands the copy's group, and comes before `other`. -/
def Instance.landsBefore (landings : List (Site × Ix)) (copy other : Instance) (group : Ix) : List Landed → Cond
  | [] => .never
  | ⟨number, values⟩ :: rest =>
    match landings[number]? with
    | some (site, groups) =>
      let wait := site.instantiate (.num 0) values
      bif values.length.beq site.variables then
        .or (.all (wait.sameThread copy :: .lt group (groups.subst values) :: wait.precedes launch other :: wait.facts))
          (landsBefore landings copy other group rest)
      else .never
    | none => .never

def Site.copyDuties (sites : List Site) (a : Site) : List Duty :=
  match a.mark.effect with
  | .pend region cell extent group landed =>
    sites.flatMap fun b =>
      bif b.mark.effect.access.any (·.2 == region) then
        let x := a.fresh cell 0
        let y := b.fresh b.mark.effect.cell a.variables
        Duty.claim .race [a.mark.pc, b.mark.pc]
          ({ x with cell := y.cell }.sameCell region.space y :: .inRange (.sub y.cell x.cell) (.num extent) ::
            (x.facts ++ y.facts))
          (.or (y.precedes launch x)
            (x.landsBefore launch (sites.filterMap Site.landing) y (group.subst (Ix.vars 0 a.variables)) landed))
      else []
  | _ => []

end Kernlark
