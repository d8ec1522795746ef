"""Filters that work across the bands of a pixel."""

import cv2
import numpy as np
import pytest
import tifffile
from scipy import ndimage
from skimage import color

from support import (
    apply,
    apply_each,
    assert_close,
    assert_same,
    assert_tiling_invariant,
    fails,
    halotile,
    random_image,
    write_image,
)

LUMA = [0.2125, 0.7154, 0.0721]
MATRIX = np.array([[0.5, 0, -0.25], [1, 2, 3]])
MIX = "mix matrix=0.5,0,-0.25/1,2,3 offset=7,-2"


def linear_light(v):
    return np.where(v > 0.04045, ((v + 0.055) / 1.055) ** 2.4, v / 12.92)


def ramp(image, values, colours):
    return np.stack([np.interp(image, values, band) for band in np.transpose(colours)], -1)


def stains(rgb, vectors):
    return color.separate_stains(rgb, np.linalg.inv(vectors))


def brovey(image, pan, weights):
    estimate = (image @ weights)[..., None]
    return image * np.where(estimate == 0, 0, pan[..., None] / np.where(estimate == 0, 1, estimate))


def test_eight_bit_colour(storage):
    image = random_image(bands=3)
    image[0, :2] = [[0, 0, 0], [255, 255, 255]]
    pan = random_image(seed=1)
    steps = {
        "bands": "bands select=3,1,1,2,3",
        "stack": "stack input=pan,source,pan",
        "gray": "gray",
        "mix": MIX,
        "linear": "colorspace to=linear",
        "lab": "colorspace to=lab float=yes illuminant=d65",
        "hed": "stains",
        "ndi": "ndi bands=3,1",
        "sharp": "pansharpen input=pan,source",
    }
    got = assert_tiling_invariant(
        steps, {"source": image, "pan": pan}, dtype="float32", storage=storage, tiles=["48x17"]
    )
    exact = image.astype(float)
    assert_close(got["bands"], exact[..., [2, 0, 0, 1, 2]], 0)
    assert_close(got["stack"], np.dstack([pan, image, pan]), 0)
    assert_close(got["gray"], color.rgb2gray(image) * 255)
    assert_close(got["mix"], exact @ MATRIX.T + [7, -2])
    assert_close(got["linear"], linear_light(exact / 255) * 255)
    assert_close(got["lab"], color.rgb2lab(image))
    assert_close(got["hed"], color.rgb2hed(image))
    with np.errstate(invalid="ignore"):
        assert_close(got["ndi"], (exact[..., 2] - exact[..., 0]) / (exact[..., 2] + exact[..., 0]))
    assert_close(got["sharp"], brovey(exact, pan, np.full(3, 1 / 3)))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.exhaustive
def test_floats_with_invalid_samples(dtype):
    steps = {
        "bands": "bands select=2",
        "gray": "gray",
        "mix": MIX,
        "linear": "colorspace to=linear",
        "back": ["colorspace to=lab", "colorspace to=srgb"],
        "own": "stains vectors=0.6,0.7,0.3/0.1,0.9,0.2 background=1,0.9,0.8",
        "sharp": "pansharpen input=source,pan weights=0.2,0.3,0.5",
    }
    for shape in [(67, 101), (1, 1), (1, 37)]:
        image = random_image(shape, dtype, bands=3, invalid=0.05)
        pan = random_image(shape, dtype, seed=2, invalid=0.05)
        got = apply_each(steps, {"source": image, "pan": pan}, "--tile", "32x32", dtype=dtype)
        exact, tolerance = image.astype(float), 1e-5 if dtype == "float32" else 1e-12
        holes = np.where(np.isnan(image).any(-1, keepdims=True), np.nan, 0)
        vectors = [[0.6, 0.7, 0.3], [0.1, 0.9, 0.2]]
        vectors.append(np.cross(*vectors))
        sums = [exact[..., 0] / 2 - exact[..., 2] / 4 + 7, exact @ MATRIX[1] - 2]
        assert_same(got["bands"], image[..., 1])
        assert_close(got["gray"], exact @ LUMA, tolerance)
        assert_close(got["mix"], np.dstack(sums), tolerance)
        assert_close(got["linear"], linear_light(exact), tolerance)
        assert_close(got["back"], exact + holes, 5 * tolerance)
        assert_close(got["own"], stains(exact / [1, 0.9, 0.8], vectors) + holes, tolerance)
        assert_close(got["sharp"], brovey(exact, pan, [0.2, 0.3, 0.5]), tolerance)


