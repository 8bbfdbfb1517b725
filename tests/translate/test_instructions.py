"""A line of PTX, translated and run, gives what the manual says. What has no model is refused."""

import math
from contextlib import nullcontext

import pytest
from instruction_cases import CASES
from thread_interpreter import decode, kernel, run_thread

from kernlark.errors import Location, UnsupportedError
from kernlark.lang.ptx import (
    BARRIER,
    Address,
    ArrayAddress,
    Assign,
    Axis,
    BlockDim,
    BlockIdx,
    Branch,
    GridDim,
    Immediate,
    Load,
    Move,
    Region,
    Register,
    Rounding,
    Space,
    ThreadIdx,
)
from kernlark.lang.term import Format

REGISTERS = ".reg .b32 %r<9>; .reg .b64 %rd<9>; .reg .f32 %f<9>;\n"


def code(body, **options):
    return kernel(REGISTERS + body, **options).code


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.text)
def test_instruction_means_what_the_manual_says(case):
    translated = kernel(*case.source())
    for inputs in case.inputs():
        parameters = [*inputs, 0]
        arguments = [(parameters[s.parameter] >> 8 * s.offset) % 256**s.size for s in translated.slots]
        assert case.accepts(inputs, run_thread(translated.code, arguments)), inputs


@pytest.mark.parametrize(
    "line",
    [
        "shfl.sync.down.b32 %r1, %r2, 16, 31, 65535",
        "atom.global.cta.add.f32 %f1, [%rd1], %f2",
        "atom.acquire.global.add.f32 %f1, [%rd1], %f2",
        "atom.global.add.u32 %r1, [%rd1], %r2",
        "atom.global.max.u32 %r1, [%rd1], %r2",
        "atom.global.exch.b32 %r1, [%rd1], %r2",
        "atom.global.cas.b32 %r1, [%rd1], %r2, %r3",
        "bar.warp.sync 65535",
        "bar.sync 1",
        "bar.sync 0, 64",
        "bar.arrive 0",
        "activemask.b32 %r1",
        "vote.sync.any.pred %p1, %p2, 255",
        "add.rz.f32 %f1, %f2, %f3",
        "add.sat.s32 %r1, %r2, %r3",
        "add.cc.u32 %r1, %r2, %r3",
        "fma.rn.relu.f16 %r1, %r2, %r3, %r4",
        "add.f32 %f1, %f2, 1",
        "add.f32 %f1, %f2, 0d3FF0000000000000",
        "add.s32 %r1, %r2, 010",
        "add.s32 %r1, %r2, %r9",
        "max.NaN.f32 %f1, %f2, %f3",
        "max.f32 %f1, %f2, %f3, %f4",
        "cvt.sat.s8.s32 %r1, %r2",
        "bfe.u32 %r1, %r2, %r3, 4",
        "bfi.b32 %r1, %r2, %r3, 30, 4",
        "setp.lt.and.s32 %p1, %r1, %r2, %p2",
        "setp.lt.s32 %p1|%p2, %r1, %r2",
        "mov.u32 %r1, %warpid",
        "mov.u64 %rd1, some_global",
        "mov.b64 {%r1, %r2}, %rd1",
        "ld.const.f32 %f1, [no_initialiser]",
        "ld.acquire.gpu.f32 %f1, [%rd1]",
        "ld.local.lu.f32 %f1, [%rd1]",
        "ld.global.f32 %f1, [some_global]",
        "ld.param.u32 %r1, [%rd1]",
        "kernlark.atan.f32 %f1, %f2",
        "call.uni (retval0), recursive, (param0, param1)",
    ],
)
def test_unmodelled_instruction_is_refused_by_name_and_line(line):
    with pytest.raises(UnsupportedError, match=line.split()[0].removesuffix(".uni")) as refusal:
        code(f".loc 1 5 3\n{line};")
    assert refusal.value.locations == (Location("solution.py", 105),)


def test_an_atomic_writes_through_its_pointer_and_returns_nothing_known():
    body = "ld.param.u64 %rd1, [p]; mov.f32 %f1, 0f00000000; atom.global.add.f32 %f1, [%rd1], %f1;"
    translated = kernel(REGISTERS + body, ".param .u64 p")
    _, zero, atomic, result = translated.code
    assert (translated.written_slots, atomic.value) == ((0,), Register(zero.register))
    assert result == Assign(zero.register, Move(Register(2)))


