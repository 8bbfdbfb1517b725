"""A task that automation leaves with one goal, and a model-written proof of it."""

PROBLEM = """import torch
class Model(torch.nn.Module):
    def forward(self, x):
        return (x.tanh() * x.tanh()).clamp(max=1)
def get_inputs(): return [torch.rand(4)]
def get_init_inputs(): return []
"""
SOLUTION = """import torch
class ModelNew(torch.nn.Module):
    def forward(self, x):
        return x.tanh() * x.tanh()
"""
GOAL = "equality_0"
PROOF = """have bounds := tanh_bounds (input_x cell)
simp
generalize ExpField.tanh (input_x cell) = t at *
have := OrderedRing.mul_pos (show 0 < 1 - t by grind) (show 0 < 1 + t by grind)
grind"""
