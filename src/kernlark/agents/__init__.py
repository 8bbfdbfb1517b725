"""Language models that write kernels and proofs, and tools for other people's agents.

A model is trusted for nothing: every verdict here is one that `verify` or `prove` gave.
"""
