"""What a verdict costs, beside what testing and a peer cost."""
