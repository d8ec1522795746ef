"""The keys of [output], as GDAL, libvips and tifffile see their results."""

import os
import resource
import tempfile

import numpy as np
import pytest
import tifffile
from osgeo import gdal
from osgeo_utils.samples.validate_cloud_optimized_geotiff import validate

from support import assert_same, fails, halotile, random_image, read_image, write_image
from support.outputs import arguments, convert, gdal_open, gdal_read, gdal_write, tags, vips_read

SHAPE = (301, 523)
LOSSLESS = {
    "none": 1,
    "lzw": 5,
    "deflate": 8,
    "zstd": 50000,
    "packbits": 32773,
    "lzma": 34925,
    "lerc": 34887,
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "source.tif"


def place(dataset):
    dataset.SetGeoTransform((5e5, 30, 0, 4e6, 0, -30))


def smooth_photo(bands=3):
    y, x = np.mgrid[: SHAPE[0], : SHAPE[1]]
    waves = [np.sin(x / (17 + 5 * band)) * np.cos(y / (29 - 3 * band)) for band in range(bands)]
    return (128 + 100 * np.stack(waves, -1)).astype("uint8").squeeze()


@pytest.mark.sanitize
@pytest.mark.parametrize("tile", ["256", "48x32", "strips"])
@pytest.mark.parametrize("compression", LOSSLESS)
def test_lossless_codecs(path, compression, tile):
    image = random_image(SHAPE, "uint16", bands=3)
    output = convert(write_image(path, image, rgb=True), compression=compression, tile=tile)
    found = tags(output)
    assert found["Compression"] == LOSSLESS[compression]
    sides = {"256": (256, 256), "48x32": (48, 32), "strips": (None, None)}
    assert (found.get("TileWidth"), found.get("TileLength")) == sides[tile]
    assert_same(gdal_read(output), image)
    assert_same(vips_read(output, image), image)


@pytest.mark.parametrize(
    "dtype", ["uint8", "int8", "int16", "uint32", "int32", "uint64", "int64", "float16", "float64"]
)
@pytest.mark.parametrize("tile", ["16", "strips"])
def test_every_type_keeps_its_bits(path, dtype, tile):
    image = random_image((37, 53), dtype, bands=2)
    assert_same(read_image(convert(write_image(path, image), tile=tile)), image)


@pytest.mark.parametrize(
    ("dtype", "predictor", "stored"),
    [
        ("uint8", "auto", 2),
        ("int16", "2", 2),
        ("uint32", "2", 2),
        ("uint16", "none", 1),
        ("float16", "3", 3),
        ("float32", "auto", 3),
        ("float32", "2", 2),
        ("float64", "3", 3),
    ],
)
@pytest.mark.parametrize("bands", [1, 3])
def test_predictors(path, dtype, predictor, stored, bands):
    image = random_image((37, 53), dtype, bands=bands)
    gdal_write(path, image.astype("float32") if dtype == "float16" else image, edit=place)
    output = convert(path, type=dtype, compression="deflate", predictor=predictor)
    assert tags(output).get("Predictor", 1) == stored
    np.testing.assert_array_equal(gdal_read(output), image)


def test_lerc_keeps_nan_in_one_band(path):
    image = random_image((37, 53), "float32", bands=3, invalid=0.1)
    assert_same(gdal_read(convert(write_image(path, image), compression="lerc")), image)


@pytest.mark.parametrize(("compression", "top"), [("deflate", 12), ("zstd", 19), ("lzma", 6)])
def test_a_higher_level_is_smaller(path, compression, top):
    write_image(path, smooth_photo(), rgb=True)
    low, high = (convert(path, compression=compression, level=level) for level in (1, top))
    assert high.stat().st_size < low.stat().st_size
    assert_same(gdal_read(high), smooth_photo())


def deflate_case(kind):
    """An image for each of the encoders that deflate chooses from."""
    generator = np.random.default_rng(5)
    y, x = np.mgrid[:512, :768]
    if kind == "noisy":
        return generator.normal(128, 5, y.shape).astype("uint8")
    if kind == "rare bytes":  # whose codes are the longest
        return np.where(y % 64 == 3, generator.integers(0, 256, y.shape), y).astype("uint8") + (
            generator.integers(0, 3, y.shape, "uint8")
        )
    if kind == "unlike its sample":  # only the rows that are sampled are calm
        calm = abs(y % 64 - 32) < 8
        return generator.integers(0, np.where(calm, 4, 256), y.shape).astype("uint8")
    if kind == "sensor":
        return generator.normal(3000, 40, y.shape).astype("uint16")
    if kind == "calm sensor":  # in which most pairs repeat, at every distance
        return generator.normal(3000, 9, y.shape).astype("uint16")
    if kind == "enlarged":
        return generator.normal(3000, 400, y.shape).astype("uint16")[y // 6, x // 6]
    if kind == "smooth":
        return (3000 + 200 * np.sin(x / 70) * np.cos(y / 90)).astype("uint16")
    return (x // 37 + y // 41 * 100).astype("uint32")


@pytest.mark.sanitize
@pytest.mark.parametrize(
    "kind",
    [
        "noisy",
        "rare bytes",
        "unlike its sample",
        "sensor",
        "calm sensor",
        "enlarged",
        "smooth",
        "labels",
    ],
)
def test_deflate_with_no_level_is_exact_and_nearly_as_small_as_level_6(path, kind):
    image = deflate_case(kind)
    write_image(path, image)
    keys = {"compression": "deflate", "tile": 256, "predictor": 2}
    usual, thorough = convert(path, **keys), convert(path, level=6, **keys)
    assert_same(gdal_read(usual), image)
    assert_same(tifffile.imread(usual), image)
    assert_same(gdal_read(convert(usual, compression="none")), image)
    assert usual.stat().st_size < 1.25 * thorough.stat().st_size


@pytest.mark.sanitize
@pytest.mark.parametrize("noise", [6, 300, 20000])
def test_deflate_with_no_level_takes_a_strip_that_ends_in_half_a_pair(path, noise):
    image = np.random.default_rng(6).normal(0, noise, (301, 333)).astype("int16")
    write_image(path, image)
    assert_same(tifffile.imread(convert(path, compression="deflate", tile="strips")), image)


@pytest.mark.parametrize("tile", ["256", "strips"])
@pytest.mark.parametrize(("compression", "bands"), [("jpeg", 1), ("jpeg", 3), ("webp", 3)])
def test_quality(path, compression, bands, tile):
    image = smooth_photo(bands)
    write_image(path, image, rgb=bands == 3)
    poor, good = (convert(path, compression=compression, quality=q, tile=tile) for q in (10, 95))
    errors = [np.abs(gdal_read(output) - image.astype(int)).mean() for output in (poor, good)]
    assert errors[1] < min(2, errors[0])
    assert np.abs(vips_read(good, image) - image.astype(int)).mean() < 2


def test_webp_at_100_is_lossless(path):
    image = random_image((37, 53), bands=3)
    output = convert(write_image(path, image, rgb=True), compression="webp", quality=100)
    assert_same(gdal_read(output), image)


@pytest.mark.parametrize(
    ("source", "expected"), [("NONE", 1), ("LZW", 5), ("ZSTD", 50000), ("JPEG", 8), ("WEBP", 8)]
)
def test_a_map_is_tiled_and_lossless(path, source, expected):
    output = convert(gdal_write(path, smooth_photo(), f"COMPRESS={source}", edit=place))
    assert (tags(output)["Compression"], tags(output)["TileWidth"]) == (expected, 256)
    assert_same(gdal_read(output), gdal_read(path))


@pytest.mark.parametrize("bits", [1, 2, 4, 7, 12, 17, 31])
@pytest.mark.parametrize("tile", ["16", "strips"])
def test_odd_depths_stay(path, bits, tile):
    dtype = np.min_scalar_type(2**bits - 1)
    image = random_image((37, 53), dtype, bands=2) >> (8 * dtype.itemsize - bits)
    output = convert(gdal_write(path, image, f"NBITS={bits}"), tile=tile)
    assert tags(output)["BitsPerSample"] == (bits, bits)
    assert_same(gdal_read(output), image)


def test_g4_has_white_as_zero(path):
    image = random_image(SHAPE) >> 7
    output = convert(gdal_write(path, image, "NBITS=1"), compression="g4")
    found = tags(output)
    assert (found["Compression"], found["PhotometricInterpretation"]) == (4, 0)
    assert "TileWidth" not in found
    assert_same(vips_read(output, image), image * 255)


@pytest.mark.parametrize("tile", ["16", "strips"])
def test_min_is_white_stays(path, tile):
    image = random_image((37, 53), "uint16")
    output = convert(write_image(path, image, photometric="miniswhite", nodata=7), tile=tile)
    assert (tags(output)["PhotometricInterpretation"], tags(output)["GDAL_NODATA"]) == (0, "7")
    assert_same(read_image(output), image)


def test_type_bit_as_g4(path):
    image = random_image(SHAPE, "uint16", invalid=0.5, nodata=0)
    output = convert(write_image(path, image), type="bit", compression="g4")
    assert_same(vips_read(output, image.astype("uint8")) == 255, image != 0)


def test_rescale_drops_the_scale(path):
    image = random_image(SHAPE, "uint16")
    gdal_write(path, image, edit=lambda dataset: dataset.GetRasterBand(1).SetScale(0.5))
    output = convert(path, type="uint8", rescale="yes")
    assert np.abs(gdal_read(output) - image / 257).max() <= 0.501
    assert "GDAL_METADATA" not in tags(output)


@pytest.mark.parametrize("keys", [{}, {"nodata": -7}])
@pytest.mark.exhaustive
def test_invalid_floats_as_integers(path, keys):
    image = random_image(SHAPE, "float32", invalid=0.2) * 100
    output = convert(write_image(path, image), type="int16", **keys)
    assert tags(output).get("GDAL_NODATA") == ("-7" if keys else None)
    assert_same(gdal_read(output, mask=True) == 0, np.isnan(image))


@pytest.mark.parametrize("kind", ["imagej", "ome"])
@pytest.mark.exhaustive
def test_a_stack_that_gains_invalid_samples_needs_nodata(path, kind):
    stack = random_image((3, 37, 53), "float32", invalid=0.2) * 100
    options = {"photometric": "minisblack", "metadata": {"axes": "ZYX"}, kind: True}
    tifffile.imwrite(path, stack, **options)
    output = path.with_name("output.tif")
    assert "nodata" in fails(2, *arguments(path, output, type="uint16"))
    assert not output.exists()
    marked = convert(path, type="uint16", nodata=999)
    assert_same(read_image(marked) == 999, np.isnan(stack))
    assert tags(marked)["GDAL_NODATA"] == "999"
    assert not read_image(convert(path, type="uint16", nodata="none"))[np.isnan(stack)].any()
    tifffile.imwrite(path, np.nan_to_num(stack), **options)
    assert read_image(convert(path, type="uint16")).shape == stack.shape


def test_palette_stays_with_indices(path):
    image, colours = random_image(SHAPE), random_image((3, 256), seed=1).astype("uint16") * 257
    write_image(path, image, photometric="palette", colormap=colours)
    output = convert(path, "--set", "source.palette=index", pyramid="cog")
    assert_same(tags(output)["ColorMap"], colours)
    assert_same(gdal_read(output), image)
    assert_same(gdal_read(output, level=1), image[::2, ::2])


def test_many_bands_are_stored_apart(path):
    image = random_image((19, 21), "float32", bands=300)
    output = convert(write_image(path, image))
    assert tags(output)["PlanarConfiguration"] == 2
    assert_same(read_image(output), image)


@pytest.mark.parametrize(("choice", "big"), [("auto", False), ("no", False), ("yes", True)])
def test_bigtiff(path, choice, big):
    image = random_image(SHAPE, "uint16")
    output = convert(write_image(path, image), bigtiff=choice, compression="deflate")
    with tifffile.TiffFile(output) as tiff:
        assert tiff.is_bigtiff == big
        assert_same(tiff.asarray(), image)
    assert_same(gdal_read(output), image)


@pytest.mark.parametrize("tile", ["32", "strips"])
def test_mask(path, tile):
    image, mask = random_image(SHAPE, bands=3), (random_image(SHAPE, seed=1) > 80) * np.uint8(255)
    output = convert(gdal_write(path, image, mask=mask), tile=tile)
    assert_same(gdal_read(output, mask=True), mask)
    assert_same(gdal_read(output)[mask > 0], image[mask > 0])


def test_pages_of_different_kinds(path):
    pages = [random_image((37, 53)), random_image((20, 31), "float32"), random_image((1, 1))]
    for page in pages:
        write_image(path, page, append=True)
    with tifffile.TiffFile(convert(path)) as tiff:
        for found, page in zip(tiff.pages, pages, strict=True):
            assert_same(found.asarray(), page)


def halve(image, weights=1.0):
    """The weighted mean of each 2 x 2 square, or NaN where the weights are all 0."""

    def add_up(values):
        padded = np.pad(values, [(0, side % 2) for side in values.shape[:2]] + [(0, 0)])
        return padded[::2, ::2] + padded[::2, 1::2] + padded[1::2, ::2] + padded[1::2, 1::2]

    values = np.atleast_3d(image).astype(float)
    weights = np.broadcast_to(np.atleast_3d(weights), values.shape).astype(float)
    with np.errstate(invalid="ignore"):
        return (add_up(np.where(weights > 0, values, 0) * weights) / add_up(weights)).squeeze()


@pytest.mark.sanitize
@pytest.mark.parametrize("pyramid", ["cog", "subifd"])
@pytest.mark.parametrize(
    ("dtype", "bands"), [("uint8", 3), ("uint16", 1), ("int16", 1), ("int32", 2)]
)
def test_pyramid_levels(path, pyramid, dtype, bands):
    image = random_image(SHAPE, dtype, bands=bands)
    output = convert(write_image(path, image), "--tile", "112x80", pyramid=pyramid, tile=64)
    with tifffile.TiffFile(output) as tiff:
        assert len(tiff.pages) == (5 if pyramid == "cog" else 1)
        assert len(tiff.series[0].levels) == 5
    for level in range(5):
        assert_same(gdal_read(output, level), image)
        image = np.rint(halve(image)).astype(dtype)


@pytest.mark.sanitize
@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("compression", ["none", "deflate", "jpeg"])
@pytest.mark.parametrize("bigtiff", ["no", "yes"])
def test_cog_is_valid(path, compression, masked, bigtiff):
    image = random_image((601, 523), bands=3)
    gdal_write(path, image, mask=(image[..., 0] > 80) * np.uint8(255) if masked else None)
    output = convert(path, pyramid="cog", compression=compression, bigtiff=bigtiff)
    assert validate(str(output), full_check=True)[:2] == ([], [])
    assert gdal_open(output).GetMetadataItem("LAYOUT", "IMAGE_STRUCTURE") == "COG"


@pytest.mark.parametrize("masked", [False, True])
def test_a_lerc_cog_has_its_float_bands_one_after_another(path, masked):
    """GDAL's validator asks for this order since version 3.11."""
    image = random_image((601, 523), "float32", bands=3, invalid=0.1)
    mask = (random_image((601, 523)) > 80) * np.uint8(255) if masked else None
    output = convert(gdal_write(path, image, mask=mask), pyramid="cog", compression="lerc")
    assert validate(str(output), full_check=True)[:2] == ([], [])
    with tifffile.TiffFile(output) as tiff:
        for page in tiff.pages:
            assert list(page.dataoffsets) == sorted(page.dataoffsets)
    assert_same(gdal_read(output), image)
    if masked:
        assert_same(gdal_read(output, mask=True), mask)


@pytest.mark.sanitize
@pytest.mark.parametrize("keys", [{}, {"pyramid": "cog"}, {"tile": "strips"}])
@pytest.mark.parametrize("compression", ["jpeg", "webp"])
def test_nodata_under_a_lossy_codec_is_an_exact_mask(path, compression, keys):
    valid = random_image(SHAPE) > 150
    image = (smooth_photo() // 28 * valid[..., None]).astype("uint8")  # dark enough to ring to 0
    write_image(path, image, rgb=True, nodata=0)
    output = convert(path, "--tile", "112x80", compression=compression, **keys)
    assert "GDAL_NODATA" not in tags(output)
    assert_same(gdal_read(output, mask=True) > 0, valid)
    if "pyramid" in keys:
        assert_same(gdal_read(output, level=1, mask=True) > 0, halve(valid) > 0)
        assert validate(str(output), full_check=True)[:2] == ([], [])


@pytest.mark.sanitize
@pytest.mark.parametrize("pyramid", ["none", "cog"])
@pytest.mark.parametrize(("compression", "colours"), [("jpeg", 1), ("jpeg", 3), ("webp", 3)])
def test_alpha_stays_exact_under_a_lossy_codec(path, compression, colours, pyramid):
    alpha = random_image(SHAPE)
    image = np.dstack([smooth_photo(colours), alpha])
    write_image(path, image, rgb=colours == 3, alpha=True)
    output = convert(path, compression=compression, pyramid=pyramid)
    assert_same(gdal_read(output, mask=True), alpha)
    errors = np.atleast_3d(gdal_read(output))[..., :colours] - image[..., :colours].astype(int)
    assert np.abs(errors[alpha > 0]).mean() < 3
    if pyramid == "cog":
        assert np.abs(gdal_read(output, level=1, mask=True) - halve(alpha)).max() <= 0.5


def test_a_nodata_colour_is_a_mask_under_jpeg_and_transparent_in_png(path):
    image, valid = smooth_photo(), random_image(SHAPE) > 80
    image[~valid] = 1, 2, 3
    gdal_write(path, image, edit=lambda dataset: dataset.SetMetadataItem("NODATA_VALUES", "1 2 3"))
    for output in [convert(path, compression="jpeg"), convert(path, ending=".png")]:
        assert_same(gdal_read(output, mask=True) > 0, valid)


def test_a_copy_of_a_reduced_level_keeps_its_nodata_colour(path):
    def edit(dataset):
        dataset.SetMetadataItem("NODATA_VALUES", "1 2 3")

    valid = np.indices((32, 48))[1] >= 20
    image = np.where(valid[..., None], 200, [1, 2, 3]).astype("uint8")
    gdal.Open(str(gdal_write(path, image, edit=edit)), gdal.GA_Update).BuildOverviews(
        "NEAREST", [2]
    )
    for name in ("level.tif", "level.png"):
        halotile("run", "-e", "source level=1", path, "-o", path.with_name(name))
        assert_same(gdal_read(path.with_name(name), mask=True) > 0, valid[::2, ::2])


def test_jpeg_joins_alpha_and_a_mask(path):
    image, valid = random_image(SHAPE, bands=4), random_image(SHAPE, seed=1) > 80
    gdal_write(path, image, "PHOTOMETRIC=RGB", "ALPHA=YES", mask=valid * np.uint8(255))
    output = convert(path, "--tile", "112x80", compression="jpeg")
    assert_same(gdal_read(output, mask=True), image[..., 3] * valid)


def test_jpeg_refuses_premultiplied_alpha(path):
    write_image(path, random_image(bands=4), rgb=True, extrasamples=["assocalpha"])
    assert "alpha" in fails(2, *arguments(path, path.with_name("o.tif"), compression="jpeg"))


@pytest.mark.parametrize("shape", [(1, 1_500_000), (1_500_000, 1)])
@pytest.mark.parametrize(("keys", "growth"), [({}, 1.01), ({"compression": "deflate"}, 1.3)])
def test_a_thin_image_is_not_padded(path, shape, keys, growth):
    image = random_image(shape)
    output = convert(gdal_write(path, image, edit=place), **keys)
    assert output.stat().st_size < growth * image.nbytes
    assert_same(read_image(output).reshape(shape), image)


def test_the_tiles_of_a_thin_pyramid_are_thin(path):
    image = random_image((3, 5000))
    output = convert(write_image(path, image), pyramid="cog")
    assert (tags(output)["TileWidth"], tags(output)["TileLength"]) == (256, 16)
    assert validate(str(output), full_check=True)[:2] == ([], [])
    assert_same(gdal_read(output, level=1), np.rint(halve(image)).astype("uint8"))


def test_overviews_of_a_thematic_band_hold_only_its_classes(path):
    def edit(dataset):
        dataset.GetRasterBand(1).SetMetadataItem("LAYER_TYPE", "thematic")

    image = random_image(SHAPE) // 64 * 50
    output = convert(gdal_write(path, image, edit=edit), pyramid="cog")
    assert_same(gdal_read(output, level=1), image[::2, ::2])


def test_pyramid_kernel_nearest(path):
    image = random_image(SHAPE, "float32", bands=2)
    output = convert(write_image(path, image), pyramid="cog", pyramid_kernel="nearest")
    assert_same(gdal_read(output, level=2), image[::4, ::4])


@pytest.mark.parametrize("nodata", [None, -9999])
def test_pyramid_leaves_out_invalid_samples(path, nodata):
    image = random_image(SHAPE, "float32", invalid=0.5, nodata=nodata)
    output = convert(write_image(path, image, nodata=nodata), pyramid="cog")
    expected = np.nan_to_num(halve(image, image >= 0), nan=nodata or np.nan)
    np.testing.assert_allclose(gdal_read(output, level=1), expected, rtol=1e-6)


def test_pyramid_mean_steps_off_nodata(path):
    image = np.tile(np.int16([-1, 1]), (20, 20))
    output = convert(write_image(path, image, nodata=0), pyramid="cog", tile=32)
    assert (np.abs(gdal_read(output, level=1)) == 1).all()


@pytest.mark.parametrize("pyramid", ["cog", "subifd"])
def test_pyramid_follows_mask(path, pyramid):
    image, valid = random_image(SHAPE, "uint16"), random_image(SHAPE, seed=1) > 150
    output = convert(gdal_write(path, image, mask=valid * np.uint8(255)), pyramid=pyramid)
    expected = halve(image, valid)
    kept = ~np.isnan(expected)
    assert_same(gdal_read(output, level=1, mask=True) > 0, kept)
    np.testing.assert_array_equal(gdal_read(output, level=1)[kept], np.rint(expected[kept]))


def test_pyramid_weighs_by_alpha(path):
    image = random_image(SHAPE, bands=4)
    level = gdal_read(convert(write_image(path, image, rgb=True, alpha=True), pyramid="cog"), 1)
    expected = np.dstack([halve(image[..., :3], image[..., 3]), halve(image[..., 3])])
    assert np.nanmax(np.abs(level - expected)) <= 0.5 + 1e-9


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({"compression": "jpeg"}, "type = uint8"),
        ({"compression": "webp"}, "3 bands"),
        ({"compression": "g4"}, "type = bit"),
        ({"compression": "zstd", "predictor": 3}, "predictor = 2"),
        ({"predictor": 2}, "set compression"),
        ({"level": 9}, "set compression"),
        ({"pyramid": "subifd", "tile": "strips"}, "tile"),
        ({"pyramid": "cog"}, "pyramid = subifd"),
    ],
)
def test_keys_that_do_not_fit_are_refused(path, keys, advice):
    for _ in range(2):
        write_image(path, random_image(dtype="uint16"), append=True)
    output = path.with_name("output.tif")
    assert advice in fails(2, *arguments(path, output, **keys))
    assert not output.exists()


def test_an_old_file_is_replaced_only_when_asked(path):
    image, output = random_image(), path.with_name("output.tif")
    command = arguments(write_image(path, image), output)
    output.write_text("old")
    assert "--overwrite" in fails(1, *command)
    assert output.read_text() == "old"
    halotile(*command, "--overwrite", "--sync")
    assert_same(read_image(output), image)
    assert sorted(os.listdir(path.parent)) == ["empty.ini", "output.tif", "source.tif"]


def test_a_missing_folder_is_named(path):
    output = path.parent / "nowhere" / "output.tif"
    assert "nowhere" in fails(1, *arguments(write_image(path, random_image()), output))


@pytest.mark.parametrize("keys", [{}, {"compression": "zstd"}, {"pyramid": "cog"}])
def test_a_failed_write_leaves_the_old_file(path, keys):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    output = path.with_name("output.tif")
    output.write_text("old")
    command = arguments(write_image(path, random_image(SHAPE)), output, "--overwrite", **keys)
    assert "output.tif" in fails(1, *command, preexec_fn=limit_file_size, restore_signals=False)
    assert output.read_text() == "old"
    assert sorted(os.listdir(path.parent)) == ["empty.ini", "output.tif", "source.tif"]


def test_only_the_output_that_does_not_fit_is_widened(path):
    image = random_image((37, 53), "uint16") >> 4
    pipeline, output = path.with_name("two.ini"), path.with_name("two.tif")
    pipeline.write_text(
        "[gamma]\ngamma = 1\n[unsharp]\nsigma = 1\ninput = source\n"
        "[output]\ninput = gamma\n[output sharp]\ninput = unsharp\n"
    )
    halotile("run", pipeline, gdal_write(path, image, "NBITS=12"), "-o", output)
    assert tags(output)["BitsPerSample"] == 12
    assert_same(gdal_read(output), image)
    sharp = output.with_suffix(".sharp.tif")
    assert tags(sharp)["BitsPerSample"] == 16
    assert gdal_read(sharp).max() > 4095


@pytest.mark.parametrize("memory", [[], ["--memory", "8M"], ["--memory", "128M"]])
def test_small_pages_go_side_by_side(path, memory):
    pages = [random_image((31 + i % 3, 45 + i), "uint16", seed=i) for i in range(23)]
    with tifffile.TiffWriter(path) as file:
        for page in pages:
            file.write(page, metadata=None)
    output = path.with_name("pages.tif")
    steps = "-e", "output compression=deflate"
    halotile("run", *steps, path, "-o", output, "--threads", 4, *memory)
    with tifffile.TiffFile(output) as file:
        for page, expected in zip(file.pages, pages, strict=True):
            assert_same(page.asarray(), expected)


@pytest.mark.parametrize("bands", [1, 3])
def test_lerc_holds_nothing_of_the_heap(tmp_path, bands):
    """Skewed bytes get LERC's Huffman coding, whose last word liblerc leaves unset."""
    image = np.random.default_rng(0).geometric(0.3, (300, 301, bands)).astype("uint8").squeeze()
    source = write_image(tmp_path / "in.tif", image)
    outputs = [tmp_path / "77.tif", tmp_path / "154.tif"]
    for output in outputs:
        words = arguments(source, output, "--threads", "1", compression="lerc")
        halotile(*words, env={"MALLOC_PERTURB_": output.stem})
    assert outputs[0].read_bytes() == outputs[1].read_bytes()
    assert_same(gdal_read(outputs[0]), image)


@pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="there is no tmpfs")
@pytest.mark.parametrize("tile", ["256", "strips"])
def test_a_large_file_in_memory(tmp_path, tile):
    """It is given huge pages while several threads write to it."""
    image = random_image((2301, 2503), "float32")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        keys = f"output compression=none tile={tile}"
        source, output = write_image(tmp_path / "in.tif", image), f"{folder}/out.tif"
        halotile("run", "-q", "-e", keys, source, "-o", output, "--threads", 4)
        assert_same(read_image(output), image)
        assert os.path.getsize(output) < 1.05 * image.nbytes
