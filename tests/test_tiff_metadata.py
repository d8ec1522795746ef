"""What an output keeps of its source's metadata, as GDAL and tifffile read it."""

import subprocess
import xml.etree.ElementTree as ET

import numpy as np
import pytest
import tifffile
from osgeo import gdal, osr
from PIL import Image, ImageCms

from support import assert_same, fails, halotile, halotile_json, random_image, write_image
from support.outputs import arguments, convert, gdal_open, gdal_write, tags

LUTS = [random_image((3, 256), seed=seed) for seed in range(3)]
CHANNELS = ["DAPI", "GFP <µ>", "RFP"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "source.tif"


def utm():
    system = osr.SpatialReference()
    system.ImportFromEPSG(32633)
    return system


def write_geotiff(path, image, transform=(5e5, 30, 0, 4e6, 0, -20), pixel_is="Area"):
    def edit(dataset):
        dataset.SetSpatialRef(utm())
        dataset.SetMetadata({"AREA_OR_POINT": pixel_is, "SITE": 'Gößl & <"co">'})
        dataset.SetGeoTransform(transform)
        for number in range(1, dataset.RasterCount + 1):
            band = dataset.GetRasterBand(number)
            band.SetDescription(f"B{number}")
            band.SetScale(number / 4)
            band.SetMetadataItem("STATISTICS_MAXIMUM", str(number))

    return gdal_write(path, image, edit=edit)


def band_facts(path):
    dataset = gdal_open(path)
    bands = [dataset.GetRasterBand(i + 1) for i in range(dataset.RasterCount)]
    return [
        (band.GetDescription(), band.GetScale() or 1, band.GetMetadataItem("STATISTICS_MAXIMUM"))
        for band in bands
    ]


def write_imagej(path, stack, **options):
    pages = np.prod(stack.shape[:3])
    metadata = {
        "axes": "TZCYX",
        "spacing": 2.5,
        "finterval": 0.25,
        "unit": "um",
        "mode": "composite",
        "min": 3,
        "max": 900,
        "Info": "Zeiß",
        "LUTs": LUTS,
        "Ranges": (0.0, 1.5, 2.0, 3.5, 4.0, 5.5),
        "Labels": [f"page {page}" for page in range(pages)],
    }
    tifffile.imwrite(path, stack, imagej=True, resolution=(4, 5), metadata=metadata, **options)
    return path


def write_ome(path, stack, axes="TZCYX", **options):
    pages = int(np.prod(stack.shape[:3]))
    metadata = {
        "axes": axes,
        "PhysicalSizeX": 0.25,
        "PhysicalSizeY": 0.5,
        "PhysicalSizeZ": 2.0,
        "Channel": {"Name": CHANNELS},
        "Plane": {"DeltaT": [float(page) for page in range(pages)]},
    }
    tifffile.imwrite(path, stack, ome=True, photometric="minisblack", metadata=metadata, **options)
    return path


def read_stack(path, series=0):
    with tifffile.TiffFile(path) as tiff:
        return tiff.series[series].axes, tiff.series[series].asarray()


def imagej_facts(path):
    with tifffile.TiffFile(path) as tiff:
        return tiff.imagej_metadata


def ome_pixels(path):
    return ET.fromstring(tags(path)["ImageDescription"]).findall("{*}Image/{*}Pixels")


def resolution(path):
    return [np.divide(*tags(path)[name]) for name in ("XResolution", "YResolution")]


def test_provenance(path):
    text = "[pipeline]\ndescription = Gößl\n"
    pipeline, output = path.with_name("p.ini"), path.with_name("output.tif")
    pipeline.write_text(text)
    halotile("run", pipeline, write_image(path, random_image()), "-o", output)
    assert text.strip() in tags(output)["TargetPrinter"]
    assert halotile_json("info", output)["provenance"].startswith(text.strip())


def test_no_reader_warns_of_the_pipeline(path):
    output = convert(write_image(path, random_image()))
    copy = path.with_name("copy.tif")
    for command in [
        ["tiffinfo", output],
        ["tiffcp", output, copy],
        ["gdalinfo", output],
        ["vips", "copy", output, copy],
    ]:
        assert subprocess.run(command, check=True, capture_output=True).stderr == b""


@pytest.mark.parametrize("keys", [{}, {"pyramid": "cog", "tile": 16}, {"bigtiff": "yes"}])
def test_geotiff_is_kept(path, keys):
    write_geotiff(path, random_image(bands=2), (5e5, 30, 2, 4e6, 3, -20), "Point")
    output = convert(path, **keys)
    before, after = gdal_open(path), gdal_open(output)
    assert after.GetGeoTransform() == before.GetGeoTransform()
    assert after.GetProjection() == before.GetProjection()
    assert after.GetMetadata() == before.GetMetadata()
    assert band_facts(output) == [("B1", 0.25, "1"), ("B2", 0.5, "2")]


@pytest.mark.parametrize(
    ("dtype", "nodata"),
    [("uint8", 255), ("int32", -(2**31)), ("float32", -3.4e38), ("float64", 0.1)],
)
def test_nodata_is_kept(path, dtype, nodata):
    image = random_image(dtype=dtype, invalid=0.2, nodata=nodata)
    dataset = gdal_open(convert(write_image(path, image, nodata=nodata)))
    mask = dataset.GetRasterBand(1).GetMaskBand().ReadAsArray()
    assert_same(mask == 0, image == np.array(nodata, dtype))


def write_photo(path, byteorder="<"):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    xmp = b'<x exif:PixelXDimension="101"><tiff:ImageLength>67</tiff:ImageLength></x>'
    iptc = np.frombuffer(b"\x1c\x02\x78\x00\x07caption", f"{byteorder}u4")
    extratags = [
        (274, "H", 1, 6, False),
        (315, "s", 0, "An artist", False),
        (700, "B", len(xmp), xmp, False),
        (33723, "I", len(iptc), iptc.tolist(), False),
        (34675, 7, len(profile), profile, False),
    ]
    options = {"resolution": (300, 150), "description": "A view", "byteorder": byteorder}
    return write_image(path, random_image(bands=3), rgb=True, extratags=extratags, **options)


@pytest.mark.parametrize("byteorder", "<>")
def test_photo_tags_are_kept(path, byteorder):
    output = convert(write_photo(path, byteorder))
    before, after = tags(path), tags(output)
    for name in ["InterColorProfile", "XMP", "Orientation", "Artist", "ImageDescription"]:
        assert after[name] == before[name]
    assert resolution(output) == [300, 150]
    assert b"\x1c\x02\x78\x00\x07caption" in output.read_bytes()


def write_exif(path):
    exif = {33434: 0.125, 36867: "2020:01:02 03:04:05", 40962: 101, 40963: 67}
    Image.fromarray(random_image()).save(path, tiffinfo={34665: exif, 34853: {1: "N"}})
    return path


@pytest.mark.parametrize("bigtiff", ["no", "yes"])
def test_exif_is_kept(path, bigtiff):
    before, after = tags(write_exif(path)), tags(convert(path, bigtiff=bigtiff))
    assert after["ExifTag"] == before["ExifTag"]
    assert after["ExifTag"]["DateTimeOriginal"] == "2020:01:02 03:04:05"
    assert after["GPSTag"] == {"GPSLatitudeRef": "N"}


@pytest.mark.sanitize
@pytest.mark.parametrize("byteorder", "<>")
def test_imagej_stack(path, byteorder):
    stack = random_image((2, 4, 3, 37, 53), "uint16")
    output = convert(write_imagej(path, stack, byteorder=byteorder, compression="zlib"))
    assert read_stack(output)[0] == "TZCYX"
    assert_same(read_stack(output)[1], stack)
    np.testing.assert_equal(imagej_facts(output), imagej_facts(path))
    assert resolution(output) == [4, 5]
    # ImageJ itself reads plane after plane from the first strip on.
    start = tags(output)["StripOffsets"][0]
    assert_same(np.fromfile(output, "uint16", stack.size, offset=start), stack.ravel())


@pytest.mark.parametrize("keys", [{"compression": "deflate"}, {"tile": 16}, {"bigtiff": "yes"}])
def test_imagej_stack_in_other_layouts(path, keys):
    stack = random_image((2, 4, 3, 37, 53), "float32")
    assert_same(read_stack(convert(write_imagej(path, stack), **keys))[1], stack)


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("axes", "shape"), [("TZCYX", (2, 4, 3)), ("TCZYX", (2, 3, 4)), ("CZTYX", (3, 4, 2))]
)
def test_ome_stack(path, axes, shape):
    stack = random_image((*shape, 37, 53), "int16")
    output = convert(write_ome(path, stack, axes, byteorder=">"))
    assert read_stack(output)[0] == axes
    assert_same(read_stack(output)[1], stack)
    [before], [after] = ome_pixels(path), ome_pixels(output)
    assert after.attrib == {**before.attrib, "BigEndian": "false"}
    for name in ("{*}Channel", "{*}Plane"):
        assert [c.attrib for c in after.findall(name)] == [c.attrib for c in before.findall(name)]
    assert "UUID" not in tags(output)["ImageDescription"]


