"""Contact sheets. Each pipeline here costs a program, so most tests have no step or share one."""

import json
import os
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms
from scipy import ndimage

from support import fails, halotile, random_image, write_image
from support.outputs import gdal_write

IMAGE = random_image((411, 523), "uint16")
PLAIN = ["-e", "output"]
SMOOTH = ["-e", "gaussian sigma=2 truncate=3", "-e", "dilate radius=2"]
NUMBER = r"-?[\d.]+(?:e[-+]\d+)?"


@dataclass
class Panel:
    label: list
    box: list
    pixels: np.ndarray

    @property
    def text(self):
        return "\n".join(self.label)

    @property
    def ranges(self):
        return [
            tuple(map(float, pair))
            for pair in re.findall(f"({NUMBER}) to (\\S+?)(?:,|$)", self.text, re.M)
        ]

    @property
    def marked(self):
        red, green, blue = np.moveaxis(self.pixels, -1, 0)
        return (red >= 192) & (green == 0) & (blue == red)

    def assert_shows(self, values, tolerance=0.51):
        """The picture is `values` in the ranges of the label."""
        low, high = np.transpose(self.ranges)
        levels = 255 * np.clip((np.atleast_3d(values) - low) / (high - low), 0, 1)
        assert self.pixels.shape[:2] == levels.shape[:2]
        assert np.abs(self.pixels - levels).max() <= tolerance


def preview(*args, source="in.tif", says=None):
    """The sheet's notes as one text, and its panels."""
    halotile("preview", *args, source, "-o", "sheet.png", says=says)
    with Image.open("sheet.png") as sheet:
        legend, pixels = json.loads(sheet.text["halotile"]), np.asarray(sheet).astype(int)
    notes = "\n".join(legend["notes"])
    zoom = int((re.findall(r"Enlarged (\d+)", notes) or [1])[0])
    panels = []
    for panel in legend["panels"]:
        left, top, width, height = panel["box"]
        part = pixels[top : top + height : zoom, left : left + width : zoom]
        panels.append(Panel(panel["label"], panel["box"], part))
    return notes, panels


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_image("in.tif", IMAGE)


