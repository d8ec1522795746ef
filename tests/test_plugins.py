"""A plugin author's way: `halotile new`, `halotile test` and the guide's examples."""

import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from scipy import ndimage

from support import (
    ROOT,
    apply,
    apply_each,
    assert_close,
    build_plugin,
    fails,
    halotile,
    halotile_json,
    prefix,
    random_image,
    run,
)

EXAMPLES = ROOT / "docs/examples"
CHECKS = ["build", "bounds", "tiles", "invalid", "lanes", "storages"]


def failures(*args, **options):
    """What `halotile test` finds wrong, as {filter: {check: detail}}."""
    done = run("test", *args, "--json", **options)
    assert done.returncode == 1, done.stderr
    report = json.loads(done.stdout)
    assert not report["passed"]
    return {
        one["name"]: {
            c["check"]: c["detail"] for c in one["checks"] + one["rules"] if c["result"] == "failed"
        }
        for one in report["filters"]
    }


def test_new_cl_filter_runs(tmp_path):
    assert "crisp.cl" in halotile("new", "crisp", "--cl", cwd=tmp_path).stdout
    image = random_image()
    result = apply("crisp amount=2", image, "--plugin-dir", tmp_path, dtype="float32")
    weights = [[0, -0.5, 0], [-0.5, 3, -0.5], [0, -0.5, 0]]
    assert_close(result, ndimage.correlate(image.astype(float), weights))


@pytest.mark.exhaustive
def test_new_plugin_builds_passes_and_installs(tmp_path):
    halotile("new", "my-mean", cwd=tmp_path)
    text = halotile("test", "my-mean", cwd=tmp_path).stdout
    assert re.findall(r"^  (\w+) +(?:passed|skipped)", text, re.MULTILINE) == CHECKS
    assert "million pixels a second" in text

    env = {**os.environ, "PKG_CONFIG_PATH": str(prefix() / "lib/pkgconfig")}
    stage = tmp_path / "stage"
    (stage / prefix().relative_to("/") / "lib/pkgconfig").mkdir(parents=True)
    command = ["make", "-s", "install", f"DESTDIR={stage}"]
    subprocess.run(command, cwd=tmp_path / "my-mean", env=env, check=True)
    folder = stage / prefix().relative_to("/") / "lib/halotile/plugins/site"
    assert "square window" in halotile("filters", "my-mean", "--plugin-dir", folder).stdout


@pytest.mark.parametrize("name", ["Upper", "../out", "a b", "2nd", "", "output", "a\n", "a.cl"])
def test_new_refuses_a_name(tmp_path, name):
    assert "lower-case" in fails(2, "new", name, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("taken", "args"), [("mine", []), ("mine.cl", ["--cl"])])
def test_new_never_overwrites(tmp_path, taken, args):
    (tmp_path / taken).write_text("precious")
    assert "exists" in fails(2, "new", "mine", *args, cwd=tmp_path)
    assert (tmp_path / taken).read_text() == "precious"


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", ["stretch", "ndi"])
def test_built_in_filter_passes(name):
    keys = ["-e", "bands=4,3"] if name == "ndi" else []
    (report,) = halotile_json("test", name, *keys)["filters"]
    assert [check["check"] for check in report["checks"]] == CHECKS
    assert report["passed"] and report["passes"] > 0 and report["megapixels_per_second"] > 0
    assert report["inputs"][0]["bands"] == (4 if name == "ndi" else 3)


def test_understated_halo_fails(tmp_path):
    (tmp_path / "wide.cl").write_text(
        "//! [filter]\n//! [param reach]\n"
        "//! [pass first]\nreturn in(0, 0) * 2;\n"
        "//! [pass second]\nreturn in(0, (int)reach);\n"
    )
    found = failures("wide.cl", "-e", "reach=-7", cwd=tmp_path)
    assert found == {
        "wide": {"bounds": "pass `second` reads at dy = -7, and its radius or halo ends at 0"}
    }


@pytest.mark.exhaustive
def test_each_broken_promise_is_found(tmp_path):
    found = failures(build_plugin(ROOT / "tests/plugins/faulty.c", tmp_path))
    assert "writes byte 8 of its scratch, and its block has 8" in found["scratch"]["bounds"]
    assert "of its scratch, and its block has 24" in found["raw"]["bounds"]
    assert "puts at dy = 2, and its block ends at 1" in found["block"]["bounds"]
    assert "reads at dz = 2, and its radius or halo ends at 1" in found["planes"]["bounds"]
    assert list(found["shift"]) == ["tiles"]


