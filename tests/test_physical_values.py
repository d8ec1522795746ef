"""Steps see the values that a GIS shows, and GDAL shows the right ones for their outputs."""

import numpy as np
import pytest
from osgeo import gdal, osr
from scipy import ndimage

from support import assert_close, assert_same, fails, halotile, random_image, write_image
from support.outputs import arguments, convert, gdal_open, gdal_read, gdal_write
from support.pipelines import branches

LANDSAT = 2.75e-5, -0.2
LOWEST = np.finfo("float32").min


def stating(scale=1, offset=0, unit="", nodata=None, band_items=None, **items):
    """An `edit` for gdal_write, on a UTM grid of 10 m."""

    def edit(dataset):
        system = osr.SpatialReference()
        system.ImportFromEPSG(32632)
        dataset.SetSpatialRef(system)
        dataset.SetGeoTransform((500000, 10, 0, 5000000, 0, -10))
        for name, value in items.items():
            dataset.SetMetadataItem(name, value)
        for number in range(1, dataset.RasterCount + 1):
            band = dataset.GetRasterBand(number)
            band.SetMetadata(band_items or {})
            band.SetScale(scale)
            band.SetOffset(offset)
            band.SetUnitType(unit)
            if nodata is not None:
                band.SetNoDataValue(nodata)

    return edit


def shown(path):
    """GDAL's physical values, with NaN where its mask says that there are none."""
    dataset = gdal.Translate("", str(path), format="MEM", unscale=True, outputType=gdal.GDT_Float64)
    values = dataset.ReadAsArray()
    values[..., gdal_read(path, mask=True) == 0] = np.nan
    return np.moveaxis(values, 0, -1) if values.ndim == 3 else values


def each(source, chains, *args):
    """Runs the chains side by side, and returns the path of each one's output."""
    folder = source.parent / f"run{len(list(source.parent.iterdir()))}"
    folder.mkdir()
    (folder / "steps.ini").write_text(branches(chains, None))
    halotile("run", folder / "steps.ini", source, "-o", folder / "out.tif", *args)
    paths = {name: folder / f"out.{name}.tif" for name in chains}
    return paths | {list(chains)[-1]: folder / "out.tif"}


def blurred(values):
    """A Gaussian of sigma 1 that leaves NaN out."""
    sigma, valid = (1, 1, 0)[: values.ndim], np.isfinite(values)
    sums = ndimage.gaussian_filter(np.where(valid, values, 0), sigma)
    with np.errstate(invalid="ignore"):
        return np.where(valid, sums / ndimage.gaussian_filter(valid * 1.0, sigma), np.nan)


@pytest.fixture
def landsat(tmp_path):
    counts = random_image(dtype="uint16", bands=2) // 3 + 8000
    counts[:3, :4] = 0
    return gdal_write(tmp_path / "landsat.tif", counts, edit=stating(*LANDSAT, nodata=0))


@pytest.mark.oclgrind
def test_steps_see_reflectances(landsat):
    values = shown(landsat)
    red, infrared = values[..., 0], values[..., 1]
    chains = {
        "index": "ndi bands=2,1",
        "formula": "expr expr=a[2]-a[1]",
        "second": ["bands select=2", "expr expr=a"],
        "doubled": "linear gain=2",
        "bright": "threshold value=0.3001",
        "stretched": "curve points=0,0,1,100",
    }
    results = {name: shown(path) for name, path in each(landsat, chains).items()}
    assert_close(results["index"], (infrared - red) / (infrared + red))
    assert_close(results["formula"], infrared - red)
    assert_close(results["second"], infrared)
    assert_close(results["doubled"], 2 * values)
    assert_same(results["bright"], np.where(np.isnan(values), np.nan, 255 * (values > 0.3001)))
    assert_close(results["stretched"], 100 * values)


@pytest.mark.oclgrind
def test_the_same_quantity_is_packed_as_its_source_was(landsat):
    chains = {
        "smooth": "gaussian sigma=1",
        "cleaned": "outliers radius=1 threshold=0.11",
        "padded": "pad margin=1 fill=0.35",
    }
    paths = each(landsat, chains)
    for path in paths.values():
        dataset = gdal_open(path)
        band = dataset.GetRasterBand(2)
        assert (band.DataType, band.GetNoDataValue()) == (gdal.GDT_UInt16, 0)
        assert (band.GetScale(), band.GetOffset()) == LANDSAT
    np.testing.assert_allclose(
        shown(paths["smooth"]), blurred(shown(landsat)), 0, 0.51 * LANDSAT[0]
    )
    counts = gdal_read(landsat)
    medians = ndimage.median_filter(counts, (3, 3, 1))
    apart = abs(counts.astype(int) - medians) * LANDSAT[0]
    sure = abs(apart - 0.11) > 1e-6
    sure[:4, :5] = False
    assert_same(gdal_read(paths["cleaned"])[sure], np.where(apart > 0.11, medians, counts)[sure])
    assert shown(paths["padded"])[0, -1] == pytest.approx(0.35, abs=LANDSAT[0])
    raw = each(landsat, chains, "--set", "source.unscale=no")
    assert_same(gdal_read(paths["smooth"]), gdal_read(raw["smooth"]))


