"""The flood family, against scikit-image and a plain version of Kruskal's algorithm."""

import itertools

import numpy as np
import pytest
from scipy import ndimage
from skimage import morphology, segmentation

from support import apply, assert_same, assert_tiling_invariant, fails, random_image, write_image

pytestmark = pytest.mark.filters
INVALID = 2**32 - 1


def hills(shape, seed=0, sigma=2):
    noise = np.random.default_rng(seed).standard_normal(shape)
    return np.float32(ndimage.gaussian_filter(noise, sigma) * 100)


def spiral(side):
    """A gutter that starts in a corner and winds to the centre, with a rough floor."""
    image = np.full((side, side), 9, "float32")
    y, x, dy, dx = 1, 0, 0, 1
    for length in [side - 2, *np.repeat(range(side - 3, 0, -2), 2)]:
        for _ in range(length):
            image[y, x] = (x * y) % 5
            y, x = y + dy, x + dx
        dy, dx = dx, -dy
    return image


def gutter(shape):
    image = np.full(shape, 500, "float32")
    image[shape[0] // 2] = np.arange(shape[1]) % 40
    return image


SHAPE = (65, 97)
RELIEFS = {
    "hills": hills(SHAPE),
    "noise": random_image(SHAPE, "float32") - 0.5,
    "spiral": spiral(67),
    "checkerboard": np.float32(np.indices(SHAPE).sum(0) % 2),
    "percolation": np.float32(random_image(SHAPE, "float32") > 0.407),
    "flat": np.zeros(SHAPE, "float32"),
    "gutter": gutter(SHAPE),
    "row": hills((1, 70)),
    "column": hills((49, 1)),
    "doubles": 1 + np.float64(hills(SHAPE)) * 1e-12,
    "int32": np.int32(hills(SHAPE)) - 2**30,
}


def footprint(image, connectivity):
    return ndimage.generate_binary_structure(
        image.ndim, image.ndim if connectivity == "full" else 1
    )


def filled(heights):
    """NaN and all beyond the edge are lower than any height."""
    low = np.nan_to_num(np.pad(np.float64(heights), 1, constant_values=np.nan), nan=-np.inf)
    marker = np.where(low == -np.inf, low, low.max())
    result = morphology.reconstruction(marker, low, "erosion")[1:-1, 1:-1]
    return np.where(np.isnan(heights), np.nan, result).astype(heights.dtype)


def edges_of(relief, inside, connectivity):
    """(higher, lower, first pixel, second pixel) for each pair of neighbours."""
    index = np.pad(np.arange(relief.size).reshape(relief.shape), 1, constant_values=-1)
    heights, inside, edges = relief.ravel().tolist(), inside.ravel().tolist(), []
    for offset in np.argwhere(footprint(relief, connectivity)):
        others = index[tuple(slice(o, o + n) for o, n in zip(offset, relief.shape, strict=True))]
        for a, b in enumerate(others.ravel().tolist()):
            if b > a and inside[a] and inside[b]:
                edges.append((max(heights[a], heights[b]), min(heights[a], heights[b]), a, b))
    return edges


def kruskal(edges, labels):
    """Joins trees unless both have a label. An edge from -1 gives b's tree the label b + 1."""
    parents, labels = list(range(labels.size)), labels.ravel().tolist()

    def find(node):
        while parents[node] != node:
            parents[node] = parents[parents[node]]
            node = parents[node]
        return node

    for _, _, a, b in sorted(edges):
        root = find(b)
        if a < 0:
            labels[root] = labels[root] or b + 1
        elif not (labels[other := find(a)] and labels[root]):
            parents[root], labels[other] = other, labels[other] or labels[root]
    return np.uint32([labels[find(node)] for node in range(len(labels))])


def forest(relief, seeds, inside, connectivity):
    return kruskal(edges_of(relief, inside, connectivity), seeds * inside).reshape(relief.shape)


def scattered(shape, share=0.01, seed=1):
    rng = np.random.default_rng(seed)
    return np.uint32((rng.random(shape) < share) * rng.integers(2**25, 2**25 + 5000, shape))


@pytest.mark.sanitize
@pytest.mark.parametrize("name", RELIEFS)
def test_fillsinks_fills_to_the_lowest_way_out(name):
    assert_same(assert_tiling_invariant("fillsinks", RELIEFS[name]), filled(RELIEFS[name]))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_fillsinks_drains_into_holes_on_each_plane(dtype):
    stack = hills((2, 3, 33, 49), sigma=1).astype(dtype)
    stack[random_image(stack.shape, "float32") < 0.01] = np.nan
    expected = np.array([[filled(plane) for plane in planes] for planes in stack])
    assert_same(assert_tiling_invariant("fillsinks", stack, axes="TZYX"), expected)


def test_fillsinks_keeps_the_type_and_nodata_of_each_band():
    image = random_image((40, 50), "int16", bands=2, invalid=0.02, nodata=-9999)
    heights = np.where(image == -9999, np.nan, image)
    expected = np.dstack([filled(heights[..., band]) for band in range(2)])
    result = apply("fillsinks", image, nodata=-9999, tile="16x16")
    assert_same(result, np.int16(np.nan_to_num(expected, nan=-9999)))


def test_fillsinks_with_notes_on_disk():
    image = random_image((700, 900), "float32")
    assert_same(apply("fillsinks", image, "--memory", "6M", tile="32x32"), filled(image))


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("name", "by", "connectivity"),
    [
        *zip(
            RELIEFS,
            itertools.cycle(["dilation", "erosion"]),
            itertools.cycle(["full", "faces", "faces"]),
        ),
        ("stack", "dilation", "full"),
        ("stack", "erosion", "faces"),
    ],
)
def test_reconstruct_is_scikit_images(name, by, connectivity):
    mask = RELIEFS.get(name, hills((7, 33, 35), sigma=1))
    far, cut = (mask.min(), np.minimum) if by == "dilation" else (mask.max(), np.maximum)
    marker = np.where(scattered(mask.shape, 0.03), np.flip(mask), far)
    result = assert_tiling_invariant(
        f"reconstruct input=source,mask by={by} connectivity={connectivity}",
        {"source": marker, "mask": mask},
        axes="ZYX" if name == "stack" else None,
        tiles=["16x16"],
    )
    expected = morphology.reconstruction(
        np.float64(cut(marker, mask)), np.float64(mask), by, footprint(mask, connectivity)
    )
    assert_same(result, expected.astype(mask.dtype))


