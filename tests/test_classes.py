"""Classes and masks are never averaged: not by a filter, by resizing, or in a pyramid."""

import numpy as np
import pytest
from osgeo import gdal
from scipy import ndimage

from support import (
    apply_each,
    assert_close,
    assert_same,
    fails,
    halotile,
    random_image,
    write_image,
)
from support.outputs import arguments, convert, gdal_read, gdal_write
from support.pipelines import chain

CLASSES = np.uint8([10, 50, 200])


def with_palette(dataset):
    dataset.SetGeoTransform((0, 30, 0, 0, 0, -30))
    table = gdal.ColorTable()
    for value in CLASSES:
        table.SetColorEntry(int(value), (int(value), 0, 99))
    dataset.GetRasterBand(1).SetRasterColorTable(table)


@pytest.fixture
def cover(tmp_path):
    return gdal_write(
        tmp_path / "cover.tif", CLASSES[random_image((66, 100)) % 3], edit=with_palette
    )


@pytest.mark.parametrize(
    "steps",
    [
        ["gaussian sigma=1"],
        ["expr expr=a==10?11:a", "gaussian sigma=1"],
        ["cast type=uint16", "linear gain=10", "unsharp sigma=1"],
        ["median radius=1", "crop margin=2", "bilateral sigma=1 range=9"],
        [
            "cast type=float32",
            "reclassify ranges=0,20,1,20,99,2,99,255,3 others=zero",
            "mean radius=1",
        ],
        ["cast type=float32", "majority radius=1", "resize scale=0.5 kernel=area"],
    ],
)
def test_mixing_classes_is_refused(cover, steps):
    message = fails(2, *arguments(cover, cover.with_name("out.tif"), steps=steps))
    assert "`majority`" in message or "use nearest" in message


def test_a_later_run_knows_classes_that_have_lost_their_palette(cover):
    wider = convert(cover, type="uint16")
    assert set(np.unique(gdal_read(convert(wider, steps=["resize scale=0.7"])))) == set(CLASSES)
    refused = arguments(wider, cover.with_name("out.tif"), type="uint8", compression="jpeg")
    assert "classes that do not exist" in fails(2, *refused)


def test_directions_are_not_averaged(tmp_path):
    source = write_image(tmp_path / "dem.tif", random_image(dtype="float32"))
    steps = ["aspect", "gaussian sigma=2"]
    assert "directions" in fails(2, *arguments(source, tmp_path / "out.tif", steps=steps))


def test_resize_takes_the_nearest_class(cover):
    expected = gdal.Translate("", str(cover), format="MEM", width=50, height=33).ReadAsArray()
    assert_same(gdal_read(convert(cover, steps=["resize scale=0.5"])), expected)


def test_masks_and_numbers_may_still_be_blurred():
    image = random_image()
    chains = {
        "mask": ["threshold value=99", "gaussian sigma=1"],
        "numbers": ["majority radius=0", "cast type=float32", "gaussian sigma=1"],
        "mended": ["reclassify ranges=0,0,1,1,1,2,2,2,3", "gaussian sigma=1"],
    }
    results = apply_each(chains, image)
    for name, before in [
        ("mask", 255.0 * (image > 99)),
        ("numbers", 1.0 * image),
        ("mended", 1.0 * image + (image < 3)),
    ]:
        assert_close(results[name], ndimage.gaussian_filter(before, 1))


def test_overviews_of_what_is_no_magnitude_have_only_its_values(tmp_path):
    steps = {
        "majority": "majority radius=1",
        "maxima": "maxima radius=1",
        "sauvola": "sauvola radius=2",
        "choice": "expr expr=a>99?7:3",
        "count": "expr expr=(a>20)+(a>99)",
        "magnitude": "expr expr=a>99?a:3",
    }
    text = "".join(
        chain(f"step_{name}", step) + f"[output {name}]\npyramid = cog\ntile = 32\n"
        for name, step in steps.items()
    )
    (tmp_path / "steps.ini").write_text(text + "[output]\ninput = source\n")
    source = write_image(tmp_path / "in.tif", CLASSES[random_image((66, 100)) % 3])
    halotile("run", tmp_path / "steps.ini", source, "-o", tmp_path / "out.tif")
    for name in steps:
        full, half = (gdal_read(tmp_path / f"out.{name}.tif", level) for level in (0, 1))
        if name == "magnitude":
            assert_close(half, full.reshape(33, 2, 50, 2).mean((1, 3)))
        else:
            assert_same(half, full[::2, ::2], name)
