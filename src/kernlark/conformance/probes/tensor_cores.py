"""Matrix instructions and asynchronous copies.

Fragments are placed by the layouts of NVIDIA's CUTLASS (`cute/atom/mma_traits_sm80.hpp` and
`copy_traits_sm75.hpp`), which share no formula with the translator's.
"""

from collections.abc import Iterator
from itertools import product
from math import prod
from typing import Any

import numpy as np

from kernlark.conformance.probe import RESULTS_AT, Probe

_LANES = 32
_SEEDS = ((12345,),)
_SCRAMBLE = 2654435761

# As in CuTe: extents and strides, the first counting fastest. They take `lane + 32 * element` to a cell
# of a matrix whose first index counts fastest. That index is the column of B, and the row of the others.
Layout = tuple[tuple[int, ...], tuple[int, ...]]
_SUM: Layout = (4, 8, 2, 2), (32, 1, 16, 8)
_FACTORS: dict[tuple[int, int], tuple[Layout, Layout]] = {
    (16, 8): (_SUM, ((4, 8, 2), (16, 1, 8))),
    (16, 16): (((4, 8, 2, 2, 2), (32, 1, 16, 8, 128)), ((4, 8, 2, 2), (16, 1, 8, 64))),
    (32, 4): (((4, 8, 2), (16, 1, 8)), ((4, 8), (8, 1))),
    (32, 8): (((4, 8, 2, 2), (16, 1, 8, 64)), ((4, 8, 2), (8, 1, 32))),
}
# These take `lane + 32 * bit` to a bit of the rows, which lie end to end.
_STRAIGHT: Layout = (32, 32, 4), (32, 1, 1024)
_TRANSPOSED: Layout = (4, 8, 16, 2, 4), (256, 16, 1, 128, 1024)


def probes() -> Iterator[Probe]:
    for count, transposed in product((1, 2, 4), ("", ".trans")):
        yield _load_matrices(f"x{count}{transposed}.shared", count, 16)
    yield _load_matrices("x2.shared::cta", 2, 32)
    for depth, (factor, total) in product((8, 16), (("f16", "f32"), ("f16", "f16"), ("bf16", "f32"))):
        yield _multiply(depth, factor, total)
    yield from (_multiply(depth, "tf32", "f32") for depth in (4, 8))
    yield _opaque((16, 16, 16), "f16", "f32", "row row row", 0)
    yield _opaque((8, 32, 16), "bf16", "f32", "col row col", 1)
    yield _opaque((32, 8, 16), "f16", "f16", "row col row", 2)
    yield _opaque((16, 16, 8), "tf32", "f32", "col col row", 3)
    yield _opaque((16, 16, 16), "bf16", "f32", "row col col", 4)
    yield _opaque((16, 16, 16), "f16", "f32", "col row row", 0, "shared::cta")
    yield from _copies()
    for mode in ("rna", "rn"):
        line = f"cvt.{mode}.tf32.f32 %d0, %a"
        yield Probe(line, ("f32",), ("f32",), ((0x3FC0_0000,), (0xC2F6_0000,)), c=("a",))


def _cells(layout: Layout) -> Any:
    """By element, and then by lane."""
    extents, strides = layout
    digits = np.unravel_index(np.arange(prod(extents)), extents, order="F")
    return np.dot(strides, digits).reshape(-1, _LANES)


def _drawn(seed: int, first: int, count: int) -> Any:
    """Numbers below 4, by element and then by lane, so that every sum is exact in every format."""
    places = np.arange(_LANES * first, _LANES * (first + count), dtype=np.uint64)
    return ((places * places * _SCRAMBLE + int(seed)) % 2**32 >> 30).reshape(count, _LANES).astype(float)


def _draw(element: int, register: str) -> str:
    """The same, as a float32."""
    return (
        f"mov.u32 %r0, %tid.x; add.u32 %r0, %r0, {_LANES * element}; mul.lo.u32 %r0, %r0, %r0; "
        f"mad.lo.u32 %r0, %r0, {_SCRAMBLE}, %a; shr.u32 %r0, %r0, 30; cvt.rn.f32.u32 {register}, %r0; "
    )


