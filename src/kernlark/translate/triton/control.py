"""Walks blocks of operations, through their branches, loops and calls."""

import re
from collections.abc import Callable, Sequence

from kernlark.errors import UnsupportedError
from kernlark.lang.ptx import Register
from kernlark.lang.triton import ForLoop, IfThen, Statement, WhileLoop
from kernlark.translate.triton import arithmetic, memory, promises, reductions, shapes
from kernlark.translate.triton.builder import Builder, Step, Tensor, Translator
from kernlark.translate.triton.parse import NAME, Block, Op

# A block that several branches lead to is translated once for each.
_MOST_OPERATIONS = 20_000
_MOST_BLOCKS = 100
_ENDINGS = ("tt.return", "scf.yield", "scf.condition")
_LOOP_SETTINGS = (
    "tt.num_stages",
    "tt.loop_unroll_factor",
    "tt.flatten",
    "tt.disallow_acc_multi_buffer",
    "tt.warp_specialize",
    "llvm.loop_annotation",
)
# These do nothing but give a result.
_ONLY_COMPUTE = re.compile(r"(arith|math)\.\w+|tt\.(bitcast|fp_to_fp|extern_elementwise)")

# Takes the values that a region ends with.
Ending = Callable[[list[Tensor]], None]


def run_region(
    builder: Builder, region: list[Block], names: Sequence[str], values: Sequence[Tensor], end: Ending
) -> tuple[Statement, ...]:
    return _run_block(builder, region, region[0], dict(zip(names, values, strict=True)), end, 0)


def _run_block(
    builder: Builder, region: list[Block], block: Block, bound: dict[str, Tensor], end: Ending, depth: int
) -> tuple[Statement, ...]:
    outer, builder.names = builder.names, builder.names | bound
    with builder.apart() as statements:
        for op in block.operations:
            step, builder.operations = Step(builder, op), builder.operations + 1
            if builder.operations > _MOST_OPERATIONS or depth > _MOST_BLOCKS:
                raise UnsupportedError("a Triton kernel this long is not supported", op.location)
            with step.translating():
                if op.name in _ENDINGS:
                    end(step.operands())
                elif op.name in ("cf.br", "cf.cond_br"):
                    _branch(step, region, end, depth + 1)
                else:
                    _translate(step)
    builder.names = outer
    return tuple(statements)


def _translate(step: Step) -> None:
    op = step.op
    try:
        if op.name not in _TRANSLATORS:
            raise step.unsupported()
        _TRANSLATORS[op.name](step)
    except UnsupportedError:
        if not (step.builder.forget_values and _ONLY_COMPUTE.fullmatch(op.name)) or "pure = false" in op.text:
            raise
        step.words.clear()
        step.ignore("symbol", "libname", "libpath", "pure")
        is_test = op.name.startswith("arith.cmp")
        shape, element = step.result_type()
        step.give(step.builder.fresh(shape, "i1" if is_test else element))
    promises.keep_hints(step)


def _branch(step: Step, region: list[Block], end: Ending, depth: int) -> None:
    """Early returns leave branches between blocks. Each arm is followed to the region's end."""
    step.words.clear()
    arms = []
    for label, given in re.findall(r"(\^\w+)(?:\(([^)]*)\))?", step.op.text):
        (block,) = (block for block in region if block.label == label)
        bound = dict(zip(block.parameters, step.operands(given), strict=True))
        arms.append(_run_block(step.builder, region, block, bound, end, depth))
    if step.op.name == "cf.br":
        step.builder.statements += arms[0]
    else:
        step.builder.emit(IfThen(step.operands()[0].operand, *arms))


def _variables(step: Step, types: str) -> list[Tensor]:
    return [step.builder.fresh(*type) for type in step.types(types)]


def _into(builder: Builder, variables: list[Tensor]) -> Ending:
    return lambda values: builder.assign(variables, values)


def _carried(step: Step) -> tuple[list[str], list[Tensor]]:
    """The names that a loop carries, and variables for them with their first values."""
    pairs = re.findall(rf"({NAME}) = ({NAME})(?=[,)])", step.head)
    values = step.operands(" ".join(value for _, value in pairs))
    variables = [step.builder.fresh(value.shape, value.element) for value in values]
    step.builder.assign(variables, values)
    return [name for name, _ in pairs], variables


def _for(step: Step) -> None:
    builder = step.builder
    found = re.match(rf" ({NAME}) = ({NAME} to {NAME} step {NAME})", step.head)
    if found is None:
        raise step.unsupported("in this form")
    step.words.clear()
    step.ignore(*_LOOP_SETTINGS)
    start, stop, stride = step.operands(found[2])
    names, variables = _carried(step)
    counter = builder.fresh((), start.element)
    assert isinstance(counter.operand, Register)
    end = _into(builder, variables)
    body = run_region(builder, step.op.regions[0], [found[1], *names], [counter, *variables], end)
    bounds = (start.operand, stop.operand, stride.operand)
    builder.emit(ForLoop(counter.operand.number, step.integer(start), *bounds, body))
    step.give(*variables)


def _while(step: Step) -> None:
    builder, (first, second) = step.builder, step.op.regions
    step.take("attributes")
    step.ignore(*_LOOP_SETTINGS)
    names, variables = _carried(step)
    p, results = builder.fresh((), "i1"), _variables(step, step.signature.partition("->")[2])
    before = run_region(builder, first, names, variables, _into(builder, [p, *results]))
    after = run_region(builder, second, second[0].parameters, results, _into(builder, variables))
    builder.emit(WhileLoop(before, p.operand, after))
    step.give(*results)


def _if(step: Step) -> None:
    step.words.clear()
    (p,), results = step.operands(), _variables(step, step.head.partition("->")[2])
    end = _into(step.builder, results)
    yes, no, *_ = [*(run_region(step.builder, region, (), (), end) for region in step.op.regions), ()]
    step.builder.emit(IfThen(p.operand, yes, no))
    step.give(*results)


def function_name(op: Op) -> str:
    found = re.search(r'@("[^"]*"|[\w.$]+)', op.text)
    return found[1] if found else ""


def parameters(function: Op) -> list[tuple[str, str, str]]:
    """The name, type and attributes of each."""
    return re.findall(rf"({NAME}): ([^\s,)]+)(?: (\{{[^}}]*\}}))?", function.text)


def _call(step: Step) -> None:
    builder, function = step.builder, step.builder.functions[function_name(step.op)]
    step.words.clear()
    results = _variables(step, step.signature.partition("->")[2])
    names = [name for name, _, _ in parameters(function)]
    builder.statements += run_region(
        builder, function.regions[0], names, step.operands(), _into(builder, results)
    )
    step.give(*results)


_TRANSLATORS: dict[str, Translator] = {
    **arithmetic.TRANSLATORS,
    **shapes.TRANSLATORS,
    **memory.TRANSLATORS,
    **reductions.TRANSLATORS,
    **promises.TRANSLATORS,
    "scf.for": _for,
    "scf.while": _while,
    "scf.if": _if,
    "tt.call": _call,
}
