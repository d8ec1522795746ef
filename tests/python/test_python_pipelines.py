"""halotile.apply and halotile.run."""

import inspect
import json
import os
import pty
import re
import sys
import time
import types
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

from support import assert_close, assert_same, halotile, random_image, read_image, write_image
from support.package import ht, python

IMAGE = random_image((37, 53), "float32")
SMOOTH = ndimage.gaussian_filter(IMAGE.astype(float), 2)
MASK = IMAGE > 0.7
MEASURE = "[label]\n[table]\ninput = label, light\n"


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "pipeline",
    [
        "[gaussian]\nsigma = 2",
        """
            [gaussian]
            sigma = 2
        """,
        "gaussian sigma=2",
        ["gaussian sigma=2"],
        "blur.ini",
        Path("blur.ini"),
        "sigma=2",
    ],
)
def test_each_way_to_give_a_pipeline(pipeline):
    for name in ("blur.ini", "sigma=2"):
        Path(name).write_text("[gaussian]\nsigma = 2\n")
    assert_close(ht.apply(pipeline, IMAGE), SMOOTH)


def test_a_recipe_gives_what_the_command_does():
    halotile("run", "cells", write_image("in.tif", IMAGE), "-o", "out.tif")
    assert_same(ht.apply("cells", IMAGE), read_image("out.tif"))


def test_an_edited_pipeline_is_read_again():
    """Even if the file's size and time stay the same, as within one tick of a coarse clock."""
    now = time.time()
    for sigma, modified in ((1.5, 1000), (2.5, now), (2.1, now)):
        Path("blur.ini").write_text(f"[gaussian]\nsigma = {sigma}\n")
        os.utime("blur.ini", (modified, modified))
        assert_close(ht.apply("blur.ini", IMAGE), ndimage.gaussian_filter(IMAGE, sigma))
    assert_close(ht.apply("blur.ini", IMAGE, set={"gaussian.sigma": 2}), SMOOTH)


@pytest.mark.parametrize("declared", ["", "[dark]\nfile = {dir}/missing.tif\n"])
def test_a_second_input(declared):
    text = declared + "[expr]\ninput = source, dark\nexpr = source - dark\n"
    stack = np.stack([IMAGE, 2 * IMAGE])
    assert_same(ht.apply(text, stack, axes="zyx", dark=IMAGE), stack - IMAGE)
    assert_same(ht.apply(text, stack, axes="zyx", dark=write_image("d.tif", IMAGE)), stack - IMAGE)
    assert_same(ht.apply(text, IMAGE, axes={"dark": "xy"}, dark=IMAGE.T), 0 * IMAGE)
    assert_same(ht.apply(text, stack.T, axes="xyz", dark=IMAGE.T), (stack - IMAGE).T)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"gaussian": IMAGE}, r"`gaussian`: the pipeline's \[gaussian\] reads no file"),
        ({"set": {"gaussian.sigma": -1}}, "sigma = -1"),
        ({"set": {"gaussian.sigma=2": 1}}, "no name of a key"),
        ({"output": "mask"}, r"no \[output mask\]"),
        ({"axes": {"dark": "yx"}}, "'dark', which names no input"),
    ],
)
def test_a_bad_argument_of_apply_is_named(keywords, words):
    with pytest.raises(ValueError, match=words):
        ht.apply("gaussian sigma=2", IMAGE, **keywords)


def test_a_table_has_what_scipy_measures():
    labels, count = ndimage.label(MASK, np.ones((3, 3)))
    numbers = np.arange(1, count + 1)
    light = np.where(labels == 2, np.nan, IMAGE)
    result = ht.apply(MEASURE, MASK, light=light)
    assert_same(result.image, labels.astype("uint32"))
    table = result.table
    assert_same(table["label"], numbers)
    assert_same(table["pixels"], np.bincount(labels.ravel())[1:])
    assert_same(table["light_valid"], table["pixels"] * (numbers != 2))
    assert_close(table["light_mean"], ndimage.mean(light, labels, numbers), 1e-12)
    assert_close(table["y"], np.array(ndimage.center_of_mass(MASK, labels, numbers))[:, 0], 1e-12)
    assert set(table["unit"]) == {"pixel"}


