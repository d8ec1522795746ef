"""The terrain filters on the ground: units of height, and projections. GDAL writes the files, and
the expected distances and directions are pyproj's geodesics."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage
from surface import Ground, check, hills, only

from support import (
    apply,
    apply_each,
    assert_same,
    fails,
    halotile,
    read_image,
    run,
    write_image,
)

pyproj = pytest.importorskip("pyproj")
gdal, osr = pytest.importorskip("osgeo.gdal"), pytest.importorskip("osgeo.osr")
gdal.UseExceptions()
SHAPE = (37, 53)
HEIGHTS = hills(SHAPE, "float32", relief=900)
RAMP = np.indices(SHAPE, "float32")[1] * 10
US_FOOT = 1200 / 3937
STEPS = only("hillshade", "slope", "aspect", "skyview")
MARS = "+a=3396190 +b=3396190"


def exhaustive(*values):
    return pytest.param(*values, marks=pytest.mark.exhaustive)


def store(path, heights, system, transform, unit=None, scale=None, options=()):
    rows, columns = heights.shape
    made = gdal.GetDriverByName("GTiff").Create(
        str(path), columns, rows, 1, gdal.GDT_Float32, list(options)
    )
    reference = osr.SpatialReference()
    reference.SetFromUserInput(system)
    made.SetSpatialRef(reference)
    made.SetGeoTransform(transform)
    band = made.GetRasterBand(1)
    if unit:
        band.SetUnitType(unit)
    if scale:
        band.SetScale(scale)
    band.WriteArray(heights)
    return path


def around(system, longitude, latitude, pixel):
    """A transform that has this place near the middle of the image."""
    x, y = pyproj.Proj(system)(longitude, latitude)
    return (x - 26.2 * pixel, pixel, 0, y + 18.3 * pixel, 0, -pixel)


def geodesic_steps(system, transform):
    """For each pixel, how far east and north one column and one row lead, in the grid's unit."""
    crs = pyproj.CRS(system)
    inverse = pyproj.Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True).transform
    t, (y, x), part = transform, np.indices(SHAPE) + 0.5, 1e-3

    def place(x, y):
        return inverse(t[0] + x * t[1] + y * t[2], t[3] + x * t[4] + y * t[5])

    steps = []
    for dx, dy in [(part, 0), (0, part)]:
        bearing, _, length = crs.get_geod().inv(*place(x, y), *place(x + dx, y + dy))
        length = length / part / crs.axis_info[0].unit_conversion_factor
        steps.append([length * np.sin(np.radians(bearing)), length * np.cos(np.radians(bearing))])
    return np.transpose(steps, (2, 3, 0, 1))


def with_keys(path, heights, keys, pixel=10):
    """A file with just these GeoTIFF keys, as other writers than GDAL leave them."""
    words = [1, 1, 1, len(keys), *(w for key in sorted(keys) for w in (key, 0, 1, keys[key]))]
    tags = [(33550, "d", 3, (pixel, pixel, 0)), (33922, "d", 6, (0, 0, 0, 1e6, 2e5, 0))]
    return write_image(path, heights, extratags=[*tags, (34735, "H", len(words), words)])


# ---- Projections ----


@pytest.mark.parametrize(
    ("system", "longitude", "latitude", "pixel"),
    [
        ("EPSG:3857", 10, 60, 30),
        ("EPSG:3413", 0, 90, 3000),
        ("+proj=sinu +R=6371007.181", 100, 50, 500),
        ("ESRI:54009", 60, 40, 5000),
        exhaustive("EPSG:3857", 10, 30, 300_000),
        exhaustive("EPSG:3395", -70, -55, 100),
        exhaustive("EPSG:4087", 20, 70, 1000),
        exhaustive("EPSG:6933", 20, 65, 9000),
        exhaustive("EPSG:6931", -120, 55, 25_000),
        exhaustive("EPSG:3035", 60, 65, 1000),
        exhaustive("+proj=ortho +lat_0=10 +lon_0=90 +R=6e6", 120, -40, 1000),
        exhaustive("EPSG:32633", 40, 30, 100),
        exhaustive("+proj=merc +lat_ts=30 +datum=WGS84 +units=us-ft", 5, 65, 100),
        exhaustive("+proj=merc +k=0.9 +x_0=5e6 +datum=WGS84", 5, 65, 100),
        exhaustive(f"+proj=eqc +lat_ts=15 +lon_0=180 {MARS}", 100, -60, 200),
        exhaustive(f"+proj=stere +lat_0=-90 +lat_ts=-71 {MARS}", 130, -85, 200),
        exhaustive("+proj=stere +lat_0=90 +k=0.95 +lon_0=-45 +datum=WGS84", 130, 80, 200),
        exhaustive("+proj=cea +lat_ts=30 +datum=WGS84", 130, 60, 200),
        exhaustive("+proj=aea +lat_1=20 +lat_2=60 +y_0=1e6 +datum=NAD83 +units=ft", 30, 40, 900),
        exhaustive("+proj=lcc +lat_1=20 +lat_2=60 +lat_0=40 +datum=NAD83", 30, 40, 900),
    ],
)
def test_distances_and_north_are_the_grounds(tmp_path, system, longitude, latitude, pixel):
    transform = around(system, longitude, latitude, pixel)
    heights = HEIGHTS * np.float32(pixel / 30)
    results = apply_each(STEPS, store(tmp_path / "in.tif", heights, system, transform))
    check(results, Ground(heights, metres=geodesic_steps(system, transform)).expected(), 3e-4)


