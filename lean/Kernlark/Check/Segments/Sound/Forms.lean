import Kernlark.Check.Segments.Execute
import Kernlark.Check.Segments.Sound.Operation

/-! # Closed forms, and the joining of two paths -/
namespace Kernlark
variable {α : Type} (arith : Arithmetic α) (arrays : Arrays α) (env : List Int)

def Registers.Describe (symbols : Registers) (registers : Nat → Value α) : Prop :=
  ∀ r, (symbols.get r).Describes arith arrays env (registers r)

structure SymThread.Describes (symbolic : SymThread) (thread : Thread α) : Prop where
  pc : thread.pc = symbolic.pc
  clock : thread.clock.ints = symbolic.clock.map (Ix.eval env)
  registers : symbolic.registers.Describe arith arrays env thread.registers

structure Scope.Has (scope : Scope) : Prop where
  length : env.length = scope.variables
  facts : AllHold env scope.facts

variable {arith arrays env} {scope : Scope} {symbolic : SymThread} {thread : Thread α}

local notation:50 a:51 " ~ " v:51 => Sym.Describes arith arrays env a v

theorem Scope.Has.assume (has : scope.Has env) {fact} (holds : Cond.eval env fact = true) :
    (scope.assume fact).Has env := ⟨has.length, by simp [Scope.assume, holds, has.facts]⟩

theorem Registers.get_cons (key r value) (rest : Registers) :
    get r ((key, value) :: rest) = if r = key then value else get r rest := by
  simp only [get, List.valueAt_cons, cond_eq_ite, Nat.beq_eq, @eq_comm _ key]; split <;> rfl

theorem Registers.describe_map {β : Type} {items : List β} {entry : β → Nat × Sym} {registers : Nat → Value α}
    (each : ∀ item ∈ items, (entry item).2 ~ registers (entry item).1) :
    Describe arith arrays env (items.map entry) registers := by
  intro r
  induction items with
  | nil => trivial
  | cons item rest ih =>
    rw [List.map_cons, get_cons]; split
    · subst r; exact each item (by simp)
    · exact ih fun _ h => each _ (by simp [h])

theorem SymThread.Describes.write (describes : symbolic.Describes arith arrays env thread) {a value} (register)
    (new : a ~ value) : (symbolic.write register a).Describes arith arrays env (thread.write register value) :=
  ⟨congrArg (· + 1) describes.pc, describes.clock, fun r => by
    simp only [SymThread.write, Thread.write, Registers.get_cons]; split
    · exact new
    · exact describes.registers r⟩

theorem Cond.congruent_sound {bits a b} (holds : (congruent bits a b).eval env = true) :
    SameBits bits (b.eval env) (a.eval env) :=
  (Int.emod_eq_emod_iff_emod_sub_eq_zero.2 (by simpa [congruent] using holds)).symm

theorem Cond.allEqual_sound {as bs} (holds : (allEqual as bs).eval env = true) :
    as.map (Ix.eval env) = bs.map (Ix.eval env) := by
  fun_induction allEqual as bs <;> simp_all

theorem Cond.sameClock_sound {a b} (holds : (sameClock a b).eval env = true) :
    b.map (Ix.eval env) = a.map (Ix.eval env) := by
  unfold sameClock at holds; split at holds
  · subst a; rfl
  · simpa [Clock.map] using (allEqual_sound holds).symm

theorem Clock.tick_sound {clock : Clock Nat} {symbolic : Clock Ix} (same : clock.ints = symbolic.map (Ix.eval env))
    (sync) :
    (clock.after sync).ints = (symbolic.tick sync).map (Ix.eval env) := by
  have ticked (counts) (a : Ix) : (a.tick counts).eval env = a.eval env + if counts then 1 else 0 := by
    unfold Ix.tick; split <;> simp [Int.add_assoc]
  simp only [ints, map, mk.injEq] at same
  cases sync <;> simp [ints, map, after, tick, ticked, same]

theorem Cond.chooseClock_sound (condition : Cond) (a b) : (condition.chooseClock a b).map (Ix.eval env) =
    (if condition.eval env then a else b).map (Ix.eval env) := by
  simp only [chooseClock, Clock.map, apply_ite (Ix.eval env), eval_choose]; grind

