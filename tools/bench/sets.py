"""Times many files as one image, against the same image in one file, and against GDAL.

    python3 tools/bench/sets.py [--runs N] [--folder DIR] [--compression zlib]

The jobs are a hillshade of 400 sheets, and a 3-D median of 500 slices. Each output must have the
bits of the one file's. It needs SciPy, tifffile, GNU time, GDAL's programs, and 6 GB of disk.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from inputs import GEOTIFF_TAGS, Array, landscape, noisy
from processes import HALOTILE, JOBS, Timing, execute

SHEET, ACROSS = 500, 20
SLICE, SLICES = 1024, 500
MOST_RATIO, LEAST_LEAD, MOST_MB, MOST_GROWTH_MB = 1.3, 3, 256, 20
MEDIAN = ["-e", "median radius=1 radius_z=1", "-e", "output compression=none"]
GDAL = """export GDAL_NUM_THREADS=ALL_CPUS
gdalbuildvrt -q -overwrite "$2.vrt" "$1"/*.tif &&
    gdaldem hillshade -q -compute_edges -co TILED=YES "$2.vrt" "$2"
"""


def write_sheets(folder: Path, heights: Array, copies: int, storage: dict[str, Any]) -> Path:
    """The copies of the terrain lie below one another."""
    folder.mkdir()
    scale, (*tie, (_, _, _, west, north, _)), keys = GEOTIFF_TAGS
    for row, column in np.ndindex(copies * ACROSS, ACROSS):
        top, left = row * SHEET, column * SHEET
        place = (*tie, (0, 0, 0, west + 10 * left, north - 10 * top, 0))
        sheet = heights[top % len(heights) :][:SHEET, left : left + SHEET]
        tifffile.imwrite(
            folder / f"r{row}_c{column}.tif", sheet, extratags=[scale, place, keys], **storage
        )
    return folder


def fastest(commands: dict[str, list[Any]], runs: int) -> dict[str, Timing]:
    """The commands take turns. The last word of each is its output."""
    timings: dict[str, list[Timing]] = {name: [] for name in commands}
    for _ in range(runs):
        for name, command in commands.items():
            shutil.rmtree(command[-1], ignore_errors=True)
            command[-1].unlink(missing_ok=True)
            timings[name].append(execute(*command)[0])
    best = {name: min(each) for name, each in timings.items()}
    for name, timing in best.items():
        print(f"{name:32}{timing.seconds:8.2f} s{timing.megabytes:6.0f} MB", flush=True)
    return best


def require_same(result: Array, expected: Array, what: str) -> None:
    if not np.array_equal(result, expected):
        sys.exit(f"{what} does not have the bits of the one file's result")


def holds(claim: str, is_true: bool) -> bool:
    print(claim + ("" if is_true else ", which falls short"))
    return is_true


def sheets(folder: Path, runs: int, storage: dict[str, Any]) -> bool:
    heights = landscape(SHEET * ACROSS, 9) * 3000
    storage = {"tile": (256, 256), **storage}
    tifffile.imwrite(folder / "dem.tif", heights, extratags=GEOTIFF_TAGS, **storage)
    few = write_sheets(folder / "few", heights, 1, storage)
    run = [HALOTILE, "run", "-q", JOBS / "hillshade.ini"]
    join = [*run, "--set", "source.join=mosaic"]
    best = fastest(
        {
            "one file": [*run, folder / "dem.tif", "-o", folder / "one.tif"],
            "400 sheets": [*join, few, "-o", folder / "joined.tif"],
            "400 sheets to 400 sheets": [
                *join,
                "--set",
                "output.split=inputs",
                few,
                "-o",
                folder / "split",
            ],
            "gdalbuildvrt and gdaldem": ["sh", "-c", GDAL, "sh", few, folder / "gdal.tif"],
        },
        runs,
    )
    expected = tifffile.imread(folder / "one.tif")
    require_same(tifffile.imread(folder / "joined.tif"), expected, "the mosaic")
    parts = [
        [tifffile.imread(folder / "split" / f"r{row}_c{column}.tif") for column in range(ACROSS)]
        for row in range(ACROSS)
    ]
    require_same(np.block(parts), expected, "the split mosaic")
    if np.abs(tifffile.imread(folder / "gdal.tif").astype("i2") - expected)[1:-1, 1:-1].max() > 1:
        sys.exit("the hillshade is not GDAL's")
    many = write_sheets(folder / "many", heights, 10, storage)
    best |= fastest({"4,000 sheets": [*join, many, "-o", folder / "joined.tif"]}, 1)
    own = best["400 sheets"]
    ratio, lead = (
        own.seconds / best["one file"].seconds,
        best["gdalbuildvrt and gdaldem"].seconds / own.seconds,
    )
    growth = best["4,000 sheets"].megabytes - own.megabytes
    return all(
        [
            holds(f"the sheets take {ratio:.2f} times the time of one file", ratio <= MOST_RATIO),
            holds(f"GDAL takes {lead:.1f} times their time", lead >= LEAST_LEAD),
            holds(
                f"ten times the sheets take {growth:+.0f} MB",
                growth <= MOST_GROWTH_MB and own.megabytes <= MOST_MB,
            ),
        ]
    )


def slices(folder: Path, runs: int, storage: dict[str, Any]) -> bool:
    first = noisy(SLICE, [4], 30000, 300, "u2")
    stack = np.stack([np.roll(first, 4099 * number) for number in range(SLICES)])
    tifffile.imwrite(folder / "stack.tif", stack, **storage)
    (folder / "in").mkdir()
    for number, plane in enumerate(stack):
        tifffile.imwrite(folder / "in" / f"s{number}.tif", plane, **storage)
    del stack, plane
    run = [HALOTILE, "run", "-q"]
    best = fastest(
        {
            "one stack": [*run, *MEDIAN, folder / "stack.tif", "-o", folder / "one.tif"],
            "500 slices": [
                *run,
                "-e",
                "source join=z",
                *MEDIAN,
                folder / "in",
                "-o",
                folder / "joined.tif",
            ],
        },
        runs,
    )
    require_same(
        tifffile.imread(folder / "joined.tif"), tifffile.imread(folder / "one.tif"), "the series"
    )
    own = best["500 slices"]
    ratio = own.seconds / best["one stack"].seconds
    return holds(
        f"the slices take {ratio:.2f} times the time of one stack",
        ratio <= MOST_RATIO and own.megabytes <= MOST_MB,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--folder", default="/dev/shm", help="default: %(default)s")
    parser.add_argument("--compression", help="of the inputs, as tifffile names it")
    given = parser.parse_args()
    storage = {"photometric": "minisblack", "metadata": None, "compression": given.compression}
    passed = True
    for benchmark in (sheets, slices):
        with tempfile.TemporaryDirectory(dir=given.folder) as folder:
            passed &= benchmark(Path(folder), given.runs, storage)
    return not passed


if __name__ == "__main__":
    sys.exit(main())
