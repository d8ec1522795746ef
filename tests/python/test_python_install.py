"""Installing with pip, into fresh environments away from the source. These need a package index."""

import os
import re
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from support import ROOT, assert_same, random_image, read_image, write_image
from support.command import environment

pytestmark = pytest.mark.exhaustive

CLEAN = {"PYTHONPATH": None, "HALOTILE_PREFIX": None, "LD_LIBRARY_PATH": None}
SMOKE = """
import halotile, numpy, pathlib
from scipy import ndimage
image = numpy.random.default_rng(0).random((50, 60), "float32")
assert abs(halotile.gaussian(image, 2) - ndimage.gaussian_filter(image, 2)).max() < 1e-5
assert halotile.apply("cells", image).shape == image.shape
assert "def gaussian(" in pathlib.Path(halotile.__file__).with_name("filters.pyi").read_text()
print(halotile.devices()[0]["driver"])
"""


def execute(*command, cwd, env=None, status=0):
    changes = CLEAN | (env or {})
    done = subprocess.run(
        command, cwd=cwd, env=environment(changes), capture_output=True, text=True, check=False
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status else done.stdout


def fresh_environment(folder, *requirements):
    execute(sys.executable, "-m", "venv", folder / "env", cwd=folder)
    execute(folder / "env/bin/pip", "install", "-q", "scipy", *requirements, cwd=folder)
    return folder / "env/bin"


def check_installed(programs, folder):
    execute(programs / "python", "-c", SMOKE, cwd=folder)
    write_image(folder / "in.tif", random_image())
    execute(programs / "halotile", "run", "cells", "in.tif", "-o", "out.tif", cwd=folder)
    assert read_image(folder / "out.tif").shape == (67, 101)


def test_from_a_git_url(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is no clone")
    check_installed(fresh_environment(tmp_path, f"git+file://{ROOT}"), tmp_path)


def check_wheel_brings_its_libraries(wheel, programs):
    """Only GDAL's two modules may need more of the system than the C and C++ runtimes and zlib."""
    (installed,) = programs.parent.glob("lib/*/site-packages/halotile/prefix")
    files = [path for path in installed.rglob("*.so*") if path.stem not in ("gdal", "remote")]
    needed = execute("ldd", installed / "bin/halotile", *files, cwd=programs)
    foreign = {
        name
        for name, path in re.findall(r"\t(\w+?)\+*\.so\S* => (\S+)", needed)
        if not path.startswith(str(installed))
    }
    assert "not found" not in needed
    assert {"libc"} <= foreign <= {"libc", "libm", "libstdc", "libgcc_s", "libz"}
    with zipfile.ZipFile(wheel) as archive:
        assert any(name.endswith("licenses/libtiff6") for name in archive.namelist())


BESIDE_OTHERS = """
import importlib, numpy, os, sys
for name in sys.argv[1:]:
    importlib.import_module(name)
import cv2, halotile, imagecodecs, rasterio
heights = numpy.tile(numpy.arange(60, dtype="float32"), (50, 1))
ground = {"crs": "EPSG:3857", "transform": rasterio.Affine(2, 0, 0, 0, -2, 8399738)}
storage = {"dtype": "float32", "compress": "zstd"}
with rasterio.open("dem.tif", "w", "GTiff", 60, 50, 1, **storage, **ground) as dem:
    dem.write(heights, 1)
halotile.run("slope", "dem.tif", "slope.tif", overwrite=True, set={"output.compression": "lzw"})
with rasterio.open("slope.tif") as result:
    slope = result.read(1)
    assert result.crs == ground["crs"]
# At 60 degrees north, two units of Web Mercator are one metre.
assert abs(slope - 45).max() < 0.2
opened = [os.path.realpath(f"/proc/self/fd/{fd}") for fd in os.listdir("/proc/self/fd")]
assert any(path.endswith("halotile/prefix/share/proj/proj.db") for path in opened), opened
assert (cv2.imread("slope.tif", cv2.IMREAD_UNCHANGED) == slope).all()
assert (imagecodecs.imread("slope.tif") == slope).all()
"""

CLUSTER = """
import dask.array, distributed, halotile, numpy
if __name__ == "__main__":
    cluster = distributed.LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None)
    with cluster, distributed.Client(cluster) as client:
        lazy = halotile.open("in.tif", ["gaussian sigma=3", "stretch"])
        numpy.save("dask.npy", dask.array.from_array(lazy, chunks=200).compute())
        used = client.run(lambda: "libhalotile" in open("/proc/self/maps").read())
        assert list(used.values()) == [True, True]
"""


def check_cluster(programs, folder):
    write_image(folder / "in.tif", random_image((900, 1100), "float32"))
    (folder / "cluster.py").write_text(CLUSTER)
    execute(programs / "python", "cluster.py", cwd=folder)
    steps = "-e", "gaussian sigma=3", "-e", "stretch"
    execute(programs / "halotile", "run", *steps, "in.tif", "-o", "whole.tif", cwd=folder)
    assert_same(np.load(folder / "dask.npy"), read_image(folder / "whole.tif"))


def check_other_drivers(wheel, programs, folder):
    hidden = {"OCL_ICD_VENDORS": folder / "no drivers"}
    said = execute(programs / "python", "-c", SMOKE, cwd=folder, env=hidden, status=1)
    assert "halotile.Error: no OpenCL driver" in said and "pip install pocl-binary" in said
    execute(programs / "pip", "install", "-q", f"{wheel}[pocl]", cwd=folder)
    listed = execute(programs / "halotile", "devices", cwd=folder, env=hidden)
    assert "driver: 3.0" in listed
    is_too_old = "too old to know this processor" in listed
    said = execute(programs / "python", "-c", SMOKE, cwd=folder, env=hidden, status=is_too_old)
    assert "conda install" in said if is_too_old else said.startswith("3.0")
    if shutil.which("micromamba"):
        conda, packages = folder / "conda", ["python=3.13", "pip", "scipy", "pocl"]
        execute(
            "micromamba", "create", "-qy", "-p", conda, "-c", "conda-forge", *packages, cwd=folder
        )
        execute(conda / "bin/pip", "install", "-q", wheel, cwd=folder)
        execute(conda / "bin/python", "-c", SMOKE, cwd=folder, env=hidden)


def test_the_wheel(tmp_path):
    """It is one test because the wheel takes minutes to build. HALOTILE_WHEEL may name one."""
    if not (wheel := os.environ.get("HALOTILE_WHEEL")):
        execute(ROOT / "tools/python/wheel", tmp_path, cwd=tmp_path)
        (wheel,) = tmp_path.glob("*manylinux*.whl")
    others = ["rasterio", "opencv-python-headless", "imagecodecs", "dask[array,distributed]"]
    programs = fresh_environment(tmp_path, wheel, *others)
    check_installed(programs, tmp_path)
    check_wheel_brings_its_libraries(wheel, programs)
    for first in (["halotile"], ["rasterio", "cv2", "imagecodecs"]):
        execute(programs / "python", "-c", BESIDE_OTHERS, *first, cwd=tmp_path)
    check_cluster(programs, tmp_path)
    check_other_drivers(wheel, programs, tmp_path)
