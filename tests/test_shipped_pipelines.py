"""Each installed pipeline, run by name on a scene whose right answer is known."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage

from support import ROOT, assert_close, halotile, prefix, read_image, write_image
from support.movies import assert_dff_of_recording, recording

NAMES = {path.stem for path in (ROOT / "config" / "pipelines").glob("*.ini")}
GALLERY = ROOT / "docs" / "gallery"
Y, X = np.mgrid[:96, :128].astype(float)


def noise(deviation, shape=X.shape):
    return np.random.default_rng(0).normal(0, deviation, shape)


def disk(x, y, radius):
    return np.hypot(X - x, Y - y) <= radius


def ground(pixel):
    """Options for write_image: UTM, with pixels of this many metres."""
    keys = (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32632)
    tags = [(33550, "d", 3, (pixel, pixel, 0)), (33922, "d", 6, (0, 0, 0, 6e5, 5.2e6, 0))]
    return {"extratags": [*tags, (34735, "H", len(keys), keys)]}


def run(name, folder, image, *settings, stem="in", **options):
    """Returns a function from an output's name to its path."""
    source = write_image(folder / f"{stem}.tif", image, **options)
    flags = [word for setting in settings for word in ("--set", setting)]
    halotile("run", name, source, "-o", folder / "out.tif", *flags)
    return lambda output="": folder / (f"out.{output}.tif" if output else "out.tif")


def test_each_is_installed_and_tested():
    installed = {path.stem for path in (prefix() / "share/halotile/pipelines").glob("*.ini")}
    assert len(NAMES) >= 12
    assert installed == NAMES
    assert {f"test_{name}" for name in NAMES} <= set(globals())


def test_each_has_a_picture_under_its_command():
    page = (ROOT / "docs/recipes.md").read_text()
    shown = re.findall(r"halotile run (\w+) [^`]*```\n\n!\[.+\]\(gallery/\1\.jpg\)", page)
    assert set(shown) == NAMES
    assert {path.stem for path in GALLERY.iterdir()} == NAMES, "run tools/gallery.py"
    assert sum(path.stat().st_size for path in GALLERY.iterdir()) < 2e6


@pytest.mark.exhaustive
def test_the_pictures_are_current(tmp_path):
    """Fonts and JPEG encoders differ a little between machines, so it compares reduced copies."""

    def reduced(path):
        with Image.open(path) as picture:
            return np.asarray(picture.reduce(4), float)

    subprocess.run([sys.executable, ROOT / "tools/gallery.py", "--into", tmp_path], check=True)
    for name in NAMES:
        difference = reduced(tmp_path / f"{name}.jpg") - reduced(GALLERY / f"{name}.jpg")
        assert abs(difference).mean() < 1, f"run tools/gallery.py {name}"


def test_relief(tmp_path):
    cone = (1000 - 6 * np.hypot(X - 64, Y - 48)).astype("float32")
    hole = disk(20, 20, 5)
    cone[hole] = -9999
    path = run("relief", tmp_path, cone, nodata=-9999, **ground(10))()
    assert b"LAYOUT=IFDS_BEFORE_DATA" in path.read_bytes()[:200]
    with tifffile.TiffFile(path) as tiff:
        rgb, mask = (page.asarray().astype(int) for page in tiff.pages[:2])
        assert tiff.pages[0].is_geotiff
    np.testing.assert_array_equal(mask == 0, hole)
    assert rgb[28, 44].sum() > 1.3 * rgb[68, 84].sum(), "the light is from the north-west"
    assert rgb[90, 5].argmax() == 1, "low ground is green"
    assert rgb[ndimage.binary_dilation(hole) & ~hole].max(-1).min() > 120, "nodata casts no shadow"


def test_landform(tmp_path):
    out = run("landform", tmp_path, (10 * X).astype("float32"), **ground(10))
    for name, value in {"": 45, "aspect": 270, "tpi": 0, "tri": 600**0.5}.items():
        np.testing.assert_allclose(read_image(out(name))[1:-1, 1:-1], value, atol=1e-3)


