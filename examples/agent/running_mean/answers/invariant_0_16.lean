import Kernlark.Goals

-- invariant_0_16: show that the integers that a loop carries have closed forms, in row_means.
--
--   kernel.cu:8   if (++column == columns) column = 0;
--
-- `a` is last set on line 8.
--
-- The turns count from 0.
--   `a` starts at a_start, which is threadX
--       and after a turn it is if 8192 ≤ a then a + 1 else if 8191 ≤ a then 0 else a + 1
--   The loop goes on while turn ≤ 8190
--   It is known that 0 ≤ threadX ∧ threadX < 128
--
-- Replace each `sorry` with the integer's value as a turn begins. kernlark proves the rest.
-- Use +, -, min, max and if-then-else, and *, / and % with a constant. `/` rounds down.

def a (turn a_start threadX : Int) : Int := (a_start + turn) % 8192