@pytest.mark.parametrize(
    "line", ["trap", "call.uni __assertfail, (param0)", "call (retval0), vprintf, (param0)"]
)
def test_a_thread_that_comes_to_a_trap_or_a_call_faults(line):
    with pytest.raises(KeyError):
        run_thread(code(f"{line}; st.f32 [%rd1], 0f00000000;"), [])
    assert isinstance(code(f"{line};")[-1], Load)


@pytest.mark.parametrize("mask", [2**32 - 1, 255])
def test_a_mask_in_a_register_faults_unless_it_names_every_lane(mask):
    body = "ld.param.u32 %r1, [mask]; bar.warp.sync %r1; st.u32 [%rd1], 7;"
    with nullcontext() if mask > 255 else pytest.raises(KeyError):
        assert run_thread(code(body, parameters=".param .u32 mask"), [mask]) == 7


def test_a_packed_pair_is_not_also_an_integer():
    with pytest.raises(UnsupportedError, match="packed pair %r4"):
        code("add.f16x2 %r1, %r2, %r3; mov.b32 %r4, %r1; add.s32 %r5, %r4, 1;")


@pytest.mark.parametrize(
    "body",
    [
        "st.local.f32 [table], %f1;",
        "mov.u64 %rd1, table; ld.local.f32 %f1, [%rd1];",
        ".local .align 4 .b8 depot[8]; ld.const.f32 %f1, [depot];",
    ],
)
def test_constant_and_local_memory_are_not_confused(body):
    with pytest.raises(UnsupportedError, match="another state space"):
        code(body, before=".const .align 4 .f32 table = 0f40000000;")


def test_rounding_keeps_the_modifiers():
    plain, fast = code("div.rn.f32 %f1, %f2, %f3; kernlark.exp.approx.ftz.f32 %f1, %f2;")
    assert plain.operation.rounding == Rounding(Format.F32, False, False)
    assert fast.operation.rounding == Rounding(Format.F32, True, True)


def test_fast_power_of_a_negative_base_is_not_a_number():
    listing = code("kernlark.pow.approx.f32 %f1, 0fC0000000, 0f40000000; st.f32 [%rd1], %f1;")
    assert math.isnan(decode(run_thread(listing, []), Format.F32))


def test_special_registers():
    moves = code("mov.u32 %r1, %tid.x; mov.u32 %r1, %ctaid.y; mov.u32 %r1, %ntid.z; mov.u32 %r1, %nctaid.x;")
    expected = [ThreadIdx(Axis.X), BlockIdx(Axis.Y), BlockDim(Axis.Z), GridDim(Axis.X)]
    assert [move.operation.a for move in moves] == expected


def test_jumps_count_instructions_and_ret_passes_the_end():
    listing = code("@!%p1 bra END; mad.lo.s32 %r1, %r1, 2, 1; @%p1 ret;\nEND:\nbar.sync 0; ret;")
    assert listing[0] == Branch(Register(0), False, 4)
    assert listing[3:] == (Branch(Register(0), True, 6), BARRIER, Branch(Immediate(1), True, 6))


def test_first_element_of_a_vector_carries_its_alignment():
    loads = code("ld.global.nc.v4.f32 {%f1, %f2, %f3, %f4}, [%rd1+-8];")
    places = [(load.address.displacement, load.address.alignment, load.read_only) for load in loads]
    assert places == [(2**64 - 8, 16, True), (2**64 - 4, 4, True), (0, 4, True), (4, 4, True)]


def test_vector_load_that_overwrites_its_base_keeps_the_old_one():
    saved, first, second = code("ld.v2.u64 {%rd1, %rd2}, [%rd1];")
    assert saved == Assign(1, Move(Register(first.register)))
    assert second == Load(2, Address(Space.GLOBAL, Register(1), 8, 8, 8), False)


