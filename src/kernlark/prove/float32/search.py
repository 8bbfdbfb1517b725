"""Finds a derivation for each result, and writes them for `Check/Float32.lean`."""

from collections.abc import Sequence
from functools import cache, partial

from kernlark.deadline import Deadline
from kernlark.errors import OpenObligationError
from kernlark.lang.claim import Claim
from kernlark.lang.syntax import Apply, Name, Node
from kernlark.lang.task import Translation
from kernlark.lang.term import Term
from kernlark.prove.dataflow import Dataflow, LeanText
from kernlark.prove.equivalence import search
from kernlark.prove.equivalence.attempts import Attempts
from kernlark.prove.equivalence.cuts import Cuts
from kernlark.prove.equivalence.derivation import Lemma, MismatchError, Rewrite, Scope
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.terms import arrays_in
from kernlark.prove.equivalence.text import Writer
from kernlark.prove.float32.laws import holds_in_float32
from kernlark.prove.float32.matching import FloatEquater, FloatExpander, FloatSetting
from kernlark.prove.float32.tidy import FloatTidier
from kernlark.prove.sharing import Sharing


def prove_equivalence(
    translation: Translation, claim: Claim, dataflow: Dataflow, deadline: Deadline
) -> LeanText:
    """Raises `OpenObligationError` if a result is not shown to equal the reference's."""
    setting = FloatSetting(translation, dataflow, deadline)
    return FloatWriter(setting).proof(_Search(setting, claim).lemmas())


class _Search(search._Search):
    def __init__(self, setting: Setting, claim: Claim) -> None:
        self._setting = setting
        self._tidy = tidy = FloatTidier(setting, claim)
        self._expander = cache(partial(FloatExpander, setting, tidy))
        self._equate = FloatEquater(setting, tidy)
        self._matched = Attempts(setting, tidy, self._equate)
        self.cuts = Cuts(setting)
        self.cuts.find(lambda patient: partial(self._by_stores, patient=patient))

    def _derive(self, scope: Scope, expected: Term, computed: Term, patient: bool) -> Rewrite:
        """No sum is multiplied out, and no softmax is shifted."""
        candidate = self._over_reference(scope, computed)
        read = arrays_in(candidate.after) - frozenset(range(self._setting.task.input_count))
        causes = self._equate.folds.failures
        causes.clear()
        for kept in dict.fromkeys([read, self.cuts.fewest(read)] if patient else [read]):
            expand = self._expander(kept)
            sides = expand(scope, expected), candidate.then(expand(scope, candidate.after))
            try:
                return self._matched(scope, sides, None)
            except MismatchError as error:
                causes.append(error)
        raise causes[0]


class FloatWriter(Writer):
    """In the namespace `Single`, the names of the steps are those of its own `Rewrite`."""

    def proof(self, results: Sequence[tuple[str, Lemma]]) -> LeanText:
        if not all(holds_in_float32(lemma.step) for _, lemma in results):
            raise OpenObligationError("the two sides were matched only by laws that float32 does not obey")
        definitions = self._finished(self._setting.definitions(), [])
        self._define(
            "setting",
            "Equivalence.Setting",
            Apply("Equivalence.Setting.mk", (Name("task"), (), Name("equations"), definitions)),
        )
        proved = tuple([self._lemma(lemma, note) for note, lemma in results])
        given = Name("claim"), Name("setting"), Name("reduction")
        self._check("holds", "task.CorrectInFloat32 claim", "correct", *given, proved)
        sharing = Sharing(tree for _, tree in self._declarations)
        declarations = (
            "namespace Single\nopen Kernlark.Equivalence",
            *[text for heading, tree in self._declarations for text in sharing.declarations(heading, tree)],
            "end Single",
            "theorem proof : task.CorrectInFloat32 claim := Single.holds",
        )
        return LeanText(("Kernlark.Check.Float32",), declarations)

    def _lemma(self, lemma: Lemma, note: str = "") -> Node:
        if lemma not in self._names:
            used: list[Node] = []
            step = self._finished(lemma.step, used)
            name = self._name(lemma, "claim")
            self._define(name, "Equation", lemma.equation, note)
            self._define(f"{name}.derivation", "Rewrite", step)
            certificate = tuple(used), Name(f"{name}.derivation")
            self._check(f"{name}.proof", f"Proves claim setting {name}", "proves_of_checks", *certificate)
        name = self._names[lemma]
        return Apply("Lemma.mk", (Name(name), Name(f"{name}.proof")))
