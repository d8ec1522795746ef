"""What a new user reads and types: the README, the man page, completion and `plan --dot`."""

import os
import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

from support import ROOT, fails, halotile, halotile_json, prefix, random_image, write_image


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S)


def bash(script, *args):
    path = f"{prefix() / 'bin'}:{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-c", script, "bash", *args],
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_readme_makes_its_picture_and_the_page_on_previews_runs(tmp_path):
    (tmp_path / "cells.ini").write_text(blocks("README.md", "ini")[0])
    (tmp_path / "tools").symlink_to(ROOT / "tools")
    (commands,) = [block for block in blocks("README.md", "sh") if "sample.py" in block]
    bash(f"set -e\n{commands}")
    with Image.open("sheet.png") as made, Image.open(ROOT / "docs" / "sheet.png") as committed:
        difference = np.asarray(made).astype(int) - np.asarray(committed.convert("RGB"))
    assert np.abs(difference).max() <= 2
    assert (tmp_path / "out.tif").exists()
    bash("set -e\n" + "".join(blocks("docs/preview.md", "sh")))
    assert "tophat" in (tmp_path / "plan.dot").read_text()


def commands():
    return re.findall(r"^  (\w+) ", halotile("--help").stdout.split("\nPIPELINE")[0], re.M)


def options(command):
    lines = re.findall(r"^  (?:(-\w), )?(--[\w-]+)", halotile(command, "--help").stdout, re.M)
    return {name for names in lines for name in names if name}


def test_the_man_page_has_an_entry_for_every_command_and_option():
    page = (prefix() / "share" / "man" / "man1" / "halotile.1").read_text()
    heads = re.findall(r"^\.TP\n(?:\.\w+ |\\fB)(.*)", page.replace("\\-", "-"), re.M)
    entries = {name for head in heads for name in re.findall(r"^\w+|--[\w-]+|^-\w", head)}
    assert {"run", "preview"} < set(commands()) <= entries
    offered = {"--version"}.union(*map(options, commands()))
    assert offered == {entry for entry in entries if entry.startswith("-")}
    assert "halotile\\-mpi" in page


def completion_script():
    return prefix() / "share" / "bash-completion" / "completions" / "halotile"


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="no shellcheck")
def test_completion_is_clean():
    """It has no #! line, by which the linters would find it."""
    assert bash('shellcheck "$1" || true', completion_script()) == ""


def complete(typed):
    call = 'COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDBREAKS=" =:"; _halotile; '
    call += 'printf "%s\n" "${COMPREPLY[@]}"'
    found = bash(f"source {shlex.quote(str(completion_script()))}; {call}", f"halotile {typed}")
    return {line.rstrip() for line in found.splitlines()} - {""}


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("pre", {"preview"}),
        ("run re", {"relief", "red.ini"}),
        ("run --tile 64 -q reli", {"relief"}),
        ("run relief re", set()),
        ("run -o re", set()),
        ("run --storage ", {"auto", "images", "buffers"}),
        ("run --device=", {"gpu", "cpu", "all"}),
        ("filters gauss", {"gaussian"}),
        ("run -e 'gauss", {"gaussian"}),
        ("run -e 'gaussian sigma=2 tr", {"gaussian sigma=2 truncate="}),
        ("run -e 'threshold method='t", set()),
        ("run -e gaussian\\ tr", {"gaussian\\ truncate="}),
        ('plan -e "threshold method=t', {"threshold method=triangle"}),
        ("run --plugin-dir . -e 'home", {"homemade"}),
        ("run -e 'threshold' --set threshold.method=o", {"otsu"}),
        ("preview relief in.tif --sweep sm", {"smooth."}),
        ("preview red.ini in.tif --sweep=soft.tr", {"soft.truncate="}),
    ],
)
def test_completion(tmp_path, typed, expected):
    (tmp_path / "red.ini").write_bytes(b"[Soft] ; a comment\r\nfilter: gaussian\r\n")
    (tmp_path / "homemade.cl").write_text("//! [filter]\nreturn in(0, 0);\n")
    assert complete(typed) == expected


def test_completion_offers_all_that_the_command_has():
    assert complete("") == set(commands())
    assert complete("preview --") == {name for name in options("preview") if name[1] == "-"}
    assert complete("filters ") == {each["name"] for each in halotile_json("filters")["filters"]}
    assert complete("plan ") == {path.stem for path in (ROOT / "config/pipelines").glob("*.ini")}


def test_a_plan_as_a_graph(tmp_path):
    odd = 'a"b\\N&lt;'
    write_image("in.tif", random_image())
    write_image(f"{odd}.tif", random_image())
    (tmp_path / "p.ini").write_text(
        f"[dark]\nfile = {odd}.tif\n[less]\nfilter = expr\nexpr = a - b\ninput = source, dark\n"
        "[output]\n[output raw]\ninput = dark\n"
    )
    first, _, _, *lines, last = halotile("plan", "p.ini", "in.tif", "--dot").stdout.splitlines()
    assert (first, last) == ("digraph plan {", "}")
    labels, edges = {}, set()
    for line in lines:
        if edge := re.fullmatch(r"  (\w+) -> (\w+)( \[.*\])?;", line):
            edges.add((labels[edge[1]][0], labels[edge[2]][0]))
        else:
            node = re.fullmatch(r'  (\w+) \[.*?label="((?:[^"\\]|\\.)*)"\];', line)
            labels[node[1]] = node[2].split("\\n")
    assert edges == {
        ("source", "less (expr)"),
        ("dark", "less (expr)"),
        ("less (expr)", "output"),
        ("dark", "raw"),
    }
    assert labels["step1"][1] == r"a\"b\\N&amp;lt;.tif"
    assert labels["sweep0"][0] == "sweep 1: output, raw"
    assert "not both" in fails(2, "plan", "p.ini", "in.tif", "--dot", "--json")
