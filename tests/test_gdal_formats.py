"""Rasters that are read through GDAL."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from PIL import Image, ImageCms, ImageOps
from scipy.io import netcdf_file

from support import assert_same, fails, halotile, random_image, read_image, write_image
from support.command import has_module
from support.maps import (
    GROUND,
    loads_gdal,
    mostly_exhaustive,
    place_of,
    read_valid,
    system,
    write_map,
)
from support.reading import copy, info, open_gdal, read_gdal, refusal

SHAPE = (301, 523)


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    if not has_module("gdal"):
        pytest.skip("built without GDAL")
    monkeypatch.chdir(tmp_path)


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    return path


FORMATS = [
    ("a.png", "PNG", "uint16", 3, ""),
    ("a.jpg", "JPEG", "uint8", 3, ""),
    ("a.jp2", "JP2OpenJPEG", "uint16", 1, "BLOCKXSIZE=128 BLOCKYSIZE=128"),
    ("a.img", "HFA", "int16", 6, ""),
    ("a.dat", "ENVI", "float32", 2, ""),
    ("a.nc", "netCDF", "float32", 1, ""),
    ("a.asc", "AAIGrid", "int32", 1, ""),
]


@pytest.mark.parametrize(
    ("name", "driver", "dtype", "bands", "options"), mostly_exhaustive(FORMATS, 3)
)
def test_samples_and_place(name, driver, dtype, bands, options):
    path = write_map(Path(name), random_image(SHAPE, dtype, bands=bands), options, driver=driver)
    output = copy(path, "--tile", "96", "--threads", "3")
    assert_same(read_gdal(output), read_gdal(path))
    assert place_of(output)[0] == GROUND
    assert open_gdal(output).GetSpatialRef().IsSame(system("EPSG:32632"))


@pytest.mark.parametrize(("name", "driver", "dtype", "bands", "options"), FORMATS)
@pytest.mark.exhaustive
def test_a_truncated_file_fails(name, driver, dtype, bands, options):
    image = random_image(SHAPE, dtype, bands=bands)
    refusal(cut_short(write_map(Path(name), image, options, driver=driver)))


@pytest.mark.parametrize(("name", "driver"), [("part.bil", "ENVI"), ("part.nc", "netCDF")])
@pytest.mark.parametrize("nested", [False, True])
def test_a_truncated_part_of_a_vrt_fails(name, driver, nested):
    image = random_image(SHAPE, "int16")
    part = write_map(Path(name), image, driver=driver)
    gdal.BuildVRT("inner.vrt", [name])
    gdal.BuildVRT("a.vrt", ["inner.vrt" if nested else name])
    assert_same(read_gdal(copy(Path("a.vrt"))), image)
    cut_short(part)
    message = fails(1, "run", "-e", "output", "a.vrt", "-o", "cut.tif")
    assert f"{name}: the file is truncated" in message


def write_vrt():
    image = random_image(SHAPE, "int16", invalid=0.1, nodata=-1)
    write_map(Path("top.tif"), image[:150], nodata=-1)
    lower = (*GROUND[:3], GROUND[3] - 150 * 30, *GROUND[4:])
    write_map(Path("low.tif"), image[150:], "COMPRESS=DEFLATE", nodata=-1, ground=lower)
    gdal.BuildVRT("a.vrt", ["top.tif", "low.tif"])
    return Path("a.vrt"), image


def test_a_vrt():
    path, image = write_vrt()
    assert_same(read_valid(copy(path, "--threads", "3")), np.where(image == -1, np.nan, image))
    gdal.BuildVRT("outer.vrt", ["a.vrt"])
    assert "is an input" in fails(
        2, "run", "empty.ini", "outer.vrt", "-o", "low.tif", "--overwrite"
    )


@pytest.mark.parametrize("damage", [Path.unlink, cut_short])
@pytest.mark.parametrize("kind", mostly_exhaustive(["plain", "nested", "terse"]))
def test_a_vrt_with_a_bad_part_fails(damage, kind):
    path, _ = write_vrt()
    if kind == "terse":
        lines = path.read_text().splitlines()
        path.write_text("\n".join(line for line in lines if "SourceProperties" not in line))
    if kind == "nested":
        path = Path("outer.vrt")
        gdal.BuildVRT("outer.vrt", ["a.vrt"])
    damage(Path("low.tif"))
    assert "low.tif" in refusal(path)


@pytest.mark.exhaustive
def test_bands_with_their_own_nodata():
    for name, nodata in (("a.tif", 3), ("b.tif", 200)):
        write_map(Path(name), random_image(seed=nodata), nodata=nodata)
    gdal.BuildVRT("a.vrt", ["a.tif", "b.tif"], separate=True)
    assert_same(read_valid(copy(Path("a.vrt"))), read_valid("a.vrt"))


def test_variables():
    def pack(dataset):
        dataset.GetRasterBand(2).SetScale(0.5)

    image = random_image(dtype="int16", bands=2)
    path = write_map(Path("a.nc"), image, driver="netCDF", nodata=-5, edit=pack)
    assert "Band1, Band2" in refusal(path, 2)
    assert "no layer called rain" in refusal(path, 2, layer="rain")
    assert_same(read_gdal(copy(path, layer="Band2")), image[..., 1])
    described = info('NETCDF:"a.nc":Band2')["images"][0]
    assert (described["scale"], described["nodata"]) == ([0.5], -5)


def test_longitudes_without_a_datum():
    with netcdf_file("a.nc", "w") as file:
        for name, count, unit in (("lat", 67, "degrees_north"), ("lon", 101, "degrees_east")):
            file.createDimension(name, count)
            axis = file.createVariable(name, "d", (name,))
            axis[:], axis.units = np.arange(count), unit
        file.createVariable("rain", "f", ("lat", "lon"))[:] = random_image(dtype="float32")
    assert info("a.nc")["images"][0]["georeferencing"]["epsg"] == 4326


@pytest.mark.exhaustive
def test_members_of_a_zip():
    image = random_image()
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(write_map(Path("a.tif"), image), "maps/a.tif")
        archive.writestr("readme.txt", "hello")
    assert_same(read_image(copy(Path("a.zip"))), image)
    assert_same(read_image(copy(Path("a.zip/maps/a.tif"), folder=Path())), image)
    with zipfile.ZipFile("a.zip", "a") as archive:
        archive.write("a.tif", "b.tif")
    Path("copy.tif").unlink()
    assert "maps/a.tif, b.tif" in refusal(Path("a.zip"), 2)


@pytest.mark.exhaustive
def test_a_photograph_keeps_its_orientation_and_profile():
    exif, profile = Image.Exif(), ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exif[274] = 6
    Image.fromarray(random_image(bands=3)).save("a.jpg", exif=exif, icc_profile=profile)
    with Image.open(copy(Path("a.jpg"))) as result, Image.open("a.jpg") as original:
        assert result.info["icc_profile"] == profile
        upright = np.asarray(ImageOps.exif_transpose(original))
    assert info("copy.tif")["images"][0]["orientation"] == 6
    assert_same(read_image(copy(Path("a.jpg"), orient="yes")), upright)


@pytest.mark.exhaustive
def test_a_palette_is_colours_in_a_picture_and_classes_in_a_map():
    picture = Image.fromarray(random_image(), "P")
    picture.putpalette(random_image((256, 3), seed=1).tobytes())
    picture.save("a.png", transparency=5)
    with Image.open("a.png") as saved:
        assert_same(read_image(copy(Path("a.png"))), np.asarray(saved.convert("RGBA")))
    assert info("copy.tif")["images"][0]["alpha"]["band"] == 4
    Path("a.Pgw").write_text("2\n0\n0\n-2\n1\n-1\n")
    assert_same(read_image(copy(Path("a.png"))), random_image())
    assert info("copy.tif")["images"][0]["colour"] == "palette"


@pytest.mark.exhaustive
def test_control_points_and_a_mask():
    hidden = random_image() < 50

    def edit(dataset):
        points = [gdal.GCP(9 + x / 99, 47 - y / 99, 0, x, y) for x, y in ((0, 0), (90, 0), (0, 60))]
        dataset.SetGCPs(points, system("EPSG:4326"))
        dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
        dataset.GetRasterBand(1).GetMaskBand().WriteArray(np.where(hidden, 0, 255))

    path = write_map(Path("a.jpg"), random_image(), driver="JPEG", ground=None, edit=edit)
    output = copy(path)
    assert [point.GCPPixel for point in open_gdal(output).GetGCPs()] == [0, 90, 0]
    assert_same(np.isnan(read_valid(output)), hidden)


def test_a_tiff_of_any_name_stays_native():
    shutil.copy(write_image(Path("a.tif"), random_image()), "a.png")
    assert not loads_gdal("info", "a.png")


def test_a_folder_search_takes_other_formats_only_if_asked():
    Path("in").mkdir()
    write_image(Path("in/a.tif"), random_image())
    write_map(Path("in/b.png"), random_image(), driver="PNG")
    Path("empty.ini").write_text("[source]\n")
    halotile("run", "empty.ini", "in", "-o", "tiffs", says="")
    halotile("run", "empty.ini", "in", "--include", "*.png", "-o", "pngs", says="")
    assert sorted(map(str, Path().glob("*s/*.*[fg]"))) == ["pngs/b.tif", "tiffs/a.tif"]


@pytest.mark.exhaustive
def test_a_batch_names_outputs_after_variables_and_members():
    write_map(Path("a.nc"), random_image(bands=2), driver="netCDF")
    with zipfile.ZipFile("b.zip", "w") as archive:
        archive.write(write_map(Path("c.tif"), random_image()))
    Path("empty.ini").write_text("[source]\n")
    halotile("run", "empty.ini", 'NETCDF:"a.nc":Band2', "/vsizip/b.zip/c.tif", "-o", "out", says="")
    assert sorted(map(str, Path("out").rglob("*.tif"))) == ["out/a_Band2.tif", "out/b/c.tif"]
