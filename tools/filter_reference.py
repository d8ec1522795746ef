"""halotile filters --json | python3 tools/filter_reference.py >docs/filters.md"""

import json
import sys
import textwrap
from itertools import groupby
from pathlib import Path
from typing import Any

Entry = dict[str, Any]

PREAMBLE = """# Filters

This page is generated from the registry; `halotile filters NAME` shows the same. A `radius` r means
a window of 2r + 1. Bands count from 1 and pixels from 0. [Pixels](pixels.md) has the rules that all
filters share.
"""


def family(entry: Entry) -> str:
    return Path(entry["path"]).stem


def values(parameter: Entry) -> str:
    if parameter["choices"]:
        return ", ".join(parameter["choices"])
    low, high = parameter["min"], parameter["max"]
    bounds = "".join(f" {w} {v:.10g}" for w, v in [("from", low), ("to", high)] if v is not None)
    return f"{parameter['kind']}{bounds}"


def row(parameter: Entry) -> str:
    default = "required" if parameter["required"] else parameter["default"] or ""
    cells = [f"`{parameter['name']}`", values(parameter), default, parameter["help"]]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def section(entry: Entry) -> str:
    text = f"{entry['summary']}. {entry['help'] or ''}"
    if entry["max_inputs"] > 1:
        text += f" Inputs: {', '.join(entry['inputs'])}."
    lines = [f"### {entry['name']}", "", textwrap.fill(text.replace("*", "\\*"), 100), ""]
    if entry["parameters"]:
        lines += ["| parameter | values | default | meaning |", "|---|---|---|---|"]
        lines += [*map(row, entry["parameters"]), ""]
    return "\n".join(lines)


def main() -> None:
    entries = sorted(json.load(sys.stdin)["filters"], key=family)
    families = {name: list(members) for name, members in groupby(entries, family)}
    print(PREAMBLE, "| family | filters |", "|---|---|", sep="\n")
    for name, members in families.items():
        links = ", ".join(f"[{entry['name']}](#{entry['name']})" for entry in members)
        print(f"| {name} | {links} |")
    for name, members in families.items():
        print(f"\n## The {name} family\n\n" + "\n".join(map(section, members)), end="")


if __name__ == "__main__":
    main()
