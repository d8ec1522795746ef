"""ht_run: named inputs and outputs, each a file or a buffer, and a region."""

import re
import subprocess

import numpy as np
import pytest
import tifffile

from support import (
    ROOT,
    assert_close,
    assert_same,
    compile_c,
    halotile,
    random_image,
    read_image,
    write_image,
)
from support.examples import EXAMPLES, steps_of, wants_of
from support.outputs import gdal_open, gdal_read
from support.pipelines import as_ini, branches, place_inputs
from test_library import link_flags, run_program


@pytest.mark.sanitize
def test_ports(tmp_path):
    assert run_program(ROOT / "tests/programs/ports.c", tmp_path) == ""
    names = ["dark.png", "less.Sum.tif", "less.tif", "light.tif", "only.ome.tif", "program"]
    assert sorted(path.name for path in tmp_path.iterdir()) == names
    light = tifffile.imread(tmp_path / "light.tif").astype("float32")
    dark = gdal_read(tmp_path / "dark.png")
    assert light.shape == (2, 3, 23, 37)
    assert_same(tifffile.imread(tmp_path / "less.tif"), light - dark)
    with tifffile.TiffFile(tmp_path / "only.ome.tif") as file:
        assert (file.is_ome, file.series[0].axes) == (True, "TZYX")
        assert_same(file.asarray(), light + dark)


@pytest.fixture(scope="module")
def region_program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("region")
    return compile_c(ROOT / "tests/programs/region.c", folder / "region", *link_flags())


@pytest.fixture
def run_region(region_program, tmp_path):
    """Writes whole/out.tif with the command and part/out.tif with a region; returns the details."""

    def run(text, source, start, size, memory=0, whole=True):
        ini = tmp_path / "pipeline.ini"
        ini.write_text(text)
        for name in ("whole", "part"):
            (tmp_path / name).mkdir(exist_ok=True)
            for old in (tmp_path / name).iterdir():
                old.unlink()
        if whole:
            halotile("run", "-q", ini, source, "-o", tmp_path / "whole/out.tif")
        numbers = [memory, *start, *[0] * (4 - len(start)), *size, *[0] * (4 - len(size))]
        command = [region_program, ini, source, tmp_path / "part/out.tif", *map(str, numbers)]
        done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=300)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_a_region_keeps_its_place_on_the_ground(tmp_path, run_region):
    ground = [(33550, "d", 3, (2, 3, 0)), (33922, "d", 6, (0, 0, 0, 100, 900, 0))]
    image = random_image((70, 90), "uint16")
    run_region(
        "[source]", write_image(tmp_path / "in.tif", image, extratags=ground), (11, 5), (40,)
    )
    assert_same(read_image(tmp_path / "part/out.tif"), image[5:, 11:51])
    assert gdal_open(tmp_path / "part/out.tif").GetGeoTransform() == (122, 2, 0, 885, 0, -3)


@pytest.mark.sanitize
def test_a_region_has_the_statistics_of_the_whole(tmp_path, run_region):
    stack = random_image((2, 5, 300, 600), "uint16")
    source = write_image(tmp_path / "in.tif", stack, axes="TZYX")
    text = as_ini(["stretch", "project method=max", "mean radius=9"])
    run_region(text, source, (590, 2, 0, 1), (7, 30))
    whole = read_image(tmp_path / "whole/out.tif")
    assert_same(read_image(tmp_path / "part/out.tif"), whole[1, 2:32, 590:597])


@pytest.mark.parametrize("method", ["max", "sum"])
def test_a_region_reads_only_what_it_depends_on(tmp_path, run_region, method):
    """The tiles that the region does not need are damaged, so reading one would fail."""
    stack = random_image((3, 256, 512), "uint16")
    options = {"axes": "ZYX", "tile": (64, 64), "compression": "zlib"}
    source = write_image(tmp_path / "in.tif", stack, **options)
    with tifffile.TiffFile(source) as file:
        far = [
            page.dataoffsets[8 * row + column]
            for page in file.pages
            for row in range(4)
            for column in range(4, 8)
        ]
    with source.open("r+b") as file:
        for offset in far:
            file.seek(offset)
            file.write(bytes(16))
    said = run_region(as_ini(f"project method={method}"), source, (10, 20), (100, 50), whole=False)
    assert ("spill of" in said) == (method == "sum")
    assert_close(read_image(tmp_path / "part/out.tif"), getattr(stack, method)(0)[20:70, 10:110], 0)


@pytest.mark.exhaustive
@pytest.mark.filters
@pytest.mark.parametrize(("family", "needs"), EXAMPLES)
def test_every_filter_gives_in_a_region_what_it_gives_in_the_whole(
    tmp_path, run_region, family, needs
):
    """A fold comes before each filter, so that it reads a spill of only the part that it needs."""
    wants = wants_of(needs)
    bands = int(wants.get("bands", 1))
    depth = 14 if "stack" in wants else 3  # a reslice has as many rows
    image = random_image((depth, 150, 270), "uint16", bands=bands, invalid=0.01, nodata=0)
    options = {"nodata": 0, "axes": "ZYXS" if bands > 1 else "ZYX", "rgb": bands == 3}
    if bands not in (1, 3):
        image, options["axes"] = np.moveaxis(image, -1, 1), "ZCYX"
    source, files = place_inputs(
        tmp_path, {"source": image, "second": image[1::-1][[0, 0, 1]]}, options
    )
    for name, step in steps_of(family, needs).items():
        plain = "stack" in wants or "inputs" in wants
        text = branches({name: step if plain else ["project method=max", step]}, None)
        text += files if "inputs" in wants else ""
        for start, size in (((3, 2), (9, 7)), ((11, 9), (0, 0))):
            run_region(text, source, start, size)
            with tifffile.TiffFile(tmp_path / "whole/out.tif") as file:
                axes, whole = file.series[0].axes, file.asarray()
            window = {
                axis: slice(at, at + extent if extent else None)
                for axis, at, extent in zip("XY", start, size, strict=True)
            }
            expected = whole[tuple(window.get(axis, slice(None)) for axis in axes)]
            assert_same(tifffile.imread(tmp_path / "part/out.tif"), expected, name)


@pytest.mark.exhaustive
@pytest.mark.parametrize("border", ["reflect", "mirror", "nearest", "constant", "wrap"])
def test_a_region_through_spills_between_halos(tmp_path, run_region, border):
    image = random_image((900, 1100), "float32", invalid=0.001)
    source = write_image(tmp_path / "in.tif", image)
    steps = [f"{step} border={border}" for step in ("mean radius=120", "erode radius=90")]
    text = as_ini([steps[0], "rotate degrees=10", steps[1], "resize scale=0.9 kernel=lanczos"])
    spills = 0
    for x, y in ((0, 0), (400, 350), (700, 600)):
        said = run_region(text, source, (x, y), (300, 200), memory=12 << 20)
        spills += len(re.findall("^spill of", said, re.M))
        whole = read_image(tmp_path / "whole/out.tif")
        assert_same(read_image(tmp_path / "part/out.tif"), whole[y : y + 200, x : x + 300])
    assert spills
