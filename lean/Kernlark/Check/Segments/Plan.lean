import Kernlark.Check.Segments.Symbolic
import Kernlark.Logic.Follows

/-!
# Plans

The structure that the search finds in a flat program: its sequences, branches and loops, a closed
form for each register where they join, and the cell and source of each access.
-/
namespace Kernlark

/-- A closed form for a register. -/
inductive Form
  | const (n : Nat)
  | integer (bits : Nat) (value : Ix)
  | pointer (region : Region) (offset : Ix)
  | condition (condition : Cond)
  /-- Names a scalar as a cell of an array, which gives that array an equation. -/
  | scalar (format : Format) (array : Nat) (indices : List Ix)

def Form.subst (values : List Ix) : Form → Form
  | const n => const n
  | integer bits value => integer bits (value.subst values)
  | pointer region offset => pointer region (offset.subst values)
  | condition c => condition (c.subst values)
  | scalar format array indices => scalar format array (indices.map (Ix.subst values))

def Form.toSym : Form → Sym
  | const n => .const n
  | integer bits value => .integer bits value
  | pointer region offset => .pointer region offset
  | condition c => .test (.index c)
  | scalar format array indices => .scalar format (.read array indices)

/-- All that is known of a thread at some instruction. -/
structure Point where
  pc : Nat
  clock : Clock Ix
  registers : List (Nat × Form)

def Point.subst (values : List Ix) (point : Point) : Point :=
  ⟨point.pc, point.clock.map (Ix.subst values), point.registers.map fun (key, form) => (key, form.subst values)⟩

/-- Where the value of a cell comes from. -/
inductive Source
  /-- No store of this launch: the cell is as `array` had it at the start. -/
  | initial (array : Nat)
  /-- The store whose values are `array`, at the given values of its variables. -/
  | stored (array : Nat) (variables : List Ix)
  | ite (condition : Cond) (yes no : Source)
  /-- A lane that offers nothing. No load has this source. -/
  | absent
  /-- `base` with the atomics since combined into it, which gives `array` an equation. -/
  | combined (array : Nat) (indices : List Ix) (base : Source)

def Source.term (cell : Ix) : Source → Term
  | initial array => .read array [cell]
  | stored array variables | combined array variables _ => .read array variables
  | ite condition yes no => .ite condition (yes.term cell) (no.term cell)
  | absent => .undefined

/-- A wait for copies: its number among the sites that land them, and the values of its variables. -/
structure Landed where
  site : Nat
  variables : List Ix

inductive Effect
  | load (region : Region) (cell : Ix) (readOnly : Bool) (source : Source)
  | store (region : Region) (cell : Ix) (array : Nat)
  /-- `array` holds the operands. The source shows that the cell is initialised. -/
  | atomic (region : Region) (cell : Ix) (array : Nat) (source : Source)
  /-- `array` holds the offers. Its last index is the slot, if there are several. -/
  | wait (sync : Sync) (array : Nat) (format : Format) (slots : Nat)
  /-- The source names a wait by its array, as it would a store. -/
  | receive (format : Format) (lane slot : Ix) (source : Source)
  | agree (region : Region) (cell : Ix)
  /-- A copy of `extent` cells. An access that comes after it also comes after one of the `landings`. -/
  | pend (region : Region) (cell : Ix) (extent : Nat) (group : Ix) (landings : List Landed)
  | land (groups : Ix)

def slotIndex {β : Type} (slots : Nat) (slot : β) : List β := if slots = 1 then [] else [slot]

/-- `palette`, a function of a cell, is `colour` at every cell that a mark accesses. So marks in different
colours of one palette never meet, which takes a goal for each and none for each pair. -/
inductive Dye
  | plain
  | of (palette : Ix) (colour : Nat)

/-- An instruction that other threads can notice. -/
structure Mark where
  pc : Nat
  clock : Clock Ix
  effect : Effect
  dye : Dye

/-- Steps that no other thread can notice. -/
inductive Quiet
  /-- `count` assignments in a row. -/
  | run (count : Nat)
  /-- A branch whose direction follows from the facts. -/
  | jump (taken : Bool)
  | restate (register : Nat) (form : Form)
  | reclock (clock : Clock Ix)
  /-- An `and`, `or` or `xor` of two indices, whose bits lie within these masks. -/
  | bitwise (left right : Nat)

/-- The paths through some branches on data. Each ends by storing the same cell, or by leaving it. -/
inductive Arms
  | quiet (step : Quiet) (rest : Arms)
  | load (mark : Mark) (rest : Arms)
  | fork (taken fallen : Arms) (live : List Nat)
  | store (after : List Quiet)
  | keep (after : List Quiet)

/-- The one store that such paths count as. If some leave the cell, `old` is the source of what it holds. -/
structure Target where
  pc : Nat
  clock : Clock Ix
  region : Region
  cell : Ix
  array : Nat
  old : Option Source

