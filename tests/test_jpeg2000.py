"""JPEG 2000 tiles and strips. OpenJPEG's own programs make the blocks, and judge the lossy ones."""

import io
import struct
import subprocess

import numpy as np
import openslide
import pytest
import tifffile
from PIL import Image

from support import assert_same, random_image, read_image, run
from support.fiji import convert_with_bioformats
from support.raw_tiff import Page, write_raw
from support.reading import copy, info, refusal

SYCC = b"colr\1\0\0\0\0\0\x12"
APERIO = "Aperio Image Library v10.0.50\r\n|AppMag = 20|MPP = 0.5"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "slide.tif"


def compress(block, folder, *options, bits=None, chroma=(1, 1), ending="j2k"):
    """`block` is (y, x, band). Bands after the first keep one sample in `chroma`, along x and y."""
    steps = [(1, 1)] + [chroma] * (block.shape[2] - 1)
    raw, coded = folder / "block.rawl", folder / f"block.{ending}"
    raw.write_bytes(b"".join(block[::y, ::x, n].tobytes() for n, (x, y) in enumerate(steps)))
    sign = "s" if block.dtype.kind == "i" else "u"
    form = f"{block.shape[1]},{block.shape[0]},{len(steps)},{bits or 8 * block.itemsize},{sign}@"
    form += ":".join(f"{x}x{y}" for x, y in steps)
    options = options if "-mct" in options else (*options, "-mct", "0")
    command = ["opj_compress", "-i", raw, "-o", coded, "-F", form, "-n", "2", *options]
    subprocess.run(command, check=True, capture_output=True)
    # In a JP2 file, the program calls all raw colours sYCC unless it transforms them.
    return coded.read_bytes().replace(SYCC, SYCC[:-1] + b"\x10")


def page_of(image, encode, tile=None, rows=None, pad=True, planar=False, **tags):
    height, width, bands = image.shape
    down, across = tile or (rows, width)
    blocks = []
    for part in np.split(image, bands, axis=2) if planar else [image]:
        for y in range(0, height, down):
            for x in range(0, width, across):
                block = part[y : y + down, x : x + across]
                missing = [(0, down - block.shape[0]), (0, across - block.shape[1]), (0, 0)]
                blocks.append(encode(np.pad(block, missing, "edge") if pad else block))
    layout = {"TileLength": down, "TileWidth": across} if tile else {"RowsPerStrip": rows}
    usual = {
        "Compression": 34712,
        "BitsPerSample": [8 * image.itemsize] * bands,
        "SampleFormat": [2 if image.dtype.kind == "i" else 1] * bands,
        "SamplesPerPixel": bands,
        "PlanarConfiguration": 2 if planar else 1,
        "PhotometricInterpretation": 2 if bands >= 3 else 1,
    }
    return Page(width, height, blocks, usual | layout | tags)


def noise(dtype, bands, shape=(45, 70)):
    return random_image((*shape, bands), dtype)


def read(path, **source):
    image = read_image(copy(path, **source))
    return image.reshape(*image.shape[:2], -1)


@pytest.mark.parametrize(
    ("dtype", "bands", "layout", "coding"),
    [
        ("uint8", 3, {"tile": (32, 48), "Compression": 33005}, ["-mct", "1"]),
        ("uint8", 3, {"tile": (32, 48), "Compression": 33003}, ["-mct", "1"]),
        ("uint8", 4, {"tile": (32, 32), "pad": False}, []),
        ("uint16", 1, {"tile": (32, 32), "Compression": 33004}, ["-t", "16,16", "-TP", "R"]),
        ("uint16", 3, {"tile": (32, 48), "planar": True, "pad": False}, []),
        ("int16", 2, {"rows": 16, "pad": False}, ["-d", "3,5"]),
        ("int8", 1, {"rows": 16}, []),
    ],
)
@pytest.mark.parametrize(("ending", "order"), [("j2k", "<"), ("jp2", ">")])
def test_lossless_blocks_give_the_very_samples(path, dtype, bands, layout, coding, ending, order):
    image = noise(dtype, bands)
    page = page_of(image, lambda b: compress(b, path.parent, *coding, ending=ending), **layout)
    assert_same(read(write_raw(path, page, order=order)), image)


def test_twelve_bits_are_not_taken_for_packed_ones(path):
    image = noise("uint16", 1) >> 4
    page = page_of(image, lambda b: compress(b, path.parent, bits=12), (32, 32), BitsPerSample=12)
    output = copy(write_raw(path, page), "--set", "output.type=uint16")
    assert_same(read_image(output), image[..., 0])


def test_lossy_tiles_are_what_pillow_decodes(path):
    lossy = ["-I", "-r", "8", "-mct", "1"]
    page = page_of(
        noise("uint8", 3, (32, 96)), lambda b: compress(b, path.parent, *lossy), (32, 32)
    )
    expected = np.hstack([Image.open(io.BytesIO(tile)) for tile in page.chunks])
    assert_same(read(write_raw(path, page)), expected)


@pytest.mark.parametrize(
    ("code", "photometric", "chroma"),
    [(33003, 2, (2, 1)), (33003, 6, (2, 2)), (33003, 2, (1, 1)), (33005, 2, (1, 1))],
)
def test_aperio_slides_are_what_openslide_reads(tmp_path, code, photometric, chroma):
    def encode(block):
        return compress(block, tmp_path, "-I", "-r", "3", chroma=chroma)

    tags = {"Compression": code, "PhotometricInterpretation": photometric}
    levels = [noise("uint8", 3, shape) for shape in [(91, 139), (45, 69)]]
    pages = [page_of(level, encode, (48, 48), ImageDescription=APERIO, **tags) for level in levels]
    path = write_raw(tmp_path / "slide.svs", *pages)
    with openslide.OpenSlide(str(path)) as slide:
        for level, size in enumerate(slide.level_dimensions):
            expected = np.asarray(slide.read_region((0, 0), level, size))[..., :3]
            assert_same(read(path, level=level), expected)
    assert level == 1


