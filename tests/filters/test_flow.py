"""Flow directions, accumulation and basins, against plain Python."""

import math
from fractions import Fraction

import numpy as np
import pytest

from support import apply, assert_same, fails, halotile, random_image, write_image

pytestmark = pytest.mark.filters

# Each code's step to the east and south, in the order of ties.
STEPS = {
    1: (1, 0),
    4: (0, 1),
    16: (-1, 0),
    64: (0, -1),
    2: (1, 1),
    8: (-1, 1),
    32: (-1, -1),
    128: (1, -1),
}
NODATA = 255
TILES = [None, "16x16", "48x17"]
ALL_THREE = """
    [flowdir]
    [output codes]
    [flowacc]
    [output counts]
    [basins]
    input = flowdir
    [output]
"""


# ---- References ----


def flowdir(heights, length=lambda x, y, dx, dy: math.hypot(dx, dy)):
    cells = {(x, y): float(z) for (y, x), z in np.ndenumerate(heights) if not np.isnan(z)}
    codes = np.where(np.isnan(heights), NODATA, 0).astype("uint8")

    def around(x, y):
        return [(code, (x + dx, y + dy)) for code, (dx, dy) in STEPS.items()]

    for (x, y), z in cells.items():
        slopes = {
            code: (z - cells[to]) / length(x, y, *STEPS[code])
            for code, to in around(x, y)
            if cells.get(to, z) < z
        }
        outside = (code for code, to in around(x, y) if to not in cells)
        codes[y, x] = max(slopes, key=slopes.get) if slopes else next(outside, 0)
    front = {(x, y) for x, y in cells if codes[y, x]}
    while front:
        found = {}
        for x, y in {to for at in front for _, to in around(*at) if to in cells}:
            ways = [code for code, to in around(x, y) if to in front and cells[to] == cells[x, y]]
            if ways and not codes[y, x]:
                codes[y, x] = found[x, y] = ways[0]
        front = set(found)
    return codes


def links_of(codes):
    """{cell: the cell below it, or None}, with each cell after the one below it."""
    valid = {at for at, code in np.ndenumerate(codes) if code != NODATA}
    above = {}
    for y, x in sorted(valid):
        dx, dy = STEPS.get(codes[y, x], (math.inf, 0))
        above.setdefault((y + dy, x + dx) if (y + dy, x + dx) in valid else None, []).append((y, x))
    links = [(at, None) for at in above.get(None, [])]
    for below, _ in links:
        links.extend((at, below) for at in above.get(below, []))
    assert len(links) == len(valid)
    return dict(links)


def flowacc(codes, weights=None):
    links = links_of(codes)
    sums = {at: 1 if weights is None else Fraction(float(weights[at])) for at in links}
    result = np.zeros(codes.shape, "uint32") if weights is None else np.full(codes.shape, np.nan)
    for at, below in reversed(links.items()):
        result[at] = float(sums[at])
        if below:
            sums[below] += sums[at]
    return result


def basins(codes, outlets=None):
    labels = np.full(codes.shape, 0 if outlets is None else 2**32 - 1, "uint32")
    for number, (at, below) in enumerate(links_of(codes).items(), 1):
        own = (0 if below else number) if outlets is None else outlets[at]
        labels[at] = own or (labels[below] if below else 0)
    return labels


# ---- Terrains ----


def noise(shape=(49, 83), levels=4, invalid=0.01, seed=0):
    return np.floor(random_image(shape, "float32", invalid=invalid, seed=seed) * levels)


def walled(floor):
    """A flat within walls, with its only way out at the top left."""
    heights = np.pad(np.where(floor, 1, 9), 1, constant_values=9).astype("float32")
    heights[0, 1] = 0
    return heights


