"""`register`, against known shifts, scikit-image and SciPy."""

import functools
import json

import numpy as np
import pytest
from scipy import ndimage

from support import (
    assert_close,
    assert_same,
    fails,
    halotile,
    random_image,
    read_image,
    write_image,
)
from support.movies import cells, expose, film, wander

pytestmark = pytest.mark.filters
SHAPE = (101, 131)


@pytest.fixture
def register(tmp_path):
    """Runs the filter, and returns its image and the rows of its table."""

    def run(movie, keys="", *args, says=None, axes="TYX", **options):
        source = write_image(tmp_path / "in.tif", movie, axes=axes, **options)
        steps = ("-e", f"register {keys}", "-e", "table by=step", "--overwrite")
        halotile("run", *steps, source, "-o", tmp_path / "out.tif", *args, says=says)
        header, *lines = (tmp_path / "out.csv").read_text().splitlines()
        assert header == "t,dx,dy,correlation"
        return read_image(tmp_path / "out.tif"), np.genfromtxt(lines, delimiter=",")

    return run


def error_of(rows, drift):
    return abs(rows[:, 1:3] - drift).max()


def test_shifts_are_exact_and_are_reported(register, tmp_path):
    drift = wander(6, 5)
    movie = film(cells(SHAPE), drift).astype("float32")
    report = tmp_path / "report.json"
    result, rows = register(movie, "", "-v", "--report", report, says="chose dx = 0, ")
    assert error_of(rows, drift) < 0.005
    assert rows[:, 0].tolist() == list(range(6))
    assert rows[:, 3].min() > 0.99
    [file] = json.loads(report.read_text())["files"]
    chosen = {each["name"]: each["value"] for each in file["chosen"]}
    assert chosen == {"dx": rows[:, 1].tolist(), "dy": rows[:, 2].tolist()}
    assert_same(result[0], movie[0])
    assert abs(result - movie[0])[:, 25:-25, 25:-25].max() < 0.005


def test_it_agrees_with_scikit_image_on_a_sharp_scene(register):
    peer = pytest.importorskip("skimage.registration").phase_cross_correlation
    drift = wander(5)
    movie = film(random_image((171, 193), "float64"), drift).astype("float32")
    _, rows = register(movie)
    theirs = [-peer(movie[0], frame, upsample_factor=100)[0][::-1] for frame in movie]
    assert error_of(rows, theirs) < 0.03
    assert error_of(rows, drift) < 0.005


@functools.cache
def trying_movies():
    """{name: (frames, drift, the error allowed)}"""
    drift, random = wander(6), np.random.default_rng(1)
    light = film(cells(SHAPE), drift)
    y, x = np.indices(SHAPE)
    holes = expose(50 * light + 100 + x).astype(float)
    holes[:, 30:50, 40:75] = holes[:, random.random(SHAPE) < 0.02] = np.nan
    smooth = film(cells(SHAPE, 12), drift)
    shading = np.exp(-((x - 60) ** 2 + (y - 50) ** 2) / 8000)
    movies = {
        "few photons": (expose(5 * light + 5), 0.4),
        "smooth": (expose(300 * smooth + 20), 0.4),
        "smooth and clean": (smooth, 0.05),
        "denoised": (ndimage.gaussian_filter(1.0 * expose(20 * light + 5), (0, 1.5, 1.5)), 0.3),
        "hot pixels": (expose(30 * light + 5) + 4000 * (random.random(SHAPE) < 0.002), 0.15),
        "striped camera": (expose(30 * light + 5) + random.normal(0, 5, SHAPE[1]), 0.15),
        "vignette": (expose((50 * light + 200) * shading), 0.3),
        "holes": (holes, 0.3),
    }
    return {name: (movie.astype("float32"), drift, most) for name, (movie, most) in movies.items()}


@pytest.mark.parametrize("name", trying_movies())
def test_what_cameras_do_does_not_mislead_it(register, name):
    movie, drift, most = trying_movies()[name]
    assert error_of(register(movie)[1], drift) < most


@pytest.mark.parametrize(
    ("keys", "anchor"),
    [
        ("frame=3", 3),
        ("reference=previous", 0),
        pytest.param("reference=mean frame=5", 5, marks=pytest.mark.exhaustive),
    ],
)
def test_references(register, keys, anchor):
    drift = wander(7)
    movie = expose(200 * film(cells(SHAPE), drift) + 10).astype("float32")
    result, rows = register(movie, keys)
    assert error_of(rows, drift - drift[anchor]) < 0.08
    assert_same(result[anchor], movie[anchor])


@pytest.mark.exhaustive
def test_no_frame_of_a_long_series_is_led_astray_by_its_noise(register):
    drift = wander(1000, 0.1)
    movie = expose(200 * film(cells(SHAPE), drift) + 10).astype("float32")
    assert error_of(register(movie, "reference=mean")[1], drift) < 0.06


def test_the_previous_frame_follows_a_scene_that_changes(register):
    scenes = [cells(SHAPE, 2, seed) for seed in range(9)]
    drift = wander(6)
    movie = film(np.array([sum(scenes[t : t + 4]) for t in range(6)]), drift).astype("float32")
    assert error_of(register(movie, "reference=previous")[1], drift) < 0.5
    register(movie, says="no clear match for 2 of 6 frames, first at t = 4")


