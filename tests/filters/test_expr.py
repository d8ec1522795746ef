"""The expression language against NumPy."""

import re
import shlex

import numpy as np
import pytest
import tifffile

from support import (
    apply,
    assert_close,
    assert_same,
    assert_tiling_invariant,
    fails,
    halotile,
    random_image,
    write_image,
)
from support.pipelines import branches


def step(text, more=""):
    return f"expr {shlex.quote('expr=' + text)} {more}"


def check(cases, images, more="", **options):
    """Runs {text: expected} as the bands of one step, and so as one program."""
    result = apply(step(",\n".join(cases), more), images, **options)
    for band, (text, expected) in enumerate(cases.items()):
        expected = np.broadcast_to(expected, result.shape[:2]).astype(float)
        np.testing.assert_allclose(result[..., band], expected, 2e-5, 1e-5, err_msg=text)


def test_ndvi(storage):
    image = random_image(dtype="uint16", bands=4)
    image[3, 5] = 0
    result = assert_tiling_invariant(step("(a[4] - a[3]) / (a[4] + a[3])"), image, storage=storage)
    red, infrared = image[..., 2].astype(float), image[..., 3].astype(float)
    assert result.dtype == "float32"
    with np.errstate(invalid="ignore"):
        assert_close(result, (infrared - red) / (infrared + red))


def test_operators_and_their_precedence():
    image = random_image((13, 29), "int8")
    a, (y, x) = image.astype(float), np.indices(image.shape)
    cases = {
        "1 + 2 * A - 8 / 4 / 2 - 3": 2 * a - 3,
        "-a^2 + 2**3**2 + 2^-1": -(a**2) + 512.5,
        "a^3 + x^0.5": a**3 + x**0.5,
        "a % 7 + a % -2.5": a % 7 + a % -2.5,
        "(a * 1099511627776) % 7": (a * 2**40) % 7,
        "a < 3 == a >= -3": (a < 3) == (a >= -3),
        "a <= 0 || a > 50 && a != 77": (a <= 0) | ((a > 50) & (a != 77)),
        "!a + !!x": (a == 0) * 1 + (x != 0),
        "a < 0 ? 1 : a < 50 ? x ? 2 : 3 : 4": np.select([a < 0, a < 50], [1, 3 - (x != 0)], 4),
        "X + Y * Width + height + PI": x + y * 29 + 13 + np.pi,
        "Source\n \u2212 .5e1 \u00d7 +2.": a - 10,
    }
    check(cases, image)


def test_functions():
    image = random_image((13, 29), "float32") * 0.9 + 0.05
    a = image.astype(float)
    names = [
        "sqrt",
        "cbrt",
        "exp",
        "log",
        "log2",
        "log10",
        "sin",
        "cos",
        "tan",
        "sinh",
        "cosh",
        "tanh",
        "degrees",
        "radians",
    ]
    cases = {f"{name}(a)": getattr(np, name)(a) for name in names}
    cases |= {f"a{name}(a)": getattr(np, f"arc{name}")(a) for name in ("sin", "cos", "tan")}
    half = np.indices(a.shape)[1] / 2 - 5
    for name in ("floor", "ceil", "trunc", "round", "abs", "sign"):
        cases[f"{name}(x / 2 - 5)"] = getattr(np, name)(half)
    cases |= {
        "LN (a) + pow(a, 1.5)": np.log(a) + a**1.5,
        "hypot(a, 2) + atan2(a, -1)": np.hypot(a, 2) + np.arctan2(a, -1),
        "min(a, 0.7, 1 - a) + 2 * max(a,0.5)": np.minimum(a, 1 - a) + 2 * np.maximum(a, 0.5),
        "clamp(a, 0.2, 0.6) + clip(a, 0.5, 1)": a.clip(0.2, 0.6) + a.clip(0.5, 1),
        "where(a > 0.5, a, 7)": np.where(a > 0.5, a, 7),
    }
    check(cases, image)