/-- A register that holds data, a natural number below `count`, is to be used as an index. -/
structure Lookup where
  register : Nat
  format : Format
  array : Nat
  indices : List Ix
  count : Nat
  /-- The thread before and after. Neither depends on the number. -/
  (head exit : Point)
  /-- The scalars that do. -/
  picked : List (Nat × Format)

/-- An offer that a contraction reads. It sees the position as one more variable. -/
structure Factor where
  (lane slot : Ix)
  source : Source

/-- A contraction of `count` terms, which is at most `bound`. Its clock sees the position too. -/
structure Contraction where
  pc : Nat
  clock : Clock Ix
  format : Format
  count : Ix
  bound : Nat
  factors : List Factor

def Contraction.mark (contraction : Contraction) (factor : Factor) : Mark :=
  ⟨contraction.pc, contraction.clock, .receive contraction.format factor.lane factor.slot factor.source, .plain⟩

inductive Segment
  | skip
  | seq (first second : Segment)
  | quiet (step : Quiet)
  | mark (mark : Mark)
  /-- Follows two cases up to the same instruction, and keeps the `live` registers. -/
  | split (condition : Cond) (yes no : Segment) (live : List Nat)
  /-- A branch on data. Its arms may load, but not store or wait. -/
  | fork (taken fallen : Segment) (live : List Nat)
  | update (target : Target) (arms : Arms)
  /-- For `i < count`, `body` leads from `head(i)` to `latch(i)`. Unless that was the last turn,
  `back` leads on to `head(i + 1)`. There are at least one and at most `bound` turns. -/
  | loop (count : Ix) (bound : Nat) (head latch : Point) (body back : Segment)
  /-- `body` sees the number as one more variable. It may load, but not store or wait. -/
  | lookup (lookup : Lookup) (body : Segment)
  /-- A lookup that ends in an atomic, whose cell may depend on the number. -/
  | scatter (lookup : Lookup) (body : Segment) (atomic : Mark)
  | contract (contraction : Contraction)

def Segment.block : List Segment → Segment
  | [] => skip
  | first :: rest => seq first (block rest)

def Mark.isLoad : Mark → Bool
  | ⟨_, _, .load .., _⟩ => true
  | _ => false

def Segment.onlyLoads : Segment → Bool
  | seq a b | split _ a b _ | fork a b _ | loop _ _ _ _ a b => a.onlyLoads && b.onlyLoads
  | lookup _ body => body.onlyLoads
  | mark m => m.isLoad
  | update .. | scatter .. | contract _ => false
  | _ => true

/-- A segment's marks and how often they happen, without the rest. -/
inductive Outline
  | empty
  | mark (mark : Mark)
  | seq (first second : Outline)
  | when (condition : Cond) (body : Outline)
  | repeated (count : Ix) (bound : Nat) (body : Outline)

/-- `a`, made blind to the variables that a loop adds after the first `variables`. -/
def Ix.outer (variables : Nat) (a : Ix) : Ix := a.subst (Ix.vars 0 variables)

def Cond.outer (variables : Nat) (c : Cond) : Cond := c.subst (Ix.vars 0 variables)

def Cond.anotherTurn (variables : Nat) (count : Ix) : Cond :=
  .lt (.add (.var variables) (.num 1)) (count.outer variables)

def Arms.outline : Arms → Outline
  | quiet _ rest => rest.outline
  | load m rest => .seq (if m.isLoad then .mark m else .empty) rest.outline
  | fork a b _ => .seq a.outline b.outline
  | store _ | keep _ => .empty

def Target.outline (target : Target) : Outline :=
  let mark (effect : Effect) := Outline.mark ⟨target.pc, target.clock, effect, .plain⟩
  .seq (target.old.elim .empty fun source => mark (.load target.region target.cell false source))
    (mark (.store target.region target.cell target.array))

def Outline.marks : List Mark → Outline
  | [] => empty
  | first :: rest => seq (mark first) (marks rest)

def Segment.outline (variables : Nat) : Segment → Outline
  | seq a b | fork a b _ => .seq (a.outline variables) (b.outline variables)
  | mark m => .mark m
  | update target arms => .seq arms.outline target.outline
  | split c yes no _ => .seq (.when c (yes.outline variables)) (.when c.not (no.outline variables))
  | loop count bound _ _ body back =>
    .repeated count bound <|
      .seq (body.outline (variables + 1)) (.when (.anotherTurn variables count) (back.outline (variables + 1)))
  -- The loads for every number count as made, and the thread leaves out all but its own.
  | lookup { count, .. } body => .repeated (.num count) count (body.outline (variables + 1))
  -- The atomics for the other numbers add nothing.
  | scatter { count, .. } body m => .repeated (.num count) count (.seq (body.outline (variables + 1)) (.mark m))
  | contract c => .repeated c.count c.bound (.marks (c.factors.map c.mark))
  | _ => .empty

end Kernlark
