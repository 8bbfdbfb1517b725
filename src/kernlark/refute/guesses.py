"""Options under which a solution with a wrong output might be right, from what the two programs hold."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from kernlark.errors import InputError, UndecidedError
from kernlark.lang.ptx import BitsArgument, Immediate
from kernlark.lang.syntax import Node
from kernlark.lang.task import Task
from kernlark.lang.term import Format, Literal
from kernlark.options.approximations import Accepted, with_approximations
from kernlark.options.choices import Options, projections_of
from kernlark.options.formulas import CONSTANT_TOLERANCE, LARGEST_EPSILON
from kernlark.options.projections import Structure, check_projection
from kernlark.options.terms import subterms, value_of
from kernlark.options.work import left_as_they_are
from kernlark.refute.inputs import _nodes
from kernlark.subject import Subject

# Two units in the last place of a float32, within which a reading makes two constants meet.
_READABLE = 2.4e-7
_MOST_FAMILIES = 3

Accepts = tuple[str, ...]


def guesses(subject: Subject) -> Iterator[Options]:
    """The fewest further options first. Each takes at most one alternative from each family."""
    given, guesser = subject.request.options, _Guesser(subject)
    families = [
        [Options(accept=accepts) for accepts in family if guesser.changes(accepts)]
        for family in guesser.approximations()
    ]
    families = [*filter(None, [*families, guesser.initial(), guesser.structures(), guesser.ranges()])]
    for count in range(_MOST_FAMILIES + 1):
        for parts in (parts for chosen in combinations(families, count) for parts in product(*chosen)):
            try:
                options = replace(
                    given,
                    accept=tuple(dict.fromkeys(text for part in (given, *parts) for text in part.accept)),
                    assume=tuple(dict.fromkeys(text for part in (given, *parts) for text in part.assume)),
                    params="initial" if any(part.params == "initial" for part in parts) else given.params,
                )
            except InputError:
                continue
            if coarse := guesser.coarse_constants(options.accept):
                yield replace(options, accept=(*options.accept, *coarse))
            if options != given:
                yield options


class _Guesser:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._plain = subject.plain
        self._spared = left_as_they_are(subject.plain, subject.candidate)
        self._numbers = _numbers_of(subject.plain.task)

    def _specification(self, accepts: Accepts) -> Task:
        return with_approximations(self._plain, [Accepted.parse(text) for text in accepts], self._spared).task

    def changes(self, accepts: Accepts) -> bool:
        """Whether each of the approximations has something to rewrite."""
        tasks = [self._specification(accepts[:count]) for count in range(len(accepts) + 1)]
        return len(set(tasks)) == len(tasks)

    def approximations(self) -> Iterator[Sequence[Accepts]]:
        short = [number for number in self._numbers if float(f"{number:.2g}") == number]
        yield [("gelu-tanh",), ("gelu-erf",), ("gelu-sigmoid",)]

        limits = sorted({abs(number) for number in short if 10 <= abs(number) <= 100}, key=lambda n: n != 20)[
            :2
        ]
        cuts: list[Accepts] = [("softplus-uncut",)]
        tails: list[Accepts] = []
        for limit in limits:
            value = "" if limit == 20 else f"={limit:g}"
            cuts += [(f"softplus-{name}{value}",) for name in ("cut", "cut-at") if limit in short]
            tails += [(f"softplus-tail-{name}{value}",) for name in ("exp", "zero") if -limit in short]
        yield [*cuts, *tails, *(cut + tail for cut, tail in product(cuts, tails))]

        yield [(f"mask={number!r}",) for number in self._numbers if -1e308 <= number <= -1e4][:2]

        epsilons = [number for number in short if 1e-38 < number <= LARGEST_EPSILON][:2]
        added: list[Accepts] = [
            (f"epsilon-{place}={e:g}",) for e in epsilons for place in ("divisor", "root", "floor", "log")
        ]
        yield [("no-epsilon",), *added, *(("no-epsilon", *each) for each in added)]

    def coarse_constants(self, accepts: Accepts) -> Accepts:
        """For each constant of the reference that the solution has only roughly, the solution's number."""
        terms = self._specification(accepts).reference
        kept = (term for number, term in enumerate(terms) if number not in self._spared)
        constants = {
            abs(value_of(part)) for term in kept for part in subterms(term) if isinstance(part, Literal)
        }
        constants = {constant for constant in constants if 1e-20 < constant < 1e20}
        numbers = [abs(number) for number in self._numbers if 1e-20 < abs(number) < 1e20]
        # A compiler folds constant factors together.
        folded = [number / factor for number in numbers for factor in (*numbers, *constants, 0.5, 2)]
        found = []
        for constant in sorted(constants):
            if constant.is_integer() and (constant in numbers or constant > 16) and constant != 6:
                continue
            targets = (1 / constant,) if constant.is_integer() else (constant, 1 / constant)
            for pool, slack in ((numbers, _READABLE), (folded, 2 * _READABLE)):
                gap, number = min(((abs(n / t - 1), n) for n in pool for t in targets), default=(math.inf, 0))
                if gap <= CONSTANT_TOLERANCE:
                    found += [f"constant={number:.8g}"] * (gap > slack)
                    break
        return tuple(text for text in dict.fromkeys(found) if text not in accepts)

    def initial(self) -> list[Options]:
        options = Options(params="initial")
        return [options] if self._subject.request.options.params == "any" and self._holds(options) else []

    def structures(self) -> list[Options]:
        """All the structure that `get_inputs` gives its matrices."""
        if not any(len(tensor.view.shape) > 1 for tensor in self._subject.reference.inputs):
            return []
        kinds = (Structure.DIAGONAL, Structure.UPPER, Structure.LOWER, Structure.SYMMETRIC)
        assumed = self._first_that_holds([f"{{}}:{kind.value}" for kind in kinds])
        return [Options(assume=assumed)] if assumed else []

    def ranges(self) -> list[Options]:
        choices = (self._first_that_holds([premise]) for premise in ("{}>=0", "0<={}<=1"))
        return [Options(assume=assumed) for assumed in choices if assumed]

    def _first_that_holds(self, premises: Sequence[str]) -> tuple[str, ...]:
        """For each input, if there is one."""
        found: list[str] = []
        for tensor in self._subject.reference.inputs:
            texts = (premise.format(tensor.name) for premise in premises)
            found += filter(
                None, [next((text for text in texts if self._holds(Options(assume=(text,)))), None)]
            )
        return tuple(found)

    def _holds(self, options: Options) -> bool:
        reference, candidate = self._subject.reference, self._subject.candidate
        try:
            projections = projections_of(options, self._plain, reference, candidate)
            for projection in projections:
                check_projection(self._plain, projection, reference)
        except (InputError, UndecidedError):
            return False
        return bool(projections)


def _numbers_of(task: Task) -> list[float]:
    """What the solution's constants may be as floats, each in its shortest decimal form."""
    numbers = (_number(node) for node in _nodes(task.steps))
    return list(dict.fromkeys(number for number in numbers if math.isfinite(number) and abs(number) > 1e-38))


def _number(node: Node) -> float:
    match node:
        case Immediate(bits) | BitsArgument(bits) if bits < 2**32:
            return float(str(np.float32(value_of(Literal(Format.F32, bits)))))
        case Immediate(bits) | BitsArgument(bits):
            return value_of(Literal(Format.F64, bits))
        case Literal():
            return value_of(node)
    return math.nan
