"""No instruction is in the translator or in the Lean semantics without a probe."""

import importlib
import inspect
import pkgutil
import re
from collections import defaultdict
from dataclasses import replace

import pytest
from conformance_table import PAGE, refreshed

from kernlark.conformance import kernels
from kernlark.conformance.probe import entry, header
from kernlark.conformance.probes import all_probes
from kernlark.conformance.semantics import translate
from kernlark.deadline import Deadline
from kernlark.errors import UnsupportedError
from kernlark.lang.syntax import to_lean
from kernlark.toolchain.lean import run_lean
from kernlark.translate import ptx
from kernlark.translate.ptx import builder

LEAN_TYPES = (
    *("Instruction", "Operation", "Operand", "IntOp", "Unary", "Binary", "Comparison", "Connective"),
    *("Format", "Space", "Axis", "Sync"),
)
PROBES = all_probes()


def tables():
    """The translator's tables, wherever they are: the dictionaries from a mnemonic to a function."""
    for found in pkgutil.iter_modules(ptx.__path__):
        for table in vars(importlib.import_module(f"{ptx.__name__}.{found.name}")).values():
            if isinstance(table, dict) and table and all(map(inspect.isfunction, table.values())):
                yield table


@pytest.fixture(scope="module")
def survey():
    """Every probe translated, the table entries that ran, and the modifiers that each mnemonic looked for."""
    ran, offered = set(), defaultdict(set)
    take, choose = builder.Line.take, ptx.kernel._translator

    def watched_take(line, *choices):
        offered[line.mnemonic].update(choices)
        return take(line, *choices)

    def watched_choice(line):
        ran.add((line.mnemonic, choose(line)))
        return choose(line)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(builder.Line, "take", watched_take)
        patch.setattr(ptx.kernel, "_translator", watched_choice)
        code = {instruction for probe in PROBES for instruction in translate(probe).code}
    return code, ran, offered


def test_every_mnemonic_of_the_translator_has_a_probe(survey):
    entries = {item for table in tables() for item in table.items()}
    assert len(entries) > 50
    assert sorted(mnemonic for mnemonic, _ in entries - survey[1]) == []
    assert {mnemonic for mnemonic, _ in entries} == {probe.opcode[0] for probe in PROBES}


def test_every_modifier_and_type_has_a_probe(survey):
    assert set().union(*survey[2].values()) - {word for probe in PROBES for word in probe.opcode[1:]} == set()


def variants(probe, word):
    """The probe with one more modifier, or with one replaced."""
    opcode = probe.opcode
    for k in range(1, len(opcode) + 1):
        for changed in ([*opcode[:k], word, *opcode[k:]], [*opcode[:k], word, *opcode[k + 1 :]]):
            yield replace(probe, line=probe.line.replace(".".join(opcode), ".".join(changed), 1))


def accepted(probe):
    try:
        return bool(translate(probe))
    except UnsupportedError:
        return False


def test_no_mnemonic_takes_a_modifier_that_its_own_probes_lack(survey):
    """The translator leaves it to ptxas to refuse forms such as `abs.sat`, so those need no probe."""
    candidates = []
    for mnemonic, words in sorted(survey[2].items()):
        own = [probe for probe in PROBES if probe.opcode[0] == mnemonic and not probe.cuda]
        shortest_first = sorted(own, key=lambda probe: len(probe.opcode))
        samples = {probe.results: probe for probe in reversed(shortest_first)}.values()
        for word in sorted(words - {word for probe in own for word in probe.opcode}):
            changed = {each.line: each for probe in samples for each in variants(probe, word)}
            candidates += filter(accepted, changed.values())
    assert candidates

    module, lines = header(90), {}
    for k, probe in enumerate(candidates):
        text = entry(probe, f"probe{k}")
        lines[module.count("\n") + text.splitlines().index(f"{probe.line};") + 1] = probe.line
        module += text
    errors = kernels.assembly_errors(module, 90)
    assert [line for number, line in lines.items() if number not in errors] == []


def test_every_special_register_has_a_probe():
    assert set(builder._SPECIAL_REGISTERS) <= {probe.line.split()[-1] for probe in PROBES}


def test_every_constructor_in_lean_has_a_probe(survey):
    query = "import Kernlark.Trusted.Ptx\n" + "".join(f"#print Kernlark.{name}\n" for name in LEAN_TYPES)
    printed = run_lean(query, Deadline.after(600))
    constructors = set(re.findall(r"^Kernlark\.(\w+\.\w+) :", printed, flags=re.MULTILINE))
    assert {name.split(".")[0] for name in constructors} == set(LEAN_TYPES)
    unused = constructors - set(re.findall(r"\w+\.\w+", to_lean(tuple(survey[0]))))
    assert unused == {"Unary.whole", "Format.u8", "Format.i8"}, "no PTX line translates to these"


def test_probes_have_distinct_names():
    assert len({probe.name for probe in PROBES}) == len(PROBES)


def test_the_tables_in_the_docs_are_current():
    assert PAGE.read_text() == refreshed(), "run scripts/conformance_table.py"
