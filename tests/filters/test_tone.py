"""The tone filters against NumPy, scikit-image and OpenCV, and the statistics behind them."""

import re

import cv2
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
    fails,
    random_image,
    write_image,
)


def cells(shape, dtype, seed=0):
    """A dim background with a fifth of bright samples, within 0 to 1 or the type's range."""
    generator = np.random.default_rng(seed)
    bright = generator.random(shape) < 0.2
    image = np.where(bright, generator.normal(0.7, 0.1, shape), generator.gamma(4, 0.04, shape))
    return (image.clip(0, 1) * white_of(dtype)).astype(dtype)


def white_of(dtype):
    return np.iinfo(dtype).max if np.issubdtype(dtype, np.integer) else 1


def by_band(function, image):
    """Applies `function` to the valid samples of each band."""
    result = np.full(image.shape, np.nan)
    for band in range(image.shape[-1]):
        valid = ~np.isnan(image[..., band])
        result[..., band][valid] = function(image[..., band][valid])
    return result


def stretched(samples, low=2, high=98):
    low, high = np.percentile(samples.astype(float), [low, high], method="inverted_cdf")
    return ((samples - low) * 255 / (high - low)).clip(0, 255)


def share_at_most(samples):
    return np.searchsorted(np.sort(samples, axis=None), samples, "right") / samples.size


def above(method, samples, **options):
    return 255 * (samples > getattr(filters, f"threshold_{method}")(samples, **options))


@pytest.mark.parametrize(
    ("dtype", "bands", "nodata", "storage"),
    [
        ("uint8", 3, None, "buffers"),
        ("int16", 2, -9999, "buffers"),
        ("float32", 2, np.nan, "images"),
        ("float64", 5, None, "buffers"),
    ],
)
def test_point_filters(dtype, bands, nodata, storage):
    image = random_image((37, 53), dtype, bands=bands, seed=1)
    w = white_of(dtype)
    a = image.astype(float)
    if nodata is not None:
        hole = (random_image(image.shape, "float32") < 0.2) | (image == nodata)
        hole[:16] &= image[:16] == nodata
        image[hole], a[hole] = nodata, np.nan
    gains = np.arange(bands) - 0.5
    inputs, outputs = np.array([0.9, 0.1, 0.3, 0.5, 0.7]) * w, np.array([3, 1, 4, 1.5, 9])
    points = ",".join(f"{i},{o}" for i, o in zip(inputs, outputs))
    ranges = f"ranges={w / 2},{w * 0.75},7,{w / 4},{w / 2},5"
    classes = [np.isnan(a), a > w * 0.75, a >= w / 2, a >= w / 4]
    order = inputs.argsort()
    cases = {
        "linear": (f"linear gain={','.join(map(str, gains))} offset=3", a * gains + 3),
        "gamma": ("gamma gamma=0.45", np.sign(a) * w * (abs(a) / w) ** 0.45),
        "invert": ("invert", (-1 if dtype == "int16" else w) - a),
        "curve": (f"curve points={points}", np.interp(a, inputs[order], outputs[order])),
        "keep": (f"reclassify {ranges}", np.select(classes, [a, a, 7, 5], a)),
        "zero": (f"reclassify {ranges} others=zero", np.select(classes, [a, 0, 7, 5], 0)),
        "drop": (
            f"reclassify {ranges} others=nodata",
            np.select(classes, [a, np.nan, 7, 5], np.nan),
        ),
        "threshold": (f"threshold value={w / 4}", np.where(np.isnan(a), a, 255 * (a > w / 4))),
    }
    if storage == "images":
        del cases["zero"], cases["keep"], cases["invert"]
    results = assert_tiling_invariant(
        {name: step for name, (step, _) in cases.items()},
        image,
        dtype="float64" if dtype == "float64" else "float32",
        nodata=nodata,
        storage=storage,
    )
    for name, (_, expected) in cases.items():
        assert_close(results[name], expected, 1e-12 if dtype == "float64" else 1e-5)


