"""A typical use of each filter, the same in its peers, and how closely the outputs must agree.

A peer's job is the nearest that it offers, which is often the easier one: OpenCV rounds to 16 bits
between steps, libvips's percentiles are those of a coarse histogram, and NumPy's flow directions
leave flats undrained.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import ndimage

import filter_peers as peer
import filter_references as exact
import machine
import peers
from comparisons import Check
from filter_peers import Peers, blur, on_arrays, opencv, vips
from inputs import steepest_descent

SEPIA = [[0.39, 0.77, 0.19], [0.35, 0.69, 0.17], [0.27, 0.53, 0.13]]
SHARPEN = np.array(peers.SHARPEN, "f4") / 8
LEVELS = np.arange(256)
CURVE = np.interp(LEVELS, [0, 64, 255], [0, 128, 255]).round().astype("u1")
CLASSES = np.select([LEVELS < 100, LEVELS <= 200], [1, 2], LEVELS).astype("u1")
# The input has far less noise than radar, so with few looks `lee` would be a plain mean.
LOOKS = 2500
TWO = "input=source,source"


@dataclass
class Job:
    step: str
    input: str  # a name of inputs.py
    peers: Peers
    check: Check = field(default_factory=Check)
    shrink: int = 1  # divides the side, where a peer or the filter is slow
    second: str = ""  # another input, which the step knows by its name
    variant: str = "tiled"

    @property
    def filter(self) -> str:
        return self.step.split()[0]


def morphology(name: str, radius: int, shape: str = "square") -> Job:
    window = peer.disk(radius) if shape == "disk" else np.ones((2 * radius + 1,) * 2, "u1")
    own = opencv(lambda cv, a: cv.morphologyEx(a, getattr(cv, f"MORPH_{name.upper()}"), window))
    return Job(f"{name} radius={radius} shape={shape}", "cells", own)


def mean(radius: int) -> Job:
    own = opencv(lambda cv, a: cv.blur(a, (2 * radius + 1,) * 2, borderType=cv.BORDER_REFLECT))
    return Job(f"mean radius={radius}", "cells", own, Check(1))


def terrain(name: str, mode: str, tolerance: float, share: float = 0) -> Job:
    return Job(name, "dem", peer.gdaldem(mode), Check(tolerance, 1, share), shrink=2)


def flow(name: str, method: str, check: Check) -> Job:
    def work(pyflwdir: Any, directions: Any) -> Any:
        return getattr(pyflwdir.from_array(directions, "d8"), method)()

    return Job(name, "directions", on_arrays("pyflwdir", work), check, shrink=4)


def resize(scale: float, kernel: str, flag: str = "") -> Job:
    """`flag` names OpenCV's interpolation, if it has the kernel."""
    name = "lanczos3" if kernel == "lanczos" else kernel
    own = vips(lambda v: v.resize(scale, kernel=name, gap=0))
    if flag:
        own |= opencv(
            lambda cv, a: cv.resize(a, None, fx=scale, fy=scale, interpolation=getattr(cv, flag))
        )
    check = Check(0.51, 3, reference=lambda a: exact.resize(a, scale, kernel))
    return Job(f"resize scale={scale} kernel={kernel}", "photo", own, check)


