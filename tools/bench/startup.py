"""Times cells.ini on a small image: at first, with empty caches, and then with its kernels cached.

    python3 tools/bench/startup.py

It needs GNU time, SciPy and tifffile.
"""

import os
import tempfile
from pathlib import Path

from processes import HALOTILE, JOBS, execute, script

SIDE, REPEAT = 1024, 11
CACHES = ["HALOTILE_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"]


def main() -> None:
    with (
        tempfile.TemporaryDirectory(dir="/dev/shm") as folder,
        tempfile.TemporaryDirectory() as home,
    ):
        source, output = Path(folder, "input.tif"), Path(folder, "output.tif")
        script("inputs.py", "cells", "tiled", SIDE, source)
        os.environ.update({name: str(Path(home, name)) for name in CACHES})
        command = [HALOTILE, "run", JOBS / "cells.ini", source, "-o", output, "--overwrite"]
        first, *later = (execute(*command)[0] for _ in range(1 + REPEAT))
        script("verify.py", "cells", source, output)
    middle = sorted(later, key=lambda timing: timing.seconds)[REPEAT // 2]
    for name, timing in [("the first run", first), (f"the median of {REPEAT} more", middle)]:
        print(f"{SIDE} x {SIDE}, {name:22}{timing.seconds:7.3f} s{timing.megabytes:5.0f} MB")


if __name__ == "__main__":
    main()
