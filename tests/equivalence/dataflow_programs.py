"""Builds small dataflow programs as stage 2 would, and checks stage 3's proofs of them in Lean."""

import struct

from kernlark.deadline import Deadline
from kernlark.errors import Location
from kernlark.lang.goal import Equation
from kernlark.lang.index import Add, Num, Var, in_range
from kernlark.lang.syntax import to_lean
from kernlark.lang.task import Buffer, Result, StepNotes, Task, TensorNotes, Translation
from kernlark.lang.term import Fold, Format, Ite, Literal, Read
from kernlark.options.starts import with_starts
from kernlark.prove.dataflow import Dataflow
from kernlark.prove.equivalence import prove_equivalence
from kernlark.prove.index import Affine
from kernlark.translate.operators.scalars import Scalar, scalar

INPUTS = ("x", "y")


def v(position):
    return Affine.var(position)


def ix(value):
    return (Affine() + value).to_ix()


def read(array, *indices):
    return Scalar(Read(array, tuple(map(ix, indices))))


def x(index):
    return read(0, index)


def y(index):
    return read(1, index)


def f32(value):
    return Scalar(Literal(Format.F32, int.from_bytes(struct.pack(">f", value))))


def below(index, count):
    return in_range(ix(index), ix(count))


def where(condition, yes, no):
    return Scalar(Ite(condition, scalar(yes).term, scalar(no).term))


def fold(op, start, count, body):
    return Scalar(Fold(op, scalar(start).term, ix(count), body.term))


class Program:
    """The reference's arrays follow the inputs. The last of them is the output."""

    def __init__(self, cells, *reference):
        self._cells = cells
        self._reference = tuple(operation.term for operation in reference)
        self.next_array = len(INPUTS) + len(reference)
        self._equations = []

    def _new(self):
        self.next_array += 1
        return self.next_array - 1

    def store(self, variables, value, facts=()):
        """An array with an index for each variable."""
        array = self._new()
        self._equations.append(
            Equation(variables, facts, Read(array, tuple(map(Var, range(variables)))), value.term)
        )
        return lambda *indices: read(array, *indices)

    def buffer(self, cells, value):
        """What a launch or a PyTorch operation leaves for the next."""
        return self.store(1, value, (below(v(0), cells),))

    def loop(self, variables, count, start, step, twin=None):
        """The value after `count` iterations of `step`, whose counter is `v(variables)`."""
        array, outer, counter = self._new(), tuple(map(Var, range(variables))), Var(variables)
        following = step(Scalar(Read(array, (*outer, counter)))).term
        facts = (in_range(counter, ix(count)),)
        self._equations += [
            Equation(variables, (), Read(array, (*outer, Num(0))), scalar(start).term),
            Equation(variables + 1, facts, Read(array, (*outer, Add(counter, Num(1)))), following),
        ]
        if twin:
            # Two registers that share an array give it a second equation.
            named = self.store(variables + 1, twin(Scalar(Read(array, (*outer, counter)))))
            again = named(*map(v, range(variables + 1))).term
            self._equations.append(
                Equation(variables + 1, facts, Read(array, (*outer, Add(counter, Num(1)))), again)
            )
        return Scalar(Read(array, (*outer, ix(count))))

    def loops(self, variables, count, starts, step, facts=()):
        """As `loop`, for several values that `step` updates together."""
        arrays, outer, counter = (
            [self._new() for _ in starts],
            tuple(map(Var, range(variables))),
            Var(variables),
        )
        following = step(*[Scalar(Read(array, (*outer, counter))) for array in arrays])
        turn = (in_range(counter, ix(count)), *facts)
        for array, start, value in zip(arrays, starts, following, strict=True):
            self._equations += [
                Equation(variables, facts, Read(array, (*outer, Num(0))), scalar(start).term),
                Equation(variables + 1, turn, Read(array, (*outer, Add(counter, Num(1)))), value.term),
            ]
        return [Scalar(Read(array, (*outer, ix(count)))) for array in arrays]

    def tree(self, threads, combine, value):
        """Combines `value`, a term over a block and a thread, across the threads of block `v(0)`."""
        level = self.store(2, value)
        while threads := threads // 2:
            level = self.store(2, combine(level(v(0), v(1)), level(v(0), v(1) + threads)))
        return level(v(0), 0)

    def finish(self, output):
        """`output` is the candidate's value for cell `v(0)`."""
        buffer = self.store(1, output)
        expected = read(len(INPUTS) + len(self._reference) - 1, v(0)).term
        equations = (*self._equations, Equation(1, (below(v(0), self._cells),), expected, buffer(v(0)).term))
        buffers = (Buffer(Format.F32, 1),) * len(INPUTS)
        task = Task(buffers, len(INPUTS), (), self._reference, (Result(self._cells, 0, Var(0), expected),))
        operators = (StepNotes("operator", None),) * len(self._reference)
        names = tuple(TensorNotes(name, ()) for name in INPUTS)
        translation = Translation(task, names, (), operators, (TensorNotes("output", ()),), (), ())
        dataflow = Dataflow(equations, (Location("solution.py", 7),) * len(equations))
        self.task, self.equations = task, equations
        return translation, dataflow

    def prove(self, output):
        translation, dataflow = self.finish(output)
        equivalence = prove_equivalence(translation, dataflow, Deadline.after(120))
        self.task = with_starts(translation, equivalence.starts).task
        return equivalence

    def lean(self, name, equivalence):
        """Stage 3's part of a proof, in a namespace of its own. Stages 1 and 2 are taken as given."""
        return "\n".join(
            [
                f"namespace Kernlark.{name}",
                "open Kernlark.Equivalence",
                f"def task : Task := {to_lean(self.task)}",
                f"def readings : List Reading := {to_lean(equivalence.readings)}",
                f"def equations : List Equation := {to_lean(self.equations)}",
                "axiom reduction : task.ReducesTo equations",
                *equivalence.lean.declarations,
                f"end Kernlark.{name}",
            ]
        )


def lean_file(parts):
    return "\n".join(["import Kernlark.Check.Equivalence", "set_option maxRecDepth 100000", *parts])
