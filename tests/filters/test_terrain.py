"""The terrain family."""

import numpy as np
import pytest
import tifffile
from surface import STEPS, Ground, check, hills, only

from support import (
    apply,
    apply_each,
    assert_close,
    assert_same,
    assert_tiling_invariant,
    fails,
    halotile,
    random_image,
    read_image,
    write_image,
)
from support.command import plan_refusal


def geotags(transform, degrees=False, epsg=None):
    x, xx, xy, y, yx, yy = transform
    system = (
        [1024, 0, 1, 2, 2048, 0, 1, epsg or 4326]
        if degrees
        else [1024, 0, 1, 1, 3072, 0, 1, epsg or 32633]
    )
    matrix = (xx, xy, 0, x, yx, yy, 0, y, 0, 0, 0, 0, 0, 0, 0, 1)
    return [(34264, "d", 16, matrix), (34735, "H", 12, [1, 1, 0, 2, *system])]


def test_every_filter_with_holes():
    heights = hills((53, 67), "int16", relief=60)
    heights[:25, :30][random_image((25, 30)) < 40] = -9999
    heights[40:46, 50:58] = 1030
    results = assert_tiling_invariant(STEPS, heights, nodata=-9999)
    check(results, Ground(np.where(heights == -9999, np.nan, heights)).expected())
    assert np.isnan(results["aspect"][41:45, 51:57]).all()
    assert {name for name in STEPS if results[name].dtype != np.float32} == {"hillshade", "multi"}


def test_in_both_storages(storage):
    heights = hills((37, 53), "uint16")
    steps = only("hillshade", "aspect", "skyview")
    check(assert_tiling_invariant(steps, heights, storage=storage), Ground(heights).expected())


@pytest.mark.oclgrind
@pytest.mark.parametrize("shape", [(1, 1), (1, 29), (31, 1), (2, 2)])
@pytest.mark.exhaustive
def test_thin_images(shape):
    heights = random_image(shape, "uint16") // 4096
    check(apply_each(only("slope", "tri"), heights), Ground(heights).expected())


def test_in_double():
    heights = hills((37, 53), "float64")
    results = apply_each(only("hillshade", "aspect"), heights, dtype="float64")
    check(results, Ground(heights).expected(), 1e-10)


@pytest.mark.parametrize(
    ("transform", "degrees"),
    [
        ((5e5, 30, 0, 4e6, 0, -10), False),
        ((5e5, 30, 0, 4e6, 0, 30), False),
        ((5e5, 16, 12, 4e6, 12, -16), False),
        ((10, 0.5, 0, 80, 0, -0.5), True),
        ((10, 0.4, 0.3, -60, 0.3, -0.4), True),
    ],
    ids=["oblong", "south up", "turned", "degrees", "turned degrees"],
)
@pytest.mark.exhaustive
def test_the_ground_size_of_a_pixel(transform, degrees):
    heights = hills((37, 53), "uint16", relief=40_000 if degrees else 900)
    steps = only("slope", "aspect", "skyview")
    results = apply_each(steps, heights, extratags=geotags(transform, degrees), tile="16x16")
    check(results, Ground(heights, transform, degrees).expected())


@pytest.mark.filters
@pytest.mark.parametrize(
    "storage", ["buffers", pytest.param("images", marks=pytest.mark.exhaustive)]
)
def test_a_turned_grid_in_world_mercator(storage):
    """The projection is Snyder's, by which the scale is a over the radius of the parallel."""
    heights, transform = hills((37, 53), relief=90_000), (1e6, 4000, 3000, 9e6, 3000, -4000)
    y, x = np.indices(heights.shape) + 0.5
    isometric, eccentricity, sine = (9e6 + 3000 * x - 4000 * y) / 6378137, 0.0818191908, 0
    for _ in range(6):
        sine = np.tanh(isometric + eccentricity * np.arctanh(eccentricity * sine))
    shrinkage = np.sqrt((1 - sine**2) / (1 - (eccentricity * sine) ** 2))
    metres = Ground(heights, transform).metres * shrinkage[..., None, None]
    results = assert_tiling_invariant(
        only("hillshade", "slope", "aspect", "skyview"),
        heights,
        extratags=geotags(transform, epsg=3395),
        storage=storage,
        tiles=["23x17"],
    )
    check(results, Ground(heights, metres=metres).expected(), 1e-4)


def test_a_grid_in_grads():
    heights = hills((37, 53), "uint16", relief=40_000)
    grads = np.array([2, 0.01, 0, 70, 0, -0.01])
    steps = only("slope", "aspect", "skyview")
    results = apply_each(steps, heights, extratags=geotags(grads, True, 4807), tile="16x16")
    check(results, Ground(heights, 0.9 * grads, True).expected())


def test_a_resized_image_without_georeferencing_has_pixels_of_size_one():
    heights = hills((20, 30), "uint16")
    result = apply(["resize scale=2 kernel=nearest", "slope"], heights)
    check({"slope": result}, Ground(heights.repeat(2, 0).repeat(2, 1)).expected())


