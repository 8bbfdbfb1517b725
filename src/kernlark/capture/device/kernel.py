"""A kernel's parameters, as its PTX declares and reads them."""

import ctypes
import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass

from kernlark import limits
from kernlark.errors import UnsupportedError

_PARAMETER = re.compile(r"\.([usbf])(\d+) (?:[^,]* )?([\w$]+)(?:\[(\d+)\])?")


@dataclass(frozen=True)
class Parameter:
    """`read` holds the offsets of the bytes that the kernel may read. `kind` is its PTX type's letter."""

    size: int
    read: frozenset[int]
    kind: str = "b"


@dataclass(frozen=True)
class Kernel:
    """`entry` is the name in the PTX, and `name` the one in the source."""

    entry: str
    name: str
    parameters: tuple[Parameter, ...]

    def fits(self, arguments: Sequence[bytes]) -> bool:
        return [len(argument) for argument in arguments] == [parameter.size for parameter in self.parameters]

    def pack(self, kinds: Sequence[str], arguments: Sequence[bytes]) -> tuple[bytes, ...]:
        """Raises ValueError if the arguments of a launch by name do not suit the parameters."""
        if len(arguments) != len(self.parameters):
            raise ValueError(f"{self.name} takes {len(self.parameters)} arguments, not {len(arguments)}")
        packed = tuple(map(_packed, self.parameters, kinds, arguments))
        for number, (parameter, data) in enumerate(zip(self.parameters, packed, strict=True), 1):
            if len(data) != parameter.size:
                kind = {"f": "a float", "s": "an integer", "u": "an integer or pointer"}.get(parameter.kind)
                wanted = f"{kind or 'a value'} of {parameter.size} bytes"
                raise ValueError(f"argument {number} does not suit {self.name}, which takes {wanted}")
        return packed

    def without_padding(self, arguments: Sequence[bytes]) -> tuple[bytes, ...]:
        """A struct's padding is whatever lay on the stack, so the bytes that are never read become 0."""
        return tuple(
            bytes(byte if offset in parameter.read else 0 for offset, byte in enumerate(argument))
            for argument, parameter in zip(arguments, self.parameters, strict=True)
        )


def _packed(parameter: Parameter, kind: str, data: bytes) -> bytes:
    """No bytes if a Python number does not suit the parameter."""
    if kind == "bytes" or len(data) != 8:
        return data
    whole = int.from_bytes(data, "little", signed=kind == "signed")
    if parameter.kind == "f" or (parameter.kind == "b" and kind == "float"):
        number = struct.unpack("<d", data)[0] if kind == "float" else whole
        types = {4: ctypes.c_float, 8: ctypes.c_double}
        return bytes(types[parameter.size](number)) if parameter.size in types else b""
    fits = -(256**parameter.size) // 2 <= whole < 256**parameter.size
    return data[: parameter.size] if fits and kind != "float" and parameter.kind != "struct" else b""


def without_comments(ptx: str) -> str:
    """As ptxas reads them, a string has no escapes and may span lines. Each line keeps its number."""
    code = re.sub(r'(?s)"[^"]*"|//[^\n]*|/\*.*?\*/', lambda found: " " + "\n" * found[0].count("\n"), ptx)
    # Python reads other scripts' digits as numbers, and raises at some thousands of digits.
    if not code.isascii() or re.search(r"(?<!\d)\d{500}", code):
        raise UnsupportedError("PTX with a number of 500 digits, or code that is not ASCII, is not supported")
    return code


def read_kernel(ptx: str, entry: str, name: str) -> Kernel:
    ptx = without_comments(ptx)
    # A prototype names the parameters too.
    ptx = re.sub(r"\.entry\s+[\w$]+\s*\([^)]*\)[^{;]*;", "", ptx)
    header = re.search(rf"\.entry\s+{re.escape(entry)}\s*\(([^)]*)\)", ptx)
    declarations = " ".join(header[1].split()) if header else ""
    parameters = []
    for kind, bits, symbol, count in _PARAMETER.findall(declarations):
        size = int(bits) // 8 * int(count or 1)
        limits.require_within(limits.CONSTANT_BYTES, size, "bytes", f"a parameter of {name}")
        loaded = _loaded_bytes(ptx, symbol) if count else None
        read = frozenset(range(size) if loaded is None else loaded)
        parameters.append(Parameter(size, read, "struct" if count else kind))
    return Kernel(entry, name, tuple(parameters))


def _loaded_bytes(ptx: str, symbol: str) -> list[int] | None:
    """None unless the parameter's only uses are loads at fixed offsets."""
    symbol = re.escape(symbol)
    loads = re.findall(rf"ld\.param(?:\.v(\d))?\.[usbf](\d+)\s[^;\[]*\[{symbol}(?:\+(\d+))?\];", ptx)
    if len(re.findall(rf"{symbol}\b", ptx)) != len(loads) + 1:
        return None
    return [
        int(offset or 0) + byte
        for lanes, bits, offset in loads
        for byte in range(int(lanes or 1) * int(bits) // 8)
    ]
