import Kernlark.Trusted.Index

/-! # Index expressions over a box: a stretch of integers for each variable -/
namespace Kernlark.Replay

/-- The integers from `low` to `high`, both included. -/
structure Stretch where
  low : Int
  high : Int
  deriving BEq, Hashable, Inhabited

@[inline] def Stretch.point (n : Int) : Stretch := ⟨n, n⟩

@[inline] def Stretch.isPoint (a : Stretch) : Bool := a.low == a.high

def Stretch.Has (a : Stretch) (n : Int) : Prop := a.low ≤ n ∧ n ≤ a.high

abbrev Box := List Stretch

def Box.Has (box : Box) (env : List Int) : Prop := ∀ k, (box.getD k (.point 0)).Has (env.getD k 0)

def stretchOf (box : Box) : Ix → Stretch
  | .var position => box.getD position (.point 0)
  | .num value => .point value
  | .add a b => let x := stretchOf box a; let y := stretchOf box b; ⟨x.low + y.low, x.high + y.high⟩
  | .sub a b => let x := stretchOf box a; let y := stretchOf box b; ⟨x.low - y.high, x.high - y.low⟩
  | .mul a factor => let x := stretchOf box a; ⟨x.low * factor, x.high * factor⟩
  | .div a divisor => let x := stretchOf box a; ⟨x.low / divisor, x.high / divisor⟩
  | .mod a divisor =>
    let x := stretchOf box a
    if x.low / divisor = x.high / divisor then ⟨x.low % divisor, x.high % divisor⟩ else ⟨0, divisor - 1⟩
  | .ifLe a b yes no =>
    let x := stretchOf box a; let y := stretchOf box b
    if x.high ≤ y.low then stretchOf box yes
    else if y.high < x.low then stretchOf box no
    else let p := stretchOf box yes; let q := stretchOf box no; ⟨min p.low q.low, max p.high q.high⟩

/-- The truth of a condition, if it is the same all over the box. -/
def truthOf (box : Box) : Cond → Option Bool
  | .always => some true
  | .le a b =>
    let x := stretchOf box a; let y := stretchOf box b
    if x.high ≤ y.low then some true else if y.high < x.low then some false else none
  | .eq a b =>
    let x := stretchOf box a; let y := stretchOf box b
    if x.high < y.low ∨ y.high < x.low then some false
    else if x.high ≤ y.low ∧ y.high ≤ x.low then some true else none
  | .and p q =>
    match truthOf box p with
    | some false => some false
    | some true => truthOf box q
    | none => if truthOf box q = some false then some false else none
  | .or p q =>
    match truthOf box p with
    | some true => some true
    | some false => truthOf box q
    | none => if truthOf box q = some true then some true else none
  | .not p => (truthOf box p).map (!·)

private theorem quotient_le {a b : Int} (divisor : Nat) (h : a ≤ b) : a / divisor ≤ b / divisor := by
  cases divisor with
  | zero => simp
  | succ n => exact Int.ediv_le_ediv (by omega) h

theorem stretchOf_has {box : Box} {env : List Int} (inside : box.Has env) (index : Ix) :
    (stretchOf box index).Has (index.eval env) := by
  induction index with
  | var position => exact inside position
  | num value => exact ⟨Int.le_refl _, Int.le_refl _⟩
  | add a b ha hb | sub a b ha hb => simp only [stretchOf, Ix.eval, Stretch.Has] at *; omega
  | mul a factor ha =>
    exact ⟨Int.mul_le_mul_of_nonneg_right ha.1 (by omega), Int.mul_le_mul_of_nonneg_right ha.2 (by omega)⟩
  | div a divisor ha => exact ⟨quotient_le _ ha.1, quotient_le _ ha.2⟩
  | mod a divisor ha =>
    simp only [stretchOf, Ix.eval, Stretch.Has] at *
    split
    next same =>
      have own := Int.le_antisymm (same ▸ quotient_le divisor ha.2) (quotient_le divisor ha.1)
      simp only [Int.emod_def, own, ← same]; omega
    next apart =>
      have positive : 0 < (divisor : Int) := by cases divisor <;> simp at apart ⊢
      exact ⟨Int.emod_nonneg _ (by omega), Int.le_sub_one_of_lt (Int.emod_lt_of_pos _ positive)⟩
  | ifLe a b yes no ha hb hy hn =>
    simp only [stretchOf, Ix.eval, Stretch.Has] at *
    repeat' split
    all_goals (try dsimp only); omega

theorem truthOf_eq {box : Box} {env : List Int} (inside : box.Has env) (condition : Cond) :
    ∀ truth, truthOf box condition = some truth → condition.eval env = truth := by
  induction condition with
  | always => simp [truthOf, Cond.eval]
  | le a b | eq a b =>
    have ha := stretchOf_has inside a
    have hb := stretchOf_has inside b
    simp only [truthOf, Cond.eval, Stretch.Has] at *
    repeat' split
    all_goals simp <;> omega
  | and p q hp hq | or p q hp hq => simp only [truthOf, Cond.eval]; split <;> simp_all
  | not p hp => simp_all [truthOf, Cond.eval]

end Kernlark.Replay
