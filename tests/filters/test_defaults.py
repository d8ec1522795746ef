"""Holds every filter in the registry to the rules for defaults.

What does not fit is widened, classes are not mixed, and what a file states is applied. A new filter
comes here through its line in examples/, and is excused only by its name in a list below.
"""

import numpy as np
import pytest
import tifffile

from support import apply, apply_each, assert_close, random_image, read_image, run, write_image
from support.command import plan_refusal
from support.examples import EXAMPLES, steps_of, wants_of
from support.pipelines import chain

pytestmark = pytest.mark.filters

GDAL_METADATA, ORIENTATION = 42112, 274
GEOTIFF = [
    (33550, "d", 3, (30, 30, 0), False),
    (33922, "d", 6, (0, 0, 0, 500000, 5000000, 0), False),
    (34735, "H", 12, (1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32632), False),
]
# The groups with most to get wrong stay in the quick run.
QUICK = {("tone", ""), ("tone", "inputs=2"), ("colour", "bands=3"), ("stack", "stack")}
GROUPS = [
    pytest.param(*group, marks=[] if group in QUICK else pytest.mark.exhaustive)
    for group in EXAMPLES
]
# Sharpening and resampling keep the type, and may overshoot it beside an edge.
OVERSHOOT = {"convolve", "unsharp", "pansharpen", "resize", "rotate"}
# Settings under which a filter scales or mixes, where its example does not.
HARDER = {
    ("tone", ""): {
        "tiny_gain": "linear gain=0.0001",
        "large_gain": "linear gain=300",
        "shift": "linear offset=-70000",
        "curve_to_one": "curve points=0,0,255,1",
        "tall_curve": "curve points=0,-70000,255,70000",
        "large_class": "reclassify ranges=0,255,70001",
        "half_class": "reclassify ranges=0,255,0.5 others=zero",
    },
    ("detail", ""): {
        "laplacian": "convolve matrix=0,1,0/1,-4,1/0,1,0",
        "box_sum": "convolve matrix=1,1,1/1,1,1/1,1,1",
    },
    # Lab in integers has a scale and an offset of its own, which test_colour.py checks.
    ("colour", "bands=3"): {"colorspace": "colorspace to=lab float=yes"},
    ("geometry", ""): {"deep_fill": "pad margin=2 fill=-99999"},
    ("colour", "bands=3 inputs=2"): {
        f"blend_{mode}": f"blend mode={mode} input=source,second"
        for mode in ("add", "subtract", "difference", "divide")
    },
    ("stack", "stack"): {name: f"project method={name}" for name in ("mean", "sum", "stddev")},
}


def inputs_for(needs, dtype, levels=None):
    """Noise over the type's range, or over some levels from 1, and the options that write it."""
    wants = wants_of(needs)
    shape = (3, 41, 67) if "stack" in wants else (41, 67)
    images = {
        name: random_image(shape, dtype, bands=int(wants.get("bands", 1)), seed=seed, nodata=0)
        for seed, name in enumerate(["source", "second"][: int(wants.get("inputs", 1))])
    }
    if levels:
        images = {name: image % levels + 1 for name, image in images.items()}
    return images, {"axes": "ZYX"} if "stack" in wants else {}


def run_twice(steps, images, **options):
    """Each step's output under default settings, and as float64 before any rounding."""
    text = "".join(
        chain(f"step_{name}", step)
        + f"[output {name}]\ninput = step_{name}\n"
        + f"[output exact_{name}]\ninput = step_{name}\ntype = float64\n"
        for name, step in steps.items()
    )
    results = apply(text + "[output]\ninput = source\n", images, **options)
    return {name: (results[name], results[f"exact_{name}"]) for name in steps}


