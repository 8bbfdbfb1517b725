import Kernlark.Check.Segments.Sound.Bits
import Kernlark.Logic.Follows

/-! # What a symbolic value says of a real one -/
namespace Kernlark
variable {α : Type} (arith : Arithmetic α) (arrays : Arrays α) (env : List Int)

def Test.eval : Test → Option Bool
  | unknown => none
  | index condition => some (condition.eval env)
  | compare comparison a b => arith.test comparison (a.eval arith arrays env) (b.eval arith arrays env)
  | not p => p.eval.map (!·)
  | and p q => p.eval.bind fun truth => if truth then q.eval else some false
  | or p q => p.eval.bind fun truth => if truth then some true else q.eval

def Value.HasBits (value : Value α) (width : Nat) (z : Int) : Prop := ∃ n, value = .bits n ∧ SameBits width n z

def Value.PointsTo (value : Value α) (region : Region) (z : Int) : Prop :=
  ∃ n, value = .pointer region n ∧ SameBits region.space.pointerBits n z

def Value.converted (type : IntType) : Value α → Option α
  | .bits n => some (arith.ofInt (type.read n))
  | _ => none

def Sym.Describes : Sym → Value α → Prop
  | unknown, _ => True
  | const n, value => value = .bits n
  | integer bits x, value => value.HasBits bits (x.eval env)
  | pointer region x, value => value.PointsTo region (x.eval env)
  | test p, value => p.eval arith arrays env ⊑ value.toTruth
  | scalar format term, value => term.eval arith arrays env ⊑ value.toScalar arith format
  | choice p yes no, value =>
    (p.eval arith arrays env = some true → yes.Describes value) ∧
      (p.eval arith arrays env = some false → no.Describes value)
  | union bits a b, value =>
    ∃ x y, a.Describes x ∧ b.Describes y ∧ ∀ m n, x = .bits m → y = .bits n → value.HasBits bits (m ||| n : Nat)

variable {arith arrays env} {value : Value α} {a : Sym}

@[simp] theorem none_refines {β : Type} (x : Option β) : none ⊑ x := nofun

@[simp] theorem some_refines {β : Type} (x : β) (y : Option β) : some x ⊑ y ↔ y = some x := by simp [Refines]

theorem Value.HasBits.imp {bits low z w} (has : value.HasBits bits z) (le : low ≤ bits) (same : SameBits low z w) :
    value.HasBits low w := Exists.imp (fun _ h => ⟨h.1, (h.2.fewer le).trans same⟩) has

theorem Test.eval_toCond {p : Test} {condition} (h : p.toCond = some condition) :
    p.eval arith arrays env = some (condition.eval env) := by
  induction p generalizing condition with
  | unknown | compare => cases h
  | index => cases h; rfl
  | not p ih => obtain ⟨c, hc, rfl⟩ := Option.map_eq_some_iff.1 h; simp [eval, ih hc]
  | and p q ihp ihq | or p q ihp ihq =>
    simp only [toCond, Option.bind_eq_some_iff, Option.map_eq_some_iff] at h
    obtain ⟨c, hc, d, hd, rfl⟩ := h
    cases g : c.eval env <;> simp [eval, ihp hc, ihq hd, g]

theorem Test.eval_select (p : Test) (yes no : Term) : (p.select yes no).eval arith arrays env =
    (p.eval arith arrays env).bind fun truth => (if truth then yes else no).eval arith arrays env := by
  unfold select; split
  next h => simp only [eval_toCond h, Term.eval, Option.bind_some]; split <;> rfl
  next h =>
    clear h
    induction p generalizing yes no with
    | unknown => rfl
    | index => simp only [selectByParts, eval, Term.eval, Option.bind_some]; split <;> rfl
    | compare => simp only [selectByParts, eval, Term.eval]; split <;> simp [*]
    | not p ih => simp only [selectByParts, eval, ih]; rcases p.eval arith arrays env with _ | _ | _ <;> rfl
    | and p q ihp ihq | or p q ihp ihq =>
      simp only [selectByParts, eval, ihp]; rcases p.eval arith arrays env with _ | _ | _ <;> simp [ihq]

theorem Test.eval_negateIf (p : Test) (negate) :
    (p.negateIf negate).eval arith arrays env = (p.eval arith arrays env).map (· != negate) := by
  cases negate <;> simp [negateIf, eval]

theorem Test.select_refines {p : Test} {yes no : Term} {x : Option α}
    (first : p.eval arith arrays env = some true → yes.eval arith arrays env ⊑ x)
    (second : p.eval arith arrays env = some false → no.eval arith arrays env ⊑ x) :
    (p.select yes no).eval arith arrays env ⊑ x := by
  rw [eval_select]; rcases h : p.eval arith arrays env with _ | _ | _ <;> simp_all