def write_tiles(image, keep):
    """Deflated tiles of 32 x 32, of which only those that `keep(page, x, y)` can be decoded."""
    write_image("in.tif", image, axes="TZYX"[-image.ndim :], tile=(32, 32), compression="zlib")
    with tifffile.TiffFile("in.tif") as tiff:
        pages = [page.dataoffsets for page in tiff.pages]
    across = -(-image.shape[-1] // 32)
    with open("in.tif", "r+b") as file:
        for page, offsets in enumerate(pages):
            for index, offset in enumerate(offsets):
                if not keep(page, index % across * 32, index // across * 32):
                    file.seek(offset)
                    file.write(b"\xff" * 8)


def smoothed(image, sigma=2):
    blurred = ndimage.gaussian_filter(image.astype(float), sigma, truncate=3)
    return blurred, ndimage.maximum_filter(blurred, 5)


# ---- Values ----


@pytest.mark.sanitize
@pytest.mark.parametrize(("x", "y"), [(0, 0), (203, 135), (383, 321)])
@pytest.mark.exhaustive
def test_panels_are_those_of_a_whole_run_and_only_their_blocks_are_read(x, y):
    halo = 8
    write_tiles(
        IMAGE,
        lambda _, left, top: (
            -32 - halo < left - x < 140 + halo and -32 - halo < top - y < 90 + halo
        ),
    )
    assert "in.tif" in fails(1, "run", *PLAIN, "in.tif", "-o", "out.tif")
    notes, panels = preview(*SMOOTH, "--region", f"{x},{y},140,90", "--tile", "48x32")
    assert notes == f"in.tif: region {x},{y},140,90 of 523 x 411"
    assert [panel.label[0] for panel in panels] == ["source", "gaussian", "dilate", "output"]
    blurred, dilated = smoothed(IMAGE)
    for panel, values in zip(panels, [IMAGE, blurred, dilated, dilated.round()], strict=True):
        panel.assert_shows(values[y : y + 90, x : x + 140])
        assert panel.ranges == panels[0].ranges


@pytest.mark.parametrize("steps", [PLAIN, SMOOTH])
def test_a_turned_image_is_shown_upright_and_the_region_is_too(steps):
    write_image("in.tif", np.rot90(IMAGE), extratags=[(274, "H", 1, 6)])
    notes, panels = preview(*steps, "--region", "400,30,100,60")
    assert notes.startswith("in.tif: region 400,30,100,60 of 523 x 411")
    panels[0].assert_shows(IMAGE[30:90, 400:500])
    result = IMAGE if steps is PLAIN else smoothed(IMAGE)[1].round()
    panels[-1].assert_shows(result[30:90, 400:500], tolerance=0.6)


def test_a_packed_image_is_shown_in_physical_values():
    gdal_write("in.tif", IMAGE, edit=lambda dataset: dataset.GetRasterBand(1).SetScale(-0.001))
    for panel in preview(*PLAIN, "--region", "0,0,100,60")[1]:
        assert "uint16 scaled" in panel.text
        panel.assert_shows(-0.001 * IMAGE[:60, :100])


def test_a_widened_result_is_shown_whole():
    image = random_image()
    write_image("in.tif", image)
    for panel in preview("-e", "linear gain=1.2 offset=-50")[1][1:]:
        assert "float32" in panel.text
        assert panel.ranges[0][0] < -45
        panel.assert_shows(1.2 * image - 50)


def test_an_output_of_run_is_not_taken_for_a_sheet():
    halotile("run", *PLAIN, "in.tif", "-o", "sheet.png")
    assert "--overwrite" in fails(1, "preview", *PLAIN, "in.tif", "-o", "sheet.png")


def test_a_damaged_block_in_the_region_leaves_the_last_sheet():
    preview(*PLAIN)
    before = Path("sheet.png").read_bytes()
    write_tiles(IMAGE, lambda *_: False)
    assert "in.tif" in fails(1, "preview", *PLAIN, "in.tif", "-o", "sheet.png")
    assert Path("sheet.png").read_bytes() == before
    assert sorted(os.listdir()) == ["in.tif", "sheet.png"]


@pytest.mark.sanitize
def test_a_sweep_puts_values_side_by_side_in_one_range():
    steps = ["-e", "gaussian truncate=3", *SMOOTH[2:]]
    _, panels = preview(*steps, "--region", "0,0,150,70", "--sweep", "Gaussian.sigma=1.9, 2")
    assert [panel.label[:2] for panel in panels[1:]] == [
        [name, f"sigma = {sigma}"]
        for name in ["gaussian", "dilate", "output"]
        for sigma in [1.9, 2]
    ]
    first, second = panels[3:5]
    assert first.ranges == second.ranges
    assert first.box[1] == second.box[1] and first.box[0] + first.box[2] < second.box[0]
    first.assert_shows(smoothed(IMAGE, 1.9)[1][:70, :150])
    second.assert_shows(smoothed(IMAGE, 2)[1][:70, :150])


def test_steps_that_a_sweep_leaves_alone_are_shown_once():
    _, panels = preview(*PLAIN, "--sweep", 'output.compression=none,"lzw"')
    assert [panel.label[1] for panel in panels] == [
        "in.tif",
        "compression = none",
        "compression = lzw",
    ]


def test_the_region_follows_the_image():
    write_tiles(IMAGE, lambda _, x, y: 64 <= x < 288 and 32 <= y < 192)
    steps = ["-e", "crop x=120 y=20 width=300 height=200", "-e", "rotate degrees=90"]
    _, (_, cropped, turned, _) = preview(*steps, "--region", "100,60,150,100")
    assert "at 0,40 of 300 x 200" in cropped.label
    cropped.assert_shows(IMAGE[60:160, 120:250])
    turned.assert_shows(np.rot90(IMAGE[60:160, 120:250]))

    write_image("in.tif", IMAGE)
    _, (source, *missed) = preview(*steps, "--region", "0,300,150,100")
    source.assert_shows(IMAGE[300:400, :150])
    assert all("outside" in panel.text and not panel.pixels.size for panel in missed)


@pytest.mark.sanitize
def test_a_stack_shows_one_plane_and_a_fold_reads_only_its_column():
    stack = random_image((2, 5, 100, 170), "uint16")
    write_tiles(stack, lambda page, x, y: page == 2 and x >= 32 and y < 64)
    region = ["--region", "35,3,130,50"]
    _, (source, _) = preview(*PLAIN, *region)
    assert "plane 3 of 5, frame 1 of 2" in source.label
    source.assert_shows(stack[0, 2, 3:53, 35:165])

    write_tiles(stack, lambda page, x, y: page < 5 and x >= 32 and y < 64)
    _, (_, folded, _) = preview("-e", "project method=max", *region)
    assert "frame 1 of 2" in folded.label
    folded.assert_shows(stack[0, :, 3:53, 35:165].max(0))


def test_statistics_are_of_the_whole_image():
    image = IMAGE // 16
    image[300:] += 30000
    image[:50, :50] += 30000
    write_image("in.tif", image)
    notes, panels = preview("-e", "threshold", "--region", "60,0,200,100")
    assert "sampled" not in notes
    assert not panels[1].pixels.any()


def test_ten_gigapixels_with_sampled_statistics():
    """All its tiles are one, but for a few that cannot be decoded."""
    tile = random_image((512, 512), "uint16") // 16 + (random_image((512, 512)) > 99) * np.uint16(
        9000
    )
    count = 196**2
    tiles = [zlib.compress(tile.tobytes()), *[b"bad"] * (count - 1)]
    options = {"tile": tile.shape, "compression": "zlib", "dtype": "uint16", "bigtiff": True}
    tifffile.imwrite("in.tif", iter(tiles), shape=(100_000, 100_000), **options)
    with tifffile.TiffFile("in.tif", mode="r+") as tiff:
        for name in ["TileOffsets", "TileByteCounts"]:
            tag = tiff.pages[0].tags[name]
            tag.overwrite([tag.value[0]] * (count - 3) + list(tag.value[-3:]), dtype="Q")
    notes, panels = preview("-e", "threshold", "--region", f"{512 * 150},{512 * 99},200,100")
    assert "statistics of threshold are sampled" in notes
    panels[1].assert_shows(255 * (tile[:100, :200] >= 9000))


def test_one_long_strip_is_measured_in_one_pass():
    image = np.tile(IMAGE[:41, :41] // 16, (101, 101))
    image[-9:] += 30000
    write_image("in.tif", image, compression="zlib", rowsperstrip=len(image))
    notes, panels = preview("-e", "threshold")
    assert "sampled" not in notes
    assert not panels[1].pixels.any()


# ---- Display ----


def shown(image, *args, **options):
    write_image("in.tif", image, **options)
    return preview(*PLAIN, *args)[1][0]


def test_a_stretch_passes_over_a_hot_pixel_and_infinity():
    image = (random_image((60, 70), "float32") - 3) * 1e-4
    image[0, :2] = 1e30, np.inf
    panel = shown(image)
    assert panel.ranges[0] == pytest.approx((-3e-4, -2e-4), abs=2e-6)
    panel.assert_shows(image.astype(float))


@pytest.mark.parametrize(("dtype", "nodata"), [("float32", None), ("int16", -9999)])
def test_invalid_samples_are_marked(dtype, nodata):
    image = random_image((60, 70), dtype, invalid=0.2, nodata=nodata)
    invalid = np.isnan(image) | (image == nodata)
    write_image("in.tif", image, nodata=nodata)
    for panel in preview(*PLAIN)[1]:
        np.testing.assert_array_equal(panel.marked, invalid)
        assert f"{int(100 * invalid.mean())}% invalid" in panel.text


def test_eight_bits_are_shown_as_they_are():
    rgb = random_image((60, 70), bands=3) // 2 + 30
    np.testing.assert_array_equal(shown(rgb, rgb=True).pixels, rgb)
    gray = rgb[..., 0]
    np.testing.assert_array_equal(shown(gray, photometric="miniswhite").pixels[..., 0], 255 - gray)
    np.testing.assert_array_equal(shown(gray > 90).pixels[..., 0], 255 * (gray > 90))
    palette = random_image((3, 256), seed=1).astype("uint16")
    panel = shown(
        gray, "--set", "source.palette=index", photometric="palette", colormap=palette * 257
    )
    np.testing.assert_array_equal(panel.pixels, palette.T[gray])


def test_alpha_shows_a_checkerboard():
    image = random_image((60, 70), bands=4)
    image[:30, :, 3], image[30:, :, 3] = 255, 0
    pixels = shown(image, rgb=True, alpha=True).pixels
    np.testing.assert_array_equal(pixels[:30], image[:30, :, :3])
    assert len(np.unique(pixels[30:])) == 2


def test_each_band_has_its_own_range():
    image = random_image((60, 70), "uint16", bands=5) >> np.arange(5, dtype="uint16")
    panel = shown(image)
    assert "bands 1-3 of 5 as RGB" in panel.text
    assert [high for _, high in panel.ranges] == pytest.approx([65535, 32767, 16383], rel=0.01)
    panel.assert_shows(image[..., :3])


def test_lab_and_cmyk_show_their_colours():
    rgb = random_image((60, 70), bands=3) // 2 + 64
    spaces = ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB")
    transform = ImageCms.buildTransform(*spaces, "RGB", "LAB")
    lab = np.asarray(transform.apply(Image.fromarray(rgb)))
    assert np.abs(shown(lab, photometric="cielab", extrasamples=None).pixels - rgb).max() <= 4
    inks = np.dstack([255 - rgb, np.zeros((60, 70), "uint8")])
    np.testing.assert_array_equal(
        shown(inks, photometric="separated", extrasamples=None).pixels, rgb
    )


def test_a_long_name_in_any_bytes_stays_in_its_label():
    name = os.fsdecode(b"caf\xe9 \xc3\xa9" + b"w" * 200 + b".tif")
    os.rename("in.tif", name)
    _, (source, output) = preview(*PLAIN, "--region", "0,0,1,1", source=name)
    with Image.open("sheet.png") as sheet:
        below = np.asarray(sheet)[source.box[1] + source.box[3] + 2 :]
    assert len(np.unique(below[:, source.box[0] : output.box[0] - 16].reshape(-1, 3), axis=0)) == 3
    assert len(np.unique(below[:, output.box[0] - 16 : output.box[0]].reshape(-1, 3), axis=0)) == 1


# ---- Refusals ----


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--region", "523,0,10,10"], "outside in.tif, which is 523 x 411"),
        (["--region", "-1,0,10,10"], "outside"),
        (["--region", "0,0,0,10"], "width and height"),
        (["--region", "10x10"], "as in"),
        (["--sweep", "sigma=1,2"], "STEP.KEY=A,B,C"),
        (["--sweep", "gaussian.sigma="], "STEP.KEY=A,B,C"),
        (["--sweep", "gausian.sigma=1,2"], "--sweep gausian.sigma: unknown step"),
        (["--sweep", "gaussian.sigm=1,2"], "'sigma'"),
        (["--sweep", "gaussian.sigma=1,wide"], "--sweep gaussian.sigma"),
        (["--sweep", "gaussian.sigma=" + "1," * 17], "16 values"),
        (["-o", "sheet.tif"], ".png"),
        (["-o", "in.tif", "--overwrite"], "is an input"),
    ],
)
def test_a_wrong_request_writes_nothing(args, cause):
    assert cause in fails(2, "preview", *SMOOTH, "in.tif", "-o", "sheet.png", *args)
    assert os.listdir() == ["in.tif"]


def test_a_region_is_cut_at_the_edge_and_has_a_limit():
    _, (source, _) = preview(*PLAIN, "--region", "400,300,9999,9999", says="cut to 123 x 111")
    source.assert_shows(IMAGE[300:, 400:])
    write_image("in.tif", np.zeros((2, 3000), "uint8"))
    assert "2048" in fails(2, "preview", *PLAIN, "in.tif", "-o", "a.png", "--region", "0,0,2049,1")


def test_a_picture_that_is_no_sheet_is_replaced_only_when_asked():
    Image.new("L", (90, 90)).save("sheet.png")
    assert "--overwrite" in fails(1, "preview", *PLAIN, "in.tif", "-o", "sheet.png")
    assert len(preview(*PLAIN, "--overwrite")[1]) == 2
    os.symlink("in.tif", "link.png")
    assert "is an input" in fails(2, "preview", *PLAIN, "in.tif", "-o", "link.png", "--overwrite")
