import Kernlark.Goals

-- invariant_0_22: show that the integers that a loop carries have closed forms, in add_bias.
--
--   kernel.cu:7   if (++channel == channels) channel = 0;
--
-- `a` is last set on line 7.
--
-- The turns count from 0.
--   `a` starts at a_start, which is 0
--       and after a turn it is if 3 ≤ a then a + 1 else if 2 ≤ a then 0 else a + 1
--   The loop goes on while turn ≤ 12286
--
-- Replace each `sorry` with the integer's value as a turn begins. kernlark proves the rest.
-- Use +, -, min, max and if-then-else, and *, / and % with a constant. `/` rounds down.

def a (turn a_start : Int) : Int := turn % 3
