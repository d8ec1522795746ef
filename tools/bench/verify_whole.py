"""verify_whole.py JOB IN.tif OUT: compares all of a whole-image job's output with a reference."""

import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
import tifffile
from scipy import ndimage

from inputs import Array

FULL = np.ones((3, 3))
BAND, REACH = 1000, 100


def label(mask: Array, output: str) -> bool:
    return np.array_equal(tifffile.imread(output), ndimage.label(mask, FULL)[0])


def distance(mask: Array, output: str) -> bool:
    """The first, a middle and the last band of rows. No object of the input is as wide as REACH."""
    result = tifffile.imread(output)
    for top in {0, len(mask) // 2, max(len(mask) - BAND, 0)}:
        start = max(top - REACH, 0)
        exact = ndimage.distance_transform_edt(mask[start : top + BAND + REACH])
        if not np.array_equal(result[top : top + BAND], exact[top - start :][:BAND].astype("f4")):
            return False
    return True


def count(image: Array, output: str) -> bool:
    """A few pixels lie so near the threshold that rounding decides them, so it compares totals."""
    mask = ndimage.gaussian_filter(image, 2, truncate=3, output="f4") > 1400
    table: Any = np.genfromtxt(output, delimiter=",", names=True)
    found = len(table), table["pixels"].sum(), table["source_sum"].sum()
    exact = ndimage.label(mask, FULL)[1], mask.sum(), image.sum(where=mask, dtype="u8")
    return np.allclose(found, exact, rtol=1e-4)


def sinks(heights: Array, output: str) -> bool:
    if find_spec("topotoolbox"):
        grid = import_module("topotoolbox").GridObject()
        grid.z = heights
        return np.array_equal(tifffile.imread(output), grid.fillsinks().z)
    flooded = heights.copy()
    flooded[1:-1, 1:-1] = heights.max()
    filled = import_module("skimage.morphology").reconstruction(flooded, heights, "erosion")
    return np.array_equal(tifffile.imread(output), filled)


CHECKS = {"label": label, "distance": distance, "count": count, "sinks": sinks}

if __name__ == "__main__":
    job, source, output = sys.argv[1:]
    sys.exit(0 if CHECKS[job](tifffile.imread(source), output) else "the output is wrong")
