"""`straighten`, on pages that are turned by known angles."""

import json

import numpy as np
import pytest
from scipy import ndimage

from support import apply, assert_same, fails, halotile, random_image, read_image, write_image

pytestmark = pytest.mark.filters


def page(degrees, shape=(403, 517), pitch=14):
    """Lines of words that lean anticlockwise: 1 for paper, and 0 for ink."""
    y, x = np.indices(shape) - np.reshape(shape, (2, 1, 1)) / 2
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    along, down = (x * cos - y * sin) / pitch, (y * cos + x * sin) / pitch
    letters = random_image((997, 991), "float32") < 0.6
    ink = letters[np.floor(down).astype(int), np.floor(along * 4).astype(int)] & (down % 1 < 0.45)
    ink &= (abs(along) * pitch < 0.4 * shape[1]) & (abs(down) * pitch < 0.4 * shape[0])
    return 1 - ndimage.gaussian_filter(1.0 * ink, 0.6)


@pytest.fixture
def straighten(tmp_path):
    """Runs the filter, and returns its image and what it chose."""

    def run(image, keys="", *args, **options):
        is_array = isinstance(image, np.ndarray)
        source = write_image(tmp_path / "in.tif", image, **options) if is_array else image
        report, output = tmp_path / "report.json", tmp_path / "out.tif"
        flags = ("-v", "--report", report, "--overwrite", *args)
        halotile("run", "-e", f"straighten {keys}", source, "-o", output, *flags, says="degrees = ")
        [file] = json.loads(report.read_text())["files"]
        return read_image(output), {each["name"]: each["value"] for each in file["chosen"]}

    return run


def scanned(sheet):
    """In a shadow, with noise, and with the scanner's own dark edge."""
    light = 130 + 100 * np.minimum(np.arange(sheet.shape[1]) / 200, 1)
    image = light * (0.2 + 0.8 * sheet) + 20 * random_image(sheet.shape, "float32")
    image[:6] = image[:, -9:] = 0
    return image.astype("uint8")


@pytest.mark.parametrize("degrees", [0, 0.15, -0.6, 2.73, -14.2])
def test_it_finds_the_angle(straighten, degrees):
    assert straighten(scanned(page(degrees)))[1]["degrees"] == pytest.approx(-degrees, abs=0.04)


def test_it_turns_as_rotate_does_and_fills_with_paper(straighten, storage):
    image = scanned(page(4))
    result, chosen = straighten(image, "", "--storage", storage)
    turn = f"degrees={chosen['degrees']}"
    same = f"rotate {turn} expand=no kernel=cubic fill={np.median(image)}"
    assert_same(result, apply(same, image, storage=storage))
    assert_same(result, apply(f"straighten {turn}", image, storage=storage))
    assert_same(result, straighten(image, "", "--storage", storage, "--tile", "48x17")[0])


@pytest.mark.sanitize
def test_a_negative_and_a_page_on_its_side(straighten):
    image = scanned(page(3))
    for other in (255 - image, np.rot90(image)):
        assert straighten(other)[1]["degrees"] == pytest.approx(-3, abs=0.04)


def test_max_is_a_limit(straighten):
    image = scanned(page(21))
    assert straighten(image, "max=30")[1]["degrees"] == pytest.approx(-21, abs=0.06)
    assert straighten(image)[1]["degrees"] == 0


@pytest.mark.parametrize("shape", [(403, 517), (33, 40), (1, 5)])
def test_a_page_without_lines_stays_as_it_is(straighten, shape):
    for image in (random_image(shape), np.full(shape, 200, "uint8")):
        result, chosen = straighten(image)
        assert chosen["degrees"] == 0
        assert_same(result, image)


def test_the_pixels_of_a_fax_are_not_square(straighten):
    image = scanned(page(5, (806, 517), 24))[::2]
    chosen = straighten(image, resolution=(200, 100), resolutionunit="inch")[1]
    assert chosen["degrees"] == pytest.approx(-5, abs=0.05)


@pytest.mark.exhaustive
def test_a_large_page_in_coloured_ink(straighten, storage):
    ink = (255 * page(-1.37, (4100, 2001), 50)).astype("uint8")
    image = np.dstack([np.full_like(ink, 250), ink, ink])
    result, chosen = straighten(image, "", "--memory", "64M", "--storage", storage, rgb=True)
    assert chosen["degrees"] == pytest.approx(1.37, abs=0.02)
    assert result[0, 0].tolist() == [250, 255, 255]


def test_a_stack_and_a_map_are_passed_on_with_a_warning():
    image = scanned(page(4))
    stack = np.array([image, image])
    assert_same(apply("straighten", stack, axes="ZYX", says="set axes = none"), stack)
    tags = [(33550, "d", 3, (30, 30, 0), False), (33922, "d", 6, (0, 0, 0, 5e5, 5e6, 0), False)]
    assert_same(apply("straighten", image, extratags=tags, says="is georeferenced"), image)


@pytest.mark.parametrize(("keys", "cause"), [("expand=yes", "put `pad` first"), ("max=60", "45")])
def test_refusals(tmp_path, keys, cause):
    source = write_image(tmp_path / "in.tif", random_image())
    assert cause in fails(2, "run", "-e", f"straighten {keys}", source, "-o", tmp_path / "out.tif")


@pytest.mark.corpus
@pytest.mark.exhaustive
@pytest.mark.parametrize("name", ["pillow-g4-orientation-6.tif", "libtiff-lzw-single-strip.tif"])
@pytest.mark.parametrize("degrees", [0, -1.7, 6.25])
def test_real_pages(straighten, corpus, tmp_path, name, degrees):
    """A few words, and a drawing whose longest line is not level."""
    turned = tmp_path / "turned.tif"
    steps = ("-e", f"straighten degrees={degrees} expand=yes", "-e", "output compression=none")
    halotile("run", *steps, corpus / name, "-o", turned)
    assert straighten(turned)[1]["degrees"] == pytest.approx(-degrees, abs=0.05)
