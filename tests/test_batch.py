"""Which files a batch takes, where they go, and what is said of them."""

import contextlib
import json
import os
import pty
import re
import resource
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote_to_bytes

import numpy as np
import pytest

from support import (
    ROOT,
    assert_same,
    fails,
    halotile,
    prefix,
    read_image,
    run,
    start,
    write_image,
)
from support.batches import BLUR, add_images, assert_blurred, names_in, statuses
from support.command import environment

# A copy opens no device, so the tests of names and lists are quick.
COPY = ("run", "-q", "-e", "output compression=none")
FLAT = "[flat]\nfile = {}\n[output]\ninput = flat\n[output own]\ninput = source\n"


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("blur.ini").write_text(BLUR)


def assert_copies(pairs):
    """`out` holds just these outputs, each with the pixels of its input."""
    assert names_in("out") == sorted(pairs)
    for output, source in pairs.items():
        assert_same(read_image(f"out/{output}"), read_image(source))


@pytest.mark.sanitize
def test_a_bad_file_is_reported_and_the_rest_go_on():
    good = ["a.tif", "deep/er/c.tif", "m.tif", "z.tif"]
    add_images("in", *good)
    add_images("in", "large.tif", shape=(301, 403))
    Path("in/0.tif").write_text("no image")
    Path("in/cut.tif").write_bytes(Path("in/a.tif").read_bytes()[:2000])
    Path("in/gone.tif").symlink_to("nowhere")
    done = run("run", "blur.ini", "in", "-o", "out", "--report", "logs/r.json")
    assert done.returncode == 1
    *errors, summary = done.stderr.splitlines()
    assert sorted(line.split(": ")[1] for line in errors) == [
        f"in/{name}.tif" for name in ("0", "cut", "gone")
    ]
    assert re.fullmatch(r"halotile: 8 files in [\d.]+ s: 5 done, 3 failed", summary)
    assert names_in("out") == sorted([*good, "large.tif"])
    for name in names_in("out"):
        assert_blurred(f"out/{name}", f"in/{name}")
    report = json.loads(Path("logs/r.json").read_text())
    assert [report[key] for key in ("done", "failed", "pending", "stopped")] == [5, 3, 0, None]
    first = report["files"][0]
    assert (first["input"], first["output"], first["status"]) == ("in/0.tif", "out/0.tif", "failed")
    assert "not a TIFF" in first["error"]


def test_what_a_folder_gives():
    kept = ["a.TIF", "b.tiff", "c.ome.tif", "d.Btf", "e.svs", "s p/é ü.tif", "-x.tif"]
    add_images("in", *kept, "f.lsm", ".hidden.tif", "._a.tif", ".git/x.tif", "a.tif.ovr", "x.png")
    Path("in/s p/loop").symlink_to("..")
    add_images("elsewhere", "g.tif")
    Path("in/linked").symlink_to("../elsewhere")
    halotile(*COPY, "in/", "-o", "out")
    pairs = {name: f"in/{name}" for name in [*kept, "linked/g.tif"]}
    assert_copies({**pairs, "f.tif": "in/f.lsm"})


@pytest.mark.parametrize(
    ("inputs", "outputs"),
    [
        ("p/a/x.tif p/a/y.tif", "x.tif y.tif"),
        ("p/a/x.tif p/ab/x.tif", "a/x.tif ab/x.tif"),
        ("p/a p/ab", "a/x.tif a/y.tif ab/x.tif"),
        ("p/a ./p/a/x.tif p/ab/../a/", "x.tif y.tif"),
    ],
)
def test_layout_starts_at_the_folder_that_holds_all_inputs(inputs, outputs):
    add_images("p", "a/x.tif", "a/y.tif", "ab/x.tif")
    halotile(*COPY, *inputs.split(), "-o", "out")
    assert_copies({name: f"p/{'' if '/' in name else 'a/'}{name}" for name in outputs.split()})


def test_one_file_goes_into_a_folder():
    add_images("in", "a.tif", "b.tif")
    halotile(*COPY, "in/a.tif", "-o", "out/")
    halotile(*COPY, "in/b.tif", "-o", "out")
    assert_copies({"a.tif": "in/a.tif", "b.tif": "in/b.tif"})


def test_an_output_folder_inside_the_input_is_left_out():
    add_images("in", "a.tif")
    for _ in range(2):
        halotile(*COPY, "in", "-o", Path("in/out").absolute(), "--overwrite")
    assert names_in("in") == ["a.tif", "out/a.tif"]


