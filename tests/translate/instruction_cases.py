"""PTX that computes `d` from `a`, `b` and `c`, with what the PTX manual says that `d` is."""

import itertools
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass

from thread_interpreter import decode, encode, signed

from kernlark.lang.term import Format

FORMATS = {format.value: format for format in Format if not format.is_integer}
ORDINARY = (0.25, 0.75, 1.0, 2.5)
SIGNED = (-3.0, -0.5, 0.25, 1.0, 2.5)
SPECIAL = (-math.inf, -1.0, -0.0, 0.0, 2.0, math.inf, math.nan)


def width(type):
    return int(type.lstrip("bsuf"))


@dataclass(frozen=True)
class Case:
    """`types` are those of `d` and of the sources. `truth` takes and gives numbers of those types."""

    text: str
    types: tuple[str, ...]
    truth: Callable
    floats: tuple[float, ...] = SIGNED

    def source(self):
        """The body and the parameters of an entry that stores `d`."""
        names = list(zip("dabc", map(width, self.types), strict=False))
        lines = [".reg .b64 out;", *(f".reg .b{bits} {name};" for name, bits in names)]
        lines += [f"ld.param.b{bits} {name}, [in_{name}];" for name, bits in names[1:]]
        lines += [
            f"{self.text};",
            "ld.param.u64 out, [in_out];",
            f"st.global.b{names[0][1]} [out], d;",
            "ret;",
        ]
        parameters = [*(f".param .b{bits} in_{name}" for name, bits in names[1:]), ".param .u64 in_out"]
        return "\n".join(lines), ", ".join(parameters)

    def inputs(self):
        """The sources' bits. Nothing is divided by zero."""
        rows = itertools.product(*map(self._samples, self.types[1:]))
        return [row for row in rows if not (self.text.startswith(("div", "rem")) and row[1] == 0)]

    def accepts(self, inputs, bits):
        truth, type = self.truth(*map(_number, inputs, self.types[1:])), self.types[0]
        if type not in FORMATS:
            return bits == int(truth) % 2 ** width(type)
        tolerance = {"f16": 1e-3, "bf16": 1e-2, "f32": 1e-5, "f64": 1e-12}[type]
        return math.isclose(_number(bits, type), truth, rel_tol=tolerance, abs_tol=tolerance)

    def _samples(self, type):
        if type in FORMATS:
            return [encode(x, FORMATS[type]) for x in self.floats]
        top = 2 ** width(type)
        return [n % top for n in (0, 1, 7, 70, -1, -6, top // 2, 0x9E3779B97F4A7C95)]


def _number(bits, type):
    if type in FORMATS:
        return decode(bits, FORMATS[type])
    return signed(bits, width(type)) if type[0] == "s" else bits


CASES = []


def case(text, types, truth, floats=SIGNED):
    CASES.append(Case(text, tuple(types.split()), truth, floats))


def simple(opcode, type, truth, count=2, floats=SIGNED):
    case(f"{opcode}.{type} {', '.join('dabc'[: count + 1])}", f"{type} " * (count + 1), truth, floats)


def comparison(test, type, truth, floats=SPECIAL):
    case(f"setp.{test}.{type} %p1, a, b; selp.u32 d, 1, 0, %p1", f"u32 {type} {type}", truth, floats)


def truncated(a, b):
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


ARITHMETIC = {"add": operator.add, "sub": operator.sub, "min": min, "max": max}
ORDER = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}

for type in ("s16", "s32", "u32", "s64", "u64"):
    n, wide = width(type), f"{type[0]}{2 * width(type)}"
    for name, truth in {**ARITHMETIC, "mul.lo": operator.mul, "div": truncated}.items():
        simple(name, type, truth)
    simple("rem", type, lambda a, b: a - b * truncated(a, b))
    simple("mul.hi", type, lambda a, b, n=n: a * b >> n)
    simple("mad.lo", type, lambda a, b, c: a * b + c, 3)
    simple("mad.hi", type, lambda a, b, c, n=n: (a * b >> n) + c, 3)
    case(f"shr.{type} d, a, b", f"{type} {type} u32", lambda a, b: a >> min(b, 64))
    if n < 64:
        case(f"mul.wide.{type} d, a, b", f"{wide} {type} {type}", operator.mul)
        case(
            f"mad.wide.{type} d, a, -3, b",
            f"{wide} {type} {wide}",
            lambda a, b, t=type: a * _number(-3 % 2 ** width(t), t) + b,
        )
    if type[0] == "s":
        simple("neg", type, operator.neg, 1)
        simple("abs", type, abs, 1)
    for name, truth in ORDER.items():
        comparison(name, type, truth)
for name, same in {"lo": "lt", "ls": "le", "hi": "gt", "hs": "ge"}.items():
    comparison(name, "u32", ORDER[same])

for type in ("b32", "b64"):
    for name, truth in {"and": operator.and_, "or": operator.or_, "xor": operator.xor}.items():
        simple(name, type, truth)
    simple("not", type, operator.invert, 1)
    case(f"shl.{type} d, a, b", f"{type} {type} u32", lambda a, b: a << min(b, 64))
    case(f"shr.{type} d, a, b", f"{type} {type} u32", lambda a, b: a >> min(b, 64))
    for start, count in ((0, 5), (3, 9), (5, width(type) - 5)):
        mask, n = 2**count - 1 << start, width(type)
        case(
            f"bfi.{type} d, a, b, {start}, {count}",
            f"{type} " * 3,
            lambda a, b, s=start, m=mask: a << s & m | b & ~m,
        )
        case(f"bfe.u{n} d, a, {start}, {count}", f"u{n} u{n}", lambda a, s=start, m=mask: (a & m) >> s)
        case(f"bfe.s{n} d, a, {start}, {count}", f"s{n} s{n}", lambda a, s=start, c=count: signed(a >> s, c))

for target, source in itertools.permutations(("s16", "u16", "s32", "u32", "s64", "u64"), 2):
    case(f"cvt.{target}.{source} d, a", f"{target} {source}", int)
case("cvt.s32.s8 d, a", "s32 u32", lambda a: signed(a, 8))
case("cvt.s8.s32 d, a", "s32 s32", lambda a: signed(a, 8))
case("cvt.u16.s8 d, a", "u32 u32", lambda a: signed(a, 8) % 2**16)
case("ld.param.s8 d, [in_a+1]", "s32 u32", lambda a: signed(a >> 8, 8))
case("ld.param.u16 d, [in_a+2]", "u32 u32", lambda a: a >> 16)
case("ld.param.v2.s16 {a, d}, [in_a]", "s32 u32", lambda a: signed(a >> 16, 16))
case("add.s32 d, a, -0x10; add.s32 d, d, WARP_SZ", "s32 s32", lambda a: a + 16)

BOTH = "setp.lt.s32 %p1, a, 0; setp.lt.s32 %p2, b, 0"
for name, truth in {"and": operator.and_, "or": operator.or_, "xor": operator.xor}.items():
    text = f"{BOTH}; {name}.pred %p0, %p1, %p2; not.pred %p0, %p0; selp.b32 d, 0, 1, %p0"
    case(text, "u32 s32 s32", lambda a, b, truth=truth: truth(a < 0, b < 0))
case("mov.pred %p1, -1; xor.pred %p1, %p1, 1; selp.b32 d, 5, a, %p1", "u32 u32", int)
case(
    f"{BOTH}; mov.b32 d, 9; @%p1 mad.lo.s32 d, a, 2, d; @!%p2 neg.s32 d, d",
    "s32 s32 s32",
    lambda a, b: (9 + 2 * a * (a < 0)) * (1 if b < 0 else -1),
)
case(
    "mov.b32 d, 0; and.b32 a, a, 7; L: mad.lo.s32 d, d, 2, a;"
    "sub.s32 a, a, 7; setp.ge.s32 %p1, a, 0; @%p1 bra L",
    "u32 u32",
    lambda a: 14 if a % 8 == 7 else a % 8,
)
case("{ .reg .b32 a; mov.b32 a, 3; mov.b32 d, a; } add.s32 d, d, a", "u32 u32", lambda a: a + 3)

for type in ("f16", "f32", "f64"):
    for name, truth in {**ARITHMETIC, "mul": operator.mul}.items():
        simple(name, type, truth)
    simple("neg", type, operator.neg, 1)
    simple("abs", type, abs, 1)
    for name, truth in ORDER.items():
        comparison(name, type, lambda a, b, f=truth: not (math.isnan(a) or math.isnan(b)) and f(a, b))
        comparison(f"{name}u", type, lambda a, b, f=truth: math.isnan(a) or math.isnan(b) or f(a, b))
    comparison("num", type, lambda a, b: not (math.isnan(a) or math.isnan(b)))
    comparison("nan", type, lambda a, b: math.isnan(a) or math.isnan(b))
comparison("gt.ftz", "f32", lambda a, b: a == 1 and b != 1, (0.0, 1e-40, 1.0))
for type in FORMATS:
    simple("fma.rn", type, lambda a, b, c: a * b + c, 3)
for name in ("div.rn", "div.approx.ftz", "div.full"):
    simple(name, "f32", operator.truediv)
simple("mad.rn", "f32", lambda a, b, c: a * b + c, 3)
simple("add.sat", "f32", lambda a, b: min(max(a + b, 0), 1))
case("cvt.sat.f32.f32 d, a", "f32 f32", lambda a: min(max(a, 0), 1) if a == a else 0, (*SPECIAL, 0.25))
case("mul.f32 d, a, 0fC0400000", "f32 f32", lambda a: -3 * a)
case("add.f64 d, a, 0d4004000000000000", "f64 f64", lambda a: a + 2.5)
case("mov.b32 d, {0, a}", "f32 bf16", float)
for target, source in (
    ("f64", "f32"),
    ("f32", "f16"),
    ("rn.f32", "f64"),
    ("rn.f16", "f32"),
    ("rn.bf16", "f32"),
):
    case(f"cvt.{target}.{source} d, a", f"{target.removeprefix('rn.')} {source}", float)
for source in ("s32", "u32", "s64", "u16"):
    case(f"cvt.rn.f32.{source} d, a", f"f32 {source}", float)

for name, truth in {
    **{"rcp.rn": lambda a: 1 / a, "sqrt.rn": math.sqrt, "rsqrt.approx": lambda a: a**-0.5},
    **{"ex2.approx.ftz": math.exp2, "lg2.approx": math.log2, "tanh.approx": math.tanh},
    **{"sin.approx": math.sin, "cos.approx": math.cos, "kernlark.exp10": lambda a: 10**a},
}.items():
    simple(name, "f32", truth, 1, ORDINARY)
for type in ("f32", "f64"):
    for name in ("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "erf", "erfc"):
        simple(f"kernlark.{name}", type, getattr(math, name), 1, ORDINARY)
    for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh"):
        simple(f"kernlark.{name}", type, getattr(math, name), 1)
    simple("kernlark.pow", type, math.pow, 2, ORDINARY)
simple("kernlark.pow.approx", "f32", math.pow, 2, ORDINARY)

simple("kernlark.hypot", "f32", math.hypot)
simple("kernlark.normcdf", "f32", lambda a: math.erfc(-a / math.sqrt(2)) / 2, 1)
for kind, truth in {"finite": math.isfinite, "infinite": math.isinf, "notanumber": math.isnan}.items():
    case(f"testp.{kind}.f32 %p1, a; selp.u32 d, 1, 0, %p1", "u32 f32", truth, SPECIAL)

simple("popc", "b32", int.bit_count, 1)
simple("clz", "b32", lambda a: 32 - a.bit_length(), 1)
simple("bfind", "u32", lambda a: a.bit_length() - 1, 1)
simple("brev", "b32", lambda a: int(f"{a:032b}"[::-1], 2), 1)
simple("sad", "s32", lambda a, b, c: c + abs(a - b), 3)
simple("shf.l.wrap", "b32", lambda a, b, c: (b << 32 | a) << c % 32 >> 32, 3)
case("prmt.b32 d, a, b, 0x2104", "b32 b32 b32", lambda a, b: a << 8 | b & 255)
case("lop3.b32 d, a, b, c, 0x1A", "b32 b32 b32 b32", lambda a, b, c: (a & b | c) ^ a)
case(
    ".reg .f16x2 x, y; mov.b32 x, {a, b}; mov.b32 y, {b, c}; sub.f16x2 x, x, y; mov.b32 {_, d}, x",
    "f16 f16 f16 f16",
    lambda a, b, c: b - c,
)
case("membar.gl; mov.b32 d, a; fence.sc.cta", "u32 u32", int)
