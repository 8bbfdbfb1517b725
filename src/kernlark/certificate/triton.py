"""The part of `Statement.lean` that ties a launch's code to its Triton program."""

from collections.abc import Iterator
from dataclasses import replace

from kernlark.lang import triton as ir
from kernlark.lang.syntax import Apply, Name, to_lean


def numbered(statements: tuple[ir.Statement, ...], line: int = 0) -> Iterator[tuple[int, ir.Statement]]:
    """Each statement with its line of TTIR. Marks of lines change no code, and are slow to check."""
    for statement in statements:
        match statement:
            case ir.Line(number, body):
                yield from numbered(body, number)
            case ir.ForLoop(body=body):
                yield line, replace(statement, body=_bare(body))
            case ir.IfThen(p, yes, no):
                yield line, ir.IfThen(p, _bare(yes), _bare(no))
            case ir.WhileLoop(before, p, after):
                yield line, ir.WhileLoop(_bare(before), p, _bare(after))
            case _:
                yield line, statement


def _bare(statements: tuple[ir.Statement, ...]) -> tuple[ir.Statement, ...]:
    return tuple(statement for _, statement in numbered(statements))


def lowering_theorem(body: str, program: ir.Program, code: str) -> Iterator[str]:
    """`body` and `code` name definitions. Lists of views get names too, so the kernel compares each once."""
    names = {views: f"{body}_views{k}" for k, views in enumerate(dict.fromkeys(program.views))}
    for views, name in names.items():
        yield f"def {name} : List Triton.View := {to_lean(views)}"
    table = " :: ".join([*(names[views] for views in program.views), "[]"])
    yield f"noncomputable def {body}_views : List (List Triton.View) :=\n  {table}\n"
    whole = to_lean(Apply(program.lean, (Name(body), program.lane_bits, Name(f"{body}_views"))))
    # One check at a time, since each takes much memory.
    yield "set_option Elab.async false in"
    yield f"theorem {body}_means : {whole}.lower = {code} := by decide +kernel\n"
