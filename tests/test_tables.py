"""[table]: its columns against NumPy, SciPy and exact fractions, and how its files are written."""

import csv
import errno
import json
import math
import os
import resource
import shutil
import signal
import subprocess
import tempfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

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
from support.command import MPIRUN, has_module, prefix
from support.faults import fault

MEASURE = ["-e", "values file=values.tif", "-e", "table input=source,values"]
TILINGS = [[], ["--tile", "16x16", "--threads", "3"]]


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def table(*words, source="in.tif"):
    """The rows, whose text must not depend on the tiling."""
    texts = set()
    for options in TILINGS:
        halotile("run", *words, source, "-o", "out.csv", "--overwrite", *options)
        texts.add(Path("out.csv").read_text())
    assert len(texts) == 1
    return rows_of("out.csv")


def blobs(shape, seed=0):
    """Ragged patches of labels that touch, are scattered, and span all of uint32."""
    rng = np.random.default_rng(seed)
    field = ndimage.uniform_filter(rng.random(shape), 5)
    levels = np.digitize(field, np.quantile(field, [0.3, 0.45, 0.8]))
    levels[rng.random(shape) < 0.02] = 4
    parts = ndimage.label(levels == 3)[0]
    named = np.array([0, 2**32 - 1, 70000, 0, 2**24 + 1])[levels]
    return np.where(parts, parts, named).astype("uint32")


def perimeter(mask):
    """scikit-image's estimate, with its 4-neighbourhood."""
    border = mask & ~ndimage.binary_erosion(mask)
    codes = ndimage.convolve(border * 1, [[10, 2, 10], [2, 1, 2], [10, 2, 10]], mode="constant")
    kinds = [([5, 7, 15, 17, 25, 27], 1), ([21, 33], 2**0.5), ([13, 23], (1 + 2**0.5) / 2)]
    return sum(np.isin(codes, kind).sum() * length for kind, length in kinds)


def check_shape(row, mask):
    places = np.array(np.nonzero(mask))[::-1]
    assert int(row["pixels"]) == mask.sum()
    names = [("x", "left", "width"), ("y", "top", "height"), ("z", "front", "depth")]
    for along, (centre, start, extent) in zip(places, names, strict=False):
        assert float(row[centre]) == along.sum() / along.size
        assert (int(row[start]), int(row[extent])) == (along.min(), np.ptp(along) + 1)
    spread = np.linalg.eigvalsh(np.cov(places, bias=True)) * (16 if mask.ndim == 2 else 20)
    assert float(row["major"]) ** 2 == pytest.approx(spread[-1], abs=1e-9)
    assert float(row["minor"]) ** 2 == pytest.approx(spread[0], abs=1e-9)
    if mask.ndim == 2:
        assert float(row["perimeter"]) == pytest.approx(perimeter(mask))


def check_sums(row, name, samples):
    valid = [float(value) for value in samples.ravel() if not np.isnan(value)]
    assert int(row[f"{name}_valid"]) == len(valid)
    assert float(row[f"{name}_sum"]) == math.fsum(valid)
    if not valid:
        assert {row[f"{name}_{column}"] for column in ("mean", "min", "max", "stddev")} == {""}
        return
    assert (float(row[f"{name}_min"]), float(row[f"{name}_max"])) == (min(valid), max(valid))
    mean = sum(map(Fraction, valid)) / len(valid)
    variance = sum((Fraction(value) - mean) ** 2 for value in valid) / len(valid)
    assert float(row[f"{name}_mean"]) == pytest.approx(float(mean), rel=3e-16, abs=0)
    assert float(row[f"{name}_stddev"]) == pytest.approx(math.sqrt(variance), rel=1e-15, abs=0)


# ---- Columns ----


@pytest.mark.sanitize
@pytest.mark.parametrize("shape", [(49, 66), (1, 40), (35, 1), (5, 19, 33)])
def test_shapes(shape):
    labels = blobs(shape)
    write_image("in.tif", labels, axes="ZYX" if len(shape) == 3 else None)
    rows = table("-e", "table")
    assert [int(row["label"]) for row in rows] == [n for n in np.unique(labels) if n]
    for row in rows:
        check_shape(row, labels == int(row["label"]))
        assert (row.get("area") or row["volume"], row["unit"]) == (row["pixels"], "pixel")


