"""A large file that is not in the system's cache is fetched ahead of the tiles that need it."""

import errno
import os
from pathlib import Path

import numpy as np
import pytest

from support import assert_same, halotile, random_image, read_image, write_image
from support.faults import fault

IMAGE = random_image((2100, 2048), bands=3)
LAYOUTS = {
    "tiles": {"tile": (256, 256)},
    "deflate strips": {"rowsperstrip": 7, "compression": "zlib", "compressionargs": {"level": 1}},
    "one strip": {},
}


def is_cached(path, offset):
    with open(path, "rb", buffering=0) as file:
        try:
            return os.preadv(file.fileno(), [bytearray(1)], offset, os.RWF_NOWAIT) > 0
        except BlockingIOError:
            return False
        except OSError:
            pytest.skip("this file system does not tell what is cached")


def evict(path):
    with open(path, "rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    if is_cached(path, 0):
        pytest.skip("this file system is in memory")
    return path


def run_with_a_failed_fetch(shims, *args):
    """The first fetch fails, and the output waits for that, so the run cannot end without one."""
    env = fault(shims / "files.so", "sendfile", 1, status=errno.EIO, path=Path.cwd(), first=1)
    halotile("run", "-q", *args, "-o", "out.tif", env=env, timeout=60)
    return read_image("out.tif")


@pytest.fixture(autouse=True)
def work_in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.sanitize
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_cold_file_is_fetched_and_a_failed_fetch_is_no_error(shims, layout):
    path = evict(write_image("in.tif", IMAGE, **LAYOUTS[layout]))
    assert_same(run_with_a_failed_fetch(shims, "-e", "invert", path), ~IMAGE)


@pytest.mark.sanitize
def test_so_are_the_cold_files_of_a_series(shims):
    planes = [IMAGE, IMAGE[::-1], IMAGE[:, ::-1]]
    paths = [write_image(f"s{z}.tif", plane) for z, plane in enumerate(planes)]
    for path in paths[1:]:
        evict(path)
    steps = "-e", "source join=z", "-e", "project method=max"
    assert_same(run_with_a_failed_fetch(shims, *steps, *paths), np.max(planes, axis=0))


def test_a_cached_file_is_not_fetched(shims):
    env = fault(shims / "files.so", "none", path=Path.cwd(), tally="calls")
    halotile("run", "-q", "-e", "invert", write_image("in.tif", IMAGE), "-o", "out.tif", env=env)
    calls = Path("calls").read_text().split()
    assert "pread" in calls
    assert "sendfile" not in calls


def test_a_crop_leaves_the_rest_on_the_disk():
    tall = np.tile(IMAGE, (6, 1, 1))
    path = evict(write_image("in.tif", tall, tile=(256, 256)))
    halotile("run", "-q", "-e", "crop x=0 y=0 width=2048 height=1024", path, "-o", "out.tif")
    assert_same(read_image("out.tif"), tall[:1024])
    assert not is_cached(path, tall.nbytes // 2)
