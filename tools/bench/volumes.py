"""Times deconvolution and a running percentile from file to file, and checks each result.

    python3 tools/bench/volumes.py [options]

On a CPU the peers are scikit-image and SciPy. On a GPU they are two programs in CuPy: one calls
fftconvolve as scikit-image does, and one keeps the spectrum of the PSF. Peers work in float32, and
are timed without their start and their imports.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from scipy import fft, ndimage

import machine
import tables
from arguments import make_parser, parse
from processes import halotile, peer_script, race, steps

PSF_SHAPE = (15, 31, 31)
TOLERANCE = 1e-4  # of the result's largest value, for each ten iterations
PERCENTILE = 10

# A peer takes an image, the PSF and a number: of iterations, or a radius.
Peer = Callable[[Any, Any, int], Any]


def by_skimage() -> Peer:
    deconvolve = machine.module("skimage").restoration.richardson_lucy
    return lambda image, psf, count: deconvolve(image.astype("f4"), psf, count, clip=False)


def by_scipy() -> Peer:
    """SciPy's running percentile is fast only on an array of one dimension."""
    return lambda image, _, radius: np.apply_along_axis(
        ndimage.percentile_filter, 0, image, PERCENTILE, 2 * radius + 1
    )


def by_cupy(keeps_spectra: bool) -> Peer:
    import cupy
    from cupyx.scipy import signal

    def blur_by(psf: Any, shape: tuple[int, ...]) -> Callable[[Any], Any]:
        if not keeps_spectra:
            return lambda image: signal.fftconvolve(image, psf, "same")
        halves = [side // 2 for side in psf.shape]
        padded = [fft.next_fast_len(n + half, True) for n, half in zip(shape, halves, strict=True)]
        inside = tuple(slice(half, half + n) for n, half in zip(shape, halves, strict=True))
        spectrum = cupy.fft.rfftn(psf, padded)
        return lambda image: cupy.fft.irfftn(cupy.fft.rfftn(image, padded) * spectrum, padded)[
            inside
        ]

    def deconvolve(image: Any, psf: Any, count: int) -> Any:
        image, psf = cupy.asarray(image).astype("f4"), cupy.asarray(psf)
        forward, backward = blur_by(psf, image.shape), blur_by(cupy.flip(psf), image.shape)
        estimate = cupy.ones_like(image)
        for _ in range(count):
            estimate *= backward(image / (forward(estimate) + 1e-12))
        return estimate.get()

    cupy.zeros(1).get()
    return deconvolve


PEERS: dict[str, Callable[[], Peer]] = {
    "scikit-image": by_skimage,
    "SciPy": by_scipy,
    "CuPy": partial(by_cupy, False),
    "CuPy, spectra kept": partial(by_cupy, True),
}


def run_peer(name: str, number: str, source: str, psf: str, output: str) -> None:
    peer = PEERS[name]()
    start = time.perf_counter()
    result = peer(tifffile.imread(source), tifffile.imread(psf), int(number))
    tifffile.imwrite(output, result, photometric="minisblack")
    print(time.perf_counter() - start)


def write_inputs(folder: Path, shape: tuple[int, int, int], axes: str) -> tuple[Path, Path]:
    """Blobs with a camera's noise, and a PSF that is two cones, so that it is not separable."""
    random = np.random.default_rng(0)
    y, x = np.ogrid[: shape[1], : shape[2]]
    blobs = (np.sin(y / 23) * np.sin(x / 19)).astype("f4")
    planes = (
        300 + 3000 * np.maximum(np.cos(z / 9) * blobs, 0) ** 4 + 40 * random.random(shape[1:], "f4")
        for z in range(shape[0])
    )
    source, psf = folder / "in.tif", folder / "psf.tif"
    image = np.stack([plane.astype("u2") for plane in planes])
    tifffile.imwrite(source, image, metadata={"axes": axes})
    z, y, x = np.ogrid[tuple(slice(-(side // 2), side // 2 + 1) for side in PSF_SHAPE)]
    spread = 4 + z**2
    weights = np.exp(-(x**2 + y**2) / spread - z**2 / 30) / spread
    tifffile.imwrite(psf, (weights / weights.sum()).astype("f4"), metadata={"axes": "ZYX"})
    return source, psf


def measure(
    options: argparse.Namespace,
    shape: tuple[int, int, int],
    peers: list[str],
    iterations: int = 0,
    radius: int = 0,
    memory: str = "",
) -> tables.Row:
    if options.quick:
        shape = (shape[0] // 8, shape[1] // 4, shape[2] // 4)
        radius //= 8
    with tempfile.TemporaryDirectory(dir=options.folder) as name:
        folder = Path(name)
        source, psf = write_inputs(folder, shape, "TYX" if radius else "ZYX")
        step = f"deconvolve psf={psf} iterations={iterations} border=constant"
        title = f"{iterations} iterations"
        if radius:
            step = f"rank radius_t={radius} percentile={PERCENTILE}"
            title = f"percentile of {2 * radius + 1:,} frames"
        ours, theirs = folder / "ours.tif", folder / "theirs.tif"
        limit = ["--memory", memory] if memory else []
        own = partial(halotile, ours, *steps(step), source, *limit)
        script = partial(peer_script, theirs, "volumes.py", "--peer")
        files = (iterations or radius, source, psf, theirs)
        contenders = {peer: partial(script, peer, *files) for peer in peers}
        own()
        best = race({"halotile": own, **contenders}, options.repeat)
        result, expected = tifffile.imread(ours), tifffile.imread(theirs)
        error = np.abs(result - expected).max() / expected.max()
        if not error <= TOLERANCE * iterations / 10:
            sys.exit(f"{title}: the result differs from that of {peers[-1]} by {error:.2g}")
    timing = best.pop("halotile")
    return tables.progress(
        {
            "job": title + (f", in `--memory {memory}`" if memory else ""),
            "size": tables.dimensions(*shape[::-1]),
            "time": tables.seconds(timing.seconds),
            "resident": tables.resident(timing),
            **{peer: tables.seconds(best[peer].seconds) if peer in best else "" for peer in PEERS},
            "ratio": tables.ratio(min(best.values()).seconds / timing.seconds, least=2),
        }
    )


def main() -> None:
    parser = make_parser(__doc__, repeat=2)
    parser.add_argument("--peer", nargs=5, help=argparse.SUPPRESS)
    options = parse(parser)
    if options.peer:
        run_peer(*options.peer)
        return
    job = partial(measure, options)
    if machine.on_gpu():
        both = ["CuPy", "CuPy, spectra kept"]
        rows = [job((256, 1024, 1024), both, iterations=count) for count in (10, 40)]
        tables.publish(options.page, machine.table_name("volumes"), rows, ["cupy"])
        return
    skimage = ["scikit-image"]
    rows = [
        *(job((32, 256, 256), skimage, iterations=count) for count in (10, 40)),
        job((512, 64, 64), skimage, iterations=10),
        job((128, 512, 512), skimage, iterations=2, memory="16M"),
        *(job((10000, 64, 64), ["SciPy"], radius=radius) for radius in (50, 2500)),
    ]
    tables.publish(options.page, machine.table_name("volumes"), rows, ["skimage", "scipy"])


if __name__ == "__main__":
    main()