def spiral(side):
    y, x = np.indices((side, side))
    ring = np.minimum(np.minimum(x, y), side - 1 - np.maximum(x, y))
    return (ring % 2 == 0) ^ ((y == x + 1) & (y < side // 2))


def gutter(shape):
    y, x = np.indices(shape)
    return (y % 2 == 0) | (x == np.where(y % 4 == 1, shape[1] - 1, 0))


def percolating(shape):
    floor = random_image(shape, "float32", seed=3) < 0.43
    floor[0, : shape[1] // 2] = True
    return floor


TERRAINS = {
    "rough": noise(levels=1000),
    "terraces": noise(),
    "row": noise((1, 70)),
    "column": noise((70, 1)),
    "pixel": noise((1, 1)),
    "nothing": np.full((20, 20), np.nan, "float32"),
    "plain": np.zeros((65, 81), "float32"),
    "lake": walled(np.ones((63, 79), bool)),
    "spiral": walled(spiral(67)),
    "gutter": walled(gutter((49, 70))),
    "checkerboard": walled(np.indices((50, 67)).sum(0) % 2 == 0),
    "percolation": walled(percolating((90, 110))),
}
QUICK = {"terraces", "row", "column", "pixel", "lake", "spiral", "percolation"}


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.sanitize
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[] if name in QUICK else pytest.mark.exhaustive)
        for name in TERRAINS
    ],
)
def test_all_three_match_the_reference_at_any_tile_size(name):
    codes = flowdir(TERRAINS[name])
    expected = {"codes": codes, "counts": flowacc(codes), "output": basins(codes)}
    for tile in TILES:
        results = apply(ALL_THREE, TERRAINS[name], "--threads=3", tile=tile)
        for key, image in expected.items():
            assert_same(results[key], image, f"{key} with tiles of {tile}")


def test_the_rules_on_a_small_example():
    heights = np.array([[9, 9, 9, 9, 9, 9, 9], [9, 1, 9, 5, 5, 5, 5], [9, 9, 9, 9, 9, 9, 9]], "u1")
    assert apply("flowdir", heights).tolist() == [
        [2, 4, 8, 4, 4, 4, 4],
        [1, 0, 16, 1, 1, 1, 1],
        [128, 64, 32, 64, 64, 64, 64],
    ]


@pytest.mark.sanitize
def test_planes_bands_and_time_points_are_taken_alone():
    stack = noise((2, 2, 2, 19, 35))
    results = apply(ALL_THREE, stack, axes="TZCYX", tile="16x16")
    for at in np.ndindex(2, 2, 2):
        codes = flowdir(stack[at])
        assert_same(results["codes"][at], codes)
        assert_same(results["counts"][at], flowacc(codes))
        assert_same(results["output"][at], basins(codes))


def test_heights_that_a_float_cannot_tell_apart():
    heights = noise(invalid=0)
    assert_same(apply("flowdir", heights.astype("int32") + 2**30), flowdir(heights))


@pytest.mark.parametrize(
    ("crs", "ground"),
    [
        ("EPSG:32632", (500000, 30, 0, 5200000, 0, -40)),
        ("EPSG:32632", (500000, 30, 9, 5200000, 2, -20)),
        ("EPSG:4326", (10, 1, 0, 85, 0, -1)),
        ("EPSG:4326", (10, 1, 0.125, 70, 0.125, -1)),
    ],
)
def test_distances_are_those_on_the_ground(tmp_path, crs, ground):
    def length(x, y, dx, dy):
        latitude = ground[3] + (x + 0.5) * ground[4] + (y + 0.5) * ground[5]
        shrinkage = math.cos(math.radians(latitude)) if crs == "EPSG:4326" else 1
        east, north = dx * ground[1] + dy * ground[2], dx * ground[4] + dy * ground[5]
        return math.hypot(east * shrinkage, north)

    heights = noise(levels=30)
    path = pytest.importorskip("support.maps").write_map(
        tmp_path / "in.tif", heights, crs=crs, ground=ground
    )
    assert_same(apply("flowdir", path, tile="48x17"), flowdir(heights, length))


@pytest.mark.parametrize(
    ("turn", "ground"),
    [
        (np.flipud, (0, 30, 0, 0, 0, 30)),
        (np.fliplr, (0, -30, 0, 0, 0, -30)),
        (np.transpose, (0, 0, 30, 0, -30, 0)),
    ],
)
def test_codes_follow_the_compass_however_the_grid_lies(tmp_path, turn, ground):
    codes = flowdir(TERRAINS["terraces"])
    path = pytest.importorskip("support.maps").write_map(
        tmp_path / "in.tif", turn(TERRAINS["terraces"]), ground=ground
    )
    results = apply(ALL_THREE, path, tile="16x16")
    assert_same(results["codes"], turn(codes))
    assert_same(results["counts"], turn(flowacc(codes)))


