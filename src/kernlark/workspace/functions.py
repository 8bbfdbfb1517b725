"""Names the long expressions in one variable, such as a swizzled address, so that a goal stays readable."""

from collections import Counter
from collections.abc import Iterable
from functools import cache

from kernlark.lang.index import Cond, Ix, Var
from kernlark.prove.index import substitute, variables
from kernlark.workspace.spelling import spell_index

# In nodes: the size from which an expression is named, and from which a repeated part of one is.
_LONG = 40
_LONG_IF_REPEATED = 14


class Functions:
    def __init__(self, conditions: Iterable[Cond]) -> None:
        self._size = cache(self._count)
        self._uses: Counter[Ix] = Counter()
        self._outermost: set[Ix] = set()
        for condition in conditions:
            self._visit(condition, inside=False)
        named = [
            body
            for body, uses in self._uses.items()
            if body in self._outermost or (uses > 1 and self._size(body) >= _LONG_IF_REPEATED)
        ]
        self._names = {body: f"f{number}" for number, body in enumerate(sorted(named, key=self._size), 1)}

    def __call__(self, index: Ix) -> tuple[str, Ix] | None:
        if len(used := variables(index)) == 1 and (name := self._names.get(_body(index))):
            return name, Var(min(used))
        return None

    def definitions(self) -> tuple[str, ...]:
        def text(body: Ix) -> str:
            return spell_index(body, ["t"], lambda part: None if part == body else self(part))

        return tuple(f"def {name} (t : Int) : Int := {text(body)}" for body, name in self._names.items())

    def _count(self, node: Ix | Cond) -> int:
        return 1 + sum(self._size(part) for part in node.children() if not isinstance(part, int))

    def _visit(self, node: Ix | Cond, inside: bool) -> None:
        if isinstance(node, Ix) and len(variables(node)) == 1 and (inside or self._size(node) >= _LONG):
            self._outermost |= set() if inside else {_body(node)}
            self._uses[_body(node)] += 1
            if self._uses[_body(node)] > 1:
                return
            inside = True
        for part in node.children():
            if not isinstance(part, int):
                self._visit(part, inside)


def _body(index: Ix) -> Ix:
    return substitute(index, [Var(0)] * (max(variables(index)) + 1))
