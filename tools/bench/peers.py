"""peers.py PEER JOB IN.tif OUT.tif: runs a job as that peer's users would, on all cores, and prints
the seconds that it took. Only GDAL heeds nodata; the others have the easier task of ignoring it."""

import os
import sys
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

# A job takes its peer's module, an input and an output.
Job = Callable[[Any, str, str], None]

MODULES = {
    "libvips": "pyvips",
    "opencv": "cv2",
    "gdal": "osgeo",
    "cupy": "cupy",
    "topo": "topotoolbox",
}
# Imported before the clock starts.
COMPANIONS = {
    "opencv": ["tifffile"],
    "gdal": ["osgeo.gdal"],
    "topo": ["tifffile"],
    "cupy": ["tifffile", "cupyx.scipy.ndimage"],
}
CORES = len(os.sched_getaffinity(0))
SHARPEN = [[-1, -1, -1], [-1, 16, -1], [-1, -1, -1]]
# libvips cuts a Gaussian at an amplitude. This is just under the one at three sigmas.
THREE_SIGMAS = 0.011


def vips_open(vips: Any, path: str) -> Any:
    return vips.Image.new_from_file(path, access="sequential")


def vips_save(image: Any, path: str, **options: Any) -> None:
    image.tiffsave(path, tile=True, tile_width=256, tile_height=256, **options)


def vips_sharpen(vips: Any, source: str, output: str) -> None:
    image = vips_open(vips, source)
    image = image.crop(100, 100, image.width - 200, image.height - 200)
    image = image.reduce(1 / 0.9, 1 / 0.9, kernel="linear")
    vips_save(image.conv(vips.Image.new_from_array(SHARPEN, scale=8), precision="integer"), output)


def vips_blur(vips: Any, source: str, output: str) -> None:
    vips_save(vips_open(vips, source).gaussblur(4, min_ampl=THREE_SIGMAS), output)


def vips_cells(vips: Any, source: str, output: str) -> None:
    image = vips.Image.new_from_file(source).median(5).gaussblur(2, min_ampl=THREE_SIGMAS)
    # Its morphology is binary only, so a gray opening is made of rank filters, an axis at a time.
    eroded = image.rank(31, 1, 0).rank(1, 31, 0)
    vips_save((image - eroded.rank(31, 1, 30).rank(1, 31, 30)).cast("ushort"), output)


def vips_ndvi(vips: Any, source: str, output: str) -> None:
    image = vips_open(vips, source)
    index = (image[3] - image[2]) / (image[3] + image[2])
    vips_save(index, output, compression="deflate", level=6, predictor="float")


def load(path: str) -> Any:
    return import_module("tifffile").imread(path, maxworkers=CORES)


def save(path: str, image: Any, **options: Any) -> None:
    import_module("tifffile").imwrite(path, image, tile=(256, 256), maxworkers=CORES, **options)


def opencv_sharpen(cv2: Any, source: str, output: str) -> None:
    image = cv2.resize(load(source)[100:-100, 100:-100], None, fx=0.9, fy=0.9)
    save(output, cv2.filter2D(image, -1, import_module("numpy").array(SHARPEN, "f4") / 8))


def opencv_blur(cv2: Any, source: str, output: str) -> None:
    save(output, cv2.GaussianBlur(load(source), (25, 25), 4, borderType=cv2.BORDER_REFLECT))


def opencv_cells(cv2: Any, source: str, output: str) -> None:
    image = cv2.medianBlur(load(source), 5)
    image = cv2.GaussianBlur(image, (13, 13), 2, borderType=cv2.BORDER_REFLECT)
    square = cv2.getStructuringElement(cv2.MORPH_RECT, (31, 31))
    save(output, cv2.morphologyEx(image, cv2.MORPH_TOPHAT, square))


def opencv_denoise(cv2: Any, source: str, output: str) -> None:
    # It has no bilateral filter for 16 bits.
    image = cv2.bilateralFilter(load(source).astype("f4"), 13, 900, 2, None, cv2.BORDER_REFLECT)
    save(output, image.round().astype("u2"))


