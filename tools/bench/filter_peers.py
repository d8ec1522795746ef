"""What the users of each peer would write to get the result of one of halotile's filters.

A function that takes `cv` is given OpenCV and the inputs' samples. Where a peer has no such filter,
it is put together from those that the peer has.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
from scipy import ndimage

import machine
from peers import Output, gdal_options, load, save, vips_open, vips_save

# A run takes the paths of the inputs, and an output.
Run = Callable[[list[str], Output], None]
Peers = dict[str, Run]


def on_arrays(peer: str, work: Callable[..., Any]) -> Peers:
    """`work` takes the peer's module and the samples of each input."""
    return {peer: lambda paths, out: save(out, work(machine.module(peer), *map(load, paths)))}


def opencv(work: Callable[..., Any]) -> Peers:
    return on_arrays("opencv", work)


def vips(work: Callable[..., Any], sequential: bool = True) -> Peers:
    def run(paths: list[str], out: Output) -> None:
        module = machine.module("libvips")
        module.cache_set_max(0)
        images = (
            vips_open(module, path) if sequential else module.Image.new_from_file(path)
            for path in paths
        )
        vips_save(work(*images), out)

    return {"libvips": run}


def gdaldem(mode: str) -> Peers:
    def run(paths: list[str], out: Output) -> None:
        gdal = machine.module("gdal")
        options = gdal_options(gdal, out)
        gdal.DEMProcessing(out.path, paths[0], mode, computeEdges=True, creationOptions=options)

    return {"gdal": run}


def gdal_in_place(work: Callable[[Any, Any], object]) -> Peers:
    """`work` takes GDAL and the band of a copy of the input."""

    def run(paths: list[str], out: Output) -> None:
        gdal = machine.module("gdal")
        file = gdal.Translate(out.path, paths[0], creationOptions=gdal_options(gdal, out))
        work(gdal, file.GetRasterBand(1))

    return {"gdal": run}


def gdal_pansharpen(paths: list[str], out: Output) -> None:
    arguments = ["", "-q", "-threads", "ALL_CPUS", "-co", "TILED=YES", "-of", "GTiff"]
    import_module("osgeo_utils.gdal_pansharpen").main([*arguments, *paths[::-1], out.path])


def disk(radius: int) -> Any:
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    return (x * x + y * y <= radius * radius).astype("u1")


def blur(cv: Any, image: Any, sigma: float) -> Any:
    return cv.GaussianBlur(image, (2 * int(4 * sigma + 0.5) + 1,) * 2, sigma)


def moments(cv: Any, image: Any, side: int) -> tuple[Any, Any]:
    """The mean and the variance of each window."""
    mean = cv.boxFilter(image, cv.CV_32F, (side, side))
    squares = cv.sqrBoxFilter(image, cv.CV_32F, (side, side))
    return mean, cv.absdiff(squares, cv.multiply(mean, mean))


def lee(cv: Any, image: Any, looks: float) -> Any:
    mean, variance = moments(cv, image, 7)
    weight = cv.max(1 - cv.divide(cv.multiply(mean, mean), variance, scale=1 / looks), 0)
    detail = cv.multiply(weight, cv.subtract(image, mean, dtype=cv.CV_32F))
    return cv.add(mean, detail, dtype=cv.CV_16U)


def outliers(cv: Any, image: Any) -> Any:
    median = cv.medianBlur(image, 5)
    return cv.copyTo(median, cv.compare(cv.absdiff(image, median), 500, cv.CMP_GT), image)


def gradient(cv: Any, image: Any) -> Any:
    return cv.magnitude(cv.Sobel(image, cv.CV_32F, 1, 0), cv.Sobel(image, cv.CV_32F, 0, 1))


