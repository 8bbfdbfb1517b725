import Kernlark.Check.Equivalence.Law
import Kernlark.Math.Laws

/-!
# Equalities about integer data

A *lookup* is a sum in which only the term at a given position counts. Inputs bound the position.
-/
noncomputable section
namespace Kernlark.Equivalence
open Lean.Grind ExpField

inductive IntegerLaw
  /-- Drops `whole` from an integer that is small enough. -/
  | dropWhole
  /-- The same for `ofIndex`. -/
  | dropWholeOfIndex (cert : Index.Cert)
  /-- Takes a function into the arms of a choice. -/
  | intoArms
  /-- Decides a comparison by the bounds of its operands. -/
  | compare (outcome : Bool)
  /-- A lookup of the index is the position, and a lookup of an operation is the operation on lookups. -/
  | lookUpParts (position : Term)
  /-- A lookup of a term that does not see the index is that term. -/
  | lookUpFixed (position value : Term)
  /-- A lookup among two terms is a `select`. -/
  | lookUpFlag (position : Term)
  /-- These three are for a lookup of an index, which `cert` bounds: a position that was computed from another. -/
  | dropWholeOfLookUp (position : Term) (cert : Index.Cert)
  | lookUpIsBelow (position : Term) (cert : Index.Cert)
  | lookUpThrough (position computed : Term) (cert : Index.Cert)
  /-- A cell of an input with distinct cells differs from a later one. -/
  | distinct (cert : Index.Cert)

/-- The least and the greatest value of an integer constant or of a cell of an integer input. -/
def Setting.bounds (setting : Setting) : Term → Option (Int × Int)
  | .read array _ =>
    let buffer := setting.task.buffers.getD array default
    bif array.blt setting.task.inputCount && buffer.format.integer.isSome
    then some (buffer.least, (buffer.least + buffer.spread : Nat)) else none
  | term => match constantOf setting.readings term with
    | some (.number q) => bif q.den.beq 1 then some (q.num, q.num) else none
    | _ => none

def Setting.below (setting : Setting) (term : Term) (count : Nat) : Bool :=
  (setting.bounds term).any fun (low, high) => 0 ≤ low && high < count

def decides (a b : Int × Int) : Comparison → Bool → Bool
  | .lt, true => a.2 < b.1
  | .lt, false => b.2 ≤ a.1
  | .le, true => a.2 ≤ b.1
  | .le, false => b.2 < a.1
  | .eq, true => a.2 ≤ b.1 && b.2 ≤ a.1
  | .eq, false => a.2 < b.1 || b.2 < a.1

def lookUp (depth count : Nat) (position body : Term) : Term :=
  .fold .add (unitOf .add) (.num count) (.select .eq (.ofIndex (.var depth)) (position.weaken depth) body (unitOf .add))

/-- The count and the body of a lookup at this position, which must be within the count. -/
def Setting.lookedUp (setting : Setting) (depth : Nat) (position term : Term) : Option (Nat × Term) :=
  match term with
  | .fold _ _ (.num count) (.select _ _ _ body _) =>
    bif term.same (lookUp depth count position body) && setting.below position count then some (count, body) else none
  | _ => none

/-- The count and the index of a lookup of an index that is below `limit`. -/
def Setting.lookedUpIndex (setting : Setting) (scope : Scope) (position term : Term) (limit : Nat)
    (cert : Index.Cert) : Option (Nat × Ix) :=
  match setting.lookedUp scope.depth position term with
  | some (count, .ofIndex index) =>
    bif (scope.enter (.num count)).shows (.inRange index (.num limit)) cert then some (count, index) else none
  | _ => none

