"""`bleach`, against NumPy and SciPy's curve fitting."""

import json

import numpy as np
import pytest
from scipy import optimize

from support import (
    apply,
    assert_close,
    assert_same,
    assert_tiling_invariant,
    fails,
    halotile,
    random_image,
    read_image,
    write_image,
)

pytestmark = pytest.mark.filters
LEVELS = np.array([100, 40])[:, None, None]


def fading(frames=9):
    """Frames (t, z, channel, y, x) that fade at a rate for each channel, and flicker."""
    time = np.arange(frames).reshape(-1, 1, 1, 1, 1)
    light = 0.2 + np.exp(-time / np.array([3, 8])[:, None, None]) + 0.02 * np.sin(2 * time)
    return (LEVELS + 1 + 900 * light * random_image((frames, 2, 2, 23, 37), "float32")).astype("u2")


def test_each_frame_gets_the_mean_of_the_first(storage):
    movie = fading()
    movie[3, 0, :, 4:9] = 0
    options = {"axes": "TZCYX", "nodata": 0, "storage": storage}
    result = assert_tiling_invariant("bleach background=100,40", movie, tiles=["16x16"], **options)
    signal = np.where(movie == 0, np.nan, movie - LEVELS)
    means = np.nanmean(signal, (1, 3, 4), keepdims=True)
    assert result.dtype == "float32"
    assert_close(np.where(movie == 0, np.nan, result), LEVELS + signal * means[0] / means)


def test_the_curve_is_scipys_and_all_is_reported(tmp_path):
    movie = fading(20)
    source = write_image(tmp_path / "in.tif", movie, axes="TZCYX")
    steps = ("-e", "bleach method=exponential background=100,40", "-e", "table by=step")
    flags = ("-o", tmp_path / "out.tif", "-v", "--report", tmp_path / "report.json")
    halotile("run", *steps, source, *flags, says="chose factor = 1, ")

    def decay(t, amplitude, half_life, rest):
        return amplitude * 0.5 ** (t / half_life) + rest

    time, means = np.arange(20), (movie - LEVELS).mean((1, 3, 4)).T
    fits = [optimize.curve_fit(decay, time, own, (400, 4, 90))[0] for own in means]
    factors = np.array([decay(0, *fit) / decay(time, *fit) for fit in fits])
    expected = LEVELS + (movie - LEVELS) * factors.T[:, None, :, None, None]
    assert_close(read_image(tmp_path / "out.tif"), expected)
    [file] = json.loads((tmp_path / "report.json").read_text())["files"]
    chosen = {each["name"]: each["value"] for each in file["chosen"]}
    assert chosen["factor"] == pytest.approx(factors.ravel(), rel=1e-5)
    assert chosen["half_life"] == pytest.approx([fit[1] for fit in fits], rel=1e-4)
    table = np.genfromtxt(tmp_path / "out.csv", delimiter=",", names=True)
    assert table[["t", "channel"]][:3].tolist() == [(0, 1), (0, 2), (1, 1)]
    assert table["mean"] == pytest.approx(movie.mean((1, 3, 4)).ravel())
    assert table["factor"] == pytest.approx(factors.T.ravel(), rel=1e-5)


def test_a_dark_frame_stays_as_it_is():
    movie = fading()[:, 0, 0]
    movie[0] = movie[4] = 90
    result = apply("bleach background=100", movie, axes="TYX", says="in 2 frames or channels")
    assert_same(result[[0, 1, 4]], movie[[0, 1, 4]].astype("float32"))
    assert result[8].mean() == pytest.approx(movie[1].mean())


@pytest.mark.parametrize(
    ("axes", "keys", "cause"),
    [
        ("ZYX", "", "set axes = t"),
        ("TYX", "method=exponential", "4 frames or more"),
        ("TYX", "background=1,2", "one for each band"),
    ],
)
def test_refusals(tmp_path, axes, keys, cause):
    source = write_image(tmp_path / "in.tif", random_image((3, 9, 9)), axes=axes)
    assert cause in fails(2, "run", "-e", f"bleach {keys}", source, "-o", tmp_path / "out.tif")
