"""A typical use of each filter, and the same in OpenCV, libvips, SciPy or GDAL.

A peer's job is the nearest that it offers, which is often the easier one: OpenCV rounds to 16 bits
between steps, and libvips's percentiles are those of a coarse histogram.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import numpy as np
from scipy import ndimage

from peers import Output, load, save, vips_open, vips_save

Run = Callable[[str, str], None]
Peers = dict[str, Run]
SEPIA = [[0.39, 0.77, 0.19], [0.35, 0.69, 0.17], [0.27, 0.53, 0.13]]
SHARPEN = np.array([[-1, -1, -1], [-1, 16, -1], [-1, -1, -1]], "f4") / 8
CURVE = np.interp(np.arange(256), [0, 64, 255], [0, 128, 255]).astype("u1")
TWO = "input=source,source"


@dataclass
class Job:
    step: str
    input: str  # a name of inputs.py
    peers: Peers = field(default_factory=dict)
    shrink: int = 1  # divides the side, where a peer or the filter is slow
    pan: bool = False  # the input of that name is the step `pan`


def opencv(work: Callable[[Any, Any], Any]) -> Peers:
    return {
        "opencv": lambda source, out: save(Output(out), work(import_module("cv2"), load(source)))
    }


def scipy(work: Callable[[Any], Any]) -> Peers:
    return {"scipy": lambda source, out: save(Output(out), work(load(source)))}


def vips(work: Callable[[Any], Any], sequential: bool = True) -> Peers:
    def run(source: str, out: str) -> None:
        module = import_module("pyvips")
        module.cache_set_max(0)
        image = vips_open(module, source) if sequential else module.Image.new_from_file(source)
        vips_save(work(image), Output(out))

    return {"libvips": run}


def gdal(function: str, *args: str, **options: Any) -> Peers:
    def run(source: str, out: str) -> None:
        module = import_module("osgeo.gdal")
        module.UseExceptions()
        module.SetConfigOption("GDAL_NUM_THREADS", "ALL_CPUS")
        getattr(module, function)(out, source, *args, creationOptions=["TILED=YES"], **options)

    return {"gdal": run}


def gdal_fill(source: str, out: str) -> None:
    module = import_module("osgeo.gdal")
    file = module.Translate(out, source, creationOptions=["TILED=YES"])
    module.FillNodata(file.GetRasterBand(1), None, 20, 0, ["TEMP_FILE_DRIVER=MEM"])


def gdal_pansharpen(source: str, out: str) -> None:
    pan = source.replace("scene-", "pan-")
    arguments = ["", "-q", "-threads", "ALL_CPUS", "-co", "TILED=YES", "-of", "GTiff"]
    import_module("osgeo_utils.gdal_pansharpen").main([*arguments, pan, source, out])


def disk(radius: int) -> Any:
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    return (x * x + y * y <= radius * radius).astype("u1")


def morphology(name: str, operation: str, radius: int, shape: str = "square") -> Job:
    window = disk(radius) if shape == "disk" else np.ones((2 * radius + 1,) * 2, "u1")
    peer = opencv(lambda cv, a: cv.morphologyEx(a, getattr(cv, f"MORPH_{operation}"), window))
    return Job(f"{name} radius={radius} shape={shape}", "cells", peer)


def mean(radius: int) -> Job:
    side = 2 * radius + 1
    return Job(f"mean radius={radius}", "cells", opencv(lambda cv, a: cv.blur(a, (side, side))))


def terrain(name: str, mode: str) -> Job:
    return Job(name, "dem", gdal("DEMProcessing", mode, computeEdges=True))


def blur(cv: Any, image: Any, sigma: float) -> Any:
    return cv.GaussianBlur(image, (2 * int(4 * sigma + 0.5) + 1,) * 2, sigma)


def deviation(cv: Any, image: Any) -> Any:
    average = cv.boxFilter(image, cv.CV_32F, (11, 11))
    return cv.sqrt(cv.absdiff(cv.sqrBoxFilter(image, cv.CV_32F, (11, 11)), average * average))


def gradient(cv: Any, image: Any) -> Any:
    return cv.magnitude(cv.Sobel(image, cv.CV_32F, 1, 0), cv.Sobel(image, cv.CV_32F, 0, 1))


def rotation(cv: Any, image: Any) -> Any:
    side = len(image)
    return cv.warpAffine(image, cv.getRotationMatrix2D((side / 2, side / 2), 30, 1), (side, side))


def stretch(image: Any) -> Any:
    low, high = image.percent(2), image.percent(98)
    return image.linear(255 / (high - low), -255 * low / (high - low), uchar=True)


def sauvola(cv: Any, image: Any) -> Any:
    method = {"binarizationMethod": cv.ximgproc.BINARIZATION_SAUVOLA}
    return cv.ximgproc.niBlackThreshold(image, 255, cv.THRESH_BINARY, 31, 0.2, **method)


def otsu(cv: Any, image: Any) -> Any:
    return cv.threshold(image, 0, 255, cv.THRESH_OTSU)[1].astype("u1")


JOBS = [
    Job(
        "gaussian sigma=2",
        "cells",
        opencv(lambda cv, a: blur(cv, a, 2)) | vips(lambda v: v.gaussblur(2, min_ampl=0.001)),
    ),
    Job("gaussian sigma=50", "cells", opencv(lambda cv, a: blur(cv, a.astype("f4"), 50)), 2),
    mean(5),
    mean(100),
    Job("stddev radius=5", "cells", opencv(deviation)),
    Job("median radius=2", "cells", opencv(lambda cv, a: cv.medianBlur(a, 5))),
    Job("median radius=25", "gray", opencv(lambda cv, a: cv.medianBlur(a, 51)), 2),
    Job("median radius=25", "cells", vips(lambda v: v.median(51)), 16),
    Job("rank radius=3 percentile=25", "cells", vips(lambda v: v.rank(7, 7, 12)), 4),
    Job(
        "bilateral sigma=2 range=30",
        "gray",
        opencv(lambda cv, a: cv.bilateralFilter(a, 13, 30, 2)),
        2,
    ),
    Job(
        "guided radius=4 eps=400",
        "gray",
        opencv(lambda cv, a: cv.ximgproc.guidedFilter(a, a, 4, 400)),
    ),
    Job(
        "nlmeans patch=2 search=5 h=20",
        "gray",
        opencv(lambda cv, a: cv.fastNlMeansDenoising(a, None, 20, 5, 11)),
        3,
    ),
    Job("lee radius=3 looks=4", "cells"),
    Job("outliers radius=2 threshold=500", "cells"),
    Job(
        "convolve matrix=-1,-1,-1/-1,16,-1/-1,-1,-1 divisor=8",
        "photo",
        opencv(lambda cv, a: cv.filter2D(a, -1, SHARPEN))
        | vips(lambda v: v.conv(v.new_from_array(8 * SHARPEN, 8), precision="integer")),
    ),
    Job(
        "unsharp sigma=2",
        "cells",
        opencv(lambda cv, a: cv.addWeighted(a, 2, blur(cv, a, 2), -1, 0)),
    ),
    Job("sobel", "cells", opencv(gradient)),
    Job("log sigma=2", "cells", scipy(lambda a: ndimage.gaussian_laplace(a, 2, "f4")), 2),
    Job(
        "dog sigma=1 sigma2=3",
        "cells",
        opencv(lambda cv, a: blur(cv, a.astype("f4"), 1) - blur(cv, a.astype("f4"), 3)),
    ),
    Job("ridges sigma=2", "cells"),
    Job("deconvolve sigma=1.5 iterations=5", "cells"),
    morphology("erode", "ERODE", 5),
    morphology("erode", "ERODE", 100),
    morphology("dilate", "DILATE", 5, "disk"),
    morphology("open", "OPEN", 3),
    morphology("close", "CLOSE", 3),
    morphology("tophat", "TOPHAT", 15),
    morphology("blackhat", "BLACKHAT", 15),
    Job("majority radius=2", "gray", shrink=2),
    Job("maxima radius=5", "cells"),
    Job(
        "distance max=20",
        "mask",
        opencv(lambda cv, a: cv.distanceTransform(a, cv.DIST_L2, cv.DIST_MASK_PRECISE)),
    ),
    Job("expr expr=a[1]*2+a[2]", "photo", vips(lambda v: v[0] * 2 + v[1])),
    Job("linear gain=1.5 offset=-10", "photo", vips(lambda v: v.linear(1.5, -10, uchar=True))),
    Job("gamma gamma=2.2", "photo", vips(lambda v: v.gamma(exponent=2.2))),
    Job("invert", "photo", vips(lambda v: v.invert())),
    Job("curve points=0,0,64,128,255,255", "photo", opencv(lambda cv, a: cv.LUT(a, CURVE))),
    Job("reclassify ranges=0,100,1,100,200,2", "gray", opencv(lambda cv, a: cv.LUT(a, CURVE))),
    Job("cast type=float32", "cells", vips(lambda v: v.cast("float"))),
    Job(f"flatfield {TWO}", "cells"),
    Job("stretch", "cells", vips(stretch, sequential=False)),
    Job(
        "equalize",
        "gray",
        opencv(lambda cv, a: cv.equalizeHist(a)) | vips(lambda v: v.hist_equal(), sequential=False),
    ),
    Job(
        "clahe cell=250 clip=2",
        "gray",
        opencv(lambda cv, a: cv.createCLAHE(2, (len(a) // 250,) * 2).apply(a)),
    ),
    Job("threshold method=otsu", "cells", opencv(otsu)),
    Job("sauvola radius=15", "gray", opencv(sauvola)),
    Job("bands select=3,2,1", "photo", vips(lambda v: v[2].bandjoin([v[1], v[0]]))),
    Job(f"stack {TWO}", "cells", vips(lambda v: v.bandjoin(v))),
    Job(
        "gray",
        "photo",
        opencv(lambda cv, a: cv.cvtColor(a, cv.COLOR_RGB2GRAY))
        | vips(lambda v: v.colourspace("b-w")),
    ),
    Job(
        "mix matrix=" + "/".join(",".join(map(str, row)) for row in SEPIA),
        "photo",
        opencv(lambda cv, a: cv.transform(a, np.array(SEPIA)))
        | vips(lambda v: v.recomb(SEPIA).cast("uchar")),
    ),
    Job("colorspace to=lab", "photo", opencv(lambda cv, a: cv.cvtColor(a, cv.COLOR_RGB2Lab))),
    Job(
        "colormap name=viridis min=0 max=255",
        "gray",
        opencv(lambda cv, a: cv.applyColorMap(a, cv.COLORMAP_VIRIDIS))
        | vips(lambda v: v.falsecolour()),
    ),
    Job(f"blend mode=multiply {TWO}", "photo", vips(lambda v: v.composite2(v, "multiply")[:3])),
    Job("stains stains=hed", "photo", shrink=2),
    Job("ndi bands=1,2", "photo", vips(lambda v: (v[0] - v[1]) / (v[0] + v[1]))),
    Job("pansharpen input=source,pan", "scene", {"gdal": gdal_pansharpen}, 2, pan=True),
    Job(
        "crop margin=100",
        "photo",
        vips(lambda v: v.crop(100, 100, v.width - 200, v.height - 200)),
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
    Job("rotate degrees=30 kernel=linear expand=no", "photo", opencv(rotation)),
    Job("resize scale=0.5", "photo", vips(lambda v: v.resize(0.5, gap=0))),
    Job("resize scale=0.01", "photo", vips(lambda v: v.resize(0.01, gap=0))),
    terrain("hillshade", "hillshade"),
    terrain("slope", "slope"),
    terrain("aspect", "aspect"),
    terrain("tpi", "TPI"),
    terrain("tri", "TRI"),
    terrain("roughness", "roughness"),
    Job("skyview radius=10", "dem", shrink=2),
    Job("fillnodata radius=20", "holes", {"gdal": gdal_fill}, 2),
    Job("project method=max", "stack", scipy(lambda a: a.max(axis=0))),
]