def test_pandas_gets_the_table_that_the_command_writes():
    pandas = pytest.importorskip("pandas")
    large = random_image((300, 300), "float32")  # whose rows take several chunks
    inputs = write_image("in.tif", (large > 0.8).view("uint8")), write_image("light.tif", large)
    Path("p.ini").write_text("[light]\nfile = light.tif\n" + MEASURE)
    halotile("run", "p.ini", inputs[0], "-o", "out.csv")
    table = pandas.DataFrame(ht.apply(MEASURE, large > 0.8, light=large, output="table"))
    written = pandas.read_csv("out.csv", float_precision="round_trip")
    pandas.testing.assert_frame_equal(table, written, check_dtype=False, check_exact=True)
    nothing = pandas.DataFrame(ht.apply(MEASURE, large > 2, light=large, output="table"))
    assert (len(nothing), list(nothing.dtypes)) == (0, list(table.dtypes))


def test_named_outputs_and_tables():
    text = "[label]\n[output raw]\ninput = source\n[table whole]\nby = image\ninput = source\n"
    result = ht.apply(text, MASK)
    assert (result.table, list(result.images), list(result.tables)) == (None, ["raw"], ["whole"])
    assert_same(result.images["raw"], MASK)
    assert result.tables["whole"]["source_sum"].tolist() == [MASK.sum()]
    assert_same(ht.apply(text, MASK, output="raw"), MASK)
    assert_same(ht.apply(text, MASK, output="output"), result.image)
    assert ht.apply(text, MASK, output="table whole")["pixels"].tolist() == [MASK.size]


# ---- Files ----


def test_run_writes_the_commands_file():
    write_image("in.tif", IMAGE)
    (outcome,) = ht.run("gaussian sigma=2", Path("in.tif"), Path("a.tif"), memory="64M", tile=16)
    assert (outcome.input, outcome.output, outcome.status) == ("in.tif", "a.tif", "done")
    halotile("run", "-e", "gaussian sigma=2", "in.tif", "-o", "b.tif")
    assert_same(read_image("a.tif"), read_image("b.tif"))
    assert_close(read_image("a.tif"), SMOOTH)


def test_run_replaces_a_file_only_when_told_to():
    write_image("in.tif", IMAGE)
    Path("out.tif").write_text("precious")
    with pytest.raises(ht.Error, match="out.tif: it already exists") as caught:
        ht.run("", "in.tif", "out.tif")
    assert not isinstance(caught.value, ValueError)
    assert Path("out.tif").read_text() == "precious"
    ht.run("", "in.tif", "out.tif", overwrite=True, set={"output.compression": "zstd"})
    assert_same(ht.apply("", "out.tif"), IMAGE)


def statuses(outcomes):
    return {Path(outcome.input).name: outcome.status for outcome in outcomes}


def test_a_batch_goes_on_past_a_failure_and_resumes():
    os.mkdir("in")
    odd = os.fsdecode(b"c\xff.tif")
    for name in ("a.tif", odd):
        Path("in", name).write_bytes(Path(write_image("one.tif", IMAGE)).read_bytes())
    Path("in/b.tif").write_text("no image")
    with pytest.raises(ht.Error, match="1 of 3 files failed\n.*b.tif") as caught:
        ht.run("", "in", "out", report="python.json")
    assert statuses(caught.value.outcomes) == {"a.tif": "done", "b.tif": "failed", odd: "done"}
    write_image("in/b.tif", IMAGE)
    again = ht.run("", "in", "out", resume=True, report="python.json")
    assert statuses(again) == {"a.tif": "skipped", "b.tif": "done", odd: "skipped"}

    ht.run("", "in", "out", resume=True, report="python.json")
    halotile("run", "-e", "source", "in", "-o", "out", "-q", "--overwrite", "--report", "c.json")
    ours, commands = (json.loads(Path(name).read_text()) for name in ("python.json", "c.json"))
    assert (list(ours), ours["skipped"], ours["stopped"]) == (list(commands), 3, None)
    for mine, theirs in zip(ours["files"], commands["files"], strict=True):
        assert mine | {"status": "done", "seconds": 0} == theirs | {"seconds": 0}


