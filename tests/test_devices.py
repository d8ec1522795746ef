"""Choosing devices, the program cache, and OpenCL calls that fail."""

import os
import re

import numpy as np
import pytest
from scipy import ndimage

from support import (
    apply,
    assert_close,
    fails,
    halotile,
    halotile_json,
    random_image,
    read_image,
    run,
    write_image,
)

ALLOCATION_FAILURE, BUILD_FAILURE, INVALID_OPERATION = -4, -11, -59
TWO_CPUS = {"POCL_DEVICES": "pthread pthread", "HALOTILE_DEVICE": None}


class Blur:
    """One small job, so that all of these tests share a program."""

    def __init__(self, folder):
        self.image = random_image((301, 403), "uint16")
        self.output = folder / "out" / "blurred.tif"
        self.output.parent.mkdir()
        source = write_image(folder / "in.tif", self.image)
        self.args = ["run", "-e", "gaussian sigma=1", source, "-o", self.output]

    def check(self):
        assert_close(read_image(self.output), ndimage.gaussian_filter(self.image.astype(float), 1))
        self.output.unlink()

    def talk(self, *args, **env):
        """Runs it, checks the result, and returns what -v says."""
        said = halotile(*self.args, "-v", *args, says="device", env=env).stderr
        self.check()
        return said

    def left_nothing(self):
        return not any(self.output.parent.iterdir())


@pytest.fixture
def blur(tmp_path):
    return Blur(tmp_path)


@pytest.fixture
def faults(shims, tmp_path):
    """The environment for faults/opencl.c."""
    return {
        "LD_PRELOAD": shims / "opencl.so",
        "FAULT_LOG": tmp_path / "faults",
        "FAULT_STATUS": ALLOCATION_FAILURE,
    }


def defaults(*args, **env):
    devices = halotile_json("devices", *args, env={**TWO_CPUS, **env})
    return [device["number"] for device in devices if device["default"]]


def test_no_driver(blur, tmp_path):
    (tmp_path / "vendors").mkdir()
    env = {"OCL_ICD_VENDORS": tmp_path / "vendors", "OCL_ICD_FILENAMES": None}
    assert "pocl-opencl-icd" in fails(1, *blur.args, env=env)
    assert "pocl-opencl-icd" in fails(1, "devices", env=env)
    assert blur.left_nothing()


def test_a_driver_that_is_older_than_the_processor_is_named(blur, faults, tmp_path):
    env = faults | {"FAULT_CALL": "clBuildProgram", "FAULT_NUMBER": 1}
    env |= {"FAULT_STATUS": BUILD_FAILURE, "FAULT_COMPLAINT": "error: unknown target CPU 'generic'"}
    said = fails(1, *blur.args, env=env | {"HALOTILE_CACHE_DIR": tmp_path / "cache"})
    assert "too old to know this processor" in said and "conda install" in said
    assert blur.left_nothing()


@pytest.mark.sanitize
def test_report():
    device = next(d for d in halotile_json("devices") if d["vendor"] == "pocl")
    assert (device["kind"], device["storage"]) == ("cpu", "buffers")
    assert device["defines"] == ["HT_CPU", "HT_POCL"]
    assert 0 < device["max_allocation_bytes"] <= device["memory_bytes"]
    assert device["vector_bytes"] >= 16
    assert "float32" in device["image_types"]
    assert device["name"] in halotile("devices").stdout


@pytest.mark.oclgrind
def test_a_gpu_is_preferred_and_gets_images():
    devices = halotile_json("devices", env={"HALOTILE_DEVICE": None})
    (default,) = (device for device in devices if device["default"])
    has_gpu = any(device["kind"] == "gpu" for device in devices)
    expected = ("gpu", "images") if has_gpu else ("cpu", "buffers")
    assert (default["kind"], default["storage"]) == expected


def test_choice():
    devices = halotile_json("devices", env=TWO_CPUS)
    first, second = (device["number"] for device in devices if device["vendor"] == "pocl")
    assert len(defaults("--device", "CPU")) == 1
    assert defaults("--device", "all") == list(range(len(devices)))
    assert defaults("--device", second) == [second]
    assert defaults("--device", f"{second}, {first},{second},") == [first, second]
    assert defaults("--device", devices[first]["name"][1:-1].upper()) == [first, second]
    assert defaults(HALOTILE_DEVICE=second) == [second]
    assert defaults("--device", first, HALOTILE_DEVICE=second) == [first]


def test_choice_that_matches_nothing(blur):
    name = halotile_json("devices")[0]["name"]
    message = fails(2, *blur.args, "--device", "abacus")
    assert "'abacus'" in message and name in message
    assert "HALOTILE_DEVICE" in fails(2, *blur.args, env={"HALOTILE_DEVICE": "0,77"})
    assert blur.left_nothing()


def test_two_devices_share_a_job(blur):
    said = blur.talk("--device", "pocl", "--tile", "64x64", **TWO_CPUS)
    assert len(re.findall(r"device \d+:", said)) == 2


