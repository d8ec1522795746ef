"""Which pages make a stack: what tifffile and microscopes say, what is guessed, and `axes`."""

import numpy as np
import pytest
import tifffile

from support import assert_same, fails, halotile, random_image, write_image
from support.fiji import in_imagej
from support.makers import (
    VOXEL,
    array_of,
    write_fluoview,
    write_lsm,
    write_micromanager,
    write_scanimage,
    write_stk,
)
from support.outputs import convert, tags
from support.raw_tiff import gray_page, write_raw
from support.reading import copy, info, pages_of, read_gdal, refusal

pytestmark = pytest.mark.sanitize

STACK = random_image((3, 5, 2, 9, 11), "uint16")  # TZCYX
PAGES = STACK.reshape(-1, 9, 11)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "input.tif"


def shapes(path):
    """The frames, slices and bands of each image."""
    return [(each["frames"], each["depth"], each["bands"]) for each in info(path)["images"]]


def steps(path):
    spacing = info(path)["images"][0].get("spacing", {})
    return {axis: pytest.approx(each["step"]) for axis, each in spacing.items()}


def write_pages(path, pages, **tags):
    return write_raw(path, *(gray_page(page, **tags) for page in pages))


# ---- tifffile's description ----


@pytest.mark.parametrize(
    ("axes", "shape", "images"),
    [
        ("ZYX", (5,), [(1, 5, 1)]),
        ("TYX", (5,), [(5, 1, 1)]),
        ("CYX", (5,), [(1, 1, 5)]),
        ("CZYX", (2, 5), [(1, 5, 2)]),
        ("ZTCYX", (5, 6, 2), [(6, 5, 2)]),
        ("TZCYX", (1, 5, 1), [(1, 5, 1)]),
        ("PZCYX", (2, 5, 2), [(1, 5, 2)] * 2),
        ("TPZYX", (3, 2, 5), [(6, 5, 1)]),
        ("EZYX", (2, 5), [(1, 5, 2)]),
        (None, (5,), [(1, 5, 1)]),
        (None, (2, 5), [(2, 5, 1)]),
        (None, (6, 5, 2), [(6, 5, 2)]),
    ],
)
def test_tifffiles_axes_are_read_and_written_back(path, axes, shape, images):
    array = random_image((*shape, 9, 11))
    metadata = {"note": float("nan"), **({"axes": axes} if axes else {})}
    tifffile.imwrite(path, array, photometric="minisblack", metadata=metadata)
    assert shapes(path) == images
    with tifffile.TiffFile(path) as before, tifffile.TiffFile(copy(path)) as after:
        assert after.series[0].axes == before.series[0].axes
        assert_same(after.asarray(), array)
        assert "note" in after.shaped_metadata[0]


@pytest.mark.parametrize("axes", ["ZYX", "CYX"])
def test_four_planes_that_tifffile_stored_as_rgba(path, axes):
    planar = {"photometric": "rgb", "planarconfig": "separate", "compression": "zlib"}
    tifffile.imwrite(path, PAGES[:4], metadata={"axes": axes}, rowsperstrip=4, **planar)
    assert shapes(path) == [(1, 4, 1) if axes == "ZYX" else (1, 1, 4)]
    assert_same(array_of(copy(path), axes), PAGES[:4])


def test_each_array_of_a_file_is_an_image(path):
    arrays = {"YX": PAGES[0], "TYX": PAGES[:6], "ZCYX": STACK[0]}
    with tifffile.TiffWriter(path) as tiff:
        for axes, array in arrays.items():
            tiff.write(array, metadata={"axes": axes})
    assert shapes(path) == [(1, 1, 1), (6, 1, 1), (1, 5, 2)]
    output = copy(path)
    for number, (axes, array) in enumerate(arrays.items()):
        assert_same(array_of(output, axes, number), array)
    assert_same(array_of(copy(path, pages=3), "ZCYX"), STACK[0])


def test_a_truncated_array_follows_its_axes(path):
    stored = STACK.transpose(2, 0, 1, 3, 4).copy()
    tifffile.imwrite(path, stored, truncate=True, metadata={"axes": "CTZYX"})
    assert shapes(path) == [(3, 5, 2)]
    assert_same(array_of(copy(path, axes="ctz", channels=2, slices=5)), STACK)
    assert_same(array_of(copy(path)), STACK)


