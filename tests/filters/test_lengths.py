"""Lengths, areas, volumes and times with units, which become pixels along each axis."""

import json

import numpy as np
import pytest
from scipy import ndimage

from support import (
    apply,
    apply_each,
    assert_close,
    assert_same,
    assert_tiling_invariant,
    fails,
    halotile,
    halotile_json,
    random_image,
    write_image,
)

pytestmark = pytest.mark.filters


def micrograph(path, image, axes="YX", x=0.1, y=0.2, **more):
    metadata = {"axes": axes, "PhysicalSizeX": x, "PhysicalSizeY": y, **more}
    return write_image(path, image, axes=axes, metadata=metadata)


def geotiff(path, image, steps, top, keys):
    directory = [
        1,
        1,
        0,
        len(keys),
        *(word for key, value in keys.items() for word in (key, 0, 1, value)),
    ]
    tags = [
        (33550, "d", 3, (*steps, 0)),
        (33922, "d", 6, (0, 0, 0, 10, top, 0)),
        (34735, "H", len(directory), directory),
    ]
    return write_image(path, image, extratags=tags)


def chosen(source, *steps):
    """What a run's report says that the steps chose, by the value's name."""
    report = source.with_name("report.json")
    steps = [word for step in steps for word in ("-e", step)]
    halotile(
        "run", *steps, source, "-o", source.with_name("out.tif"), "--overwrite", "--report", report
    )
    return {
        each["name"]: each["value"] for each in json.loads(report.read_text())["files"][0]["chosen"]
    }


def ellipse(across, down):
    y, x = np.ogrid[-down : down + 1, -across : across + 1]
    return (x * down) ** 2 + (y * across) ** 2 <= (across * down) ** 2


@pytest.mark.sanitize
@pytest.mark.parametrize(
    "typed",
    ["0.4um", "400 nm", "0.4 µm", "0.4μm", "4e-4mm", ".4 Microns", "4E-7 m", "0.4um ; the psf"],
)
def test_spellings(tmp_path, typed):
    source = micrograph(tmp_path / "in.tif", random_image((20, 20)))
    assert chosen(source, f"crop margin={typed}") == {"margin": [4, 2]}


def test_each_axis_has_its_own_step(tmp_path, storage):
    stack = random_image((6, 5, 21, 35), "uint16")
    source = micrograph(
        tmp_path / "in.tif",
        stack,
        "TZYX",
        PhysicalSizeZ=0.5,
        TimeIncrement=50,
        TimeIncrementUnit="ms",
    )
    steps = {
        "gaussian": "gaussian sigma=0.3um sigma_z='400 nm' sigma_t=0.06s",
        "erode": "erode radius=0.42um radius_z=0.6um radius_t=100ms",
        "crop": "crop x=1um y=1um height=2um z=1um t=0.1s frames=150ms",
        "pixels": "erode radius=2px",
    }
    results = assert_tiling_invariant(
        steps, source, dtype="float32", storage=storage, tiles=["16x16"]
    )
    assert_close(
        results["gaussian"], ndimage.gaussian_filter(stack.astype(float), (1.2, 0.8, 1.5, 3))
    )
    assert_close(results["erode"], ndimage.minimum_filter(stack, (5, 3, 5, 9)), 0)
    assert_close(results["crop"], stack[2:5, 2:, 5:15, 10:], 0)
    assert_close(results["pixels"], ndimage.minimum_filter(stack, (1, 1, 5, 5)), 0)


@pytest.mark.parametrize(
    ("across", "down"),
    [(4, 2), *(pytest.param(*radii, marks=pytest.mark.exhaustive) for radii in ((9, 18), (1, 5)))],
)
def test_a_disk_on_oblong_pixels(tmp_path, across, down, storage):
    image = random_image((47, 75), "uint16")
    source = micrograph(tmp_path / "in.tif", image, x=1 / across, y=1 / down)
    steps = {name: f"{name} radius=1um shape=disk" for name in ("mean", "median", "dilate")}
    results = assert_tiling_invariant(
        steps, source, dtype="float32", storage=storage, tiles=["16x16"]
    )
    shape = ellipse(across, down)
    assert_close(results["mean"], ndimage.correlate(image.astype(float), shape / shape.sum()))
    assert_close(results["median"], ndimage.median_filter(image, footprint=shape), 0)
    assert_close(results["dilate"], ndimage.maximum_filter(image, footprint=shape), 0)


