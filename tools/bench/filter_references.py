"""Exact results on float64 samples, for filters whose peers compute something a bit different."""

from importlib import import_module
from typing import Any

import numpy as np
from scipy import ndimage

import machine


def moments(image: Any, side: int) -> tuple[Any, Any]:
    """The mean and the variance of each window. OpenCV's variance loses digits in float32."""
    average = ndimage.uniform_filter(image, side)
    return average, ndimage.uniform_filter(image**2, side) - average**2


def lee(image: Any, looks: float) -> Any:
    average, variance = moments(image, 7)
    return average + np.maximum(1 - average**2 / (looks * variance), 0) * (image - average)


def sauvola(image: Any) -> Any:
    """OpenCV rounds the threshold to a whole level."""
    average, variance = moments(image, 31)
    return 255 * (image > average * (1 + 0.2 * (np.sqrt(variance) / 127.5 - 1)))


def ridges(image: Any) -> Any:
    """The peer takes second derivatives in one step, which is faster than scikit-image's two."""
    return machine.module("skimage").filters.sato(image, [2], black_ridges=False)


def lab(image: Any) -> Any:
    """As a TIFF stores it: a and b are signed, and so wrap round when they are read as uint8."""
    return (machine.module("skimage").color.rgb2lab(image / 255) * [2.55, 1, 1]).round() % 256


def resize(image: Any, scale: float, kernel: str) -> Any:
    """Pillow's result on floats. OpenCV does not widen its kernels, and libvips rounds its own."""
    pillow, side = import_module("PIL.Image"), round(len(image) * scale)
    resampling = pillow.Resampling[{"linear": "BILINEAR", "lanczos": "LANCZOS"}[kernel]]
    bands = (pillow.fromarray(band.astype("f4")) for band in np.moveaxis(image, 2, 0))
    return np.dstack([band.resize((side, side), resampling) for band in bands]).clip(0, 255)