def test_the_options_of_a_batch():
    os.mkdir("in")
    for name in ("a1", "a2", "a3", "b"):
        write_image(f"in/{name}.tif", random_image())
    ht.run("", "in", "some", include="a*", shard=(0, 3), ending=".png", trace="trace.json")
    assert len(os.listdir("some")) == 1 and os.listdir("some")[0].endswith(".png")
    assert json.loads(Path("trace.json").read_text())
    Path("list.txt").write_bytes(b"in/a1.tif\r\n\r\nin/b.tif\r\n")
    ht.run("", [], "listed", files_from="list.txt")
    assert sorted(os.listdir("listed")) == ["a1.tif", "b.tif"]
    ht.run("", Path("in").glob("b*"), "found")
    assert os.listdir("found") == ["b.tif"]


def test_an_outcome_has_the_values_that_steps_chose():
    source = write_image("in.tif", IMAGE)
    (outcome,) = ht.run("threshold method=otsu", source, "out.tif")
    (chosen,) = outcome.chosen
    assert (chosen["step"], chosen["name"]) == ("threshold", "value")
    assert_same(read_image("out.tif") > 0, chosen["value"] < IMAGE)


def test_a_report_replaces_no_other_file():
    Path("notes.json").write_text('{"mine": 1}')
    with pytest.raises(ValueError, match="report = 'notes.json': it exists"):
        ht.run("", write_image("in.tif", IMAGE), "out.tif", report="notes.json")
    assert sorted(os.listdir()) == ["in.tif", "notes.json"]
    assert Path("notes.json").read_text() == '{"mine": 1}'


def test_every_option_of_the_command_is_a_keyword():

    flags = re.findall(r"^  (?:-\w, )?--([\w-]+)", halotile("run", "--help").stdout, re.MULTILINE)
    renamed = {"step": "pipeline", "plugin_dir": "plugin_dirs", "help": "pipeline"}
    names = {renamed.get(name, name) for name in (flag.replace("-", "_") for flag in flags)}
    assert len(names) > 15 and names <= set(inspect.signature(ht.run).parameters)


def test_the_bar_shows_only_where_someone_watches(capsys, monkeypatch):
    write_image("in.tif", IMAGE)
    ht.run("", "in.tif", "log.tif")
    assert capsys.readouterr() == ("", "")

    keyboard, screen = pty.openpty()
    with open(screen, "w") as terminal, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", terminal)
        ht.run("", "in.tif", "quiet.tif", quiet=True)
        ht.run("", "in.tif", "terminal.tif")
        assert os.read(keyboard, 1000).count(b"####] 100%") == 1
    os.close(keyboard)

    shell = types.SimpleNamespace(kernel=object())
    monkeypatch.setitem(sys.modules, "IPython", types.SimpleNamespace(get_ipython=lambda: shell))
    ht.run("", "in.tif", "notebook.tif")
    assert "####] 100%" in capsys.readouterr().out

    shares = []
    ht.run("", "in.tif", "called.tif", progress=shares.append)
    assert shares[-1] == 1 and capsys.readouterr() == ("", "")


def test_without_a_driver_the_message_says_what_to_install(tmp_path):
    code = """
        try:
            ht.gaussian(np.ones((9, 9)), 2)
        except ht.Error as error:
            print(error)
    """
    said = python(code, env={"OCL_ICD_VENDORS": tmp_path, "OCL_ICD_FILENAMES": None})
    assert "no OpenCL driver" in said and "apt install pocl-opencl-icd" in said
