"""The filters on connected objects, against SciPy, scikit-image and GDAL."""

import numpy as np
import pytest
from scipy import ndimage

from support import apply, apply_each, assert_same

pytestmark = pytest.mark.filters

CONNECTIVITIES = ["faces", "full"]


def noise(shape, density, seed=0):
    return np.random.default_rng(seed).random(shape) < density


def spiral(side):
    """One line that winds inwards, with one gap that winds beside it."""
    image = np.zeros((side, side), bool)
    for at in range(0, side // 2, 2):
        far = side - 1 - at
        image[at, max(at - 2, 0) : far + 1] = image[at : far + 1, far] = True
        image[far, at : far + 1] = image[at + 2 : far + 1, at] = True
    return image


MASKS = {
    "percolating": noise((97, 193), 0.59),
    "percolating diagonally": noise((65, 128), 0.41),
    "blobs": ndimage.gaussian_filter(noise((83, 150), 0.5) * 1.0, 1.5) > 0.5,
    "spiral": spiral(67),
    "checkerboard": np.indices((33, 49)).sum(0) % 2 == 0,
    "flat": np.ones((35, 64), bool),
    "empty": np.zeros((20, 20), bool),
    "row": noise((1, 70), 0.6),
    "column": noise((70, 1), 0.6),
    "sparse stack": noise((7, 33, 50), 0.1),
    "stack": noise((5, 35, 33), 0.31),
    "dense stack": noise((6, 20, 37), 0.72),
}


def structure(image, connectivity):
    return ndimage.generate_binary_structure(image.ndim, 1 if connectivity == "faces" else 3)


def labels_of(mask, connectivity="full"):
    return ndimage.label(mask, structure(mask, connectivity))[0].astype("uint32")


def check(image, cases, **options):
    """`cases` is {step: expected result}. Tries them in one block, and in many."""
    steps = {f"case{number}": step for number, step in enumerate(cases)}
    options.setdefault("axes", "ZYX" if image.ndim == 3 else None)
    for tile in (None, "16x16"):
        results = apply_each(steps, image, tile=tile, **options)
        for name, step in steps.items():
            result = results[name].reshape(image.shape)
            assert_same(result, cases[step], f"{step} with tiles of {tile}")


@pytest.mark.sanitize
@pytest.mark.parametrize("name", MASKS)
def test_label_gives_the_numbers_of_scipy(name):
    mask = MASKS[name]
    check(
        mask * np.uint8(254),
        {"label": labels_of(mask), "label connectivity=faces": labels_of(mask, "faces")},
    )


def test_label_starts_again_in_each_volume():
    mask = noise((2, 3, 2, 21, 35), 0.2)
    volumes, planes = np.zeros((2, *mask.shape), "uint32")
    for t, z, band in np.ndindex(mask.shape[:3]):
        volumes[t, :, band] = labels_of(mask[t, :, band])
        planes[t, z, band] = labels_of(mask[t, z, band])
    check(mask * np.int16(-3), {"label": volumes, "label scope=plane": planes}, axes="TZCYX")


def test_label_leaves_invalid_samples_out():
    mask, invalid = noise((40, 50), 0.6), noise((40, 50), 0.1, seed=1)
    image = np.where(invalid, 9, mask).astype("uint8")
    result = apply("label", image, nodata=9, tile="16x16", dtype="float64")
    assert_same(result, np.where(invalid, np.nan, labels_of(mask & ~invalid)))


@pytest.mark.exhaustive
def test_labels_stay_exact_past_float32_through_a_later_step():
    mask = np.tile(np.uint8([[1, 0], [0, 1]]), (2900, 2900))
    result = apply(["label connectivity=faces", "flip"], mask, "--memory", "64M")
    assert_same(result, labels_of(mask, "faces")[:, ::-1])
