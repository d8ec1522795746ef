"""Outputs named .png, as Pillow and GDAL read them, and the endings of other formats."""

import os

import numpy as np
import pytest
import tifffile
from osgeo import gdal
from PIL import Image, ImageCms, ImageOps

from support import assert_same, fails, halotile, random_image, read_image, write_image
from support.command import peak_bytes
from support.outputs import arguments, convert, gdal_read, gdal_write

SHAPE = (67, 101)
PALETTE = random_image((3, 256), seed=1)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "source.tif"


def to_png(source, *args, **options):
    output = convert(source, "--tile", "48x32", *args, ending=".png", **options)
    assert output.read_bytes().startswith(b"\x89PNG")
    return output


def shown(path):
    with Image.open(path) as picture:
        return np.asarray(picture.convert("RGBA"))


def bit_depth(path):
    return path.read_bytes()[24]


@pytest.mark.sanitize
@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("bands", [1, 2, 3, 4])
def test_samples_stay_as_they_are(path, dtype, bands):
    image = random_image(SHAPE, dtype, bands=bands)
    write_image(path, image, rgb=bands > 2, alpha=bands % 2 == 0)
    assert_same(gdal_read(to_png(path)), image)


@pytest.mark.parametrize(("bits", "depth"), [(1, 1), (2, 2), (4, 4), (3, 8)])
def test_few_bits_look_the_same(path, bits, depth):
    image = random_image(SHAPE) >> (8 - bits)
    output = to_png(gdal_write(path, image, f"NBITS={bits}"))
    assert bit_depth(output) == depth
    assert_same(shown(output)[..., 0], np.rint(image * (255 / (2**bits - 1))).astype("uint8"))


def test_min_is_white_looks_the_same(path):
    image = random_image(SHAPE)
    assert_same(gdal_read(to_png(write_image(path, image, photometric="miniswhite"))), 255 - image)


def write_indices(path, image, **options):
    colours = PALETTE.astype("uint16") * 257
    return write_image(path, image, photometric="palette", colormap=colours, **options)


def test_a_palette_stays_and_its_nodata_is_transparent(path):
    image = random_image(SHAPE, invalid=0.2, nodata=7)
    output = to_png(write_indices(path, image, nodata=7), "--set", "source.palette=index")
    assert_same(gdal_read(output), image)
    assert_same(shown(output), np.dstack([PALETTE.T[image], (image != 7) * np.uint8(255)]))


@pytest.mark.parametrize(("dtype", "bands"), [("uint8", 1), ("uint8", 3), ("uint16", 1)])
def test_nodata_is_transparent(path, dtype, bands):
    image, valid = random_image(SHAPE, dtype, bands=bands, nodata=9), random_image(SHAPE) > 80
    image[~valid] = 9
    output = to_png(write_image(path, image, rgb=bands == 3, nodata=9))
    assert_same(gdal_read(output), image)
    assert_same(gdal_read(output, mask=True) > 0, valid)


def test_nodata_beside_alpha_is_transparent(path):
    image, valid = random_image(SHAPE, bands=4, nodata=9), random_image(SHAPE, seed=1) > 80
    image[~valid, :3] = 9
    output = to_png(write_image(path, image, rgb=True, alpha=True, nodata=9))
    assert_same(shown(output)[..., 3], image[..., 3] * valid)


