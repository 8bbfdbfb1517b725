import Kernlark.Check.Segments.Plan

/-! # Terms and conditions for what the lanes of a warp offer each other -/
namespace Kernlark

/-- Makes room for a new variable at `position`. -/
def Ix.lift (position : Nat) : Ix → Ix
  | var own => var (bif own.blt position then own else own + 1)
  | num value => num value
  | add a b => add (a.lift position) (b.lift position)
  | sub a b => sub (a.lift position) (b.lift position)
  | mul a factor => mul (a.lift position) factor
  | div a divisor => div (a.lift position) divisor
  | mod a divisor => mod (a.lift position) divisor
  | ifLe a b yes no => ifLe (a.lift position) (b.lift position) (yes.lift position) (no.lift position)

def Cond.lift (position : Nat) : Cond → Cond
  | always => always
  | le a b => le (a.lift position) (b.lift position)
  | eq a b => eq (a.lift position) (b.lift position)
  | and p q => and (p.lift position) (q.lift position)
  | or p q => or (p.lift position) (q.lift position)
  | not p => not (p.lift position)

def Term.lift (position : Nat) : Term → Term
  | ofIndex index => ofIndex (index.lift position)
  | read array indices => read array (indices.map (Ix.lift position))
  | unary op a => unary op (a.lift position)
  | binary op a b => binary op (a.lift position) (b.lift position)
  | ite condition yes no => ite (condition.lift position) (yes.lift position) (no.lift position)
  | select comparison a b yes no =>
    select comparison (a.lift position) (b.lift position) (yes.lift position) (no.lift position)
  | fold op start count body => fold op (start.lift position) (count.lift position) (body.lift position)
  | term => term

/-- The entry of `terms` that variable `slot` names, if they are numbered from `first`. -/
def Term.bySlot (slot first : Nat) : List Term → Term
  | [] => undefined
  | [last] => last.lift slot
  | term :: rest => ite (.le (.var slot) (.num first)) (term.lift slot) (bySlot slot (first + 1) rest)

def Term.product : List Term → Term
  | [] => undefined
  | [a] => a
  | a :: rest => binary .mul a (product rest)

def Launch.ownLane (launch : Launch) : Ix :=
  .mod (.add (.var 3) (.mul (.add (.var 4) (.mul (.var 5) launch.block.y)) launch.block.x)) launch.warpSize

/-- At position `k`, the pick is that lane and that slot. -/
def Pick.is (launch : Launch) (pick : Pick) (k lane slot : Ix) : Cond :=
  .and (.and (.eq (.mod (pick.lane.subst [launch.ownLane, k]) launch.warpSize) lane) (.le (.num 0) lane))
    (.and (.eq (pick.slot.subst [launch.ownLane, k]) slot) (.le (.num 0) slot))

variable {α : Type} {arith : Arithmetic α} {arrays : Arrays α} (env ext : List Int) (new : Int)

theorem Ix.eval_lift (a : Ix) : (a.lift env.length).eval (env ++ new :: ext) = a.eval (env ++ ext) := by
  induction a with
  | var own =>
    simp only [lift, eval, cond_eq_ite, Nat.blt_eq, List.getD_eq_getElem?_getD]; split
    · rw [List.getElem?_append_left ‹_›, List.getElem?_append_left ‹_›]
    · rw [List.getElem?_append_right (by omega), List.getElem?_append_right (by omega),
        Nat.sub_add_comm (by omega), List.getElem?_cons_succ]
  | _ => simp_all [lift]

theorem Cond.eval_lift (c : Cond) : (c.lift env.length).eval (env ++ new :: ext) = c.eval (env ++ ext) := by
  induction c <;> simp_all [lift, eval, Ix.eval_lift]

theorem Term.eval_lift (term : Term) :
    (term.lift env.length).eval arith arrays (env ++ new :: ext) = term.eval arith arrays (env ++ ext) := by
  induction term generalizing ext <;> simp_all [lift, eval, Ix.eval_lift, Cond.eval_lift, Function.comp_def]

theorem Term.eval_bySlot (terms : List Term) (first slot : Nat) (inside : slot < terms.length) :
    (bySlot env.length first terms).eval arith arrays (env ++ [((first + slot : Nat) : Int)]) =
      terms[slot].eval arith arrays env := by
  fun_induction bySlot env.length first terms generalizing slot with
  | case1 => cases inside
  | case2 => simp [eval_lift]
  | case3 first term rest _ ih =>
    cases slot with
    | zero => simp [eval, eval_lift]
    | succ slot =>
      rw [eval, if_neg (by simp; omega), show first + (slot + 1) = first + 1 + slot by omega]
      exact ih slot (by simpa using inside)

end Kernlark