def test_validity(storage):
    image = random_image((37, 41), "int16", nodata=-9999)
    image[:16] = random_image((16, 41), "int16", invalid=0.3, nodata=-9999)
    hole, (_, x) = image == -9999, np.indices(image.shape)
    a = np.where(hole, np.nan, image)
    cases = {
        "a > 0": np.where(hole, np.nan, a > 0),
        "a != 1 ? 1 : 2": np.where(hole, np.nan, 1 + (a == 1)),
        "!a": np.where(hole, np.nan, a == 0),
        "a^0": a * 0 + 1,
        "min(a, 5)": np.minimum(a, 5),
        "max(5, a)": np.maximum(a, 5),
        "valid(a) ? a : 7": np.where(hole, 7, a),
        "a == nodata": hole,
        "x > 9 ? a : nodata": np.where(x > 9, a, np.nan),
        "valid(a) && a > 0": a > 0,
        "x > 9 || a > 0": np.where(hole & (x <= 9), np.nan, (x > 9) | (a > 0)),
        "1 / x + 1 % x": np.where(x, 1 / np.maximum(x, 1) + (x > 1), np.nan),
        "sqrt(x - 3) > 0": np.where(x < 3, np.nan, x > 3),
    }
    check(cases, image, nodata=-9999, storage=storage, tile="16x16")


def test_inputs_by_name_and_letter_with_one_band_repeated():
    image, dark = random_image((1, 43), bands=3), random_image((1, 43), "float32")
    images = {"source": image, "dark frame": dark}
    result = apply(step("Dark Frame * b + a - source[2]", "'input=dark frame,source'"), images)
    assert_close(result, dark[..., None] * (image + 1.0) - image[..., 1:2])


def test_float64_keeps_its_digits():
    image = random_image((1, 1), "float64")
    assert_same(apply(step("a * 0.1 + 1 / 3"), image, dtype="float64"), image * 0.1 + 1 / 3)


def test_planes():
    stack = random_image((2, 3, 5, 7), "uint8")
    t, z = np.indices(stack.shape)[:2]
    assert_close(
        apply(step("a + 1000 * z + 5000 * t"), stack, axes="TZYX"), stack + 1000 * z + 5000 * t, 0
    )


@pytest.mark.exhaustive
def test_the_longest_and_deepest_expressions_are_accepted(tmp_path):
    source = write_image(tmp_path / "in.tif", random_image((3, 3)))
    for text in "-a" + "+a" * 4999, "(" * 128 + "a" + ")" * 128:
        assert "expr" in halotile("plan", "-e", f"expr expr={text}", source).stdout


def test_only_what_can_be_invalid_declares_nodata(tmp_path):
    never = ["a / (a + 1) + sqrt(a) + log(a + 1) + a % 3", "valid(1 / a) + (a - 1)^2"]
    may = ["1 / a", "sqrt(a - 1)", "exp(a) - exp(a)", "0 * log(a)", "a > 1 ? a : nodata"]
    source = write_image(tmp_path / "in.tif", np.uint8([[0, 1, 255]]))
    pipeline = tmp_path / "all.ini"
    steps = {f"n{i}": step(text) for i, text in enumerate(never + may)}
    pipeline.write_text(branches({**steps, "last": "linear"}, None))
    halotile("run", pipeline, source, "-o", tmp_path / "out.tif")
    for name, text in zip(steps, never + may):
        with tifffile.TiffFile(tmp_path / f"out.{name}.tif") as tiff:
            assert ("GDAL_NODATA" in tiff.pages[0].tags) == (text in may), text
            assert np.isnan(tiff.asarray()).any() == (text in may), text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 + sqr(a)", "character 5 .*did you mean 'sqrt'"),
        ("a +\n  sorce", "character 1 of line 2 .*did you mean 'source'"),
        ("b4 - b3", r"did you mean 'a\[4\]'"),
        ("a + b", "character 5 .*has 1 input"),
        ("a[0]", "3 bands.*count from 1"),
        ("a[4]", "3 bands"),
        ("a[x]", "whole number"),
        ("(a + 1", r"end of expr.*'\)' is missing"),
        ("a + 1)", r"character 6 .*no '\('"),
        ("a *", "end of expr"),
        ("2a", "operator"),
        ("a ? 1", "':'"),
        ("a[1] * 0,5", "decimal comma"),
        ("a > 1 & a < 5", "to join two comparisons, write &&"),
        ("a == 1 | a == 5", "write ||"),
        ("a & 0.5", "& takes whole numbers"),
        ("a | 2e16", "up to 53 bits"),
        ("a >> -1", "less than 0 places"),
        ("1 < a < 5", "do not chain"),
        ("atan2(a)", "takes 2 arguments"),
        ("1e999", "too large"),
        ("a, a[1]", r"name one, as in source\[1\]"),
        ("a */ }", "character 4"),
        pytest.param("a" + "+a" * 5000, "limit is 10000", id="long"),
        pytest.param("(" * 129 + "a" + ")" * 129, "limit is 128", id="deep"),
        pytest.param("-" * 100000 + "a", "limit is 128", id="signs"),
    ],
)
def test_refusals(tmp_path, text, message):
    source = write_image(tmp_path / "in.tif", random_image((3, 3), bands=3))
    pipeline = tmp_path / "bad.ini"
    pipeline.write_text(f"[expr]\nexpr = {text}\n")
    said = fails(2, "run", pipeline, source, "-o", tmp_path / "out.tif")
    assert "bad.ini:2" in said
    assert re.search(message, said), said


