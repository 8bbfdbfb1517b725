import Kernlark.Check.Duty
import Kernlark.Check.Segments.Bitwise
import Kernlark.Check.Segments.Exchange
import Kernlark.Trusted.Machine

/-!
# Following instructions

One symbolic thread stands for all the threads of a launch.
-/
namespace Kernlark

/-- A launch, the sizes of the host's buffers, and the format of each region's cells. -/
structure Setting where
  launch : Launch
  buffers : List Nat
  format : Region → Format

structure Scope where
  variables : Nat
  facts : List Cond

def Scope.assume (scope : Scope) (fact : Cond) : Scope := ⟨scope.variables, fact :: scope.facts⟩

/-- The scope of a loop's body. -/
def Scope.enter (scope : Scope) (count : Ix) : Scope :=
  ⟨scope.variables + 1,
    .inRange (.var scope.variables) (count.outer scope.variables) :: scope.facts.map (Cond.outer scope.variables)⟩

structure SymThread where
  pc : Nat
  clock : Clock Ix
  registers : Registers

def Point.toThread (point : Point) : SymThread :=
  ⟨point.pc, point.clock, point.registers.map fun (key, form) => (key, form.toSym)⟩

def SymThread.write (thread : SymThread) (register : Nat) (value : Sym) : SymThread :=
  ⟨thread.pc + 1, thread.clock, (register, value) :: thread.registers⟩

def Cond.iff (p q : Cond) : Cond := or (and p q) (and (not p) (not q))

def Cond.congruent (bits : Nat) (a b : Ix) : Cond := eq (.mod (.sub a b) (2 ^ bits)) (.num 0)

def Cond.allEqual : List Ix → List Ix → Cond
  | [], [] => always
  | a :: as, b :: bs => and (eq a b) (allEqual as bs)
  | _, _ => never

def Cond.sameClock (a b : Clock Ix) : Cond :=
  if a = b then always else allEqual [a.phase, a.epoch, a.turn] [b.phase, b.epoch, b.turn]

/-- `a + 1` if `counts`, in the form that the search would write. -/
def Ix.tick (counts : Bool) (a : Ix) : Ix :=
  match counts, a with
  | false, _ => a
  | true, num n => num (n + 1)
  | true, add b (num n) => add b (num (n + 1))
  | true, _ => add a (num 1)

def Clock.tick (clock : Clock Ix) (sync : Sync) : Clock Ix :=
  ⟨clock.phase.tick (sync == .block), clock.epoch.tick (sync == .warp), clock.turn.tick true⟩

/-- The condition for `value` to have the form, or `none` if it takes an equation. -/
def Form.fits (value : Sym) : Form → Option Cond
  | const n => some (match value with | .const m => if m = n then .always else .never | _ => .never)
  | integer bits x => some (((value.toIx ⟨bits, true⟩).map (.congruent bits x)).getD .never)
  | pointer region x =>
    some <| match value.toPointer with
      | some (own, y) => if own = region then .congruent region.space.pointerBits x y else .never
      | none => .never
  | condition c => some ((value.toTest.toCond.map c.iff).getD .never)
  | scalar format array indices =>
    match value.toTerm format with
    | .read own others => if own = array then some (.allEqual indices others) else none
    | _ => none

def Form.duties (scope : Scope) (pc : Nat) (value : Sym) (form : Form) : List Duty :=
  match form.fits value, form with
  | some claim, _ => Duty.claim .closedForm [pc] scope.facts claim
  | none, scalar format array indices =>
    [.equation [pc] ⟨scope.variables, scope.facts, .read array indices, value.toTerm format⟩]
  | none, _ => Duty.unless .plan [pc] false

def Point.duties (scope : Scope) (thread : SymThread) (point : Point) : List Duty :=
  Duty.unless .plan [thread.pc] (thread.pc == point.pc) ++
    Duty.claim .closedForm [thread.pc] scope.facts (.sameClock point.clock thread.clock) ++
    point.registers.flatMap fun (key, form) => form.duties scope thread.pc (thread.registers.get key)

abbrev Progress := SymThread × List Duty

def SymThread.stuck (thread : SymThread) : Progress := (thread, Duty.unless .plan [thread.pc] false)

variable (setting : Setting) (scope : Scope)

