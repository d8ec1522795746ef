"""Times OME-Zarr to OME-Zarr beside dask with SciPy, and compares every sample of the outputs.

    ~/.cache/halotile-tests/venv/bin/python tools/bench/zarr_stores.py [JOB...] [options]

It needs GNU time, dask, SciPy, zarr and ome-zarr, which `tools/setup --tests` installs for that
Python. Both tools write the same levels of a pyramid, with zstd at level 1. The peer writes plain
chunks, which is its faster way, and is timed without its start and its imports.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
import zarr
from ome_zarr.io import parse_url
from ome_zarr.reader import Reader
from scipy import ndimage

from processes import HALOTILE, Timing, execute, script

PEER_CHUNK = (64, 1024, 1024)  # what dask works on at a time, if the volume is that large


def blur(block: Any, sigma: Any) -> Any:
    smooth = ndimage.gaussian_filter(block, sigma, truncate=3, output=np.float32)
    return np.rint(smooth).astype(block.dtype)


@dataclass
class Job:
    step: str
    function: Callable[[Any], Any]
    halo: tuple[int, int, int]
    chunks: tuple[int, int, int]  # of the input
    flat: bool = False  # the input is one large plane
    tolerance: int = 1  # where the two round differently


JOBS = {
    "plane": Job(
        "gaussian sigma=4 truncate=3",
        lambda a: blur(a, (0, 4, 4)),
        (0, 12, 12),
        (1, 1024, 1024),
        True,
    ),
    "volume": Job(
        "gaussian sigma=2 sigma_z=2 truncate=3", lambda a: blur(a, 2), (6, 6, 6), (1, 512, 512)
    ),
    "cubes": Job(
        "gaussian sigma=2 sigma_z=2 truncate=3", lambda a: blur(a, 2), (6, 6, 6), (64, 64, 64)
    ),
    "median": Job(
        "median radius=1 radius_z=1",
        lambda a: ndimage.median_filter(a, 3),
        (1, 1, 1),
        (16, 256, 256),
        tolerance=0,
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


def measure(name: str, size: int, repeat: int, folder: Path) -> None:
    job = JOBS[name]
    source, ours, theirs = (folder / f"{part}.zarr" for part in ("input", "ours", "theirs"))
    shape = (1, 8 * size, 8 * size) if job.flat else (size // 8, size, size)
    blank = da.empty(shape, chunks=PEER_CHUNK, dtype="u2")
    store([blank.map_blocks(cells, dtype="u2")], source, job.chunks)
    command = [HALOTILE, "run", "-q", "-e", job.step, source, "-o", ours]
    execute(*command)
    own, peer = [], []
    for _ in range(repeat):
        for output in (ours, theirs):
            shutil.rmtree(output, ignore_errors=True)
        own.append(execute(*command)[0])
        whole, printed = script("zarr_stores.py", name, "--peer", source, theirs)
        peer.append(Timing(float(printed.split()[-1]), whole.megabytes))
    check(job, ours, theirs)
    speed = f"  output checked, {min(peer).seconds / min(own).seconds:.2f}x the peer's speed"
    for tool, timings, note in [("halotile", own, speed), ("dask", peer, "")]:
        megabytes = max(timing.megabytes for timing in timings)
        line = f"{name:8}{' x '.join(map(str, shape)):20}{tool:9}{min(timings).seconds:8.3f} s"
        print(f"{line}{megabytes:7.0f} MB{note}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(JOBS)}; default: all")
    add("--size", type=int, default=1280, help="a volume's side in pixels; default: %(default)s")
    add("--repeat", type=int, default=2, help="take the best of this many; default: %(default)s")
    add("--folder", default="/dev/shm", help="for the stores; default: %(default)s")
    add("--peer", nargs=2, type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if (
        not set(options.jobs) <= set(JOBS)
        or options.size % 256
        or options.size < 256
        or options.repeat < 1
    ):
        parser.error(f"the jobs are {', '.join(JOBS)}, and --size is a multiple of 256")
    if options.peer:
        run_peer(JOBS[options.jobs[0]], *options.peer)
        return
    print(f"uint16, {len(os.sched_getaffinity(0))} cores, best of {options.repeat}")
    for name in options.jobs or JOBS:
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            measure(name, options.size, options.repeat, Path(folder))


if __name__ == "__main__":
    main()
