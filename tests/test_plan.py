"""What the planner chooses, as `halotile plan` tells it, and that a run gives the same pixels."""

import json
import re

import numpy as np
import pytest
import tifffile

from support import (
    apply,
    assert_same,
    fails,
    halotile,
    halotile_json,
    random_image,
    read_image,
    write_image,
)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "large.tif"
    return write_image(path, np.zeros((4096, 4096), "uint8"), tile=(256, 256), compression="zlib")


def steps(*texts):
    return [word for text in texts for word in ("-e", text)]


def sweeps(*args):
    return halotile_json("plan", *args)["images"][0]["sweeps"]


def test_halos_add_up_and_a_branch_takes_the_larger(engine, large):
    chain = ["engine do=skew x=2 y=3", "engine do=skew x=5 y=1"]
    branch = ["output", "engine do=skew x=4 y=6 input=source", "output second"]
    assert sweeps(*engine, *steps(*chain), large)[0]["reads"][0]["halo"] == [7, 4, 0]
    (sweep,) = sweeps(*engine, *steps(*chain, *branch), large)
    assert sweep["reads"][0]["halo"] == [7, 6, 0]


def test_point_passes_are_fused_and_cost_no_memory(engine, large):
    window = [*engine, "--tile", "256x256", large, "-e", "engine do=box"]
    (plain,) = sweeps(*window)
    (fused,) = sweeps(*window, *steps("engine do=sign", "engine do=sign"))
    assert len(fused["kernels"]) == len(plain["kernels"])
    assert fused["kernels"][-1]["passes"].count("sign") == 2
    assert fused["memory"]["worker_device_bytes"] < plain["memory"]["worker_device_bytes"] + 1024


def test_intermediates_share_memory(engine, large):
    (sweep,) = sweeps(*engine, *steps(*["engine do=box"] * 12), "--tile", "256x256", large)
    assert len(sweep["kernels"]) >= 12
    largest = max(kernel["bytes"] for kernel in sweep["kernels"])
    assert sweep["memory"]["worker_device_bytes"] < 3 * largest


def test_declared_memory_shrinks_the_tile(engine, large):
    tiles = []
    for scratch in (8, 800):
        # On buffers, a CPU makes its blocks one after another in the same scratch memory.
        step = f"engine do=staged scratch={scratch}"
        (sweep,) = sweeps(*engine, "-e", step, "--device-memory=32M", "--storage=images", large)
        tiles.append(sweep["tile"][0] * sweep["tile"][1])
        assert scratch * tiles[-1] < sweep["memory"]["worker_device_bytes"]
        assert sweep["memory"]["device_bytes"] <= 32 << 20
    assert tiles[1] < tiles[0] / 4


def test_device_memory_is_a_ceiling(engine, large):
    (sweep,) = sweeps(*engine, "-e", "engine do=skew", "--device-memory=300K", large)
    assert sweep["memory"]["device_bytes"] <= 300 << 10


@pytest.mark.exhaustive
def test_a_job_that_cannot_fit_names_the_least_that_would_do(engine, tmp_path):
    image = random_image((1500, 1500))
    source = write_image(tmp_path / "in.tif", image, tile=(64, 64))
    job = ["run", *engine, "-e", "engine do=skew x=900 y=900", source, "-o", tmp_path / "out.tif"]
    least = int(re.search(r"least that would do is (\d+)M", fails(2, *job, "--memory=1M"))[1])
    fails(2, *job, f"--memory={least - 1}M")
    assert list(tmp_path.iterdir()) == [source]
    halotile(*job, f"--memory={least}M")
    expected = apply("engine do=skew x=900 y=900", image, *engine)
    assert_same(read_image(tmp_path / "out.tif"), expected)


def test_a_budget_that_fits_but_starves_the_job_names_one_that_would_not(tmp_path):
    source = tmp_path / "in.tif"
    tifffile.imwrite(
        source, shape=(16, 2000, 2000), dtype="uint16", imagej=True, metadata={"axes": "ZYX"}
    )
    job = ["-e", "gaussian sigma=2 sigma_z=2", source]
    least = int(
        re.search(r"least that would do is (\d+)M", fails(2, "plan", *job, "--memory=2M"))[1]
    )
    assert "slower" in fails(2, "plan", *job, f"--memory={least - 1}M")
    assert all(sweep["work_with_halos"] < 4 for sweep in sweeps(*job, f"--memory={least}M"))
    assert sweeps(*job, "--memory=2M", "--tile=32")


