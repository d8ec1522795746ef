"""A small batch, which its tests share so that they share a program."""

import json
import os
from pathlib import Path

from scipy import ndimage

from .images import assert_close, random_image, read_image, write_image

BLUR = "[gaussian]\nsigma = 1\n"


def names_in(folder):
    """Every file below `folder`, hidden ones too, by its path from there."""
    folder = Path(folder)
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def add_images(folder, *names, shape=(37, 53)):
    """Each file's pixels follow from its name, and differ from the others'."""
    for name in names:
        path = Path(folder) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            write_image(file, random_image(shape, "uint16", seed=list(os.fsencode(name))))


def assert_blurred(output, source, sigma=1):
    exact = ndimage.gaussian_filter(read_image(source).astype(float), sigma)
    assert_close(read_image(output), exact)


def statuses(report):
    """From a --report, by the input's own name."""
    files = json.loads(Path(report).read_text())["files"]
    return {Path(file["input"]).name: file["status"] for file in files}