@pytest.mark.parametrize(
    ("globs", "outputs"),
    [
        (["*_b04*"], ["s/y_B04.tif", "x_B04.tif"]),
        (["s/*", "*.dat"], ["raw.dat.tif", "s/y_B04.tif"]),
    ],
)
def test_include(globs, outputs):
    add_images("in", "x_B04.tif", "x_B04.tif.aux.xml", "x_B08.tif", "s/y_B04.tif", "raw.dat")
    halotile(*COPY, "in", "-o", "out", *(f"--include={glob}" for glob in globs))
    assert names_in("out") == outputs


LIST = "in/a b.tif\r\n\r\nin/é.tif"


@pytest.mark.parametrize(
    "data",
    [
        LIST.encode("utf-8-sig"),
        LIST.encode("utf-16"),
        b"\xfe\xff" + LIST.encode("utf-16-be"),
        '"in/a b.tif"\n  in/é.tif \n \n'.encode(),
        "in/a b.tif\0in/é.tif\0".encode(),
        'sep=;\r\n# plate 1;\r\n"in/a b.tif";\r\n;\r\nin/é.tif,,\r\n'.encode(),
        ".\\in\\a b.tif\r\nin\\é.tif\r\n".encode(),
    ],
    ids=["bom", "utf-16", "utf-16-be", "quoted", "print0", "spreadsheet", "backslashes"],
)
def test_files_from(data):
    add_images("in", "a b.tif", "é.tif", "other.tif")
    Path("list.txt").write_bytes(data)
    halotile(*COPY, "--files-from", "list.txt", "-o", "out")
    assert_copies({"a b.tif": "in/a b.tif", "é.tif": "in/é.tif"})


@pytest.mark.parametrize(
    ("data", "cause"),
    [("\nFile name\nin/é.tif\n".encode(), "a heading"), ("in/é.tif".encode("cp1252"), "as UTF-8")],
)
def test_a_line_that_is_no_path_is_refused(data, cause):
    add_images("in", "é.tif")
    Path("list.csv").write_bytes(data)
    assert cause in fails(2, *COPY, "--files-from", "list.csv", "-o", "out")
    assert not Path("out").exists()


def test_what_may_be_a_folder_is_not_left_out_in_silence():
    add_images("in", "a.tif")
    Path("in/unmounted").symlink_to("../nowhere")
    halotile("run", *COPY[2:], "in", "-o", "out", says="in/unmounted is a link that leads nowhere")
    Path("in/blocked").symlink_to("a.tif/folder")
    assert "in/blocked: cannot look at it" in fails(1, *COPY, "in", "-o", "out", "--resume")


def test_dots_after_a_link_lead_where_the_system_says(monkeypatch):
    add_images(".", "x.tif", "far/x.tif", "far/work/a.tif", "out/old.tif")
    Path("link").symlink_to("far/work")
    assert "would both write" in fails(2, *COPY, "x.tif", "link/../x.tif", "-o", "new")
    env = {"PWD": Path("link").absolute()}
    monkeypatch.chdir("link")
    halotile(*COPY, ".", "-o", "../out", env=env)
    assert names_in("../out") == ["a.tif"]


def test_outputs_that_meet_through_a_link_collide():
    add_images("in", "a/x.tif", "b/x.tif")
    Path("out/a").mkdir(parents=True)
    Path("out/b").symlink_to("a")
    assert "would both write" in fails(2, *COPY, "in", "-o", "out", "--resume")


