"""The detail family, against SciPy and scikit-image."""

from functools import partial

import numpy as np
import pytest
import skimage
from linear import averaged, by_band, centred
from scipy import ndimage
from skimage.filters import sato
from skimage.restoration import richardson_lucy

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

SHARPEN = np.array([[-1, -1, -1], [-1, 16, -1], [-1, -1, -1]])
BINOMIAL = np.outer([1, 6, 15, 20, 15, 6, 1], [1, 5, 10, 10, 5, 1])


def convolve_step(matrix, more=""):
    return f"convolve matrix={'/'.join(','.join(map(str, row)) for row in matrix.tolist())} {more}"


def convolve(matrix, divisor=1, offset=0, mode="reflect"):
    """Each of these returns a step, and its reference for one plane."""
    linear = partial(ndimage.correlate, weights=matrix / divisor, mode=mode)
    policy = centred if matrix.min() < 0 or not matrix.any() else averaged
    step = convolve_step(matrix, f"divisor={divisor} offset={offset} border={mode}")
    return step, lambda image: policy(linear, image) + offset


def unsharp(mode):
    def reference(image):
        blurred = averaged(partial(ndimage.gaussian_filter, sigma=1.2, mode=mode), image)
        return image + 1.5 * (image - blurred)

    return f"unsharp sigma=1.2 amount=1.5 border={mode}", reference


def sobel(mode):
    return f"sobel border={mode}", lambda image: np.hypot(
        *(centred(partial(ndimage.sobel, axis=axis, mode=mode), image) for axis in (0, 1))
    )


def log(mode):
    return f"log sigma=1.2 border={mode}", partial(
        centred, partial(ndimage.gaussian_laplace, sigma=1.2, mode=mode)
    )


def dog(mode):
    blur = partial(ndimage.gaussian_filter, mode=mode)
    return f"dog sigma=1.2 border={mode}", partial(centred, lambda a: blur(a, 1.2) - blur(a, 1.92))


def ridges(mode):
    def derivative(first, second, image):
        blur = partial(ndimage.gaussian_filter, sigma=1.2 / np.sqrt(2), truncate=10)
        padding = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge"}.get(mode, mode)
        return blur(blur(np.pad(image, 20, padding), order=first), order=second)[20:-20, 20:-20]

    def reference(image):
        axes = [(0, 1), (1, 0)]
        hessian = [[centred(partial(derivative, a, b), image) for a in axes] for b in axes]
        lowest = np.linalg.eigvalsh(np.nan_to_num(np.moveaxis(hessian, (0, 1), (2, 3))))[..., 0]
        return 1.2**2 * np.maximum(-lowest, 0) + 0 * image

    return f"ridges sigma=1.2 border={mode}", reference


def restore(image, forward, backward, iterations):
    estimate = 1 + 0 * image
    for _ in range(iterations):
        estimate *= averaged(backward, np.maximum(image, 0) / averaged(forward, estimate))
    return estimate


def deconvolve(mode):
    blur = partial(ndimage.gaussian_filter, sigma=1.2, mode=mode)
    return f"deconvolve sigma=1.2 iterations=3 border={mode}", lambda image: restore(
        image, blur, blur, 3
    )


def each_filter(mode="reflect"):
    return [
        convolve(SHARPEN, 8, 0.5, mode),
        convolve(BINOMIAL, 1000, 0, mode),
        *(case(mode) for case in (unsharp, sobel, log, dog, ridges, deconvolve)),
    ]


def check(cases, image, *, run=apply_each, dtype="float32", tolerance=1e-5, **options):
    steps = {f"case{number}": step for number, (step, _) in enumerate(cases)}
    results = run(steps, image, dtype=dtype, **options)
    for name, (step, reference) in zip(steps, cases, strict=True):
        exact = by_band(reference, image)
        margin = tolerance * max(np.nanmax(np.abs(exact)), np.nanmax(image) / 10)
        np.testing.assert_allclose(results[name], exact, rtol=0, atol=margin, err_msg=step[:200])


@pytest.mark.exhaustive
def test_each_filter_at_any_size_and_tile(storage):
    check(each_filter(), random_image(bands=3), run=assert_tiling_invariant, storage=storage)
    for shape in [(1, 1), (1, 37), (41, 1)] if storage == "buffers" else []:
        check(each_filter(), random_image(shape, bands=3), storage=storage)


