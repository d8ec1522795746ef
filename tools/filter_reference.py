"""halotile filters --json | python3 tools/filter_reference.py >docs/filters.md

A filter's help is plain text, in which an empty line parts paragraphs and a pair of backticks marks
code. Nothing else in it is Markdown. Each filter's help stands alone, for `halotile filters NAME`,
so the page gathers the paragraphs and parameters that a family repeats at the family's head.
"""

import json
import re
import sys
import textwrap
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

Entry = dict[str, Any]
Parameter = dict[str, Any]

PREAMBLE = """# Filters

To run a filter, give its name and parameters to `-e`, or write them as a section of a
[pipeline](pipelines.md). `halotile filters NAME` prints the help that this page is generated from.

```sh
halotile run -e 'median radius=2' -e 'unsharp sigma=1.5 amount=0.8' in.tif -o out.tif
halotile filters unsharp
```

A `radius` of r means a window 2r + 1 wide. Bands count from 1, and pixels from 0. The image's units
are its [physical values](pixels.md#values), which are its samples unless the file has a scale or an
offset. [Pixels](pixels.md) has the rules for borders and invalid samples, and says what a
[widened result and a colour picture](pixels.md#types) are.
"""

LEAST_REPEATS = 3
# Upper limits from here on only keep the arithmetic finite.
NO_REAL_LIMIT = 2**31 - 1

# ---- Markdown ----

CODE = re.compile(r"((?<!`)`[^`]+`(?!`))")
# An underscore within a word is no markup. GitHub would make links of "://" and "www.".
MARKUP = re.compile(r"[\\`*\[\]<>&~$]|(?<![a-zA-Z0-9])_|_(?![a-zA-Z0-9])|:(?=//)|(?<=www)\.")
# What starts a list, a heading or a rule, or makes a heading or a table of the line above.
BLOCK_MARKUP = re.compile(r"^(\d+(?=[.)])|(?=[-+#=|:]))", re.MULTILINE)


def inline(text: str) -> str:
    """Markdown for one line that shows exactly this text."""
    parts = CODE.split(" ".join(text.split()))
    parts[::2] = [MARKUP.sub(r"\\\g<0>", part) for part in parts[::2]]
    return "".join(parts)


def paragraph(text: str) -> str:
    """Lines never break within code, since a backslash could not protect the next one's start."""
    parts = CODE.split(" ".join(text.split()))
    parts[1::2] = [part.replace(" ", "\0") for part in parts[1::2]]
    lines = textwrap.fill(
        inline("".join(parts)), 100, break_long_words=False, break_on_hyphens=False
    )
    return BLOCK_MARKUP.sub(r"\1\\", lines).replace("\0", " ")


def listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


# ---- One filter ----


def values(parameter: Parameter) -> str:
    if parameter["choices"]:
        return ", ".join(parameter["choices"])
    low, high = parameter["min"], parameter["max"]
    text: str = parameter["kind"]
    if low is not None:
        text += f" from {low:.10g}"
    if high is not None and high < NO_REAL_LIMIT:
        text += f" to {high:.10g}"
    if parameter["unit"]:
        text += ", or " + {"duration": "a time", "size": "an area or volume"}.get(
            parameter["unit"], "a length"
        )
    return text


def table(parameters: list[Parameter]) -> list[str]:
    """A list of one block, or of none if there are no parameters."""
    lines = ["| parameter | values | default | meaning |", "|---|---|---|---|"]
    for parameter in parameters:
        default = "required" if parameter["required"] else parameter["default"]
        if parameter["required"] and parameter["required_unless"]:
            default += " without " + " or ".join(
                f"`{name}`" for name in parameter["required_unless"]
            )
        cells = [f"`{parameter['name']}`", values(parameter), default, parameter["help"]]
        lines.append(
            "| " + " | ".join(inline(cell or "").replace("|", "\\|") for cell in cells) + " |"
        )
    return ["\n".join(lines)] if parameters else []


def notes(entry: Entry) -> list[str]:
    return [text for text in re.split(r"\n\s*\n", entry["help"] or "") if text.strip()]


def section(entry: Entry, repeated: list[str | Parameter]) -> list[str]:
    own = [text for text in notes(entry) if text not in repeated]
    texts = [f"{entry['summary'] or entry['name']}. {''.join(own[:1])}", *own[1:]]
    if entry["max_inputs"] > 1:
        texts[-1] += f" The inputs are `{', '.join(entry['inputs'])}`."
    blocks = [f"### {inline(entry['name'])}", *map(paragraph, texts)]

    above = f"[above](#the-{family(entry)}-family)"
    names = [
        f"`{parameter['name']}`" + " (required)" * parameter["required"]
        for parameter in entry["parameters"]
        if parameter in repeated
    ]
    names += ["more notes"] * (len(own) < len(notes(entry)))
    if names:
        blocks[-1] += f"\nSee {above} for {listed(names)}."
    return blocks + table([one for one in entry["parameters"] if one not in repeated])


# ---- Families ----


def family(entry: Entry) -> str:
    return Path(entry["path"]).stem


def find_repeats(members: list[Entry]) -> dict[tuple[str, ...], list[str | Parameter]]:
    """The paragraphs and parameters that several filters have, by the names of those filters."""
    contents = {entry["name"]: [*notes(entry), *entry["parameters"]] for entry in members}
    repeats: dict[tuple[str, ...], list[str | Parameter]] = {}
    for items in contents.values():
        for item in items:
            names = tuple(name for name in contents if item in contents[name])
            if len(names) >= LEAST_REPEATS and item not in repeats.get(names, []):
                repeats.setdefault(names, []).append(item)
    # A pointer to one lone parameter would be as long as its row.
    return {
        names: items
        for names, items in repeats.items()
        if len(items) > 1 or isinstance(items[0], str)
    }


def chapter(name: str, members: list[Entry]) -> list[str]:
    blocks, repeats = [f"## The {name} family"], find_repeats(members)
    for names, items in repeats.items():
        blocks.append(f"**For {inline(listed(names))}:**")
        blocks += [paragraph(item) for item in items if isinstance(item, str)]
        blocks += table([item for item in items if isinstance(item, dict)])
    repeated = [item for items in repeats.values() for item in items]
    return blocks + [block for entry in members for block in section(entry, repeated)]


def main() -> None:
    entries = sorted(json.load(sys.stdin)["filters"], key=family)
    families = {name: list(members) for name, members in groupby(entries, family)}
    print(PREAMBLE, "| family | filters |", "|---|---|", sep="\n")
    for name, members in families.items():
        links = ", ".join(f"[{inline(entry['name'])}](#{entry['name']})" for entry in members)
        print(f"| {name} | {links} |")
    for name, members in families.items():
        print("\n" + "\n\n".join(chapter(name, members)))


if __name__ == "__main__":
    main()
