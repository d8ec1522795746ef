"""`split = inputs`. Each output must be its part of the result on the image that was cut up."""

import os
import resource

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from support import (
    assert_same,
    fails,
    halotile,
    halotile_json,
    random_image,
    read_image,
    write_image,
)
from support.sheets import corner, cut_into_sheets, cut_into_slices, write_sheet

LAYOUTS = (
    {},
    {"tile": (16, 32), "compression": "zlib"},
    {"rowsperstrip": 5, "compression": "zlib"},
)


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pipeline(join, *steps, output=""):
    steps = [f"source join={join}", *steps, f"output split=inputs {output}"]
    return [word for step in steps for word in ("-e", step)]


def split(join, *steps, output="", **options):
    halotile(
        "run",
        "-q",
        *pipeline(join, *steps, output=output),
        "in",
        "-o",
        "out",
        "--tile",
        "32x16",
        **options,
    )


def on_whole(*steps):
    halotile(
        "run", *(word for step in steps for word in ("-e", step)), "whole.tif", "-o", "result.tif"
    )
    return read_image("result.tif")


@pytest.mark.sanitize
@pytest.mark.parametrize("overlap", [0, 1])
def test_sheets_meet_without_seams_and_share_their_statistics(tmp_path, overlap):
    image = random_image((91, 117), "float32") * np.arange(117, dtype="float32")
    sheets = cut_into_sheets(
        tmp_path / "in", image, range(10, 110, 11), [2, 33, 70], overlap=overlap, layouts=LAYOUTS
    )
    write_sheet(tmp_path / "whole.tif", image)
    steps = ("gaussian sigma=2", "stretch")
    split("mosaic", *steps)
    expected = on_whole(*steps)
    assert sorted(os.listdir("out")) == sorted(sheets)
    for name, box in sheets.items():
        assert_same(read_image(f"out/{name}"), expected[box], name)
        assert corner(f"out/{name}") == corner(f"in/{name}")


@pytest.mark.parametrize("step", ["resize scale=0.37", "crop x=45 y=10 width=60 height=50"])
def test_resized_or_cropped_sheets_tile_the_result(tmp_path, step):
    image = random_image((91, 117), "uint8")
    cut_into_sheets(tmp_path / "in", image, [40, 77], [33, 70])
    write_sheet(tmp_path / "whole.tif", image)
    split("mosaic", step)
    assert len(os.listdir("out")) == (4 if "crop" in step else 9)
    halotile("run", "-e", "source join=mosaic", "out", "-o", "again.tif")
    assert_same(read_image("again.tif"), on_whole(step))
    assert (
        sum(read_image(f"out/{name}").size for name in os.listdir("out"))
        == read_image("again.tif").size
    )
    assert corner("again.tif") == pytest.approx(corner("result.tif"))


@pytest.mark.sanitize
def test_a_folder_of_slices_stays_one_and_each_keeps_its_metadata(tmp_path):
    stack = random_image((75, 21, 35), "uint16")
    (tmp_path / "in").mkdir()
    for i, plane in enumerate(stack):
        write_image(f"in/s{i}.tif", plane, description=f"slice {i}")
    few = lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))  # noqa: E731
    split("z", "median radius=1 radius_z=1", preexec_fn=few)
    for i, plane in enumerate(ndimage.median_filter(stack, 3, mode="reflect")):
        assert_same(read_image(f"out/s{i}.tif"), plane)
        with tifffile.TiffFile(f"out/s{i}.tif") as tiff:
            assert tiff.pages[0].description == f"slice {i}"


def test_time_points_that_are_stacks_can_be_projected(tmp_path):
    frames = random_image((3, 4, 19, 21), "uint8")
    names = cut_into_slices(tmp_path / "in", frames, axes="ZYX")
    split("t", "project method=max")
    for name, frame in zip(names, frames):
        assert_same(read_image(f"out/{name}"), frame.max(axis=0))


@pytest.mark.sanitize
def test_bands_go_back_to_their_files(tmp_path):
    parts = [random_image((19, 41), "uint8", bands=bands, seed=bands) for bands in (1, 3, 2)]
    names = cut_into_slices(tmp_path / "in", parts)
    split("bands", "invert")
    for name, part in zip(names, parts):
        assert_same(read_image(f"out/{name}"), 255 - part)


def test_named_outputs_are_split_too(tmp_path):
    image = random_image((40, 50), "uint8")
    sheets = cut_into_sheets(tmp_path / "in", image, [21], [17])
    (tmp_path / "p.ini").write_text(
        "[source]\njoin = mosaic\n[output plain]\n[invert]\n[output]\nsplit = inputs\n"
    )
    halotile("run", "p.ini", "in", "-q", "-o", "out")
    for name, box in sheets.items():
        assert_same(read_image(f"out/{name}"), 255 - image[box])
        assert_same(read_image(f"out/{name[:-4]}.plain.tif"), image[box])


def test_sheets_around_a_gap_are_whole_and_may_be_cogs(tmp_path):
    image = random_image((700, 900), "uint8")
    sheets = cut_into_sheets(tmp_path / "in", image, [600], [550])
    os.remove("in/x600_y550.tif")
    split("mosaic", output="pyramid=cog tile=128")
    for name in os.listdir("in"):
        assert_same(tifffile.imread(f"out/{name}", key=0), image[sheets[name]])
    with tifffile.TiffFile("out/x0_y0.tif") as tiff:
        assert len(tiff.pages) > 2


@pytest.mark.parametrize(
    ("join", "step", "words"),
    [
        ("z", "project", "number of planes"),
        ("mosaic", "rotate degrees=30", "rotated"),
        ("bands", "expr expr=a[1]", "bands"),
    ],
)
def test_a_result_that_has_no_part_for_each_input_is_refused(tmp_path, join, step, words):
    for name in ("a.tif", "b.tif"):
        write_sheet(tmp_path / "in" / name, random_image((8, 8)))
    assert words in fails(2, "run", *pipeline(join, step), "in", "-o", "out")
    assert not list(tmp_path.glob("out/*"))


def test_a_sheet_that_cannot_be_decoded_leaves_no_partial_file(tmp_path):
    cut_into_sheets(
        tmp_path / "in", random_image((64, 64), "uint16"), [32], [32], compression="zlib"
    )
    bad = tmp_path / "in" / "x32_y32.tif"
    bad.write_bytes(bad.read_bytes()[:-500] + b"\xff" * 500)
    assert bad.name in fails(1, "run", *pipeline("mosaic"), "in", "-o", "out")
    assert not list(tmp_path.glob("out/*"))


def test_plan_counts_the_files(tmp_path):
    cut_into_sheets(tmp_path / "in", random_image((40, 50)), [21], [17])
    assert halotile_json("plan", *pipeline("mosaic"), "in")["outputs"][0]["files"] == 4