def test_ome_series_and_their_choice(path):
    stacks = [random_image((3, 20, 31), "uint16"), random_image((2, 17, 19, 3))]
    with tifffile.TiffWriter(path, ome=True) as tiff:
        tiff.write(stacks[0], photometric="minisblack", metadata={"axes": "ZYX"})
        tiff.write(stacks[1], photometric="rgb", metadata={"axes": "TYXS"})
    both, second = convert(path), convert(path, "--set", "source.pages=2")
    for output, series, index in [(both, 0, 0), (both, 1, 1), (second, 0, 1)]:
        assert read_stack(output, series)[0] == ["ZYX", "TYXS"][index]
        assert_same(read_stack(output, series)[1], stacks[index])
    assert len(ome_pixels(second)) == 1


def test_ome_pyramid(path):
    stack = random_image((1, 2, 3, 70, 90), "uint16")
    output = convert(write_ome(path, stack), pyramid="subifd", tile=32, pyramid_kernel="nearest")
    with tifffile.TiffFile(output) as tiff:
        levels = [level.asarray() for level in tiff.series[0].levels]
    for level, step in zip(levels, (1, 2, 4), strict=True):
        assert_same(level, stack[0, ..., ::step, ::step])


def test_ome_refuses_a_type_that_it_cannot_name(path):
    write_ome(path, random_image((1, 2, 3, 20, 21), "float32"))
    assert "float32" in fails(2, *arguments(path, path.with_name("output.tif"), type="float16"))


