import Kernlark.Check.Index.Form
import Kernlark.Check.Quick
import Kernlark.Logic.Substitution
import Kernlark.Math.Scalar

/-! # Comparing terms, substituting in them, and their exact values -/
noncomputable section
namespace Kernlark

/-! Derived equality tests carry proofs, and structural recursion unfolds in many steps. Both are slow in the
kernel, so the functions that a derivation spends its time in are written with recursors. -/

open Index (branch)

def Ix.same (a : Ix) : Ix → Bool :=
  a.rec (fun m b => match b with | var n => m.beq n | _ => false)
    (fun m b => match b with | num n => m.beq n | _ => false)
    (fun _ _ p q b => match b with | add c d => branch (p c) (q d) false | _ => false)
    (fun _ _ p q b => match b with | sub c d => branch (p c) (q d) false | _ => false)
    (fun _ m p b => match b with | mul c n => branch (m.beq n) (p c) false | _ => false)
    (fun _ m p b => match b with | div c n => branch (m.beq n) (p c) false | _ => false)
    (fun _ m p b => match b with | mod c n => branch (m.beq n) (p c) false | _ => false)
    (fun _ _ _ _ p q r s b => match b with | ifLe c d e f => p c && q d && r e && s f | _ => false)

def Ix.allSame (as : List Ix) : List Ix → Bool :=
  as.rec List.isEmpty fun a _ rest bs => bs.rec false fun b bs _ => branch (a.same b) (rest bs) false

def Cond.same (p : Cond) : Cond → Bool :=
  p.rec (fun q => q matches always)
    (fun a b q => match q with | le c d => branch (a.same c) (b.same d) false | _ => false)
    (fun a b q => match q with | eq c d => branch (a.same c) (b.same d) false | _ => false)
    (fun _ _ f g q => match q with | and r s => branch (f r) (g s) false | _ => false)
    (fun _ _ f g q => match q with | or r s => branch (f r) (g s) false | _ => false)
    (fun _ f q => match q with | not r => f r | _ => false)

def Term.same (a : Term) : Term → Bool :=
  a.rec (fun b => b matches undefined)
    (fun f m b => match b with | literal g n => branch (m.beq n) (f == g) false | _ => false)
    (fun i b => match b with | ofIndex j => i.same j | _ => false)
    (fun m is b => match b with | read n js => branch (m.beq n) (Ix.allSame is js) false | _ => false)
    (fun f _ p b => match b with | unary g c => branch (f == g) (p c) false | _ => false)
    (fun f _ _ p q b => match b with | binary g c d => branch (f == g) (branch (p c) (q d) false) false | _ => false)
    (fun t _ _ p q b => match b with | ite u c d => branch (t.same u) (branch (p c) (q d) false) false | _ => false)
    (fun t _ _ _ _ p q r s b => match b with | select u c d e f => t == u && p c && q d && r e && s f | _ => false)
    (fun f _ m _ p q b => match b with | fold g c n d => f == g && m.same n && p c && q d | _ => false)

@[simp] theorem Ix.same_iff {a b : Ix} : a.same b ↔ a = b := by
  induction a generalizing b <;> cases b <;> try exact iff_of_false Bool.false_ne_true nofun
  case var.var m n | num.num m n => show m.beq n ↔ _; simp
  case add.add a b _ _ c d | sub.sub a b _ _ c d => show branch (a.same c) (b.same d) false ↔ _; simp [*]
  case mul.mul a m _ c n | div.div a m _ c n | mod.mod a m _ c n =>
    show branch (m.beq n) (a.same c) false ↔ _
    simp [*, and_comm]
  case ifLe.ifLe a b c d _ _ _ _ e f g h =>
    show (a.same e && b.same f && c.same g && d.same h) ↔ _
    simp [*, and_assoc]

@[simp] theorem Ix.allSame_iff {as bs : List Ix} : allSame as bs ↔ as = bs := by
  induction as generalizing bs <;> cases bs <;> try exact iff_of_false Bool.false_ne_true nofun
  case nil.nil => exact iff_of_true rfl rfl
  case cons.cons a as _ b bs => show branch (a.same b) (allSame as bs) false ↔ _; simp [*]

@[simp] theorem Cond.same_iff {p q : Cond} : p.same q ↔ p = q := by
  induction p generalizing q <;> cases q <;> try exact iff_of_false Bool.false_ne_true nofun
  case always.always => exact iff_of_true rfl rfl
  case le.le a b c d | eq.eq a b c d | and.and a b _ _ c d | or.or a b _ _ c d =>
    show branch (a.same c) (b.same d) false ↔ _
    simp [*]
  case not.not p _ q => show p.same q ↔ _; simp [*]

