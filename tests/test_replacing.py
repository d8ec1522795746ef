"""What a run may replace, what the new file keeps of the old, and when it reaches the disk."""

import errno
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile

from abi.names import FIRST
from support import (
    assert_same,
    fails,
    halotile,
    halotile_json,
    random_image,
    read_image,
    run,
    write_image,
)
from support.batches import add_images, names_in, statuses
from support.faults import fault
from support.outputs import gdal_open

COPY = ("run", "-q", "-e", "output")
UNFLUSHED = "user.halotile.unflushed"


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    add_images(".", "monday/x.tif", "tuesday/x.tif", "tuesday/y.tif")


@pytest.fixture
def attributes():
    try:
        os.setxattr("monday", "user.probe", b"")
    except OSError:
        pytest.skip("this file system has no extended attributes")


def resume(folder, *args):
    run(*COPY, folder, "-o", "out", "--resume", "--report", "r.json", *args)
    return statuses("r.json")


def need_times_of_birth():
    if subprocess.check_output(["stat", "-c", "%W", "monday"]).strip() == b"0":
        pytest.skip("this file system has no times of birth")


def everything():
    return {name: Path(name).read_bytes() for name in names_in(".")}


# ---- Whose output it is ----


@pytest.mark.sanitize
def test_resume_spares_the_output_of_another_input():
    """The two files even have the same size and time."""
    shutil.copystat("monday/x.tif", "tuesday/x.tif")
    assert os.path.getsize("monday/x.tif") == os.path.getsize("tuesday/x.tif")
    resume("monday")
    for args in [], ["--set", "output.compression=lzw"]:
        assert resume("tuesday", *args) == {"x.tif": "failed", "y.tif": "done"}
        assert "another input" in Path("r.json").read_text()
        assert_same(read_image("out/x.tif"), read_image("monday/x.tif"))
    assert resume("tuesday", "--overwrite")["x.tif"] == "done"
    assert_same(read_image("out/x.tif"), read_image("tuesday/x.tif"))


def test_a_link_that_leads_elsewhere_is_another_input():
    os.symlink("monday", "today")
    resume("today")
    os.unlink("today")
    os.symlink("tuesday", "today")
    assert resume("today")["x.tif"] == "failed"


def test_a_new_folder_at_an_old_path_holds_other_inputs():
    need_times_of_birth()
    resume("monday")
    os.rename("monday", "done")
    os.rename("tuesday", "monday")
    assert resume("monday")["x.tif"] == "failed"
    assert_same(read_image("out/x.tif"), read_image("done/x.tif"))


def test_a_moved_folder_resumes():
    resume("monday")
    shutil.copytree("monday", "archive/first")
    assert resume("archive/first") == {"x.tif": "skipped"}
    assert resume("archive/first", "--set", "output.compression=lzw") == {"x.tif": "done"}


def test_an_input_that_is_edited_in_a_renamed_folder_is_made_again():
    need_times_of_birth()
    resume("monday")
    os.rename("monday", "first")
    shutil.copy("tuesday/y.tif", "first/x.tif")
    assert resume("first") == {"x.tif": "done"}
    assert_same(read_image("out/x.tif"), read_image("tuesday/y.tif"))


def test_a_png_resumes_too():
    args = "run", "-e", "output", "-e", "output more", "-o", "o.png", "--resume"
    halotile(*args, "monday/x.tif")
    halotile(*args, "monday/x.tif", says="1 skipped")
    assert "another input" in fails(1, *args, "tuesday/x.tif")
    whole = Path("o.more.png").read_bytes()
    Path("o.more.png").write_bytes(whole[:-100])
    halotile(*args, "monday/x.tif")
    assert Path("o.more.png").read_bytes() == whole


def test_an_output_of_the_first_release_may_be_anyones():
    os.mkdir("out")
    shutil.copy(FIRST / "stored.tif", "out/x.tif")
    assert "--overwrite" in fails(1, *COPY, "monday", "-o", "out", "--resume")
    assert Path("out/x.tif").read_bytes() == (FIRST / "stored.tif").read_bytes()
    assert resume("monday", "--overwrite") == {"x.tif": "done"}