@pytest.mark.sanitize
@pytest.mark.exhaustive
def test_long_chains_are_cut_at_spills(engine, tmp_path):
    image = random_image((701, 997), "float32")
    image[5, 7] = np.nan
    source, chain = (
        write_image(tmp_path / "in.tif", image, tile=(32, 32)),
        ["engine do=skew x=50 y=50"] * 4,
    )
    planned = sweeps(*engine, *steps(*chain), source, "--memory=2M")
    assert len(planned) > 1
    assert planned[0]["makes"].startswith("spill")
    assert_same(apply(chain, source, *engine, "--memory=2M"), apply(chain, source, *engine))


@pytest.mark.sanitize
def test_wide_compressed_strips_are_spilled(engine, tmp_path):
    image = random_image((300, 40_000))
    source = write_image(tmp_path / "in.tif", image, rowsperstrip=1, compression="zlib")
    step, options = (
        "engine do=skew y=100",
        [*engine, "--memory=6M", "--set", "output.compression=none"],
    )
    assert sweeps("-e", step, source, *options)[0]["makes"] == "spill of source"
    assert_same(apply(step, source, *options), apply(step, image, *engine))


@pytest.mark.sanitize
def test_threads_and_panels_change_no_bit(engine, tmp_path):
    image = random_image((401, 2003), "uint16", bands=3)
    expected = apply("engine do=skew", image, *engine, "--threads=1")
    for layout in [{"tile": (48, 32)}, {"rowsperstrip": 401}]:
        source = write_image(tmp_path / "in.tif", image, compression="zlib", **layout)
        for options in [["--threads=7", "--tile=100x30"], ["--threads=3", "--memory=16M"]]:
            assert_same(apply("engine do=skew", source, *engine, *options), expected)


@pytest.mark.sanitize
def test_a_trace_has_each_tile_and_v_names_the_bottleneck(engine, tmp_path):
    source, trace = write_image(tmp_path / "in.tif", random_image((64, 96))), tmp_path / "t.json"
    job = ["run", *engine, "-e", "engine do=skew", source, "-o", tmp_path / "out.tif", "--tile=32"]
    assert ".json" in fails(2, *job, "--trace", source)
    halotile(*job, "--trace", trace, "-v", says=r"\d+%\); the bottleneck is \w+")
    spans = [event for event in json.loads(trace.read_text()) if event["ph"] == "X"]
    for name in ["decoding and copying in", "transfers and kernels", "encoding and copying out"]:
        assert sum(span["name"] == name for span in spans) == 6
    assert {span["name"] for span in spans if span["cat"] == "file"} == {
        "reading files",
        "writing files",
    }
    assert sum(span["cat"] == "kernel" and span["dur"] > 0 for span in spans) >= 6


@pytest.mark.parametrize("axes", ["ZYX", "TYX"])
def test_a_fold_has_a_tile_for_each_worker(tmp_path, axes):
    """Its planes go in order, so only its area can be shared."""
    path = write_image(tmp_path / "in.tif", np.zeros((40, 700, 700), "uint16"), axes=axes)
    fold = sweeps("-e", "project", path, "--threads", 4)[0]
    width, height, _ = fold["tile"]
    assert 1 < fold["workers"] <= -(-700 // width) * -(-700 // height)


def test_a_projection_goes_straight_to_its_output_and_counts_what_waits_there(tmp_path):
    stack = np.zeros((2, 512, 20000), "uint8")
    source = write_image(tmp_path / "in.tif", stack, axes="ZYX")
    job = *steps("project", "output tile=512"), source, "--tile", "256x256"
    (sweep,) = sweeps(*job)
    panel = min(256 * sweep["tiles_across_a_panel"], 20000)
    assert sweep["memory"]["waiting_output_bytes"] >= panel * 512
    assert len(sweeps(*job, "--memory", "64M")) == 2