def test_pages_reaches_into_a_stack(path):
    tifffile.imwrite(path, PAGES, metadata={"axes": "TYX"})
    assert_same(array_of(copy(path, pages="2-6, 9"), "TYX"), PAGES[[1, 2, 3, 4, 5, 8]])
    assert_same(tifffile.imread(copy(path, pages=2)), PAGES[1])


def test_pages_that_are_kept_apart_keep_their_description(path):
    tifffile.imwrite(path, STACK, metadata={"axes": "TZCYX"})
    assert_same(array_of(copy(path, axes="none")), STACK)


def test_the_levels_of_a_described_stack_are_described_too(path):
    stack = random_image((2, 2, 40, 64))
    tifffile.imwrite(path, stack, metadata={"axes": "CTYX", "TimeIncrement": 2})
    output = convert(path, pyramid="subifd", tile=32)
    with tifffile.TiffFile(output) as tiff:
        assert [level.shape for level in tiff.series[0].levels] == [stack.shape, (2, 2, 20, 32)]
    assert steps(output) == {"t": 2}


# ---- Microscopes ----


def write_slow_scanimage(path, stack):
    settings = {"hStackManager_framesPerSlice": 3, "hStackManager_stackZStepSize": 2}
    stored = stack.transpose(1, 0, 2, 3, 4)
    return write_scanimage(path, stored, hChannels_channelSave="[1;3]", **settings)


MAKERS = {
    "lsm": (lambda path, stack: write_lsm(path, stack[None]), dict(zip("xyzt", [*VOXEL, 1.5]))),
    "fluoview": (write_fluoview, dict(zip("xyzt", [*VOXEL, 1.5]))),
    "scanimage": (write_slow_scanimage, {"z": 2}),
    "micromanager": (write_micromanager, {"x": 0.25, "y": 0.25, "z": 2}),
}


@pytest.mark.parametrize("maker", MAKERS)
def test_a_makers_stack_becomes_a_hyperstack(path, maker):
    write, spacing = MAKERS[maker]
    write(path, STACK)
    if maker != "micromanager":  # tifffile would look for the other file
        assert_same(array_of(path, "PTZCYX")[0], STACK)
    assert (info(path)["kind"], shapes(path), steps(path)) == (maker, [(3, 5, 2)], spacing)
    output = copy(path)
    assert_same(array_of(output), STACK)
    assert (info(output)["kind"], steps(output)) == ("imagej", spacing)


@pytest.mark.exhaustive
def test_imagej_sees_those_hyperstacks(tmp_path):
    sources = [write(tmp_path / f"{name}.tif", STACK) for name, (write, _) in MAKERS.items()]
    plain = write_pages(tmp_path / "plain.tif", PAGES)
    keys = ["--set", "source.axes=tzc", "--set", "source.channels=2", "--set", "source.slices=5"]
    seen = in_imagej(*map(convert, sources), convert(plain, *keys))
    for each in seen:
        assert_same(each.pixels, STACK.astype(float))
    assert [float(step) for step in seen[0].facts["voxel"].split()] == pytest.approx(VOXEL)
    assert seen[0].facts["unit"] == "micron"


@pytest.mark.exhaustive
def test_imagej_opens_plain_and_described_stacks(tmp_path):
    tifffile.imwrite(tmp_path / "described.tif", PAGES, metadata={"axes": "ZYX"})
    sources = [tmp_path / "described.tif", write_pages(tmp_path / "plain.tif", PAGES)]
    for seen in in_imagej(*map(convert, sources)):
        assert_same(seen.pixels, PAGES[None, :, None].astype(float))


def test_the_positions_of_an_lsm_are_images(path):
    stack = random_image((2, 1, 5, 3, 9, 11))
    assert shapes(write_lsm(path, stack)) == [(1, 5, 3)] * 2
    output = copy(path)
    assert_same(array_of(output, "PTZCYX"), stack)
    assert steps(output) == steps(path)
    assert_same(array_of(copy(path, pages=2)), stack[1])


