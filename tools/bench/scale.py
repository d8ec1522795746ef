"""Runs the jobs that are hard to keep in bounded memory, each at a size and at ten times that size.

    python3 tools/bench/scale.py [CASE...] [--folder DIR]

It checks each output on a few windows, and that resident memory stays within --memory plus what the
OpenCL driver takes for a tiny image. It needs SciPy, tifffile, GDAL, GNU time and 6 GB of disk.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from osgeo import gdal
from scipy import ndimage

import tables
from arguments import make_parser, parse
from processes import JOBS, Timing, halotile

Array = Any
Shape = tuple[int, int, int]  # planes, rows, columns
MEMORY_MB = 128
WINDOW = 40
PATCH = np.random.default_rng(1).integers(0, 250, (251, 257), "u2")


def pattern(z: Array, y: Array, x: Array, dtype: str) -> Array:
    """Any part of an endless image, so that no reference needs the whole of one."""
    planes = [PATCH[(y + 3 * k) % 251][:, (x + 7 * k) % 257] for k in z]
    return (np.array(planes) * (200 if dtype == "u2" else 1)).astype(dtype)


@dataclass
class Case:
    title: str
    shapes: tuple[Shape, Shape]
    dtype: str
    layout: str  # tiles, strips (deflate) or stack
    pipeline: list[str]
    halo: Shape
    reference: Callable[[Array], Array]
    turned: bool = False


def cells(image: Array) -> Array:
    smooth = ndimage.gaussian_filter(ndimage.median_filter(image, (1, 5, 5)), (0, 2, 2), truncate=3)
    return ndimage.white_tophat(smooth, (1, 31, 31))


CASES = {
    "gigapixel": Case(
        "cells",
        ((1, 10_000, 10_000), (1, 31_623, 31_623)),
        "u2",
        "tiles",
        [str(JOBS / "cells.ini")],
        (0, 38, 38),
        cells,
    ),
    "over-4-gb": Case(
        "an output past 4 GB",
        ((1, 10_500, 10_500), (1, 33_204, 33_204)),
        "u1",
        "tiles",
        ["-e", "gaussian sigma=1", "-e", "output type=float32"],
        (0, 4, 4),
        lambda image: ndimage.gaussian_filter(image, (0, 1, 1)),
    ),
    "wide": Case(
        "sigma 50 on deflate strips",
        ((1, 1500, 50_000), (1, 1500, 500_000)),
        "u1",
        "strips",
        ["-e", "gaussian sigma=50", "-e", "output compression=none"],
        (0, 200, 200),
        lambda image: ndimage.gaussian_filter(image, (0, 50, 50)),
    ),
    "deep": Case(
        "a z blur of an ImageJ stack",
        ((100, 1024, 1024), (1000, 1024, 1024)),
        "u2",
        "stack",
        ["-e", "gaussian sigma=2 sigma_z=2"],
        (8, 8, 8),
        lambda image: ndimage.gaussian_filter(image, 2),
    ),
    "turn": Case(
        "a quarter turn of deflate strips",
        ((1, 8000, 12_000), (1, 25_298, 37_947)),
        "u1",
        "strips",
        ["-e", "rotate degrees=90 expand=yes", "-e", "output compression=none"],
        (0, 0, 0),
        lambda image: image,
        turned=True,
    ),
}


def write_input(path: Path, case: Case, shape: Shape) -> None:
    planes, rows, columns = shape
    if case.layout == "stack":

        def each_plane() -> Iterator[Array]:
            for z in range(planes):
                yield pattern([z], np.arange(rows), np.arange(columns), case.dtype)[0]

        metadata = {"axes": "ZYX"}
        tifffile.imwrite(
            path, each_plane(), shape=shape, dtype=case.dtype, imagej=True, metadata=metadata
        )
        return
    options = ["TILED=YES"] if case.layout == "tiles" else ["COMPRESS=DEFLATE", "ZLEVEL=1"]
    kind = gdal.GDT_UInt16 if case.dtype == "u2" else gdal.GDT_Byte
    file = gdal.GetDriverByName("GTiff").Create(str(path), columns, rows, 1, kind, options)
    for top in range(0, rows, 256):
        y = np.arange(top, min(top + 256, rows))
        file.GetRasterBand(1).WriteArray(pattern([0], y, np.arange(columns), case.dtype)[0], 0, top)
        file.FlushCache()


def check_window(output: Path, case: Case, shape: Shape, corner: Shape) -> None:
    z, y, x = corner
    sizes = (1, WINDOW, WINDOW)
    spans = [
        np.arange(max(at - halo, 0), min(at + size + halo, whole))
        for at, size, halo, whole in zip(corner, sizes, case.halo, shape, strict=True)
    ]
    exact = case.reference(pattern(spans[0], spans[1], spans[2], case.dtype).astype(float))
    expected = exact[z - spans[0][0], y - spans[1][0] :, x - spans[2][0] :][:WINDOW, :WINDOW]
    if case.turned:
        expected, y, x = np.rot90(expected), shape[2] - x - WINDOW, y
    file = gdal.Open(f"GTIFF_DIR:{z + 1}:{output}")
    error = np.abs(file.ReadAsArray(x, y, WINDOW, WINDOW) - expected).max()
    if error > 0.55:
        sys.exit(f"{output} is wrong by {error} at {corner}")


def measure(case: Case, shape: Shape, folder: Path, repeat: int) -> Timing:
    source, output = folder / "in.tif", folder / "out.tif"
    write_input(source, case, shape)
    job = [*case.pipeline, source, f"--memory={MEMORY_MB}M"]
    timings = [halotile(output, *job) for _ in range(repeat)]
    last = (shape[0] - 1, shape[1] - WINDOW, shape[2] - WINDOW)
    for corner in [(0, 0, 0), (last[0] // 2, last[1] // 2, last[2] // 2), last]:
        check_window(output, case, shape, corner)
    source.unlink()
    output.unlink()
    return min(timings)


def shrunk(shape: Shape) -> Shape:
    return (-(-shape[0] // 40), max(shape[1] // 40, 64), max(shape[2] // 40, 64))


def main() -> int:
    parser = make_parser(__doc__, repeat=2)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}")
    options = parse(parser, repeat=2)
    if not set(options.cases) <= set(CASES):
        parser.error(f"the cases are {', '.join(CASES)}")
    gdal.UseExceptions()
    rows, status = [], 0
    for case in (CASES[name] for name in options.cases or CASES):
        row = {"job": case.title}
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            tiny = (min(case.shapes[0][0], 2), 64, 64)
            driver = measure(case, tiny, Path(folder), 2).megabytes
            for which, full in zip(["", "tenfold "], case.shapes):
                shape = shrunk(full) if options.quick else full
                timing = measure(case, shape, Path(folder), options.repeat)
                within = timing.megabytes <= driver + MEMORY_MB * 2**20 / 1e6
                status |= not within
                row[f"{which}size"] = tables.dimensions(*(side for side in shape[::-1] if side > 1))
                row[f"{which}time"] = tables.seconds(timing.seconds)
                row[f"{which}resident"] = tables.resident(timing) + ("" if within else ", **over**")
        rows.append(tables.progress(row))
    tables.publish(options.page, "scale", rows)
    return status


if __name__ == "__main__":
    sys.exit(main())
