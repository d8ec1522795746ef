"""Times OME-Zarr to OME-Zarr beside dask with SciPy, and compares every sample of the outputs.

    python3 tools/bench/zarr_stores.py [JOB...] [options]

It needs GNU time, dask, SciPy, zarr and ome-zarr. Both tools write the same levels of a pyramid,
with zstd at level 1. The peer writes plain chunks, which is its faster way, and is timed without
its start and its imports.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
import zarr
from ome_zarr.io import parse_url
from ome_zarr.reader import Reader
from scipy import ndimage

import tables
from arguments import make_parser, parse
from processes import halotile, peer_script, race, steps

PEER_CHUNK = (64, 1024, 1024)  # what dask works on at a time, if the volume is that large


def blur(block: Any, sigma: Any) -> Any:
    smooth = ndimage.gaussian_filter(block, sigma, truncate=3, output=np.float32)
    return np.rint(smooth).astype(block.dtype)


@dataclass
class Job:
    title: str
    step: str
    function: Callable[[Any], Any]
    halo: tuple[int, int, int]
    chunks: tuple[int, int, int]  # of the input
    flat: bool = False  # the input is one large plane
    tolerance: int = 1  # where the two round differently
    thinning: int = 1  # divides the number of planes, where the peer is slow


JOBS = {
    "plane": Job(
        "Gaussian of a plane",
        "gaussian sigma=4 truncate=3",
        lambda a: blur(a, (0, 4, 4)),
        (0, 12, 12),
        (1, 1024, 1024),
        True,
    ),
    "volume": Job(
        "3-D Gaussian, in flat chunks",
        "gaussian sigma=2 sigma_z=2 truncate=3",
        lambda a: blur(a, 2),
        (6, 6, 6),
        (1, 512, 512),
    ),
    "cubes": Job(
        "3-D Gaussian, in cubes of 64",
        "gaussian sigma=2 sigma_z=2 truncate=3",
        lambda a: blur(a, 2),
        (6, 6, 6),
        (64, 64, 64),
    ),
    "median": Job(
        "3-D median",
        "median radius=1 radius_z=1",
        lambda a: ndimage.median_filter(a, 3),
        (1, 1, 1),
        (16, 256, 256),
        tolerance=0,
        thinning=4,
    ),
}


def cells(block: Any, block_id: tuple[int, ...] = ()) -> Any:
    """Bright blobs on a dark ground, with a camera's noise."""
    random = np.random.default_rng(block_id)
    z, y, x = np.ogrid[tuple(slice(side) for side in block.shape)]
    light = 300 + 3000 * np.maximum(np.cos(z / 9) * np.sin(y / 23) * np.sin(x / 19), 0) ** 4
    return (light + np.sqrt(light) * random.standard_normal(block.shape, np.float32)).astype("u2")


def halve(block: Any) -> Any:
    rows = block[:, ::2].astype("u4") + block[:, 1::2]
    return ((rows[..., ::2] + rows[..., 1::2] + 2) >> 2).astype(block.dtype)


def store(levels: list[Any], path: Path, chunks: tuple[int, ...] | None = None) -> None:
    """Without `chunks`, each plane of each of dask's blocks is one."""
    axes = [{"name": name, "type": "space", "unit": "micrometer"} for name in "zyx"]
    datasets = [
        {"path": str(n), "coordinateTransformations": [{"type": "scale", "scale": [1, 2**n, 2**n]}]}
        for n in range(len(levels))
    ]
    ome = {"version": "0.5", "multiscales": [{"axes": axes, "datasets": datasets}]}
    group = zarr.create_group(path, attributes={"ome": ome})
    arrays = [
        group.create_array(
            str(n),
            shape=level.shape,
            dtype=level.dtype,
            chunks=chunks or (1, *level.chunksize[1:]),
            compressors=zarr.codecs.ZstdCodec(level=1),
            dimension_names=list("zyx"),
        )
        for n, level in enumerate(levels)
    ]
    da.store(levels, arrays, lock=False)


def run_peer(job: Job, source: Path, output: Path) -> None:
    start = time.perf_counter()
    chunks = (1, 2048, 2048) if job.flat else PEER_CHUNK
    image = da.from_array(zarr.open_array(source / "0", mode="r"), chunks=chunks)
    levels = [image.map_overlap(job.function, depth=job.halo, boundary="none", dtype=image.dtype)]
    while levels[-1].shape[-1] > (512 if job.flat else 256):
        planes, *sides = levels[-1].chunks
        halves = (planes, *(tuple(side // 2 for side in each) for each in sides))
        levels.append(levels[-1].map_blocks(halve, chunks=halves, dtype=image.dtype))
    store(levels, output)
    print(time.perf_counter() - start)


def check(job: Job, ours: Path, theirs: Path) -> None:
    """The `ome-zarr` package opens both. Each halving may round a tie the other way."""
    results, wanted = (next(iter(Reader(parse_url(str(path)))())).data for path in (ours, theirs))
    if [level.shape for level in results] != [level.shape for level in wanted]:
        sys.exit(f"{job.step}: the outputs have different levels")
    for number, (result, expected) in enumerate(zip(results, wanted, strict=True)):
        error = abs(result.astype("i4") - expected).max().compute()
        if error > job.tolerance + number:
            sys.exit(f"{job.step}: level {number} differs by {error}")


def measure(name: str, size: int, repeat: int, folder: Path) -> tables.Row:
    job = JOBS[name]
    source, ours, theirs = (folder / f"{part}.zarr" for part in ("input", "ours", "theirs"))
    shape = (1, 8 * size, 8 * size) if job.flat else (size // 8 // job.thinning, size, size)
    blank = da.empty(shape, chunks=PEER_CHUNK, dtype="u2")
    store([blank.map_blocks(cells, dtype="u2")], source, job.chunks)
    own = partial(halotile, ours, *steps(job.step), source)
    peer = partial(peer_script, theirs, "zarr_stores.py", name, "--peer", source, theirs)
    own()
    best = race({"halotile": own, "dask": peer}, repeat)
    check(job, ours, theirs)
    return {
        "job": job.title,
        "size": tables.dimensions(*(side for side in shape[::-1] if side > 1)),
        "time": tables.seconds(best["halotile"].seconds),
        "resident": tables.resident(best["halotile"]),
        "dask": tables.seconds(best["dask"].seconds),
        "ratio": tables.ratio(best["dask"].seconds / best["halotile"].seconds, least=3),
    }


def main() -> None:
    parser = make_parser(__doc__, size=1024, repeat=2)
    add = parser.add_argument
    add("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(JOBS)}; default: all")
    add("--peer", nargs=2, type=Path, help=argparse.SUPPRESS)
    options = parse(parser, size=256)
    if not set(options.jobs) <= set(JOBS) or options.size % 256:
        parser.error(f"the jobs are {', '.join(JOBS)}, and --size is a multiple of 256")
    if options.peer:
        run_peer(JOBS[options.jobs[0]], *options.peer)
        return
    rows = []
    for name in options.jobs or JOBS:
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            rows.append(tables.progress(measure(name, options.size, options.repeat, Path(folder))))
    tables.publish(options.page, "zarr", rows, ["dask", "scipy"])


if __name__ == "__main__":
    main()