@pytest.mark.parametrize(
    "dtype",
    ["uint16", *(pytest.param(t, marks=pytest.mark.exhaustive) for t in ("uint8", "int16"))],
)
@pytest.mark.parametrize(("family", "needs"), GROUPS)
def test_no_result_is_clipped_or_rounded_away(family, needs, dtype):
    images, options = inputs_for(needs, dtype)
    steps = steps_of(family, needs) | HARDER.get((family, needs), {})
    if dtype == "int16":
        # A photographic blend is defined from black to white, and a flat field is above 0.
        for name in images.keys() if "blend" in steps else images.keys() - {"source"}:
            images[name] = np.maximum(abs(images[name]), 1)
    for name, (stored, exact) in run_twice(steps, images, **options).items():
        valid = np.isfinite(exact)
        stored, exact = stored[valid], exact[valid]
        if stored.dtype.kind == "f":
            np.testing.assert_allclose(stored, exact, rtol=1e-7, err_msg=name)
            continue
        limits = np.iinfo(stored.dtype)
        expected = np.clip(exact, limits.min, limits.max) if name in OVERSHOOT else exact
        assert np.abs(stored - expected).max() <= 0.5, f"{name} clips"
        assert np.ptp(exact) >= 16 or (exact == stored).all(), f"{name} rounds its result away"


def write_classes(path, image, **options):
    """A class map as a GIS stores it: with a palette, or where it has several bands, marked."""
    items = "".join(
        f'<Item name="DESCRIPTION" sample="{band}" role="description">cover</Item>'
        f'<Item name="LAYER_TYPE" sample="{band}">thematic</Item>'
        for band in range(4)
    )
    tags = [*GEOTIFF, (GDAL_METADATA, "s", 0, f"<GDALMetadata>{items}</GDALMetadata>", False)]
    if image.ndim == 2:
        options.update(photometric="palette", colormap=random_image((3, 256), "uint16"))
    return write_image(path, image, nodata=0, extratags=tags, **options)


def is_function_of(result, sources):
    """Whether equal source pixels have equal results."""
    keys = np.concatenate(
        [source.reshape(result.shape[0] * result.shape[1], -1) for source in sources], 1
    )
    pairs = np.concatenate([keys, result.reshape(len(keys), -1)], 1)
    return len(np.unique(pairs, axis=0)) == len(np.unique(keys, axis=0))


@pytest.mark.parametrize(("family", "needs"), GROUPS)
def test_no_filter_makes_classes_up(tmp_path, family, needs):
    """Each step is refused, or its result is no longer the map's quantity, or has only the map's
    classes, or renumbers them one by one and has no palette."""
    images, options = inputs_for(needs, "uint8", levels=3)
    images = {name: image * 40 for name, image in images.items()}
    images["source"][..., 5:8, 5:8] = 0
    paths = {
        name: write_classes(tmp_path / f"{name}.tif", image, **options)
        for name, image in images.items()
    }
    files = f"[second]\nfile = {paths['second']}\n" if "second" in paths else ""
    ini, outputs, text = tmp_path / "steps.ini", {}, ""
    for name, step in (steps_of(family, needs) | HARDER.get((family, needs), {})).items():
        ini.write_text(files + chain("result", step))
        if not plan_refusal(ini, paths["source"]):
            outputs[name] = tmp_path / f"out.{name}.tif"
            text += chain(f"step_{name}", step) + f"[output {name}]\n"
    ini.write_text(files + text + "[output]\ninput = source\n")
    done = run("run", ini, paths["source"], "-o", tmp_path / "out.tif")
    assert done.returncode == 0, done.stderr

    for name, path in outputs.items():
        with tifffile.TiffFile(path) as tiff:
            page = tiff.pages[0]
            has_palette = page.photometric == tifffile.PHOTOMETRIC.PALETTE
            is_cover = ">cover<" in page.tags.valueof(GDAL_METADATA, "")
        result = read_image(path)
        if name == "deep_fill":
            result = result[2:-2, 2:-2]
        if (has_palette or is_cover) and not set(np.unique(result[result == result])) <= {
            0,
            40,
            80,
            120,
        }:
            assert not has_palette, f"{name} keeps the palette for other indices"
            assert is_function_of(np.nan_to_num(result), images.values()), f"{name} mixes classes"


