import Kernlark.Check.Equivalence.Claim

/-!
# Certificates of identities

Each subformula that is not a sum or a product is a variable, by its position in a table. A certificate
refutes the negation of the identity by case splits, and by sums and products of polynomial facts.
-/
noncomputable section
namespace Kernlark.Equivalence
open Lean Lean.Grind CommRing

variable {K : Type} [ExpField K]
attribute [local instance] Ring.intCast Semiring.natCast

def Formula.same : Formula → Formula → Bool
  | atom m, atom n => m.beq n
  | constant _ _ s m d, constant _ _ t n e | overLogTwo _ _ s m d, overLogTwo _ _ t n e =>
    s == t && m.beq n && d.beq e
  | unary f a, unary g b => f == g && a.same b
  | binary f a b, binary g c d => f == g && a.same c && b.same d
  | select p a b c d, select q e f g h => p == q && a.same e && b.same f && c.same g && d.same h
  | _, _ => false

theorem Formula.same_value (atoms : Nat → K) {a b : Formula} (same : a.same b) : a.value atoms = b.value atoms := by
  induction a generalizing b <;> cases b <;> simp only [Formula.same, Bool.and_eq_true, beq_iff_eq, Nat.beq_eq,
    reduceCtorEq] at same <;> simp only [value]
  case atom => rw [same]
  case constant | overLogTwo => obtain ⟨⟨rfl, rfl⟩, rfl⟩ := same; rfl
  case unary ih _ _ => rw [same.1, ih same.2]
  case binary left right _ _ _ => rw [same.1.1, left same.1.2, right same.2]
  case select a b c d _ _ _ _ _ => rw [same.1.1.1.1, a same.1.1.1.2, b same.1.1.2, c same.1.2, d same.2]

def Formula.toExpr (table : List Formula) (formula : Formula) : Option Expr :=
  let combine (op : Expr → Expr → Expr) (a b : Option Expr) := a.bind fun a => b.map (op a)
  match formula with
  | constant _ _ negative n 1 => some (bif negative then .neg (.natCast n) else .natCast n)
  | unary .neg a => (a.toExpr table).map .neg
  | binary .add a b => combine .add (a.toExpr table) (b.toExpr table)
  | binary .sub a b => combine .sub (a.toExpr table) (b.toExpr table)
  | binary .mul a b => combine .mul (a.toExpr table) (b.toExpr table)
  | other => (table.findIdx? other.same).map .var

def contextOf (values : Nat → K) : Nat → Context K
  | 0 => .leaf 0
  | n + 1 => .branch n (contextOf values n) (.leaf (values n))

theorem contextOf_get (values : Nat → K) {k n : Nat} (inRange : k < n) : (contextOf values n).get k = values k := by
  induction n with
  | zero => omega
  | succ n ih =>
    show (Nat.ble n k).rec ((contextOf values n).get k) (values n) = values k
    cases last : Nat.ble n k
    · exact ih (Nat.lt_of_not_le fun le => by simp [Nat.ble_eq_true_of_le le] at last)
    · exact congrArg values (by have := Nat.le_of_ble_eq_true last; omega)

def tableContext (atoms : Nat → K) (table : List Formula) : Context K :=
  contextOf (fun k => (table.getD k .one).value atoms) table.length

