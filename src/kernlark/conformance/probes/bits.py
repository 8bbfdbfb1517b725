"""Instructions that count or rearrange bits."""

from collections.abc import Iterator
from functools import partial
from itertools import product

from kernlark.conformance.operands import patterns, vectors
from kernlark.conformance.probe import Probe, simple

_WORDS = ("b32", "b32", "b32")


def probes() -> Iterator[Probe]:
    for bits in (32, 64):
        yield from _counts(bits)
    for direction, mode in product("lr", ("clamp", "wrap")):
        chosen = tuple(
            (a, b, c) for a, b in patterns("b32", "b32") for c in (0, 1, 13, 31, 32, 33, 2**32 - 1)
        )
        yield simple(
            f"shf.{direction}.{mode}.b32", "b32", _WORDS, chosen, manual=partial(_shift, direction, mode)
        )
    yield simple("prmt.b32", "b32", _WORDS, vectors(*_WORDS)[-16:] + patterns(*_WORDS), manual=_permute)
    # The manual defines the table as the function's value on 0xF0, 0xCC and 0xAA.
    for table, c in ((0x80, "a & b & c"), (0xFE, "a | b | c"), (0x1A, "(a & b | c) ^ a"), (0, "0")):
        yield Probe(f"lop3.b32 %d0, %a, %b, %c, {table}", _WORDS, ("b32",), patterns(*_WORDS), c=(c,))
    for type in ("s32", "u32"):
        operands = (type,) * 3
        yield simple(f"sad.{type}", type, operands, vectors(*operands), c="c + (a < b ? b - a : a - b)")


def _counts(bits: int) -> Iterator[Probe]:
    type = f"b{bits}"
    counts = {
        f"popc.{type}": ("__builtin_popcountll(a)", int.bit_count),
        f"clz.{type}": (f"a ? __builtin_clzll(a) - {64 - bits} : {bits}", lambda a: bits - a.bit_length()),
        f"bfind.u{bits}": ("a ? 63 - __builtin_clzll(a) : -1", lambda a: a.bit_length() - 1),
        f"bfind.shiftamt.u{bits}": (None, lambda a: bits - a.bit_length() if a else -1),
    }
    for opcode, (c, manual) in counts.items():
        yield simple(opcode, "u32", (type,), vectors(type), c=c, manual=manual)
    yield simple(f"brev.{type}", type, (type,), patterns(type), c=f"__builtin_bitreverse{bits}(a)")


def _shift(direction: str, mode: str, a: int, b: int, c: int) -> int:
    n = min(c, 32) if mode == "clamp" else c & 31
    return b << n | a >> (32 - n) if direction == "l" else b << (32 - n) | a >> n


def _permute(a: int, b: int, c: int) -> int:
    source = (b << 32 | a).to_bytes(8, "little")
    nibbles = [c >> 4 * k & 15 for k in range(4)]
    return int.from_bytes([255 * (source[n & 7] >> 7) if n & 8 else source[n] for n in nibbles], "little")