def opencv_ndvi(cv2: Any, source: str, output: str) -> None:
    image = load(source)
    red, infrared = (cv2.extractChannel(image, band).astype("f4") for band in (2, 3))
    index = cv2.divide(cv2.subtract(infrared, red), cv2.add(infrared, red))
    save(output, index, compression="zlib", compressionargs={"level": 6}, predictor=3)


def opencv_label(cv2: Any, source: str, output: str) -> None:
    save(output, cv2.connectedComponents(load(source), connectivity=8)[1])


def opencv_distance(cv2: Any, source: str, output: str) -> None:
    save(output, cv2.distanceTransform(load(source), cv2.DIST_L2, cv2.DIST_MASK_PRECISE))


def opencv_count(cv2: Any, source: str, output: str) -> None:
    """Sizes, boxes, centroids and sums, which is fewer columns than halotile writes."""
    numpy, image = import_module("numpy"), load(source)
    mask = cv2.compare(cv2.GaussianBlur(image, (13, 13), 2), 1400, cv2.CMP_GT)
    _, labels, boxes, centres = cv2.connectedComponentsWithStats(mask)
    sums = numpy.bincount(labels.ravel(), image.ravel())
    numpy.savetxt(output, numpy.column_stack([boxes, centres, sums])[1:], "%.10g", ",")


def topo_sinks(topotoolbox: Any, source: str, output: str) -> None:
    grid = topotoolbox.GridObject()
    grid.z = load(source)
    save(output, grid.fillsinks().z)


def gdal_hillshade(osgeo: Any, source: str, output: str) -> None:
    osgeo.gdal.UseExceptions()
    osgeo.gdal.SetConfigOption("GDAL_NUM_THREADS", "ALL_CPUS")
    osgeo.gdal.DEMProcessing(
        output, source, "hillshade", computeEdges=True, creationOptions=["TILED=YES"]
    )


def cupy_label(cupy: Any, source: str, output: str) -> None:
    ndimage = import_module("cupyx.scipy.ndimage")
    save(output, ndimage.label(cupy.asarray(load(source)), cupy.ones((3, 3)))[0].get())


def cupy_distance(cupy: Any, source: str, output: str) -> None:
    ndimage = import_module("cupyx.scipy.ndimage")
    mask = cupy.asarray(load(source))
    save(output, ndimage.distance_transform_edt(mask, float64_distances=False).get())


def cupy_blur(cupy: Any, source: str, output: str) -> None:
    ndimage = import_module("cupyx.scipy.ndimage")
    image = ndimage.gaussian_filter(cupy.asarray(load(source)), (4, 4, 0), output="f4", truncate=3)
    save(output, cupy.rint(image).astype("u1").get())


def cupy_cells(cupy: Any, source: str, output: str) -> None:
    ndimage = import_module("cupyx.scipy.ndimage")
    image = ndimage.median_filter(cupy.asarray(load(source)), 5)
    image = ndimage.gaussian_filter(image, 2, output="f4", truncate=3)
    save(output, cupy.rint(ndimage.white_tophat(image, 31)).astype("u2").get())


PEERS: dict[tuple[str, str], Job] = {
    ("libvips", "sharpen"): vips_sharpen,
    ("libvips", "blur"): vips_blur,
    ("libvips", "cells"): vips_cells,
    ("libvips", "ndvi"): vips_ndvi,
    ("opencv", "sharpen"): opencv_sharpen,
    ("opencv", "blur"): opencv_blur,
    ("opencv", "cells"): opencv_cells,
    ("opencv", "denoise"): opencv_denoise,
    ("opencv", "ndvi"): opencv_ndvi,
    ("opencv", "label"): opencv_label,
    ("opencv", "distance"): opencv_distance,
    ("opencv", "count"): opencv_count,
    ("topo", "sinks"): topo_sinks,
    ("cupy", "label"): cupy_label,
    ("cupy", "distance"): cupy_distance,
    ("gdal", "hillshade"): gdal_hillshade,
    ("cupy", "blur"): cupy_blur,
    ("cupy", "cells"): cupy_cells,
}


def main(peer: str, job: str, source: str, output: str) -> None:
    module = import_module(MODULES[peer])
    for name in COMPANIONS.get(peer, []):
        import_module(name)
    start = time.perf_counter()
    PEERS[peer, job](module, source, output)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
