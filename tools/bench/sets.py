"""Times many files as one image, against the same image in one file, and against GDAL.

    python3 tools/bench/sets.py [--repeat N] [--compression zlib]

The jobs are a hillshade of 400 sheets, and a 3-D median of 500 slices. Each output must have the
bits of the one file's. It needs SciPy, tifffile, GNU time, GDAL's programs, and 6 GB of disk.
"""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

import tables
from arguments import make_parser, parse
from inputs import GEOTIFF_TAGS, Array, landscape, noisy
from processes import HALOTILE, JOBS, Timing, execute, gdal_program, halotile, produce, race, steps

SHEET, SLICE = 500, 1024
MOST_RATIO, MOST_MB, MOST_GROWTH_MB = 1.3, 256, 10
MEDIAN = steps("median radius=1 radius_z=1", "output compression=none")
GDAL = """export GDAL_NUM_THREADS=ALL_CPUS
"$1" -q -overwrite "$4.vrt" "$3"/*.tif &&
    "$2" hillshade -q -compute_edges -co TILED=YES "$4.vrt" "$4"
"""


def write_sheets(folder: Path, heights: Array, copies: int, storage: dict[str, Any]) -> Path:
    """The copies of the terrain lie below one another."""
    folder.mkdir()
    scale, (*tie, (_, _, _, west, north, _)), keys = GEOTIFF_TAGS
    across = len(heights) // SHEET
    for row, column in np.ndindex(copies * across, across):
        top, left = row * SHEET, column * SHEET
        place = (*tie, (0, 0, 0, west + 10 * left, north - 10 * top, 0))
        sheet = heights[top % len(heights) :][:SHEET, left : left + SHEET]
        tifffile.imwrite(
            folder / f"r{row}_c{column}.tif", sheet, extratags=[scale, place, keys], **storage
        )
    return folder


def require_same(result: Array, expected: Array, what: str) -> None:
    if not np.array_equal(result, expected):
        sys.exit(f"{what} does not have the bits of the one file's result")


def describe(job: str, timing: Timing, one_file: float = 0) -> tables.Row:
    """`one_file` is the seconds that the same pixels take in one file."""
    return {
        "job": job,
        "time": tables.seconds(timing.seconds),
        "resident": tables.resident(timing),
        "over one file": tables.ratio(timing.seconds / one_file, most=MOST_RATIO)
        if one_file
        else "",
    }


def planned_megabytes(*job: object) -> float:
    (image,) = json.loads(execute(HALOTILE, "plan", "--json", *job)[1])["images"]
    return float(max(sweep["memory"]["host_bytes"] for sweep in image["sweeps"])) / 1e6


def check_sheets(folder: Path, across: int) -> None:
    expected = tifffile.imread(folder / "one.tif")
    require_same(tifffile.imread(folder / "joined.tif"), expected, "the mosaic")
    parts = [
        [tifffile.imread(folder / "split" / f"r{row}_c{column}.tif") for column in range(across)]
        for row in range(across)
    ]
    require_same(np.block(parts), expected, "the split mosaic")
    if np.abs(tifffile.imread(folder / "gdal.tif").astype("i2") - expected)[1:-1, 1:-1].max() > 1:
        sys.exit("the hillshade is not GDAL's")


def sheets(folder: Path, across: int, repeat: int, storage: dict[str, Any]) -> list[tables.Row]:
    heights = landscape(SHEET * across, 9) * 3000
    storage = {"tile": (256, 256), **storage}
    tifffile.imwrite(folder / "dem.tif", heights, extratags=GEOTIFF_TAGS, **storage)
    few = write_sheets(folder / "few", heights, 1, storage)
    join = [JOBS / "hillshade.ini", "--set", "source.join=mosaic"]
    gdal = ["sh", "-c", GDAL, "sh", gdal_program("gdalbuildvrt"), gdal_program("gdaldem")]
    runs = {
        "one": partial(halotile, folder / "one.tif", JOBS / "hillshade.ini", folder / "dem.tif"),
        "joined": partial(halotile, folder / "joined.tif", *join, few),
        "split": partial(halotile, folder / "split", *join, "--set", "output.split=inputs", few),
        "gdal": partial(produce, folder / "gdal.tif", *gdal, few, folder / "gdal.tif"),
    }
    runs["joined"]()  # This builds the kernels.
    best = race(runs, repeat)
    check_sheets(folder, across)
    more = write_sheets(folder / "many", heights, 10, storage)
    many = halotile(folder / "joined.tif", *join, more)
    own, one_file = best["joined"], best["one"].seconds
    # The planner may give a longer job a larger cache, within the same budget.
    growth = (
        many.megabytes
        - planned_megabytes(*join, more)
        - (own.megabytes - planned_megabytes(*join, few))
    )
    # A few sheets do not fill the memory that halotile may take, so more of them do take more.
    if across >= 20 and (growth > MOST_GROWTH_MB or many.megabytes > MOST_MB):
        sys.exit(f"ten times the sheets take {many.megabytes:.0f} MB, up from {own.megabytes:.0f}")
    return [
        describe(f"hillshade of {across**2:,} sheets of {SHEET} x {SHEET}", own, one_file),
        describe("the same, written as sheets", best["split"], one_file),
        describe("the same by gdalbuildvrt and gdaldem", best["gdal"]),
        describe(f"{10 * across**2:,} sheets", many),
    ]


def slices(folder: Path, count: int, repeat: int, storage: dict[str, Any]) -> list[tables.Row]:
    first = noisy(SLICE, [4], 30000, 300, "u2")
    stack = np.stack([np.roll(first, 4099 * number) for number in range(count)])
    tifffile.imwrite(folder / "stack.tif", stack, **storage)
    (folder / "in").mkdir()
    for number, plane in enumerate(stack):
        tifffile.imwrite(folder / "in" / f"s{number}.tif", plane, **storage)
    del stack, plane
    one, joined = folder / "one.tif", folder / "joined.tif"
    runs = {
        "one": partial(halotile, one, *MEDIAN, folder / "stack.tif"),
        "joined": partial(halotile, joined, *steps("source join=z"), *MEDIAN, folder / "in"),
    }
    runs["joined"]()  # This builds the kernels.
    best = race(runs, repeat)
    require_same(tifffile.imread(joined), tifffile.imread(one), "the series")
    if best["joined"].megabytes > MOST_MB:
        sys.exit(f"the slices take {best['joined'].megabytes:.0f} MB")
    job = f"3-D median of {count:,} slices of {tables.dimensions(SLICE, SLICE)}"
    return [describe(job, best["joined"], best["one"].seconds)]


def main() -> None:
    parser = make_parser(__doc__, repeat=3)
    add = parser.add_argument
    add("--across", type=int, default=20, help="sheets to a side; default: %(default)s")
    add("--slices", type=int, default=500, help="default: %(default)s")
    add("--compression", help="of the inputs, as tifffile names it")
    options = parse(parser, across=2, slices=6)
    storage = {"photometric": "minisblack", "metadata": None, "compression": options.compression}
    rows = []
    for benchmark, count in [(sheets, options.across), (slices, options.slices)]:
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            rows += benchmark(Path(folder), count, options.repeat, storage)
    tables.publish(options.page, "sets", rows, ["gdal"])


if __name__ == "__main__":
    main()
