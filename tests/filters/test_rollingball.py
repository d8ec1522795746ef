"""`rollingball`, against ImageJ and against the same method in SciPy."""

import itertools

import numpy as np
import pytest
from scipy import ndimage

from support import (
    apply,
    apply_each,
    assert_close,
    assert_same,
    assert_tiling_invariant,
    random_image,
    read_image,
    write_image,
)
from support.fiji import run_java

pytestmark = pytest.mark.filters


def scene(dtype, shape=(75, 109)):
    """Noise and spots on a wavy slope."""
    y, x = np.indices(shape)
    spots = ndimage.gaussian_filter(1.0 * (random_image(shape, "float32", seed=1) < 0.01), 2)
    light = 30 + x / 2 + 20 * np.sin(y / 9) + 1200 * spots + 20 * random_image(shape, "float32")
    return (np.minimum(light, 255) * (1 if dtype == "uint8" else 9.3)).astype(dtype)


def enlarge(small, size, factor):
    """Along the first axis, between the centres of cells and on beyond the outermost."""
    place = (np.arange(size) + 0.5) / factor - 0.5
    first = np.clip(np.floor(place).astype(int), 0, len(small) - 2)
    share = (place - first)[:, None]
    return small[first] * (1 - share) + small[first + 1] * share


def background_of(image, radius, smooth=True):
    factor, cut = [(1, 24), (2, 24), (4, 32), (8, 40)][np.searchsorted([10, 30, 100], radius)]
    radius /= factor
    reach = int(radius - int(cut * radius) // 100 + 0.5)
    y, x = np.ogrid[-reach : reach + 1, -reach : reach + 1]
    ball = np.sqrt(np.maximum(radius**2 - x**2 - y**2, 0))
    image = ndimage.uniform_filter(image.astype(float), 3 if smooth else 1, mode="nearest")
    cells = np.pad(image, [(0, -side % factor) for side in image.shape], "edge")
    small = cells.reshape(-1, factor, cells.shape[1] // factor, factor).min((1, 3))
    small = np.pad(np.nan_to_num(small, nan=np.inf), reach, constant_values=np.inf)
    small = ndimage.grey_opening(small, structure=ball, mode="nearest")[reach:-reach, reach:-reach]
    if factor == 1:
        return small
    return enlarge(enlarge(small, len(image), factor).T, image.shape[1], factor).T


def test_each_way_to_use_it(storage):
    image = scene("uint16")
    steps = {
        "usual": "rollingball",
        "light": "rollingball background=light",
        "small": "rollingball radius=6.5 smooth=no output=background",
    }
    results = assert_tiling_invariant(steps, image, tiles=["48x17"], storage=storage)
    assert results["usual"].dtype == "uint16"
    assert_close(results["usual"], image - background_of(image, 50))
    assert_close(results["light"], 65535.0 + image + background_of(-1.0 * image, 50), 1e-7)
    assert_close(results["small"], background_of(image, 6.5, smooth=False))


@pytest.mark.exhaustive
def test_each_plane_by_itself_with_a_radius_in_micrometres(storage):
    stack = np.array([scene("int16") - 500, -scene("int16")[::-1]])
    sizes = {"axes": "ZYX", "PhysicalSizeX": 0.25, "PhysicalSizeY": 0.25}
    result = apply("rollingball radius=5um", stack, axes="ZYX", metadata=sizes, storage=storage)
    assert result.dtype == "float32"
    assert_close(result, [plane - background_of(plane, 20) for plane in stack])


@pytest.mark.exhaustive
def test_the_ball_passes_over_holes(storage):
    image = scene("float32")
    hole = np.zeros(image.shape, bool)
    hole[21:50, 30:71] = hole[:, -9:] = True
    image[hole] = np.nan
    steps = {"fine": "rollingball radius=8 smooth=no", "usual": "rollingball output=background"}
    results = assert_tiling_invariant(steps, image, storage=storage)
    with np.errstate(invalid="ignore"):
        assert_close(results["fine"], image - background_of(image, 8, smooth=False))
    assert_same(np.isnan(results["usual"]), hole)
    assert np.nanmin(image) < np.nanmin(results["usual"]) + 50
    assert np.nanmax(results["usual"] - image) < 200


@pytest.mark.exhaustive
def test_an_image_smaller_than_a_cell():
    image = np.array([[5, 9, 7]], "float32")
    assert_close(apply("rollingball smooth=no", image), image - 5)


@pytest.mark.exhaustive
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_it_is_imagejs(tmp_path, dtype):
    source = write_image(tmp_path / "in.tif", scene(dtype, (203, 261)))
    cases = [(radius, False, False, True) for radius in (0.7, 10, 10.5, 30, 77.7, 100, 150)]
    cases += itertools.product([50], *[[False, True]] * 3)
    calls = [[source, tmp_path / f"{n}.tif", *case] for n, case in enumerate(cases)]
    run_java("Background.java", *("\n".join(map(str, call)) for call in calls))
    steps = {
        str(n): f"rollingball radius={radius} output={'background' if create else 'objects'} "
        f"background={'light' if light else 'dark'} smooth={'yes' if smooth else 'no'}"
        for n, (radius, create, light, smooth) in enumerate(cases)
    }
    for name, result in apply_each(steps, source).items():
        difference = abs(result.astype(float) - read_image(tmp_path / f"{name}.tif"))
        assert difference.max() <= (0.002 if dtype == "float32" else 1), steps[name]
        assert difference.mean() < 0.03, steps[name]


@pytest.mark.exhaustive
def test_an_image_that_wraps_has_no_edge():
    image = scene("float32", (40, 52))
    nine = np.tile(image, (3, 3))
    result = assert_tiling_invariant("rollingball radius=14 border=wrap", image)
    assert_close(result, (nine - background_of(nine, 14))[40:80, 52:104])