@pytest.mark.exhaustive
def test_microrelief(tmp_path):
    ditches = (abs(X - 40) < 2) | (abs(Y - 60) < 2)
    heights = (100 - ditches + noise(0.01)).astype("float32")
    heights[10, 10] = np.nan
    view = read_image(run("microrelief", tmp_path, heights, **ground(1))())
    assert max(view[20, 40], view[60, 100]) < view[20, 100] - 80
    assert view[10, 10] > 150


def read_table(path):
    return np.atleast_1d(np.genfromtxt(path.with_suffix(".csv"), delimiter=",", names=True))


def two_valleys():
    """They run south along columns 32 and 96, and the western one has a pit in its floor."""
    heights = 200 - Y + 3 * abs(X % 64 - 32)
    heights[40, 32] -= 30
    return heights.astype("float32")


def test_catchments(tmp_path):
    out = run("catchments", tmp_path, two_valleys(), **ground(10))
    basins, table = read_image(out()), read_table(out())
    assert len(np.unique(basins[:, :64])) == len(np.unique(basins[:, 65:])) == 1
    assert basins[0, 0] != basins[0, -1]
    assert table["area"].sum() == 100 * X.size
    assert set(np.nonzero(read_image(out("streams")))[1]) == {32, 96}


@pytest.mark.exhaustive
def test_wetness(tmp_path):
    index = read_image(run("wetness", tmp_path, (500 - 2 * Y).astype("float32"), **ground(10))())
    np.testing.assert_allclose(index[1:-1], np.log((Y[1:-1] + 1) / 0.2), rtol=1e-4)


@pytest.mark.exhaustive
def test_zonal(tmp_path):
    gdal = pytest.importorskip("osgeo.gdal")
    ring = (
        np.array([(10, 5), (50, 5), (50, 25), (10, 25), (10, 5)]) * (10, -10) + (6e5, 5.2e6)
    ).tolist()
    zone = {
        "type": "Feature",
        "properties": {"id": 7},
        "geometry": {"type": "Polygon", "coordinates": [ring]},
    }
    gdal.VectorTranslate(
        str(tmp_path / "zones.gpkg"), json.dumps(zone), dstSRS="EPSG:32632", reproject=False
    )
    (row,) = read_table(run("zonal", tmp_path, X.astype("uint16"), **ground(10))())
    assert (row["label"], row["pixels"], row["source_mean"]) == (7, 800, 29.5)


@pytest.mark.exhaustive
def test_clean(tmp_path):
    truth = np.where(X < 64, 3, 8).astype("uint8")
    classes = np.where(disk(20, 20, 3) | disk(90, 60, 0) | disk(30, 60, 9), 5, truth).astype(
        "uint8"
    )
    cleaned = read_image(run("clean", tmp_path, classes)())
    assert (cleaned[disk(30, 60, 8)] == 5).all()
    np.testing.assert_array_equal(cleaned[~disk(30, 60, 9)], truth[~disk(30, 60, 9)])


def three_nuclei():
    """Two of them touch, one has a hole, and there is a speck."""
    nuclei = (
        disk(30, 30, 12) | disk(51, 30, 12) | disk(95, 65, 14) & ~disk(95, 65, 4) | disk(10, 85, 1)
    )
    return 100 + 900 * nuclei + noise(10)


def test_count(tmp_path):
    out = run("count", tmp_path, three_nuclei().astype("uint16"))
    table = read_table(out())
    centres = sorted(zip(table["x"], table["y"]))
    np.testing.assert_allclose(centres, [(30, 30), (51, 30), (95, 65)], atol=1)
    assert read_image(out())[65, 95] > 0
    outlines = (read_image(out("outlines")) == (255, 208, 0)).all(-1)
    assert (
        outlines[65, 78:83].any()
        and outlines[30, 39:43].any()
        and not outlines[disk(95, 65, 10)].any()
    )


@pytest.mark.exhaustive
def test_foci(tmp_path):
    places = [(25, 30), (20, 45), (95, 60), (100, 70), (112, 62), (5, 70)]
    spots = 100 + sum(600 * np.exp(-(np.hypot(X - x, Y - y) ** 2) / 3) for x, y in places)
    table = read_table(run("foci", tmp_path, np.dstack([three_nuclei(), spots]).astype("uint16"))())
    assert list(table["spots_sum"][np.argsort(table["x"])]) == [2, 0, 3]