@pytest.mark.sanitize
@pytest.mark.parametrize("dtype", ["uint16", "int16", "int32", "float32", "float64"])
def test_sums_are_exact_and_leave_out_invalid_samples(dtype):
    labels, rng = blobs((37, 50)), np.random.default_rng(1)
    if dtype.startswith("float"):
        span = 30 if dtype == "float32" else 140
        values = rng.normal(size=labels.shape) * 10.0 ** rng.integers(-span, span, labels.shape)
        values[:, :25] = 1000 + rng.normal(size=(37, 25)) / 1000
    else:
        values = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, labels.shape)
    values = values.astype(dtype)
    values[(labels == 2) | (rng.random(labels.shape) < 0.1)] = 7
    write_image("in.tif", labels)
    write_image("values.tif", values, nodata=7)
    for row in table(*MEASURE):
        check_sums(
            row, "values", np.where(values == 7, np.nan, values)[labels == int(row["label"])]
        )


def test_every_number_is_read_back_exactly():
    rng = np.random.default_rng(2)
    values = rng.normal(size=(60, 50)) * 2.0 ** rng.integers(-12, 66, (60, 50))
    values[0, :9] = [0.1, -0.0, 5e-324, 1.7e308, np.inf, -np.inf, 2.0**-7, 1 - 2.0**-53, 2.0**63]
    write_image("in.tif", np.arange(1, 3001, dtype="uint16").reshape(60, 50))
    write_image("values.tif", values)
    rows = table(*MEASURE)
    for column in ("mean", "min", "sum"):
        assert [float(row[f"values_{column}"]) for row in rows] == list(values.ravel())
    assert rows[0]["values_max"] == "0.1"


@pytest.mark.sanitize
def test_time_points_bands_and_zones_that_repeat():
    labels, rng = blobs((20, 35)), np.random.default_rng(3)
    values = rng.integers(0, 255, (3, 2, 20, 35), dtype="uint8")
    other = rng.random((20, 35, 3), dtype="float32")
    write_image("zones.tif", np.where(labels, labels, 9).astype("uint32"), nodata=9)
    labels[labels == 9] = 0
    metadata = {"axes": "TCYX", "Channel": {"Name": ["DAPI", "a,b"]}}
    pytest.importorskip("tifffile").imwrite("in.tif", values, ome=True, metadata=metadata)
    write_image("other.tif", other, rgb=True)
    files = ["-e", "zones file=zones.tif", "-e", "other file=other.tif"]
    rows = table(*files, "-e", "table input=zones,source,other")
    keys = [(int(row["label"]), int(row["t"])) for row in rows]
    assert keys == [(label, t) for label in np.unique(labels)[1:] for t in range(3)]
    for row, (label, t) in zip(rows, keys, strict=True):
        check_shape(row, labels == label)
        check_sums(row, "source_DAPI", values[t, 0][labels == label])
        check_sums(row, "source_a,b", values[t, 1][labels == label])
        check_sums(row, "other_3", other[..., 2][labels == label])


@pytest.mark.sanitize
def test_rows_by_image_and_by_plane():
    stack = np.random.default_rng(4).normal(size=(2, 3, 17, 21)).astype("float32")
    stack[1, 1] = np.nan
    write_image("in.tif", stack, axes="TZYX")
    (row,) = table("-e", "table by=image")
    assert int(row["pixels"]) == stack.size
    check_sums(row, "source", stack)
    rows = table("-e", "table by=plane")
    assert [(int(row["t"]), int(row["z"])) for row in rows] == list(np.ndindex(2, 3))
    for row, plane in zip(rows, stack.reshape(6, -1), strict=True):
        check_sums(row, "source", plane)


def test_pages_have_a_column():
    with pytest.importorskip("tifffile").TiffWriter("in.tif") as file:
        for page in range(1, 5):
            file.write(np.full((page, 9), 10 - page, "uint8"), metadata=None)
    rows = [(row["page"], row["label"], row["pixels"]) for row in table("-e", "table")]
    assert rows == [(str(page), str(10 - page), str(9 * page)) for page in range(1, 5)]


def write_map(path, image):
    keys = (1, 1, 0, 4, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32633, 3076, 0, 1, 9001)
    tags = [(33550, "d", 3, (10, 20, 0)), (33922, "d", 6, (0, 0, 0, 500000, 4000000, 0))]
    write_image(path, image, extratags=[*tags, (34735, "H", len(keys), keys)])