def derivative(cv: Any, image: Any, sigma: float, orders: tuple[int, int]) -> Any:
    """A Gaussian derivative of these orders along x and y."""
    impulse = np.zeros(2 * int(4 * sigma + 0.5) + 1)
    impulse[len(impulse) // 2] = 1
    taps = (ndimage.gaussian_filter1d(impulse, sigma, order=n, mode="constant") for n in orders)
    return cv.sepFilter2D(image, cv.CV_32F, *(each[::-1].copy() for each in taps))


def laplacian(cv: Any, image: Any) -> Any:
    return cv.add(derivative(cv, image, 2, (2, 0)), derivative(cv, image, 2, (0, 2)))


def ridges(cv: Any, image: Any) -> Any:
    xx, xy, yy = (derivative(cv, image, 2, orders) for orders in [(2, 0), (1, 1), (0, 2)])
    spread = cv.magnitude(cv.addWeighted(xx, 0.5, yy, -0.5, 0), xy)
    return cv.max(cv.addWeighted(spread, 4, cv.add(xx, yy), -2, 0), 0)


def richardson_lucy(cv: Any, image: Any) -> Any:
    image = image.astype("f4")
    estimate = blur(cv, image, 1.5)  # This is what the first iteration makes of a flat image.
    for _ in range(4):
        estimate = cv.multiply(estimate, blur(cv, cv.divide(image, blur(cv, estimate, 1.5)), 1.5))
    return estimate


def maxima(cv: Any, image: Any) -> Any:
    return cv.compare(image, cv.dilate(image, np.ones((11, 11), "u1")), cv.CMP_EQ)


def flatfield(cv: Any, image: Any, flat: Any) -> Any:
    return cv.divide(image, flat, scale=cv.mean(flat)[0], dtype=cv.CV_32F)


def stains(cv: Any, image: Any) -> Any:
    density = (np.log(np.maximum(np.arange(256) / 255, 1e-6)) / np.log(1e-6)).astype("f4")
    vectors = np.array([[0.65, 0.70, 0.29], [0.07, 0.99, 0.11], [0.27, 0.57, 0.78]])
    amounts = cv.transform(cv.LUT(image, density), np.linalg.inv(vectors).T.copy())
    return np.maximum(amounts, 0, out=amounts)


def skyview(cv: Any, heights: Any) -> Any:
    """Shifted copies of the terrain, as in the Relief Visualization Toolbox. Pixels are 10 m."""
    padded, side = cv.copyMakeBorder(heights, *[10] * 4, cv.BORDER_REFLECT), len(heights)
    total, slope = np.zeros_like(heights), np.empty_like(heights)
    for angle in np.arange(16) * np.pi / 8:
        horizon = np.zeros_like(heights)
        for dx, dy in {(round(r * np.cos(angle)), round(r * np.sin(angle))) for r in range(1, 11)}:
            other, scale = padded[10 + dy :, 10 + dx :][:side, :side], 0.1 / np.hypot(dx, dy)
            cv.max(horizon, cv.addWeighted(other, scale, heights, -scale, 0, slope), horizon)
        total += cv.divide(horizon, cv.sqrt(cv.multiply(horizon, horizon) + 1))
    return 1 - total / 16


def rotation(cv: Any, image: Any) -> Any:
    side, centre = len(image), (len(image) - 1) / 2
    return cv.warpAffine(image, cv.getRotationMatrix2D((centre, centre), 30, 1), (side, side))


def rolling_ball(cv: Any, image: Any) -> Any:
    """ImageJ's method for a radius of 50. scikit-image's is another, and a hundred times slower."""
    y, x = np.ogrid[-9:10, -9:10]
    ball = np.sqrt(np.maximum(12.5**2 - x**2 - y**2, 0))
    lowest = cv.erode(cv.boxFilter(image, cv.CV_32F, (3, 3)), np.ones((4, 4), "u1"), anchor=(0, 0))
    small = ndimage.grey_opening(lowest[::4, ::4], structure=ball)
    return cv.subtract(image, cv.resize(small, image.shape[::-1]), dtype=cv.CV_16U)


def straighten(cv: Any, page: Any) -> Any:
    """The turn at which the rows of a small copy differ most, in ever finer steps."""

    def turn(image: Any, degrees: float, **options: Any) -> Any:
        matrix = cv.getRotationMatrix2D(((len(image) - 1) / 2,) * 2, degrees, 1)
        return cv.warpAffine(image, matrix, image.shape, **options)

    def contrast(degrees: float) -> float:
        rows = cv.reduce(turn(small, degrees), 1, cv.REDUCE_SUM, dtype=cv.CV_32F)
        return float(np.square(np.diff(rows.ravel())).sum())

    small, best = 255 - cv.resize(page, (1000, 1000), interpolation=cv.INTER_AREA), 0.0
    for step, reach in [(0.5, 30), (0.1, 4), (0.02, 4)]:
        best = max(best + step * np.arange(-reach, reach + 1), key=contrast)
    return turn(page, best, flags=cv.INTER_CUBIC, borderValue=255)


def move(cv: Any, image: Any, shift: tuple[float, float], size: tuple[int, int]) -> Any:
    return cv.warpAffine(image, np.array([[1, 0, shift[0]], [0, 1, shift[1]]], float), size)


def deskew(cv: Any, stack: Any) -> Any:
    """At 60 degrees, planes that are 5 pixels apart move by 2.5."""
    size = (stack.shape[2] + 38, stack.shape[1])
    return np.stack([move(cv, plane, (2.5 * z, 0), size) for z, plane in enumerate(stack)])


def register(cv: Any, series: Any) -> Any:
    """By whole pixels."""
    first, size = series[0].astype("f4"), series.shape[:0:-1]
    shifts = (np.rint(cv.phaseCorrelate(frame.astype("f4"), first)[0]) for frame in series)
    return np.stack([move(cv, *each, size) for each in zip(series, shifts, strict=True)])


def bleach(_: Any, series: Any) -> Any:
    means = series.mean(axis=(1, 2), keepdims=True)
    return series * (means[0] / means).astype("f4")


def stretch(image: Any) -> Any:
    low, high = image.percent(2), image.percent(98)
    return image.linear(255 / (high - low), -255 * low / (high - low), uchar=True)


def viridis(cv: Any, image: Any) -> Any:
    """OpenCV's own ramp is BGR, and so is turned round."""
    ramp = cv.applyColorMap(np.arange(256, dtype="u1"), cv.COLORMAP_VIRIDIS)
    return cv.applyColorMap(image, ramp.reshape(256, 1, 3)[..., ::-1].copy())


def sauvola(cv: Any, image: Any) -> Any:
    method = {"binarizationMethod": cv.ximgproc.BINARIZATION_SAUVOLA}
    return cv.ximgproc.niBlackThreshold(image, 255, cv.THRESH_BINARY, 31, 0.2, **method)


def otsu(cv: Any, image: Any) -> Any:
    return cv.threshold(image, 0, 255, cv.THRESH_OTSU)[1].astype("u1")


def distance(cv: Any, mask: Any) -> Any:
    return cv.distanceTransform(mask, cv.DIST_L2, cv.DIST_MASK_PRECISE)


def discard(cv: Any, mask: Any) -> Any:
    _, labels, statistics, _ = cv.connectedComponentsWithStats(mask)
    kept = (statistics[:, cv.CC_STAT_AREA] >= 200) * np.uint8(255)
    kept[0] = 0
    return kept[labels]


def fill_holes(cv: Any, mask: Any) -> Any:
    framed = cv.copyMakeBorder(mask, 1, 1, 1, 1, cv.BORDER_CONSTANT, value=0)
    cv.floodFill(framed, None, (0, 0), 1)
    return cv.compare(framed[1:-1, 1:-1], 1, cv.CMP_NE)


def hysteresis(cv: Any, image: Any) -> Any:
    count, labels = cv.connectedComponents(cv.compare(image, 480, cv.CMP_GT), connectivity=4)
    kept = np.zeros(count, "u1")
    kept[labels[image > 2000]] = 255
    return kept[labels]


def split(skimage: Any, mask: Any) -> Any:
    depth = ndimage.distance_transform_edt(mask)
    domes = skimage.morphology.reconstruction(depth - 1, depth)
    peaks = skimage.measure.label(skimage.morphology.local_maxima(domes))
    return skimage.segmentation.watershed(-depth, peaks, connectivity=2, mask=mask)
