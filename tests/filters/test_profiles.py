"""Colours by their ICC profile, and Lab as TIFF defines it. Pillow's Little CMS is the judge, on
Ghostscript's profiles and on some that are made here."""

import io
import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile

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
    read_image,
    write_image,
)

ICC = 34675
D50 = np.array([0.9642, 1, 0.8249])
# XYZ of red, green and blue under D50, from the published profiles.
SRGB = np.array(
    [[0.43604, 0.22248, 0.01392], [0.38511, 0.71691, 0.09707], [0.14305, 0.06061, 0.71391]]
)
ADOBE = np.array(
    [[0.60974, 0.31111, 0.01947], [0.20528, 0.62567, 0.06087], [0.14919, 0.06322, 0.74457]]
)
RGB, GRAY, INKS = (random_image((31, 45), bands=bands) for bands in (3, 1, 4))
PLAIN_INKS = (1 - INKS[..., :3] / 255) * (255 - INKS[..., 3:])


def xyz(values):
    return b"XYZ \0\0\0\0" + struct.pack(">3i", *np.rint(np.array(values) * 65536).astype(int))


def make_profile(space, connection, tags, name="made for a test"):
    text = name.encode() + b"\0"
    description = b"desc\0\0\0\0" + struct.pack(">I", len(text)) + text + bytes(78)
    tags = {b"desc": description, b"wtpt": xyz(D50), **tags}
    table, data, start = b"", b"", 132 + 12 * len(tags)
    for signature, body in tags.items():
        table += struct.pack(">4sII", signature, start + len(data), len(body))
        data += body + bytes(-len(body) % 4)
    header = struct.pack(
        ">I4xI4s4s4s12x4s28x", start + len(data), 0x2100000, b"scnr", space, connection, b"acsp"
    )
    return (header + xyz(D50)[8:]).ljust(128, b"\0") + struct.pack(">I", len(tags)) + table + data


def matrix_profile(primaries, gamma, name="made for a test"):
    curve = b"curv\0\0\0\0" + struct.pack(">IH", 1, round(gamma * 256))
    tags = {
        letter + b"XYZ": xyz(row) for letter, row in zip([b"r", b"g", b"b"], primaries, strict=True)
    }
    return make_profile(
        b"RGB ", b"XYZ ", tags | dict.fromkeys([b"rTRC", b"gTRC", b"bTRC"], curve), name
    )


def table_profile(space, black_or_paper, steps):
    """A profile whose Lab is black_or_paper + samples @ steps, for samples from 0 to 1."""
    corners = np.indices([2] * len(steps)).reshape(len(steps), -1).T
    stored = (black_or_paper + corners @ steps + [0, 128, 128]) * [652.8, 256, 256]
    identity, ramp = np.eye(3).ravel() * 65536, struct.pack(">2H", 0, 65535)
    table = struct.pack(">4s4x3Bx9i2H", b"mft2", len(steps), 3, 2, *identity.astype(int), 2, 2)
    table += ramp * len(steps) + np.rint(stored).astype(">u2").tobytes() + ramp * 3
    return make_profile(space, b"Lab ", {b"A2B0": table})


SCANNER_STEPS = np.array([[30, 50, 40], [55, -65, 35], [15, 15, -75]])
INK_STEPS = np.array([[-20, -30, -40], [-25, 60, -5], [-5, -5, 70], [-40, 0, 0]])


def profile_named(name):
    if name == "scanner":
        return table_profile(b"RGB ", [0, 0, 0], SCANNER_STEPS)
    if name == "linear":
        return matrix_profile(SRGB, 1, "sRGB IEC61966-2.1")
    path = Path("/usr/share/color/icc/ghostscript") / f"{name}.icc"
    if not path.exists():
        pytest.skip("no profiles: install libgs-common")
    return path.read_bytes()


def store(path, image, profile=None, **options):
    tags = [(ICC, 7, len(profile), profile)] if profile else []
    if profile and profile[16:20] == b"CMYK":
        extra = ["unassalpha"] * (image.shape[2] - 4)
        options.update(photometric="separated", extrasamples=extra)
    return write_image(path, image, rgb=image.ndim == 3, extratags=tags, **options)


# From CMYK, versions 2.14 and 2.19 of Little CMS themselves differ by up to 4 levels.
CMYK_LEVELS = 6


