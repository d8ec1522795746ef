"""The filters on connected objects, against SciPy, scikit-image and GDAL."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import filters, measure, morphology, segmentation

from support import apply, apply_each, assert_same, fails, random_image, write_image

pytestmark = pytest.mark.filters


def noise(shape, density, seed=0):
    return np.random.default_rng(seed).random(shape) < density


def spiral(side):
    """One line that winds inwards, with one gap that winds beside it."""
    image = np.zeros((side, side), bool)
    for at in range(0, side // 2, 2):
        far = side - 1 - at
        image[at, max(at - 2, 0) : far + 1] = image[at : far + 1, far] = True
        image[far, at : far + 1] = image[at + 2 : far + 1, at] = True
    return image


MASKS = {
    "percolating": noise((97, 193), 0.59),
    "percolating diagonally": noise((65, 128), 0.41),
    "blobs": ndimage.gaussian_filter(noise((83, 150), 0.5) * 1.0, 1.5) > 0.5,
    "spiral": spiral(67),
    "checkerboard": np.indices((33, 49)).sum(0) % 2 == 0,
    "flat": np.ones((35, 64), bool),
    "empty": np.zeros((20, 20), bool),
    "row": noise((1, 70), 0.6),
    "column": noise((70, 1), 0.6),
    "sparse stack": noise((7, 33, 50), 0.1),
    "stack": noise((5, 35, 33), 0.31),
    "dense stack": noise((6, 20, 37), 0.72),
}


def structure(image, connectivity):
    return ndimage.generate_binary_structure(image.ndim, 1 if connectivity == "faces" else 3)


def labels_of(mask, connectivity="full"):
    return ndimage.label(mask, structure(mask, connectivity))[0].astype("uint32")


def check(image, cases, **options):
    """`cases` is {step: expected result}. Tries them in one block, and in many."""
    steps = {f"case{number}": step for number, step in enumerate(cases)}
    options.setdefault("axes", "ZYX" if image.ndim == 3 else None)
    for tile in (None, "16x16"):
        results = apply_each(steps, image, tile=tile, **options)
        for name, step in steps.items():
            result = results[name].reshape(image.shape)
            assert_same(result, cases[step], f"{step} with tiles of {tile}")


@pytest.mark.sanitize
@pytest.mark.parametrize("name", MASKS)
def test_label_gives_the_numbers_of_scipy(name):
    mask = MASKS[name]
    check(
        mask * np.uint8(254),
        {"label": labels_of(mask), "label connectivity=faces": labels_of(mask, "faces")},
    )


def test_label_starts_again_in_each_volume():
    mask = noise((2, 3, 2, 21, 35), 0.2)
    volumes, planes = np.zeros((2, *mask.shape), "uint32")
    for t, z, band in np.ndindex(mask.shape[:3]):
        volumes[t, :, band] = labels_of(mask[t, :, band])
        planes[t, z, band] = labels_of(mask[t, z, band])
    check(mask * np.int16(-3), {"label": volumes, "label scope=plane": planes}, axes="TZCYX")


def test_label_leaves_invalid_samples_out():
    mask, invalid = noise((40, 50), 0.6), noise((40, 50), 0.1, seed=1)
    image = np.where(invalid, 9, mask).astype("uint8")
    result = apply("label", image, nodata=9, tile="16x16", dtype="float64")
    assert_same(result, np.where(invalid, np.nan, labels_of(mask & ~invalid)))


@pytest.mark.exhaustive
def test_labels_stay_exact_past_float32_through_a_later_step():
    mask = np.tile(np.uint8([[1, 0], [0, 1]]), (2900, 2900))
    result = apply(["label connectivity=faces", "flip"], mask, "--memory", "64M")
    assert_same(result, labels_of(mask, "faces")[:, ::-1])


def sized(objects, smaller=0, larger=np.inf):
    """Where the objects of a size in this range are."""
    sizes = np.bincount(objects.ravel())[objects]
    return (objects > 0) & (sizes >= smaller) & (sizes <= larger)


@pytest.mark.sanitize
@pytest.mark.parametrize("name", MASKS)
def test_discard_and_fillholes_on_a_mask(name):
    mask = MASKS[name]
    holes = ndimage.binary_fill_holes(mask) & ~mask
    cases = {
        "discard smaller=4": sized(labels_of(mask), 4),
        "discard smaller=2 larger=20 connectivity=faces": sized(labels_of(mask, "faces"), 2, 20),
        "discard edge=yes": segmentation.clear_border(labels_of(mask)) > 0,
        "fillholes": mask | holes,
        "fillholes smaller=3": mask | sized(labels_of(holes, "faces"), larger=2),
        "fillholes connectivity=full": ndimage.binary_fill_holes(mask, structure(mask, "full")),
    }
    check(mask * np.uint8(255), {step: kept * np.uint8(255) for step, kept in cases.items()})


def classes(shape, count, seed=0):
    return np.random.default_rng(seed).integers(0, count, shape)


@pytest.mark.parametrize(
    ("dtype", "factor"),
    [
        ("uint16", 300),
        ("uint32", 2**30 + 1),
        pytest.param("int16", -7, marks=pytest.mark.exhaustive),
        ("float64", 0.1),
    ],
)
def test_discard_judges_touching_labels_apart_and_keeps_them(dtype, factor):
    labels = classes((45, 70), 4)
    image = (labels * factor).astype(dtype)
    check(image, {"discard smaller=5": np.where(sized(measure.label(labels), 5), image, 0)})


def test_discard_leaves_no_trace_where_zero_is_nodata():
    labels = classes((45, 70), 4).astype("uint8")
    check(labels, {"discard smaller=5": labels * sized(measure.label(labels), 5)}, nodata=0)


def kept_labels(labels, smaller=0, larger=np.inf):
    """By label, whether or not its pixels touch."""
    ranks = np.unique(labels, return_inverse=True)[1].reshape(labels.shape) + 1
    return np.where(sized(ranks, smaller, larger), labels, 0)


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("shape", "dtype", "factor"),
    [((45, 70), "uint32", 2**22 + 1), ((3, 33, 35), "uint16", 1), ((45, 70), "float32", -0.25)],
)
def test_discard_by_label_counts_the_pieces_of_a_label_together(shape, dtype, factor):
    labels = (classes(shape, 900) * noise(shape, 0.8, seed=1) * factor).astype(dtype)
    labels[..., :16, 16:32] = 0
    edge = np.ones(shape, bool)
    edge[(slice(1, -1),) * len(shape)] = False
    cases = {
        "discard by=label smaller=3 larger=5": kept_labels(labels, 3, 5),
        "discard by=label edge=yes": np.where(np.isin(labels, labels[edge]), 0, labels),
    }
    if labels.ndim == 3:
        planes = np.array([kept_labels(plane, 2) for plane in labels])
        cases["discard by=label smaller=2 scope=plane"] = planes
    check(labels, cases)


def test_discard_goes_by_label_after_a_filter_that_makes_labels():
    """The crop cuts objects into pieces."""
    mask = MASKS["percolating diagonally"]
    labels = labels_of(mask)[:, :40]
    by_label = morphology.remove_small_objects(labels, 12)
    by_patch = labels * sized(measure.label(labels), 12)
    assert (by_label != by_patch).any()
    for keys, expected in (("", by_label), ("by=patch", by_patch)):
        steps = ["label", "crop width=40", f"discard smaller=12 {keys}"]
        assert_same(apply(steps, mask.astype("uint8"), tile="16x16"), expected)


def test_a_frame_of_nodata_encloses_nothing():
    image = np.pad(np.zeros((30, 40), "uint8"), 2, constant_values=9)
    image[10:20, 10:20] = image[10:20, 25:35] = 1
    image[13:18, 13:18] = image[13:18, 28:33] = 0
    image[15, 30] = 9
    expected = np.where(image == 9, np.nan, image * 255.0)
    expected[13:18, 13:18] = 255
    assert_same(apply("fillholes", image, nodata=9, tile="16x16", dtype="float64"), expected)


@pytest.mark.parametrize(
    ("shape", "dtype", "scale"),
    [((70, 131), "uint16", 65535), ((70, 131), "int32", 2**31), ((5, 30, 41), "uint8", 255)],
)
def test_hysteresis_matches_scikit_image(shape, dtype, scale):
    image, low, high = random_image(shape, dtype), 0.625 * scale, 0.96875 * scale
    expected = filters.apply_hysteresis_threshold(image, low, high) * np.uint8(255)
    check(image, {f"hysteresis low={low} high={high}": expected})


def test_hysteresis_is_strict_and_stops_at_invalid_samples():
    image = np.float32([[3, 5, 2, 3, 6, 3, np.nan, 3]])
    result = apply("hysteresis low=2 high=5", image, dtype="float32")
    assert_same(result, np.float32([[0, 0, 0, 255, 255, 255, np.nan, 0]]))


def sieved_by_gdal(image, size, neighbours, nodata=None):
    gdal, gdal_array = pytest.importorskip("osgeo.gdal"), pytest.importorskip("osgeo.gdal_array")
    dataset = gdal.GetDriverByName("MEM").CreateCopy("", gdal_array.OpenArray(image))
    band = dataset.GetRasterBand(1)
    if nodata is not None:
        band.SetNoDataValue(nodata)
    gdal.SieveFilter(band, band.GetMaskBand(), band, size, neighbours)
    return band.ReadAsArray()


CLASS_MAPS = {
    "few": classes((97, 131), 3).astype("uint8"),
    "many": classes((81, 113), 9).astype("uint16"),
    "patches": np.uint8(ndimage.gaussian_filter(classes((90, 130), 40) * 1.0, 1)),
    "checkerboard": np.pad(MASKS["checkerboard"], (0, 2), constant_values=1).astype("uint8"),
    "spiral": spiral(67).astype("uint8"),
    "column": classes((90, 1), 2).astype("uint8"),
}


def sieve_cases(image):
    return {
        f"sieve size={size} connectivity={name}": sieved_by_gdal(image, size, neighbours)
        for size in (2, 5, 30)
        for name, neighbours in (("faces", 4), ("full", 8))
    }


@pytest.mark.sanitize
@pytest.mark.parametrize("name", CLASS_MAPS)
def test_sieve_matches_gdal_with_its_ties(name):
    check(CLASS_MAPS[name], sieve_cases(CLASS_MAPS[name]))


@pytest.mark.parametrize("dtype", ["int16", pytest.param("int32", marks=pytest.mark.exhaustive)])
def test_sieve_leaves_nodata_out(dtype):
    image = (classes((60, 70), 5) - 2).astype(dtype)
    image[10:40, 12:36] = -1
    expected = sieved_by_gdal(image, 6, 4, nodata=-1)
    check(image, {"sieve size=6": expected}, nodata=-1)


def sieved_in_python(image, size, connectivity):
    """GDAL's method through z, with the plane before ahead of the other neighbours."""
    patches = measure.label(image + 1, connectivity=1 if connectivity == "faces" else 3)
    sizes, largest = np.bincount(patches.ravel()), {}
    offsets = [(z, y, x) for z, y in [(-1, -1), (-1, 0), (-1, 1), (0, -1)] for x in (0, -1, 1)]
    offsets = [o for o in [*offsets, (0, 0, -1)] if connectivity == "full" or o.count(0) == 2]
    padded = np.pad(patches, 1)
    for (z, y, x), own in np.ndenumerate(patches):
        for dz, dy, dx in offsets:
            other = padded[z + dz + 1, y + dy + 1, x + dx + 1]
            for a, b in [(own, other), (other, own)] if other not in (0, own) else []:
                if a not in largest or sizes[b] > sizes[largest[a]]:
                    largest[a] = b
    values = dict(zip(patches.ravel(), image.ravel(), strict=True))
    result = np.zeros(len(sizes), image.dtype)
    for patch in values:
        at, seen = patch, set()
        while sizes[at] < size and at not in seen:
            seen.add(at)
            at = largest[at]
        result[patch] = values[at if sizes[at] >= size else patch]
    return result[patches]


