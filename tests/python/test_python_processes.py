"""The package among threads, signals and forks."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from scipy import ndimage

from support import assert_close, random_image, write_image
from support.package import ht, python, start_python

# This would take minutes. It reads a small input, and each of its tiles is quick.
ENDLESS = ["resize scale=3000 kernel=nearest", "output compression=deflate"]


def test_calls_from_several_threads_keep_their_results_and_errors():
    def work(number):
        image = random_image((40 + number % 3, 50), "float32", seed=number)
        sigma = 1.9 + number % 2 / 10
        assert_close(ht.gaussian(image, sigma), ndimage.gaussian_filter(image, sigma))
        with pytest.raises(ValueError, match=f"sigma = {-1 - number}:"):
            ht.gaussian(image, -1 - number)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(120)))


def test_python_runs_while_the_library_waits(tmp_path):
    """The library blocks on a pipe that only this thread can fill, which needs the GIL."""
    pipe = tmp_path / "pipeline.ini"
    os.mkfifo(pipe)
    code = f"""
        import pathlib, threading
        results = []
        worker = threading.Thread(target=lambda: results.append(ht.apply({str(pipe)!r}, [[7]])))
        worker.start()
        pathlib.Path({str(pipe)!r}).write_text("[output]")
        worker.join()
        print(results[0])
    """
    assert python(code) == "[[7]]\n"


@pytest.mark.parametrize("output", ["out.tif", "out.zarr"])
def test_ctrl_c_leaves_no_file_and_a_working_package(tmp_path, output):
    write_image(tmp_path / "in.tif", random_image((100, 100)))
    code = f"""
        import os
        def announce(share):
            if share:
                print("running", flush=True)
        try:
            ht.run({ENDLESS}, "in.tif", {output!r}, progress=announce)
        except KeyboardInterrupt:
            print(ht.apply("", [[7]]))
    """
    with start_python(code, cwd=tmp_path, start_new_session=True) as process:
        try:
            assert process.stdout.readline() == "running\n"
            os.killpg(process.pid, signal.SIGINT)
            printed, complaints = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, complaints) == (0, "")
    assert printed.endswith("[[7]]\n")
    assert os.listdir(tmp_path) == ["in.tif"]


def test_the_interpreter_may_end_during_a_run(tmp_path):
    write_image(tmp_path / "in.tif", random_image((100, 100)))
    code = f"""
        import threading
        started = threading.Event()
        def work():
            try:
                ht.run({ENDLESS}, "in.tif", "out.zarr", progress=lambda s: s and started.set())
            except ht.Error:
                pass
        threading.Thread(target=work, daemon=True).start()
        started.wait()
    """
    python(code, cwd=tmp_path)
    assert os.listdir(tmp_path) == ["in.tif"]


FORK = """
    import os, signal, sys
    image = np.ones((9, 9), "float32")
    def in_child():
        sys.stdout.flush()
        if not os.fork():
            signal.alarm(60)
            try:
                print(ht.gaussian(image, 2).shape)
            except ht.Error as error:
                print(error)
            ht.configure()
            sys.exit()
        assert os.wait()[1] == 0
"""


def test_a_fork_works_before_opencl_starts_and_is_refused_after():
    code = (
        FORK
        + "    ht.gaussian; in_child(); ht.gaussian(image, 2); in_child(); ht.gaussian(image, 2)"
    )
    before, after = python(code).splitlines()
    assert before == "(9, 9)"
    assert "forked" in after and "`spawn`" in after


def test_a_fork_is_refused_if_another_library_has_started_pocl():
    if not any(device["vendor"] == "pocl" for device in ht.devices()):
        pytest.skip("no PoCL")
    code = (
        FORK
        + """    import ctypes
    loader, platform, count = ctypes.CDLL("libOpenCL.so.1"), ctypes.c_void_p(), ctypes.c_uint()
    loader.clGetPlatformIDs(1, ctypes.byref(platform), None)
    loader.clGetDeviceIDs(platform, ctypes.c_ulong(0xFFFFFFFF), 0, None, ctypes.byref(count))
    in_child()
"""
    )
    assert "`spawn`" in python(code)


def test_importing_starts_nothing():
    code = """
        import sys, threading
        print(threading.active_count(), "libpocl" in open("/proc/self/maps").read())
        from halotile import *
        print(open.__module__)
    """
    assert python(code).split() in (["1", "False", "io"], ["1", "False", "_io"])