def read_physical(path):
    """The values that a GIS shows, for a file whose bands are packed alike."""
    with tifffile.TiffFile(path) as tiff:
        is_packed = 'role="scale"' in tiff.pages[0].tags.valueof(GDAL_METADATA, "")
    stored = read_image(path)
    return (stored * 0.5 + 3, 0.25) if is_packed else (stored, 0)


def run_files(folder, steps, images, keys="", **options):
    """Returns the path of each step's output."""
    folder.mkdir()
    paths = {name: write_image(folder / f"{name}.tif", images[name], **options) for name in images}
    text = f"[second]\nfile = {paths['second']}\n" if "second" in paths else ""
    for name, step in steps.items():
        text += chain(f"step_{name}", step) + f"[output {name}]\n"
    (folder / "steps.ini").write_text(keys + text + "[output]\ninput = source\n")
    done = run("run", folder / "steps.ini", paths["source"], "-o", folder / "out.tif")
    assert done.returncode == 0, done.stderr
    return {name: folder / f"out.{name}.tif" for name in steps}


# These see the packed integers, whose histogram is exact, and have tests of their own.
BY_HISTOGRAM = {"equalize", "clahe", "threshold", "stretch"}
# The physical values here are fractions, which are no labels.
TAKE_LABELS = {"watershed"}


@pytest.mark.exhaustive
@pytest.mark.parametrize(("family", "needs"), EXAMPLES)
def test_a_packed_file_gives_the_result_of_its_physical_values(tmp_path, family, needs):
    images, options = inputs_for(needs, "uint16", levels=400)
    images = {name: image + 200 for name, image in images.items()}
    steps = steps_of(family, needs) | HARDER.get((family, needs), {})
    steps = {name: step for name, step in steps.items() if name not in BY_HISTOGRAM | TAKE_LABELS}
    items = "".join(
        f'<Item name="{role.upper()}" sample="{band}" role="{role}">{value}</Item>'
        for band in range(4)
        for role, value in (("scale", 0.5), ("offset", 3))
    )
    tags = [*GEOTIFF, (GDAL_METADATA, "s", 0, f"<GDALMetadata>{items}</GDALMetadata>", False)]
    packed = run_files(tmp_path / "packed", steps, images, extratags=tags, **options)
    twins = {name: np.float32(image * 0.5 + 3) for name, image in images.items()}
    plain = run_files(tmp_path / "plain", steps, twins, extratags=GEOTIFF, **options)
    for name in steps:
        (result, rounding), expected = read_physical(packed[name]), read_image(plain[name])
        valid = np.isfinite(expected)
        if name in OVERSHOOT:
            expected = np.maximum(expected, 3)
        margin = rounding + 1e-5 * np.abs(expected[valid]).max() + (expected.dtype == "uint8")
        np.testing.assert_allclose(result[valid], expected[valid], 0, margin, err_msg=name)


@pytest.mark.exhaustive
@pytest.mark.parametrize(("family", "needs"), [key for key in EXAMPLES if "stack" not in key[1]])
def test_a_turned_file_shows_the_result_of_the_upright_picture(tmp_path, family, needs):
    images, _ = inputs_for(needs, "uint8")
    steps = steps_of(family, needs) | {
        "corner": "crop width=10 height=20",
        "emboss": "convolve matrix=-2,-1,0/-1,1,1/0,1,2",
        "ramp": "expr expr=a+x",
    }
    turned = {name: np.rot90(image) for name, image in images.items()}
    keys = [(ORIENTATION, "H", 1, 6, False)]
    stored = run_files(tmp_path / "turned", steps, turned, extratags=keys)
    for name, expected in apply_each(steps, images).items():
        result = read_image(stored[name])
        with tifffile.TiffFile(stored[name]) as tiff:
            if tiff.pages[0].tags.valueof(ORIENTATION, 1) == 6:
                result = np.rot90(result, -1)
        if result.dtype.kind == "f":
            assert_close(result, expected, 1e-4)
        else:
            assert np.abs(result.astype(int) - expected).max() <= 1, name