namespace Sym.Describes

theorem toIx {type x} (describes : a.Describes arith arrays env value) (h : a.toIx type = some x) :
    value.HasBits type.bits (x.eval env) := by
  fun_induction Sym.toIx type a generalizing value x with
  | case1 n => cases h; exact ⟨n, describes, by simpa using (SameBits.read type).symm⟩
  | case2 bits y le => cases h; exact Value.HasBits.imp describes le .refl
  | case4 p yes no ihYes ihNo =>
    simp only [Option.bind_eq_some_iff, Option.map_eq_some_iff] at h
    obtain ⟨c, hc, y, hy, z, hz, rfl⟩ := h
    simp only [Describes, Test.eval_toCond hc, Option.some.injEq] at describes
    rw [Cond.eval_choose]; split
    · exact ihYes (describes.1 ‹_›) hy
    · exact ihNo (describes.2 (by simp [*])) hz
  | case5 bits a n le ih =>
    obtain ⟨y, hy, rfl⟩ := Option.map_eq_some_iff.1 h
    obtain ⟨_, _, first, rfl, both⟩ := describes
    obtain ⟨m, rfl, same⟩ := ih first hy
    simp only [Ix.eval_sub, Ix.eval_add, Ix.eval_ofInt]
    refine (both m n rfl rfl).imp le (.trans (.of_eq ?_) ((same.add (SameBits.read type).symm).sub (same.masked n)))
    have := (or_add_and m n).1; omega
  | case3 | case6 | case7 => cases h

theorem exactly {type x} (describes : a.Describes arith arrays env value) (h : a.toIx type = some x)
    (fits : (a.fits type x).eval env = true) : ∃ n, value = .bits n ∧ type.read n = x.eval env := by
  unfold Sym.fits at fits; split at fits
  · cases h; exact ⟨_, describes, by simp⟩
  · exact Exists.imp (fun _ h => ⟨h.1, IntType.read_eq h.2 fits⟩) (describes.toIx h)

theorem toPointer {base} (describes : a.Describes arith arrays env value) (h : a.toPointer = some base) :
    value.PointsTo base.1 (base.2.eval env) := by
  induction a generalizing base with
  | pointer => cases h; exact describes
  | choice p yes no ihYes ihNo =>
    simp only [Sym.toPointer, Option.bind_eq_some_iff, Option.ite_none_right_eq_some, Option.some.injEq] at h
    obtain ⟨c, hc, y, hy, z, hz, same, rfl⟩ := h
    simp only [Describes, Test.eval_toCond hc, Option.some.injEq] at describes
    rw [Cond.eval_choose]; split
    · exact ihYes (describes.1 ‹_›) hy
    · exact same ▸ ihNo (describes.2 (by simp [*])) hz
  | _ => cases h

theorem toTest (describes : a.Describes arith arrays env value) : a.toTest.eval arith arrays env ⊑ value.toTruth := by
  induction a with
  | const n => cases describes; by_cases h : n = 0 <;> simp [Sym.toTest, Test.eval, Value.toTruth, h]
  | test => exact describes
  | choice p yes no ihYes ihNo =>
    simp only [Sym.toTest, Test.eval]
    rcases h : p.eval arith arrays env with _ | _ | _
    · simp
    · simpa using ihNo (describes.2 h)
    · have := ihYes (describes.1 h)
      revert this; rcases yes.toTest.eval arith arrays env with _ | _ | _ <;> simp
  | _ => exact none_refines _

theorem indexTerm (describes : a.Describes arith arrays env value) (type) :
    (a.indexTerm type).eval arith arrays env ⊑ value.converted arith type := by
  unfold Sym.indexTerm; split
  · cases describes; simp [Term.eval, Value.converted]
  cases h : a.toIx type with
  | none => exact none_refines _
  | some x =>
    obtain ⟨n, rfl, same⟩ := describes.toIx h
    simp only [Option.map_some, Option.getD_some, Term.eval]; split
    · simp [Value.converted, IntType.read_eq same ‹_›]
    · simp

theorem toTerm (describes : a.Describes arith arrays env value) (format) :
    (a.toTerm format).eval arith arrays env ⊑ value.toScalar arith format := by
  fun_induction Sym.toTerm format a with
  | case1 => exact describes
  | case3 p yes no ihYes ihNo => exact Test.select_refines (ihYes ∘ describes.1) (ihNo ∘ describes.2)
  | case4 =>
    refine (describes.indexTerm ‹IntType›).trans ?_
    cases value <;> simp [Value.converted, Value.toScalar, *]
  | case5 => cases describes; simp [Value.toScalar, Term.eval, Refines.refl, *]
  | _ => exact none_refines _

end Sym.Describes
end Kernlark
