"""A .cl filter that breaks its promises is refused by name, and what its header can declare."""

from pathlib import Path

import numpy as np
import pytest
import tifffile

from support import (
    apply,
    assert_close,
    assert_same,
    fails,
    halotile,
    halotile_json,
    random_image,
    read_image,
    run,
)
from support.batches import names_in, statuses

# One program, in which the image's samples choose the fault.
FICKLE = """//! [filter]
//! radius = 1
real v = in(0, 0);
if (v == 1)
    return in(2, 0);
if (v == 2)
    return in(0, -100000000);
if (v == 3)
    return in_any(0, 0, 0, 1, 0);
if (v > 4)
    return v + 1;
"""


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_spot(path, value, dtype="uint8"):
    image = np.full((40, 50), 9, dtype)
    image[33, 21] = value
    tifffile.imwrite(path, image)


@pytest.mark.filters
def test_a_fault_fails_its_file_and_the_batch_goes_on(storage):
    Path("fickle.cl").write_text(FICKLE)
    Path("in").mkdir()
    for value in range(1, 6):
        write_spot(f"in/{value}.tif", value)
    args = "in", "-o", "out", "--storage", storage, "--tile", "16x16", "--report", "r.json"
    done = run("run", "-q", "-e", "fickle.cl", *args)
    assert done.returncode == 1
    assert sorted(done.stderr.splitlines()) == [
        f"halotile: in/{value}.tif: fickle.cl is faulty: the pass {deed}"
        for value, deed in {
            1: "reads at dx = 2, and its radius or halo ends at 1",
            2: "reads at dy = -100000000, and its radius or halo ends at -1",
            3: "reads at dz = 1, and its radius or halo ends at 0",
            4: "comes to its end with no `return`; give every path one",
        }.items()
    ]
    assert statuses("r.json")["5.tif"] == "done" and names_in("out") == ["5.tif"]
    assert_same(read_image("out/5.tif"), read_image("in/5.tif") + 1)


def test_a_body_with_no_return():
    Path("mute.cl").write_text("//! [filter]\nreal v = in(0, 0); // return v;\n")
    write_spot("in.tif", 1)
    message = fails(2, "run", "-e", "mute.cl", "in.tif", "-o", "out.tif")
    assert "mute.cl:1" in message and "end it with `return`" in message


@pytest.mark.filters
def test_a_band_that_is_never_put():
    Path("two.cl").write_text(
        "//! [filter]\n//! all_bands = yes\n//! bands = 3\n"
        "put_band(0, in(0, 0));\nput_band(1, in(0, 0));\n"
    )
    write_spot("in.tif", 1)
    assert "puts 2 of a pixel's 3" in fails(2, "run", "-e", "two.cl", "in.tif", "-o", "out.tif")


@pytest.mark.filters
def test_what_is_no_fault():
    """NaN slips through every comparison, and an input of one band is repeated to fit."""
    Path("sign.cl").write_text(
        "//! [filter]\n//! inputs = image, gain\nreal v = in(0, 0) * in_from(1, 0, 0);\n"
        "if (v < 0.25f) return -v;\nif (v >= 0.25f) return v;\n"
    )
    image = random_image((21, 30), "float32", bands=2, invalid=0.1)
    gain = np.full((21, 30), 2, "float32")
    result = apply(
        f"{Path('sign.cl').absolute()} input=source,gain", {"source": image, "gain": gain}
    )
    assert_same(result, np.where(2 * image < 0.25, -2 * image, 2 * image))


def test_only_a_filter_with_a_direction_turns_the_picture():
    image = random_image((20, 30), "uint8")
    tifffile.imwrite("in.tif", image, extratags=[(274, "H", 1, 6)])
    bodies = {
        "point": "return in(0, 0); // x, y\n",
        "placed": "return y ? in(0, 0) : 0;\n",
        "window": "//! radius = 1\nreturn in(0, 0);\n",
        "promised": "//! radius = 1\n//! any_orientation = yes\nreturn in(0, 0);\n",
    }
    shapes = {}
    for name, body in bodies.items():
        Path(f"{name}.cl").write_text("//! [filter]\n" + body)
        shapes[name] = halotile_json("plan", "-e", f"{name}.cl", "in.tif")["outputs"][0]["size"][:2]
    assert shapes == {
        "point": [30, 20],
        "placed": [20, 30],
        "window": [20, 30],
        "promised": [30, 20],
    }


def test_a_header_says_what_the_result_is():
    """Counts of a tenth, offset by 5."""
    stated = '<GDALMetadata><Item name="SCALE" sample="0" role="scale">0.1</Item>'
    stated += '<Item name="OFFSET" sample="0" role="offset">5</Item></GDALMetadata>'
    image = random_image((20, 30), "uint16")
    tifffile.imwrite("in.tif", image, extratags=[(42112, "s", 0, stated)])
    Path("wide.cl").write_text("//! [filter]\n//! widens = yes\nreturn -in(0, 0);\n")
    Path("raw.cl").write_text("//! [filter]\n//! any_scale = yes\nreturn floor(in(0, 0) / 2);\n")
    steps = "wide.cl", "output wide", "raw.cl input=source"
    halotile("run", *(word for step in steps for word in ("-e", step)), "in.tif", "-o", "out.tif")
    assert read_image("out.wide.tif").dtype == "float32"
    assert_close(read_image("out.wide.tif"), -(image * 0.1 + 5))
    assert_same(read_image("out.tif"), image // 2)


def test_a_header_says_what_holds_classes():
    write_spot("in.tif", 1)
    Path("label.cl").write_text("//! [filter]\n//! classes = yes\nreturn in(0, 0) > 5;\n")
    Path("mix.cl").write_text("//! [filter]\n//! mixes_values = yes\nreturn in(0, 0) / 2;\n")
    halotile("plan", "-e", "mix.cl", "in.tif")
    assert "map of classes" in fails(2, "plan", "-e", "label.cl", "-e", "mix.cl", "in.tif")
