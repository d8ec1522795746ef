"""The keys names, unit, scale, offset and palette of [output], as other programs read them."""

from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from osgeo import gdal
from PIL import Image

from support import assert_same, fails, halotile, random_image, read_image, write_image
from support.command import plan_refusal
from support.fiji import in_bioformats, in_imagej
from support.outputs import arguments, convert, gdal_open, gdal_read, gdal_write, tags

AWKWARD = ["<b>&amp; \"x\" 'y'", "β-Tubulin, 細胞 🔬", "a;b #1 \\n"]
TYPED = ", ".join('"' + name.replace('"', '""') + '"' for name in AWKWARD)


def each_band(path, getter):
    dataset = gdal_open(path)
    return [getter(dataset.GetRasterBand(i + 1)) for i in range(dataset.RasterCount)]


def names(path):
    return each_band(path, gdal.Band.GetDescription)


def units(path):
    return each_band(path, gdal.Band.GetUnitType)


def packing(path):
    return each_band(path, lambda band: (band.GetScale() or 1, band.GetOffset() or 0))


def channels(path):
    tree = ElementTree.fromstring(tags(path)["ImageDescription"])
    return [(each.get("Name"), each.get("Color")) for each in tree.findall(".//{*}Channel")]


def imagej(path):
    with tifffile.TiffFile(path) as tiff:
        return tiff.imagej_metadata


def scene(path, image, *labels, nodata=None):
    """A GeoTIFF with a (name, unit, scale, offset) for each band."""

    def edit(dataset):
        dataset.SetGeoTransform((500000, 30, 0, 4100000, 0, -30))
        for number, (name, unit, scale, offset) in enumerate(labels, 1):
            band = dataset.GetRasterBand(number)
            band.SetDescription(name)
            band.SetUnitType(unit)
            band.SetScale(scale)
            band.SetOffset(offset)
        if nodata is not None:
            dataset.GetRasterBand(1).SetNoDataValue(nodata)

    return gdal_write(path, image, edit=edit)


def hyperstack(folder, dtype="uint16", **metadata):
    path = folder / "hyperstack.tif"
    image = random_image((2, 3, 21, 34), dtype)
    tifffile.imwrite(path, image, imagej=True, metadata={"axes": "ZCYX", **metadata})
    return path


# ---- Names and units


def test_names_stay_text_in_every_convention(tmp_path):
    source = write_image(tmp_path / "in.tif", random_image(bands=3))
    plain = convert(source, names=TYPED, unit="W/m²/<sr>")
    assert names(plain) == AWKWARD
    assert units(plain) == ["W/m²/<sr>"] * 3
    ome = convert(plain, ending=".ome.tif")
    assert [name for name, _ in channels(ome)] == AWKWARD
    assert names(convert(ome, pyramid="cog")) == AWKWARD
    assert imagej(convert(hyperstack(tmp_path), names=TYPED))["Labels"] == AWKWARD * 2


def test_keys_override_only_what_they_give(tmp_path):
    labels = [("red", "m", 1, 0), ("nir", "ft", 1, 0)]
    source = scene(tmp_path / "in.tif", random_image(bands=2), *labels)
    output = convert(source, names='"", NIR', unit='km, ""', metadata="essential")
    assert (names(output), units(output)) == (["red", "NIR"], ["km", "ft"])
    assert tags(output)["GDAL_METADATA"].count("<Item") == 4


def test_labels_last_while_they_are_true(tmp_path):
    source = scene(tmp_path / "in.tif", random_image(dtype="uint16"), ("height", "m", 1, 0))
    for options, expected in [
        ({"steps": ["linear gain=2"]}, ("height", "")),
        ({"type": "uint8", "rescale": "yes"}, ("height", "")),
        ({"steps": ["threshold value=9"]}, ("", "")),
        ({"steps": ["threshold value=9"], "names": "high"}, ("high", "")),
    ]:
        output = convert(source, **options)
        assert (*names(output), *units(output)) == expected


def test_stacked_bands_keep_their_own_files_labels(tmp_path):
    image = random_image(dtype="uint16", bands=2)
    first = scene(tmp_path / "a.tif", image, ("a1", "K", 0.5, 1), ("a2", "m", 2, 0))
    scene(tmp_path / "b.tif", image, ("b1", "", 1, 0), ("b2", "%", 0.01, -3))
    pipeline = tmp_path / "p.ini"
    pipeline.write_text("[b]\nfile=b.tif\n[stack]\ninput=source,b\n[bands]\nselect=4 2 3\n")
    output = tmp_path / "out.tif"
    halotile("run", pipeline, first, "-o", output)
    assert (names(output), units(output)) == (["b2", "a2", "b1"], ["%", "m", ""])
    assert packing(output) == [(0.01, -3), (2, 0), (1, 0)]
    assert_same(gdal_read(output), image[..., [1, 1, 0]])