def test_named_stains():
    image = random_image((19, 23), "uint16", bands=3)
    for name in ["hdx", "hax", "hpx", "fgx", "bex"]:
        expected = color.separate_stains(image, getattr(color, f"{name}_from_rgb"))
        assert_close(apply(f"stains stains={name}", image), expected)
    haematoxylin_and_eosin = [color.rgb_from_hpx[0], color.rgb_from_bex[1]]
    expected = stains(image, [*haematoxylin_and_eosin, np.cross(*haematoxylin_and_eosin)])
    assert_close(apply("stains stains=he", image), expected)


@pytest.mark.parametrize(("dtype", "signed", "unit"), [("uint8", "i1", 1), ("uint16", "i2", 256)])
@pytest.mark.exhaustive
def test_lab_is_stored_as_tiff_says(tmp_path, dtype, signed, unit):
    image = random_image(dtype=dtype, bands=3)
    white = np.iinfo(dtype).max
    source, lab = write_image(tmp_path / "in.tif", image, rgb=True), tmp_path / "lab.tif"
    halotile("run", "-e", "colorspace to=lab illuminant=d65", source, "-o", lab)
    with tifffile.TiffFile(lab) as tiff:
        assert tiff.pages[0].photometric == tifffile.PHOTOMETRIC.CIELAB
        stored = tiff.asarray()
    exact = color.rgb2lab(image)
    assert_close(stored[..., 0], exact[..., 0] * white / 100)
    assert_close(stored.view(signed)[..., 1:], exact[..., 1:] * unit)

    rounded = np.dstack([stored[..., 0] / white * 100, stored.view(signed)[..., 1:] / unit])
    assert_close(
        apply("colorspace to=srgb illuminant=d65", lab), color.lab2rgb(rounded) * white, 1e-4
    )


def test_cmyk(tmp_path):
    inks = random_image(bands=4)
    tifffile.imwrite(tmp_path / "in.tif", inks, photometric="separated")
    expected = (1 - inks[..., :3] / 255) * (255 - inks[..., 3:])
    assert_close(apply("colorspace to=srgb", tmp_path / "in.tif"), expected)


def test_colormap(storage):
    image = random_image(dtype="int16", invalid=0.1, nodata=-32768)
    exact = np.where(image == -32768, np.nan, image)
    low, high = np.nanmin(exact), np.nanmax(exact)
    stops = "stops='9000 #FFF, -20000 #102030\n-1e3: #ff0080'"
    colours = [[16, 32, 48], [255, 0, 128], [255, 255, 255]]
    steps = {
        "own_range": "colormap name=gray",
        "stops": f"colormap {stops}",
        "moved": f"colormap {stops} min=0 max=2900 reverse=yes",
        "percent": "colormap stops='10% #00000000, 50 % #ff000080' min=0",
        "edge": f"colormap stops='{image[0, 1]} #000, {image[0, 1]} #0f0'",
    }
    got = assert_tiling_invariant(
        steps, image, nodata=-32768, dtype="float32", storage=storage, tiles=["48x17"]
    )
    assert_close(got["own_range"], ramp(exact, [low, high], [[0] * 3, [255] * 3]))
    assert_close(got["stops"], ramp(exact, [-20000, -1000, 9000], colours))
    assert_close(got["moved"], ramp(exact, [0, 1000, 2900], colours[::-1]))
    assert_close(got["percent"], ramp(exact, [high / 10, high / 2], [[0] * 4, [255, 0, 0, 128]]))
    assert_close(got["edge"][..., 1], (exact >= image[0, 1]) * 255 + exact * 0)


def test_named_ramps():
    levels = np.arange(256, dtype="uint8")[None]
    for name in ["viridis", "magma", "inferno", "plasma", "cividis", "turbo"]:
        published = cv2.applyColorMap(levels, getattr(cv2, f"COLORMAP_{name.upper()}"))[..., ::-1]
        got = apply(f"colormap name={name} min=0 max=255", levels)
        assert got.dtype == np.uint8
        assert np.abs(got.astype(int) - published).mean() < 1.5, name