BIT_CASES = [
    "a & 8 == 0",
    "a >> 3 & 0b11",
    "a & 0xF0 | 1 << 2 + 1",
    "~a & 0x7FFF",
    "a | b >> 1",
    "(a & 3 == 1) & (b & 4 != 0) | (a > b)",
    "a >> (b & 31)",
    "(a & 255) << (b & 7)",
    "-a >> 2",
    "a >> 70",
]


@pytest.mark.filters
@pytest.mark.parametrize(
    "dtype",
    ["uint16", "int32", *(pytest.param(t, marks=pytest.mark.exhaustive) for t in ("i1", "u4"))],
)
def test_bits_are_pythons(dtype, storage):
    images = {"source": random_image((13, 29), dtype), "b": random_image((13, 29), dtype, seed=1)}
    text = ",\n".join([*BIT_CASES, "xor(a, b)"])
    result = apply(step(text, "input=source,b"), images, storage=storage, tile="16x16")
    a, b = (image.astype(object) for image in images.values())
    for band, case in enumerate([*BIT_CASES, "a ^ b"]):
        expected = eval(case, {"a": a, "b": b}).astype("int64")
        np.testing.assert_array_equal(result[..., band], expected, case)


@pytest.mark.filters
def test_bits_beyond_a_float_stay_exact_in_later_steps():
    image = random_image((13, 29), "uint16")
    steps = [step("a << 16 | a >> 1"), "flip", step("xor(a, 0xFFFFFFFF)")]
    wide = image[:, ::-1].astype("int64")
    assert_same(apply(steps, image), ((wide << 16 | wide >> 1) ^ 0xFFFFFFFF).astype("float64"))


@pytest.mark.filters
def test_what_has_no_exact_bits_is_invalid():
    image = np.array([[5, -3, 2.5, np.nan, np.inf, 2**24 - 1, 2**24, 1e30]], "float32")
    lost = [np.nan] * 3
    cases = {
        "a & 1": [1, 1, *lost, 1, *lost[:2]],
        "a << 1": [10, -6, *lost, *lost],
        "64 >> a": [2, np.nan, *lost, 0, *lost[:2]],
    }
    check(cases, image)


def test_bits_that_would_be_lost_are_refused(tmp_path):
    def refusal(image, *settings):
        source = write_image(tmp_path / "in.tif", image)
        flags = [f"--set={setting}" for setting in settings]
        return fails(2, "run", "-e", "expr expr=a&1", source, "-o", tmp_path / "out.tif", *flags)

    assert "precision = single" in refusal(random_image(dtype="u4"), "pipeline.precision=single")
    assert "unscale = no" in refusal(random_image(dtype="uint16"), "source.scale=2")
    large = random_image((13, 29), "int64")
    assert "over 53 bits" in refusal(large)
    assert_same(apply(step("a & 1"), large >> 11), (large >> 11 & 1).astype("float64"))
