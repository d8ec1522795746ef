"""halotile-mpi, with all ranks on this machine, against one process or NumPy."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import tifffile
from osgeo_utils.samples.validate_cloud_optimized_geotiff import validate

from support import (
    ROOT,
    assert_same,
    build_plugin,
    halotile,
    prefix,
    random_image,
    read_image,
    write_image,
)
from support.command import MPIRUN, environment
from support.faults import fault
from support.outputs import gdal_write

COPY = "-e", "output compression=deflate tile=16"


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    if not (prefix() / "bin" / "halotile-mpi").exists() or not shutil.which("mpirun"):
        pytest.skip("built without MPI")
    monkeypatch.chdir(tmp_path)


def ranks(count, *args):
    return ["-n", str(count), str(prefix() / "bin" / "halotile-mpi"), "run", *map(str, args)]


def launch(words, status=0, env=None, **options):
    """Returns the lines of standard error."""
    options = {"capture_output": True, "text": True, "timeout": 120, "input": "", **options}
    done = subprocess.run([*MPIRUN, *words], env=environment(env), check=False, **options)
    assert done.returncode == status, done.stderr
    return done.stderr.splitlines()


def contents(path):
    """Each directory's tags, but for the places of blocks, and its blocks as they are stored."""
    data, found = path.read_bytes(), []
    with tifffile.TiffFile(path) as tiff:
        for page in tiff.pages:
            for level in [page, *(page.pages or [])]:
                blocks = zip(level.dataoffsets, level.databytecounts, strict=True)
                found.append([data[start : start + size] for start, size in blocks])
                found.append(
                    {t.name: repr(t.value) for t in level.tags if not t.name.endswith("Offsets")}
                )
    return found


def compare(pipeline, source, *args, count=3, says=None):
    """The ranks must write and say what one process does. Returns their folder."""
    Path("job.ini").write_text(pipeline)
    words = "job.ini", source, "-o", "out/o.tif", *args
    Path("out").mkdir()
    said = halotile("run", *words, says=says).stderr.splitlines()
    alone = Path("out").rename("alone")
    Path("out").mkdir()
    assert launch(ranks(count, *words)) == said
    assert sorted(os.listdir("out")) == sorted(os.listdir(alone))
    for path in alone.iterdir():
        assert contents(Path("out", path.name)) == contents(path), path.name
    return Path("out")


def outputs(**keys):
    """An [output NAME] for each keyword, whose keys are separated by spaces."""
    return "".join(
        f"[output {name}]\n" + text.replace(" ", "\n") + "\n" for name, text in keys.items()
    )


def gradient(shape, dtype, top):
    """Noise that brightens downwards, so that no rank's statistics are the whole image's."""
    rows = np.linspace(0.2, 1, shape[0])[:, None]
    return (random_image(shape, "float64") * rows * top).astype(dtype)


def test_stretch_and_compressed_output():
    source = write_image("in.tif", gradient((811, 523), "uint16", 60000), compression="zlib")
    folder = compare("[gaussian]\nsigma=2\n[stretch]\n[output]\ncompression=deflate\n", source)
    result = read_image(folder / "o.tif")
    assert (result.min(), result.max()) == (0, 255)


@pytest.mark.exhaustive
def test_statistics_of_floats_and_of_cells_and_saturation(tmp_path):
    image = gradient((301, 203), "float32", 900) - 50
    image[::7, ::5] = np.nan
    plugins = build_plugin(ROOT / "docs" / "examples" / "zscore.c", tmp_path)
    pipeline = "[zscore]\n[stretch]\n[clahe]\n[output]\n" + outputs(
        score="input=zscore", small="input=source type=uint8"
    )
    compare(
        pipeline, write_image("in.tif", image), "--plugin-dir", plugins, says="samples saturate"
    )


@pytest.mark.parametrize("count", [3, 6])
def test_every_layout(count):
    image = random_image((333, 217), bands=3)
    mask = np.full(image.shape[:2], 255, "uint8")
    mask[300:, 50:90] = 0
    pipeline = "[output]\ncompression=none\n" + outputs(
        rows="tile=strips compression=none",
        strips="tile=strips compression=lzw",
        cog="pyramid=cog tile=16 compression=zstd",
        plain_cog="pyramid=cog tile=48 compression=none",
        levels="pyramid=subifd tile=32 compression=none",
        jpeg="pyramid=subifd tile=64 compression=jpeg bigtiff=yes",
    )
    folder = compare(pipeline, gdal_write(Path("in.tif"), image, mask=mask), count=count)
    assert validate(str(folder / "o.cog.tif"), full_check=True)[1] == []
    assert_same(read_image(folder / "o.rows.tif")[:300], image[:300])