def test_new_names_replace_imagejs_labels_channel_by_channel(tmp_path):
    source = hyperstack(tmp_path, Labels=list("abcdef"))
    assert imagej(convert(source, names='"", GFP, ""'))["Labels"] == [
        "a",
        "GFP",
        "c",
        "d",
        "GFP",
        "f",
    ]


# ---- Packing


def test_packing_rounds_and_keeps_nodata_clear(tmp_path):
    values = random_image(dtype="float32", bands=2, invalid=0.1) * [60, 1] + [240, 0]
    values = values.astype("float32")
    values[0, 0] = 273.15, 0
    source = scene(tmp_path / "in.tif", values, nodata=np.nan)
    keys = {"type": "int16", "scale": "0.01 0.0001", "offset": "273.15 0", "nodata": 0}
    output = convert(source, **keys)
    assert packing(output) == [(0.01, 273.15), (0.0001, 0)]
    stored, exact = gdal_read(output), (values - [273.15, 0]) / [0.01, 0.0001]
    assert_same(stored == 0, np.isnan(values))
    clear = np.abs(exact) > 0.6
    assert np.abs(stored - exact)[clear].max() < 0.505
    assert set(np.abs(stored[np.abs(exact) < 0.4])) == {1}
    assert_same(gdal_read(convert(source, "--tile", "16x16", **keys)), stored)
    again = gdal_read(convert(output, "--set", "source.unscale=yes"))
    np.testing.assert_allclose(
        again, np.where(stored, stored * [0.01, 0.0001] + [273.15, 0], np.nan), 1e-6
    )


