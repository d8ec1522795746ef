"""`crop bounds` and `resize resolution`, against GDAL."""

import numpy as np
import pytest

from support import assert_same, random_image, write_image
from support.command import plan_refusal

NORTH_UP = (500000, 30, 0, 4100000, 0, -30)
SECOND = 1 / 3600


def needing_gdal(module, name):
    """A function that skips the test which calls it, if there is no GDAL."""
    return lambda *args, **keys: getattr(pytest.importorskip(module), name)(*args, **keys)


convert = needing_gdal("support.outputs", "convert")
gdal_open = needing_gdal("support.outputs", "gdal_open")
gdal_read = needing_gdal("support.outputs", "gdal_read")
gdal_write = needing_gdal("support.outputs", "gdal_write")
gdal_translate = needing_gdal("osgeo.gdal", "Translate")
gdal_warp = needing_gdal("osgeo.gdal", "Warp")


def placed(folder, transform=NORTH_UP, shape=(67, 101), epsg=32633, point=False):
    def edit(dataset):
        system = pytest.importorskip("osgeo.osr").SpatialReference()
        system.ImportFromEPSG(epsg)
        dataset.SetSpatialRef(system)
        dataset.SetGeoTransform(transform)
        if point:
            dataset.SetMetadataItem("AREA_OR_POINT", "Point")

    image = random_image(shape, "float32")
    return gdal_write(folder / "placed.tif", image, edit=edit), image


def crop(source, bounds, **options):
    return convert(source, steps=[f"crop bounds='{' '.join(map(str, bounds))}'"], **options)


def assert_window(output, source, x, y, width, height):
    expected = gdal_translate("", str(source), format="MEM", srcWin=[x, y, width, height])
    assert_same(gdal_read(output), expected.ReadAsArray())
    assert gdal_open(output).GetGeoTransform() == pytest.approx(expected.GetGeoTransform(), 1e-13)


@pytest.mark.parametrize("point", [False, True])
def test_bounds_on_the_grid_are_gdals_projwin(tmp_path, point):
    source, _ = placed(tmp_path, point=point)
    output = crop(source, (500090, 4098500, 502100, 4099790))
    window = [500090, 4099790, 502100, 4098500]
    expected = gdal_translate("", str(source), format="MEM", projWin=window)
    assert_same(gdal_read(output), expected.ReadAsArray())
    assert gdal_open(output).GetGeoTransform() == expected.GetGeoTransform()


@pytest.mark.parametrize(
    ("transform", "bounds", "window"),
    [
        (NORTH_UP, (500119, 4098499, 502101, 4099761), (3, 7, 68, 44)),
        (NORTH_UP, (500100, 4099770, 500100.1, 4099770.1), (3, 7, 1, 1)),
        (
            (11, SECOND, 0, 47, 0, -SECOND),
            (11.000833, 46.986111, 11.019445, 46.998056),
            (3, 7, 67, 43),
        ),
        ((500000, 30, 0, 4100000, 0, 30), (500090, 4100210, 502100, 4101500), (3, 7, 67, 43)),
        ((500000, 0, 30, 4100000, 30, 0), (500210, 4100090, 501500, 4102100), (3, 7, 67, 43)),
        ((0, 4, 3, 0, 3, -4), (250, 0, 300, 50), (40, 22, 14, 14)),
    ],
    ids=["off the grid", "within a pixel", "rounded degrees", "south up", "transposed", "rotated"],
)
def test_bounds_keep_the_pixels_that_they_touch(tmp_path, transform, bounds, window):
    source, _ = placed(tmp_path, transform)
    assert_window(crop(source, bounds), source, *window)


def test_bounds_past_the_edge_are_cut_with_one_warning(tmp_path):
    source, _ = placed(tmp_path)
    output = crop(source, (499000, 4000000, 500300, 4099790), says=r"\A[^\n]*past the edge.*\n\Z")
    assert_window(output, source, 0, 7, 10, 60)