def test_a_list_of_one_from_standard_input_gives_a_folder():
    add_images("in", "a.tif")
    halotile(*COPY, "--files-from", "-", "-o", "out", input="in/a.tif\n")
    assert_copies({"a.tif": "in/a.tif"})


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("in -o in", "in is an input"),
        ("in/a.tif in/b.tif -o in/ --overwrite", "a.tif is an input"),
        ("in -o linked --overwrite", "linked/b.tif is an input"),
        ("in -o linked --overwrite --shard 0/2", "linked/b.tif is an input"),
        ("in twin/a.tif twin/a.lsm -o out", "twin/a.lsm and twin/a.tif would both write"),
        ("-e output_x twin/a.tif twin/a.x.tif -o out", "would both write out/a.x.tif"),
        ("in -o out.tif", "the output is a folder"),
        ("--files-from list.txt -o out.tif", "the output is a folder"),
        ("in -o blur.ini", "the output is a folder"),
        ("empty -o out", "empty holds no TIFF"),
        ("in -o out --include *.btf", "matches --include"),
        ("in -o out --shard 2/2", "from 0 to N - 1"),
        ("in -o out --shard 1", "I/N"),
        ("in -o out --report in/a.tif", "ends in .json"),
        ("-o out --files-from missing.txt", "No such file"),
        ("-o out --files-from /dev/null", "names no file"),
        ("-o out --files-from in/a.tif", "it is a TIFF"),
    ],
)
def test_refused_before_any_work(args, cause):
    add_images(".", "in/a.tif", "in/b.tif", "twin/a.tif", "twin/a.lsm", "twin/a.x.tif")
    Path("empty").mkdir()
    Path("list.txt").write_text("in/a.tif")
    Path("linked").mkdir()
    Path("linked/b.tif").hardlink_to("in/a.tif")
    before = {name: Path(name).read_bytes() for name in names_in(".")}
    assert cause in fails(2, *COPY, *(word.replace("_", " ") for word in args.split()))
    assert {name: Path(name).read_bytes() for name in names_in(".")} == before
    assert not Path("out").exists()


def test_a_flat_field_among_the_inputs_is_no_input():
    add_images("in", "a.tif", "b.tif", "flat.tif")
    Path("p.ini").write_text(FLAT.format("in/flat.tif"))
    halotile("run", "-q", "p.ini", "in", "-o", "out")
    pairs = {f"{name}.own.tif": f"in/{name}.tif" for name in "ab"}
    assert_copies({**pairs, "a.tif": "in/flat.tif", "b.tif": "in/flat.tif"})
    Path("p.ini").write_text(FLAT.format("out/b.tif"))
    assert "out/b.tif is an input" in fails(2, "run", "p.ini", "in", "-o", "out", "--overwrite")


@pytest.mark.parametrize("named", [False, True])
def test_companions_by_pattern(named):
    add_images("in", "x_B04.tif", "x_B08.tif", "x_B03.tif", "y_B04.tif")
    Path("p.ini").write_text(FLAT.format("{dir}/{stem/B04/B08}.tif"))
    inputs = Path("in").iterdir() if named else ["in"]
    done = run("run", "p.ini", *inputs, "-o", "out", "--report", "r.json")
    assert statuses("r.json") == {"x_B03.tif": "failed", "x_B04.tif": "done", "y_B04.tif": "failed"}
    assert "pair it with itself" in done.stderr and "y_B08.tif: cannot open" in done.stderr
    assert_copies({"x_B04.tif": "in/x_B08.tif", "x_B04.own.tif": "in/x_B04.tif"})


def test_shards_part_the_files_whatever_their_order():
    names = [f"{folder}/{number}.tif" for folder in "ab" for number in range(4)]
    add_images("in", *names)
    sizes = []
    for shard in range(3):
        order = np.random.default_rng(shard).permutation(names)
        inputs = [f"in/{name}" for name in order] if shard else ["in"]
        halotile(*COPY, *inputs, "-o", "out", "--shard", f"{shard}/3")
        sizes.append(len(names_in("out")))
    halotile(*COPY, "in", "-o", "out", "--shard", "8/9")
    assert sizes == [3, 6, 8]
    assert_copies({name: f"in/{name}" for name in names})


@pytest.mark.parametrize("script", ["slurm-array.sh", "parallel.sh"])
def test_example(script):
    """Slurm's part is to run the script once for each index, with these variables."""
    if script == "parallel.sh" and not shutil.which("parallel"):
        pytest.skip("no GNU parallel")
    path = ROOT / "docs" / "examples" / script
    add_images("in", "a.tif", "b/c.tif", "d e.tif")
    env = {"PATH": f"{prefix() / 'bin'}:{os.environ['PATH']}", "HOME": Path.cwd()}
    tasks = [{"SLURM_ARRAY_TASK_ID": index, "SLURM_ARRAY_TASK_COUNT": 2} for index in range(2)]
    for task in tasks if "slurm" in script else [{}]:
        command = ["sh", path, "blur.ini", "in", "out", "2"]
        subprocess.run(command, env=environment({**env, **task}), check=True)
    assert {**statuses("out/report-0.json"), **statuses("out/report-1.json")} == dict.fromkeys(
        ["a.tif", "c.tif", "d e.tif"], "done"
    )
    for name in names_in("in"):
        assert_blurred(f"out/{name}", f"in/{name}")


