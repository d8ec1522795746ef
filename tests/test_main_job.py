"""The benchmark's main pipeline on real files, against SciPy, edges included."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from support import ROOT, assert_close, halotile

FILES = [
    "clesperanto-ixmtest-a02-s9.tif",
    "libtiff-minisblack-1c-16b.tif",
    "pillow-16bit-mm-deflate.tif",
]


def cells(plane):
    smooth = ndimage.gaussian_filter(ndimage.median_filter(plane, 5).astype(float), 2, truncate=3)
    return ndimage.white_tophat(smooth, 31)


def assert_is_cells(image, result):
    expected = [cells(plane) for plane in image.reshape(-1, *image.shape[-2:])]
    # The top-hat is a small difference of large values, whose rounding it keeps.
    tolerance = 1e-5 * image.max() / np.max(expected)
    assert_close(result, np.reshape(expected, image.shape), tolerance)


@pytest.mark.corpus
@pytest.mark.parametrize("name", FILES)
def test_cells(corpus, tmp_path, name):
    image, output = tifffile.imread(corpus / name), tmp_path / "out.tif"
    halotile("run", ROOT / "tools" / "bench" / "jobs" / "cells.ini", corpus / name, "-o", output)
    assert_is_cells(image, tifffile.imread(output))
