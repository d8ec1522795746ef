"""Metadata follows the steps that move pixels and choose bands."""

import numpy as np
import pytest
from osgeo import gdal

from support import assert_same, random_image
from support.outputs import convert, gdal_open, gdal_write, tags
from test_tiff_metadata import (
    CHANNELS,
    LUTS,
    band_facts,
    imagej_facts,
    ome_pixels,
    read_stack,
    resolution,
    utm,
    write_exif,
    write_geotiff,
    write_imagej,
    write_ome,
    write_photo,
    write_slide,
)

CROP = "crop x=7 y=11 width=40 height=30"
# Where each step takes the point (x, y) of a source that is 101 x 67.
MOVES = {
    CROP: lambda x, y: (x - 7, y - 11),
    "rotate degrees=90": lambda x, y: (y, 101 - x),
    "rotate degrees=180": lambda x, y: (101 - x, 67 - y),
    "resize width=202 height=20": lambda x, y: (2 * x, y * 20 / 67),
}
POINTS = [(0, 0), (20.5, 13.25), (101, 30), (50, 67)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "source.tif"


@pytest.mark.parametrize("step", MOVES)
@pytest.mark.parametrize(("pixel_is", "shear"), [("Area", 0), ("Point", 0), ("Point", 3)])
def test_transform(path, step, pixel_is, shear):
    before = (5e5, 30, shear, 4e6, -shear, -20)
    output = gdal_open(convert(write_geotiff(path, random_image(), before, pixel_is), steps=[step]))
    assert output.GetMetadataItem("AREA_OR_POINT") == pixel_is
    for point in POINTS:
        found = gdal.ApplyGeoTransform(output.GetGeoTransform(), *MOVES[step](*point))
        assert found == pytest.approx(gdal.ApplyGeoTransform(before, *point), abs=1e-6)


@pytest.mark.parametrize("step", MOVES)
@pytest.mark.parametrize("pixel_is", ["Area", "Point"])
def test_control_points(path, step, pixel_is):
    def edit(dataset):
        dataset.SetMetadataItem("AREA_OR_POINT", pixel_is)
        dataset.SetGCPs([gdal.GCP(i, -i, 0, *point) for i, point in enumerate(POINTS)], utm())

    def read(image):
        dataset = gdal_open(image)
        return [(gcp.GCPX, gcp.GCPPixel, gcp.GCPLine) for gcp in dataset.GetGCPs()]

    found = read(convert(gdal_write(path, random_image(), edit=edit), steps=[step]))
    assert len(found) == len(POINTS)
    np.testing.assert_allclose(
        found, [(i, *MOVES[step](x, y)) for i, x, y in read(path)], atol=1e-9
    )


def write_rpcs(path):
    generator = np.random.default_rng(0)
    model = {"LINE_OFF": 33, "SAMP_OFF": 50, "LAT_OFF": 45, "LONG_OFF": 9, "HEIGHT_OFF": 0}
    model.update(LINE_SCALE=34, SAMP_SCALE=51, LAT_SCALE=0.1, LONG_SCALE=0.1, HEIGHT_SCALE=500)
    for name, main in {"LINE_NUM": 2, "LINE_DEN": 0, "SAMP_NUM": 1, "SAMP_DEN": 0}.items():
        terms = generator.normal(0, 0.01, 20) + np.eye(20)[main]
        model[f"{name}_COEFF"] = " ".join(map(str, terms))
    model = {key: str(value) for key, value in model.items()}
    return gdal_write(path, random_image(), edit=lambda dataset: dataset.SetMetadata(model, "RPC"))


@pytest.mark.parametrize("step", MOVES)
def test_rpcs(path, step):
    def project(image, ground):
        dataset = gdal_open(image)
        return gdal.Transformer(dataset, None, ["METHOD=RPC"]).TransformPoint(1, *ground)[1][:2]

    output = convert(write_rpcs(path), steps=[step])
    for ground in [(9, 45, 0), (9.05, 44.93, 120)]:
        assert project(output, ground) == pytest.approx(MOVES[step](*project(path, ground)))


def test_rpcs_cannot_follow_any_angle(path):
    output = convert(write_rpcs(path), steps=["rotate degrees=30"], says="RPCs")
    assert not gdal_open(output).GetMetadata("RPC")


def test_statistics_go_with_a_crop(path):
    output = convert(write_geotiff(path, random_image(bands=2)), steps=[CROP])
    assert band_facts(output) == [("B1", 0.25, None), ("B2", 0.5, None)]


def test_band_names_and_scales_follow_bands(path):
    output = convert(write_geotiff(path, random_image(bands=4)), steps=["bands select=4,1"])
    assert [facts[:2] for facts in band_facts(output)] == [("B4", 1), ("B1", 0.25)]


def test_photo_sizes(path):
    output = convert(write_photo(path), "--set", "source.orient=no", steps=["rotate degrees=90"])
    assert resolution(output) == [150, 300]
    assert tags(output)["XMP"] == (
        b'<x exif:PixelXDimension="67"><tiff:ImageLength>101</tiff:ImageLength></x>'
    )
    assert "InterColorProfile" in tags(output)


def test_profile_goes_with_the_colours(path):
    assert "InterColorProfile" not in tags(convert(write_photo(path), steps=["bands select=2"]))


def test_exif_sizes(path):
    exif = tags(convert(write_exif(path), steps=[CROP]))["ExifTag"]
    assert (exif["PixelXDimension"], exif["PixelYDimension"]) == (40, 30)


def test_slide_scale(path):
    output = convert(write_slide(path), steps=["resize width=202 height=134"])
    assert tags(output)["ImageDescription"].endswith("|AppMag = 40|MPP = 0.2495")


def test_imagej_channels_follow_bands(path):
    stack = random_image((2, 4, 3, 37, 53), "uint16")
    output = convert(write_imagej(path, stack), steps=["bands select=3,1"])
    assert_same(read_stack(output)[1], stack[:, :, [2, 0]])
    facts = imagej_facts(output)
    np.testing.assert_equal(facts["LUTs"], [LUTS[2], LUTS[0]])
    assert facts["Labels"][:4] == ["page 2", "page 0", "page 5", "page 3"]
    assert not {"Ranges", "min", "max"} & facts.keys()


def test_ome_channels_follow_bands(path):
    stack = random_image((2, 4, 3, 37, 53), "uint16")
    output = convert(write_ome(path, stack), steps=["bands select=3,1"])
    assert_same(read_stack(output)[1], stack[:, :, [2, 0]])
    [pixels] = ome_pixels(output)
    assert [c.get("Name") for c in pixels.findall("{*}Channel")] == [CHANNELS[2], CHANNELS[0]]
    times = {(p.get("TheT"), p.get("TheZ"), p.get("TheC")): p.get("DeltaT") for p in pixels[3:]}
    assert (len(times), times["0", "1", "0"], times["0", "1", "1"]) == (16, "5.0", "3.0")


def test_stack_spacing_follows_resize(path):
    stack, steps = random_image((2, 4, 3, 36, 52), "uint16"), ["resize width=26 height=9"]
    output = convert(write_imagej(path, stack), steps=steps)
    assert (resolution(output), imagej_facts(output)["spacing"]) == ([2, 1.25], 2.5)
    [pixels] = ome_pixels(convert(write_ome(path, stack), steps=steps))
    sizes = [float(pixels.get(f"PhysicalSize{axis}")) for axis in "XYZ"]
    assert (sizes, pixels.get("SizeX"), pixels.get("SizeY")) == ([0.5, 2, 2], "26", "9")


def test_stacked_bands_keep_their_names_and_scales(path):
    other = write_geotiff(path.with_name("other.tif"), random_image(dtype="uint16", bands=3))
    steps = [
        f"raw file={other}",
        f"real file={other} unscale=yes",
        "index filter=ndi input=real bands=1,2",
        "stack input=index,source,raw,real",
        "bands select=5,1,2,8",
    ]
    output = convert(write_geotiff(path, random_image(dtype="uint16")), steps=steps)
    facts = [("B3", 0.75, None), ("", 1, None), ("B1", 0.25, None), ("B3", 1, None)]
    assert band_facts(output) == facts


def test_stacked_names_pass_between_gdal_and_ome(path):
    name = 'NIR & <"µ">'
    ome = write_ome(path.with_name("ome.tif"), random_image((1, 1, 3, 67, 101), "uint16"))
    image = random_image(dtype="uint16")
    gdal_write(path, image, edit=lambda dataset: dataset.GetRasterBand(1).SetDescription(name))
    steps = [f"geo file={path}", f"ome file={ome}", "stack input=source,geo,ome"]
    assert [facts[0] for facts in band_facts(convert(path, steps=steps))] == [name, name, *CHANNELS]
    [pixels] = ome_pixels(convert(ome, steps=steps))
    names = [channel.get("Name") for channel in pixels.findall("{*}Channel")]
    assert names == [*CHANNELS, name, *CHANNELS]