@pytest.mark.exhaustive
def test_a_mask_that_one_rank_needs_and_a_depth_that_one_rank_passes():
    image = random_image((200, 53), "uint16") >> 6
    image[image == 7] = 8
    image[-9, 9], image[-5, 5] = 4095, 7
    source = gdal_write(Path("in.tif"), image, "NBITS=12")
    pipeline = "[source]\nnodata=7\n[unsharp]\nsigma=1\n[output]\ntile=16\n" + outputs(
        kept="input=source tile=16", masked="input=source tile=16 type=int16"
    )
    folder = compare(pipeline, source)
    for name, bits in {"o.tif": [16], "o.kept.tif": [12], "o.masked.tif": [16, 1]}.items():
        with tifffile.TiffFile(folder / name) as tiff:
            assert [page.bitspersample for page in tiff.pages] == bits


@pytest.mark.parametrize("kind", ["imagej", "ome"])
@pytest.mark.exhaustive
def test_stacks_and_folds(kind):
    stack = random_image((2, 7, 2, 45, 37), "uint16")
    tifffile.imwrite("in.tif", stack, **{kind: True}, metadata={"axes": "TZCYX"})
    pipeline = "[project]\n[output]\n" + outputs(copy="input=source compression=deflate")
    folder = compare(pipeline, "in.tif")
    assert_same(read_image(folder / "o.tif"), stack.max(1))
    assert_same(read_image(folder / "o.copy.tif"), stack)


def test_small_pages_and_a_large_one():
    with tifffile.TiffWriter("in.tif") as file:
        for seed, side in enumerate([40, 41, 1500, 40, 43, 40, 40, 47]):
            file.write(random_image((side, side + 1), seed=seed), metadata=None)
    compare("[output]\ncompression=packbits\npyramid=subifd\n", "in.tif")


@pytest.mark.exhaustive
def test_ranks_with_other_tiles_and_memory_spill_together():
    image = random_image((600, 20000))
    write_image("in.tif", image, compression="zlib", rowsperstrip=600)
    words = "-e", "flip", "-e", "output tile=256", "in.tif", "-o", "out.tif", "-v"
    said = launch([*ranks(1, *words, "--tile", "100x70"), ":", *ranks(2, *words, "--memory", "9M")])
    assert sum("spill of source" in line for line in said) == 3
    assert_same(read_image("out.tif"), image[:, ::-1])
    assert sorted(os.listdir()) == ["in.tif", "out.tif"]


def test_ranks_on_a_host_take_different_devices():
    words = "-e", "flip", write_image("in.tif", random_image()), "-o", "out.tif", "-v"
    env = {"POCL_DEVICES": "pthread pthread", "HALOTILE_DEVICE": "portable"}
    taken = dict(
        re.findall(r"rank (\d): device (\d+)", "\n".join(launch(ranks(2, *words), env=env)))
    )
    assert taken.keys() == {"0", "1"}
    assert taken["0"] != taken["1"]


@pytest.mark.exhaustive
def test_a_wrong_command_is_told_once():
    (said,) = launch(ranks(3, "--no-such-option"), status=2)
    assert "--no-such-option" in said
    (said,) = launch(ranks(3, "-e", "gausian", "in.tif", "-o", "out.tif"), status=2)
    assert "gaussian" in said


@pytest.mark.exhaustive
def test_one_rank_fails_and_the_old_output_stays():
    write_image("in.tif", random_image((300, 64)), compression="zlib", tile=(16, 16))
    with tifffile.TiffFile("in.tif") as tiff, open("in.tif", "r+b") as file:
        file.seek(tiff.pages[0].dataoffsets[-1])
        file.write(bytes(20))
    Path("out.tif").write_text("old")
    (said,) = launch(ranks(3, *COPY, "in.tif", "-o", "out.tif", "--overwrite"), status=1)
    assert re.match(r"halotile: rank 2 on \S+: .*in\.tif", said)
    assert sorted(os.listdir()) == ["in.tif", "out.tif"]
    assert Path("out.tif").read_text() == "old"


@pytest.mark.exhaustive
def test_a_file_system_that_loses_one_hosts_writes_is_refused(shims):
    lossy = fault(
        shims / "files.so", "pwrite", 1, again=1, silent=1, path=Path.cwd(), log=os.devnull
    )
    exports = [word for name, value in lossy.items() for word in ("-x", f"{name}={value}")]
    write_image("in.tif", random_image((300, 64)))
    words = "-e", "output compression=none tile=16", "in.tif", "-o", "out.tif"
    (said,) = launch([*ranks(2, *words), ":", *exports, *ranks(1, *words)], status=1)
    assert "loses what hosts write" in said
    assert os.listdir() == ["in.tif"]


@pytest.mark.exhaustive
def test_ranks_that_see_different_files_say_so():
    write_image("a.tif", random_image((64, 64)))
    write_image("b.tif", random_image((64, 99)))
    first, second = (ranks(1, *COPY, name, "-o", "out.tif") for name in ("a.tif", "b.tif"))
    (said,) = launch([*first, ":", *second], status=1)
    assert "the ranks disagree" in said
    assert sorted(os.listdir()) == ["a.tif", "b.tif"]


def has_draft(pid):
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):  # closed since it was listed
            if ".halotile-" in os.readlink(descriptor):
                return True
    return False


