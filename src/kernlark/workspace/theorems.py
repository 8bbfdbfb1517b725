"""States a gap of stage 3 as a theorem for people, and proves the gap from that theorem."""

import re
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from kernlark.errors import Location
from kernlark.lang.goal import Equation
from kernlark.lang.index import Ix, Num
from kernlark.lang.syntax import Apply, Name, Node, to_lean
from kernlark.lang.term import Literal, Read
from kernlark.options.starts import LEAST_MAGNITUDE
from kernlark.prove.equivalence.derivation import Lemma
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.terms import subterms
from kernlark.prove.equivalence.text import Writer
from kernlark.prove.plan import THREAD_VARIABLES
from kernlark.workspace.answers import theorem_of
from kernlark.workspace.equalities import Gap, Hypothesis
from kernlark.workspace.obligation import Obligation
from kernlark.workspace.reductions import Reductions
from kernlark.workspace.spelling import THREAD_NAMES, Speller, spell_index

BY_KERNEL = "(by decide +kernel)"


class Theorem:
    """In exact arithmetic. The methods up to `_carried` are those that differ in float32."""

    arithmetic = "exact"
    _scalar = "Scalar K"

    def __init__(self, name: str, setting: Setting, gap: Gap) -> None:
        self.name, self._setting, self._gap = name, setting, gap
        equations = [gap.claim, *(hypothesis.lemma.equation for hypothesis in gap.hypotheses)]
        self._terms = [
            part for each in equations for side in (each.left, each.right) for part in subterms(side)
        ]
        self._reads: dict[int, list[Read]] = {}
        for read in sorted(
            (part for part in self._terms if isinstance(part, Read)), key=lambda read: read.array
        ):
            self._reads.setdefault(read.array, []).append(read)
        self._names = _array_names(setting, list(self._reads))
        self._speller = self._new_speller()
        self._reductions = Reductions((gap.claim.left, gap.claim.right), gap.claim.variables)

    def obligation(self, words: str, locations: Sequence[Location | None]) -> Obligation:
        claim, names = self._gap.claim, _claim_names(self._gap.claim)
        binders = [
            self._numbers(),
            *(f"({self._names[array]} : {self._type(array)})" for array in self._reads),
            *self._premises(),
            *self._recurrences(),
            *[f"({' '.join(names)} : Int)"] * bool(names),
            *(f"(fact{k} : {spell_index(fact, names)})" for k, fact in enumerate(reversed(claim.facts), 1)),
        ]
        named = self._reductions.name_of
        for fold, name in self._reductions.named.items():
            binders.append(
                f"({name} : {self._scalar}) "
                f"({name}_is : {name} =\n{self._speller.definition(fold, names, named)})"
            )
        places = [*map(self._setting.location, self._carried()), *locations]
        return Obligation(
            name=self.name,
            claim=words,
            locations=tuple(dict.fromkeys(filter(None, places))),
            binders=tuple(binders),
            conclusion=self._speller.refinement(claim.left, claim.right, names, named),
            notes=(*self._legend(), *self._notes()),
            arithmetic=self.arithmetic,
        )

    def proof(self, proved: Callable[[Lemma], Node]) -> Node:
        """Of `setting.Proves claim`. `proved` gives the `Setting.Lemma` of a hypothesis."""

        def sides(equation: Equation) -> tuple[Node, Node]:
            return self._speller.formula(equation.left), self._speller.formula(equation.right)

        arguments = [self._instance(array) for array in self._reads]
        for array in self._bounded():
            buffer = self._setting.task.buffers[array]
            given = array, buffer.format, buffer.least, buffer.spread, Name(BY_KERNEL)
            arguments.append(to_lean(Apply("world.admitted", given)))
        for hypothesis in self._gap.hypotheses:
            known = proved(hypothesis.lemma), *sides(hypothesis.lemma.equation), Name(BY_KERNEL)
            arguments.append(to_lean(Apply("world.known", known)))
        answer = self._answer("K _ inputs arrays world", ["(K := K)", *arguments])
        return Apply("Goals.proves_of_means", (*sides(self._gap.claim), answer, Name(BY_KERNEL)))

    def _new_speller(self) -> Speller:
        return Speller(self._setting.literals, self._setting.task.input_count, self._shown)

    def _numbers(self) -> str:
        return "{K : Type} [ExpField K]"

    def _premises(self) -> Iterator[str]:
        for array in self._bounded():
            buffer, name = self._setting.task.buffers[array], self._names[array]
            bounds = f".{buffer.format.value} {buffer.least} {buffer.spread}"
            yield f"({name}_admitted : ∀ i, Admitted {bounds} ({name} i))"

    def _legend(self) -> Iterator[str]:
        yield "The reference is on the left of `⊑` and the solution on its right."
        yield "`a ⊑ b` says that `a` is undefined, or else `b` equals it."

    def _is_number(self, array: int) -> bool:
        """If not, the array's cells are scalars, which may be undefined."""
        return array < self._setting.task.input_count

    def _carried(self) -> list[int]:
        return [array for array in self._reads if array >= self._setting.task.input_count]

    def _answer(self, parameters: str, arguments: Sequence[str]) -> Node:
        """The answer, given these first arguments, and then the claim's variables and facts."""
        bound = " ".join(f"a{k}" for k in range(self._gap.claim.variables + len(self._gap.claim.facts)))
        applied = [theorem_of(self.name), *arguments, bound, *["_ rfl"] * len(self._reductions.named)]
        return Name(f"(fun {parameters} {bound} => {' '.join(applied)})")

    def _varying(self, array: int) -> list[bool]:
        """Which indices are shown. An axis of the launch that is zero in every read is not."""
        columns = zip(*(read.indices for read in self._reads[array]), strict=True)
        is_input = array < self._setting.task.input_count
        return [
            is_input or position >= THREAD_VARIABLES or set(column) != {Num(0)}
            for position, column in enumerate(columns)
        ]

    def _shown(self, read: Read) -> tuple[str, list[Ix]]:
        indices = zip(read.indices, self._varying(read.array), strict=True)
        return self._names[read.array], [index for index, varies in indices if varies]

    def _type(self, array: int) -> str:
        result = "K" if self._is_number(array) else self._scalar
        return " → ".join([*["Int"] * sum(self._varying(array)), result])

    def _instance(self, array: int) -> str:
        if self._is_number(array):
            return f"(inputs {array})"
        indices = [f"i{k}" if varies else "0" for k, varies in enumerate(self._varying(array))]
        functions = "".join(f"fun {index} => " for index in indices if index != "0")
        return f"({functions}arrays {array} [{', '.join(indices)}])"

    def _bounded(self) -> list[int]:
        """The inputs whose range may matter: integers, and all of them if some literal is huge."""
        task = self._setting.task
        values = (self._setting.literals.value(part) for part in self._terms if isinstance(part, Literal))
        has_huge = any(isinstance(value, Fraction) and abs(value) >= LEAST_MAGNITUDE for value in values)
        inputs = [array for array in self._reads if array < task.input_count]
        return [array for array in inputs if has_huge or task.buffers[array].format.is_integer]

    def _recurrences(self) -> Iterator[str]:
        for array in self._carried():
            own = [hypothesis for hypothesis in self._gap.hypotheses if hypothesis.array == array]
            labels = ("start", "step") if len(own) == 2 else [f"rule{k}" for k in range(1, len(own) + 1)]
            for label, hypothesis in zip(labels, own, strict=True):
                yield f"({self._names[array]}_{label} : {self._recurrence(hypothesis)})"

    def _recurrence(self, hypothesis: Hypothesis) -> str:
        equation = hypothesis.lemma.equation
        names = [_position_name(position) for position in hypothesis.positions]
        facts = "".join(f"{spell_index(fact, names)} → " for fact in reversed(equation.facts))
        bound = f"∀ {' '.join(names)} : Int, " if names else ""
        return f"{bound}{facts}\n{self._speller.refinement(equation.left, equation.right, names)}"

    def _notes(self) -> Iterator[str]:
        for array, name in self._names.items():
            if array < self._setting.task.input_count:
                shape = list(self._setting.translation.buffers[array].shape)
                yield f"`{name}` is an input of shape {shape}, by flat index."
            elif array in self._setting.numbers:
                yield f"`{name}` is a shift, which may be any number."
            else:
                shown = [_position_name(at) for at, varies in enumerate(self._varying(array)) if varies]
                line = f" on line {place.line}" if (place := self._setting.location(array)) else ""
                yield f"`{' '.join([name, *shown])}` is a value that the loop{line} carries."


