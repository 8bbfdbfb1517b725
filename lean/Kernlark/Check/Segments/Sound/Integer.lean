import Kernlark.Check.Segments.Sound.Data

/-! # The rules for integer instructions are right -/
namespace Kernlark
variable {α : Type} {arith : Arithmetic α} {arrays : Arrays α} {env : List Int} {a b : Sym} {u v : Value α}
  {op : IntOp} {type : IntType} {resultBits m n : Nat}

local notation:50 a:51 " ~ " v:51 => Sym.Describes arith arrays env a v

theorem IntOp.eval_hasBits {z w} (applies : op.apply type m n = some z) (same : SameBits resultBits z w) :
    (op.eval type resultBits (.bits m) (.bits n) : Value α).HasBits resultBits w :=
  ⟨wrap resultBits z, by simp [eval, applies], .trans .wrap same⟩

theorem IntOp.wrapping_sound {result} (first : a ~ u) (second : b ~ v) (le : resultBits ≤ type.bits)
    (h : op.wrapping type a b = some result) : (op.eval type resultBits u v).HasBits resultBits (result.eval env) := by
  obtain ⟨x, hx, h⟩ := Option.bind_eq_some_iff.1 h
  obtain ⟨m, rfl, sameX⟩ := first.toIx hx
  have left := (SameBits.read type).trans sameX
  have constant (n : Nat) : SameBits type.bits n (IntType.read ⟨type.bits, true⟩ n) :=
    (SameBits.read ⟨type.bits, true⟩).symm
  have operand {f : Ix → Ix} (h : (b.toIx ⟨type.bits, true⟩).map f = some result) :
      ∃ n y, v = .bits n ∧ result = f y ∧ SameBits type.bits (type.read n) (y.eval env) := by
    obtain ⟨y, hy, rfl⟩ := Option.map_eq_some_iff.1 h
    obtain ⟨n, rfl, same⟩ := second.toIx hy
    exact ⟨n, y, rfl, rfl, (SameBits.read type).trans same⟩
  split at h
  · obtain ⟨n, y, rfl, rfl, right⟩ := operand h; exact eval_hasBits rfl ((left.add right).fewer le)
  · obtain ⟨n, y, rfl, rfl, right⟩ := operand h; exact eval_hasBits rfl ((left.sub right).fewer le)
  · cases h; cases second; rw [Ix.eval_scale]
    exact eval_hasBits rfl ((left.mul ((SameBits.read type).trans (constant _))).fewer le)
  · obtain ⟨n, y, rfl, rfl, right⟩ := operand h; cases first; rw [Ix.eval_scale, Int.mul_comm]
    exact eval_hasBits rfl ((((SameBits.read type).trans (constant _)).mul right).fewer le)
  · cases h; cases second; exact eval_hasBits rfl ((left.mul .refl).fewer le)
  · cases h; cases second; exact eval_hasBits rfl (((SameBits.read type).trans (sameX.masked _)).fewer le)
  next n _ =>
    cases h; cases second
    simp only [Ix.eval_sub, Ix.eval_add, Ix.eval_mul, Ix.eval_ofInt]
    refine eval_hasBits rfl (.fewer (.trans (SameBits.read type) (.trans (.of_eq ?_)
      ((sameX.add (constant n)).sub ((sameX.masked n).mul .refl)))) le)
    have := (or_add_and m n).2; omega
  · cases h

theorem Ix.eval_truncating {x : Ix} {f : Ix → Ix} {floor truncate : Int → Int} (read : type.read m = x.eval env)
    (evaluates : ∀ y, (f y).eval env = floor (y.eval env)) (agrees : ∀ z, 0 ≤ z → truncate z = floor z)
    (odd : ∀ z, truncate (-z) = -truncate z) : (x.truncating type.signed f).eval env = truncate (x.eval env) := by
  unfold truncating; split
  · simp only [eval_ifLe, eval_sub, evaluates, eval_num]
    have := agrees (x.eval env); have := agrees (-x.eval env); have := odd (x.eval env); grind
  next unsigned =>
    rw [evaluates, agrees]; rw [← read]; simp only [IntType.read, unsigned]; exact Int.natCast_nonneg _

