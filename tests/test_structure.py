"""The rules of docs/design.md on which part of the core may know of which."""

import re

import pytest

from support import ROOT

CORE = ROOT / "core"
MOST_C_FILES = 20


def rooms_of_the_manual():
    """{room: the rooms that it may include}, from the table of docs/design.md."""
    design = (ROOT / "docs/design.md").read_text()
    table = design.partition("## The rooms")[2].partition("\n## ")[0]
    allowed = {}
    for room, uses in re.findall(r"^\| `(\w+)` \|.*\|([^|]*)\|$", table, re.M):
        names = set(re.findall(r"`(\w+)`", uses))
        assert names <= set(allowed), f"{room} may use only rooms above it"
        allowed[room] = {room, "base", "text"} | names | (set(allowed) if "all" in uses else set())
    return allowed | {"base": {"base"}}


def includes_of(text):
    return re.findall(r'^\s*#\s*include\s*["<]([^">]+)[">]', text, re.M)


# Each pattern of a header, and the only places that may include it.
PRIVATE = {
    r"CL/.*": ["device/"],
    r"tiff(io)?\.h": ["formats/tiff/", "codec/"],
    r"png\.h": ["formats/png/"],
    r"mpi\.h": [],
    r"io/comm\.h": ["io/", "exec/ranks.c"],
    r"formats/(\w+)/.*": [r"formats/\1/", "formats/formats.c", "formats/picture.c"],
}


def breaches(path, text, allowed):
    """What is wrong with the includes of a file at `path` within the core."""
    room = path.split("/")[0]
    for header in includes_of(text):
        other = header.split("/")[0]
        if other == ".." or ((CORE / other).is_dir() and other not in allowed[room]):
            yield f"{path} includes {header}, and {room} may not use {other}"
        for pattern, places in PRIVATE.items():
            found = re.fullmatch(pattern, header)
            if found and not any(path.startswith(found.expand(place)) for place in places):
                yield f"{path} includes {header}, which is not for it"


def sources():
    paths = sorted(CORE.rglob("*.[ch]"))
    return {str(path.relative_to(CORE)): path.read_text() for path in paths}


def test_each_room_includes_only_what_it_may():
    allowed = rooms_of_the_manual()
    assert set(allowed) == {path.name for path in CORE.iterdir() if path.is_dir()} - {"include"}
    own = {path: text for path, text in sources().items() if not path.startswith("include/")}
    assert [line for path, text in own.items() for line in breaches(path, text, allowed)] == []


@pytest.mark.parametrize(
    ("path", "header"),
    [
        ("base/type.c", '"graph/graph.h"'),
        ("plan/plan.c", '"device/device.h"'),
        ("plan/plan.c", '"io/bytes.h"'),
        ("exec/tile.c", '"formats/format.h"'),
        ("exec/tile.c", '"../job/job.h"'),
        ("job/job.c", '"formats/tiff/tiff.h"'),
        ("job/job.c", '"io/comm.h"'),
        ("formats/png/writer.c", '"formats/tiff/tiff.h"'),
        ("batch/run.c", "<tiffio.h>"),
        ("exec/launch.c", "<CL/cl.h>"),
    ],
)
def test_a_forbidden_include_is_noticed(path, header):
    assert list(breaches(path, f"#include {header}\n", rooms_of_the_manual()))


def test_no_folder_is_crowded():
    counts = {folder: len(list(folder.glob("*.c"))) for folder in CORE.rglob("")}
    assert {folder: count for folder, count in counts.items() if count > MOST_C_FILES} == {}


def test_the_manual_names_only_files_that_exist():
    named = re.findall(r"`([\w/]+/\w+\.(?:c|h|cl|py))`", (ROOT / "docs/design.md").read_text())
    assert named
    assert [name for name in named if not ((CORE / name).exists() or (ROOT / name).exists())] == []


def test_every_file_opens_by_saying_what_it_is_for():
    assert [path for path, text in sources().items() if not text.startswith("/* ")] == []
