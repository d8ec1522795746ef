"""Statistics leave out what lies under fully transparent pixels."""

import numpy as np

from support import apply_each, assert_same, random_image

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
