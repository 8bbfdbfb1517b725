import Kernlark.Math.Scalar
import Kernlark.Trusted.Statement

/-!
# The words in which open goals are stated

A `Scalar K` is a real number, an infinity, or undefined. `K` stands for the real numbers.
-/
noncomputable section
namespace Kernlark.Goals
open Classical

variable {K : Type} [ExpField K]
attribute [scoped instance] Lean.Grind.Ring.intCast Lean.Grind.Semiring.natCast

def real (x : K) : Scalar K := some (.finite x)
def posInf : Scalar K := some .posInf
def negInf : Scalar K := some .negInf
def undefined : Scalar K := none

scoped instance : Add (Scalar K) := ⟨Binary.add.apply⟩
scoped instance : Sub (Scalar K) := ⟨Binary.sub.apply⟩
scoped instance : Mul (Scalar K) := ⟨Binary.mul.apply⟩
scoped instance : Div (Scalar K) := ⟨Binary.div.apply⟩
scoped instance : Neg (Scalar K) := ⟨Unary.neg.apply⟩

def maximum : Scalar K → Scalar K → Scalar K := Binary.max.apply
def minimum : Scalar K → Scalar K → Scalar K := Binary.min.apply
def pow : Scalar K → Scalar K → Scalar K := Binary.pow.apply

def abs : Scalar K → Scalar K := Unary.abs.apply
def recip : Scalar K → Scalar K := Unary.recip.apply
def sqrt : Scalar K → Scalar K := Unary.sqrt.apply
def rsqrt : Scalar K → Scalar K := Unary.rsqrt.apply
def exp : Scalar K → Scalar K := Unary.exp.apply
def exp2 : Scalar K → Scalar K := Unary.exp2.apply
def expm1 : Scalar K → Scalar K := Unary.expm1.apply
def log : Scalar K → Scalar K := Unary.log.apply
def log2 : Scalar K → Scalar K := Unary.log2.apply
def log1p : Scalar K → Scalar K := Unary.log1p.apply
def tanh : Scalar K → Scalar K := Unary.tanh.apply
def erf : Scalar K → Scalar K := Unary.erf.apply
def sin : Scalar K → Scalar K := Unary.sin.apply
def cos : Scalar K → Scalar K := Unary.cos.apply
def floor : Scalar K → Scalar K := Unary.floor.apply
def convert : Scalar K → Scalar K := Unary.convert.apply
def whole : Scalar K → Scalar K := Unary.whole.apply

/-- `ifEq a b yes no` is `yes` if `a = b` and else `no`. It is undefined if `a` or `b` is. -/
def ifEq : Scalar K → Scalar K → Scalar K → Scalar K → Scalar K := Comparison.eq.select
def ifLt : Scalar K → Scalar K → Scalar K → Scalar K → Scalar K := Comparison.lt.select
def ifLe : Scalar K → Scalar K → Scalar K → Scalar K → Scalar K := Comparison.le.select

/-- `start op f 0 op … op f (n - 1)`, from the left. -/
def fold {β : Type} (op : β → β → β) (start : β) (n : Int) (f : Int → β) : β :=
  foldRange op start n.toNat fun i => f i

/-- The premise on a cell of an input. Only integer formats use `least` and `spread`. -/
def Admitted (format : Format) (least spread : Nat) (x : K) : Prop :=
  (Buffer.mk format 0 least spread false).Admits x

end Kernlark.Goals
