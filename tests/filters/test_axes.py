"""z and t as axes like x and y: windows, crops, flips, reslices, resizing and projections."""

import warnings

import numpy as np
import pytest
import tifffile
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

pytestmark = pytest.mark.filters

BORDERS = ("reflect", "mirror", "nearest", "constant", "wrap")


def hyperstack(dtype="uint16", **options):
    return random_image((7, 4, 21, 35), dtype, **options)


def quietly(function, *args, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        return function(*args, **options)


# ---- Windows along t ----


def test_windows_in_four_dimensions(storage):
    stack = hyperstack()
    exact = stack.astype(float)
    steps = {
        "gaussian": "gaussian sigma=1 sigma_z=0.7 sigma_t=1.5",
        "mean": "mean radius=1 radius_z=1 radius_t=9",
        "erode": "erode radius=2 radius_t=2",
        "median": "median radius=1 radius_t=1",
    }
    results = assert_tiling_invariant(
        steps, stack, axes="TZYX", dtype="float32", storage=storage, tiles=["16x16"]
    )
    assert_close(results["gaussian"], ndimage.gaussian_filter(exact, (1.5, 0.7, 1, 1)))
    assert_close(results["mean"], ndimage.uniform_filter(exact, (19, 3, 3, 3)))
    assert_close(results["erode"], ndimage.minimum_filter(exact, (5, 1, 5, 5)), 0)
    assert_close(results["median"], ndimage.median_filter(exact, (3, 1, 3, 3)), 0)


@pytest.mark.exhaustive
def test_the_other_filters_along_t(storage):
    stack = hyperstack("uint8") // 32
    exact = stack.astype(float)
    steps = {
        "log": "log sigma=1 sigma_z=0.8 sigma_t=1.2",
        "dog": "dog sigma=1 sigma_t=1",
        "tophat": "tophat radius=1 radius_z=1 radius_t=2",
        "rank": "rank radius=2 radius_z=1 radius_t=2 percentile=30",
        "majority": "majority radius=1 radius_t=1",
        "disk": "mean radius=2 shape=disk radius_t=1",
    }
    results = assert_tiling_invariant(
        steps, stack, axes="TZYX", dtype="float32", storage=storage, tiles=["16x16"]
    )
    assert_close(results["log"], ndimage.gaussian_laplace(exact, (1.2, 0.8, 1, 1)), 1e-4)
    blurs = [ndimage.gaussian_filter(exact, (sigma, 0, sigma, sigma)) for sigma in (1, 1.6)]
    assert_close(results["dog"], blurs[0] - blurs[1], 1e-4)
    assert_close(results["tophat"], ndimage.white_tophat(exact, (5, 3, 3, 3)), 0)
    assert_close(results["rank"], ndimage.percentile_filter(exact, 30, (5, 3, 5, 5)), 0)
    votes = [ndimage.correlate((stack == value) * 1, np.ones((3, 1, 3, 3))) for value in range(8)]
    assert_close(results["majority"], np.argmax(votes, axis=0), 0)
    disk = np.hypot(*np.ogrid[-2:3, -2:3]) <= 2
    assert_close(
        results["disk"], ndimage.correlate(exact, np.tile(disk, (3, 1, 1, 1)) / (3 * disk.sum()))
    )


@pytest.mark.exhaustive
@pytest.mark.parametrize("border", BORDERS)
def test_borders_along_t(border, storage):
    stack = random_image((5, 19, 23), "float32")
    steps = {
        "near": f"gaussian sigma=1 sigma_t=0.6 border={border}",
        "far": f"rank radius_t=17 percentile=40 border={border}",
    }
    results = assert_tiling_invariant(steps, stack, axes="TYX", storage=storage, tiles=["16x16"])
    assert_close(results["near"], ndimage.gaussian_filter(stack, (0.6, 1, 1), mode=border))
    pad = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge"}.get(border, border)
    padded = np.pad(stack, ((17, 17), (0, 0), (0, 0)), pad)
    assert_same(results["far"], ndimage.percentile_filter(padded, 40, (35, 1, 1))[17:-17])


def running_rank(series, radius, percentile):
    """Along the first axis, leaving NaN out."""
    padded = np.pad(series, [(radius, radius)] + [(0, 0)] * (series.ndim - 1), "symmetric")
    windows = np.sort(np.lib.stride_tricks.sliding_window_view(padded, 2 * radius + 1, axis=0))
    counts = (windows == windows).sum(-1, keepdims=True)
    ranks = np.clip(np.floor(counts * percentile / 100).astype(int), 0, np.maximum(counts - 1, 0))
    return np.where(series == series, np.take_along_axis(windows, ranks, -1)[..., 0], series)


@pytest.mark.oclgrind
def test_a_short_running_percentile():
    series = random_image((45, 3, 5), "int16")
    assert_same(
        apply("rank radius_t=16 percentile=20", series, axes="TYX"), running_rank(series, 16, 20)
    )


@pytest.mark.parametrize(
    ("dtype", "axes"),
    [("float32", "ZYX"), *((dtype, "TYX") for dtype in ("uint8", "uint16", "int32", "float64"))],
)
@pytest.mark.exhaustive
def test_a_running_percentile_over_many_planes(dtype, axes, storage):
    series = random_image((2300, 3, 19), dtype, invalid=0.2 * dtype.startswith("float"))
    if dtype.startswith("float"):
        series -= 0.5
        series[100:400, 0] = np.nan
    for radius, percentile in ((20, 8), (300, 100), (16, 0)):
        step = f"rank radius_{axes[0].lower()}={radius} percentile={percentile}"
        assert_same(
            apply(step, series, axes=axes, storage=storage),
            running_rank(series, radius, percentile),
        )


@pytest.mark.sanitize
@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.exhaustive
def test_a_long_recording_keeps_to_its_memory(tmp_path, compression):
    series = random_image((1500, 64, 96), "uint16")
    source = write_image(tmp_path / "in.tif", series, axes="TYX", compression=compression)
    job = ("-e", "rank radius_t=400 percentile=10", source, "--memory", "12M", "--threads", "2")
    for sweep in halotile_json("plan", *job)["images"][0]["sweeps"]:
        assert sweep["memory"]["host_bytes"] <= 12 << 20
    halotile("run", *job, "-o", tmp_path / "out.tif")
    some = np.s_[:, ::9, ::19]
    assert_same(read_image(tmp_path / "out.tif")[some], running_rank(series[some], 400, 10))


@pytest.mark.exhaustive
def test_a_fold_after_a_window_along_t(storage):
    stack = hyperstack("float32", invalid=0.001)
    steps = {axis: ["dilate radius_t=1", f"project axis={axis} method=mean"] for axis in "zt"}
    results = assert_tiling_invariant(steps, stack, axes="TZYX", storage=storage, tiles=["16x16"])
    dilated = ndimage.maximum_filter(np.nan_to_num(stack, nan=-1), (3, 1, 1, 1))
    dilated[np.isnan(stack)] = np.nan
    for axis in "zt":
        assert_close(results[axis], np.nanmean(dilated, "tz".index(axis)))


def test_one_frame_is_repeated_beside_a_window_along_t():
    series = random_image((9, 21, 35), "float32") + 1
    pipeline = """
        [baseline]
        filter = project
        method = median
        [smooth]
        filter = mean
        input = source
        radius_t = 1
        [expr]
        input = smooth, baseline
        expr = smooth / baseline - 1
    """
    expected = ndimage.uniform_filter(series, (3, 1, 1)) / np.median(series, 0) - 1
    assert_close(assert_tiling_invariant(pipeline, series, axes="TYX", tiles=["16x16"]), expected)


@pytest.mark.parametrize("axis", ["z", pytest.param("t", marks=pytest.mark.exhaustive)])
def test_nlmeans_across_planes(axis, storage):
    stack = random_image((5, 13, 18), "float32")
    step = f"nlmeans h=0.4 patch=1 search=2 patch_{axis}=1 search_{axis}=1"
    result = assert_tiling_invariant(
        step, stack, axes=axis.upper() + "YX", storage=storage, tiles=["16x16"]
    )
    padded = np.pad(stack.astype(float), 3, "symmetric")
    sums = totals = 0
    for offset in np.ndindex(3, 5, 5):
        moved = np.roll(padded, np.subtract(offset, (1, 2, 2)), (0, 1, 2))
        weights = np.exp(-ndimage.uniform_filter((moved - padded) ** 2, 3) / 0.4**2)
        sums, totals = sums + weights * moved, totals + weights
    assert_close(result, (sums / totals)[3:-3, 3:-3, 3:-3])


def test_a_cl_filter_along_t(tmp_path):
    (tmp_path / "rise.cl").write_text(
        "//! [filter]\n//! radius_t = 1\n//! widens = yes\n"
        "return in(0, 0) - ht_in(0, 0, 0, 0, -RADIUS_T, band);\n"
    )
    series = random_image((6, 21, 35), "uint8")
    result = assert_tiling_invariant(str(tmp_path / "rise.cl"), series, axes="TYX", tiles=["16x16"])
    assert_close(result, np.diff(series.astype(float), axis=0, prepend=series[:1]), 0)


# ---- Moving planes ----


@pytest.mark.oclgrind
@pytest.mark.sanitize
def test_crop_flip_and_reslice(storage):
    stack = random_image((5, 4, 2, 11, 19), "uint16")
    steps = {
        "crop": "crop x=3 height=9 z=1 depth=2 t=2 frames=3",
        "frame": "crop t=4",
        "back": "flip direction=z",
        "earlier": "flip direction=t",
        "top": "reslice",
        "left": "reslice plane=yz",
    }
    results = assert_tiling_invariant(steps, stack, axes="TZCYX", storage=storage, tiles=["16x16"])
    assert_same(results["crop"], stack[2:5, 1:3, :, :9, 3:])
    assert_same(results["frame"], stack[4])
    assert_same(results["back"], stack[:, ::-1])
    assert_same(results["earlier"], stack[::-1])
    assert_same(results["top"], stack.transpose(0, 3, 2, 1, 4))
    assert_same(results["left"], stack.transpose(0, 4, 2, 1, 3))


def test_a_time_series_is_resliced_into_kymographs():
    series = random_image((6, 11, 19), "uint16")
    assert_same(apply("reslice", series, axes="TYX"), series.transpose(1, 0, 2))


@pytest.mark.exhaustive
def test_windows_before_and_after_moved_planes(storage):
    stack = hyperstack("float32")
    blur = "gaussian sigma=1 sigma_z=1 sigma_t=1 border=wrap"
    steps = [blur, "flip direction=t", "reslice plane=yz", "crop z=2 t=1", blur]
    expected = ndimage.gaussian_filter(stack, 1, mode="wrap")[::-1].transpose(0, 3, 1, 2)[1:, 2:]
    result = assert_tiling_invariant(steps, stack, axes="TZYX", storage=storage, tiles=["16x16"])
    assert_close(result, ndimage.gaussian_filter(expected, 1, mode="wrap"))


def test_a_crop_reads_only_its_planes(tmp_path):
    stack = hyperstack()
    source = write_image(tmp_path / "in.tif", stack, axes="TZYX", compression="zlib")
    with tifffile.TiffFile(source) as tiff:
        spoiled = [
            page.dataoffsets[0] for number, page in enumerate(tiff.pages) if number not in (13, 14)
        ]
    with source.open("r+b") as file:
        for offset in spoiled:
            file.seek(offset)
            file.write(bytes(8))
    assert_same(apply("crop z=1 depth=2 t=3 frames=1", source), stack[3, 1:3])
    fails(1, "run", "-e", "crop z=1 depth=3 t=3 frames=1", source, "-o", tmp_path / "out.tif")


def resized_planes(stack, planes, kernel):
    """Pillow's, along the first axis."""
    flat = Image.fromarray(stack.reshape(len(stack), -1).astype("float32"))
    return np.asarray(flat.resize((flat.width, planes), kernel)).reshape(planes, *stack.shape[1:])


@pytest.mark.parametrize("axis", ["z", pytest.param("t", marks=pytest.mark.exhaustive)])
def test_resize_along_the_stack(axis, storage):
    stack = random_image((11, 13, 37), "float32")
    kernels = {"nearest": Image.NEAREST, "linear": Image.BILINEAR, "lanczos": Image.LANCZOS}
    sizes = {0.4: 4, 2.3: 25}
    steps = {
        f"{kernel}{planes}": f"resize scale_{axis}={scale} kernel={kernel}"
        for kernel in kernels
        for scale, planes in sizes.items()
    }
    results = assert_tiling_invariant(
        steps, stack, axes=axis.upper() + "YX", storage=storage, tiles=["16x16"]
    )
    for kernel, theirs in kernels.items():
        for planes in sizes.values():
            assert_close(results[f"{kernel}{planes}"], resized_planes(stack, planes, theirs))


@pytest.mark.exhaustive
@pytest.mark.parametrize("scale", [0.6, 2.5])
def test_resize_along_z_treats_holes_as_along_y(scale, storage):
    stack = random_image((15, 3, 37), "float32", invalid=0.2)
    planes = round(15 * scale + 0.01)
    steps = {
        "z": f"resize scale_z={scale}",
        "y": ["reslice", f"resize width=37 height={planes}", "reslice"],
    }
    results = apply_each(steps, stack, axes="ZYX", storage=storage)
    assert_close(results["z"], results["y"])


# ---- Projections ----


def test_project_along_any_axis(storage):
    stack = hyperstack()
    steps = {
        f"{method}_{axis}": f"project axis={axis} method={method}"
        for axis in "xy"
        for method in ("max", "mean")
    }
    steps |= {f"median_{axis}": f"project axis={axis} method=median" for axis in "xyzt"}
    results = assert_tiling_invariant(steps, stack, axes="TZYX", storage=storage, tiles=["16x16"])
    for name, result in results.items():
        method, axis = name.split("_")
        assert_close(result, getattr(np, method)(stack, "tzyx".index(axis)), 1e-6)


def test_percentiles_leave_out_invalid_samples(storage):
    stack = random_image((23, 13, 37), "float32", invalid=0.3) ** 9 - 0.01
    stack[:, 0, :3] = np.nan
    stack[:, 1] = np.round(stack[:, 1], 1)
    stack[5, 2, :20] = np.inf
    steps = {
        str(percent): f"project method=percentile percentile={percent}"
        for percent in (0, 12.5, 50, 80)
    }
    results = assert_tiling_invariant(steps, stack, axes="ZYX", storage=storage, tiles=["16x16"])
    for percent, result in results.items():
        assert_close(
            result, quietly(np.nanpercentile, stack.astype(float), float(percent), 0), 1e-6
        )


def test_a_plane_projects_to_a_row():
    image = random_image((67, 101), "uint16")
    results = apply_each({axis: f"project axis={axis} method=sum" for axis in "xy"}, image)
    assert_close(results["y"], image.sum(0)[None], 0)
    assert_close(results["x"], image.sum(1)[None], 0)


# ---- deskew ----


def sheet(path, stack, **metadata):
    sizes = {"PhysicalSizeX": 0.1, "PhysicalSizeY": 0.125, "PhysicalSizeZ": 0.4}
    return write_image(path, stack, axes="ZYX", metadata={"axes": "ZYX", **sizes, **metadata})


@pytest.mark.parametrize(("angle", "axis"), [(31.8, "x"), (-45, "y"), (120, "x")])
def test_deskew(tmp_path, angle, axis, storage):
    stack = random_image((9, 21, 35), "uint16")
    source = sheet(tmp_path / "in.tif", stack)
    result = assert_tiling_invariant(
        f"deskew angle={angle} axis={axis}",
        source,
        dtype="float32",
        storage=storage,
        tiles=["16x16"],
    )
    along = "zyx".index(axis)
    shift = np.sign(angle) * 0.4 * np.cos(np.radians(angle)) / (0.1 if axis == "x" else 0.125)
    matrix, offset, shape = np.eye(3), np.zeros(3), list(stack.shape)
    matrix[along, 0], offset[along] = -shift, min(8 * shift, 0)
    shape[along] += int(np.ceil(8 * abs(shift) - 1e-6))
    expected = ndimage.affine_transform(
        stack.astype(float), matrix, offset, shape, order=1, mode="grid-constant"
    )
    assert_close(result, expected)


@pytest.mark.exhaustive
def test_deskew_can_mark_what_no_plane_covers(tmp_path):
    source = sheet(tmp_path / "in.tif", np.full((4, 5, 20), 7, "float32"))
    result = apply("deskew angle=60 fill=nodata", source)
    covered = (np.arange(26) - 2 * np.arange(4)[:, None, None]) // 20 == 0
    assert_same(result, np.where(covered, np.float32(7), np.float32("nan")).repeat(5, 1))


@pytest.mark.parametrize(
    ("step", "axes", "cause"),
    [
        ("crop z=6", "ZYX", "z = 6 is outside the image, whose depth is 6"),
        ("crop t=2 frames=5", "TYX", "t + frames is 7, and the image's number of frames is 6"),
        ("crop t=1", "ZYX", "axes = t"),
        ("crop depth=0", "ZYX", "out of range"),
        ("flip direction=z", "TYX", "only one plane along z"),
        (
            "gaussian sigma_t=1",
            "ZYX",
            "read its slices as frames with axes = t",
        ),
        ("median radius=1 radius_t=1500", "TYX", "span 3001 planes, and the limit is 2047"),
        ("resize scale_z=0", "ZYX", "must be above 0"),
        ("project method=percentile", "ZYX", "as percentile = 10"),
        ("project method=mean percentile=4", "ZYX", "is for method = percentile"),
        ("deskew angle=30", "ZYX", "pixel_size = 0.1, 0.1, 0.5 um"),
        ("deskew angle=0", "ZYX", "would lie in one"),
    ],
)
def test_refusals(tmp_path, step, axes, cause):
    source = write_image(tmp_path / "in.tif", random_image((6, 9, 11)), axes=axes)
    assert cause in fails(2, "run", "-e", step, source, "-o", tmp_path / "out.tif")
    assert not (tmp_path / "out.tif").exists()