def test_where_ranges_meet_the_upper_one_has_the_value():
    image = np.float32([[-1, 0, 9.5, 10, 20, 20.5, 30]])
    result = apply("reclassify ranges=0,10,1/10,20,2/30,30,3", image)
    assert_same(result, np.float32([[-1, 1, 1, 2, 2, 20.5, 3]]))


def test_cast():
    image = np.float32([[-7e4, -129, -0.5, 1e-6, 0.5, 1.5, 2.5, 0.3337, 254.5, 300, 2049, 5e9]]).T
    types = ["uint8", "int8", "uint16", "int32", "float16"]
    steps = {name: [f"cast type={name}", "linear offset=0.25"] for name in types}
    steps["rescaled"] = "cast type=uint16 rescale=yes"
    results = apply_each(steps, image[:-1], dtype="float32")
    for name in types[:-1]:
        limits = np.iinfo(name)
        assert_close(results[name], image[:-1].round().clip(limits.min, limits.max) + 0.25, 0)
    half = image[:-1].clip(-65504, 65504).astype("float16")
    assert_same(results["float16"], half.astype("float32") + np.float32(0.25))
    assert_close(results["rescaled"], (image[:-1] * 65535.0).round().clip(0, 65535), 0)
    widest = image.astype(float).round().clip(0, 2**32 - 1).astype("uint32")
    assert_same(apply("cast type=uint32", image), widest)


def test_alpha_is_left_alone():
    image = random_image((23, 31), "uint8", bands=4)
    steps = ["linear gain=1,2,3", "invert", "gamma gamma=2", "stretch", "equalize", "clahe"]
    steps += ["threshold", "expr expr=a/2"]
    results = apply_each({step.split()[0]: step for step in steps}, image, rgb=True, alpha=True)
    for name, result in results.items():
        assert result.dtype == ("float32" if name == "expr" else "uint8")
        assert_close(result[..., 3], image[..., 3], 0)
    assert_close(results["linear"][..., :3], image[..., :3] * [1, 2, 3], 0)
    assert_same(results["invert"][..., :3], 255 - image[..., :3])