def test_units_of_maps_and_microscopes():
    labels = np.zeros((2, 8, 9), "uint8")
    labels[:, 2:4, 1:4] = 5
    write_map("in.tif", labels[0])
    (row,) = table("-e", "table")
    cells = [row[name] for name in ("area", "unit", "ground_x", "ground_y")]
    assert cells == ["1200", "m", "500025", "3999940"]
    sizes = {"axes": "ZYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 3}
    pytest.importorskip("tifffile").imwrite("in.tif", labels, ome=True, metadata=sizes)
    (row,) = table("-e", "table")
    assert (float(row["volume"]), row["unit"]) == (pytest.approx(9), "um")


def test_zones_from_polygons():
    if not has_module("gdal"):
        pytest.skip("halotile was built without GDAL")
    values = np.arange(72, dtype="uint8").reshape(8, 9)
    write_map("in.tif", values)
    ring = [
        [500000 + 10 * x, 4000000 - 20 * y] for x, y in [(1, 2), (4, 2), (4, 5), (1, 5), (1, 2)]
    ]
    field = {"type": "Polygon", "coordinates": [ring]}
    fields = {
        "type": "FeatureCollection",
        "crs": {"type": "name", "properties": {"name": "EPSG:32633"}},
        "features": [{"type": "Feature", "properties": {"plot": 12}, "geometry": field}],
    }
    Path("fields.geojson").write_text(json.dumps(fields))
    (row,) = table(
        "-e", "zones file=fields.geojson attribute=plot", "-e", "table input=zones,source"
    )
    assert row["label"] == "12"
    check_sums(row, "source", values[2:5, 1:4])


# ---- Many rows ----


def scattered(side):
    labels = np.random.default_rng(5).integers(1, side * side // 2, (side, side), dtype="uint32")
    write_image("in.tif", labels, tile=(64, 64))
    return labels


@pytest.mark.sanitize
def test_rows_that_do_not_fit_the_memory_are_merged_from_disk():
    labels = scattered(300)
    halotile("run", "-e", "table input=source,source", "in.tif", "-o", "all.csv")
    options = ["--memory", "16M", "--tile", "64x64"]
    halotile("run", "-e", "table input=source,source", "in.tif", "-o", "out.csv", *options)
    assert Path("out.csv").read_bytes() == Path("all.csv").read_bytes()
    found = np.loadtxt("out.csv", "int64", delimiter=",", skiprows=1, usecols=(0, 1))
    assert_same(found.T, np.array(np.unique(labels, return_counts=True)))


@pytest.mark.parametrize(
    ("memory", "cause"), [("16M", "--tmp-dir"), ("1G", "cannot write out.csv")]
)
def test_a_full_disk_leaves_no_table(memory, cause):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100000, 100000))

    scattered(200)
    words = ["run", "-e", "table", "in.tif", "-o", "out.csv", "--memory", memory, "--tile", "64x64"]
    assert cause in fails(1, *words, preexec_fn=limit_files)
    assert names() == ["in.tif"]


@pytest.mark.parametrize(
    ("kept", "call"), [("notes", "posix_fallocate"), ("input", "pwrite"), ("rows", "pwrite")]
)
def test_a_full_temporary_disk_leaves_no_file(shims, tmp_path, kept, call):
    """Each case keeps only one kind of thing on the disk."""
    side = {"notes": 900, "input": 64, "rows": 200}[kept]
    mask = np.indices((side, side), "uint16").sum(0, "uint8") % 2
    storage = {"compression": "zlib"} if kept == "input" else {"tile": (64, 64)}
    write_image("in.tif", mask, **storage)
    step = "label connectivity=faces" if kept == "rows" else "label"
    Path("spare").mkdir()
    words = ["run", "-e", step, "-e", "table", "in.tif", "-o", "out.csv", "--tmp-dir", "spare"]
    words += ["--memory", "12M", "--tile", "16x16", "--threads", "2"]
    full = fault(shims / "files.so", call, 1, again=1, path=tmp_path / "spare", status=errno.ENOSPC)
    message = fails(1, *words, env=full)
    assert all(part in message for part in ("file in spare", "disk is full", "--tmp-dir")), message
    assert ("table's rows" in message) == (kept == "rows")
    assert sorted(os.listdir()) == ["faults.log", "in.tif", "spare"] and not os.listdir("spare")
    halotile(*words)
    assert sum(int(row["pixels"]) for row in rows_of("out.csv")) == mask.sum()


# ---- Files ----


