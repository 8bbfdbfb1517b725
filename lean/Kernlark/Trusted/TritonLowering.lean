import Kernlark.Trusted.Triton

/-!
# The meaning of Triton's IR

A program means the code that `Program.lower` gives, run by one wide block. A tensor has a register for each of
its views, and each statement keeps this true: in every lane, the register holds the element that the view
names. Element `e` is stored, and offered to other lanes, by lane `e`.
-/
namespace Kernlark.Triton

/-- Element `e` in lane `e`, and again in every lane with the same low bits. -/
def Shape.view (shape : Shape) : View := (List.range shape.sum).reverse.map .lane

/-- The bits of each coordinate. -/
def View.axes (view : View) : Shape → List View
  | [] => []
  | bits :: shape => view.take bits :: axes (view.drop bits) shape

def Rearrangement.source (view : View) : Rearrangement → View
  | broadcast source result => (List.zipWith List.take source (view.axes result)).flatten
  | transpose result order =>
    (List.range order.length).flatMap fun axis => (view.axes result).getD (order.idxOf axis) []
  | half second => view ++ [.fixed second]

/-- Runs of neighbouring bits, the highest first, each with its lowest bit and its length. -/
def View.runs : View → List (Bit × Nat)
  | [] => []
  | bit :: rest =>
    match runs rest with
    | (.lane low, length) :: more =>
      if bit = .lane (low + length) then (.lane low, length + 1) :: more
      else (bit, 1) :: (.lane low, length) :: more
    | more => (bit, 1) :: more

/-- The element's number, given the lane's as variable 0. -/
def View.index (view : View) : Ix :=
  view.runs.foldl (init := .num 0) fun high (low, length) =>
    .add (.mul high (2 ^ length)) <| match low with
      | .lane position => .mod (.div (.var 0) (2 ^ position)) (2 ^ length)
      | .fixed value => .num value.toNat

/-- The element whose number has the bits `high`, then `k` in `bits` bits, and then `low`. -/
def between (high : View) (k : Ix) (bits : Nat) (low : View) (slot : Nat := 0) : Pick :=
  ⟨.add (.mul (.add (.mul high.index (2 ^ bits)) k) (2 ^ low.length)) low.index, .num slot⟩

/-- An instruction, or a jump by a distance from the next instruction. -/
inductive Piece
  | plain (instruction : Instruction)
  | jump (p : Operand) (sense : Bool) (distance : Int)

/-- Each piece comes with its line of TTIR, which only reports use. -/
abbrev Code := List (Nat × Piece)

def plain (instructions : List Instruction) : Code := instructions.map (0, .plain ·)

def jump (p : Operand) (sense : Bool) (distance : Int) : Code := [(0, .jump p sense distance)]

def provided (p : Operand) (code : Code) (sense := true) : Code :=
  match p, sense with
  | .immediate 1, true => code
  | _, _ => jump p (!sense) code.length ++ code

/-- Nothing writes register 0, so it is undefined. Register 1 is scratch, and 2 holds what is being loaded. -/
structure Layout where
  laneBits : Nat
  /-- Each tensor's first register, and its views. -/
  tensors : List (Nat × List View)

/-- `List.drop`, in a form that lets Lean's kernel share its work among look-ups. -/
def after {β : Type} (list : List β) : Nat → List β
  | 0 => list
  | count + 1 => (after list count).tail

def allot (next : Nat) : List (List View) → List (Nat × List View)
  | [] => []
  | views :: rest => (next, views) :: allot (next + views.length) rest

def fault : Code := plain [.load 1 ⟨.global, .register 0, 0, 1, 1, 0⟩ false]

/-- A number for the shape, from 2 up. Tensors of one shape count as dealt to threads alike. -/
def Shape.tile (shape : Shape) : Nat := shape.foldl (· * 64 + · + 1) 2

def rename (f : Operand → Operand) : Operation → Operation
  | .move a => .move (f a)
  | .integer op type bits a b => .integer op type bits (f a) (f b)
  | .compareIntegers comparison negate type a b => .compareIntegers comparison negate type (f a) (f b)
  | .compareFloats comparison negate format a b => .compareFloats comparison negate format (f a) (f b)
  | .logic op p q => .logic op (f p) (f q)
  | .select p yes no => .select (f p) (f yes) (f no)
  | .unary op source rounding a => .unary op source rounding (f a)
  | .binary op rounding a b => .binary op rounding (f a) (f b)
  | .fusedMultiplyAdd rounding a b c => .fusedMultiplyAdd rounding (f a) (f b) (f c)
  | .ofInteger type rounding a => .ofInteger type rounding (f a)

