"""World files, .aux.xml, .msk and RPC files beside a TIFF, with GDAL as the reference."""

import os
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal

from support import assert_same, fails, halotile, random_image, read_image, write_image
from support.command import has_module
from support.maps import (
    GROUND,
    install_without_gdal,
    loads_gdal,
    place_of,
    read_valid,
    system,
    write_map,
)
from support.reading import copy, info, open_gdal, refusal

WORLD = "2\n0\n0\n-3\n101\n498.5\n"
WORLD_GROUND = (100, 2, 0, 500, 0, -3)
STATISTICS = """<PAMDataset><PAMRasterBand band="1">
<Histograms><HistItem><HistMin>0</HistMin></HistItem></Histograms>
<Metadata><MDI key="STATISTICS_MEAN">3</MDI></Metadata></PAMRasterBand></PAMDataset>"""
NODATA = (
    '<PAMDataset><PAMRasterBand band="1"><NoDataValue>7</NoDataValue></PAMRasterBand></PAMDataset>'
)
RPC = {
    **dict.fromkeys(["LINE_OFF", "SAMP_OFF", "LINE_SCALE", "SAMP_SCALE", "HEIGHT_SCALE"], "50"),
    **{"LAT_OFF": "47", "LONG_OFF": "9", "HEIGHT_OFF": "0", "LAT_SCALE": "1", "LONG_SCALE": "1"},
    **dict.fromkeys(["LINE_DEN_COEFF", "SAMP_DEN_COEFF"], "1" + " 0" * 19),
    **{"LINE_NUM_COEFF": "0 0 -1" + " 0" * 17, "SAMP_NUM_COEFF": "0 1" + " 0" * 18},
}


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    if not has_module("gdal"):
        pytest.skip("built without GDAL")
    monkeypatch.chdir(tmp_path)


def transform_of(path):
    return tuple(info(path)["images"][0].get("georeferencing", {}).get("transform", ()))


@pytest.mark.parametrize("name", ["a.tfw", "a.TIFW", "A.Wld"])
def test_a_world_file_places_the_image(name):
    path = write_image(Path("a.tif"), random_image())
    Path(name).write_text(WORLD)
    assert transform_of(path) == WORLD_GROUND


@pytest.mark.parametrize("ending", [".aux.xml", ".AUX.xml"])
def test_an_aux_xml_describes_the_image(ending):
    def describe(dataset):
        band = dataset.GetRasterBand(1)
        band.SetScale(0.25)
        band.SetOffset(-3)
        band.SetUnitType("mm")

    image = random_image(dtype="int16", invalid=0.1, nodata=-9999)
    path = write_map(Path("a.tif"), image, "PROFILE=BASELINE", nodata=-9999, edit=describe)
    named = "<Description>depth &amp; &lt;rain></Description><UnitType>"
    side = Path("a.tif.aux.xml").rename("a.tif" + ending)
    side.write_text(side.read_text().replace("<UnitType>", named))
    output = copy(path)
    dataset = open_gdal(output)
    band = dataset.GetRasterBand(1)
    assert place_of(output) == (GROUND, "32632")
    assert (band.GetNoDataValue(), band.GetScale(), band.GetOffset()) == (-9999, 0.25, -3)
    assert (band.GetDescription(), band.GetUnitType()) == ("depth & <rain>", "mm")
    assert_same(read_image(output), image)


def test_precedence_is_gdals():
    path = write_map(Path("a.tif"), random_image(), nodata=3)
    Path("a.tfw").write_text(WORLD)
    assert transform_of(path) == GROUND
    assert not loads_gdal("info", path)
    Path("a.tif.aux.xml").write_text(
        NODATA.replace("<PAMR", "<GeoTransform>5, 1, 0, 9, 0, -1</GeoTransform><PAMR", 1)
    )
    assert transform_of(path) == place_of(path)[0] == (5, 1, 0, 9, 0, -1)
    assert info(path)["images"][0]["nodata"] == 7
    assert open_gdal(copy(path, nodata=9)).GetRasterBand(1).GetNoDataValue() == 9


@pytest.mark.exhaustive
def test_nodata_is_not_blurred_in():
    image = np.where(random_image() < 30, 7, 200).astype("uint8")
    write_image(Path("a.tif"), image)
    Path("a.tif.aux.xml").write_text(NODATA)
    halotile("run", "-e", "mean radius=1", "a.tif", "-o", "b.tif")
    assert_same(read_image("b.tif"), image)


def test_an_external_mask_and_levels():
    image, hidden = random_image((64, 96)), np.kron(random_image((32, 48)) < 60, np.ones((2, 2)))
    path = write_image(Path("a.tif"), image)
    dataset = gdal.Open("a.tif", gdal.GA_Update)
    dataset.BuildOverviews("NEAREST", [2])
    dataset = gdal.Open("a.tif")
    dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
    dataset.GetRasterBand(1).GetMaskBand().WriteArray(np.where(hidden, 0, 255))
    del dataset
    Path("a.tif.msk").rename("a.tif.Msk")
    Path("a.tfw").write_text(WORLD)
    expected = np.where(hidden, np.nan, image)
    assert_same(read_valid(copy(path)), expected)
    assert_same(read_valid(copy(path, level=1)), expected[::2, ::2])
    assert place_of("copy.tif")[0] == (100, 4, 0, 500, 0, -6)