def names(folder="."):
    return sorted(path.name for path in Path(folder).iterdir() if path.name[0] != ".")


def test_tables_go_beside_the_image_and_only_replace_when_asked():
    labels = blobs((20, 30))
    write_image("in.tif", labels)
    words = ["run", "-e", "table", "-e", "table Whole by=image", "in.tif", "-o", "out.ome.tif"]
    halotile(*words)
    assert names() == ["in.tif", "out.Whole.csv", "out.csv", "out.ome.tif"]
    assert_same(read_image("out.ome.tif"), labels)
    Path("out.ome.tif").unlink()
    assert "out.csv: it already exists" in fails(1, *words)
    assert not Path("out.ome.tif").exists()
    halotile(*words, "--overwrite")


def test_a_table_alone_computes_no_image():
    write_image("in.tif", np.full((5, 5), -1, "int8"))
    words = ["run", "-e", "table by=image", "-e", "label", "-e", "stretch", "in.tif"]
    with tempfile.TemporaryDirectory() as no_drivers:
        env = {"OCL_ICD_VENDORS": no_drivers, "OCL_ICD_FILENAMES": None}
        halotile(*words, "-o", "out.csv", env=env)
        assert "OpenCL" in run(*words, "-o", "other.tif", env=env).stderr
    assert names() == ["in.tif", "out.csv"]


@pytest.mark.sanitize
def test_painted_labels_are_measured_without_a_spill():
    mask = blobs((49, 66)) > 70000
    write_image("in.tif", mask.astype("uint8"))
    steps = ["-e", "label", "-e", "table"]
    labels, count = ndimage.label(mask, np.ones((3, 3)))
    rows = table(*steps)
    assert len(rows) == count
    for row in rows:
        check_shape(row, labels == int(row["label"]))
    plan = halotile_json("plan", *steps, "in.tif", "--tile", "16x16")
    assert plan["images"][0]["spill_bytes"] == 0
    assert plan["tables"][0]["columns"] == list(rows[0])


def test_a_plan_for_a_table_alone_has_no_sweep_for_the_image():
    write_image("in.tif", np.ones((20, 30), "uint8"))
    words = ["plan", "-e", "table", "-e", "label", "in.tif"]
    for output, has_image in (("out.csv", False), ("out.tif", True)):
        plan = halotile_json(*words, "-o", output)
        made = {sweep["makes"] for sweep in plan["images"][0]["sweeps"]}
        assert bool(plan["outputs"]) == ("output" in made) == has_image
        assert ("survey of label" in made) == has_image and "survey of table" in made
    assert names() == ["in.tif"]


@pytest.mark.parametrize("dtype", ["uint16", "float32"])
def test_a_plan_estimates_the_file_in_which_rows_are_sorted(dtype):
    """The run is given a limit on the size of files, which that file or else the table meets."""

    def refusal(file_bytes):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))

        return fails(1, "run", *words, preexec_fn=limit_files)

    labels = np.arange(1, 10001, dtype="uint16").reshape(100, 100).repeat(8, 0).repeat(8, 1)
    write_image("in.tif", labels, tile=(256, 256))
    write_image("values.tif", random_image(labels.shape, dtype), tile=(256, 256))
    words = [*MEASURE, "in.tif", "-o", "out.csv", "--memory", "8M", "--tile", "256x256"]
    (planned,) = halotile_json("plan", *words)["tables"]
    estimate = planned["spill_bytes_per_row"] * int(labels.max())
    assert estimate > planned["memory_bytes"]
    assert "table's rows" in refusal(estimate * 3 // 4)
    assert "cannot write out.csv" in refusal(estimate * 5 // 4)


def test_an_image_without_labels_gives_only_the_header():
    write_image("in.tif", np.zeros((5, 5), "uint8"))
    assert table("-e", "table") == []
    assert Path("out.csv").read_text().startswith("label,pixels,area,unit,x,y,")


@pytest.mark.parametrize("value", [-1, 2.5, 2.0**32])
def test_a_bad_label_leaves_no_file(value):
    write_image("in.tif", np.array([[1, value]], "float32"))
    assert "labels must be whole numbers" in fails(1, "run", "-e", "table", "in.tif", "-o", "a.tif")
    assert names() == ["in.tif"]


def dots(count):
    mask = np.zeros(128 * 128, "uint8")
    mask[: 2 * count : 2] = 1
    write_image("in.tif", np.insert(mask.reshape(128, 128), range(128), 0, axis=0))


@pytest.mark.parametrize(
    ("keys", "most"),
    [
        ("type=uint8", 255),
        pytest.param("type=uint8 nodata=255", 254, marks=pytest.mark.exhaustive),
        pytest.param("type=float16", 2048, marks=pytest.mark.exhaustive),
    ],
)
def test_more_objects_than_the_output_type_holds_leave_no_file(keys, most):
    words = ["run", "-e", "label", "-e", "table", "-e", f"output {keys}", "in.tif", "-o", "out.tif"]
    dots(most + 1)
    assert "more objects or classes than the output's type" in fails(1, *words)
    assert names() == ["in.tif"]
    dots(most)
    halotile(*words)
    assert read_image("out.tif").max() == len(rows_of("out.csv")) == most


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        (["invert"], "add a [table]"),
        (["table"], "which has 3 bands"),
        (["table by=row"], "label, image, plane or step"),
        (["invert", "table by=step"], "invert gives no rows"),
        (["invert", "table by=step input=invert,source"], "takes one input"),
        (["table input=nuclei"], "unknown input 'nuclei'"),
        (["table by=image input=source,source"], "measures source twice"),
        (["small file=small.tif", "table input=small,source"], "differ in size"),
        (["source join=z", "output split=inputs", "table"], "cannot go with split"),
    ],
)
def test_refusals(steps, cause):
    write_image("in.tif", np.ones((5, 5, 3), "uint8"), rgb=True)
    write_image("small.tif", np.ones((4, 5), "uint8"))
    words = [word for step in steps for word in ("-e", step)]
    assert cause in fails(2, "run", *words, "in.tif", "-o", "out.csv")


