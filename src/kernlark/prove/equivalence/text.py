"""Writes derivations as Lean declarations."""

from collections.abc import Sequence
from typing import Any

from kernlark.lang.goal import Goal
from kernlark.lang.syntax import Apply, Name, Node, comment
from kernlark.prove.dataflow import LeanText
from kernlark.prove.equivalence.algebra import UseIdentity
from kernlark.prove.equivalence.derivation import Lemma, Steps, UseLemma
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.index import prove
from kernlark.prove.sharing import Sharing

_BY_KERNEL = Name("(by decide +kernel)")


class Writer:
    """Declares each identity and lemma once, before its first use."""

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._declarations: list[tuple[str, object]] = []
        self._names: dict[object, str] = {}

    def proof(self, results: Sequence[tuple[str, Lemma]]) -> LeanText:
        """Each result comes with a note for the reader."""
        given = Name("task"), Name("readings"), Name("equations")
        definitions = self._finished(self._setting.definitions(), [])
        self._define("setting", "Setting", Apply("Setting.mk", (*given, definitions)))
        proved = tuple([self._lemma(lemma, note) for note, lemma in results])
        self._check("correct", "task.Correct readings", "setting.correct", Name("reduction"), proved)
        sharing = Sharing(tree for _, tree in self._declarations)
        declarations = (
            "namespace Equivalence",
            *[text for heading, tree in self._declarations for text in sharing.declarations(heading, tree)],
            "end Equivalence",
            "theorem proof : task.Correct readings := Equivalence.correct",
        )
        return LeanText(("Kernlark.Check.Equivalence",), declarations)

    def _define(self, name: str, type_name: str, value: object, note: str = "") -> None:
        heading = f"{comment(note)}\n" if note else ""
        self._declarations.append((f"{heading}noncomputable def {name} : {type_name}", value))

    def _check(self, name: str, claim: str, soundness: str, *certificate: object) -> None:
        self._declarations.append((f"theorem {name} : {claim}", Apply(soundness, (*certificate, _BY_KERNEL))))

    def _name(self, subject: object, kind: str) -> str:
        self._names[subject] = f"{kind}{len(self._names)}"
        return self._names[subject]

    def _lemma(self, lemma: Lemma, note: str = "") -> Node:
        if lemma not in self._names:
            used: list[Node] = []
            step = self._finished(lemma.step, used)
            name = self._name(lemma, "claim")
            derivation = f"{name}.derivation"
            self._define(name, "Equation", lemma.equation, note)
            self._define(derivation, "Rewrite", step)
            self._check(
                f"{name}.proof",
                f"setting.Proves {name}",
                "Setting.proves_of_checks",
                tuple(used),
                Name(derivation),
            )
        name = self._names[lemma]
        return Apply("Setting.Lemma.mk", (Name(name), Name(f"{name}.proof")))

    def _identity(self, identity: Node, certificate: tuple[object, ...]) -> tuple[Node, Node]:
        if identity not in self._names:
            name = self._name(identity, "identity")
            self._define(name, "Identity", identity)
            self._check(f"{name}.valid", f"{name}.Valid", "Identity.valid_of_refutes", *certificate)
        return Name(self._names[identity]), Name(f"{self._names[identity]}.valid")

    def _finished(self, tree: Any, used: list[Node]) -> Any:
        """Puts certificates in place of goals, and names in place of what is declared apart."""
        match tree:
            case tuple():
                return tuple([self._finished(item, used) for item in tree])
            case Goal():
                return prove(tree, self._setting.deadline)
            case Steps((step,)):
                return self._finished(step, used)
            case Steps(steps):
                halves = Steps(steps[: len(steps) // 2]), Steps(steps[len(steps) // 2 :])
                return Apply("Rewrite.andThen", self._finished(halves, used))
            case UseIdentity(identity, certificate, atoms):
                return Apply("Rewrite.identity", (*self._identity(identity, certificate), atoms))
            case UseLemma(lemma, values, goal):
                if (proved := self._lemma(lemma)) not in used:
                    used.append(proved)
                return Apply("Rewrite.lemma", (used.index(proved), values, self._finished(goal, used)))
            case Apply(function, arguments):
                return Apply(function, self._finished(arguments, used))
        return tree