def test_statistics_see_colours_that_are_not_premultiplied():
    colours = cells((23, 31, 3), "uint8") // 15 * 15
    thirds = 1 + random_image((23, 31, 1)) % 3
    image = np.dstack([colours // 3 * thirds, 85 * thirds])
    result = apply("stretch", image, rgb=True, extrasamples=["assocalpha"])
    assert_close(result, np.dstack([by_band(stretched, colours) * thirds / 3, 85 * thirds]))


def test_white_is_the_sources():
    image = random_image((1, 1), "uint16") // 16
    assert_same(apply("invert", image, "--set", "source.white=4095"), 4095 - image)


MEASURING = {
    "stretch": "stretch",
    "equalize": "equalize",
    "otsu": "threshold",
    "triangle": "threshold method=triangle",
    "li": "threshold method=li",
}


@pytest.mark.parametrize(
    ("dtype", "nodata", "storage"), [("uint8", None, "images"), ("int16", -9999, "buffers")]
)
def test_statistics_of_integers_are_exact(dtype, nodata, storage):
    image = np.dstack([cells((67, 101), dtype), white_of(dtype) - cells((67, 101), dtype, 1)])
    if nodata:
        image = image // 20 - 700
        image[30:, :, 0][random_image((37, 101)) < 90] = nodata
    a = np.where(image == nodata, np.nan, image)
    results = assert_tiling_invariant(
        MEASURING, image, dtype="float32", nodata=nodata, storage=storage
    )
    assert_close(results["stretch"], by_band(stretched, a))
    assert_close(results["equalize"], by_band(share_at_most, a) * white_of(dtype))
    for method in "otsu", "triangle", "li":
        expected = by_band(lambda samples, m=method: above(m, samples.astype(int)), a)
        assert_close(results[method], expected, 0)


def test_statistics_of_floats():
    image = np.dstack([cells((67, 101), "float32") * 50 - 7, cells((67, 101), "float32", 1)])
    image[random_image(image.shape) < 25] = np.nan
    results = assert_tiling_invariant(MEASURING, image, dtype="float32")
    assert_close(results["stretch"], by_band(stretched, image), 1e-4)
    assert_close(results["equalize"], by_band(share_at_most, image), 1e-3)
    for method, options in ("otsu", {"nbins": 65536}), ("triangle", {}), ("li", {}):
        expected = by_band(lambda a, m=method, o=options: above(m, a.astype(float), **o), image)
        assert_same(np.isnan(results[method]), np.isnan(image))
        assert np.nansum(results[method] != expected, where=~np.isnan(image)) <= 2, method


def test_stretch_is_not_misled_by_wild_samples():
    image = cells((67, 101), "float32")
    image[0, :3] = 1e9, -1e7, np.inf
    expected = stretched(image[np.isfinite(image)])
    assert_close(apply("stretch", image)[np.isfinite(image)], expected, 1e-3)


@pytest.mark.parametrize("signs", [[-1], [-1, 1]])
def test_stretch_leaves_out_holes_that_the_file_does_not_declare(signs):
    image = cells((67, 101), "float32") - 0.5
    image[:20] = np.finfo("float32").max * np.resize(np.float32(signs), 101)
    assert_close(apply("stretch", image)[20:], stretched(image[20:].astype(float)), 1e-3)


def test_stretch_survives_extreme_floats_that_are_data():
    image = cells((67, 101), "float32") - 0.5
    image[0, :2] = np.finfo("float32").max * np.float32([-1, 1])
    says = r"\A[^\n]*beyond 1e38.*set nodata.*\n\Z"
    result = apply("stretch", image, "--set", "source.nodata=none", says=says)
    assert_close(result, stretched(image.astype(float)), 1e-3)


@pytest.mark.parametrize("usual", [0, 0.1])
def test_equal_percentiles_of_floats_stay_black(usual):
    image = random_image((67, 101), "float32") - 0.37
    image[random_image((67, 101), "float32", seed=1) < 0.99] = usual
    assert_same(apply("stretch", image), np.uint8(255) * (image > np.float32(usual)))


@pytest.mark.parametrize("value", [3, np.nan])
@pytest.mark.exhaustive
def test_an_image_of_one_value_or_none(value):
    steps = {**MEASURING, "clahe": "clahe"}
    results = apply_each(steps, np.float32([[value]]), dtype="float32")
    for name, result in results.items():
        assert_close(result, np.array([[value * 0 + (name == "equalize")]]), 0)


def test_scope():
    stack = cells((2, 3, 2, 37, 53), "uint8") // np.arange(1, 13, dtype="uint8").reshape(
        2, 3, 2, 1, 1
    )
    steps = {name: MEASURING[name] for name in ("stretch", "equalize", "otsu")}
    functions = [stretched, lambda a: 255 * share_at_most(a), lambda a: above("otsu", a)]
    whole = assert_tiling_invariant(steps, stack, axes="TZCYX")
    narrow = {name: f"{step} scope=plane" for name, step in steps.items()}
    planes = assert_tiling_invariant(narrow, stack, axes="TZCYX")
    for name, function in zip(steps, functions):
        for band in range(2):
            assert_close(whole[name][:, :, band], function(stack[:, :, band]))
        for index in np.ndindex(2, 3, 2):
            assert_close(planes[name][index], function(stack[index]))


@pytest.mark.exhaustive
def test_a_chain_of_statistics_on_an_image_larger_than_the_memory():
    image = cells((2003, 2503), "uint16")
    steps = ["stretch low=1 high=99.9", "cast type=uint8", "threshold"]
    levels = apply(steps[:2], image, "--memory", "8M", compression="zlib")
    assert_close(levels, stretched(image, 1, 99.9))
    assert_close(apply(steps, image, "--memory", "8M"), above("otsu", levels), 0)


@pytest.mark.exhaustive
def test_statistics_after_a_window():
    image = cells((67, 101), "uint8")
    result = assert_tiling_invariant(["gaussian sigma=2", "stretch low=0 high=100"], image)
    assert_close(result, stretched(ndimage.gaussian_filter(image.astype(float), 2), 0, 100))


@pytest.mark.exhaustive
def test_flatfield_of_a_stack(tmp_path):
    stack = random_image((3, 2, 37, 53), "uint16")
    flat = random_image((37, 53), "uint8", bands=2, seed=1) + np.float32([300, 900])
    dark = random_image((37, 53), "uint8", seed=2)
    flat[3, 4, 1] = np.nan
    images = {"source": stack, "flat": write_image(tmp_path / "flat.tif", flat)}
    images["dark"] = write_image(tmp_path / "dark.tif", dark)
    steps = {"both": "flatfield input=source,flat,dark", "flat": "flatfield input=source,flat"}
    results = assert_tiling_invariant(steps, images, axes="ZCYX", dtype="float32")
    for name, offset in ("both", dark.astype(float)), ("flat", 0.0):
        light = np.moveaxis(flat, -1, 0).astype(float) - offset
        gain = np.nanmean(light, (1, 2), keepdims=True) / light
        assert_close(results[name], (stack - offset) * gain)


def test_flatfield_warns_of_a_dead_pixel():
    images = {"source": np.uint8([[10, 20, 30]]), "flat": np.uint8([[0, 2, 4]])}
    result = apply("flatfield input=source,flat", images, says="flat is no brighter than zero")
    assert_same(result, np.float32([[10, 20, 15]]))


def test_clahe_is_opencvs(storage):
    image = cells((96, 120, 2), "uint8") // (1 + np.indices((96, 120, 2)).sum(0) // 70).astype(
        "uint8"
    )
    cases = {"usual": (24, 2), "unclipped": (12, 0), "odd": (3, 100)}
    if storage == "images":
        cases = {"usual": cases["usual"]}
    steps = {name: f"clahe cell={cell} clip={clip}" for name, (cell, clip) in cases.items()}
    results = assert_tiling_invariant(steps, image, storage=storage, dtype="float32")
    for name, (cell, clip) in cases.items():
        clahe = cv2.createCLAHE(clip, (120 // cell, 96 // cell))
        expected = np.dstack([clahe.apply(image[..., band].copy()) for band in range(2)])
        np.testing.assert_allclose(results[name], expected, atol=0.501, rtol=0, err_msg=name)


def test_clahe_of_a_stack():
    stack = cells((2, 32, 48), "uint8") // np.uint8([1, 3])[:, None, None]
    steps = {"planes": "clahe cell=16 scope=plane", "whole": "clahe cell=64 clip=0"}
    results = assert_tiling_invariant(steps, stack, axes="ZYX")
    expected = [cv2.createCLAHE(2, (3, 2)).apply(plane) for plane in stack]
    np.testing.assert_allclose(results["planes"], expected, atol=1, rtol=0)
    assert_close(results["whole"], 255 * share_at_most(stack))


@pytest.mark.exhaustive
def test_clahe_with_partial_and_empty_cells():
    """Where all cells hold the same values, it equalises the image as a whole."""
    pattern = 1000 + 9 * np.random.default_rng(0).permutation(256).reshape(16, 16)
    image = np.tile(pattern, (5, 7)).astype("uint16")
    image[32:64, :48] = 0
    result = assert_tiling_invariant("clahe cell=32 clip=0", image, nodata=0, dtype="float32")
    expected = np.where(image, (image - 1000.0) / (9 * 255) * 65535, np.nan)
    assert_close(result, expected)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("linear gain=1,5", "2 numbers and the image has 3 bands"),
        ("gamma gamma=0", "out of range"),
        ("curve points=0,0,1", "2 numbers for each"),
        ("curve points=0,0", "two points or more"),
        ("curve points=1,0,1,2", "same input value"),
        ("reclassify ranges=0,1/2,3/4,5", "LOW HIGH VALUE"),
        ("reclassify ranges=5,1,1", "ends below its start"),
        ("reclassify ranges=0,10,1,5,20,2", "overlap"),
        ("stretch low=60 high=40", "low must be below high"),
        ("threshold value=3 method=li", "not both"),
        ("flatfield", "input"),
        ("clahe cell=2 bins=65536", "raise --memory"),
    ],
)
def test_refusals(tmp_path, step, message):
    source = write_image(tmp_path / "in.tif", random_image(bands=3))
    said = fails(2, "run", "-e", step, source, "-o", tmp_path / "out.tif", "--memory", "64M")
    assert re.search(message, said), said
