"""Georeferenced files as GDAL makes them, and what GDAL sees in halotile's outputs."""

import shutil

import numpy as np
import pytest
from osgeo import gdal, gdal_array, osr

from .command import halotile, prefix
from .reading import open_gdal, read_gdal

GROUND = (500000.0, 30.0, 0.0, 5200000.0, 0.0, -30.0)


def mostly_exhaustive(cases, quick=1):
    """For `parametrize`: each run loads GDAL, so only the first few cases are in the quick run."""
    slow = [case if isinstance(case, tuple) else (case,) for case in cases[quick:]]
    return [*cases[:quick], *(pytest.param(*case, marks=pytest.mark.exhaustive) for case in slow)]


def system(text):
    made = osr.SpatialReference()
    made.SetFromUserInput(text)
    made.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return made


def write_map(
    path,
    image,
    options="",
    *,
    driver="GTiff",
    crs="EPSG:32632",
    ground=GROUND,
    nodata=None,
    edit=None,
):
    """`edit` gets the dataset before it is saved. With `ground=None` it has no place."""
    bands = np.moveaxis(image, -1, 0) if image.ndim == 3 else image
    dataset = gdal.GetDriverByName("MEM").CreateCopy("", gdal_array.OpenArray(bands.copy()))
    if ground:
        dataset.SetGeoTransform(ground)
    if ground and crs:
        dataset.SetSpatialRef(system(crs))
    for band in range(dataset.RasterCount if nodata is not None else 0):
        dataset.GetRasterBand(band + 1).SetNoDataValue(nodata)
    if edit:
        edit(dataset)
    gdal.GetDriverByName(driver).CreateCopy(str(path), dataset, options=options.split())
    return path


def place_of(path):
    """The transform, and the system's EPSG code or None."""
    dataset = open_gdal(path)
    crs = dataset.GetSpatialRef()
    return dataset.GetGeoTransform(), crs and crs.GetAuthorityCode(None)


def read_valid(path):
    """As float64, with NaN wherever GDAL's masks hide a sample."""
    dataset, image = open_gdal(path), read_gdal(path).astype(float)
    bands = [dataset.GetRasterBand(band + 1) for band in range(dataset.RasterCount)]
    masks = np.stack([band.GetMaskBand().ReadAsArray() for band in bands], -1)
    return np.where(masks.reshape(image.shape) > 0, image, np.nan)


def second_input(main, output, *args, **keys):
    """The arguments of a run that copies a second input with these keys."""
    lines = "".join(f"{key} = {value}\n" for key, value in keys.items())
    ini = main.parent / "second.ini"
    ini.write_text(f"[second]\n{lines}[output]\ninput = second\n")
    return "run", ini, main, "-o", output, "--overwrite", *args


def loads_gdal(*args):
    return "libgdal" in halotile(*args, env={"LD_DEBUG": "files"}, says="").stderr


def install_without_gdal(folder):
    """Copies the installed halotile, less that module, and returns its command."""
    shutil.copytree(prefix(), folder, symlinks=True, ignore=shutil.ignore_patterns("gdal.so"))
    return folder / "bin" / "halotile"
