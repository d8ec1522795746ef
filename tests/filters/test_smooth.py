"""The smooth family, against SciPy, scikit-image and the filters' definitions in NumPy."""

import numpy as np
import pytest
from linear import averaged, by_band
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage, signal
from skimage.filters import threshold_sauvola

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

pytestmark = pytest.mark.filters

PADDING = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge", "constant": "constant"}


def windows(image, radius, border="reflect"):
    return sliding_window_view(np.pad(image, radius, PADDING[border]), (2 * radius + 1,) * 2)


def squared_distances(radius):
    dy, dx = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    return dx * dx + dy * dy


def weighted_mean(values, weights):
    """Over the last two axes, without invalid values."""
    weights = np.where(np.isnan(values * weights), 0, weights)
    with np.errstate(invalid="ignore"):
        return np.nansum(values * weights, (-2, -1)) / weights.sum((-2, -1))


def opacity(alpha, radius, border="reflect"):
    return 1 if alpha is None else windows(alpha, radius, border)


def moments(image, radius, border="reflect", alpha=None):
    values, weights = windows(image, radius, border), opacity(alpha, radius, border)
    mean = weighted_mean(values, weights) + 0 * image
    return mean, weighted_mean((values - mean[..., None, None]) ** 2, weights)


def gaussian(image, sigma, truncate=4, border="reflect"):
    return averaged(
        lambda a: ndimage.gaussian_filter(a, sigma, mode=border, truncate=truncate), image
    )


def mean(image, radius, shape="square", border="reflect"):
    inside = squared_distances(radius) <= (radius**2 if shape == "disk" else np.inf)
    weights = inside / inside.sum()
    return averaged(
        lambda a: signal.fftconvolve(np.pad(a, radius, PADDING[border]), weights, "valid"), image
    )


def stddev(image, radius, **more):
    return np.sqrt(moments(image, radius, **more)[1])


def lee(image, radius, looks, **more):
    local, variance = moments(image, radius, **more)
    with np.errstate(divide="ignore"):
        return local + np.maximum(0, 1 - local**2 / looks / variance) * (image - local)


def guided(image, radius, eps, **more):
    local, variance = moments(image, radius, **more)
    a = variance / (variance + eps)
    return moments(a, radius, **more)[0] * image + moments(local - a * local, radius, **more)[0]


def bilateral(image, sigma, range, radius=None, border="reflect", alpha=None):
    radius = int(np.ceil(3 * sigma)) if radius is None else radius
    values, squares = windows(image, radius, border), squared_distances(radius)
    likeness = np.exp(-((values - image[..., None, None]) ** 2) / (2 * range**2))
    nearness = np.exp(-squares / (2 * sigma**2)) * (squares <= radius**2)
    return weighted_mean(values, likeness * nearness * opacity(alpha, radius, border))


def nlmeans(image, patch, search, h, noise=0, border="reflect", alpha=None):
    patches = sliding_window_view(
        np.pad(image, patch + search, PADDING[border]), (2 * patch + 1,) * 2
    )
    rows, columns = image.shape
    own = patches[search : search + rows, search : search + columns]
    weights = np.empty((rows, columns, 2 * search + 1, 2 * search + 1))
    for dy, dx in np.ndindex(weights.shape[2:]):
        distance = weighted_mean((patches[dy : dy + rows, dx : dx + columns] - own) ** 2, 1)
        weights[..., dy, dx] = np.exp(-np.maximum(distance - 2 * noise**2, 0) / h**2)
    values = windows(image, search, border)
    return weighted_mean(values, weights * opacity(alpha, search, border)) + 0 * image


def steps_of(cases):
    """A case is a reference, named as its filter, and the parameters of both."""
    return {
        f"{reference.__name__}{number}": " ".join(
            [reference.__name__, *(f"{key}={value}" for key, value in params.items())]
        )
        for number, (reference, params) in enumerate(cases)
    }


def check(cases, image, *, run=apply_each, dtype="float32", tolerance=1e-5, **options):
    steps = steps_of(cases)
    results = run(steps, image, dtype=dtype, **options)
    if "nodata" in options:
        image = np.where(image == options["nodata"], np.nan, image)
        results = {name: np.where(r == options["nodata"], np.nan, r) for name, r in results.items()}
    for name, (reference, params) in zip(steps, cases, strict=True):
        print(steps[name], image.shape)
        exact = by_band(lambda plane, f=reference, p=params: f(plane, **p), image)
        if np.any(np.abs(exact) > 1e-9):
            assert_close(results[name], exact, tolerance)
        else:
            assert np.nanmax(np.abs(results[name])) < 1e-6 * np.nanmax(image)


