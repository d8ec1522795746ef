"""project against NumPy, and the folds behind it."""

import warnings

import numpy as np
import pytest
from scipy import ndimage
from skimage import filters

from support import (
    apply,
    apply_each,
    assert_close,
    assert_same,
    assert_tiling_invariant,
    random_image,
    write_image,
)

METHODS = {
    "max": np.nanmax,
    "min": np.nanmin,
    "mean": np.nanmean,
    "sum": np.nansum,
    "stddev": np.nanstd,
}


def projections(axis, methods=METHODS):
    return {method: f"project method={method} axis={axis}" for method in methods}


def reference(method, stack, axis):
    stack = stack.astype(float)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        return np.where(np.isnan(stack).all(axis), np.nan, METHODS[method](stack, axis))


@pytest.mark.parametrize("axis", ["z", "t"])
@pytest.mark.exhaustive
def test_hyperstack(axis):
    stack = random_image((3, 5, 2, 37, 53), "uint16")
    results = assert_tiling_invariant(projections(axis), stack, axes="TZCYX")
    for method, result in results.items():
        assert result.dtype == ("uint16" if method in ("max", "min") else "float32")
        assert_close(result, reference(method, stack, "tz".index(axis)), 1e-6)


@pytest.mark.exhaustive
def test_invalid_samples_are_left_out(storage):
    stack = random_image((4, 37, 53), "float32")
    stack[:, :20] = random_image((4, 20, 53), "float32", invalid=0.6)
    steps = projections("z", METHODS if storage == "buffers" else ["max", "stddev"])
    results = assert_tiling_invariant(steps, stack, axes="ZYX", storage=storage)
    for method, result in results.items():
        assert np.isnan(result).any()
        assert_close(result, reference(method, stack, 0))


def test_nodata_in_pages_taken_as_time(tmp_path):
    stack = random_image((6, 1, 29), "int16", invalid=0.7, nodata=-9999)
    path = write_pages(tmp_path / "pages.tif", stack, nodata=-9999)
    steps = {"min": "project method=min", "mean": "project method=mean"}
    results = apply_each(steps, path, "--set", "source.axes=t")
    marked = np.where(stack == -9999, np.nan, stack)
    assert_close(results["min"], np.nan_to_num(reference("min", marked, 0), nan=-9999), 0)
    assert_close(results["mean"], reference("mean", marked, 0))


def write_pages(path, stack, **options):
    for page in stack:
        write_image(path, page, append=True, **options)
    return path


@pytest.mark.exhaustive
def test_a_deep_stack_keeps_its_precision_within_a_small_memory():
    stack = 60000 + random_image((700, 64, 64), "uint16") % 3
    results = apply_each(projections("z", ["sum", "stddev"]), stack, "--memory", "4M", axes="ZYX")
    assert_same(results["sum"], stack.sum(0, dtype=float).astype("float32"))
    assert_close(results["stddev"], stack.std(0))


@pytest.mark.exhaustive
def test_filters_before_and_after_and_both_axes():
    stack = random_image((3, 6, 37, 53), "uint8")
    steps = ["gaussian sigma=1 sigma_z=1", "project", "project method=mean", "gaussian sigma=1"]
    result = assert_tiling_invariant(steps, stack, axes="TZYX")
    blurred = ndimage.gaussian_filter(stack.astype(float), (0, 1, 1, 1))
    assert_close(result, ndimage.gaussian_filter(blurred.max(1).mean(0), 1))


def test_statistics_of_a_projection():
    stack = random_image((2, 4, 37, 53), "uint8")
    stack[1] //= 2
    result = assert_tiling_invariant(["project", "threshold scope=plane"], stack, axes="TZYX")
    expected = [plane > filters.threshold_otsu(plane) for plane in stack.max(1)]
    assert_same(result, np.uint8(expected) * 255)


def test_a_projection_is_repeated_to_fit_its_stack():
    stack = random_image((3, 4, 37, 53), "uint8")
    steps = ["project method=min axis=t", "expr input=source,result_1 expr=a-b"]
    result = assert_tiling_invariant(steps, stack, axes="TZYX")
    assert_close(result, stack - stack.min(0), 0)


def test_a_single_plane_is_its_own_projection():
    image = random_image((1, 1), "uint8")
    assert_same(apply("project", image), image)
