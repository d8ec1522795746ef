"""Machines that are not as they should be: limits, bad drivers, and damaged caches and plugins."""

import functools
import os
import re
import shutil
from pathlib import Path

import pytest
import tifffile

from support import compile_c, fails, halotile, halotile_json, prefix
from support.batches import add_images, assert_blurred
from support.faults import fault

BLUR = ("run", "-e", "gaussian sigma=1", "in.tif", "-o", "out.tif", "--overwrite")
TWO_CPUS = {"POCL_DEVICES": "pthread pthread", "HALOTILE_DEVICE": None}
MIB = 1 << 20


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    add_images(".", "in.tif")
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A sparse file, which is only planned."""
    path = tmp_path_factory.mktemp("large") / "large.tif"
    tifffile.imwrite(path, shape=(20000, 20000), dtype="uint16", rowsperstrip=16)
    return path


# ---- Limits ----

V2 = "1 0 0:1 {root} {here}/fs rw shared:9 - cgroup2 cgroup2 rw\n"
V1 = (
    "1 0 0:1 {root} {here}/fs/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
    "2 0 0:2 {root} {here}/fs/the\\040memory rw - cgroup cgroup rw,memory\n"
)
V1_GROUPS = "3:cpuset:/other\n2:memory:/job/step\n1:cpu,cpuacct:/job/step\n"
# Each allows one processor and 64 MiB.
GROUPS = {
    "version 2, limited from above": (
        V2,
        "/",
        "0::/job/step\n",
        {
            "job/cpu.max": "50000 100000",
            "job/memory.max": 64 * MIB,
            "job/step/cpu.max": "max 100000",
            "job/step/memory.max": "max",
        },
    ),
    "version 2, in a container": (V2, "/", "0::/\n", {"cpu.max": "10 10", "memory.high": 64 * MIB}),
    "version 1": (
        V1,
        "/",
        V1_GROUPS,
        {
            "cpu/job/cpu.cfs_quota_us": -1,
            "cpu/job/cpu.cfs_period_us": 100000,
            "cpu/job/step/cpu.cfs_quota_us": 100000,
            "cpu/job/step/cpu.cfs_period_us": 100000,
            "the memory/memory.limit_in_bytes": 9223372036854771712,
            "the memory/job/memory.limit_in_bytes": 64 * MIB,
        },
    ),
    "version 1, in a container": (
        V1,
        "/job/step",
        V1_GROUPS,
        {
            "cpu/cpu.cfs_quota_us": 1000,
            "cpu/cpu.cfs_period_us": 1000,
            "the memory/memory.limit_in_bytes": 64 * MIB,
        },
    ),
}


def plan(large, *args, **options):
    args = "-e", "gaussian sigma=20", large, "--device", "pocl", *args
    return halotile_json("plan", *args, **options)


@functools.cache
def confined_plan(large):
    """For one processor and 64 MiB, of which pixels get a quarter."""
    confined = plan(large, "--threads", 1, "--memory", "16M")
    assert confined != plan(large, "--threads", 1)
    return confined


def assert_confined(large, **options):
    assert plan(large, **options) == confined_plan(large)
    assert pocl_threads(**options) == 1


def pocl_threads(**options):
    devices = halotile_json("devices", **options)
    return next(device["compute_units"] for device in devices if device["vendor"] == "pocl")


@pytest.mark.sanitize
@pytest.mark.parametrize("name", GROUPS)
def test_limits_of_a_control_group(shims, large, name):
    mounts, root, groups, files = GROUPS[name]
    Path("mountinfo").write_text(mounts.format(root=root, here=Path.cwd()))
    Path("cgroup").write_text(groups)
    for file, text in files.items():
        Path("fs", file).parent.mkdir(parents=True, exist_ok=True)
        Path("fs", file).write_text(f"{text}\n")
    assert_confined(large, env=fault(shims / "files.so", "none", proc=Path.cwd()))


@pytest.mark.parametrize(
    "job",
    [
        {"CPUS_ON_NODE": 1, "MEM_PER_NODE": 64},
        {"CPUS_PER_TASK": 1, "MEM_PER_CPU": 64},
        {"CPUS_ON_NODE": 4, "CPUS_PER_TASK": 1, "STEP_ID": 0, "MEM_PER_CPU": 16},
    ],
)
def test_limits_of_a_slurm_job(large, job):
    assert_confined(large, env={f"SLURM_{name}": value for name, value in job.items()})


def test_a_batch_keeps_within_its_job():
    add_images("in", *(f"{number}.tif" for number in range(4)), shape=(1100, 2900))
    args = "run", "-v", "-e", "gaussian sigma=1", "in", "-o", "out", "--device", "pocl"
    done = halotile(*args, says="4 done", env={"SLURM_MEM_PER_NODE": 16})
    sizes = [int(size) for size in re.findall(r"in (\d+) bytes", done.stderr)]
    assert len(sizes) == 4 and max(sizes) <= 4 * MIB
    assert_blurred("out/3.tif", "in/3.tif")


def test_pocl_starts_threads_only_for_the_processors_that_are_allowed():
    first = min(os.sched_getaffinity(0))
    assert pocl_threads(preexec_fn=lambda: os.sched_setaffinity(0, {first})) == 1
    assert pocl_threads(env={"SLURM_CPUS_ON_NODE": 1, "POCL_MAX_PTHREAD_COUNT": 3}) == 3


# ---- Drivers ----


@pytest.mark.parametrize(("kind", "flaw"), [("old", "has OpenCL 1.1"), ("wrong", "wrong answers")])
def test_a_flawed_gpu_gives_way_to_the_cpu(shims, kind, flaw):
    env = {**fault(shims / "opencl.so", "none", **{kind: 1}), **TWO_CPUS}
    first, second = (one for one in halotile_json("devices", env=env) if one["vendor"] == "pocl")
    assert first["kind"] == "gpu" and flaw in first["error"] and not first["default"]
    assert "error" not in second
    for choice in ["--device", "pocl"], ["--device", "all"], []:
        said = halotile(*BLUR, "-v", *choice, says=flaw, env=env).stderr
        assert f"device {first['number']}:" not in said
        assert_blurred("out.tif", "in.tif")
    assert flaw in fails(1, *BLUR, "--device", first["number"], env=env)


@pytest.mark.parametrize("cache", ["cache", os.devnull])
def test_a_device_is_tried_once(shims, cache):
    env = {**fault(shims / "opencl.so", "none", tally="tally"), "HALOTILE_CACHE_DIR": cache}
    halotile("devices", env=env)
    os.unlink("tally")
    halotile("devices", env=env)
    if cache == "cache" or len(halotile_json("devices")) == 1:
        assert "clBuildProgram" not in Path("tally").read_text()


LOADER = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
void *clGetExtensionFunctionAddressForPlatform(void) { return 0; }
int clGetPlatformIDs(unsigned room, void *platforms, unsigned *count)
{
    setenv("OCL_ICD_VENDORS", "etc/OpenCL/vendors", 0);
    return ((__typeof__(clGetPlatformIDs) *)dlsym(RTLD_NEXT, __func__))(room, platforms, count);
}
"""