def test_a_polar_grid_has_true_north_even_where_its_scale_is_true(tmp_path):
    transform = around("EPSG:3031", 150, -71, 30)
    results = apply_each(STEPS, store(tmp_path / "in.tif", HEIGHTS, "EPSG:3031", transform))
    true = Ground(HEIGHTS, metres=geodesic_steps("EPSG:3031", transform)).expected()
    check({name: results[name] for name in ["aspect", "hillshade"]}, true, 3e-4)


@pytest.mark.exhaustive
def test_the_rim_of_a_world_map(tmp_path):
    system, transform = "ESRI:54009", (-18.1e6, 683e3, 0, 9.1e6, 0, -492e3)
    result = apply_each(STEPS, store(tmp_path / "in.tif", RAMP * 3e4, system, transform))["slope"]
    steps = geodesic_steps(system, transform)
    inside = np.isfinite(steps).all((2, 3))
    steps[~inside] = np.eye(2)
    expected = Ground(RAMP * 3e4, metres=steps).expected()["slope"]
    assert 0.7 < inside.mean() < 0.8
    np.testing.assert_allclose(result[inside], expected[inside], atol=0.2)
    assert np.isfinite(result).all()


@pytest.mark.parametrize(
    ("system", "longitude", "latitude", "setting"),
    [
        ("EPSG:27700", -6, 58, ""),
        ("EPSG:3857", 10, 60, " measure=grid"),
        exhaustive("EPSG:32633", 17.9, 70, ""),
        exhaustive("EPSG:2263", -73, 41, ""),
        exhaustive("EPSG:5514", 15, 50, ""),
        exhaustive("EPSG:2193", 178, -38, ""),
        exhaustive("EPSG:3857", 10, 1, ""),
    ],
)
def test_a_true_grid_is_taken_as_it_is(tmp_path, system, longitude, latitude, setting):
    path = store(tmp_path / "in.tif", HEIGHTS, system, around(system, longitude, latitude, 30))
    results = apply_each({name: step + setting for name, step in STEPS.items()}, path)
    check(results, Ground(HEIGHTS, (0, 30, 0, 0, 0, -30)).expected())


@pytest.mark.exhaustive
def test_true_north_in_utm_on_request(tmp_path):
    transform = around("EPSG:32633", 17.9, 70, 30)
    path = store(tmp_path / "in.tif", HEIGHTS, "EPSG:32633", transform)
    results = apply_each({name: f"{step} measure=ground" for name, step in STEPS.items()}, path)
    check(results, Ground(HEIGHTS, metres=geodesic_steps("EPSG:32633", transform)).expected(), 3e-4)


@pytest.mark.parametrize(
    ("system", "step", "loads"),
    [("EPSG:32633", "slope", False), ("EPSG:3857", "tpi", False), ("EPSG:3857", "slope", True)],
)
def test_proj_is_loaded_only_when_needed(tmp_path, system, step, loads):
    path = store(tmp_path / "in.tif", RAMP, system, (5e5, 10, 0, 6e6, 0, -10), unit="ft")
    assert ("libproj" in run("plan", "-e", step, path, env={"LD_DEBUG": "files"}).stderr) == loads