def each_filter(white):
    return [
        (gaussian, {"sigma": 1.3}),
        (mean, {"radius": 2}),
        (mean, {"radius": 5, "shape": "disk"}),
        (stddev, {"radius": 2}),
        (lee, {"radius": 2, "looks": 4}),
        (guided, {"radius": 2, "eps": white**2 / 20}),
        (bilateral, {"sigma": 1.1, "range": white / 5}),
        (nlmeans, {"patch": 1, "search": 2, "h": white / 4, "noise": white / 10}),
    ]


def test_each_filter_at_any_size_and_tile(storage):
    cases = each_filter(255)
    check(cases, random_image(bands=3), run=assert_tiling_invariant, storage=storage)
    for shape in [(1, 1), (1, 37), (41, 1)] if storage == "buffers" else []:
        check(cases, random_image(shape, bands=3), storage=storage)


@pytest.mark.oclgrind
def test_a_tiny_image():
    check(each_filter(255), random_image((9, 11), bands=3))


@pytest.mark.exhaustive
def test_float64_keeps_its_precision():
    check(each_filter(1), random_image(dtype="float64"), dtype="float64", tolerance=1e-12)


@pytest.mark.exhaustive
def test_invalid_samples_are_left_out_and_clean_tiles_agree():
    image = random_image(dtype="int16", nodata=-9999)
    image[:30, :40] = random_image((30, 40), "int16", invalid=0.3, nodata=-9999)
    image[5:20, 5:20] = -9999
    check(each_filter(65535), image, run=assert_tiling_invariant, nodata=-9999)


@pytest.mark.exhaustive
def test_borders():
    cases = [
        (reference, {**params, "border": border})
        for border in ["mirror", "nearest", "constant"]
        for reference, params in each_filter(65535)
    ]
    check(cases, random_image((23, 37), "uint16"))


@pytest.mark.exhaustive
def test_long_windows():
    cases = [
        (gaussian, {"sigma": 12, "truncate": 3}),
        (mean, {"radius": 0}),
        (mean, {"radius": 30, "border": "constant"}),
        (mean, {"radius": 500}),
        (mean, {"radius": 40, "shape": "disk"}),
        (stddev, {"radius": 25, "border": "constant"}),
        (nlmeans, {"patch": 5, "search": 1, "h": 20000}),
    ]
    check(cases, random_image((53, 71), "uint16"), run=assert_tiling_invariant)


@pytest.mark.exhaustive
def test_long_windows_with_invalid_samples():
    image = random_image((47, 131), "float32")
    image[:, :20] = random_image((47, 20), "float32", invalid=0.4)
    cases = [(mean, {"radius": 20, "shape": "disk"}), (stddev, {"radius": 20})]
    check(cases, image, run=assert_tiling_invariant)


def test_the_longest_mean():
    image = random_image((3, 5))
    exact = ndimage.uniform_filter(image.astype(float), 8193, mode="nearest")
    assert_close(apply("mean radius=4096 border=nearest", image, dtype="float32"), exact)


def test_stacks():
    stack = random_image((7, 23, 37), "uint16")
    steps = {
        "gaussian": "gaussian sigma=1 sigma_z=1.5",
        "planes": "gaussian sigma=1",
        "mean": "mean radius=1 radius_z=2",
        "disk": "mean radius=2 radius_z=1 shape=disk",
    }
    results = assert_tiling_invariant(steps, stack, axes="ZYX", dtype="float32")
    stack, cylinder = stack.astype(float), np.stack([squared_distances(2) <= 4] * 3)
    assert_close(results["gaussian"], ndimage.gaussian_filter(stack, (1.5, 1, 1)))
    assert_close(results["planes"], ndimage.gaussian_filter(stack, (0, 1, 1)))
    assert_close(results["mean"], ndimage.uniform_filter(stack, (5, 3, 3)))
    assert_close(results["disk"], ndimage.correlate(stack, cylinder / cylinder.sum()))


