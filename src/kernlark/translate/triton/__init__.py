"""One kernel's TTIR to a program of `lang.triton`, and the code that Lean lowers that to."""

from kernlark.translate.triton.kernel import TritonKernel, translate_triton
from kernlark.translate.triton.lowering import lower

__all__ = ["TritonKernel", "lower", "translate_triton"]