@pytest.mark.sanitize
@pytest.mark.parametrize("name", ["terraces", "spiral"])
def test_weights_are_summed_exactly(name):
    codes = flowdir(TERRAINS[name])
    sizes = 10.0 ** np.floor(random_image(codes.shape, "float32", seed=1) * 8)
    weights = (random_image(codes.shape, "float64", invalid=0.1) - 0.5) * sizes
    expected = flowacc(codes, np.nan_to_num(weights))
    images = {"source": codes, "rain": weights}
    for tile in TILES:
        assert_same(apply("flowacc input=source,rain", images, nodata=NODATA, tile=tile), expected)


@pytest.mark.sanitize
@pytest.mark.parametrize("name", ["terraces", "gutter"])
def test_cells_take_the_label_of_the_first_given_outlet(name):
    codes = flowdir(TERRAINS[name])
    outlets = random_image(codes.shape, "uint32") * (random_image(codes.shape, seed=1) < 3)
    images = {"source": codes, "gauges": outlets}
    for tile in TILES:
        result = apply("basins input=source,gauges", images, nodata=NODATA, tile=tile)
        assert_same(result, basins(codes, outlets))


def test_outputs_say_what_is_nodata():
    gdal = pytest.importorskip("osgeo.gdal")
    write_image("in.tif", TERRAINS["terraces"])
    for step, nodata in (([], NODATA), (["-e", "flowacc"], 0), (["-e", "basins"], 0)):
        halotile("run", "-e", "flowdir", *step, "in.tif", "-o", "out.tif", "--overwrite")
        dataset = gdal.Open("out.tif")
        assert dataset.GetRasterBand(1).GetNoDataValue() == nodata


@pytest.mark.exhaustive
def test_counts_are_exact_past_2_to_the_24_with_notes_on_disk():
    side = 4100
    codes = np.full((side, side), 1, "uint8")
    codes[1::2] = 16
    codes[::2, -1] = codes[1::2, 0] = 4
    expected = np.arange(1, side * side + 1, dtype="uint32").reshape(side, side)
    expected[1::2] = expected[1::2, ::-1]
    assert_same(apply("flowacc", codes, "--memory=32M", tile="64x64"), expected)


# ---- Bad input ----


def failure(step, image, *options):
    write_image("in.tif", image)
    return fails(1, "run", "-q", "-e", step, "in.tif", "-o", "out.tif", *options)


@pytest.mark.sanitize
@pytest.mark.parametrize("step", ["flowacc", "basins"])
@pytest.mark.parametrize("options", [[], ["--tile", "16x16"]])
def test_a_cycle_is_an_error(step, options, tmp_path):
    codes = np.full((40, 40), 4, "uint8")
    codes[20, 15:17] = 1, 16
    message = failure(step, codes, *options)
    assert "cycle through x = 15, y = 20" in message or "cycle through x = 16, y = 20" in message
    assert not (tmp_path / "out.tif").exists()


@pytest.mark.parametrize("value", [3, -1, 1.5, 256, np.inf])
def test_a_value_that_is_no_direction_is_an_error(value):
    codes = np.full((40, 40), 4, "float32")
    codes[21, 33] = value
    for step in ("flowacc", "basins"):
        assert f"value {value} at x = 33, y = 21" in failure(step, codes, "--tile", "16x16")


def test_an_infinite_weight_is_an_error():
    message = failure("flowacc input=source,source", np.full((1, 1), np.inf, "float32"))
    assert "weight at x = 0, y = 0 is infinite" in message


def test_an_alpha_band_is_refused():
    write_image("in.tif", random_image(bands=2), alpha=True)
    assert "has an alpha band" in fails(2, "run", "-e", "flowdir", "in.tif", "-o", "out.tif")
