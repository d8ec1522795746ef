"""On a CPU, only the parts of a large tile that invalid samples reach take the general build."""

import json

import numpy as np
import pytest

from support import apply_each, assert_same, random_image

pytestmark = pytest.mark.filters
NODATA = 0
TOO_SMALL_TO_PATCH = "128x128"


def scene(dtype, bands, void):
    """An empty corner, gaps of several sizes, and a gap in one band only."""
    image = random_image((1001, 1019), dtype, bands=bands, nodata=NODATA)
    image[:void, :void] = image[900:903, 500:560] = image[-1, -1] = NODATA
    np.atleast_3d(image)[950, 100, -1] = NODATA
    return image


def count_launches(chains, image, trace, **options):
    """Checks that patches change no bit."""
    options.update(nodata=NODATA, storage="buffers")
    plain = apply_each(chains, image, tile=TOO_SMALL_TO_PATCH, **options)
    patched = apply_each(chains, image, "--trace", trace, tile="1024x1024", **options)
    for name in chains:
        assert_same(patched[name], plain[name], name)
    return sum(event.get("cat") == "kernel" for event in json.loads(trace.read_text()))


@pytest.mark.sanitize
@pytest.mark.exhaustive
def test_a_void_is_computed_once_and_gaps_are_patched(tmp_path):
    """Only if its void is flat does patching this scene pay."""
    chains = {"smooth": "gaussian sigma=1", "filled": "expr expr='valid(a) ? a : 7'"}
    assert count_launches(chains, scene("uint8", 3, 790), tmp_path / "trace.json") > 4


def test_a_void_is_not_flat_to_a_step_that_knows_its_place(tmp_path):
    image = scene("float32", 1, 400)
    image[-40, 7] = np.nan
    chains = {"ramp": "expr expr='valid(a) ? a : x + 2 * y'", "sums": "mean radius=9"}
    assert count_launches(chains, image, tmp_path / "trace.json") > 2
