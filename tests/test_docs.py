"""What the README and docs/ show must work: pipelines, commands, steps in tables, and links.

A page's blocks are tried in order in one folder. Of its shell lines, those that start with one of
PROGRAMS are run, and any TIFF or folder that they read is made up from its name.
"""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from support import ROOT, fails, halotile, prefix, random_image, write_image
from support.pipelines import branches

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHIPPED = "|".join(path.stem for path in (ROOT / "config" / "pipelines").glob("*.ini"))
PROGRAMS = re.compile(r"halotile |cc ")
# These build many programs, and test_shipped_pipelines.py and test_plugins.py run them in full.
RECIPE = re.compile(rf"halotile run ({SHIPPED}) \w+\.tif ")
STAND_INS = {
    r"^halotile test (\w+)$": r"make -C \1",
    r"^halotile test (\w+\.cl)$": r"test -f \1",
}
BLOCK = re.compile(r"([^\n]*)\n\n```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def pages_with(pattern):
    pages = [page for page in PAGES if re.search(pattern, page.read_text(), re.MULTILINE)]
    assert pages
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def make_input(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    if "dem" in path.stem:
        return write_image(path, random_image(dtype="float32"))
    if "stack" in path.stem:
        return write_image(path, random_image((3, 67, 101)), axes="ZYX")
    if "photo" in path.stem:
        return write_image(path, random_image((600, 600), bands=3), rgb=True)
    return write_image(path, random_image((600, 600), "uint16"))


def assert_accepted(*args, folder):
    """With no driver, a command that is right in all else gets as far as looking for one."""
    drivers = folder / "no-drivers"
    drivers.mkdir(exist_ok=True)
    env = {"OCL_ICD_VENDORS": drivers, "OCL_ICD_FILENAMES": None}
    assert "no OpenCL driver" in fails(1, *args, cwd=folder, env=env)


def make_inputs(text, folder):
    text = re.sub(r"(-o |>)\s*\S+", "", text)
    for name in re.findall(r"(?<![^\s='])[\w*][\w*/.-]*(?:\.tif|/)(?![^\s'])", text):
        path = folder / re.sub("/$", "/a.tif", name).replace("*", "a")
        if not path.exists():
            make_input(path)


def run_line(line, folder):
    """Each line is an example by itself, so none finds an earlier one's output in its way."""
    words = shlex.split(line, comments=True)
    if "-o" in words and (output := folder / words[words.index("-o") + 1]).is_file():
        output.unlink()
    make_inputs(line, folder)
    if RECIPE.match(line):
        assert_accepted(*words[1:], folder=folder)
        return
    env = {
        **os.environ,
        "PATH": f"{prefix() / 'bin'}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": str(prefix() / "lib" / "pkgconfig"),
    }
    for pattern, stand_in in STAND_INS.items():
        line = re.sub(pattern, stand_in, line)
    command = ["bash", "-o", "pipefail", "-c", line]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{line}\n{done.stderr}"


def plan_pipeline(text, name, folder):
    (folder / name).write_text(text)
    make_inputs(text, folder)
    halotile("plan", name, make_input(folder / "plain.tif"), cwd=folder)


@pages_with("^```(sh|ini)")
def test_blocks(page, tmp_path):
    for examples in ("docs/examples", "config/pipelines"):
        shutil.copytree(ROOT / examples, tmp_path, dirs_exist_ok=True)
    for lead, language, text in BLOCK.findall(page.read_text()):
        if language == "ini":
            names = re.findall(r"`(\w+\.ini)`", lead) or ["pipeline.ini"]
            plan_pipeline(text, names[-1], tmp_path)
        elif language == "c" and (name := re.match(r"// (\w+\.cl)", text)):
            (tmp_path / name[1]).write_text(text)
        elif language == "sh":
            for line in filter(PROGRAMS.match, text.replace("\\\n", "").splitlines()):
                run_line(line, tmp_path)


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
                "stack" if "project" in row else "photo" if re.search("RGB|band", row) else "gray"
            )
            chains[kind] += [steps] if steps else []
    for kind, rows in chains.items():
        assert rows
        ini = tmp_path / f"{kind}.ini"
        ini.write_text(branches({f"row{n}": steps for n, steps in enumerate(rows)}, None))
        assert_accepted("plan", ini, make_input(tmp_path / f"{kind}.tif"), folder=tmp_path)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pages_with(r"\]\(")
def test_links(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"
