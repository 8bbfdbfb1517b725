"""The goals of stage 3 in float32, as `Goals/Float32` takes their answers."""

from collections.abc import Callable, Iterator

from kernlark.lang.claim import Claim, Grade
from kernlark.lang.syntax import Apply, Name, Node, to_lean
from kernlark.lang.term import Apply1, Literal, Read, Select, Term, Unary, Undefined
from kernlark.options.terms import value_of
from kernlark.prove.equivalence.derivation import Lemma, MismatchError, Rewrite, Scope
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.float32.laws import holds_in_float32
from kernlark.prove.float32.matching import FloatEquater, FloatExpander
from kernlark.prove.float32.search import FloatWriter
from kernlark.refute.float32.decision import LOOKS_EQUAL
from kernlark.workspace.equalities import Gap, Gaps, NamingExpander
from kernlark.workspace.spelling import FloatSpeller, Speller
from kernlark.workspace.theorems import BY_KERNEL, AnswerWriter, Theorem


class _Expander(NamingExpander, FloatExpander):
    pass


class FloatGaps(Gaps):
    expander = _Expander
    equater = FloatEquater

    def _with_folds_shared(
        self, scope: Scope, reference: Rewrite, candidate: Rewrite
    ) -> tuple[Rewrite, Rewrite]:
        sides = super()._with_folds_shared(scope, reference, candidate)
        if not all(holds_in_float32(side.step) for side in sides):
            raise MismatchError
        return sides


class FloatAnswerWriter(AnswerWriter, FloatWriter):
    proves = "Proves claim setting"


class FloatTheorem(Theorem):
    """About IEEE-754 itself where that is enough for the claim, and otherwise about any lawful arithmetic."""

    arithmetic = "float32"

    def __init__(self, name: str, setting: Setting, gap: Gap, claim: Claim, looks_equal: bool) -> None:
        self._claim, self._looks_equal = claim, looks_equal
        super().__init__(name, setting, gap)

    @property
    def _is_ieee(self) -> bool:
        spreads_nan = not any(map(self._may_stop_nan, self._terms))
        return self._claim.grade is Grade.BIT_EXACT and (spreads_nan or not self._claim.compares_nan)

    def _may_stop_nan(self, term: Term) -> bool:
        if isinstance(term, Read):
            return term.array >= self._setting.task.input_count
        return isinstance(term, Select | Undefined) or (isinstance(term, Apply1) and term.op is Unary.WHOLE)

    def proof(self, proved: Callable[[Lemma], Node]) -> Node:
        is_ieee, inputs = self._is_ieee, self._inputs()
        arguments = [self._instance(array) for array in self._reads]
        if is_ieee:
            arguments += (f"(floats {array} {BY_KERNEL})" for array in inputs)
        else:
            arguments = ["(F := F)", "models.laws", *arguments]
            arguments += (f"(fun i => models.finite {array} {BY_KERNEL} [i])" for array in inputs)
        models = Name("(models rfl)" if is_ieee else "models")
        for hypothesis in self._gap.hypotheses:
            arguments.append(to_lean(Apply("Kernlark.Float32.known", (models, proved(hypothesis.lemma)))))
        if is_ieee:
            answer = self._answer("_ arrays floats models", arguments)
            return Apply("Kernlark.Float32.proves_in_ieee", (answer, Name(BY_KERNEL)))
        return Apply("Kernlark.Float32.proves_by_laws", (self._answer("F _ arrays models", arguments),))

    def _new_speller(self) -> Speller:
        self._scalar = "Option Number" if self._is_ieee else "Option F"
        return FloatSpeller(self._setting.literals, self._shown, self._scalar)

    def _numbers(self) -> str:
        if self._is_ieee:
            return "[Maths]"
        return f"{{F : Type}} [Floats F] (laws : Lawful {to_lean(self._claim)} (arith (F := F)))"

    def _premises(self) -> Iterator[str]:
        known = "IsFloat32" if self._is_ieee else f"IsFinite {to_lean(self._claim)} arith"
        for name in map(self._names.get, self._inputs()):
            yield f"({name}_finite : ∀ i, ∃ x, {name} i = some x ∧ {known} x)"

    def _legend(self) -> Iterator[str]:
        yield "The reference is on the left of `=` and the solution on its right."
        if self._is_ieee:
            yield "The arithmetic is IEEE-754, as in Trusted/Float32/Ieee.lean. `none` is a NaN."
        else:
            yield "Of the arithmetic, only the `laws` of Trusted/Float32/Laws.lean are known."
        yield "Each operation rounds. `a - -b` is the sum of two floats, and `+` a sum whose order is free."
        for literal in dict.fromkeys(part for part in self._terms if isinstance(part, Literal) and part.bits):
            yield f"`float 0x{literal.bits:08X}` is {value_of(literal):.9g}."
        if self._looks_equal:
            yield LOOKS_EQUAL

    def _is_number(self, array: int) -> bool:
        return False

    def _inputs(self) -> list[int]:
        return [array for array in self._reads if array < self._setting.task.input_count]
