"""The files that go with a run: --report, --trace and --files-from."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from support import fails, halotile, start
from support.batches import add_images, names_in

COPY = ("run", "-q", "-e", "output")
EITHER = pytest.mark.parametrize("option", ["--report", "--trace"])


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    add_images("in", "a.tif", "b.tif")


def load(path):
    return json.loads(Path(path).read_text())


def everything():
    return {name: Path(name).read_bytes() for name in names_in(".")}


@EITHER
def test_its_folder_is_created_and_may_be_the_output(option):
    halotile(*COPY, "in/a.tif", "-o", "out", option, "out/logs/x.json")
    assert names_in("out") == ["a.tif", "logs/x.json"]
    assert load("out/logs/x.json")


@EITHER
def test_an_old_one_is_replaced_as_cp_would_and_its_other_names_are_spared(option):
    Path("old.json").touch()
    halotile(*COPY, "in/a.tif", "-o", "first.tif", option, "old.json")
    Path("old.json").chmod(0o600)
    os.link("old.json", "kept")
    os.symlink("old.json", "x.json")
    before = load("kept")
    halotile(*COPY, "in", "-o", "out", option, "x.json")
    assert load("old.json") != load("kept") == before
    assert Path("x.json").is_symlink() and os.stat("old.json").st_mode & 0o777 == 0o600


@pytest.mark.sanitize
@EITHER
@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("p.json in -o out @ ./p.json", "reads it"),
        ("p.json --files-from list.json -o out @ in/../list.json", "reads it"),
        ("p.json in --include *.json -o out @ in/c.json", "a TIFF"),
        ("p.json in -o out @ link.json", "a TIFF"),
        ("p.json in/a.tif -o new.json @ here/new.json", "the output"),
        ("p.json in -o new/deep.json/ @ here/new/./deep.json", "the output"),
        ("p.json in -o out @ notes.txt", "ends in .json"),
        ("p.json in -o out @ notes.json", "no earlier"),
        ("p.json in -o out @ package.json", "no earlier"),
        ("p.json in -o out @ folder.json", "no earlier"),
    ],
)
def test_it_lands_on_nothing_else(option, args, cause):
    add_images("in", "c.json")
    Path("p.json").write_text("[output]\n")
    Path("list.json").write_text("in/a.tif\n")
    Path("notes.json").write_text('[{"plate": 1}]')
    Path("package.json").write_text('{"version": "1.0", "files": []}')
    Path("folder.json").mkdir()
    Path("link.json").symlink_to("in/a.tif")
    Path("here").symlink_to(".")
    before = everything()
    assert cause in fails(2, "run", "--overwrite", *args.replace("@", option).split())
    assert everything() == before


def test_they_are_not_one_file():
    args = ["--report", "new/x.json", "--trace", Path("new/x.json").absolute()]
    assert "the trace too" in fails(2, *COPY, "in", "-o", "out", *args)
    assert os.listdir() == ["in"]


def test_a_trace_is_whole_if_nothing_was_swept():
    halotile(*COPY, "in", "-o", "out")
    halotile(*COPY, "in", "-o", "out", "--resume", "--trace", "skipped.json")
    fails(1, *COPY, "missing.tif", "-o", "out", "--trace", "failed.json")
    assert load("skipped.json") and load("failed.json")


def test_a_trace_is_whole_after_a_signal():
    add_images(".", "large.tif", shape=(3000, 3000))
    args = ["large.tif", "-o", "out.tif", "--tile", "16x16", "--set", "output.compression=lzma"]
    process = start(*COPY, *args, "--trace", "t.json")
    while not os.path.exists("t.json") or os.path.getsize("t.json") < 200_000:
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.01)
    process.terminate()
    process.communicate()
    assert process.returncode == -signal.SIGTERM
    assert len(load("t.json")) > 1000


@pytest.mark.sanitize
@pytest.mark.parametrize(
    "text",
    [
        "#plate 1\nin/a.tif\n#in/b.tif\n## see a/b.txt\n",
        '#TYPE System.IO.FileInfo\r\n"in\\a.tif"\r\n',
        "in/a.tif\u00a0 \r\n\x1a",
    ],
    ids=["comments", "powershell", "pasted"],
)
def test_what_is_no_path_in_a_list_is_passed_over(text):
    Path("list").write_bytes(text.encode())
    halotile(*COPY, "--files-from", "list", "-o", "out")
    assert names_in("out") == ["a.tif"]


def test_a_missing_file_is_no_comment():
    add_images(".", "#1.tif")
    assert "#2.tif" in fails(1, *COPY, "--files-from", "-", "-o", "out", input="#1.tif\n#2.tif\n")
    assert names_in("out") == ["#1.tif"]


@pytest.mark.parametrize("line", ["in/a.tif,B2", "1\tin\\a.tif", '"1";"in/a.tif"'])
def test_a_list_of_several_columns_is_refused(line):
    assert "one column" in fails(2, *COPY, "--files-from", "-", "-o", "out", input=line)