def IntegerLaw.apply (setting : Setting) (scope : Scope) (term : Term) : IntegerLaw → Option Term
  | dropWhole => match term with
    | .unary .whole a => provided (setting.below a (2 ^ 31)) a
    | _ => none
  | dropWholeOfIndex cert => match term with
    | .unary .whole (.ofIndex index) => provided (scope.shows (.inRange index (.num (2 ^ 31))) cert) (.ofIndex index)
    | _ => none
  | intoArms => match term with
    | .unary op (.ite c yes no) => some (.ite c (.unary op yes) (.unary op no))
    | .unary op (.select test a b yes no) => some (.select test a b (.unary op yes) (.unary op no))
    | _ => none
  | compare outcome => match term with
    | .select test a b yes no =>
      (setting.bounds a).bind fun left => (setting.bounds b).bind fun right =>
        provided (decides left right test outcome) (bif outcome then yes else no)
    | _ => none
  | distinct cert => match term with
    | .select .eq (.read array [a]) (.read other [b]) _ no =>
      let buffer := setting.task.buffers.getD array default
      provided (array.beq other && array.blt setting.task.inputCount && buffer.distinct &&
        scope.shows (.and (.inRange a b) (.lt b (.num buffer.cells))) cert) no
    | _ => none
  | lookUpParts position => (setting.lookedUp scope.depth position term).bind fun (count, body) =>
    let each := lookUp scope.depth count position
    match body with
    | .ofIndex index => provided (index.same (.var scope.depth)) position
    | .unary op a => some (.unary op (each a))
    | .binary op a b => some (.binary op (each a) (each b))
    | .select test a b yes no => some (.select test (each a) (each b) (each yes) (each no))
    | _ => none
  | lookUpFixed position value => (setting.lookedUp scope.depth position term).bind fun (_, body) =>
    provided (body.same (value.weaken scope.depth)) value
  | lookUpFlag position => (setting.lookedUp scope.depth position term).bind fun (count, body) =>
    provided (count.beq 2)
      (.select .eq position (unitOf .add) (body.at scope.depth (.num 0)) (body.at scope.depth (.num 1)))
  | dropWholeOfLookUp position cert => match term with
    | .unary .whole a => (setting.lookedUpIndex scope position a (2 ^ 31) cert).map fun _ => a
    | _ => none
  | lookUpIsBelow position cert => match term with
    | .select .lt a (.ofIndex (.num limit)) yes _ =>
      (setting.lookedUpIndex scope position a limit cert).map fun _ => yes
    | _ => none
  | lookUpThrough position computed cert => match term with
    | .fold _ _ (.num limit) (.select _ _ _ body _) =>
      (setting.lookedUpIndex scope position computed limit cert).bind fun (count, index) =>
        provided (term.same (lookUp scope.depth limit computed body))
          (lookUp scope.depth count position (body.instantiate scope.depth.succ (Ix.vars 0 scope.depth ++ [index])))
    | _ => none

variable {K : Type} [ExpField K] {setting : Setting} {arrays : Arrays (Extended K)} {scope : Scope} {env : List Int}
attribute [local instance] Ring.intCast Semiring.natCast

theorem Setting.Models.bounds (models : setting.Models arrays) {term range} (found : setting.bounds term = some range)
    (env : List Int) : ∃ n : Int, ⟦term⟧env = some (.finite (n : K)) ∧ range.1 ≤ n ∧ n ≤ range.2 := by
  unfold Setting.bounds at found
  split at found
  · rename_i array indices
    simp only [Bool.cond_eq_ite, Option.ite_none_right_eq_some, Bool.and_eq_true, Nat.blt_eq, Option.some.injEq,
      Option.isSome_iff_exists] at found
    obtain ⟨⟨input, _, integer⟩, rfl⟩ := found
    obtain ⟨x, value, admits⟩ := models.admitted array input (indices.map (Ix.eval env))
    simp only [Buffer.Admits, integer] at admits
    obtain ⟨n, rfl, low, high⟩ := admits
    exact ⟨n, by rw [Term.exact_read, value, ofRat_natCast, Ring.intCast_natCast], Int.ofNat_le.2 low,
      Int.ofNat_le.2 high⟩
  split at found <;>
    simp only [Bool.cond_eq_ite, Option.ite_none_right_eq_some, Nat.beq_eq, Option.some.injEq, reduceCtorEq] at found
  rename_i q constant
  obtain ⟨integer, rfl⟩ := found
  refine ⟨q.num, ?_, Int.le_refl _, Int.le_refl _⟩
  rw [constantOf_sound constant, Extended.ofLiteral, ← ofRat_intCast,
    show (q.num : Rat) = q from Rat.ext rfl integer.symm]

theorem Setting.Models.below (models : setting.Models arrays) {term count} (below : setting.below term count)
    (env : List Int) : ∃ n < count, ⟦term⟧env = some (.finite ((n : Int) : K)) := by
  obtain ⟨range, found, inside⟩ := (Option.any_eq_true ..).1 below
  obtain ⟨n, value, low, high⟩ := models.bounds found env
  simp only [Bool.and_eq_true, decide_eq_true_eq] at inside
  exact ⟨n.toNat, by omega, by rw [value, Int.toNat_of_nonneg (by omega)]⟩