def test_as_gdaldem(tmp_path):
    gdal = pytest.importorskip("osgeo.gdal")
    gdal.UseExceptions()
    heights = hills((53, 67), "int16", relief=900)
    heights[20:30, 20:30][random_image((10, 10)) < 90] = -9999
    tags = geotags((5e5, 30, 0, 4e6, 0, -30))
    path = write_image(tmp_path / "in.tif", heights, nodata=-9999, extratags=tags)
    modes = {
        "hillshade": ("hillshade", {"azimuth": 100, "altitude": 30, "zFactor": 2}),
        "multi": ("hillshade", {"multiDirectional": True}),
        "slope": ("slope", {}),
        "aspect": ("aspect", {}),
        "tpi": ("TPI", {}),
        "tri": ("TRI", {"alg": "Riley"}),
        "roughness": ("roughness", {}),
    }
    results = apply_each(STEPS, path)
    for name, (mode, options) in modes.items():
        made = gdal.DEMProcessing("", str(path), mode, format="MEM", computeEdges=True, **options)
        theirs, ours = made.ReadAsArray().astype(float), results[name]
        if mode != "hillshade":
            theirs[theirs == -9999] = np.nan
        corners = np.ix_([0, -1], [0, -1])
        theirs[corners] = ours[corners]
        np.testing.assert_allclose(
            ours, theirs, atol=1 if mode == "hillshade" else 1e-3, err_msg=name
        )


def test_hillshade_declares_nodata(tmp_path):
    path = write_image(tmp_path / "in.tif", np.ones((9, 9), "uint16"))
    halotile("run", "-e", "hillshade", path, "-o", tmp_path / "out.tif")
    assert (read_image(tmp_path / "out.tif") == 181).all()
    with tifffile.TiffFile(tmp_path / "out.tif") as tiff:
        assert tiff.pages[0].tags["GDAL_NODATA"].value == "0"


# ---- fillnodata ----


def filled(image, radius):
    """Looks at every valid sample for every hole."""
    result = image.astype(float)
    columns, rows = np.nonzero(~np.isnan(image.T))
    for y, x in np.argwhere(np.isnan(image)):
        distance = np.hypot(columns - x, rows - y)
        # Of two that are as near, the one in the nearer column counts.
        order = np.lexsort((abs(columns - x), (columns - x) ** 2 + (rows - y) ** 2))
        order = order[distance[order] <= radius]
        quadrant = 2 * (rows[order] > y) + (columns[order] > x)
        nearest = order[np.unique(quadrant, return_index=True)[1]]
        if nearest.size:
            samples = image[rows[nearest], columns[nearest]]
            result[y, x] = np.average(samples, weights=1 / distance[nearest])
    return result


def with_holes(shape, seed=0):
    image = random_image(shape, "float32", invalid=0.15, seed=seed)
    image[5:40, 8:45] = np.nan
    image[:, 50:] = random_image(shape, "float32")[:, 50:]
    return image


@pytest.mark.exhaustive
def test_fillnodata_in_both_storages(storage):
    image = np.dstack([with_holes((47, 101)), with_holes((47, 101), seed=1)])
    # PoCL is slow to build a large radius's many passes on images.
    for radius, stay in [(1, True), (9, True), (100, False)][: 2 if storage == "images" else 3]:
        step = f"fillnodata radius={radius}"
        result = assert_tiling_invariant(step, image, storage=storage, tiles=["16x17"] * stay)
        assert_close(result, np.dstack([filled(image[..., band], radius) for band in range(2)]))
        assert_same(result[~np.isnan(image)], image[~np.isnan(image)])
        assert np.isnan(result).any() == stay


@pytest.mark.oclgrind
@pytest.mark.parametrize("shape", [(1, 1), (1, 29), (31, 1), (23, 19)])
def test_fillnodata_on_integers(shape):
    image = random_image(shape, "int16", nodata=-99, invalid=0.7)
    expected = filled(np.where(image == -99, np.nan, image), 2)
    assert_close(apply("fillnodata radius=2", image, nodata=-99), np.nan_to_num(expected, nan=-99))


def test_fillnodata_without_holes_changes_nothing():
    image = random_image((20, 30), "uint8")
    assert_same(apply("fillnodata", image), image)


@pytest.mark.parametrize(
    ("step", "options", "message"),
    [
        ("hillshade", {"bands": 3}, "one band"),
        ("tpi", {"bands": 2}, "one band"),
        ("skyview", {"bands": 2}, "one band"),
        ("skyview z=0", {}, "above 0"),
        ("hillshade multi=yes azimuth=10", {}, "leave azimuth out"),
        ("hillshade altitude=91", {}, "altitude"),
    ],
)
def test_refusals(tmp_path, step, options, message):
    path = write_image(tmp_path / "in.tif", random_image((20, 30), **options))
    assert message in fails(2, "plan", "-e", step, path)


@pytest.mark.parametrize(
    "step",
    [
        "rotate degrees=10",
        "pad margin=2 fill=0",
        "outliers radius=1 threshold=5",
        "cast type=uint16",
        "linear gain=2",
    ],
)
def test_directions_stay_directions(tmp_path, step):
    dem = write_image(tmp_path / "dem.tif", random_image(dtype="float32"))
    assert "directions" in plan_refusal("-e", "aspect", "-e", step, "-e", "mean radius=1", dem)


def test_holes_in_directions_are_filled_only_as_numbers(tmp_path):
    dem = write_image(tmp_path / "dem.tif", random_image(dtype="float32"))
    assert "directions" in plan_refusal("-e", "aspect", "-e", "fillnodata", dem)
    assert plan_refusal("-e", "aspect", "-e", "cast type=float32", "-e", "fillnodata", dem) is None
