"""Files whose makers stretch the format: hidden planes, odd masks, odd units, endless chains."""

import struct

import numpy as np
import pytest
import tifffile

from support import assert_same, random_image
from support.raw_tiff import gray_page, write_raw
from support.reading import copy, info, open_gdal, pages_of, refusal

STACK = random_image((5, 19, 23), "uint16")


def metamorph(path, planes=STACK):
    page = gray_page(STACK[0], StripByteCounts=STACK[0].nbytes, UIC2tag=[0] * len(STACK))
    page.chunks = [planes.tobytes()]
    return write_raw(path, page)


def test_metamorph_stack_has_all_its_planes(tmp_path):
    assert "3 of its stack's 5 planes" in refusal(metamorph(tmp_path / "cut.stk", STACK[:3]))
    assert_same(np.stack(pages_of(copy(metamorph(tmp_path / "in.stk")))), STACK)


def test_truncated_tifffile_array_has_all_its_planes(tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", STACK, truncate=True)
    assert_same(tifffile.imread(copy(tmp_path / "in.tif")), STACK)


def test_mask_with_a_band_for_each(tmp_path):
    image = random_image((19, 23), "uint8", bands=3)
    valid = np.where(STACK[0] % 3, 255, 0).astype("uint8")
    pages = [gray_page(each, SamplesPerPixel=3) for each in (image, np.dstack([valid] * 3))]
    pages[1].tags.update(NewSubfileType=4, PhotometricInterpretation=4)
    output = open_gdal(copy(write_raw(tmp_path / "in.tif", *pages)))
    assert_same(output.GetRasterBand(2).GetMaskBand().ReadAsArray(), valid)


def test_empty_last_directory_is_no_page(tmp_path):
    empty = gray_page(STACK[0], ImageWidth=None, ImageLength=None, StripOffsets=None)
    [page] = pages_of(copy(write_raw(tmp_path / "in.tif", gray_page(STACK[1]), empty)))
    assert_same(page, STACK[1])


def test_subsampled_ycbcr_with_alpha_is_not_taken_for_rgb(tmp_path):
    image = random_image((19, 23), "uint8", bands=4)
    page = gray_page(image, SamplesPerPixel=4, PhotometricInterpretation=6)
    assert "YCbCr with further bands" in refusal(write_raw(tmp_path / "in.tif", page))


def test_national_metadata_is_kept(tmp_path):
    page = gray_page(STACK[0])
    page.tags.update({50908: "an identifier", 50909: np.frombuffer(b"<record/>", "u1")})
    with tifffile.TiffFile(copy(write_raw(tmp_path / "in.tif", page))) as tiff:
        assert tiff.pages[0].tags[50908].value == "an identifier"
        assert tiff.pages[0].tags[50909].value == b"<record/>"


@pytest.mark.parametrize(
    ("keys", "degrees"),
    [({2048: 4326}, 1), ({2048: 4807}, 0.9), ({2054: 9105}, 0.9), ({2054: 9104}, 1 / 3600)],
)
def test_angular_units(tmp_path, keys, degrees):
    words = [word for key, value in {1024: 2, **keys}.items() for word in (key, 0, 1, value)]
    page = gray_page(
        STACK[0],
        GeoKeyDirectoryTag=np.array([1, 1, 1, len(words) // 4, *words], "u2"),
        ModelPixelScaleTag=np.ones(3),
        ModelTiepointTag=np.zeros(6),
    )
    ground = info(write_raw(tmp_path / "in.tif", page))["images"][0]["georeferencing"]
    assert ground["unit_metres"] == pytest.approx(111319.49079 * degrees)


@pytest.mark.parametrize(("count", "last", "cause"), [(2**20 + 1, 0, "limit"), (5000, 8, "loop")])
def test_long_chain_of_directories(tmp_path, count, last, cause):
    chain = np.zeros(count, [("entries", "<u2"), ("next", "<u4")])
    chain["next"] = [*range(14, 8 + 6 * count, 6), last]
    (tmp_path / "in.tif").write_bytes(b"II*\0" + struct.pack("<I", 8) + chain.tobytes())
    assert cause in refusal(tmp_path / "in.tif")


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("tile", [None, (1, 16, 32), (4, 32, 16)])
@pytest.mark.parametrize("planar", [False, True])
def test_a_volume_in_one_page(tmp_path, compression, tile, planar):
    volume = random_image((7, 37, 53), "uint16", bands=3)
    tifffile.imwrite(
        tmp_path / "in.tif",
        np.moveaxis(volume, -1, 0) if planar else volume,
        volumetric=True,
        photometric="rgb",
        planarconfig="separate" if planar else "contig",
        tile=tile,
        rowsperstrip=5,
        compression=compression,
        predictor=bool(compression),
    )
    assert_same(tifffile.imread(copy(tmp_path / "in.tif")), volume)
