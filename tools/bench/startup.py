"""Times cells.ini on a small image with empty caches and with its kernels cached, and counts how
many typical changes of a number in a pipeline make halotile build kernels anew.

    python3 tools/bench/startup.py

The changes are tried only on a CPU. It needs GNU time, SciPy and tifffile.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import tifffile

import inputs
import machine
import tables
from arguments import make_parser, parse
from processes import ENVIRONMENT, JOBS, halotile, script, steps

LATER_RUNS = 11
CACHES = ["HALOTILE_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"]
# A step, and the number in it before and after.
CHANGES = [
    ("gaussian sigma={}", 2, 2.1),
    ("gaussian sigma={}", 2, 5),
    ("mean radius={}", 3, 5),
    ("median radius={}", 2, 3),
    ("tophat radius={}", 15, 20),
    ("bilateral sigma=2 range={}", 900, 600),
    ("unsharp sigma=2 amount={}", 0.8, 1.5),
    ("threshold value={}", 14000, 15000),
    ("linear gain={}", 1.5, 1.8),
    ("gamma gamma={}", 0.8, 0.6),
    ("expr expr=a*{}+10", 0.25, 0.3),
    ("resize scale={}", 0.5, 0.4),
]


def use_empty_caches(home: Path) -> None:
    folder = tempfile.mkdtemp(dir=home)
    ENVIRONMENT.update({name: str(Path(folder, name)) for name in CACHES})


def time_starts(source: Path, output: Path, home: Path, repeat: int) -> list[tables.Row]:
    first = []
    for _ in range(repeat):
        use_empty_caches(home)
        first.append(halotile(output, JOBS / "cells.ini", source))
    later = sorted(halotile(output, JOBS / "cells.ini", source) for _ in range(LATER_RUNS))
    script("verify.py", "cells", source, output)
    runs = {"with empty caches": min(first), "with its kernels cached": later[LATER_RUNS // 2]}
    return [
        {"run": run, "time": tables.seconds(timing.seconds), "resident": tables.resident(timing)}
        for run, timing in runs.items()
    ]


def built(home: Path) -> set[Path]:
    """halotile's cached programs, and the machine code that PoCL makes of each kernel."""
    return {*home.rglob("*.program"), *home.rglob("*.so")}


def try_changes(source: Path, output: Path, home: Path) -> list[tables.Row]:
    rows = []
    for step, old, new in CHANGES:
        # Otherwise a program that an earlier row left behind could hide a build.
        use_empty_caches(home)
        empty = built(home)
        halotile(output, *steps(step.format(old)), source)
        before, first = built(home), tifffile.imread(output)
        if before == empty:
            sys.exit(f"{step.format(old)} left no program in the caches, so builds cannot be seen")
        timing = halotile(output, *steps(step.format(new)), source)
        if np.array_equal(first, tifffile.imread(output)):
            sys.exit(f"{step.format(new)} gives the output of {step.format(old)}")
        row = {"step": f"`{step.format(old)}`", "changed to": str(new)}
        row["builds anew"] = "no" if built(home) == before else "yes"
        rows.append(tables.progress(row | {"time": tables.seconds(timing.seconds)}))
    return rows


def main() -> None:
    options = parse(make_parser(__doc__, size=1024, repeat=2))
    source = inputs.fetch("cells", "tiled", options.size, options.folder)
    size = f"The input is {tables.dimensions(options.size, options.size)}."
    with (
        tempfile.TemporaryDirectory(dir=options.folder) as folder,
        tempfile.TemporaryDirectory() as home,
    ):
        output = Path(folder, "output.tif")
        rows = time_starts(source, output, Path(home), options.repeat)
        tables.publish(options.page, machine.table_name("startup"), rows, note=size)
        if machine.on_gpu():
            return
        rows = try_changes(source, output, Path(home))
    count = sum(row["builds anew"] == "yes" for row in rows)
    note = f"Of these {len(rows)} changes, {count} cost a build."
    tables.publish(options.page, "rebuilds", rows, note=note)


if __name__ == "__main__":
    main()