def test_nothing_is_reconstructed_through_an_invalid_sample():
    marker, mask = np.float32([[0, 0, np.nan, 0, 4, 0, 0, 1]]), np.full((1, 8), 3, "float32")
    mask[0, 5] = np.nan
    result = apply("reconstruct input=source,mask", {"source": marker, "mask": mask})
    assert_same(result, np.float32([[0, 0, np.nan, 3, 3, np.nan, 1, 1]]))


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("name", "connectivity"),
    [*zip(RELIEFS, itertools.cycle(["full", "faces"])), ("stack", "full"), ("stack", "faces")],
)
def test_watershed_is_the_minimum_spanning_forest(name, connectivity):
    relief = RELIEFS.get(name, np.float32(random_image((5, 19, 35), "uint8") // 32))
    seeds = scattered(relief.shape, 0.01 if relief.size > 100 else 0.1)
    result = assert_tiling_invariant(
        f"watershed input=source,seeds connectivity={connectivity}",
        {"source": relief, "seeds": seeds},
        axes="ZYX" if name == "stack" else None,
        tiles=["16x16"],
    )
    assert_same(result, forest(relief, seeds, np.ones(relief.shape, bool), connectivity))


def test_watershed_stays_within_the_mask_and_valid_samples():
    relief, seeds = hills(SHAPE), ndimage.maximum_filter(scattered(SHAPE, 0.004), 3)
    mask = np.uint8(hills(SHAPE, seed=5) > -3)
    holes = random_image(SHAPE, "float32") < 0.05
    relief[holes] = mask[:, 40] = 200
    images = {"source": relief, "seeds": seeds, "mask": mask}
    result = assert_tiling_invariant(
        "watershed input=source,seeds,mask", images, nodata=200, dtype="float64"
    )
    inside = (mask == 1) & ~holes
    expected = forest(relief, seeds, inside, "faces")
    assert (expected[inside] == 0).any()
    assert_same(result, np.where(holes | (mask == 200), np.nan, expected))


def test_watershed_is_close_to_scikit_images():
    relief = hills((530, 600), sigma=5)
    minima = ndimage.label(morphology.local_minima(relief))[0]
    seeds = np.uint32(minima * (minima % 3 > 0))
    result = apply("watershed input=source,seeds", {"source": relief, "seeds": seeds})
    assert (result != segmentation.watershed(relief, seeds)).mean() < 0.01


def test_a_seed_cannot_have_the_label_of_invalid_samples(tmp_path):
    relief = write_image(tmp_path / "relief.tif", np.float32([[1, np.nan]]), nodata=np.nan)
    seeds = write_image(tmp_path / "seeds.tif", np.uint32([[INVALID, 0]]))
    ini = tmp_path / "steps.ini"
    ini.write_text(f"[seeds]\nfile = {seeds}\n[cells]\nfilter = watershed\ninput = source, seeds\n")
    assert "marks invalid samples" in fails(1, "run", ini, relief, "-o", tmp_path / "out.tif")


def parted(mask, depth, connectivity):
    relief = -np.float32(ndimage.distance_transform_edt(mask))
    outlets = [
        (float(height + np.float32(depth)), float(height), -1, pixel)
        for pixel, height in enumerate(relief.ravel())
        if height < 0
    ]
    peaks = kruskal(edges_of(relief, mask, connectivity) + outlets, np.zeros(mask.shape, int))
    return np.uint32(np.unique(peaks, return_inverse=True)[1]).reshape(mask.shape)


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("mask", "depth", "connectivity"),
    [
        (hills(SHAPE, sigma=3) > -2, 1, "full"),
        (hills(SHAPE, sigma=3) > -5, 0.3, "faces"),
        (hills((7, 33, 35)) > 0, 0.5, "full"),
        (RELIEFS["spiral"] < 9, 1, "full"),
        (RELIEFS["checkerboard"] > 0, 1, "faces"),
        (RELIEFS["percolation"] > 0, 0.4, "full"),
    ],
)
def test_split_grows_the_peaks_that_stand_out(mask, depth, connectivity):
    result = assert_tiling_invariant(
        f"split depth={depth} connectivity={connectivity}",
        np.float32(mask),
        axes="ZYX" if mask.ndim == 3 else None,
    )
    assert_same(result, parted(mask, depth, connectivity))
    assert_same(result > 0, mask)


def test_split_parts_two_disks_if_their_neck_is_deep_enough():
    y, x = np.indices((41, 70))
    mask = np.float32((np.hypot(y - 20, x - 20) < 15) | (np.hypot(y - 20, x - 44) < 15))
    stack = np.stack([mask, np.ones_like(mask), np.zeros_like(mask)])
    pair, full, empty = assert_tiling_invariant("split scope=plane", stack, axes="ZYX")
    assert_same(pair[:, :31], np.uint32(mask[:, :31]))
    assert_same(pair[:, 34:], np.uint32(mask[:, 34:] * 2))
    assert (full == 1).all()
    assert not empty.any()
    assert_same(apply("split depth=8", mask), np.uint32(mask))