@[simp] theorem Term.same_iff {a b : Term} : a.same b ↔ a = b := by
  induction a generalizing b <;> cases b <;> try exact iff_of_false Bool.false_ne_true nofun
  case undefined.undefined => exact iff_of_true rfl rfl
  case literal.literal f m g n => show branch (m.beq n) (f == g) false ↔ _; simp [and_comm]
  case ofIndex.ofIndex i j => show i.same j ↔ _; simp
  case read.read m is n js => show branch (m.beq n) (Ix.allSame is js) false ↔ _; simp
  case unary.unary f a _ g b => show branch (f == g) (a.same b) false ↔ _; simp [*]
  case binary.binary f a b _ _ g c d => show branch (f == g) (branch (a.same c) (b.same d) false) false ↔ _; simp [*]
  case ite.ite p a b _ _ q c d => show branch (p.same q) (branch (a.same c) (b.same d) false) false ↔ _; simp [*]
  case select.select t a b c d _ _ _ _ u e f g h =>
    show (t == u && a.same e && b.same f && c.same g && d.same h) ↔ _
    simp [*, and_assoc]
  case fold.fold f a m b _ _ g c n d =>
    show (f == g && m.same n && a.same c && b.same d) ↔ _
    simp [*]
    grind

/-- `Ix.subst`, for the kernel. -/
def Ix.put (values : List Ix) (a : Ix) : Ix :=
  a.rec (fun position => (values.after position).rec (num 0) fun value _ _ => value) num
    (fun _ _ => add) (fun _ _ => sub) (fun _ n a => mul a n) (fun _ n a => div a n) (fun _ n a => mod a n)
    fun _ _ _ _ => ifLe

def Ix.putAll (values as : List Ix) : List Ix := as.rec [] fun a _ rest => a.put values :: rest

def Cond.put (values : List Ix) (c : Cond) : Cond :=
  c.rec always (fun a b => le (a.put values) (b.put values)) (fun a b => eq (a.put values) (b.put values))
    (fun _ _ => and) (fun _ _ => or) fun _ => not

@[simp] theorem Ix.put_eq (values : List Ix) (a : Ix) : a.put values = a.subst values := by
  induction a with
  | var position =>
    show (values.after position).rec (motive := fun _ => Ix) _ _ = values.getD position _
    rw [List.after_eq, List.getD_eq_getElem?_getD, ← List.head?_drop]
    cases values.drop position <;> rfl
  | num => rfl
  | add _ _ a b | sub _ _ a b => rw [subst, ← a, ← b]; rfl
  | mul _ _ a | div _ _ a | mod _ _ a => rw [subst, ← a]; rfl
  | ifLe _ _ _ _ a b c d => rw [subst, ← a, ← b, ← c, ← d]; rfl

@[simp] theorem Ix.putAll_eq (values as : List Ix) : putAll values as = as.map (subst values) := by
  unfold putAll
  induction as with
  | nil => rfl
  | cons a as ih => exact List.cons_eq_cons.2 ⟨put_eq .., ih⟩

@[simp] theorem Cond.put_eq (values : List Ix) (c : Cond) : c.put values = c.subst values := by
  induction c with
  | always => rfl
  | le | eq => rw [subst, ← Ix.put_eq, ← Ix.put_eq]; rfl
  | and _ _ p q | or _ _ p q => rw [subst, ← p, ← q]; rfl
  | not _ p => rw [subst, ← p]; rfl

/-- An expression over `depth` variables, made safe to use under further binders. -/
def Ix.weaken (depth : Nat) (a : Ix) : Ix := a.put (vars 0 depth)

def Cond.weaken (depth : Nat) (c : Cond) : Cond := c.put (Ix.vars 0 depth)

@[simp] theorem Ix.eval_weaken (env more : List Int) (a : Ix) :
    (a.weaken env.length).eval (env ++ more) = a.eval env := by simp [weaken]

@[simp] theorem Cond.eval_weaken (env more : List Int) (c : Cond) :
    (c.weaken env.length).eval (env ++ more) = c.eval env := by simp [weaken]

@[simp] theorem Cond.eval_weaken_self (env : List Int) (c : Cond) :
    (c.weaken env.length).eval env = c.eval env := by simp [weaken]

/-- Replaces the variables by `values`, which are expressions over `depth` variables. -/
def Term.instantiate (depth : Nat) (values : List Ix) (term : Term) : Term :=
  term.rec (motive := fun _ => Nat → List Ix → Term) (fun _ _ => undefined) (fun format bits _ _ => literal format bits)
    (fun index _ values => ofIndex (index.put values))
    (fun array indices _ values => read array (Ix.putAll values indices))
    (fun op _ a depth values => unary op (a depth values))
    (fun op _ _ a b depth values => binary op (a depth values) (b depth values))
    (fun c _ _ yes no depth values => ite (c.put values) (yes depth values) (no depth values))
    (fun comparison _ _ _ _ a b yes no depth values =>
      select comparison (a depth values) (b depth values) (yes depth values) (no depth values))
    (fun op _ count _ start body depth values =>
      fold op (start depth values) (count.put values)
        (body depth.succ (Ix.putAll (Ix.vars 0 depth) values ++ [.var depth])))
    depth values

