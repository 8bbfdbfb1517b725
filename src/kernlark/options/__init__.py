"""What a user may change about the claim. Each option is a small rewriting of a source or a translation."""
