import Kernlark.Goals

-- footprint_0: show that two accesses do not race, in doubled.
--
--   kernel.cu:8   staged[slot] = x[i];
--
-- Replace `sorry` with a proof. Lemmas of your own may go before the theorem.
-- Core Lean has tactics such as `simp`, `grind` and `omega`. These lemmas may help:
--   by_enumeration {claim : Int → Prop} (n : Nat) [DecidablePred claim]
--     (each : (List.range n).all (fun i => claim (i : Nat)) = true) (i : Int) (low : 0 ≤ i) (high : i < n) :
--     claim i

open Kernlark Kernlark.Goals Lean.Grind

def f1 (t : Int) : Int :=
    ((t / 2 + t / 64) % 2 * 778 + (t + t / 32) % 2 * 389) / 4

def f2 (t : Int) : Int :=
    t / 8 * 389 + t / 256 * 389 + ((t / 4 + t / 128) % 2 * 1556 + (t / 2 + t / 64) % 2 * 778
      + (t + t / 32) % 2 * 389) / 8

def f3 (t : Int) : Int :=
    t / 16 * 389 + t / 512 * 389 + ((t / 8 + t / 256) % 2 * 3112 + (t / 4 + t / 128) % 2 * 1556
      + (t / 2 + t / 64) % 2 * 778 + (t + t / 32) % 2 * 389) / 16

def f4 (t : Int) : Int :=
    ((t / 16 + t / 512) % 2 * 6224 + (t / 8 + t / 256) % 2 * 3112 + (t / 4 + t / 128) % 2 * 1556
      + (t / 2 + t / 64) % 2 * 778 + (t + t / 32) % 2 * 389) / 32

def f5 (t : Int) : Int :=
    t / 32 * 389 + f4 t

def f6 (t : Int) : Int :=
    (f3 t + f5 t / 16) % 2 * 16 + (f2 t + f5 t / 8) % 2 * 8
      + (t / 4 * 389 + t / 128 * 389 + f5 t / 4 + f1 t) % 2 * 4
      + (t / 2 * 389 + t / 64 * 389 + f5 t / 2 + (t + t / 32) % 2 * 389 / 2) % 2 * 2
      + (t / 32 * 12448 + (t / 16 + t / 512) % 2 * 6224 + (t / 8 + t / 256) % 2 * 3112
      + (t / 4 + t / 128) % 2 * 1556 + (t / 2 + t / 64) % 2 * 778 + (t + t / 32) % 2 * 389) % 1024
      + (t * 389 + f4 t) % 2 - f3 t % 2 * 16 - f2 t % 2 * 8 - (t / 4 * 389 + t / 128 * 389 + f1 t) % 2 * 4
      - (t / 2 * 389 + t / 64 * 389 + (t + t / 32) % 2 * 389 / 2) % 2 * 2 - (t * 389 + t / 32 * 389) % 2

/-- Each step of the hash can be undone: 845 * 389 is 1 modulo 1024. -/
def undo (slot : Int) : Int :=
  let fold (k : Nat) := k ^^^ k >>> 5
  (fold (fold slot.toNat * 845 % 1024) : Nat)

theorem goal
    (blockX blockY blockZ threadX threadY threadZ blockX' blockY' blockZ' threadX' threadY' threadZ' : Int)
    (fact1 : 0 ≤ threadZ' ∧ threadZ' < 1)
    (fact2 : 0 ≤ threadY' ∧ threadY' < 1)
    (fact3 : 0 ≤ threadX' ∧ threadX' < 1024)
    (fact4 : 0 ≤ blockZ' ∧ blockZ' < 1)
    (fact5 : 0 ≤ blockY' ∧ blockY' < 1)
    (fact6 : 0 ≤ blockX' ∧ blockX' < 64)
    (fact7 : 0 ≤ threadZ ∧ threadZ < 1)
    (fact8 : 0 ≤ threadY ∧ threadY < 1)
    (fact9 : 0 ≤ threadX ∧ threadX < 1024)
    (fact10 : 0 ≤ blockZ ∧ blockZ < 1)
    (fact11 : 0 ≤ blockY ∧ blockY < 1)
    (fact12 : 0 ≤ blockX ∧ blockX < 64)
    (fact13 : f6 threadX = f6 threadX' ∧ blockX = blockX' ∧ blockY = blockY' ∧ blockZ = blockZ') :
    (blockX = blockX' ∧ blockY = blockY' ∧ blockZ = blockZ') ∧ threadX = threadX' ∧ threadY = threadY'
      ∧ threadZ = threadZ' ∨ (1 : Int) < 1 ∧ (blockX = blockX' ∧ blockY = blockY' ∧ blockZ = blockZ')
      ∧ (0 : Int) < 0 ∨ (1 : Int) < 1 ∧ (blockX' = blockX ∧ blockY' = blockY ∧ blockZ' = blockZ)
      ∧ (0 : Int) < 0 := by
  have first := by_enumeration (claim := fun t => undo (f6 t) = t) 1024 (by decide +kernel)
  have ours := first threadX fact9.1 fact9.2
  have theirs := first threadX' fact3.1 fact3.2
  rw [fact13.1, theirs] at ours
  omega
