"""Names the subtrees that a proof repeats. Lean spends longer on reading a tree than on looking up a name."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from kernlark.lang.syntax import Apply, Name, Node, to_lean

# A definition costs Lean about as much as this many nodes.
_WORTH_A_NAME = 24


def _branches(tree: object) -> tuple[object, ...]:
    match tree:
        case tuple():
            return tree
        case Apply(_, arguments):
            return arguments
        case Node() if not isinstance(tree, Name):
            return tree.children()
    return ()


class Sharing:
    def __init__(self, trees: Iterable[object]) -> None:
        self._uses: Counter[object] = Counter()
        self._known: dict[object, tuple[object, int]] = {}
        self._pending: list[str] = []
        self._names = 0
        for tree in trees:
            self._count(tree)

    def _count(self, tree: object) -> None:
        for branch in filter(_branches, _branches(tree)):
            self._uses[branch] += 1
            if self._uses[branch] == 1:
                self._count(branch)

    def declarations(self, heading: str, tree: object) -> Iterator[str]:
        """The declaration of one of the trees, after those of the names that it is the first to use."""
        text = to_lean(self.shortened(tree))
        yield from self.new_names()
        yield f"{heading} :=\n  {text}"

    def shortened(self, tree: object) -> Any:
        return self._shortened(tree)[0]

    def new_names(self) -> list[str]:
        """The declarations of the names that have come into use since the last call."""
        pending, self._pending = self._pending, []
        return pending

    def _shortened(self, tree: object) -> tuple[object, int]:
        """The tree with names in it, and its number of nodes."""
        if not _branches(tree):
            return tree, 1
        if tree not in self._known:
            branches, sizes = zip(*map(self._shortened, _branches(tree)), strict=True)
            short: object = branches
            if isinstance(tree, Node):
                short = Apply(tree.function if isinstance(tree, Apply) else tree.lean, branches)
            size = 1 + sum(sizes)
            if (size - 1) * (self._uses[tree] - 1) >= _WORTH_A_NAME and size > 3:
                self._names += 1
                self._pending.append(f"noncomputable def shared{self._names} := {to_lean(short)}")
                short, size = Name(f"shared{self._names}"), 1
            self._known[tree] = short, size
        return self._known[tree]
