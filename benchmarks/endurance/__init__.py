"""A large batch of right, wrong and misbehaving solutions, which is killed and resumed."""