def test_a_batch_of_one_grid_in_two_systems(tmp_path):
    (tmp_path / "out").mkdir()
    paths = [
        store(tmp_path / f"{code}.tif", RAMP, f"EPSG:{code}", (5e5, 10, 0, 8.4e6, 0, -10))
        for code in (32633, 3857, 4087)
    ]
    halotile(
        "run", "-e", "slope", *paths, "-o", f"{tmp_path}/out/", "--threads", "1", says="3 done"
    )
    slopes = [read_image(tmp_path / "out" / path.name).mean() for path in paths]
    np.testing.assert_allclose(slopes, [45, 63.4, 75.85], atol=0.1)


@pytest.mark.sanitize
def test_what_cannot_be_measured_is_refused(tmp_path):
    unknown = with_keys(tmp_path / "unknown.tif", RAMP, {1024: 1, 3072: 1999})
    assert "measure = grid" in fails(2, "plan", "-e", "slope", unknown)
    halotile("plan", "-e", "slope measure=grid", unknown)
    astray = store(tmp_path / "astray.tif", RAMP, "EPSG:3035", (9e7, 10, 0, 9e7, 0, -10))
    assert "off the globe" in fails(2, "plan", "-e", "slope", astray)


def test_control_points_need_a_pixel_size(tmp_path):
    points = [0, 0, 0, 10, 50, 0, 53, 0, 0, 11, 50, 0, 0, 37, 0, 10, 49, 0]
    path = write_image(tmp_path / "in.tif", HEIGHTS, extratags=[(33922, "d", 18, points)])
    for step in STEPS.values():
        assert "pixel_size" in fails(2, "plan", "-e", step, path)
    sized = {name: f"{step} pixel_size=30 pixel_size_y=20" for name, step in STEPS.items()}
    check(apply_each(sized, path), Ground(HEIGHTS, (0, 30, 0, 0, 0, -20)).expected())


@pytest.mark.parametrize(
    "system",
    [
        "EPSG:3857",
        "EPSG:6933",
        "+proj=merc +lat_ts=41 +datum=WGS84 +units=km",
        exhaustive("EPSG:3395"),
        exhaustive("EPSG:4087"),
        exhaustive("+proj=cea +lat_ts=45 +ellps=clrk66"),
        exhaustive(f"+proj=eqc +lat_ts=15 {MARS}"),
    ],
)
def test_a_cylindrical_world_map_has_no_seam(tmp_path, system):
    half = pyproj.Proj(system)(180, 0)[0]
    transform = (-half, 2 * half / SHAPE[1], 0, half / 9, 0, -half / 200)
    result = apply("tpi", store(tmp_path / "in.tif", HEIGHTS, system, transform))
    around_each = ndimage.uniform_filter(HEIGHTS.astype(float), 3, mode="wrap") * 9 - HEIGHTS
    np.testing.assert_allclose(result[1:-1], (HEIGHTS - around_each / 8)[1:-1], atol=1e-3)


def test_aspect_is_not_averaged(tmp_path):
    """Every slope faces nearly north, where a mean of directions would be south."""
    y, x = np.indices((300, 300), "float32")
    path, out = write_image(tmp_path / "in.tif", 9 * y + (x % 4 < 2)), tmp_path / "out.tif"
    settings = ["--set", "output.pyramid=subifd"]
    halotile("run", "-e", "aspect", path, "-o", out, *settings)
    with tifffile.TiffFile(out) as tiff:
        overview = tiff.series[0].levels[1].asarray()
    assert (abs(overview - 180) > 160).all()


# ---- Units of height ----

UTM = (5e5, 10, 0, 6e6, 0, -10)
LONG_ISLAND = (1e6, 10, 0, 2e5, 0, -10)
DEGREES = (0, 10 / 111319.49, 0, 0, 0, -10 / 111319.49)


def assert_factor(path, factor, step="slope"):
    np.testing.assert_allclose(apply(step, path), np.degrees(np.arctan(factor)), rtol=1e-5)