def little_cms(image, source, target="sRGB"):
    """Converts bytes, at full precision. Lab is stored as in TIFF, on the way in and out."""
    cms, pillow = pytest.importorskip("PIL.ImageCms"), pytest.importorskip("PIL.Image")
    mode = (
        "LAB" if source == "LAB" else {1: "L", 3: "RGB", 4: "CMYK"}[np.atleast_3d(image).shape[2]]
    )
    result = cms.profileToProfile(
        pillow.frombytes(mode, image.shape[1::-1], image.tobytes()),
        cms.createProfile(source) if isinstance(source, str) else io.BytesIO(source),
        cms.createProfile(target),
        outputMode="LAB" if target == "LAB" else "RGB",
        flags=0x100,  # cmsFLAGS_NOOPTIMIZE
    )
    return np.frombuffer(result.tobytes(), "uint8").reshape(*image.shape[:2], 3)


def in_lab_units(stored):
    return np.dstack([stored[..., 0] / 2.55, stored.view("int8")[..., 1:]])


def assert_levels(result, expected, most, mean=0.35):
    errors = abs(result.astype(float) - expected)
    assert errors.max() <= most
    assert errors.mean() <= mean


def profile_of(path):
    with tifffile.TiffFile(path) as tiff:
        return tiff.pages[0].tags.valueof(ICC)


@pytest.mark.parametrize(
    ("name", "image", "most"),
    [
        ("a98", RGB, 1),
        ("rommrgb", RGB, 1),
        pytest.param("linear", RGB, 1, marks=pytest.mark.exhaustive),
        ("default_cmyk", INKS, CMYK_LEVELS),
        pytest.param("scanner", RGB, 1, marks=pytest.mark.exhaustive),
        pytest.param("esrgb", RGB, 4, marks=pytest.mark.exhaustive),
    ],
)
def test_colours_go_through_the_profile(tmp_path, name, image, most):
    profile = profile_named(name)
    steps = {
        "srgb": "colorspace to=srgb",
        "stated": "colorspace from=srgb to=srgb",
        "lab": "colorspace to=lab float=yes",
        "gray": "gray",
        "ignored": "colorspace from=srgb to=srgb profile=no",
    }
    got = apply_each(steps, store(tmp_path / "in.tif", image, profile))
    expected = little_cms(image, profile)
    mean = 0.5 if image is INKS else 0.35
    assert_levels(got["srgb"], expected, most, mean)
    assert_same(got["stated"], got["srgb"])
    assert_close(got["ignored"], image[..., :3] if image is RGB else PLAIN_INKS)
    assert_levels(got["gray"], expected @ [0.2125, 0.7154, 0.0721], most, mean)
    lab = in_lab_units(little_cms(image, profile, "LAB"))
    assert_levels(np.clip(got["lab"], -128, 127), lab, 0.55 * most, mean)


def test_a_gray_profile(tmp_path):
    profile = profile_named("sgray")
    path, out = store(tmp_path / "in.tif", GRAY, profile), tmp_path / "out.tif"
    halotile("run", "-e", "colorspace to=srgb", path, "-o", out)
    assert_levels(read_image(out), little_cms(GRAY, profile)[..., 1], 1)
    assert abs(read_image(out) - GRAY.astype(int)).max() > 10
    assert profile_of(out) is None


@pytest.mark.filters
@pytest.mark.exhaustive
def test_each_kind_of_profile_by_its_definition(tmp_path, storage):
    """Floats, with alpha, invalid samples and values above white."""
    rgba = random_image((31, 45), "float32", bands=4, invalid=0.02)
    inks = random_image((31, 45), "float32", bands=5)
    bright = rgba * np.float32([3, 3, 3, 1])
    images = {
        "source": store(tmp_path / "a.tif", bright, matrix_profile(ADOBE, 2.25), alpha=True),
        "scan": store(tmp_path / "b.tif", rgba, profile_named("scanner"), alpha=True),
        "inks": store(tmp_path / "c.tif", inks, table_profile(b"CMYK", [95, 0, 0], INK_STEPS)),
    }
    steps = {
        "curves": "colorspace to=linear",
        "rgb": "colorspace input=scan to=lab",
        "cmyk": "colorspace input=inks to=lab",
    }
    got = assert_tiling_invariant(steps, images, storage=storage, tiles=["23x17"])
    light = bright[..., :3] ** 2.25 @ ADOBE @ np.linalg.inv(SRGB)
    assert_close(got["curves"], np.dstack([light, rgba[..., 3]]), 1e-4)
    assert_close(got["rgb"], np.dstack([rgba[..., :3] @ SCANNER_STEPS, rgba[..., 3]]), 1e-3)
    lab = inks[..., :4] @ INK_STEPS + [95, 0, 0]
    assert_close(got["cmyk"], np.dstack([lab, inks[..., 4]]), 1e-3)


