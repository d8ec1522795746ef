"""Times the Python package on arrays in memory, beside the libraries that its users have.

    python3 tools/bench/arrays.py

Each time runs from a NumPy array to a new one, so on a GPU it includes both transfers. The peers
are SciPy, scikit-image and OpenCV on a CPU, and CuPy and pyclesperanto on a GPU.
"""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage

import inputs
import machine
import tables
from arguments import make_parser, parse
from inputs import Array
from processes import ENVIRONMENT, HALOTILE, HERE

Filter = Callable[[Array], Any]

SIGMA, MEDIAN, TOPHAT = 2, 2, 15  # the last two are radii
TITLES = {
    "gaussian": f"Gaussian, sigma {SIGMA}",
    "median": f"median, {2 * MEDIAN + 1} x {2 * MEDIAN + 1}",
    "tophat": f"top-hat, {2 * TOPHAT + 1} x {2 * TOPHAT + 1}",
    "label": "label, 8 neighbours",
}
# From this side up, the least ratios that halotile is meant to reach.
LARGE, TARGETS = 2048, {"scipy": 3, "opencv": 1}
# A contender is timed no more once it has taken this many seconds in all.
ENOUGH_SECONDS = 1.5


def square(radius: int) -> Array:
    return np.ones((2 * radius + 1,) * 2, "uint8")


def with_halotile() -> dict[str, Filter]:
    halotile = import_module("halotile")
    return {
        "gaussian": lambda image: halotile.gaussian(image, SIGMA),
        "median": lambda image: halotile.median(image, MEDIAN),
        "tophat": lambda image: halotile.tophat(image, TOPHAT),
        "label": halotile.label,
    }


def with_ndimage(module: Any) -> dict[str, Filter]:
    return {
        "gaussian": lambda image: module.gaussian_filter(image, SIGMA),
        "median": lambda image: module.median_filter(image, 2 * MEDIAN + 1),
        "tophat": lambda image: module.white_tophat(image, (2 * TOPHAT + 1,) * 2),
        "label": lambda mask: module.label(mask, square(1))[0],
    }


def with_skimage() -> dict[str, Filter]:
    filters, morphology = import_module("skimage.filters"), import_module("skimage.morphology")
    return {
        "gaussian": lambda image: filters.gaussian(image, SIGMA, preserve_range=True),
        "median": lambda image: filters.median(image, square(MEDIAN)),
        "tophat": lambda image: morphology.white_tophat(image, square(TOPHAT)),
        "label": import_module("skimage.measure").label,
    }


def with_opencv() -> dict[str, Filter]:
    cv2 = machine.module("opencv")
    return {
        "gaussian": lambda image: cv2.GaussianBlur(image, (8 * SIGMA + 1,) * 2, SIGMA),
        "median": lambda image: cv2.medianBlur(image, 2 * MEDIAN + 1),
        "tophat": lambda image: cv2.morphologyEx(image, cv2.MORPH_TOPHAT, square(TOPHAT)),
        "label": lambda mask: cv2.connectedComponents(mask.view("uint8"))[1],
    }


def with_cupy() -> dict[str, Filter]:
    def transferring(run: Filter) -> Filter:
        return lambda image: run(machine.module("cupy").asarray(image)).get()

    on_device = with_ndimage(import_module("cupyx.scipy.ndimage"))
    return {name: transferring(run) for name, run in on_device.items()}


def with_clesperanto() -> dict[str, Filter]:
    cle = machine.module("clesperanto")

    def transferring(name: str, **options: object) -> Filter:
        def run(image: Array) -> Any:
            samples = image.view("uint8") if image.dtype == bool else image
            return cle.pull(getattr(cle, name)(cle.push(samples), **options))

        return run

    return {
        "gaussian": transferring("gaussian_blur", sigma_x=SIGMA, sigma_y=SIGMA),
        "median": transferring("median", radius_x=MEDIAN, radius_y=MEDIAN, radius_z=0),
        "tophat": transferring("top_hat", radius_x=TOPHAT, radius_y=TOPHAT, radius_z=0),
        "label": transferring("connected_component_labeling", connectivity="box"),
    }


CPU_PEERS = {"scipy": lambda: with_ndimage(ndimage), "skimage": with_skimage, "opencv": with_opencv}
GPU_PEERS = {"cupy": with_cupy, "clesperanto": with_clesperanto}


def make_image(side: int, dtype: str) -> Array:
    """Texture with noise. A mask has round objects of about 20 pixels, over a sixth of its area."""
    if dtype == "bool":
        noise = np.random.default_rng(1).standard_normal((min(side, LARGE),) * 2, np.float32)
        blobs = ndimage.gaussian_filter(noise, 5, mode="wrap")
        return np.pad(blobs > blobs.std(), (0, side - len(blobs)), "wrap")
    if dtype == "uint8":
        return inputs.noisy(side, [1], 200, 8, dtype)
    return inputs.noisy(side, [1], 30000, 900, "uint16").astype(dtype)


