"""`crs`, `resolution` and `like` against gdalwarp, and polygons against gdal_rasterize."""

import json
import resource
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, ogr
from scipy import ndimage

from support import assert_same, fails, halotile, random_image, read_image, write_image
from support.command import has_module
from support.maps import (
    GROUND,
    mostly_exhaustive,
    place_of,
    read_valid,
    second_input,
    system,
    write_map,
)
from support.reading import copy, info, open_gdal, read_gdal, refusal

SHAPE = (301, 333)
KERNELS = {"nearest": "near", "linear": "bilinear", "area": "average"}


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    if not has_module("gdal"):
        pytest.skip("built without GDAL")
    monkeypatch.chdir(tmp_path)


def terrain(dtype="float32", shape=SHAPE, seed=0):
    return (ndimage.gaussian_filter(random_image(shape, "float64", seed=seed), 1) * 1e3).astype(
        dtype
    )


def shifted(columns, rows, pixel=30):
    return (GROUND[0] + 30 * columns, pixel, 0, GROUND[3] - 30 * rows, 0, -pixel)


def gdalwarp(sources, options, kernel="linear"):
    words = f"-et 0 -ot Float64 -dstnodata nan -r {KERNELS.get(kernel, kernel)} {options}"
    gdal.Warp("warped.tif", [str(path) for path in sources], options=words)
    return Path("warped.tif").rename("expected.tif")


def assert_like(output, expected, tolerance=0.1, strays=0.002):
    """Positions are right to a thousandth of a pixel, so a few samples may fall the other way."""
    np.testing.assert_allclose(place_of(output)[0], place_of(expected)[0], rtol=1e-9)
    assert place_of(output)[1] == place_of(expected)[1]
    own, other = read_valid(output), read_valid(expected)
    assert own.shape == other.shape
    assert np.isfinite(other).mean() > 0.2
    assert np.mean(~np.isclose(own, other, 0, tolerance, equal_nan=True)) <= strays


@pytest.mark.parametrize(
    "kernel", mostly_exhaustive(["cubic", "area", "nearest", "linear", "lanczos", "mode"], 2)
)
def test_kernels(kernel):
    image = terrain().round(-2 if kernel == "mode" else 3)
    image[100:120, 50:200] = -9999
    path = write_map(Path("a.tif"), image, nodata=-9999)
    expected = gdalwarp([path], "-t_srs EPSG:32633", kernel)
    assert_like(copy(path, crs="EPSG:32633", kernel=kernel), expected)


@pytest.mark.parametrize("resolution", [11, 90, 1000])
@pytest.mark.exhaustive
def test_resolution(resolution):
    path = write_map(Path("a.tif"), terrain(shape=(1100, 1100) if resolution > 90 else (300, 330)))
    expected = gdalwarp([path], f"-tr {resolution} {resolution}")
    assert_like(copy(path, resolution=resolution), expected, 0.001, 0)


def test_integers_get_a_mask_and_the_same_bits_at_any_tile_size():
    image = np.stack([terrain("uint16", seed=seed) for seed in range(3)], -1)
    path = write_map(Path("a.tif"), image)
    whole = read_valid(copy(path, crs=4326))
    assert_like("copy.tif", gdalwarp([path], "-t_srs EPSG:4326"), 0.6)
    assert_same(read_valid(copy(path, "--tile", "48", "--threads", "3", crs=4326)), whole)


@pytest.mark.exhaustive
def test_alpha():
    image = random_image(SHAPE, bands=4)
    image[..., 3] = np.where(terrain() > 480, 255, 0)
    path = write_map(Path("a.tif"), image, "PHOTOMETRIC=RGB ALPHA=YES")
    gdal.Warp("expected.tif", "a.tif", options="-et 0 -r bilinear -t_srs EPSG:32633")
    assert_like(copy(path, crs="EPSG:32633"), "expected.tif", 1)


