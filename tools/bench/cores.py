"""Times encoding and decoding alone, on one thread and on more, and checks the round trip.

    python3 tools/bench/cores.py [--size N]

It needs GNU time, SciPy and tifffile.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import tifffile

from processes import HALOTILE, execute, script

# The output's compression and tile, and the mean error that it may have.
CODECS = [("lzw", "strips", 0), ("deflate", "256", 0), ("zstd", "256", 0), ("jpeg", "256", 5)]
REPEAT = 2


def convert(source: Path, output: Path, compression: str, tile: str, threads: int) -> float:
    step = f"output compression={compression} tile={tile}"
    seconds = []
    for _ in range(REPEAT):
        output.unlink(missing_ok=True)
        command = [HALOTILE, "run", "-e", step, source, "-o", output, "--threads", threads]
        seconds.append(execute(*command)[0].seconds)
    return min(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--size", type=int, default=6000, help="default: %(default)s")
    size, cores = parser.parse_args().size, len(os.sched_getaffinity(0))
    counts = sorted({1, min(4, cores), cores})
    print(f"{size} x {size} RGB, seconds and speed-up on {counts} threads")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        plain, packed, back = (Path(folder, f"{name}.tif") for name in ("plain", "packed", "back"))
        script("inputs.py", "photo", "tiled", size, plain)
        for compression, tile, tolerance in CODECS:
            encoding = [convert(plain, packed, compression, tile, count) for count in counts]
            decoding = [convert(packed, back, "none", "256", count) for count in counts]
            if abs(tifffile.imread(back).astype("i2") - tifffile.imread(plain)).mean() > tolerance:
                sys.exit(f"{compression} does not give the image back")
            for name, times in [("encode", encoding), ("decode", decoding)]:
                figures = "".join(f"{time:8.3f} s {times[0] / time:4.1f}x" for time in times)
                print(f"{compression:8}{name}{figures}", flush=True)


if __name__ == "__main__":
    main()