def _position_name(position: int) -> str:
    turn = position - THREAD_VARIABLES
    return THREAD_NAMES[position] if turn < 0 else f"turn{turn + 1 if turn else ''}"


def _claim_names(claim: Equation) -> list[str]:
    return ["cell"] if claim.variables == 1 else list(map(_position_name, range(claim.variables)))


def _array_names(setting: Setting, arrays: Sequence[int]) -> dict[int, str]:
    """An input's name comes from the user, so it is cut down to letters and digits."""
    names: dict[int, str] = {}
    for array in arrays:
        if array < setting.task.input_count:
            name = "input_" + "_".join(re.findall("[A-Za-z0-9]+", setting.translation.buffers[array].name))
            names[array] = f"{name}_{array}" if name in names.values() else name
        else:
            names[array] = f"carried{sum(other >= setting.task.input_count for other in names) + 1}"
    return names


class ByAnswer(Node):
    """The step of a lemma that is proved by the answer to this theorem."""

    theorem: Theorem


class AnswerWriter(Writer):
    proves = "setting.Proves"

    def _lemma(self, lemma: Lemma, note: str = "") -> Node:
        if isinstance(lemma.step, ByAnswer) and lemma not in self._names:
            proof = lemma.step.theorem.proof(self._lemma)
            name = self._name(lemma, "claim")
            self._define(name, "Equation", lemma.equation, lemma.step.theorem.name)
            self._declarations.append((f"theorem {name}.proof : {self.proves} {name}", proof))
        return super()._lemma(lemma, note)
