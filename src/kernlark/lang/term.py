"""Scalar terms, as in `Trusted/Scalar.lean` and `Trusted/Tensor.lean`."""

from kernlark.lang.index import Cond, Ix
from kernlark.lang.syntax import Node, Symbol


class Format(Symbol):
    F16 = "f16"
    BF16 = "bf16"
    F32 = "f32"
    F64 = "f64"
    U8 = "u8"
    I8 = "i8"
    I32 = "i32"
    I64 = "i64"

    @property
    def bytes(self) -> int:
        return int(self.value.lstrip("bfiu")) // 8

    @property
    def is_integer(self) -> bool:
        return self in (Format.U8, Format.I8, Format.I32, Format.I64)


class Unary(Symbol):
    NEG = "neg"
    ABS = "abs"
    RECIP = "recip"
    SQRT = "sqrt"
    RSQRT = "rsqrt"
    EXP = "exp"
    EXP2 = "exp2"
    EXPM1 = "expm1"
    LOG = "log"
    LOG2 = "log2"
    LOG1P = "log1p"
    TANH = "tanh"
    ERF = "erf"
    SIN = "sin"
    COS = "cos"
    FLOOR = "floor"
    CONVERT = "convert"
    WHOLE = "whole"


class Binary(Symbol):
    ADD = "add"
    SUB = "sub"
    MUL = "mul"
    DIV = "div"
    MIN = "min"
    MAX = "max"
    POW = "pow"


class Comparison(Symbol):
    EQ = "eq"
    LT = "lt"
    LE = "le"


class Undefined(Node, lean="Term.undefined"):
    pass


class Literal(Node, lean="Term.literal"):
    format: Format
    bits: int


class OfIndex(Node, lean="Term.ofIndex"):
    index: Ix


class Read(Node, lean="Term.read"):
    array: int
    indices: tuple[Ix, ...]


class Apply1(Node, lean="Term.unary"):
    op: Unary
    a: "Term"


class Apply2(Node, lean="Term.binary"):
    op: Binary
    a: "Term"
    b: "Term"


class Ite(Node, lean="Term.ite"):
    condition: Cond
    yes: "Term"
    no: "Term"


class Select(Node, lean="Term.select"):
    comparison: Comparison
    a: "Term"
    b: "Term"
    yes: "Term"
    no: "Term"


class Fold(Node, lean="Term.fold"):
    """Under `n` variables, `body` sees its own index as `Var(n)`."""

    op: Binary
    start: "Term"
    count: Ix
    body: "Term"


Term = Undefined | Literal | OfIndex | Read | Apply1 | Apply2 | Ite | Select | Fold
