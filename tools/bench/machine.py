"""Says which processor, device and versions of the peers a measurement was made with."""

import json
import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

from processes import CORES, HALOTILE, execute

# Each peer's name in print, and the module that it is imported as.
PEERS = {
    "libvips": ("libvips", "pyvips"),
    "opencv": ("OpenCV", "cv2"),
    "gdal": ("GDAL", "osgeo.gdal"),
    "cupy": ("CuPy", "cupy"),
    "clesperanto": ("pyclesperanto", "pyclesperanto"),
    "topo": ("TopoToolbox", "topotoolbox"),
    "pyflwdir": ("PyFlwDir", "pyflwdir"),
    "numpy": ("NumPy", "numpy"),
    "scipy": ("SciPy", "scipy"),
    "skimage": ("scikit-image", "skimage"),
    "dask": ("dask", "dask"),
}


def title(peer: str) -> str:
    return PEERS[peer][0]


@cache
def module(peer: str) -> Any:
    # In a conda environment that is not activated, GDAL does not find its coordinate systems.
    if peer == "gdal" and (systems := Path(sys.prefix, "share", "proj")).is_dir():
        import_module("osgeo.osr").SetPROJSearchPaths([str(systems)])
    return import_module(PEERS[peer][1])


@cache
def has(peer: str) -> bool:
    try:
        module(peer)
    except (ImportError, OSError):  # pyvips raises OSError if it finds no libvips
        return False
    return True


def version(peer: str) -> str:
    if peer == "libvips":
        return ".".join(str(module(peer).version(part)) for part in range(3))
    return str(getattr(module(peer), "__version__", None) or metadata.version(PEERS[peer][1]))


@cache
def device() -> Any:
    """The device that halotile uses, as `halotile devices --json` describes it."""
    return next(
        each for each in json.loads(execute(HALOTILE, "devices", "--json")[1]) if each["default"]
    )


def on_gpu() -> bool:
    return bool(device()["kind"] == "gpu")


def table_name(name: str) -> str:
    """The name in the page of a table that it has once for a CPU and once for a GPU."""
    return f"gpu-{name}" if on_gpu() else name


def processor() -> str:
    found = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return re.sub(r"\((R|TM)\)", "", found[1]) if found else "an unnamed processor"


def caption(peers: Iterable[str]) -> str:
    text = f"Measured on {CORES} cores of {processor()}"
    if on_gpu():
        text += f" and {device()['name']}"
    text += f", with OpenCL driver {device()['driver']}"
    named = [f"{title(peer)} {version(peer)}" for peer in sorted(set(peers))]
    return f"{text}, beside {', '.join(named)}." if named else f"{text}."
