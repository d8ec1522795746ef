"""Steps that need planes: what they see of a file's pages, their refusals, and a psf's voxels."""

import re

import numpy as np
import pytest
import tifffile
from scipy import ndimage, signal

from support import apply, assert_close, assert_same, fails, halotile, random_image, write_image
from support.command import plan_refusal
from support.makers import array_of, write_lsm
from support.outputs import convert
from support.reading import info, pages_of

PLANES = random_image((5, 19, 23), "uint16")
Z_STEPS = [
    "gaussian sigma=1 sigma_z=1",
    "log sigma=1 sigma_z=1",
    "dog sigma=1 sigma2_z=1",
    "deconvolve sigma=1 sigma_z=1",
    "mean radius=1 radius_z=1",
    "median radius=0 radius_z=10",
    "majority radius=1 radius_z=1",
    "tophat radius=1 radius_z=1",
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "input.tif"


def write_plain(path, pages):
    tifffile.imwrite(path, pages, metadata=None, photometric="minisblack")
    return path


def follow_hint(message):
    """The step for -e that sets the keys which a refusal proposes for [source]."""
    keys = re.findall(r"(axes|channels) = (\w+)", message.split("in [source]")[0])
    return "source " + " ".join(f"{key}={value}" for key, value in keys)


@pytest.mark.parametrize("step", Z_STEPS)
def test_a_z_parameter_on_a_time_series_is_refused(path, step):
    tifffile.imwrite(path, PLANES, imagej=True, metadata={"axes": "TYX"})
    message = fails(2, "plan", "-e", step, path)
    assert ("sigma_t" if "sigma" in step else "radius_t") in message
    assert not plan_refusal("-e", follow_hint(message), "-e", step, path)


@pytest.mark.parametrize("axes", ["TYX", "CYX", None])
def test_each_hint_gives_the_planes(path, axes):
    planes, step = PLANES.astype("uint8"), "dilate radius=0 radius_z=1"
    if axes:
        tifffile.imwrite(path, planes, imagej=True, metadata={"axes": axes})
    else:
        write_plain(path, planes)
    output = convert(path, steps=[follow_hint(fails(2, "plan", "-e", step, path)), step])
    assert_same(np.stack(pages_of(output)), ndimage.maximum_filter1d(planes, 3, 0))


def test_a_z_parameter_on_a_single_image_is_refused(path):
    assert "one plane along z" in fails(2, "plan", "-e", Z_STEPS[0], write_image(path, PLANES[0]))


def test_project_refuses_what_it_would_leave_as_it_is(path):
    write_plain(path, PLANES.astype("uint8"))
    assert "axes = z" in fails(2, "plan", "-e", "project", path)
    for axes in ("z", "none"):
        halotile("plan", "-e", f"source axes={axes}", "-e", "project", path)
    write_image(path, PLANES, axes="TYX")
    assert "use axis = t" in fails(2, "plan", "-e", "project axis=z", path)


def test_a_batch_projects_stacks_and_keeps_single_images(tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    write_image(folder / "single.tif", PLANES.max(0))
    write_plain(folder / "plain.tif", PLANES)
    tifffile.imwrite(folder / "shaped.tif", PLANES, metadata={"axes": "ZYX"})
    write_lsm(folder / "zeiss.tif", PLANES[None, None, :, None])
    halotile("run", "-q", "-e", "project", folder, "-o", tmp_path / "out")
    for source in folder.iterdir():
        assert_same(tifffile.imread(tmp_path / "out" / source.name), PLANES.max(0), source.name)


def test_one_threshold_serves_all_pages(path):
    pages = PLANES // 4096
    pages[2, 5:12] += 3000
    mask = convert(write_plain(path, pages), steps=["threshold"])
    assert_same(np.stack(pages_of(mask)) > 0, pages > 1000)
    assert [image["depth"] for image in info(mask)["images"]] == [5]
    apart = convert(path, steps=["source axes=none", "threshold"])
    assert all(page.any() for page in pages_of(apart))


@pytest.mark.parametrize("way", ["pages", "frames"])
@pytest.mark.parametrize("deep_first", [True, False])
def test_a_second_input_is_read_as_the_first(tmp_path, way, deep_first):
    small, path = PLANES.astype("uint8"), tmp_path / "bytes.tif"
    other = write_plain(path, small) if way == "pages" else write_image(path, small, axes="TYX")
    files = [write_plain(tmp_path / "deep.tif", PLANES), other][:: 1 if deep_first else -1]
    result = apply("expr expr=a+b input=source,other", dict(zip(["source", "other"], files)))
    assert_close(result, PLANES + small.astype(float))


def test_voxel_sizes_follow_a_resize(path):
    write_lsm(path, PLANES[None, None, :, None, :18, :22])
    output = convert(path, steps=["resize scale=0.5"])
    assert array_of(output, "ZYX").shape == (5, 9, 11)
    with tifffile.TiffFile(output) as tiff:
        assert tiff.pages[0].get_resolution() == pytest.approx((2, 1))
        assert tiff.imagej_metadata["spacing"] == pytest.approx(2)


# ---- The voxel size of a psf ----


def write_calibrated(path, image, step, spacing, unit="um"):
    metadata = {"axes": "ZYX", "unit": unit, "spacing": spacing}
    tifffile.imwrite(path, image, imagej=True, resolution=(1 / step,) * 2, metadata=metadata)
    return path


def one_iteration(image, psf):
    psf = psf / psf.sum()
    ratio = image / signal.convolve(np.ones(image.shape), psf, "same")
    return signal.correlate(ratio, psf, "same")


@pytest.mark.parametrize("calibrated", [True, False])
def test_a_finer_psf_is_resampled(path, calibrated):
    """Each voxel of the image covers 3 x 3 x 1 of the psf's, so their light adds up."""
    image, psf = PLANES.astype("float32") + 1, random_image((3, 9, 9), "float32")
    psf_path = write_calibrated(path.with_name("psf.tif"), psf, 100, 500, "nm")
    if calibrated:
        write_calibrated(path, image, 0.3, 0.5)
        psf = psf.reshape(3, 3, 3, 3, 3).sum((2, 4))
    else:
        tifffile.imwrite(path, image, resolution=(72, 72), metadata={"axes": "ZYX"})
    result = apply(f"deconvolve psf={psf_path} iterations=1 border=constant", path)
    assert_close(result, one_iteration(image, psf), 1e-4)


def test_a_coarser_psf_is_refused(path):
    psf = write_calibrated(path.with_name("psf.tif"), np.ones((5, 3, 3), "float32"), 0.1, 1)
    write_calibrated(path, PLANES, 0.1, 0.25)
    message = fails(2, "plan", "-e", f"deconvolve psf={psf}", path)
    assert "1 µm along z and source has 0.25 µm" in message
