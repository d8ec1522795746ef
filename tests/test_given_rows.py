"""Tables of the rows that a filter gives, tried through the manual's example, `flicker`."""

from pathlib import Path

import numpy as np
import pytest
import tifffile

from support import (
    ROOT,
    assert_same,
    build_plugin,
    fails,
    halotile,
    random_image,
    read_image,
    write_image,
)

EXAMPLE = ROOT / "docs/examples/flicker.c"
STEPS = ("-e", "flicker", "-e", "table by=step")


@pytest.fixture(scope="session")
def plugin(tmp_path_factory):
    return "--plugin-dir", build_plugin(EXAMPLE, tmp_path_factory.mktemp("flicker"))


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def expected_rows(stack):
    means = stack.mean(axis=(1, 2))
    return np.column_stack([range(len(stack)), means, np.diff(means, prepend=np.nan)])


def read_table(path, skipped=0):
    header, *lines = Path(path).read_text().splitlines()
    cells = [[float(cell or "nan") for cell in line.split(",")[skipped:]] for line in lines]
    return header, np.array(cells)


@pytest.mark.sanitize
def test_the_rows_go_beside_the_image_or_nowhere(plugin):
    stack = random_image((12, 32, 64), "uint16")
    write_image("in.tif", stack, axes="TYX")
    halotile("run", *plugin, *STEPS, "in.tif", "-o", "out.tif", "--tile", "16x16")
    header, rows = read_table("out.csv")
    assert header == "plane,mean,rise"
    assert_same(rows, expected_rows(stack))
    assert_same(read_image("out.tif"), stack)
    halotile("run", *plugin, "-e", "flicker", "in.tif", "-o", "plain.tif")
    assert not Path("plain.csv").exists()


def test_files_and_pages_have_their_columns(plugin):
    pages = [random_image((16, width), "uint8", seed=width) for width in (16, 32)]
    for name in ("a.tif", "b.tif"):
        for page in pages:
            tifffile.imwrite(name, page, append=True, metadata=None)
    halotile("run", *plugin, *STEPS, "a.tif", "b.tif", "-o", "all.csv", says="2 done")
    header, rows = read_table("all.csv", skipped=1)
    assert header == "file,page,plane,mean,rise"
    own = [[number, 0, page.mean(), np.nan] for number, page in enumerate(pages, 1)]
    assert_same(rows, np.array(own * 2))


@pytest.mark.parametrize(
    ("columns", "cause"),
    [('"a, b, a"', "distinct names"), ('plane ? "a, b, c" : "a, b"', "different columns")],
)
def test_faulty_columns_are_refused(tmp_path, columns, cause):
    Path("faulty.c").write_text(EXAMPLE.read_text().replace('"plane, mean, rise"', columns))
    build_plugin(tmp_path / "faulty.c", tmp_path)
    write_image("in.tif", random_image((2, 16, 16), "uint8"), axes="TYX")
    assert cause in fails(2, "run", "--plugin-dir", ".", *STEPS, "in.tif", "-o", "out.csv")
    assert not Path("out.csv").exists()
