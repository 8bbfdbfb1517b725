"""Self-contained pages. Every value is escaped, and a page's policy lets it load nothing."""

import base64
import hashlib
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from kernlark import __version__
from kernlark.report.files import Files
from kernlark.report.listing import listings
from kernlark.report.result import Finding, Result, SourceLine
from kernlark.report.text import render_shape, render_tokens

_TEMPLATES = Path(__file__).with_name("templates")


@dataclass(frozen=True)
class _Racer:
    thread: str
    block: str
    access: str
    barriers: int
    line: SourceLine | None


def result_page(result: Result, files: Files) -> str:
    runs = result.shapes if len(result.shapes) > 1 else (result,)
    sections = [(run, list(listings(run, files))) for run in runs]
    return page("result.html", result=result, sections=sections, files=files)


def page(template: str, **values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=_visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "racers": _racers,
        "shape": render_shape,
        "tokens": render_tokens,
        "command": shlex.join,
    }
    script = (_TEMPLATES / "table.js").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return environment.get_template(template).render(
        values, version=__version__, script=Markup(script), script_digest=digest
    )


def _visible(value: object) -> object:
    """A control character, or one that reorders text, could make a line look like another."""
    if isinstance(value, str) and not isinstance(value, Markup) and not value.isprintable():
        return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in value)
    return value


def _racers(finding: Finding) -> list[_Racer]:
    """The two threads of a race, or none for any other finding."""
    witness: dict[str, Any] = finding.witness or {}
    if "accesses" not in witness:
        return []
    lines = finding.locations if len(finding.locations) == 2 else (None, None)
    return [
        _Racer(access["thread"], access["block"], access["kind"], access["barriers"], line)
        for access, line in zip(witness["accesses"], lines, strict=True)
    ]