@pytest.mark.oclgrind
def test_a_tiny_image():
    check(each_filter(), random_image((9, 11), bands=3))


@pytest.mark.exhaustive
def test_float64_keeps_its_precision():
    cases = [case for case in each_filter() if not case[0].startswith("ridges")]
    check(cases, random_image(dtype="int32") // 2 + 2**30, dtype="float64", tolerance=1e-12)


@pytest.mark.exhaustive
def test_invalid_samples_and_clean_tiles():
    image = random_image((67, 131), "float32")
    image[:30, :30] = random_image((30, 30), "float32", invalid=0.2)
    check(each_filter(), image, run=assert_tiling_invariant)


@pytest.mark.exhaustive
def test_borders():
    cases = [case for mode in ("mirror", "nearest", "constant") for case in each_filter(mode)]
    check(cases, random_image((23, 37), "uint16"))


@pytest.mark.exhaustive
def test_matrices_of_any_shape():
    generator = np.random.default_rng(2)
    shapes = [(1, 1), (1, 4), (6, 1), (2, 2), (7, 7), (12, 9)]
    matrices = [
        generator.integers(1, 10, shape) * generator.choice([-1, 1], shape) for shape in shapes
    ]
    matrices += [
        np.zeros((3, 3)),
        # With more weights than this it would go through Fourier transforms.
        generator.normal(size=(31, 20)) * (generator.random((31, 20)) < 0.3),
        np.outer(generator.normal(size=10), generator.normal(size=13)),
        BINOMIAL + np.eye(7, 6) / 10,
    ]
    cases = [convolve(matrix, -3) for matrix in matrices]
    check(cases, random_image((43, 59), "int16"), run=assert_tiling_invariant)


def test_the_largest_matrix():
    matrix, image = np.random.default_rng(3).integers(0, 10, (255, 255)), random_image((9, 11))
    padded = np.pad(image.astype(float), 127, "symmetric")
    exact = [
        [(padded[y : y + 255, x : x + 255] * matrix).sum() for x in range(11)] for y in range(9)
    ]
    assert_close(apply(convolve_step(matrix), image, dtype="float32"), exact, 2e-6)


def test_rounding_thresholds_and_nominal_types():
    image = random_image()
    steps = {
        "sharpen": convolve_step(SHARPEN, "divisor=8"),
        "sixths": "convolve matrix=1,1,1/1,1,1 divisor=6",
        "unsharp": "unsharp sigma=1 threshold=40",
        "sobel": "sobel",
    }
    results, exact = apply_each(steps, image), image.astype(float)
    for name, matrix, divisor in [("sharpen", SHARPEN, 8), ("sixths", np.ones((2, 3)), 6)]:
        rounded = np.rint(ndimage.correlate(exact, matrix) / divisor).clip(0, 255)
        assert_same(results[name], rounded.astype("uint8"))
    detail = exact - ndimage.gaussian_filter(exact, 1)
    sure = np.abs(np.abs(detail) - 40) > 0.01
    assert_close(results["unsharp"][sure], (exact + detail * (np.abs(detail) >= 40))[sure])
    assert results["sobel"].dtype == np.float32


@pytest.mark.parametrize("kind", ["unassalpha", "assocalpha"])
@pytest.mark.exhaustive
def test_alpha(kind):
    image = random_image((23, 37), "uint16", bands=2) | 1024
    alpha = image[..., 1] / 65535
    premultiplied = kind == "assocalpha"
    image[..., 0] = image[..., 0] * alpha**premultiplied
    gray = image[..., 0] / alpha**premultiplied
    steps = {
        "sum": "convolve matrix=1,2,1 offset=7",
        "sharpen": convolve_step(SHARPEN),
        "unsharp": "unsharp sigma=1",
        "deconvolve": "deconvolve sigma=1 iterations=2",
    }
    results = apply_each(steps, image, dtype="float32", extrasamples=[kind])
    gaussian = partial(ndimage.gaussian_filter, sigma=1)
    row = partial(ndimage.correlate, weights=np.array([[1, 2, 1]]) / 4)

    def blur(plane):
        return gaussian(plane * alpha) / gaussian(alpha)

    for name, colour, opacity in [
        ("sum", 4 * row(gray * alpha) / row(alpha) + 7, row(alpha)),
        ("sharpen", ndimage.correlate(gray, SHARPEN), alpha),
        ("unsharp", 2 * gray - blur(gray), alpha),
        ("deconvolve", restore(gray, blur, blur, 2), alpha),
    ]:
        assert_close(results[name][..., 0], colour * opacity**premultiplied)
        assert_close(results[name][..., 1], opacity * 65535)


@pytest.mark.exhaustive
def test_stacks(tmp_path):
    stack, psf = random_image((7, 23, 37), "uint16"), random_image((3, 4, 5), "uint8")
    steps = {
        "log": "log sigma=1 sigma_z=0.8",
        "dog": "dog sigma=1 sigma2=2 sigma_z=0.5",
        "sigma": "deconvolve sigma=1 sigma_z=0.8 iterations=2",
        "psf": f"deconvolve psf={write_image(tmp_path / 'psf.tif', psf, axes='ZYX')} iterations=2",
    }
    results = assert_tiling_invariant(steps, stack, axes="ZYX", dtype="float32")
    stack, weights = stack.astype(float), psf / psf.sum()
    blur = partial(ndimage.gaussian_filter, sigma=(0.8, 1, 1))
    assert_close(results["log"], ndimage.gaussian_laplace(stack, (0.8, 1, 1)))
    assert_close(results["dog"], blur(stack, sigma=(0.5, 1, 1)) - blur(stack, sigma=(1, 2, 2)))
    assert_close(results["sigma"], restore(stack, blur, blur, 2))
    both = (partial(linear, weights=weights) for linear in (ndimage.convolve, ndimage.correlate))
    assert_close(results["psf"], restore(stack, *both, 2))


def test_deconvolve_is_scikit_images(tmp_path):
    image, psf = random_image(dtype="uint16"), random_image((5, 7), "float32")
    step = f"deconvolve psf={write_image(tmp_path / 'psf.tif', psf)} iterations=8 border=constant"
    exact = richardson_lucy(image.astype(float), psf.astype(float), 8, clip=False)
    assert_close(apply(step, image, dtype="float32"), exact)


@pytest.mark.exhaustive
def test_a_thousand_iterations():
    image, blur = random_image((19, 23), "uint16"), partial(ndimage.gaussian_filter, sigma=0.5)
    result = apply("deconvolve sigma=0.5 iterations=1000", image, dtype="float32")
    assert_close(result, restore(image.astype(float), blur, blur, 1000), 1e-4)


@pytest.mark.skipif(
    skimage.__version__.startswith("0.1"), reason="sato took its present form in 0.20"
)
def test_ridges_are_scikit_images():
    image = random_image(dtype="uint16")
    results = apply_each(
        {"bright": "ridges sigma=2", "dark": "ridges sigma=2 polarity=dark"}, image
    )
    for name, result in results.items():
        exact = sato(image.astype(float), [2], black_ridges=name == "dark", mode="reflect")
        assert_close(result[12:-12, 12:-12], exact[12:-12, 12:-12], 5e-5)


@pytest.mark.parametrize(
    ("step", "psf", "words"),
    [
        ("convolve matrix=1 divisor=0", None, "divisor cannot be 0"),
        (convolve_step(np.ones((1, 256), int)), None, "256 columns, and the limit is 255"),
        ("log sigma=0", None, "sigma"),
        ("dog sigma=1 sigma2=2000", None, "lower sigma2"),
        ("ridges sigma=1000", None, "limit is 4096"),
        ("deconvolve", None, "give sigma"),
        ("deconvolve sigma=1 iterations=1001", None, "1000"),
        ("deconvolve sigma=1", np.ones((3, 3)), "one or the other"),
        ("deconvolve", np.zeros((3, 3)), "above 0"),
        ("deconvolve", np.ones((256, 3)), "256 rows"),
        ("deconvolve", np.ones((2, 3, 3)), "2 planes"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_refusals(tmp_path, step, psf, words):
    source = write_image(tmp_path / "in.tif", random_image())
    if psf is not None:
        axes = "ZYX" if psf.ndim == 3 else None
        step += f" psf={write_image(tmp_path / 'psf.tif', psf.astype('float32'), axes=axes)}"
    assert words in fails(2, "run", "-e", step, source, "-o", tmp_path / "out.tif")