def test_integers_that_hold_the_counts_keep_them_packed(landsat):
    assert_same(shown(convert(landsat, steps=["cast type=uint32"])), shown(landsat))
    result = shown(convert(landsat, steps=["tophat radius=1"], type="uint16"))
    expected = ndimage.white_tophat(shown(landsat)[8:], (3, 3, 1))
    np.testing.assert_allclose(result[10:], expected[2:], 0, LANDSAT[0])


def test_georeferenced_rgb_of_16_bits_is_no_picture(tmp_path):
    counts = random_image(dtype="uint16", bands=3)
    source = gdal_write(tmp_path / "in.tif", counts, "PHOTOMETRIC=RGB", edit=stating())
    assert_close(gdal_read(convert(source, steps=["linear gain=0.0001"])), counts * 0.0001)


def test_packed_bands_sharpened_by_counts_are_not_packed_again(landsat):
    counts = random_image(dtype="uint16") | 1
    pan = gdal_write(landsat.with_name("pan.tif"), counts, edit=stating())
    result = shown(convert(landsat, steps=[f"pan file={pan}", "pansharpen input=source,pan"]))
    values = shown(landsat)
    assert_close(result, values * (counts / values.mean(-1))[..., None])


def test_unscale_chooses_counts_or_floats(landsat):
    counts = np.where(np.isnan(shown(landsat)), np.nan, gdal_read(landsat))
    raw = convert(landsat, "--set", "source.unscale=no", steps=["expr expr=a"])
    assert_same(shown(raw), counts)
    floats = convert(landsat, "--set", "source.unscale=yes")
    assert_close(gdal_read(floats), shown(landsat))
    assert_close(shown(floats), shown(landsat))


def test_a_negative_scale_and_a_large_offset(tmp_path):
    counts = random_image(dtype="int16")
    depths = gdal_write(tmp_path / "depths.tif", counts, edit=stating(-0.1))
    result = shown(convert(depths, steps=["dilate radius=1"]))
    assert_close(result, ndimage.grey_dilation(shown(depths), 3))
    pressure = gdal_write(tmp_path / "pressure.tif", counts, edit=stating(0.001, 101325))
    result = shown(convert(pressure, steps=["expr expr=a-101325"]))
    np.testing.assert_allclose(result, counts * 0.001, atol=1e-5)
    # A blur needs no physical values, so it is neither slower nor rounded otherwise.
    blur, plain = ["gaussian sigma=1"], write_image(tmp_path / "plain.tif", counts)
    assert_same(gdal_read(convert(pressure, steps=blur)), gdal_read(convert(plain, steps=blur)))


@pytest.mark.parametrize(("scale", "offset"), [(0.0001, 0), (0.0001, -0.1), (0.01, 273.15)])
def test_a_physical_value_is_the_number_that_a_user_types(tmp_path, scale, offset):
    """Or a sample on the limit of a range would fall into the wrong class."""
    counts = np.arange(10000, dtype="uint16").reshape(100, 100)
    source = gdal_write(tmp_path / "in.tif", counts, edit=stating(scale, offset))
    typed = np.float32(np.round(counts * scale + offset, 4))
    assert_same(gdal_read(convert(source, steps=["expr expr=a"])), typed)


def test_slope_of_heights_in_decimetres(tmp_path):
    heights = np.tile(np.arange(0, 3000, 100, dtype="int16"), (9, 1))
    source = gdal_write(tmp_path / "dem.tif", heights, edit=stating(0.1))
    assert_close(shown(convert(source, steps=["slope"])), np.full(heights.shape, 45))


def test_heights_are_still_in_feet_once_the_sea_is_masked(tmp_path):
    heights = np.tile(np.arange(30, dtype="float32") * 10 / 0.3048, (9, 1))
    source = gdal_write(tmp_path / "dem.tif", heights, edit=stating(unit="ft"))
    result = shown(convert(source, steps=["expr expr=max(a,0)", "slope"]))
    assert_close(result, np.full(heights.shape, 45))


def test_a_unit_stays_only_while_it_is_true(tmp_path):
    source = gdal_write(
        tmp_path / "dem.tif", random_image(dtype="float32"), edit=stating(unit="ft")
    )
    in_feet = [
        "linear offset=3",
        "expr expr=a>0?max(a,0.1):nodata",
        "expr expr=(a+a)/2-1",
        "reclassify ranges=-9,0,0",
    ]
    in_others = ["linear gain=0.3048", "expr expr=a*0.3048", "expr expr=a>0.5", "expr expr=a*a"]
    chains = {f"step{i}": step for i, step in enumerate(in_feet + in_others)}
    datasets = {name: gdal_open(path) for name, path in each(source, chains).items()}
    units = {name: dataset.GetRasterBand(1).GetUnitType() for name, dataset in datasets.items()}
    assert list(units.values()) == ["ft"] * len(in_feet) + [""] * len(in_others)


