"""`kernlark goals`."""

import json
from argparse import Namespace
from dataclasses import asdict

from kernlark import api
from kernlark.report.text import goal_lines, printable


def run(options: Namespace) -> int:
    if options.search is not None:
        from kernlark.workspace import Toolbox

        with Toolbox(options.workspace) as toolbox:
            found = toolbox.search_lemmas(options.search)
        print(json.dumps({"lemmas": found}) if options.json else found)
        return 0
    goals = api.list_goals(options.workspace)
    if options.json:
        print(json.dumps({"goals": list(map(asdict, goals))}, indent=2))
        return 0
    blocks = ["\n".join([*goal_lines([goal]), printable(f"  in {goal.file}")]) for goal in goals]
    print("\n\n".join(blocks) or "no goal is open")
    return 0
