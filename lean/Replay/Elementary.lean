import Replay.Interval

/-! # Enclosures of the elementary functions, by series with bounded remainders -/
namespace Kernlark.Replay.Interval

def ln2 : Interval := around (.ofBits 0x3FE62E42FEFA39EF)

def pi : Interval := around (.ofBits 0x400921FB54442D18)

/-- `first * (1 + ratio 1 * (1 + ratio 2 * …))`. From `terms` on, each ratio must be at most 1/2 in
size, so that the tail lies between 0 and 2. -/
private def series (first : Interval) (ratio : Nat → Interval) (terms : Nat) : Interval :=
  first * terms.foldRev (fun n _ tail => 1 + ratio (n + 1) * tail) ⟨0, 2⟩

@[noinline] private def negligible : Interval := ⟨0, 1e-300⟩

@[noinline] private def nearlyOne : Interval := ⟨1 - 1e-15, 1⟩

private def expAt (x : Float) : Interval :=
  if x == 0 then 1
  else if x < -700 then negligible
  else if 700 < x then overflow
  else
    let doublings := (x * 1.4427).round
    let rest := point x - point doublings * ln2
    series (point (Float.scaleB 1 doublings.toInt64.toInt)) (fun n => rest / ofInt n) 13

def exp : Interval → Interval := increasing expAt

/-- With `x = m * 2 ^ e` and `z = (m - 1) / (m + 1)`, this is `e * log 2 + 2 * artanh z`. -/
private def logAt (x : Float) : Interval :=
  if x == 1 then 0
  else
    let (m, e) := x.frExp
    let (m, e) := if m < 0.7 then (2 * m, e - 1) else (m, e)
    let z := (point m - 1) / (point m + 1)
    let square := z * z
    ofInt e * ln2 + series (2 * z) (fun n => square * ofInt (2 * n - 1) / ofInt (2 * n + 1)) 11

/-- Requires `0 < a.low`. -/
def log : Interval → Interval := increasing logAt

private def odd (f : Float → Interval) (x : Float) : Interval := if x < 0 then -f (-x) else f x

def tanh : Interval → Interval :=
  increasing <| odd fun x => 2 / (1 + expAt (-2 * x)) - 1

/-- Abramowitz and Stegun, 7.1.6. From 6 on, `1 - erf x` is below `3e-17`. -/
def erf : Interval → Interval :=
  increasing <| odd fun x =>
    if 6 ≤ x then nearlyOne
    else
      let square := point x * point x
      let terms := 24 + (3 * x * x).toUInt64.toNat
      series (2 * point x * exp (-square) / pi.sqrt) (fun n => 2 * square / ofInt (2 * n + 1)) terms

def sin (a : Interval) : Interval :=
  let rest := a - point (a.low / 6.283185307179586).round * 2 * pi
  if rest.isFinite && rest.magnitude ≤ 4 then
    let square := rest * rest
    series rest (fun n => -square / ofInt (2 * n * (2 * n + 1))) 18
  else ⟨-1, 1⟩

def cos (a : Interval) : Interval := if a.isZero then 1 else sin (a + pi / 2)

end Kernlark.Replay.Interval
