import Kernlark.Check.Program.Duties
import Replay.Decode

/-! # Reading plans, in the words that `Replay.Decode` describes -/
namespace Kernlark.Replay

instance {α : Type} [Decode α] : Decode (Option α) :=
  ⟨oneOf [("none", pure none), ("some", some <$> decode)]⟩
instance : Decode Form := ⟨constructors% Form [const, integer, pointer, condition, scalar]⟩
instance : Decode (Clock Ix) := record (@Clock.mk Ix)
instance : Decode Point := record Point.mk

partial def decodeSource (_ : Unit) : Decoder Source :=
  have : Decode Source := ⟨fun words => decodeSource () words⟩
  constructors% Source [initial, stored, ite, absent, combined]

instance : Decode Source := ⟨decodeSource ()⟩
instance : Decode Landed := record Landed.mk
instance : Decode Effect := ⟨constructors% Effect [load, store, atomic, wait, receive, agree, pend, land]⟩
instance : Decode Dye := ⟨constructors% Dye [plain, of]⟩
instance : Decode Mark := record Mark.mk
instance : Decode Quiet := ⟨constructors% Quiet [run, jump, restate, reclock, bitwise]⟩

partial def decodeArms (_ : Unit) : Decoder Arms :=
  have : Decode Arms := ⟨fun words => decodeArms () words⟩
  constructors% Arms [quiet, load, fork, store, keep]

instance : Decode Arms := ⟨decodeArms ()⟩
instance : Decode Target := record Target.mk
instance : Decode Lookup := record Lookup.mk
instance : Decode Factor := record Factor.mk
instance : Decode Contraction := record Contraction.mk

partial def decodeSegment (_ : Unit) : Decoder Segment :=
  have : Decode Segment := ⟨fun words => decodeSegment () words⟩
  constructors% Segment [block, quiet, mark, split, fork, update, loop, lookup, scatter, contract]

instance : Decode Segment := ⟨decodeSegment ()⟩
instance : Decode Content := record Content.mk
instance : Decode Update := record Update.mk
instance : Decode Table := record Table.mk
instance : Decode Rows := record Rows.mk
instance : Decode Placement := record Placement.mk
instance : Decode StepPlan := ⟨constructors% StepPlan [launch, compute, place]⟩

end Kernlark.Replay