@pytest.mark.sanitize
def test_a_blank_frame_is_moved_as_its_neighbour_is(register):
    drift = wander(5)
    movie = film(cells(SHAPE), drift).astype("float32")
    movie[2], drift[2] = 0, drift[1]
    _, rows = register(movie, says="no clear match for 1 of 5 frames, first at t = 2")
    assert error_of(rows, drift) < 0.01
    assert np.isnan(rows[:, 3]).tolist() == [False, False, True, False, False]


def test_max_keeps_a_repeating_pattern_from_jumping(register):
    """Only a faint part of the scene tells the true shift of 21 from one of 1."""
    y, x = np.mgrid[:181, :211]
    scene = np.sin(x * np.pi / 10) * np.sin(y * np.pi / 10) + 0.5 * cells(SHAPE, 2)
    movie = film(scene, np.array([[0, 0], [21, 0]])).astype("float32")
    assert register(movie)[1][1, 1] == pytest.approx(21, abs=0.05)
    assert abs(register(movie, "max=5", says="")[1][1, 1]) < 6


def test_all_channels_and_slices_move_as_the_measured_one(register, storage):
    drift = wander(4, 3)
    movie = random_image((4, 3, 2, *SHAPE), "uint16")
    for z in range(3):
        movie[:, z, 1] = expose(900 * film(cells(SHAPE, seed=z), drift) + 10, z)
    keys, flags = "channel=2 kernel=linear fill=7", ("--storage", storage)
    result, rows = register(movie, keys, *flags, axes="TZCYX")
    assert error_of(rows, drift) < 0.05
    for frame, moved, (_, dx, dy, _) in zip(movie, result, rows, strict=True):
        exact = ndimage.shift(1.0 * frame, (0, 0, -dy, -dx), order=1, mode="nearest")
        covered = ndimage.shift(np.ones(SHAPE), (-round(dy), -round(dx)), order=0)
        assert_close(moved, np.where(covered, exact, 7))
    tiled = register(movie, keys, *flags, "--tile", "48x17", axes="TZCYX")
    assert_same(tiled[0], result)
    assert_same(tiled[1], rows)


@pytest.mark.exhaustive
@pytest.mark.parametrize("kernel", ["nearest", "linear", "cubic", "lanczos"])
def test_the_margin_and_holes(register, storage, kernel):
    drift = np.array([[0, 0], [7.3, -4.2], [-12.6, 9.4]])
    movie = (1000 * film(cells(SHAPE), drift) + 100).astype("uint16")
    keys, flags = f"kernel={kernel}", ("--storage", storage)
    repeated, _ = register(movie, keys, *flags)
    assert_same(repeated[1, :, -6:], np.repeat(repeated[1, :, -1:], 6, 1))

    movie[1, 40:50, 60:70] = 0
    result, rows = register(movie, keys, *flags, nodata=0)
    assert error_of(rows, drift) < 0.1
    valid = ndimage.shift(movie[1] > 0, (4, -7), order=0)
    assert np.count_nonzero((result[1] > 0) != valid) <= 4, "but for the corners of the hole"
    near = abs(result[1].astype(int) - movie[0])[valid & (result[1] > 0)]
    assert np.percentile(near, 99) < {"nearest": 120, "linear": 40}.get(kernel, 15)
    assert_same(register(movie, keys, *flags, "--tile", "16x16", nodata=0)[0], result)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("reference", "storage"), [("frame", "images"), ("previous", "buffers"), ("mean", "buffers")]
)
def test_large_frames_in_little_memory(register, storage, reference):
    """The shrunken copies alone would be off by tenths of a pixel."""
    drift = np.array([[0, 0], [17.3, -24.6], [-30.8, 11.45]])
    movie = expose(100 * film(cells((900, 6400), 1), drift) + 20)
    keys, flags = f"reference={reference}", ("--storage", storage)
    result, rows = register(movie, keys, *flags, "--memory", "48M")
    assert error_of(rows, drift) < 0.03
    assert_same(register(movie, keys, *flags, "--tile", "512x300")[0], result)


@pytest.mark.parametrize(
    ("shape", "axes", "keys", "cause"),
    [
        ((20, 20), None, "", "if its pages are frames, set axes = t"),
        ((3, 20, 20), "ZYX", "", "if its slices are frames, set axes = t"),
        ((3, 5, 20), "TYX", "", "8 x 8 pixels or more"),
        ((3, 20, 20), "TYX", "channel=2", "has 1 channel"),
        ((3, 20, 20), "TYX", "frame=3", "has 3 frames, and they count from 0"),
        ((3, 20, 20), "TYX", "frame=1 reference=previous", "leave out one"),
        ((3, 20, 20), "TYX", "fill=black", "fill is `black`"),
    ],
)
def test_refusals(tmp_path, shape, axes, keys, cause):
    source = write_image(tmp_path / "in.tif", random_image(shape), axes=axes)
    assert cause in fails(2, "run", "-e", f"register {keys}", source, "-o", tmp_path / "out.tif")
