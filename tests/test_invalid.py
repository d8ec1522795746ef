"""What the core does about invalid samples and alpha, for filters that know nothing of them."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from support import (
    apply,
    apply_each,
    assert_close,
    assert_same,
    assert_tiling_invariant,
    halotile,
    random_image,
    write_image,
)

pytestmark = pytest.mark.filters
CHAINS = {name: f"engine do={name}" for name in ["skew", "box", "least", "sign"]}


def neighbour(image, dx, dy):
    padded = np.pad(image, [(3, 3), (3, 3), (0, 0)], "symmetric")
    return padded[3 + dy :, 3 + dx :][: image.shape[0], : image.shape[1]]


def renormalised(smooth, image):
    valid = ~np.isnan(image)
    weight = smooth(valid.astype(float))
    return np.where(valid, smooth(np.nan_to_num(image)) / np.where(valid, weight, 1), np.nan)


def box(image):
    return ndimage.uniform_filter(image, (3, 3, 1))


def references(image):
    """`image` has NaN for invalid samples."""

    def or_centre(dx, dy):
        other = neighbour(image, dx, dy)
        return np.where(np.isnan(other), image, other)

    least = np.fmin.reduce([neighbour(image, *at) for at in [(-1, 0), (1, 0), (0, 0), (0, 1)]])
    return {
        "skew": or_centre(-2, 0) + 2 * or_centre(0, 3) + 4 * or_centre(2, -3) - image,
        "box": renormalised(box, image),
        "least": least + 0 * image,
        "sign": (image > 100) + 0 * image,
        "gaussian": renormalised(lambda a: ndimage.gaussian_filter(a, (1, 1, 0)), image),
    }


@pytest.mark.sanitize
@pytest.mark.oclgrind
def test_policies(engine, storage):
    """Only one corner has invalid samples, so small tiles take both builds."""
    image = random_image((37, 43), "int16", bands=2, nodata=-7)
    image[:11, :13] = random_image((11, 13), "int16", bands=2, invalid=0.4, nodata=-7)
    chains = {**CHAINS, "gaussian": "gaussian sigma=1"}
    results = assert_tiling_invariant(
        chains, image, *engine, nodata=-7, dtype="float32", storage=storage, tiles=["16x16"]
    )
    for name, expected in references(np.where(image == -7, np.nan, image)).items():
        assert_close(results[name], expected)


def test_a_constant_border_is_valid(engine):
    image = random_image((9, 11), "float32", bands=2, invalid=0.3)
    weight = ndimage.uniform_filter(1.0 * ~np.isnan(image), (3, 3, 1), mode="constant", cval=1)
    total = ndimage.uniform_filter(np.nan_to_num(image), (3, 3, 1), mode="constant")
    expected = np.where(np.isnan(image), np.nan, total / np.maximum(weight, 1e-9))
    assert_close(apply("engine do=box border=constant", image, *engine), expected)


def test_alpha_weights_colour_and_tone_leaves_it(engine, storage):
    image = random_image((23, 29), "uint8", bands=4)
    image[:9, :9, 3] = 0
    chains = {name: CHAINS[name] for name in ["box", "sign"]}
    results = apply_each(
        chains, image, *engine, rgb=True, alpha=True, dtype="float32", storage=storage
    )
    colour, alpha = image[..., :3].astype(float), image[..., 3:].astype(float)
    weight = box(alpha)
    weighted = np.where(weight > 1e-6, box(colour * alpha) / np.maximum(weight, 1e-6), 0)
    assert_close(results["box"], np.dstack([weighted, weight]))
    assert_close(results["sign"], np.dstack([colour > 100, alpha]))


def run_to_file(tmp_path, engine, image, nodata, *args):
    source, output = write_image(tmp_path / "in.tif", image, nodata=nodata), tmp_path / "out.tif"
    halotile("run", *engine, *args, source, "-o", output)
    with tifffile.TiffFile(output) as tiff:
        return [page.asarray() for page in tiff.pages], tiff.pages[0].tags.valueof("GDAL_NODATA")


@pytest.mark.parametrize(("nodata", "moved"), [(0, 1), (1, 2)])
def test_a_valid_result_moves_off_nodata(engine, tmp_path, nodata, moved):
    image = np.array([[nodata, 50, 200]], "uint8")
    (result,), tag = run_to_file(tmp_path, engine, image, nodata, "-e", "engine do=sign")
    assert float(tag) == nodata
    assert result.tolist() == [[nodata, *(moved if v == nodata else v for v in (0, 1))]]


def test_another_integer_type_gets_a_mask(engine, tmp_path):
    image = random_image((9, 11), "uint8", invalid=0.3, nodata=9)
    (result, mask), tag = run_to_file(tmp_path, engine, image, 9, "-e", "output type=uint16")
    assert tag is None
    assert_same(mask != 0, image != 9)
    assert_same(result, np.where(image == 9, 0, image).astype("uint16"))


def test_floats_that_turn_out_valid_need_no_mask(engine, tmp_path):
    image = random_image((9, 11), "float32")
    pages, tag = run_to_file(tmp_path, engine, image, None, "-e", "output type=uint8")
    assert (len(pages), tag) == (1, None)