theorem Formula.denote_toExpr (atoms : Nat → K) {table : List Formula} {formula : Formula} {expr : Expr}
    (found : formula.toExpr table = some expr) : expr.denote (tableContext atoms table) = formula.value atoms := by
  fun_induction toExpr table formula generalizing expr <;>
    simp +zetaDelta only [Option.bind_eq_some_iff, Option.map_eq_some_iff, Option.some.injEq] at found
  next negative n =>
    have := value_natural atoms n
    simp only [natural, value, cond] at this
    cases negative <;> simp only [← found, value, cond, this] <;> rw [Semiring.ofNat_eq_natCast n] <;> rfl
  next ih => obtain ⟨_, a, rfl⟩ := found; exact congrArg Neg.neg (ih a)
  next left right => obtain ⟨_, a, _, b, rfl⟩ := found; rw [value, ← left a, ← right b]; rfl
  next left right => obtain ⟨_, a, _, b, rfl⟩ := found; rw [value, ← left a, ← right b]; exact Ring.sub_eq_add_neg ..
  next left right => obtain ⟨_, a, _, b, rfl⟩ := found; rw [value, ← left a, ← right b]; rfl
  next =>
    obtain ⟨k, position, rfl⟩ := found
    obtain ⟨inRange, same, _⟩ := List.findIdx?_eq_some_iff_getElem.1 position
    refine (contextOf_get _ inRange).trans ?_
    simp [inRange, same_value atoms same]

structure Fact where
  poly : Poly
  relation : Relation

def Fact.Holds (context : Context K) (fact : Fact) : Prop := fact.relation.Holds (fact.poly.denote context)

def Fact.isFalse : Fact → Bool
  | ⟨.num n, .zero⟩ => n != 0
  | ⟨.num n, .nonzero⟩ => n == 0
  | ⟨.num n, .nonneg⟩ => n < 0
  | ⟨.num n, .positive⟩ => n ≤ 0
  | _ => false

theorem Fact.not_holds {fact : Fact} (isFalse : fact.isFalse) (context : Context K) : ¬ fact.Holds context := by
  unfold Fact.isFalse at isFalse
  split at isFalse <;> try cases isFalse
  all_goals
    rename_i n
    have := OrderedRing.pos_intCast_of_pos (R := K) n
    have := OrderedRing.neg_intCast_of_neg (R := K) n
    have : n = 0 → (n : K) = 0 := fun zero => zero ▸ Ring.intCast_zero
    simp only [Holds, Relation.Holds, show (Poly.num n).denote context = (n : K) from rfl]
    generalize (n : K) = x at *
    grind

def Relation.add : Relation → Relation → Option Relation
  | zero, other | other, zero => some other
  | nonneg, nonneg => some nonneg
  | nonneg, positive | positive, nonneg | positive, positive => some positive
  | _, _ => none

def Relation.mul : Relation → Relation → Option Relation
  | positive, positive => some positive
  | nonneg, positive | positive, nonneg | nonneg, nonneg => some nonneg
  | positive, nonzero => some nonzero
  | _, _ => none

/-- A fact that follows from those at hand. -/
inductive Consequence
  | fact (position : Nat)
  /-- `0 < n + 1`. -/
  | successor (n : Nat)
  | square (a : Expr)
  /-- Any multiple of an equation. -/
  | multiple (factor : Expr) (equation : Consequence)
  | add (a b : Consequence)
  | mul (a b : Consequence)

def Consequence.run (facts : List Fact) : Consequence → Option Fact
  | fact position => facts[position]?
  | successor n => some ⟨.num (n + 1 : Nat), .positive⟩
  | square a => some ⟨(a.mul a).toPoly, .nonneg⟩
  | multiple factor equation => match equation.run facts with
    | some ⟨poly, .zero⟩ => some ⟨factor.toPoly.mul poly, .zero⟩
    | _ => none
  | add a b => (a.run facts).bind fun a => (b.run facts).bind fun b =>
    (a.relation.add b.relation).map (⟨a.poly.combine b.poly, ·⟩)
  | mul a b => (a.run facts).bind fun a => (b.run facts).bind fun b =>
    (a.relation.mul b.relation).map (⟨a.poly.mul b.poly, ·⟩)

theorem Relation.add_holds {r s t : Relation} {x y : K} (sum : r.add s = some t)
    (left : r.Holds x) (right : s.Holds y) :
    t.Holds (x + y) := by
  have nonneg := ExpField.add_nonneg (a := x) (b := y)
  have positive := ExpField.add_pos (a := x) (b := y)
  cases r <;> cases s <;> cases sum <;>
    simp_all [Holds, Semiring.add_zero, AddCommMonoid.zero_add, Std.le_of_lt]

