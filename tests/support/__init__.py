"""Helpers for tests of an installed halotile: $HALOTILE, or else the one on PATH.

They need only NumPy and tifffile. HALOTILE_DEVICE chooses the device, as it does for users.

    from support import apply, apply_each, assert_close, fails, halotile, random_image

    def test_gaussian(storage):
        image = random_image((67, 101), "uint16", bands=3)
        result = apply("gaussian sigma=2", image, dtype="float32", storage=storage)
        assert_close(result, ndimage.gaussian_filter(image.astype(float), (2, 2, 0)))

    def test_many_filters_with_one_program():
        results = apply_each({"low": "erode radius=2", "both": ["sobel", "mean radius=1"]}, image)
        assert_close(results["low"], ...)

    def test_two_inputs():
        apply("expr expr=a-b input=source,dark", {"source": image, "dark": dark})

    def test_stack_with_holes():
        stack = random_image((5, 40, 37), "float32", invalid=0.1)
        assert_tiling_invariant("median radius=1 radius_z=1", stack, axes="ZYX")

    def test_command(tmp_path):
        assert "gaussian" in halotile("filters").stdout
        assert "gaussian" in fails(2, "filters", "gausian")

Markers are listed in pytest.ini; the fixtures `storage` and `corpus` are in conftest.py.
"""

from .command import CORPUS, ROOT, fails, halotile, halotile_json, prefix, run, start
from .compiler import build_plugin, compile_c
from .images import assert_close, assert_same, random_image, read_image, write_image
from .pipelines import apply, apply_each, assert_tiling_invariant

__all__ = [
    "CORPUS",
    "ROOT",
    "apply",
    "apply_each",
    "assert_close",
    "assert_same",
    "assert_tiling_invariant",
    "build_plugin",
    "compile_c",
    "fails",
    "halotile",
    "halotile_json",
    "prefix",
    "random_image",
    "read_image",
    "run",
    "start",
    "write_image",
]
