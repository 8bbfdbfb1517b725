import Kernlark.Check.Program.Placement
import Kernlark.Logic.Reduction

/-! # PyTorch steps, results, and the steps in turn -/
namespace Kernlark
variable {α : Type} {arith : Arithmetic α} {arrays others : Arrays α} {buffers : List Buffer} {memory : Memory α}
  {contents : Contents}

theorem Term.mapReads_refines {replace : Nat → List Ix → Term}
    (reads : ∀ array indices env,
      (replace array indices).eval arith arrays env ⊑ others array (indices.map (Ix.eval env)))
    (term : Term) (env) : (term.mapReads replace).eval arith arrays env ⊑ term.eval arith others env := by
  induction term generalizing env with
  | read array indices => exact reads array indices env
  | unary op a ih => exact (ih env).unary op
  | binary op a b ihA ihB => exact (ihA env).binary (ihB env) op
  | ite condition yes no ihYes ihNo => simp only [mapReads, eval]; split <;> simp [*]
  | select comparison a b yes no ihA ihB ihYes ihNo =>
    have test := (ihA env).compared (arith := arith) (ihB env) comparison
    simp only [mapReads, eval]; split
    · rw [test _ ‹_›]; exact ihYes env
    · rw [test _ ‹_›]; exact ihNo env
    · exact none_refines _
  | fold op start count body ihStart ihBody =>
    simp only [mapReads, eval]
    induction (count.eval env).toNat with
    | zero => exact ihStart env
    | succ n ih => simp only [List.range_succ, List.foldl_append]; exact ih.binary (ihBody _) op
  | _ => exact .refl _

theorem Term.mapReads_read (term : Term) : term.mapReads read = term := by induction term <;> simp [mapReads, *]

theorem Memory.Contains.read (contains : memory.Contains arith arrays buffers contents) {buffer indices} {cell : Ix}
    {env}
    (first : indices.getD 0 0 = cell.eval env) (has : ((contents buffer).has buffers buffer cell).eval env = true) :
    arrays (contents buffer).array [cell.eval env] ⊑ memory.arrays arith buffers buffer indices := by
  obtain ⟨inside, initialized⟩ := (Content.eval_has ..).1 has
  obtain ⟨n, whole⟩ := Int.eq_ofNat_of_zero_le inside.1
  simp only [Memory.arrays, first, inside, and_self, if_true]
  rw [whole] at inside initialized ⊢
  open Classical in exact (contains buffer n (by omega) initialized).decode

theorem Memory.cell_fill (buffer other cell mask) (value : Nat → Option α) :
    let format := (buffers.getD other default).format
    (memory.fill arith buffers buffer mask value).cell (.global other) format cell =
      if other = buffer ∧ cell < (buffers.getD other default).cells ∧ mask cell
      then (Value.ofScalar arith format (value cell)).toBytes format.bytes
      else memory.cell (.global other) format cell := by
  intro format
  have digits {position} (member : position ∈ List.range format.bytes) :
      (cell * format.bytes + position) / format.bytes = cell ∧ (cell * format.bytes + position) % format.bytes =
        position := by
    have less := List.mem_range.1 member
    rw [Nat.mul_comm, Nat.mul_add_div format.bytes_pos, Nat.mul_add_mod, Nat.div_eq_of_lt less, Nat.mod_eq_of_lt less]
    exact ⟨rfl, rfl⟩
  by_cases same : other = buffer
  · subst same
    split <;> refine List.map_congr_left fun position member => ?_ <;> have := digits member <;>
      simp only [Memory.fill, format] at * <;> grind
  · rw [if_neg fun h => same h.1]
    exact List.map_congr_left fun _ _ => by simp [Memory.fill, same]

theorem computeDuties_sound [arith.Exact] {buffer mask term content}
    (contains : memory.Contains arith arrays buffers contents)
    (met : Met arith arrays (computeDuties buffers contents buffer mask term content)) :
    (memory.fill arith buffers buffer (fun cell => mask.eval [cell]) fun cell =>
      term.eval arith (memory.arrays arith buffers) [cell]).Contains arith arrays buffers
        (contents.set buffer content) := by
  intro other cell inside
  rw [Memory.cell_fill]; unfold Contents.set
  by_cases same : other = buffer
  case neg => simpa [same] using contains other cell inside
  subst same
  simp only [if_true, inside, true_and]; intro initialized
  simp only [computeDuties, met_equation, met_claim] at met
  have facts : AllHold [cell] [content.has buffers other (.var 0)] := by simpa [initialized] using inside
  have equation := met.1 [cell] rfl facts
  have fresh := term.mapReads_refines (arith := arith) (arrays := arrays) (others := memory.arrays arith buffers)
    (replace := contents.read buffers) (env := [cell]) fun array indices env => by
      simp only [Contents.read, Term.eval]; split
      · exact contains.read (by cases indices <;> rfl) ‹_›
      · exact none_refines _
  split
  next masked =>
    refine ⟨_, rfl, equation.trans ?_⟩
    rw [Value.toScalar_ofScalar]; dsimp only; split <;> simpa [Term.eval, masked] using fresh
  next kept =>
    refine (contains other cell inside (by simpa [kept] using met.2 _ facts)).weaken (equation.trans ?_)
    dsimp only; split <;> simp_all [Term.eval, Refines.refl]

