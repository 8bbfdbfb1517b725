import Kernlark.Check.Safety.Placement
import Kernlark.Trusted.Host

/-!
# The duties of a whole host program

Each step takes the buffers from one content to the next, and the last contents give the results.
-/
namespace Kernlark

/-- What a launch leaves in a buffer that it writes. The source's one variable is the cell. -/
structure Update where
  buffer : Nat
  content : Content
  source : Source

inductive StepPlan
  | launch (shared locals : List Format) (segment : Segment) (updates : List Update)
  | compute (content : Content)
  | place (placement : Placement)

abbrev Contents := Nat → Content

def Contents.set (contents : Contents) (buffer : Nat) (content : Content) : Contents :=
  fun other => if other = buffer then content else contents other

def Contents.after (contents : Contents) (updates : List Update) : Contents :=
  fun buffer => ((updates.find? (·.buffer == buffer)).map (·.content)).getD (contents buffer)

variable (buffers : List Buffer) (contents : Contents)

/-- `cell` lies in the buffer and is initialised. -/
def Content.has (content : Content) (buffer : Nat) (cell : Ix) : Cond :=
  (Cond.inRange cell (.num (buffers.getD buffer default).cells)).both (content.initialized.subst [cell])

def Launch.facts (launch : Launch) : List Cond :=
  [.inRange (.var 0) (.num launch.grid.x), .inRange (.var 1) (.num launch.grid.y),
    .inRange (.var 2) (.num launch.grid.z), .inRange (.var 3) (.num launch.block.x),
    .inRange (.var 4) (.num launch.block.y), .inRange (.var 5) (.num launch.block.z)]

def Setting.of (launch : Launch) (shared locals : List Format) : Setting where
  launch
  buffers := buffers.map (·.bytes)
  format region :=
    match region.space with
    | .global => (buffers.getD region.number default).format
    | .shared => shared.getD region.number default
    | .local => locals.getD region.number default

def Clock.zero : Clock Ix := ⟨.num 0, .num 0, .num 0⟩

def Update.reader (update : Update) : Reader :=
  ⟨update.buffer, 1, ⟨.global, update.buffer⟩,
    ⟨[], [update.content.has buffers update.buffer (.var 0)], .zero, .num 0, .var 0⟩, fun _ => .always⟩

def Update.duties (launch : Launch) (writes : Writes) (update : Update) : List Duty :=
  let reader := update.reader buffers
  .equation [] ⟨1, reader.access.facts, .read update.content.array [.var 0], update.source.term (.var 0)⟩ ::
    reader.duties launch contents writes update.source

/-- The duties of stage 1, of pairs of sites, of reads, and of the buffers afterwards. -/
def launchDuties (setting : Setting) (segment : Segment) (updates : List Update) : List (List Duty) :=
  let launch := setting.launch
  let (final, followed) := segment.execute setting ⟨6, launch.facts⟩ ⟨0, .zero, []⟩
  let outline := segment.outline 6
  let sites := outline.sites 6 launch.facts (.num 0)
  let writes := Writes.of outline sites
  [Duty.unless .launch [] launch.valid ++ followed ++ Duty.unless .plan [final.pc] (launch.code.length ≤ final.pc),
    sites.flatMap Site.dyeDuties ++ orderDuties launch sites,
    sites.flatMap (Site.loadDuties launch contents sites writes),
    Duty.unless .plan []
        ((writes.stores.map (·.region) ++ writes.updated).all fun region =>
          region.space != .global || updates.any (·.buffer == region.number)) ++
      updates.flatMap (Update.duties buffers contents launch writes)]

def Placement.facts (placement : Placement) (launch : Launch) : List Cond :=
  .inRange (.var 6) (.num placement.table.count) :: launch.facts

def Placement.sites (placement : Placement) (launch : Launch) : List Site :=
  placement.outline.sites 7 (placement.facts launch) (.num 0)

/-- In four groups, as those of any other launch are. -/
def Placement.duties (placement : Placement) (launch : Launch) : List (List Duty) :=
  let sites := placement.sites launch
  let writers := sites.filterMap Site.writer
  [Duty.unless .launch [] launch.valid ++
      placement.followDuties (.of buffers launch [] []) ⟨7, placement.facts launch⟩ ⟨0, .zero, []⟩,
    placement.table.duties ((writers.take 1).map (·.site.mark.pc)) ++
      writers.flatMap fun a => writers.flatMap (placement.pairDuties a),
    sites.flatMap (placement.siteDuties contents),
    placement.buffers.flatMap fun rows =>
      placement.rowsDuties contents writers ((contents rows.buffer).has buffers rows.buffer (.var 0)) rows]

def Term.mapReads (replace : Nat → List Ix → Term) : Term → Term
  | read array indices => replace array indices
  | unary op a => unary op (a.mapReads replace)
  | binary op a b => binary op (a.mapReads replace) (b.mapReads replace)
  | ite condition yes no => ite condition (yes.mapReads replace) (no.mapReads replace)
  | select comparison a b yes no =>
    select comparison (a.mapReads replace) (b.mapReads replace) (yes.mapReads replace) (no.mapReads replace)
  | fold op start count body => fold op (start.mapReads replace) count (body.mapReads replace)
  | term => term

/-- A read of a buffer as a read of its content. -/
def Contents.read (buffer : Nat) (indices : List Ix) : Term :=
  let cell := indices.getD 0 (.num 0)
  .ite ((contents buffer).has buffers buffer cell) (.read (contents buffer).array [cell]) .undefined

def computeDuties (buffer : Nat) (mask : Cond) (term : Term) (content : Content) : List Duty :=
  let facts := [content.has buffers buffer (.var 0)]
  let fresh := term.mapReads (contents.read buffers)
  .equation [] ⟨1, facts, .read content.array [.var 0],
      if mask = .always then fresh else .ite mask fresh (.read (contents buffer).array [.var 0])⟩ ::
    Duty.claim .initialized [] facts (.or mask (contents buffer).initialized)

def Result.duties (result : Result) : List Duty :=
  let facts := [Cond.inRange (.var 0) (.num result.count)]
  .equation [] ⟨1, facts, result.expected, .read (contents result.buffer).array [result.cell]⟩ ::
    Duty.claim .initialized [] facts ((contents result.buffer).has buffers result.buffer result.cell)

/-- In groups, for reports: four for a launch, one for any other step, and one for each result. -/
def programDuties (results : List Result) (contents : Contents) : List Step → List StepPlan → List (List Duty)
  | [], _ => results.map (Result.duties buffers contents)
  | .launch launch :: steps, .launch shared locals segment updates :: plans =>
    launchDuties buffers contents (.of buffers launch shared locals) segment updates ++
      programDuties results (contents.after updates) steps plans
  | .launch launch :: steps, .place placement :: plans =>
    placement.duties buffers contents launch ++ programDuties results (placement.contentsAfter contents) steps plans
  | .compute buffer mask term :: steps, .compute content :: plans =>
    computeDuties buffers contents buffer mask term content ::
      programDuties results (contents.set buffer content) steps plans
  | _, _ => [Duty.unless .plan [] false]

def Task.initialContents (task : Task) : Contents :=
  fun buffer => ⟨buffer, if buffer < task.inputCount then .always else .never⟩

def Task.duties (task : Task) (plans : List StepPlan) : List (List Duty) :=
  programDuties task.buffers task.results task.initialContents task.steps plans

end Kernlark