@pytest.mark.exhaustive
def test_other_windows_on_oblong_pixels(tmp_path, storage):
    image = random_image((47, 75), "uint8")
    exact = image.astype(float)
    steps = {
        "median": "median radius=1.2um",
        "majority": "majority radius=0.4um",
        "stddev": "stddev radius=0.6um",
        "bilateral": "bilateral sigma=0.2um range=1e9",
        "log": "log sigma=0.3um",
        "unsharp": "unsharp sigma=0.3um",
    }
    results = assert_tiling_invariant(
        steps,
        micrograph(tmp_path / "in.tif", image),
        dtype="float32",
        storage=storage,
        tiles=["16x16"],
    )
    assert_close(results["median"], ndimage.median_filter(image, (13, 25)), 0)
    assert_close(
        results["majority"],
        ndimage.generic_filter(image, lambda v: np.bincount(v.astype(int)).argmax(), (5, 9)),
        0,
    )
    assert_close(results["stddev"], ndimage.generic_filter(exact, np.std, (7, 13)))
    y, x = np.ogrid[-3:4, -6:7]
    weights = np.exp(-(x**2 / 8 + y**2 / 2)) * ellipse(6, 3)
    assert_close(results["bilateral"], ndimage.correlate(exact, weights / weights.sum()))
    assert_close(results["log"], ndimage.gaussian_laplace(exact, (1.5, 3)), 1e-4)
    assert_close(results["unsharp"], 2 * exact - ndimage.gaussian_filter(exact, (1.5, 3)))


@pytest.mark.exhaustive
def test_filters_with_no_direction_agree_on_a_transposed_image(tmp_path):
    image = ndimage.gaussian_filter(random_image((60, 72), "float32"), 1)
    image[20:32, 30:48] = np.nan
    steps = {
        "ridges": "ridges sigma=0.4um",
        "nlmeans": "nlmeans h=0.1 patch=0.2um search=0.4um",
        "guided": "guided radius=0.4um eps=0.01",
        "clahe": "clahe cell=2.4um",
        "filled": ["fillnodata radius=0.6um", "expr expr=a*0"],
        "skyview": "skyview radius=0.8um directions=4",
    }
    one = apply_each(steps, micrograph(tmp_path / "one.tif", image))
    other = apply_each(steps, micrograph(tmp_path / "other.tif", image.T, x=0.2, y=0.1))
    in_pixels = apply_each(
        {
            name: steps[name].replace("0.4um", "4").replace("2.4um", "24")
            for name in ("ridges", "guided")
        },
        image,
    )
    for name in steps:
        assert_close(other[name].T, one[name], 1e-3)
    for name, result in in_pixels.items():
        assert np.nanmax(np.abs(result - one[name])) > 0.01 * np.nanmax(result)


def test_a_turned_picture_takes_its_steps_along(tmp_path):
    image = random_image((21, 35), "uint16")
    source = write_image(
        tmp_path / "in.tif",
        image,
        resolution=(1e5, 5e4),
        resolutionunit="centimeter",
        extratags=[(274, "H", 1, 6)],
    )
    results = apply_each({"erode": "erode radius=0.4um", "crop": "crop x=0.4um"}, source)
    assert_same(results["erode"], ndimage.minimum_filter(image, (5, 9)))
    assert_same(results["crop"], np.rot90(image, -1)[:, 2:])


def test_lengths_follow_a_resize(tmp_path):
    source = micrograph(tmp_path / "in.tif", random_image((40, 40)))
    assert chosen(source, "resize resolution=400nm kernel=nearest", "crop margin=0.8um") == {
        "margin": 2
    }


def test_maps(tmp_path):
    image, path = random_image((90, 90)), tmp_path / "in.tif"
    utm = geotiff(path, image, (10, 5), 5e6, {1024: 1, 3072: 32632})
    assert chosen(utm, "crop margin=0.1km") == {"margin": [10, 20]}
    feet = geotiff(path, image, (10, 10), 2e5, {1024: 1, 3072: 2263, 3076: 9003})
    assert chosen(feet, "crop margin=61m") == {"margin": 20}
    # At 60 degrees north, a degree is 55,800 m along the parallel and 111,412 m along the meridian.
    degrees = geotiff(path, image, (1e-4, 1e-4), 60.0045, {1024: 2, 2048: 4326})
    assert chosen(degrees, "gaussian sigma=20m")["sigma"] == pytest.approx(
        [20 / 5.58, 20 / 11.1412], rel=1e-4
    )
    continent = geotiff(path, image, (0.5, 0.5), 70, {1024: 2, 2048: 4326})
    assert "set `crs`" in fails(
        2, "run", "-e", "gaussian sigma=99km", continent, "-o", tmp_path / "no.tif"
    )


def test_a_scan_is_measured_in_millimetres_alone(tmp_path):
    scan = write_image(
        tmp_path / "in.tif", random_image((90, 90)), resolution=(300, 300), resolutionunit="inch"
    )
    assert chosen(scan, "crop margin=2.54mm") == {"margin": 30}
    assert "pixel_size" in fails(
        2, "run", "-e", "crop margin=500um", scan, "-o", tmp_path / "no.tif"
    )
    screen = write_image(
        tmp_path / "in.tif", random_image((90, 90)), resolution=(72, 72), resolutionunit="inch"
    )
    assert "pixel_size" in fails(
        2, "run", "-e", "crop margin=2mm", screen, "-o", tmp_path / "no.tif"
    )


