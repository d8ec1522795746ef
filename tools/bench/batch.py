"""Times many small files through cells.ini, against one file of as many pixels, and OpenCV.

    python3 tools/bench/batch.py [--files N] [--folder DIR] [-- OPTION...]

Options after -- go to `halotile run`. It checks outputs against SciPy, and that memory and open
descriptors do not grow with the number of files. It needs SciPy, tifffile and GNU time, and 9.3 MB
of disk for each file. Without OpenCV the loop is left out.
"""

import argparse
import importlib.util
import math
import os
import resource
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from scipy import ndimage

from processes import HALOTILE, JOBS, Timing, execute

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
    most = 200 + 3 * len(os.sched_getaffinity(0))
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def measure(output: Path, *command: object) -> Timing:
    shutil.rmtree(output, ignore_errors=True)
    output.unlink(missing_ok=True)
    return execute(*command)[0]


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


def compare(folder: Path, count: int, runs: int, options: list[str]) -> dict[str, Timing]:
    """The fastest run of each. They take turns, as a machine's pace drifts, and each has an output
    of its own to delete first, as a virtual machine hands out memory faster if it was just freed.
    """
    sources = {
        "one file": write_mosaic(folder / "large.tif", count),
        "a fifth of the batch": write_frames(folder / "few", max(count // 5, 1)),
        "the batch": write_frames(folder / "many", count),
    }
    timings: dict[str, list[Timing]] = {name: [] for name in sources}
    for run in range(runs):
        for name, source in sources.items():
            output = source.with_name(f"filtered-{source.name}")
            command = [HALOTILE, "run", "-q", PIPELINE, source, "-o", output, *options]
            timings[name].append(measure(output, *command))
            if run == 0:
                check_output(source, output, count)
    if importlib.util.find_spec("cv2"):
        output = folder / "filtered-many"
        loop = [sys.executable, "-c", OPENCV_LOOP, sources["the batch"], output]
        timings["an OpenCV loop"] = [measure(output, *loop)]
    return {name: min(each) for name, each in timings.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("options", nargs="*", metavar="OPTION")
    parser.add_argument("--files", type=int, default=1000, help="default: %(default)s")
    parser.add_argument("--runs", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--folder", default="/dev/shm", help="default: %(default)s")
    given = parser.parse_args()
    limit_descriptors()
    with tempfile.TemporaryDirectory(dir=given.folder) as folder:
        best = compare(Path(folder), given.files, given.runs, given.options)
    for name, timing in best.items():
        print(f"{name:24}{timing.seconds:8.2f} s{timing.megabytes:6.0f} MB")
    whole, few, many = best["one file"], best["a fifth of the batch"], best["the batch"]
    loop = best.get("an OpenCV loop")
    ratio, growth = many.seconds / whole.seconds, many.megabytes - few.megabytes
    print(f"the batch takes {ratio:.2f} times the time of one file")
    print(f"five times the files take {growth:+.0f} MB")
    if loop:
        print(f"the OpenCV loop takes {loop.seconds / many.seconds:.2f} times the batch's time")
    is_slower = loop is not None and loop.seconds < many.seconds
    return ratio > MOST_RATIO or growth > MOST_GROWTH_MB or is_slower


if __name__ == "__main__":
    sys.exit(main())