def test_a_name_that_is_not_utf8_can_be_had_from_the_report():
    name = os.fsdecode(b'caf\xe9 "%\n.tif')
    add_images("in", name)
    halotile(*COPY, "in", "-o", "out", "--report", "r.json")
    (file,) = json.loads(Path("r.json").read_bytes())["files"]
    assert file["input"] == 'in/caf\ufffd "%\n.tif'
    assert unquote_to_bytes(file["output_escaped"]) == os.fsencode(f"out/{name}")
    assert names_in("out") == [name]


def test_a_report_that_cannot_be_written_is_found_before_the_work():
    add_images("in", "a.tif", "b.tif")
    assert "the report" in fails(1, *COPY, "in", "-o", "out", "--report", "blur.ini/r.json")
    assert not Path("out").exists()


def test_a_pipeline_that_suits_no_file_is_wrong():
    add_images("in", "a.tif", "b.tif")
    done = run("run", "-q", "-e", "bands select=2", "in", "-o", "out")
    assert done.returncode == 2
    assert [line.split(": ")[1] for line in done.stderr.splitlines()] == ["in/a.tif", "in/b.tif"]


def test_warnings_name_their_file():
    add_images("in", "a.tif", "b.tif", "c.tif")
    args = ["run", "-e", "output type=uint8", "in", "-o", "out", "--report", "r.json"]
    said = halotile(*args, says="3 done").stderr
    assert sorted(re.findall(r"warning: out/(\w).tif: .* saturate", said)) == ["a", "b", "c"]
    files = json.loads(Path("r.json").read_text())["files"]
    assert [len(file["warnings"]) for file in files] == [1, 1, 1]


def test_one_bar_counts_the_files():
    add_images("in", "a.tif", "b.tif", "c.tif")
    ours, theirs = pty.openpty()
    assert start("run", *COPY[2:], "in", "-o", "out", stderr=theirs).wait() == 0
    os.close(theirs)
    shown = ""
    with contextlib.suppress(OSError):  # A terminal gives its text in pieces, and then this error.
        while piece := os.read(ours, 1 << 16):
            shown += piece.decode()
    os.close(ours)
    shares = [int(share) for share in re.findall(r"(\d+)%  \d/3 files", shown)]
    assert shares == sorted(shares) and shares[-1] == 100
    assert shown.count("\n") == 1 and "\r\033[Khalotile: 3 files" in shown


def test_many_files_need_few_descriptors():
    add_images("in", "0.tif")
    for number in range(1, 200):
        shutil.copy("in/0.tif" if number % 2 else "blur.ini", f"in/{number}.tif")

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (96, 96))

    for outcome in ("101 done", "101 skipped"):
        args = ["run", "blur.ini", "in", "-o", "out", "--threads", 2, "--resume"]
        assert f"{outcome}, 99 failed" in run(*args, preexec_fn=limit).stderr


@pytest.mark.sanitize
def test_unlike_files_side_by_side(storage):
    """They take over each other's memory, which is often larger than they need."""
    shapes = np.random.default_rng(5).integers(1, 300, (12, 2))
    for number, shape in enumerate(shapes):
        add_images("in", f"{number}.tif", shape=shape)
    halotile("run", "-q", "blur.ini", "in", "-o", "out", "--threads", 3, "--storage", storage)
    for name in names_in("in"):
        assert_blurred(f"out/{name}", f"in/{name}")


def test_files_share_the_ceiling_and_one_that_needs_more_runs_alone():
    add_images("in", "a.tif", "b.tif", "d.tif", "e.tif")
    spectra = np.zeros((2, 4000, 1500), "uint16")
    spectra[1, 7] = np.arange(1500)
    write_image("in/c.tif", spectra, compression="zlib")
    args = ["run", "-v", *COPY[2:], "in", "-o", "out", "--threads", 2, "--memory", "66M"]
    said = halotile(*args, says="5 done").stderr
    used = dict(re.findall(r"in/(\w).tif: output: .* in (\d+) bytes", said))
    assert int(used["b"]) <= 25 << 20 < int(used["c"]) <= 66 << 20
    gdal = pytest.importorskip("osgeo.gdal")  # tifffile takes ten seconds over so many tiles
    assert_same(np.moveaxis(gdal.Open("out/c.tif").ReadAsArray(), 0, -1), spectra)