@pytest.mark.parametrize(("victim", "number"), [(1, signal.SIGTERM), (0, signal.SIGKILL)])
@pytest.mark.exhaustive
def test_a_signal_to_one_rank_leaves_nothing(victim, number):
    tifffile.imwrite("in.tif", shape=(60000, 60000), dtype="uint8", rowsperstrip=64)
    words = ranks(2, "-e", "output compression=lzma", "in.tif", "-o", "out.tif", "--threads", 1)
    with subprocess.Popen([*MPIRUN, *words], stdin=subprocess.DEVNULL) as job:
        children = Path(f"/proc/{job.pid}/task/{job.pid}/children")
        while len(pids := children.read_text().split()) < 2 or not all(map(has_draft, pids)):
            assert job.poll() is None
            time.sleep(0.05)
        os.kill(int(pids[victim]), number)
        assert job.wait(60) == 128 + number
    assert os.listdir() == ["in.tif"]


def test_one_file_resumes():
    words = *COPY, write_image("in.tif", random_image()), "-o", "out.tif", "--resume"
    halotile("run", *words)
    before = os.stat("out.tif")
    launch(ranks(2, *words, "-q"))
    assert os.stat("out.tif").st_ino == before.st_ino


@pytest.mark.exhaustive
def test_a_rank_that_skips_a_file_leaves_no_other_waiting():
    words = *COPY, write_image("in.tif", random_image()), "-o", "out.tif"
    halotile("run", *words)
    (said,) = launch([*ranks(1, *words, "--overwrite"), ":", *ranks(1, *words, "--resume")], 1)
    assert "the ranks disagree" in said


@pytest.mark.exhaustive
def test_batch_with_a_bad_file():
    Path("in").mkdir()
    images = {f"{i:02}.tif": random_image((40 + i, 50), seed=i) for i in range(30)}
    for name, image in images.items():
        write_image(Path("in", name), image)
    Path("in/bad.tif").write_text("not a TIFF")
    listing = "".join(f"{path}\n" for path in sorted(Path("in").iterdir()))
    words = ranks(3, *COPY, "--files-from", "-", "-o", "out", "--report", "r.json", "--resume")

    said = launch(words, status=1, input=listing)
    assert len(said) == 2, said
    assert "bad.tif" in said[0]
    assert sorted(os.listdir("out")) == sorted(images)
    for name, image in images.items():
        assert_same(read_image(Path("out", name)), image)
    report = json.loads(Path("r.json").read_text())
    assert [row["input"] for row in report["files"]] == listing.split()
    assert [row["status"] for row in report["files"]] == ["done"] * 30 + ["failed"]

    Path("out/07.tif").unlink()
    write_image("in/bad.tif", images["00.tif"])
    assert len(launch(words, input=listing)) == 1
    report = json.loads(Path("r.json").read_text())
    assert (report["done"], report["skipped"], report["failed"]) == (2, 29, 0)


@pytest.mark.exhaustive
def test_few_files_are_each_split_and_a_bad_one_stops_no_other():
    Path("a.tif").write_text("not a TIFF")
    image = random_image()
    write_image("b.tif", image)
    said = launch(ranks(4, *COPY, "a.tif", "b.tif", "-o", "out", "-v"), status=1)
    assert {line.split(":")[1] for line in said if "swept" in line} == {
        f" rank {rank}" for rank in range(4)
    }
    assert "1 done, 1 failed" in said[-1]
    assert_same(read_image("out/b.tif"), image)


@pytest.mark.exhaustive
def test_a_moved_installation_finds_its_own_plugins_and_pipelines():
    (plugins,) = prefix().glob("lib*/**/halotile/plugins")
    for folder in ("bin", plugins.relative_to(prefix()), "share/halotile/pipelines"):
        Path("moved", folder).mkdir(parents=True)
    shutil.copy(prefix() / "bin" / "halotile-mpi", "moved/bin")
    Path("moved", plugins.relative_to(prefix()), "own.cl").write_text("//! [filter]\nreturn 0;\n")
    Path("moved/share/halotile/pipelines/ready.ini").write_text("[own]\nwrong = 1")
    words = ["-n", "1", "halotile-mpi", "run", "ready", "in.tif", "-o", "out.tif"]
    (said,) = launch(words, status=2, env={"PATH": f"{Path.cwd()}/moved/bin:{os.environ['PATH']}"})
    assert "ready.ini:2: unknown key" in said


def test_a_report_and_a_trace_in_an_output_folder_that_is_new():
    source = write_image("in.tif", random_image())
    launch(ranks(2, *COPY, source, "-o", "out", "--report", "out/r.json", "--trace", "out/t.json"))
    assert sorted(os.listdir("out")) == ["in.tif", "r.json", "t.json"]
    assert json.loads(Path("out/r.json").read_text())["done"] == 1
    assert any(event["ph"] == "X" for event in json.loads(Path("out/t.json").read_text()))


@pytest.mark.exhaustive
def test_ranks_wrap_and_gather_in_parts():
    source = write_image("in.tif", gradient((301, 403), "uint16", 60000))
    pipeline = "[pipeline]\nborder=wrap\n[clahe]\ncell=8\n[gaussian]\nsigma=2\n"
    compare(pipeline, source, "--memory=8M")