def SymThread.value (thread : SymThread) : Operand → Sym := Operand.symbolic setting.launch thread.registers

/-- `code` is the program from the thread's instruction on, which spares a search for each one. -/
def runAssignments : (count : Nat) → (code : List Instruction) → SymThread → Progress
  | 0, _, thread => (thread, [])
  | count + 1, .assign register operation :: code, thread =>
    let (value, needs) := operation.symbolic (thread.value setting)
    let (final, duties) := runAssignments count code (thread.write register value)
    (final, Duty.claim .range [thread.pc] scope.facts needs ++ duties)
  | _, _, thread => thread.stuck

/-- The condition for the predicate `p` to be `truth`. -/
def Sym.is (truth : Bool) : Sym → Cond
  | const n => if (n != 0) = truth then .always else .never
  | p => (p.toTest.toCond.map fun c => if truth then c else .not c).getD .never

def runJump (taken : Bool) (thread : SymThread) : Progress :=
  match setting.launch.code.entry thread.pc with
  | some (.branch p sense target) =>
    ({ thread with pc := if taken then target else thread.pc + 1 },
      Duty.claim .branch [thread.pc] scope.facts ((thread.value setting p).is (sense == taken)))
  | _ => thread.stuck

def runBitwise (left right : Nat) (thread : SymThread) : Progress :=
  match setting.launch.code.entry thread.pc with
  | some (.assign register (.integer op type resultBits a b)) =>
    let (value, needs) := op.bitwise type.bits left right (thread.value setting a) (thread.value setting b)
    (thread.write register value,
      Duty.unless .plan [thread.pc] (type.bits == resultBits) ++ Duty.claim .range [thread.pc] scope.facts needs)
  | _ => thread.stuck

/-- The address is that of a whole `cell` of `region`, inside it and aligned. -/
def Address.duties (address : Address) (thread : SymThread) (region : Region) (cell : Ix) : List Duty :=
  let about := [thread.pc]
  match (thread.value setting address.base).toPointer with
  | some (own, offset) =>
    Duty.unless .plan about
        (own == region && region.space == address.space && address.size == (setting.format region).bytes) ++
      Duty.claim .bounds about scope.facts
        (.inRange cell (.num (setting.launch.sizeOf setting.buffers region / address.size))) ++
      Duty.claim .alignment about scope.facts
        (if address.alignment = address.size then .always
          else .eq (.mod (.mul cell address.size) address.alignment) (.num 0)) ++
      Duty.claim .address about scope.facts
        (.eq (.mod (.add offset (.num address.displacement)) (2 ^ region.space.pointerBits)) (.mul cell address.size))
  | none => Duty.unless .plan about false

/-- The equation of the array that holds a wait's offers. -/
def offerDuties (pc array : Nat) : List Term → List Duty
  | [] => []
  | [only] => [.equation [pc] ⟨scope.variables, scope.facts, .read array (Ix.vars 0 scope.variables), only⟩]
  | terms =>
    let ⟨variables, facts⟩ := scope.enter (.num terms.length)
    [.equation [pc] ⟨variables, facts, .read array (Ix.vars 0 variables), .bySlot scope.variables 0 terms⟩]

def Sym.isGroup (group : Ix) (a : Sym) : Cond :=
  ((a.toIx ⟨64, true⟩).map fun x => .and (.eq x group) (a.fits ⟨64, true⟩ x)).getD .never