SMOOTHING = [
    Job(
        "gaussian sigma=2",
        "cells",
        opencv(lambda cv, a: blur(cv, a, 2)) | vips(lambda v: v.gaussblur(2, min_ampl=0.001)),
        Check(0.6, 8, reference=lambda a: ndimage.gaussian_filter(a, 2)),
    ),
    Job(
        "gaussian sigma=50",
        "cells",
        opencv(lambda cv, a: blur(cv, a.astype("f4"), 50)),
        Check(0.6, 200),
        2,
    ),
    mean(5),
    mean(100),
    Job(
        "stddev radius=5",
        "cells",
        opencv(lambda cv, a: cv.sqrt(peer.moments(cv, a, 11)[1])),
        Check(0.1, 5, reference=lambda a: np.sqrt(exact.moments(a, 11)[1])),
        2,
    ),
    Job("median radius=2", "cells", opencv(lambda cv, a: cv.medianBlur(a, 5)), Check(0, 2)),
    Job("median radius=25", "gray", opencv(lambda cv, a: cv.medianBlur(a, 51)), Check(0, 25), 2),
    Job("median radius=25", "cells", vips(lambda v: v.median(51)), Check(0, 25), 20),
    Job("rank radius=3 percentile=25", "cells", vips(lambda v: v.rank(7, 7, 12)), Check(0, 3), 4),
    Job(
        "bilateral sigma=2 range=30",
        "gray",
        opencv(lambda cv, a: cv.bilateralFilter(a, 13, 30, 2)),
        Check(1, 6),
        2,
    ),
    Job(
        "guided radius=4 eps=400",
        "gray",
        opencv(lambda cv, a: cv.ximgproc.guidedFilter(a, a, 4, 400)),
        Check(1, 8),
        2,
    ),
    Job(
        "nlmeans patch=2 search=5 h=20",
        "gray",
        opencv(lambda cv, a: cv.fastNlMeansDenoising(a, None, 20, 5, 11)),
        Check(1, 7),
        4,
    ),
    Job(
        f"lee radius=3 looks={LOOKS}",
        "cells",
        opencv(lambda cv, a: peer.lee(cv, a, LOOKS)),
        Check(1, 3, reference=lambda a: exact.lee(a, LOOKS)),
        2,
    ),
    Job("outliers radius=2 threshold=500", "cells", opencv(peer.outliers), Check(0, 2)),
    Job(
        "majority radius=2",
        "classes",
        on_arrays("skimage", lambda sk, a: sk.filters.rank.majority(a, np.ones((5, 5), "u1"))),
        Check(0, 2),
        4,
    ),
    Job(
        "sauvola radius=15",
        "gray",
        opencv(peer.sauvola),
        Check(0, 15, 0.0001, reference=exact.sauvola),
        2,
    ),
]

DETAIL = [
    Job(
        "convolve matrix=-1,-1,-1/-1,16,-1/-1,-1,-1 divisor=8",
        "photo",
        opencv(lambda cv, a: cv.filter2D(a, -1, SHARPEN))
        | vips(lambda v: v.conv(v.new_from_array(peers.SHARPEN, 8), precision="integer")),
        Check(1, 1),
    ),
    Job(
        "unsharp sigma=2",
        "cells",
        opencv(lambda cv, a: cv.addWeighted(a, 2, blur(cv, a, 2), -1, 0)),
        Check(2, 8),
    ),
    Job("sobel", "cells", opencv(peer.gradient), Check(0.01, 1)),
    Job("log sigma=2", "cells", opencv(peer.laplacian), Check(0.01, 8), 2),
    Job(
        "dog sigma=1 sigma2=3",
        "cells",
        opencv(lambda cv, a: blur(cv, a.astype("f4"), 1) - blur(cv, a.astype("f4"), 3)),
        Check(0.05, 12),
        2,
    ),
    Job("ridges sigma=2", "cells", opencv(peer.ridges), Check(0.1, 24, reference=exact.ridges), 2),
    Job(
        "deconvolve sigma=1.5 iterations=5",
        "cells",
        opencv(peer.richardson_lucy),
        Check(0.1, 60),
        2,
    ),
    morphology("erode", 5),
    morphology("erode", 100),
    morphology("dilate", 5, "disk"),
    morphology("open", 3),
    morphology("close", 3),
    morphology("tophat", 15),
    Job("rollingball radius=50", "cells", opencv(peer.rolling_ball), Check(1, 100), 2),
    morphology("blackhat", 15),
    Job("maxima radius=5", "cells", opencv(peer.maxima)),
    Job(
        "distance max=20",
        "land",
        opencv(lambda cv, a: cv.min(peer.distance(cv, a), 20)),
        Check(1e-4),
    ),
]