def test_a_section_with_a_file_is_still_a_step():
    write_image("in.tif", np.ones((5, 5), "uint8"))
    write_image("two.tif", np.full((5, 5), 2, "uint8"))
    halotile("run", "-e", "table file=two.tif", "-e", "output input=table", "in.tif", "-o", "a.tif")
    assert read_image("a.tif").min() == 2
    assert not Path("a.csv").exists()


def test_a_table_never_replaces_what_is_read():
    write_image("in.tif", np.ones((5, 5), "uint8"))
    Path("out.csv").write_text("[table]\n")
    assert "is an input" in fails(2, "run", "out.csv", "in.tif", "-o", "out.tif", "--overwrite")


def test_resuming_notices_a_table_that_is_missing_cut_short_or_of_other_keys():
    write_image("in.tif", blobs((20, 30)))

    def is_skipped(step):
        words = ["run", "-e", step, "in.tif", "-o", "out.tif", "--resume"]
        before = Path("out.tif").stat().st_mtime_ns if Path("out.tif").exists() else 0
        halotile(*words, says="")
        return Path("out.tif").stat().st_mtime_ns == before

    assert [is_skipped("table"), is_skipped("table by=label")] == [False, True]
    Path("out.csv").write_text("label")
    assert not is_skipped("table")
    Path("out.csv").unlink()
    assert not is_skipped("table")
    assert [is_skipped("table by=image"), is_skipped("table by=image")] == [False, True]


# ---- Batches ----

COUNT = ["run", "-e", "table"]


def write_inputs(*paths):
    for label, path in enumerate(paths, 1):
        Path(path).parent.mkdir(exist_ok=True)
        write_image(path, np.full((4, 5), label, "uint8"))


def files_and_labels(path="all.csv"):
    return [(row["file"], int(row["label"])) for row in rows_of(path)]


@pytest.mark.sanitize
def test_one_table_has_the_inputs_in_their_order_and_their_names_as_text():
    write_inputs("z.tif", "=1+1.tif", "in/b.tif", 'in/a,"x.tif', "z.tiff")
    halotile(
        *COUNT,
        "-e",
        "table sizes by=image",
        "z.tif",
        "=1+1.tif",
        "in",
        "z.tiff",
        "-o",
        "all.csv",
        says="done",
    )
    expected = [("z.tif", 1), ("./=1+1.tif", 2), ('in/a,"x.tif', 4), ("in/b.tif", 3), ("z.tiff", 5)]
    assert files_and_labels() == expected
    assert [row["source_sum"] for row in rows_of("all.sizes.csv")] == [
        "20",
        "40",
        "80",
        "60",
        "100",
    ]
    assert names() == ["=1+1.tif", "all.csv", "all.sizes.csv", "in", "z.tif", "z.tiff"]
    assert "all.csv: it already exists" in fails(1, *COUNT, "in", "-o", "all.csv")
    halotile(*COUNT, "in", "-o", "all.csv", "--overwrite", says="done")
    assert files_and_labels() == expected[2:4]


