"""Stage 3 in float32. Nothing here is trusted: `Check/Float32.lean` accepts what the search writes."""
