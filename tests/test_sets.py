"""From the user's list of inputs to the jobs: joined inputs, globs, stores, and resuming them.

Each image has one value, so a stack shows which files went into it and in what order.
"""

import json
import os
import re
import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile

from support import ROOT, fails, halotile, halotile_json, prefix, read_image, run, write_image
from support.batches import names_in, statuses
from support.command import peak_bytes
from support.server import Server
from test_library import run_program
from test_mpi import launch, ranks

JOIN = "-e", "source join=z"
SPLIT = *JOIN, "-e", "output split=inputs"
MOSAIC = "-e", "source join=mosaic"
COPY = "-e", "output"
REPORT = "--report", "r.json"


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(name, value, **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    return write_image(name, np.full((5, 7), value, "uint8"), **options)


def put_slices(folder="in", numbers=(1, 2, 10)):
    for number in numbers:
        put(f"{folder}/s{number}.tif", number)


def put_sheet(name, value, column=0):
    keys = (1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32631)
    place = (33550, "d", 3, (30, 30, 0)), (33922, "d", 6, (0, 0, 0, 5e5 + 210 * column, 4e6, 0))
    put(name, value, extratags=[*place, (34735, "H", 12, keys)])


def values(path):
    return read_image(path)[..., 0, 0].ravel().tolist()


def rows():
    return json.loads(Path("r.json").read_text())["files"]


def resume(*args):
    """The status of each input."""
    halotile("run", *args, "--resume", "-q", *REPORT)
    return statuses("r.json")


def show(pattern, join="z"):
    """Steps that write a second input in place of the main one."""
    step = f"other file={pattern}" + (f" join={join}" if join else "")
    return "-e", step, "-e", "output input=other"


# ---- Joining the main input ----


def test_files_folders_and_lists_make_one_image():
    put_slices()
    put("more/s20.tif", 20)
    Path("list").write_text("more/s20.tif\n")
    halotile("run", *JOIN, "in", "in/s2.tif", "--files-from", "list", "-o", "a.tif", *REPORT)
    assert values("a.tif") == [1, 2, 10, 20]
    [row] = rows()
    assert (row["output"], row["status"], row["joined"]) == ("a.tif", "done", 4)
    halotile("run", *JOIN, "in", "--include", "s1*", "-o", "b.tif")
    assert values("b.tif") == [1, 10]


@pytest.mark.parametrize(
    ("inputs", "top"), [("in", 10), ("in/s10.tif in/s2.tif", 2), ("in in/s1.tif", 1)]
)
def test_the_last_sheet_given_lies_on_top(inputs, top):
    for number in (1, 2, 10):
        put_sheet(f"in/s{number}.tif", number)
    halotile("run", *MOSAIC, *inputs.split(), "-o", "a.tif")
    assert values("a.tif") == [top]


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ((*JOIN, "in", "-o", "out/"), "set split = inputs"),
        ((*JOIN, "in", "-o", "a.tif", "--ending", "png"), "--ending"),
        ((*SPLIT, "in", "-o", "a.tif"), "with split = inputs, the output is a folder"),
        ((*SPLIT, "in", "-o", "in"), "in is an input"),
        ((*SPLIT, "in/s1.tif", "in/s2.tif", "-o", "in"), "in/s1.tif is an input"),
        ((*JOIN, "in", "-o", "in/s2.tif"), "in/s2.tif is an input"),
        (("-e", "output split=inputs", "in", "-o", "out"), "[source] has no `join`"),
        ((*COPY, "in", "-o", "a.tif"), "set `join`"),
        ((*JOIN, *show("{stem}.tif", None), "in", "-o", "a.tif"), "has no {stem}"),
        ((*COPY, "in", "-o", "s3://bucket/out"), "is a URL"),
        ((*COPY, "in", "-o", "out", "--ending", "tfi"), "'tfi' names no format"),
        ((*COPY, "in", "-o", "out", "--ending", ".jpg"), "does not write .jpg"),
    ],
)
def test_refusals_change_nothing(args, words):
    put_slices()
    before = {name: Path(name).read_bytes() for name in names_in(".")}
    assert words in fails(2, "run", *args, "--overwrite")
    assert {name: Path(name).read_bytes() for name in names_in(".")} == before


