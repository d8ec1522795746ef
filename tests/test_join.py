"""Several files as one image. The reference is the array that the files were cut from."""

import os
import resource

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from support import (
    assert_same,
    fails,
    halotile,
    halotile_json,
    random_image,
    read_image,
    write_image,
)
from support.sheets import corner, cut_into_sheets, cut_into_slices, write_sheet

LAYOUTS = (
    {},
    {"tile": (16, 32), "compression": "zlib"},
    {"rowsperstrip": 5, "compression": "zlib"},
    {"byteorder": ">"},
)
MOSAIC = ("-e", "source join=mosaic")


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def joined(*args):
    halotile("run", *args, "-o", "out.tif", "--overwrite")
    return read_image("out.tif")


def refusal(status, *args):
    message = fails(status, "run", *args, "-o", "out.tif")
    assert not [name for name in os.listdir() if "out.tif" in name]
    return message


def packing(scale, offset):
    items = (
        f'<Item name="SCALE" sample="0" role="scale">{scale}</Item>'
        f'<Item name="OFFSET" sample="0" role="offset">{offset}</Item>'
    )
    return [(42112, "s", 0, f"<GDALMetadata>{items}</GDALMetadata>")]


def gdal_mask(path):
    gdal = pytest.importorskip("osgeo.gdal")
    file = gdal.Open(str(path))
    return file.GetRasterBand(1).GetMaskBand().ReadAsArray() > 0


# ---- Mosaics ----


@pytest.mark.sanitize
@pytest.mark.parametrize(("dtype", "bands"), [("uint8", 3), ("int16", 1), ("float32", 2)])
@pytest.mark.parametrize("overlap", [0, 3])
def test_a_mosaic_is_the_image_that_it_was_cut_from(tmp_path, dtype, bands, overlap):
    image = random_image((131, 157), dtype, bands=bands)
    cut_into_sheets(
        tmp_path / "in", image, [1, 40, 107], [33, 90], overlap=overlap, layouts=LAYOUTS
    )
    assert_same(joined(*MOSAIC, "in", "--tile", "48x32"), image)
    assert corner("out.tif") == (0, 0)


def test_filters_see_no_seams(tmp_path, storage):
    image = random_image((131, 157), "float32", invalid=0.01, nodata=-9999)
    cut_into_sheets(tmp_path / "in", image, [40, 42, 107], [33, 90], layouts=LAYOUTS, nodata=-9999)
    write_sheet(tmp_path / "whole.tif", image, nodata=-9999)
    steps = ("-e", "gaussian sigma=2", "-e", "hillshade", "--storage", storage)
    assert_same(joined(*MOSAIC, *steps, "in", "--tile", "48x32"), joined(*steps, "whole.tif"))


@pytest.mark.sanitize
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("dtype", "nodata"), [("int16", -5), ("float32", None), ("float32", -9999)]
)
def test_the_last_valid_sample_wins_and_gaps_are_invalid(tmp_path, dtype, nodata, seed):
    generator = np.random.default_rng(seed)
    blank = np.nan if nodata is None else nodata
    expected, covered, names = np.full((120, 120, 2), blank, dtype), np.zeros((120, 120), bool), []
    for i in generator.permutation(7):
        (top, left), (rows, columns) = generator.integers(0, 70, 2), generator.integers(2, 50, 2)
        sheet = random_image((rows, columns), dtype, bands=2, seed=i, invalid=0.3, nodata=nodata)
        names.append(
            write_sheet(tmp_path / f"{i}.tif", sheet, left, top, nodata=nodata, **LAYOUTS[i % 4])
        )
        box = np.s_[top : top + rows, left : left + columns]
        np.copyto(expected[box], sheet, where=~np.isnan(sheet) & (sheet != blank))
        covered[box] = True
    box = ndimage.find_objects(covered.astype(int))[0]
    assert_same(joined(*MOSAIC, *names, "--tile", "32x16"), expected[box])
    assert corner("out.tif") == (box[1].start, box[0].start)


def test_a_gap_between_sheets_with_no_nodata_value_is_masked(tmp_path):
    image = np.full((40, 60), 200, "uint8")
    image[:5] = 0
    sheets = cut_into_sheets(tmp_path / "in", image, [30], [20])
    os.remove("in/x30_y20.tif")
    expected = np.ones(image.shape, bool)
    expected[sheets["x30_y20.tif"]] = False
    result = joined(*MOSAIC, "-e", "mean radius=2", "in")
    assert_same(gdal_mask("out.tif"), expected)
    assert (result[10:][expected[10:]] == 200).all()


