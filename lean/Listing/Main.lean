import Kernlark.Check.Program.Print
import Listing.Decode

/-! # Lists the duties of a task and its plans. To read them as words is far quicker than to elaborate them. -/
namespace Kernlark

def listDuties (words : String) : IO Unit := do
  let (task, plans) ← .ofExcept (Replay.decodeLine (Task × List StepPlan) words)
  Print.duties task plans

end Kernlark
