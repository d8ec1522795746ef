"""The benchmarks write their tables into a page whose prose they must leave alone."""

import pytest

from support import ROOT

PAGE = """Prose | with a bar.

<!-- gpu-jobs -->
| another table |
<!-- end -->

<!-- jobs -->
{}<!-- end -->

Prose that names `<!-- jobs -->`.

<!-- unclosed -->
More prose.
<!-- last -->
<!-- end -->
"""


@pytest.mark.exhaustive
def test_only_what_is_between_a_tables_markers_is_rewritten(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools" / "bench")
    import tables

    page = tmp_path / "page.md"
    page.write_text(PAGE.format("| old |\n|---|\n"))
    table = tables.markdown([{"job": r"a\1", "unused": ""}, {"job": "b", "ratio": "2"}])
    expected = PAGE.format("\n| job | ratio |\n|---|---|\n| a\\1 |  |\n| b | 2 |\n\n")
    for _ in range(2):
        tables.replace(page, "jobs", table)
        assert page.read_text() == expected
    for name in ("missing", "unclosed"):
        with pytest.raises(SystemExit, match=f"<!-- {name} -->"):
            tables.replace(page, name, table)
        assert page.read_text() == expected