def test_ndvi(tmp_path):
    red, nir = (500 + 10 * X).astype("uint16"), (4000 - 30 * Y).astype("uint16")
    classes = np.random.default_rng(0).integers(0, 12, (48, 64), "uint8")
    write_image(tmp_path / "T32_B08.tif", nir, **ground(10))
    write_image(tmp_path / "T32_SCL.tif", classes, **ground(20))
    out = run("ndvi", tmp_path, red, stem="T32_B04", **ground(10))
    hidden = np.isin(classes, [0, 1, 3, 8, 9, 10]).repeat(2, 0).repeat(2, 1)
    expected = np.where(hidden, np.nan, (nir - red.astype(float)) / (nir + red))
    assert_close(read_image(out()), expected)
    assert (read_image(out("map"))[expected > 0.4].argmax(-1) == 1).all(), "plants are green"


def test_composite(tmp_path):
    scene = np.dstack([X * 0, X + Y, Y, X]).astype("uint16") + 1000
    with tifffile.TiffFile(run("composite", tmp_path, scene)()) as tiff:
        assert tiff.pages[0].photometric == tifffile.PHOTOMETRIC.RGB
        rgb = tiff.asarray()
    assert (rgb[0, -1, 0], rgb[0, -1, 1], rgb[-1, 0, 0], rgb[-1, 0, 1]) == (255, 0, 0, 255)


def test_pansharpen(tmp_path):
    pan = (2000 + noise(300)).astype("uint16")
    write_image(tmp_path / "a_PAN.tif", pan, **ground(1))
    spectral = np.full((24, 32, 3), [500, 1000, 1500], "uint16")
    sharp = read_image(run("pansharpen", tmp_path, spectral, stem="a_MS", **ground(4))())
    assert_close(sharp, pan[..., None] * [0.5, 1, 1.5])


def test_radar(tmp_path):
    speckle = np.random.default_rng(0).gamma(4.4, 1 / 4.4, X.shape)
    scene = (np.where(X < 64, 0.01, 0.1) * speckle * (Y >= 8)).astype("float32")
    decibels = read_image(run("radar", tmp_path, scene)())
    np.testing.assert_array_equal(np.isnan(decibels), Y < 8)
    assert abs(decibels[8:, :58].mean() + 20) < 0.3
    assert abs(decibels[8:, 70:].mean() + 10) < 0.3
    assert decibels[8:, 70:].std() < np.std(10 * np.log10(speckle)) / 2


def test_cells(tmp_path):
    image = 500 + 5 * X + 1000 * disk(60, 50, 10) + noise(20)
    image[20, 20] = 60000
    result = read_image(run("cells", tmp_path, image.astype("uint16"))())
    assert abs(int(result[50, 60]) - 1000) < 100
    assert result[:, :110][~disk(60, 50, 20)[:, :110]].max() < 60


@pytest.mark.exhaustive
def test_nuclei(tmp_path):
    flat = 1 - X / 256
    write_image(tmp_path / "flat.tif", (1000 * flat).astype("uint16"))
    left, right, other = disk(25, 30, 10), disk(105, 60, 10), disk(64, 70, 10)
    stack = 200 + noise(5, (3, 2, *X.shape))
    stack[0, 0] += 1000 * left
    stack[2, 0] += 1000 * right
    stack[1, 1] += 1000 * other
    stack[1, 0, 80, 20] = 60000
    out = run("nuclei", tmp_path, (stack * flat).astype("uint16"), axes="ZCYX")
    projection, mask = read_image(out()).astype(float), read_image(out("mask")) > 0
    assert projection.shape == (2, *X.shape)
    assert abs(projection[0, 30, 25] / projection[0, 60, 105] - 1) < 0.03, "lit evenly"
    assert projection[1, 70, 64] > 700
    assert np.median(projection) < 20
    assert ndimage.label(mask)[1] == 2
    assert mask[left | right].mean() > 0.99
    assert mask.sum() < 1.4 * (left | right).sum()


