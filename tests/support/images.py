"""Making, storing and comparing images. Arrays are (y, x) or (y, x, band) unless `axes` says."""

import numpy as np
import tifffile

GDAL_NODATA = 42113


def random_image(shape=(67, 101), dtype="uint8", *, bands=1, seed=0, invalid=0.0, nodata=None):
    """Noise over an integer type's whole range, or from 0 to 1; several `bands` add a last axis.

    A share `invalid` of the samples is `nodata`, or NaN without one. No other sample is `nodata`.
    """
    generator = np.random.default_rng(seed)
    shape = (*shape, bands) if bands > 1 else tuple(shape)
    if np.issubdtype(dtype, np.integer):
        limits = np.iinfo(dtype)
        image = generator.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    else:
        image = generator.random(shape).astype(dtype)
    if nodata is not None:
        image[image == nodata] = 2 if nodata == 1 else 1
    if invalid:
        image[generator.random(shape) < invalid] = np.nan if nodata is None else nodata
    return image


def write_image(path, image, *, nodata=None, axes=None, rgb=False, alpha=False, **options):
    """Writes an uncompressed TIFF and returns its path; other options go to tifffile.imwrite.

    `axes`, such as "ZYX" or "TZCYX", makes it an OME stack. `rgb` marks the first three bands as
    colour, and `alpha` the last as alpha.
    """
    defaults = {"photometric": "rgb" if rgb else "minisblack", "metadata": None, "extratags": []}
    if axes:
        defaults.update(ome=True, metadata={"axes": axes})
    elif image.ndim == 3 and image.shape[2] == 1:
        image = image[..., 0]
    elif image.ndim == 3:
        extra = ["unspecified"] * (image.shape[2] - (3 if rgb else 1))
        if alpha:
            extra[-1] = "unassalpha"
        defaults.update(planarconfig="contig", extrasamples=extra)
    options = {**defaults, **options}
    if nodata is not None:
        options["extratags"] = [*options["extratags"], (GDAL_NODATA, "s", 0, str(nodata), False)]
    tifffile.imwrite(path, image, **options)
    return path


def read_image(path):
    """The file's first image or stack, with the bands of a plain image last."""
    with tifffile.TiffFile(path) as tiff:
        series = tiff.series[0]
        image = series.asarray()
        return np.moveaxis(image, 0, -1) if series.axes == "SYX" else image


def assert_same(result, expected, context=""):
    """The same type, shape and values, where any NaN equals any other."""
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape), context
    np.testing.assert_array_equal(result, expected, err_msg=context)


def assert_close(result, exact, tolerance=1e-5):
    """Within `tolerance` of the largest magnitude in `exact`, an unrounded reference, with NaN in
    the same places. An integer result may also have been saturated and rounded."""
    exact = np.asarray(exact, dtype=np.float64)
    assert result.shape == exact.shape
    margin = tolerance * np.abs(exact[np.isfinite(exact)]).max(initial=0)
    if np.issubdtype(result.dtype, np.integer):
        exact = np.clip(exact, np.iinfo(result.dtype).min, np.iinfo(result.dtype).max)
        margin += 0.5
    np.testing.assert_allclose(result.astype(np.float64), exact, rtol=0, atol=margin)
