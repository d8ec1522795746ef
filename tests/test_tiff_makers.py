"""The habits of particular programs and instruments, as writers and as readers of our files."""

import ctypes
import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image

from support import assert_same, random_image, read_image, write_image
from support.outputs import convert, tags
from support.raw_tiff import Page, gray_page, pack_bits, write_raw
from support.reading import copy, info, pages_of, read_gdal, refusal, write_gdal
from test_tiff_metadata import LUTS, ome_pixels, write_imagej
from test_tiff_structure import ome_file

pytestmark = pytest.mark.sanitize

STACK = random_image((3, 40, 52), "uint16")
ZEISS = {34412: np.zeros(8, "u1")}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "input.tif"


def lerc_blob(image, apart):
    """As libtiff 4.7 stores NaN: one mask for all bands, or the bands `apart` with one each."""
    height, width, samples = image.shape
    data = np.ascontiguousarray(np.moveaxis(image, -1, 0) if apart else image)
    valid = np.ascontiguousarray(~np.isnan(data if apart else data[..., 0]))
    depth, bands = (1, samples) if apart else (samples, 1)
    blob, size = ctypes.create_string_buffer(2 * image.nbytes), ctypes.c_uint()
    status = ctypes.CDLL("libLerc.so").lerc_encodeForVersion(
        *(np.nan_to_num(data).tobytes(), 4, 6 if image.itemsize == 4 else 7),
        *(depth, width, height, bands, bands, valid.tobytes(), ctypes.c_double(0)),
        *(blob, len(blob), ctypes.byref(size)),
    )
    assert status == 0
    return blob.raw[: size.value]


def lerc_page(image, apart, deflated=False):
    page = gray_page(image, SamplesPerPixel=image.shape[2], Compression=34887, RowsPerStrip=16)
    page.tags[50674] = [4, deflated]
    blobs = [lerc_blob(image[y : y + 16], apart) for y in range(0, len(image), 16)]
    page.chunks = [zlib.compress(blob) if deflated else blob for blob in blobs]
    return page


@pytest.mark.parametrize(("dtype", "deflated"), [("float32", False), ("float64", True)])
@pytest.mark.parametrize("apart", [False, True])
def test_lerc_with_nan_in_interleaved_bands(path, dtype, deflated, apart):
    image = random_image((37, 53), dtype, bands=3, invalid=0.1 * apart)
    image[:20, :9] = np.nan
    assert_same(read_image(copy(write_raw(path, lerc_page(image, apart, deflated)))), image)


@pytest.mark.parametrize("options", ["COMPRESS=LERC_ZSTD", "COMPRESS=LERC ENDIANNESS=BIG"])
def test_lerc_floats_of_gdal(path, options):
    image = 1 + random_image((37, 53), "uint8", bands=3).astype("float32")
    assert_same(read_image(copy(write_gdal(path, image, options + " TILED=YES"))), image)


@pytest.mark.parametrize("change", [{"SamplesPerPixel": 2}, {"ImageWidth": 9}, {50674: [4, 2]}])
def test_lerc_that_belies_its_tags(path, change):
    page = lerc_page(random_image((37, 53), "float32", bands=3, invalid=0.1), apart=True)
    page.tags.update(change)
    assert "strip 0: the lerc data is truncated or damaged" in refusal(write_raw(path, page))


@pytest.mark.parametrize("planar", [False, True])
def test_ycbcr_with_alpha(path, planar):
    image = random_image((19, 23), bands=4)
    page = gray_page(image, SamplesPerPixel=4, PhotometricInterpretation=6, ExtraSamples=2)
    page.tags.update(YCbCrSubSampling=[1, 1], PlanarConfiguration=1 + planar)
    if planar:
        page.chunks = [image[..., band].tobytes() for band in range(4)]
    output = copy(write_raw(path, page))
    result = read_image(output)
    colours = np.asarray(
        Image.frombytes("YCbCr", (23, 19), image[..., :3].tobytes()).convert("RGB")
    )
    np.testing.assert_allclose(result[..., :3].astype(int), colours, atol=1)
    assert_same(result[..., 3], image[..., 3])
    assert (tags(output)["PhotometricInterpretation"], tags(output)["ExtraSamples"]) == (2, (2,))


