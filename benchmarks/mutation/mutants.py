"""A seeded sample of the mutants of each seed program."""

import difflib
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from benchmarks.mutation.operators import OPERATORS, Operator
from benchmarks.mutation.program import Program, load_seeds
from benchmarks.mutation.rounding import ROUNDING_OPERATORS


@dataclass(frozen=True)
class Mutant:
    """Number 0 of a seed is the seed itself, with the operator `none`."""

    seed_name: str
    number: int
    operator: str
    seed: Program
    program: Program

    @property
    def name(self) -> str:
        return f"{self.seed_name}-{self.number:02}"

    def diff(self) -> list[str]:
        lines = difflib.unified_diff(self.seed.cuda().splitlines(), self.program.cuda().splitlines(), n=0)
        return [line.rstrip() for line in list(lines)[2:]]


def sample(per_seed: int, random_seed: int, arith: str = "exact") -> list[Mutant]:
    """The seeds take turns, so a run that is cut short still covers all of them."""
    seeds, operators = load_seeds(), OPERATORS
    if arith == "float32":
        # As written, this seed has other bits than its reference.
        seeds["swish"] = replace(seeds["swish"], reference="torch.nn.functional.silu(x)")
        # Each has two turns, so that about half of the mutants are theirs.
        operators += ROUNDING_OPERATORS * 2
    columns = [mutants_of(name, seed, random_seed, operators)[: per_seed + 1] for name, seed in seeds.items()]
    return [mutant for row in zip_longest(*columns) for mutant in row if mutant is not None]


def mutants_of(
    name: str, seed: Program, random_seed: int, kinds: Sequence[Operator] = OPERATORS
) -> list[Mutant]:
    """All the distinct ones. The operators take turns, so that those with few sites are not crowded out."""
    generator = random.Random(f"{random_seed} {name}")
    columns = [[(program, operator.__name__) for program in operator(seed)] for operator in kinds]
    for column in columns:
        generator.shuffle(column)
    generator.shuffle(columns)
    operators = {seed: "none"}
    for row in zip_longest(*columns):
        for program, operator in filter(None, row):
            operators.setdefault(program, operator)
    return [
        Mutant(name, number, operator, seed, program)
        for number, (program, operator) in enumerate(operators.items())
    ]
