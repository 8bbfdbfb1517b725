"""The task that a theorem in float32 is about: what the mode covers, and how sums are spelt out for it."""
