"""The device compiler. The first tests are canaries: for what nvcc does not document."""

import re

import pytest

from kernlark.capture import Source
from kernlark.capture.device import compiler, passes
from kernlark.capture.device.split import device_part
from kernlark.capture.protocol import CudaSource
from kernlark.errors import InputError, UnsupportedError
from kernlark.toolchain import recorder

SUM = """
__device__ __noinline__ float square(float x) { return x * x; }
__global__ void sum(const float* x, float* y, int n) {
  float total = 0;
  for (int i = 0; i < n; ++i) total += x[i];
  #pragma unroll
  for (int i = 0; i < 4; ++i) total += y[i];
  y[threadIdx.x / 7] = square(total);
}
"""


@pytest.fixture
def to_ptx(tmp_path, deadline):
    def run(text, *flags):
        device = compiler.DeviceCompiler(recorder.install(), "sm_80", tmp_path, deadline)
        return device.compile(CudaSource(text, flags, None), Source("solution.py", text), [])[0].text

    return run


def test_the_shape_of_the_source_is_kept_only_because_of_the_options(to_ptx, monkeypatch):
    def shape(ptx):
        return ptx.count("ld.global"), "div.u32" in ptx, "call" in ptx

    assert shape(to_ptx(SUM)) == (2, True, False)
    for options in ("COMMON", "NO_UNROLLING"):
        monkeypatch.setattr(passes, options, ())
    monkeypatch.setattr(passes, "rewrite", str)
    loads, divides, calls = shape(to_ptx(SUM))
    assert (loads > 4, divides, calls) == (True, False, True)


def test_loops_of_a_fixed_length_are_unrolled_to_keep_an_array_in_registers(to_ptx):
    ptx = to_ptx(
        """__global__ void f(const float* x, float* y, int n) {
          float totals[3] = {};
          for (int k = 0; k < n; ++k) for (int i = 0; i < 3; ++i) totals[i] += x[3 * k + i];
          for (int i = 0; i < 3; ++i) y[i] = totals[i];
        }"""
    )
    assert (ptx.count("ld.global"), ".local" in ptx) == (3, False)


@pytest.mark.parametrize(
    "body",
    [
        "*x = on_host();",
        "__shared__ float s[n]; *x = s[0];",
        "__shared__ float s = 0; *x = s;",
        "*x = table[n];",
    ],
)
def test_an_error_that_no_header_can_cure_needs_no_second_compilation(to_ptx, monkeypatch, body):
    monkeypatch.setattr(compiler, "IMPLICIT_HEADERS", "#error slow\n")
    host = "struct Host { static float get() { return 1; } };\n#define on_host Host::get\nfloat table[4];\n"
    with pytest.raises(InputError, match=r"solution.py:4: compile error"):
        to_ptx(f"{host}__global__ void f(float* x, int n) {{ {body} }}")


def test_every_spelling_of_a_maths_function_is_opaque(to_ptx):
    calls = {
        "expf(x[0])": "exp.f32",
        "exp(x[1])": "exp.f32",
        "std::tanh(x[2])": "tanh.f32",
        "erf(double(x[3]))": "erf.f64",
        "powf(x[4], x[0])": "pow.f32",
        "normcdff(x[1])": "normcdf.f32",
        "__frsqrt_rn(x[2])": "rsqrt.f32",
        "__logf(x[5])": "log.approx.f32",
        "__powf(x[6], x[0])": "pow.approx.f32",
    }
    stores = "".join(f"y[{index}] = {call};" for index, call in enumerate(calls))
    ptx = to_ptx(f"__global__ void f(const float* x, float* y) {{ {stores} }}")
    assert re.findall(r"kernlark\.([\w.]+) %", ptx) == list(calls.values())
    assert not re.search(r"\b(ex2|lg2|call|fma)\b", ptx)


def test_a_double_is_shuffled_whole_and_that_is_a_departure(to_ptx):
    ptx = to_ptx("__global__ void f(double* x) { x[0] = __shfl_xor_sync(~0u, x[1], 1); }")
    assert (ptx.count("shfl.sync"), "mov.b64" in ptx) == (1, False)
    assert "a double is shuffled as one float" in passes.departures([ptx])[-1]


