import Kernlark.Check.Equivalence.Law

/-!
# Equalities that rewrite a fold

A *part* is a fold from the unit whose body is `ite member term unit`: the terms whose indices satisfy a
predicate. `partition`, `group` and `single` take a part to pieces, which covers tiles, strides and trees.
-/
noncomputable section
namespace Kernlark.Equivalence

inductive FoldLaw
  /-- `fold start = start op fold unit`. -/
  | detach
  /-- A fold of units is its start. -/
  | vanish
  /-- A fold with a constant count is a chain. -/
  | unroll
  /-- Two nested folds with constant counts are one, in which the inner or the outer index moves fastest. -/
  | flatten (innerFastest : Bool)
  /-- Splits a part into the terms that satisfy `left`, and the others. -/
  | partition (left : Cond)
  /-- Splits a part into `count` parts, by the owner of each term. -/
  | group (count owner : Ix) (cert : Index.Cert)
  /-- A part with no index but this one is at most one term. -/
  | single (index : Ix) (cert : Index.Cert)
  /-- A maximum or a minimum may take one of its terms again. -/
  | repeat (index : Ix) (cert : Index.Cert)
  /-- A maximum or a minimum may take itself again, `copies` times. -/
  | copy (copies : Ix)
  /-- `fold (a op b) = fold a op fold b`. -/
  | distribute
  /-- Takes a finite factor out of a sum. It may be undefined if the sum has a term. -/
  | scale (factor : Term)
  /-- A sum of ones is its count. -/
  | countOnes
  /-- A maximum or a minimum whose terms are all the same is that term. -/
  | uniform (term : Term)

def chain (depth : Nat) (op : Binary) (start body : Term) : Nat → Term
  | 0 => start
  | n + 1 => .binary op (chain depth op start body n) (body.at depth (.num n))

def part (op : Binary) (count : Ix) (member : Cond) (term : Term) : Term :=
  .fold op (unitOf op) count (.ite member term (unitOf op))

def FoldLaw.apply (setting : Setting) (scope : Scope) (op : Binary) (start : Term) (count : Ix)
    (body : Term) (law : FoldLaw) : Option Term :=
  let unit := unitOf op
  let depth := scope.depth
  let ofPart (rewrite : Cond → Term → Option Term) := match body with
    | .ite member term no => bif start.same unit && no.same unit then rewrite member term else none
    | _ => none
  match law with
  | detach => some (.binary op start (.fold op unit count body))
  | vanish => provided (body.same unit) start
  | unroll => match count with
    | .num n => some (chain depth op start body n)
    | _ => none
  | flatten innerFastest => match count, body with
    | .num m, .fold own innerStart (.num n) term =>
      let index := Ix.var depth
      let digits := bif innerFastest then [index.div n, index.mod n] else [index.mod m, index.div m]
      provided (own == op && start.same unit && innerStart.same unit)
        (.fold op unit (.num (m * n)) (term.instantiate depth.succ (Ix.vars 0 depth ++ digits)))
    | _, _ => none
  | partition left => ofPart fun member term =>
    some (.binary op (part op count (.and member left) term) (part op count (.and member (.not left)) term))
  | group owners owner cert => ofPart fun member term =>
    let moved := Ix.vars 0 depth ++ [.var depth.succ]
    provided (((scope.enter count).assume member).shows (.inRange owner (owners.weaken depth)) cert) <|
      .fold op unit owners <| part op (count.weaken depth)
        (.and (member.subst moved) (.eq (owner.subst moved) (.var depth))) (term.instantiate depth.succ.succ moved)
  | single index cert => ofPart fun member term =>
    provided (((scope.enter count).assume member).shows (.eq (.var depth) (index.weaken depth)) cert) <|
      .ite (.and (.inRange index count) (member.subst (Ix.vars 0 depth ++ [index]))) (term.at depth index) unit
  | «repeat» index cert =>
    provided (op.isExtremum && scope.shows (.inRange index count) cert)
      (.binary op (body.at depth index) (.fold op start count body))
  | copy copies =>
    let whole := Term.fold op start count body
    provided op.isExtremum (.binary op whole (.fold op unit copies (whole.weaken depth)))
  | distribute => match body with
    | .binary own a b =>
      provided (own == op && start.same unit) (.binary op (.fold op unit count a) (.fold op unit count b))
    | _ => none
  | scale factor => match body with
    | .binary .mul moved term =>
      let traits := setting.traits factor
      provided (op == .add && start.same unit && moved.same (factor.weaken depth)
          && (traits.isNumber || traits.finite && isPositive count))
        (.binary .mul factor (.fold op unit count term))
    | _ => none
  | countOnes => match count with
    | .num n => provided (op == .add && start.same unit && body.same one) (.ofIndex (.num n))
    | _ => none
  | uniform term =>
    provided (op.isExtremum && start.same unit && isPositive count && body.same (term.weaken depth)) term

