"""Batches that meet faults: each ends in a clear error or a right result, never a wrong file."""

import errno
import json
import os
import re
import shutil
import signal
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import tifffile

from support import (
    ROOT,
    assert_same,
    compile_c,
    fails,
    halotile,
    random_image,
    read_image,
    run,
    start,
    write_image,
)
from support.batches import BLUR, add_images, assert_blurred, names_in, statuses
from support.command import environment
from support.faults import fault
from test_library import link_flags

OUT_OF_RESOURCES, INVALID_OPERATION = -5, -59
DONE, FAILED = "1", "3"
TWO_CPUS = {"POCL_DEVICES": "pthread pthread", "HALOTILE_DEVICE": "pocl"}
BATCH = ("run", "blur.ini", "in", "-o", "out", "--report", "r.json")
COPIES = (
    "[output]\ncompression = none\n[output more]\npyramid = cog\ncompression = deflate\ntile = 32\n"
)


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("blur.ini").write_text(BLUR)
    Path("copies.ini").write_text(COPIES)


@pytest.fixture(scope="session")
def tools(shims):
    """A folder with the programs of faults/, and a program cache that their runs share."""
    compile_c(ROOT / "tests" / "faults" / "each.c", shims / "each", *link_flags())
    return shims


def numbered_images(count):
    names = [f"{number:03}.tif" for number in range(count)]
    add_images("in", *names)
    return names


def fail_each_call(tools, pipeline, env, storage="buffers"):
    """Checks every run of faults/each.c against the one that met no fault. Returns the functions
    that were made to fail, and the errors."""
    Path("old").write_text("an older file")
    Path("runs").mkdir()
    command = [tools / "each", pipeline, Path("in").absolute(), Path("runs").absolute(), storage]
    done = subprocess.run(
        [*command, "old"], env=environment(env), capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    runs = {}
    for line in done.stdout.splitlines():
        number, state, output, message = line.split("|")
        runs.setdefault(number, {})[output] = state, message
    right = {name: read_image(f"runs/0/{name}") for name in names_in("runs/0")}
    for number, outcomes in runs.items():
        folder = Path("runs", number).absolute()
        verdict, message = outcomes.pop("")
        assert (verdict == DONE) == all(state == DONE for state, _ in outcomes.values()), number
        assert verdict == DONE or message
        made = {name for name in names_in(folder) if not (folder / name).samefile("old")}
        assert (folder / "a.tif").exists() and made <= set(right), number
        for name in made:
            assert_same(read_image(folder / name), right[name], f"run {number}")
        for name in right:
            state, _ = outcomes[str(folder / name.replace(".more", ""))]
            assert name in made or state != DONE, number
        outcomes[""] = verdict, message
    assert Path("old").read_text() == "an older file"
    functions = {log.read_text().split()[0] for log in Path("runs").glob("*.log")}
    return functions, {message for each in runs.values() for _, message in each.values() if message}


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("storage", "status"),
    [
        pytest.param("buffers", INVALID_OPERATION, marks=pytest.mark.sanitize),
        ("images", OUT_OF_RESOURCES),
    ],
)
def test_each_opencl_call_fails_in_turn(tools, storage, status):
    add_images("in", "a.tif")
    env = {**fault(tools / "opencl.so", "*", status=status), "HALOTILE_CACHE_DIR": tools / "cache"}
    functions, errors = fail_each_call(tools, "blur.ini", env, storage)
    assert_blurred("runs/0/a.tif", "in/a.tif")
    assert {"clGetPlatformIDs", "clBuildProgram", "clEnqueueNDRangeKernel", "clFinish"} <= functions
    assert ("clEnqueueWriteImage" in functions) == (storage == "images")
    for error in errors:
        assert re.search(r"could not .*\(CL_\w+\)|OpenCL|of 1 files failed", error)


@pytest.mark.sanitize
@pytest.mark.parametrize(("status", "nameless"), [(errno.ENOSPC, True), (errno.EIO, False)])
def test_each_write_fails_in_turn(tools, status, nameless):
    add_images("in", "a.tif", "sub/b.tif")
    env = fault(
        tools / "files.so",
        "*",
        status=status,
        path=Path("runs").absolute(),
        no_tmpfile=1 - nameless,
    )
    functions, errors = fail_each_call(tools, "copies.ini", env)
    assert_same(read_image("runs/0/sub/b.more.tif"), read_image("in/sub/b.tif"))
    link = "linkat" if nameless else "link"
    assert {"mkdir", "open", "pwrite", "fsync", "close", link, "rename"} <= functions
    for error in errors - {"1 of 2 files failed"}:
        assert "runs/" in error and re.search(f"{os.strerror(status)}|the disk is full", error)