def elementNumber (register : Nat) (view : View) : List Instruction :=
  let set (target : Nat) (op : IntOp) (a b : Operand) := Instruction.assign target (.integer op ⟨32, false⟩ 32 a b)
  .assign register (.move (.immediate 0)) :: view.runs.flatMap fun (low, length) =>
    (match low with
      | .lane position =>
        [set 1 .div (.threadIdx .x) (.immediate (2 ^ position)), set 1 .rem (.register 1) (.immediate (2 ^ length))]
      | .fixed value => [.assign 1 (.move (.immediate value.toNat))]) ++
    [set register .mul (.register register) (.immediate (2 ^ length)),
      set register .add (.register register) (.register 1)]

namespace Layout
variable (layout : Layout)

def entry (tensor : Nat) : Nat × List View := (after layout.tensors tensor).headD (0, [])

def views (tensor : Nat) : List View := (layout.entry tensor).2

def operand (view : View) : Operand → Operand
  | .register tensor =>
    let (first, views) := layout.entry tensor
    .register ((views.idxOf? view).elim 0 (first + ·))
  | uniform => uniform

/-- Sets a tensor, given the code that sets one register to one view of it. -/
def define (tensor : Nat) (code : (register : Nat) → View → Code) : Code :=
  let (first, views) := layout.entry tensor
  (views.zipIdx first).flatMap fun (view, register) => code register view

/-- Every element is in some lane. -/
def covers (shape : Shape) (view : View) : Bool :=
  view.length == shape.sum && view.eraseDups.length == shape.sum &&
    view.all fun | .lane position => position < layout.laneBits | .fixed _ => false

def needingLanes (shape : Shape) (code : Code) : Code := if shape.sum ≤ layout.laneBits then code else fault

/-- A view other than the shape's own gets the tile number 1, which no store has. -/
def access (cells : Cells) (view : View) (instruction : Address → Instruction) : Code :=
  let tile := if view = cells.shape.view then cells.shape.tile else 1
  provided (layout.operand view cells.mask) <|
    plain [instruction ⟨.global, layout.operand view cells.pointers, 0, cells.size, cells.size, tile⟩]

/-- Lane `e` alone accesses element `e`. -/
def accessOnce (cells : Cells) (instruction : Address → Instruction) : Code :=
  let code := layout.access cells cells.shape.view instruction
  let test := Operation.compareIntegers .lt false ⟨32, false⟩ (.threadIdx .x) (.immediate (2 ^ cells.shape.sum))
  layout.needingLanes cells.shape <|
    if cells.shape.sum = layout.laneBits then code else plain [.assign 1 test] ++ provided (.register 1) code

def load (target : Nat) (cells : Cells) (other : Operand) (alone : Bool) : Code :=
  let start (register : Nat) (view : View) := plain [.assign register (.move (layout.operand view other))]
  if !alone && (layout.views target).any (layout.covers cells.shape) then
    layout.define target fun register view => start register view ++ layout.access cells view (.load register · false)
  else
    start 2 cells.shape.view ++ layout.accessOnce cells (.load 2 · false) ++ plain [.wait .shuffle [.register 2]] ++
      layout.define target fun register view => plain [.take register ⟨view.index, .num 0⟩]

/-- The source is put on offer, and `terms` gives each element of the target a count and the terms to combine. -/
def combine (target : Nat) (monoid : Monoid) (source : Operand) (shape : Shape) (terms : View → Ix × Pick) : Code :=
  layout.needingLanes shape <| plain [.wait .shuffle [layout.operand shape.view source]] ++
    layout.define target fun register view =>
      let (count, pick) := terms view
      plain [.contract register monoid.op monoid.rounding.format monoid.rounding (.immediate monoid.identity)
        count [pick]]

def reduce (target : Nat) (monoid : Monoid) (source : Operand) (shape : Shape) (axis : Nat) : Code :=
  let (outer, bits) := ((shape.take axis).sum, shape.getD axis 0)
  layout.combine target monoid source shape fun view =>
    (.num (2 ^ bits), between (view.take outer) (.var 1) bits (view.drop outer))

