"""erode, dilate, open, close, tophat, blackhat, maxima and distance."""

import numpy as np
import pytest
from scipy import ndimage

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

REFERENCES = {
    "erode": ndimage.grey_erosion,
    "dilate": ndimage.grey_dilation,
    "open": ndimage.grey_opening,
    "close": ndimage.grey_closing,
    "tophat": ndimage.white_tophat,
    "blackhat": ndimage.black_tophat,
}
PADDING = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge", "constant": "constant"}


def footprint(radius, shape="square"):
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    return (x * x + y * y <= radius * radius) | (shape == "square")


def extreme(image, best, radius, shape="square", border="reflect"):
    """By the definition. `best` is np.fmin or np.fmax, which pass over NaN."""
    padded, result = np.pad(image, radius, PADDING[border]), image
    for y, x in np.argwhere(footprint(radius, shape)):
        result = best(result, padded[y : y + image.shape[0], x : x + image.shape[1]])
    return np.where(image == image, result, image)


def test_each_filter_matches_scipy():
    image = random_image((53, 71), "uint8", bands=3)
    results = apply_each({name: f"{name} radius=2" for name in REFERENCES}, image)
    for name, reference in REFERENCES.items():
        assert_same(results[name], reference(image, (5, 5, 1)), name)


@pytest.mark.parametrize("dtype", ["int16", "float32", "float64"])
@pytest.mark.exhaustive
def test_squares_of_many_sizes(dtype):
    image = random_image((307, 311), dtype)
    radii = {f"r{radius}": radius for radius in (0, 1, 4, 8, 15, 25, 230)}
    steps = {name: f"erode radius={radius}" for name, radius in radii.items()}
    for name, result in assert_tiling_invariant(steps, image, tiles=["112x97"]).items():
        assert_same(result, ndimage.minimum_filter(image, 2 * radii[name] + 1), name)


@pytest.mark.parametrize("size", [(3, 9001), (9001, 2)])
@pytest.mark.exhaustive
def test_radius_4096(size):
    image = np.cumsum(random_image(size, "int8"), dtype="int32").reshape(size)
    assert_same(apply("dilate radius=4096", image), ndimage.maximum_filter(image, 8193))


@pytest.mark.exhaustive
def test_disks():
    image = random_image((101, 113), "uint16")
    radii = {f"r{radius}": radius for radius in (1, 3, 4, 13, 40)}
    steps = {name: f"dilate radius={radius} shape=disk" for name, radius in radii.items()}
    for name, result in assert_tiling_invariant(steps, image).items():
        assert_same(result, extreme(image, np.fmax, radii[name], "disk"), name)


@pytest.mark.exhaustive
def test_a_point_dilates_to_the_largest_disk():
    image = np.zeros((521, 523), "uint8")
    image[260, 261] = 1
    expected = np.pad(footprint(255, "disk"), ((5, 5), (6, 6))).astype("uint8")
    assert_same(apply("dilate radius=255 shape=disk", image), expected)


@pytest.mark.parametrize("size", [(37, 41), (1, 1), (1, 37)])
@pytest.mark.exhaustive
def test_borders(size):
    image = random_image(size, "int8")
    cases = {f"{b}_{s}": (s, b) for b in PADDING for s in ("square", "disk")}
    steps = {name: "erode radius=5 shape={} border={}".format(*c) for name, c in cases.items()}
    for name, result in apply_each(steps, image).items():
        assert_same(result, extreme(image, np.fmin, 5, *cases[name]), name)


@pytest.mark.exhaustive
def test_invalid_samples_are_left_out(storage):
    image = random_image((67, 89), "float32")
    image[:20] = random_image((20, 89), "float32", invalid=0.4)
    image[2:18, 10:40] = np.nan
    steps = {
        "tophat": "tophat radius=4",
        "disk": "dilate radius=5 shape=disk",
        "maxima": "maxima radius=4 threshold=0.99",
    }
    results = assert_tiling_invariant(
        steps, image, tiles=["48x17"], storage=storage, dtype="float32"
    )
    assert_same(results["tophat"], image - extreme(extreme(image, np.fmin, 4), np.fmax, 4))
    assert_same(results["disk"], extreme(image, np.fmax, 5, "disk"))
    peaks = (image == extreme(image, np.fmax, 4)) & (image > np.float32(0.99))
    assert_same(results["maxima"], np.where(image == image, 255 * peaks, np.nan).astype("float32"))


def test_stack(storage):
    stack = random_image((13, 23, 29), "uint16")
    steps = {"box": "erode radius=1 radius_z=6", "disk": "close radius=2 radius_z=1 shape=disk"}
    results = apply_each(steps, stack, axes="ZYX", storage=storage)
    assert_same(results["box"], ndimage.grey_erosion(stack, (13, 3, 3)))
    cylinder = np.stack([footprint(2, "disk")] * 3)
    assert_same(results["disk"], ndimage.grey_closing(stack, footprint=cylinder))


def test_alpha_is_kept():
    image = random_image((31, 37), "uint8", bands=2)
    results = apply_each({"hat": "tophat radius=2", "peaks": "maxima radius=2"}, image, alpha=True)
    gray, alpha = image[..., 0], image[..., 1]
    assert_same(results["hat"], np.dstack([ndimage.white_tophat(gray, 5), alpha]))
    peaks = np.uint8(255) * (gray == ndimage.maximum_filter(gray, 5))
    assert_same(results["peaks"], np.dstack([peaks, alpha]))


def test_distance_matches_scipy(storage):
    image = (random_image((131, 149), "float32") > 0.0005).astype("uint8")
    limits = {"near": 7.5, "far": 4096}
    steps = {name: f"distance max={limit} border=constant" for name, limit in limits.items()}
    results = assert_tiling_invariant(steps, image, tiles=["48x17"], storage=storage)
    for name, limit in limits.items():
        assert results[name].dtype == np.float32
        assert_close(results[name], np.minimum(ndimage.distance_transform_edt(image), limit), 1e-6)


def test_distance_passes_over_invalid_samples():
    image = np.floor(random_image((37, 41), "float32", invalid=0.2) * 50)
    expected = np.minimum(ndimage.distance_transform_edt(image != 0), 5)
    assert_close(apply("distance max=5", image), np.where(image == image, expected, np.nan))
    assert (apply("distance max=5", np.ones((37, 41), "float32")) == 5).all()


@pytest.mark.parametrize(
    "step, named",
    [
        ("erode radius=4097", "4096"),
        ("tophat radius=256 shape=disk", "255"),
    ],
)
def test_refusals(tmp_path, step, named):
    source = write_image(tmp_path / "in.tif", random_image())
    assert named in fails(2, "run", "-e", step, source, "-o", tmp_path / "out.tif")
