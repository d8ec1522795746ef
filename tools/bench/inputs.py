"""inputs.py NAME VARIANT SIZE OUT.tif: a seeded input, with texture and noise so that codecs and
rank filters do real work."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from scipy import ndimage

Array = NDArray[Any]

# Larger images mirror one of this size, since noise is slow to make.
LARGEST = 10000
# Pixels of 10 m in UTM zone 32 north.
GEOTIFF_TAGS = [
    (33550, "d", 3, (10, 10, 0)),
    (33922, "d", 6, (0, 0, 0, 500000, 5200000, 0)),
    (34735, "H", 16, (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32632)),
]


def stretch_rows(image: Array, count: int) -> Array:
    places = np.linspace(0, len(image) - 1, count, endpoint=False)
    above = places.astype(int)
    share = (places - above).astype("f4")[:, None]
    stretched: Array = image[above] + share * np.diff(image, axis=0)[above]
    return stretched


def landscape(side: int, seed: int, octaves: int = 7) -> Array:
    """Fractal noise from 0 to 1."""
    generator = np.random.default_rng(seed)
    coarse = np.zeros((4, 4), "f4")
    for octave in range(octaves):
        coarse = ndimage.zoom(coarse, 2)
        coarse += generator.random(coarse.shape, np.float32) / 1.7**octave
    coarse = ndimage.zoom(coarse, 4 if octaves <= 7 else 2)
    coarse = (coarse - coarse.min()) / np.ptp(coarse)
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


def make(name: str, side: int) -> tuple[Array, dict[str, Any]]:
    """The samples, and how to store them."""
    if name == "photo":
        return noisy(side, [1, 2, 3], 255, 4, "u1"), {"photometric": "rgb"}
    if name == "cells":
        return noisy(side, [4], 30000, 300, "u2"), {}
    if name == "bands":
        storage = {"planarconfig": "contig", "compression": "zlib", "predictor": 2}
        return noisy(side, [5, 6, 7, 8], 9000, 40, "u2"), storage
    if name == "nuclei":
        return nuclei(side), {}
    if name == "mask":
        return (nuclei(side) > 1400) * np.uint8(255), {}
    if name == "pits":
        heights = landscape(min(side, LARGEST), 9, octaves=10) * 3000
        return np.pad(heights, (0, side - len(heights)), "symmetric"), {"extratags": GEOTIFF_TAGS}
    return landscape(side, 9) * 3000, {"extratags": GEOTIFF_TAGS}


def punch_holes(image: Array, nodata: int) -> None:
    """An empty corner, as a reprojected scene has, and scattered gaps."""
    side = len(image)
    for y in range(side // 3):
        image[y, : side // 3 - y] = nodata
    for y, x in np.random.default_rng(10).integers(0, side, (side * side // 1000000 + 1, 2)):
        image[y : y + 20, x : x + 30] = nodata


def main(name: str, variant: str, side: str, path: str) -> None:
    image, storage = make(name, int(side))
    storage = {"photometric": "minisblack", "tile": (256, 256), "metadata": None, **storage}
    if variant == "lzw":
        storage.update(compression="lzw", tile=None, rowsperstrip=max(1, 65536 // image[0].nbytes))
    elif variant == "jpeg":
        storage.update(compression="jpeg")
    elif variant == "nodata":
        nodata = -9999 if name == "dem" else 0
        punch_holes(image, nodata)
        storage["extratags"] = [*storage.get("extratags", []), (42113, "s", 0, str(nodata))]
    part = Path(path + ".part")
    tifffile.imwrite(part, image, **storage)
    part.rename(path)


if __name__ == "__main__":
    main(*sys.argv[1:])
