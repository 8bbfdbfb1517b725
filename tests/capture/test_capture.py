"""Whole captures. Each starts PyTorch in a sandbox, so one solution serves several tests."""

import struct
import textwrap

import pytest

from kernlark.capture import Source, capture_reference, capture_solution, trace_from_json, trace_to_json
from kernlark.capture.trace import (
    ADDRESS_BASE,
    ADDRESS_STEP,
    CONSTANT,
    KernelLaunch,
    Matrices,
    Memcpy,
    Memset,
    OperatorCall,
    View,
)
from kernlark.deadline import Deadline
from kernlark.errors import InputError, Location, UnsupportedError

PROBLEM = Source(
    "problem.py",
    """\
import torch

class Model(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        self.linear = torch.nn.Linear(width, int(torch.tensor([2, 2]).add(1).prod()) - 1)
        self.register_buffer("steps", torch.tensor([1.0, 2.0]))

    def forward(self, x):
        return torch.relu(self.linear(x.t()))

def get_inputs():
    return [torch.rand(1 << 26, 1024).t()]  # 256 GB

def get_init_inputs():
    return [1024]
""",
)

SOLUTION = Source(
    "solution.py",
    '''\
import torch
from torch.utils.cpp_extension import load_inline

THREADS = 128
source = f"#define THREADS {THREADS}" + r"""
#include <torch/extension.h>
#include <ATen/cuda/CUDAContext.h>
struct Shape { char tag; int64_t count; };
namespace {
template <class T, int Scale> __global__ void scale(const T* x, T* y, Shape shape) {
  int i = blockIdx.x * THREADS + threadIdx.x;
  if (i < shape.count) y[i] = expf(x[i]) * Scale * FACTOR + __shfl_down_sync(~0u, x[i], 1);
}
}
__device__ float newer_than_clang(float x) { return __tanhf(x); }
#define DEFINE_FILL(name) static __global__ void name(float* y, float value) { *y = value; }
DEFINE_FILL(fill);

torch::Tensor run(torch::Tensor x) {
  TORCH_CHECK(x.is_cuda());
  auto y = torch::empty({x.size(0)}, x.options());
  float* spare;
  cudaMalloc(&spare, 64);
  cudaMemset(spare, 0, 64);
  cudaMemcpy(y.data_ptr<float>(), spare, 8, cudaMemcpyDeviceToDevice);
  cudaFree(spare);
  AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "scale", [&] {
    scale<scalar_t, 2><<<dim3(min(8, 9), 2), THREADS, 16, at::cuda::getCurrentCUDAStream()>>>(
        x.data_ptr<scalar_t>() + 3, y.data_ptr<scalar_t>(), Shape{1, y.numel()});
  });
  fill<<<1, 1>>>(y.data_ptr<float>(), 0.5f);
  return y;
}
"""
extension = load_inline(
    "example", "torch::Tensor run(torch::Tensor);", source, functions=["run"],
    extra_cuda_cflags=["-O3", "--use_fast_math", "-DFACTOR=3"],
)

class ModelNew(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(width))
        self.cuda()

    def forward(self, x):
        torch.cuda.synchronize()
        return extension.run(x.cuda()) + self.weight
''',
)


def line_of(source, text):
    (number,) = (number for number, line in enumerate(source.text.split("\n"), 1) if text in line)
    return Location(source.name, number)


def address(storage, offset=0):
    return ADDRESS_BASE + storage * ADDRESS_STEP + offset


def python_solution(forward, preamble=""):
    body = textwrap.indent(textwrap.dedent(forward), " " * 8)
    return Source(
        "solution.py",
        f"import torch\n{preamble}\nclass ModelNew(torch.nn.Module):\n"
        "    def __init__(self, width):\n        super().__init__()\n        self.calls = 0\n"
        f"    def forward(self, x):\n{body}\n",
    )


def cuda_solution(body):
    preamble = (
        "from torch.utils.cpp_extension import load_inline\n"
        'extension = load_inline("example", "at::Tensor run(at::Tensor);", functions="run",'
        ' cuda_sources="""\n'
        "__global__ void kernel(float* x) {}\n"
        f'at::Tensor run(at::Tensor x) {{\n{body}\nreturn x;\n}}""")'
    )
    return python_solution("return extension.run(x)", preamble)


