import Kernlark.Trusted.Index
import Kernlark.Trusted.Integer

/-!
# One thread

The instructions of a kernel, and what a thread asks of the machine next. Instructions are
modelled by operation and type: a PTX line such as `mad.lo` or a vector load becomes a few of these.
-/
namespace Kernlark

structure Dim3 where
  x : Nat
  y : Nat
  z : Nat
  deriving DecidableEq, Inhabited

inductive Axis | x | y | z

def Dim3.along (d : Dim3) : Axis → Nat
  | .x => d.x
  | .y => d.y
  | .z => d.z

inductive Operand
  | register (number : Nat)
  | immediate (bits : Nat)
  /-- The address of a shared or local array. -/
  | array (region : Region)
  | argument (number : Nat)
  | threadIdx (axis : Axis)
  | blockIdx (axis : Axis)
  | blockDim (axis : Axis)
  | gridDim (axis : Axis)

inductive Connective | and | or | xor

/-- What an instruction writes to its register, when that depends on registers alone. -/
inductive Operation
  | move (a : Operand)
  | integer (op : IntOp) (type : IntType) (resultBits : Nat) (a b : Operand)
  | compareIntegers (comparison : Comparison) (negate : Bool) (type : IntType) (a b : Operand)
  | compareFloats (comparison : Comparison) (negate : Bool) (format : Format) (a b : Operand)
  | logic (op : Connective) (p q : Operand)
  | select (p yes no : Operand)
  | unary (op : Unary) (source : Format) (rounding : Rounding) (a : Operand)
  | binary (op : Binary) (rounding : Rounding) (a b : Operand)
  | fusedMultiplyAdd (rounding : Rounding) (a b c : Operand)
  | ofInteger (type : IntType) (rounding : Rounding) (a : Operand)

/-- `size` bytes at `base + displacement`, which must be a multiple of `alignment`. -/
structure Address where
  space : Space
  base : Operand
  displacement : Nat
  size : Nat
  alignment : Nat
  /-- Zero if this very thread makes the access. Otherwise it is part of an access to a whole tile, whose
  cells go to threads in some way that the number stands for. See `Access.inTurn`. -/
  tile : Nat

/-- A value on offer: a lane of the warp, modulo its size, and a slot of that lane's offers.
Variable 0 is the thread's own lane, and variable 1 the position in a contraction. -/
structure Pick where
  lane : Ix
  slot : Ix

/-- What a thread waits for: `__syncthreads`, `__syncwarp`, or a shuffle. Masks name the whole warp. -/
inductive Sync | block | warp | shuffle
  deriving DecidableEq

inductive Instruction
  | assign (register : Nat) (operation : Operation)
  /-- `readOnly` marks `ld.global.nc`, whose cache does not see the launch's own stores. -/
  | load (register : Nat) (address : Address) (readOnly : Bool)
  | store (address : Address) (value : Operand)
  /-- Combines `value` into memory in one step. What was there before is not returned. -/
  | atomic (op : Binary) (rounding : Rounding) (address : Address) (value : Operand)
  /-- Jumps if `p` is `sense`. A thread exits by passing the last instruction. -/
  | branch (p : Operand) (sense : Bool) (target : Nat)
  /-- Waits, with values on offer to the other lanes of the warp. -/
  | wait (sync : Sync) (offers : List Operand)
  /-- The second half of a shuffle: what `lane` offered first at the last wait. -/
  | receive (register : Nat) (lane : Operand)
  | take (register : Nat) (pick : Pick)
  /-- Combines `count` products of offers into `start`: a cell of a matrix product, a reduction or a scan.
  The offers are in the format `source`, and `count` sees the thread's own lane. -/
  | contract (register : Nat) (op : Binary) (source : Format) (rounding : Rounding) (start : Operand)
    (count : Ix) (factors : List Pick)
  /-- Waits as a shuffle does. All the lanes must name the same address, as `wmma` asks. -/
  | agree (address : Address)
  /-- These bytes, which the thread has just stored, are those of an asynchronous copy in `group`. -/
  | pend (address : Address) (group : Operand)
  /-- The thread's copies in groups below this number are complete. -/
  | land (groups : Operand)

inductive Argument
  | bits (n : Nat)
  | pointer (buffer offset : Nat)

