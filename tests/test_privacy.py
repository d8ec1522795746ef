"""What an output must not give away: pictures inside metadata, and under `metadata = essential`,
everything but what shows and places the image."""

import base64
import io
import struct
import xml.etree.ElementTree as ET

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, IptcImagePlugin

from support import random_image, write_image
from support.outputs import convert, gdal_open, gdal_write, tags

pytestmark = pytest.mark.sanitize

CROP = ["crop width=20 height=10"]
SECRET = "Dr Secret"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "source.tif"


def jpeg():
    file = io.BytesIO()
    Image.fromarray(random_image((8, 8))).save(file, "JPEG")
    return file.getvalue()


THUMBNAIL = jpeg()
ENCODED = base64.b64encode(THUMBNAIL)


def resource(number, data, name=b""):
    label = bytes([len(name)]) + name + b"\0" * (1 - len(name) % 2)
    size = struct.pack(">I", len(data))
    return b"8BIM" + struct.pack(">H", number) + label + size + data + b"\0" * (len(data) % 2)


def dataset(number, data):
    return struct.pack(">BBBH", 0x1C, 2, number, len(data)) + data


def xmp(body="", attributes=""):
    spaces = " ".join(f'xmlns:{name}="urn:{name}"' for name in ["x", "xmp", "dc", "xmpGImg", "own"])
    return f"<x:xmpmeta {spaces} {attributes}><dc:title>Kept</dc:title>{body}</x:xmpmeta>".encode()


def write_tagged(path, tag, data):
    return write_image(path, random_image(), extratags=[(tag, 7, len(data), data, False)])


def test_photoshop_keeps_all_but_its_pictures(path):
    caption, guides = resource(1028, dataset(120, b"odd")), resource(1032, b"12345", b"guides")
    pictures = [resource(number, b"raw pixels") for number in (1033, 1036, 1058, 1060)]
    block = b"".join([caption, *pictures, resource(4001, THUMBNAIL, b"plug-in"), guides])
    write_tagged(path, 34377, block)
    assert tags(convert(path))["ImageResources"] == block
    assert tags(convert(path, steps=CROP))["ImageResources"] == caption + guides


@pytest.mark.parametrize("cut", [3, 7, 11, 30])
def test_a_damaged_photoshop_block_ends_at_the_damage(path, cut):
    whole = resource(1032, b"1234")
    write_tagged(path, 34377, whole + resource(1036, THUMBNAIL)[:cut])
    assert tags(convert(path, steps=CROP))["ImageResources"] == whole


def test_iptc_loses_its_preview(path):
    write_tagged(path, 33723, dataset(202, THUMBNAIL) + dataset(120, b"A caption"))
    with Image.open(convert(path, steps=CROP)) as picture:
        assert IptcImagePlugin.getiptcinfo(picture) == {(2, 120): b"A caption"}


@pytest.mark.parametrize(
    "packet",
    [
        xmp("<xmp:Thumbnails><xmpGImg:image>UklGRg==</xmpGImg:image></xmp:Thumbnails>"),
        xmp(attributes='xmpGImg:image="UklGRg=="'),
        xmp(f"<own:Preview>{ENCODED.decode()}</own:Preview>"),
        xmp(attributes=f'own:preview="{ENCODED.decode()}"'),
    ],
    ids=["adobe", "attribute", "unknown", "unknown attribute"],
)
def test_xmp_loses_its_pictures(path, packet):
    write_tagged(path, 700, packet)
    assert tags(convert(path))["XMP"] == packet
    kept = tags(convert(path, steps=CROP))["XMP"]
    assert ET.fromstring(kept).find("{urn:dc}title").text == "Kept"
    assert b"UklGRg" not in kept
    assert ENCODED[:40] not in kept


