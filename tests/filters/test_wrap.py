"""`border = wrap`, and grids that go round the globe."""

import numpy as np
import pytest
from scipy import ndimage

from support import (
    apply,
    apply_each,
    assert_close,
    assert_same,
    assert_tiling_invariant,
    halotile_json,
    random_image,
    write_image,
)
from support.examples import EXAMPLES, steps_of, wants_of

pytestmark = pytest.mark.filters
WRAP = ("--set", "pipeline.border=wrap")
GLOBE = ("reflect", "wrap")


def degrees(step, west=-180.0):
    """Options for write_image: pixels of `step` degrees in WGS 84, from 40 degrees north."""
    keys = (1, 1, 0, 3, 1024, 0, 1, 2, 1025, 0, 1, 1, 2048, 0, 1, 4326)
    tags = [(33550, "d", 3, (step, step, 0)), (33922, "d", 6, (0, 0, 0, west, 40, 0))]
    return {"extratags": [*tags, (34735, "H", len(keys), keys)]}


def blurred(image, sigma, mode="wrap"):
    return ndimage.gaussian_filter(image.astype(float), sigma, mode=mode)


def test_wrap_is_scipys(storage):
    image = random_image((37, 53), "float32")
    chains = {
        "chain": ["gaussian sigma=1", "erode radius=1"],
        "wider": "mean radius=60",
        "padded": "pad margin=70",
        "mixed": ["gaussian sigma=1 border=nearest", "erode radius=1"],
    }
    results = assert_tiling_invariant(chains, image, *WRAP, storage=storage, tiles=["16x16"])
    assert_close(results["chain"], ndimage.minimum_filter(blurred(image, 1), 3, mode="wrap"))
    assert_close(results["wider"], ndimage.uniform_filter(image.astype(float), 121, mode="wrap"))
    assert_same(results["padded"], np.pad(image, 70, "wrap"))
    mixed = ndimage.minimum_filter(blurred(image, 1, "nearest"), 3, mode="wrap")
    assert_close(results["mixed"], mixed)


def test_a_global_grid_wraps_along_x_only(storage):
    image = random_image((30, 180), "float32")
    chains = {
        "default": ["gaussian sigma=1", "gaussian sigma=1"],
        "explicit": "gaussian sigma=1 border=reflect",
    }
    results = assert_tiling_invariant(chains, image, storage=storage, tiles=["16"], **degrees(2))
    assert_close(results["default"], blurred(blurred(image, 1, GLOBE), 1, GLOBE))
    assert_close(results["explicit"], blurred(image, 1, "reflect"))


@pytest.mark.exhaustive
def test_which_grids_go_round():
    image, step = random_image((30, 180), "float32"), "gaussian sigma=1"
    closed = np.hstack([image, image[:, :1]])
    twice = blurred(blurred(image, 1, GLOBE), 1, GLOBE)
    result = assert_tiling_invariant([step, step], closed, **degrees(2, -181))
    assert_close(result, np.hstack([twice, twice[:, :1]]))
    assert_close(apply(step, image, **degrees(1.9)), blurred(image, 1, "reflect"))
    cropped = apply(["crop width=179", step], image, **degrees(2))
    assert_close(cropped, blurred(image[:, :179], 1, "reflect"))
    band = apply(["crop y=5", step], image, **degrees(2))
    assert_close(band, blurred(image[5:], 1, GLOBE))


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("family", "needs"),
    # Objects and floods end at the image's edge, so they do have a seam.
    [
        group
        for group in EXAMPLES
        if set(wants_of(group[1])) <= {"bands"} and group[0] not in ("objects", "flood")
    ],
)
def test_no_filter_has_a_seam_at_the_date_line(family, needs):
    """The middle one of three globes side by side has none. They lie 2 degrees to the pixel too."""
    wants = wants_of(needs)
    steps = steps_of(family, needs)
    # These measure the whole image, or have a frame of their own.
    for name in {"clahe", "crop", "flowdir", "pad", "rotate", "stretch"} & set(steps):
        del steps[name]
    if not steps:
        pytest.skip("no filter of this group wraps")
    image = random_image((30, 180), "uint8", bands=int(wants.get("bands", 1)), nodata=255)
    image[10:14, -3:] = 255
    options = {"nodata": 255, "dtype": "float32", "rgb": wants.get("bands") == "3", **degrees(2)}
    results = assert_tiling_invariant(steps, image, tiles=["48x17"], **options)
    three = apply_each(steps, np.hstack([image] * 3), "--set", "pipeline.border=reflect", **options)
    for name, result in results.items():
        assert_close(result, np.hsplit(three[name], 3)[1], 1e-4)


@pytest.mark.exhaustive
def test_wrap_along_z_and_with_holes(storage):
    stack = random_image((3, 20, 33), "float32", invalid=0.05)
    step = "gaussian sigma=1 sigma_z=1.5 border=wrap"
    result = assert_tiling_invariant(step, stack, axes="ZYX", storage=storage)
    valid, sigma = np.isfinite(stack), (1.5, 1, 1)
    expected = blurred(np.nan_to_num(stack), sigma) / blurred(valid, sigma)
    assert_close(result, np.where(valid, expected, np.nan))


@pytest.mark.exhaustive
def test_a_filter_of_the_users_wraps(tmp_path):
    (tmp_path / "far.cl").write_text(
        "//! [filter]\n//! summary = Far\n//! radius = 9\nreturn in(-9, 7);\n"
    )
    image = random_image((5, 40))
    result = apply("far border=wrap", image, "--plugin-dir", tmp_path, tile="16")
    assert_same(result, np.roll(image, (-7, 9), (0, 1)))


@pytest.mark.exhaustive
def test_one_compressed_strip_is_read_once(tmp_path):
    image = random_image((3000, 3000))
    source = write_image(tmp_path / "in.tif", image, rowsperstrip=3000, compression="zlib")
    step = "erode radius=2 border=wrap"
    sweeps = halotile_json("plan", "-e", step, source, "--memory=16M")["images"][0]["sweeps"]
    assert [sweep["makes"] for sweep in sweeps[:-1]] == ["spill of source"]
    assert_same(apply(step, source, "--memory=16M"), ndimage.minimum_filter(image, 5, mode="wrap"))