def test_a_loader_that_looks_only_in_its_own_prefix():
    """It stands for conda's."""
    os.makedirs("etc/OpenCL/vendors")
    compile_c(LOADER, Path("lib/loader.so"), "-shared", "-fPIC", "-ldl")
    env = {"LD_PRELOAD": Path("lib/loader.so").absolute(), "OCL_ICD_VENDORS": None}
    assert halotile_json("devices", env=env)
    Path("etc/OpenCL/vendors/gone.icd").write_text("libgone.so\n")
    message = fails(1, "devices", env=env)
    assert "lib/loader.so could load none" in message and "LD_LIBRARY_PATH" in message


# ---- Damage ----


def cut_short(data):
    return data[: len(data) // 2]


def with_empty_end(data):
    return cut_short(data).ljust(len(data), b"\0")


def with_empty_middle(data):
    return data[:4096] + bytes(4096) + data[8192:]


@pytest.mark.sanitize
@pytest.mark.parametrize(
    "damage", [cut_short, with_empty_end, lambda data: data[:40], lambda _: b""]
)
def test_a_half_copied_plugin_is_skipped(damage):
    whole = (prefix() / "lib/halotile/plugins/smooth.so").read_bytes()
    Path("half.so").write_bytes(damage(whole))
    done = halotile(*BLUR, "--plugin-dir", ".", says=r"skipped the plugin .*half\.so: .*cut short")
    assert done.stderr.count("\n") == 1
    assert_blurred("out.tif", "in.tif")


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "own_cache", [os.devnull, pytest.param("own", marks=pytest.mark.exhaustive)]
)
def test_damage_in_the_cache_of_pocl(own_cache):
    env = {"POCL_CACHE_DIR": Path("pocl").absolute(), "HALOTILE_CACHE_DIR": own_cache}

    def survives(pattern, damage):
        files = list(Path("pocl").rglob(pattern))
        assert files
        for path in files:
            path.write_bytes(damage(path.read_bytes()))
        halotile(*BLUR, "--device", "pocl", env=env)
        assert_blurred("out.tif", "in.tif")

    halotile(*BLUR, "--device", "pocl", env=env)
    survives("program.bc", cut_short)
    if os.listxattr(next(Path("pocl").rglob("run.so"))):
        survives("*.so", with_empty_middle)
    # A copy has neither halotile's notes nor its checksums, like what another process left.
    os.rename("pocl", "sealed")
    shutil.copytree("sealed", "pocl", copy_function=shutil.copyfile, ignore=lambda *_: ["halotile"])
    survives("*.so", cut_short)
