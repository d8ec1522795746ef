"""Builds halotile with its own configure and make, and adds the result to a wheel.

The wheel holds a whole installed copy in halotile/prefix. That copy finds its plugins and recipes
relative to itself, as any other does.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SOURCES = ["config", "core", "docs", "kernels", "plugins", "tests", "tools"]
TOP_FILES = ["CHANGELOG.md", "Makefile.am", "README.md", "configure.ac"]
LEFTOVERS = shutil.ignore_patterns(".*", "__pycache__", "*.inc", "*.l[ao]", "*.o")
# Where conda and the wheel of PoCL keep their drivers, as seen from
# ENVIRONMENT/lib/python3.N/site-packages/halotile/prefix/share/halotile.
DRIVER_FOLDERS = ["../../../../../../../etc/OpenCL/vendors", "../../../../pyopencl/.libs"]


def execute(*command: str | Path, **options: Any) -> None:
    try:
        subprocess.run(command, check=True, **options)
    except (OSError, subprocess.CalledProcessError) as cause:
        sys.exit(
            f"halotile does not build: {cause}. It needs a C compiler, autotools and several "
            "libraries, which tools/setup in its source installs on Debian and Ubuntu. A wheel "
            "from tools/python/wheel needs none of them."
        )


def install(root: Path, work: Path) -> Path:
    """Builds in a copy, so that the user's tree stays as it is. Returns the installed prefix."""
    source = work / "source"
    for folder in SOURCES:
        shutil.copytree(root / folder, source / folder, ignore=LEFTOVERS)
    for name in TOP_FILES:
        shutil.copy(root / name, source)
    execute("autoreconf", "-i", cwd=source)
    # With the system's prefix, libtool records no folder of the build in the programs.
    options = ["--prefix=/usr", "--libdir=/usr/lib", "--without-mpi"]
    environment = {"CFLAGS": "-O2", **os.environ}
    execute(
        "./configure", "-q", "--disable-dependency-tracking", *options, cwd=source, env=environment
    )
    jobs = f"-j{len(os.sched_getaffinity(0))}"
    execute("make", "-s", jobs, cwd=source)
    execute("make", "-s", "install-strip", f"DESTDIR={work}", cwd=source)
    return work / "usr"


def trim(prefix: Path) -> None:
    """A wheel cannot hold links, and nothing would find the manual in it."""
    library = prefix / "lib" / "libhalotile.so.0"
    library.resolve().replace(library)
    (prefix / "lib" / "libhalotile.so").unlink()
    for folder in ("doc", "man"):
        shutil.rmtree(prefix / "share" / folder)


def write_stubs(root: Path, prefix: Path, stubs: Path) -> None:
    """The plugins of whoever builds the wheel stay out of it."""
    folders = [str(root / "tools" / "python"), *sys.path]
    environment = os.environ | {
        "HALOTILE_PREFIX": str(prefix),
        "HALOTILE_PLUGIN_PATH": "",
        "XDG_DATA_HOME": str(prefix),
        "PYTHONPATH": os.pathsep.join(folders),
    }
    execute(sys.executable, "-B", "-m", "halotile.stubs", stubs, cwd=prefix, env=environment)


class Hook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.work = tempfile.TemporaryDirectory(prefix="halotile-")
        # An editable install runs the modules in the source, on the copy in HALOTILE_PREFIX.
        if version == "editable":
            return
        root, work = Path(self.root), Path(self.work.name)
        prefix = install(root, work)
        trim(prefix)
        (prefix / "share/halotile/driver-folders").write_text("\n".join(DRIVER_FOLDERS) + "\n")
        write_stubs(root, prefix, work / "filters.pyi")
        build_data["force_include"][str(prefix)] = "halotile/prefix"
        build_data["force_include"][str(work / "filters.pyi")] = "halotile/filters.pyi"
        # ctypes ties the wheel to no version of Python.
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.work.cleanup()
