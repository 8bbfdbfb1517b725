import pytest

import kernlark
from benchmarks.endurance.solutions import CASES, KERNEL
from kernlark import limits
from kernlark.capture.trace import PtxModule
from kernlark.errors import UnsupportedError
from kernlark.translate.ptx import translate_kernel
from kernlark.translate.triton.parse import parse


def translated(text):
    return translate_kernel(PtxModule(text, 0, ()), "scale")


def test_a_source_with_no_end_is_refused():
    result = kernlark.verify("/dev/zero", "/dev/zero")
    assert result.verdict == "unknown" and "2,000,000 bytes" in result.findings[0].message


def test_too_many_instructions_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "INSTRUCTIONS", 18)
    with pytest.raises(UnsupportedError, match="limit of 18 instructions"):
        translated(KERNEL)


def test_loops_may_be_many_but_not_deep():
    in_a_row = "".join(f"L{k}: @%p1 bra DONE; @%p1 bra L{k};\n" for k in range(100))
    assert len(translated(KERNEL.replace("DONE:", f"{in_a_row}DONE:")).code) > 200
    with pytest.raises(UnsupportedError, match="limit of 32 nested loops"):
        translated(CASES["nested_too_deeply"].kernel)
    with pytest.raises(UnsupportedError, match="limit of 32 nested loops"):
        parse("module {" + "\nscf.for {" * 33, (None,) * 34)
