"""What people type when they expect a filter to work as other tools do."""

import numpy as np
import tifffile

from support import apply, assert_same, fails, halotile, random_image, write_image
from support.pipelines import branches


def test_ranges_may_be_open():
    image = random_image(dtype="float32") - 0.5
    result = apply('reclassify "ranges=-inf 0 1, 0 inf 2"', image)
    assert_same(result, np.where(image < 0, 1, 2).astype("float32"))


def test_a_choice_with_nothing_in_common_is_not_suggested(tmp_path):
    path = write_image(tmp_path / "in.tif", random_image())
    assert "use auto, none, 2 or 3" in fails(2, "plan", "-e", "output predictor=1", path)


def test_a_scale_that_no_longer_holds_is_not_kept(tmp_path):
    """GDAL would apply it to the result, and so a second time after `linear`."""
    item = '<Item name="SCALE" sample="0" role="scale">0.1</Item>'
    tags = [(42112, "s", 0, f"<GDALMetadata>{item}</GDALMetadata>")]
    image = random_image((9, 11), "uint16", nodata=7)
    source = write_image(tmp_path / "in.tif", image, nodata=7, extratags=tags)
    steps = {
        "linear": "linear gain=0.1",
        "gamma": "gamma gamma=2",
        "curve": "curve 'points=0 0, 3000 10'",
        "hat": "tophat radius=0",
        "sum": "convolve matrix=2",
        "rescaled": "cast type=uint8 rescale=yes",
        "whole": "cast type=uint16",
        "last": "convolve matrix=2 divisor=2",
    }
    (tmp_path / "steps.ini").write_text(branches(steps, None))
    halotile("run", tmp_path / "steps.ini", source, "-o", tmp_path / "last.tif")
    for name in steps:
        with tifffile.TiffFile(next(tmp_path.glob(f"*{name}.tif"))) as tiff:
            found = tiff.pages[0].tags
            assert ("SCALE" in found.valueof(42112, "")) == (name in ("whole", "last")), name
            assert found.valueof(42113) == {"rescaled": None, "whole": "7", "last": "7"}.get(
                name, "nan"
            ), name
