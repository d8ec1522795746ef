"""The library's messages name options, and the command shows those as its flags."""

import json
import re

import pytest

from support import ROOT, fails, random_image, run, write_image
from test_library import run_program

C_TOKEN = re.compile(r"""/\*.*?\*/|//[^\n]*|'(?:\\.|[^'\\])*'|((?:"(?:\\.|[^"\\])*"\s*)+)""", re.S)


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def library_strings():
    """Each string literal of the library and its plugins, joined as the compiler joins them."""
    for path in sorted([*ROOT.glob("core/**/*.[ch]"), *ROOT.glob("plugins/**/*.[ch]")]):
        for literals in filter(None, C_TOKEN.findall(path.read_text())):
            yield path.relative_to(ROOT), re.sub(r'(?<!\\)"\s*"?', "", literals)


def test_no_string_of_the_library_names_a_flag():
    flag = re.compile(r"(?<![\w-])(--[a-z]{2}|-[eoqv]\b)")
    assert [each for each in library_strings() if flag.search(each[1])] == []


def test_the_command_has_a_flag_for_each_option_that_the_library_names():
    table = (ROOT / "tools/cli/flags.c").read_text()
    named = [
        (path, *match)
        for path, text in library_strings()
        for match in re.findall(r"(\w*) ?`(\w+)` option", text)
    ]
    assert named
    assert [each for each in named if each[1] != "the" or f'{{"{each[2]}", "-' not in table] == []


def test_a_program_sees_options_and_no_flags(tmp_path):
    (tmp_path / "empty").mkdir()
    added, override, batch = run_program(ROOT / "tests/programs/messages.c", tmp_path).splitlines()
    assert added.startswith("added step #1: ")
    assert override.startswith("override `gaussian.sigma`: ")
    assert "the `include` option" in batch


def test_the_report_of_a_batch_names_flags(tmp_path):
    (tmp_path / "out").mkdir()
    for name in ("in.tif", "out/in.tif"):
        write_image(name, random_image())
    said = run(
        "run", "-e", "output", "in.tif", "-o", "out", "--resume", "--report", "r.json"
    ).stderr
    [row] = json.loads((tmp_path / "r.json").read_text())["files"]
    assert "add --overwrite" in row["error"]
    assert row["error"] in said


@pytest.mark.parametrize("name", ["the memory option.tif", "added step 2: override a.tif"])
def test_a_path_in_a_message_is_left_alone(name):
    assert name in fails(1, "info", name)


def test_a_place_in_the_middle_of_a_message():
    keys = ["-e", "output compression=jpeg", "--set", "output.predictor=2"]
    said = fails(2, "plan", *keys, "in.tif")
    assert "--set output.predictor: " in said
    assert "(-e 1)" in said