theorem whole_of_small {n : Nat} (small : n < 2 ^ 31) :
    Unary.whole.apply (some (.finite ((n : Int) : K))) = some (.finite ((n : Int) : K)) := by
  rw [Unary.apply_some, Extended.unary, Extended.toNat_eq_some.2 rfl]
  exact if_pos (by simpa using small)

theorem select_integers (test : Comparison) (a b : Int) (yes no : Scalar K) :
    test.select (some (.finite (a : K))) (some (.finite (b : K))) yes no
      = match test with
        | .eq => if a = b then yes else no
        | .lt => if a < b then yes else no
        | .le => if a ≤ b then yes else no := by
  cases test <;> simp [Comparison.select, Extended.compare, Extended.le, intCast_le, intCast_inj]

theorem Setting.Models.eval_lookUp (models : setting.Models arrays) {position : Term} {count n : Nat}
    (inside : n < count)
    (value : ⟦position⟧env = some (.finite ((n : Int) : K))) (part : Term) :
    ⟦lookUp env.length count position part⟧env = ⟦part⟧(env ++ [(n : Int)]) := by
  simp only [lookUp, Term.exact_fold, Term.exact_select, Term.eval_weaken, value, Term.exact_ofIndex, select_integers,
    models.eval_unit, unitValue]
  rw [add_monoid.fold_single n fun i _ other => if_neg (by simpa using other)]
  simp [inside]

theorem Setting.Models.lookedUp (models : setting.Models arrays) {position term count body}
    (found : setting.lookedUp env.length position term = some (count, body)) :
    term = lookUp env.length count position body ∧ ∃ n < count, ⟦position⟧env = some (.finite ((n : Int) : K)) ∧
      ∀ part, ⟦lookUp env.length count position part⟧env = ⟦part⟧(env ++ [(n : Int)]) := by
  unfold Setting.lookedUp at found
  split at found <;> simp only [Bool.cond_eq_ite, Option.ite_none_right_eq_some, Bool.and_eq_true, Term.same_iff,
    Option.some.injEq, Prod.mk.injEq, reduceCtorEq] at found
  obtain ⟨⟨same, below⟩, rfl, rfl⟩ := found
  obtain ⟨n, inside, value⟩ := models.below below env
  exact ⟨same, n, inside, value, models.eval_lookUp inside value⟩

theorem Setting.Models.lookedUpIndex (models : setting.Models arrays) (holds : scope.Holds env)
    {position term limit cert count index}
    (found : setting.lookedUpIndex scope position term limit cert = some (count, index)) :
    ∃ n m : Nat, m < limit ∧ index.eval (env ++ [(n : Int)]) = m ∧ ⟦term⟧env = some (.finite ((m : Int) : K)) ∧
      ∀ part, ⟦lookUp env.length count position part⟧env = ⟦part⟧(env ++ [(n : Int)]) := by
  unfold Setting.lookedUpIndex at found
  split at found <;> simp only [Bool.cond_eq_ite, Option.ite_none_right_eq_some, Option.some.injEq, Prod.mk.injEq,
    reduceCtorEq] at found
  next looked =>
  obtain ⟨shown, rfl, rfl⟩ := found
  obtain ⟨rfl, n, inside, _, each⟩ := models.lookedUp (env := env) (holds.1 ▸ looked)
  obtain ⟨low, high⟩ := (Cond.eval_inRange ..).1 ((holds.enter (i := n) (by simpa using inside)).shows shown)
  obtain ⟨m, value⟩ := Int.eq_ofNat_of_zero_le low
  exact ⟨n, m, by simpa [value] using high, value, by rw [each, Term.exact_ofIndex, value], each⟩

