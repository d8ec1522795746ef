"""What --resume skips, and what it does not."""

import os
import shutil
from pathlib import Path

import pytest

from support import (
    ROOT,
    assert_same,
    build_plugin,
    fails,
    halotile,
    halotile_json,
    random_image,
    read_image,
    run,
    write_image,
)
from support.batches import BLUR, add_images, assert_blurred, statuses

TWO_OUTPUTS = "[flat]\nfile = flat.tif\n[output]\ninput = source\n[output flat]\ninput = flat\n"


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    add_images(".", "in/a.tif", "in/b.tif", "flat.tif")


def redone(*args):
    """Resumes p.ini, and returns the stems of the files that were not skipped."""
    halotile("run", "-q", "p.ini", "in", "-o", "out", "--resume", "--report", "r.json", *args)
    return "".join(name[0] for name, status in statuses("r.json").items() if status == "done")


def begin(pipeline, *args):
    Path("p.ini").write_text(pipeline)
    assert redone(*args) == "ab"
    assert redone(*args) == ""


def shift_time(path):
    """By less than a coarse clock would show."""
    status = os.stat(path)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns + 1000))


def test_a_parameter_counts_by_its_value():
    begin(BLUR)
    Path("p.ini").write_text("; a remark\n[GAUSSIAN]\r\nsigma: 7\n")
    assert redone("--set", "gaussian.sigma=1.0", "--tile", "16x16", "--threads", 1) == ""
    assert redone("--set", "gaussian.sigma=1.01") == "ab"
    assert_blurred("out/b.tif", "in/b.tif", 1.01)


@pytest.mark.parametrize("key", ["output.compression=lzw", "output.tile=16", "source.white=9"])
def test_a_changed_key_of_a_file(key):
    begin(TWO_OUTPUTS)
    assert redone("--set", key) == "ab"


@pytest.mark.sanitize
def test_changed_files():
    begin(TWO_OUTPUTS)
    shift_time("in/b.tif")
    assert redone() == "b"

    status = os.stat("in/a.tif")
    with open("in/a.tif", "ab") as file:
        file.write(b"more")
    os.utime("in/a.tif", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert redone() == "a"

    write_image("flat.tif", random_image((37, 53), "uint16", seed=9))
    shift_time("flat.tif")
    assert redone() == "ab"
    assert_same(read_image("out/a.flat.tif"), read_image("flat.tif"))


def test_a_changed_file_argument():
    write_image("psf.tif", random_image((3, 3), "float32"))
    begin("[deconvolve]\npsf = psf.tif\niterations = 1\n")
    shift_time("psf.tif")
    assert redone() == "ab"


def test_a_changed_cl_filter():
    text = (ROOT / "docs/examples/solarize.cl").read_text()
    Path("fold.cl").write_text(text)
    begin("[fold]\nfilter = fold.cl\nlevel = 60000\n")
    shift_time("fold.cl")
    assert redone() == ""
    Path("fold.cl").write_text(text.replace("2 * level - v", "0 * v"))
    assert redone() == "ab"
    assert read_image("out/a.tif").max() <= 60000 < read_image("in/a.tif").max()


def test_a_rebuilt_plugin():
    source = ROOT / "docs/examples/cone.c"
    args = ["--plugin-dir", build_plugin(source, "plugins", "-O0")]
    begin("[cone]\nradius = 1\n", *args)
    build_plugin(source, "plugins", "-O1")
    assert redone(*args) == "ab"


@pytest.mark.sanitize
@pytest.mark.parametrize("pyramid", ["none", "cog", "subifd"])
def test_an_output_that_is_missing_or_cut_short(pyramid):
    args = ["--set", f"output.pyramid={pyramid}", "--set", "output.tile=16"]
    begin(TWO_OUTPUTS, *args)
    os.unlink("out/a.flat.tif")
    assert redone(*args) == "a"
    os.truncate("out/b.tif", os.path.getsize("out/b.tif") - 20)
    assert redone(*args) == "b"


def test_a_strangers_file_needs_overwrite():
    begin(TWO_OUTPUTS)
    shutil.copy("flat.tif", "out/a.flat.tif")
    Path("out/b.tif").write_text("notes")
    done = run("run", "-q", "p.ini", "in", "-o", "out", "--resume")
    assert done.returncode == 1 and done.stderr.count("add --overwrite") == 2
    assert Path("out/a.flat.tif").read_bytes() == Path("flat.tif").read_bytes()
    assert Path("out/b.tif").read_text() == "notes"
    assert redone("--overwrite") == "ab"
    assert redone("--overwrite") == ""


def test_a_moved_tree_is_up_to_date(monkeypatch):
    begin(TWO_OUTPUTS)
    names = os.listdir()
    os.mkdir("moved")
    for name in names:
        os.rename(name, f"moved/{name}")
    monkeypatch.chdir("moved")
    assert redone() == ""


def test_one_file_and_its_stored_pipeline():
    args = ["in/a.tif", "-o", "one.tif"]
    halotile("run", "-e", "gaussian sigma=1", *args)
    Path("stored.ini").write_text(halotile_json("info", "one.tif")["provenance"])
    assert "already exists" in fails(1, "run", "stored.ini", *args)
    halotile("run", "stored.ini", *args, "--resume", says="1 skipped")
    other = "run", "stored.ini", "in/b.tif", "-o", "one.tif", "--resume"
    assert "another input" in fails(1, *other)
    halotile(*other, "--overwrite")
    assert_blurred("one.tif", "in/b.tif")
