import Kernlark.Check.Segments.Instruction

/-! # Stage 1: following a plan through the branches and loops of a flat program -/
namespace Kernlark
variable (setting : Setting) (scope : Scope)

def Cond.chooseClock (condition : Cond) (a b : Clock Ix) : Clock Ix :=
  let choose (x y : Ix) := if x = y then x else condition.choose x y
  ⟨choose a.phase b.phase, choose a.epoch b.epoch, choose a.turn b.turn⟩

/-- A register that both arms leave alone stays as it is, so that values do not double at each join. -/
def mergeRegisters (test : Test) (yes no : Registers) (live : List Nat) : Registers :=
  live.map fun key => (key, if yes.get key = no.get key then yes.get key else .choice test (yes.get key) (no.get key))

/-- The thread after a branch on data, whose arms end as `a` and `b`. -/
def SymThread.join (test : Test) (a b : SymThread) (live : List Nat) : Progress :=
  (⟨a.pc, a.clock, mergeRegisters test a.registers b.registers live⟩,
    Duty.unless .plan [a.pc] (a.pc == b.pc) ++ Duty.claim .closedForm [a.pc] scope.facts (.sameClock a.clock b.clock))

/-- Also gives the value that the target's cell is left with. -/
def Arms.execute (target : Target) (thread : SymThread) : Arms → SymThread × Sym × List Duty
  | quiet step rest =>
    let (middle, early) := step.execute setting scope thread
    let (final, stored, late) := rest.execute target middle
    (final, stored, early ++ late)
  | load mark rest =>
    let (middle, early) := mark.execute setting scope thread
    let (final, stored, late) := rest.execute target middle
    (final, stored, Duty.unless .plan [thread.pc] mark.isLoad ++ early ++ late)
  | fork taken fallen live =>
    match setting.launch.code.entry thread.pc with
    | some (.branch p sense pc) =>
      let test := (thread.value setting p).toTest.negateIf !sense
      let (a, storedA, takenDuties) := taken.execute target { thread with pc }
      let (b, storedB, fallenDuties) := fallen.execute target { thread with pc := thread.pc + 1 }
      let (final, duties) := a.join scope test b live
      (final, .choice test storedA storedB, duties ++ takenDuties ++ fallenDuties)
    | _ => (thread, .unknown, thread.stuck.2)
  | store after =>
    match setting.launch.code.entry thread.pc with
    | some (.store address a) =>
      let (final, late) := runQuietly setting scope { thread with pc := thread.pc + 1 } after
      (final, thread.value setting a,
        Duty.unless .plan [thread.pc]
            ((setting.launch.code.entry target.pc).map Instruction.tile == some address.tile) ++
          Duty.claim .closedForm [thread.pc] scope.facts (.sameClock target.clock thread.clock) ++
          address.duties setting scope thread target.region target.cell ++ late)
    | _ => (thread, .unknown, thread.stuck.2)
  | keep after =>
    match target.old with
    | some source =>
      let (final, late) := runQuietly setting scope thread after
      let format := setting.format target.region
      (final, .scalar format (source.term target.cell),
        Duty.unless .plan [thread.pc] (thread.pc < setting.launch.code.length) ++
          Duty.claim .closedForm [thread.pc] scope.facts (.sameClock target.clock thread.clock) ++
          Duty.claim .bounds [target.pc] scope.facts
            (.inRange (.mul target.cell format.bytes) (.num (setting.launch.sizeOf setting.buffers target.region))) ++
              late)
    | none => (thread, .unknown, thread.stuck.2)

/-- `body(position)`, as a sum with one term. `position` and `body` see the sum's variable. -/
def Term.gather (variables count : Nat) (position body : Term) : Term :=
  .fold .add (.ofIndex (.num 0)) (.num count)
    (.select .eq (.ofIndex (.var variables)) position body (.ofIndex (.num 0)))

/-- The thread as the body of a lookup finds it. -/
def Lookup.entry (lookup : Lookup) (variables : Nat) : SymThread :=
  let head := (lookup.head.subst (Ix.vars 0 variables)).toThread
  { head with registers := (lookup.register, .integer (8 * lookup.format.bytes) (.var variables)) :: head.registers }

def Lookup.result (lookup : Lookup) (variables : Nat) (last : SymThread) : SymThread :=
  let position := Term.read lookup.array (lookup.indices.map (Ix.outer variables))
  let picked := lookup.picked.map fun (key, format) =>
    (key, Sym.scalar format (.gather variables lookup.count position ((last.registers.get key).toTerm format)))
  { lookup.exit.toThread with registers := picked ++ lookup.exit.toThread.registers }

/-- That the number is in range is a fact about data, so stage 3 must show it. -/
def Lookup.duties (lookup : Lookup) (thread : SymThread) : List Duty :=
  let number := Term.unary .whole (.read lookup.array lookup.indices)
  .equation [thread.pc] ⟨scope.variables, scope.facts, .ofIndex (.num 0),
      .select .lt number (.ofIndex (.num lookup.count)) (.ofIndex (.num 0)) .undefined⟩ ::
    (Duty.unless .plan [thread.pc] (lookup.format.integer.isSome && 2 * lookup.count ≤ 2 ^ (8 * lookup.format.bytes)) ++
      (Form.scalar lookup.format lookup.array lookup.indices).duties scope thread.pc
        (thread.registers.get lookup.register) ++
      lookup.head.duties scope thread)