def test_a_second_input_in_the_folder_is_not_joined():
    put_slices()
    put("in/flat.tif", 99)
    steps = "-e", "flat file={dir}/flat.tif", "-e", "output", "-e", "output flat input=flat"
    halotile("run", *JOIN, *steps, "in", "-o", "a.tif")
    assert (values("a.tif"), values("a.flat.tif")) == ([1, 2, 10], [99])


def test_earlier_outputs_in_the_folder_are_left_out():
    put_slices()
    for _ in range(2):
        halotile("run", *JOIN, "in", "-o", "in/all.tif", "--overwrite")
        assert values("in/all.tif") == [1, 2, 10]
    halotile("run", *SPLIT, "in", "-o", "in/out", says="in/all.tif is left out")
    assert names_in("in/out") == ["s1.tif", "s10.tif", "s2.tif"]
    halotile("run", *JOIN, "in", "-o", "b.tif", says="4 files such as in/all.tif are left out")
    assert values("b.tif") == [1, 2, 10]
    halotile("run", *JOIN, "in/out", "-o", "c.tif")
    assert values("c.tif") == [1, 2, 10]


def test_other_outputs_among_the_inputs_get_a_warning():
    put_slices()
    halotile("run", *COPY, "in/s2.tif", "-o", "in/try.tif")
    halotile("run", *JOIN, "in", "-o", "a.tif", says="in/try.tif is the output of an earlier run")
    assert values("a.tif") == [1, 2, 10, 2]
    shutil.move("a.tif", "in/try.tif")
    halotile("plan", *JOIN, *Path("in").iterdir(), says="try.tif is the output of an earlier join")


def test_an_image_that_was_joined_elsewhere_is_never_replaced():
    put_slices()
    put("next/a.tif", 7)
    halotile("run", *JOIN, "in", "-o", "next/b.tif")
    said = fails(2, "run", *JOIN, "next", "-o", "next/b.tif", "--overwrite", "-q")
    assert "next/b.tif is an input" in said


def test_plan_and_preview_take_a_set():
    put_slices()
    Path("list").write_text("in/s10.tif\nin/s2.tif\n")
    plan = json.dumps(halotile_json("plan", *SPLIT, "--files-from", "list"))
    assert 0 < plan.index("in/s2.tif") < plan.index("in/s10.tif")
    assert "in/s1.tif" not in plan
    halotile("preview", *SPLIT, "in", "--include", "s1*", "-o", "sheet.png")
    assert Path("sheet.png").exists()
    assert "one input, unless" in fails(2, "plan", *COPY, "in/s1.tif", "in/s2.tif")


@pytest.mark.sanitize
def test_the_public_calls(tmp_path):
    put_slices()
    assert run_program(ROOT / "tests/programs/sets.c", tmp_path) == ""
    assert values("stack.tif") == [1, 2, 10]
    assert [values(f"slices/s{number}.tif") for number in (1, 2, 10)] == [[1], [2], [10]]


# ---- Splitting ----


def test_a_split_names_and_reports_its_outputs_as_a_batch_does():
    put("in/a/s.tif", 1)
    put("in/b/s.tif", 2)
    put("in/c/s.tif", 3)
    put("out/c/s.tif", 99)
    done = run("run", *SPLIT, "-e", "output copy", "in", "-o", "out", *REPORT)
    assert done.returncode == 1
    assert "out/c/s.tif: it already exists" in done.stderr
    assert [row["status"] for row in rows()] == ["done", "done", "failed"]
    made = {name: values(f"out/{name}")[0] for name in names_in("out")}
    assert made == {"a/s.tif": 1, "a/s.copy.tif": 1, "b/s.tif": 2, "b/s.copy.tif": 2, "c/s.tif": 99}


