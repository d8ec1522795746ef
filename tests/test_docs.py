"""What the README and docs/ show must work: pipelines, commands, steps in tables, and links.
Each key, option and environment variable must be described in exactly one table.

A page's blocks are tried in order in one folder. Of its shell lines, those that start with one of
PROGRAMS are run, and any TIFF or folder that they read is made up from its name. Files that a line
reads from https://example.org/ or s3://bucket/ are served from loopback.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from support import (
    ROOT,
    assert_same,
    fails,
    halotile,
    prefix,
    random_image,
    read_image,
    write_image,
)
from support.command import MPIRUN, environment, has_module, plan_refusal
from support.movies import assert_dff_of_recording, recording
from support.pipelines import branches
from support.server import Server
from support.sheets import cut_into_sheets, cut_into_slices, write_sheet

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHIPPED = "|".join(path.stem for path in (ROOT / "config" / "pipelines").glob("*.ini"))
PROGRAMS = re.compile(r"halotile |cc |mpirun ")
# These build many programs, and test_shipped_pipelines.py and test_plugins.py run them in full.
RECIPE = re.compile(rf"halotile run ({SHIPPED}) \w+\.tif ")
STAND_INS = {
    r"^halotile test (\w+)$": r"make -C \1",
    r"^halotile test (\w+\.cl)$": r"test -f \1",
    r"^mpirun (-n \d+) --bind-to none": rf"{shlex.join(MPIRUN)} \1",
}
REMOTE_FILE = re.compile(r"(?:https://example\.org|s3://bucket)/([\w/.-]+)")
BLOCK = re.compile(r"([^\n]*)\n\n```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
TABLE = re.compile(r"^\|(.*?)\|.*\n\|[-| :]+\n((?:\|.*\n)+)", re.MULTILINE)


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pages_with(pattern):
    pages = [page for page in PAGES if re.search(pattern, page.read_text(), re.MULTILINE)]
    assert pages
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def write_volume(path, stack, step, pixel):
    sizes = {"PhysicalSizeZ": step, "PhysicalSizeY": pixel, "PhysicalSizeX": pixel}
    return write_image(path, stack, axes="ZYX", metadata={"axes": "ZYX", **sizes})


def make_input(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    if "dem" in path.stem:
        return write_image(path, random_image(dtype="float32"))
    if "stack" in path.stem:
        return write_volume(path, random_image((3, 67, 101)), 0.5, 0.1)
    if "photo" in path.stem:
        return write_image(path, random_image((600, 600), bands=3), rgb=True)
    return write_image(path, random_image((600, 600), "uint16"))


def make_inputs(text):
    text = re.sub(r"(-o |>)\s*\S+", "", text)
    for name in re.findall(r"(?<![^\s='])[\w*][\w*/.-]*(?:\.tif|/)(?![^\s'])", text):
        path = Path(re.sub("/$", "/a.tif", name).replace("*", "a"))
        if not path.exists() and not (name.endswith("/") and any(Path(name).glob("*.tif"))):
            make_input(path)


def run_line(line, settings=None):
    """Each line is an example by itself, so none finds an earlier one's output in its way."""
    words = shlex.split(line, comments=True)
    if words[0] == "mpirun" and not (prefix() / "bin" / "halotile-mpi").exists():
        pytest.skip("built without MPI")
    if "-o" in words and (output := Path(words[words.index("-o") + 1])).is_file():
        output.unlink()
    make_inputs(line)
    if RECIPE.match(line):
        arguments = shlex.split(re.sub(r" -o \S+", "", line), comments=True)[2:]
        assert plan_refusal(*arguments) is None
        return
    env = {
        **environment(settings),
        "PATH": f"{prefix() / 'bin'}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": str(prefix() / "lib" / "pkgconfig"),
    }
    for pattern, stand_in in STAND_INS.items():
        line = re.sub(pattern, stand_in, line)
    command = ["bash", "-o", "pipefail", "-c", line]
    done = subprocess.run(command, env=env, input="", capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{line}\n{done.stderr}"


def run_remote_line(line):
    if not has_module("remote"):
        pytest.skip("built without GDAL")
    for name in REMOTE_FILE.findall(line):
        make_input(Path("served", name))
    with Server(Path("served")) as server:
        run_line(line.replace("https://example.org/", server.url()), server.env)


def plan_pipeline(text, name, source):
    Path(name).write_text(text)
    make_inputs(text)
    halotile("plan", name, source or make_input(Path("plain.tif")))


def run_blocks(page, source=None, **sources):
    """Pipelines are planned on `source`, or on that of `sources` which has their name."""
    for examples in ("docs/examples", "config/pipelines"):
        shutil.copytree(ROOT / examples, ".", dirs_exist_ok=True)
    for lead, language, text in BLOCK.findall(page.read_text()):
        if language == "ini":
            names = re.findall(r"`(\w+\.ini)`", lead) or ["pipeline.ini"]
            plan_pipeline(text, names[-1], sources.get(Path(names[-1]).stem, source))
        elif language == "c" and (name := re.match(r"// (\w+\.cl)", text)):
            Path(name[1]).write_text(text)
        elif language == "sh":
            for line in filter(PROGRAMS.match, text.replace("\\\n", "").splitlines()):
                (run_remote_line if REMOTE_FILE.search(line) else run_line)(line)


@pages_with("^```(sh|ini)")
def test_blocks(page):
    if page.name == "recipes.md":
        pytest.skip("its commands need special inputs, with which tools/gallery.py runs them")
    if page.name in ("gis.md", "mosaics.md", "series.md", "time-series.md", "volumes.md"):
        pytest.skip("it has a test of its own, which checks the result")
    run_blocks(page)


@pages_with("^```python")
def test_python_blocks(page, capsys):
    """They run in order as one script, which must print any block of text that the page shows."""
    from support.package import ht

    shutil.copy(ROOT / "config/pipelines/cells.ini", ".")
    for name in ("in.tif", "plate/a.tif"):
        make_input(Path(name))
    names = {}
    for language, text in re.findall(
        r"^```(python|text)\n(.*?)^```", page.read_text(), re.M | re.S
    ):
        if language == "python":
            exec(text, names)
        else:
            assert capsys.readouterr().out == text
    assert names["halotile"] is ht


def test_the_page_on_mosaics_makes_a_relief_map_of_its_area(tmp_path):
    gdal = pytest.importorskip("osgeo.gdal")
    heights = ndimage.zoom(random_image((10, 12), "float32"), 100, order=1) * 1500
    cut_into_sheets(tmp_path / "sheets", heights, [400, 800], [500])
    write_sheet(tmp_path / "whole.tif", heights)
    run_blocks(ROOT / "docs" / "mosaics.md", "sheets/")
    made = gdal.Open("map.tif")
    assert made.GetGeoTransform() == (500400, 2, 0, 5199800, 0, -2)
    assert (made.RasterXSize, made.RasterYSize) == (800, 700)
    assert made.GetMetadataItem("LAYOUT", "IMAGE_STRUCTURE") == "COG"
    halotile("run", "map.ini", "whole.tif", "-o", "expected.tif")
    assert_same(made.ReadAsArray(), gdal.Open("expected.tif").ReadAsArray())


def test_the_page_on_coordinates_subtracts_a_survey_inside_fields():
    maps = pytest.importorskip("support.maps")
    if not has_module("gdal"):
        pytest.skip("built without GDAL")
    for name in ("dem.tif", "B04.tif"):
        maps.write_map(name, np.full((60, 80), 70, "float32"))
    maps.write_map("B11.tif", random_image((30, 40)), ground=(5e5, 60, 0, 52e5, 0, -60))
    maps.write_map("climate.nc", random_image(bands=2), driver="netCDF")
    around = {"crs": "EPSG:4326", "ground": (8, 0.1, 0, 48, 0, -0.1), "driver": "JP2OpenJPEG"}
    maps.write_map("survey.jp2", np.full((20, 20), 50, "uint8"), "REVERSIBLE=YES", **around)
    square = [[5e5 + x, 52e5 - y] for x, y in ((0, 0), (300, 0), (300, 600), (0, 600), (0, 0))]
    field = json.dumps({"type": "Polygon", "coordinates": [square]})
    maps.gdal.VectorTranslate("fields.gpkg", field, dstSRS="EPSG:32632", reproject=False)
    run_blocks(ROOT / "docs" / "gis.md", "dem.tif")
    change = maps.read_valid("change.tif")
    assert (change[:20, :10] == 20).all()
    assert np.isfinite(change).sum() == 200


def test_the_page_on_series_makes_a_store_of_its_slices(tmp_path):
    stack = random_image((11, 45, 67), "uint16")
    cut_into_slices(tmp_path / "slices", stack)
    cut_into_slices(tmp_path / "plate", stack[:3] | 1, "well{}_w1.tif")
    run_blocks(ROOT / "docs" / "series.md", "slices/", plate="plate/well1_w1.tif")
    expected = ndimage.median_filter(stack, 3)
    halotile("run", "-e", "output", "volume.zarr", "-o", "volume.ome.tif")
    assert_same(read_image("volume.ome.tif"), expected)
    assert_same(read_image("denoised/s10.tif"), expected[9])
    assert len(os.listdir("corrected")) == 3


def test_the_page_on_volumes_sharpens_a_bead_and_measures_nuclei():
    z, y, x = np.ogrid[-8:9, -24:25, -24:25]
    angle = np.radians(31.8)
    across, along = 0.1 * x + 0.4 * np.cos(angle) * z, 0.4 * np.sin(angle) * z
    bead = 10 + 1000 * np.exp(-(across**2 + (0.1 * y) ** 2) / 0.03 - along**2 / 0.2)
    write_volume(Path("sheet_stack.tif"), bead.astype("uint16"), 0.4, 0.1)
    z, y, x = np.ogrid[:20:0.5, :24:0.25, :36:0.25]
    balls = [(10, 8, 8, 5), (10, 8, 16.5, 4.5), (9, 17, 29, 4), (3, 20, 4, 1.4)]
    inside = sum(np.hypot(np.hypot(z - k, y - j), x - i) <= r for k, j, i, r in balls) > 0
    noise = random_image(inside.shape, "uint8")
    write_volume(Path("nuclei_stack.tif"), (1000 * inside + noise).astype("uint16"), 0.5, 0.25)
    run_blocks(ROOT / "docs" / "volumes.md", "sheet_stack.tif")

    projection = np.nan_to_num(read_image("projection.tif"))
    rows, columns = np.nonzero(projection > projection.max() / 2)
    assert projection.max() > 2000
    assert max(np.ptp(rows), np.ptp(columns)) <= 2, "the bead is one point, and no streak"
    table = np.genfromtxt("volumes.csv", delimiter=",", names=True, dtype=None, encoding="utf-8")
    assert set(table["unit"]) == {"um"}
    expected = [4 / 3 * np.pi * radius**3 for radius in (4, 4.5, 5)]
    assert sorted(table["volume"]) == pytest.approx(expected, rel=0.06)


def test_the_page_on_time_series_finds_the_cell_that_fires():
    movie, drift = recording()
    write_image(Path("movie.tif"), movie, axes="TYX")
    run_blocks(ROOT / "docs" / "time-series.md", "movie.tif")
    for name in ("dff.tif", "change.tif"):
        assert_dff_of_recording(read_image(name))
    assert np.isnan(read_image("dff.tif")[-1]).any(), "the margin is no measurement"
    shifts = np.loadtxt("steady.csv", delimiter=",", skiprows=1)
    assert abs(shifts[:, 1:3] - drift).max() < 0.1


def test_the_page_on_previews_makes_its_picture():
    """To renew the picture, copy sweep.png from this test's folder."""
    subprocess.run([sys.executable, ROOT / "tools" / "sample.py", "in.tif"], check=True)
    run_blocks(ROOT / "docs" / "preview.md")
    with Image.open("sweep.png") as made, Image.open(ROOT / "docs/images/sweep.png") as shown:
        difference = np.asarray(made).astype(int) - np.asarray(shown.convert("RGB"))
    assert np.abs(difference).max() <= 2


@pages_with(r"\| halotile steps \|")
def test_steps_in_tables(page, tmp_path):
    """Each cell under "halotile steps" is a chain of steps as for -e."""
    chains = {"gray": [], "photo": [], "stack": []}
    for table in re.findall(
        r"^\|.*\| halotile steps \|.*\n.*\n((?:\|.*\n)+)", page.read_text(), re.M
    ):
        for row in table.splitlines():
            steps = re.findall(r"`(.*?)`", row.split("|")[2])
            kind = (
                "stack"
                if re.search("project|reslice", row)
                else "photo"
                if re.search("RGB|band", row)
                else "gray"
            )
            chains[kind] += [steps] if steps else []
    for kind, rows in chains.items():
        assert rows
        ini = tmp_path / f"{kind}.ini"
        ini.write_text(branches({f"row{n}": steps for n, steps in enumerate(rows)}, None))
        assert plan_refusal(ini, make_input(tmp_path / f"{kind}.tif")) is None


# ---- Links ----


def without_blocks(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", without_blocks(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"`.*?`", "", without_blocks(page), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_lists_every_page():
    listed = re.findall(r"\(docs/([\w-]+\.md)\)", PAGES[0].read_text().split("## Manual")[1])
    assert sorted(listed) == sorted(page.name for page in PAGES[1:])


# ---- Each name is described in one table ----


def first_columns():
    """For each table of the manual, its first heading and the names that its rows describe. Such a
    row starts with a name in backquotes."""
    for page in PAGES:
        for heading, rows in TABLE.findall(without_blocks(page)):
            cells = " ".join(re.findall(r"^\| (`.*?) \|", rows, re.MULTILINE))
            yield heading.strip(), re.findall(r"`([\w-]+)[^`]*`", cells)


def accepted_keys(section):
    """The command lists them when it meets a key that is like none of them."""
    refusal = fails(2, "plan", "-e", f"{section} qqqqqqqqqqqq=1", "in.tif")
    return set(re.split(", | or ", refusal.split("; use ")[1]))


@pytest.mark.parametrize(
    ("heading", "section", "inherited_from"),
    [
        ("key of `[pipeline]`", "pipeline", None),
        ("key of `[source]`", "source", None),
        ("key of `[output]`", "output", None),
        ("key of a file step", "dark file=dark.tif", "source"),
        ("key of a filter step", "invert", None),  # a filter with no parameters of its own
    ],
)
def test_each_key_is_in_one_table(heading, section, inherited_from):
    keys = accepted_keys(section) - (accepted_keys(inherited_from) if inherited_from else set())
    # Filters reuse words such as `scale`, so a table that is headed just "key" counts only if it
    # holds nothing but this section's keys.
    described = Counter(
        name
        for title, names in first_columns()
        if title == heading or (title in ("key", "keys") and set(names) <= keys)
        for name in names
    )
    assert described == Counter(keys)


def names_in_tables(pattern):
    return Counter(
        name for _, names in first_columns() for name in names if re.fullmatch(pattern, name)
    )


def test_each_option_is_in_one_table():
    commands = re.findall(r"^  (\w+) ", halotile("--help").stdout.split("\nPIPELINE")[0], re.M)
    helps = "".join(halotile(command, "--help").stdout for command in commands)
    options = {"--version"}.union(*re.findall(r"^  (?:(-\w), )?(--[\w-]+)", helps, re.M)) - {""}
    assert names_in_tables(r"--?[a-z][a-z-]*") == Counter(options)


def test_each_environment_variable_is_in_one_table():
    sources = [path for top in ("core", "plugins", "tools") for path in (ROOT / top).rglob("*.c")]
    code = "".join(path.read_text() for path in sources)
    read = set(re.findall(r'(?:getenv|variable)\("(\w+)"\)', code))
    package = "".join(path.read_text() for path in (ROOT / "tools/python").rglob("*.py"))
    read |= set(re.findall(r'environ\.get\("(\w+)"\)', package))
    read -= {"PKG_CONFIG_PATH"}  # `halotile test` only hands it on to make
    read |= {"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"}  # GLib reads these for us
    families = "|".join({name.split("_")[0] for name in read})
    assert names_in_tables(rf"({families})_\w+") == Counter(read)
