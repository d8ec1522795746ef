"""Halos, borders, types and each thing that a plugin declares, against NumPy."""

import re

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from support import (
    apply,
    apply_each,
    assert_close,
    assert_same,
    assert_tiling_invariant,
    fails,
    halotile_json,
    random_image,
    write_image,
)

pytestmark = pytest.mark.filters
PADDINGS = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge", "constant": "constant"}


def skew(stack, x=2, y=3, z=0, border="reflect"):
    """What `engine do=skew` makes of an array whose last axes are z, y and x."""
    stack = stack.astype(float)
    pad = [(0, 0)] * (stack.ndim - 3) + [(z, z), (y, y), (x, x)]
    padded = np.pad(stack, pad, PADDINGS[border])
    depth, height, width = stack.shape[-3:]

    def at(dx, dy, dz=0):
        return padded[..., z + dz :, y + dy :, x + dx :][..., :depth, :height, :width]

    return at(-x, 0) + 2 * at(0, y) + 4 * at(x, -y, z) - stack


def skew_bands(image, **options):
    return np.moveaxis(skew(np.moveaxis(np.atleast_3d(image), 2, 0), **options), 0, 2).reshape(
        image.shape
    )


@pytest.mark.sanitize
@pytest.mark.oclgrind
@pytest.mark.exhaustive
def test_each_step_has_its_own_border(engine, storage):
    chains = {name: [f"engine do=skew border={name}", "engine do=skew"] for name in PADDINGS}
    for shape in [(1, 1), (1, 19), (17, 1), (2, 3), (23, 37)]:
        image = random_image(shape, "uint8")
        results = assert_tiling_invariant(
            chains, image, *engine, dtype="float32", storage=storage, tiles=["16x16"]
        )
        for name, result in results.items():
            expected = skew_bands(skew_bands(image, border=name))
            assert_same(result, expected.astype("float32").reshape(result.shape), f"{name} {shape}")


@pytest.mark.parametrize(
    ("dtype", "bands", "layout"),
    [
        ("int8", 2, {}),
        ("uint16", 3, {"rgb": True}),
        ("int16", 4, {"rowsperstrip": 5}),
        ("uint32", 5, {}),
        ("int64", 1, {}),
        ("float16", 3, {}),
        ("float64", 2, {}),
    ],
)
@pytest.mark.exhaustive
def test_types_and_bands(engine, storage, dtype, bands, layout):
    image = random_image((37, 53), dtype, bands=bands)
    result = assert_tiling_invariant("engine do=skew", image, *engine, storage=storage, **layout)
    assert result.dtype == image.dtype
    assert_close(result, skew_bands(image), {"float16": 1e-3}.get(dtype, 1e-12))


@pytest.mark.sanitize
@pytest.mark.oclgrind
def test_z_halo_never_crosses_t(engine, storage):
    stack = random_image((2, 7, 2, 19, 21), "uint8")
    chains = {"skew": "engine do=skew z=2 border=mirror", "position": "engine do=position"}
    results = assert_tiling_invariant(
        chains, stack, *engine, axes="TZCYX", dtype="float32", storage=storage, tiles=["16x16"]
    )
    expected = skew(stack.swapaxes(1, 2), z=2, border="mirror").swapaxes(1, 2)
    assert_same(results["skew"], expected.astype("float32"))
    t, z, band, y, x = np.indices(stack.shape)
    position = x + 100 * y + 10_000 * z + 100_000 * t + 1_000_000 * band
    assert_same(results["position"], position.astype("float32"))


@pytest.mark.oclgrind
@pytest.mark.exhaustive
def test_scratch_aligned_blocks_and_raw_kernels(engine, storage):
    image = random_image((35, 37), "uint8", bands=2)
    chains = {"staged": "engine do=staged", "grouped": ["engine do=skew", "engine do=grouped"]}
    results = assert_tiling_invariant(chains, image, *engine, dtype="float32", storage=storage)
    assert_close(results["staged"], image.reshape(7, 5, 37, 2)[:, ::-1].reshape(image.shape), 0)
    assert_close(results["grouped"], ndimage.correlate1d(skew_bands(image), [1, 0, -1], axis=0), 0)


@pytest.mark.oclgrind
def test_the_last_vendor_define_that_matches_holds(engine):
    device = next(device for device in halotile_json("devices") if device["default"])
    expected = {"pocl": 4, "nvidia": 5}.get(device["vendor"], 3 if device["kind"] == "gpu" else 2)
    assert_same(
        apply("engine do=vendor", np.zeros((2, 3), "u1"), *engine), np.full((2, 3), expected, "u1")
    )


def test_rounding_is_half_to_even_and_saturates(engine):
    image = np.array([[-3, -0.5, 0.5, 1.5, 2.5, 254.5, 255.5, 1e30]], "float32")
    result = apply("", image, dtype="uint8", says="3 of 8 samples saturate")
    assert result.tolist() == [[0, 0, 0, 2, 2, 254, 255, 255]]


def test_rescale_maps_white():
    image = random_image((5, 7), "uint16")
    assert_close(apply("[output]\ntype = uint8\nrescale = yes", image), image / 257)


def test_precision(engine):
    image = 1e9 + random_image((9, 11), "uint8").astype("float64")
    assert_same(apply("engine do=skew", image, *engine), skew_bands(image))
    single = apply("engine do=skew", image, *engine, "--set", "pipeline.precision=single")
    assert_same(single, single.astype("float32").astype("float64"))
    assert_close(single, skew_bands(image))


def test_odd_depths_stay_while_values_fit(engine, tmp_path):
    source = tmp_path / "bits.tif"
    tifffile.imwrite(source, random_image((9, 21)) > 127, photometric="minisblack")
    results = apply("engine do=least", source, *engine), apply("engine do=skew", source, *engine)
    assert [result.dtype for result in results] == [bool, np.uint8]
    assert_close(results[1], skew_bands(tifffile.imread(source)))


@pytest.mark.parametrize(
    ("do", "message"),
    [
        ("broken", r"engine\.cl:31:.*no_such_name"),
        ("nameless", "step engine: its filter is faulty: there is no source for its pass absent"),
        ("unfinished", "its filter is faulty: its result is partial"),
    ],
)
def test_a_faulty_filter_gets_one_message(engine, tmp_path, do, message):
    source, output = write_image(tmp_path / "in.tif", random_image()), tmp_path / "out.tif"
    assert re.search(
        message, fails(2, "run", *engine, "-e", f"engine do={do}", source, "-o", output)
    )
    assert list(tmp_path.iterdir()) == [source]


def test_one_program_serves_every_size(engine, tmp_path):
    env = {"HALOTILE_CACHE_DIR": tmp_path}
    cached = []
    for shape, sigma in [((30, 40), 1.0), ((301, 17), 1.05)]:
        apply_each({"blur": f"gaussian sigma={sigma}"}, random_image(shape), env=env)
        cached.append(set(tmp_path.rglob("*")))
    assert cached[0]
    assert cached[1] == cached[0]