theorem Ix.byValue_sound {f : Nat → Ix} {y result : Ix} (h : y.byValue f = some result) :
    ∃ k : Nat, 0 < k ∧ y.eval env = k ∧ result.eval env = (f k).eval env := by
  fun_induction byValue f y generalizing result with
  | case1 k => cases h; exact ⟨k + 1, Nat.succ_pos k, rfl, rfl⟩
  | case2 a b yes no ihYes ihNo =>
    simp only [Option.bind_eq_some_iff, Option.map_eq_some_iff] at h
    obtain ⟨p, hp, q, hq, rfl⟩ := h
    simp only [eval_ifLe]; split
    · exact ihYes hp
    · exact ihNo hq
  | case3 => cases h

theorem IntOp.exact_sound {x y result} (first : a ~ .bits m) (second : b ~ .bits n) (readX : type.read m = x.eval env)
    (readY : type.read n = y.eval env) (h : op.exact type a b x y = some result) :
    op.apply type m n = some (result.eval env) := by
  unfold exact at h; split at h
  · cases h; simp [apply, *]
  · cases h; simp [apply, *]
  · cases h; simp [apply, Int.min_def, *]
  · cases h; simp [apply, Int.max_def, *]
  · cases h; cases second; simp [apply, readX]
  · cases h; cases first; simp [apply, readY, Int.mul_comm]
  · cases h; cases second; simp [apply, readX]
  · cases h; cases second; simp [apply, readX, shiftScale]
  · cases second; obtain ⟨positive, h⟩ := Option.ite_none_right_eq_some.1 h; cases h
    rw [Ix.eval_truncating (floor := (· / type.read n)) (truncate := (·.tdiv (type.read n))) readX
      (by simp [Int.max_eq_left (Int.le_of_lt positive)]) (fun _ => Int.tdiv_eq_ediv_of_nonneg) (Int.neg_tdiv · _)]
    simp [apply, readX, Int.ne_of_gt positive]
  · cases second; obtain ⟨positive, h⟩ := Option.ite_none_right_eq_some.1 h; cases h
    rw [Ix.eval_truncating (floor := (· % type.read n)) (truncate := (·.tmod (type.read n))) readX
      (by simp [Int.max_eq_left (Int.le_of_lt positive)]) (fun _ => Int.tmod_eq_emod_of_nonneg) (Int.neg_tmod · _)]
    simp [apply, readX, Int.ne_of_gt positive]
  · obtain ⟨k, positive, value, same⟩ := Ix.byValue_sound (env := env) h
    rw [same, Ix.eval_truncating (floor := (· / (k : Int))) (truncate := (·.tdiv k)) readX
      (by simp) (fun _ => Int.tdiv_eq_ediv_of_nonneg) (Int.neg_tdiv · _)]
    simp [apply, readX, readY, value, Nat.ne_of_gt positive]
  · obtain ⟨k, positive, value, same⟩ := Ix.byValue_sound (env := env) h
    rw [same, Ix.eval_truncating (floor := (· % (k : Int))) (truncate := (·.tmod k)) readX
      (by simp) (fun _ => Int.tmod_eq_emod_of_nonneg) (Int.neg_tmod · _)]
    simp [apply, readX, readY, value, Nat.ne_of_gt positive]
  · cases h

theorem IntOp.onIndices_sound (first : a ~ u) (second : b ~ v) :
    (op.onIndices type resultBits a b).2.eval env = true →
      (op.onIndices type resultBits a b).1 ~ op.eval type resultBits u v := by
  unfold onIndices; split
  next h => obtain ⟨le, h⟩ := Option.ite_none_right_eq_some.1 h; exact fun _ => wrapping_sound first second le h
  split
  next hx hy =>
    split
    next h =>
      simp only [Cond.eval_both, Bool.and_eq_true]; intro ⟨fitsX, fitsY⟩
      obtain ⟨m, rfl, readX⟩ := first.exactly hx fitsX
      obtain ⟨n, rfl, readY⟩ := second.exactly hy fitsY
      exact eval_hasBits (exact_sound first second readX readY h) .refl
    exact fun _ => trivial
  exact fun _ => trivial

theorem movedPointer_sound {move base} {result : Value α} (second : b ~ v)
    (moves : ∀ n y, v = .bits n → SameBits type.bits n (Ix.eval env y) → ∃ z, result =
      movePointer type resultBits base.1 z ∧
      (type.bits = base.1.space.pointerBits → SameBits type.bits z (Ix.eval env (move base.2 y)))) :
    movedPointer type resultBits move base b ~ result := by
  unfold movedPointer; split
  next y hy =>
    obtain ⟨n, rfl, same⟩ := second.toIx hy
    obtain ⟨z, rfl, moved⟩ := moves n y rfl same
    split
    next widths => exact ⟨_, if_pos widths, by rw [← widths.1, widths.2]; exact .trans .wrap (moved widths.1)⟩
    trivial
  trivial