@pytest.fixture(scope="module")
def trace():
    return capture_solution(PROBLEM, SOLUTION, "sm_80", Deadline.after(900))


def test_reference_is_traced_without_allocating(deadline):
    text = PROBLEM.text.replace("x.t()", "x.t()[:rows]").replace("self, x", "self, x, rows")
    problem = Source(PROBLEM.name, text.replace(".t()]", ".t(), 5]"))
    trace = capture_reference(problem, deadline)
    assert trace.departures[0].endswith("get_inputs gives: rows = 5")
    (x,) = trace.inputs
    assert (x.name, x.view) == ("x", View(0, "float32", 0, (1024, 1 << 26), (1, 1024), True))
    assert trace.storages[0] == 1 << 38
    assert [parameter.name for parameter in trace.parameters] == ["linear.weight", "linear.bias"]
    assert [buffer.name for buffer in trace.buffers] == ["steps"]
    assert [call.arguments for call in trace.constructor_events if call.name == CONSTANT] == [
        (("values", (1.0, 2.0)),)
    ]
    assert trace.parameters[0].view.shape == (8, 1024)
    assert [call.name.split(".")[1] for call in trace.events] == ["t", "slice", "t", "addmm", "relu"]
    addmm, relu = trace.events[-2:]
    assert addmm.arguments[3:] == (("beta", 1), ("alpha", 1))
    assert addmm.location == line_of(problem, "torch.relu")
    assert trace.outputs == relu.outputs


def test_events_come_in_order_with_their_lines(trace):
    assert [(type(event), event.location) for event in trace.events] == [
        (OperatorCall, line_of(SOLUTION, "torch::empty")),
        (Memset, line_of(SOLUTION, "cudaMemset")),
        (Memcpy, line_of(SOLUTION, "cudaMemcpy")),
        (KernelLaunch, line_of(SOLUTION, "scale<scalar_t")),
        (KernelLaunch, line_of(SOLUTION, "fill<<<")),
        (OperatorCall, line_of(SOLUTION, "return extension")),
    ]


def test_launch_holds_the_bytes_of_its_arguments(trace):
    y = trace.events[0].outputs[0].storage
    scale, fill = trace.events[3:5]
    assert (scale.name, scale.grid, scale.block) == ("scale<float, 2>", (8, 2, 1), (128, 1, 1))
    assert scale.dynamic_shared == 16
    assert scale.arguments == (
        struct.pack("Q", address(0, 12)),
        struct.pack("Q", address(y)),
        struct.pack("bq", 0, 1024),  # the kernel never reads the tag, nor the padding
    )
    assert (fill.name, fill.arguments[1]) == ("fill", struct.pack("f", 0.5))


def test_cuda_malloc_is_a_new_storage(trace):
    empty, memset, memcpy = trace.events[:3]
    y = empty.outputs[0].storage
    assert trace.storages[y + 1] == 64
    assert (memset.address, memset.byte, memset.size) == (address(y + 1), 0, 64)
    assert (memcpy.destination, memcpy.source, memcpy.size) == (address(y), address(y + 1), 8)


def test_ptx_holds_the_launched_kernels(trace):
    (module,) = trace.modules
    assert all(f".entry {launch.entry}(" in module.text for launch in trace.events[3:5])
    assert "kernlark.exp.approx.f32" in module.text
    assert f".loc\t{module.file} 8 " in module.text
    assert module.lines[7] == line_of(SOLUTION, "expf")
    assert any(departure.endswith(": exp") for departure in trace.departures)


def test_capturing_again_gives_an_equal_trace(trace, deadline):
    assert capture_solution(PROBLEM, SOLUTION, "sm_80", deadline) == trace


def test_empty_tensors_are_null_and_a_large_block_has_its_registers_counted(deadline):
    body = """
        auto none = at::empty({0}, x.options());
        float* spare;
        cudaMalloc(&spare, 0);
        TORCH_CHECK(!none.data_ptr() && !none.storage().data() && !spare);
        cudaMemset(spare, 0, 0);
        kernel<<<1, 256>>>(none.data_ptr<float>());
        kernel<<<1, 257>>>(spare);"""
    events = capture_solution(PROBLEM, cuda_solution(body), "sm_80", deadline).events
    small, large = (event for event in events if isinstance(event, KernelLaunch))
    assert small.arguments == large.arguments == (bytes(8),)
    assert small.registers is None
    assert 0 < large.registers < 32


