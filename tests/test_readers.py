"""Outputs as the programs of microscopists and pathologists open them."""

import xml.etree.ElementTree as ET

import numpy as np
import openslide
import pytest
import tifffile
from osgeo import gdal

from support import assert_same, fails, halotile, halotile_json, random_image, write_image
from support.fiji import in_bioformats, in_fiji, in_imagej
from support.outputs import arguments, convert, gdal_write, tags

SHAPE = (40, 50)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "source.tif"


def planes(image):
    return np.moveaxis(np.atleast_3d(image), -1, 0)


# ---- Fiji ----


@pytest.mark.parametrize(
    ("dtype", "bands", "source", "expected"),
    [
        ("uint16", 1, {"tile": (16, 16)}, ("strips", 1, 1)),
        ("uint8", 3, {"compression": "zlib", "predictor": 2}, ("strips", 8, 1)),
        ("int8", 1, {"compression": "zlib", "predictor": 2}, ("tiles", 8, 2)),
        ("uint8", 4, {}, ("tiles", 1, 1)),
        ("float32", 1, {"compression": "lzma"}, ("strips", 8, 1)),
        ("float32", 2, {"compression": "lzma"}, ("tiles", 8, 1)),
    ],
)
def test_the_layout_of_a_file_with_no_georeferencing(path, dtype, bands, source, expected):
    """The exhaustive test below shows that these are the layouts that Fiji reads."""
    found = tags(convert(write_image(path, random_image(SHAPE, dtype, bands=bands), **source)))
    layout = "tiles" if "TileWidth" in found else "strips"
    assert (layout, found["Compression"], found.get("Predictor", 1)) == expected


@pytest.mark.parametrize(
    ("size", "source", "layout"),
    [
        ((5000, 5000), [], "strips"),
        ((5000, 5000), ["TILED=YES"], "tiles"),
        ((9000, 9000), [], "tiles"),
        ((70000, 99), [], "tiles"),
    ],
)
def test_a_large_image_has_strips_only_if_they_cost_nothing(path, size, source, layout):

    gdal.GetDriverByName("GTiff").Create(str(path), *size, options=["SPARSE_OK=YES", *source])
    assert halotile_json("plan", "-e", "output", path)["outputs"][0]["layout"] == layout


@pytest.mark.exhaustive
def test_fiji_shows_every_default_output(tmp_path):
    kinds = [(dtype, 1) for dtype in ["int8", "int16", "uint32", "int32", "float16", "float64"]]
    kinds += [(dtype, bands) for dtype in ["uint8", "uint16", "float32"] for bands in range(1, 6)]
    images = {}
    for dtype, bands in [*kinds, ("int16", 3)]:
        name = f"{dtype}-{bands}.tif"
        images[name] = planes(image := random_image(SHAPE, dtype, bands=bands))
        write_image(tmp_path / name, image, rgb=bands == 3)
    for bits in (1, 4, 12):
        image = (random_image(SHAPE, "uint16") >> (16 - bits)).astype(np.min_scalar_type(2**bits))
        images[f"bits-{bits}.tif"] = image
        gdal_write(tmp_path / f"bits-{bits}.tif", image, f"NBITS={bits}")
    images["pages.tif"] = random_image((4, 700, 600), "uint16")
    tifffile.imwrite(tmp_path / "pages.tif", images["pages.tif"], photometric="minisblack")
    sources, outputs = [tmp_path / name for name in images], []
    for compression in ["none", "deflate", "lzw", "packbits"]:
        folder, default = tmp_path / compression, tmp_path / f"from-{compression}"
        halotile("run", "-e", f"output compression={compression}", *sources, "-o", folder, "-q")
        halotile("run", "-e", "output", folder, "-o", default, "-q")
        outputs += [default / name for name in images]
        outputs += [folder / name for name in images if "bits" not in name]
    for output, seen in zip(outputs, in_fiji(*outputs), strict=True):
        assert seen.pixels is not None, (output, seen.facts)
        found = seen.pixels > 0 if output.stem == "bits-1" else seen.pixels
        expected = images[output.name].ravel().astype(float)
        np.testing.assert_allclose(found.ravel(), expected, rtol=1e-7, err_msg=str(output))
    common = [output for output in outputs if output.stem in ["uint8-3", "float32-1", "pages"]]
    assert all(seen.pixels is not None for seen in in_imagej(*common))


