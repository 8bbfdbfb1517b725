"""Run this to refresh the table of trusted files in docs/trust.md."""

import re
from itertools import groupby
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "trust.md"
PACKAGE = ROOT / "src" / "kernlark"
# Packages that only propose or test. All other Python is trusted, so new code is listed unless named here.
UNTRUSTED_PACKAGES = ("agents", "conformance", "prove", "refute", "workspace")

_TABLE = re.compile(r"(?<=<!-- files -->\n).*(?=<!-- end of files -->)", flags=re.DOTALL)


def trusted_lean() -> list[Path]:
    acceptance = sorted((ROOT / "lean" / "Acceptance").glob("*.lean"))
    return [*sorted((ROOT / "lean" / "Kernlark" / "Trusted").rglob("*.lean")), *acceptance]


def trusted_package_files() -> list[Path]:
    files = [file for file in PACKAGE.rglob("*") if file.suffix in (".py", ".cpp", ".h")]
    trusted = [file for file in files if file.relative_to(PACKAGE).parts[0] not in UNTRUSTED_PACKAGES]
    return sorted(trusted, key=lambda file: (file.parent, file.name))


def actual_counts() -> dict[Path, int]:
    files = [*trusted_lean(), *trusted_package_files()]
    return {file.relative_to(ROOT): len(file.read_bytes().splitlines()) for file in files}


def listed_counts() -> dict[Path, int]:
    rows = re.findall(r"^\| `(\S+)/` \| \d+ \| (.*) \|$", PAGE.read_text(), flags=re.MULTILINE)
    return {
        Path(folder, name): int(lines)
        for folder, files in rows
        for name, lines in re.findall(r"`(\S+)` (\d+)", files)
    }


def table() -> str:
    counts = actual_counts()
    rows = ["| folder | lines | files, each with its lines |", "| --- | --- | --- |"]
    for folder, group in groupby(counts, key=lambda file: file.parent):
        files = list(group)
        listing = ", ".join(f"`{file.name}` {counts[file]}" for file in files)
        rows.append(f"| `{folder.as_posix()}/` | {sum(counts[file] for file in files)} | {listing} |")
    return "\n".join(["", *rows, f"| all | {sum(counts.values())} | {len(counts)} files |", "", ""])


if __name__ == "__main__":
    PAGE.write_text(_TABLE.sub(table(), PAGE.read_text()))