theorem IntOp.onPointers_sound {result} (first : a ~ u) (second : b ~ v)
    (h : op.onPointers type resultBits a b = some result) : result ~ op.eval type resultBits u v := by
  unfold onPointers at h; split at h <;> cases h
  · obtain ⟨offset, rfl, same⟩ := first.toPointer ‹_›
    exact movedPointer_sound second fun n y h distance =>
      ⟨offset + n, by simp [h, eval], fun w => .add (w ▸ same) distance⟩
  · obtain ⟨offset, rfl, same⟩ := second.toPointer ‹b.toPointer = _›
    exact movedPointer_sound first fun n y h distance =>
      ⟨offset + n, by simp [h, eval], fun w => .add (w ▸ same) distance⟩
  · obtain ⟨offset, rfl, same⟩ := first.toPointer ‹_›
    exact movedPointer_sound second fun n y h distance =>
      ⟨offset - n, by simp [h, eval], fun w => .sub (w ▸ same) distance⟩
  · obtain ⟨offset, rfl, same⟩ := first.toPointer ‹_›
    unfold maskedPointer; split
    case h_2 => trivial
    split
    case isFalse => trivial
    next known =>
    cases second; obtain ⟨space, width, small, rfl⟩ := known
    rw [space] at same
    exact ⟨_, by simp only [eval, maskPointer, space, width, small]; rfl, .trans .wrap (same.masked _)⟩

theorem Sym.Describes.mask (describes : a ~ u) (bits mask : Nat) :
    ∃ masked, a.mask bits mask ~ masked ∧ ∀ k, masked = .bits k → ∃ m, u = .bits m ∧ k = m &&& mask := by
  unfold Sym.mask; split
  · exact ⟨_, rfl, fun _ h => ⟨_, describes, by cases h; rfl⟩⟩
  · cases h : a.toIx ⟨bits, true⟩ with
    | none => exact ⟨.undefined, trivial, nofun⟩
    | some x =>
      obtain ⟨m, rfl, same⟩ := describes.toIx h
      exact ⟨_, ⟨_, rfl, same.masked mask⟩, fun _ h => ⟨m, rfl, by cases h; rfl⟩⟩

theorem IntOp.symbolic_sound [arith.Exact] (first : a ~ u) (second : b ~ v) :
    (op.symbolic type resultBits a b).2.eval env = true →
      (op.symbolic type resultBits a b).1 ~ op.eval type resultBits u v := by
  unfold symbolic; split
  next m n => cases first; cases second; intro; cases h : op.apply type m n <;> simp [eval, h, Sym.Describes]
  · cases second; exact fun _ => first.resize
  · intro; dsimp only; split
    · subst resultBits
      exact ⟨u, v, first, second, fun m n hm hn => hm ▸ hn ▸ eval_hasBits rfl (SameBits.read type)⟩
    · trivial
  next bits p q mask =>
    intro; dsimp only; split
    next widths =>
      obtain ⟨rfl, rfl⟩ := widths; cases second
      obtain ⟨x, y, left, right, both⟩ := first
      obtain ⟨x', left', fromLeft⟩ := left.mask type.bits mask
      obtain ⟨y', right', fromRight⟩ := right.mask type.bits mask
      refine ⟨x', y', left', right', fun _ _ hx hy => ?_⟩
      obtain ⟨m, rfl, rfl⟩ := fromLeft _ hx; obtain ⟨n, rfl, rfl⟩ := fromRight _ hy
      obtain ⟨k, rfl, same⟩ := both m n rfl rfl
      refine eval_hasBits rfl ((SameBits.read type).trans (SameBits.nat.2 ?_))
      rw [← Nat.and_or_distrib_right, Nat.and_mod_two_pow, SameBits.nat.1 same, ← Nat.and_mod_two_pow]
    trivial
  · split
    · exact fun _ => onPointers_sound first second ‹_›
    · exact onIndices_sound first second