@pytest.mark.parametrize("west", [-50, 310, -150])
def test_bounds_cross_the_edge_of_a_global_grid(tmp_path, west):
    source, image = placed(tmp_path, (0, 2, 0, 90, 0, -2), (90, 180), 4326)
    output = crop(source, (west, 0, west + 90, 20))
    assert_same(gdal_read(output), np.roll(image, -west // 2, 1)[35:45, :45])
    assert gdal_open(output).GetGeoTransform() == (west, 2, 0, 20, 0, -2)


@pytest.mark.parametrize(
    ("resolution", "kernel", "algorithm"),
    [("70", "nearest", "near"), ("20 47", "nearest", "near"), ("70", "area", "average")],
)
def test_resolution_is_gdalwarps(tmp_path, resolution, kernel, algorithm):
    source, _ = placed(tmp_path)
    steps = [f"resize resolution='{resolution}' kernel={kernel}"]
    output = convert(source, steps=steps)
    sides = [float(side) for side in resolution.split()]
    expected = gdal_warp(
        "", str(source), format="MEM", xRes=sides[0], yRes=sides[-1], resampleAlg=algorithm
    )
    assert gdal_open(output).GetGeoTransform() == expected.GetGeoTransform()
    result, reference = gdal_read(output), expected.ReadAsArray()
    assert result.shape == reference.shape
    # GDAL weighs the part of the last pixel that lies outside the image in its own way.
    np.testing.assert_allclose(result[:-1, :-1], reference[:-1, :-1], atol=1e-6)
    assert_same(gdal_read(convert(source, "--tile", "16x16", steps=steps)), result)


def test_the_pixel_has_the_very_size_asked_for(tmp_path):
    source, _ = placed(tmp_path)
    awkward = [side for side in np.arange(400, 900) / 10 if 30 * (side / 30) != side]
    steps = [f"resize resolution='{awkward[0]} {awkward[-1]}' kernel=nearest"]
    transform = gdal_open(convert(source, steps=steps)).GetGeoTransform()
    assert (transform[1], -transform[5]) == (awkward[0], awkward[-1])


def test_resolution_follows_the_axes_of_a_rotated_grid(tmp_path):
    source, _ = placed(tmp_path, (100, 4, 3, 200, 3, -4), point=True)
    result = gdal_open(convert(source, steps=["resize resolution='15 10' kernel=nearest"]))
    assert result.GetGeoTransform() == pytest.approx((100, 12, 6, 200, 9, -8))
    assert (result.RasterXSize, result.RasterYSize) == (34, 34)


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("crop bounds=1,2,3", "four numbers"),
        ("crop bounds=500090,4099790,502100,4098500", "-projwin"),
        ("crop bounds=502100,4098500,500090,4099790", "XMIN is not below XMAX"),
        ("crop bounds=14,37,15,38", "covers 500000 4097990 503030 4100000; give them in its own"),
        ("crop bounds=4098500,500090,4099790,502100", "easting or longitude first"),
        ("crop bounds=503030,4098500,504000,4099790", "outside"),
        ("crop bounds=-1e308,1e307,1e308,1e308", "outside"),
        ("crop bounds=1,2,3,4 width=5", "both bounds and width"),
        ("crop bounds=1,2,3,4 margin=5", "both margin and bounds"),
        ("resize resolution=0", "above 0"),
        ("resize resolution=30,-30", "above 0"),
        ("resize resolution=1,2,3", "its width and height"),
        ("resize resolution=5000", "a side of 0 pixels"),
        ("resize resolution=1e-9", "are 30; give it in the unit"),
        ("resize resolution=60 scale=2", "in one way"),
    ],
)
def test_refusals(tmp_path, step, words):
    assert words in plan_refusal("-e", step, placed(tmp_path)[0])


@pytest.mark.parametrize("step", ["crop bounds=1,2,3,4", "resize resolution=2"])
def test_an_image_with_no_place_is_refused(tmp_path, step):
    source = write_image(tmp_path / "plain.tif", random_image())
    assert "source has no georeferencing" in plan_refusal("-e", step, source)
