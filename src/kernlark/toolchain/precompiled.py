"""Makes a precompiled CUDA header quick to use.

In CUDA mode, clang ends each compilation by loading every function of the header, to look for calls of
device code from the host. That is most of its time, and no option turns it off. The functions are listed in
one record of the file, which is in LLVM's bitstream format, and clang skips a record of an unknown kind.
The user's own functions, and all that they call, are still looked at.
"""

import mmap
from pathlib import Path

_END_BLOCK, _ENTER_BLOCK, _DEFINE_ABBREVIATION, _PLAIN_RECORD = range(4)
_LITERAL, _FIXED, _VARIABLE, _ARRAY, _CHARACTER, _BLOB = range(6)
_AST_BLOCK = 8
_DECLS_TO_CHECK_FOR_DEFERRED_DIAGS = 64
_Operand = tuple[int, int]


class _Bits:
    def __init__(self, data: mmap.mmap) -> None:
        self.data, self.position = data, 32  # after the magic number

    def fixed(self, width: int) -> int:
        start, shift = divmod(self.position, 8)
        self.position += width
        return int.from_bytes(self.data[start : start + 9], "little") >> shift & (1 << width) - 1

    def variable(self, width: int) -> int:
        value, shift, more = 0, 0, 1
        while more:
            more, part = divmod(self.fixed(width), 1 << width - 1)
            value, shift = value | part << shift, shift + width - 1
        return value

    def align(self) -> None:
        self.position += -self.position % 32

    def block(self) -> tuple[int, int, int]:
        """The kind of the block that starts here, the width of its entries' tags, and where it ends."""
        kind, width = self.variable(8), self.variable(4)
        self.align()
        words = self.fixed(32)
        return kind, width, self.position + 32 * words

    def operand(self) -> _Operand:
        if self.fixed(1):
            return _LITERAL, self.variable(8)
        kind = self.fixed(3)
        return kind, self.variable(5) if kind in (_FIXED, _VARIABLE) else 6

    def skip(self, operands: list[_Operand]) -> None:
        for number, (kind, width) in enumerate(operands):
            if kind == _ARRAY:
                return self.skip(operands[number + 1 :] * self.variable(6))
            if kind == _BLOB:
                size = self.variable(6)
                self.align()
                self.position += 8 * size
                self.align()
            elif kind != _LITERAL:
                (self.variable if kind == _VARIABLE else self.fixed)(width)


def drop_deferred_checks(header: Path) -> bool:
    """Whether the header had the list."""
    with header.open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
        if (position := _find_list(_Bits(data))) is None:
            return False
        # The kind is two groups of 6 bits. This bit of the second adds 512 to it.
        byte, bit = divmod(position + 10, 8)
        data[byte] |= 1 << bit
    return True


def _find_list(bits: _Bits) -> int | None:
    while True:
        if bits.fixed(2) != _ENTER_BLOCK:
            return None
        kind, width, end = bits.block()
        if kind == _AST_BLOCK:
            break
        bits.position = end
    abbreviations: list[list[_Operand]] = []
    while (tag := bits.fixed(width)) != _END_BLOCK:
        if tag == _ENTER_BLOCK:
            bits.position = bits.block()[2]
        elif tag == _DEFINE_ABBREVIATION:
            abbreviations.append([bits.operand() for _ in range(bits.variable(5))])
        elif tag == _PLAIN_RECORD:
            start = bits.position
            if bits.variable(6) == _DECLS_TO_CHECK_FOR_DEFERRED_DIAGS:
                return start
            bits.skip([(_ARRAY, 0), (_VARIABLE, 6)])
        else:
            bits.skip(abbreviations[tag - _PLAIN_RECORD - 1])
    return None
