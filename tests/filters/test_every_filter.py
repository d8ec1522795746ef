"""Walks the registry, so that no built-in filter can go without tests, an example or help."""

import re
from pathlib import Path

import pytest

from support import assert_tiling_invariant, halotile_json, random_image
from support.examples import ALL_EXAMPLES, EXAMPLES, steps_of, wants_of

HERE = Path(__file__).parent
NODATA = 0


def test_each_filter_has_an_example_a_test_and_help():
    filters = halotile_json("filters")["filters"]
    examples = {name for group in ALL_EXAMPLES.values() for name in group}
    assert examples == {entry["name"] for entry in filters}
    tests = "".join(path.read_text() for path in HERE.glob("test_*.py") if path != Path(__file__))
    for entry in filters:
        assert re.search(rf'"{entry["name"]}[ "]', tests), f"{entry['name']} has no test"
        assert entry["summary"]
        assert all(parameter["help"] for parameter in entry["parameters"]), entry["name"]


@pytest.mark.filters
@pytest.mark.exhaustive
@pytest.mark.parametrize(("family", "needs"), EXAMPLES)
def test_tiles_change_no_bit(family, needs):
    """With invalid samples in one corner, small tiles take both builds."""
    wants = wants_of(needs)
    shape = (3, 41, 67) if "stack" in wants else (41, 67)
    image = random_image(shape, "uint8", bands=int(wants.get("bands", 1)), nodata=NODATA)
    (image[1] if "stack" in wants else image)[1:4, 2:5] = NODATA
    images, steps = {"source": image}, steps_of(family, needs)
    if "inputs" in wants:
        images["second"] = image[::-1]
    options = {"axes": "ZYX" if "stack" in wants else None, "rgb": wants.get("bands") == "3"}
    assert_tiling_invariant(steps, images, nodata=NODATA, tiles=["16x16"], **options)