@pytest.mark.exhaustive
def test_classes_are_not_mixed():
    def mark(dataset):
        dataset.GetRasterBand(1).SetMetadataItem("LAYER_TYPE", "thematic")

    path = write_map(Path("a.tif"), random_image(SHAPE), edit=mark)
    assert_like(copy(path, crs="EPSG:3857"), gdalwarp([path], "-t_srs EPSG:3857", "nearest"))
    Path("copy.tif").unlink()
    assert "classes" in refusal(path, 2, crs="EPSG:3857", kernel="cubic")


@pytest.mark.exhaustive
def test_heights_keep_their_datum_and_scale():
    path = write_map(
        Path("a.tif"),
        terrain("int16"),
        crs="EPSG:32632+5773",
        edit=lambda dataset: dataset.GetRasterBand(1).SetScale(0.25),
    )
    assert "convert" in refusal(path, 2, crs="EPSG:32633+3855")
    dataset = open_gdal(copy(path, crs="EPSG:32633"))
    assert dataset.GetSpatialRef().IsSame(system("EPSG:32633+5773"))
    assert dataset.GetRasterBand(1).GetScale() == 0.25


@pytest.mark.exhaustive
def test_control_points():
    def edit(dataset):
        corners = ((0, 0), (300, 0), (0, 300), (300, 300))
        points = [gdal.GCP(9 + x / 900 + y / 4e3, 47 - y / 999, 0, x, y) for x, y in corners]
        dataset.SetGCPs(points, system("EPSG:4326"))

    path = write_map(Path("a.tif"), terrain(), ground=None, edit=edit)
    expected = gdalwarp([path], "-t_srs EPSG:32632", "nearest")
    assert_like(copy(path, crs="EPSG:32632", kernel="nearest"), expected)


@pytest.mark.exhaustive
def test_refusals():
    path = write_map(Path("a.tif"), terrain())
    assert "EPSG:99999" in refusal(path, 2, crs="EPSG:99999")
    assert "those units" in refusal(path, 2, crs="EPSG:4326", resolution=30)
    assert "no georeferencing" in refusal(write_image(Path("b.tif"), terrain()), 2, resolution=2)
    path = write_map(Path("c.tif"), terrain(), crs=None)
    assert "no coordinate system" in refusal(path, 2, crs="EPSG:3857")


@pytest.mark.exhaustive
def test_like_takes_a_piece_of_a_globe_that_counts_to_360():
    main = write_map(Path("a.tif"), terrain(), crs="EPSG:32618", ground=shifted(0, 0, 3000))
    write_map(
        Path("b.tif"), terrain(shape=(180, 360)), crs="EPSG:4326", ground=(0, 1, 0, 90, 0, -1)
    )
    halotile(*second_input(main, "out.tif", file="b.tif", like="source"))
    grid = "-t_srs EPSG:32618 -te 500000 4297000 1499000 5200000 -ts 333 301"
    assert_like("out.tif", gdalwarp(["b.tif"], grid))


def test_no_blur_across_the_antimeridian():
    globe = {"crs": "EPSG:4326", "ground": (-180, 0.5, 0, 90, 0, -0.5)}
    write_map(Path("b.tif"), terrain(shape=(360, 720)), **globe)
    main = write_map(Path("a.tif"), terrain(), crs="EPSG:3832", ground=(2e6, 9e3, 0, 1e6, 0, -9e3))
    halotile(*second_input(main, "out.tif", file="b.tif", like="source"))
    grid = "-t_srs EPSG:3832 -te 2e6 -1709000 4997000 1e6 -ts 333 301 -wo XSCALE=1 -wo YSCALE=1"
    assert_like("out.tif", gdalwarp(["b.tif"], grid))


@pytest.mark.exhaustive
def test_like_needs_a_system_to_find_what_lies_elsewhere():
    main = write_map(Path("a.tif"), terrain())
    write_map(Path("b.tif"), terrain(), crs=None, ground=(8, 0.01, 0, 48, 0, -0.01))
    arguments = second_input(main, "out.tif", file="b.tif", like="source")
    assert "b.tif states no coordinate system" in fails(2, *arguments)


