"""peers.py PEER JOB IN.tif OUT.tif LEVEL: runs a job as that peer's users would, on all cores, and
prints the seconds that it took. LEVEL is that of the output's deflate, or 0 for no compression.
Only GDAL heeds nodata; the others have the easier task of ignoring it."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import machine
from processes import CORES, clock


@dataclass
class Output:
    path: str
    level: int = 0


# A job takes its peer's module, an input and an output.
Job = Callable[[Any, str, Output], None]

# Imported before the clock starts.
COMPANIONS = {
    "opencv": ["tifffile"],
    "topo": ["tifffile"],
    "cupy": ["tifffile", "cupyx.scipy.ndimage"],
}
SHARPEN = [[-1, -1, -1], [-1, 16, -1], [-1, -1, -1]]
# libvips cuts a Gaussian at an amplitude. This is just under the one at three sigmas.
THREE_SIGMAS = 0.011


def vips_open(vips: Any, path: str) -> Any:
    return vips.Image.new_from_file(path, access="sequential")


def vips_save(image: Any, output: Output) -> None:
    predictor = "float" if image.format == "float" else "horizontal"
    packing = {"compression": "deflate", "level": output.level, "predictor": predictor}
    options = packing if output.level else {}
    image.tiffsave(output.path, tile=True, tile_width=256, tile_height=256, **options)


def vips_sharpen(vips: Any, source: str, output: Output) -> None:
    image = vips_open(vips, source)
    image = image.crop(100, 100, image.width - 200, image.height - 200)
    image = image.reduce(1 / 0.9, 1 / 0.9, kernel="linear")
    vips_save(image.conv(vips.Image.new_from_array(SHARPEN, scale=8), precision="integer"), output)


def vips_blur(vips: Any, source: str, output: Output) -> None:
    vips_save(vips_open(vips, source).gaussblur(4, min_ampl=THREE_SIGMAS), output)


def vips_packed(vips: Any, source: str, output: Output) -> None:
    vips_save(vips_open(vips, source).gaussblur(2, min_ampl=THREE_SIGMAS), output)


def vips_ndvi(vips: Any, source: str, output: Output) -> None:
    image = vips_open(vips, source)
    index = (image[3] - image[2]) / (image[3] + image[2])
    vips_save(index, output)


def load(path: str) -> Any:
    return import_module("tifffile").imread(path, maxworkers=CORES)


def save(output: Output, image: Any) -> None:
    packing = {"compression": "zlib", "compressionargs": {"level": output.level}, "predictor": True}
    options = packing if output.level else {}
    write = import_module("tifffile").imwrite
    # Tiles would be mostly padding in planes that are thin, as those of a reslice are.
    is_thin = image.ndim == 3 and image.shape[1] < 256 <= image.shape[2]
    write(output.path, image, tile=None if is_thin else (256, 256), maxworkers=CORES, **options)


def gdal_options(gdal: Any, output: Output) -> list[str]:
    """Has GDAL use all cores, and returns the creation options for an output of integers."""
    gdal.UseExceptions()
    gdal.SetConfigOption("GDAL_NUM_THREADS", "ALL_CPUS")
    packing = ["COMPRESS=DEFLATE", f"ZLEVEL={output.level}", "PREDICTOR=2"]
    return ["TILED=YES", *(packing if output.level else [])]


def opencv_sharpen(cv2: Any, source: str, output: Output) -> None:
    image = cv2.resize(load(source)[100:-100, 100:-100], None, fx=0.9, fy=0.9)
    save(output, cv2.filter2D(image, -1, import_module("numpy").array(SHARPEN, "f4") / 8))


def opencv_blur(cv2: Any, source: str, output: Output) -> None:
    save(output, cv2.GaussianBlur(load(source), (25, 25), 4, borderType=cv2.BORDER_REFLECT))


def opencv_packed(cv2: Any, source: str, output: Output) -> None:
    save(output, cv2.GaussianBlur(load(source), (13, 13), 2, borderType=cv2.BORDER_REFLECT))


def opencv_cells(cv2: Any, source: str, output: Output) -> None:
    image = cv2.medianBlur(load(source), 5)
    image = cv2.GaussianBlur(image, (13, 13), 2, borderType=cv2.BORDER_REFLECT)
    square = cv2.getStructuringElement(cv2.MORPH_RECT, (31, 31))
    save(output, cv2.morphologyEx(image, cv2.MORPH_TOPHAT, square))


def opencv_denoise(cv2: Any, source: str, output: Output) -> None:
    # It has no bilateral filter for 16 bits.
    image = cv2.bilateralFilter(load(source).astype("f4"), 13, 900, 2, None, cv2.BORDER_REFLECT)
    save(output, image.round().astype("u2"))


def opencv_ndvi(cv2: Any, source: str, output: Output) -> None:
    image = load(source)
    red, infrared = (cv2.extractChannel(image, band).astype("f4") for band in (2, 3))
    index = cv2.divide(cv2.subtract(infrared, red), cv2.add(infrared, red))
    save(output, index)


def opencv_label(cv2: Any, source: str, output: Output) -> None:
    save(output, cv2.connectedComponents(load(source), connectivity=8)[1])


def opencv_distance(cv2: Any, source: str, output: Output) -> None:
    save(output, cv2.distanceTransform(load(source), cv2.DIST_L2, cv2.DIST_MASK_PRECISE))


def opencv_count(cv2: Any, source: str, output: Output) -> None:
    """Sizes, boxes, centroids and sums, which is fewer columns than halotile writes."""
    numpy, image = import_module("numpy"), load(source)
    mask = cv2.compare(cv2.GaussianBlur(image, (13, 13), 2), 1400, cv2.CMP_GT)
    _, labels, boxes, centres = cv2.connectedComponentsWithStats(mask)
    sums = numpy.bincount(labels.ravel(), image.ravel())
    numpy.savetxt(output.path, numpy.column_stack([boxes, centres, sums])[1:], "%.10g", ",")


def topo_sinks(topotoolbox: Any, source: str, output: Output) -> None:
    grid = topotoolbox.GridObject()
    grid.z = load(source)
    save(output, grid.fillsinks().z)


def gdal_hillshade(gdal: Any, source: str, output: Output) -> None:
    options = gdal_options(gdal, output)
    gdal.DEMProcessing(output.path, source, "hillshade", computeEdges=True, creationOptions=options)


def cupy_label(cupy: Any, source: str, output: Output) -> None:
    ndimage = import_module("cupyx.scipy.ndimage")
    save(output, ndimage.label(cupy.asarray(load(source)), cupy.ones((3, 3)))[0].get())


def cupy_distance(cupy: Any, source: str, output: Output) -> None:
    ndimage = import_module("cupyx.scipy.ndimage")
    mask = cupy.asarray(load(source))
    save(output, ndimage.distance_transform_edt(mask, float64_distances=False).get())


def cupy_blur(cupy: Any, source: str, output: Output) -> None:
    ndimage = import_module("cupyx.scipy.ndimage")
    image = ndimage.gaussian_filter(cupy.asarray(load(source)), (4, 4, 0), output="f4", truncate=3)
    save(output, cupy.rint(image).astype("u1").get())


def cupy_cells(cupy: Any, source: str, output: Output) -> None:
    ndimage = import_module("cupyx.scipy.ndimage")
    image = ndimage.median_filter(cupy.asarray(load(source)), 5)
    image = ndimage.gaussian_filter(image, 2, output="f4", truncate=3)
    save(output, cupy.rint(ndimage.white_tophat(image, 31)).astype("u2").get())


# libvips does not run cells: it has no gray morphology, and its rank filters are far slower.
PEERS: dict[tuple[str, str], Job] = {
    ("libvips", "sharpen"): vips_sharpen,
    ("libvips", "blur"): vips_blur,
    ("libvips", "packed"): vips_packed,
    ("libvips", "ndvi"): vips_ndvi,
    ("opencv", "sharpen"): opencv_sharpen,
    ("opencv", "blur"): opencv_blur,
    ("opencv", "packed"): opencv_packed,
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


def main(peer: str, job: str, source: str, output: str, level: str) -> None:
    module = machine.module(peer)
    for name in COMPANIONS.get(peer, []):
        import_module(name)
    print(clock(lambda: PEERS[peer, job](module, source, Output(output, int(level)))).seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