variable {K : Type} [ExpField K] {setting : Setting} {arrays : Arrays (Extended K)} {scope : Scope} {env : List Int}
  {op : Binary} {count : Ix} {member : Cond} {term : Term}

theorem fold_flatten {β : Type} {op : β → β → β} {unit : β} (monoid : IsCommMonoid op unit) (m n : Nat)
    (f : Nat → Nat → β) :
    foldRange op unit m (fun i => foldRange op unit n (f i))
      = foldRange op unit (m * n) fun k => f (k / n) (k % n) := by
  have append (first : Nat) (g : Nat → β) : ∀ n, foldRange op unit (first + n) g
      = op (foldRange op unit first g) (foldRange op unit n fun j => g (first + j)) := by
    intro n
    induction n <;> simp [← Nat.add_assoc, monoid.op_unit, monoid.assoc, *]
  induction m with
  | zero => simp
  | succ m ih =>
    rw [foldRange_succ, ih, Nat.succ_mul, append]
    refine congrArg _ (foldRange_congr fun j inRange => ?_)
    rw [Nat.mul_comm, Nat.mul_add_div (by omega), Nat.mul_add_mod, Nat.div_eq_of_lt inRange, Nat.mod_eq_of_lt inRange]
    rfl

theorem eval_part (models : setting.Models arrays) :
    ⟦part op count member term⟧env = foldRange op.apply (unitValue op) (count.eval env).toNat
      fun i => if member.eval (env ++ [(i : Int)]) then ⟦term⟧(env ++ [(i : Int)]) else unitValue op := by
  simp [part, models.eval_unit]

theorem FoldLaw.sound_on_part (models : setting.Models arrays) (holds : scope.Holds env) (isMonoid : isMonoid op)
    {law : FoldLaw} (splits : law matches partition .. | group .. | single ..) {result : Term}
    (applied : law.apply setting scope op (unitOf op) count (.ite member term (unitOf op)) = some result) :
    ⟦part op count member term⟧env = ⟦result⟧env := by
  have monoid := monoid_of (K := K) isMonoid
  have shown {claim cert} (checked : ((scope.enter count).assume member).shows claim cert) {i : Nat}
      (inRange : i < (count.eval env).toNat) (isMember : member.eval (env ++ [(i : Int)])) :=
    ((holds.enter inRange).assume isMember).shows checked
  cases law <;> cases splits <;>
    simp only [apply, Term.same_iff.2 rfl, Bool.and_self, cond_true, provided_eq_some, Option.some.injEq, ← holds.1]
      at applied
  case partition =>
    simp only [← applied, Term.exact_binary, eval_part models, ← monoid.fold_op]
    exact foldRange_congr (by grind [monoid.op_unit, monoid.unit_op, Cond.eval_and, Cond.eval_not])
  case group owners owner _ =>
    simp only [← applied.2, Term.exact_fold, eval_part models, models.eval_unit]
    rw [monoid.fold_group (owners.eval env).toNat fun i => owner.eval (env ++ [(i : Int)])]
    · refine foldRange_congr fun k _ => ?_
      rw [Ix.eval_weaken]
      refine foldRange_congr fun i _ => ?_
      rw [Term.eval_instantiate _ _ (by simp)]
      simp
      grind
    · intro i inRange
      have := shown applied.1 inRange
      simp at this
      grind
  case single index _ =>
    rw [← applied.2, eval_part models, monoid.fold_single (index.eval env)]
    · simp [models.eval_unit]
      grind
    · intro i inRange
      have := shown applied.1 inRange
      simp at this
      grind

