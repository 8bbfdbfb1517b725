/-!
# Lists, as the kernel reads them quickly

The kernel caches what it has reduced. `after l (n + 1)` is one step from `after l n`, so all the
look-ups in one list together cost its length, where each `l[n]?` costs `n`.
-/
namespace List
variable {α : Type}

noncomputable def after (l : List α) (count : Nat) : List α :=
  count.rec l fun _ rest => rest.rec [] fun _ tail _ => tail

noncomputable def entry (l : List α) (position : Nat) : Option α :=
  (l.after position).rec none fun head _ _ => some head

theorem after_eq (l : List α) (count : Nat) : l.after count = l.drop count := by
  induction count with
  | zero => rfl
  | succ count ih =>
    change (l.after count).rec (motive := fun _ => List α) [] (fun _ tail _ => tail) = _
    rw [ih, ← tail_drop]
    cases l.drop count <;> rfl

theorem entry_eq (l : List α) (position : Nat) : l.entry position = l[position]? := by
  rw [entry, after_eq, ← head?_drop]
  cases l.drop position <;> rfl

/-! Recursors are not compiled, so compiled code runs these. -/

def afterCompiled (l : List α) (count : Nat) : List α := l.drop count

def entryCompiled (l : List α) (position : Nat) : Option α := l[position]?

@[csimp] theorem after_compiled : @after = @afterCompiled := by funext _ l count; exact after_eq l count

@[csimp] theorem entry_compiled : @entry = @entryCompiled := by funext _ l position; exact entry_eq l position

/-- The recursive call is the subject of a match, so that the kernel caches it for the next look-up of `key`. -/
noncomputable def valueAt (key : Nat) (l : List (Nat × α)) : Option α :=
  l.rec none fun pair _ rest => pair.rec fun own value =>
    (Nat.beq own key).rec (rest.rec none some) (some value)

theorem valueAt_cons (key own : Nat) (value : α) (rest : List (Nat × α)) :
    valueAt key ((own, value) :: rest) = bif Nat.beq own key then some value else valueAt key rest := by
  change (Nat.beq own key).rec (motive := fun _ => Option α) ((valueAt key rest).rec none some) (some value) = _
  cases Nat.beq own key <;> cases valueAt key rest <;> rfl

def valueAtCompiled (key : Nat) : List (Nat × α) → Option α
  | [] => none
  | (own, value) :: rest => bif Nat.beq own key then some value else valueAtCompiled key rest

@[csimp] theorem valueAt_compiled : @valueAt = @valueAtCompiled := by
  funext _ key l
  induction l with
  | nil => rfl
  | cons pair rest ih => rw [valueAt_cons, valueAtCompiled, ih]

end List
