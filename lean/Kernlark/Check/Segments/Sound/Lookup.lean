import Kernlark.Check.Segments.Sound.Steps

/-! # Data that is used as an index -/
namespace Kernlark
variable {α : Type} {arith : Arithmetic α} [laws : arith.Exact] {arrays : Arrays α} {env : List Int} {scope : Scope}
  {symbolic last : SymThread} {thread : Thread α} {lookup : Lookup} {n count : Nat}

theorem Term.eval_gather {position body : Term} (less : n < count)
    (isNumber : ∀ i : Int, position.eval arith arrays (env ++ [i]) = some (arith.ofInt n)) :
    (gather env.length count position body).eval arith arrays env = body.eval arith arrays (env ++ [(n : Int)]) := by
  have zero : some (arith.ofInt 0) = arith.unit .add := laws.zero.symm
  simp only [gather, eval, isNumber, Arithmetic.test, laws.compare, Comparison.onInts, Ix.eval_num, Int.toNat_natCast,
    Int.natCast_zero, zero, Ix.eval_var]
  refine ((laws.monoid .add rfl).fold_single (n := count) n fun i _ differs => ?_).trans ?_ <;> simp [*]

theorem Lookup.entry_sound (has : scope.Has env) (describes : symbolic.Describes arith arrays env thread)
    (met : Met arith arrays (lookup.duties scope symbolic)) :
    ∃ n < lookup.count, arrays lookup.array (lookup.indices.map (Ix.eval env)) = some (arith.ofInt n) ∧
      (lookup.entry env.length).Describes arith arrays (env ++ [(n : Int)]) thread := by
  simp only [duties, met_equation, met_append, met_unless, Bool.and_eq_true, decide_eq_true_eq] at met
  obtain ⟨demand, ⟨⟨integer, fits⟩, named⟩, atHead⟩ := met
  have demand := demand env has.length has.facts _ rfl
  rw [Term.eval] at demand
  cases whole : (Term.unary .whole (.read lookup.array lookup.indices)).eval arith arrays env with
  | none => rw [whole] at demand; cases demand
  | some x =>
  obtain ⟨n, _, rfl, isNumber⟩ := Term.natural_of_whole whole
  have less : n < lookup.count := Classical.byContradiction fun large => by
    rw [whole] at demand
    simp [Term.eval, Arithmetic.test, laws.compare, Comparison.onInts, large] at demand
  obtain ⟨type, integer⟩ := Option.isSome_iff_exists.1 integer
  have width : type.bits = 8 * lookup.format.bytes := by
    revert integer; cases lookup.format <;> intro integer <;> cases integer <;> rfl
  have bits := Value.hasBits_of_natural integer (Form.duties_sound has (describes.registers _) named _ isNumber)
    (by rw [width]; omega)
  have head : (lookup.head.subst (Ix.vars 0 env.length)).toThread.Describes arith arrays
      (env ++ [(n : Int)]) thread := by
    simpa [Point.describes_subst] using Point.duties_sound has describes atHead
  refine ⟨n, less, isNumber, head.pc, head.clock, fun r => ?_⟩
  simp only [entry, Registers.get_cons]; split
  · subst r; simpa [Sym.Describes, width] using bits
  · exact head.registers r

theorem Lookup.result_sound (less : n < lookup.count)
    (isNumber : arrays lookup.array (lookup.indices.map (Ix.eval env)) = some (arith.ofInt n))
    (inner : last.Describes arith arrays (env ++ [(n : Int)]) thread)
    (outer : lookup.exit.toThread.Describes arith arrays env thread) :
    (lookup.result env.length last).Describes arith arrays env thread := by
  refine ⟨outer.pc, outer.clock, fun r => ?_⟩
  simp only [result]
  induction lookup.picked with
  | nil => exact outer.registers r
  | cons first rest ih =>
    rw [List.map_cons, List.cons_append, Registers.get_cons]; split
    case isFalse => exact ih
    subst r
    rw [Sym.Describes, Term.eval_gather less fun _ => by simpa [Term.eval, Function.comp_def] using isNumber]
    exact (inner.registers _).toTerm _

omit laws in
/-- A thread takes one turn of a loop whose other turns only load. -/
theorem Leads.one_turn {world : World α} {id post} {turn : Nat → List (Event α)} (less : n < count)
    (loads : ∀ i, ∀ event ∈ turn i, event.kind.binding = false) (leads : Leads world id thread (turn n) post) :
    Leads world id thread ((List.range count).flatMap turn) post := by
  obtain ⟨before, after, parts⟩ := List.append_of_mem (List.mem_range.2 less)
  rw [parts, List.flatMap_append, List.flatMap_cons]
  exact .passing (List.forall_mem_flatMap.2 fun i _ => loads i)
    (leads.andThen fun _ => .skipping (List.forall_mem_flatMap.2 fun i _ => loads i))

end Kernlark