def test_a_sheet_that_a_crop_leaves_out_is_skipped():
    for column in range(2):
        put_sheet(f"in/s{column}.tif", column, column)
    args = *MOSAIC, "-e", "crop x=0 y=0 width=7 height=5", *SPLIT[2:], "in", "-o", "out"
    assert resume(*args) == {"s0.tif": "done", "s1.tif": "skipped"}
    assert names_in("out") == ["s0.tif"]
    put("out/s1.tif", 99)
    halotile("run", *args, "--overwrite", *REPORT, says="out/s1.tif is left from an earlier run")
    assert [len(row["warnings"]) for row in rows()] == [0, 1]


def test_a_split_that_fails_halfway_keeps_and_reports_what_it_finished():
    for number in range(1, 41):
        put(f"in/s{number}.tif", number, compression="zlib")
    with tifffile.TiffFile("in/s40.tif") as tiff:
        start = tiff.pages[0].dataoffsets[0]
    sound = Path("in/s40.tif").read_bytes()
    Path("in/s40.tif").write_bytes(sound[:start].ljust(len(sound), b"\xff"))
    args = *SPLIT, "in", "-o", "out", "--threads", "1", "--resume", "-q", *REPORT
    for finished in ("done", "skipped"):
        assert "in/s40.tif" in fails(1, "run", *args)
        made = {Path(row["output"]).name for row in rows() if row["status"] == finished}
        assert made == set(names_in("out"))
        assert "s1.tif" in made
        assert statuses("r.json")["s40.tif"] == "pending"


def test_a_damaged_member_stops_a_split_with_one_message():
    put_slices()
    Path("in/s2.tif").write_text("no image")
    assert "in/s2.tif" in fails(1, "run", *SPLIT, "in", "-o", "out", *REPORT)
    assert {row["status"] for row in rows()} == {"pending"}
    assert names_in("out") == []


def test_shards_of_a_split_take_files_that_follow_one_another():
    put_slices(numbers=range(1, 6))
    for shard in range(2):
        halotile("run", *SPLIT, "in", "-o", f"out{shard}", "--shard", f"{shard}/2", "-q")
    made = [[values(f"{out}/{name}")[0] for name in names_in(out)] for out in ("out0", "out1")]
    assert made == [[1, 2, 3], [4, 5]]


@pytest.mark.skipif(not (prefix() / "bin/halotile-mpi").exists(), reason="built without MPI")
@pytest.mark.exhaustive
def test_ranks_join_and_split():
    put_slices()
    Path("list").write_text("in\n")
    launch(ranks(2, *JOIN, "--files-from", "list", "-o", "a.tif"))
    assert values("a.tif") == [1, 2, 10]
    launch(ranks(2, *SPLIT, "in", "-o", "out", *REPORT))
    assert [(values(row["output"]), row["status"]) for row in rows()] == [
        ([number], "done") for number in (1, 2, 10)
    ]
    Path("in/s2.tif").write_text("no image")
    [said] = launch(ranks(2, *SPLIT, "in", "-o", "bad"), status=1)
    assert "in/s2.tif" in said


# ---- Resuming ----

CHANGES = {
    "added": lambda: put("in/s99.tif", 99),
    "added first": lambda: put("in/a/s0.tif", 99),
    "removed": lambda: Path("in/s1.tif").unlink(),
    "edited": lambda: put("in/s2.tif", 99),
}


@pytest.mark.parametrize("change", CHANGES)
def test_resuming_covers_every_member(change):
    put_slices()
    join, split = (*JOIN, "in", "-o", "a.tif"), (*SPLIT, "in", "-o", "out")
    for status in ("done", "skipped"):
        assert {*resume(*join).values(), *resume(*split).values()} == {status}
    CHANGES[change]()
    assert {*resume(*join).values(), *resume(*split).values()} == {"done"}
    assert sorted(values("a.tif")) == sorted(values(path)[0] for path in Path("in").rglob("*.tif"))


