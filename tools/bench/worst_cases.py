"""Times each whole-image filter on a typical input and on five that are hard for it.

    python3 tools/bench/worst_cases.py [FILTER...] [--size N]

The tests check the results on such inputs. It needs GNU time, SciPy and tifffile.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tifffile
from scipy import ndimage

import tables
from arguments import make_parser, parse
from inputs import MAKERS, Array
from processes import HALOTILE, execute, produce

MOST_RATIO = 5
TYPICAL = "typical"
# The densities at which random pixels start to span the image, with 4 neighbours and with 8.
FACES_THRESHOLD, FULL_THRESHOLD = 0.5927, 0.4073

# Each filter's keys, and the kinds of image that it reads.
FILTERS = {
    "label": ("", ["sparse mask"]),
    "discard": ("smaller=30", ["sparse mask"]),
    "fillholes": ("", ["sparse mask"]),
    "sieve": ("size=30", ["classes"]),
    "hysteresis": ("low=1000 high=2000", ["brightness"]),
    "reconstruct": ("", ["marker", "heights"]),
    "distance": ("", ["mask"]),
    "expand": ("distance=10", ["labels"]),
    "watershed": ("", ["heights", "seeds"]),
    "split": ("", ["mask"]),
    "fillsinks": ("", ["heights"]),
    "flowdir": ("", ["filled"]),
    "flowacc": ("", ["directions"]),
    "basins": ("", ["directions"]),
}
# The typical image of a kind is the input of that name in the other benchmarks, or one of these.
USUAL_INPUTS = {"sparse mask": "mask", "brightness": "nuclei", "heights": "pits"}


def spiral(side: int, _density: float) -> Array:
    """One line that winds inwards, with one gap that winds beside it."""
    image = np.zeros((side, side), bool)
    for at in range(0, side // 2, 2):
        far = side - 1 - at
        image[at, max(at - 2, 0) : far + 1] = image[at : far + 1, far] = True
        image[far, at : far + 1] = image[at + 2 : far + 1, at] = True
    return image


def checkerboard(side: int, _density: float) -> Array:
    odd = np.arange(side) % 2 == 1
    image: Array = odd[:, None] == odd
    return image


def noise(side: int, density: float) -> Array:
    return np.random.default_rng(1).random((side, side), np.float32) < density


def flat(side: int, _density: float) -> Array:
    """Only one corner differs, so that distances are as long as they can be."""
    image = np.ones((side, side), bool)
    image[-1, -1] = False
    return image


def gutter(side: int, _density: float) -> Array:
    """One line that starts at the top edge, and goes down and up through every other column."""
    image = np.zeros((side, side), bool)
    image[1:-1, 1:-1:2] = image[-2, 2:-2:4] = image[1, 4:-2:4] = image[0, 1] = True
    return image


PATTERNS: dict[str, Callable[[int, float], Array]] = {
    each.__name__: each for each in (spiral, checkerboard, noise, flat, gutter)
}


class Images:
    """The files of one case, each made when it is first needed."""

    def __init__(self, folder: Path, case: str, side: int) -> None:
        self.folder, self.case, self.side = folder, case, side

    def path(self, kind: str) -> Path:
        path = self.folder / f"{kind}.tif"
        if path.exists():
            return path
        if kind == "filled":
            execute(*command("fillsinks", [self.path("heights")], path))
        elif kind == "directions":
            execute(*command("flowdir", [self.path("filled")], path))
        else:
            tifffile.imwrite(path, self.samples(kind), tile=(256, 256), metadata=None)
        return path

    def read(self, kind: str) -> Array:
        image: Array = tifffile.imread(self.path(kind))
        return image

    def samples(self, kind: str) -> Array:
        if kind == "labels":
            labels: Array = ndimage.label(self.read("mask"), output=np.uint32)[0]
            return labels
        if kind == "marker":
            heights = self.read("heights")
            return np.where(self.read("seeds") > 0, heights, heights.min())
        if self.case == TYPICAL:
            return self.typical(kind)
        return self.hard(kind)

    def usual(self, name: str) -> Array:
        image: Array = MAKERS[name](self.side, self.usual)
        return image

    def typical(self, kind: str) -> Array:
        if kind != "seeds":
            return self.usual(USUAL_INPUTS.get(kind, kind))
        seeds = np.zeros((self.side, self.side), "u4")
        count = seeds.size // 1000
        seeds.flat[np.random.default_rng(2).integers(0, seeds.size, count)] = np.arange(count) + 1
        return seeds

    def hard(self, kind: str) -> Array:
        """The pattern is the foreground, or the low ground. Only its ends are seeds."""
        density = FULL_THRESHOLD if kind in ("sparse mask", "heights") else FACES_THRESHOLD
        pattern = PATTERNS[self.case](self.side, density)
        if kind == "heights":
            return (~pattern).astype("f4")
        if kind == "seeds":
            seeds = np.zeros(pattern.shape, "u4")
            seeds.flat[[pattern.argmax(), pattern.argmin()]] = 1, 2
            return seeds
        if kind == "brightness":
            brightness: Array = pattern * np.uint16(1500)
            brightness.flat[pattern.argmax()] = 2500
            return brightness
        mask: Array = pattern * np.uint8(255)
        return mask


def command(name: str, inputs: list[Path], output: Path) -> list[object]:
    step = f"{name} {FILTERS[name][0]}"
    steps = [f"second file='{inputs[1]}'", f"{step} input=source,second"] if inputs[1:] else [step]
    words = [word for each in [*steps, "output compression=none"] for word in ("-e", each)]
    return [HALOTILE, "run", *words, inputs[0], "-o", output]


def least_seconds(name: str, images: Images, repeat: int) -> float:
    output = images.folder / "output.tif"
    words = command(name, [images.path(kind) for kind in FILTERS[name][1]], output)
    return min(produce(output, *words) for _ in range(repeat)).seconds


def row(name: str, seconds: dict[str, float]) -> tables.Row:
    worst = max(PATTERNS, key=seconds.__getitem__)
    return {
        "filter": f"`{name}`",
        "typical": tables.seconds(seconds[TYPICAL]),
        "worst input": worst,
        "slowdown": tables.ratio(seconds[worst] / seconds[TYPICAL], most=MOST_RATIO),
    }


def main() -> None:
    parser = make_parser(__doc__, size=4000, repeat=2)
    parser.add_argument("filters", nargs="*", metavar="FILTER", help="default: all")
    options = parse(parser)
    if unknown := set(options.filters) - set(FILTERS):
        parser.error(f"{min(unknown)} is not one of {', '.join(FILTERS)}")
    seconds: dict[str, dict[str, float]] = {name: {} for name in options.filters or FILTERS}
    for case in [TYPICAL, *PATTERNS]:
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            images = Images(Path(folder), case, options.size)
            for name, own in seconds.items():
                own[case] = least_seconds(name, images, options.repeat)
    note = f"Each input has {tables.dimensions(options.size, options.size)} pixels."
    tables.publish(options.page, "worst", [row(*each) for each in seconds.items()], note=note)


if __name__ == "__main__":
    main()