@pytest.mark.exhaustive
def test_builds_that_disagree_fail(tmp_path):
    if all(device["kind"] != "cpu" for device in halotile_json("devices")):
        pytest.skip("only a CPU device has a build with lanes")
    (tmp_path / "fickle.cl").write_text(
        "//! [filter]\n//! lanes = yes\nreturn in(0, 0) + MAY_BE_INVALID + 10 * LANES;\n"
    )
    found = failures(tmp_path / "fickle.cl", "--device", "cpu")
    assert list(found["fickle"]) == ["invalid", "lanes", "storages"]


@pytest.mark.exhaustive
def test_a_filter_is_held_to_what_it_declares(tmp_path):
    """The same programs, so that only the keys differ."""
    (tmp_path / "lean.cl").write_text(
        "//! [filter]\n//! radius = 1\n//! any_orientation = yes\n//! any_scale = yes\n"
        "//! [param left]\n//! default = 0\n//! [param gain]\n//! default = 1\n"
        "return gain * in(0, 0) + left * (in(-1, 0) - in(0, 0));\n"
    )
    (report,) = halotile_json("test", "lean.cl", cwd=tmp_path)["filters"]
    assert [rule["result"] for rule in report["rules"]] == ["passed"] * 3
    assert list(failures("lean.cl", "-e", "left=0.5", cwd=tmp_path)["lean"]) == ["any orientation"]
    for gain, harm in ("-1", "clip 100%"), ("0.00001", "round the result away"):
        found = failures("lean.cl", "-e", f"gain={gain}", cwd=tmp_path)["lean"]
        assert list(found) == ["fitting type", "any scale"] and harm in found["fitting type"]


def test_what_cannot_be_tested(tmp_path):
    (tmp_path / "typo.cl").write_text("//! [filter]\n\nreturn nonsense;\n")
    assert "typo.cl:3" in failures("typo.cl", cwd=tmp_path)["typo"]["build"]
    (tmp_path / "text.so").write_text("not a plugin")
    assert "does not load" in fails(1, "test", "text.so", cwd=tmp_path)
    assert "is no plugin" in fails(2, "test", "./absent", cwd=tmp_path)
    assert "gaussian" in fails(2, "test", "gausian")
    assert "sigma" in fails(2, "test", "gaussian", "-e", "gaussian sigm=2")
    assert "-e" in fails(2, "test", "crop", "-e", "margin=500")
    (tmp_path / "Makefile").write_text("all:\n\tfalse\n")
    done = run("test", tmp_path)
    assert done.returncode == 1 and "make failed" in done.stderr


@pytest.mark.exhaustive
def test_a_filter_that_needs_frames_and_their_interval_can_be_tested(tmp_path):
    (tmp_path / "rate.cl").write_text(
        "//! [filter]\n//! radius_t = 1\n//! type = float32\n"
        "return (in(0, 0) - ht_in(0, 0, 0, 0, -1, band)) / ht_frame_seconds;\n"
    )
    assert "Passed on" in halotile("test", tmp_path / "rate.cl").stdout


def test_examples_of_the_guide(tmp_path):
    guide = (ROOT / "docs/plugins.md").read_text()
    for name in ["solarize.cl", "box.cl", "cone.c", "zscore.c", "spread.c"]:
        assert f"(examples/{name})" in guide
        (shutil.copy if name.endswith(".cl") else build_plugin)(EXAMPLES / name, tmp_path)
    image = random_image(dtype="uint16", bands=2)
    steps = ["solarize level=30000", "box reach=3", "cone radius=3", "zscore", "spread"]
    results = apply_each({s.split()[0]: s for s in steps}, image, "--plugin-dir", tmp_path)

    exact = image.astype(float)
    cone = np.maximum(4 - np.hypot(*np.mgrid[-3:4, -3:4]), 0)[..., None]
    assert_close(results["solarize"], np.where(exact > 30000, 60000 - exact, exact))
    assert_close(results["box"], ndimage.uniform_filter(exact, (7, 7, 1)))
    assert_close(results["cone"], ndimage.correlate(exact, cone / cone.sum()))
    assert_close(results["zscore"], (exact - exact.mean((0, 1))) / exact.std((0, 1)))
    assert_close(results["spread"], ndimage.morphological_gradient(exact, (3, 3, 1)))
