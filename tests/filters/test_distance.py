"""`distance` with no bounded halo, and `expand`."""

import numpy as np
import pytest
from scipy import ndimage
from skimage.segmentation import expand_labels

from support import apply, assert_same, fails, halotile, random_image, read_image, write_image
from support.sheets import write_sheet

pytestmark = pytest.mark.filters

SHAPES = [(67, 101), (1, 50), (50, 1), (7, 35, 41)]


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def on_file(step):
    """The result, which must be the same for any blocks."""
    results = []
    for options in ([], ["--tile", "16x16", "--threads", "3"]):
        halotile("run", "-e", step, "in.tif", "-o", "out.tif", "--overwrite", *options)
        results.append(read_image("out.tif"))
    assert_same(*results)
    return results[0]


def on_array(step, image, **options):
    write_image("in.tif", image, axes="ZYX" if image.ndim == 3 else None, **options)
    return on_file(step)


def sparse(shape, share, seed=0):
    """True here and there, and at least once."""
    noise = random_image(shape, "float32", seed=seed)
    return noise <= max(share, noise.min())


@pytest.mark.sanitize
@pytest.mark.parametrize("share", [0, 0.003, 0.4])
@pytest.mark.parametrize("shape", SHAPES)
def test_distance_is_scipys(shape, share):
    mask = (~sparse(shape, share)).astype("uint8")
    expected = ndimage.distance_transform_edt(mask).astype("float32")
    assert_same(on_array("distance scope=stack", mask), expected)


def test_planes_and_time_points_are_apart_by_default():
    mask = (~sparse((2, 3, 21, 35), 0.02)).astype("uint16")
    write_image("in.tif", mask, axes="TZYX")
    planes = [[ndimage.distance_transform_edt(plane) for plane in frame] for frame in mask]
    assert_same(on_file("distance"), np.float32(planes))
    frames = [np.minimum(ndimage.distance_transform_edt(frame), 2.5) for frame in mask]
    assert_same(on_file("distance scope=stack max=2.5"), np.float32(frames))


def test_invalid_samples_are_no_zeros_and_no_zero_is_infinitely_far():
    image = np.floor(random_image((37, 41), "float32", invalid=0.2) * 50)
    expected = np.where(image == image, ndimage.distance_transform_edt(image != 0), np.nan)
    assert_same(on_array("distance", image), expected.astype("float32"))
    assert np.isposinf(on_array("distance", np.ones((20, 30), "uint8"))).all()


def test_distance_wraps():
    mask = (~sparse((45, 52), 0.002)).astype("uint8")
    expected = ndimage.distance_transform_edt(np.tile(mask, (3, 3)))[45:90, 52:104]
    assert_same(on_array("distance border=wrap", mask), expected.astype("float32"))


def test_physical_distances(tmp_path):
    mask = (~sparse((6, 30, 33), 0.004)).astype("uint8")
    sizes = {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.3, "PhysicalSizeZ": 1.1}
    write_image(
        "in.tif",
        mask,
        ome=True,
        metadata={"axes": "ZYX", **sizes},
        planarconfig=None,
        extrasamples=None,
    )
    expected = ndimage.distance_transform_edt(mask, sampling=(1.1, 0.3, 0.25))
    np.testing.assert_allclose(on_file("distance unit=physical scope=stack"), expected, rtol=1e-6)
    write_sheet(tmp_path / "in.tif", mask[0], pixel=30)
    np.testing.assert_allclose(
        on_file("distance unit=physical"), 30 * ndimage.distance_transform_edt(mask[0]), rtol=1e-6
    )
    write_image("in.tif", mask[0])
    assert "pixel size" in fails(2, "run", "-e", "distance unit=physical", "in.tif", "-o", "o.tif")


def test_alpha_is_kept():
    image = np.dstack([~sparse((20, 30), 0.02), np.ones((20, 30))]).astype("uint8") * 255
    result = apply("distance", image, alpha=True)
    assert_same(result[..., 0], ndimage.distance_transform_edt(image[..., 0]).astype("float32"))
    assert (result[..., 1] == 1).all()


@pytest.mark.sanitize
@pytest.mark.parametrize("distance", [1, 3.5, 1000])
@pytest.mark.parametrize("shape", SHAPES)
def test_expand_is_scikit_images_even_at_ties(shape, distance):
    labels = random_image(shape, "uint32", seed=1) * sparse(shape, 0.02)
    assert_same(on_array(f"expand distance={distance}", labels), expand_labels(labels, distance))


@pytest.mark.parametrize("nodata", [0, 9])
def test_expand_keeps_the_type_and_grows_into_nodata_only_if_that_is_zero(nodata):
    labels = (random_image((30, 40), "uint8") | 16) * sparse((30, 40), 0.02).astype("uint16")
    expected = expand_labels(labels, 3)
    holes = sparse(labels.shape, 0.2, seed=5) & (labels == 0) & (nodata > 0)
    labels[holes] = expected[holes] = nodata
    assert_same(on_array("expand distance=3", labels, nodata=nodata), expected)
