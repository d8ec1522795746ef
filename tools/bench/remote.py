"""Times a hillshade and a crop of a COG, from a disk and from a slow server, beside GDAL.

    python3 tools/bench/remote.py [--size N] [--delay MILLISECONDS] [--runs N]

The server is the tests' own, on loopback, and adds the delay to each request. It is asked as a web
server and as S3. The job `hillshade` compresses its output, as halotile does by default for this
input. `unpacked` does not, and is so brief that loading GDAL and two round trips weigh far more.

The benchmark checks that remote outputs equal the local ones, and fails if `hillshade` or `crop`
misses its target by http://. It needs GDAL's programs, GNU time, SciPy and tifffile.
"""

import argparse
import os
import sys
import tempfile
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from processes import HALOTILE, HERE, JOBS, Timing, execute, script

CROP = 300
MOST_RATIO = 1.5
MOST_FETCHED = 0.1
MOST_MB = 400
# GDAL's own advice for COGs on servers.
GDAL = ["-q", "--config", "GDAL_DISABLE_READDIR_ON_OPEN", "EMPTY_DIR"]
GDAL += ["--config", "GDAL_NUM_THREADS", "ALL_CPUS", "-co", "TILED=YES"]


@dataclass(order=True)
class Result:
    timing: Timing
    requests: int = field(compare=False)
    fetched: float = field(compare=False)  # as a part of the file


def command(job: str, program: str, source: object, output: Path, corner: int) -> list[object]:
    if program == "gdal" and job == "crop":
        return ["gdal_translate", "-srcwin", corner, corner, CROP, CROP, source, output, *GDAL]
    if program == "gdal":
        packing = f"COMPRESS={'DEFLATE' if job == 'hillshade' else 'NONE'}"
        return ["gdaldem", "hillshade", source, output, "-compute_edges", "-co", packing, *GDAL]
    uncompressed = ["-e", "output compression=none"]
    steps: dict[str, list[object]] = {
        "hillshade": ["-e", "hillshade"],
        "unpacked": [JOBS / "hillshade.ini"],
        "crop": ["-e", f"crop x={corner} y={corner} width={CROP} height={CROP}", *uncompressed],
    }
    return [HALOTILE, "run", "-q", *steps[job], source, "-o", output]


def compare(job: str, cog: Path, server: Any, size: int, runs: int) -> dict[str, Result]:
    """The fastest run of each. They take turns, since a machine's pace drifts."""
    url = server.url(cog.name)
    sources = {
        "halotile, disk": cog,
        "halotile, http": url,
        "halotile, s3": f"s3://bucket/{cog.name}",
        "gdal, disk": cog,
        "gdal, http": f"/vsicurl/{url}",
    }
    # The crop lies on the corner of four tiles, which is the worst place.
    corner = size // 2 - CROP // 2
    results: dict[str, list[Result]] = {name: [] for name in sources}
    for _ in range(runs):
        for name, source in sources.items():
            output = cog.with_name(f"{name}.tif")
            output.unlink(missing_ok=True)
            server.requests.clear()
            timing = execute(*command(job, name.partition(",")[0], source, output, corner))[0]
            fetched = server.sent / cog.stat().st_size
            results[name].append(Result(timing, len(server.requests), fetched))
    for name in sources:
        local = cog.with_name(f"{name.partition(',')[0]}, disk.tif")
        if not np.array_equal(*map(tifffile.imread, (cog.with_name(f"{name}.tif"), local))):
            sys.exit(f"{job}: the output of {name} differs from the local one")
    made = cog.with_name("halotile, disk.tif")
    if job != "crop":
        script("verify.py", "hillshade", cog.with_name("plain.tif"), made)
    elif not np.array_equal(*map(tifffile.imread, (made, cog.with_name("gdal, disk.tif")))):
        sys.exit("the crop differs from GDAL's")
    return {name: min(each) for name, each in results.items()}


def make_cog(folder: Path, size: int) -> Path:
    plain, cog = folder / "plain.tif", folder / "dem.tif"
    script("inputs.py", "dem", "tiled", size, plain)
    options = ["-co", "COMPRESS=DEFLATE", "-co", "PREDICTOR=YES"]
    execute("gdal_translate", "-q", "-of", "COG", *options, plain, cog)
    return cog


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--size", type=int, default=4096, help="default: %(default)s")
    parser.add_argument("--delay", type=float, default=50, help="default: %(default)s")
    parser.add_argument("--runs", type=int, default=7, help="default: %(default)s")
    given = parser.parse_args()
    sys.path.append(str(HERE.parents[1] / "tests" / "support"))
    with (
        tempfile.TemporaryDirectory(dir="/dev/shm") as folder,
        import_module("server").Server(folder, given.delay / 1000) as server,
    ):
        for name, value in server.env.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
        cog = make_cog(Path(folder), given.size)
        print(f"{given.size} x {given.size} float32, {cog.stat().st_size / 1e6:.0f} MB")
        jobs = ("hillshade", "unpacked", "crop")
        best = {job: compare(job, cog, server, given.size, given.runs) for job in jobs}
    for job, results in best.items():
        for name, each in results.items():
            cost = f"{each.timing.seconds:7.3f} s{each.timing.megabytes:5.0f} MB"
            traffic = f"{each.requests:5} requests{each.fetched:7.1%} of the file"
            print(f"{job:10}{name:16}{cost}{traffic if each.requests else ''}")
    whole, crop = best["hillshade"]["halotile, http"], best["crop"]["halotile, http"]
    ratio = whole.timing.seconds / best["hillshade"]["halotile, disk"].timing.seconds
    print(
        f"with {given.delay:g} ms for each request, the run takes {ratio:.2f} times the local one"
    )
    return ratio > MOST_RATIO or crop.fetched >= MOST_FETCHED or whole.timing.megabytes > MOST_MB


if __name__ == "__main__":
    sys.exit(main())