@pytest.mark.exhaustive
def test_fiji_hands_to_bio_formats_what_imagej_would_misread(path):
    stack = random_image((3, *SHAPE)) >> 1
    tifffile.imwrite(path, stack, imagej=True, metadata={"axes": "ZYX"})
    outputs = [convert(path, type="int8"), convert(path, compression="deflate", predictor=2)]
    write_pages(path.with_name("pages.tif"))
    *stacks, pages = in_fiji(*outputs, convert(path.with_name("pages.tif")))
    for seen in stacks:
        np.testing.assert_array_equal(seen.pixels[0, :, 0], stack)
    assert pages.facts["series"] == "2"


# ---- OME ----


def write_bands(path):
    def edit(dataset):
        dataset.SetGeoTransform((5e5, 30, 0, 4e6, 0, -20))
        dataset.SetProjection("EPSG:32633")
        for number, name in enumerate(["red & <near>", "green"], 1):
            dataset.GetRasterBand(number).SetDescription(name)

    image = random_image(SHAPE, "float32", bands=2)
    gdal_write(path, image, "COMPRESS=LERC", edit=edit)
    return planes(image)[None, None], {"PhysicalSizeX": 30e6, "PhysicalSizeY": 20e6}


def write_photo(path):
    image = random_image(SHAPE, bands=3)
    write_image(path, image, rgb=True, resolution=(254, 127), description="A \x01 view")
    return planes(image)[None, None], {"PhysicalSizeX": 100, "PhysicalSizeY": 200}


def write_hyperstack(path):
    stack = random_image((2, 4, 3, *SHAPE), "uint16")
    facts = {"axes": "TZCYX", "spacing": 2.5, "finterval": 0.25, "unit": "um"}
    tifffile.imwrite(path, stack, imagej=True, resolution=(4, 5), metadata=facts)
    sizes = {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.2, "PhysicalSizeZ": 2.5}
    return stack, {**sizes, "TimeIncrement": 0.25}


def write_array(path):
    stack = random_image((2, 4, *SHAPE), "int16")
    tifffile.imwrite(path, stack, photometric="minisblack", metadata={"axes": "CZYX"})
    return np.swapaxes(stack, 0, 1)[None], {}


def write_pages(path):
    for shape in (SHAPE, (9, 11)):
        write_image(path, random_image(shape), append=True)
    return random_image(SHAPE)[None, None, None], {}


def write_fax(path):
    image = random_image(SHAPE) >> 7
    gdal_write(path, image, "NBITS=1", "COMPRESS=CCITTFAX4")
    return image[None, None, None].astype(bool), {}


SOURCES = [write_bands, write_photo, write_hyperstack, write_array, write_pages, write_fax]


@pytest.mark.sanitize
@pytest.mark.parametrize("write", SOURCES)
def test_the_name_makes_ome_of_any_source(path, write):
    expected, sizes = write(path)
    with tifffile.TiffFile(convert(path, ending=".ome.tif")) as tiff:
        series = tiff.series[0]
        assert (series.kind, len(tiff.series)) == ("ome", 2 if write is write_pages else 1)
        axes, found = series.get_axes(False), series.asarray().reshape(series.get_shape(False))
        pixels = ET.fromstring(tiff.ome_metadata).find("{*}Image/{*}Pixels")
    found = found.transpose([axes.index(axis) for axis in "TZCSYX"])
    assert_same(found.reshape(expected.shape), expected)
    assert {name: float(pixels.get(name)) for name in sizes} == pytest.approx(sizes)


def test_band_names_become_channel_names(path):
    write_bands(path)
    output = convert(path, steps=["bands select=2,1"], ending=".ome.tif")
    channels = ET.fromstring(tags(output)["ImageDescription"]).findall(".//{*}Channel")
    assert [channel.get("Name") for channel in channels] == ["green", "red & <near>"]


