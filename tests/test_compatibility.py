"""What was written for the first release, or stored by it, still works.

Nothing under tests/abi/v1 may change: it stands for what users already have. If a test here fails,
mend the product. test_library.py runs the program of that folder.
"""

import json
import math
import re
import shutil
import subprocess

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from abi import names
from abi.names import FIRST
from support import (
    assert_close,
    compile_c,
    fails,
    halotile,
    halotile_json,
    prefix,
    read_image,
    write_image,
)

FROZEN = json.loads((FIRST / "names.json").read_text())
# These lie inside other structs, which would move if they grew.
CLOSED = {"ht_size", "ht_named", "ht_table"}


def declarations(path):
    """A header's macros and declarations, without comments, and with one blank between tokens."""
    text = re.sub(r"/\*.*?\*/|\\\n", "", path.read_text(), flags=re.DOTALL)
    text = re.sub(r"#ifdef __cplusplus.*?#endif", "", text, flags=re.DOTALL)
    macros = re.findall(r"^#define .*", text, re.MULTILINE)
    code = re.sub(r"^#.*", "", text, flags=re.MULTILINE)
    statements = re.findall(r"[^;{]*(?:\{(?:[^{}]|\{[^{}]*\})*\}[^;]*)?;", code)
    return [" ".join(re.findall(r"\w+|\S", each)) for each in macros + statements]


def may_become(old, new):
    """The same, or a struct or enumeration that has grown at its end."""
    start, brace, name = old.rpartition(" }")
    if old == new or not brace or name.strip(" ;") in CLOSED:
        return old == new
    return new.startswith(start + (" ," if "enum" in old.split()[:2] else " "))


@pytest.mark.parametrize("header", ["halotile.h", "plugin.h"])
def test_headers_only_grow(header):
    old = declarations(FIRST / "halotile" / header)
    new = declarations(prefix() / "include/halotile" / header)
    version = "# define HT_PLUGIN_ABI 1"
    assert version not in new or new == old, "plugin.h has changed, so raise HT_PLUGIN_ABI"
    lost = [each for each in old if not any(may_become(each, other) for other in new)]
    assert lost in ([], [version])


def test_no_struct_ends_in_padding():
    """A later field could lie there, unseen in the size, where old callers leave any bytes."""
    command = ["cc", "-xc", "-fsyntax-only", "-Wpadded", f"-I{prefix() / 'include'}", "-"]
    text = (
        "#include <halotile/halotile.h>\n#include <halotile/plugin.h>\nstruct {int i; char c;} a;"
    )
    said = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stderr
    assert re.findall(r"^(.*?):\d.*padding (?:struct )?size", said, re.MULTILINE) == ["<stdin>"]


def test_commands_options_pipelines_and_fields_remain(tmp_path):
    now = names.words(tmp_path)
    lost = {topic: set(old) - set(now.get(topic, [])) for topic, old in FROZEN["words"].items()}
    assert not {topic: missing for topic, missing in lost.items() if missing}


def covers(new, old):
    """Whether a range, with None for no limit, holds another."""
    ends = [-math.inf, math.inf]
    new, old = ([end if at is None else at for at, end in zip(each, ends)] for each in (new, old))
    return new[0] <= old[0] and new[1] >= old[1]


def test_filters_take_all_that_they_took():
    now = names.filters()
    for name, old in FROZEN["filters"].items():
        parameters = now[name]["parameters"]
        assert covers(now[name]["inputs"], old["inputs"]), name
        for key, (kind, default, required, *limits, choices) in old["parameters"].items():
            new_kind, new_default, new_required, *new_limits, new_choices = parameters.pop(key)
            assert new_kind == kind and covers(new_limits, limits), (name, key)
            assert required or (new_default == default and not new_required), (name, key)
            assert set(choices) <= set(new_choices), (name, key)
        assert not [key for key, (_, _, required, *_) in parameters.items() if required], name
    # It would take over the section of a second input that has the filter's name.
    assert not [name for name, each in now.items() if "file" in each["parameters"]]


@pytest.mark.parametrize("precision", ["auto", "single", "double"])
def test_keys_and_choices_remain(tmp_path, precision):
    """A pipeline is checked whole before its input is missed."""
    args = FIRST / "keys.ini", "--set", f"pipeline.precision={precision}", "missed.tif"
    assert "missed.tif" in fails(1, "plan", *args, cwd=tmp_path)


def test_stored_settings_hold(tmp_path):
    env = {"XDG_CONFIG_HOME": tmp_path}
    device = halotile_json("devices", env=env)[0]
    title = re.sub(r"[^A-Za-z0-9-]", " ", f"{device['vendor']} {device['name']}")
    (tmp_path / "halotile").mkdir()
    text = (FIRST / "devices.ini").read_text().replace("VENDOR NAME", title)
    (tmp_path / "halotile/devices.ini").write_text(text)
    stored = {"storage": "buffers", "vector_bytes": 16, "tile_bytes": 1572864, "group": [16, 4]}
    assert halotile_json("devices", env=env)[0] == {**device, **stored}


STACK = (np.arange(3 * 9 * 21).reshape(3, 9, 21) ** 2 % 251).astype("uint8")


def shifted(image, mode, *offsets):
    return ndimage.shift(image, [-offset for offset in offsets], order=0, mode=mode)


def every(image):
    z, y, x = np.indices(image.shape)
    low = np.minimum(shifted(image, "nearest", 0, 0, -1), shifted(image, "nearest", 0, 1, 0))
    quarter = np.rint(shifted(image, "nearest", 1, 0, 0) / 4).clip(0, image.shape[2] - 1)
    window = 2 * np.maximum(low, 9) + 3 * quarter + 7 * x + y + z + sum(image.shape) + 2
    planes = 2 * shifted(window + y % 2, "reflect", 0, 0, 1)[:, ::-1]
    return np.stack([(planes + band).sum(0) - 2 * (planes[0] + band) for band in (0, 1)])


def test_stored_pipeline_runs_on_old_plugins(tmp_path):
    """stored.tif is an output of the first release, for STACK."""
    image = STACK.astype(float)
    old = 3 * ndimage.correlate(image, [[[1, 2, 4]]]) + image.mean() + 255 + 7
    across = np.maximum(shifted(image, "mirror", 0, 0, -2), shifted(image, "mirror", 0, 0, 2))
    expected = {"stored": every(image), "stored.more": 0.5 * across + old + 1 + 1 + 4 + 5}

    text = halotile_json("info", FIRST / "stored.tif")["provenance"]
    with tifffile.TiffFile(FIRST / "stored.tif") as tiff:
        assert text.strip() == tiff.pages[0].tags[65260].value.strip()
    halotile(
        "run", "-e", "output compression=none", FIRST / "stored.tif", "-o", tmp_path / "copy.tif"
    )
    assert_close(read_image(tmp_path / "copy.tif"), expected["stored"])

    (tmp_path / "stored.ini").write_text(text)
    for name in "header.cl", "stored.tif":
        shutil.copy(FIRST / name, tmp_path)
    compile_c(FIRST / "plugin.c", tmp_path / "plugins/old.so", "-shared", "-fPIC")
    write_image(tmp_path / "in.tif", STACK, axes="ZYX")
    # --resume replaces only an output whose fingerprint it can find.
    args = "stored.ini", "in.tif", "-o", "stored.tif", "--resume", "--plugin-dir", "plugins"
    halotile("run", *args, cwd=tmp_path)
    for name, pixels in expected.items():
        assert_close(read_image(tmp_path / f"{name}.tif"), pixels)
