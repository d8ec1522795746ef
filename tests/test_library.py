"""The installed library and headers, as a program sees them."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

from support import ROOT, assert_same, compile_c, prefix, random_image, read_image, write_image


def output_of(*command, **options):
    done = subprocess.run(
        command, capture_output=True, text=True, check=False, timeout=300, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def pkg_config(*args, under=None):
    env = {**os.environ, "PKG_CONFIG_PATH": str((under or prefix()) / "lib/pkgconfig")}
    return output_of("pkg-config", *args, "halotile", env=env).split()


def dynamic_section():
    return output_of("readelf", "-d", prefix() / "lib/libhalotile.so")


def link_flags():
    """Those of pkg-config, and of the sanitizers that the library was built with."""
    runtimes = {"libasan": "address", "libubsan": "undefined", "libtsan": "thread"}
    needed = dynamic_section()
    sanitizers = [f"-fsanitize={kind}" for name, kind in runtimes.items() if name in needed]
    return [*pkg_config("--cflags", "--libs"), f"-Wl,-rpath,{prefix() / 'lib'}", *sanitizers]


def run_program(source, folder):
    return output_of(compile_c(source, folder / "program", "-pthread", *link_flags()), cwd=folder)


@pytest.mark.sanitize
@pytest.mark.parametrize("name", ["buffers", "threads"])
def test_program(tmp_path, name):
    assert run_program(ROOT / f"tests/programs/{name}.c", tmp_path) == ""


def test_program_built_against_the_first_header(tmp_path):
    image = read_image(write_image(tmp_path / "in.tif", random_image()))
    assert run_program(ROOT / "tests/abi/v1/program.c", tmp_path) == ""
    assert_same(read_image(tmp_path / "one.tif"), image)
    assert_same(read_image(tmp_path / "many/in.tif"), image)
    assert (tmp_path / "sheet.png").read_bytes().startswith(b"\x89PNG")


def test_the_program_of_the_manual(tmp_path):
    source = ROOT / "docs/examples/blur_buffer.c"
    assert source.read_text() in (ROOT / "docs/library.md").read_text()
    peak = ndimage.gaussian_filter(np.pad([[1000.0]], 20), 2).max()
    assert run_program(source, tmp_path) == f"the peak is now {peak:.2f}\n"


@pytest.mark.parametrize("compiler", ["cc -xc -std=c99", "c++ -xc++ -std=c++11"])
@pytest.mark.parametrize("headers", ["halotile", "plugin", "halotile plugin", "plugin halotile"])
def test_headers_stand_alone(compiler, headers):
    text = "".join(f"#include <halotile/{name}.h>\n" for name in headers.split())
    text += "extern const ht_filter it;\nHT_PLUGIN(&it);\n" if "plugin" in headers else ""
    strict = "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"
    assert output_of(*compiler.split(), *strict, *pkg_config("--cflags"), "-", input=text) == ""


def test_exports_are_those_of_the_header():
    header = (prefix() / "include/halotile/halotile.h").read_text()
    declared = set(re.findall(r"^HT_API [^(]*\b(ht_\w+)\(", header, re.MULTILINE))
    symbols = output_of("nm", "-D", "--defined-only", prefix() / "lib/libhalotile.so")
    assert {line.split()[-1] for line in symbols.splitlines()} == declared
    assert "soname: [libhalotile.so.0]" in dynamic_section()


def test_pkg_config_follows_a_prefix_that_has_moved(tmp_path):
    shutil.copytree(prefix() / "lib/pkgconfig", tmp_path / "lib/pkgconfig")
    places = {"plugindir": "lib/halotile/plugins/site", "includedir": "include"}
    for variable, place in places.items():
        (folder,) = pkg_config(f"--variable={variable}", under=tmp_path)
        assert Path(folder).resolve() == tmp_path.resolve() / place
        assert (prefix() / place).is_dir()