@pytest.mark.sanitize
def test_second_run_loads_its_program(blur, tmp_path):
    cache = tmp_path / "new" / "cache"
    assert "built in" in blur.talk(HALOTILE_CACHE_DIR=cache)
    said = blur.talk("--tile", "32x32", HALOTILE_CACHE_DIR=cache)
    assert "loaded from the cache" in said and "built in" not in said


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:1000], lambda data: data[:99] + data[:98:-1]],
    ids=["empty", "cut", "scrambled"],
)
def test_damaged_entry_is_rebuilt(blur, tmp_path, damage):
    env = {"HALOTILE_CACHE_DIR": None, "XDG_CACHE_HOME": tmp_path}
    blur.talk(**env)
    for entry in (tmp_path / "halotile").iterdir():
        entry.write_bytes(damage(entry.read_bytes()))
    assert "loaded" not in blur.talk(**env)
    assert "built in" not in blur.talk(**env)


def test_entry_that_the_driver_rejects_is_rebuilt(blur, faults, tmp_path):
    env = {"HALOTILE_CACHE_DIR": tmp_path / "cache", "HALOTILE_THROUGH_DRIVER": 1}
    blur.talk(**env)
    fault = {**faults, "FAULT_CALL": "clCreateProgramWithBinary", "FAULT_NUMBER": 1}
    assert "built in" in blur.talk(**env, **fault)


def test_a_program_is_compiled_once(blur, tmp_path):
    env = {"HALOTILE_CACHE_DIR": tmp_path / "cache", "POCL_CACHE_DIR": tmp_path / "pocl"}
    blur.talk(**env, HALOTILE_DEVICE="cpu")
    assert len(list((tmp_path / "pocl").rglob("run.so"))) == 1


@pytest.mark.parametrize(
    ("step", "numbers"),
    [("gaussian sigma", (5, 12)), ("mean radius", (2, 6)), ("tophat radius", (8, 24))],
)
def test_windows_of_other_sizes_share_one_program(tmp_path, step, numbers):
    job = write_image(tmp_path / "in.tif", random_image()), "-o", tmp_path / "o.tif", "--overwrite"
    said = [
        halotile("run", "-v", "-e", f"{step}={number}", *job, says="program").stderr
        for number in numbers
    ]
    first, second = ({*re.findall(r"program (\w+):", text)} for text in said)
    assert first == second != set()


def test_cache_that_cannot_be_written_is_skipped(blur, tmp_path):
    (tmp_path / "file").touch()
    halotile(*blur.args, env={"HALOTILE_CACHE_DIR": tmp_path / "file" / "cache"})
    blur.check()


def test_cache_drops_its_oldest_entries_and_no_other_file(blur, tmp_path):
    cache = tmp_path / "cache"
    cache.mkdir()
    files = [cache / "notes.program", *(cache / f"{digit * 64}.program" for digit in "123")]
    for age, path in enumerate(files):
        path.touch()
        os.truncate(path, 100 << 20)
        os.utime(path, (age, age))
    blur.talk(HALOTILE_CACHE_DIR=cache)
    assert [path.exists() for path in files] == [True, False, True, True]


@pytest.mark.sanitize
def test_failed_allocation_leads_to_a_smaller_tile(blur, faults, storage):
    done = run(*blur.args, "--storage", storage, env={**faults, "FAULT_ABOVE": 60000})
    assert done.returncode == 0, done.stderr
    assert faults["FAULT_LOG"].exists()
    blur.check()


@pytest.mark.sanitize
def test_no_tile_can_be_allocated(blur, faults):
    assert "allocate" in fails(1, *blur.args, env={**faults, "FAULT_ABOVE": 64})
    assert blur.left_nothing()


@pytest.mark.sanitize
@pytest.mark.parametrize("status", [ALLOCATION_FAILURE, INVALID_OPERATION])
@pytest.mark.parametrize(
    ("function", "number"),
    [
        ("clBuildProgram", 1),
        ("clEnqueueNDRangeKernel", 7),
    ],
)
def test_failed_call_gives_an_error_or_the_right_result(blur, faults, function, number, status):
    """With many tiles in flight. test_faults.py fails every call of a job of one tile."""
    env = {**faults, "FAULT_CALL": function, "FAULT_NUMBER": number, "FAULT_STATUS": status}
    done = run(*blur.args, "--tile", "64x64", env=env)
    assert faults["FAULT_LOG"].exists()
    if done.returncode == 0:
        blur.check()
    else:
        assert done.returncode == 1, done.stderr
        assert re.fullmatch(r".*could not .*\(CL_\w+\).*\n", done.stderr)
        assert blur.left_nothing()


def test_without_float64_the_work_is_in_float32_only_if_asked(shims, tmp_path):
    image = (random_image((19, 23), "float64", bands=2) - 0.5) * 1e6
    image[0, :4, 0] = 0, 1e-30, np.inf, np.nan
    env = {"LD_PRELOAD": shims / "opencl.so", "FAULT_NO_DOUBLE": 1}
    job = ["-e", "linear gain=2", write_image(tmp_path / "in.tif", image), "-o", tmp_path / "o.tif"]
    assert "precision = single" in fails(2, "run", *job, env=env)
    result = apply("linear gain=2", image, "--set", "pipeline.precision=single", env=env)
    assert result.dtype == np.float64
    np.testing.assert_array_equal(result, 2 * image.astype("float32"))