theorem Form.fits_sound {form : Form} {a value claim} (describes : a ~ value) (fits : form.fits a = some claim)
    (holds : claim.eval env = true) : form.toSym ~ value := by
  cases form with
  | const n =>
    cases fits; split at holds
    · split at holds
      · subst n; exact describes
      · cases holds
    · cases holds
  | integer bits x =>
    cases fits
    cases h : a.toIx ⟨bits, true⟩ <;> rw [h] at holds
    · cases holds
    · exact (describes.toIx h).imp (Nat.le_refl _) (Cond.congruent_sound holds)
  | pointer region x =>
    cases fits; split at holds
    next h =>
      split at holds
      · subst region
        exact Exists.imp (fun _ h => ⟨h.1, h.2.trans (Cond.congruent_sound holds)⟩) (describes.toPointer h)
      · cases holds
    cases holds
  | condition c =>
    cases fits
    cases h : a.toTest.toCond <;> rw [h] at holds
    · cases holds
    · have := describes.toTest _ (Test.eval_toCond h)
      simp [Cond.iff] at holds; simp only [toSym, Sym.Describes, Test.eval, some_refines]; grind
  | scalar format array indices =>
    have term := describes.toTerm format
    simp only [Form.fits] at fits; split at fits
    next h =>
      obtain ⟨rfl, ⟨⟩⟩ := Option.ite_none_right_eq_some.1 fits
      simpa [toSym, Sym.Describes, h, Term.eval, Cond.allEqual_sound holds] using term
    cases fits

theorem Form.duties_sound {form : Form} {a value pc} (has : scope.Has env) (describes : a ~ value)
    (met : Met arith arrays (form.duties scope pc a)) : form.toSym ~ value := by
  unfold duties at met; split at met <;> simp at met
  · exact fits_sound describes ‹_› (met env has.facts)
  · exact (met env has.length has.facts).trans (describes.toTerm _)

theorem Point.duties_sound {point : Point} (has : scope.Has env)
    (describes : symbolic.Describes arith arrays env thread)
    (met : Met arith arrays (point.duties scope symbolic)) : point.toThread.Describes arith arrays env thread := by
  simp only [duties, met_append, met_unless, met_claim, met_flatMap, beq_iff_eq] at met
  exact ⟨describes.pc.trans met.1.1, describes.clock.trans (Cond.sameClock_sound (met.1.2 env has.facts)),
    Registers.describe_map fun entry member => Form.duties_sound has (describes.registers _) (met.2 entry member)⟩

theorem Form.describes_subst (form : Form) (values) (value : Value α) :
    (form.subst values).toSym ~ value ↔ form.toSym.Describes arith arrays (values.map (Ix.eval env)) value := by
  cases form <;> simp [subst, toSym, Sym.Describes, Test.eval, Term.eval, Function.comp_def]

theorem Point.describes_subst (point : Point) (values) :
    (point.subst values).toThread.Describes arith arrays env thread ↔
      point.toThread.Describes arith arrays (values.map (Ix.eval env)) thread := by
  have registers (r value) : (point.subst values).toThread.registers.get r ~ value ↔
      (point.toThread.registers.get r).Describes arith arrays (values.map (Ix.eval env)) value := by
    simp only [subst, toThread]
    induction point.registers with
    | nil => rfl
    | cons entry rest ih =>
      simp only [List.map_cons, Registers.get_cons]; split
      · exact Form.describes_subst ..
      · exact ih
  constructor <;> intro ⟨pc, clock, each⟩ <;>
    refine ⟨pc, by simpa [subst, toThread, Clock.map] using clock, fun r => ?_⟩
  · exact (registers ..).1 (each r)
  · exact (registers ..).2 (each r)

theorem mergeRegisters_sound {test : Test} {yes no : Registers} {registers : Nat → Value α} (live) (side : Bool)
    (settled : test.eval arith arrays env ⊑ some side)
    (describes : Registers.Describe arith arrays env (if side then yes else no) registers) :
    Registers.Describe arith arrays env (mergeRegisters test yes no live) registers := by
  refine Registers.describe_map fun r _ => ?_
  have known := describes r
  dsimp only; split
  next same => cases side <;> simpa [same] using known
  constructor <;> intro h <;> cases settled _ h <;> exact known

end Kernlark