def _vector(name: str, count: int) -> str:
    return "{" + ", ".join(f"%{name}{k}" for k in range(count)) + "}"


def _bits(type: str) -> int:
    return 32 if type.endswith("32") else 16


def _load_matrices(form: str, count: int, bits: int) -> Probe:
    """Each element holds its own place in shared memory, and the lanes name the rows in reverse."""
    size, results = bits // 8, count * 32 // bits
    row = 16 // size
    fill = "".join(
        f"mad.lo.u32 %r3, %r0, {row}, {k}; cvt.u{bits}.u32 %e, %r3; st.shared.b{bits} [%r2+{k * size}], %e; "
        for k in range(row)
    )
    wanted = _cells(_TRANSPOSED if "trans" in form else _STRAIGHT)[: 32 * count : bits] // bits
    expected = (_LANES - 1 - wanted // row) * row + wanted % row
    split = "mov.b32 {{%d{0}, %d{1}}}, %m{2}; " if bits == 16 else "mov.b32 %d{2}, %m{2}; "
    return Probe(
        f"ldmatrix.sync.aligned.m8n8.{form}.b16 {_vector('m', count)}, [%r2+{16 * (_LANES - 1)}]",
        (),
        (f"u{bits}",) * results,
        ((),),
        numpy=lambda: expected.T.flatten(),
        before=f".shared .align 16 .b8 spare[512]; .reg .b32 %m<4>; .reg .b{bits} %e; mov.u32 %r0, %tid.x; "
        f"mov.u32 %r1, spare; mad.lo.u32 %r2, %r0, 16, %r1; {fill}bar.sync 0; mad.lo.s32 %r2, %r0, -16, %r1;",
        after="".join(split.format(2 * k, 2 * k + 1, k) for k in range(count)),
        block=(_LANES, 1, 1),
    )


def _multiply(depth: int, factor: str, total: str) -> Probe:
    layouts = (*_FACTORS[_bits(factor), depth], _SUM)
    counts = (depth // 2, depth // 4, 4)
    firsts = (0, counts[0], counts[0] + counts[1])
    before, vectors = ".reg .b32 %x<4>, %y<4>, %z<4>, %low, %high; ", []
    for name, type, first, count in zip("xyz", (factor, factor, total), firsts, counts, strict=True):
        registers = count * _bits(type) // 32
        vectors.append(_vector(name, registers))
        for k in range(registers):
            if _bits(type) == 32:
                before += _draw(first + k, f"%{name}{k}")
            else:
                before += _draw(first + 2 * k, "%low") + _draw(first + 2 * k + 1, "%high")
                before += f"cvt.rn.{type}x2.f32 %{name}{k}, %high, %low; "

    def expected(seed: int) -> Any:
        matrices = []
        for layout, first, count, height in zip(layouts, firsts, counts, (16, 8, 16), strict=True):
            cells = np.zeros(_LANES * count)
            cells[_cells(layout)] = _drawn(seed, first, count)
            matrices.append(cells.reshape((height, -1), order="F"))
        a, b, c = matrices
        return (a @ b.T + c).flatten(order="F")[_cells(_SUM)].T.flatten()

    halves = "mov.b32 {%d0, %d1}, %z0; mov.b32 {%d2, %d3}, %z1;"
    return Probe(
        f"mma.sync.aligned.m16n8k{depth}.row.col.{total}.{factor}.{factor}.{total} "
        + ", ".join([vectors[2], *vectors]),
        ("u32",),
        (total,) * 4,
        _SEEDS,
        numpy=expected,
        before=before,
        after=halves if total == "f16" else "".join(f"mov.b32 %d{k}, %z{k}; " for k in range(4)),
        block=(_LANES, 1, 1),
    )


def _opaque(
    shape: tuple[int, int, int], factor: str, total: str, orders: str, shown: int, space: str = "shared"
) -> Probe:
    """A product by `wmma`, from memory to memory. `shown` says which of its five lines is the probe's."""
    rows, columns, depth = shape
    extents, types = ((rows, depth), (depth, columns), (rows, columns)), (factor, factor, total)
    counts = [height * width // _LANES for height, width in extents]
    firsts, order, name = (0, counts[0], counts[0] + counts[1]), orders.split(), "m{}n{}k{}".format(*shape)
    before = ".shared .align 32 .b8 spare[3072]; .reg .b32 %x<8>, %y<8>, %z<8>, %cell; .reg .b16 %half; "
    before += "mov.u32 %r1, spare; mov.u32 %r3, %tid.x; "
    lines, vectors, strides = [], [], []
    for k, (role, type) in enumerate(zip("abc", types, strict=True)):
        size = _bits(type) // 8
        before += f"mad.lo.u32 %r2, %r3, {size}, %r1; "
        for element in range(counts[k]):
            before += _draw(firsts[k] + element, "%cell") + (
                f"cvt.rn.{type}.f32 %half, %cell; " * (size == 2)
            )
            place = 1024 * k + _LANES * size * element
            before += f"st.shared.b{8 * size} [%r2+{place}], {'%half' if size == 2 else '%cell'}; "
        vectors.append(_vector("xyz"[k], 8 if type == "f16" and role != "c" else counts[k] * size // 4))
        strides.append(extents[k][order[k] == "row"])
        lines.append(
            f"wmma.load.{role}.sync.aligned.{order[k]}.{name}.{space}.{type} "
            f"{vectors[k]}, [%r1+{1024 * k}], {strides[k]}"
        )
    named = f"{total}.{total}" if factor == "f16" else f"{total}.{factor}.{factor}.{total}"
    lines.append(
        f"wmma.mma.sync.aligned.{order[0]}.{order[1]}.{name}.{named} {', '.join([vectors[2], *vectors])}"
    )
    lines.append(
        f"wmma.store.d.sync.aligned.{order[2]}.{name}.global.{total} [%record+{RESULTS_AT}], {vectors[2]}"
    )
    size = _bits(total) // 8
    after = f"bar.sync 0; mad.wide.u32 %wide, %r3, {8 * size}, %record; "
    after += "".join(f"ld.global.b{8 * size} %d{k}, [%wide+{RESULTS_AT + k * size}]; " for k in range(8))

    def expected(seed: int) -> Any:
        ways: list[Any] = ["C" if way == "row" else "F" for way in order]
        a, b, c = (
            _drawn(seed, firsts[k], counts[k]).flatten().reshape(extents[k], order=ways[k]) for k in range(3)
        )
        return (a @ b + c).flatten(order=ways[2])

    return Probe(
        lines[shown],
        ("u32",),
        (total,) * 8,
        _SEEDS,
        numpy=expected,
        before=before + "bar.sync 0; " + "".join(f"{line}; " for line in lines[:shown]),
        after="".join(f"{line}; " for line in lines[shown + 1 :]) + after + "bar.sync 0;",
        block=(_LANES, 1, 1),
    )


def _copies() -> Iterator[Probe]:
    """The first operand is copied, or not read and replaced by zeros."""
    copy, commit, wait = (
        "cp.async.ca.shared.global [%r1], [%record], 4",
        "cp.async.commit_group",
        "cp.async.wait_group 0",
    )
    forms = [
        (copy, commit, wait),
        ("cp.async.cg.shared::cta.global [%r1], [%record], 16, %b", "cp.async.wait_all"),
        *(
            (f"cp.async.ca.shared.global.L2::{n}B [%r1], [%record], 8, %p", commit, wait)
            for n in (64, 128, 256)
        ),
    ]
    shown = [(lines, 0) for lines in forms] + [(forms[0], 1), (forms[0], 2), (forms[1], 1)]
    for lines, k in shown:
        yield Probe(
            lines[k],
            ("u32", "u32"),
            ("u32",),
            ((0xCAFE_F00D, 16), (7, 0)),
            c=("a" if lines[0] == copy else "b ? a : 0",),
            before=".shared .align 16 .b8 spare[16]; mov.u32 %r1, spare; setp.eq.u32 %p, %b, 0; "
            + "".join(f"{line}; " for line in lines[:k]),
            after="".join(f"{line}; " for line in lines[k + 1 :]) + "ld.shared.u32 %d0, [%r1];",
        )