@pytest.mark.parametrize(("connectivity", "count"), [("faces", 7), ("full", 25)])
def test_sieve_works_through_a_stack(connectivity, count):
    image = classes((5, 19, 35), count).astype("uint8")
    expected = sieved_in_python(image, 5, connectivity)
    check(image, {f"sieve size=5 connectivity={connectivity}": expected})


def test_alpha_is_no_object():
    image = np.dstack([noise((30, 40), 0.5), noise((30, 40), 0.5, seed=1)]) * np.uint8(255)
    steps = ["discard smaller=4", "fillholes", "sieve size=4", "hysteresis low=255 high=255"]
    for name, result in apply_each({s.split()[0]: s for s in steps}, image, alpha=True).items():
        assert_same(result[..., 1], image[..., 1], name)
        assert (result[..., 0] != image[..., 0]).any(), name


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("discard", "say which objects"),
        ("discard smaller=9 larger=3", "every object"),
        ("hysteresis low=3 high=2", "low must not be above high"),
    ],
)
def test_settings_that_make_no_sense_are_refused(tmp_path, step, message):
    source = write_image(tmp_path / "in.tif", np.ones((4, 4), "uint8"))
    assert message in fails(2, "run", "-e", step, source, "-o", tmp_path / "out.tif")


@pytest.mark.exhaustive
def test_rims_that_do_not_fit_the_memory_give_the_same():
    mask = noise((40, 200, 300), 0.31)
    steps = {"labels": "label connectivity=faces", "sieved": "sieve size=4"}
    roomy = apply_each(steps, mask.astype("uint8"), axes="ZYX")
    tight = apply_each(steps, mask.astype("uint8"), "--memory", "12M", axes="ZYX", tile="32x32")
    assert_same(tight["labels"], labels_of(mask, "faces"))
    assert_same(tight["sieved"], roomy["sieved"])
