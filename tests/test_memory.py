"""Many histograms and large radii keep within the memory, with the bits that they have without."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from support import apply, assert_close, assert_same, halotile_json, random_image, write_image

MEBIBYTE = 1 << 20
AMPLE = "--memory=2G"


def sweeps_of(step, source, *args):
    return halotile_json("plan", "-e", step, source, *args)["images"][0]["sweeps"]


@pytest.fixture(scope="module")
def huge(tmp_path_factory):
    """100,000 x 80,000 pixels, of which one tile is stored."""
    path = tmp_path_factory.mktemp("huge") / "huge.tif"
    options = {"shape": (80_000, 100_000), "dtype": "uint8", "tile": (512, 512), "metadata": None}
    tiles = [np.zeros((512, 512), "uint8")] + [None] * (157 * 196 - 1)
    tifffile.imwrite(path, iter(tiles), compression="zlib", **options)
    return path


LARGEST = ["clahe", "mean radius=4096", "gaussian sigma=1024"]
MORE = ["stddev radius=4096", "dog sigma=500 sigma2=1000", "erode radius=4096", "distance max=4096"]


@pytest.mark.parametrize(
    "step", [*LARGEST, *(pytest.param(step, marks=pytest.mark.exhaustive) for step in MORE)]
)
def test_the_largest_jobs_are_planned_within_the_default(huge, step):
    for sweep in sweeps_of(step, huge, "--threads=2"):
        assert sweep["memory"]["host_bytes"] <= 256 * MEBIBYTE


@pytest.mark.filters
def test_many_planes_are_equalised_in_parts():
    stack = random_image((100, 32, 32), "uint16")
    result = apply("equalize scope=plane", stack, "--memory=16M", axes="ZYX")
    ranks = [np.searchsorted(np.sort(plane, None), plane, "right") for plane in stack]
    assert_close(result, np.array(ranks) / 1024 * 65535)


@pytest.mark.filters
@pytest.mark.exhaustive
@pytest.mark.parametrize("dtype", ["uint16", "float32"])
@pytest.mark.parametrize("step", ["equalize", "stretch", "threshold", "clahe cell=8"])
def test_parts_change_no_bit(step, dtype):
    stack = random_image((2, 2, 3, 130, 140), dtype, invalid=0.01 * (dtype == "float32"))
    step, options = step + " scope=plane", {"axes": "TZCYX", "dtype": "float32"}
    assert_same(apply(step, stack, "--memory=8M", **options), apply(step, stack, AMPLE, **options))


@pytest.mark.filters
@pytest.mark.exhaustive
def test_cells_borrow_across_parts(storage):
    image = random_image((203, 901), bands=2, nodata=0)
    image[20:150, 100:700] = 0
    options = {"nodata": 0, "storage": storage}
    result = apply("clahe cell=10", image, "--memory=4M", **options)
    assert_same(result, apply("clahe cell=10", image, AMPLE, **options))


@pytest.mark.exhaustive
def test_a_wide_window_is_cut_between_its_axes(tmp_path):
    image = random_image((90, 110), "uint16")
    source, step = write_image(tmp_path / "in.tif", image), "mean radius=600"
    assert len(sweeps_of(step, source, "--memory=4M")) == 2
    result = apply(step, source, "--memory=4M", dtype="float32")
    assert_close(result, ndimage.uniform_filter(image.astype(float), 1201))


@pytest.mark.filters
@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "step",
    [
        "mean radius=600",
        "mean radius=600 border=wrap",
        "gaussian sigma=150 border=mirror",
        "log sigma=150 border=constant",
        "stddev radius=600 border=nearest",
    ],
)
def test_that_cut_changes_no_bit(step):
    image = random_image((90, 110), "float32", bands=2, invalid=0.02)
    result = apply(step, image, "--memory=12M", alpha=True)
    assert_same(result, apply(step, image, AMPLE, "--tile=128", alpha=True))
