import Kernlark.Check.Equivalence.Solution
import Kernlark.Check.Equivalence.Traits
import Kernlark.Check.Index
import Kernlark.Trusted.Statement

/-! # What a derivation may assume: the definitions of the arrays, and facts about its variables -/
noncomputable section
namespace Kernlark.Equivalence

/-- The equations, by position, that define one of the kernel's arrays. -/
inductive Definition
  | missing
  | plain (equation : Nat)
  /-- A value carried round a loop. `counting` shows that the facts of `next` make the counter non-negative. -/
  | carried (first next : Nat) (counting : Index.Cert)
  /-- An array of the proof's own, which no equation mentions. -/
  | ghost (term : Term)

structure Setting where
  task : Task
  readings : List Reading
  equations : List Equation
  /-- One for each array after the reference's. -/
  definitions : List Definition

namespace Setting
variable (setting : Setting)

def firstKernelArray : Nat := setting.task.inputCount + setting.task.reference.length

def equation (position : Nat) : Equation := (setting.equations.entry position).getD ⟨0, [], .undefined, .undefined⟩

def definition (array : Nat) : Definition :=
  (setting.definitions.entry (array.sub setting.firstKernelArray)).getD .missing

def kernelTerm (array : Nat) : Term :=
  match setting.definition array with
  | .missing => .undefined
  | .ghost term => term
  | .plain position => (setting.equation position).right
  | .carried first next _ =>
    let depth := (setting.equation first).variables
    .ite (.le (.var depth) (.num 0)) ((setting.equation first).right.weaken depth)
      ((setting.equation next).right.instantiate depth.succ (Ix.vars 0 depth ++ [.sub (.var depth) (.num 1)]))

/-- A cell of an array, as a term over the cell's indices. An input has none. -/
def term? (array : Nat) : Option Term :=
  bif setting.firstKernelArray.ble array then some (setting.kernelTerm array)
  else bif array.blt setting.task.inputCount then none
  else setting.task.reference[array - setting.task.inputCount]?.filter (readsBelow array)

def isGhost (array : Nat) : Bool := setting.definition array matches .ghost _

/-- An input is a number. A ghost or an array of the reference has the traits of its definition,
followed to this depth. -/
def arrayTraits : (depth array : Nat) → Traits
  | 0, _ => .unknown
  | depth + 1, array =>
    bif array.blt setting.task.inputCount then .number true false false
    else bif setting.firstKernelArray.ble array && !setting.isGhost array then .unknown
    else (setting.term? array).elim .unknown (traitsOf setting.readings (arrayTraits depth))

def traits : Term → Traits := traitsOf setting.readings (setting.arrayTraits (setting.firstKernelArray + 16))

def largest (array : Nat) : Rat :=
  let buffer := setting.task.buffers.getD array default
  if buffer.format.integer.isSome then (buffer.least + buffer.spread : Nat) else buffer.format.largest

variable {K : Type} [ExpField K]

theorem bounded_of_admits {array} {x : K} (admits : (setting.task.buffers.getD array default).Admits x) :
    -ExpField.ofRat (setting.largest array) ≤ x ∧ x ≤ ExpField.ofRat (setting.largest array) := by
  have between {y top : K} (low : 0 ≤ y) (high : y ≤ top) : -top ≤ y ∧ y ≤ top := by grind
  simp only [largest]
  generalize setting.task.buffers.getD array default = buffer at admits
  unfold Buffer.Admits at admits; split at admits
  case h_2 float => simpa [float] using admits
  next integer =>
  obtain ⟨n, rfl, _, atMost⟩ := admits
  simp only [integer, Option.isSome_some, if_true, ExpField.ofRat_natCast]
  have := Lean.Grind.OrderedRing.natCast_le_natCast_of_le (R := K) _ _ atMost
  have := Lean.Grind.OrderedRing.natCast_nonneg (R := K) (a := n)
  exact between ‹_› ‹_›

structure Models (arrays : Arrays (Extended K)) : Prop where
  zero : Format.f32.read setting.readings 0 = .number 0
  one : Format.f32.read setting.readings 0x3F800000 = .number 1
  unfold : ∀ array term, setting.term? array = some term →
    ∀ indices, arrays array indices = term.eval (exact K setting.readings) arrays indices
  admitted : ∀ array < setting.task.inputCount, ∀ indices, ∃ x, arrays array indices = some (.finite x) ∧
    (setting.task.buffers.getD array default).Admits x
  distinct : ∀ array < setting.task.inputCount, (setting.task.buffers.getD array default).distinct →
    ∀ a b : Int, 0 ≤ a → a < b → b < (setting.task.buffers.getD array default).cells →
      arrays array [a] ≠ arrays array [b]

