import Kernlark.Check.Program.Settled

/-!
# A theorem for each step

Such a theorem names its own step, and what the earlier ones left in the buffers, but not their code or plans.
So it stays the same when another kernel is edited, and the cache can answer for it.
-/
namespace Kernlark

deriving instance DecidableEq for Content

/-- The buffers that steps have written, latest first. -/
abbrev History := List (Nat × Content)

def History.contents (inputCount : Nat) (history : History) : Contents := fun buffer =>
  ((history.find? (·.1 == buffer)).map (·.2)).getD ⟨buffer, if buffer < inputCount then .always else .never⟩

theorem History.contents_append (inputCount buffer) (later history : History) :
    History.contents inputCount (later ++ history) buffer
      = ((later.find? (·.1 == buffer)).map (·.2)).getD (history.contents inputCount buffer) := by
  simp only [contents, List.find?_append]
  cases later.find? (·.1 == buffer) <;> rfl

def stepDuties (buffers : List Buffer) (contents : Contents) : Step → StepPlan → List (List Duty)
  | .launch launch, .launch shared locals segment updates =>
    launchDuties buffers contents (.of buffers launch shared locals) segment updates
  | .launch launch, .place placement => placement.duties buffers contents launch
  | .compute buffer mask term, .compute content => [computeDuties buffers contents buffer mask term content]
  | _, _ => [Duty.unless .plan [] false]

def stepChanges (contents : Contents) : Step → StepPlan → History
  | _, .launch _ _ _ updates => updates.map fun update => (update.buffer, update.content)
  | _, .place placement =>
    placement.buffers.map fun rows => (rows.buffer, { contents rows.buffer with array := rows.array })
  | .compute buffer _ _, .compute content => [(buffer, content)]
  | _, _ => []

variable {task : Task} {history next : History} {first : Step} {steps : List Step} {plan : StepPlan}
  {own later equations : List Equation}

/-- These last steps of the task, and its results, are settled. -/
def Task.SettledFrom (task : Task) (history : History) (steps : List Step) (equations : List Equation) : Prop :=
  ∃ plans, Settled (programDuties task.buffers task.results (history.contents task.inputCount) steps plans) equations

theorem Task.SettledFrom.results
    (settled : Settled (task.results.map (Result.duties task.buffers (history.contents task.inputCount))) equations) :
    task.SettledFrom history [] equations := ⟨[], settled⟩

theorem Task.SettledFrom.step
    (settled : Settled (stepDuties task.buffers (history.contents task.inputCount) first plan) own)
    (rest : task.SettledFrom next steps later)
    (changed : stepChanges (history.contents task.inputCount) first plan ++ history = next) :
    task.SettledFrom history (first :: steps) (own ++ later) := by
  obtain ⟨plans, rest⟩ := rest
  subst changed
  refine ⟨plan :: plans, ?_⟩
  have joined := settled.join rest
  cases first <;> cases plan <;> simp only [stepDuties, stepChanges, programDuties] at settled joined ⊢
  case launch.compute | compute.launch | compute.place => exact settled.not_false.elim
  all_goals
    refine cast (a := joined) <|
      congrArg (fun contents => Settled (_ ++ programDuties _ _ contents steps plans) _) (funext fun buffer => ?_)
    rw [History.contents_append]
  · simp [Contents.after, List.find?_map, Function.comp_def]
  · simp only [Placement.contentsAfter, Placement.rowsOf, List.find?_map, Function.comp_def]
    cases found : List.find? _ _ with
    | none => rfl
    | some rows => simp [show rows.buffer = buffer by simpa using List.find?_some found]
  · grind [Contents.set]

theorem Task.SettledFrom.reduces (settled : task.SettledFrom [] task.steps equations) : task.ReducesTo equations :=
  settled.elim fun plans settled => settled.2 ▸ task.reducesTo plans settled.1

end Kernlark