def test_spots(tmp_path):
    places = [[20, 30], [26, 36], [70, 100]]
    image = 300 + 4 * X + noise(10)
    for y, x in places:
        image += 200 * np.exp(-((X - x) ** 2 + (Y - y) ** 2) / 4.5)
    marks = read_image(run("spots", tmp_path, image.astype("uint16"))())
    assert np.argwhere(marks).tolist() == places


@pytest.mark.exhaustive
def test_vessels(tmp_path):
    thin, thick = abs(X - 30.5) < 1, abs(X - 70) < 5
    image = 200 + 2 * Y + 300 * (thin | thick) + noise(10)
    mask = read_image(run("vessels", tmp_path, image.astype("uint16"))("mask")) > 0
    assert mask[:, [30, 31, 70]].all()
    assert not mask[~ndimage.binary_dilation(thin | thick, iterations=2)].any()


def test_stains(tmp_path):
    y, x = np.mgrid[:300, :520]
    amounts = np.dstack([x / 520, y / 300 * 0.6])
    vectors = [[0.644211, 0.716556, 0.266844], [0.092789, 0.954111, 0.283111]]
    slide = np.rint(255 * 10 ** -(amounts @ vectors)).astype("uint8")
    out = run("stains", tmp_path, slide, rgb=True)
    np.testing.assert_allclose(read_image(out())[..., :2], 1000 * amounts, atol=30)
    for name in ["", "first", "second"]:
        with tifffile.TiffFile(out(name)) as tiff:
            assert tiff.pages[0].subifds, "a pyramid"
    with Image.open(out("first")) as picture:
        first = np.asarray(picture)
    assert first[-1, 0].min() > 240, "eosin does not show"
    assert first[0, -1, 0] < 100


@pytest.mark.exhaustive
@pytest.mark.exhaustive
def test_timelapse(tmp_path):
    movie, drift = recording()
    out = run("timelapse", tmp_path, movie, "signal.offset=-100", axes="TYX")
    assert_dff_of_recording(read_image(out()))
    shifts = read_table(out("shifts"))
    assert abs(np.column_stack([shifts["dx"], shifts["dy"]]) - drift).max() < 0.1


@pytest.mark.parametrize(
    "settings", [[], pytest.param(["rotate.degrees=-3"], marks=pytest.mark.exhaustive)]
)
@pytest.mark.exhaustive
def test_scan(tmp_path, settings):
    y, x = np.mgrid[:240, :400]
    ink = (abs(y - 120.5 + (x - 200) * np.tan(np.radians(3))) < 4) & (abs(x - 200) < 150)
    page = np.where(ink, 0.2, 1) * (0.6 + x / 1600) + noise(0.01, x.shape)
    colour = (page[..., None] * [60000, 58000, 50000]).astype("uint16")
    dpi = {"resolution": (600, 600), "resolutionunit": "inch"}
    out = run("scan", tmp_path, colour, *settings, rgb=True, **dpi)
    clean = read_image(out())
    assert (clean.dtype, clean.shape) == (np.uint8, (120, 200, 3))
    assert clean[:50].min() > 245, "the paper is white from edge to edge"
    with Image.open(out("g4")) as picture:
        assert (picture.info["compression"], picture.info["dpi"]) == ("group4", (300, 300))
        black = ~np.asarray(picture)
    assert black[59:62, 28:172].all(), "the line is level"
    assert not black[:57].any()
    assert not black[64:].any()


def test_web(tmp_path):
    checks = np.dstack([(X + Y) % 2 * 65535] * 3).astype("uint16")
    small = read_image(run("web", tmp_path, checks, "resize.width=32", rgb=True)())
    assert (small.dtype, small.shape) == (np.uint8, (24, 32, 3))
    assert abs(small[4:-4, 4:-4] - 187.5).max() < 1, "half the light, not half the value"


@pytest.mark.exhaustive
def test_contrast(tmp_path):
    texture = np.sin(Y / 2)
    image = (np.where(X < 64, 5000, 50000) + 1500 * texture).astype("uint16")
    view = read_image(run("contrast", tmp_path, image, "clahe.cell=32")())
    plain = 255 * 3000 / 48000
    for column in [10, 118]:
        assert np.ptp(view[:, column]) > 2 * plain
        assert np.corrcoef(view[:, column], texture[:, column])[0, 1] > 0.9