@pytest.mark.sanitize
@pytest.mark.parametrize("bits", [1, 8])
def test_a_mask_becomes_alpha(path, bits):
    image = random_image(SHAPE) >> (8 - bits)
    mask = (random_image(SHAPE, seed=1) > 80) * np.uint8(255)
    output = to_png(gdal_write(path, image, f"NBITS={bits}", mask=mask))
    assert_same(gdal_read(output), np.dstack([image * np.uint8(255 // (2**bits - 1)), mask]))


def test_a_mask_that_hides_nothing_takes_no_alpha(path):
    image = random_image(SHAPE)
    assert_same(gdal_read(to_png(gdal_write(path, image, mask=np.full_like(image, 255)))), image)


def test_premultiplied_colours_are_divided(path):
    image = random_image(SHAPE, bands=4) | np.uint8([0, 0, 0, 128])
    stored = np.asarray(Image.fromarray(image).convert("RGBa"))
    found = shown(to_png(write_image(path, stored, rgb=True, extrasamples=["assocalpha"])))
    assert np.abs(found - image.astype(int)).max() <= 1


@pytest.mark.sanitize
@pytest.mark.parametrize("orientation", range(2, 9))
def test_orientation_is_applied(path, orientation):
    image = random_image(SHAPE, bands=3)
    stored = Image.fromarray(image)
    stored.getexif()[274] = orientation
    options = {"extratags": [(274, "H", 1, orientation)], "resolution": (254, 127)}
    with Image.open(to_png(write_image(path, image, rgb=True, **options))) as picture:
        assert_same(np.asarray(picture), np.asarray(ImageOps.exif_transpose(stored)))
        assert picture.info["dpi"] == pytest.approx((127, 254) if orientation > 4 else (254, 127))


def test_the_profile_and_the_pipeline_are_kept(path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    extratags = [(34675, 7, len(profile), profile, False)]
    write_image(path, random_image(bands=3), rgb=True, extratags=extratags)
    with Image.open(to_png(path, level=1)) as picture:
        assert picture.info["icc_profile"] == profile
        assert "level = 1" in picture.text["halotile pipeline"]


def test_named_outputs_are_pngs_too(path):
    image, pipeline = random_image(), path.with_name("two.ini")
    pipeline.write_text("[output]\n[output second]\n")
    halotile("run", pipeline, write_image(path, image), "-o", path.with_name("out.PNG"))
    outputs = sorted(path.parent.glob("out.*"))
    assert [output.name.lower() for output in outputs] == ["out.png", "out.second.png"]
    for output in outputs:
        with Image.open(output, formats=["PNG"]) as picture:
            assert_same(np.asarray(picture), image)


@pytest.mark.exhaustive
def test_memory_does_not_grow_with_the_height(path):
    def peak_at(height):
        gdal.GetDriverByName("GTiff").Create(str(path), 4000, height, options=["SPARSE_OK=YES"])
        output = path.with_name(f"{height}.png")
        return peak_bytes(*arguments(path, output, "--memory", "16M", level=1))

    peak_at(1000)  # This one may build kernels, which takes more memory than any image.
    assert peak_at(50_000) - peak_at(2000) < 20e6


def test_resume_knows_a_whole_png_from_a_cut_one(path):
    output = path.with_name("out.png")
    command = arguments(write_image(path, random_image()), output, "--resume", "-q")
    halotile(*command)
    whole, first = output.read_bytes(), output.stat().st_ino
    halotile(*command)
    assert output.stat().st_ino == first
    output.write_bytes(whole[:-100])
    halotile(*command)
    assert output.read_bytes() == whole


def write_scaled(path):
    gdal_write(path, random_image(), edit=lambda dataset: dataset.GetRasterBand(1).SetScale(0.5))


def write_pages(path):
    for side in (20, 30):
        write_image(path, random_image((side, side)), append=True)


@pytest.mark.parametrize(
    ("write", "keys", "named"),
    [
        (lambda path: write_image(path, random_image(dtype="float32")), {}, "float32"),
        (lambda path: write_image(path, random_image(dtype="int16")), {}, "int16"),
        (lambda path: write_image(path, random_image(bands=4)), {}, "4 bands"),
        (lambda path: write_image(path, random_image((3, 9, 9)), axes="ZYX"), {}, "stack"),
        (
            lambda path: tifffile.imwrite(path, random_image(bands=4), photometric="separated"),
            {},
            "CMYK",
        ),
        (write_pages, {}, "pages"),
        (write_scaled, {}, "scale"),
        (lambda path: write_image(path, random_image()), {"pyramid": "cog"}, "pyramid"),
        (lambda path: write_image(path, random_image()), {"compression": "jpeg"}, "compression"),
    ],
)
def test_what_png_cannot_hold_is_refused(path, write, keys, named):
    write(path)
    assert named in fails(2, *arguments(path, path.with_name("out.png"), **keys))
    assert sorted(os.listdir(path.parent)) == ["empty.ini", "source.tif"]


@pytest.mark.parametrize("name", ["a.jpg", "a.JP2", "a.nc", "a.nii.gz"])
def test_other_formats_are_refused(path, name):
    message = fails(2, *arguments(write_image(path, random_image()), path.with_name(name)))
    assert f"does not write .{name.rsplit('.')[-1].lower()}" in message


@pytest.mark.parametrize("name", ["plain", "a.TIFF", "a.btf", "a.tif.part", "run.2"])
def test_any_other_name_is_a_tiff(path, name):
    image = random_image()
    halotile(*arguments(write_image(path, image), path.with_name(name)))
    assert_same(read_image(path.with_name(name)), image)
