"""Kernels that PoCL has compiled run on halotile's own threads, and a later run needs no driver."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support import (
    ROOT,
    assert_same,
    compile_c,
    halotile,
    prefix,
    random_image,
    read_image,
    write_image,
)
from support.pocl import VENDORS

IMAGE = random_image((67, 101), "uint16") % 7
DIVIDES = "//! [filter]\nreturn to_real(60 / to_whole(in(0, 0)));\n"


@pytest.fixture(autouse=True)
def only_pocl(tmp_path, monkeypatch):
    """A machine whose one driver is PoCL, and an empty cache."""
    listed = Path(os.environ.get("OCL_ICD_VENDORS", VENDORS)) / "pocl.icd"
    if not listed.is_file():
        pytest.skip("PoCL is not among the drivers")
    monkeypatch.chdir(tmp_path)
    Path("vendors").mkdir()
    shutil.copy(listed, "vendors")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path / "vendors"))
    monkeypatch.setenv("HALOTILE_CACHE_DIR", str(tmp_path / "cache"))
    for name in ("HALOTILE_DEVICE", "OCL_ICD_FILENAMES"):
        monkeypatch.delenv(name, raising=False)


def starts_driver(step="gaussian sigma=1", *args, image=IMAGE, **env):
    """Runs the step into out.tif, and says whether the process loaded PoCL."""
    job = "-e", step, write_image("in.tif", image), "-o", "out.tif", "--overwrite", *args
    said = halotile("run", *job, env={"LD_DEBUG": "files", **env}, says="libhalotile").stderr
    return "file=libpocl" in said or "/libpocl" in said


@pytest.mark.parametrize("step", ["gaussian sigma=1", "deconvolve sigma=4 iterations=1"])
def test_a_second_run_needs_no_driver_and_gives_its_bits(step):
    assert starts_driver(step, HALOTILE_THROUGH_DRIVER=1)
    expected = read_image("out.tif")
    for is_first in (True, False):
        assert starts_driver(step) == is_first
        assert_same(read_image("out.tif"), expected)


def test_the_driver_starts_when_a_tile_needs_another_program():
    clean = random_image((200, 300), "float32")
    holed = clean.copy()
    holed[150, 250] = np.nan
    step = "gaussian sigma=1", "--tile", "64x64"
    starts_driver(*step, image=holed, HALOTILE_THROUGH_DRIVER=1)
    expected = read_image("out.tif")
    assert [starts_driver(*step, image=clean) for _ in range(2)] == [True, False]
    assert starts_driver(*step, image=holed)
    assert_same(read_image("out.tif"), expected)
    assert starts_driver(*step, "--storage", "images", image=clean[:9, :9])


def test_the_driver_is_asked_again_when_its_answer_may_differ():
    assert [starts_driver(), starts_driver()] == [True, False]
    assert starts_driver(POCL_MAX_PTHREAD_COUNT=1)
    assert all(starts_driver(POCL_DEVICES="pthread pthread") for _ in range(2))
    Path("vendors/other.icd").write_text("libgpu-to-come.so\n")
    assert all(starts_driver() for _ in range(2))


@pytest.mark.sanitize
def test_an_integer_may_be_divided_by_zero():
    """Whichever of PoCL's handler and halotile's comes first, and without PoCL's."""

    def divides(name, text):
        Path(name).write_text(text)
        started = starts_driver(name)
        assert_same(read_image("out.tif")[IMAGE > 0], (60 // IMAGE[IMAGE > 0]).astype("uint16"))
        return started

    assert [divides("one.cl", DIVIDES) for _ in range(2)] == [True, False]
    assert divides("two.cl", f"{DIVIDES}/* This is another program. */\n")


@pytest.mark.exhaustive
def test_one_worker_divides_by_zero_while_another_starts_the_driver():
    """LLVM takes the signal over as PoCL starts."""
    Path("one.cl").write_text(DIVIDES)
    image = np.zeros((512, 512), "float32")
    step = "one.cl", "--tile", "16x16", "--threads", 2
    starts_driver(*step, image=image)
    image[0, 0] = np.nan
    for number in range(8):
        cache = shutil.copytree("cache", f"cache{number}")
        assert starts_driver(*step, image=image, HALOTILE_CACHE_DIR=cache)


def test_a_filter_may_print():
    text = '//! [filter]\nif (x == 0 && y == 5)\n    printf("row %d\\n", y);\nreturn in(0, 0);\n'
    Path("tells.cl").write_text(text)
    job = "run", "-e", "tells.cl", write_image("in.tif", IMAGE), "-o", "out.tif", "--overwrite"
    assert [halotile(*job).stdout for _ in range(2)] == ["row 5\n"] * 2
    assert_same(read_image("out.tif"), IMAGE)


def test_the_callers_thread_does_not_change_the_result():
    library = prefix() / "lib"
    flags = "-D_GNU_SOURCE", f"-L{library}", f"-Wl,-rpath,{library}", "-lhalotile", "-lm"
    program = compile_c(ROOT / "tests/programs/odd_threads.c", Path("odd").absolute(), *flags)
    Path("deep.cl").write_text(
        "//! [filter]\nvolatile float deep[200000];\nfor (int i = 0; i < 200000; i += 500)\n"
        "    deep[i] = 3;\nreturn in(0, 0) / deep[x * 500] + 0 * (x / (int)(deep[0] - 3));\n"
    )
    subprocess.run([program], check=True)
    subprocess.run([program], check=True, env={**os.environ, "NEEDS_NO_DRIVER": "1"})