def test_colormap_of_each_plane():
    stack = random_image((3, 9, 11), "float32") * np.float32([1, 5, 9])[:, None, None]
    got = apply("colormap name=gray scope=plane", stack, axes="ZYX")
    low, high = stack.min((1, 2), keepdims=True), stack.max((1, 2), keepdims=True)
    red = got[..., 0] if got.shape[-1] == 3 else got[:, 0]
    assert_close(red, (stack - low) / (high - low) * 255)


def hard_light(base, top):
    return np.where(top <= 0.5, 2 * base * top, 1 - 2 * (1 - base) * (1 - top))


def soft_light(base, top):
    lifted = np.where(base <= 0.25, 16 * base**3 - 12 * base**2 + 4 * base, np.sqrt(base))
    darker = base - (1 - 2 * top) * base * (1 - base)
    return np.where(top <= 0.5, darker, base + (2 * top - 1) * (lifted - base))


MODES = {
    "normal": lambda base, top: top,
    "multiply": np.multiply,
    "screen": lambda base, top: 1 - (1 - base) * (1 - top),
    "overlay": lambda base, top: hard_light(top, base),
    "softlight": soft_light,
    "hardlight": hard_light,
    "darken": np.minimum,
    "lighten": np.maximum,
    "add": np.add,
    "subtract": np.subtract,
    "difference": lambda base, top: np.abs(base - top),
    "divide": np.divide,
}


def test_blend_modes():
    base, top = random_image(dtype="uint16", bands=3), random_image(dtype="float32", invalid=0.1)
    steps = {mode: f"blend input=source,top mode={mode} opacity=0.7" for mode in MODES}
    got = apply_each(steps, {"source": base, "top": top}, dtype="float32")
    for mode, function in MODES.items():
        blended = function(base / 65535, top[..., None].astype(float))
        assert_close(got[mode], 0.3 * base + 0.7 * 65535 * blended)


def test_a_difference_of_signed_samples_is_widened():
    base, top = random_image(dtype="int16"), random_image(dtype="int16", seed=1)
    result = apply("blend input=source,top mode=difference", {"source": base, "top": top})
    assert_close(result, abs(base.astype(float) - top))
    assert result.max() > 40000


@pytest.mark.parametrize("kind", ["unassalpha", "assocalpha"])
@pytest.mark.exhaustive
def test_alpha(tmp_path, kind):
    def store(name, colours, alpha):
        stored = np.dstack([colours * alpha if kind == "assocalpha" else colours, alpha])
        options = {"rgb": colours.shape[2] == 3, "extrasamples": [kind]}
        return write_image(tmp_path / name, stored.astype("float32"), **options)

    def expect(name, colours, alpha, premultiplied=kind == "assocalpha"):
        assert_close(got[name], np.dstack([colours * alpha if premultiplied else colours, alpha]))

    rgb, alpha, gray, cover = np.split(random_image(dtype="float64", bands=6), [3, 4, 5], -1)
    images = {"source": store("a.tif", rgb, alpha), "other": store("b.tif", gray, cover)}
    steps = {
        "gray": "gray",
        "mix": MIX,
        "linear": "colorspace to=linear",
        "hed": "stains",
        "ramp": "colormap input=other name=gray min=0 max=1",
        "blend": "blend input=other,source mode=multiply opacity=0.5",
    }
    got = apply_each(steps, images, dtype="float32")
    expect("gray", (rgb @ LUMA)[..., None], alpha)
    expect("mix", rgb @ MATRIX.T + [7, -2], alpha)
    expect("linear", linear_light(rgb), alpha)
    expect("hed", color.rgb2hed(rgb), alpha)
    expect("ramp", np.dstack([gray] * 3) * 255, cover * 255, premultiplied=False)
    top = alpha / 2
    both = top + cover - top * cover
    shown = top * (1 - cover) * rgb + top * cover * rgb * gray + (1 - top) * cover * gray
    expect("blend", shown / both, both)