def test_bio_formats_planar_jpeg_is_rgb_whatever_its_tag(path):
    def sign(dataset):
        dataset.SetMetadataItem("TIFFTAG_SOFTWARE", "OME Bio-Formats 7.3.1")

    write_gdal(path, random_image(bands=3), "COMPRESS=JPEG INTERLEAVE=BAND PHOTOMETRIC=RGB", sign)
    expected = read_gdal(path)
    with tifffile.TiffFile(path, mode="r+b") as tiff:
        tiff.pages[0].tags["PhotometricInterpretation"].overwrite(6)
    assert_same(read_image(copy(path)), expected)


def test_bio_formats_links_levels_across_pages(path):
    """Each level leads to the next page's, and the last to a page of the next series."""
    with tifffile.TiffWriter(path) as tiff:
        for plane in STACK:
            tiff.write(plane, subifds=1, metadata=None)
            tiff.write(plane[::2, ::2], subfiletype=1, metadata=None)
    with tifffile.TiffFile(path) as tiff:
        levels, last = [page.subifds[0] for page in tiff.pages], tiff.pages[2].offset
    data = bytearray(path.read_bytes())
    for level, target in zip(levels, [levels[1], last, 0], strict=True):
        struct.pack_into("<I", data, level + 2 + 12 * data[level], target)
    path.write_bytes(data)
    assert "others" not in info(path)
    assert_same(np.stack(pages_of(copy(path, level=1))), STACK[:, ::2, ::2])


@pytest.mark.parametrize("order", ["PPPT111222", "P12P12P12", "PPP222111"])
def test_each_page_gets_its_own_levels(path, order):
    """The first is QPTIFF's: channels, a thumbnail, and then every channel at each level."""
    steps, pages = {"P": 1, "1": 2, "2": 4}, []
    for index, kind in enumerate(order):
        plane = STACK[order[:index].count(kind)]
        image = (
            random_image((10, 13), bands=3)
            if kind == "T"
            else plane[:: steps[kind], :: steps[kind]]
        )
        pages.append(
            gray_page(image, NewSubfileType=kind != "P", SamplesPerPixel=3 if kind == "T" else 1)
        )
    write_raw(path, *pages)
    assert_same(np.stack(pages_of(copy(path, level=2))), STACK[:, ::4, ::4])


def test_gdal_appends_the_first_pages_levels(path):
    write_raw(path, *map(gray_page, STACK), gray_page(STACK[0, ::2, ::2], NewSubfileType=1))
    assert_same(read_image(copy(path, pages=1, level=1)), STACK[0, ::2, ::2])


@pytest.mark.parametrize("codec", ["NONE", "LZW", "CCITTFAX4"])
def test_an_only_strip_counted_as_empty(path, codec):
    image = random_image() // 128
    write_gdal(path, image, f"COMPRESS={codec} NBITS=1 BLOCKYSIZE={len(image)}")
    with tifffile.TiffFile(path, mode="r+b") as tiff:
        tiff.pages[0].tags["StripByteCounts"].overwrite(0)
    assert_same(read_gdal(copy(path)), image)


def test_zeiss_counts_and_depths(path):
    planes = STACK[:2] // 8192
    page = Page(52, 40, [zlib.compress(plane.tobytes()) for plane in planes], dict(ZEISS))
    page.tags.update(SamplesPerPixel=2, PlanarConfiguration=2, Compression=8)
    page.tags.update(StripByteCounts=[planes[0].nbytes] * 2, BitsPerSample=np.array([16] * 3, "u2"))
    data = write_raw(path, page).read_bytes()
    path.write_bytes(data.replace(struct.pack("<HHI", 258, 3, 3), struct.pack("<HHI", 258, 3, 2)))
    assert_same(read_image(copy(path)), np.moveaxis(planes, 0, -1))


@pytest.mark.parametrize(("tag", "name"), [(34412, "Zeiss LSM"), (65420, "Hamamatsu NDPI")])
def test_offsets_that_wrap_at_4_gb(path, tag, name):
    page = gray_page(STACK[0])
    page.tags[tag] = 1
    with write_raw(path, page).open("r+b") as file:
        file.truncate(2**32 + 1)
    assert f"{name} files past 4 GB" in refusal(path)
    path.unlink()