@pytest.mark.exhaustive
def test_levels_of_an_ovr():
    image = random_image((64, 96))
    path = write_map(Path("a.tif"), image)
    gdal.Open("a.tif").BuildOverviews("NEAREST", [2])
    assert not loads_gdal("info", path)
    assert_same(read_image(copy(path, level=1)), image[::2, ::2])
    assert place_of("copy.tif") == ((500000, 60, 0, 5200000, 0, -60), "32632")


@pytest.mark.parametrize("option", ["RPB=YES", "RPCTXT=YES RPB=NO"])
def test_rpcs(option):
    path = write_map(
        Path("a.tif"),
        random_image(),
        f"PROFILE=BASELINE {option}",
        ground=None,
        edit=lambda dataset: dataset.SetMetadata(RPC, "RPC"),
    )
    Path("a.tif.aux.xml").unlink(missing_ok=True)
    assert float(open_gdal(copy(path)).GetMetadataItem("LAT_OFF", "RPC")) == 47


@pytest.mark.exhaustive
def test_a_scanned_map_keeps_its_palette():
    colours = np.tile(np.arange(256, dtype="uint16") * 257, (3, 1))
    path = write_image(Path("a.tif"), random_image(), photometric="palette", colormap=colours)
    Path("a.tfw").write_text(WORLD)
    assert info(path)["images"][0]["colour"] == "palette"


@pytest.mark.parametrize("name", ["a.tfw", "a.tif.aux.xml", "a.tif.msk", "a.RPB"])
def test_a_damaged_side_file_fails(name):
    path = write_image(Path("a.tif"), random_image())
    Path(name).write_text("<PAMDataset><PAMRaster")
    assert name in refusal(path)


def test_what_says_nothing_loads_no_module():
    path = write_image(Path("a.tif"), random_image())
    Path("a.tif.aux.xml").write_text(STATISTICS)
    Path("a.xml").write_text("<metadata/>")
    write_image(Path("A.tif"), random_image())
    Path("A.tfw").write_text(WORLD)
    assert not loads_gdal("info", path)
    assert loads_gdal("info", "A.tif")


@pytest.mark.exhaustive
def test_a_large_folder_is_not_listed():
    for number in range(4200):
        os.mknod(f"{number}.txt")
    path = write_image(Path("a.tif"), random_image())
    Path("a.TFW").write_text(WORLD)
    assert transform_of(path) == WORLD_GROUND


def test_overwriting_removes_the_old_outputs_side_files():
    path = write_image(Path("a.tif"), random_image())
    copy(path)
    Path("copy.tfw").write_text(WORLD)
    Path("copy.tif.Aux.xml").write_text(NODATA)
    copy(path)
    assert sorted(os.listdir()) == ["a.tif", "copy.tif", "empty.ini"]
    Path("copy.wld").write_text(WORLD)
    halotile("run", "empty.ini", path, "-o", "copy.tif", "--overwrite", says="copy.wld was there")


def test_resume_notices_a_side_file_but_not_statistics():
    Path("in").mkdir()
    write_image(Path("in/a.tif"), random_image())
    Path("empty.ini").write_text("[source]\n")

    def resume():
        halotile("run", "empty.ini", "in", "-o", "out", "--resume", says="")
        return Path("out/a.tif").stat().st_ino

    first = resume()
    Path("in/a.tif.aux.xml").write_text(STATISTICS)
    assert resume() == first
    Path("in/a.tfw").write_text(WORLD)
    resume()
    assert place_of("out/a.tif")[0] == WORLD_GROUND


# ---- Coordinate systems ----


def subtract(first, second, *steps):
    image = random_image()
    write_map(Path("a.tif"), image, crs=first)
    write_map(Path("b.tif"), image, crs=second)
    step = steps or ["filter = expr", "input = source, b", "expr = a - b"]
    Path("two.ini").write_text("\n".join(["[b]", "file = b.tif", "[both]", *step]))
    return "plan", "two.ini", "a.tif"


@pytest.mark.parametrize("step", [(), ("filter = resize", "input = b", "like = source")])
def test_two_systems_are_refused(step):
    message = fails(2, *subtract("EPSG:32632", "EPSG:32633", *step))
    assert all(text in message for text in ("EPSG:32632", "EPSG:32633", "like = source"))


@pytest.mark.exhaustive
def test_two_datums_are_refused():
    assert "EPSG:25832" in fails(2, *subtract("EPSG:32632", "EPSG:25832"))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("EPSG:32632", "+proj=tmerc +lon_0=9 +k=0.9996 +x_0=500000 +ellps=WGS84"),
        ("EPSG:25832", "EPSG:3044"),
        ("EPSG:2056", system("EPSG:2056").ExportToProj4()),
    ],
)
def test_one_system_spelt_in_two_ways(first, second):
    halotile(*subtract(first, second))


@pytest.mark.parametrize("second", ["EPSG:32632+5773", None])
def test_the_same_code_or_none_needs_no_module(second):
    assert not loads_gdal(*subtract("EPSG:32632", second))


def test_without_the_module(tmp_path, monkeypatch):
    monkeypatch.setenv("HALOTILE", str(install_without_gdal(tmp_path / "bare")))
    assert "EPSG:32632 and EPSG:32633" in fails(2, *subtract("EPSG:32632", "EPSG:32633"))
    assert "gdal module" in refusal(Path("a.tif"), 2, crs="EPSG:3857")
    assert "gdal module" in refusal(write_map(Path("a.png"), random_image(), driver="PNG"), 2)
    Path("a.tif.aux.xml").write_text(NODATA)
    assert "a.tif.aux.xml needs GDAL" in refusal(Path("a.tif"), 2)