/-- The body of a binder over `depth` variables, at one value of its own variable. -/
def Term.at (depth : Nat) (index : Ix) (body : Term) : Term :=
  body.instantiate depth (Ix.vars 0 depth ++ [index])

/-- A term over `depth` variables, moved under one binder. -/
def Term.weaken (depth : Nat) (term : Term) : Term := term.instantiate depth.succ (Ix.vars 0 depth)

section
variable {α : Type} (arith : Arithmetic α) (arrays : Arrays α)

theorem Term.eval_instantiate {depth : Nat} {env : List Int} (length : env.length = depth)
    (values : List Ix) (term : Term) :
    (term.instantiate depth values).eval arith arrays env
      = term.eval arith arrays (values.map (Ix.eval env)) := by
  induction term generalizing depth env values with
  | undefined | literal => rfl
  | ofIndex index => show (ofIndex (index.put values)).eval .. = _; simp [eval]
  | read array indices => show (read array (Ix.putAll values indices)).eval .. = _; simp [eval, Function.comp_def]
  | unary _ _ a => rw [eval, ← a length]; rfl
  | binary _ _ _ a b => rw [eval, ← a length, ← b length]; rfl
  | ite c _ _ a b => rw [eval, ← a length, ← b length, ← Cond.eval_subst, ← Cond.put_eq]; rfl
  | select _ _ _ _ _ a b c d => rw [eval, ← a length, ← b length, ← c length, ← d length]; rfl
  | fold op start count body ihStart ihBody =>
    subst length
    show (fold op (start.instantiate _ values) (count.put values)
      (body.instantiate env.length.succ (Ix.putAll (Ix.vars 0 env.length) values ++ [.var env.length]))).eval .. = _
    simp only [eval, ihStart rfl, Ix.put_eq, Ix.eval_subst]
    congr 1
    funext total i
    simp [ihBody (depth := env.length + 1) (env := env ++ [(i : Int)]) (by simp), Function.comp_def]

@[simp] theorem Term.eval_at (env : List Int) (index : Ix) (body : Term) :
    (body.at env.length index).eval arith arrays env = body.eval arith arrays (env ++ [index.eval env]) := by
  simp [Term.at, eval_instantiate]

@[simp] theorem Term.eval_weaken (env : List Int) (i : Int) (term : Term) :
    (term.weaken env.length).eval arith arrays (env ++ [i]) = term.eval arith arrays env := by
  simp [weaken, eval_instantiate]

end

variable {K : Type} [ExpField K] (readings : List Reading) (arrays : Arrays (Extended K)) (env : List Int)
attribute [local instance] Lean.Grind.Ring.intCast

namespace Term

@[simp] theorem exact_undefined : undefined.eval (exact K readings) arrays env = none := rfl

@[simp] theorem exact_literal (format bits) :
    (literal format bits).eval (exact K readings) arrays env = Extended.ofLiteral (format.read readings bits) :=
  rfl

@[simp] theorem exact_ofIndex (index) :
    (ofIndex index).eval (exact K readings) arrays env = some (.finite (index.eval env : K)) := rfl

@[simp] theorem exact_read (array indices) :
    (read array indices).eval (exact K readings) arrays env = arrays array (indices.map (Ix.eval env)) := rfl

@[simp] theorem exact_unary (op a) :
    (unary op a).eval (exact K readings) arrays env = op.apply (a.eval (exact K readings) arrays env) := rfl

theorem exact_apply₂ (op) : (exact K readings).apply₂ op = op.apply := by
  funext a b
  cases a <;> cases b <;> rfl

@[simp] theorem exact_binary (op a b) :
    (binary op a b).eval (exact K readings) arrays env
      = op.apply (a.eval (exact K readings) arrays env) (b.eval (exact K readings) arrays env) := by
  rw [eval, exact_apply₂]

@[simp] theorem exact_ite (c yes no) :
    (ite c yes no).eval (exact K readings) arrays env
      = if c.eval env then yes.eval (exact K readings) arrays env else no.eval (exact K readings) arrays env :=
  rfl

@[simp] theorem exact_select (comparison a b yes no) :
    (select comparison a b yes no).eval (exact K readings) arrays env
      = comparison.select (a.eval (exact K readings) arrays env) (b.eval (exact K readings) arrays env)
          (yes.eval (exact K readings) arrays env) (no.eval (exact K readings) arrays env) := by
  rw [eval]
  rcases a.eval _ arrays env with _ | a <;> rcases b.eval _ arrays env with _ | b <;> try rfl
  cases outcome : Extended.compare comparison a b <;> simp [Arithmetic.test, exact, Comparison.select, outcome]

@[simp] theorem exact_fold (op start count body) :
    (fold op start count body).eval (exact K readings) arrays env
      = foldRange op.apply (start.eval (exact K readings) arrays env) (count.eval env).toNat
          fun i => body.eval (exact K readings) arrays (env ++ [(i : Int)]) := by
  rw [eval, exact_apply₂, foldRange]

end Term
end Kernlark