def test_a_transparent_collar_does_not_hide_the_sheet_below(tmp_path):
    below, above = (random_image((20, 30), "uint8", bands=4, seed=seed) for seed in (1, 2))
    below[..., 3] = above[..., 3] = 255
    above[:, :12, 3] = 0
    for name, image in (("a.tif", below), ("b.tif", above)):
        write_sheet(tmp_path / name, image, rgb=True, alpha=True)
    assert_same(joined(*MOSAIC, "a.tif", "b.tif"), np.where(above[..., 3:] > 0, above, below))


def test_sheets_may_differ_in_type_and_nodata(tmp_path):
    a = random_image((9, 11), "int16", invalid=0.2, nodata=-32768)
    b = random_image((9, 7), "float32", invalid=0.2, nodata=-9999)
    a[0, 0] = -9999
    write_sheet(tmp_path / "a.tif", a, nodata=-32768)
    write_sheet(tmp_path / "b.tif", b, 11, nodata=-9999)
    expected = np.hstack([np.where(a == -32768, np.nan, a), np.where(b == -9999, np.nan, b)])
    assert_same(joined(*MOSAIC, "a.tif", "b.tif"), expected.astype("float32"))


def test_sheets_that_are_packed_differently_give_physical_values(tmp_path):
    a = random_image((9, 11), "uint8")
    write_sheet(tmp_path / "a.tif", a, extratags=packing(0.5, 10))
    write_sheet(tmp_path / "b.tif", a, 11, extratags=packing(2, -3))
    assert_same(
        joined(*MOSAIC, "a.tif", "b.tif"), np.hstack([a * 0.5 + 10, a * 2.0 - 3]).astype("float32")
    )
    with tifffile.TiffFile("out.tif") as tiff:
        assert "scale" not in str(tiff.pages[0].tags.valueof(42112))


def test_heights_in_feet_are_not_joined_to_heights_in_metres(tmp_path):
    for left, unit in enumerate(("m", "ft")):
        item = f'<Item name="UNITTYPE" sample="0" role="unittype">{unit}</Item>'
        tag = (42112, "s", 0, f"<GDALMetadata>{item}</GDALMetadata>")
        write_sheet(tmp_path / f"{unit}.tif", random_image((4, 4)), 4 * left, extratags=[tag])
    assert "ft.tif cannot be joined to m.tif" in refusal(2, *MOSAIC, "m.tif", "ft.tif")


def test_a_valid_sample_never_becomes_another_sheets_nodata(tmp_path):
    write_sheet(tmp_path / "a.tif", np.full((4, 4), 7, "uint8"), nodata=0)
    write_sheet(tmp_path / "b.tif", np.zeros((4, 4), "uint8"), 4, nodata=255)
    assert "b.tif has valid samples of 0" in refusal(1, *MOSAIC, "a.tif", "b.tif")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"left": 8.5}, "`resolution` or `crs`"),
        ({"left": 8, "pixel": 3}, "`resolution` or `crs`"),
        ({"left": 8, "epsg": 32633}, "`crs`"),
    ],
)
def test_a_sheet_off_the_grid_is_refused_by_name(tmp_path, options, words):
    write_sheet(tmp_path / "a.tif", random_image((8, 8)))
    write_sheet(tmp_path / "b.tif", random_image((8, 8)), **options)
    message = refusal(2, *MOSAIC, "a.tif", "b.tif")
    assert "b.tif" in message
    assert words in message


def test_a_sheet_with_no_place_or_other_bands_is_refused_by_name(tmp_path):
    write_sheet(tmp_path / "a.tif", random_image((8, 8)))
    write_image("plain.tif", random_image((8, 8)))
    write_sheet(tmp_path / "two.tif", random_image((8, 8), bands=2), 8)
    assert "plain.tif has no georeferencing" in refusal(2, *MOSAIC, "a.tif", "plain.tif")
    assert "two.tif cannot be joined" in refusal(2, *MOSAIC, "a.tif", "two.tif")


@pytest.mark.sanitize
@pytest.mark.parametrize("damage", ["missing", "truncated", "garbled"])
def test_a_bad_member_fails_the_run_and_is_named(tmp_path, damage):
    names = cut_into_sheets(
        tmp_path / "in", random_image((64, 64), "uint16"), [32], [32], compression="zlib", nodata=0
    )
    bad = tmp_path / "in" / "x32_y32.tif"
    data = bad.read_bytes()
    bad.unlink()
    if damage != "missing":
        bad.write_bytes(data[:-500] + (b"\xff" * 500 if damage == "garbled" else b""))
    assert bad.name in refusal(1, *MOSAIC, *(f"in/{name}" for name in names))


def test_many_sheets_need_few_descriptors(tmp_path):
    image = random_image((100, 120), "uint8")
    cut_into_sheets(tmp_path / "in", image, range(6, 120, 6), range(10, 100, 10))
    halotile(
        "run",
        *MOSAIC,
        "in",
        "-o",
        "out.tif",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)),
    )
    assert_same(read_image("out.tif"), image)


# ---- Series ----