@pytest.mark.exhaustive
def test_a_series_on_two_grids():
    stack = np.stack([terrain(seed=seed)[:60, :70] for seed in range(3)])
    names = [write_map(Path(f"z{z}.tif"), plane) for z, plane in enumerate(stack)]
    write_map(names[1], stack[1], ground=shifted(0.4, 3))
    result = read_image(join(names, "z", resolution=45, kernel="nearest"))
    for z, name in enumerate(names):
        expected = gdalwarp([name], "-te 500000 5198110 502115 5200000 -tr 45 45", "nearest")
        assert_same(result[z], read_gdal(expected).astype("float32"))


# ---- Joined files ----


def join(paths, how, *args, **keys):
    lines = "".join(f"{key} = {value}\n" for key, value in keys.items())
    Path("join.ini").write_text(f"[source]\njoin = {how}\n{lines}")
    halotile(
        "run", "join.ini", *paths, "-o", "joined.tif", "--overwrite", *args, preexec_fn=few_files
    )
    return "joined.tif"


def few_files():
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))


@pytest.mark.exhaustive
def test_sheets_meet_without_seams():
    image = terrain(shape=(300, 340))
    whole = read_gdal(copy(write_map(Path("whole.tif"), image), crs="EPSG:3857", kernel="cubic"))
    sheets = [
        write_map(Path(f"{x}_{y}.tif"), image[y : y + 15, x : x + 20], ground=shifted(x, y))
        for y in range(285, -1, -15)
        for x in range(0, 340, 20)
    ]
    assert_same(read_gdal(join(sheets, "mosaic", crs="EPSG:3857", kernel="cubic")), whole)


def test_sheets_in_two_systems_and_off_the_grid():
    sheets = [
        write_map(Path("a.tif"), terrain(), ground=(720000, 30, 0, 5200000, 0, -30)),
        write_map(Path("b.tif"), terrain(seed=1), ground=(722007, 30, 0, 5192004, 0, -30)),
        write_map(Path("c.tif"), terrain("int16"), crs="EPSG:32633", ground=shifted(-7600, 0)),
    ]
    expected = gdalwarp(sheets, "-t_srs EPSG:32632 -tr 25 25")
    assert_like(join(sheets, "mosaic", crs="EPSG:32632", resolution=25), expected)
    split = ("--set", "output.split=inputs")
    assert "own grid" in fails(2, "run", "join.ini", *sheets, "-o", "out/", *split)


def test_bands_of_two_resolutions():
    fine = write_map(Path("B04.tif"), terrain("uint16", (300, 280)), ground=shifted(0, 0, 10))
    coarse = write_map(
        Path("B11.jp2"),
        terrain("uint16", (150, 140)),
        ground=shifted(0, 0, 20),
        driver="JP2OpenJPEG",
    )
    result = read_valid(join([fine, coarse], "bands", resolution=10))
    assert_same(result[..., 0], read_valid(fine))
    np.testing.assert_allclose(result[..., 1], read_gdal(gdalwarp([coarse], "-tr 10 10")), 0, 0.51)
    assert not info("joined.tif")["images"][0]["mask"]


# ---- Polygons ----


def write_fields(path, crs="EPSG:32632", count=300):
    """Overlapping polygons with holes, some of them outside the grid of GROUND."""
    generator, features = np.random.default_rng(0), []
    for number in range(count):
        centre = np.array(GROUND[::3]) + generator.uniform(-0.1, 1.1, 2) * (33000, -9000)
        angles = np.sort(generator.uniform(0, 2 * np.pi, 7))[[*range(7), 0]]
        ring = np.stack([np.cos(angles), np.sin(angles)], 1) * generator.uniform(50, 1500)
        rings = [(centre + ring).tolist(), (centre + ring / 3).tolist()]
        values = {"parcel": number + 1, "code": f"{number:04}", "crop": "rye", "rate": number / 7}
        values["owner"] = None if number % 3 else -number
        geometry = {"type": "Polygon", "coordinates": rings}
        features.append({"type": "Feature", "properties": values, "geometry": geometry})
    text = json.dumps({"type": "FeatureCollection", "features": features})
    gdal.VectorTranslate(str(path), text, srcSRS="EPSG:32632", dstSRS=crs, layerName="fields")
    return write_map(Path("a.tif"), random_image((301, 1100)))


