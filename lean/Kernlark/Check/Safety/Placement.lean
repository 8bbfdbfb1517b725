import Kernlark.Check.Safety.Readers
import Kernlark.Check.Segments.Execute

/-!
# Plain stores to rows that a table chooses

Each thread loads one entry of a table of distinct numbers, as with the slots of a cache, and stores only to the row
with that number. The number is variable 6. The launch loads nothing that it stores, and has no waits or atomics.
-/
namespace Kernlark

/-- The first `keys` cells of `array` hold distinct natural numbers below `count`. -/
structure Table where
  array : Nat
  keys : Nat
  count : Nat

/-- These are facts about data, so stage 3 must show them. -/
def Table.duties (table : Table) (about : List Nat) : List Duty :=
  let entry (position : Nat) := Term.read table.array [.var position]
  let isKey (position : Nat) := Cond.inRange (.var position) (.num table.keys)
  let zero := Term.ofIndex (.num 0)
  [.equation about ⟨1, [isKey 0], zero,
      .select .lt (.unary .whole (entry 0)) (.ofIndex (.num table.count)) zero .undefined⟩,
    .equation about ⟨2, [.lt (.var 0) (.var 1), isKey 1, isKey 0], zero,
      .select .eq (entry 0) (entry 1) .undefined zero⟩]

/-- The sum of `body` over the keys whose entry is `row`. The cell is variable 0, and the key variable 1. -/
def Table.sum (table : Table) (row : Ix) (body : Term) : Term :=
  .fold .add (.ofIndex (.num 0)) (.num table.keys)
    (.select .eq (.ofIndex (row.outer 1)) (.read table.array [.var 1]) body (.ofIndex (.num 0)))

/-- A buffer that the launch stores to. `row` sees the cell, and `source` the cell and the key of its row. -/
structure Rows where
  buffer : Nat
  array : Nat
  row : Ix
  source : Source

/-- In the form of `index_copy`'s specification, which leaves a row with several keys undefined. -/
def Rows.term (rows : Rows) (table : Table) (old : Nat) : Term :=
  let count := table.sum rows.row (.ofIndex (.num 1))
  .select .eq count (.ofIndex (.num 0)) (.read old [.var 0]) <|
    .select .eq count (.ofIndex (.num 1)) (table.sum rows.row (rows.source.term (.var 0))) .undefined

/-- An `active` thread goes through `before`, has the table's entry at `key` in `register`, and goes through `after`.
The others go through `idle`. -/
structure Placement where
  table : Table
  key : Ix
  register : Nat
  format : Format
  active : Cond
  (before after idle : Segment)
  buffers : List Rows

namespace Placement
variable (placement : Placement) (contents : Nat → Content)

def ownKey : Ix := placement.key.outer 6

def keyOf (access : Instance) : Ix := placement.ownKey.subst access.thread

def rowsOf (buffer : Nat) : Option Rows := placement.buffers.find? (·.buffer == buffer)

def outline : Outline :=
  .seq (.when placement.active (.seq (placement.before.outline 7) (placement.after.outline 7)))
    (.when placement.active.not (placement.idle.outline 7))

/-- The thread, once its register is known to hold variable 6. -/
def knowing (thread : SymThread) : SymThread :=
  { thread with registers := (placement.register, .integer (8 * placement.format.bytes) (.var 6)) :: thread.registers }

/-- Those of stage 1. -/
def followDuties (setting : Setting) (scope : Scope) (start : SymThread) : List Duty :=
  let (busy, resting) := (scope.assume placement.active, scope.assume placement.active.not)
  let (middle, early) := placement.before.execute setting busy start
  let (final, late) := placement.after.execute setting busy (placement.knowing middle)
  let (other, idle) := placement.idle.execute setting resting start
  let exits (scope : Scope) (thread : SymThread) :=
    Duty.claim .plan [thread.pc] scope.facts (.le (.num setting.launch.code.length) (.num thread.pc))
  Duty.unless .plan [middle.pc] (placement.format.integer.isSome && 0 < placement.table.count &&
      2 * placement.table.count ≤ 2 ^ (8 * placement.format.bytes)) ++
    Duty.claim .bounds [middle.pc] busy.facts (.inRange placement.ownKey (.num placement.table.keys)) ++
    (Form.scalar placement.format placement.table.array [placement.ownKey]).duties busy middle.pc
      (middle.registers.get placement.register) ++
    early ++ late ++ exits busy final ++ idle ++ exits resting other

def siteDuties (site : Site) : List Duty :=
  let about := [site.mark.pc]
  match site.mark.effect with
  | .load ⟨.global, buffer⟩ cell _ (.initial array) =>
    Duty.unless .plan about ((contents buffer).array == array && (placement.rowsOf buffer).isNone) ++
      Duty.claim .initialized about site.facts ((contents buffer).initialized.subst [cell])
  | .store ⟨.global, buffer⟩ cell _ =>
    match placement.rowsOf buffer with
    | some rows =>
      Duty.claim .race about site.facts
        (.and (.inRange placement.ownKey (.num placement.table.keys)) (.eq (rows.row.subst [cell]) (.var 6)))
    | none => Duty.unless .plan about false
  | _ => Duty.unless .plan about false

/-- For one key, no cell is stored twice. -/
def pairDuties (a b : Writer) : List Duty :=
  let x := a.site.fresh a.cell 0
  let y := b.site.fresh b.cell a.site.variables
  bif a.region == b.region && !a.cell.surelyDiffers b.cell then
    Duty.claim .race [a.site.mark.pc, b.site.mark.pc]
      (.eq x.cell y.cell :: .eq (placement.keyOf x) (placement.keyOf y) :: (x.facts ++ y.facts))
      (.and (x.sameThread y) (.eq x.time y.time))
  else []

/-- The access is to the cell in variable 0, by a thread with the key in variable 1. -/
def hits (access : Instance) : List Cond :=
  .eq access.cell (.var 0) :: .eq (placement.keyOf access) (.var 1) :: access.facts

/-- `writers` are the stores to one buffer, whose content was `old`. -/
def sourceDuties (old : Nat) (writers : List Writer) (facts : List Cond) : Source → List Duty
  | .ite condition yes no =>
    sourceDuties old writers (condition.outer 2 :: facts) yes ++
      sourceDuties old writers (.not (condition.outer 2) :: facts) no
  | .initial array =>
    Duty.unless .plan [] (array == old) ++ writers.flatMap fun writer =>
      Duty.claim .overwritten [] (placement.hits (writer.site.fresh writer.cell 2) ++ facts) .never
  | .stored array values =>
    match writers.find? fun writer => writer.array == array && writer.site.variables == values.length with
    | some writer => Duty.claim .source [] facts (.all (placement.hits (writer.site.instantiate writer.cell values)))
    | none => Duty.unless .plan [] false
  | .absent | .combined .. => Duty.unless .plan [] false

/-- `present` says that variable 0 is an initialised cell of the buffer. -/
def rowsDuties (writers : List Writer) (present : Cond) (rows : Rows) : List Duty :=
  let old := (contents rows.buffer).array
  .equation [] ⟨1, [present], .read rows.array [.var 0], rows.term placement.table old⟩ ::
    placement.sourceDuties old (writers.filter (·.region == ⟨.global, rows.buffer⟩))
      [.inRange (.var 1) (.num placement.table.keys), present] rows.source

/-- The cells that were initialised stay so, and no others count. -/
def contentsAfter (buffer : Nat) : Content :=
  { contents buffer with array := ((placement.rowsOf buffer).map (·.array)).getD (contents buffer).array }

end Placement
end Kernlark
