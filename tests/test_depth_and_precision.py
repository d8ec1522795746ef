"""What is decided before a run writes: an output's bit depth, and each value's precision."""

import re

import numpy as np
import pytest
import tifffile

from support import apply, assert_same, halotile, halotile_json, random_image, write_image
from support.examples import EXAMPLES, steps_of, wants_of
from support.outputs import gdal_read, gdal_write, tags
from support.pipelines import branches


def sweeps_of(*args):
    return halotile_json("plan", *args)["images"][0]["sweeps"]


@pytest.fixture
def twelve_bits(tmp_path):
    """Black and white, so that any overshoot leaves the 12 bits."""
    image = (random_image((37, 53), "uint16") >> 15) * 4095
    return gdal_write(tmp_path / "in.tif", image.astype("uint16"), "NBITS=12")


@pytest.mark.parametrize(
    ("step", "measured", "bits"),
    [
        ("median radius=1", False, 12),
        ("gaussian sigma=2", False, 12),
        ("gamma gamma=2", True, 12),
        ("unsharp sigma=1", True, 16),
    ],
)
@pytest.mark.exhaustive
def test_a_depth_is_measured_only_where_it_is_in_doubt(twelve_bits, step, measured, bits):
    output = twelve_bits.with_name("out.tif")
    expected = ["bit depth of output", "output"] if measured else ["output"]
    assert [sweep["makes"] for sweep in sweeps_of("-e", step, twelve_bits)] == expected
    halotile("run", "-e", step, twelve_bits, "-o", output)
    assert tags(output)["BitsPerSample"] == bits
    assert (gdal_read(output).max() > 4095) == (bits == 16)


def test_a_nodata_value_past_the_depth_widens_the_output(tmp_path):
    image = np.minimum(random_image((37, 53), "uint16") >> 4, 4094)
    image[3:9, 5:11] = 0
    source = gdal_write(tmp_path / "in.tif", image, "NBITS=12")
    keys = ["--set", "source.nodata=0", "--set", "output.nodata=60000"]
    halotile("run", "-e", "median radius=1", source, "-o", tmp_path / "out.tif", *keys)
    assert gdal_read(tmp_path / "out.tif")[5, 7] == 60000


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("family", "needs"), [group for group in EXAMPLES if not wants_of(group[1])]
)
def test_every_filter_gives_on_12_bits_what_it_gives_on_16(tmp_path, twelve_bits, family, needs):
    ini = tmp_path / "all.ini"
    ini.write_text("[source]\nwhite = 4095\n" + branches(steps_of(family, needs), None))
    wide = write_image(tmp_path / "wide.tif", gdal_read(twelve_bits))
    for name, source in (("12", twelve_bits), ("16", wide)):
        (tmp_path / name).mkdir()
        halotile("run", "-q", ini, source, "-o", tmp_path / name / "out.tif")
    for path in (tmp_path / "12").iterdir():
        if tags(path)["BitsPerSample"] == 12:
            assert_same(gdal_read(path), gdal_read(tmp_path / "16" / path.name), path.name)


def test_only_the_steps_that_read_wide_values_work_in_double(tmp_path):
    counts = write_image(tmp_path / "in.tif", random_image((37, 53), "uint16"))
    labels = random_image((37, 53), "uint32") | 1 << 31 | 1
    write_image(tmp_path / "labels.tif", labels)
    ini = tmp_path / "p.ini"
    ini.write_text(
        "[labels]\nfile = labels.tif\n[gaussian]\ninput = source\nsigma = 2\n"
        "[expr]\ninput = labels, gaussian\nexpr = b < 0 ? 0 : a\n[flip]\ndirection = horizontal\n"
        "[output]\ntype = uint32\n"
    )
    types = {
        kernel["passes"].split(".")[0]: kernel["type"]
        for kernel in sweeps_of(ini, counts)[0]["kernels"]
        if "+" not in kernel["passes"]
    }
    assert types["gaussian"] == "float32"
    halotile("run", ini, counts, "-o", tmp_path / "out.tif")
    assert_same(tifffile.imread(tmp_path / "out.tif"), labels[:, ::-1])


@pytest.mark.exhaustive
def test_a_wide_input_does_not_change_a_branch_that_it_is_not_part_of():
    image, wide = random_image((37, 53), "uint16"), random_image((37, 53), "float64")
    blur = "[gaussian]\ninput = source\nsigma = 2\n[output]\ninput = gaussian\ntype = float32\n"
    both = apply(blur + "[output copy]\ninput = wide\n", {"source": image, "wide": wide})
    assert_same(both["output"], apply(blur, image))
    assert_same(both["copy"], wide)


def test_a_run_does_the_sweeps_that_its_plan_shows(tmp_path):
    source = write_image(tmp_path / "in.tif", random_image((4, 300, 500), "float32"), axes="ZYX")
    job = ["-e", "project method=max", "-e", "stretch", source, "--memory", "16M"]
    planned = [
        (sweep["makes"], *sweep["tile"][:2], sweep["workers"], sweep["memory"]["host_bytes"])
        for sweep in sweeps_of(*job)
        for _ in range(sweep["times"])
    ]
    said = halotile("run", "-v", *job, "-o", tmp_path / "out.tif", says="tiles of").stderr
    lines = re.findall(r"([a-z ]+): tiles of (\d+)x(\d+), (\d+) at a time, in (\d+) bytes", said)
    assert [(name.strip(), *map(int, numbers)) for name, *numbers in lines] == planned
    assert len(planned) == 4
