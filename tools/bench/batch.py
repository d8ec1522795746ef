"""Times many small files through cells.ini, against one file of as many pixels, and OpenCV.

    python3 tools/bench/batch.py [--files N] [--folder DIR] [-- OPTION...]

Options after -- go to `halotile run`. It checks outputs against SciPy, and that memory and open
descriptors do not grow with the number of files. It needs SciPy, tifffile and GNU time, and 4.2 MB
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
from dataclasses import dataclass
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


def measure(command: list[str], output: Path, runs: int) -> Timing:
    """The fastest of several runs. The last one's output is left."""
    usages = []
    for _ in range(runs):
        shutil.rmtree(output, ignore_errors=True)
        output.unlink(missing_ok=True)
        usages.append(execute(*command)[0])
    return min(usages)


def show(name: str, usage: Timing) -> Timing:
    print(f"{name:24}{usage.seconds:8.2f} s{usage.megabytes:6.0f} MB", flush=True)
    return usage


@dataclass
class Bench:
    folder: Path
    runs: int
    options: list[str]

    def halotile(self, source: Path, output: Path) -> Timing:
        command = [HALOTILE, "run", "-q", str(PIPELINE), str(source)]
        return measure([*command, "-o", str(output), *self.options], output, self.runs)

    def one_file(self, count: int) -> Timing:
        source, output = self.folder / "large.tif", self.folder / "result.tif"
        rows = max(n for n in range(1, math.isqrt(count) + 1) if count % n == 0)
        across = count // rows
        image = tifffile.memmap(source, shape=(rows * SIDE, across * SIDE), dtype="u2")
        for number in range(count):
            y, x = (SIDE * place for place in divmod(number, across))
            image[y : y + SIDE, x : x + SIDE] = frame(number)
        del image
        usage = self.halotile(source, output)
        check(tifffile.imread(output)[-SIDE:, -SIDE:], count - 1, HALO)
        source.unlink()
        output.unlink()
        return show("one file", usage)

    def batch(self, count: int) -> Timing:
        source, output = self.folder / "in", self.folder / "out"
        source.mkdir(exist_ok=True)
        for number in range(count):
            tifffile.imwrite(source / f"{number:06}.tif", frame(number))
        usage = self.halotile(source, output)
        if sorted(os.listdir(output)) != sorted(os.listdir(source)):
            sys.exit("the outputs' names are not those of the inputs")
        for number in (0, count // 2, count - 1):
            check(tifffile.imread(output / f"{number:06}.tif"), number)
        return show(f"{count} files", usage)

    def opencv(self) -> Timing:
        source, output = self.folder / "in", self.folder / "out"
        command = [sys.executable, "-c", OPENCV_LOOP, str(source), str(output)]
        return show("OpenCV loop", measure(command, output, self.runs))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("options", nargs="*", metavar="OPTION")
    parser.add_argument("--files", type=int, default=1000, help="default: %(default)s")
    parser.add_argument("--runs", type=int, default=3, help="default: %(default)s")
    parser.add_argument("--folder", default="/dev/shm", help="default: %(default)s")
    given = parser.parse_args()
    limit_descriptors()
    with tempfile.TemporaryDirectory(dir=given.folder) as folder:
        bench = Bench(Path(folder), given.runs, given.options)
        whole = bench.one_file(given.files)
        few = bench.batch(max(given.files // 5, 1))
        many = bench.batch(given.files)
        loop = bench.opencv() if importlib.util.find_spec("cv2") else None
    ratio, growth = many.seconds / whole.seconds, many.megabytes - few.megabytes
    print(f"the batch takes {ratio:.2f} times the time of one file")
    print(f"five times the files take {growth:+.0f} MB")
    if loop:
        print(f"the OpenCV loop takes {loop.seconds / many.seconds:.2f} times the batch's time")
    is_slower = loop is not None and loop.seconds < many.seconds
    return ratio > MOST_RATIO or growth > MOST_GROWTH_MB or is_slower


if __name__ == "__main__":
    sys.exit(main())