@pytest.mark.sanitize
def test_each_read_fails_in_turn(tools):
    add_images("in", "a.tif", "b.tif")
    env = fault(tools / "files.so", "*", status=errno.EIO, path=Path("in").absolute())
    functions, errors = fail_each_call(tools, "copies.ini", env)
    assert {"open", "pread"} <= functions
    for error in errors - {"1 of 2 files failed"}:
        assert re.search(r"in/[ab].tif: .*Input/output error", error)


def test_each_call_on_a_spill_fails_in_turn(tools):
    """A fold that another step reads is spilled, here in two blocks."""
    stack = random_image((3, 21, 300), "uint16")
    Path("in").mkdir()
    tifffile.imwrite("in/a.tif", stack, imagej=True, metadata={"axes": "ZYX"})
    Path("fold.ini").write_text("[project]\n[flip]\n[output]\ncompression = none\n")
    env = fault(tools / "files.so", "*", status=errno.EIO, path=Path("runs").absolute())
    env["HALOTILE_CACHE_DIR"] = tools / "cache"
    functions, errors = fail_each_call(tools, "fold.ini", env)
    assert_same(read_image("runs/0/a.tif"), stack.max(0)[:, ::-1])
    assert {"ftruncate", "pwrite", "pread"} <= functions
    assert sum("a temporary file in" in error for error in errors) >= 5
    for error in errors - {"1 of 1 files failed"}:
        assert "runs/" in error and "Input/output error" in error


def test_a_spill_that_fails(tools):
    """A turn of compressed strips that do not fit the memory goes through a temporary file."""
    image = np.tile(np.arange(4001).astype("uint8"), (3001, 1))
    write_image("wide.tif", image, compression="zlib", rowsperstrip=3001)
    args = ["run", "-e", "rotate degrees=90 expand=yes", "wide.tif", "--memory", "8M", "-o"]
    Path("out").mkdir()
    for call in ("open", "ftruncate", "pwrite", "pread"):
        number = 2 if call == "open" else 1
        env = fault(tools / "files.so", call, number, status=errno.EIO, path=Path("out").absolute())
        env["FAULT_NO_TMPFILE"] = 1
        assert "Input/output error" in fails(1, *args, Path("out/a.tif").absolute(), env=env)
        assert names_in("out") == []


@pytest.mark.parametrize("status", [errno.ENOSPC, errno.EOPNOTSUPP])
def test_each_reservation_of_room_fails_in_turn(tools, status):
    """That is no matter. Room is reserved 8 MiB at a time, beside the writes."""
    add_images("in", "a.tif", shape=(2900, 3001))
    image = read_image("in/a.tif")
    args = ["run", "-e", "output compression=none", "in/a.tif", "-o", "a.tif"]
    for number in (1, 2, 3):
        env = fault(
            tools / "files.so", "fallocate", number, status=status, path=Path.cwd(), first=1
        )
        halotile(*args, env=env, timeout=60)
        assert os.path.getsize("a.tif") >> 23 == 2
        assert_same(read_image("a.tif"), image)
        os.unlink("faults.log")
        os.unlink("a.tif")


@pytest.mark.exhaustive
def test_fifty_kills_each_followed_by_resume(tools):
    """Each comes at a seeded count of calls on the outputs. Half the files start as stale."""
    names = numbered_images(60)
    Path("p.ini").write_text(BLUR + "[output]\n[output raw]\ninput = source\n")
    args = ["run", "-q", "p.ini", "in", "-o"]
    env = {"HALOTILE_CACHE_DIR": tools / "cache"}
    halotile(*args, "clean", env=env)
    halotile(*args, "out", "--shard", "0/2", "--set", "gaussian.sigma=1.01", env=env)
    stale = {name: Path("out", name).read_bytes() for name in names_in("out")}
    calls = ["pwrite", "linkat", "pwrite", "linkat", "rename"]
    generator = np.random.default_rng(7)
    for _ in range(50):
        call = generator.choice(calls)
        number = generator.integers(1, {"pwrite": 6, "linkat": 5, "rename": 3}[call])
        kill = fault(tools / "files.so", call, number, signal=9, path=Path("out").absolute())
        done = run(*args, Path("out").absolute(), "--resume", env={**env, **kill})
        assert done.returncode == -signal.SIGKILL, done.stderr
        for name in names_in("out"):
            data = Path("out", name).read_bytes()
            if name[0] != "." and data != stale.get(name):
                assert_same(read_image(f"out/{name}"), read_image(f"clean/{name}"))
    halotile(*args, "out", "--resume", "--report", "r.json", env=env)
    assert set(statuses("r.json").values()) == {"done", "skipped"}
    for name in names_in("clean"):
        assert_same(read_image(f"out/{name}"), read_image(f"clean/{name}"))
    assert_blurred(f"out/{names[0]}", f"in/{names[0]}")


