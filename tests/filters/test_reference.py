"""docs/filters.md and its generator, as GitHub's Markdown parser reads them."""

import json
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from support import ROOT, halotile_json

AWKWARD = [
    "a*b*c and 2 ** 3 ** 4",
    "|a - b| || c",
    "a <b> c < d > e </p> <!-- f -->",
    "_a_ and __b__ in snake_case_",
    "a[1](2) ![x](y) [z]: w",
    r"\* a\|b \ &lt; ~~c~~ $d$ e\\",
    "``a`` and one ` alone",
    "`a | b * c <d>` and `e_f_ - 1`",
    "http://example.invalid/a_*b*_ www.example.invalid/*c*",
    # One of these marks starts a line, wherever the lines break.
    *(f"{mark} " * 120 + "end" for mark in ["-", "+", "#", "1.", "2)", ">", "=", "---", "~~~"]),
    "`" + "- " * 120 + "end`",
]


def generate(registry):
    script = [sys.executable, ROOT / "tools" / "filter_reference.py"]
    return subprocess.check_output(script, input=json.dumps(registry), text=True)


def blocks_shown(page):
    """The text of each paragraph and table cell, with backticks around code."""
    if not shutil.which("cmark-gfm"):
        pytest.skip("no cmark-gfm: run tools/setup --tests")
    parser = ["cmark-gfm", "-t", "xml", "-e", "table", "-e", "strikethrough", "-e", "autolink"]
    tree = ElementTree.fromstring(subprocess.check_output(parser, input=page, text=True))
    # Any other element is markup, and shows as its name.
    forms = {"text": "{}", "code": "`{}`", "softbreak": " "}
    return [
        "".join(forms.get(part.tag.split("}")[1], "<markup>").format(part.text) for part in block)
        for block in tree.findall("{*}paragraph") + tree.findall(".//{*}table_cell")
    ]


def test_the_reference_is_current():
    page = generate(halotile_json("filters"))
    assert (ROOT / "docs" / "filters.md").read_text() == page, "see tools/filter_reference.py"


def test_it_shows_all_the_help_of_the_built_in_filters():
    shown = "\n".join(blocks_shown((ROOT / "docs" / "filters.md").read_text()))
    for entry in halotile_json("filters")["filters"]:
        texts = [entry["summary"], *(entry["help"] or "").split("\n\n")]
        for text in texts + [parameter["help"] for parameter in entry["parameters"]]:
            assert text in shown, entry["name"]


def test_any_help_stays_text():
    registry = halotile_json("filters", "gaussian")
    (entry,) = registry["filters"]
    entry["help"] = "\n\n".join(["First.", *AWKWARD])
    entry["parameters"] = [
        {**entry["parameters"][0], "required": False, "default": text, "help": text}
        for text in AWKWARD
    ]
    shown = blocks_shown(generate(registry))
    for text in AWKWARD:
        assert shown.count(text) == 3, text
