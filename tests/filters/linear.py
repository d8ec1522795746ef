"""What a weighted sum makes of invalid samples, in float64, for any SciPy filter."""

import numpy as np


def by_band(reference, image):
    """Runs a reference for one plane on each band."""
    image = image.astype(np.float64)
    if image.ndim == 2:
        return reference(image)
    return np.stack([reference(plane) for plane in np.moveaxis(image, -1, 0)], -1)


def averaged(linear, image):
    """Renormalised over the valid samples. Beyond a constant border, samples are valid."""
    holes = np.isnan(image)
    total = linear(np.ones(image.shape))[tuple(np.array(image.shape) // 2)]
    with np.errstate(invalid="ignore", divide="ignore"):
        share = total / (total - linear(holes * 1.0)) if holes.any() else 1
        return np.where(holes, np.nan, linear(np.where(holes, 0, image)) * share)


def centred(linear, image):
    """With the centre's value in place of each invalid sample."""
    holes = np.isnan(image)
    return linear(np.where(holes, 0, image)) + image * linear(holes * 1.0)
