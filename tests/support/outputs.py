"""Making outputs with chosen [output] keys, and reading them as other programs do."""

import subprocess

import numpy as np
import tifffile
from osgeo import gdal, gdal_array

from .command import halotile

gdal.UseExceptions()


def arguments(source, output, *args, steps=(), **keys):
    """A command line that runs `steps`, or an empty pipeline, with `keys` set in [output]."""
    pipeline = [word for step in steps for word in ("-e", step)]
    if not steps:
        pipeline = [source.parent / "empty.ini"]
        pipeline[0].write_text("[pipeline]\n")
    sets = [word for key, value in keys.items() for word in ("--set", f"output.{key}={value}")]
    return ["run", *pipeline, source, "-o", output, *sets, *args]


def convert(source, *args, says=None, ending=".tif", **options):
    """Returns the path of a new output beside `source`. The rest is as for `arguments`."""
    output = source.parent / f"output{len(list(source.parent.iterdir()))}{ending}"
    halotile(*arguments(source, output, *args, **options), says=says)
    return output


def gdal_open(path):
    return gdal.Open(str(path))


def gdal_read(path, level=0, mask=False):
    """The pixels or the mask at one level of the pyramid, with several bands last."""
    dataset = gdal_open(path)
    bands = [dataset.GetRasterBand(i + 1) for i in range(dataset.RasterCount)]
    if level:
        bands = [band.GetOverview(level - 1) for band in bands]
    if mask:
        bands = [bands[0].GetMaskBand()]
    planes = [band.ReadAsArray() for band in bands]
    return np.stack(planes, -1) if len(planes) > 1 else planes[0]


def gdal_write(path, image, *options, mask=None, edit=None):
    """Writes with GDAL's creation `options`. `edit` is called with the open dataset."""
    planes = np.moveaxis(np.atleast_3d(image), -1, 0)
    code = gdal_array.NumericTypeCodeToGDALTypeCode(image.dtype)
    size = (image.shape[1], image.shape[0], len(planes))
    dataset = gdal.GetDriverByName("GTiff").Create(str(path), *size, code, list(options))
    if edit:
        edit(dataset)
    for number, plane in enumerate(planes, 1):
        dataset.GetRasterBand(number).WriteArray(plane)
    if mask is not None:
        gdal.SetConfigOption("GDAL_TIFF_INTERNAL_MASK", "YES")
        dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
        dataset.GetRasterBand(1).GetMaskBand().WriteArray(mask)
    dataset.FlushCache()
    return path


def vips_read(path, like):
    """The samples as libvips sees them, in the type and shape of `like`."""
    raw = path.with_suffix(".raw")
    subprocess.run(["vips", "rawsave", path, raw], check=True, capture_output=True)
    return np.fromfile(raw, like.dtype).reshape(like.shape)


def tags(path, page=0):
    """A page's tags by name, as tifffile decodes them."""
    with tifffile.TiffFile(path) as tiff:
        return {tag.name: tag.value for tag in tiff.pages[page].tags}