@pytest.mark.parametrize("stall", [0, 1])
@pytest.mark.exhaustive
def test_a_signal_leaves_whole_files_and_a_report(tools, stall):
    """With `stall` a write never returns, so the run cannot stop by itself."""
    numbered_images(300)
    env = fault(tools / "files.so", "pwrite", 30, signal=15, stall=stall, path=Path.cwd())
    done = run("run", "copies.ini", *BATCH[2:], "--threads", 1, env=env)
    assert done.returncode == -signal.SIGTERM, done.stderr
    report = json.loads(Path("r.json").read_text())
    assert "signal" in report["stopped"] and report["done"] > 0 and report["pending"] > 0
    finished = [name for name, status in statuses("r.json").items() if status == "done"]
    assert [name for name in names_in("out") if ".more" not in name] == finished
    for name in finished:
        assert_same(read_image(f"out/{name}"), read_image(f"in/{name}"))


def rewrite(path):
    status = os.stat(path)
    with open(path, "r+b") as file:
        file.seek(-100, os.SEEK_END)
        file.write(bytes(100))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns + 1000))


@pytest.mark.parametrize(
    ("change", "cause"),
    [(rewrite, "changed while"), (lambda path: os.truncate(path, 1000), "changed while")],
    ids=["rewritten", "truncated"],
)
def test_files_that_change_or_vanish_in_mid_run(tools, change, cause):
    add_images("in", "a.tif", "b.tif", "c.tif")
    # The first output is opened after its input, and before any pixel is read.
    out = Path("out").absolute()
    env = fault(tools / "files.so", "open", 1, signal=signal.SIGSTOP.value, path=out)
    process = start("run", "copies.ini", "in", "-o", out, env=env)
    assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
    change("in/a.tif")
    os.unlink("in/b.tif")
    process.send_signal(signal.SIGCONT)
    said = process.communicate()[1]
    assert process.returncode == 1
    assert re.search(f"in/a.tif: .*{cause}", said) and "in/b.tif: cannot open" in said
    assert names_in("out") == ["c.more.tif", "c.tif"]


def test_passing_failures_of_the_device_cost_no_file(tools):
    names = numbered_images(20)
    env = fault(tools / "opencl.so", "clEnqueueNDRangeKernel", 5, status=INVALID_OPERATION, again=1)
    halotile(*BATCH, "-q", "--threads", 1, env=env)
    assert len(Path("faults.log").read_text().split()) >= 4
    for name in names:
        assert_blurred(f"out/{name}", f"in/{name}")


@pytest.mark.sanitize
@pytest.mark.parametrize("status", [INVALID_OPERATION, OUT_OF_RESOURCES])
def test_the_loss_of_the_only_device_stops_the_batch(tools, status):
    numbered_images(30)
    env = fault(tools / "opencl.so", "clEnqueueNDRangeKernel", 16, status=status, loss=1)
    assert "the device" in fails(1, *BATCH, "-q", "--threads", 2, env=env)
    counts = Counter(statuses("r.json").values())
    assert counts == {"done": len(names_in("out")), "pending": 30 - counts["done"]}
    assert "the device" in json.loads(Path("r.json").read_text())["stopped"]


