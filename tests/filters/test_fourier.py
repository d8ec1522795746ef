"""Large kernels by Fourier transforms, and point spread functions."""

import numpy as np
import pytest
import tifffile
from scipy import integrate, ndimage, signal, special
from skimage import restoration

from support import (
    apply,
    assert_close,
    fails,
    halotile,
    halotile_json,
    random_image,
    read_image,
    run,
    write_image,
)

pytestmark = pytest.mark.filters

# As docs/volumes.md states them: of the largest sample, and of the result's largest.
BOUND, BOUND_OF_TEN_ITERATIONS = 2e-6, 1e-4


def as_matrix(weights):
    return "/".join(",".join(f"{weight:.9g}" for weight in row) for row in weights)


def lopsided_psf(shape, seed=0):
    grids = np.ogrid[tuple(slice(-1, 1, 1j * side) for side in shape)]
    psf = np.exp(-4 * sum(grid**2 for grid in grids)) * (
        0.5 + random_image(shape, "float64", seed=seed)
    )
    return (psf / psf.sum()).astype("float32")


def blur(image, psf):
    padded = np.pad(
        image.astype(float), [((side - 1) // 2, side // 2) for side in psf.shape], "symmetric"
    )
    return signal.fftconvolve(padded, psf.astype(float), "valid")


def richardson_lucy(image, psf, iterations):
    estimate = np.ones(image.shape)
    for _ in range(iterations):
        estimate *= blur(image / blur(estimate, psf), np.flip(psf))
    return estimate


def sweeps_of(step, source, *args):
    return halotile_json("plan", "-e", step, source, *args)["images"][0]["sweeps"]


def kinds_of(sweep):
    return [kernel["kind"] for kernel in sweep["kernels"]]


def need_a_cpu():
    if '"cpu"' not in run("devices", "--json").stdout:
        pytest.skip("it counts the workers of a CPU device, and there is none")


def test_the_planner_chooses_by_the_size_of_the_kernel(tmp_path):
    source = tmp_path / "in.tif"
    tifffile.imwrite(source, shape=(9000, 9000), dtype="uint8")
    for weights, is_large in (
        (lopsided_psf((7, 7)), False),
        (lopsided_psf((41, 41)), True),
        (np.ones((41, 41)), False),
    ):
        assert (
            "fourier" in kinds_of(sweeps_of(f"convolve matrix={as_matrix(weights)}", source)[0])
        ) == is_large


@pytest.mark.sanitize
@pytest.mark.parametrize("tile", [None, "48x17"])
def test_a_large_matrix(tile, storage):
    image = random_image((67, 101), "uint16", bands=2)
    weights = lopsided_psf((24, 31)) - np.float32(0.001)
    result = apply(
        f"convolve matrix={as_matrix(weights)} divisor=2", image, tile=tile, storage=storage
    )
    exact = ndimage.correlate(image.astype(float), weights[..., None].astype(float) / 2)
    np.testing.assert_allclose(result, exact, rtol=0, atol=BOUND * 65535 * np.abs(weights).sum())


@pytest.mark.exhaustive
@pytest.mark.parametrize("border", ["mirror", "nearest", "constant", "wrap"])
def test_borders_in_float64(border):
    image = random_image((67, 101), "float64")
    weights = np.round(lopsided_psf((25, 21)).astype(float), 6)
    result = apply(f"convolve matrix={as_matrix(weights)} border={border}", image, tile="48x40")
    assert_close(result, ndimage.correlate(image, weights, mode=border), 1e-13)


def test_invalid_samples_are_left_out(storage):
    image = random_image((67, 101), "float32")
    image[40:, 60:] = random_image((27, 41), "float32", invalid=0.4)
    weights = lopsided_psf((25, 21))
    valid = ~np.isnan(image)
    exact = ndimage.correlate(np.nan_to_num(image), weights) / ndimage.correlate(
        valid * 1.0, weights
    )
    for tile in (None, "32x20"):
        result = apply(f"convolve matrix={as_matrix(weights)}", image, tile=tile, storage=storage)
        assert_close(result, np.where(valid, exact, np.nan), 1e-5)


@pytest.mark.parametrize("wild", [np.inf, 1e30])
def test_a_wild_sample_spoils_only_its_own_window(wild, storage):
    image = random_image((67, 101), "float32")
    tame = ndimage.correlate(image, weights := lopsided_psf((25, 21)))
    image[5, 7] = wild
    result = apply(f"convolve matrix={as_matrix(weights)}", image, storage=storage)
    assert not result[5, 7] < 1e20
    assert_close(result[20:], tame[20:])


@pytest.mark.parametrize("side", [5, 13])
def test_a_psf_for_each_channel(tmp_path, side, storage):
    stack = random_image((2, 9, 2, 37, 45), "uint16")
    psfs = np.stack([lopsided_psf((4, side, side), seed) for seed in (1, 2)], 1)
    psf = write_image(tmp_path / "psf.tif", psfs * [[[1]], [[7]]], axes="ZCYX")
    result = apply(
        f"convolve psf={psf}", stack, axes="TZCYX", dtype="float32", tile="32x20", storage=storage
    )
    for t, channel in np.ndindex(2, 2):
        assert_close(result[t, :, channel], blur(stack[t, :, channel], psfs[:, channel]), 3e-6)


@pytest.mark.sanitize
@pytest.mark.parametrize("tile", [None, "32x20"])
def test_deconvolve_matches_scikit_image(tmp_path, tile, storage):
    stack = random_image((12, 37, 45), "uint16")
    psf = lopsided_psf((5, 11, 13))
    path = write_image(tmp_path / "psf.tif", psf, axes="ZYX")
    result = apply(
        f"deconvolve psf={path} border=constant", stack, axes="ZYX", tile=tile, storage=storage
    )
    expected = restoration.richardson_lucy(stack.astype(float), psf.astype(float), 10, clip=False)
    assert_close(result, expected, BOUND_OF_TEN_ITERATIONS)


@pytest.mark.exhaustive
@pytest.mark.parametrize("border", ["reflect", "wrap"])
def test_deconvolve_with_holes_and_statistics_after(tmp_path, border, storage):
    image = random_image((67, 101), "float32") + 0.1
    image[50:, 80:] = np.nan
    psf = lopsided_psf((21, 23))
    valid = ~np.isnan(image)

    def spread(samples, kernel):
        sums = ndimage.convolve(np.where(valid, samples, 0), kernel, mode=border)
        return sums / np.maximum(ndimage.convolve(valid * 1.0, kernel, mode=border), 1e-30)

    estimate = np.where(valid, 1.0, np.nan)
    for _ in range(4):
        estimate = estimate * spread(image / np.maximum(spread(estimate, psf), 1e-30), np.flip(psf))
    path = write_image(tmp_path / "psf.tif", psf)
    steps = [f"deconvolve psf={path} iterations=4 border={border}", "stretch low=0 high=100"]
    result = apply(steps, image, tile="48x40", dtype="float32", storage=storage)
    low, high = np.nanmin(estimate), np.nanmax(estimate)
    assert_close(result, 255 * (estimate - low) / (high - low), 1e-4)


@pytest.mark.exhaustive
def test_beads_in_the_dark(tmp_path):
    """The transforms' noise is far larger than the light at the edge of each bead."""
    beads = np.zeros((160, 200))
    beads[tuple(np.random.default_rng(0).integers(15, 145, (2, 12)))] = 1e5
    psf = lopsided_psf((25, 25)).astype(float) ** 6
    psf /= psf.sum()
    image = ndimage.convolve(beads, psf).astype("float32")
    estimate = np.ones(image.shape)
    for _ in range(10):
        estimate *= ndimage.correlate(
            image / np.maximum(ndimage.convolve(estimate, psf), 1e-300), psf
        )
    result = apply(f"deconvolve psf={write_image(tmp_path / 'psf.tif', psf)}", image)
    assert_close(result, estimate, BOUND_OF_TEN_ITERATIONS)


@pytest.mark.exhaustive
def test_a_stack_four_times_the_memory(tmp_path):
    stack = random_image((64, 512, 512), "uint16") // 16 + 100
    psf = lopsided_psf((7, 15, 15))
    source = write_image(tmp_path / "in.tif", stack, axes="ZYX", compression="zlib")
    step = f"deconvolve iterations=2 psf={write_image(tmp_path / 'psf.tif', psf, axes='ZYX')}"
    halotile(
        "run", "-e", step, source, "-o", tmp_path / "out.tif", "--memory", "8M", "--threads", "2"
    )
    assert_close(read_image(tmp_path / "out.tif"), richardson_lucy(stack, psf, 2), 1e-5)


def test_iterations_take_no_more_work_each_and_no_more_disk(tmp_path):
    need_a_cpu()
    source = tmp_path / "in.tif"
    tifffile.imwrite(
        source, shape=(200, 96, 96), dtype="uint16", ome=True, metadata={"axes": "ZYX"}
    )
    psf = write_image(tmp_path / "psf.tif", lopsided_psf((15, 31, 31)), axes="ZYX")
    few, many = (
        halotile_json(
            "plan",
            "-e",
            f"deconvolve psf={psf} iterations={count}",
            source,
            "--threads",
            "4",
            "--device",
            "cpu",
        )["images"][0]
        for count in (3, 30)
    )
    assert many["spill_bytes"] == few["spill_bytes"]
    assert {sweep["workers"] for sweep in many["sweeps"]} == {4}
    assert max(sweep["work_with_halos"] for sweep in many["sweeps"]) == max(
        sweep["work_with_halos"] for sweep in few["sweeps"]
    )


@pytest.mark.exhaustive
def test_a_narrow_volume_under_a_gaussian_uses_every_core(tmp_path):
    need_a_cpu()
    source = tmp_path / "in.tif"
    tifffile.imwrite(
        source, shape=(64, 256, 256), dtype="uint16", ome=True, metadata={"axes": "ZYX"}
    )
    for sweep in sweeps_of(
        "deconvolve sigma=3 sigma_z=2 iterations=20", source, "--threads", "2", "--device", "cpu"
    ):
        assert sweep["workers"] == 2
        assert sweep["work_with_halos"] < 2.5


# ---- Computed point spread functions ----


def point_source(path, shape, sizes):
    point = np.zeros(shape, "float32")
    point[(shape[0] // 2, ..., shape[-2] // 2, shape[-1] // 2)] = 1
    axes = "ZCYX" if len(shape) == 4 else "ZYX"
    metadata = {
        "axes": axes,
        **{f"PhysicalSize{axis}": size for axis, size in zip("ZYX", sizes, strict=True)},
    }
    return write_image(path, point, axes=axes, metadata=metadata)


def test_a_computed_psf_follows_diffraction(tmp_path):
    source = point_source(tmp_path / "in.tif", (7, 2, 41, 61), (0.2, 0.024, 0.016))
    psf = apply(
        "convolve na=1.2 wavelength='480nm, 0.65um' refractive_index=1.33 border=constant", source
    )
    y, x = np.ogrid[-20:21, -30:31]
    radii = np.hypot(0.024 * y, 0.016 * x) + 1e-9
    for channel, wavelength in enumerate((0.48, 0.65)):
        wave = 2 * np.pi / wavelength
        shown = psf[:, channel] / psf[3, channel].max()
        assert_close(
            shown[3], (2 * special.j1(wave * 1.2 * radii) / (wave * 1.2 * radii)) ** 2, 5e-3
        )
        pupil = np.linspace(0, 1, 2001)
        phases = wave * 0.2 * np.arange(-3, 4)[:, None] * np.sqrt(1.33**2 - (1.2 * pupil) ** 2)
        on_axis = np.abs(integrate.trapezoid(2 * pupil * np.exp(1j * phases), pupil)) ** 2
        assert_close(shown[:, 20, 30], on_axis, 5e-3)


@pytest.mark.exhaustive
def test_confocals_and_light_sheets(tmp_path):
    source = point_source(tmp_path / "in.tif", (5, 31, 31), (0.2, 0.02, 0.02))
    optics = "convolve na=1.1 wavelength=520 refractive_index=1.33 border=constant"
    wide, confocal, sheet = (
        apply(f"{optics} {more}", source) for more in ("", "microscope=confocal", "sheet=0.8um")
    )
    wide /= wide.max()
    assert_close(confocal / confocal.max(), wide**2, 5e-3)
    assert_close(
        sheet / sheet.max(), wide * 0.5 ** (np.arange(-2, 3)[:, None, None] / 2) ** 2, 1e-3
    )


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("psf=zeros.tif", "some sample above 0 in each channel"),
        ("psf=three.tif", "psf is given for 3 channels, and source has 2"),
        ("na=1.4 wavelength=520", "needs wavelength and refractive_index"),
        ("na=1.4 wavelength=520 refractive_index=1.33", "na must be below"),
        ("na=1 wavelength=0.52 refractive_index=1.33", "0.52 nm is not light"),
        ("na=1 wavelength=520s refractive_index=1.33", "'s' is no unit of length"),
        ("na=1 wavelength=450 520 600 refractive_index=1.33", "wavelength is given for 3 channels"),
        ("sigma=1 wavelength=520", "needs na too"),
        ("na=1 psf=three.tif", "one or the other"),
    ],
)
def test_refusals(tmp_path, keys, cause):
    source = point_source(tmp_path / "in.tif", (5, 2, 9, 9), (0.2, 0.1, 0.1))
    write_image(
        tmp_path / "zeros.tif", np.ones((3, 2, 3, 3), "float32") * [[[1]], [[0]]], axes="ZCYX"
    )
    write_image(tmp_path / "three.tif", np.ones((3, 3, 5, 5), "float32"), axes="ZCYX")
    assert cause in fails(
        2, "run", "-e", f"deconvolve {keys}", source, "-o", "out.tif", cwd=tmp_path
    )