def test_resuming_a_split_makes_only_what_is_missing():
    put_slices()
    resume(*COPY, "in", "-o", "out")
    assert set(resume(*SPLIT, "in", "-o", "out").values()) == {"done"}
    Path("out/s2.tif").unlink()
    Path("in").rename("moved")
    kept = Path("out/s1.tif").stat().st_ino
    expected = {"s1.tif": "skipped", "s2.tif": "done", "s10.tif": "skipped"}
    assert resume(*SPLIT, "moved", "-o", "out") == expected
    assert (values("out/s2.tif"), Path("out/s1.tif").stat().st_ino) == ([2], kept)


def test_resuming_spares_the_outputs_of_another_set():
    put_slices("monday")
    put("tuesday/s1.tif", 99)
    resume(*SPLIT, "monday", "-o", "out")
    assert "another input" in fails(1, "run", *SPLIT, "tuesday", "-o", "out", "--resume")
    assert values("out/s1.tif") == [1]


def test_resuming_covers_side_files():
    put_slices()
    runs = (*COPY, "in", "-o", "out"), (*JOIN, "in", "-o", "a.tif")
    for args in runs:
        resume(*args)
    Path("in/s2.tif.aux.xml").write_text(
        '<PAMDataset><PAMRasterBand band="1"><NoDataValue>7</NoDataValue></PAMRasterBand>'
        "</PAMDataset>"
    )
    assert resume(*runs[0]) == {"s1.tif": "skipped", "s2.tif": "done", "s10.tif": "skipped"}
    assert resume(*runs[1]) == {"s1.tif": "done"}


def test_resuming_notices_the_order_of_a_mosaic():
    put_sheet("a.tif", 1)
    put_sheet("b.tif", 2)
    for order, top in ((("a.tif", "b.tif"), 2), (("b.tif", "a.tif"), 1)):
        resume(*MOSAIC, *order, "-o", "out.tif")
        assert values("out.tif") == [top]


# ---- Globs ----


def test_each_folder_has_its_own_set_and_its_files_stay_inputs():
    folders = ["p[1]", "p*", "p1", "p\\?"]
    for index, folder in enumerate(folders):
        for well in (2, 10):
            put(f"in/{folder}/a{well}_w1.tif", 20 * index + well)
        put(f"in/{folder}/a2_w2.tif", 255)
        put(f"in/{folder}/.a3_w1.tif", 255)
    halotile("run", *show("{dir}/*_w1.tif"), "in", "-o", "out", "-q")
    for index, folder in enumerate(folders):
        assert names_in(f"out/{folder}") == ["a10_w1.tif", "a2_w1.tif", "a2_w2.tif"]
        assert values(f"out/{folder}/a2_w2.tif") == [20 * index + 2, 20 * index + 10]


@pytest.mark.parametrize(
    ("pattern", "join", "expected"),
    [
        ("z/{stem}_?.tif", "z", [1, 2]),
        ("z/*_2.tif", "z", [4, 2]),
        ("?/a1_[12].tif", "z", [3, 4]),
        ("z/a1*", "z", [3, 4]),
        ("z", "z", [3, 4, 1, 2]),
        ("z/{stem}_[2-9].tif", None, [2]),
        ("z/a[1]_1.tif", None, [1]),
    ],
)
def test_what_a_glob_matches(pattern, join, expected):
    for value, name in enumerate(["a[1]_1", "a[1]_2", "a1_1", "a1_2"], 1):
        put(f"z/{name}.tif", value)
    Path("z/a1_notes.txt").write_text("notes")
    halotile("run", *show(pattern, join), put("a[1].tif", 0), "-o", "out.tif")
    assert values("out.tif") == expected