def agree(name: str, ours: Array, theirs: Array) -> bool:
    """Peers differ at the borders, in how they round, and in how they number objects."""
    if name == "label":
        pairs = np.zeros(int(ours.max()) + 1, theirs.dtype)
        pairs[ours] = theirs
        return bool((pairs[ours] == theirs).all()) and len(np.unique(pairs)) == len(pairs)
    inner = np.s_[2 * TOPHAT : -2 * TOPHAT, 2 * TOPHAT : -2 * TOPHAT]
    error = np.abs(ours[inner].astype("float32") - theirs[inner]).max()
    return bool(error <= (2.5 + 1e-4 * ours.max() if name == "gaussian" else 0))


def race(name: str, image: Array, filters: dict[str, Filter], repeat: int) -> dict[str, float]:
    """Contenders take turns. A first call that is slow anyway counts, and any other only warms."""
    times: dict[str, list[float]] = {who: [] for who in filters}
    ours = filters["halotile"](image)
    for turn in range(repeat + 1):
        for who, run in filters.items():
            if sum(times[who]) > ENOUGH_SECONDS and (turn > 2 or not machine.on_gpu()):
                continue
            start = time.perf_counter()
            result = run(image)
            times[who].append(time.perf_counter() - start)
            if turn == 0 and not agree(name, ours, result):
                sys.exit(f"{name} of {image.shape} {image.dtype}: halotile and {who} disagree")
            del result
    return {who: min(each) for who, each in times.items()}


def milliseconds(seconds: float) -> str:
    return f"{tables.figure(seconds * 1000, 2 if seconds < 0.1 else 3)} ms"


def row_of(name: str, image: Array, times: dict[str, float]) -> tables.Row:
    ours = times.pop("halotile")
    row = {"filter": TITLES[name], "type": str(image.dtype), "side": f"{len(image):,}"}
    row["halotile"] = milliseconds(ours)
    for peer, theirs in times.items():
        least = TARGETS.get(peer, 0) if len(image) >= LARGE else 0
        row[machine.title(peer)] = tables.ratio(theirs / ours, least)
    return tables.progress(row)


def time_small_call(gaussian: Filter) -> float:
    image, times = make_image(256, "float32")[:64, :64].copy(), []
    for _ in range(500):
        start = time.perf_counter()
        gaussian(image)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def time_import() -> float:
    script = "import numpy, time; t = time.time(); import halotile; print(time.time() - t)"
    command = [sys.executable, "-c", script]
    return statistics.median(
        float(subprocess.check_output(command, env=ENVIRONMENT)) for _ in range(7)
    )


def use_package_of_source() -> None:
    """With the library that lies beside the command to be timed."""
    prefix = Path(shutil.which(HALOTILE) or HALOTILE).resolve().parents[1]
    folders = [str(HERE.parent / "python"), *filter(None, [os.environ.get("PYTHONPATH")])]
    os.environ["HALOTILE_PREFIX"] = ENVIRONMENT["HALOTILE_PREFIX"] = str(prefix)
    ENVIRONMENT["PYTHONPATH"] = os.pathsep.join(folders)
    sys.path.insert(0, folders[0])


def main() -> None:
    options = parse(make_parser(__doc__, size=8192, repeat=9))
    use_package_of_source()
    contenders = {"halotile": with_halotile()}
    # This also starts OpenCL, before any peer can point it at other drivers.
    small_call = time_small_call(contenders["halotile"]["gaussian"])
    peers = GPU_PEERS if machine.on_gpu() else CPU_PEERS
    contenders |= {peer: make() for peer, make in peers.items() if machine.has(peer)}
    sides = [side for side in (512, LARGE) if side < options.size] + [options.size]
    cases = [
        (name, "bool" if name == "label" else "uint16", side) for name in TITLES for side in sides
    ]
    if "opencv" in contenders:
        others = [
            (name, dtype) for name in TITLES if name != "label" for dtype in ("uint8", "float32")
        ]
        cases += [(name, dtype, side) for name, dtype in others for side in sides[1:]]
    rows = []
    for name, dtype, side in sorted(cases, key=lambda case: list(TITLES).index(case[0])):
        # The slow peers take much the same time for any type, so they run for one.
        chosen = contenders if dtype in ("uint16", "bool") else ("halotile", "opencv")
        image = make_image(side, dtype)
        times = race(name, image, {who: contenders[who][name] for who in chosen}, options.repeat)
        rows.append(row_of(name, image, times))
    note = f"A warm Gaussian of 64 x 64 takes {milliseconds(small_call)}, and `import halotile` "
    note += f"{milliseconds(time_import())} after NumPy's."
    tables.publish(options.page, machine.table_name("arrays"), rows, list(contenders)[1:], note)


if __name__ == "__main__":
    main()
