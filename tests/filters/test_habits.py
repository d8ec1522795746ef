"""What people type when they expect a filter to work as other tools do."""

import numpy as np
import pytest
import tifffile

from support import apply, assert_same, fails, halotile, random_image


@pytest.fixture
def pages(tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", random_image((5, 19, 23)), metadata=None)
    return tmp_path / "in.tif"


@pytest.mark.parametrize(
    "step",
    ["gaussian sigma=1 sigma_z=1", "mean radius=1 radius_z=1", "majority radius=1 radius_z=1"],
)
def test_a_z_parameter_on_plain_pages_gets_a_warning(pages, step):
    done = halotile("plan", "-e", step, pages, says="one plane along z.*axes = z")
    assert len(done.stderr.splitlines()) == 1
    halotile("plan", "-e", "source axes=z", "-e", step, pages)


def test_ranges_may_be_open():
    image = random_image(dtype="float32") - 0.5
    result = apply('reclassify "ranges=-inf 0 1, 0 inf 2"', image)
    assert_same(result, np.where(image < 0, 1, 2).astype("float32"))


def test_a_choice_with_nothing_in_common_is_not_suggested(pages):
    assert "use auto, none, 2 or 3" in fails(2, "plan", "-e", "output predictor=1", pages)
