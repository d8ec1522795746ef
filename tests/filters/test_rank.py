"""median, rank, outliers and majority."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from skimage.filters import rank as skimage_rank

from support import (
    apply,
    apply_each,
    assert_same,
    assert_tiling_invariant,
    fails,
    random_image,
    write_image,
)

PADDING = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge", "constant": "constant"}


def footprint(radius, shape="square"):
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    return (x * x + y * y <= radius * radius) | (shape == "square")


def windows(image, window, border="reflect"):
    """The samples of each window, sorted along a new last axis with NaN at the end."""
    padded = np.pad(image, [(side // 2,) * 2 for side in window.shape], PADDING[border])
    return np.sort(sliding_window_view(padded, window.shape)[..., window], axis=-1)


def ranked(image, window, percentile=50, border="reflect"):
    samples = windows(image, window, border)
    count = (samples == samples).sum(axis=-1, keepdims=True)
    index = np.minimum(count - 1, np.floor(count * percentile / 100).astype(int))
    return np.where(image == image, np.take_along_axis(samples, index, -1)[..., 0], image)


def most_frequent(image, window):
    samples = windows(image, window)
    counts = (samples[..., None] == samples[..., None, :]).sum(axis=-1)
    winners = np.take_along_axis(samples, counts.argmax(axis=-1)[..., None], -1)[..., 0]
    return np.where(image == image, winners, image)


def rank_steps(cases):
    return {
        f"case{i}": "rank radius={} shape={} percentile={} border={}".format(*case)
        for i, case in enumerate(cases)
    }


def assert_ranks(results, image, cases):
    for i, (radius, shape, percentile, border) in enumerate(cases):
        expected = ranked(image, footprint(radius, shape), percentile, border)
        assert_same(results[f"case{i}"], expected, str(cases[i]))


def test_median_matches_scipy():
    image = random_image((71, 131), "uint16")
    cases = {"a": (0, "square"), "b": (1, "square"), "c": (2, "square"), "d": (3, "disk")}
    cases.update(e=(5, "square"), f=(12, "square"))
    steps = {name: "median radius={} shape={}".format(*case) for name, case in cases.items()}
    for name, result in assert_tiling_invariant(steps, image).items():
        expected = ndimage.median_filter(image, footprint=footprint(*cases[name]))
        assert_same(result, expected, steps[name])


@pytest.mark.exhaustive
def test_the_largest_network():
    image = random_image((29, 37), "int8")
    assert_same(apply("median radius=7", image), ndimage.median_filter(image, 15))


@pytest.mark.sanitize
@pytest.mark.parametrize("dtype", ["uint8", pytest.param("int8", marks=pytest.mark.exhaustive)])
def test_large_windows_of_bytes(dtype, storage):
    """Noise keeps each rank near one value, and the ramp takes it through all."""
    image = random_image((71, 301), dtype)
    image[30:] = np.add.outer(np.arange(41), 3 * np.arange(301)).astype(dtype) ^ image[30:] & 7
    percentiles = (0, 37, 100)
    steps = {f"p{each}": f"rank radius=9 percentile={each}" for each in percentiles}
    results = assert_tiling_invariant(steps, image, storage=storage)
    for each in percentiles:
        assert_same(results[f"p{each}"], ndimage.percentile_filter(image, each, 19))


@pytest.mark.exhaustive
@pytest.mark.parametrize("radius", [90, 91])
def test_the_largest_histogram_and_the_next(radius):
    image = np.where(random_image((9, 270)) < 250, 200, 3).astype("uint8")
    padded = np.pad(image, radius, "symmetric")
    low = ndimage.uniform_filter(1.0 * (padded == 3), 2 * radius + 1)[
        radius:-radius, radius:-radius
    ]
    count = (2 * radius + 1) ** 2
    percentile = 100 * np.median(low)
    expected = np.where(np.rint(low * count) > int(count * percentile / 100), 3, 200)
    result = apply(f"rank radius={radius} percentile={percentile:.17g}", image)
    assert_same(result, expected.astype("uint8"))


@pytest.mark.parametrize("size", [(67, 71), (1, 1), (1, 37), (37, 1)])
@pytest.mark.exhaustive
def test_percentiles_and_borders(size):
    image = random_image(size, "int16")
    cases = [
        (1, "square", 0, "mirror"),
        (2, "disk", 100, "nearest"),
        (2, "square", 28, "constant"),
        (9, "disk", 100, "constant"),
        (9, "disk", 12.5, "mirror"),
    ]
    assert_ranks(apply_each(rank_steps(cases), image), image, cases)


def test_radius_255():
    image = random_image((5, 7), "uint8")
    cases = [(255, "disk", 40, "reflect")]
    assert_ranks(apply_each(rank_steps(cases), image), image, cases)


@pytest.mark.exhaustive
def test_floats_with_invalid_samples(storage):
    image = random_image((70, 83), "float32") - np.float32(0.5)
    image[:30] = random_image((30, 83), "float32", invalid=0.3)
    image[5:25, 5:30] = np.nan
    image[15, 15], image[3, 40:44], image[28:32, 50] = 7, np.inf, -np.inf
    cases = [(2, "disk", 50, "reflect"), (7, "disk", 30, "reflect")]
    results = assert_tiling_invariant(rank_steps(cases), image, tiles=["48x17"], storage=storage)
    assert_ranks(results, image, cases)


@pytest.mark.parametrize("dtype", ["uint32", "float64"])
@pytest.mark.exhaustive
def test_wide_samples_stay_exact(dtype):
    image = random_image((41, 67), dtype)
    cases = [(1, "square", 50, "reflect"), (6, "square", 75, "reflect")]
    assert_ranks(apply_each(rank_steps(cases), image), image, cases)


def test_nodata_is_left_out():
    image = random_image((37, 41), "uint8", invalid=0.2, nodata=0)
    expected = ranked(np.where(image, image, np.nan), footprint(1))
    assert_same(apply("median radius=1", image, nodata=0), np.nan_to_num(expected).astype("uint8"))


def test_bands_and_outliers(storage):
    image = random_image((37, 53), "uint8", bands=3)
    median = ndimage.median_filter(image, (3, 3, 1))
    excess = image.astype(int) - median
    replaced = {"both": abs(excess) > 40, "bright": excess > 40, "dark": excess < -40}
    steps = {name: f"outliers radius=1 threshold=40 polarity={name}" for name in replaced}
    results = apply_each({**steps, "large": "median radius=8"}, image, storage=storage)
    assert_same(results["large"], ndimage.median_filter(image, (17, 17, 1)))
    for name, where in replaced.items():
        assert_same(results[name], np.where(where, median, image), name)


@pytest.mark.exhaustive
def test_stack():
    stack = random_image((5, 23, 29), "uint16") // 9000
    steps = {
        "small": "median radius=1 radius_z=1",
        "large": "median radius=5 radius_z=2 shape=disk",
        "majority": "majority radius=1 radius_z=1",
    }
    results = apply_each(steps, stack, axes="ZYX")
    assert_same(results["small"], ndimage.median_filter(stack, 3))
    assert_same(results["large"], ranked(stack, np.stack([footprint(5, "disk")] * 5)))
    assert_same(results["majority"], most_frequent(stack, np.ones((3, 3, 3), bool)))


@pytest.mark.parametrize("classes", [5, 256])
def test_majority_matches_scikit_image(classes):
    image = (random_image((71, 83), "uint16") % classes).astype("uint8")
    radii = {"small": 1, "large": 20}
    steps = {name: f"majority radius={radius}" for name, radius in radii.items()}
    for name, result in assert_tiling_invariant(steps, image, tiles=["48x17"]).items():
        radius = radii[name]
        expected = skimage_rank.majority(np.pad(image, radius, "symmetric"), footprint(radius))
        assert_same(result, expected[radius:-radius, radius:-radius], name)


def test_majority_leaves_out_invalid_samples(storage):
    image = np.floor(random_image((37, 71), "float32", invalid=0.5) * 6 - 3)
    result = apply("majority radius=2", image, storage=storage)
    assert_same(result, most_frequent(image, footprint(2)))


@pytest.mark.parametrize(
    "step, named",
    [
        ("median radius=256", "255"),
        ("median radius=255 radius_z=255", "lower radius or radius_z"),
        ("rank radius=1 percentile=101", "100"),
        ("outliers radius=1 threshold=-1", "threshold"),
    ],
)
def test_refusals(tmp_path, step, named):
    source = write_image(tmp_path / "in.tif", random_image((2, 9, 11)), axes="ZYX")
    assert named in fails(2, "run", "-e", step, source, "-o", tmp_path / "out.tif")