# ---- What is never replaced ----


@pytest.mark.parametrize(
    "command",
    [
        "run p.tif monday/x.tif -o p.tif",
        "run p.tif monday/x.tif -o link.tif",
        "run named.ini monday/x.tif -o o.tif",
        "run -e f.cl monday/x.tif -o f.tif",
        "run -e f --plugin-dir . monday/x.tif -o f.tif",
        "run psf.ini monday/x.tif -o tuesday/y.tif",
        "run -e output old.tif.ovr -o old.tif",
        "run -e output --files-from lists/x.tif -o lists",
        "preview p.png monday/x.tif -o p.png",
        "preview -e f.cl monday/x.tif -o f.png",
    ],
)
def test_nothing_that_is_read_is_replaced(command):
    for name in "p.tif", "p.png":
        Path(name).write_text("[output]\n")
    Path("named.ini").write_text("[output]\n[output more]\n")
    Path("psf.ini").write_text("[deconvolve]\npsf = tuesday/y.tif\n")
    Path("f.cl").write_text("//! [filter]\nreturn in(0, 0);\n")
    links = {"link.tif": "p.tif", "o.more.tif": "named.ini", "f.tif": "f.cl", "f.png": "f.cl"}
    for link, target in links.items():
        os.symlink(target, link)
    add_images(".", "old.tif", "old.tif.ovr")
    os.mkdir("lists")
    Path("lists/x.tif").write_text("monday/x.tif\n")
    before = everything()
    assert "never overwritten" in fails(2, *command.split(), "--overwrite")
    assert everything() == before


def test_two_outputs_that_lead_to_one_file_are_refused():
    os.mkdir("out")
    os.symlink("x.tif", "out/y.tif")
    assert "would both write" in fails(2, *COPY, "tuesday", "-o", "out", "--overwrite")


# ---- What a replacement keeps ----


def test_gdal_sees_nothing_of_the_old_image():
    halotile(*COPY, "monday/x.tif", "-o", "o.tif")
    old = gdal_open("o.tif")
    old.CreateMaskBand(2)
    old.BuildOverviews("NEAREST", [2])
    old.GetRasterBand(1).ComputeStatistics(False)
    del old
    assert len(gdal_open("o.tif").GetFileList()) >= 4
    Path("o.tif.txt").write_text("notes")
    halotile(*COPY, "tuesday/x.tif", "-o", "o.tif", "--overwrite")
    assert [Path(name).name for name in gdal_open("o.tif").GetFileList()] == ["o.tif"]
    assert sorted(map(str, Path().glob("o.*"))) == ["o.tif", "o.tif.txt"]


@pytest.mark.sanitize
@pytest.mark.parametrize("mode", [0o600, 0o666, 0o444])
def test_a_replacement_is_left_as_cp_leaves_one(attributes, mode):
    if mode == 0o444 and os.geteuid():
        pytest.skip("only root's cp writes to such a file")
    for name in "ours", "theirs":
        add_images("store", f"{name}.tif")
        os.setxattr(f"store/{name}.tif", "user.plate", b"B7")
        os.chmod(f"store/{name}.tif", mode)
        if os.geteuid() == 0:
            os.chown(f"store/{name}.tif", 123, 456)
        os.symlink(f"store/{name}.tif", f"{name}.tif")
    Path("store/ours.tif.aux.xml").touch()
    halotile(*COPY, "monday/x.tif", "-o", "ours.tif", "--overwrite")
    subprocess.run(["cp", "monday/x.tif", "theirs.tif"], check=True)

    def facts(path):
        status = os.stat(path)
        names = {name: os.getxattr(path, name) for name in os.listxattr(path)}
        return os.path.islink(path), status.st_mode, status.st_uid, status.st_gid, names

    assert facts("ours.tif") == facts("theirs.tif")
    assert names_in("store") == ["ours.tif", "theirs.tif"]
    assert_same(read_image("store/ours.tif"), read_image("monday/x.tif"))


# ---- Power cuts ----