def test_arithmetic_options_and_macros_are_kept(to_ptx):
    ptx = to_ptx(
        "__global__ void f(float* x) { x[0] = logf(x[1]) / x[AT]; }", "--use_fast_math", "-D AT=(2+3)"
    )
    assert "kernlark.log.approx.f32" in ptx
    assert "div.approx.ftz.f32" in ptx
    assert "+20]" in ptx


def test_a_source_cannot_spell_a_pseudo_instruction(to_ptx):
    with pytest.raises(InputError, match="compile error"):
        to_ptx('__global__ void f(float* x) { asm("kernlark.exp.f32 %0, %0;" : "+f"(*x)); }')


def test_too_much_shared_memory_is_a_compile_error(to_ptx):
    with pytest.raises(InputError, match="too much shared data"):
        to_ptx("__global__ void f(float* x) { __shared__ volatile float s[1 << 14]; *x = s[threadIdx.x]; }")


def test_a_carriage_return_is_refused(to_ptx):
    with pytest.raises(UnsupportedError, match="carriage return"):
        to_ptx(r'__global__ void f() { asm volatile("// \r bar.sync 0;"); }')


@pytest.mark.parametrize(
    "code",
    [
        '/* .file 1 "a/b" */ st.global.u32 [%rd1], 7;\n',
        '/*\n.file 1 "*/ st.global.u32 [%rd1], 7; //b"\n',
        '.pragma "\n.file 1 "; st.global.u32 [%rd1], 7; //b"\n',
        "/*\n$L__info_string0:\n.b8 */ st.global.u32 [%rd1], 7;\n",
    ],
)
def test_dropping_folders_drops_no_code(code):
    ptx = f'.file 2 "/some/folder/unit.cu", 1, 2\n{code}'
    assert compiler._without_machine_details(ptx) == f'.file 2 "unit.cu"\n{code}'


@pytest.mark.parametrize("flags", [(), ("-maxrregcount", "40")])
def test_registers_are_counted_with_the_options_and_launch_bounds(tmp_path, deadline, flags):
    body = """(float* x) {
      float a[96];
      for (int i = 0; i < 96; ++i) a[i] = x[i * 1024 + threadIdx.x];
      __syncthreads();
      for (int i = 0; i < 96; ++i) x[i * 1024 + 1023 - threadIdx.x] = a[i];
    }"""
    text = (
        f'extern "C" {{ __global__ void plain{body} __global__ __launch_bounds__(1024) void bounded{body} }}'
    )
    device = compiler.DeviceCompiler(recorder.install(), "sm_80", tmp_path, deadline)
    source = CudaSource(text, flags, None)
    device.compile(source, Source("solution.py", text), [])
    counts = device.count_registers(source, ["plain", "bounded"])
    assert counts["bounded"] <= 64
    assert counts["plain"] <= 40 if flags else counts["plain"] > 96


def test_split_removes_only_host_functions():
    source = """#include <torch/extension.h>
#define DEVICE __device__
#define HELPER DEVICE inline
torch::Tensor declared(torch::Tensor x);
HELPER float kept_helper(float x) { return x; }
FROM_FLAG float kept_by_flag(float x) { return x; }
constexpr int kept_constant() { return 1; }
namespace outer {
torch::Tensor removed(torch::Tensor x) {
  puts("}"); // }
#define KEPT_MACRO 1
}
}
__global__ void kept_kernel() {}"""
    code = device_part(source, ["-DFROM_FLAG=__device__"])
    assert re.findall(r"(?i)kept_\w+", code) == re.findall(r"(?i)kept_\w+", source)
    assert "torch" not in code
    assert "puts" not in code
    assert code.count("\n") == source.count("\n")


def test_split_declines_when_the_code_depends_on_torch_macros():
    assert device_part("#if TORCH_VERSION_MAJOR > 1\n#endif", []) is None