def test_a_glob_starts_from_the_pipelines_folder():
    put_slices("[x]*")
    put_slices("x", [99])
    Path("[x]*/p.ini").write_text("[all]\nfile = s*.tif\njoin = z\n[output]\ninput = all\n")
    halotile("run", "[x]*/p.ini", "x/s99.tif", "-o", "out.tif")
    assert values("out.tif") == [1, 2, 10]


def test_a_glob_that_matches_none_or_too_many():
    put_slices()
    said = fails(1, "run", *show("{dir}/t*.tif"), "in/s1.tif", "-o", "a.tif")
    assert "step other: no image matches in/t*.tif" in said
    said = fails(2, "run", *show("{dir}/s*.tif", None), "in/s1.tif", "-o", "a.tif")
    assert re.search("matches 3 files.*add `join`", said)


def test_a_glob_never_takes_the_batchs_outputs_nor_lets_them_replace_its_files():
    put_slices()
    for status in ("done", "skipped"):
        assert set(resume(*show("*/s*.tif"), "in", "-o", "out").values()) == {status}
    put("in/s20.tif", 20)
    assert set(resume(*show("*/s*.tif"), "in", "-o", "out").values()) == {"done"}
    assert values("out/s1.tif") == [1, 2, 10, 20]
    said = fails(2, "run", *show("in/s*.tif"), "in/s1.tif", "-o", "in/s10.tif", "--overwrite")
    assert "in/s10.tif is an input" in said


def count_opens(*args):
    """How often the command opens each file and folder."""
    if not shutil.which("strace"):
        pytest.skip("no strace")
    command = ["strace", "-fqq", "-e", "openat", "-o", "calls", prefix() / "bin/halotile", *args]
    subprocess.run(command, check=True, capture_output=True)
    return re.findall(r'"(z[^"]*)"', Path("calls").read_text())


def test_a_set_is_listed_and_opened_once_for_a_whole_batch():
    put_slices("z")
    opens = []
    for count in (2, 12):
        put_slices(f"in{count}", range(count))
        opens.append(
            sorted(count_opens("run", *show("z/*.tif"), f"in{count}", "-o", f"out{count}"))
        )
    assert opens[0] == opens[1]


# ---- Endings ----


def test_an_ending_chooses_the_format_of_a_batch():
    put("in/a.tif", 1)
    put("in/b.ome.tif", 2)
    halotile("run", *COPY, "in", "-o", "out", "--ending", "png", "-q")
    assert names_in("out") == ["a.png", "b.png"]
    assert Path("out/b.png").read_bytes().startswith(b"\x89PNG")
    halotile("run", *COPY, "in/a.tif", "-o", "one", "--ending", ".ome.tif")
    with tifffile.TiffFile("one/a.ome.tif") as tiff:
        assert tiff.is_ome
    put("in/b.tif", 3)
    assert "would both write" in fails(2, "run", *COPY, "in", "-o", "two", "--ending", "png")


# ---- URLs ----


def test_urls_in_a_list_with_second_inputs_beside_them(tmp_path):
    for value, name in enumerate(["a/x 1", "a/x 1_dark", "b/y", "b/y_dark"]):
        put(f"site/{name}.tif", value)
    args = *show("{dir}/{stem}_dark.tif", None), "--files-from", "list", "-o", "out", "--resume"
    with Server(tmp_path / "site") as server:

        def states(token):
            urls = [server.url(f"{name}.tif?sig={token}") for name in ("a/x%201", "b/y")]
            Path("list").write_text("\n".join(urls))
            said = halotile("run", *args, "-v", *REPORT, env=server.env, says="2 files").stderr
            stored = b"".join(path.read_bytes() for path in Path("out").rglob("*.tif"))
            assert token not in said + Path("r.json").read_text() + stored.decode("latin-1")
            return [row["status"] for row in rows()]

        assert states("FIRST") == ["done", "done"]
        assert {request.query for request in server.requests} == {"sig=FIRST"}
        assert states("RENEWED") == ["skipped", "skipped"]
        put("site/b/y_dark.tif", 9, compression="zlib")
        assert states("RENEWED") == ["skipped", "done"]
    made = {name: values(f"out/{name}") for name in names_in("out")}
    assert made == {"a/x 1.tif": [1], "b/y.tif": [9]}