def test_every_chroma_gives_the_colour_that_openslide_gives(path):
    blue, red = np.mgrid[:256, :256]
    image = np.dstack([255 - blue, blue, red]).astype("uint8")
    tags = {"Compression": 33003, "ImageDescription": APERIO}
    write_raw(path, page_of(image, lambda b: compress(b, path.parent), (256, 256), **tags))
    with openslide.OpenSlide(str(path)) as slide:
        assert_same(read(path), np.asarray(slide.read_region((0, 0), 0, (256, 256)))[..., :3])


def test_the_maker_decides_whether_33003_is_ycbcr(path):
    image = noise("uint8", 3)
    page = page_of(image, lambda b: compress(b, path.parent), (32, 48), Compression=33003)
    as_rgb = np.asarray(Image.fromarray(image, "YCbCr").convert("RGB"), int)
    assert np.abs(read(write_raw(path, page)) - as_rgb).max() <= 1
    page.tags["Software"] = "OME Bio-Formats 6.7.0"
    assert_same(read(write_raw(path, page)), image)


def test_a_slide_by_libvips_on_many_threads_becomes_deflate(path):
    image = noise("uint8", 3, (300, 411))
    tifffile.imwrite(path.with_name("plain.tif"), image)
    how = "--compression jp2k --lossless --tile --tile-width 64 --tile-height 64 --pyramid"
    subprocess.run(
        ["vips", "tiffsave", path.with_name("plain.tif"), path, *how.split()], check=True
    )
    assert info(path)["images"][0]["compression"] == "jpeg 2000"
    output = copy(path, "--threads", "4", "--tile", "64", compression=None)
    # It stores YCbCr under a tag that says RGB, and loses a little in converting.
    assert np.abs(read_image(output).astype(int) - image).max() <= 4
    assert info(output)["images"][0]["compression"] == "deflate"


def without_last_tile(block):
    return block[: block.rindex(b"\xff\x90\x00\x0a")] + b"\xff\xd9"


def with_size(block, side):
    return block[:8] + struct.pack(">2I", side, side) + block[16:]


DAMAGES = {
    "cut": lambda block: block[: len(block) // 2],
    "cut and closed": lambda block: block[:-40] + b"\xff\xd9",
    "zeroed": lambda block: block[:-200] + bytes(200),
    "a part missing": without_last_tile,
    "too small": lambda block: with_size(block, 20),
    "huge": lambda block: with_size(block, 2**31),
    "bad header": lambda block: block.replace(b"\xff\x52\x00\x0c\x00", b"\xff\x52\x00\x0c\xff"),
    "no codestream": lambda block: b"\xff\xd8" + block[2:],
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_tile_is_an_error(path, damage):
    page = page_of(noise("uint8", 1), lambda b: compress(b, path.parent, "-t", "16,16"), (32, 32))
    page.chunks[1] = DAMAGES[damage](page.chunks[1])
    assert "tile 1: its JPEG 2000 data cannot be decoded" in refusal(write_raw(path, page))


@pytest.mark.parametrize(
    ("tags", "words"),
    [
        ({"BitsPerSample": 8}, "16 bits, where 8"),
        ({"SamplesPerPixel": 2}, "of 1 samples"),
        ({"BitsPerSample": 32, "SampleFormat": 3}, "floats of 32 bits"),
    ],
)
def test_tiles_that_are_not_as_tagged_are_an_error(path, tags, words):
    page = page_of(noise("uint16", 1), lambda b: compress(b, path.parent), (48, 80), **tags)
    assert words in refusal(write_raw(path, page))


def test_only_jpeg_2000_loads_openjpeg(path):
    def loads(file):
        return "jpeg2000.so" in run("info", file, env={"LD_DEBUG": "files"}).stderr

    page = page_of(noise("uint8", 1), lambda b: compress(b, path.parent), (48, 80))
    assert loads(write_raw(path, page))
    assert not loads(copy(path))


@pytest.mark.exhaustive
def test_what_bioformats_writes(tmp_path):
    images = {"int8": 1, "int16": 1, "uint16": 1, "uint8": 3}
    images = {name: noise(name, bands, (150, 200)) for name, bands in images.items()}
    jobs = {}
    for name, image in images.items():
        tifffile.imwrite(tmp_path / f"{name}.tif", image.squeeze())
        for layout, how in {"tiles": ["-tilex", "128", "-tiley", "128"], "strips": []}.items():
            jobs[tmp_path / f"{name}.{layout}.ome.tif"] = [*how, tmp_path / f"{name}.tif"]
    # Bio-Formats keeps the samples of a BMP interleaved, and not those of a TIFF.
    Image.fromarray(images["uint8"]).save(tmp_path / "a.bmp")
    jobs[tmp_path / "uint8.interleaved.ome.tif"] = [tmp_path / "a.bmp"]
    convert_with_bioformats(*(["-compression", "JPEG-2000", *how, to] for to, how in jobs.items()))
    for path in jobs:
        assert_same(read_image(copy(path)).squeeze(), images[path.name.split(".")[0]].squeeze())
    assert not info(path)["images"][0]["planar"]
