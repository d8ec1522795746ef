"""Seeing a file as halotile reads it, and as GDAL does."""

import numpy as np
import tifffile
from osgeo import gdal, gdal_array

from .command import fails, halotile, halotile_json

gdal.UseExceptions()


def copy_arguments(path, folder, source):
    ini, output = folder / "empty.ini", folder / "copy.tif"
    ini.write_text("[source]\n" + "".join(f"{key} = {value}\n" for key, value in source.items()))
    return output, ["run", ini, path, "-o", output, "--overwrite"]


def copy(path, *args, folder=None, compression="none", **source):
    """Runs a pipeline with no steps, whose [source] has the keys given. Returns the output."""
    output, arguments = copy_arguments(path, folder or path.parent, source)
    choice = ["--set", f"output.compression={compression}"] if compression else []
    halotile(*arguments, *choice, *args)
    return output


def refusal(path, status=1, **source):
    """The message of a copy that must fail, name the file and leave nothing."""
    output, arguments = copy_arguments(path, path.parent, source)
    message = fails(status, *arguments)
    assert path.name in message
    assert not output.exists()
    return message


def info(path):
    return halotile_json("info", path)


def pages_of(path):
    with tifffile.TiffFile(path) as tiff:
        return [page.asarray() for page in tiff.pages]


def open_gdal(name):
    """Opens a dataset without GDAL's remarks on odd tags."""
    gdal.PushErrorHandler("CPLQuietErrorHandler")
    try:
        return gdal.Open(str(name))
    finally:
        gdal.PopErrorHandler()


def read_gdal(name):
    """As (y, x) or (y, x, band)."""
    image = open_gdal(name).ReadAsArray()
    return np.moveaxis(image, 0, -1) if image.ndim == 3 else image


def write_gdal(path, image, options="", edit=None):
    """`options` are creation options, as "TILED=YES COMPRESS=LZW". `edit` gets the open dataset."""
    bands = np.moveaxis(image, -1, 0) if image.ndim == 3 else image
    origin = gdal_array.OpenArray(np.ascontiguousarray(bands))
    dataset = gdal.GetDriverByName("GTiff").CreateCopy(str(path), origin, options=options.split())
    if edit:
        edit(dataset)
    dataset.FlushCache()
    return path
