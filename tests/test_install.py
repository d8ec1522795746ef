"""What `make install` puts in place besides the program, and what `make uninstall` leaves."""

import os
import re
import subprocess

import pytest

from support import ROOT, prefix


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def test_the_whole_manual_is_installed():
    docs = {f"docs/{name}" for name in files_in(ROOT / "docs") - {"local.mk"}}
    assert files_in(prefix() / "share/doc/halotile") >= docs | {"README.md", "CHANGELOG.md"}


def test_its_links_lead_to_installed_files():
    targets = [
        page.parent / name
        for page in (prefix() / "share/doc/halotile").rglob("*.md")
        for name in re.findall(
            r"\]\(([^):#]+)[#)]", re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.S)
        )
    ]
    assert len(targets) > 50
    assert [target for target in targets if not target.exists()] == []


def test_listings_are_the_installed_examples():
    docs = prefix() / "share/doc/halotile/docs"
    assert (docs / "examples/cone.c").read_text() in (docs / "plugins.md").read_text()


def test_there_are_no_libtool_archives():
    assert [
        *prefix().glob("lib/**/libhalotile.la"),
        *prefix().glob("lib/**/halotile/**/*.la"),
    ] == []


@pytest.mark.exhaustive
def test_uninstall_leaves_only_other_peoples_plugins(tmp_path):
    if "HALOTILE_BUILD" not in os.environ:
        pytest.skip("no build folder: set HALOTILE_BUILD")
    make = ["make", "-s", "-C", os.environ["HALOTILE_BUILD"], f"DESTDIR={tmp_path}"]
    subprocess.run([*make, "install"], check=True)
    (site,) = tmp_path.rglob("site")
    (site / "mine.so").touch()
    subprocess.run([*make, "uninstall"], check=True)
    assert files_in(tmp_path) == {str((site / "mine.so").relative_to(tmp_path))}
    assert not list(tmp_path.rglob("doc/halotile"))