def test_stack_widens_its_type_and_ndi_takes_two_files():
    first, second = random_image(dtype="uint8"), random_image(dtype="int16", invalid=0.1, nodata=-9)
    steps = {"stack": "stack input=source,b", "ndi": "ndi input=source,b"}
    got = apply_each(steps, {"source": first, "b": second})
    assert_same(got["stack"], np.dstack([first, second]))
    a, b = first.astype(float), second.astype(float)
    assert got["ndi"].dtype == np.float32
    assert_close(got["ndi"], (a - b) / np.where(a + b == 0, np.nan, a + b))


@pytest.mark.parametrize(
    ("step", "photometric", "extra"),
    [
        ("bands select=3,2,1,4", "RGB", (2,)),
        ("bands select=3,2,1,4 as=gray", "MINISBLACK", (0, 0, 0)),
        ("bands select=2,4", "MINISBLACK", (2,)),
        ("gray", "MINISBLACK", (2,)),
    ],
)
def test_colour_model_of_the_output(tmp_path, step, photometric, extra):
    source = write_image(tmp_path / "in.tif", random_image(bands=4), rgb=True, alpha=True)
    halotile("run", "-e", step, source, "-o", tmp_path / "out.tif")
    with tifffile.TiffFile(tmp_path / "out.tif") as tiff:
        assert (tiff.pages[0].photometric.name, tiff.pages[0].extrasamples) == (photometric, extra)


@pytest.mark.parametrize(
    ("step", "bands", "message"),
    [
        ("bands select=0", 3, "counted from 1"),
        ("bands select=1,4", 3, "it has 3"),
        ("bands select=1.5", 3, "lacks"),
        ("bands select=1,2 as=rgb", 3, "needs 3 bands"),
        ("gray", 5, "choose three"),
        ("mix matrix=1,2", 3, "needs 3"),
        ("mix matrix=1,2,3 offset=1,2", 3, "each row"),
        ("colorspace to=lab", 1, "red, green and blue"),
        ("colormap", 3, "one band"),
        ("colormap min=2 max=1", 1, "above min"),
        ("colormap name=gray stops=#000,#fff", 1, "not both"),
        ("colormap stops=0 #000", 1, "two stops"),
        ("colormap stops=0 #000, 0,5 #fff", 1, "decimal point"),
        ("colormap stops=0 #000, 1 #ffff", 1, "stop 2"),
        ("colormap stops=0 #000, 50% #fff", 1, "stop 2"),
        ("stains vectors=1,2,3/2,4,6", 3, "told apart"),
        ("stains background=0", 3, "above 0"),
        ("ndi", 3, "it has 3"),
        ("ndi bands=1", 3, "two numbers"),
        ("pansharpen input=source,source", 3, "panchromatic"),
    ],
)
def test_refusals(tmp_path, step, bands, message):
    source = write_image(tmp_path / "in.tif", random_image((5, 7), bands=bands))
    assert message in fails(2, "run", "-e", step, source, "-o", tmp_path / "out.tif")


@pytest.mark.parametrize(
    ("photometric", "planar", "dtype"),
    [("cielab", False, "uint8"), ("cielab", True, "uint16"), ("icclab", False, "uint8")],
)
def test_lab_is_filtered_across_neutral(tmp_path, photometric, planar, dtype):
    half = np.iinfo(dtype).max // 2 + 1
    lab = random_image(bands=3).astype(int) // 8 + [90, -16, -16]
    bias = [0, half, half] if photometric == "icclab" else 0
    stored = (lab + bias).astype(dtype)
    source, output = tmp_path / "in.tif", tmp_path / "out.tif"
    tifffile.imwrite(
        source,
        np.moveaxis(stored, -1, 0) if planar else stored,
        photometric=photometric,
        planarconfig="separate" if planar else "contig",
    )
    halotile("run", "-e", "mean radius=1 border=nearest", source, "-o", output)
    with tifffile.TiffFile(output) as tiff:
        assert tiff.pages[0].photometric.name.lower() == photometric
        got = (tiff.asarray().astype(int) - bias + half) % (2 * half) - half
    expected = ndimage.uniform_filter(lab.astype(float), (3, 3, 1), mode="nearest")
    assert np.abs(got - expected).max() <= 0.5
