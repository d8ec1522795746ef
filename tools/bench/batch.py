"""Times many small files through cells.ini, against one file of as many pixels, and OpenCV.

    python3 tools/bench/batch.py [--files N] [-- OPTION...]

Options after -- go to `halotile run`. It checks outputs against SciPy, and that memory and open
descriptors do not grow with the number of files. It needs SciPy, tifffile and GNU time, and 9.3 MB
of disk for each file. Without OpenCV the loop is left out.
"""

import math
import os
import resource
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from scipy import ndimage

import machine
import tables
from arguments import make_parser, parse
from processes import CORES, JOBS, Timing, halotile, produce, race

Array = Any
SIDE = 1024
HALO = 38
MOST_RATIO = 1.3
MOST_GROWTH_MB = 20
PIPELINE = JOBS / "cells.ini"
NOISE = np.random.default_rng(1).integers(0, 4000, (SIDE, SIDE), "u2")
OPENCV_LOOP = """
import sys, pathlib, cv2
source, output = map(pathlib.Path, sys.argv[1:])
output.mkdir()
square = cv2.getStructuringElement(cv2.MORPH_RECT, (31, 31))
for path in sorted(source.iterdir()):
    image = cv2.medianBlur(cv2.imread(str(path), cv2.IMREAD_UNCHANGED), 5)
    image = cv2.GaussianBlur(image, (13, 13), 2, borderType=cv2.BORDER_REFLECT)
    image = cv2.morphologyEx(image, cv2.MORPH_TOPHAT, square)
    cv2.imwrite(str(output / path.name), image, [cv2.IMWRITE_TIFF_COMPRESSION, 1])
"""


def frame(number: int) -> Array:
    return np.roll(NOISE, 4099 * number)


def check(result: Array, number: int, margin: int = 0) -> None:
    """`margin` leaves out the edge, where the large file has other frames for neighbours."""
    smooth = ndimage.median_filter(frame(number), 5).astype(float)
    exact = ndimage.white_tophat(ndimage.gaussian_filter(smooth, 2, truncate=3), 31)
    error = np.abs(result - exact)[margin : SIDE - margin, margin : SIDE - margin].max()
    if error > 0.55:
        sys.exit(f"frame {number} is wrong by {error}")


def limit_descriptors() -> None:
    """Enough for the files that are open at once, so that a leak of one a file ends the run."""
    most = 200 + 3 * CORES
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def write_frames(folder: Path, count: int) -> Path:
    folder.mkdir()
    for number in range(count):
        tifffile.imwrite(folder / f"{number:06}.tif", frame(number))
    return folder


def write_mosaic(path: Path, count: int) -> Path:
    rows = max(n for n in range(1, math.isqrt(count) + 1) if count % n == 0)
    across = count // rows
    image = tifffile.memmap(path, shape=(rows * SIDE, across * SIDE), dtype="u2")
    for number in range(count):
        y, x = (SIDE * place for place in divmod(number, across))
        image[y : y + SIDE, x : x + SIDE] = frame(number)
    return path


def check_output(source: Path, output: Path, count: int) -> None:
    if source.is_file():
        check(tifffile.imread(output)[-SIDE:, -SIDE:], count - 1, HALO)
        return
    names = sorted(os.listdir(source))
    if sorted(os.listdir(output)) != names:
        sys.exit("the outputs' names are not those of the inputs")
    for number in (0, len(names) // 2, len(names) - 1):
        check(tifffile.imread(output / names[number]), number)


def compare(folder: Path, count: int, repeat: int, flags: list[str]) -> dict[str, Timing]:
    """The fastest run of each. Each has an output of its own to delete first, as a virtual machine
    hands out memory faster if it was just freed."""
    sources = {
        "one": write_mosaic(folder / "large.tif", count),
        "few": write_frames(folder / "few", max(count // 5, 1)),
        "many": write_frames(folder / "many", count),
    }
    outputs = {name: path.with_name(f"filtered-{path.name}") for name, path in sources.items()}
    # This builds the kernels, whose memory would count in the first run's.
    halotile(outputs["few"], PIPELINE, sources["few"], *flags)
    halotile(outputs["one"], PIPELINE, sources["one"], *flags)
    runs = {n: partial(halotile, outputs[n], PIPELINE, sources[n], *flags) for n in sources}
    best = race(runs, repeat)
    for name, source in sources.items():
        check_output(source, outputs[name], count)
    if machine.has("opencv"):
        loop = [sys.executable, "-c", OPENCV_LOOP, sources["many"], outputs["many"]]
        best["loop"] = produce(outputs["many"], *loop)
    return best


def main() -> None:
    parser = make_parser(__doc__, repeat=3)
    parser.add_argument("flags", nargs="*", metavar="OPTION")
    parser.add_argument("--files", type=int, default=500, help="default: %(default)s")
    options = parse(parser, files=10)
    limit_descriptors()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        best = compare(Path(folder), options.files, options.repeat, options.flags)
    titles = {
        "one": "one file of as many pixels",
        "many": f"{options.files:,} files",
        "loop": "an OpenCV loop over the files",
    }
    rows = [
        {
            "input": title,
            "time": tables.seconds(best[name].seconds),
            "resident": tables.resident(best[name]),
            "over one file": tables.ratio(
                best[name].seconds / best["one"].seconds,
                most=MOST_RATIO if name == "many" else math.inf,
            ),
        }
        for name, title in titles.items()
        if name in best
    ]
    peers = ["opencv"] if "loop" in best else []
    tables.publish(options.page, machine.table_name("batch"), rows, peers)
    growth = best["many"].megabytes - best["few"].megabytes
    # A batch of a few files does not fill its workers, so its memory says nothing.
    if growth > MOST_GROWTH_MB and not options.quick:
        sys.exit(f"five times the files take {growth:.0f} MB more")


if __name__ == "__main__":
    main()
