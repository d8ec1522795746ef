"""What a TIFF says of an image that was joined from several files."""

import numpy as np
import pytest
import tifffile

from support import assert_same, halotile, random_image, write_image
from support.fiji import in_fiji
from support.outputs import gdal_open, gdal_read, gdal_write, tags

MICRONS = {"resolution": (4e4, 4e4), "resolutionunit": "CENTIMETER"}
MAKERS = {
    "plain": lambda path, plane: write_image(path, plane, description=path.name, **MICRONS),
    "shaped": lambda path, plane: tifffile.imwrite(path, plane, compression="zlib", **MICRONS),
    "imagej": lambda path, plane: tifffile.imwrite(
        path, plane, imagej=True, resolution=(4, 4), metadata={"unit": "um", "Labels": [path.name]}
    ),
    "ome": lambda path, plane: tifffile.imwrite(
        path,
        plane,
        ome=True,
        metadata={"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.25, "Plane": {"PositionZ": [7.0]}},
    ),
}


def join(how, paths, output, *args):
    halotile("run", "-e", f"source join={how}", *paths, "-o", output, *args)
    return output


def slices(folder, stack, maker):
    folder.mkdir(exist_ok=True)
    paths = [folder / f"s{index}.tif" for index in range(len(stack))]
    for path, plane in zip(paths, stack, strict=True):
        maker(path, plane)
    return paths


def assert_stack(path, stack, axes):
    with tifffile.TiffFile(path) as tiff:
        [series] = tiff.series
        assert series.axes == axes
        assert_same(series.asarray(), stack)


@pytest.mark.parametrize("ending", [".tif", ".ome.tif"])
@pytest.mark.parametrize("axis", "zt")
@pytest.mark.parametrize("maker", MAKERS)
def test_single_planes_become_a_stack(tmp_path, maker, axis, ending):
    stack = random_image((3, 21, 34), "uint16")
    output = join(axis, slices(tmp_path, stack, MAKERS[maker]), tmp_path / f"out{ending}")
    assert_stack(output, stack, f"{axis.upper()}YX")
    found = tags(output)
    if maker == "ome" or ending == ".ome.tif":
        assert 'PhysicalSizeX="0.25"' in found["ImageDescription"]
        assert "PositionZ" not in found["ImageDescription"]
    else:
        assert found["XResolution"][0] == 4 * found["XResolution"][1]
        assert "\nunit=" in found["ImageDescription"]
    assert "s0.tif" not in f"{found['ImageDescription']} {found.get('IJMetadata')}"


@pytest.mark.parametrize(
    ("dtype", "bands", "options", "axes"),
    [
        ("uint8", 3, {"rgb": True}, "TYXS"),
        ("uint8", 2, {}, "TCYX"),
        ("float64", 1, {}, "TYX"),
        ("uint16", 3, {"rgb": True}, "TYXS"),
    ],
)
def test_any_planes_keep_their_axis(tmp_path, dtype, bands, options, axes):
    stack = random_image((4, 21, 34), dtype, bands=bands)
    paths = slices(tmp_path, stack, lambda path, plane: write_image(path, plane, **options))
    output = join("t", paths, tmp_path / "out.tif")
    assert_stack(output, np.moveaxis(stack, -1, 1) if "C" in axes else stack, axes)


@pytest.mark.parametrize("ending", [".tif", ".ome.tif"])
def test_stacks_become_channels_with_their_files_names(tmp_path, ending):
    stack = random_image((2, 5, 21, 34), "uint16")
    paths = slices(
        tmp_path,
        stack,
        lambda path, planes: tifffile.imwrite(path, planes, metadata={"axes": "ZYX"}),
    )
    output = join("bands", paths, tmp_path / f"out{ending}")
    assert_stack(output, stack.swapaxes(0, 1), "ZCYX")
    if ending == ".tif":
        assert tags(output)["IJMetadata"]["Labels"] == ["s0", "s1"] * 5
    else:
        assert 'Name="s1"' in tags(output)["ImageDescription"]


@pytest.mark.parametrize(
    ("how", "dtype", "axes"),
    [("z", "uint16", "ZCYX"), ("t", "float64", "TCYX"), ("bands", "uint8", "CYX")],
)
def test_files_of_channels_keep_them(tmp_path, how, dtype, axes):
    stack = random_image((3, 2, 21, 34), dtype)
    paths = slices(
        tmp_path,
        stack,
        lambda path, planes: tifffile.imwrite(path, planes, metadata={"axes": "CYX"}),
    )
    output = join(how, paths, tmp_path / "out.tif")
    assert_stack(output, stack.reshape(6, 21, 34) if how == "bands" else stack, axes)


@pytest.mark.exhaustive
def test_fiji_finds_the_axes(tmp_path):
    stack = random_image((3, 21, 34), "uint16")
    outputs = {
        join(axis, slices(tmp_path / name, stack, maker), tmp_path / f"{name}-{axis}{ending}"): axis
        for name, maker in MAKERS.items()
        for axis in "zt"
        for ending in (".tif", ".ome.tif")
        if name != "ome" or ending != ".tif"
    }
    for (path, axis), seen in zip(outputs.items(), in_fiji(*outputs), strict=True):
        shape = (1, 3, 1, 21, 34) if axis == "z" else (3, 1, 1, 21, 34)
        assert_same(seen.pixels, stack.astype(float).reshape(shape), path.name)


def sheet(path, image, east=0, items=None, name="", unit="", scale=1, offset=0):
    def edit(dataset):
        dataset.SetGeoTransform((east, 10, 0, 900, 0, -10))
        dataset.SetMetadata(items or {})
        band = dataset.GetRasterBand(1)
        band.SetDescription(name)
        band.SetUnitType(unit)
        band.SetScale(scale)
        band.SetOffset(offset)
        band.SetStatistics(1, 2, 1.5, 0.5)

    return gdal_write(path, image, edit=edit)


def described(path):
    dataset = gdal_open(path)
    bands = [dataset.GetRasterBand(i + 1) for i in range(dataset.RasterCount)]
    return [
        (b.GetDescription(), b.GetUnitType(), b.GetScale() or 1, b.GetOffset() or 0) for b in bands
    ]


def test_each_band_has_what_its_own_file_says(tmp_path):
    image = random_image(dtype="uint16")
    paths = [
        sheet(tmp_path / "b1.tif", image, name="red", items={"BOA_ADD_OFFSET": "-1000"}),
        sheet(tmp_path / "b2.tif", image, unit="K", scale=0.5, offset=149),
        sheet(tmp_path / "b3.tif", image, name="<cloud>", unit="%"),
    ]
    output = join("bands", paths, tmp_path / "out.tif")
    assert described(output) == [
        ("red", "", 1, -1000),
        ("b2", "K", 0.5, 149),
        ("<cloud>", "%", 1, 0),
    ]
    assert "BOA_ADD_OFFSET" not in tags(output)["GDAL_METADATA"]


@pytest.mark.parametrize("second_scale", [0.5, 0.25])
def test_a_mosaic_says_nothing_of_its_first_sheet_alone(tmp_path, second_scale):
    image = random_image((20, 30), "uint16")
    items = {"WEST": "0", "LICENSE": "CC-BY", "TIFFTAG_DOCUMENTNAME": "sheet 1"}
    items["TIFFTAG_IMAGEDESCRIPTION"] = "from 0 to 300 m east"
    paths = [
        sheet(tmp_path / "a.tif", image, 0, items, "height", "m", 0.5),
        sheet(tmp_path / "b.tif", image, 300, items, "height", "m", second_scale),
    ]
    output = join("mosaic", paths, tmp_path / "out.tif")
    assert described(output) == [("height", "m", 0.5 if second_scale == 0.5 else 1, 0)]
    assert gdal_open(output).GetMetadata() == {"LICENSE": "CC-BY"}
    assert "STATISTICS" not in tags(output)["GDAL_METADATA"]

    join("mosaic", paths, f"{tmp_path}/sheets/", "--set", "output.split=inputs", "-q")
    assert gdal_open(tmp_path / "sheets" / "b.tif").GetMetadata() == items


def test_a_mosaic_keeps_the_colour_that_means_no_data(tmp_path):
    image = random_image((20, 30), bands=3) | 1
    image[3, 4] = 0, 2, 4
    paths = [
        sheet(tmp_path / f"{i}.tif", image, 300 * i, {"NODATA_VALUES": "0 2 4"}) for i in (0, 1)
    ]
    output = join("mosaic", paths, tmp_path / "out.tif")
    assert gdal_open(output).GetMetadataItem("NODATA_VALUES") == "0 2 4"
    assert np.argwhere(gdal_read(output, mask=True) == 0).tolist() == [[3, 4], [3, 34]]