variable {setting} {arrays : Arrays (Extended K)}

theorem Models.bounded (models : setting.Models arrays) :
    ∀ array < setting.task.inputCount, ∀ indices, ∃ x, arrays array indices = some (.finite x) ∧
      -ExpField.ofRat (setting.largest array) ≤ x ∧ x ≤ ExpField.ofRat (setting.largest array) :=
  fun array input indices => (models.admitted array input indices).imp fun _ => .imp_right setting.bounded_of_admits

theorem Models.finite (models : setting.Models arrays) :
    ∀ array < setting.task.inputCount, ∀ indices, ∃ x, arrays array indices = some (.finite x) :=
  fun array input indices => (models.bounded array input indices).imp fun _ => And.left

theorem Models.arrayTraits (models : setting.Models arrays) (depth array : Nat) (indices : List Int) :
    (setting.arrayTraits depth array).Describe (arrays array indices) := by
  induction depth generalizing array indices with
  | zero => exact Traits.unknown_describe _
  | succ depth ih =>
    simp only [Setting.arrayTraits, Bool.cond_eq_ite, Nat.blt_eq]
    split
    · obtain ⟨x, value⟩ := models.finite array ‹_› indices
      simp [value, Traits.Describe, Traits.number]
    split
    · exact Traits.unknown_describe _
    cases found : setting.term? array
    · exact Traits.unknown_describe _
    · exact models.unfold _ _ found indices ▸ traitsOf_describe _ ih _ _

theorem Models.traits (models : setting.Models arrays) (term : Term) (env : List Int) :
    (setting.traits term).Describe (term.eval (exact K setting.readings) arrays env) :=
  traitsOf_describe _ (models.arrayTraits _) term env

variable (setting)

def Proves (equation : Equation) : Prop :=
  ∀ (K : Type) [ExpField K] (arrays : Arrays (Extended K)),
    setting.Models arrays → equation.Holds (exact K setting.readings) arrays

structure Lemma where
  equation : Equation
  proof : setting.Proves equation

end Setting

/-- The variables in scope, and what is known of them. The newest fact is first. -/
structure Scope where
  depth : Nat
  facts : List Cond

namespace Scope
variable (scope : Scope)

def Holds (env : List Int) : Prop := env.length = scope.depth ∧ ∀ more, AllHold (env ++ more) scope.facts

def assume (fact : Cond) : Scope := ⟨scope.depth, fact.weaken scope.depth :: scope.facts⟩

/-- Binds a variable that runs from zero to below `count`. -/
def enter (count : Ix) : Scope :=
  ⟨scope.depth.succ, .inRange (.var scope.depth) (count.weaken scope.depth) :: scope.facts⟩

def shows (claim : Cond) (cert : Index.Cert) : Bool := Index.check ⟨scope.facts, claim⟩ cert

variable {scope} {env : List Int}

theorem Holds.assume (holds : scope.Holds env) {fact : Cond} (true : fact.eval env) :
    (scope.assume fact).Holds env :=
  ⟨holds.1, fun more => by simpa [Scope.assume, ← holds.1, true] using holds.2 more⟩

theorem Holds.enter (holds : scope.Holds env) {count : Ix} {i : Nat} (inRange : i < (count.eval env).toNat) :
    (scope.enter count).Holds (env ++ [(i : Int)]) := by
  refine ⟨by simp [Scope.enter, holds.1], fun more => ?_⟩
  simp only [Scope.enter, ← holds.1, allHold_cons, List.append_assoc, holds.2, Cond.eval_inRange, Ix.eval_weaken]
  simp
  omega

theorem Holds.shows (holds : scope.Holds env) {claim cert} (shown : scope.shows claim cert) : claim.eval env :=
  Index.check_sound shown env (by simpa using holds.2 [])

end Scope

def allEqual : List Ix → List Ix → Cond
  | [], [] => .always
  | a :: as, b :: bs => bif a.same b then allEqual as bs else .and (.eq a b) (allEqual as bs)
  | _, _ => .not .always

theorem allEqual_sound {as bs : List Ix} {env} (equal : (allEqual as bs).eval env) :
    as.map (Ix.eval env) = bs.map (Ix.eval env) := by
  fun_induction allEqual as bs <;> simp_all

def allOf : List Cond → Cond
  | [] => .always
  | fact :: rest => .and fact (allOf rest)

@[simp] theorem eval_allOf (env facts) : (allOf facts).eval env ↔ AllHold env facts := by
  induction facts <;> simp [allOf, *]

end Kernlark.Equivalence
