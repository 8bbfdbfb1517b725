import Kernlark.Check.Segments.Sound.Integer

/-! # Every assignment's rule is right -/
namespace Kernlark

def ThreadId.env (id : ThreadId) : List Int :=
  [id.block.x, id.block.y, id.block.z, id.thread.x, id.thread.y, id.thread.z]

variable {α : Type} {arith : Arithmetic α} {arrays : Arrays α} {env : List Int}

local notation:50 a:51 " ~ " v:51 => Sym.Describes arith arrays env a v

@[simp] theorem Value.toTruth_ofTruth (truth : Option Bool) : (Value.ofTruth truth : Value α).toTruth = truth := by
  rcases truth with _ | _ | _ <;> rfl

theorem Connective.symbolic_sound (op : Connective) {p q : Test} {x y}
    (first : p.eval arith arrays env ⊑ x) (second : q.eval arith arrays env ⊑ y) :
    (op.symbolic p q).eval arith arrays env ⊑ op.apply x y := by
  rcases hp : p.eval arith arrays env with _ | _ | _ <;> rcases hq : q.eval arith arrays env with _ | _ | _ <;>
    unfold symbolic <;> split <;> simp_all [Test.eval] <;> rcases y with _ | _ | _ <;> simp_all [apply]

theorem Operation.symbolic_sound [arith.Exact] {symbol : Operand → Sym}
    {value : Operand → Value α} (describes : ∀ a, symbol a ~ value a) (operation : Operation) :
    (operation.symbolic symbol).2.eval env = true → (operation.symbolic symbol).1 ~ operation.eval arith value := by
  have scalar (a format) := (describes a).toTerm format
  cases operation with simp only [symbolic, eval, Value.combine]
  | move a => exact fun _ => describes a
  | integer op type bits a b => exact IntOp.maskLast_sound (describes a) (describes b)
  | compareIntegers comparison negate type a b =>
    have first := describes a; have second := describes b
    split
    next ha hb => rw [ha] at first; rw [hb] at second; rw [first, second]; exact fun _ => rfl
    next ha hb =>
      rw [ha] at first; rw [hb] at second
      obtain ⟨n, pointer, same⟩ := first
      split
      case isFalse => exact fun _ => trivial
      next null =>
      intro inside
      have small : n % 2 ^ 64 < 2 ^ 63 := by
        simp [SameBits, Space.pointerBits] at same inside; omega
      rw [pointer, second]; simp only [Comparison.eval, null, small]; cases negate <;> rfl
    intro needs
    simpa [Sym.Describes, Test.eval_negateIf] using (Comparison.symbolic_sound first second needs).map _
  | compareFloats comparison negate format a b =>
    simpa [Sym.Describes, Test.eval_negateIf, Test.eval] using ((scalar a _).compared (scalar b _) _).map _
  | logic op p q => simpa [Sym.Describes] using op.symbolic_sound (describes p).toTest (describes q).toTest
  | select p yes no =>
    have test := describes p
    split
    next n h => rw [h] at test; rw [test]; by_cases h : n = 0 <;> simp [Value.toTruth, h, bne_iff_ne.2, describes]
    exact fun _ => ⟨fun h => by simp [test.toTest _ h, describes], fun h => by simp [test.toTest _ h, describes]⟩
  | unary op source rounding a => simpa [Sym.Describes, Term.eval] using (scalar a _).unary op
  | binary op rounding a b => simpa [Sym.Describes, Term.eval] using (scalar a _).binary (scalar b _) op
  | fusedMultiplyAdd rounding a b c =>
    simpa [Sym.Describes, Term.eval] using ((scalar a _).binary (scalar b _) .mul).binary (scalar c _) .add
  | ofInteger type rounding a =>
    refine fun _ => ((describes a).convert type).trans ?_
    cases value a <;> simp [Value.converted]

theorem Operand.symbolic_sound {launch id} {symbols : Registers} {registers : Nat → Value α}
    (located : ThreadId.env id <+: env) (describes : ∀ r, symbols.get r ~ registers r) (operand : Operand) :
    operand.symbolic launch symbols ~ operand.eval launch id registers := by
  obtain ⟨_, rfl⟩ := located
  cases operand with
  | register r => exact describes r
  | array => exact ⟨0, rfl, .refl⟩
  | argument n =>
    simp only [symbolic, eval]
    rcases launch.arguments[n]? with _ | _ | _
    · trivial
    · rfl
    · exact ⟨_, rfl, .refl⟩
  | threadIdx axis | blockIdx axis => cases axis <;> exact ⟨_, rfl, .refl⟩
  | _ => rfl

end Kernlark