theorem Relation.mul_holds {r s t : Relation} {x y : K} (product : r.mul s = some t) (left : r.Holds x)
    (right : s.Holds y) : t.Holds (x * y) := by
  cases r <;> cases s <;> cases product
  · exact OrderedRing.mul_nonneg left right
  · exact OrderedRing.mul_nonneg left (Std.le_of_lt right)
  · exact fun zero => (Field.of_mul_eq_zero zero).elim (Std.ne_of_lt left).symm right
  · exact OrderedRing.mul_nonneg (Std.le_of_lt left) right
  · exact OrderedRing.mul_pos left right

theorem Consequence.holds {context : Context K} {facts : List Fact} (hold : ∀ fact ∈ facts, fact.Holds context)
    {step : Consequence} {result : Fact} (ran : step.run facts = some result) : result.Holds context := by
  induction step generalizing result <;>
    simp only [run, Option.bind_eq_some_iff, Option.map_eq_some_iff, Option.some.injEq] at ran
  case fact => exact hold _ (List.mem_of_getElem? ran)
  case successor => exact ran ▸ OrderedRing.pos_intCast_of_pos _ (by omega)
  case square =>
    simp only [← ran, Fact.Holds, Expr.denote_toPoly]
    exact ExpField.mul_self_nonneg _
  case multiple ih =>
    split at ran <;> cases ran
    have zero := ih ‹_›
    simp only [Fact.Holds, Relation.Holds, Poly.denote_mul] at zero ⊢
    rw [zero, Semiring.mul_zero]
  case add left right =>
    obtain ⟨_, a, _, b, _, sum, rfl⟩ := ran
    simpa only [Fact.Holds, Poly.denote_combine] using Relation.add_holds sum (left a) (right b)
  case mul left right =>
    obtain ⟨_, a, _, b, _, product, rfl⟩ := ran
    simpa only [Fact.Holds, Poly.denote_mul] using Relation.mul_holds product (left a) (right b)

/-- New claims and facts go to the front of their lists. -/
inductive Refutation
  | absurd (consequence : Consequence)
  | derive (consequence : Consequence) (rest : Refutation)
  /-- Takes a claim apart: `never` ends the proof, a sign becomes a fact, and `and` gives its two halves. -/
  | use (position : Nat) (rest : Refutation)
  | either (position : Nat) (left right : Refutation)
  | compare (a : Expr) (positive zero negative : Refutation)

def Refutation.refutes (table : List Formula) : Refutation → List Claim → List Fact → Bool
  | absurd step, _, facts => (step.run facts).any Fact.isFalse
  | derive step rest, claims, facts => (step.run facts).any fun fact => rest.refutes table claims (fact :: facts)
  | use position rest, claims, facts => match claims[position]? with
    | some .never => true
    | some (.sign formula relation) =>
      (formula.toExpr table).any fun expr => rest.refutes table claims (⟨expr.toPoly, relation⟩ :: facts)
    | some (.and p q) => rest.refutes table (p :: q :: claims) facts
    | _ => false
  | either position left right, claims, facts => match claims[position]? with
    | some (.or p q) => left.refutes table (p :: claims) facts && right.refutes table (q :: claims) facts
    | _ => false
  | compare a positive zero negative, claims, facts =>
    positive.refutes table claims (⟨a.toPoly, .positive⟩ :: facts)
      && zero.refutes table claims (⟨a.toPoly, .zero⟩ :: facts)
      && negative.refutes table claims (⟨a.neg.toPoly, .positive⟩ :: facts)