def test_one_channel_of_an_ome_set_keeps_its_description(path):
    planes = random_image((3, 19, 23))
    elements = '<Channel Name="DAPI"/><Channel Name="GFP"/>' + "".join(
        f'<TiffData FirstC="{c}" IFD="0" PlaneCount="3"><UUID>{uuid}</UUID></TiffData>'
        f'<Plane TheC="{c}" TheZ="0" TheT="0" ExposureTime="{c + 5}"/>'
        for c, uuid in enumerate(["there", "here"])
    )
    ome_file(path, planes, 'SizeZ="3" SizeC="2" PhysicalSizeZ="4"', elements)
    output = copy(path, axes="none")
    assert_same(read_image(output), planes)
    [pixels] = ome_pixels(output)
    assert [pixels.get(key) for key in ("SizeC", "SizeZ", "PhysicalSizeZ")] == ["1", "3", "4"]
    assert [each.get("Name") for each in pixels.findall("{*}Channel")] == ["GFP"]
    [plane] = pixels.findall("{*}Plane")
    assert (plane.get("TheC"), plane.get("ExposureTime")) == ("0", "6")


def test_bio_formats_knows_no_float_predictor(path):
    write_image(path, STACK.astype("float32"), axes="ZYX")
    assert "Predictor" not in tags(convert(path, compression="deflate"))


@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_signed_and_float_samples_stay_min_is_white(path, dtype):
    image = random_image(dtype=dtype, nodata=-5, invalid=0.1)
    output = copy(write_image(path, image, nodata=-5, photometric="miniswhite"))
    assert_same(read_image(output), image)
    assert (tags(output)["PhotometricInterpretation"], tags(output)["GDAL_NODATA"]) == (0, "-5")


@pytest.mark.parametrize(("dtype", "photometric"), [("uint16", 1), ("float32", 0)])
def test_imagej_keeps_a_deep_images_lut_in_a_colour_map(path, dtype, photometric):
    colours = LUTS[0].astype("u2") * 256
    page = gray_page(
        STACK[0].astype(dtype), PhotometricInterpretation=photometric, ColorMap=colours
    )
    page.tags["ImageDescription"] = "ImageJ=1.53t\n"
    assert_same(tags(copy(write_raw(path, page)))["ColorMap"], colours)
    page.tags["ImageDescription"] = "No program would take it for a LUT."
    assert "ColorMap" not in tags(copy(write_raw(path, page)))


def test_imagej_channel_on_its_own_keeps_its_lut(path):
    write_imagej(path, random_image((2, 4, 3, 37, 53), "uint16"))
    colours = tags(convert(path, steps=["bands select=2"]))["ColorMap"]
    assert_same(colours, LUTS[1].astype("u2") * 257)


def test_imagej_opens_deep_colour_only_as_channels(path):
    stack = random_image((4, 19, 23), bands=3)
    tifffile.imwrite(path, stack, imagej=True, metadata={"axes": "ZYXS", "Labels": list("abcd")})
    with tifffile.TiffFile(convert(path, type="float32")) as tiff:
        assert (tiff.series[0].axes, tiff.imagej_metadata["mode"]) == ("ZCYX", "composite")
        assert_same(tiff.asarray(), np.moveaxis(stack, -1, 1).astype("float32"))


def test_imagej_would_flip_an_image_whose_last_strip_came_first(path):
    """Strips are ready in any order, so the first page's last must wait until the end."""
    planes = random_image((2, 513, 512))
    output = convert(write_raw(path, *map(gray_page, planes)), tile="strips", compression="lzw")
    (first, last), others = (tags(output, page)["StripOffsets"] for page in (0, 1))
    assert last > max(first, *others)
    assert_same(read_gdal(output), planes[0])


def test_lzw_with_no_end_code(path):
    image = random_image((8, 25))
    codes = np.append(256, image)[None]  # a clear code, then literals
    write_raw(path, Page(25, 8, [pack_bits(codes, 9)], {"Compression": 5}))
    assert_same(read_image(copy(path)), image)
