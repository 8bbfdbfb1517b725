"""The cache of results and of accepted proofs. `check` never uses it."""
