import Kernlark.Trusted.Float32.Statement

/-! # The arithmetics and inputs that the grade `bitExact` is about -/
namespace Kernlark.Single
open Ieee

inductive IsIeee (claim : Claim) : {α : Type} → Arithmetic α → Inputs α → Prop
  | undefinedNaN (library) (inputs : Inputs Number) :
    (∀ buffer cell, IsFloat32 (inputs buffer cell)) → IsIeee claim (float32 library) inputs
  | comparedNaN (library) (inputs : Inputs Number) : claim.comparesNaN →
    (∀ buffer cell, IsFloat32 (inputs buffer cell)) →
      IsIeee claim (withNaN (float32 library)) fun buffer cell => some (inputs buffer cell)

end Kernlark.Single