@pytest.mark.parametrize(
    "edit",
    [stating(BOA_ADD_OFFSET="-1000"), stating(band_items={"RADIO_ADD_OFFSET": "-1000"})],
    ids=["of the file", "of the band"],
)
def test_the_ndvi_recipe_applies_the_offset_of_sentinel_2(tmp_path, edit):
    red, infrared = (random_image(dtype="uint16", seed=seed) // 16 + 1100 for seed in (1, 2))
    red[:2] = infrared[:2] = 0
    source = gdal_write(tmp_path / "T_B04.tif", red, edit=edit)
    gdal_write(tmp_path / "T_B08.tif", infrared, edit=edit)
    gdal_write(tmp_path / "T_SCL.tif", np.full(red.shape, 4, "uint8"), edit=edit)
    halotile("run", "ndvi", source, "-o", tmp_path / "ndvi.tif")
    expected = (infrared - 1.0 * red) / (infrared - 2000.0 + red)
    assert_close(shown(tmp_path / "ndvi.tif"), np.where(red == 0, np.nan, expected))
    # An output that has the offset applied must not state it, or it would be applied twice.
    twice = convert(convert(source, steps=["expr expr=a"]), steps=["expr expr=a"])
    assert_same(shown(twice), np.where(red == 0, np.nan, red - 1000.0))


def test_source_gives_a_scale_and_offset_that_the_file_lacks(tmp_path):
    counts = random_image(dtype="uint16", bands=2)
    source = write_image(tmp_path / "in.tif", counts)
    keys = "--set", "source.scale=0.5, 2", "--set", "source.offset=-10"
    copy = convert(source, *keys)
    assert_same(gdal_read(copy), counts)
    assert_same(shown(copy), counts * [0.5, 2] - 10)
    assert_same(shown(convert(source, *keys, steps=["expr expr=a"])), counts * [0.5, 2] - 10)
    for setting, cause in [
        (["source.scale=1, 2, 3"], "3 numbers and the image has 2 bands"),
        (["source.scale=0"], "cannot be 0"),
        (["source.offset=1", "source.unscale=no"], "would ignore it"),
    ]:
        flags = [word for one in setting for word in ("--set", one)]
        assert cause in fails(2, *arguments(source, tmp_path / "refused.tif", *flags))


def test_stacked_bands_keep_their_own_packing(tmp_path):
    counts = random_image(dtype="uint16") | 1
    first = gdal_write(tmp_path / "a.tif", counts, edit=stating(BOA_ADD_OFFSET="-1000"))
    second = gdal_write(tmp_path / "b.tif", counts, edit=stating(*LANDSAT))
    third = gdal_write(tmp_path / "c.tif", counts, edit=stating())
    steps = [f"b file={second}", f"c file={third}", "stack input=source,b,c"]
    stacked = convert(first, steps=steps)
    expected = np.dstack([counts - 1000.0, shown(second), counts])
    assert_close(shown(stacked), expected, 1e-12)
    assert_close(shown(convert(stacked, steps=["expr expr=a"])), expected)


@pytest.mark.exhaustive
def test_a_nodata_value_for_each_band(tmp_path):
    image = random_image(bands=3) // 2 + 100
    image[20:40, 30:80] = 1, 2, 3
    image[50:, :40] = 1
    source = gdal_write(tmp_path / "in.tif", image, edit=stating(NODATA_VALUES="1 2 3"))
    assert np.isnan(shown(source)).sum() == 20 * 50 * 3
    for tile in ("16x16", "256x256"):
        result = convert(source, "--tile", tile, steps=["gaussian sigma=1"])
        np.testing.assert_allclose(shown(result), blurred(shown(source)), atol=0.501)
    for pyramid in ("none", "cog"):
        assert_same(shown(convert(source, pyramid=pyramid)), shown(source))


@pytest.mark.parametrize(
    ("written", "hole"),
    [
        ("-3.40282e+38", LOWEST),
        ("-3.4e+38", LOWEST),
        ("-3.4028234663852886e+38", -3.4e38),
        ("3.402823e+38", -LOWEST),
        (None, LOWEST),
    ],
)
@pytest.mark.exhaustive
def test_nodata_at_the_end_of_the_range_of_floats(tmp_path, written, hole):
    image = random_image(dtype="float32")
    image[20:25, 30:33] = hole
    source = write_image(tmp_path / "in.tif", image, nodata=written)
    result = shown(convert(source, steps=["gaussian sigma=1"]))
    assert_close(result, blurred(np.where(abs(image) > 1, np.nan, image.astype(float))))


def test_rotation_invents_no_ground(tmp_path):
    heights = random_image(dtype="uint16") // 100 + 300
    source = gdal_write(tmp_path / "dem.tif", heights, edit=stating())
    result = shown(convert(source, steps=["rotate degrees=30"]))
    inside = ndimage.rotate(np.ones(heights.shape), 30, order=0, mode="grid-constant") > 0
    assert np.nanmin(result) >= 300
    assert_same(np.isfinite(result), inside)