structure Launch where
  code : List Instruction
  grid : Dim3
  block : Dim3
  arguments : List Argument
  /-- The size in bytes of each shared array, the dynamic one included. -/
  shared : List Nat
  /-- The size in bytes of each local array. -/
  locals : List Nat
  /-- The block is one warp of any size, as the lanes of a Triton program are. -/
  wide : Bool

structure ThreadId where
  block : Dim3
  thread : Dim3
  deriving DecidableEq, Inhabited

def Launch.warpSize (launch : Launch) : Nat :=
  if launch.wide then launch.block.x * launch.block.y * launch.block.z else 32

/-- A thread's number in its block, with `x` counting fastest. -/
def Launch.position (launch : Launch) (id : ThreadId) : Nat :=
  id.thread.x + (id.thread.y + id.thread.z * launch.block.y) * launch.block.x

/-- How many waits a thread has arrived at: block barriers, warp barriers, and waits of any kind. -/
structure Clock (β : Type) where
  phase : β
  epoch : β
  turn : β
  deriving DecidableEq

def Clock.after (clock : Clock Nat) (sync : Sync) : Clock Nat where
  phase := clock.phase + if sync = .block then 1 else 0
  epoch := clock.epoch + if sync = .warp then 1 else 0
  turn := clock.turn + 1

structure Thread (α : Type) where
  pc : Nat
  registers : Nat → Value α
  clock : Clock Nat

def Thread.start {α : Type} : Thread α := ⟨0, fun _ => .undefined, ⟨0, 0, 0⟩⟩

variable {α : Type} (arith : Arithmetic α) (launch : Launch) (id : ThreadId)

def Operand.eval (registers : Nat → Value α) : Operand → Value α
  | register number => registers number
  | immediate bits => .bits bits
  | array region => .pointer region 0
  | argument number =>
    match launch.arguments[number]? with
    | some (.bits n) => .bits n
    | some (.pointer buffer offset) => .pointer ⟨.global, buffer⟩ offset
    | none => .undefined
  | threadIdx axis => .bits (id.thread.along axis)
  | blockIdx axis => .bits (id.block.along axis)
  | blockDim axis => .bits (launch.block.along axis)
  | gridDim axis => .bits (launch.grid.along axis)

/-- One known operand can settle a conjunction or a disjunction. -/
def Connective.apply : Connective → Option Bool → Option Bool → Option Bool
  | and, some false, _ | and, _, some false => false
  | or, some true, _ | or, _, some true => true
  | and, some true, some true => true
  | or, some false, some false => false
  | xor, some p, some q => p != q
  | _, _, _ => none

def Value.rounded (rounding : Rounding) (x : Option α) : Value α :=
  .ofScalar arith rounding.format (x.map (arith.round rounding))

def Value.combine (op : Binary) (rounding : Rounding) (a b : Value α) : Value α :=
  .rounded arith rounding (arith.apply₂ op (a.toScalar arith rounding.format) (b.toScalar arith rounding.format))

def Operation.eval (value : Operand → Value α) : Operation → Value α :=
  let scalar (format : Format) (a : Operand) := (value a).toScalar arith format
  let rounded := Value.rounded arith
  fun
  | move a => value a
  | integer op type resultBits a b => op.eval type resultBits (value a) (value b)
  | compareIntegers comparison negate type a b =>
    .ofTruth ((comparison.eval type (value a) (value b)).map (· != negate))
  | compareFloats comparison negate format a b =>
    .ofTruth ((arith.test comparison (scalar format a) (scalar format b)).map (· != negate))
  | logic op p q => .ofTruth (op.apply (value p).toTruth (value q).toTruth)
  | select p yes no =>
    match (value p).toTruth with
    | some true => value yes
    | some false => value no
    | none => .undefined
  | unary op source rounding a => rounded rounding (arith.apply₁ op (scalar source a))
  | binary op rounding a b => (value a).combine arith op rounding (value b)
  | fusedMultiplyAdd rounding a b c =>
    let product := arith.apply₂ .mul (scalar rounding.format a) (scalar rounding.format b)
    rounded rounding (arith.apply₂ .add product (scalar rounding.format c))
  | ofInteger type rounding a =>
    match value a with
    | .bits n => rounded rounding (arith.ofInt (type.read n))
    | _ => .undefined

/-- Bytes of an array that an instruction reads or writes. -/
structure Span where
  region : Region
  offset : Nat
  size : Nat
  alignment : Nat
  tile : Nat
  deriving DecidableEq

