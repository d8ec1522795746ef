"""ImageJ's calibration functions, and the LUTs of ImageJ and Bio-Formats."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from support import apply, apply_each, assert_close, assert_same, fails, halotile, random_image
from support.fiji import in_imagej
from support.outputs import arguments, convert, gdal_open, tags
from support.raw_tiff import gray_page, write_raw
from support.reading import copy, info, refusal

BYTES = np.arange(256, dtype="uint8").reshape(16, 16)
WORDS = random_image((16, 16), "uint16")
RAMP = np.arange(256, dtype="u2") * 257
SIGNED = "cf=0\nc0=-32768.0\nc1=1.0\nvunit=Gray Value\n"
QUADRATIC = "cf=1\nc0=2.0\nc1=-0.5\nc2=0.01\nvunit=OD\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "input.tif"


def write_imagej(path, image, lines="", **tags):
    return write_raw(path, gray_page(image, ImageDescription=f"ImageJ=1.54f\n{lines}", **tags))


def facts(path):
    with tifffile.TiffFile(path) as tiff:
        return tiff.imagej_metadata


@pytest.mark.parametrize(
    ("dtype", "lines", "packing"),
    [
        ("uint16", SIGNED, ([1], [-32768])),
        ("int16", SIGNED, (None, None)),
        ("int16", "cf=0\nc0=-33792\nc1=1\nvunit=HU\n", ([1], [-1024])),
        ("uint8", "cf=0\nc0=3\nc1=0.5\nvunit=K\n", ([0.5], [3])),
        ("float32", "cf=0\nc0=3\nc1=0.5\nvunit=K\n", (None, None)),
    ],
)
def test_a_straight_line_is_a_scale_and_an_offset(path, dtype, lines, packing):
    for each in (write_imagej(path, BYTES.astype(dtype), lines), copy(path)):
        [image] = info(each)["images"]
        assert (image.get("scale"), image.get("offset")) == packing


@pytest.mark.filters
@pytest.mark.parametrize(
    ("image", "lines", "values"),
    [(WORDS, SIGNED, WORDS - 32768.0), (BYTES, QUADRATIC, np.polyval([0.01, -0.5, 2], BYTES))],
    ids=["signed", "quadratic"],
)
def test_steps_see_calibrated_values(path, storage, image, lines, values):
    steps = {"sum": "expr expr=a+1", "largest": "dilate radius=1"}
    results = apply_each(steps, write_imagej(path, image, lines), storage=storage)
    assert_close(results["sum"], values + 1)
    assert_same(results["largest"], ndimage.maximum_filter(image, 3))


def test_a_calibration_lasts_as_long_as_the_stored_samples(path):
    write_imagej(path, BYTES, QUADRATIC)
    assert facts(path).items() <= facts(copy(path)).items()
    physical = convert(path, type="float32")
    assert_close(tifffile.imread(physical), np.polyval([0.01, -0.5, 2], BYTES))
    assert ("cf" in facts(physical), facts(physical)["vunit"]) == (False, "OD")


@pytest.mark.parametrize(
    ("lines", "values"),
    [(SIGNED, BYTES - 32768.0), (QUADRATIC, np.polyval([0.01, -0.5, 2], BYTES))],
    ids=["signed", "quadratic"],
)
def test_gdal_sees_the_calibrated_values_of_a_cog(path, lines, values):
    dataset = gdal_open(convert(write_imagej(path, BYTES.astype("u2"), lines), pyramid="cog"))
    band = dataset.GetRasterBand(1)
    assert_close(band.ReadAsArray() * (band.GetScale() or 1.0) + (band.GetOffset() or 0), values)


@pytest.mark.filters
def test_channels_with_different_calibrations_are_stored_as_values(path):
    other = write_imagej(path.with_name("other.tif"), WORDS, "cf=0\nc0=3\nc1=2\nvunit=K\n")
    files = {"source": write_imagej(path, WORDS, SIGNED), "other": other}
    result = apply("stack input=source,other", files)
    assert_close(result, np.stack([WORDS - 32768.0, 2.0 * WORDS + 3]))


def test_a_curve_on_signed_samples_is_refused(path):
    assert "signed" in refusal(write_imagej(path, BYTES.astype("int16"), QUADRATIC), 2)


def test_a_scale_from_the_pipeline_is_stated_for_imagej(path):
    stated = facts(copy(write_imagej(path, WORDS, SIGNED), scale=0.25, offset=-3))
    assert [stated[key] for key in ("cf", "c0", "c1")] == [0, -3, 0.25]


@pytest.mark.exhaustive
def test_every_function_gives_imagejs_values(tmp_path):
    coefficients = {4: (2, 0.01), 7: (1, 2, 90, 7), 8: (9, 2, 1.5, 40), 10: (5, 2, 30, 240)}
    coefficients.update({9: (1, 2, -3), 11: (3, 0.02, 1), 12: (1, 9, 99, 30), 13: (3, 0.02, 1)})
    sources = []
    for function in [*range(14), 21]:
        numbers = coefficients.get(function, (-2, 0.5, 1e-2, 1e-4, 1e-6))
        lines = "".join(f"c{index}={number}\n" for index, number in enumerate(numbers))
        lines += f"cf={function}\nvunit=OD\nzeroclip={'true' if function < 2 else 'false'}\n"
        sources.append(write_imagej(tmp_path / f"{function}.tif", BYTES, lines))
    density = "cf=21\nvunit=OD\n"
    sources.append(write_imagej(tmp_path / "w.tif", BYTES, density, PhotometricInterpretation=0))
    sources.append(write_imagej(tmp_path / "u.tif", WORDS, SIGNED))
    sources.append(write_imagej(tmp_path / "i.tif", WORDS.view("i2"), "cf=0\nc0=4\nc1=2\nvunit=K"))
    outputs = [[convert(each), convert(each, type="float32")] for each in sources]
    seen = in_imagej(*sources, *sum(outputs, []))
    for index, expected in enumerate(seen[: len(sources)]):
        for result in seen[len(sources) + 2 * index :][:2]:
            assert_close(result.pixels, expected.pixels)
            assert result.facts["value_unit"] == expected.facts["value_unit"]


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_an_inverted_lut_leaves_the_samples_as_they_are(path, dtype):
    image = BYTES.astype(dtype)
    write_imagej(path, image, PhotometricInterpretation=0)
    for output in (copy(path), convert(path, type="float32")):
        assert_close(tifffile.imread(output), image, 0)
        assert tags(output)["PhotometricInterpretation"] == 0


@pytest.mark.filters
def test_steps_see_the_samples_under_an_inverted_lut(path):
    write_imagej(path, WORDS, PhotometricInterpretation=0)
    assert_same(apply("dilate radius=1", path), ndimage.maximum_filter(WORDS, 3))


def write_bioformats(path, planes, luts, ome):
    """Each page is tagged as a palette, and has the LUT of its channel."""
    sizes = f'SizeX="16" SizeY="16" SizeZ="{len(planes) // len(luts)}" SizeC="{len(luts)}"'
    pixels = f'<Pixels DimensionOrder="XYCZT" Type="{planes.dtype}" {sizes} SizeT="1">'
    text = f"ImageJ=\nhyperstack=true\nimages={len(planes)}\nchannels={len(luts)}\n"
    text += f"slices={len(planes) // len(luts)}\nframes=1"
    pages = [
        gray_page(plane, PhotometricInterpretation=3, ColorMap=luts[index % len(luts)])
        for index, plane in enumerate(planes)
    ]
    xml = f"<OME><Image>{pixels}<TiffData/></Pixels></Image></OME>"
    pages[0].tags["ImageDescription"] = xml if ome else text
    return write_raw(path, *pages)


GREEN, MAGENTA = np.outer([0, 1, 0], RAMP).astype("u2"), np.outer([1, 0, 1], RAMP).astype("u2")


@pytest.mark.parametrize("ome", [False, True])
@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize(("dtype", "repeats"), [("uint8", 1), ("uint16", 1), ("uint16", 256)])
def test_bio_formats_luts_colour_intensities(path, ome, channels, dtype, repeats):
    planes = random_image((4, 16, 16), dtype)
    luts = [np.repeat(lut, repeats, 1) for lut in (GREEN, MAGENTA)[:channels]]
    with tifffile.TiffFile(copy(write_bioformats(path, planes, luts, ome))) as tiff:
        for index, page in enumerate(tiff.pages):
            assert_same(page.asarray(), planes[index])
            assert page.photometric == tifffile.PHOTOMETRIC.PALETTE
            assert_same(page.colormap, luts[index % channels])


@pytest.mark.exhaustive
def test_imagej_shows_the_luts(tmp_path):
    planes = random_image((4, 16, 16), "uint16")
    both = write_bioformats(tmp_path / "both.tif", planes, [GREEN, MAGENTA], ome=False)
    white = write_imagej(tmp_path / "white.tif", WORDS, PhotometricInterpretation=0)
    seen = in_imagej(
        *(convert(each, type=to) for each in (both, white) for to in ("auto", "float32"))
    )
    assert [each.facts["lut_tops"] for each in seen[:2]] == ["00ff00 ff00ff"] * 2
    for each in seen[2:]:
        assert each.facts["inverted"] == "true"
        assert_close(each.pixels[0, 0, 0], WORDS, 0)


def test_signed_samples_do_not_pass_for_unsigned_in_ome(path):
    write_imagej(path, WORDS, SIGNED)
    output = path.with_name("out.ome.tif")
    assert "unscale = yes" in fails(2, *arguments(path, output))
    halotile(*arguments(path, output, "--set", "source.unscale=yes"))
    assert_same(tifffile.imread(output), np.float32(WORDS) - 32768)


def test_a_micrograph_of_floats_is_rotated_onto_black(path):
    planes = random_image((2, 19, 23), "float32")
    tifffile.imwrite(path, planes, imagej=True, metadata={"axes": "ZYX"})
    assert (tifffile.imread(convert(path, steps=["rotate degrees=30"]))[:, 0, 0] == 0).all()