@pytest.mark.sanitize
def test_srgb_is_known_by_its_colours(tmp_path):
    def says(profile, image=RGB):
        return str(halotile_json("info", store(tmp_path / "in.tif", image, profile)))

    assert "other than sRGB" in says(profile_named("linear"))
    assert "other than sRGB" in says(matrix_profile(SRGB, 2.2, "sRGB"))
    assert "other than" not in says(profile_named("srgb").replace(b"sRGB", b"Mine"))
    assert "other than" not in says(profile_named("default_gray"), GRAY)


@pytest.mark.sanitize
def test_a_damaged_profile_is_refused(tmp_path):
    whole = profile_named("scanner")
    for damaged in [whole[:50], whole[:200], whole[:-60], bytes(500)]:
        path = store(tmp_path / "in.tif", RGB, damaged)
        assert "profile=no" in fails(2, "plan", "-e", "colorspace to=lab", path)
    halotile("plan", "-e", "colorspace to=srgb from=srgb profile=no", "-e", "gray", path)


@pytest.mark.parametrize(
    ("name", "steps", "keeps"),
    [
        ("a98", ["colorspace to=srgb"], False),
        ("srgb", ["colorspace to=linear"], False),
        ("srgb", ["colorspace to=linear", "colorspace to=srgb"], True),
        pytest.param(
            "a98", ["gray", "colormap min=0 max=255"], False, marks=pytest.mark.exhaustive
        ),
        pytest.param("a98", ["blend input=source,source"], True, marks=pytest.mark.exhaustive),
    ],
)
def test_an_output_has_a_profile_only_if_it_is_true(tmp_path, name, steps, keeps):
    profile = profile_named(name)
    path, out = store(tmp_path / "in.tif", RGB, profile), tmp_path / "out.tif"
    halotile("run", *(word for step in steps for word in ("-e", step)), path, "-o", out)
    assert profile_of(out) == (profile if keeps else None)


@pytest.mark.exhaustive
def test_blending_two_spaces_and_the_stains_of_inks(tmp_path):
    adobe, press = profile_named("a98"), profile_named("default_cmyk")
    images = {
        "source": store(tmp_path / "a.tif", RGB, adobe),
        "inks": store(tmp_path / "b.tif", INKS, press),
    }
    got = apply_each(
        {"blend": "blend input=source,inks opacity=0.5", "hed": "stains input=inks"}, images
    )
    printed = little_cms(INKS, press)
    assert_levels(got["blend"], little_cms(RGB, adobe) / 2 + printed / 2, 3, 0.5)
    expected = pytest.importorskip("skimage.color").rgb2hed(printed)
    assert_levels(got["hed"][printed.min(-1) > 30], expected[printed.min(-1) > 30], 0.01, 0.001)


def test_lab_is_d50_both_ways(tmp_path):
    lab, exact = tmp_path / "lab.tif", little_cms(RGB, "sRGB", "LAB")
    halotile("run", "-e", "colorspace to=lab", store(tmp_path / "in.tif", RGB), "-o", lab)
    assert_levels(in_lab_units(read_image(lab).view("uint8")), in_lab_units(exact), 1, 0.05)
    tifffile.imwrite(lab, exact, photometric="cielab")
    got = apply_each({"srgb": "colorspace to=srgb", "gray": "gray"}, lab)
    assert_levels(got["srgb"], little_cms(exact, "LAB"), 1)
    assert_levels(got["gray"], little_cms(exact, "LAB") @ [0.2125, 0.7154, 0.0721], 1)


def test_linear_gray_keeps_its_shadows():
    levels = np.arange(256, dtype="uint8").reshape(16, 16)
    steps = {
        "linear": "colorspace to=linear",
        "back": ["colorspace to=linear", "colorspace to=srgb"],
        "of_rgb": ["bands select=1,1,1 as=rgb", "colorspace to=linear", "gray"],
    }
    got = apply_each(steps, levels)
    v = levels / 255
    light = 255 * np.where(v > 0.04045, ((v + 0.055) / 1.055) ** 2.4, v / 12.92)
    np.testing.assert_allclose(got["linear"], light, rtol=1e-5)
    np.testing.assert_allclose(got["of_rgb"], light, rtol=1e-5)
    assert_same(got["back"], levels)