@pytest.mark.sanitize
def test_inputs_that_differ_leave_cells_empty():
    write_inputs("a.tif")
    write_image("b.tif", np.full((3, 4, 5), 2, "uint8"), axes="ZYX")
    halotile(*COUNT, "a.tif", "b.tif", "-o", "all.csv", says="done")
    cells = [(row["area"], row["volume"], row["z"], row["x"]) for row in rows_of("all.csv")]
    assert cells == [("20", "", "", "2"), ("", "60", "1", "2")]


@pytest.mark.sanitize
def test_one_table_resumes():
    def resume():
        return halotile(*COUNT, "in", "-o", "all.csv", "--resume", says="").stderr

    write_inputs("in/a.tif", "in/b.tif", "in/c.tif")
    write_image("in/b.tif", np.full((4, 5), -1, "int8"))
    assert run(*COUNT, "in", "-o", "all.csv").returncode == 1
    assert not Path("all.csv").exists()
    write_image("in/b.tif", np.full((4, 5), 7, "int8"))
    assert "2 skipped" in resume()
    write_inputs("in/d.tif")
    assert "3 skipped" in resume()
    assert [label for _, label in files_and_labels()] == [1, 7, 3, 1]
    shutil.rmtree("all.csv.parts")
    assert "4 skipped" in resume()
    Path("in/a.tif").unlink()
    resume()
    assert [label for _, label in files_and_labels()] == [7, 3, 1]


def test_one_table_spares_other_files():
    write_inputs("a.tif", "b.tif")
    Path("list.csv").write_text("a.tif\nb.tif\n")
    listed = [*COUNT, "--files-from", "list.csv"]
    assert "is an input" in fails(2, *listed, "-o", "list.csv", "--overwrite")
    assert "already exists" in fails(1, *COUNT, "a.tif", "b.tif", "-o", "list.csv", "--resume")
    assert "shards cannot" in fails(2, *listed, "-o", "all.csv", "--shard", "0/2")


def test_a_folder_gets_a_table_for_each_input():
    write_inputs("in/a.tif", "in/b.tif")
    halotile(*COUNT, "in", "-o", "both", says="done")
    halotile(*COUNT, "in", "-o", "tables", "--ending", "csv", says="done")
    assert names("both") == ["a.csv", "a.tif", "b.csv", "b.tif"]
    assert names("tables") == ["a.csv", "b.csv"]


@pytest.mark.exhaustive
def test_mpi_ranks_take_whole_files_and_refuse_the_rest():
    program = prefix() / "bin" / "halotile-mpi"
    if not program.exists():
        pytest.skip("built without MPI")

    def on_two_ranks(*words):
        command = [*MPIRUN, "-n", "2", program, *COUNT, *words]
        return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)

    write_inputs("in/a.tif", "in/b.tif")
    assert "MPI ranks cannot share" in on_two_ranks("in/a.tif", "-o", "a.csv").stderr
    assert "cannot write one table" in on_two_ranks("in", "-o", "all.csv").stderr
    assert on_two_ranks("in", "-o", "out", "--ending", "csv").returncode == 0
    assert names() == ["in", "out"]
    assert rows_of("out/b.csv")[0]["label"] == "2"


@pytest.mark.parametrize("step", ["label scope=plane", "split scope=plane"])
def test_labels_that_start_again_in_each_plane_are_not_merged(step):
    stack = np.zeros((3, 20, 20), "uint8")
    stack[0, 1:4, 1:4] = stack[1, 1:4, 1:4] = stack[2, 12:17, 1:6] = 1
    write_image("in.tif", stack, axes="ZYX")
    halotile("run", "-e", step, "-e", "discard smaller=12", "in.tif", "-o", "kept.tif")
    assert (read_image("kept.tif") > 0).sum((1, 2)).tolist() == [0, 0, 25]
    for between in [], ["-e", "discard smaller=2"], ["-e", "crop margin=1"]:
        assert "axes = t" in fails(
            2, "run", "-e", step, *between, "-e", "table", "in.tif", "-o", "out.csv"
        )
    rows = table("-e", "source axes=t", "-e", step, "-e", "table")
    assert [row["pixels"] for row in rows] == ["9", "9", "25"]
