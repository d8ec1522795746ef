"""The values that steps choose appear in the log and in the report."""

import json

import numpy as np
import tifffile
from skimage import filters

from support import apply, assert_same, halotile, random_image, read_image, write_image


def run_and_report(tmp_path, *args):
    report = tmp_path / "report.json"
    said = halotile("run", *args, "-v", "--report", report, says="").stderr
    return said, [file["chosen"] for file in json.loads(report.read_text())["files"]]


def test_each_file_of_a_batch_has_its_own_threshold(tmp_path):
    (tmp_path / "in").mkdir()
    images = [random_image(seed=seed) // seed for seed in (1, 3)]
    for number, image in enumerate(images):
        write_image(tmp_path / "in" / f"{number}.tif", image)
    said, files = run_and_report(
        tmp_path, "-e", "mask filter=threshold", tmp_path / "in", "-o", tmp_path / "out"
    )
    for number, image in enumerate(images):
        level = int(filters.threshold_otsu(image))
        assert files[number] == [{"step": "mask", "name": "value", "value": level}]
        assert f"{number}.tif: step mask chose value = {level}\n" in said


def test_a_chosen_value_can_be_typed_back(tmp_path):
    image = random_image(dtype="uint16") // 64
    source = write_image(tmp_path / "in.tif", image)
    packing = ("--set", "source.scale=0.25", "--set", "source.offset=-10")
    _, [[level]] = run_and_report(
        tmp_path, "-e", "threshold", source, "-o", tmp_path / "out.tif", *packing
    )
    assert level["value"] == filters.threshold_otsu(image) * 0.25 - 10
    assert_same(
        apply(f"threshold value={level['value']}", source, *packing),
        read_image(tmp_path / "out.tif"),
    )


def test_a_stretch_lists_each_plane_and_a_long_list_is_cut_in_the_log(tmp_path):
    stack = random_image((20, 9, 11), "uint16")
    source = write_image(tmp_path / "in.tif", stack, axes="ZYX")
    said, [chosen] = run_and_report(
        tmp_path, "-e", "stretch low=0 high=100 scope=plane", source, "-o", tmp_path / "out.tif"
    )
    assert {each["name"]: each["value"] for each in chosen} == {
        "min": stack.min((1, 2)).tolist(),
        "max": stack.max((1, 2)).tolist(),
    }
    assert "and 8 more, which a report lists" in said


def test_pages_are_told_apart(tmp_path):
    with tifffile.TiffWriter(tmp_path / "in.tif") as tiff:
        for top in (50, 200):
            tiff.write(np.arange(top + 1, dtype="uint8").reshape(3, -1), metadata=None)
    _, [chosen] = run_and_report(
        tmp_path, "-e", "stretch low=0 high=100", tmp_path / "in.tif", "-o", tmp_path / "out.tif"
    )
    assert {each["page"]: each["value"] for each in chosen if each["name"] == "max"} == {
        1: 50,
        2: 200,
    }