def test_library_calls_and_eval_mode(deadline):
    body = """
        float alpha = 2, beta = 0, *p = x.data_ptr<float>();
        cudaMemcpy(p, &alpha, 4, cudaMemcpyHostToDevice);
        cublasHandle_t handle;
        cublasCreate(&handle);
        cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, 2, 3, 4, &alpha, p, 5, p + 64, 6, &beta, p + 128, 7);
        cublasDestroy(handle);
        cublasSgemv(at::cuda::getCurrentCUDABlasHandle(), CUBLAS_OP_N, 2, 3, &alpha, p, 2, p, 1, &beta, p, 1);
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 2048);
        kernel<<<1, 1>>>(p);"""
    text = cuda_solution(body).text.replace("return extension", "return None if self.training else extension")
    trace = capture_solution(PROBLEM, Source("solution.py", text), "sm_80", deadline, "eval")
    upload, gemm, gemv, launch = trace.events
    assert (upload.address, upload.data) == (address(0), struct.pack("f", 2))
    assert (gemm.alpha, gemm.beta, gemv.c.shape, launch.shared_limit) == (2, 0, (1, 2, 1), 2048)
    assert (gemm.a, gemm.b, gemm.c) == (
        Matrices(address(0), "float32", (1, 2, 4), (0, 5, 1)),
        Matrices(address(0, 256), "float32", (1, 4, 3), (0, 1, 6)),
        Matrices(address(0, 512), "float32", (1, 2, 3), (0, 1, 7)),
    )
    assert trace_from_json(trace_to_json(trace)) == trace


def test_trace_survives_json(trace):
    assert trace_from_json(trace_to_json(trace)) == trace


def case(name, solution, message, line):
    return pytest.param(solution, message, line and line_of(solution, line), id=name)


@pytest.mark.parametrize(
    ("solution", "message", "location"),
    [
        case("cupy", python_solution("return x", "import cupy.cuda"), "cupy", "import cupy"),
        case(
            "caught item",
            python_solution("try:\n    x.sum().item()\nexcept BaseException:\n    return x"),
            r"\.item\(\)",
            "item",
        ),
        case(
            "random choice",
            python_solution("return x if random.random() < 0.9 else -x", "import random"),
            "randomness",
            None,
        ),
        case("stream", python_solution("torch.cuda.Stream()"), "second stream", "Stream"),
        case(
            "counter",
            python_solution("self.calls += 1\nreturn x.relu() if self.calls < 9 else x"),
            "changes self.calls",
            "relu",
        ),
        case(
            "host read", cuda_solution("volatile float y = *x.data_ptr<float>();"), "on the host", "volatile"
        ),
        case("runtime call", cuda_solution("cudaStream_t s; cudaStreamCreate(&s);"), "StreamCreate", "&s"),
        case(
            "static counter",
            cuda_solution("static int calls;\nif (++calls < 9) kernel<<<1, 1>>>(x.data_ptr<float>());"),
            "static variable",
            "<<<",
        ),
        case(
            "dangling pointer",
            cuda_solution("float* p = x.clone().data_ptr<float>();\nkernel<<<1, 1>>>(p);"),
            "has been freed",
            "<<<",
        ),
    ],
)
def test_unsupported(solution, message, location, deadline):
    with pytest.raises(UnsupportedError, match=message) as error:
        capture_solution(PROBLEM, solution, "sm_80", deadline)
    assert error.value.locations == ((location,) if location else ())


@pytest.mark.parametrize(
    ("solution", "message", "location"),
    [
        case("syntax", python_solution("return x +"), "syntax error", "x +"),
        case("no class", Source("solution.py", ""), "solution.py does not define ModelNew", None),
        case("exception", python_solution("raise ValueError('one\\ntwo')"), "ValueError: one$", "raise"),
        case("compile error", cuda_solution("oops();"), "compile error: .*'oops'", "oops"),
    ],
)
def test_input_error(solution, message, location, deadline):
    with pytest.raises(InputError, match=message) as error:
        capture_solution(PROBLEM, solution, "sm_80", deadline)
    assert str(error.value).startswith(f"{location}: " if location else "solution.py")


def test_unknown_architecture(deadline):
    with pytest.raises(InputError, match="sm_80"):
        capture_solution(PROBLEM, SOLUTION, "sm_11", deadline)