def test_a_scanimage_movie_keeps_the_notes_of_its_frames(path):
    settings = {"hChannels_channelSave": "[1;2]", "hStackManager_framesPerSlice": "Inf"}
    output = copy(write_scanimage(path, PAGES, **settings))
    assert_same(array_of(output), array_of(path))
    assert shapes(path) == [(15, 1, 2)]
    assert tags(output, 7)["ImageDescription"] == "frameNumbers = 7"
    assert tags(output)["IJMetadata"]["Info"] == "frameNumbers = 0"


def test_scanimages_flyback_frames_are_no_slices(path):
    settings = {"hChannels_channelSave": "[1 2]", "hStackManager_numSlices": 4}
    settings.update(hFastZ_enable="true", hFastZ_discardFlybackFrames="true")
    settings.update(hFastZ_numDiscardFlybackFrames=1, hStackManager_framesPerSlice=1)
    assert_same(array_of(copy(write_scanimage(path, STACK, **settings))), STACK[:, :4])


@pytest.mark.parametrize(("distance", "spacing"), [(2, {"z": 2}), (0, {"t": 1.5})])
def test_metamorph_tells_slices_from_frames(path, distance, spacing):
    output = copy(write_stk(path, PAGES[:6], distance))
    assert_same(array_of(output), array_of(path))
    assert steps(output) == spacing


def test_imagejs_description_may_give_another_order(path):
    text = "ImageJ=1.53c\nimages=30\nchannels=2\nslices=5\nframes=3\norder=zct\n"
    write_pages(path, STACK.transpose(0, 2, 1, 3, 4).reshape(-1, 9, 11), ImageDescription=text)
    assert_same(array_of(path), STACK)
    assert_same(array_of(copy(path)), STACK)


# ---- Pages that say nothing ----


@pytest.mark.parametrize(
    ("dtype", "tags", "is_stack"),
    [
        ("uint16", {}, True),
        ("float32", {"GDAL_NODATA": "-1"}, True),
        ("uint8", {}, False),
        ("uint16", {"PageNumber": [0, 3]}, False),
        ("uint16", {"NewSubfileType": 2}, False),
        ("int16", {"ModelTiepointTag": np.zeros(6)}, False),
        ("uint16", {"ImageDescription": "ImageJ=1.54f\nimages=8\nchannels=2\nslices=4"}, False),
    ],
)
def test_deep_pages_with_no_numbers_are_a_stack(path, dtype, tags, is_stack):
    pages = PAGES[:3].astype(dtype)
    write_pages(path, pages, **tags)
    assert shapes(path) == ([(1, 3, 1)] if is_stack else [(1, 1, 1)] * 3)
    assert_same(np.stack(pages_of(copy(path))), pages)


@pytest.mark.parametrize(("dpi", "images"), [(100, 2), (300, 1)])
def test_deep_scans_of_a4_sheets_stay_apart(path, dpi, images):
    write_pages(path, np.zeros((2, 1169, 827), "uint16"), XResolution=dpi, YResolution=dpi)
    assert len(shapes(path)) == images


@pytest.mark.parametrize("tag", ["Orientation", "XResolution", "GDAL_NODATA"])
def test_pages_that_disagree_stay_apart(path, tag):
    values = ["1", "3"] if tag == "GDAL_NODATA" else [1, 3]
    write_raw(path, *(gray_page(PAGES[0], **{tag: value}) for value in values))
    assert len(shapes(path)) == 2


def test_each_page_of_a_stack_keeps_its_notes(path):
    notes = [{"ImageDescription": f"exposure {n}", "PageName": f"well {n}"} for n in range(3)]
    output = copy(write_raw(path, *(gray_page(PAGES[0], **each) for each in notes)))
    for number, each in enumerate(notes):
        assert each.items() <= tags(output, number).items()


# ---- `axes` ----


@pytest.mark.parametrize("axes", ["tzc", "tcz", "ztc", "zct", "ctz", "CZTYX"])
def test_pages_in_any_order(path, axes):
    stored = tifffile.transpose_axes(STACK, "TZCYX", axes[:3].upper() + "YX")
    write_pages(path, stored.reshape(-1, 9, 11))
    assert_same(array_of(copy(path, axes=axes, channels=2, slices=5)), STACK)