theorem IntOp.maskLast_sound [arith.Exact] (first : a ~ u) (second : b ~ v) :
    (op.maskLast type resultBits a b).2.eval env = true →
      (op.maskLast type resultBits a b).1 ~ op.eval type resultBits u v := by
  have commutes (bitwise : op = and ∨ op = or ∨ op = xor) :
      op.eval type resultBits u v = op.eval type resultBits v u := by
    obtain rfl | rfl | rfl := bitwise <;> cases u <;> cases v <;>
      simp [eval, apply, Nat.and_comm, Nat.or_comm, Nat.xor_comm]
  unfold maskLast; split
  iterate 3 exact commutes (by simp) ▸ symbolic_sound second first
  exact symbolic_sound first second

theorem Sym.Describes.clear {bits mask condition} (describes : a ~ u) (h : a.clear bits mask = some condition) :
    ∃ n, u = .bits n ∧ (condition.eval env = true ↔ (n &&& mask) % 2 ^ bits = 0) := by
  fun_induction Sym.clear bits mask a generalizing u condition with
  | case1 own a b le ihA ihB =>
    simp only [Option.bind_eq_some_iff, Option.map_eq_some_iff] at h
    obtain ⟨p, hp, q, hq, rfl⟩ := h
    obtain ⟨x, y, left, right, both⟩ := describes
    obtain ⟨m, rfl, first⟩ := ihA left hp; obtain ⟨n, rfl, second⟩ := ihB right hq
    obtain ⟨k, rfl, same⟩ := both m n rfl rfl
    refine ⟨k, rfl, ?_⟩
    rw [Nat.and_mod_two_pow, SameBits.nat.1 (same.fewer le), ← Nat.and_mod_two_pow, Nat.and_or_distrib_right,
      Nat.or_mod_two_pow, Nat.or_eq_zero_iff, ← first, ← second]; simp
  | case2 => cases h
  | case3 a =>
    obtain ⟨x, hx, rfl⟩ := Option.map_eq_some_iff.1 h
    obtain ⟨n, rfl, same⟩ := describes.toIx hx
    have := same.masked mask; unfold SameBits at this
    exact ⟨n, rfl, by simp only [Cond.eval_eq, Ix.eval_mod, Ix.eval_num, ← this, ← Int.natCast_emod, Int.natCast_inj]⟩

theorem Comparison.onUnion_sound {comparison : Comparison} {condition} (first : a ~ u) (second : b ~ v)
    (h : comparison.onUnion type a b = some condition) : comparison.eval type u v = some (condition.eval env) := by
  have zero : type.read 0 = 0 := by have := Nat.two_pow_pos type.bits; simp [IntType.read]
  unfold onUnion at h; split at h
  · cases second; obtain ⟨n, rfl, same⟩ := first.clear h
    have := type.read_eq_zero (n := n); simp only [eval, onInts, zero]; grind
  · cases second; obtain ⟨⟨signed, wide⟩, h⟩ := Option.ite_none_right_eq_some.1 h
    obtain ⟨c, clear, rfl⟩ := Option.map_eq_some_iff.1 h
    obtain ⟨n, rfl, same⟩ := first.clear clear
    have := IntType.read_nonneg (n := n) signed wide; simp only [eval, onInts, zero, Cond.eval_not]; grind
  · cases first; obtain ⟨⟨signed, wide, minusOne⟩, h⟩ := Option.ite_none_right_eq_some.1 h
    obtain ⟨n, rfl, same⟩ := second.clear h
    have := IntType.read_nonneg (n := n) signed wide; simp only [eval, onInts, minusOne]; grind
  · cases h

theorem Comparison.symbolic_sound [arith.Exact] {comparison : Comparison} (first : a ~ u) (second : b ~ v) :
    (comparison.symbolic type a b).2.eval env = true →
      (comparison.symbolic type a b).1.eval arith arrays env ⊑ comparison.eval type u v := by
  unfold symbolic; split
  · simp [Test.eval, onUnion_sound first second ‹_›]
  split
  next hx hy =>
    simp only [Cond.eval_both, Bool.and_eq_true]; intro ⟨fitsX, fitsY⟩
    obtain ⟨m, rfl, readX⟩ := first.exactly hx fitsX
    obtain ⟨n, rfl, readY⟩ := second.exactly hy fitsY
    simp only [Test.eval, some_refines, eval, Option.some.injEq, readX, readY]
    rw [Bool.eq_iff_iff]; cases comparison <;> simp [onInts, toCond]
  exact fun _ => comparison.onData_sound first second

end Kernlark