theorem IntegerLaw.sound (models : setting.Models arrays) (holds : scope.Holds env) {law : IntegerLaw}
    {term result : Term} (applied : law.apply setting scope term = some result) : ⟦term⟧env = ⟦result⟧env := by
  cases law <;> simp only [apply, ← holds.1] at applied
  case dropWhole =>
    unpack applied
    obtain ⟨n, small, value⟩ := models.below applied.1 env
    rw [← applied.2, Term.exact_unary, value, whole_of_small small]
  case dropWholeOfIndex =>
    unpack applied
    obtain ⟨low, high⟩ := (Cond.eval_inRange ..).1 (holds.shows applied.1)
    rw [Ix.eval_num] at high
    rw [← applied.2, Term.exact_unary, Term.exact_ofIndex, ← Int.toNat_of_nonneg low, whole_of_small (by omega)]
  case intoArms =>
    unpack applied <;> subst applied <;>
      simp only [Term.exact_unary, Term.exact_ite, Term.exact_select, Comparison.select]
    · split <;> rfl
    · split
      · split <;> rfl
      · rfl
  case compare outcome =>
    split at applied <;> simp only [Option.bind_eq_some_iff, provided_eq_some, reduceCtorEq] at applied
    rename_i test _ _ _ _
    obtain ⟨_, left, _, right, decided, rfl⟩ := applied
    obtain ⟨a, first, _, _⟩ := models.bounds left env
    obtain ⟨b, second, _, _⟩ := models.bounds right env
    rw [Term.exact_select, first, second, select_integers]
    cases test <;> cases outcome <;>
      simp only [decides, Bool.and_eq_true, Bool.or_eq_true, decide_eq_true_eq] at decided <;>
      first | exact if_pos (by omega) | exact if_neg (by omega)
  case distinct =>
    split at applied <;> simp only [provided_eq_some, Bool.and_eq_true, Nat.beq_eq, Nat.blt_eq, reduceCtorEq] at applied
    rename_i a _ b _ _
    obtain ⟨⟨⟨⟨rfl, input⟩, distinct⟩, shown⟩, rfl⟩ := applied
    have order := holds.shows shown
    simp only [Cond.eval_and, Bool.and_eq_true, Cond.eval_inRange, Cond.eval_lt, Ix.eval_num] at order
    have differ := models.distinct _ input distinct _ _ order.1.1 order.1.2 order.2
    obtain ⟨x, first⟩ := models.finite _ input [a.eval env]
    obtain ⟨y, second⟩ := models.finite _ input [b.eval env]
    rw [first, second] at differ
    simp_all [Comparison.select, Extended.compare]
  case dropWholeOfLookUp =>
    split at applied <;> simp only [Option.map_eq_some_iff, reduceCtorEq] at applied
    obtain ⟨_, found, rfl⟩ := applied
    obtain ⟨_, m, small, _, value, _⟩ := models.lookedUpIndex holds found
    rw [Term.exact_unary, value, whole_of_small small]
  case lookUpIsBelow =>
    split at applied <;> simp only [Option.map_eq_some_iff, reduceCtorEq] at applied
    obtain ⟨_, found, rfl⟩ := applied
    obtain ⟨_, m, small, _, value, _⟩ := models.lookedUpIndex holds found
    rw [Term.exact_select, value, Term.exact_ofIndex, select_integers]
    exact if_pos (by simpa using small)
  case lookUpThrough =>
    split at applied <;> simp only [Option.bind_eq_some_iff, provided_eq_some, Term.same_iff, reduceCtorEq] at applied
    obtain ⟨_, found, same, rfl⟩ := applied
    obtain ⟨n, m, small, index, value, each⟩ := models.lookedUpIndex holds found
    rw [same, models.eval_lookUp small value, each, Term.eval_instantiate _ _ (by simp)]
    simp [index]
  all_goals
    obtain ⟨⟨count, body⟩, found, given⟩ := Option.bind_eq_some_iff.1 applied
    clear applied
    obtain ⟨rfl, n, inside, value, each⟩ := models.lookedUp found
    have applied := given
    clear given found
    dsimp only at applied
    rw [each]
  case lookUpParts =>
    unpack applied
    · obtain ⟨same, rfl⟩ := applied
      simp [Ix.same_iff.1 same, value]
    all_goals simp only [← applied, Term.exact_unary, Term.exact_binary, Term.exact_select, each]
  case lookUpFixed => unpack applied; rw [applied.1, Term.eval_weaken, applied.2]
  case lookUpFlag =>
    obtain ⟨two, rfl⟩ := provided_eq_some.1 applied
    rw [Term.exact_select, value, models.eval_unit, show unitValue .add = some (.finite ((0 : Int) : K)) by
      rw [Ring.intCast_zero]; rfl, select_integers]
    obtain rfl | rfl : n = 0 ∨ n = 1 := by have := Nat.beq_eq ▸ two; omega
    all_goals simp

end Kernlark.Equivalence