def test_the_keys_supply_what_a_file_lacks(tmp_path):
    source = write_image(tmp_path / "in.tif", random_image((6, 5, 21, 35)), axes="TZYX")
    keys = "source pixel_size=0.1 x 0.2 x 0.5 um frame_interval=2 min"
    assert chosen(source, keys, "crop margin=0.4um z=1um t=0.1h") == {
        "margin": [4, 2],
        "z": 2,
        "t": 3,
    }


def test_areas_and_volumes(tmp_path):
    mask = np.zeros((3, 12, 40), "uint8")
    for size in range(1, 6):
        mask[:2, 2 : 2 + size, 6 * size : 6 * size + 2] = 255
    volume = micrograph(tmp_path / "in.tif", mask, "ZYX", PhysicalSizeZ=0.5)
    expected = mask.copy()
    expected[..., :12] = expected[..., 30:] = 0
    steps = {
        "volume": "discard smaller=0.08um3 larger='0.17 µm³'",
        "area": "discard smaller=0.07um^2 larger=160000nm2 scope=plane",
    }
    for result in apply_each(steps, volume).values():
        assert_same(result, expected)
    assert "is an area" in fails(
        2, "run", "-e", "discard smaller=1um2", volume, "-o", tmp_path / "no.tif"
    )


@pytest.mark.exhaustive
def test_distances_with_a_unit(tmp_path):
    labels = np.zeros((21, 35), "uint8")
    labels[10, 17] = 3
    source = micrograph(tmp_path / "in.tif", labels)
    away = ndimage.distance_transform_edt(labels == 0, (0.2, 0.1))
    assert_same(apply("expand distance=1.05um", source), (away <= 1.05) * np.uint8(3))
    assert_close(
        apply(["expr expr=a==0", "distance unit=physical max=900nm"], source), np.minimum(away, 0.9)
    )


def test_a_cl_filter_takes_lengths_and_reads_the_pixel_size(tmp_path):
    (tmp_path / "slope.cl").write_text(
        "//! [filter]\n//! radius = reach\n//! type = float32\n"
        "//! [param reach]\n//! kind = integer\n//! unit = length\n"
        "return (in(REACH, REACH_Y) - in(0, 0)) * 1e-6f"
        " / hypot(reach * ht_pixel_x, reach_y * ht_pixel_y);\n"
    )
    image = random_image((21, 35), "uint8").astype("float32")
    result = apply(f"{tmp_path / 'slope.cl'} reach=0.4um", micrograph(tmp_path / "in.tif", image))
    assert_close(result[:-2, :-4], (image[2:, 4:] - image[:-2, :-4]) / np.hypot(0.4, 0.4))
    bare = write_image(tmp_path / "bare.tif", image)
    assert "pixel_size" in fails(
        2, "run", "-e", f"{tmp_path / 'slope.cl'} reach=1", bare, "-o", tmp_path / "no.tif"
    )


def test_every_length_of_a_filter_takes_a_unit():
    for entry in halotile_json("filters")["filters"]:
        for parameter in entry["parameters"]:
            is_length = any(
                f"in {unit}" in parameter["help"] for unit in ("pixels", "planes", "frames")
            )
            if is_length and entry["name"] != "resize":
                assert parameter["unit"], (entry["name"], parameter["name"])
            if parameter["name"].endswith("_z"):
                assert parameter["name"][:-1] + "t" in [
                    each["name"] for each in entry["parameters"]
                ]


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("gaussian sigma=2kg", "'kg' is no unit of length"),
        ("gaussian sigma=2s", "'s' is no unit of length"),
        ("gaussian sigma=2um2", "'um2' is no unit of length"),
        ("gaussian sigma=0,2um", "decimal comma"),
        ("gaussian sigma=-1um", "out of range"),
        ("gaussian sigma=20m", "that is 2e+08 pixels: out of range"),
        ("gaussian sigma=1 truncate=4um", "is not a number"),
        (
            "gaussian sigma_z=1um",
            "does not state its step along z; set it in [source], as pixel_size",
        ),
        ("gaussian sigma_t=1s", "frame_interval"),
        ("gaussian sigma_t=1m", "'m' is no unit of time"),
        ("discard smaller=5um", "no unit of area or volume"),
        ("discard smaller=5um3", "does not state its step along z"),
        ("distance max=1um", "set unit = physical"),
        ("source pixel_size=0.1", "with their unit"),
        ("source pixel_size=1,5um", "decimal comma"),
        ("source pixel_size=0um", "above 0"),
        ("source frame_interval=5", "with its unit"),
    ],
)
def test_refusals(tmp_path, step, cause):
    source = micrograph(tmp_path / "in.tif", random_image((2, 3, 9, 11)), "TZYX")
    assert cause in fails(2, "run", "-e", step, source, "-o", tmp_path / "out.tif")
