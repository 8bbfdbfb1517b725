"""`kernlark.load` and two functions, as a library's own tests would use them."""

import pytest
import torch

import kernlark
from kernlark.callables import sources_of_callables
from kernlark.capture.device.kernel import read_kernel
from kernlark.errors import InputError

CUDA = kernlark.load("kernels/scale.cu", include_dirs=["kernels/include"], defines={"EXTRA": "(1 + 1)"})
PTX = kernlark.load("kernels/twice.ptx")
ROUNDING = kernlark.load("kernels/rounding.cu")
LIMIT = 3


def places(result):
    return [(line.file, line.text) for line in result.findings[0].locations]


def test_a_template_and_host_launchers_that_share_a_variable():
    def candidate(x):
        y, z = torch.empty_like(x), torch.empty_like(x)
        CUDA["ops::scale<false>"][2, 64](y, (100, x, 0.5), 0)
        CUDA.set_factor(4.0)
        CUDA.negated(z, y, 100)
        return z

    result = kernlark.verify(lambda x: -8 * x, candidate, inputs=[torch.randn(100)])
    assert result, result.findings


def test_raw_ptx_is_refuted_at_its_own_line():
    def candidate(x):
        y = torch.empty_like(x)
        PTX.twice[1, 128](y, x, 2, 101)
        return y

    result = kernlark.verify(lambda x: x + x, candidate, inputs=[torch.randn(100)])
    assert result.findings[0].kind == "out_of_bounds"
    assert places(result) == [("twice.ptx", "ld.global.f32 %f1, [%rd1];")]
    assert not any("compiled" in departure for departure in result.departures)


@pytest.mark.parametrize(("source_faults", "kind"), [(False, "wrong_output"), (True, "out_of_bounds")])
def test_floor_is_not_ceil_and_a_dead_read_strays(source_faults, kind):
    def candidate(x):
        y = torch.empty_like(x)
        ROUNDING.rounded[1, 64](y, x)
        return y

    def reference(x):
        return ((4 * x).ceil() / 3).round()

    options = {"source_faults": source_faults, "unrolling": "rolled", "suggest": False}
    result = kernlark.verify(reference, candidate, inputs=[torch.randn(64)], **options)
    assert (result.verdict, result.findings[0].kind) == ("refuted", kind)


@pytest.mark.parametrize(
    ("kinds", "arguments"),
    [
        (["unsigned"], [2**32]),
        (["signed"], [2**64 - 2**31 - 1]),
        (["float"], [0]),
        (["bytes"], [0]),
        ([], []),
    ],
)
def test_an_argument_must_suit_its_parameter(kinds, arguments):
    kernel = read_kernel(".entry f(.param .u32 n) { }", "f", "f")
    assert kernel.pack(["signed"], [b"\xff" * 8]) == (b"\xff" * 4,)
    with pytest.raises(ValueError, match="argument"):
        kernel.pack(kinds, [value.to_bytes(8, "little") for value in arguments])


def clamp(x):
    return x.clamp(max=LIMIT)


def test_functions_keep_their_lines_and_surroundings():
    shift, first, second = 2, (lambda x: clamp(x) + shift), (lambda x: -x)
    for scale in (5, 7):
        if scale == 5:

            def candidate(x, labels, by=scale):
                return first(second(x)) * by

    examples = [torch.randn(4, 3).T, torch.tensor([2, 9])]
    problem, solution = sources_of_callables(torch.relu, candidate, examples)
    names = {}
    exec(problem.text + solution.text, names)
    x, labels = names["get_inputs"]()
    assert (x.shape, x.stride(), "randint(2, 10," in problem.text) == ((3, 4), (1, 3), True)
    assert torch.equal(names["ModelNew"]()(x * 9, labels), candidate(x * 9, labels))
    assert solution.text.split("\n")[candidate.__code__.co_firstlineno].strip().startswith("return first")


def test_what_cannot_be_passed_on_is_an_error():
    weight = torch.ones(3)
    result = kernlark.verify(lambda x: x * weight, lambda x: x, inputs=[weight])
    assert (result.verdict, "weight is a Tensor" in result.findings[0].message) == ("error", True)
    with pytest.raises(InputError, match="own storage"):
        sources_of_callables(clamp, clamp, [weight[1:]])
    assert kernlark.verify(clamp, clamp).verdict == "error"
    with pytest.raises(RuntimeError, match="recorded"):
        PTX.twice[1, 1]()
    with pytest.raises(ValueError, match="name"):
        CUDA["f; int x"]