def calls(shims, *args, **settings):
    """The calls that flush or name files below out/, in their order."""
    env = fault(shims / "files.so", "none", path=Path("out").absolute(), tally="tally", **settings)
    Path("tally").write_text("")
    halotile(*COPY, "monday", "-o", Path("out").absolute(), *args, env=env)
    return [
        call for call in Path("tally").read_text().split() if call in ("fsync", "linkat", "rename")
    ]


def test_only_a_fresh_output_of_a_plain_run_is_not_flushed(attributes, shims):
    assert calls(shims) == ["linkat"]
    assert calls(shims, "--resume") == ["fsync"]
    assert calls(shims, "--resume") == []
    assert calls(shims, "--overwrite") == ["fsync", "linkat", "linkat", "rename"]
    shutil.rmtree("out")
    assert calls(shims, "--resume")[:2] == ["fsync", "linkat"]
    shutil.rmtree("out")
    assert calls(shims, no_xattr=1) == ["fsync", "linkat"]


def test_a_flush_that_fails_on_the_way_fails_the_output(shims):
    """The system tells of a lost write only once, so the last flush would say that all is well."""
    if "tmpfs" in subprocess.check_output(["stat", "-fc%T", "."], text=True):
        pytest.skip("a file in memory is not flushed on the way")
    Path("out").mkdir()
    image = random_image((3000, 4000), "float32")
    job = *COPY, write_image("large.tif", image), "-o", Path("out/x.tif").absolute(), "--sync"
    job += "--set", "output.compression=none"
    env = fault(shims / "files.so", "fdatasync", 1, path=Path("out").absolute(), status=errno.EIO)
    assert "Input/output error" in fails(1, *job, env=env)
    assert not Path("out/x.tif").exists()
    halotile(*job)
    assert_same(read_image("out/x.tif"), image)


def test_resume_does_not_trust_what_a_restart_may_have_lost(attributes):
    halotile(*COPY, "tuesday", "-o", "out")
    this_boot = os.getxattr("out/x.tif", UNFLUSHED)
    os.setxattr("out/x.tif", UNFLUSHED, this_boot[::-1])
    with tifffile.TiffFile("out/x.tif") as tiff, open("out/x.tif", "r+b") as file:
        file.seek(tiff.pages[0].dataoffsets[0])
        file.write(bytes(tiff.pages[0].databytecounts[0]))
    assert resume("tuesday") == {"x.tif": "done", "y.tif": "skipped"}
    assert_same(read_image("out/x.tif"), read_image("tuesday/x.tif"))
    assert resume("tuesday") == {"x.tif": "skipped", "y.tif": "skipped"}


# ---- What an output tells ----


def test_the_stored_pipeline_names_no_absolute_folder():
    secret = Path("client-x").absolute()
    add_images(secret, "x_b.tif", "flat.tif")
    write_image(secret / "psf.tif", np.ones((1, 1), "float32"))
    (secret / "f.cl").write_text("//! [filter]\nreturn in(0, 0);\n")
    Path("monday/p.ini").write_text(
        f"[pair]\nfile = {secret}/{{stem/x/x_b}}.tif\n[home]\nfile = ~/flat.tif\n"
        f"[typed]\nfile = x.tif\n[near]\nfile = ../tuesday/y.tif\n[unused]\nfile = {secret}/u.tif\n"
        f"[own]\nfilter = {secret}/f.cl\n[deconvolve]\npsf = {secret}/psf.tif\niterations = 1\n"
        + "".join(
            f"[output {name}]\ninput = {name}\n" for name in ("pair", "home", "typed", "near")
        )
        + "[output]\ninput = deconvolve\n"
    )
    args = "monday/p.ini", "monday/x.tif", "-o", "o.tif", "--set", "typed.file=tuesday/x.tif"
    halotile("run", "-q", *args, env={"HOME": secret})
    lines = halotile_json("info", "o.tif")["provenance"].splitlines()
    paths = [line.split(" = ")[1] for line in lines if line.startswith(("file", "filter", "psf"))]
    names = "{stem/x/x_b}.tif flat.tif x.tif ../tuesday/y.tif u.tif f.cl psf.tif"
    assert paths == names.split()
    for folder in secret.name, secret.parent.name:
        assert folder.encode() not in Path("o.tif").read_bytes()