def test_packed_values_are_packed_anew(tmp_path):
    counts = random_image(dtype="uint16", invalid=0.1, nodata=0) // 2 * 2
    source = scene(tmp_path / "in.tif", counts, ("t", "K", 0.25, 100), nodata=0)
    output = convert(source, scale=0.5, offset=99)
    assert (packing(output), names(output), units(output)) == ([(0.5, 99)], ["t"], ["K"])
    assert_same(gdal_read(output), np.where(counts, counts // 2 + 2, 0).astype("uint16"))
    assert each_band(output, gdal.Band.GetNoDataValue) == [0]
    physical = convert(source, scale=1, type="float32")
    assert packing(physical) == [(1, 0)]
    assert_same(gdal_read(physical), np.where(counts, counts / 4 + 100, np.nan).astype("float32"))


def test_gdal_reads_the_packing_whatever_the_source_was(tmp_path):
    image = random_image(dtype="uint16") // 4
    inverted = write_image(tmp_path / "a.tif", ~image, photometric="miniswhite")
    assert_same(gdal_read(convert(inverted, scale=0.5)), image * 2)
    sentinel = gdal_write(
        tmp_path / "b.tif", image, edit=lambda data: data.SetMetadata({"BOA_ADD_OFFSET": "-1000"})
    )
    assert packing(convert(sentinel, offset=-1000)) == [(1, -1000)]


def test_packing_into_32_bits_keeps_every_count(tmp_path):
    values = random_image(dtype="float32") * 1000
    output = convert(write_image(tmp_path / "in.tif", values), type="int32", scale=1e-6)
    assert_same(read_image(output), np.rint(values.astype(float) / 1e-6).astype("int32"))


def test_even_one_saturated_sample_is_reported(tmp_path):
    image = np.zeros((20, 20), "uint8")
    image[3, 4] = 128
    source = write_image(tmp_path / "in.tif", image)
    output = convert(source, scale=0.5, says="1 of 400 samples saturate in uint8; a larger `scale`")
    assert read_image(output).max() == 255


def test_imagej_gets_a_calibration(tmp_path):
    source = hyperstack(tmp_path, "float32")
    facts = imagej(convert(source, type="uint16", scale=0.001, offset=-1, unit="µM"))
    assert [facts[key] for key in ("cf", "c0", "c1", "vunit")] == [0, -1, 0.001, "\\u00B5M"]


# ---- Palettes


@pytest.mark.parametrize(
    "palette",
    [
        "black, #f00, #2E7D32",
        "#000 #ff0000 #2e7d32",
        "2: #2e7d32, 1: red",
        "1 255 0 0\n2 46 125 50 255",
    ],
)
def test_a_palette_colours_classes(tmp_path, palette):
    classes = random_image() % 4
    source = write_image(tmp_path / "in.tif", classes)
    colours = np.array([(0, 0, 0), (255, 0, 0), (46, 125, 50), (0, 0, 0)], "uint8")
    for ending in (".tif", ".png"):
        with Image.open(convert(source, palette=palette, ending=ending)) as picture:
            assert picture.mode == "P"
            assert_same(np.asarray(picture), classes)
            assert_same(np.asarray(picture.convert("RGB")), colours[classes])


def test_a_palette_of_16_bits_has_overviews_of_classes(tmp_path):
    classes = np.choose(random_image((70, 90)) % 2, [111, 523]).astype("uint16")
    source = scene(tmp_path / "in.tif", classes)
    output = convert(source, palette="111: #e6004d, 523: cyan", pyramid="cog", tile=32)
    assert each_band(output, lambda band: band.GetColorTable().GetColorEntry(111)) == [
        (230, 0, 77, 255)
    ]
    assert_same(gdal_read(output, level=1), classes[::2, ::2])
    assert "map of classes" in plan_refusal("-e", "gaussian sigma=1", output)


def test_a_palette_replaces_the_sources_whatever_its_depth(tmp_path, corpus):
    output = tmp_path / "out.tif"
    keys = ["-e", "source palette=index", "-e", "output palette=3:red,200:blue"]
    halotile("run", *keys, corpus / "libtiff-palette-1c-4b.tif", "-o", output)
    colours = tags(output)["ColorMap"].T
    assert [list(colours[i]) for i in (2, 3, 200)] == [[0, 0, 0], [65535, 0, 0], [0, 0, 65535]]


def test_a_colour_for_each_channel(tmp_path):
    source = hyperstack(tmp_path, LUTs=[random_image((3, 256))] * 3)
    keys = {"names": "DAPI, GFP, RFP", "palette": "blue, green, #ff8000"}
    assert channels(convert(source, ending=".ome.tif", **keys)) == [
        ("DAPI", "65535"),
        ("GFP", "16711935"),
        ("RFP", "-8388353"),
    ]
    luts = np.array(imagej(convert(source, **keys))["LUTs"])
    assert luts[:, :, 255].tolist() == [[0, 0, 255], [0, 255, 0], [255, 128, 0]]
    assert_same(luts[0, 2], np.arange(256, dtype="uint8"))


# ---- Origins that are no TIFF


@pytest.mark.parametrize("dtype", ["uint16", "float64"])
def test_a_tiff_from_a_zarr_has_its_channels_and_measures(tmp_path, dtype):
    stack = random_image((2, 4, 3, 21, 34), dtype)
    sizes = {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.25, "PhysicalSizeZ": 2.0}
    metadata = {"axes": "TZCYX", "TimeIncrement": 1.5, **sizes}
    source = write_image(tmp_path / "in.ome.tif", stack, axes="TZCYX", metadata=metadata)
    store = convert(source, ending=".zarr", names=TYPED, palette="blue, green, red")
    ome, plain = convert(store, ending=".ome.tif"), convert(store)
    assert channels(ome) == list(zip(AWKWARD, ["65535", "16711935", "-16776961"], strict=True))
    pixels = ElementTree.fromstring(tags(ome)["ImageDescription"]).find(".//{*}Pixels")
    assert {key: float(pixels.get(key)) for key in [*sizes, "TimeIncrement"]} == {
        **sizes,
        "TimeIncrement": 1.5,
    }
    assert_same(read_image(ome), stack)
    if dtype == "uint16":
        facts = imagej(plain)
        assert (facts["spacing"], facts["finterval"], facts["Labels"]) == (2, 1.5, AWKWARD * 8)
        assert np.array(facts["LUTs"])[:, :, 255].tolist() == [
            [0, 0, 255],
            [0, 255, 0],
            [255, 0, 0],
        ]
        assert_same(read_image(plain), stack)
    else:
        with tifffile.TiffFile(plain) as tiff:
            [facts] = tiff.shaped_metadata
        assert (facts["axes"], facts["PhysicalSizeZ"], facts["TimeIncrement"]) == ("TZYXS", 2, 1.5)
        assert names(plain) == AWKWARD


def test_a_tiff_from_a_vrt_has_its_names_units_and_packing(tmp_path):
    labels = [("<red>", "K", 0.5, 1), ("nir", "m", 2, 0)]
    source = scene(tmp_path / "in.tif", random_image(dtype="uint16", bands=2), *labels)
    gdal.Translate(str(tmp_path / "in.vrt"), str(source), format="VRT")
    output = convert(tmp_path / "in.vrt")
    assert (names(output), units(output)) == (["<red>", "nir"], ["K", "m"])
    assert packing(output) == [(0.5, 1), (2, 0)]


@pytest.mark.exhaustive
def test_fiji_shows_them(tmp_path):
    source = hyperstack(tmp_path, "float32")
    keys = {"names": "<β>, 細胞, c", "palette": "blue, green, red", "unit": "µM"}
    [seen] = in_imagej(convert(source, type="uint16", scale=0.001, offset=-1, **keys))
    np.testing.assert_allclose(seen.pixels[0], read_image(source), atol=0.00051)
    assert (seen.facts["value_unit"], seen.facts["lut_tops"]) == ("µM", "0000ff 00ff00 ff0000")
    [seen] = in_bioformats(convert(source, ending=".ome.tif", **keys))
    assert seen.facts["valid"] == "true"
    found = ElementTree.fromstring(seen.facts["xml"]).findall(".//{*}Channel")
    assert [each.get("Name") for each in found] == ["<β>", "細胞", "c"]


# ---- Refusals, and resuming


@pytest.mark.parametrize(
    ("bands", "keys", "words"),
    [
        (3, {"names": "a"}, "names has 1 entry and the result has 3 bands"),
        (1, {"names": "a, b"}, "names has 2 entries"),
        (1, {"names": ","}, "names has no value"),
        (3, {"unit": "m, m"}, "unit has 2 entries"),
        (1, {"scale": 0}, "a scale cannot be 0"),
        (3, {"offset": "1 2"}, "offset has 2 entries"),
        (1, {"scale": 2, "rescale": "yes"}, "cannot go with rescale"),
        (1, {"offset": 2, "type": "bit"}, "cannot go with type"),
        (1, {"palette": "viridis"}, "'viridis' in palette is not understood"),
        (1, {"palette": "1: red, blue"}, "'blue' in palette"),
        (1, {"palette": "1: #ff000080"}, "not understood"),
        (1, {"palette": "1 255 0"}, "not understood"),
        (1, {"palette": "-1: red"}, "not understood"),
        (1, {"palette": "1: red, 1: blue"}, "two colours for 1"),
        (1, {"palette": "256: red"}, "use type = uint16"),
        (1, {"palette": "2: red", "type": "bit"}, "a bit cannot hold"),
        (1, {"palette": "1: red", "type": "int16"}, "uint8 or uint16"),
        (1, {"palette": "1: red", "compression": "jpeg"}, "lossy"),
        (3, {"palette": "1: red"}, "classes of one band"),
        (1, {"pyramid_kernel": "area"}, "pyramid_kernel needs pyramid"),
    ],
)
def test_refusals(tmp_path, bands, keys, words):
    source = write_image(tmp_path / "in.tif", random_image(bands=bands))
    message = fails(2, *arguments(source, tmp_path / "out.tif", **keys))
    assert words in message


@pytest.mark.parametrize(
    ("ending", "key", "value"),
    [
        *[(".png", key, "2") for key in ("names", "unit", "scale", "offset")],
        (".png", "palette", "red"),
        (".tif", "palette", "red"),
    ],
)
def test_a_format_refuses_by_name_what_it_cannot_state(tmp_path, ending, key, value):
    source = write_image(tmp_path / "in.tif", random_image())
    output = tmp_path / f"out{ending}"
    assert key in fails(2, *arguments(source, output, **{key: value})).replace(str(tmp_path), "")


def test_each_key_counts_for_resume(tmp_path):
    source, output = write_image(tmp_path / "in.tif", random_image() % 9), tmp_path / "out.tif"
    keys = {"names": "a", "unit": "m", "scale": 1, "offset": 0, "palette": "1: red"}

    def rewrites():
        before = output.exists() and output.read_bytes()
        halotile(*arguments(source, output, "--resume", **keys), says="")
        return output.read_bytes() != before

    assert rewrites()
    keys["palette"] = "1 #ff0000"
    assert not rewrites()
    for change in {
        "names": "b",
        "unit": "s",
        "scale": 2,
        "offset": -1,
        "palette": "1: blue",
    }.items():
        keys.update([change])
        assert rewrites(), change
