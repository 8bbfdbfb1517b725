"""The Python half of the recording cuBLAS. Its matrices are column-major."""

import ctypes

from kernlark.capture.trace import Matrices, MatrixProduct
from kernlark.capture.worker.reporter import Reporter

# PyTorch's own handle, as in kernlark_streams.h.
_TORCH_HANDLE = 1
_DTYPES = {0: "float32", 2: "float16", 14: "bfloat16"}
# CUDA_R_32F, and the CUBLAS_COMPUTE_32F family. With these, `alpha` and `beta` are float32.
_PLAIN_COMPUTE, _FAST_COMPUTE = (0, 68, 69), (74, 75, 77)


class Blas:
    """A call that the real library would reject, and so leave undone, ends the capture."""

    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self._handles: set[int] = set()

    def create(self) -> int:
        """The lowest free number, so that a second call of `forward` gets what the first did."""
        handle = _TORCH_HANDLE + 1
        while handle in self._handles:
            handle += 1
        self._handles.add(handle)
        return handle

    def destroy(self, handle: int) -> None:
        self._require(handle in self._handles, "a handle that is not from cublasCreate")
        self._handles.remove(handle)

    def check_handle(self, handle: int) -> None:
        self._require(handle in (_TORCH_HANDLE, *self._handles), "a handle that is not open")

    def gemm(self, *words: int) -> MatrixProduct:
        handle, op_a, op_b, m, n, k, alpha, beta, batches, compute, *operands = map(_signed, words)
        self.check_handle(handle)
        a = self._matrices(op_a, (batches, m, k), *operands[:4])
        b = self._matrices(op_b, (batches, k, n), *operands[4:8])
        c = self._matrices(0, (batches, m, n), *operands[8:])
        is_plain = compute in _PLAIN_COMPUTE and a.dtype == b.dtype and c.dtype in (a.dtype, "float32")
        is_fast = compute in _FAST_COMPUTE and a.dtype == b.dtype == c.dtype == "float32"
        self._require(is_plain or is_fast, "this mix of data types")
        return MatrixProduct("cuBLAS gemm", a, b, c, _float(alpha), _float(beta), self._reporter.location())

    def gemv(self, *words: int) -> MatrixProduct:
        handle, op, m, n, alpha, beta, address, leading, x, x_step, y, y_step = map(_signed, words)
        self.check_handle(handle)
        self._require(min(x_step, y_step) > 0, "an increment that is not positive")
        rows, columns = (n, m) if op else (m, n)
        return MatrixProduct(
            "cuBLAS gemv",
            self._matrices(op, (1, rows, columns), address, 0, leading, 0),
            Matrices(x, "float32", (1, columns, 1), (0, x_step, 0)),
            Matrices(y, "float32", (1, rows, 1), (0, y_step, 0)),
            _float(alpha),
            _float(beta),
            self._reporter.location(),
        )

    def _matrices(
        self, op: int, shape: tuple[int, int, int], address: int, kind: int, leading: int, stride: int
    ) -> Matrices:
        """`shape` is the one after `op`, which transposes unless it is 0."""
        self._require(op in (0, 1, 2) and kind in _DTYPES, "this operation or data type")
        self._require(min(shape) > 0 and stride >= 0, "a size that is not positive, or a negative stride")
        self._require(leading >= shape[2 if op else 1], "a leading dimension that is too small")
        return Matrices(address, _DTYPES[kind], shape, (stride, leading, 1) if op else (stride, 1, leading))

    def _require(self, condition: bool, otherwise: str) -> None:
        if not condition:
            self._reporter.unsupported(f"a call of cuBLAS with {otherwise}")


def _signed(word: int) -> int:
    return ctypes.c_int64(word).value


def _float(bits: int) -> float:
    return ctypes.c_float.from_buffer(ctypes.c_uint32(bits)).value
