"""Steps that have a direction see the picture as a viewer shows it."""

import numpy as np
import pytest
from PIL import Image, ImageOps
from scipy import ndimage

from support import assert_close, assert_same, random_image, read_image, write_image
from support.outputs import convert, gdal_read, tags

ORIENTATION = 274
GEOTIFF = [(33550, "d", 3, (1, 1, 0), False), (33922, "d", 6, (0, 0, 0, 9, 9, 0), False)]


def write_turned(path, image, orientation, *extra):
    return write_image(path, image, extratags=[(ORIENTATION, "H", 1, orientation, False), *extra])


def upright(image, orientation):
    picture = Image.fromarray(image)
    picture.getexif()[ORIENTATION] = orientation
    return np.asarray(ImageOps.exif_transpose(picture))


def as_shown(path):
    return upright(read_image(path), int(tags(path).get("Orientation", 1)))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_crop_takes_the_corner_that_a_viewer_shows(tmp_path, orientation):
    image = random_image()
    source = write_turned(tmp_path / "in.tif", image, orientation)
    result = as_shown(convert(source, steps=["crop width=10 height=20"]))
    assert_same(result, upright(image, orientation)[:20, :10])


def test_a_step_with_no_direction_leaves_the_pixels_as_stored(tmp_path):
    image = random_image()
    output = convert(write_turned(tmp_path / "in.tif", image, 6), steps=["gaussian sigma=1"])
    assert tags(output)["Orientation"] == 6
    assert_close(read_image(output), ndimage.gaussian_filter(image.astype(float), 1))


def test_inputs_meet_upright(tmp_path):
    image, other = random_image(), random_image((101, 67), seed=1)
    source = write_turned(tmp_path / "in.tif", image, 6)
    steps = [f"b file={write_image(tmp_path / 'b.tif', other)}", "expr input=source,b expr=a-b"]
    assert_same(as_shown(convert(source, steps=steps)), np.float32(upright(image, 6)) - other)


def test_a_geotiff_and_orient_no_keep_the_stored_rows(tmp_path):
    image, steps = random_image(), ["crop width=10 height=20"]
    placed = write_turned(tmp_path / "geo.tif", image, 6, *GEOTIFF)
    assert_same(gdal_read(convert(placed, steps=steps)), image[:20, :10])
    photo = write_turned(tmp_path / "photo.tif", image, 6)
    assert_same(
        read_image(convert(photo, "--set", "source.orient=no", steps=steps)), image[:20, :10]
    )


@pytest.mark.parametrize("degrees", [30, 90])
def test_a_circle_on_a_fax_stays_a_circle(tmp_path, degrees):
    rows, columns = np.mgrid[:98, :204] + 0.5
    disk = np.uint8(255) * (np.hypot(columns / 204 - 0.5, rows / 98 - 0.5) < 0.4)
    source = write_image(tmp_path / "fax.tif", disk, resolution=(204, 98))
    output = convert(source, steps=[f"rotate degrees={degrees}"])
    across, down = (np.divide(*tags(output)[name]) for name in ("XResolution", "YResolution"))
    rows, columns = np.nonzero(read_image(output) > 127)
    radii = 2 * np.sqrt(np.linalg.eigvalsh(np.cov(columns / across, rows / down)))
    np.testing.assert_allclose(radii, 0.4, rtol=0.01)