def test_plain_pages_stay_plain(path):
    stack = random_image((5, 37, 53))
    tifffile.imwrite(path, stack, metadata=None)
    output = convert(path, "--set", "source.axes=z")
    assert "ImageDescription" not in tags(output)
    assert_same(read_stack(output)[1], stack)


def test_tifffile_shape_follows_the_layout(path):
    stack = random_image((2, 5, 3, 37, 53))
    metadata = {"axes": "TZSYX", "note": "kept"}
    tifffile.imwrite(path, stack, photometric="rgb", planarconfig="separate", metadata=metadata)
    output = convert(path)
    assert read_stack(output)[0] == "TZYXS"
    assert_same(read_stack(output)[1], np.moveaxis(stack, 2, -1))
    assert '"note": "kept"' in tags(output)["ImageDescription"]


def write_slide(path):
    description = "Aperio Image Library v1\r\n101x67 (16x16) RAW|AppMag = 20|MPP = 0.4990|Left = 2"
    return write_image(path, random_image(bands=3), rgb=True, description=description)


def test_aperio_description(path):
    assert tags(convert(write_slide(path), tile=32, compression="jpeg"))["ImageDescription"] == (
        "Aperio Image Library v1\r\n101x67 (32x32) JPEG|AppMag = 20|MPP = 0.4990|Left = 2"
    )


def test_a_level_has_its_own_transform_and_resolution(path):
    write_geotiff(path, random_image((64, 96)))
    dataset = gdal.Open(str(path), gdal.GA_Update)
    dataset.SetMetadataItem("TIFFTAG_XRESOLUTION", "300")
    dataset.SetMetadataItem("TIFFTAG_YRESOLUTION", "100")
    dataset.BuildOverviews("NEAREST", [2])
    del dataset
    output = convert(path, "--set", "source.level=1")
    assert gdal_open(output).GetGeoTransform() == (5e5, 60, 0, 4e6, 0, -40)
    assert resolution(output) == [150, 50]


@pytest.mark.parametrize("kind", ["imagej", "ome"])
@pytest.mark.parametrize("samples", [3, 4])
def test_channels_that_are_each_in_colour_stay_so(path, kind, samples):
    stack = random_image((3, 2, 19, 21), bands=samples)
    tifffile.imwrite(path, stack, photometric="rgb", metadata={"axes": "ZCYXS"}, **{kind: True})
    with tifffile.TiffFile(convert(path)) as tiff:
        assert {page.photometric for page in tiff.pages} == {tifffile.PHOTOMETRIC.RGB}
        assert_same(tiff.asarray(), stack)
        with tifffile.TiffFile(path) as source:
            assert tiff.pages[0].extrasamples == source.pages[0].extrasamples


def test_gdal_reads_a_small_uncompressed_cmyk_image(path):
    tifffile.imwrite(path, random_image((67, 70), bands=4), photometric="separated")
    assert_same(gdal_open(convert(path)).ReadAsArray(), gdal_open(path).ReadAsArray())
