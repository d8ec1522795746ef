"""Kernels with negative weights invent no values beside invalid or transparent samples."""

import numpy as np
import pytest
from PIL import Image

from support import apply, apply_each, assert_close, assert_same

pytestmark = pytest.mark.filters
LOW, HIGH = 120, 135
STEPS = {
    "smaller": "resize scale=0.7",
    "larger": "resize scale=1.6 kernel=cubic",
    "narrower": "resize width=23 height=80",
    "turned": "rotate degrees=30 kernel=lanczos",
}


def patchy(bands):
    """Samples from LOW to HIGH, and which to keep: all those on the right."""
    generator = np.random.default_rng(0)
    image = generator.integers(LOW, HIGH, (80, 120, bands), endpoint=True).astype("float32")
    return image, (generator.random((80, 120)) < 0.6) | (np.arange(120) >= 60)


def assert_in_range(values):
    assert values.size > 500
    assert LOW - 0.01 <= values.min() <= values.max() <= HIGH + 0.01


def left_of(result):
    return result[:, : result.shape[1] // 3]


def test_resize_beside_nodata_and_away_from_it():
    image, kept = patchy(1)
    holed = np.where(kept, image[..., 0], np.float32("nan"))
    result = apply(STEPS["smaller"], holed, tile="32x16")
    assert_in_range(left_of(result)[np.isfinite(left_of(result))])
    exact = np.asarray(Image.fromarray(image[..., 0]).resize((84, 56), Image.LANCZOS))
    assert_close(result[:, 48:], exact[:, 48:])
    assert_same(apply(STEPS["smaller"], holed), result)


@pytest.mark.exhaustive
@pytest.mark.parametrize("marking", ["nodata", "unassalpha", "assocalpha"])
def test_each_kernel_and_marking(marking, storage):
    image, kept = patchy(3)
    kept[:, 60:] = kept[:, :60]
    options = {"rgb": True, "dtype": "float32", "storage": storage}
    if marking == "nodata":
        image, options["nodata"] = image * kept[..., None], 0
    else:
        image = np.dstack([image * kept[..., None], 255 * kept])
        options["extrasamples"] = [marking]
    results = apply_each(STEPS, image.astype("uint8"), **options)
    tiled = apply_each(STEPS, image.astype("uint8"), tile="32x16", **options)
    for name, result in results.items():
        assert_same(tiled[name], result, name)
        shown = result[np.isfinite(result[..., 0]) if marking == "nodata" else result[..., 3] > 0]
        if marking == "assocalpha":
            shown = shown[:, :3] * 255 / np.minimum(shown[:, 3:], 255)
        # Where a few samples in a row are all kept, the kernel rings as it does in any image.
        assert np.mean((shown[:, :3] < LOW - 0.01) | (shown[:, :3] > HIGH + 0.01)) < 0.002, name
        assert LOW - 3 < shown[:, :3].min() < shown[:, :3].max() < HIGH + 3, name
