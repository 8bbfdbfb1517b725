"""Branches, guards, exits, barriers, shuffles, votes and special registers."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from kernlark.conformance.operands import patterns
from kernlark.conformance.probe import Function, Probe

_SPECIAL = [f"%{name}.{axis}" for name in ("tid", "ctaid", "ntid", "nctaid") for axis in "xyz"]
_BARRIERS = ("bar.sync", "bar.cta.sync", "barrier.sync", "barrier.sync.aligned", "barrier.cta.sync.aligned")
_FENCES = ("membar.cta", "membar.gl", "membar.sys", "fence.sc.cta", "fence.acq_rel.gpu", "fence.sys")
# What each vote gives if the lanes below `a` vote yes.
_VOTES: dict[str, Function] = {
    "any.pred": lambda a: a > 0,
    "all.pred": lambda a: a >= _LANES,
    "ballot.b32": lambda a: 2**a - 1,
}
_THREADS = 64
_LANES = 32

Extent = tuple[int, int, int]


def probes() -> Iterator[Probe]:
    for guard, taken in (("", "true"), ("@%a ", "a"), ("@!%a ", "!a")):
        for jump in ("bra SKIP", "bra.uni SKIP", "ret", "ret.uni", "exit"):
            yield Probe(
                guard + jump,
                ("pred",),
                ("u32",),
                ((0,), (1,)),
                c=(f"{taken} ? 1 : 2",),
                before="mov.u32 %d0, 1; st.global.u32 [%out], %d0;",
                after="mov.u32 %d0, 2; SKIP:",
            )
        # One line that is several instructions: a guard must pass over all of them.
        yield Probe(
            f"{guard}mad.lo.u32 %d0, %b, %b, %d0",
            ("pred", "u32"),
            ("u32",),
            ((0, 5), (1, 5)),
            c=(f"{taken} ? b * b + 1 : 1",),
            before="mov.u32 %d0, 1;",
        )
    yield Probe(
        "@%p bra AGAIN",
        ("u32",),
        ("u32",),
        ((1,), (2,), (40,)),
        c=("a * (a + 1) / 2",),
        before="mov.u32 %d0, 0; AGAIN: add.u32 %d0, %d0, %a; sub.u32 %a, %a, 1; setp.ne.u32 %p, %a, 0;",
    )
    yield from (_exchange(f"{barrier} 0", _THREADS) for barrier in _BARRIERS)
    for barrier, form in product(("bar", "barrier"), ("and.pred %p", "or.pred %p", "popc.u32 %r2")):
        yield _exchange(f"{barrier}.red.{form}, 0, 1", _THREADS)
    yield _exchange("bar.warp.sync -1", _LANES)
    yield from map(
        _without_effect, (*_FENCES, "@%p trap", "@%p call.uni (retval0), vprintf, (param0, param1)")
    )
    yield from map(_vote, _VOTES)
    lanes = [thread % _LANES for thread in range(_THREADS)]
    yield Probe("mov.u32 %d0, %laneid", (), ("u32",), ((),), manual=lambda: lanes, block=(8, 4, 2))
    yield from (_shuffle(mode, width) for mode in ("up", "down", "bfly", "idx") for width in (8, _LANES))
    yield Probe(
        "shfl.sync.bfly.b32 %d0, %d0, 1, 31, -1",
        (),
        ("f32",),
        ((),),
        manual=lambda: [float(lane ^ 1) for lane in range(_LANES)],
        before="mov.u32 %r0, %tid.x; cvt.rn.f32.u32 %d0, %r0;",
        block=(_LANES, 1, 1),
    )
    yield from (_special(register, (2, 3, 4), (1, 2, 1)) for register in _SPECIAL if "ctaid" in register)
    yield from (_special(register, (2, 1, 1), (4, 3, 2)) for register in _SPECIAL if "ctaid" not in register)


def _without_effect(line: str) -> Probe:
    """`%p` is false."""
    before = ".param .b64 param0; .param .b64 param1; .param .b32 retval0; st.param.b64 [param0], %record; "
    before += "setp.ne.u32 %p, %a, %a; mov.u32 %d0, %a;"
    return Probe(line, ("u32",), ("u32",), patterns("u32"), c=("a",), before=before)


def _vote(form: str) -> Probe:
    return Probe(
        f"vote.sync.{form} %d0, %p, %r1",
        ("u32",),
        (form.split(".")[1],),
        ((0,), (5,), (_LANES,)),
        manual=lambda a: [_VOTES[form](a)] * _LANES,
        before="mov.u32 %r0, %tid.x; setp.lt.u32 %p, %r0, %a; mov.u32 %r1, -1;",
        block=(_LANES, 1, 1),
    )


def _exchange(barrier: str, threads: int) -> Probe:
    """The threads reverse an array in shared memory."""
    return Probe(
        barrier,
        ("u32",),
        ("u32",),
        patterns("u32")[:1],
        numpy=lambda a: (a + np.arange(threads, dtype=np.uint32))[::-1],
        before=f".shared .align 4 .b8 spare[{4 * threads}]; mov.u32 %r0, %tid.x; mov.u32 %r1, spare; "
        "add.u32 %r2, %a, %r0; mad.lo.u32 %r3, %r0, 4, %r1; st.shared.u32 [%r3], %r2;",
        after=f"mad.lo.s32 %r3, %r0, -4, %r1; ld.shared.u32 %d0, [%r3+{4 * threads - 4}];",
        block=(threads, 1, 1),
    )


def _shuffle(mode: str, width: int) -> Probe:
    """Two warps in a two-dimensional block. The expected lanes are those of the CUDA guide."""

    def expected(distance: int) -> list[int]:
        results = []
        for thread in range(_THREADS):
            start = thread - thread % width
            source = {
                "up": thread - distance,
                "down": thread + distance,
                "bfly": thread ^ distance,
                "idx": start + distance % width,
            }[mode]
            valid = source < start + width and (source >= start or mode == "bfly")
            results += [source if valid else thread, int(valid)]
        return results

    control = (_LANES - width) << 8 | (0 if mode == "up" else _LANES - 1)
    return Probe(
        f"shfl.sync.{mode}.b32 %d0|%d1, %r2, %a, {control}, -1",
        ("u32",),
        ("u32", "pred"),
        ((0,), (1,), (5,), (16,), (31,)),
        manual=expected,
        before="mov.u32 %r0, %tid.x; mov.u32 %r1, %tid.y; mad.lo.u32 %r2, %r1, 16, %r0;",
        block=(16, _THREADS // 16, 1),
    )


def _special(register: str, grid: Extent, block: Extent) -> Probe:
    name, axis = register[1:].split(".")
    expected = []
    for point in product(*map(range, reversed(block + grid))):
        fastest_first = point[::-1]
        known = {"tid": fastest_first[:3], "ctaid": fastest_first[3:], "ntid": block, "nctaid": grid}
        expected.append(known[name]["xyz".index(axis)])
    line = f"mov.u32 %d0, {register}"
    return Probe(line, (), ("u32",), ((),), manual=lambda: expected, grid=grid, block=block)
