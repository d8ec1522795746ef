"""Statistics leave out what lies under fully transparent pixels."""

import numpy as np
from scipy import ndimage

from support import apply, apply_each, assert_same, random_image

STEPS = {
    "stretch": "stretch low=0 high=100",
    "equalize": "equalize",
    "threshold": "threshold",
    "clahe": "clahe cell=16",
    "colormap": "colormap name=gray",
}


def test_hidden_colours_change_nothing():
    gray = random_image((41, 67), "uint8") // 4 + 100
    alpha = np.full_like(gray, 255)
    alpha[:, :24], alpha[:, 24] = 0, 1
    seen = alpha > 0
    dark, bright = (
        apply_each(STEPS, np.dstack([np.where(seen, gray, hidden), alpha]), alpha=True)
        for hidden in (0, 255)
    )
    for name in STEPS:
        assert_same(dark[name][seen], bright[name][seen], name)
        assert_same(dark[name][..., -1], alpha, name)
    low, high = int(gray[seen].min()), int(gray[seen].max())
    stretched = (gray[seen] - float(low)) * 255 / (high - low)
    assert np.abs(dark["stretch"][seen][:, 0] - stretched).max() <= 0.501


def test_opaque_alpha_is_not_nodata():
    image = random_image((19, 23), bands=4, nodata=255)
    image[..., 3] = 255
    result = apply("gaussian sigma=1", image, rgb=True, alpha=True, nodata=255)
    expected = ndimage.gaussian_filter(image.astype(float), (1, 1, 0))
    assert np.abs(result - expected).max() <= 0.501


def test_transparent_nodata_stays_nodata():
    image = random_image((19, 23), bands=4, nodata=0)
    image[:, :5] = 0
    result = apply("gaussian sigma=1", image, rgb=True, alpha=True, nodata=0)
    assert_same(result == 0, image == 0)
