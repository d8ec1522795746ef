"""Files that are damaged, past a limit or no TIFF get one clear message and no output."""

import os
import resource
import zlib

import numpy as np
import pytest
import tifffile

from support import fails, random_image
from support.raw_tiff import Page, gray_page, write_raw
from support.reading import refusal, write_gdal

CODECS = [
    "NONE",
    "LZW",
    "DEFLATE",
    "ZSTD",
    "LZMA",
    "PACKBITS",
    "LERC",
    "WEBP",
    "JPEG",
    "CCITTFAX3",
    "CCITTFAX4",
]


pytestmark = pytest.mark.sanitize


@pytest.fixture
def path(tmp_path):
    return tmp_path / "input.tif"


def write_tiles(path, codec):
    """Returns the file's bytes, and the offset and length of tile 2."""
    fax = codec.startswith("CCITT")
    image = random_image((128, 128)) // 128 if fax else random_image((128, 128), bands=3)
    options = f"TILED=YES BLOCKXSIZE=64 BLOCKYSIZE=64 COMPRESS={codec}" + " NBITS=1" * fax
    with tifffile.TiffFile(write_gdal(path, image, options)) as tiff:
        page = tiff.pages[0]
        return bytearray(path.read_bytes()), page.dataoffsets[2], page.databytecounts[2]


@pytest.mark.parametrize("codec", ["NONE", "LZW", "JPEG"])
def test_a_truncated_file(path, codec):
    data, _, _ = write_tiles(path, codec)
    path.write_bytes(data[:-100])
    assert "tile 3: the file is truncated" in refusal(path)


@pytest.mark.parametrize("codec", CODECS)
def test_a_tile_that_stops_short(path, codec):
    write_tiles(path, codec)
    with tifffile.TiffFile(path, mode="r+b") as tiff:
        tag = tiff.pages[0].tags["TileByteCounts"]
        tag.overwrite([count // 2 if n == 2 else count for n, count in enumerate(tag.value)])
    message = refusal(path)
    assert "tile 2" in message and "truncated or damaged" in message


@pytest.mark.parametrize("codec", ["LZW", "DEFLATE", "LZMA", "LERC", "JPEG", "CCITTFAX4"])
def test_a_tile_with_a_hole(path, codec):
    data, offset, count = write_tiles(path, codec)
    start = offset + (count // 2 if codec != "LZMA" else 0)
    data[start : start + 200] = (b"\xff" if codec == "LZW" else b"\0") * 200
    path.write_bytes(data)
    message = refusal(path)
    assert "tile 2" in message and "damaged" in message


def test_a_streamed_strip_with_a_wrong_checksum(path):
    data = zlib.compress(bytes(3000 * 3000))[:-4] + b"oops"
    write_raw(path, Page(3000, 3000, [data], {"Compression": 8}))
    assert "strip 0: the deflate data is damaged" in refusal(path)


def test_damage_names_the_page(path):
    write_raw(path, gray_page(random_image()), Page(9, 9, [b"junk"], {"Compression": 8}))
    assert "directory 2: strip 0" in refusal(path)


def test_a_broken_chain_of_pages(path):
    pages = [gray_page(random_image((2, 2)))] * 3
    assert "loop" in refusal(write_raw(path, *pages, loop=True))
    path.write_bytes(write_raw(path, *pages).read_bytes()[:150])
    assert "directory 2: the file is truncated" in refusal(path)


@pytest.mark.parametrize(
    "content, words",
    [
        (b"", "empty"),
        (b"hello, world\n", "not a TIFF"),
        (b"\x89PNG\r\n\x1a\n", "PNG"),
        (b"II*\0\0\0\0\0", "no image"),
        (b"II*\0\x08\0\0\0", "truncated"),
    ],
)
def test_what_is_no_tiff(path, content, words):
    path.write_bytes(content)
    assert words in refusal(path)


def test_a_missing_file_and_a_folder(path):
    assert "No such file" in fails(1, "info", path)
    assert "folder" in fails(1, "info", path.parent)


@pytest.mark.parametrize(
    "tags, words",
    [
        ({"SampleFormat": 6, "BitsPerSample": 64}, "complex"),
        ({"Compression": 22610}, "JPEG XR"),
        ({"Compression": 4242}, "code 4242"),
        ({"Compression": 5, "Predictor": 3}, "predictor 3"),
        ({"SamplesPerPixel": 3, "BitsPerSample": [5, 6, 5]}, "different depths"),
        ({"ImageDepth": 2, "Compression": 7}, "ImageDepth"),
    ],
)
def test_what_cannot_be_read_is_named(path, tags, words):
    assert words in refusal(write_raw(path, Page(2, 2, [bytes(32)], tags)))


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (256 << 20, 256 << 20))


SIDE = 2**31 - 1


@pytest.mark.parametrize(
    "width, height, tags, words",
    [
        (2**31, 1, {}, "limit of 2,147,483,647"),
        (0, 1, {}, "no size"),
        (1, 1, {"SamplesPerPixel": 4097}, "limit of 4,096"),
        (SIDE, SIDE, {"TileWidth": 16, "TileLength": 16}, "limit of 67,108,864"),
        (10**5, 10**5, {"RowsPerStrip": 1}, "need 100000 strips"),
        (40_000, 40_000, {"Compression": 34887}, "limit of 1 GiB"),
        (SIDE, SIDE, {"Compression": 8}, "limit of 1 GiB"),
        (SIDE, SIDE, {"StripOffsets": 0, "StripByteCounts": 0}, "limit of 1 GiB"),
        (SIDE, SIDE, {"SamplesPerPixel": 4096, "BitsPerSample": 64}, "cannot hold"),
        (10**6, 10**6, {"Compression": 5}, "cannot hold"),
        (10**6, SIDE, {"Compression": 4, "BitsPerSample": 1}, "cannot hold"),
    ],
)
def test_absurd_sizes_are_refused_on_opening(path, width, height, tags, words):
    write_raw(path, Page(width, height, [bytes(16)], tags))
    # A sanitizer's own mappings would not fit under the cap.
    cap = None if "ASAN_OPTIONS" in os.environ or "TSAN_OPTIONS" in os.environ else cap_memory
    assert words in fails(1, "info", path, preexec_fn=cap)


def test_a_tag_over_the_limit(path):
    data = write_raw(path, Page(1, 1, [b"\0"], {"Artist": "someone"})).read_bytes()
    entry = np.array([315 | 2 << 16, 8], "<u4").tobytes()
    path.write_bytes(data.replace(entry, entry[:4] + (2**28 + 1).to_bytes(4, "little")))
    assert "limit of 256 MiB" in refusal(path)


@pytest.mark.exhaustive
def test_too_many_directories(path):
    records = np.zeros(2**20 + 1, [("count", "<u2"), ("next", "<u4")])
    records["next"][:-1] = 8 + 6 * np.arange(1, len(records))
    path.write_bytes(b"II*\0\x08\0\0\0" + records.tobytes())
    assert "limit of 1,048,576 directories" in refusal(path)
