"""crop, pad, flip, rotate and resize."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from support import (
    apply,
    apply_each,
    assert_close,
    assert_same,
    assert_tiling_invariant,
    fails,
    halotile,
    halotile_json,
    random_image,
    read_image,
    write_image,
)
from support.command import plan_refusal

PILLOW = {
    "nearest": Image.Resampling.NEAREST,
    "linear": Image.Resampling.BILINEAR,
    "cubic": Image.Resampling.BICUBIC,
    "lanczos": Image.Resampling.LANCZOS,
}
THIN = [(1, 1), (1, 29), (31, 1)]


def each_band(function, image):
    if image.ndim == 2:
        return function(image)
    return np.stack([function(image[..., band]) for band in range(image.shape[2])], -1)


def coverage(size, to):
    """A matrix that averages exactly: both grids are whole numbers of the same small cells."""
    return np.eye(size).repeat(to, 0).reshape(to, size, size).mean(1)


def resized(image, shape, kernel):
    def plane(samples):
        if kernel == "area":
            down, across = (coverage(*sizes) for sizes in zip(samples.shape, shape, strict=True))
            return down @ samples @ across.T
        picture = Image.fromarray(samples.astype("float32"))
        return np.asarray(picture.resize(shape[::-1], PILLOW[kernel]), float)

    return each_band(plane, image)


def resize_step(shape, kernel):
    return f"resize width={shape[1]} height={shape[0]} kernel={kernel}"


def positions(shape, to, degrees):
    """The rows and columns of `shape` at which the pixels of its turned copy lie."""
    y, x = (np.indices(to).T - (np.array(to) - 1) / 2).T
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return x * sin + y * cos + (shape[0] - 1) / 2, x * cos - y * sin + (shape[1] - 1) / 2


def catmull_rom(d):
    return np.where(d < 1, 1.5 * d**3 - 2.5 * d**2 + 1, -0.5 * d**3 + 2.5 * d**2 - 4 * d + 2)


def rotated(image, to, degrees, kernel, fill=0):
    rows, columns = positions(image.shape, to, degrees)

    def taps(at, size):
        reach = 2 if kernel == "cubic" else 3
        index = np.floor(at).astype(int)[..., None] + np.arange(1 - reach, reach + 1)
        d = np.abs(index - at[..., None])
        weight = catmull_rom(d) if kernel == "cubic" else np.sinc(d) * np.sinc(d / 3)
        return index.clip(0, size - 1), weight / weight.sum(-1, keepdims=True)

    def plane(samples):
        if kernel in ("nearest", "linear"):
            order = int(kernel == "linear")
            return ndimage.map_coordinates(samples, [rows, columns], order=order, mode="nearest")
        (y, down), (x, across) = taps(rows, image.shape[0]), taps(columns, image.shape[1])
        return np.einsum("...ij,...i,...j", samples[y[..., None], x[..., None, :]], down, across)

    result = each_band(plane, image.astype(float))
    outside = (rows < -0.5) | (rows >= image.shape[0] - 0.5)
    result[outside | (columns < -0.5) | (columns >= image.shape[1] - 0.5)] = fill
    return result


def widths(image, *sides):
    return [*sides, (0, 0)][: image.ndim]


# ---- Moving whole pixels ----

MOVES = {
    "crop x=5 y=3 width=41 height=19": lambda a: a[3:22, 5:46],
    "flip direction=both": lambda a: a[::-1, ::-1],
    "rotate degrees=90": np.rot90,
    "pad margin=70 top=2": lambda a: np.pad(a, widths(a, (2, 70), (70, 70)), "symmetric"),
    "pad left=19 bottom=3 fill=7": lambda a: np.pad(
        a, widths(a, (0, 3), (19, 0)), constant_values=7
    ),
}


def check_exact(cases, image, run=apply_each, **options):
    results = run({f"case{i}": step for i, step in enumerate(cases)}, image, **options)
    for i, (step, reference) in enumerate(cases.items()):
        assert_same(results[f"case{i}"], reference(image), step)


def test_moves_in_both_storages(storage):
    image = random_image((37, 53), "uint8", bands=3)
    check_exact(MOVES, image, assert_tiling_invariant, storage=storage, rgb=True)


@pytest.mark.parametrize("dtype", ["int32", "float32"])
@pytest.mark.exhaustive
def test_moves_change_no_sample(dtype):
    image = random_image((37, 53), dtype, invalid=0.1 * (dtype == "float32"))
    check_exact(dict(list(MOVES.items())[2:]), image, tile="16x16")


@pytest.mark.oclgrind
def test_other_moves():
    cases = {
        "crop margin=4": lambda a: a[4:-4, 4:-4],
        "crop x=52": lambda a: a[:, 52:],
        "flip": np.fliplr,
        "flip direction=vertical": np.flipud,
        "rotate degrees=-90": lambda a: np.rot90(a, 3),
        "rotate degrees=540 expand=no": lambda a: np.rot90(a, 2),
        "rotate degrees=360": lambda a: a,
        "rotate degrees=90 expand=no": lambda a: np.pad(np.rot90(a)[8:45], ((0, 0), (8, 8))),
    }
    check_exact(cases, random_image((37, 53), "int16"), tile="16x16")


@pytest.mark.parametrize("shape", [(23, 41), *THIN])
def test_pad_follows_the_border_rule(shape):
    modes = ["reflect", "mirror", "nearest", "constant"]
    # NumPy has not always repeated a reflection rightly, so wide margins are taken from SciPy.
    indices = np.mgrid[-3 : shape[0] + 50, -90 : shape[1] + 17]
    cases = {
        f"pad left=90 right=17 top=3 bottom=50 border={border}": lambda a, border=border: (
            ndimage.map_coordinates(a, indices, order=0, mode=border)
        )
        for border in modes
    }
    check_exact(cases, random_image(shape, "uint16"), tile="16x16")


def test_fill_for_each_band_and_outside_the_type():
    image = random_image((5, 7), "uint8", bands=3)
    result = apply("pad left=1 'fill=-2.5, 0, 300'", image, dtype="float32")
    assert (result[:, 0] == [-2.5, 0, 300]).all()
    assert (result[:, 1:] == image).all()


@pytest.mark.oclgrind
def test_fill_with_nodata():
    image = random_image((21, 21), "int16", nodata=-99)
    steps = {
        "named": "pad margin=1 fill=NoData",
        "number": "pad margin=1 fill=-99",
        "default": "rotate degrees=45 kernel=nearest",
    }
    for name, result in apply_each(steps, image, nodata=-99).items():
        assert result[0, 0] == result[-1, -1] == -99, name
        assert (result[8:-8, 8:-8] != -99).all(), name


# ---- resize ----

RESIZES = [
    ((60, 91), "linear"),
    ((29, 37), "lanczos"),
    ((150, 233), "cubic"),
    ((5, 7), "area"),
    ((60, 91), "nearest"),
]


def check_resizes(cases, image, run=apply_each, tolerance=1e-5, **options):
    steps = {f"case{i}": resize_step(*case) for i, case in enumerate(cases)}
    results = run(steps, image, **options)
    for name, case in zip(steps, cases, strict=True):
        assert_close(results[name], resized(image, *case), tolerance)


@pytest.mark.exhaustive
def test_resize_in_both_storages(storage):
    image = random_image((67, 101), "uint8", bands=3)
    check_resizes(RESIZES, image, assert_tiling_invariant, storage=storage, rgb=True)


@pytest.mark.parametrize("kernel", [*PILLOW, "area"])
@pytest.mark.exhaustive
def test_every_kernel(kernel):
    shapes = [(81, 81), (200, 23), (90, 131), (45, 45), (1, 1)]
    cases = [(shape, kernel) for shape in shapes]
    check_resizes(cases, random_image((90, 90), "uint16"), dtype="float32", tile="16x16")


@pytest.mark.oclgrind
@pytest.mark.parametrize("shape", THIN)
def test_resize_thin_images(shape):
    check_resizes([((40, 45), "lanczos")], random_image(shape, "uint16"), dtype="float32")


def test_resize_in_double():
    check_resizes([((29, 50), "area")], random_image((67, 101), "float64"), tolerance=1e-13)


def test_a_large_reduction_fits_in_little_memory():
    ramp = np.add.outer(np.arange(3000), np.arange(5000)) / 64
    image = ramp.astype("uint8") + random_image(ramp.shape) // 2
    result = apply("resize scale=0.01", image, "--memory", "12M", dtype="float32")
    assert_close(result, resized(image, (30, 50), "lanczos"))


def test_a_very_long_sum_stays_accurate():
    image = np.full((1, 400_000), 201, "uint8")
    assert_close(apply("resize width=1 kernel=area", image, dtype="float32"), [[201]])


def test_infinity_reaches_only_the_pixels_that_weigh_it():
    image = random_image((40, 70), "float32")
    image[20, 33] = np.inf
    result = apply(resize_step((36, 63), "linear"), image)
    image[20, 33] = 1e30
    assert_same(np.isinf(result), resized(image, (36, 63), "linear") > 1e20)


@pytest.mark.parametrize(
    ("settings", "size"),
    [
        ("scale=0.5", [51, 34]),
        ("scale=0.001", [1, 1]),
        ("width=202", [202, 134]),
        ("height=10", [15, 10]),
    ],
)
@pytest.mark.exhaustive
def test_sizes(tmp_path, settings, size):
    path = write_image(tmp_path / "in.tif", random_image((67, 101)))
    plan = halotile_json("plan", "-e", f"resize {settings}", path)
    assert plan["outputs"][0]["size"][:2] == size


# ---- rotate ----


def check_rotations(cases, image, run=apply_each, tolerance=1e-5, **options):
    steps = {
        f"case{i}": f"rotate degrees={degrees} kernel={kernel} expand={expand} fill=9"
        for i, (degrees, kernel, expand) in enumerate(cases)
    }
    results = run(steps, image, **options)
    for name, (degrees, kernel, expand) in zip(steps, cases, strict=True):
        to = ndimage.rotate(image, degrees, reshape=expand == "yes", order=0).shape[:2]
        assert_close(results[name], rotated(image, to, degrees, kernel, 9), tolerance)


def test_rotate_in_both_storages(storage):
    cases = [(31, "linear", "yes"), (-200.5, "nearest", "no"), (107, "cubic", "no")]
    image = random_image((37, 53), "uint8", bands=2)
    check_rotations(cases, image, assert_tiling_invariant, storage=storage)


def test_slight_turns_that_read_whole_rows():
    cases = [(2, "cubic", "no"), (-6.5, "linear", "yes"), (0.3, "lanczos", "no")]
    check_rotations(cases, random_image((41, 149), "uint8", bands=3), assert_tiling_invariant)


@pytest.mark.parametrize("shape", [(37, 53), *THIN])
def test_rotate_with_lanczos(shape):
    check_rotations([(17, "lanczos", "yes")], random_image(shape, "uint16"), dtype="float32")


def test_rotate_is_scipys_away_from_the_edge():
    image = random_image((37, 53), "float64")
    inside = ndimage.rotate(np.ones_like(image), 25, order=1) > 0.5
    result = apply("rotate degrees=25", image)
    assert_close(result[inside], ndimage.rotate(image, 25, order=1)[inside], 1e-8)


def test_rotate_is_accurate_far_from_the_origin():
    image = random_image((9, 200_003), "uint16")
    check_rotations([(0.002, "linear", "no")], image, dtype="float32")


# ---- Invalid samples, alpha, stacks and palettes ----

AVERAGES = {
    "resize": (resize_step((29, 50), "linear"), lambda a: resized(a, (29, 50), "linear")),
    "rotate": (
        "rotate degrees=31 expand=no fill=nodata",
        lambda a: rotated(a, a.shape[:2], 31, "linear", np.nan),
    ),
}
AVERAGE_STEPS = {name: step for name, (step, _) in AVERAGES.items()}


@pytest.mark.exhaustive
def test_invalid_samples_are_left_out():
    image = random_image((67, 101), "int16", nodata=-99, invalid=0.2)
    image[40:60, 10:50] = -99
    image[:, 55:][image[:, 55:] == -99] = 5  # some tiles have none
    valid = (image != -99).astype(float)
    results = assert_tiling_invariant(AVERAGE_STEPS, image, nodata=-99, dtype="float32")
    for name, (_, reference) in AVERAGES.items():
        weight = reference(valid)
        expected = reference(image * valid) / np.where(weight >= 0.5, weight, np.nan)
        clear = ~np.isclose(weight, 0.5, atol=1e-5)
        assert_close(results[name][clear], expected[clear])


def test_alpha_weighs_colour():
    image = random_image((67, 101), "uint8", bands=4)
    image[20:40, 30:70, 3] = 0
    alpha = image[..., 3:].astype(float)
    results = apply_each(AVERAGE_STEPS, image, rgb=True, alpha=True, dtype="float32", tile="16x16")
    for name, (_, reference) in AVERAGES.items():
        cover = reference(alpha)
        colour = reference(image[..., :3] * alpha) / np.where(cover == 0, 1, cover)
        assert_close(results[name], np.dstack([colour, cover]))


def test_a_stack_goes_plane_by_plane():
    stack = random_image((2, 3, 2, 37, 53), "uint16")
    steps = ["crop x=3", resize_step((20, 31), "cubic"), "rotate degrees=90"]
    result = apply(steps, stack, axes="TZCYX", tile="16x16")
    planes = [np.rot90(resized(a[:, 3:], (20, 31), "cubic")) for a in stack.reshape(-1, 37, 53)]
    assert_close(result, np.reshape(planes, (2, 3, 2, 31, 20)))


def test_a_window_after_a_resize_has_no_seams():
    image = random_image((67, 101), "uint16")
    steps = [
        "gaussian sigma=1",
        "crop margin=3",
        resize_step((55, 86), "linear"),
        "gaussian sigma=1",
    ]
    result = assert_tiling_invariant(steps, image)
    middle = resized(ndimage.gaussian_filter(image / 1, 1)[3:-3, 3:-3], (55, 86), "linear")
    assert_close(result, ndimage.gaussian_filter(middle, 1))


def test_palette_indices_are_never_mixed(tmp_path):
    image, colours = random_image((30, 40)), random_image((3, 256), "uint16")
    path = write_image(tmp_path / "in.tif", image, photometric="palette", colormap=colours)
    common = [path, "-o", tmp_path / "out.tif", "--set", "source.palette=index"]
    assert "palette" in fails(2, "run", "-e", "resize scale=2 kernel=cubic", *common)
    halotile("run", "-e", "resize scale=2", *common)
    assert_same(read_image(tmp_path / "out.tif"), image.repeat(2, 0).repeat(2, 1))


# ---- Georeferencing ----


def write_map(path, image, pixel, west=1000.0):
    keys = [1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32633]
    tags = [
        (33550, "d", 3, (pixel, pixel, 0)),
        (33922, "d", 6, (0, 0, 0, west, 2000, 0)),
        (34735, "H", len(keys), keys),
    ]
    return write_image(path, image, extratags=tags)


@pytest.mark.parametrize(
    "step",
    [
        "crop x=5 y=3",
        "pad left=4 top=9 fill=nodata",
        "flip direction=both",
        "rotate degrees=90 expand=no",
        "rotate degrees=-33",
        "resize width=131 height=90 kernel=linear",
    ],
)
@pytest.mark.exhaustive
def test_pixels_keep_their_place_on_the_ground(tmp_path, step):
    gdal = pytest.importorskip("osgeo.gdal")
    gdal.UseExceptions()

    def height_at(transform, shape):
        y, x = np.indices(shape) + 0.5
        east = transform[0] + x * transform[1] + y * transform[2]
        return east + np.pi * (transform[3] + x * transform[4] + y * transform[5])

    image = height_at((1000, 10, 0, 2000, 0, -10), (40, 53)).astype("int32")
    path = write_map(tmp_path / "in.tif", image, 10)
    halotile("run", "-e", step, path, "-o", tmp_path / "out.tif")
    result = read_image(tmp_path / "out.tif")
    expected = height_at(gdal.Open(str(tmp_path / "out.tif")).GetGeoTransform(), result.shape)
    inside = ndimage.binary_erosion(result > 0, iterations=3)
    assert inside.sum() > 1000
    np.testing.assert_allclose(result[inside], expected[inside], atol=1.5)


def test_like_takes_a_size_and_checks_the_extent(tmp_path):
    image = random_image((20, 30), "uint16")
    coarse = write_map(tmp_path / "coarse.tif", image, 20)
    fine = write_map(tmp_path / "fine.tif", random_image((40, 60)), 10)
    result = apply("resize like=fine", {"source": coarse, "fine": fine}, dtype="float32")
    assert_close(result, resized(image, (40, 60), "lanczos"))

    write_map(fine, random_image((40, 60)), 10, west=1010)
    (tmp_path / "like.ini").write_text("[fine]\nfile = fine.tif\n[resize]\nlike = fine\n")
    assert "different ground" in fails(2, "plan", tmp_path / "like.ini", coarse)


@pytest.mark.parametrize("metres", [0.49, 0.51, 1.9, 17])
def test_like_gives_a_grid_that_the_next_step_accepts(tmp_path, metres):
    """Inputs may be a twentieth of a pixel apart, which is 0.5 m here, and 2 m before resizing."""
    coarse = write_map(tmp_path / "a_MS.tif", random_image((10, 10)), 40, west=1000 + metres)
    write_map(tmp_path / "a_PAN.tif", random_image((40, 40)), 10)
    assert plan_refusal("pansharpen", coarse) is None


@pytest.mark.parametrize(("pixel", "other"), [(30, 15), (15, 30)])
def test_like_follows_a_grid_that_shares_the_corner_centres(tmp_path, pixel, other):
    """As Landsat's bands do. A plane must keep its height at each place on the ground."""

    def plane(name, size):
        y, x = np.mgrid[0:571:size, 0:871:size].astype("float32")
        corner = (0, 0, 0, 1000 - size / 2, 5000 + size / 2, 0)
        tags = [(33550, "d", 3, (size, size, 0), False), (33922, "d", 6, corner, False)]
        return write_image(tmp_path / name, x + 3 * y, extratags=tags), x + 3 * y

    (source, samples), (grid, heights) = plane("in.tif", pixel), plane("grid.tif", other)
    steps = {
        "error": ["resize like=grid kernel=linear", "expr input=branch1_1,grid expr=a-b"],
        "nearest": "resize like=grid kernel=nearest",
    }
    results = assert_tiling_invariant(steps, {"source": source, "grid": grid}, tiles=["16x16"])
    assert np.abs(results["error"][1:-1, 1:-1]).max() < 1e-3
    shared = results["nearest"][::2, ::2] if other < pixel else results["nearest"]
    assert_same(shared, samples if other < pixel else heights)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("crop x=30", "outside the image"),
        ("crop y=5 height=16", "height is 20"),
        ("crop margin=10", "leaves nothing"),
        ("crop margin=1 x=2", "both margin and x"),
        ("pad margin=2147483647", "a side must be"),
        ("pad margin=1 fill=red", "nodata"),
        ("pad margin=1 fill=1,5", "decimal point"),
        ("rotate degrees=90 fill=red", "nodata"),
        ("resize", "scale, or width"),
        ("resize scale=2 width=5", "in one way"),
        ("resize scale=0", "above 0"),
        ("resize scale=1e9", "limit"),
    ],
)
def test_refusals(tmp_path, step, message):
    path = write_image(tmp_path / "in.tif", random_image((20, 30)))
    assert message in fails(2, "plan", "-e", step, path)