/-- The thread with `other` in a register, unless the last variable is the number. -/
def Lookup.guard (lookup : Lookup) (variables register : Nat) (other : Sym) (thread : SymThread) : SymThread :=
  let test :=
    Test.compare .eq (.ofIndex (.var variables)) (.read lookup.array (lookup.indices.map (Ix.outer variables)))
  { thread with registers := (register, .choice test (thread.registers.get register) other) :: thread.registers }

/-- Those of the atomic that ends a scatter. `last` is the thread just before it. -/
def Lookup.atomicDuties (lookup : Lookup) (last : SymThread) (mark : Mark) : List Duty :=
  let inner := scope.enter (.num lookup.count)
  match mark.effect, setting.launch.code.entry last.pc with
  | .atomic region _ _ _, some (.atomic _ _ _ (.register register)) =>
    let nothing := Sym.scalar (setting.format region) (.literal .f32 setting.launch.reduction.unitBits)
    (mark.execute setting inner (lookup.guard scope.variables register nothing last)).2
  | _, _ => last.stuck.2

/-- The thread is running, at the atomic's clock, when it leaves out the turns of the other numbers. -/
def Lookup.idleDuties (lookup : Lookup) (mark : Mark) (point : Point) : List Duty :=
  Duty.unless .plan [mark.pc] (point.pc < setting.launch.code.length) ++
    Duty.claim .closedForm [mark.pc] (scope.enter (.num lookup.count)).facts
      (.sameClock mark.clock (point.clock.map (Ix.outer scope.variables)))

def Segment.execute (scope : Scope) (thread : SymThread) : Segment → Progress
  | skip => (thread, [])
  | seq first second =>
    let (middle, early) := first.execute scope thread
    let (final, late) := second.execute scope middle
    (final, early ++ late)
  | quiet step => step.execute setting scope thread
  | mark m => m.execute setting scope thread
  | contract c => c.execute setting scope thread
  | update target arms =>
    let (final, stored, duties) := arms.execute setting scope target thread
    (final, .equation [target.pc] ⟨scope.variables, scope.facts, .read target.array (Ix.vars 0 scope.variables),
      stored.toTerm (setting.format target.region)⟩ :: duties)
  | split condition yes no live =>
    let (a, yesDuties) := yes.execute (scope.assume condition) thread
    let (b, noDuties) := no.execute (scope.assume condition.not) thread
    (⟨a.pc, condition.chooseClock a.clock b.clock, mergeRegisters (.index condition) a.registers b.registers live⟩,
      Duty.unless .plan [a.pc] (a.pc == b.pc) ++ yesDuties ++ noDuties)
  | fork taken fallen live =>
    match setting.launch.code.entry thread.pc with
    | some (.branch p sense target) =>
      let (a, takenDuties) := taken.execute scope { thread with pc := target }
      let (b, fallenDuties) := fallen.execute scope { thread with pc := thread.pc + 1 }
      let (final, duties) := a.join scope ((thread.value setting p).toTest.negateIf !sense) b live
      (final, Duty.unless .plan [thread.pc] (taken.onlyLoads && fallen.onlyLoads) ++
        duties ++ takenDuties ++ fallenDuties)
    | _ => thread.stuck
  | loop count bound head latch body back =>
    let turn (i : Ix) := Ix.vars 0 scope.variables ++ [i]
    let inner := scope.enter count
    let again := inner.assume (.anotherTurn scope.variables count)
    let (bodyEnd, bodyDuties) := body.execute inner head.toThread
    let (backEnd, backDuties) := back.execute again latch.toThread
    ((latch.subst (turn (.sub count (.num 1)))).toThread,
      Duty.claim .tripCount [head.pc] scope.facts (.and (.le (.num 1) count) (.le count (.num bound))) ++
        (head.subst (turn (.num 0))).duties scope thread ++
        bodyDuties ++ latch.duties inner bodyEnd ++
        backDuties ++ (head.subst (turn (.add (.var scope.variables) (.num 1)))).duties again backEnd)
  | lookup chosen body =>
    let inner := scope.enter (.num chosen.count)
    let (last, duties) := body.execute inner (chosen.entry scope.variables)
    (chosen.result scope.variables last,
      Duty.unless .plan [thread.pc] body.onlyLoads ++ chosen.duties scope thread ++ duties ++
        (chosen.exit.subst (Ix.vars 0 scope.variables)).duties inner last)
  | scatter chosen body m =>
    let inner := scope.enter (.num chosen.count)
    let (last, duties) := body.execute inner (chosen.entry scope.variables)
    let final := { last with pc := last.pc + 1 }
    (chosen.result scope.variables final,
      Duty.unless .plan [thread.pc] body.onlyLoads ++ chosen.duties scope thread ++ duties ++
        chosen.atomicDuties setting scope last m ++
        (chosen.exit.subst (Ix.vars 0 scope.variables)).duties inner final ++
        chosen.idleDuties setting scope m chosen.head ++ chosen.idleDuties setting scope m chosen.exit)

end Kernlark
