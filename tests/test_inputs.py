"""What happens to a file's samples before the first step, and to steps with several inputs."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from support import (
    apply,
    assert_close,
    assert_same,
    assert_tiling_invariant,
    fails,
    halotile,
    random_image,
    read_image,
    write_image,
)

ORIENTATION, GDAL_METADATA = 274, 42112
UPRIGHT = {
    2: lambda a: a[:, ::-1],
    3: lambda a: a[::-1, ::-1],
    4: lambda a: a[::-1],
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: np.rot90(a, -1),
    7: lambda a: a[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90,
}
DIFFERENCE = "[expr]\ninput = source, other\nexpr = a - b\n"


@pytest.mark.parametrize("orientation", UPRIGHT)
def test_orient(tmp_path, orientation):
    image = random_image((37, 53), bands=3)
    tags = [(ORIENTATION, "H", 1, orientation, False)]
    source, output = write_image(tmp_path / "in.tif", image, extratags=tags), tmp_path / "out.tif"
    halotile("run", "-e", "source orient=yes", source, "-o", output, "--tile=16x16")
    assert_same(read_image(output), UPRIGHT[orientation](image))
    with tifffile.TiffFile(output) as tiff:
        assert tiff.pages[0].tags.valueof(ORIENTATION, 1) == 1


def test_unscale():
    image = random_image((9, 11), "int16", bands=2, invalid=0.2, nodata=-1)
    items = "".join(
        f'<Item name="{role.upper()}" sample="{band}" role="{role}">{value}</Item>'
        for band, role, value in [(0, "scale", 0.01), (0, "offset", -5), (1, "scale", 2)]
    )
    tags = [(GDAL_METADATA, "s", 0, f"<GDALMetadata>{items}</GDALMetadata>", False)]
    result = apply("[source]\nunscale = yes", image, nodata=-1, extratags=tags)
    assert result.dtype == np.float32
    assert_close(result, np.where(image == -1, np.nan, image * [0.01, 2] + [-5, 0]))


def test_a_mask_is_heeded_and_kept(tmp_path):
    image, valid = random_image((40, 50), bands=3), np.ones((40, 50), bool)
    valid[3:9, 5:20] = False
    source, output = tmp_path / "in.tif", tmp_path / "out.tif"
    with tifffile.TiffWriter(source) as tiff:
        tiff.write(image, photometric="rgb", metadata=None)
        tiff.write(valid, photometric="mask", subfiletype=4, metadata=None)
    halotile("run", "-e", "gaussian sigma=1", source, "-o", output, "--tile=16x16")
    weight = np.repeat(valid[..., None], 3, 2).astype(float)
    sums = [ndimage.gaussian_filter(a, (1, 1, 0)) for a in (image * weight, weight)]
    with tifffile.TiffFile(output) as tiff:
        assert_close(tiff.pages[0].asarray(), weight * sums[0] / np.maximum(sums[1], 1e-9))
        assert_same(tiff.pages[1].asarray() != 0, valid)


@pytest.mark.filters
def test_one_band_and_one_plane_are_repeated(tmp_path, storage):
    stack, flat = random_image((2, 3, 2, 19, 21)), random_image((19, 21), "uint16", seed=1)
    images = {"source": stack, "other": write_image(tmp_path / "flat.tif", flat)}
    result = assert_tiling_invariant(DIFFERENCE, images, axes="TZCYX", storage=storage)
    assert_same(result, stack.astype("float32") - flat)


def grid(east):
    return [(33550, "d", 3, (10, 10, 0), False), (33922, "d", 6, (0, 0, 0, east, 5e6, 0), False)]


@pytest.mark.parametrize(
    ("shape", "east", "cause"),
    [
        ((9, 12, 3), 500_000, "differ in size: source is 11 x 9 and other is 12 x 9"),
        ((9, 11, 2), 500_000, "bands"),
        ((9, 11, 3), 500_005, "differ in georeferencing"),
    ],
)
def test_inputs_that_disagree_are_refused(tmp_path, shape, east, cause):
    source = write_image(tmp_path / "in.tif", random_image((9, 11, 3)), extratags=grid(500_000))
    write_image(tmp_path / "other.tif", random_image(shape), extratags=grid(east))
    (tmp_path / "p.ini").write_text("[other]\nfile = other.tif\n" + DIFFERENCE)
    message = fails(2, "run", tmp_path / "p.ini", source, "-o", tmp_path / "out.tif")
    assert "p.ini:" in message
    assert "step expr" in message
    assert cause in message
    assert not (tmp_path / "out.tif").exists()


def test_no_input_is_ever_overwritten(tmp_path):
    source = write_image(tmp_path / "in.tif", random_image())
    other = write_image(tmp_path / "other.tif", random_image())
    (tmp_path / "link.tif").symlink_to(source)
    (tmp_path / "p.ini").write_text("[other]\nfile = other.tif\n" + DIFFERENCE)
    for output in [source, other, tmp_path / "link.tif"]:
        before = output.read_bytes()
        assert "is an input" in fails(
            2, "run", tmp_path / "p.ini", source, "-o", output, "--overwrite"
        )
        assert output.read_bytes() == before