def Address.resolve (address : Address) : Value α → Option Span
  | .pointer region offset =>
    if region.space = address.space then
      some ⟨region, (offset + address.displacement) % 2 ^ region.space.pointerBits,
        address.size, address.alignment, address.tile⟩
    else none
  | _ => none

/-- What each lane of a warp offered at the last wait, by slot. -/
abbrev Offers (α : Type) := (lane slot : Nat) → Value α

def Pick.value (pick : Pick) (offers : Offers α) (k : Nat) : Value α :=
  let env : List Int := [(launch.position id % launch.warpSize : Nat), k]
  offers (pick.lane.eval env % launch.warpSize).toNat (pick.slot.eval env).toNat

def Arithmetic.product : List (Option α) → Option α
  | [] => none
  | [a] => a
  | a :: rest => arith.apply₂ .mul a (product rest)

def contraction (op : Binary) (source : Format) (rounding : Rounding) (start : Value α) (count : Ix)
    (factors : List (Nat → Value α)) : Value α :=
  let term (k : Nat) := arith.product (factors.map fun factor => (factor k).toScalar arith source)
  .rounded arith rounding <| (List.range (count.eval [(launch.position id % launch.warpSize : Nat)]).toNat).foldl
    (fun total k => arith.apply₂ op total (term k)) (start.toScalar arith rounding.format)

/-- A thread's next step. The machine knows instructions only through these. -/
inductive Action (α : Type)
  | exit
  /-- An access through something that is not a pointer into the instruction's state space. -/
  | wildAccess
  /-- The thread goes on as either one. They differ after a branch on an undefined predicate. -/
  | internal (next other : Thread α)
  | load (span : Span) (readOnly : Bool) (next : Value α → Thread α)
  | store (span : Span) (value : Value α) (next : Thread α)
  | atomic (span : Span) (update : Value α → Value α) (next : Thread α)
  | wait (sync : Sync) (offers : List (Value α)) (agreed : Option Span) (next : Thread α)
  | receive (next : Offers α → Thread α)
  | pend (span : Span) (group : Int) (next : Thread α)
  | land (groups : Int) (next : Thread α)

def Value.toGroup : Value α → Option Int
  | bits n => some (IntType.read ⟨64, true⟩ n)
  | _ => none

def Thread.write (thread : Thread α) (register : Nat) (value : Value α) : Thread α :=
  { thread with
    pc := thread.pc + 1
    registers := fun r => if r = register then value else thread.registers r }

def Thread.action (thread : Thread α) : Action α :=
  let value := Operand.eval launch id thread.registers
  let advanced := { thread with pc := thread.pc + 1 }
  match launch.code[thread.pc]? with
  | none => .exit
  | some (.assign register operation) =>
    let next := thread.write register (operation.eval arith value)
    .internal next next
  | some (.load register address readOnly) =>
    (address.resolve (value address.base)).elim .wildAccess (.load · readOnly (thread.write register))
  | some (.store address a) =>
    (address.resolve (value address.base)).elim .wildAccess (.store · (value a) advanced)
  | some (.atomic op rounding address a) =>
    (address.resolve (value address.base)).elim .wildAccess
      (.atomic · (·.combine arith op rounding (value a)) advanced)
  | some (.branch p sense target) =>
    let jumped := { thread with pc := target }
    match (value p).toTruth with
    | some truth => if truth = sense then .internal jumped jumped else .internal advanced advanced
    | none => .internal jumped advanced
  | some (.wait sync offers) =>
    .wait sync (offers.map value) none { advanced with clock := thread.clock.after sync }
  | some (.receive register lane) =>
    match value lane with
    | .bits n => .receive fun offers => thread.write register (offers (n % 32) 0)
    | _ => .internal (thread.write register .undefined) (thread.write register .undefined)
  | some (.take register pick) => .receive fun offers => thread.write register (pick.value launch id offers 0)
  | some (.contract register op source rounding start count factors) =>
    .receive fun offers => thread.write register <|
      contraction arith launch id op source rounding (value start) count (factors.map (·.value launch id offers))
  | some (.agree address) =>
    (address.resolve (value address.base)).elim .wildAccess fun span =>
      .wait .shuffle [] span { advanced with clock := thread.clock.after .shuffle }
  | some (.pend address group) =>
    (address.resolve (value address.base)).elim .wildAccess fun span =>
      (value group).toGroup.elim .wildAccess (.pend span · advanced)
  | some (.land groups) => (value groups).toGroup.elim .wildAccess (.land · advanced)

end Kernlark
