"""Shows how well reading, computing and writing overlap on a real disk with a cold cache.

    python3 tools/bench/disk.py [--disk DIR] [--size N]

Reading alone takes the input from the disk. Computing alone is the job on tmpfs. Writing alone puts
as many bytes as the output has on the disk, and waits for them, as the job does with --sync. Doing
both shows how far the disk itself lets them overlap. The cache that is emptied is this system's:
the host of a virtual machine may have another.

It needs GNU time, SciPy and tifffile.
"""

import shutil
import tempfile
from pathlib import Path

import tables
from arguments import make_parser, parse
from processes import Timing, execute, halotile, race
from transfers import evict, transfer
from trials import Trial

JOBS = {"blur": "blur, uncompressed", "packed": "packed, deflate in and out"}
MOST_RATIO = 1.3


def measure(trial: Trial, memory: Path, disk: Path, repeat: int) -> tables.Row:
    source = trial.source()
    stored = Path(shutil.copy(source, disk))
    halotile(memory / "output.tif", *trial.pipeline, source)
    size = (memory / "output.tif").stat().st_size

    def read() -> Timing:
        evict(stored)
        return transfer(stored, None)

    def job() -> Timing:
        evict(stored)
        return halotile(disk / "output.tif", *trial.pipeline, stored, "--sync")

    def copy() -> Timing:
        evict(stored)
        return transfer(stored, disk / "written", size, sync=True)

    parts = {
        "reading": read,
        "computing": lambda: halotile(memory / "output.tif", *trial.pipeline, source),
        "writing": lambda: transfer(None, disk / "written", size, sync=True),
    }
    best = race({**parts, "reading and writing": copy, "all together": job}, repeat)
    trial.check(disk / "output.tif")
    ratio = best["all together"].seconds / max(best[part].seconds for part in parts)
    return {
        "job": JOBS[trial.job],
        **{name: tables.seconds(timing.seconds) for name, timing in best.items()},
        "over the slowest": tables.ratio(ratio, most=MOST_RATIO),
    }


def main() -> None:
    parser = make_parser(__doc__, size=10000, repeat=3)
    parser.add_argument("--disk", default="/var/tmp", help="a folder; default: %(default)s")
    options = parse(parser)
    system = execute("findmnt", "-n", "-o", "FSTYPE", "-T", options.disk)[1].split()[-1]
    if system in ("tmpfs", "ramfs"):
        parser.error(f"{options.disk} is in memory; name a folder on a disk with --disk")
    rows = []
    for job in JOBS:
        with (
            tempfile.TemporaryDirectory(dir=options.folder) as memory,
            tempfile.TemporaryDirectory(dir=options.disk) as disk,
        ):
            trial = Trial(job, "tiled", options.size, options.folder, [])
            rows.append(tables.progress(measure(trial, Path(memory), Path(disk), options.repeat)))
    note = f"Inputs are {tables.dimensions(options.size, options.size)}, on {system}."
    tables.publish(options.page, "disk", rows, note=note)


if __name__ == "__main__":
    main()
