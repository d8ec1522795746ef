"""Seeded inputs, with texture and noise so that codecs and rank filters do real work."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from scipy import ndimage

from processes import CORES

Array = NDArray[Any]

# Larger images mirror one of this size, since noise is slow to make.
LARGEST = 10000
# Pixels of 10 m in UTM zone 32 north.
GEOTIFF_TAGS = [
    (33550, "d", 3, (10, 10, 0)),
    (33922, "d", 6, (0, 0, 0, 500000, 5200000, 0)),
    (34735, "H", 16, (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32632)),
]
# ESRI's code for each step (dy, dx), in the order in which halotile breaks ties.
STEPS = {
    1: (0, 1),
    4: (1, 0),
    16: (0, -1),
    64: (-1, 0),
    2: (1, 1),
    8: (1, -1),
    32: (-1, -1),
    128: (-1, 1),
}


def stretch_rows(image: Array, count: int) -> Array:
    places = np.linspace(0, len(image) - 1, count, endpoint=False)
    above = places.astype(int)
    share = (places - above).astype("f4")[:, None]
    stretched: Array = image[above] + share * np.diff(image, axis=0)[above]
    return stretched


@cache
def fractal(seed: int, octaves: int) -> Array:
    """Fractal noise from 0 to 1, with 2,048 pixels a side at 7 octaves."""
    generator = np.random.default_rng(seed)
    coarse = np.zeros((4, 4), "f4")
    for octave in range(octaves):
        coarse = ndimage.zoom(coarse, 2)
        coarse += generator.random(coarse.shape, np.float32) / 1.7**octave
    coarse = ndimage.zoom(coarse, 4 if octaves <= 7 else 2)
    scaled: Array = (coarse - coarse.min()) / np.ptp(coarse)
    return scaled


def landscape(side: int, seed: int, octaves: int = 7) -> Array:
    """Fractal noise from 0 to 1. A small image has only the octaves that it can show."""
    coarse = fractal(seed, min(octaves, side.bit_length() - 4))
    return stretch_rows(np.ascontiguousarray(stretch_rows(coarse, side).T), side)


def noisy(side: int, seeds: list[int], scale: float, noise: float, dtype: str) -> Array:
    """A band for each seed. No sample is 0, which is kept for nodata."""
    bands = []
    for seed in seeds:
        band = landscape(min(side, LARGEST), seed) * scale
        band += np.random.default_rng(seed + 99).standard_normal(band.shape, np.float32) * noise
        band = band.clip(1, np.iinfo(np.dtype(dtype)).max).astype(dtype)
        bands.append(np.pad(band, (0, side - len(band)), "symmetric"))
    return np.dstack(bands).squeeze()


def nuclei(side: int) -> Array:
    """Round bright objects about 14 pixels across, some touching, on a dim and noisy ground."""
    generator, own = np.random.default_rng(10), min(side, LARGEST)
    disk = np.hypot(*np.ogrid[-12:13, -12:13]) <= 7.3
    stamp = ndimage.gaussian_filter(disk * 2000.0, 1.5).astype("u2")
    image = np.zeros((own + len(stamp),) * 2, "u2")
    for y, x in generator.integers(0, own, (own * own // 1000, 2)):
        place = image[y : y + len(stamp), x : x + len(stamp)]
        np.maximum(place, stamp, out=place)
    image = image[12 : 12 + own, 12 : 12 + own] + generator.integers(300, 500, (own, own), "u2")
    return np.pad(image, (0, side - own), "symmetric")


def page(side: int) -> Array:
    """Lines of dark letters on white paper, which lean by 2 degrees."""
    y, x = (axis.astype("f4") * 80 / side for axis in np.ogrid[:side, :side])
    cos, sin = np.float32(np.cos(np.radians(2))), np.float32(np.sin(np.radians(2)))
    along, down = x * cos - y * sin, y * cos + x * sin
    letters = np.random.default_rng(12).random((100, 400)) < 0.6
    ink = letters[down.astype("i2"), (4 * along).astype("i2")] & (down % 1 < 0.45)
    ink &= (abs(along - 40) < 32) & (abs(down - 40) < 32)
    paper: Array = ndimage.gaussian_filter(255 - ink * np.uint8(220), 1.5)
    return paper


def pits(side: int) -> Array:
    heights = landscape(min(side, LARGEST), 9, octaves=10) * 3000
    return np.pad(heights, (0, side - len(heights)), "symmetric")


def steepest_descent(heights: Array) -> Array:
    """D8 directions, with 0 where no neighbour is lower."""
    padded, (rows, columns) = np.pad(heights, 1, constant_values=np.inf), heights.shape
    steepest, codes = np.zeros_like(heights), np.zeros(heights.shape, "u1")
    for code, (dy, dx) in STEPS.items():
        slope = heights - padded[1 + dy :, 1 + dx :][:rows, :columns]
        if dx and dy:
            slope /= 2**0.5
        np.copyto(codes, code, where=slope > steepest)
        np.maximum(steepest, slope, out=steepest)
    return codes


def minima(heights: Array) -> Any:
    """A label on each local minimum."""
    return ndimage.label(heights == ndimage.minimum_filter(heights, 3), output="u4")[0]


# Each maker takes the side, and a function that gives the samples of another input of that side.
MAKERS: dict[str, Callable[[int, Callable[[str], Array]], Any]] = {
    "photo": lambda side, _: noisy(side, [1, 2, 3], 255, 4, "u1"),
    "cells": lambda side, _: noisy(side, [4], 30000, 300, "u2"),
    "bands": lambda side, _: noisy(side, [5, 6, 7, 8], 9000, 40, "u2"),
    "nuclei": lambda side, _: nuclei(side),
    "mask": lambda _, other: (other("nuclei") > 1400) * np.uint8(255),
    "dem": lambda side, _: landscape(side, 9) * 3000,
    "pits": lambda side, _: pits(side),
    "gray": lambda side, _: noisy(side, [1], 255, 4, "u1"),
    "page": lambda side, _: page(side),
    "classes": lambda _, other: other("gray") // 16,
    "land": lambda _, other: other("gray") // 128,
    "flat": lambda side, _: (20000 + 10000 * landscape(side, 11, octaves=1)).astype("u2"),
    "scene": lambda _, other: other("photo"),
    "pan": lambda side, _: noisy(side, [4], 255, 4, "u1"),
    "labels": lambda _, other: ndimage.label(other("mask"), output="u4")[0],
    "lowered": lambda _, other: np.maximum(other("nuclei"), 500) - 500,
    "seeds": lambda _, other: minima(other("dem")),
    "directions": lambda _, other: steepest_descent(other("dem")),
}
GEOREFERENCED = ["dem", "pits", "scene", "pan"]


def punch_holes(image: Array, nodata: int) -> None:
    """An empty corner, as a reprojected scene has, and scattered gaps."""
    side = len(image)
    for y in range(side // 3):
        image[y, : side // 3 - y] = nodata
    for y, x in np.random.default_rng(10).integers(0, side, (side * side // 1000000 + 1, 2)):
        image[y : y + 20, x : x + 30] = nodata


def write(path: Path, name: str, variant: str, image: Array) -> None:
    tags: list[Any] = list(GEOTIFF_TAGS) if name in GEOREFERENCED else []
    storage: dict[str, Any] = {"tile": (256, 256), "metadata": None, "extratags": tags}
    storage["photometric"] = "rgb" if image.shape[2:] == (3,) else "minisblack"
    if image.ndim == 3:
        storage["planarconfig"] = "contig"
    if variant == "deflate":
        storage.update(compression="zlib", predictor=True)
    elif variant == "lzw":
        storage.update(compression="lzw", tile=None, rowsperstrip=max(1, 65536 // image[0].nbytes))
    elif variant == "jpeg":
        storage.update(compression="jpeg")
    elif variant == "nodata":
        nodata = -9999 if name == "dem" else 0
        punch_holes(image, nodata)
        tags.append((42113, "s", 0, str(nodata)))
    elif variant == "corner":
        image = image[:256, :256]
    elif variant == "stack":
        image = image.reshape(16, len(image) // 4, -1)
        voxel = {"axes": "ZYX", "unit": "um", "spacing": 5}
        storage = {"imagej": True, "resolution": (1, 1), "metadata": voxel}
    elif variant == "series":
        side = len(image) // 4
        image = np.stack([image[t % 3 :, t:][:side, :side] for t in range(16)])
        storage = {"imagej": True, "metadata": {"axes": "TYX"}}
    tifffile.imwrite(path, image, maxworkers=CORES, **storage)


def fetch(name: str, variant: str, side: int, folder: Path) -> Path:
    """The path of an input, which is written if the folder lacks it.

    The variant `tiled` is uncompressed, and the others are made from it: deflate, lzw, jpeg,
    nodata, its `corner` of 256 x 256, a `stack` of the same samples in 16 planes, and a `series`
    of as many samples in 16 frames that drift.
    """

    def samples(other: str) -> Any:
        return tifffile.imread(fetch(other, "tiled", side, folder))

    path = folder / f"{name}-{variant}-{side}.tif"
    if not path.exists():
        image = MAKERS[name](side, samples) if variant == "tiled" else samples(name)
        part = path.with_suffix(f".{os.getpid()}.part")
        write(part, name, variant, image)
        part.rename(path)
    return path