TONE = [
    Job("expr expr=a[1]*2+a[2]", "photo", vips(lambda v: v[0] * 2 + v[1])),
    Job(
        "linear gain=1.5 offset=-10",
        "photo",
        vips(lambda v: v.linear(1.5, -10, uchar=True)),
        Check(1),
    ),
    Job("gamma gamma=2.2", "photo", vips(lambda v: v.gamma(exponent=1 / 2.2)), Check(1)),
    Job("invert", "photo", vips(lambda v: v.invert())),
    Job("curve points=0,0,64,128,255,255", "photo", opencv(lambda cv, a: cv.LUT(a, CURVE))),
    Job("reclassify ranges=0,100,1,100,200,2", "gray", opencv(lambda cv, a: cv.LUT(a, CLASSES))),
    Job("cast type=float32", "cells", vips(lambda v: v.cast("float"))),
    Job("flatfield input=source,flat", "cells", opencv(peer.flatfield), Check(0.02), second="flat"),
    Job("stretch", "cells", vips(peer.stretch, sequential=False), Check(2)),
    Job(
        "equalize",
        "gray",
        opencv(lambda cv, a: cv.equalizeHist(a)) | vips(lambda v: v.hist_equal(), sequential=False),
        Check(1),
    ),
    Job(
        "clahe cell=250 clip=2",
        "gray",
        opencv(lambda cv, a: cv.createCLAHE(2, (len(a) // 250,) * 2).apply(a)),
        Check(1),
    ),
    Job("threshold method=otsu", "cells", opencv(peer.otsu), Check(share=0.001)),
]

COLOUR = [
    Job("bands select=3,2,1", "photo", vips(lambda v: v[2].bandjoin([v[1], v[0]]))),
    Job(f"stack {TWO}", "cells", vips(lambda v: v.bandjoin(v))),
    Job(
        "gray",
        "photo",
        opencv(lambda cv, a: cv.cvtColor(a, cv.COLOR_RGB2GRAY)),
        Check(0.51, reference=lambda a: a @ [0.2125, 0.7154, 0.0721]),
    ),
    Job(
        "mix matrix=" + "/".join(",".join(map(str, row)) for row in SEPIA),
        "photo",
        opencv(lambda cv, a: cv.transform(a, np.array(SEPIA)))
        | vips(lambda v: v.recomb(SEPIA).cast("uchar")),
        Check(1),
    ),
    Job(
        "colorspace to=lab illuminant=d65",
        "photo",
        opencv(lambda cv, a: cv.cvtColor(a, cv.COLOR_RGB2Lab)),
        Check(1, share=0.001, reference=exact.lab),
    ),
    Job("colormap name=viridis min=0 max=255", "gray", opencv(peer.viridis), Check(8)),
    Job(
        f"blend mode=multiply {TWO}",
        "photo",
        opencv(lambda cv, a: cv.multiply(a, a, scale=1 / 255)),
        Check(1),
    ),
    Job("stains stains=hed", "photo", opencv(peer.stains), Check(1e-5), 2),
    Job("ndi bands=1,2", "photo", vips(lambda v: (v[0] - v[1]) / (v[0] + v[1])), Check(1e-6)),
    Job("pansharpen input=source,pan", "scene", {"gdal": peer.gdal_pansharpen}, Check(1), 2, "pan"),
]

GEOMETRY = [
    Job(
        "crop margin=100", "photo", vips(lambda v: v.crop(100, 100, v.width - 200, v.height - 200))
    ),
    Job(
        "pad margin=16",
        "photo",
        vips(lambda v: v.embed(16, 16, v.width + 32, v.height + 32, extend="mirror"), False),
    ),
    Job("flip", "photo", vips(lambda v: v.fliphor())),
    Job(
        "rotate degrees=90",
        "photo",
        opencv(lambda cv, a: cv.rotate(a, cv.ROTATE_90_COUNTERCLOCKWISE))
        | vips(lambda v: v.rot270(), sequential=False),
    ),
    Job(
        "rotate degrees=30 kernel=linear expand=no",
        "photo",
        opencv(peer.rotation),
        Check(1, share=0.005),
    ),
    # The two find angles that differ a little, which shows at the edges of letters.
    Job("straighten", "page", opencv(peer.straighten), Check(32, share=0.01), 2),
    # OpenCV has no Lanczos kernel of three lobes.
    resize(0.9, "lanczos"),
    resize(0.9, "linear", "INTER_LINEAR"),
    resize(0.5, "lanczos"),
    resize(0.01, "lanczos"),
    Job(
        "project method=max",
        "cells",
        on_arrays("numpy", lambda _, a: a.max(axis=0)),
        variant="stack",
    ),
    Job("reslice", "cells", on_arrays("numpy", lambda _, a: a.swapaxes(0, 1)), variant="stack"),
    Job("deskew angle=60", "cells", opencv(peer.deskew), Check(1), variant="stack"),
    Job("register kernel=nearest fill=0", "cells", opencv(peer.register), variant="series"),
    Job("bleach", "cells", on_arrays("numpy", peer.bleach), Check(0.02), variant="series"),
]

TERRAIN = [
    terrain("hillshade", "hillshade", 1),
    terrain("slope", "slope", 0.005),
    # The direction of nearly level ground is a matter of rounding.
    terrain("aspect", "aspect", 0.5, share=0.001),
    terrain("tpi", "TPI", 0.002),
    terrain("tri", "TRI", 0.001),
    terrain("roughness", "roughness", 0),
    Job("skyview radius=10", "dem", opencv(peer.skyview), Check(1e-4, 10), 4),
    Job(
        "fillnodata radius=20",
        "dem",
        peer.gdal_in_place(
            lambda gdal, a: gdal.FillNodata(a, None, 20, 0, ["TEMP_FILE_DRIVER=MEM"])
        ),
        Check(0.01, 1, 0.25, changed=True),
        2,
        variant="nodata",
    ),
]

WHOLE_IMAGE = [
    Job("label", "mask", opencv(lambda cv, a: cv.connectedComponents(a)[1]), Check(regions=True)),
    Job("distance", "mask", opencv(peer.distance), Check(1e-4)),
    Job("discard smaller=200", "mask", opencv(peer.discard)),
    Job("fillholes", "mask", opencv(peer.fill_holes)),
    Job("hysteresis low=480 high=2000", "nuclei", opencv(peer.hysteresis)),
    Job(
        "sieve size=30",
        "classes",
        peer.gdal_in_place(lambda gdal, a: gdal.SieveFilter(a, None, a, 30)),
        shrink=4,
    ),
    Job(
        "expand distance=5",
        "labels",
        on_arrays("skimage", lambda sk, a: sk.segmentation.expand_labels(a, 5)),
        Check(share=0.005),
        4,
    ),
    Job(
        "reconstruct input=lowered,source",
        "nuclei",
        on_arrays("skimage", lambda sk, a, b: sk.morphology.reconstruction(b, a).astype("u2")),
        shrink=4,
        second="lowered",
    ),
    Job(
        "watershed input=source,seeds",
        "dem",
        on_arrays("skimage", lambda sk, a, seeds: sk.segmentation.watershed(a, seeds)),
        Check(share=0.02),
        4,
        "seeds",
    ),
    Job("split", "mask", on_arrays("skimage", peer.split), Check(share=0.01, regions=True), 4),
    Job(
        "fillsinks",
        "pits",
        {"topo": lambda paths, out: peers.topo_sinks(machine.module("topo"), paths[0], out)},
        shrink=4,
    ),
    Job(
        "flowdir",
        "dem",
        on_arrays("numpy", lambda _, a: steepest_descent(a)),
        Check(0, 1, 0.001),
        2,
    ),
    flow("flowacc", "upstream_area", Check()),
    flow("basins", "basins", Check(regions=True)),
]

JOBS = [*SMOOTHING, *DETAIL, *TONE, *COLOUR, *GEOMETRY, *TERRAIN, *WHOLE_IMAGE]