@pytest.mark.sanitize
@pytest.mark.parametrize("axis", ["z", "t"])
def test_a_series_is_taken_in_natural_order(tmp_path, axis):
    stack = random_image((12, 21, 35), "uint16")
    names = cut_into_slices(tmp_path / "in", stack)
    source = ("-e", f"source join={axis}")
    assert_same(joined(*source, *(f"in/{name}" for name in sorted(names, reverse=True))), stack)
    with tifffile.TiffFile("out.tif") as tiff:
        assert tiff.series[0].axes == f"{axis.upper()}YX"
    files = halotile_json("plan", *source, "in")["joins"][0]["files"]
    assert [(row["file"], row[axis]) for row in files] == [
        (f"in/{name}", i) for i, name in enumerate(names)
    ]


@pytest.mark.exhaustive
def test_a_filter_reaches_through_the_slices(tmp_path, storage):
    stack = random_image((13, 37, 45), "uint16")
    cut_into_slices(tmp_path / "in", stack, compression="zlib")
    steps = ("-e", "source join=z", "-e", "median radius=1 radius_z=1")
    result = joined(*steps, "in", "--tile", "32x16", "--storage", storage)
    assert_same(result, ndimage.median_filter(stack, 3, mode="reflect"))


def test_files_of_a_series_may_be_stacks(tmp_path):
    stack = random_image((7, 9, 11), "uint8")
    for name, part in (("a1.tif", stack[:3]), ("a2.tif", stack[3:4]), ("a3.tif", stack[4:])):
        tifffile.imwrite(name, part, photometric="minisblack", metadata=None)
    assert_same(joined("-e", "source join=z", "a1.tif", "a2.tif", "a3.tif"), stack)
    frames = random_image((3, 4, 9, 11), "uint8")
    cut_into_slices(tmp_path / "in", frames, axes="ZYX")
    assert_same(joined("-e", "source join=t", "in"), frames)


@pytest.mark.sanitize
def test_bands_keep_their_own_nodata_and_packing(tmp_path):
    red = random_image((19, 23), "uint16", invalid=0.1, nodata=0)
    near = random_image((19, 23), "uint16", seed=1, invalid=0.1, nodata=0)
    write_sheet(tmp_path / "B4.tif", red, nodata=0, extratags=packing(2, 1))
    write_sheet(tmp_path / "B11.tif", near, nodata=0, tile=(16, 16))
    source = ("-e", "source join=bands", "B11.tif", "B4.tif")
    assert_same(joined(*source), np.dstack([red, near]))
    expected = np.where((red > 0) & (near > 0), red * 2.0 + 1 - near, np.nan)
    result = joined(*source, "-e", "expr expr=a[1]-a[2]", "-e", "output type=float32 nodata=nan")
    assert_same(result, expected.astype("float32"))


@pytest.mark.parametrize(
    ("numbers", "missing"),
    [
        (["008", "009", "011"], "s010.tif"),
        ([0, 5, 10, 20], "s15.tif"),
        ([1, 2, 10], None),
        ([20240101, 20240102, 20240104], None),
    ],
)
def test_a_gap_in_a_series_is_named(tmp_path, numbers, missing):
    names = [write_image(f"s{number}.tif", random_image((4, 5))) for number in numbers]
    if missing:
        assert f"{missing} is missing" in refusal(1, "-e", "source join=z", *names)
    source = "source join=z missing=skip" if missing else "source join=z"
    assert len(joined("-e", source, *names)) == len(numbers)


def test_a_slice_of_another_size_is_refused_by_name():
    write_image("s1.tif", random_image((4, 5)))
    write_image("s2.tif", random_image((5, 4)))
    assert "s2.tif is 4 x 5" in refusal(2, "-e", "source join=z", "s1.tif", "s2.tif")


# ---- A joined second input ----

PLATE = """
[all]
file = {dir}/*_w1.tif
join = t

[average]
filter = project
method = mean
input = all

[flatfield]
input = source, average
"""


@pytest.mark.sanitize
def test_each_plate_is_corrected_by_its_own_mean_computed_once(tmp_path):
    plates = {
        name: random_image((9, 21, 35), "float32", seed=seed) + 1 for seed, name in enumerate("ab")
    }
    (tmp_path / "in").mkdir()
    for name, wells in plates.items():
        cut_into_slices(tmp_path / "in" / name, wells, "well{}_w1.tif")
    (tmp_path / "plate.ini").write_text(PLATE)
    log = halotile("run", "plate.ini", "in", "-o", "out/", "-v", says="").stderr
    assert log.count("spill of average") == len(plates)
    for name, wells in plates.items():
        mean = wells.mean(axis=0, dtype=float)
        for i, well in enumerate(wells):
            np.testing.assert_allclose(
                read_image(f"out/{name}/well{i + 1}_w1.tif"), well / mean * mean.mean(), rtol=1e-5
            )