def test_extern_arrays_are_one_region_and_unused_ones_are_left_out():
    before = ".extern .shared .align 16 .b8 a[];\n.extern .shared .align 16 .b8 b[];\n"
    before += ".shared .align 4 .b8 other[8];"
    body = ".shared .align 4 .b8 own[64];\nmov.u32 %r1, a; mov.u32 %r1, b; mov.u32 %r1, own;"
    translated = kernel(REGISTERS + body, before=before)
    assert [array.size for array in translated.shared] == [None, 64]
    assert [move.operation.a for move in translated.code] == [
        ArrayAddress(Region(Space.SHARED, n)) for n in (0, 0, 1)
    ]


def test_access_must_not_need_more_alignment_than_its_array_declares():
    arrays = ".shared .align 4 .b8 loose[64]; .shared .align 16 .b8 tight[64];"
    body = "mov.u32 %r1, NAME; add.s32 %r2, %r1, 16; ld.shared.v2.f32 {%f1, %f2}, [%r2];"
    assert len(code(arrays + body.replace("NAME", "tight"))) == 4
    with pytest.raises(UnsupportedError, match="loose declares only 4"):
        code(arrays + body.replace("NAME", "loose"))


def test_alignment_is_checked_through_a_shuffled_pointer():
    body = ".shared .align 4 .b8 loose[64]; mov.u32 %r1, loose; shfl.sync.idx.b32 %r2, %r1, 0, 31, -1;"
    with pytest.raises(UnsupportedError, match="loose declares only 4"):
        code(body + "ld.shared.v2.f32 {%f1, %f2}, [%r2];")


def test_a_generic_pointer_is_followed_only_where_its_space_is_plain():
    body = ".local .align 4 .b8 depot[8]; mov.u64 %rd1, depot;"
    body += "cvta.local.u64 %rd2, %rd1; add.u64 %rd3, %rd2, 4;"
    assert len(code(body)) == 3
    assert code(body + "ld.f32 %f1, [%rd3];")[-1].address.space.value == "local"
    with pytest.raises(UnsupportedError, match="generic pointer"):
        code(body + "and.b64 %rd4, %rd3, -4; ld.f32 %f1, [%rd4];")


@pytest.mark.parametrize(
    ("middle", "offset"),
    [
        ("add.s64 %rd2, %rd1, 16; @%p bra L; L:", 12),
        ("@%p bra L; L: add.s64 %rd2, %rd1, 8;", 4),
        ("@%p bra L; add.s64 %rd2, %rd1, 16; L:", None),
        ("@%p add.s64 %rd2, %rd1, 16;", None),
        ("add.s64 %rd2, %rd1, 16; add.s64 %rd1, %rd1, 4;", None),
        ("add.s64 %rd2, %rd1, %rd3;", None),
        ("add.s64 %rd2, %rd1, 36;", None),
    ],
)
def test_a_parameter_is_read_through_a_register_only_at_a_fixed_place(middle, offset):
    body = f"{REGISTERS} .reg .pred %p; mov.b64 %rd1, job; {middle} ld.param.u32 %r1, [%rd2+-4];"
    with pytest.raises(UnsupportedError, match="fixed place") if offset is None else nullcontext():
        (slot,) = kernel(body, ".param .align 8 .b8 job[32]").slots
        assert (slot.offset, slot.size) == (offset, 4)


def test_source_lines_follow_inlining_out_of_headers():
    lines = [
        ".loc 1 7 3\nmov.u32 %r1, 0;",
        ".loc 2 608 5, function_name $L__a, inlined_at 1 9 3",
        ".loc 2 597 1, function_name $L__b, inlined_at 2 608 5\nmov.u32 %r1, 1; // comment; with }",
        ".loc 1 2 1, function_name $L__c, inlined_at 1 9 3\nmov.u32 %r1, 2;",
        ".loc 1 0 3\nmov.u32 %r1, 3;",
    ]
    origins = kernel(REGISTERS + "\r\n".join(lines)).origins
    assert [origin.location.line for origin in origins] == [107, 109, 102, 102]
    assert origins[1].text == "mov.u32 %r1, 1"


@pytest.mark.parametrize(
    "body", ["L: ret; { L: ret; }", ".const .b8 table[4];", "{ ret;", ".loc 1 2 3 brkpt;", ".param .b32 p;"]
)
def test_unexpected_syntax_is_refused(body):
    with pytest.raises(UnsupportedError):
        code(body)
