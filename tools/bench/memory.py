"""Times jobs under tight budgets, upwards from the least --memory that halotile accepts.

    python3 tools/bench/memory.py [CASE...] [--size N]

Each output must have the bits that the default budget gives. It needs GNU time, SciPy, tifffile and
imagecodecs.
"""

import math
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

import inputs
import tables
from arguments import make_parser, parse
from processes import HALOTILE, JOBS, Failure, execute, halotile, produce, steps

DEFAULT_MB = 128
MULTIPLES = [1.5, 2, 4, 8, 16]
MOST_SLOWDOWN = 3
# A run is stopped once it has taken PATIENCE times the default's time, and time for a kernel build.
PATIENCE, BUILD_SECONDS = 10, 3
TIMED_OUT = 124  # the exit status of `timeout`
PLAIN = "output compression=none"


@dataclass
class Case:
    title: str
    input: str
    variant: str
    pipeline: list[str]


CASES = {
    "cells": Case("cells on tiles", "cells", "tiled", [str(JOBS / "cells.ini")]),
    "strips": Case("blur on LZW strips", "photo", "lzw", [str(JOBS / "blur.ini")]),
    "halo": Case(
        "sigma 30 on deflate tiles", "cells", "deflate", steps("gaussian sigma=30", PLAIN)
    ),
    "z": Case("a z blur of 16 planes", "cells", "stack", steps("gaussian sigma=2 sigma_z=2")),
}


def least_budget(job: list[object]) -> int:
    """In megabytes. It follows each refusal's advice until the job is accepted."""
    budget = 1
    while True:
        try:
            execute(HALOTILE, "plan", *job, f"--memory={budget}M")
        except Failure as refusal:
            named = max(map(int, re.findall(r"\b(\d+)M\b", str(refusal))), default=0)
            if named <= budget:
                sys.exit(f"the refusal of {budget}M names no larger budget: {refusal}")
            budget = named
        else:
            return budget


def budgets(least: int) -> list[int]:
    larger = {math.ceil(least * multiple) for multiple in MULTIPLES}
    return sorted({least, least + 1, *(budget for budget in larger if budget < DEFAULT_MB)})


def time_within(job: list[object], output: Path, expected: Any, most: float, repeat: int) -> float:
    """The best time in seconds, which is infinite if the run had to be stopped after `most`."""
    command = ["timeout", f"{most:.1f}", HALOTILE, "run", "-q", *job, "-o", output]
    try:
        best = min(produce(output, *command) for _ in range(repeat))
    except Failure as failure:
        if failure.status != TIMED_OUT:
            raise
        return math.inf
    if not np.array_equal(tifffile.imread(output), expected):
        sys.exit(f"{job[-1]} changes the output")
    return best.seconds


def measure(case: Case, source: Path, output: Path, repeat: int) -> tables.Row:
    job: list[object] = [*case.pipeline, source]
    usual = min(halotile(output, *job) for _ in range(repeat + 1)).seconds
    expected, least = tifffile.imread(output), least_budget(job)
    most = PATIENCE * usual + BUILD_SECONDS
    times = {
        budget: time_within([*job, f"--memory={budget}M"], output, expected, most, repeat)
        for budget in budgets(least)
    }

    def slowdown(budget: int) -> str:
        if times[budget] == math.inf:
            return f"**over {most / usual:.0f}**"
        return tables.ratio(times[budget] / usual, most=MOST_SLOWDOWN)

    worst = max(times, key=times.__getitem__)
    return {
        "job": case.title,
        "by default": tables.seconds(usual),
        "least budget": f"{least}M",
        "worst slowdown": slowdown(worst),
        "at each budget": ", ".join(f"{budget}M: {slowdown(budget)}" for budget in times),
    }


def main() -> None:
    parser = make_parser(__doc__, size=8000, repeat=2)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}")
    options = parse(parser)
    if not set(options.cases) <= set(CASES) or options.size % 4:
        parser.error(f"the cases are {', '.join(CASES)}, and --size is a multiple of 4")
    rows = []
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        for case in (CASES[name] for name in options.cases or CASES):
            source = inputs.fetch(case.input, case.variant, options.size, options.folder)
            row = measure(case, source, Path(folder, "output.tif"), options.repeat)
            rows.append(tables.progress(row))
    note = f"Each input has {tables.dimensions(options.size, options.size)} pixels in all."
    tables.publish(options.page, "memory", rows, note=note)


if __name__ == "__main__":
    main()
