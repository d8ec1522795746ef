"""Reading pixels: layouts, depths, codecs and colour models, through a pipeline with no steps."""

import lzma
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image

from support import assert_same, random_image, read_image, write_image
from support.raw_tiff import Page, gray_page, pack_bits, write_raw
from support.reading import copy, info, open_gdal, read_gdal, write_gdal

STRIPS = "BLOCKYSIZE=7"
TILES = "TILED=YES BLOCKXSIZE=48 BLOCKYSIZE=32"
TYPES = [
    "uint8",
    "int8",
    "uint16",
    "int16",
    "uint32",
    "int32",
    "uint64",
    "int64",
    "float16",
    "float32",
    "float64",
]


pytestmark = pytest.mark.sanitize


@pytest.fixture
def path(tmp_path):
    return tmp_path / "input.tif"


def textured(shape, dtype="uint8", bands=1):
    """Flat areas, repeats and noise, so that a codec uses long and short strings alike."""
    image = random_image(shape, dtype, bands=bands)
    image[: shape[0] // 4] = image[0, 0]
    image[shape[0] // 4 : shape[0] // 2] = image[shape[0] // 2]
    return image


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("dtype", TYPES)
def test_every_type_in_either_byte_order(path, dtype, order):
    image = random_image(dtype=dtype, bands=2)
    write_image(path, image, byteorder=order, bigtiff=order == ">", rowsperstrip=5)
    assert_same(read_image(copy(path)), image)


@pytest.mark.parametrize("layout", [STRIPS, TILES + " INTERLEAVE=BAND ENDIANNESS=BIG"])
@pytest.mark.parametrize(
    "codec", ["NONE", "LZW", "DEFLATE", "ZSTD", "LZMA", "PACKBITS", "LERC", "LERC_ZSTD"]
)
def test_lossless_codecs(path, codec, layout):
    image = textured((67, 101), "uint16", 3)
    write_gdal(path, image, f"COMPRESS={codec} {layout}")
    assert_same(read_image(copy(path)), image)


@pytest.mark.parametrize("layout", [TILES, "BLOCKYSIZE=7"])
@pytest.mark.parametrize(
    "dtype, bands, options",
    [
        *[("uint8", bands, "PREDICTOR=2") for bands in range(1, 6)],
        *[("uint16", bands, "PREDICTOR=2") for bands in (1, 2, 4)],
        ("int32", 1, "PREDICTOR=2"),
        ("uint16", 3, "PREDICTOR=2 ENDIANNESS=BIG"),
        ("int32", 2, "PREDICTOR=2"),
        ("float64", 1, "PREDICTOR=2 ENDIANNESS=BIG"),
        ("float32", 3, "PREDICTOR=3"),
        ("float64", 5, "PREDICTOR=3"),
    ],
)
def test_predictors(path, dtype, bands, options, layout):
    image = random_image(dtype=dtype, bands=bands)
    write_gdal(path, image, f"COMPRESS=LZW {layout} {options}")
    assert_same(read_image(copy(path)), image)


@pytest.mark.parametrize(
    "bands, options",
    [
        (1, "COMPRESS=JPEG BLOCKYSIZE=16"),
        (3, f"COMPRESS=JPEG {TILES}"),
        (3, f"COMPRESS=JPEG INTERLEAVE=BAND {TILES}"),
        (3, f"COMPRESS=JPEG PHOTOMETRIC=YCBCR {TILES}"),
        (3, "COMPRESS=JPEG PHOTOMETRIC=YCBCR BLOCKYSIZE=16"),
        (3, f"COMPRESS=WEBP {STRIPS}"),
        (4, f"COMPRESS=WEBP {TILES}"),
    ],
)
def test_lossy_codecs_decode_as_in_gdal(path, bands, options):
    write_gdal(path, random_image(bands=bands), options)
    assert_same(read_image(copy(path)), read_gdal(path))


@pytest.mark.parametrize("codec", ["CCITTRLE", "CCITTFAX3", "CCITTFAX4"])
def test_fax_codecs(path, codec):
    image = textured((67, 101)) // 200
    write_gdal(path, image, f"NBITS=1 COMPRESS={codec} {STRIPS}")
    assert_same(read_gdal(copy(path)), image)


@pytest.mark.parametrize("bits", [1, 2, 3, 7, 9, 12, 15, 17, 24, 31])
def test_odd_depths(path, bits):
    dtype = np.min_scalar_type(2**bits - 1)
    image = (random_image(dtype="uint32", bands=2) >> (32 - bits)).astype(dtype)
    tags = {"BitsPerSample": [bits] * 2, "SamplesPerPixel": 2, "ExtraSamples": 0}
    write_raw(path, Page(101, 67, [pack_bits(image, bits)], tags))
    described = info(path)["images"][0]
    assert (described["type"], described["bits"]) == (dtype.name, bits)
    assert described["white"] == 2**bits - 1
    assert_same(read_gdal(copy(path, "--set", f"output.type={dtype}")), image)


@pytest.mark.parametrize(
    "bits, dtype", [(5, "int8"), (12, "int16"), (24, "int32"), (53, "float64")]
)
def test_odd_signed_depths_keep_their_sign(path, bits, dtype):
    image = random_image(dtype="int64") >> (64 - bits)
    tags = {"BitsPerSample": bits, "SampleFormat": 2}
    write_raw(path, Page(101, 67, [pack_bits(image, bits)], tags))
    assert_same(read_image(copy(path, "--set", f"output.type={dtype}")), image.astype(dtype))


@pytest.mark.parametrize("order", ["LITTLE", "BIG"])
def test_integers_of_24_bits_as_gdal_stores_them(path, order):
    image = random_image(dtype="uint32") >> 8
    write_gdal(path, image, f"NBITS=24 ENDIANNESS={order}")
    assert_same(read_gdal(copy(path)), image)
    assert_same(read_image(copy(path, "--set", "output.type=uint32")), image)


def test_floats_of_24_bits(path):
    stored = [0x3F0000, 0xC08000, 0x000001, 0x7F0000, 0]
    data = b"".join(value.to_bytes(3, "little") for value in stored)
    write_raw(path, Page(5, 1, [data], {"BitsPerSample": 24, "SampleFormat": 3}))
    assert_same(read_image(copy(path)), np.array([[1, -3, 2.0**-78, np.inf, 0]], "float32"))


@pytest.mark.parametrize("compression", [1, 8])
def test_bits_stored_lowest_first(path, compression):
    image = random_image()
    data = np.frombuffer(zlib.compress(image) if compression == 8 else image.tobytes(), "u1")
    data = np.packbits(np.unpackbits(data), bitorder="little").tobytes()
    write_raw(path, Page(101, 67, [data], {"FillOrder": 2, "Compression": compression}))
    assert_same(read_image(copy(path)), image)


@pytest.mark.parametrize(
    "tags",
    [
        {"StripByteCounts": None},
        {"StripByteCounts": 0},
        {"RowsPerStrip": 2**32 - 1},
        {"PhotometricInterpretation": None},
        {"Predictor": 2},
        {"ExifTag": 2**31, "SubIFDs": 2**31},
        {40000: "unknown", 65000: [1, 2, 3]},
    ],
    ids=str,
)
def test_sloppy_and_unknown_tags_pass_in_silence(path, tags):
    image = random_image()
    write_raw(path, Page(101, 67, [image.tobytes()], tags))
    assert_same(read_image(copy(path)), image)


def test_a_last_strip_padded_to_full_height(path):
    image = random_image((80, 101))
    strips = [zlib.compress(image[:40]), zlib.compress(image[40:])]
    write_raw(path, Page(101, 67, strips, {"Compression": 8, "RowsPerStrip": 40}))
    assert_same(read_image(copy(path)), image[:67])


@pytest.mark.parametrize(
    "options",
    [
        "COMPRESS=NONE",
        "COMPRESS=LZW PREDICTOR=2",
        "COMPRESS=DEFLATE ZLEVEL=1",
        "COMPRESS=ZSTD ZSTD_LEVEL=1 INTERLEAVE=BAND",
        "COMPRESS=PACKBITS",
        "COMPRESS=JPEG",
        "COMPRESS=LZW TILED=YES BLOCKXSIZE=3008 BLOCKYSIZE=3008",
    ],
)
@pytest.mark.exhaustive
def test_giant_blocks_are_read_in_parts(path, options):
    image = textured((2903, 3011), bands=2 if "BAND" in options else 1)
    write_gdal(path, image, options if "TILED" in options else f"{options} BLOCKYSIZE=2903")
    assert info(path)["images"][0]["block"]["height"] >= 2903
    expected = read_gdal(path) if "JPEG" in options else image
    assert_same(read_image(copy(path, "--threads", "4")), expected)


def test_giant_fax_and_lzma_strips(path):
    image = np.repeat(random_image((2903, 94)) // 128, 32, axis=1)
    write_gdal(path, image, "NBITS=1 COMPRESS=CCITTFAX4 BLOCKYSIZE=2903")
    assert_same(read_gdal(copy(path)), image)
    write_raw(path, Page(3008, 2903, [lzma.compress(image, preset=0)], {"Compression": 34925}))
    assert_same(read_image(copy(path)), image)


def test_a_giant_strip_is_never_held_whole(path):
    """A block of all its 192 MB would be refused under this ceiling."""
    row, height = random_image((1, 16000)), 12000
    encoder = zlib.compressobj(1)
    data = b"".join(encoder.compress(row) for _ in range(height)) + encoder.flush()
    write_raw(path, Page(16000, height, [data], {"Compression": 8}))
    output = copy(path, "--memory", "32M", compression="zstd")
    assert_same(open_gdal(output).ReadAsArray(0, height - 1, 16000, 1), row)


@pytest.mark.parametrize("bits", [4, 8])
def test_very_wide_rows(path, bits):
    image = random_image((9, 300_007)) >> (8 - bits)
    strips = [pack_bits(image[y : y + 2], bits) for y in range(0, 9, 2)]
    write_raw(path, Page(300_007, 9, strips, {"BitsPerSample": bits, "RowsPerStrip": 2}))
    assert_same(read_image(copy(path, "--set", "output.type=uint8")), image)


@pytest.mark.parametrize("nodata", [None, "-7"])
def test_sparse_tiles_are_nodata_or_zero(path, nodata):
    tile = random_image((16, 16), "int16")
    tags = {"TileWidth": 16, "TileLength": 16, "BitsPerSample": 16, "SampleFormat": 2}
    write_raw(path, Page(40, 16, [None, tile.tobytes(), None], {**tags, "GDAL_NODATA": nodata}))
    expected = np.full((16, 40), int(nodata or 0), "int16")
    expected[:, 16:32] = tile
    assert_same(read_image(copy(path)), expected)


@pytest.mark.parametrize("across, down", [(1, 1), (2, 1), (2, 2), (4, 2), (4, 4)])
def test_subsampled_ycbcr_comes_as_rgb(path, across, down):
    groups = -(-37 // across) * (8 // down)
    strips = [random_image((groups, across * down + 2), seed=n).tobytes() for n in range(3)]
    tags = {"SamplesPerPixel": 3, "PhotometricInterpretation": 6, "RowsPerStrip": 8}
    write_raw(path, Page(37, 24, strips, {**tags, "YCbCrSubSampling": [across, down]}))
    assert_same(read_image(copy(path)), read_gdal(path)[..., :3])


def test_planar_ycbcr_comes_as_rgb(path):
    planes = [random_image(seed=n).tobytes() for n in range(3)]
    tags = {"SamplesPerPixel": 3, "PhotometricInterpretation": 6, "PlanarConfiguration": 2}
    write_raw(path, Page(101, 67, planes, {**tags, "YCbCrSubSampling": [1, 1]}))
    assert_same(read_image(copy(path)), read_gdal(path)[..., :3])


@pytest.mark.parametrize("photometric, colour, bands", [(5, "cmyk", 4), (8, "lab", 3)])
def test_cmyk_and_lab_stay_as_stored(path, photometric, colour, bands):
    image = random_image(bands=bands)
    write_raw(path, gray_page(image, SamplesPerPixel=bands, PhotometricInterpretation=photometric))
    assert info(path)["images"][0]["colour"] == colour
    assert_same(read_image(copy(path)).view("uint8"), image)


def test_min_is_white_looks_the_same_afterwards(path):
    image = random_image()
    write_raw(path, gray_page(image, PhotometricInterpretation=0))
    assert_same(np.asarray(Image.open(copy(path))), 255 - image)
    assert_same(read_image(copy(path, "--set", "output.type=float32")), 255 - image.astype("f4"))


def test_min_is_white_keeps_its_invalid_pixels(path):
    image = random_image(invalid=0.2, nodata=7)
    write_raw(path, gray_page(image, PhotometricInterpretation=0, GDAL_NODATA="7"))
    output = open_gdal(copy(path))
    assert_same(output.GetRasterBand(1).GetMaskBand().ReadAsArray() == 0, image == 7)


GEOTIFF = {"ModelPixelScaleTag": np.ones(3), "ModelTiepointTag": np.ones(6)}


@pytest.mark.parametrize(
    "tags, source, indices",
    [
        ({}, {}, False),
        (GEOTIFF, {}, True),
        ({"ImageDescription": "ImageJ=1.54f\n"}, {}, True),
        ({}, {"palette": "index"}, True),
        (GEOTIFF, {"palette": "rgb"}, False),
    ],
)
def test_palettes(path, tags, source, indices):
    image, colours = random_image(), random_image((3, 256), seed=1)
    palette = colours.astype("uint16") * np.uint16(257)
    write_raw(path, gray_page(image, PhotometricInterpretation=3, ColorMap=palette, **tags))
    with tifffile.TiffFile(copy(path, **source)) as tiff:
        assert_same(tiff.asarray(), image if indices else colours.T[image])
        if indices:
            assert_same(tiff.pages[0].colormap, palette)


@pytest.mark.parametrize("factor", [1, 256])
def test_palettes_of_bytes_widened_otherwise(path, factor):
    image, colours = random_image() // 16, random_image((3, 16), seed=1)
    tags = {"PhotometricInterpretation": 3, "ColorMap": colours.astype("u2") * np.uint16(factor)}
    write_raw(path, Page(101, 67, [pack_bits(image, 4)], {**tags, "BitsPerSample": 4}))
    assert_same(read_image(copy(path)), colours.T[image])


def test_a_palettes_nodata_becomes_a_mask_of_its_colours(path):
    image, palette = random_image(invalid=0.2, nodata=9), random_image((3, 256), "uint16")
    write_raw(
        path, gray_page(image, PhotometricInterpretation=3, ColorMap=palette, GDAL_NODATA="9")
    )
    output = open_gdal(copy(path))
    assert_same(output.GetRasterBand(1).GetMaskBand().ReadAsArray() == 0, image == 9)


@pytest.mark.parametrize(
    "dtype, text, expected",
    [
        ("float32", "-3.39999999999999996e+38", float(np.float32(-3.4e38))),
        ("float32", "-3.402823466385289e+38", float(np.finfo("float32").min)),
        ("float32", "0,1", float(np.float32(0.1))),
        ("float32", "-1.#QNAN", "nan"),
        ("float64", "-inf", "-inf"),
        ("float32", "-1.7976931348623157e+308", None),
        ("int16", " -9999.0 ", -9999),
        ("uint8", "-9999", None),
        ("uint8", "nan", None),
        ("uint8", "", None),
    ],
)
def test_nodata_is_taken_in_the_sample_type(path, dtype, text, expected):
    write_raw(path, gray_page(random_image(dtype=dtype), GDAL_NODATA=text))
    assert info(path)["images"][0].get("nodata") == expected


@pytest.mark.parametrize("key, expected", [("none", None), ("5", 5)])
def test_the_nodata_key_overrides_the_file(path, key, expected):
    write_image(path, random_image(), nodata=9)
    output = open_gdal(copy(path, nodata=key))
    assert output.GetRasterBand(1).GetNoDataValue() == expected


def test_the_white_key_sets_full_scale(path):
    image = random_image(dtype="uint16") % 1021 // 4 * 4
    settings = ["--set", "output.type=uint8", "--set", "output.rescale=yes"]
    result = read_image(copy(write_image(path, image), *settings, white=1020))
    assert_same(result, (image // 4).astype("uint8"))