theorem FoldLaw.sound (models : setting.Models arrays) (holds : scope.Holds env) (isMonoid : isMonoid op)
    {law : FoldLaw} {start body result : Term} (applied : law.apply setting scope op start count body = some result) :
    ⟦.fold op start count body⟧env = ⟦result⟧env := by
  have monoid := monoid_of (K := K) isMonoid
  have original := applied
  cases law <;> simp only [apply, ← holds.1] at applied
  case partition | group | single =>
    unpack applied
    obtain ⟨⟨rfl, rfl⟩, _⟩ := applied
    exact sound_on_part models holds isMonoid rfl original
  case detach => unpack applied; simpa [← applied, models.eval_unit] using monoid.fold_start
  case vanish => unpack applied; simpa [applied.1, ← applied.2] using monoid.fold_units fun _ _ => models.eval_unit ..
  case unroll =>
    unpack applied
    rename_i n
    simp only [← applied, Term.exact_fold, Ix.eval_num, Int.toNat_natCast]
    clear applied original
    induction n <;> simp [chain, *]
  case flatten innerFastest =>
    unpack applied
    obtain ⟨⟨⟨rfl, rfl⟩, rfl⟩, rfl⟩ := applied
    simp only [Term.exact_fold, models.eval_unit, Ix.eval_num, Int.toNat_natCast]
    cases innerFastest
    · rw [monoid.fold_swap, fold_flatten monoid, Nat.mul_comm]
      exact foldRange_congr fun _ _ => by simp [Term.eval_instantiate]
    · rw [fold_flatten monoid]
      exact foldRange_congr fun _ _ => by simp [Term.eval_instantiate]
  case «repeat» index _ =>
    unpack applied
    obtain ⟨low, high⟩ := (Cond.eval_inRange ..).1 (holds.shows applied.1.2)
    simpa [← applied.2, Int.max_eq_left low] using
      monoid.fold_member (Binary.apply_self applied.1.1) (i := (index.eval env).toNat) (n := (count.eval env).toNat)
        (start := ⟦start⟧env) (f := fun i => ⟦body⟧(env ++ [(i : Int)])) (by omega)
  case copy copies =>
    obtain ⟨extremum, rfl⟩ := provided_eq_some.1 applied
    generalize Term.fold op start count body = whole
    simp only [Term.exact_binary, Term.exact_fold, Term.eval_weaken, models.eval_unit]
    induction (copies.eval env).toNat with
    | zero => simp [monoid.op_unit]
    | succ n ih => rw [foldRange_succ, ← monoid.assoc, ← ih, Binary.apply_self extremum]
  case distribute =>
    unpack applied
    obtain ⟨⟨rfl, rfl⟩, rfl⟩ := applied
    simp [models.eval_unit, monoid.fold_op]
  case scale factor =>
    unpack applied
    obtain ⟨⟨⟨⟨rfl, rfl⟩, rfl⟩, known⟩, rfl⟩ := applied
    obtain ⟨c, value⟩ | ⟨undefined, positive⟩ :
        (∃ c, ⟦factor⟧env = some (.finite c)) ∨ ⟦factor⟧env = none ∧ 0 < (count.eval env).toNat := by
      obtain number | ⟨finite, positive⟩ := known
      · exact .inl (models.number number env)
      · exact ((models.traits factor env).finite finite).symm.imp id (⟨·, isPositive_sound positive env⟩)
    · simp only [Term.exact_fold, Term.exact_binary, Term.eval_weaken, value, models.eval_unit, unitValue,
        finite_mul_sum]
    · obtain ⟨n, last⟩ := Nat.exists_eq_add_one.2 positive
      simp [last, undefined]
  case uniform =>
    simp only [provided_eq_some, Bool.and_eq_true, Term.same_iff] at applied
    obtain ⟨⟨⟨⟨extremum, rfl⟩, positive⟩, rfl⟩, rfl⟩ := applied
    obtain ⟨n, last⟩ := Nat.exists_eq_add_one.2 (isPositive_sound positive env)
    simp only [Term.exact_fold, Term.eval_weaken, models.eval_unit, last]
    clear last original
    induction n with
    | zero => exact monoid.unit_op _
    | succ n ih => rw [foldRange_succ, ih, Binary.apply_self extremum]
  case countOnes =>
    unpack applied
    obtain ⟨⟨⟨rfl, rfl⟩, rfl⟩, rfl⟩ := applied
    simp [models.eval_unit, models.eval_one, unitValue, sum_ones, Lean.Grind.Ring.intCast_natCast]

end Kernlark.Equivalence