@pytest.mark.parametrize(
    ("system", "transform", "unit", "step", "factor"),
    [
        ("EPSG:32633", UTM, "ft", "slope", 0.3048),
        ("EPSG:32633", UTM, "ft", "slope z=1", 1),
        ("EPSG:32633", UTM, "ft", "slope exaggerate=3", 3 * 0.3048),
        ("EPSG:26918+6360", UTM, None, "slope", US_FOOT),
        ("EPSG:2263+5703", LONG_ISLAND, None, "slope", 1 / US_FOOT),
        ("EPSG:4326", DEGREES, "ft", "slope", 0.3048),
        exhaustive("EPSG:32633", UTM, "ft", "slope z=0.3048", 0.3048),
        exhaustive("EPSG:2263", LONG_ISLAND, None, "slope", 1),
        exhaustive("EPSG:2263", LONG_ISLAND, "m", "slope measure=grid", 1 / US_FOOT),
        exhaustive("EPSG:4269+8228", DEGREES, None, "slope", 0.3048),
        exhaustive('LOCAL_CS["site",UNIT["foot",0.3048]]', UTM, "m", "slope", 1 / 0.3048),
    ],
)
def test_heights_in_another_unit(tmp_path, system, transform, unit, step, factor):
    assert_factor(store(tmp_path / "in.tif", RAMP, system, transform, unit), factor, step)


@pytest.mark.parametrize(
    ("keys", "factor"),
    [
        ({3072: 2263, 4096: 5703}, 1 / US_FOOT),
        ({3072: 32618, 4096: 32767, 4099: 9002}, 0.3048),
        exhaustive({3072: 7407, 4099: 9001}, 1 / US_FOOT),
        exhaustive({3072: 32618, 4096: 5103}, 1),
    ],
)
def test_units_known_only_by_code(tmp_path, keys, factor):
    assert_factor(with_keys(tmp_path / "in.tif", RAMP, {1024: 1, **keys}), factor)


@pytest.mark.exhaustive
def test_each_vertical_system_that_is_not_in_metres(tmp_path):
    for code in pyproj.get_codes("EPSG", "VERTICAL_CRS", allow_deprecated=True):
        unit = pyproj.CRS(f"EPSG:{code}").axis_info[0].unit_conversion_factor
        if unit != 1:
            keys = {1024: 1, 3072: 32618, 4096: int(code)}
            assert_factor(with_keys(tmp_path / f"{code}.tif", RAMP, keys), unit)


def test_every_filter_takes_the_unit(tmp_path):
    path = store(tmp_path / "in.tif", HEIGHTS, "EPSG:32633", UTM, "ft")
    steps = {name: step.replace(" z=", " exaggerate=") for name, step in STEPS.items()}
    check(apply_each(steps, path), Ground(HEIGHTS * 0.3048, UTM).expected(), 1e-4)


@pytest.mark.exhaustive
@pytest.mark.parametrize("recipe", ["relief", "microrelief", "landform"])
def test_recipes_take_the_unit(tmp_path, recipe):
    results = []
    for unit, heights in [("m", HEIGHTS / 9), ("ft", HEIGHTS / 9 / 0.3048)]:
        path = store(tmp_path / f"{unit}.tif", heights, "EPSG:32633", UTM, unit)
        halotile("run", recipe, path, "-o", tmp_path / f"{unit}_out.tif")
        results.append(gdal.Open(str(tmp_path / f"{unit}_out.tif")).ReadAsArray().astype(float))
    np.testing.assert_allclose(*results, atol=1)


def test_a_vertical_system_and_its_scale_stay_only_with_heights(tmp_path):
    path = store(tmp_path / "in.tif", RAMP, "EPSG:26918+5703", UTM, scale=0.1)
    with tifffile.TiffFile(path) as tiff:
        assert tiff.pages[0].tags["ModelPixelScaleTag"].value[2] == 0.1
    for step, setting, is_compound, value in [
        ("slope", "auto", False, np.degrees(np.arctan(0.1))),
        ("linear gain=2", "auto", False, 10),
        ("crop x=0 y=0 width=9 height=9", "auto", True, 5),
        ("crop x=0 y=0 width=9 height=9", "yes", True, 5),
    ]:
        out = tmp_path / "out.tif"
        settings = ["--set", f"source.unscale={setting}", "--overwrite"]
        halotile("run", "-e", step, path, "-o", out, *settings)
        result = gdal.Open(str(out))
        band, system = result.GetRasterBand(1), result.GetSpatialRef()
        assert band.ReadAsArray()[5, 5] * (band.GetScale() or 1) == pytest.approx(value), step
        assert system.IsCompound() == is_compound
        assert system.GetAuthorityCode("PROJCS") == "26918"
        assert_same(np.array(result.GetGeoTransform()), np.array(UTM, float))