@pytest.mark.parametrize(
    ("keys", "shape"),
    [
        ({"axes": "tc", "channels": 2}, (15, 1, 2)),
        ({"axes": "zc", "slices": 5}, (1, 5, 6)),
        ({"axes": "tz", "slices": 5}, (6, 5, 1)),
        ({"axes": "c"}, (1, 1, 30)),
        ({"axes": "t"}, (30, 1, 1)),
    ],
)
def test_one_axis_takes_the_pages_that_are_left(path, keys, shape):
    assert_same(array_of(copy(write_pages(path, PAGES), **keys)), PAGES.reshape(*shape, 9, 11))


@pytest.mark.parametrize("way", [{"imagej": True}, {"ome": True}, {}], ids=str)
@pytest.mark.parametrize(
    ("axes", "keys", "shape"),
    [
        ("TCYX", {"axes": "z"}, (1, 15, 2)),
        ("TCYX", {"axes": "z", "channels": 1}, (1, 30, 1)),
        ("TCYX", {"axes": "tz", "slices": 5}, (3, 5, 2)),
        ("TZYX", {"axes": "z"}, (15, 2, 1)),
    ],
)
def test_axes_overrides_the_file(path, way, axes, keys, shape):
    tifffile.imwrite(path, PAGES.reshape(15, 2, 9, 11), metadata={"axes": axes}, **way)
    assert_same(array_of(copy(path, **keys)), PAGES.reshape(*shape, 9, 11))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("axes=tc channels=4", "30 pages cannot be divided into channels = 4"),
        ("axes=zc channels=2 slices=5", "channels = 2 and slices = 5 with no further axis"),
        ("axes=tc", "how many channels"),
        ("axes=tzc channels=2", "how many slices"),
        ("axes=tt", "slowest first"),
        ("channels=2", "axes = tc"),
        ("axes=t slices=2", "axes = tz"),
    ],
)
def test_axes_that_do_not_fit_are_refused(path, keys, words):
    write_pages(path, PAGES)
    assert words in fails(2, "plan", "-e", f"source {keys}", "-e", "invert", path)


@pytest.mark.parametrize(("axes", "shape"), [("QCYX", (1, 15, 2)), ("QQYX", (1, 30, 1))])
def test_axes_keeps_only_channels_that_are_named(path, axes, shape):
    tifffile.imwrite(path, PAGES.reshape(15, 2, 9, 11), metadata={"axes": axes})
    assert_same(array_of(copy(path, axes="z")), PAGES.reshape(*shape, 9, 11))


def test_channels_that_lie_between_the_planes_must_be_named(path):
    write_image(path, STACK.transpose(0, 2, 1, 3, 4), axes="TCZYX")
    assert "name c" in refusal(path, 2, axes="zt", slices=3)


# ---- Metadata that is nested too deeply ----


@pytest.mark.parametrize("where", ["ome", "gdal", "scn", "json"])
def test_deep_nesting_is_passed_over(path, where):
    deep = "<a>" * 60_000 + "</a>" * 60_000
    pixels = '<Pixels SizeX="11" SizeY="9" SizeZ="1" SizeC="1" SizeT="1" DimensionOrder="XYCZT">'
    tag, text = {
        "ome": (270, f"<OME><Image>{pixels}<Channel>{deep}</Channel></Pixels></Image></OME>"),
        "gdal": (42112, f'<GDALMetadata><Item name="a">{deep}</Item></GDALMetadata>'),
        "scn": (270, f"<scn>{deep}</scn>"),
        "json": (270, '{"shape": [9, 11], "a": ' + "[" * 60_000 + "]" * 60_000 + "}"),
    }[where]
    page = gray_page(PAGES[0])
    page.tags[tag] = text
    folder = path.parent / "in"
    folder.mkdir()
    write_raw(folder / "deep.tif", page)
    write_image(folder / "plain.tif", PAGES[1])
    (path.parent / "empty.ini").write_text("[source]\n")
    halotile("run", "-q", path.parent / "empty.ini", folder, "-o", path.parent / "out")
    for number, name in enumerate(["deep.tif", "plain.tif"]):
        assert_same(read_gdal(path.parent / "out" / name), PAGES[number])