@pytest.mark.exhaustive
def test_extreme_samples():
    """Data where sums of squares would cancel, and running sums would never recover."""
    steps = {
        "small": "stddev radius=2",
        "large": "stddev radius=20",
        "mean": "mean radius=6",
        "bilateral": "bilateral sigma=1 range=0.5",
    }
    noise = np.random.default_rng(1).normal(size=(43, 90))
    cliff = np.where(np.arange(90) < 45, 0, 3000) + noise / 100
    for image in [30000 + 3 * noise, cliff]:
        image = image.astype("float32")
        results = apply_each(steps, image)
        np.testing.assert_allclose(results["small"], stddev(image.astype(float), 2), rtol=1e-5)
        np.testing.assert_allclose(results["large"], stddev(image.astype(float), 20), rtol=1e-5)
    assert apply_each(steps, np.full((43, 90), 3000.1, "float32"))["large"].max() < 1e-6

    image = noise.astype("float32")
    plain = apply_each(steps, image)
    image[10, 10], image[30, 70] = np.inf, -1e30
    results, untouched = apply_each(steps, image), np.ones(image.shape, bool)
    untouched[4:17, 4:17] = untouched[24:37, 64:77] = False
    assert np.all(results["mean"][4:17, 4:17] == np.inf)
    assert_same(results["mean"][untouched], plain["mean"][untouched])
    assert_close(
        results["bilateral"][:30, 45:], bilateral(image[:, 30:].astype(float), 1, 0.5)[:30, 15:]
    )


@pytest.mark.parametrize("kind", ["unassalpha", "assocalpha"])
@pytest.mark.exhaustive
def test_alpha_weights_colours(kind):
    image = random_image((23, 37), "uint16", bands=2)
    image[::3, ::4, 1] = 0
    alpha = image[..., 1].astype(float)
    factor = alpha / 65535 if kind == "assocalpha" else np.ones(alpha.shape)
    image[..., 0] = image[..., 0] * factor
    gray = image[..., 0] / np.where(alpha > 0, factor, 1)
    cases = each_filter(65535)[4:]
    results = apply_each(steps_of(cases), image, dtype="float32", extrasamples=[kind])
    for name, (reference, params) in zip(steps_of(cases), cases, strict=True):
        exact = reference(gray, **params, alpha=alpha) * factor
        assert_close(results[name][alpha > 0, 0], exact[alpha > 0])
        assert_close(results[name][..., 1], alpha)


def test_sauvola_and_nominal_types():
    image = random_image(dtype="uint16")
    steps = {
        "default": "sauvola radius=7 border=mirror",
        "set": "sauvola radius=7 k=0.4 range=9000 border=mirror",
        "mean": "mean radius=1",
        "stddev": "stddev radius=1",
    }
    results = apply_each(steps, image)
    for name, k, span in [("default", 0.2, 65535 / 2), ("set", 0.4, 9000)]:
        threshold = threshold_sauvola(image.astype(float), 15, k, span)
        sure = np.abs(image - threshold) > 0.1
        assert_same(results[name][sure], np.uint8(255) * (image > threshold)[sure])
    assert_same(results["mean"], np.rint(mean(image.astype(float), 1)).astype("uint16"))
    assert results["stddev"].dtype == np.float32


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("gaussian sigma=2000", "limit is 4096"),
        ("mean radius=4097", "4096"),
        ("bilateral sigma=22 range=1", "limit is 64"),
        ("bilateral sigma=1 range=0", "range"),
        ("guided radius=1 eps=0", "eps"),
        ("nlmeans h=1 search=65", "64"),
        ("lee radius=1 looks=0", "looks"),
    ],
)
def test_refusals(tmp_path, step, words):
    source = write_image(tmp_path / "in.tif", random_image())
    assert words in fails(2, "run", "-e", step, source, "-o", tmp_path / "out.tif")


@pytest.mark.parametrize("radius", [1, 8, pytest.param(19, marks=pytest.mark.exhaustive)])
@pytest.mark.exhaustive
def test_bilateral_across_its_blocks(storage, radius):
    """On a CPU a block is up to 256 pixels wide, and pairs of pixels reach in from outside."""
    image = random_image((41, 301), "float32", invalid=0.002)
    spread = float(np.nanstd(image))
    step = f"bilateral sigma={radius / 2} radius={radius} range={spread}"
    result = assert_tiling_invariant(step, image, tiles=["150x17"], storage=storage)
    assert_close(result, bilateral(image.astype(float), radius / 2, spread, radius))