theorem Refutation.sound {atoms : Nat → K} {table claims facts} {refutation : Refutation}
    (refutes : refutation.refutes table claims facts) (claimed : ∀ claim ∈ claims, claim.Holds atoms)
    (known : ∀ fact ∈ facts, fact.Holds (tableContext atoms table)) : False := by
  have also {β : Type} {p : β → Prop} {x : β} {xs : List β} (head : p x) (tail : ∀ y ∈ xs, p y) :=
    List.forall_mem_cons.2 ⟨head, tail⟩
  induction refutation generalizing claims facts <;>
    simp only [Refutation.refutes, Option.any_eq_true, Bool.and_eq_true] at refutes
  case absurd =>
    obtain ⟨_, ran, isFalse⟩ := refutes
    exact Fact.not_holds isFalse _ (Consequence.holds known ran)
  case derive ih =>
    obtain ⟨_, ran, rest⟩ := refutes
    exact ih rest claimed (also (Consequence.holds known ran) known)
  case use ih =>
    split at refutes <;> try cases refutes
    all_goals have holds := claimed _ (List.mem_of_getElem? ‹_›)
    · exact holds
    · obtain ⟨_, found, rest⟩ := (Option.any_eq_true ..).1 refutes
      refine ih rest claimed (also ?_ known)
      rwa [Fact.Holds, Expr.denote_toPoly, Formula.denote_toExpr atoms found]
    · exact ih refutes (also holds.1 (also holds.2 claimed)) known
  case either left right =>
    split at refutes <;> try cases refutes
    obtain ⟨first, second⟩ := Bool.and_eq_true_iff.1 refutes
    obtain holds | holds := claimed _ (List.mem_of_getElem? ‹_›)
    · exact left first (also holds claimed) known
    · exact right second (also holds claimed) known
  case compare a _ _ _ positive zero negative =>
    have three (x : K) : 0 < x ∨ x = 0 ∨ 0 < -x := by grind
    obtain sign | sign | sign := three (a.denote (tableContext atoms table))
    · exact positive refutes.1.1 claimed (also (by rwa [Fact.Holds, Expr.denote_toPoly]) known)
    · exact zero refutes.1.2 claimed (also (by rwa [Fact.Holds, Expr.denote_toPoly]) known)
    · exact negative refutes.2 claimed (also (by rwa [Fact.Holds, Expr.denote_toPoly]) known)

def Sign.claim (number : Nat) : Sign → Claim
  | any => .always
  | nonneg => .sign (.atom number) .nonneg
  | positive => .sign (.atom number) .positive

/-- The negation of the identity, and everything that may be set against it. -/
def Identity.claims (identity : Identity) (table : List Formula) (hints : List Hint) : List Claim :=
  let ⟨signs, left, right⟩ := identity
  let agree := Claim.and (.safe right) (.equal left right)
  (bif left.staysFinite then .and (.safe left) agree.not else (Claim.and (.safe left) agree).not)
    :: ((List.range signs.length).map (fun number => (signs.getD number .any).claim number)
      ++ (table.map .meaning ++ hints.map Hint.claim))

theorem Identity.valid_of_refutes {identity : Identity} (table : List Formula) (hints : List Hint)
    (refutation : Refutation) (refutes : refutation.refutes table (identity.claims table hints) [] = true) :
    identity.Valid := by
  intro K _ atoms signs safe
  refine Classical.byContradiction fun wrong => refutation.sound (atoms := atoms) refutes ?_ nofun
  simp only [claims, List.forall_mem_cons, List.forall_mem_append, List.forall_mem_map]
  refine ⟨?_, fun number _ => ?_, fun _ _ => Claim.meaning_holds .., fun _ _ => Hint.holds ..⟩
  · cases finite : identity.left.staysFinite <;>
      simp only [cond, Claim.Holds, Claim.not_holds, Claim.safe_holds, Claim.equal_holds]
    · exact wrong
    · exact ⟨safe finite, fun agree => wrong ⟨safe finite, agree⟩⟩
  · have := signs number
    cases sign : identity.signs.getD number .any <;> rw [sign] at this <;> exact this

end Kernlark.Equivalence