@pytest.mark.parametrize("devices", [{}, TWO_CPUS], ids=["one", "two"])
def test_files_that_make_a_sound_device_fail_do_not_stop_the_batch(tools, devices):
    names = numbered_images(9)
    bad = [names[number] for number in (0, 3, 4, 5)]
    add_images("in", *bad, shape=(301, 403))
    env = fault(tools / "opencl.so", "", above=200_000, status=INVALID_OPERATION)
    assert run(*BATCH, "--tile", "512x512", env={**env, **devices}).returncode == 1
    assert statuses("r.json") == {name: "failed" if name in bad else "done" for name in names}
    for name in names_in("out"):
        assert_blurred(f"out/{name}", f"in/{name}")


@pytest.mark.sanitize
def test_a_lost_device_is_left_alone_and_the_other_finishes(tools):
    names = numbered_images(40)
    env = fault(tools / "opencl.so", "clEnqueueNDRangeKernel", 4, status=INVALID_OPERATION, loss=1)
    said = halotile(*BATCH, "--threads", 2, says="40 done", env={**env, **TWO_CPUS}).stderr
    assert said.count("the other devices go on") == 1
    assert len(Path("faults.log").read_text().split()) <= 9
    for name in names:
        assert_blurred(f"out/{name}", f"in/{name}")


def test_what_is_wrong_for_every_file_is_said_once():
    numbered_images(3)
    assert "'abacus'" in fails(2, *BATCH, "--device", "abacus")
    Path("bad.cl").write_text("//! [filter]\nreturn nonsense;\n")
    assert "nonsense" in fails(2, "run", "-e", "bad filter=bad.cl", *BATCH[2:])


def test_two_devices_give_the_pixels_of_one():
    add_images("in", "a.tif", "b.tif", "c.tif", shape=(301, 403))
    args = ["run", "-e", "gaussian sigma=1", "-e", "stretch", "-e", "output compression=deflate"]
    halotile(*args, "-q", "in", "-o", "one")
    # From the cache, one device might be done with a sweep before the other has begun.
    env = {**TWO_CPUS, "HALOTILE_CACHE_DIR": os.devnull}
    said = halotile(*args, "in", "-o", "two", "--tile", "64x64", "-v", says="3 done", env=env)
    built = Counter(re.findall(r"program (\w+): (?:built|loaded)", said.stderr))
    assert set(built.values()) == {2}
    for name in names_in("in"):
        assert_same(read_image(f"two/{name}"), read_image(f"one/{name}"))


def test_memory_on_the_device_serves_file_after_file(tools):
    numbered_images(40)
    halotile(*BATCH, "-q", "--threads", 2, env=fault(tools / "opencl.so", "", tally="tally"))
    calls = Counter(Path("tally").read_text().split())
    assert calls["clEnqueueNDRangeKernel"] >= 40
    assert calls["clCreateContext"] == calls["clBuildProgram"] == 1
    assert calls["clCreateCommandQueue"] <= 3


def test_runs_at_the_same_time_share_a_new_program_cache():
    """They leave what one run alone does."""
    names = numbered_images(3)
    env = {"HALOTILE_CACHE_DIR": Path("cache").absolute()}
    runs = [start(*BATCH[:5], "--shard", f"{shard}/3", env=env) for shard in range(3)]
    assert [process.communicate()[1].count("1 done") for process in runs] == [1, 1, 1]
    for name in names:
        assert_blurred(f"out/{name}", f"in/{name}")
    shutil.rmtree("out")
    said = halotile(*BATCH, "-v", says="loaded from the cache", env=env).stderr
    assert "built in" not in said
    shutil.rmtree("out")
    halotile(*BATCH, "-q", env={"HALOTILE_CACHE_DIR": Path("alone").absolute()})
    assert names_in("cache") == names_in("alone") != []


@pytest.mark.parametrize("lost", [[], ["a.more.tif"]])
def test_outputs_that_another_run_makes_meanwhile_are_no_failure(tools, lost):
    add_images("in", "a.tif")
    out = Path("out").absolute()
    args = ["run", "-q", "copies.ini", "in", "-o", out, "--resume"]
    env = fault(tools / "files.so", "fsync", 1, signal=signal.SIGSTOP.value, path=out)
    process = start(*args, "--sync", env=env)
    assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
    other = run(*args)
    for name in lost:
        (out / name).unlink(missing_ok=True)
    process.send_signal(signal.SIGCONT)
    assert (other.returncode, process.communicate()[1], process.returncode) == (0, "", 0)
    for name in ("a.tif", "a.more.tif"):
        assert_same(read_image(out / name), read_image("in/a.tif"))
