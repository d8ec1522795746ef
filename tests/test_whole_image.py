"""What the core does for whole-image filters, tried through the manual's example, `rowsum`."""

import json

import numpy as np
import pytest
from PIL import Image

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


@pytest.fixture(scope="session")
def plugin(tmp_path_factory):
    return "--plugin-dir", build_plugin(
        ROOT / "docs/examples/rowsum.c", tmp_path_factory.mktemp("rowsum")
    )


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def result_of(plugin, steps, *options):
    words = [word for step in steps for word in ("-e", step)]
    halotile("run", *plugin, *words, "in.tif", "-o", "out.tif", "--overwrite", *options)
    return read_image("out.tif")


@pytest.mark.sanitize
@pytest.mark.parametrize(
    "layout", [{}, {"tile": (16, 32)}, {"compression": "zlib", "rowsperstrip": 7}]
)
@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32", "float32", "int64"])
def test_any_storage_gives_the_same_at_any_tile_size(plugin, dtype, layout):
    image = (random_image((45, 700), "uint8", bands=2) // 2).astype(dtype)
    write_image("in.tif", image, **layout)
    for options in ([], ["--tile", "48x16", "--threads", "3"]):
        assert_same(result_of(plugin, ["rowsum"], *options), image.cumsum(axis=1, dtype=float))


@pytest.mark.sanitize
def test_kernels_and_other_such_filters_run_before_and_after(plugin, storage):
    stack = random_image((2, 3, 37, 83), "uint8", invalid=0.1, nodata=9)
    write_image("in.tif", stack, axes="TZYX", nodata=9)
    steps = ["invert", "rowsum", "rowsum", "flip", "expr expr=a+1"]
    once = np.where(stack == 9, 0, 255 - stack).cumsum(axis=-1, dtype=float)
    result = result_of(plugin, steps, "--tile", "32x16", "--storage", storage)
    assert_same(result, once.cumsum(axis=-1)[..., ::-1] + 1)


@pytest.mark.sanitize
def test_notes_that_do_not_fit_the_memory_go_to_disk(plugin):
    image = random_image((40000, 80), "uint8")
    write_image("in.tif", image)
    result = result_of(plugin, ["rowsum"], "--tile", "16x512", "--memory", "6M")
    assert_same(result, image.cumsum(axis=1, dtype=float))


@pytest.mark.parametrize(
    ("dtype", "value"), [("int16", -3), ("float32", 2.5), ("float64", 2.0**32)]
)
def test_a_sample_that_is_no_label_fails_the_run(plugin, dtype, value, tmp_path):
    image = np.ones((20, 30), dtype)
    image[11, 17] = value
    write_image("in.tif", image)
    assert f"has the value {value:.10g}," in fails(
        1, "run", *plugin, "-e", "rowsum", "in.tif", "-o", "out.tif"
    )
    assert [path.name for path in tmp_path.iterdir()] == ["in.tif"]


def test_the_tester_checks_such_a_filter(plugin):
    report = halotile_json("test", plugin[1] / "rowsum.so")["filters"][0]
    assert {"check": "tiles", "result": "passed"}.items() <= report["checks"][2].items()


BUILT_IN = [
    "label",
    "discard",
    "fillholes",
    "sieve",
    "hysteresis",
    "reconstruct",
    "distance",
    "expand",
    "watershed",
    "split",
    "fillsinks",
    "flowdir",
    "flowacc",
    "basins",
]


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.exhaustive] * (name != "label")) for name in BUILT_IN],
)
@pytest.mark.exhaustive
def test_the_tester_passes_the_built_in_filters(name):
    keys = ["-e", "smaller=5"] if name == "discard" else []
    (report,) = halotile_json("test", name, *keys)["filters"]
    results = {check["check"]: check["result"] for check in report["checks"]}
    assert report["passed"] and results["tiles"] == "passed"
    assert ("classes" in results) == (name not in ("flowacc", "basins"))


def test_the_tester_finds_a_fault_that_only_zeros_show(tmp_path):
    text = (ROOT / "docs/examples/rowsum.c").read_text()
    right = "sum += in[y * block->row + x];"
    wrong = "sum += in[y * block->row + x] + (x == 0 && !in[y * block->row] && block->y > 40);"
    (tmp_path / "wrong.c").write_text(text.replace(right, wrong))
    done = run("test", build_plugin(tmp_path / "wrong.c", tmp_path) / "wrong.so", "--json")
    checks = json.loads(done.stdout)["filters"][0]["checks"]
    assert [check["check"] for check in checks if check["result"] == "failed"] == ["classes"]


def test_a_preview_colours_labels_and_says_that_it_reads_everything():
    mask = np.zeros((64, 96), "uint8")
    mask[8:56, 8:88:16] = mask[8:56, 9:88:16] = 1
    write_image("in.tif", mask)
    halotile(
        "preview", "-e", "label", "in.tif", "-o", "sheet.png", says="label needs the whole image"
    )
    with Image.open("sheet.png") as sheet:
        colours = np.unique(np.asarray(sheet.convert("RGB")).reshape(-1, 3), axis=0)
    assert (np.ptp(colours, axis=1) > 100).sum() >= 5


def test_plan_shows_each_sweep_and_the_temporary_space(plugin):
    write_image("in.tif", random_image((256, 512), "uint8"), compression="zlib")
    image = halotile_json("plan", *plugin, "-e", "rowsum", "in.tif")["images"][0]
    assert [sweep["makes"] for sweep in image["sweeps"]] == [
        "spill of source",
        "survey of rowsum",
        "output",
    ]
    assert image["spill_bytes"] == 256 * 512
