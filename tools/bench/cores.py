"""Times encoding and decoding alone, on one thread and on more, and checks the round trip.

    python3 tools/bench/cores.py [--size N]

It needs GNU time, SciPy and tifffile.
"""

import sys
import tempfile
from pathlib import Path

import tifffile

import inputs
import tables
from arguments import make_parser, parse
from processes import CORES, halotile, steps

# The output's compression and tile, and the mean error that it may have.
CODECS = [("lzw", "strips", 0), ("deflate", "256", 0), ("zstd", "256", 0), ("jpeg", "256", 5)]
THREADS = sorted({1, min(4, CORES), CORES})


def convert(source: Path, output: Path, settings: str, repeat: int) -> list[float]:
    """The seconds for each number of threads."""
    job = [*steps(f"output {settings}"), source]
    return [
        min(halotile(output, *job, "--threads", count) for _ in range(repeat)).seconds
        for count in THREADS
    ]


def main() -> None:
    options = parse(make_parser(__doc__, size=10000, repeat=2))
    plain, rows = inputs.fetch("photo", "tiled", options.size, options.folder), []
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        packed, back = Path(folder, "packed.tif"), Path(folder, "back.tif")
        for codec, tile, tolerance in CODECS:
            encoding = convert(plain, packed, f"compression={codec} tile={tile}", options.repeat)
            decoding = convert(packed, back, "compression=none tile=256", options.repeat)
            if abs(tifffile.imread(back).astype("i2") - tifffile.imread(plain)).mean() > tolerance:
                sys.exit(f"{codec} does not give the image back")
            row = {"codec": f"{codec} {'strips' if tile == 'strips' else 'tiles'}"}
            for task, (alone, *together) in [("encoding", encoding), ("decoding", decoding)]:
                row[task] = tables.seconds(alone)
                for count, seconds in zip(THREADS[1:], together):
                    row[f"{task} on {count}"] = tables.ratio(alone / seconds)
            rows.append(tables.progress(row))
    note = f"The input is {tables.dimensions(options.size, options.size)}."
    tables.publish(options.page, "cores", rows, note=note)


if __name__ == "__main__":
    main()
