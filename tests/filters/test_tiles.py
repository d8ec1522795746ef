"""No filter depends on the tile or the threads beside wide nodata areas, infinities and NaN."""

import numpy as np
import pytest
from scipy import ndimage

from support import apply, apply_each, assert_close, assert_same, random_image, write_image
from support.examples import EXAMPLES, steps_of, wants_of

pytestmark = pytest.mark.filters
NODATA = 255
# One tile that is patched, tiles that reuse each other's memory, and tiles too small to patch.
WAYS = [("2048x512", 1), ("300x256", 1), ("100x37", 3)]
# A second step shows whether the first one's NaN counts as invalid.
THEN = "mean radius=2"


def scene(dtype, bands=1, planes=()):
    """The left is nodata, and the width is no multiple of any block."""
    image = random_image((*planes, 300, 721), "uint8", bands=bands, nodata=NODATA).astype(dtype)
    plane = image[1] if planes else image
    (image[..., :480] if planes else image[:, :480])[...] = NODATA
    plane[200:203, 600:640] = NODATA
    if dtype == "float32":
        plane[40, 560], plane[41, 562], plane[120, 700] = np.inf, -np.inf, np.inf
        plane[100, 590:592], plane[280, 710] = 3e38, np.nan
    return image


def run_each_way(chains, images, **options):
    results = [
        apply_each(chains, images, "--threads", threads, tile=tile, nodata=NODATA, **options)
        for tile, threads in WAYS
    ]
    for result, way in zip(results[1:], WAYS[1:], strict=True):
        for name in chains:
            assert_same(result[name], results[0][name], f"{name} with {way}")
    return results[0]


def test_a_few_filters_of_each_kind():
    image = scene("float32")
    chains = {"far": "distance max=30", "chain": ["dog sigma=1", THEN], "rank": "median radius=1"}
    far = run_each_way(chains, image)["far"]
    expected = np.minimum(ndimage.distance_transform_edt(image != 0), 30)
    assert_close(far, np.where((image == NODATA) | np.isnan(image), np.nan, expected))


@pytest.mark.exhaustive
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_distance_in_the_last_block_of_a_row(dtype, tmp_path):
    image = np.where(random_image((1000, 2001), "float32") < 0.002, 0, 1).astype(dtype)
    image[:, :1200] = NODATA
    source = write_image(tmp_path / "in.tif", image, nodata=NODATA, tile=(256, 256))
    result = apply("distance max=30", source, "--threads=1")
    assert_close(result[:, 1200:], np.minimum(ndimage.distance_transform_edt(image), 30)[:, 1200:])


@pytest.mark.exhaustive
def test_infinities_that_a_step_makes():
    image = scene("uint8")
    image[image == 0] = 1
    image[50, 600] = 0
    run_each_way({"log": ["expr expr=log(a)", "dog sigma=1", THEN]}, image)


@pytest.mark.exhaustive
@pytest.mark.parametrize("dtype", ["float32", "uint8"])
@pytest.mark.parametrize(("family", "needs"), EXAMPLES)
def test_every_filter(family, needs, dtype):
    wants = wants_of(needs)
    image = scene(dtype, int(wants.get("bands", 1)), (3,) if "stack" in wants else ())
    images = {"source": image, "second": image[::-1]} if "inputs" in wants else image
    chains = {name: [step, THEN] for name, step in steps_of(family, needs).items()}
    for name in chains.keys() & {"majority", "aspect", "flowdir", "label", "watershed", "split"}:
        chains[name].insert(1, "cast type=float32")
    if dtype == "float32":
        chains.pop("watershed", None)  # infinities are no labels
    options = {"axes": "ZYX" if "stack" in wants else None, "rgb": wants.get("bands") == "3"}
    says = "^$|beyond 1e38|no brighter"
    run_each_way(chains, images, dtype="float32", says=says, **options)