def test_the_luts_of_a_composite_become_channel_colours(path):
    luts = [np.outer(top, np.arange(256)).astype("uint8") for top in ([1, 0, 1], [0, 1, 0])]
    metadata = {"axes": "CYX", "mode": "composite", "LUTs": luts}
    tifffile.imwrite(path, random_image((2, 9, 11), "uint16"), imagej=True, metadata=metadata)
    output = path.with_name("out.ome.tif")
    halotile(*arguments(path, output))
    channels = ET.fromstring(tags(output)["ImageDescription"]).findall(".//{*}Channel")
    colours = [int(channel.get("Color")).to_bytes(4, "big", signed=True) for channel in channels]
    assert colours == [b"\xff\x00\xff\xff", b"\x00\xff\x00\xff"]


def test_ome_by_name_refuses_a_type_that_it_lacks(path):
    write_image(path, random_image(dtype="int64"))
    assert "int64" in fails(2, *arguments(path, path.with_name("out.ome.tif")))


@pytest.mark.exhaustive
def test_bio_formats_finds_each_ome_valid(tmp_path):
    outputs, stacks = [], []
    for write in SOURCES:
        source = tmp_path / f"{write.__name__}.tif"
        stacks += 2 * [write(source)[0]]
        for metadata in ("all", "essential"):
            outputs.append(convert(source, ending=".ome.tif", metadata=metadata))
    for stack, seen in zip(stacks, in_bioformats(*outputs), strict=True):
        assert (seen.facts.get("format"), seen.facts.get("valid")) == ("OME-TIFF", "true")
        np.testing.assert_array_equal(seen.pixels, stack)


# ---- Slides ----


def write_slide(path):
    description = "Aperio Image Library v1\r\n700x600 (256x256) RAW|AppMag = 20|MPP = 0.5"
    image = random_image((600, 700), bands=3)
    write_image(path, image, rgb=True, description=description, tile=(256, 256))
    return image


SIZES = [(700, 600), (350, 300), (175, 150)]


@pytest.mark.parametrize("pyramid", ["subifd", "cog"])
def test_a_slide_opens_with_all_its_levels(path, pyramid):
    image = write_slide(path)
    output = convert(path, pyramid=pyramid, pyramid_kernel="nearest", ending=".svs")
    with openslide.OpenSlide(str(output)) as slide:
        assert list(slide.level_dimensions) == SIZES
        assert_same(np.asarray(slide.read_region((0, 0), 1, SIZES[1]))[..., :3], image[::2, ::2])
    with tifffile.TiffFile(output) as tiff:
        [series] = tiff.series
        assert [level.shape[1::-1] for level in series.levels] == SIZES
        assert tiff.pages[0].get_resolution() == pytest.approx((20000, 20000))  # in a centimetre
    again = convert(output, "--set", "source.level=1")
    assert_same(tifffile.imread(again), image[::2, ::2])


def test_a_slide_stays_aperio_only_in_8_bit_rgb(path):
    image = write_slide(path)
    with openslide.OpenSlide(str(convert(path))) as slide:
        assert slide.properties["openslide.mpp-x"] == "0.5"
    floats = convert(path, type="float32")
    assert openslide.OpenSlide.detect_format(str(floats)) != "aperio"
    with tifffile.TiffFile(floats) as tiff:
        assert 'PhysicalSizeX="0.5"' in tiff.ome_metadata
        assert_same(tiff.asarray(), image.astype("float32"))


@pytest.mark.exhaustive
@pytest.mark.corpus
def test_the_stains_of_a_real_slide_open_everywhere(corpus, tmp_path):
    source = corpus / "libvips-cmu-1-small-region.svs"
    halotile("run", "stains", source, "-o", tmp_path / "slide.tif")
    outputs = sorted(tmp_path.glob("slide*.tif"))
    assert len(outputs) == 3
    for output in outputs:
        with openslide.OpenSlide(str(output)) as slide, tifffile.TiffFile(output) as tiff:
            assert slide.level_count == len(tiff.series[0].levels) == 5
            slide.read_region((0, 0), 4, (9, 9))
    outputs.append(tmp_path / "floats.tif")
    halotile("run", "-e", "output type=float32 pyramid=subifd", source, "-o", outputs[-1])
    for seen in in_bioformats(*outputs):
        assert [seen.facts.get(key) for key in ("series", "levels", "valid")] == ["1", "5", "true"]
        assert 'PhysicalSizeX="0.499"' in seen.facts["xml"]
