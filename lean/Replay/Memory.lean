import Std.Data.HashMap
import Replay.Witness

/-! # What a launch has stored, and who has touched it, in words of eight bytes -/
namespace Kernlark.Replay

deriving instance Hashable for Space, Region, Dim3, ThreadId

instance (launch : Launch) (a b : Access) : Decidable (a.races launch b) := by
  unfold Access.races Access.overlaps Access.ordered Access.inTurn Launch.sameWarp
  cases a.kind <;> cases b.kind <;> exact inferInstance

instance (launch : Launch) (landings : List Landing) (a : Copy) (b : Access) :
    Decidable (a.races launch landings b) := by
  unfold Copy.races Access.overlaps Launch.sameWarp
  exact inferInstance

/-- `thread` tells local arrays apart. An aligned access lies within one word. -/
structure Place where
  region : Region
  thread : Option Dim3
  word : Nat
  deriving BEq, Hashable

def Place.of (id : ThreadId) (span : Span) : Place :=
  ⟨span.region, if span.region.space = .local then id.thread else none, span.offset / 8⟩

/-- Both lists are latest first. They hold every store that still shows, but only the last few loads:
a race may be missed, but none is invented. An atomic is in both, with the value that it leaves. -/
structure Word where
  stores : List Event := []
  loads : List Event := []
  /-- The last asynchronous copy to the word, with its group. -/
  copy : Option (Event × Int) := none

abbrev Words := Std.HashMap Place Word

def covers (a b : Span) : Bool := a.offset ≤ b.offset && b.offset + b.size ≤ a.offset + a.size

def meets (a b : Span) : Bool := a.offset < b.offset + b.size && b.offset < a.offset + a.size

def Word.rival (word : Word) (launch : Launch) (event : Event) : Option Event :=
  let races (earlier : Event) : Bool :=
    (earlier.kind != event.kind || event.kind = .store) && meets earlier.span event.span &&
      earlier.toAccess.races launch event.toAccess
  word.stores.find? races <|> word.loads.find? races

def Word.record (word : Word) (event : Event) : Word :=
  if event.kind = .store then { word with stores := event :: word.stores.filter (!covers event.span ·.span) }
  else
    let alike (other : Event) := other.span.offset == event.span.offset && other.kind = event.kind
    let (same, others) := word.loads.partition alike
    { word with
      stores := if event.kind = .atomic then event :: word.stores.filter (!alike ·) else word.stores
      loads := event :: (same.find? (·.id != event.id)).toList ++ others }

/-- What a load gives, or `none` if a byte is uninitialised. `before` reads memory as the launch found it. -/
def Word.read (word : Word) (span : Span) (before : Nat → Nat → ReplayM (Option (Value Enclosure))) :
    ReplayM (Option (Value Enclosure)) := do
  let some last := word.stores.find? (meets span ·.span) | before span.offset span.size
  if last.span.offset == span.offset && last.span.size == span.size then return last.value.fit span.size
  let bytes ← (List.range' span.offset span.size).mapM fun offset =>
    match word.stores.find? (covers ·.span { span with offset, size := 1 }) with
    | some store =>
      pure <| some (Byte.part (store.value.fit store.span.size) store.span.size (offset - store.span.offset))
    | none => return (← before offset 1).map fun _ => .part .undefined 1 0
  return (bytes.mapM id).map fun bytes => (concreteBytes bytes).elim .undefined .bits

end Kernlark.Replay