def test_urls_are_joined_and_split(tmp_path):
    put_slices()
    with Server(tmp_path / "in") as server:
        urls = [server.url(f"s{number}.tif?sig=1") for number in (10, 2, 1)]
        halotile("run", *SPLIT, *urls, "-o", "out", "-q", env=server.env)
    assert [values(f"out/s{number}.tif") for number in (1, 2, 10)] == [[1], [2], [10]]


# ---- Stores ----


def test_a_batch_writes_and_reads_stores():
    put_slices()
    for status in ("done", "skipped"):
        assert set(resume(*COPY, "in", "-o", "stores", "--ending", ".zarr").values()) == {status}
        assert set(resume(*COPY, "stores", "-o", "again").values()) == {status}
    assert sorted(os.listdir("again")) == ["s1.zarr", "s10.zarr", "s2.zarr"]
    halotile("run", *COPY, "again", "-o", "back", "--ending", ".tif", "-q")
    assert [values(f"back/s{number}.tif") for number in (1, 2, 10)] == [[1], [2], [10]]
    for _ in range(2):
        halotile("run", *JOIN, "stores", "-o", "stores/all.zarr/", "--overwrite")
    halotile("run", *COPY, "stores/all.zarr/", "-o", "all.tif")
    assert values("all.tif") == [1, 2, 10]


def test_a_store_is_neither_written_into_nor_replaced_with_an_input_in_it():
    halotile("run", *COPY, put("a.tif", 1), "-o", "a.zarr")
    put("a.zarr/mine.tif", 2)
    before = names_in(".")
    for args, words in [
        (("a.zarr", "-o", "a.zarr/b.tif"), "lies inside"),
        (("a.zarr/", "-o", "a.zarr"), "a.zarr is an input"),
        (("a.zarr/mine.tif", "-o", "a.zarr"), "holds the input a.zarr/mine.tif"),
        (("a.tif", "a.zarr/mine.tif", "-o", "b.zarr"), "b.zarr names a file"),
    ]:
        assert words in fails(2, "run", *COPY, *args, "--overwrite")
    assert names_in(".") == before


# ---- Many files ----


def run_with_few_descriptors(*args):
    """Returns the most memory that the command had resident, in MB."""

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    return peak_bytes("run", "-q", *args, preexec_fn=limit) / 2**20


@pytest.mark.exhaustive
def test_ten_thousand_files():
    count = 10000
    mean = "-e", "all file={dir}/*.tif join=t", "-e", "project input=all axis=t method=mean"
    put_slices("few")
    for steps, output in ((JOIN, "warm.tif"), (mean, "warm")):
        halotile("run", *steps, "few", "-o", output, "-q")
    for number in range(count):
        put(f"in/s{number}.tif", number % 201)
    expected = [number % 201 for number in range(count)]

    assert run_with_few_descriptors(*JOIN, "in", "-o", "all.tif") < 256
    assert values("all.tif") == expected
    with tifffile.TiffFile("all.tif") as tiff:
        assert len(tiff.pages[0].tags["TargetPrinter"].value) < 300

    assert run_with_few_descriptors(*SPLIT, "in", "-o", "out") < 256
    assert [values(f"out/s{number}.tif")[0] for number in range(0, count, 97)] == expected[::97]
    assert len(names_in("out")) == count

    assert run_with_few_descriptors(*mean, "in", "-o", "means") < 256
    assert len(names_in("means")) == count
    assert values("means/s77.tif") == pytest.approx([np.mean(expected)], abs=0.5)
