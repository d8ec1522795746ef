"""Times each filter beside the fastest peer that has it, file to file, and prints a table.

    python3 tools/bench/filters.py [FILTER...] [--size N]

halotile is timed as a whole process with its kernels cached, and a peer inside this one. A peer
that this Python lacks is left out. That the results are right is for the tests to show.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import tifffile

import inputs
from filter_jobs import JOBS, Job
from processes import HALOTILE

# Taken before any peer is imported: some builds of OpenCV point OpenCL at their own drivers.
ENVIRONMENT = dict(os.environ)
PLANES = 16
# After a run this long, a second would tell nothing new.
LONG = 2.0


def make_input(name: str, side: int, folder: Path) -> Path:
    path = folder / f"{name}-tiled-{side}.tif"
    if path.exists():
        return path
    if name in ("gray", "mask"):
        gray = inputs.noisy(side, [1], 255, 4, "u1")
        tifffile.imwrite(path, gray if name == "gray" else gray // 128, tile=(256, 256))
    elif name in ("scene", "pan"):
        bands = inputs.noisy(side, [1, 2, 3] if name == "scene" else [4], 255, 4, "u1")
        tifffile.imwrite(path, bands, tile=(256, 256), extratags=inputs.GEOTIFF_TAGS)
    elif name == "stack":
        planes = tifffile.imread(make_input("cells", side, folder)).reshape(PLANES, side // 4, -1)
        tifffile.imwrite(path, planes, imagej=True, metadata={"axes": "ZYX"})
    elif name == "holes":
        return inputs.fetch("dem", "nodata", side, folder)
    else:
        return inputs.fetch(name, "tiled", side, folder)
    return path


def best_time(run: Callable[[], object], output: Path, repeat: int) -> float:
    times = []
    for _ in range(repeat):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
        output.unlink()
        if times[-1] > LONG:
            break
    return min(times)


def measure(job: Job, options: argparse.Namespace) -> str:
    side = options.size // job.shrink // 4 * 4
    source, output = make_input(job.input, side, options.folder), options.folder / "filtered.tif"
    steps = [f"pan file={make_input('pan', side, options.folder)}"] if job.pan else []
    command = [options.halotile, "run", "-q", source, "-o", output]
    command += [word for step in [*steps, job.step] for word in ("-e", step)]
    ours = partial(subprocess.run, command, check=True, env=ENVIRONMENT)
    best_time(ours, output, 1)
    seconds = best_time(ours, output, options.repeat)
    times = {}
    for name, peer in job.peers.items():
        try:
            times[name] = best_time(partial(peer, str(source), str(output)), output, options.repeat)
        except (ImportError, AttributeError) as missing:
            print(f"{job.step}: no {name}: {missing}", file=sys.stderr)
    megapixels = side * side / 1e6
    row = f"| `{job.step}` | {job.input} {side} | {megapixels / seconds:.0f} |"
    if not times:
        return row + " | | |"
    best = min(times, key=lambda name: times[name])
    return row + f" {best} | {megapixels / times[best]:.3g} | {times[best] / seconds:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("filters", nargs="*", metavar="FILTER", help="default: all")
    add("--size", type=int, default=10000, help="an input's side in pixels; default: 10000")
    add("--repeat", type=int, default=2, help="take the best of this many runs; default: 2")
    add("--halotile", default=HALOTILE, help="the command to time")
    add("--folder", type=Path, default="/dev/shm/halotile-bench", help="keeps the inputs")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    print("| step | input | Mpixel/s | fastest peer | its Mpixel/s | ratio |\n" + "|---" * 6 + "|")
    for job in JOBS:
        if not options.filters or job.step.split()[0] in options.filters:
            print(measure(job, options), flush=True)


if __name__ == "__main__":
    main()