def gdal_rasterize(path, **options):
    write_map(Path("burnt.tif"), np.full((301, 1100), np.nan))
    gdal.Rasterize(gdal.Open("burnt.tif", gdal.GA_Update), str(path), **options)
    return read_gdal("burnt.tif")


@pytest.mark.parametrize(
    ("name", "crs", "attribute", "dtype"),
    mostly_exhaustive(
        [
            ("f.shp", "EPSG:3857", "code", "uint16"),
            ("f.gpkg", "EPSG:32632", "parcel", "uint16"),
            ("f.geojson", "EPSG:4326", "rate", "float64"),
            ("f.gpkg", "EPSG:32632", None, "uint8"),
        ]
    ),
)
def test_polygons(name, crs, attribute, dtype):
    main = write_fields(name, crs)
    keys = {"attribute": attribute} if attribute else {}
    halotile(*second_input(main, "out.tif", "--tile", "200", file=name, **keys))
    expected = gdal_rasterize(name, **(keys or {"burnValues": [1]}))
    assert_same(read_valid("out.tif"), expected)
    assert read_image("out.tif").dtype == dtype
    assert place_of("out.tif") == (GROUND, "32632")


@pytest.mark.exhaustive
def test_a_null_is_invalid():
    main = write_fields("f.gpkg")
    halotile(*second_input(main, "out.tif", file="f.gpkg", attribute="owner"))
    number = gdal_rasterize("f.gpkg", attribute="parcel") - 1
    assert_same(read_valid("out.tif"), np.where(number % 3 == 0, -number, np.nan))


@pytest.mark.exhaustive
def test_what_is_wrong_with_polygons():
    main = write_fields("f.gpkg", count=5)

    def message(status=2, main=main, **keys):
        return fails(status, *second_input(main, "out.tif", **{"file": "f.gpkg", **keys}))

    assert 'text, such as "rye"' in message(attribute="crop")
    assert "parcel, rate, owner" in message(attribute="size")
    assert "no georeferencing" in message(main=write_image(Path("plain.tif"), random_image()))
    assert "second input" in refusal(Path("f.gpkg"), 2)
    ogr.Open("f.gpkg", 1).CreateLayer("roads", system("EPSG:32632"), ogr.wkbLineString)
    assert "fields, roads" in message()
    write_fields("f.shp")
    Path("f.shp").write_bytes(Path("f.shp").read_bytes()[:5000])
    assert "f.shp: cannot read" in message(1, file="f.shp")


@pytest.mark.parametrize(
    ("crs", "ground"),
    [
        ("EPSG:8857", GROUND),
        (
            "+proj=ob_tran +o_proj=longlat +o_lon_p=0 +o_lat_p=40 +lon_0=10 +R=6371229",
            (1, 0.1, 0, 5, 0, -0.1),
        ),
    ],
)
def test_a_system_that_geotiff_has_no_keys_for_reaches_the_output(crs, ground):
    write_map(Path("a.tif"), random_image((9, 11)), crs=crs, ground=ground)
    assert Path("a.tif.aux.xml").exists()
    halotile("run", "-e", "output", "a.tif", "-o", "b.tif")
    halotile("run", "-e", "output", "b.tif", "-o", "c.tif")
    assert open_gdal("c.tif").GetSpatialRef().ExportToProj4() == system(crs).ExportToProj4()
