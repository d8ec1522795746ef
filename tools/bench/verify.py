"""verify.py JOB IN.tif OUT.tif: compares windows of a job's output with a reference in float64.

The windows are the four corners and some seeded places. Pixels within reach of nodata are not
compared, but nodata must stay nodata.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from scipy import ndimage

Array = NDArray[Any]

WINDOW = 200
MARGIN, SCALE = 100, 0.9  # of the sharpen job


def sharpen(image: Array) -> Any:
    matrix = np.full((3, 3, 1), -1 / 8)
    matrix[1, 1] = 2
    return ndimage.correlate(image, matrix)


def blur(image: Array) -> Any:
    return ndimage.gaussian_filter(image, (4, 4, 0), truncate=3)


def packed(image: Array) -> Any:
    return ndimage.gaussian_filter(image, 2, truncate=3)


def cells(image: Array) -> Any:
    smooth = ndimage.gaussian_filter(ndimage.median_filter(image, 5), 2, truncate=3)
    return ndimage.white_tophat(smooth, 31)


def neighbours(image: Array, radius: int, **padding: Any) -> dict[tuple[int, int], Array]:
    """The image as seen from each offset (dx, dy)."""
    padded, span = np.pad(image, radius, **padding), range(2 * radius + 1)
    height, width = image.shape
    return {
        (x - radius, y - radius): padded[y : y + height, x : x + width] for y in span for x in span
    }


def denoise(image: Array) -> Any:
    total, weights = np.zeros_like(image), np.zeros_like(image)
    for (dx, dy), other in neighbours(image, 6, mode="symmetric").items():
        if dx * dx + dy * dy <= 36:
            weight = np.exp(-((dx * dx + dy * dy) / 2**2 + ((other - image) / 900) ** 2) / 2)
            total += weight * other
            weights += weight
    return total / weights


def ndvi(image: Array) -> Any:
    with np.errstate(invalid="ignore"):
        return (image[..., 3] - image[..., 2]) / (image[..., 3] + image[..., 2])


def hillshade(image: Array) -> Any:
    """Horn's slopes on pixels of 10 m, lit from the north-west at 45 degrees."""
    around = neighbours(image, 1, mode="reflect", reflect_type="odd").items()
    east = sum(dx * (2 - abs(dy)) * height for (dx, dy), height in around) / 80
    south = sum(dy * (2 - abs(dx)) * height for (dx, dy), height in around) / 80
    light = (np.sqrt(0.5) + (east + south) / 2) / np.sqrt(1 + east**2 + south**2)
    return 1 + 254 * np.maximum(light, 0)


# Each job's reference, how far it reads, and its output's type.
REFERENCES: dict[str, tuple[Callable[[Array], Any], int, str]] = {
    "sharpen": (sharpen, 1, "uint8"),
    "blur": (blur, 12, "uint8"),
    "packed": (packed, 6, "uint16"),
    "cells": (cells, 38, "uint16"),
    "denoise": (denoise, 6, "uint16"),
    "ndvi": (ndvi, 0, "float32"),
    "hillshade": (hillshade, 1, "uint8"),
}


def resized_side(side: int) -> int:
    return int((side - 2 * MARGIN) * SCALE + 0.5)


def resized_rows(image: Array, rows: slice) -> Any:
    """Some rows of the image after a crop and a triangle filter widened by the reduction."""
    cropped = image[MARGIN:-MARGIN]
    step = len(cropped) / resized_side(len(image))
    centres = (np.arange(rows.start, rows.stop) + 0.5) * step
    taps = np.arange(max(int(centres[0]) - 2, 0), min(int(centres[-1]) + 3, len(cropped)))
    weights = np.maximum(1 - abs(taps + 0.5 - centres[:, None]) / step, 0)
    return np.tensordot(weights / weights.sum(axis=1, keepdims=True), cropped[taps], 1)


def cut(job: str, image: Array, rows: slice, columns: slice) -> Any:
    """A part of the input, on the output's grid."""
    if job != "sharpen":
        return image[rows, columns].astype(float)
    return resized_rows(resized_rows(image, rows).swapaxes(0, 1), columns).swapaxes(0, 1)


def read(path: str) -> tuple[Array, float | None, bool]:
    """The samples, their nodata value, and whether they were stored as JPEG."""
    with tifffile.TiffFile(path) as tiff:
        page = tiff.pages[0]
        tag = page.tags.get("GDAL_NODATA")
        return page.asarray(), float(tag.value) if tag else None, page.compression == 7


def corners_of_windows(side: int) -> list[tuple[int, int]]:
    last = max(side - WINDOW, 0)
    inner = np.random.default_rng(0).integers(0, last + 1, (8, 2))
    return [(0, 0), (0, last), (last, 0), (last, last), *((int(y), int(x)) for y, x in inner)]


def main(job: str, source: str, output: str) -> None:
    reference, halo, dtype = REFERENCES[job]
    (image, nodata, lossy), (result, result_nodata, _) = read(source), read(output)
    side = resized_side(len(image)) if job == "sharpen" else len(image)
    if result.shape[:2] != (side, side) or result.dtype != dtype:
        sys.exit(f"the output is {result.dtype} {result.shape}, not {dtype} and {side} a side")

    holes = np.zeros(image.shape[:2], bool)
    if nodata is not None:
        holes = np.atleast_3d(image)[..., 0] == nodata
        if job != "sharpen" and not np.all(
            np.isnan(result[holes]) | (result[holes] == result_nodata)
        ):
            sys.exit("the output has values where the input has nodata")

    lowest, highest, tolerance = -1, 1, 1e-5
    if dtype != "float32":
        # A valid result steps off the nodata value, and JPEG decoders may differ by a level or two.
        lowest, highest = int(result_nodata == 0), np.iinfo(result.dtype).max
        tolerance = 0.5 + 2e-5 * highest + 2 * lossy

    compared = 0
    for top, left in corners_of_windows(side):
        rows, columns = (slice(max(s - halo, 0), min(s + WINDOW + halo, side)) for s in (top, left))
        inside = np.s_[top - rows.start :, left - columns.start :]
        exact = reference(cut(job, image, rows, columns))[inside][:WINDOW, :WINDOW]
        near_holes = ndimage.maximum_filter(cut(job, holes, rows, columns), 2 * halo + 1) > 0
        errors = abs(result[top:, left:][:WINDOW, :WINDOW] - exact.clip(lowest, highest))
        errors = errors[~near_holes[inside][:WINDOW, :WINDOW]]
        compared += errors.size
        if not np.all(errors <= tolerance):
            sys.exit(f"the output is wrong by {errors.max():.4g} in the window at {left}, {top}")
    if not compared:
        sys.exit("every window of the output is within reach of nodata")


if __name__ == "__main__":
    main(*sys.argv[1:])
