"""Makes the benchmarks' Markdown tables, and writes them into docs/performance.md.

A table's place in the page lies between the lines `<!-- NAME -->` and `<!-- end -->`.
"""

import math
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import machine
from processes import Timing

# A row maps headings to cells. A heading that a row lacks gets an empty cell.
Row = dict[str, str]


def figure(value: float, digits: int = 3) -> str:
    """The value to so many significant digits, or to a whole number, and with no exponent."""
    whole_digits = math.floor(math.log10(value)) + 1 if value > 0 else digits
    return f"{value:,.{max(digits - whole_digits, 0)}f}"


def seconds(value: float) -> str:
    return f"{figure(value, 2 if value < 1 else 3)} s"


def resident(timing: Timing) -> str:
    return f"{timing.megabytes:,.0f} MB"


def ratio(value: float, least: float = 0, most: float = math.inf) -> str:
    """A ratio outside the given bounds is bold."""
    text = f"{value:.2f}" if value < 10 else figure(value)
    return text if least <= value <= most else f"**{text}**"


def dimensions(*sides: int) -> str:
    return " x ".join(f"{side:,}" for side in sides)


def markdown(rows: Sequence[Row]) -> str:
    """A column that is empty in all rows is left out."""
    headings = dict.fromkeys(heading for row in rows for heading in row)
    used = [heading for heading in headings if any(row.get(heading) for row in rows)]
    head, *body = (
        "| " + " | ".join(cells) + " |"
        for cells in [used, *([row.get(heading, "") for heading in used] for row in rows)]
    )
    return "\n".join([head, "|---" * len(used) + "|", *body])


def replace(page: Path, name: str, text: str) -> None:
    """Rewrites what is between the markers of that name, and nothing else."""
    old = page.read_text()
    place = rf"^<!-- {re.escape(name)} -->\n((?:(?!<!--).*\n)*)<!-- end -->$"
    found = list(re.finditer(place, old, re.MULTILINE))
    if len(found) != 1:
        sys.exit(f"{page} must have one <!-- {name} --> whose next marker is <!-- end -->")
    start, end = found[0].span(1)
    page.write_text(f"{old[:start]}\n{text}\n\n{old[end:]}")


def publish(
    page: Path | None, name: str, rows: Sequence[Row], peers: Iterable[str] = (), note: str = ""
) -> None:
    """Prints a table with a caption that says what made it, and puts both in the page, if any."""
    if not rows:
        return
    text = f"{markdown(rows)}\n\n{machine.caption(peers)} {note}".rstrip()
    print(f"\n{text}\n", flush=True)
    if page:
        replace(page, name, text)


def progress(row: Row) -> Row:
    """Shows a row as soon as it is measured, and returns it."""
    print("  ".join(filter(None, row.values())), file=sys.stderr, flush=True)
    return row
