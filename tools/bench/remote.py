"""Times a hillshade and a crop of a COG, from a disk and from a slow server, beside GDAL.

    python3 tools/bench/remote.py [--size N] [--delay MILLISECONDS] [--repeat N]

The server is the tests' own, on loopback, and adds the delay to each request. It is asked as a web
server and as S3. The job `hillshade` compresses its output, as halotile does by default for this
input. `unpacked` does not, and is so brief that loading GDAL and two round trips weigh far more.

The benchmark checks that remote outputs equal the local ones, that a crop fetches little of the
file, and that memory is bounded. It needs GDAL, GNU time, SciPy and tifffile.
"""

import sys
import tempfile
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

import inputs
import tables
from arguments import make_parser, parse
from processes import (
    ENVIRONMENT,
    HALOTILE,
    HERE,
    JOBS,
    Timing,
    execute,
    gdal_program,
    produce,
    script,
)

CROP = 300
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
        return [
            gdal_program("gdal_translate"),
            "-srcwin",
            corner,
            corner,
            CROP,
            CROP,
            source,
            output,
            *GDAL,
        ]
    if program == "gdal":
        packing = f"COMPRESS={'DEFLATE' if job == 'hillshade' else 'NONE'}"
        return [
            gdal_program("gdaldem"),
            "hillshade",
            source,
            output,
            "-compute_edges",
            "-co",
            packing,
            *GDAL,
        ]
    uncompressed = ["-e", "output compression=none"]
    steps: dict[str, list[object]] = {
        "hillshade": ["-e", "hillshade"],
        "unpacked": [JOBS / "hillshade.ini"],
        "crop": ["-e", f"crop x={corner} y={corner} width={CROP} height={CROP}", *uncompressed],
    }
    return [HALOTILE, "run", "-q", *steps[job], source, "-o", output]


def compare(
    job: str, plain: Path, cog: Path, server: Any, size: int, runs: int
) -> dict[str, Result]:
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
    for run in range(runs):
        for name, source in sources.items():
            if run and name == "gdal, disk":  # It is run only to check the others.
                continue
            output = cog.with_name(f"{name}.tif")
            server.requests.clear()
            timing = produce(output, *command(job, name.partition(",")[0], source, output, corner))
            fetched = server.sent / cog.stat().st_size
            results[name].append(Result(timing, len(server.requests), fetched))
    for name in sources:
        local = cog.with_name(f"{name.partition(',')[0]}, disk.tif")
        if not np.array_equal(*map(tifffile.imread, (cog.with_name(f"{name}.tif"), local))):
            sys.exit(f"{job}: the output of {name} differs from the local one")
    made = cog.with_name("halotile, disk.tif")
    if job != "crop":
        script("verify.py", "hillshade", plain, made)
    elif not np.array_equal(*map(tifffile.imread, (made, cog.with_name("gdal, disk.tif")))):
        sys.exit("the crop differs from GDAL's")
    return {name: min(each) for name, each in results.items()}


def make_cog(plain: Path, cog: Path) -> Path:
    options = ["-co", "COMPRESS=DEFLATE", "-co", "PREDICTOR=YES"]
    execute(gdal_program("gdal_translate"), "-q", "-of", "COG", *options, plain, cog)
    return cog


def describe(job: str, results: dict[str, Result]) -> tables.Row:
    remote = results["halotile, http"]
    theirs = results["gdal, http"].timing.seconds
    return {
        "job": job,
        "from disk": tables.seconds(results["halotile, disk"].timing.seconds),
        "by HTTP": tables.seconds(remote.timing.seconds),
        "by S3": tables.seconds(results["halotile, s3"].timing.seconds),
        "requests": str(remote.requests),
        "of the file": f"{remote.fetched:.1%}",
        "resident": tables.resident(remote.timing),
        "GDAL by HTTP": tables.seconds(theirs),
        "ratio": tables.ratio(theirs / remote.timing.seconds, least=1),
    }


def main() -> None:
    parser = make_parser(__doc__, size=4096, repeat=3)
    parser.add_argument("--delay", type=float, default=50, help="default: %(default)s")
    options = parse(parser)
    sys.path.append(str(HERE.parents[1] / "tests" / "support"))
    plain = inputs.fetch("dem", "tiled", options.size, options.folder)
    with (
        tempfile.TemporaryDirectory(dir=options.folder) as folder,
        import_module("server").Server(folder, options.delay / 1000) as server,
    ):
        for name, value in server.env.items():
            if value is None:
                del ENVIRONMENT[name]
            else:
                ENVIRONMENT[name] = value
        cog = make_cog(plain, Path(folder, "dem.tif"))
        jobs = ("hillshade", "unpacked", "crop")
        best = {job: compare(job, plain, cog, server, options.size, options.repeat) for job in jobs}
    note = f"The COG is {tables.dimensions(options.size, options.size)},"
    note += f" and each request waits {options.delay:g} ms."
    rows = [describe(job, results) for job, results in best.items()]
    tables.publish(options.page, "remote", rows, ["gdal"], note)
    # In a tiny image, the four tiles of the crop are much of the file.
    if best["crop"]["halotile, http"].fetched >= MOST_FETCHED and not options.quick:
        sys.exit(f"the crop fetches over {MOST_FETCHED:.0%} of the file")
    if best["hillshade"]["halotile, http"].timing.megabytes > MOST_MB:
        sys.exit(f"the hillshade takes over {MOST_MB} MB")


if __name__ == "__main__":
    main()