theorem initial_contains [arith.Exact] (inputs : Inputs α) (count : Nat)
    (agrees : ∀ buffer < count, ∀ cell : Nat, arrays buffer [cell] = some (inputs buffer cell)) :
    (Memory.initial arith buffers inputs count).Contains arith arrays buffers
      fun buffer => ⟨buffer, if buffer < count then .always else .never⟩ := by
  intro buffer cell inside initialized
  have less : buffer < count := Classical.byContradiction fun h => by simp [h] at initialized
  dsimp only; rw [agrees buffer less]; clear agrees initialized
  induction count with
  | zero => omega
  | succ count ih =>
    rw [Memory.initial, Memory.cell_fill]; split
    next h => exact ⟨_, rfl, by rw [Value.toScalar_ofScalar, h.1]; exact .refl _⟩
    exact ih (by grind)

theorem programDuties_sound [arith.Exact] {results steps plans}
    (contains : memory.Contains arith arrays buffers contents)
    (met : ∀ group ∈ programDuties buffers results contents steps plans, Met arith arrays group)
      {post : Memory α → Prop}
    (enough : ∀ memory : Memory α, (∀ result ∈ results, ∀ i : Nat, i < result.count →
      result.expected.eval arith arrays [i] ⊑ memory.arrays arith buffers result.buffer [result.cell.eval [i]]) →
        post memory) :
    Runs arith buffers post steps memory := by
  fun_induction programDuties buffers results contents steps plans generalizing memory with
  | case1 =>
    refine enough _ fun result member i less => ?_
    have duties := met _ (List.mem_map_of_mem member)
    simp only [Result.duties, met_equation, met_claim] at duties
    have facts : AllHold [(i : Int)] [.inRange (.var 0) (.num result.count)] := by simpa
    exact (duties.1 [i] rfl facts).trans (contains.read rfl (duties.2 _ facts))
  | case2 _ _ _ _ _ _ _ _ ih =>
    rw [List.forall_mem_append] at met
    exact launchDuties_sound contains met.1 fun _ contains => ih contains met.2
  | case3 _ _ _ _ _ ih =>
    rw [List.forall_mem_append] at met
    exact Placement.duties_sound contains met.1 fun _ contains => ih contains met.2
  | case4 _ _ _ _ _ _ _ ih =>
    rw [List.forall_mem_cons] at met
    exact ih (computeDuties_sound contains met.1) met.2
  | case5 => simp at met

theorem define_outside (terms : List Term) {next array} (outside : array < next ∨ next + terms.length ≤ array) :
    define arith arrays next terms array = arrays array := by
  induction terms generalizing arrays next with
  | nil => rfl
  | cons term rest ih =>
    rw [List.length_cons] at outside
    rw [define, ih (by omega)]; exact funext fun _ => if_neg (by omega)

theorem Task.reducesTo (task : Task) (plans) (goals : ∀ goal ∈ Duty.goals (task.duties plans).flatten, goal.Holds) :
    task.ReducesTo (Duty.equations (task.duties plans).flatten) := by
  intro α arith inputs _ ⟨arrays, agrees, equations⟩
  have met := met_of_parts arith arrays goals equations
  refine programDuties_sound (arrays := arrays) (plans := plans)
    (initial_contains inputs _ fun buffer less cell => ?_)
    (fun group member duty h => met duty (List.mem_flatten.2 ⟨group, member, h⟩))
    fun memory results result member i less => ?_
  · rw [agrees buffer (by omega), referenceArrays, define_outside _ (.inl less)]; simp [less]
  · refine Refines.trans ?_ (results result member i less)
    conv => lhs; rw [← result.expected.mapReads_read]
    refine Term.mapReads_refines (fun array indices env => ?_) _ _
    by_cases known : array < task.inputCount + task.reference.length
    · rw [agrees array known]; exact .refl _
    · rw [Term.eval, referenceArrays, define_outside _ (.inr (by omega)), if_neg (by omega)]; exact none_refines _

end Kernlark