# ---- A photograph's white, and the web recipe ----

Y, X = np.indices((48, 64))
PHOTO = np.dstack([X * 4, Y * 5, 245 - X * 2 - Y * 2]).astype("uint8")


def web(path, width=64):
    out = path.with_name("web.tif")
    settings = ["--set", f"resize.width={width}", "--set", "unsharp.amount=0"]
    halotile("run", "web", path, "-o", out, *settings)
    with tifffile.TiffFile(out) as tiff:
        assert len(tiff.pages) == 1
        assert tiff.pages[0].dtype == np.uint8
    return read_image(out)


@pytest.mark.parametrize(
    ("dtype", "white"),
    [
        ("uint16", 4095),
        ("uint16", 65535),
        ("float32", 1),
        ("float32", 255),
        pytest.param("float32", 65535, marks=pytest.mark.exhaustive),
        pytest.param("uint32", 65535, marks=pytest.mark.exhaustive),
        pytest.param("float16", 1, marks=pytest.mark.exhaustive),
        pytest.param("int16", 1023, marks=pytest.mark.exhaustive),
    ],
)
@pytest.mark.exhaustive
def test_web_finds_white(tmp_path, dtype, white):
    path = store(tmp_path / "in.tif", (PHOTO * (white / 255)).astype(dtype))
    assert_levels(web(path), PHOTO, 1)


def test_web_exposes_a_high_dynamic_range(tmp_path):
    """Sixteen stops, of which the top seven lie above 1."""
    row = web(store(tmp_path / "in.tif", np.dstack([2 ** (X / 4 - 9)] * 3).astype("float32")))[
        0, :, 1
    ]
    assert 100 < row[32] < 120
    assert ((row > 5) & (row < 250)).mean() > 0.7


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("dtype", "white", "opaque"),
    [("uint16", 4095, 4095), ("uint16", 4095, 65535), ("float32", 255, 255), ("float32", 255, 1)],
)
def test_web_finds_the_white_of_alpha(tmp_path, dtype, white, opaque):
    alpha = 255 - Y
    image = np.dstack([PHOTO * (white / 255), alpha * (opaque / 255)]).astype(dtype)
    assert_levels(web(store(tmp_path / "in.tif", image, alpha=True)), np.dstack([PHOTO, alpha]), 1)


@pytest.mark.filters
@pytest.mark.exhaustive
def test_light_of_a_high_dynamic_range_is_exposed(storage):
    scene = np.dstack([2 ** (X / 4.0)] * 3).astype("float32")
    for scale in [1e-7, 1e-2, 30]:
        picture = apply(
            "colorspace to=srgb expose=yes", scene * np.float32(scale), rgb=True, storage=storage
        )
        row = picture[0, :, 1]
        assert 0.4 < row[32] < 0.5, "the median is middle gray"
        assert (np.diff(row) > 0).all()
        assert row[-1] == pytest.approx(1, abs=1e-3)


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", ["rommrgb", "default_cmyk"])
def test_web_converts_to_srgb(tmp_path, name):
    profile, image = profile_named(name), np.dstack([PHOTO, Y]) if "cmyk" in name else PHOTO
    path = store(tmp_path / "in.tif", image.astype("uint8"), profile)
    assert_levels(
        web(path), little_cms(image.astype("uint8"), profile), CMYK_LEVELS if "cmyk" in name else 4
    )
    assert profile_of(tmp_path / "web.tif") is None


@pytest.mark.exhaustive
@pytest.mark.corpus
@pytest.mark.parametrize(
    "name",
    [
        "libtiff-palette-1c-4b",
        "imagetiff-strike",
        "libtiff-rgb-3c-16b",
        "pillow-tiff-strip-cmyk-jpeg",
    ],
)
def test_web_shows_what_pillow_shows(tmp_path, corpus, name):
    (tmp_path / "in.tif").symlink_to(corpus / f"{name}.tif")
    with pytest.importorskip("PIL.Image").open(tmp_path / "in.tif") as picture:
        expected = np.asarray(picture.convert("RGBA"))
    seen = expected[..., 3] == 255
    got = web(tmp_path / "in.tif", expected.shape[1])
    assert_levels(got[seen][:, :3], expected[seen][:, :3], 3, 1)
