"""An output's type holds its result, unless the step keeps the quantity or makes a picture."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import restoration, util

from support import apply, apply_each, assert_close, assert_same, random_image

pytestmark = pytest.mark.filters

LAPLACIAN = np.array([[0, 1, 0], [1, -4, 1], [0, 1, 0]])
STEPS = {
    "small": "linear gain=0.0001",
    "edges": "convolve matrix=0,1,0/1,-4,1/0,1,0",
    "mirrored": "linear gain=-1 offset=65535",
    "smooth": "convolve matrix=1,2,1 divisor=4",
    "later": ["linear gain=3", "gamma gamma=2", "median radius=1"],
    "back": ["linear gain=3", "cast type=uint16"],
    "fitted": ["linear gain=3", "curve points=0,0,196605,1000"],
}


def test_gray_results_are_widened_where_they_do_not_fit():
    image = random_image(dtype="uint16")
    exact = image.astype(float)
    results = apply_each(STEPS, image)
    types = {name: result.dtype.name for name, result in results.items()}
    assert [name for name in STEPS if types[name] == "float32"] == ["small", "edges", "later"]
    assert set(types.values()) == {"float32", "uint16"}
    assert_close(results["small"], exact * 0.0001)
    assert_same(results["edges"], np.float32(ndimage.correlate(exact, LAPLACIAN)))
    assert_same(results["mirrored"], 65535 - image)
    assert_close(results["smooth"], ndimage.correlate(exact, [[0.25, 0.5, 0.25]]))
    # Later steps still measure against the white of the file.
    assert_close(results["later"], ndimage.median_filter(65535 * (exact * 3 / 65535) ** 2, 3))
    assert_close(results["back"], exact * 3)
    assert_close(results["fitted"], exact * 3000 / 196605)


def test_a_type_in_the_output_clips_and_keeps_the_nodata_value():
    image = random_image(dtype="uint16", nodata=7, invalid=0.1)
    widened = apply("linear gain=2", image, nodata=7)
    assert_same(widened, np.float32(np.where(image == 7, np.nan, image * 2.0)))
    clipped = apply("linear gain=2", image, nodata=7, dtype="uint16", says="saturate in uint16")
    assert_same(clipped, np.uint16(np.where(image == 7, 7, np.minimum(image * 2.0, 65535))))


def test_a_picture_keeps_its_type_and_other_bands_do_not():
    image = random_image(bands=3)
    steps = {
        "brighter": "linear gain=2",
        "sepia": "mix matrix=1,1,0/0,1,1/1,0,1",
        "sum": "mix matrix=1,1,1",
    }
    results = apply_each(steps, image, rgb=True)
    assert_same(results["brighter"], np.uint8(np.minimum(image * 2.0, 255)))
    assert results["sepia"].dtype == np.uint8
    assert_same(results["sum"], image.sum(-1, np.float32))
    composite = apply(["linear gain=2", "bands select=1,2,3 as=rgb"], image)
    assert_same(composite, image * np.float32(2))


def test_a_gain_that_fits_the_depth_of_the_file_keeps_the_type():
    image = random_image() > 100
    assert_same(apply("linear gain=255", image), np.uint8(255) * image)


def test_classes_get_the_least_type_that_holds_them():
    image = random_image()
    cases = {
        "0,255,200": ("uint8", np.full(image.shape, 200)),
        "0,255,311": ("uint16", np.full(image.shape, 311)),
        "0,99,-1,100,255,1": ("int8", np.where(image < 100, -1, 1)),
        "0,99,-1": ("int16", np.where(image < 100, -1, image.astype(int))),
        "0,99,0.5": ("float32", np.where(image < 100, 0.5, image)),
        "0,99,123456789": ("uint32", np.where(image < 100, 123456789, image.astype(int))),
    }
    steps = {f"case{i}": f"reclassify ranges={ranges}" for i, ranges in enumerate(cases)}
    results = apply_each(steps, image)
    for name, (dtype, expected) in zip(steps, cases.values()):
        assert_same(results[name], expected.astype(dtype), steps[name])


def test_signed_samples():
    image = random_image(dtype="int16")
    results = apply_each({"negative": "invert", "hat": "tophat radius=1"}, image)
    assert_same(results["negative"], util.invert(image))
    assert_same(results["hat"], ndimage.white_tophat(np.float32(image), 3))


def test_wide_integers_stay_apart():
    stack = (2**31 + np.arange(3 * 5 * 7).reshape(3, 5, 7)).astype("uint32")
    steps = {"formula": "expr expr=a+1", "half": "linear gain=0.5", "sum": "project method=sum"}
    results = apply_each(steps, stack, axes="ZYX")
    assert_same(results["formula"], stack + 1.0)
    assert_same(results["half"], stack / 2)
    assert_same(results["sum"], stack.sum(0, float))


@pytest.mark.exhaustive
def test_deconvolution_does_not_clip_its_peaks():
    image = np.full((41, 45), 2, "uint8")
    rows, columns = np.mgrid[-6:7, -6:7]
    psf = np.exp(-(rows**2 + columns**2) / (2 * 1.5**2))
    image[14:27, 16:29] += np.uint8(psf * 240)
    expected = restoration.richardson_lucy(image.astype(float), psf / psf.sum(), 5, clip=False)
    assert expected.max() > 400
    assert_close(apply("deconvolve sigma=1.5 iterations=5 border=constant", image), expected, 1e-4)
