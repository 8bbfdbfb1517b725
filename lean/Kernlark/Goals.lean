import Kernlark.Goals.Float32.Answers
import Kernlark.Goals.Formula
import Kernlark.Goals.Loops

/-! # What the file of an open goal imports -/