def scan (target : Nat) (monoid : Monoid) (source : Operand) (shape : Shape) (axis : Nat) (reverse : Bool) : Code :=
  let (outer, bits) := ((shape.take axis).sum, shape.getD axis 0)
  layout.combine target monoid source shape fun view =>
    let own := View.index ((view.drop outer).take bits)
    let pick (k : Ix) := between (view.take outer) k bits (view.drop (outer + bits))
    if reverse then (.sub (.num (2 ^ bits)) own, pick (.add own (.var 1))) else (.add own (.num 1), pick (.var 1))

def dot (target : Nat) (rounding : Rounding) (a b c : Operand) (batch rows inner columns : Nat) : Code :=
  let (left, right) : Shape × Shape := ([batch, rows, inner], [batch, inner, columns])
  layout.needingLanes left <| layout.needingLanes right <|
    plain [.wait .shuffle [layout.operand left.view a, layout.operand right.view b]] ++
    layout.define target fun register view =>
      plain [.contract register .add rounding.format rounding (layout.operand view c) (.num (2 ^ inner))
        [between (view.take (batch + rows)) (.var 1) inner [],
          between (view.take batch) (.var 1) inner (view.drop (batch + rows)) (slot := 1)]]

def forLoop (counter : Nat) (type : IntType) (start stop step : Operand) (body : Code) : Code :=
  let scalar := layout.operand []
  let set (operation : Operation) := layout.define counter fun register _ => plain [.assign register operation]
  let test := plain [.assign 1 (.compareIntegers .lt false type (scalar (.register counter)) (scalar stop))]
  let turn := body ++ set (.integer .add type type.bits (scalar (.register counter)) (scalar step)) ++ test
  set (.move (scalar start)) ++ test ++ provided (.register 1) (turn ++ jump (.register 1) true (-turn.length - 1))

end Layout

mutual
def Statement.lower (layout : Layout) : Statement → Code
  | .line number body => (lowerAll layout body).map fun (own, piece) => (if own = 0 then number else own, piece)
  | .pointwise target operation =>
    layout.define target fun register view => plain [.assign register (rename (layout.operand view) operation)]
  | .range target => layout.define target fun register view => plain (elementNumber register view)
  | .rearrange target source how =>
    layout.define target fun register view => plain [.assign register (.move (layout.operand (how.source view) source))]
  | .load target cells other alone => layout.load target cells other alone
  | .store cells value => layout.accessOnce cells (.store · (layout.operand cells.shape.view value))
  | .atomic cells op rounding value =>
    layout.accessOnce cells (.atomic op rounding · (layout.operand cells.shape.view value))
  | .reduce target monoid source shape axis => layout.reduce target monoid source shape axis
  | .scan target monoid source shape axis reverse => layout.scan target monoid source shape axis reverse
  | .dot target rounding a b c batch rows inner columns => layout.dot target rounding a b c batch rows inner columns
  | .barrier => plain [.wait .block []]
  | .promise p shape => layout.needingLanes shape (provided (layout.operand shape.view p) fault (sense := false))
  | .ifThen p yes no =>
    let no := lowerAll layout no
    let yes := lowerAll layout yes ++ jump (.immediate 1) true no.length
    jump (layout.operand [] p) false yes.length ++ yes ++ no
  | .forLoop counter type start stop step body => layout.forLoop counter type start stop step (lowerAll layout body)
  | .whileLoop before p after =>
    let after := lowerAll layout after
    let turn := lowerAll layout before ++ jump (layout.operand [] p) false (after.length + 1) ++ after
    turn ++ jump (.immediate 1) true (-turn.length - 1)

def lowerAll (layout : Layout) : List Statement → Code
  | [] => []
  | statement :: rest => statement.lower layout ++ lowerAll layout rest
end

def Program.code (program : Program) : Code := lowerAll ⟨program.laneBits, allot 3 program.views⟩ program.body

def Program.lower (program : Program) : List Instruction :=
  program.code.zipIdx.map fun
    | ((_, .plain instruction), _) => instruction
    | ((_, .jump p sense distance), pc) => .branch p sense (pc + 1 + distance : Int).toNat

-- A statement spells out its code, and has Lean's kernel confirm that it is the program's.
deriving instance DecidableEq for Axis, Operand, Connective, Rounding, Operation, Address, Pick, Instruction

end Kernlark.Triton
