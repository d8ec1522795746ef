"""Times kernels alone on a GPU, beside CuPy's, and checks that the two agree.

    python3 tools/bench/kernels.py [--size N] [--storage images buffers]

halotile's time is that of all its kernels for one tile that holds the whole image, by the device's
own clock in --trace. The share is of the card's copy bandwidth, were each sample read once and
written once. It needs CuPy and tifffile.
"""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

import limits
import tables
from arguments import make_parser, parse
from processes import steps

# The step and its input's type, and the same in CuPy's ndimage.
KERNELS: list[tuple[str, str, str, dict[str, int]]] = [
    ("gaussian sigma=2 truncate=4", "f4", "gaussian_filter", {"sigma": 2}),
    ("gaussian sigma=8 truncate=4", "f4", "gaussian_filter", {"sigma": 8}),
    ("median radius=1", "u2", "median_filter", {"size": 3}),
    ("median radius=2", "u2", "median_filter", {"size": 5}),
    ("median radius=7", "u2", "median_filter", {"size": 15}),
    ("erode radius=15", "u2", "minimum_filter", {"size": 31}),
]
HIGHEST = 60000
REPEAT = 3


def time_cupy(work: Callable[[], object]) -> float:
    timing = import_module("cupyx.profiler").benchmark(
        work, n_repeat=REPEAT, name="CuPy", n_warmup=1
    )
    return float(timing.gpu_times.min())


def time_halotile(step: str, source: Path, output: Path, flags: list[str]) -> float:
    return limits.spent(limits.trace(output, *steps(step), source, *flags), "kernel")


def copy_bandwidth(cupy: Any) -> float:
    """Bytes a second, read and written."""
    source, target = cupy.zeros(1 << 28, "f4"), cupy.empty(1 << 28, "f4")
    return 2 * float(source.nbytes) / time_cupy(lambda: cupy.copyto(target, source))


def main() -> None:
    parser = make_parser(__doc__, size=8192)
    parser.add_argument("--storage", nargs="+", default=["images", "buffers"])
    options = parse(parser)
    cupy, ndimage = import_module("cupy"), import_module("cupyx.scipy.ndimage")
    bandwidth, side = copy_bandwidth(cupy), options.size
    rows = []
    noise = np.random.default_rng(0).integers(0, HIGHEST, (side, side), "u2")
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        source, output = Path(folder, "input.tif"), Path(folder, "output.tif")
        for step, dtype, function, keys in KERNELS:
            image = noise.astype(dtype)
            tifffile.imwrite(source, image, tile=(256, 256))
            peer = partial(getattr(ndimage, function), cupy.asarray(image), **keys)
            theirs, expected = time_cupy(peer), peer().get().astype("f4")
            row = {"kernel": f"`{step}`", "type": image.dtype.name}
            row["CuPy"] = tables.figure(image.size / theirs / 1e6)
            for storage in options.storage:
                flags = ["--device", "gpu", "--storage", storage, "--tile", str(side)]
                ours = min(time_halotile(step, source, output, flags) for _ in range(REPEAT))
                if not abs(tifffile.imread(output) - expected).max() <= 1e-5 * HIGHEST:
                    sys.exit(f"{step} on {storage} does not agree with CuPy")
                row[f"on {storage}"] = tables.figure(image.size / ours / 1e6)
                row[f"{storage}: ratio"] = tables.ratio(theirs / ours, least=1)
                row[f"{storage}: bandwidth"] = f"{2 * image.nbytes / ours / bandwidth:.0%}"
            rows.append(tables.progress(row))
    note = f"Inputs are {tables.dimensions(side, side)}."
    note += f" The card copies at {bandwidth / 1e9:,.0f} GB/s."
    tables.publish(options.page, "kernels", rows, ["cupy"], note)


if __name__ == "__main__":
    main()
