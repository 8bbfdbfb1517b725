import Kernlark.Check.Equivalence.Term

/-!
# Any recursive definitions of arrays have a solution

It is the least fixed point: a cell whose definition never bottoms out is undefined. So the kernel's
arrays need no closed forms, and no order.
-/
namespace Kernlark.Equivalence

variable {K : Type} [ExpField K] (readings : List Reading)

theorem eval_mono {low high : Arrays (Extended K)} (below : ∀ array indices, low array indices ⊑ high array indices)
    (term : Term) (env : List Int) :
    term.eval (exact K readings) low env ⊑ term.eval (exact K readings) high env := by
  induction term generalizing env with
  | read => exact below _ _
  | unary op _ a => exact op.apply_mono (a env)
  | binary op _ _ a b => simpa using op.apply_mono (a env) (b env)
  | ite c _ _ yes no => cases outcome : c.eval env <;> simp [*]
  | select comparison _ _ _ _ a b yes no => simpa using comparison.select_mono (a env) (b env) (yes env) (no env)
  | fold op _ _ _ start body => simpa using foldRange_mono op (start env) fun _ _ => body _
  | _ => exact refines_refl _

def Eventually (p : Nat → Prop) : Prop := ∃ first, ∀ n ≥ first, p n

theorem Eventually.imp {p q : Nat → Prop} : Eventually p → (∀ n, p n → q n) → Eventually q
  | ⟨first, holds⟩, implies => ⟨first, fun n late => implies n (holds n late)⟩

theorem Eventually.and {p q : Nat → Prop} : Eventually p → Eventually q → Eventually fun n => p n ∧ q n
  | ⟨m, left⟩, ⟨n, right⟩ => ⟨m + n, fun k _ => ⟨left k (by omega), right k (by omega)⟩⟩

theorem Eventually.all {p : Nat → Nat → Prop} (each : ∀ i, Eventually (p i)) :
    ∀ count, Eventually fun n => ∀ i < count, p i n
  | 0 => ⟨0, nofun⟩
  | count + 1 => ((all each count).and (each count)).imp (by grind)

/-- A term reads finitely many cells, so it settles once they have. -/
theorem eval_settles {stage : Nat → Arrays (Extended K)} {limit : Arrays (Extended K)}
    (settles : ∀ array indices, Eventually fun n => stage n array indices = limit array indices)
    (term : Term) (env : List Int) :
    Eventually fun n => term.eval (exact K readings) (stage n) env = term.eval (exact K readings) limit env := by
  induction term generalizing env with
  | read => exact settles _ _
  | unary _ _ a => exact (a env).imp (by simp +contextual)
  | binary _ _ _ a b | ite _ _ _ a b => exact ((a env).and (b env)).imp (by simp +contextual)
  | select _ _ _ _ _ a b yes no => exact (((a env).and (b env)).and ((yes env).and (no env))).imp (by simp +contextual)
  | fold _ _ count _ start body =>
    refine ((start env).and (Eventually.all (fun i => body (env ++ [(i : Int)])) (count.eval env).toNat)).imp ?_
    intro n ⟨sameStart, sameTerms⟩
    simpa [sameStart] using foldRange_congr sameTerms
  | _ => exact ⟨0, fun _ _ => rfl⟩

theorem chain_settles {β : Type} {chain : Nat → Option β} (grows : ∀ n, chain n ⊑ chain (n + 1)) :
    ∃ limit, Eventually fun n => chain n = limit := by
  by_cases defined : ∃ first x, chain first = some x
  · obtain ⟨first, x, value⟩ := defined
    refine ⟨some x, first, fun n late => ?_⟩
    induction late with
    | refl => exact value
    | step _ ih => exact grows _ x ih
  · exact ⟨none, 0, fun n _ => Option.eq_none_iff_forall_ne_some.2 fun x value => defined ⟨n, x, value⟩⟩

theorem exists_solution (given : Arrays (Extended K)) (first : Nat) (definition : Nat → Term) :
    ∃ arrays : Arrays (Extended K), (∀ array < first, arrays array = given array) ∧
      ∀ array ≥ first, ∀ indices, arrays array indices = (definition array).eval (exact K readings) arrays indices := by
  let next (arrays : Arrays (Extended K)) : Arrays (Extended K) := fun array indices =>
    if array < first then given array indices else (definition array).eval (exact K readings) arrays indices
  let stage (n : Nat) := Nat.repeat next n fun _ _ => none
  have grows n : ∀ array indices, stage n array indices ⊑ stage (n + 1) array indices := by
    induction n with
    | zero => exact fun _ _ => nofun
    | succ n ih =>
      intro array indices
      show next (stage n) array indices ⊑ next (stage (n + 1)) array indices
      by_cases known : array < first <;> simp [next, known, refines_refl, eval_mono readings ih]
  have converges array indices := chain_settles (grows · array indices)
  let limit : Arrays (Extended K) := fun array indices => (converges array indices).choose
  have settles array indices : Eventually fun n => stage n array indices = limit array indices :=
    (converges array indices).choose_spec
  have fixed array indices : limit array indices = next limit array indices := by
    obtain ⟨n, late⟩ := (settles array indices).and (eval_settles readings settles (definition array) indices)
    rw [← (late (n + 1) (by omega)).1]
    show next (stage n) array indices = _
    simp only [next, (late n (by omega)).2]
  exact ⟨limit, fun array known => funext fun indices => by rw [fixed]; exact if_pos known,
    fun array _ indices => by rw [fixed]; exact if_neg (by omega)⟩

/-! ## The reference's arrays satisfy their definitions too -/

def readsBelow (bound : Nat) : Term → Bool
  | .read array _ => array.blt bound
  | .unary _ a => readsBelow bound a
  | .binary _ a b | .ite _ a b | .fold _ a _ b => readsBelow bound a && readsBelow bound b
  | .select _ a b c d => readsBelow bound a && readsBelow bound b && readsBelow bound c && readsBelow bound d
  | _ => true

variable {α : Type} (arith : Arithmetic α)

theorem eval_readsBelow {bound : Nat} {one other : Arrays α} (agree : ∀ array < bound, one array = other array)
    {term : Term} (below : readsBelow bound term) (env : List Int) :
    term.eval arith one env = term.eval arith other env := by
  induction term generalizing env <;> simp_all [readsBelow, Term.eval]

theorem define_below {arrays : Arrays α} {next array : Nat} (earlier : array < next) (terms : List Term) :
    define arith arrays next terms array = arrays array := by
  induction terms generalizing arrays next with
  | nil => rfl
  | cons term rest ih => simp [define, ih (Nat.lt_succ_of_lt earlier), Nat.ne_of_lt earlier]

theorem define_unfold {arrays : Arrays α} {next k : Nat} {terms : List Term} {term : Term}
    (found : terms[k]? = some term) (below : readsBelow (next + k) term) (indices : List Int) :
    define arith arrays next terms (next + k) indices = term.eval arith (define arith arrays next terms) indices := by
  induction terms generalizing arrays next k with
  | nil => cases found
  | cons head rest ih =>
    cases k with
    | zero =>
      cases found
      rw [eval_readsBelow arith
        (fun _ earlier => define_below arith (arrays := arrays) (next := next) earlier (term :: rest)) below]
      simp [define, define_below]
    | succ k =>
      rw [show next + (k + 1) = next + 1 + k by omega] at below ⊢
      exact ih found below

end Kernlark.Equivalence