def runEffect (thread : SymThread) (effect : Effect) : Progress :=
  match effect, setting.launch.code.entry thread.pc with
  | .load region cell readOnly source, some (.load register address own) =>
    (thread.write register (.scalar (setting.format region) (source.term cell)),
      Duty.unless .plan [thread.pc] (own == readOnly) ++ address.duties setting scope thread region cell)
  | .store region cell array, some (.store address a) =>
    ({ thread with pc := thread.pc + 1 },
      .equation [thread.pc] ⟨scope.variables, scope.facts, .read array (Ix.vars 0 scope.variables),
          (thread.value setting a).toTerm (setting.format region)⟩ ::
        address.duties setting scope thread region cell)
  | .atomic region cell array _, some (.atomic op rounding address a) =>
    ({ thread with pc := thread.pc + 1 },
      .equation [thread.pc] ⟨scope.variables, scope.facts, .read array (Ix.vars 0 scope.variables),
          (thread.value setting a).toTerm (setting.format region)⟩ ::
        (Duty.unless .plan [thread.pc] (op == setting.launch.reduction && rounding.format == setting.format region) ++
          address.duties setting scope thread region cell))
  | .wait sync array format slots, some (.wait own offers) =>
    ({ thread with pc := thread.pc + 1, clock := thread.clock.tick sync },
      Duty.unless .plan [thread.pc] (own == sync && offers.length == slots) ++
        offerDuties scope thread.pc array (offers.map fun offer => (thread.value setting offer).toTerm format))
  | .receive format lane (.num 0) source, some (.receive register own) =>
    (thread.write register (.scalar format (source.term lane)),
      Duty.claim .closedForm [thread.pc] scope.facts
        ((((thread.value setting own).toIx ⟨5, false⟩).map fun x => .eq (.mod x 32) lane).getD .never))
  | .receive format lane slot source, some (.take register pick) =>
    (thread.write register (.scalar format (source.term lane)),
      Duty.claim .closedForm [thread.pc] scope.facts (pick.is setting.launch (.num 0) lane slot))
  | .agree region cell, some (.agree address) =>
    ({ thread with pc := thread.pc + 1, clock := thread.clock.tick .shuffle },
      address.duties setting scope thread region cell)
  | .pend region cell extent group _, some (.pend address own) =>
    let bytes := (setting.format region).bytes
    ({ thread with pc := thread.pc + 1 },
      Duty.unless .plan [thread.pc] (address.size == extent * bytes) ++
        Duty.claim .closedForm [thread.pc] scope.facts ((thread.value setting own).isGroup group) ++
        { address with size := bytes, alignment := bytes }.duties setting scope thread region cell)
  | .land groups, some (.land own) =>
    ({ thread with pc := thread.pc + 1 },
      Duty.claim .closedForm [thread.pc] scope.facts ((thread.value setting own).isGroup groups))
  | _, _ => thread.stuck

def Contraction.execute (thread : SymThread) (c : Contraction) : Progress :=
  match setting.launch.code.entry thread.pc with
  | some (.contract register op source ⟨format, _, _⟩ start count picks) =>
    let inner := (scope.enter c.count).facts
    let body := Term.product (c.factors.map fun factor => factor.source.term factor.lane)
    (thread.write register (.scalar format (.fold op ((thread.value setting start).toTerm format) c.count body)),
      Duty.unless .plan [thread.pc] (source == c.format && picks.length == c.factors.length) ++
        Duty.claim .tripCount [thread.pc] scope.facts
          (.and (.eq (count.subst [setting.launch.ownLane]) c.count) (.le c.count (.num c.bound))) ++
        Duty.claim .closedForm [thread.pc] inner (.sameClock c.clock (thread.clock.map (Ix.outer scope.variables))) ++
        (picks.zip c.factors).flatMap fun (pick, factor) =>
          Duty.claim .closedForm [thread.pc] inner
            (pick.is setting.launch (.var scope.variables) factor.lane factor.slot))
  | _ => thread.stuck

def Quiet.execute (thread : SymThread) : Quiet → Progress
  | run count => runAssignments setting scope count (setting.launch.code.after thread.pc) thread
  | jump taken => runJump setting scope taken thread
  | bitwise left right => runBitwise setting scope left right thread
  | restate register form =>
    ({ thread with registers := (register, form.toSym) :: thread.registers },
      form.duties scope thread.pc (thread.registers.get register))
  | reclock clock =>
    ({ thread with clock }, Duty.claim .closedForm [thread.pc] scope.facts (.sameClock clock thread.clock))

def runQuietly (thread : SymThread) : List Quiet → Progress
  | [] => (thread, [])
  | step :: rest =>
    let (middle, early) := step.execute setting scope thread
    let (final, late) := runQuietly middle rest
    (final, early ++ late)

def Mark.execute (thread : SymThread) (mark : Mark) : Progress :=
  let (final, duties) := runEffect setting scope thread mark.effect
  (final, Duty.unless .plan [thread.pc] (mark.pc == thread.pc) ++
    Duty.claim .closedForm [thread.pc] scope.facts (.sameClock mark.clock thread.clock) ++ duties)

end Kernlark
