"""Files as ImageJ and Bio-Formats see them. A test that lacks either reader is skipped.

Each call starts Java, which takes seconds, so give it all of a test's files and mark the test
`exhaustive`:

    [seen] = in_imagej(path)
    assert_close(seen.pixels, stack)  # always T, Z, C, Y, X; calibrated, in ImageJ
    assert seen.facts["unit"] == "micron"

Readers.java shows which facts there are.
"""

import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from .command import CACHE

IMAGEJ = Path("/usr/share/java/ij.jar")
BIOFORMATS = CACHE / "bioformats" / "bioformats_jar" / "bioformats_package.jar"


@dataclass
class Seen:
    """What a reader made of a file. If it failed, there are no pixels, and facts has "error"."""

    facts: dict
    pixels: np.ndarray | None


def load(stem):
    lines = stem.with_suffix(".txt").read_text().splitlines()
    facts = dict(line.split("=", 1) for line in lines)
    if "error" in facts:
        return Seen(facts, None)
    shape = [int(size) for size in facts["shape"].split()]
    return Seen(facts, np.fromfile(stem.with_suffix(".raw"), ">f8").astype(float).reshape(shape))


def run_java(source, *arguments):
    if not (shutil.which("javac") and IMAGEJ.exists() and BIOFORMATS.exists()):
        pytest.skip("no JDK, ImageJ or Bio-Formats: run tools/setup --all")
    java = ["java", "-Djava.awt.headless=true", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    program = ["-cp", f"{IMAGEJ}:{BIOFORMATS}", Path(__file__).with_name(source)]
    subprocess.run([*java, *program, *arguments], check=True)


def convert_with_bioformats(*calls):
    """Each call is a list of the arguments of bfconvert."""
    run_java("Convert.java", *("\n".join(map(str, call)) for call in calls))


def read_with(reader, paths):
    with tempfile.TemporaryDirectory() as folder:
        run_java("Readers.java", reader, folder, *(Path(path).resolve() for path in paths))
        return [load(Path(folder, str(index))) for index in range(len(paths))]


def in_imagej(*paths):
    return read_with("imagej", paths)


def in_bioformats(*paths):
    """The first series of each file, at full resolution."""
    return read_with("bioformats", paths)


def in_fiji(*paths):
    """As File > Open does it: with ImageJ's own reader, or Bio-Formats if that declines."""
    both = zip(paths, in_imagej(*paths), in_bioformats(*paths), strict=True)
    return [
        other if "IOException" in own.facts.get("error", "") or ".ome." in Path(path).name else own
        for path, own, other in both
    ]