def test_a_description_loses_its_pictures(path):
    write_image(path, random_image(), description=xmp(f"<own:Label>{ENCODED.decode()}</own:Label>"))
    kept = tags(convert(path, steps=CROP))["ImageDescription"]
    assert "Kept" in kept
    assert ENCODED[:40].decode() not in kept


def test_exif_loses_the_maker_note(path):
    exif = {36867: "2020:01:02 03:04:05", 37500: b"Maker\0" + THUMBNAIL}
    Image.fromarray(random_image()).save(path, tiffinfo={34665: exif})
    assert THUMBNAIL in convert(path).read_bytes()
    output = convert(path, steps=CROP)
    assert THUMBNAIL not in output.read_bytes()
    assert tags(output)["ExifTag"]["DateTimeOriginal"] == "2020:01:02 03:04:05"


def essential(source, **options):
    assert SECRET.encode() in convert(source, **options).read_bytes()
    output = convert(source, metadata="essential", **options)
    assert SECRET.encode() not in output.read_bytes()
    return output


def test_a_photograph_keeps_its_profile_resolution_and_orientation(path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    private = dict.fromkeys([269, 270, 271, 272, 285, 305, 315, 316, 33432], SECRET)
    private |= {700: xmp(SECRET), 33723: dataset(80, SECRET.encode())}
    private |= {34377: resource(1032, SECRET.encode()), 34665: {42033: SECRET}, 34853: {1: "N"}}
    Image.fromarray(random_image(bands=3)).save(
        path, tiffinfo={**private, 274: 6, 34675: profile}, dpi=(300, 150)
    )
    with tifffile.TiffFile(essential(path)) as tiff:
        found = {tag.code: tag.value for tag in tiff.pages[0].tags}
    assert not found.keys() & private.keys()
    assert (found[274], found[34675], found[282], found[283]) == (6, profile, (300, 1), (150, 1))


def test_a_map_keeps_its_place_and_its_units(path):
    def edit(dataset):
        dataset.SetGeoTransform((5e5, 30, 0, 4e6, 0, -30))
        dataset.SetProjection("EPSG:32633")
        dataset.SetMetadataItem("OPERATOR", SECRET)
        dataset.GetRasterBand(1).SetScale(0.5)
        dataset.GetRasterBand(1).SetNoDataValue(7)

    after = gdal_open(essential(gdal_write(path, random_image(), edit=edit)))
    assert after.GetGeoTransform() == (5e5, 30, 0, 4e6, 0, -30)
    assert after.GetSpatialRef().GetAuthorityCode(None) == "32633"
    assert (after.GetRasterBand(1).GetScale(), after.GetRasterBand(1).GetNoDataValue()) == (0.5, 7)


def test_ome_keeps_its_axes_sizes_and_channels(path):
    stack = random_image((2, 3, 20, 21))
    facts = {"axes": "CZYX", "PhysicalSizeZ": 2.0, "Channel": {"Name": ["DAPI", "GFP"]}}
    facts |= {"Name": SECRET, "Description": SECRET, "Creator": SECRET}
    tifffile.imwrite(path, stack, ome=True, photometric="minisblack", metadata=facts)
    with tifffile.TiffFile(essential(path)) as tiff:
        np.testing.assert_array_equal(tiff.asarray(), stack)
        pixels = ET.fromstring(tiff.ome_metadata).find("{*}Image/{*}Pixels")
    assert float(pixels.get("PhysicalSizeZ")) == 2
    assert [channel.get("Name") for channel in pixels.findall("{*}Channel")] == ["DAPI", "GFP"]


@pytest.mark.parametrize("pyramid", ["none", "subifd", "cog"])
def test_a_slide_keeps_its_pixel_size(path, pyramid):
    description = f"Aperio Image Library v1\r\n101x67|AppMag = 20|User = {SECRET}|MPP = 0.499"
    write_image(path, random_image(bands=3), rgb=True, description=description)
    assert "0.499" in tags(essential(path, pyramid=pyramid))["ImageDescription"]
