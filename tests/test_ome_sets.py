"""OME-TIFFs that lie in several files, and the labels that microscopes give to channels."""

import os
import resource
import shutil
import uuid
from xml.etree import ElementTree
from xml.sax.saxutils import quoteattr

import numpy as np
import pytest
import tifffile

from support import assert_same, fails, halotile, random_image
from support.batches import names_in, statuses
from support.fiji import convert_with_bioformats, in_bioformats
from support.makers import write_micromanager
from support.reading import copy, info, refusal

STACK = random_image((2, 3, 2, 37, 53), "uint16")  # t, z, c, y, x
COMPANION = "all.companion.ome"


def new_uuid():
    return f"urn:uuid:{uuid.uuid4()}"


def document(own, body):
    space = "http://www.openmicroscopy.org/Schemas/OME/2016-06"
    root = f' UUID="{own}"' if own else ""
    return f'<?xml version="1.0" encoding="UTF-8"?><OME xmlns="{space}"{root}>{body}</OME>'


def image_element(number, shape, runs):
    sizes = " ".join(f'Size{axis}="{size}"' for axis, size in zip("TZCYX", shape, strict=True))
    channels = "".join(
        f'<Channel ID="Channel:{number}:{c}" Name="dye &lt;{c}&gt;" Color="{65535 << 8 * c | 255}" '
        'SamplesPerPixel="1"/>'
        for c in range(shape[2])
    )
    return (
        f'<Image ID="Image:{number}"><Pixels ID="Pixels:{number}" DimensionOrder="XYZCT" {sizes} '
        f'Type="uint16" PhysicalSizeZ="2.5" TimeIncrement="90">{channels}{runs}</Pixels></Image>'
    )


def write_set(folder, *stacks, holder="each", spell=str, counts=True, options=None, prefix="s"):
    """Writes a file for each frame and channel of each stack, and returns their paths.

    The XML is in "each" file, in the "first", or in a "companion". With "plain", the files do not
    point to their companion. `options` gives tifffile's, for the number of a file."""
    folder.mkdir(exist_ok=True)
    files, body, indent = [], "", "\n  " * (holder == "companion")
    for number, stack in enumerate(stacks):
        runs = ""
        for t, c in np.ndindex(stack.shape[0], stack.shape[2]):
            name, own = f"{prefix}{number}_t{t}_c{c}.ome.tif", new_uuid()
            files.append((folder / name, own, stack[t, :, c]))
            run = f'IFD="0" PlaneCount="{stack.shape[1]}"' if counts else ""
            runs += f'<TiffData FirstT="{t}" FirstC="{c}" {run}>'
            runs += f"<UUID FileName={quoteattr(spell(name))}>{indent}{own}</UUID></TiffData>"
        body += image_element(number, stack.shape, runs)
    target = (files[0][0].name, files[0][1]) if holder == "first" else (COMPANION, new_uuid())
    if holder in ("companion", "plain"):
        (folder / COMPANION).write_text(document(target[1], body))
    pointer = f'<BinaryOnly MetadataFile={quoteattr(spell(target[0]))} UUID="{target[1]}"/>'
    for number, (path, own, planes) in enumerate(files):
        has_all = holder == "each" or (holder, number) == ("first", 0)
        text = None if holder == "plain" else document(own, body if has_all else pointer)
        write_member(path, planes, text, **(options(number) if options else {}))
    return [path for path, _, _ in files]


def write_member(path, planes, text, byteorder=None, pyramid=False, **options):
    options = {"photometric": "minisblack", "metadata": None, **options}
    with tifffile.TiffWriter(path, byteorder=byteorder, ome=False) as tiff:
        tiff.write(planes, description=text, subifds=int(pyramid), **options)
        if pyramid:
            tiff.write(planes[:, ::2, ::2], subfiletype=1, **options)


def description_of(path):
    with tifffile.TiffFile(path) as tiff:
        return tiff.pages[0].description


def in_tzcyx(path, number=0):
    with tifffile.TiffFile(path) as tiff:
        series = tiff.series[number]
        axes = series.get_axes(squeeze=False)
        image = series.asarray().reshape(series.get_shape(squeeze=False))
    return image.transpose([axes.index(axis) for axis in "TZCYXS"])[..., 0]


def read(path, **source):
    return in_tzcyx(copy(path, folder=path.parent.parent, **source))


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "set"


# ---- One image ----


@pytest.mark.parametrize("holder", ["each", "first", "companion", "plain"])
def test_any_file_stands_for_the_whole_set(folder, holder):
    files = write_set(folder, STACK, holder=holder, counts=holder != "first")
    if holder == "each":
        assert_same(in_tzcyx(files[0]), STACK)
    for path in (
        [folder / COMPANION] if holder == "plain" else [files[0], *folder.glob("*.ome"), files[2]]
    ):
        assert_same(read(path), STACK)
        assert info(path)["files"] == 4


def test_the_output_stands_alone(folder):
    output = copy(write_set(folder, STACK, holder="companion")[1], folder=folder.parent)
    shutil.rmtree(folder)
    text = description_of(output)
    assert not any(word in text for word in ["UUID", "FileName", "BinaryOnly"])
    pixels = ElementTree.fromstring(text).find("{*}Image/{*}Pixels")
    assert (pixels.get("PhysicalSizeZ"), pixels.get("TimeIncrement")) == ("2.5", "90")
    assert [each.get("Name") for each in pixels.findall("{*}Channel")] == ["dye <0>", "dye <1>"]
    assert_same(in_tzcyx(output), STACK)


def test_members_may_differ_in_layout_and_have_pyramids(folder):
    ways = [
        {"tile": (16, 32), "compression": "zlib"},
        {"rowsperstrip": 5, "byteorder": ">"},
        {"compression": "lzma", "predictor": True},
        {"tile": (48, 16), "byteorder": ">"},
    ]
    files = write_set(folder, STACK, options=lambda n: {"pyramid": True, **ways[n]})
    assert_same(in_tzcyx(copy(files[3], "--tile", "16", "--threads", "3")), STACK)
    assert_same(read(files[1], level=1), STACK[..., ::2, ::2])
    write_member(files[2], STACK[1, :, 0], description_of(files[2]))
    assert f"{files[2].name}: there is no pyramid level" in fails(
        2, "run", "-e", "source level=1", files[0], "-o", folder / "no.tif"
    )


def test_pages_chooses_among_images_and_axes_arranges_one(folder):
    other = random_image((1, 2, 2, 20, 30), "uint16", seed=1)
    files = write_set(folder, STACK, other, holder="first")
    assert_same(in_tzcyx(copy(files[-1]), 1), other)
    assert_same(read(files[0], pages=2), other)
    assert_same(read(files[0], pages=2, axes="t"), other.swapaxes(0, 1))


@pytest.mark.parametrize("holder", ["each", "first", "companion"])
def test_renamed_files_are_found_by_their_uuids(folder, holder):
    files = write_set(folder, STACK, holder=holder)
    for number, path in enumerate([files[0], files[3], *folder.glob("*.ome")]):
        path.rename(folder / f"new{number}{path.suffix}")
    files[1].rename(files[0])
    files[2].rename(files[1])
    assert_same(read(files[1]), STACK)


@pytest.mark.parametrize("own", [None, "urn:uuid:the-set"])
def test_files_without_uuids_of_their_own_are_found_by_name(folder, own):
    files = write_set(folder, STACK)
    text = description_of(files[0])
    text = document(own, text[text.index("<Image") : -len("</OME>")])
    for path, (t, c) in zip(files, np.ndindex(2, 2), strict=True):
        write_member(path, STACK[t, :, c], text)
    assert_same(read(files[3]), STACK)
    assert_same(read(files[3], axes="none"), STACK[1:, :, 1:])


def test_a_companion_may_list_files_that_each_stand_alone(folder):
    files = write_set(folder, STACK, holder="plain")
    for path, (t, c) in zip(files, np.ndindex(2, 2), strict=True):
        tifffile.imwrite(path, STACK[t, :, c], photometric="minisblack", metadata={"axes": "ZYX"})
    assert_same(read(folder / COMPANION), STACK)


@pytest.mark.parametrize(
    "start", ["./", "D:\\data\\", "/no/such/folder/", "http://127.0.0.1:1/", "/vsis3/bucket/"]
)
def test_a_name_from_elsewhere_means_the_file_beside(folder, start):
    write_set(folder, STACK, holder="plain", spell=lambda name: start + name)
    done = halotile("info", COMPANION, cwd=folder, env={"LD_DEBUG": "files"}, says="libc")
    assert "files: 4" in done.stdout
    assert "remote.so" not in done.stderr


def test_many_files_need_few_descriptors(folder):
    stack = random_image((150, 1, 2, 8, 8), "uint16")
    write_set(folder, stack, holder="companion", options=lambda _: {"compression": "zlib"})

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    output = folder.parent / "out.ome.tif"
    halotile("run", "-e", "source", folder / COMPANION, "-o", output, preexec_fn=limit)
    assert_same(in_tzcyx(output), stack)


def test_a_tiff_may_have_the_name_of_a_companion(tmp_path):
    write_member(tmp_path / "a.ome", STACK[0, :, 0], None)
    assert info(tmp_path / "a.ome")["images"][0]["depth"] == 3


# ---- One file alone ----


def test_axes_none_reads_one_member(folder):
    files = write_set(folder, STACK)
    files[0].unlink()
    assert_same(read(files[3], axes="none"), STACK[1:, :, 1:])


def test_a_whole_image_may_be_copied_away_from_its_set(folder):
    positions = [STACK[:1, :, :1], STACK[1:, :, :1], STACK[1:, :, 1:]]
    files = write_set(folder, *positions)
    files[0].unlink()
    assert files[0].name in refusal(files[1])
    files[2].unlink()
    assert_same(read(files[1]), positions[1])


def test_a_result_with_copied_xml_is_not_mistaken_for_the_set(folder):
    files = write_set(folder, STACK)
    text = description_of(files[0]).replace("UUID=", "Creator=", 1)
    write_member(folder / "result.tif", STACK[0, :, 0] // 2, text)
    assert "files" not in info(folder / "result.tif")


def test_micro_manager_points_to_the_file_with_the_xml(folder):
    folder.mkdir()
    second = write_micromanager(folder / "second.ome.tif", STACK[1:])
    assert info(second)["kind"] == "micromanager"
    runs = "".join(
        f'<TiffData FirstT="{t}" FirstC="{c}" FirstZ="{z}" IFD="{3 * c + z}" PlaneCount="1">'
        f'<UUID FileName="{name}.ome.tif">urn:uuid:{t}</UUID></TiffData>'
        for t, name in enumerate(["other", "second"])
        for c, z in np.ndindex(2, 3)
    )
    planes = STACK[0].swapaxes(0, 1).reshape(6, 37, 53)
    write_member(
        folder / "other.ome.tif", planes, document(None, image_element(0, STACK.shape, runs))
    )
    assert_same(read(second), STACK)


# ---- Broken sets ----


def from_another_recording(path):
    shutil.copy(write_set(path.parent / "other", STACK)[0].with_name(path.name), path)


def rewritten(planes):
    return lambda path: write_member(path, planes, description_of(path))


FAULTS = {
    "is missing": os.unlink,
    "truncated": lambda path: os.truncate(path, path.stat().st_size // 2),
    "not a TIFF": lambda path: path.write_text("Not found"),
    "the UUID differs": from_another_recording,
    "more than its 2 pages": rewritten(STACK[0, :2, 0]),
    "it has 52 x 37": rewritten(STACK[0, :, 0, :, 1:]),
    "signed 16-bit sample, but": rewritten(STACK[0, :, 0].astype("int16")),
}


@pytest.mark.parametrize("words", FAULTS)
@pytest.mark.parametrize(("holder", "broken"), [("each", 3), ("companion", 0)])
def test_a_broken_member_is_named(folder, words, holder, broken):
    files = write_set(folder, STACK, holder=holder, counts=holder == "each")
    FAULTS[words](files[broken])
    message = refusal(files[1])
    assert words in message
    assert message.partition(files[1].name + ": ")[2].startswith(str(files[broken]))


def test_damaged_pixels_name_their_member(folder):
    files = write_set(folder, STACK, options=lambda _: {"compression": "zlib"})
    with tifffile.TiffFile(files[2]) as tiff:
        offset = tiff.pages[1].dataoffsets[0]
    with files[2].open("r+b") as file:
        file.seek(offset)
        file.write(bytes(9))
    output = folder / "out.tif"
    assert f"{files[2]}: directory 2" in fails(1, "run", "-e", "source", files[0], "-o", output)
    assert not output.exists()


def test_a_broken_companion_is_named(folder):
    files = write_set(folder, STACK, holder="companion")
    os.truncate(folder / COMPANION, 400)
    assert f"{COMPANION}: its OME-XML is missing, truncated" in refusal(files[1])
    (folder / COMPANION).unlink()
    assert f"{COMPANION}, which describes its OME-TIFF set, is missing" in refusal(files[1])


def test_a_gap_among_the_planes_is_refused(folder):
    write_set(folder, STACK, holder="companion")
    text = (folder / COMPANION).read_text()
    (folder / COMPANION).write_text(text.replace('PlaneCount="3"', 'PlaneCount="2"', 1))
    assert "no page for some planes" in refusal(folder / COMPANION)


# ---- Batches ----


@pytest.mark.parametrize(
    ("holder", "name"),
    [("each", "s0_t0_c0.ome.tif"), ("companion", "all.ome.tif"), ("plain", "all.ome.tif")],
)
def test_a_set_counts_once_in_a_batch(folder, holder, name):
    write_set(folder, STACK, holder=holder)
    write_set(folder, STACK[::-1], prefix="x")
    out = folder.parent / "out"
    halotile("run", "-e", "source", folder, "-o", f"{out}/", "-q")
    assert names_in(out) == [name, "x0_t0_c0.ome.tif"]
    assert_same(in_tzcyx(out / name), STACK)


def test_with_axes_none_each_member_is_an_input(folder):
    files = write_set(folder, STACK, holder="companion")
    halotile("run", "-e", "source axes=none", folder, "-o", f"{folder.parent}/out/", "-q")
    assert names_in(folder.parent / "out") == [path.name for path in files]


def test_resume_covers_every_member(folder):
    files = write_set(folder, STACK)
    out, report = folder.parent / "out", folder.parent / "report.json"

    def resume():
        halotile(
            "run", "-e", "source", folder, "-o", f"{out}/", "-q", "--resume", "--report", report
        )
        return list(statuses(report).values())

    assert resume() + resume() == ["done", "skipped"]
    write_member(files[3], STACK[0, :, 0], description_of(files[3]))
    os.utime(files[3], (1, 1))
    assert resume() == ["done"]
    assert_same(in_tzcyx(out / files[0].name)[1, :, 1], STACK[0, :, 0])


def test_no_output_replaces_a_member(folder):
    files = write_set(folder, STACK, holder="companion")
    for output in [files[2], folder / COMPANION]:
        before = output.read_bytes()
        fails(2, "run", "-e", "source", files[0], "-o", output, "--overwrite")
        assert output.read_bytes() == before


def test_join_takes_each_set_once(folder):
    write_set(folder, STACK, prefix="a")
    write_set(folder, STACK[::-1], prefix="b")
    output = folder.parent / "out.ome.tif"
    halotile("run", "-e", "source join=t", folder, "-o", output)
    assert_same(in_tzcyx(output), np.concatenate([STACK, STACK[::-1]]))


@pytest.mark.exhaustive
def test_sets_from_and_for_bioformats(folder):
    folder.mkdir()
    whole = folder.parent / "whole.tif"
    tifffile.imwrite(whole, STACK, imagej=True)
    companion = ["-option", "ometiff.companion", folder / COMPANION]
    convert_with_bioformats(
        ["-compression", "JPEG-2000", whole, folder / "a_t%t_c%c.ome.tif"],
        [*companion, "-compression", "LZW", whole, folder / "b_z%z.ome.tif"],
    )
    names = ["a_t1_c1.ome.tif", "b_z1.ome.tif", COMPANION]
    outputs = [copy(folder / name).rename(folder.parent / f"{name}.ome.tif") for name in names]
    shutil.rmtree(folder)
    for seen in in_bioformats(*outputs):
        assert_same(seen.pixels, STACK.astype(float))
        assert seen.facts["valid"] == "true"


# ---- Labels ----


def labels_of(path):
    image = info(path)["images"][0]
    return image.get("labels"), image.get("frame_seconds")


def test_ome_names_and_colours_its_channels(folder):
    labels = [{"name": "dye <0>", "colour": "#0000ff"}, {"name": "dye <1>", "colour": "#00ffff"}]
    assert labels_of(write_set(folder, STACK)[3]) == (labels, 90)


def test_ome_may_give_only_the_times_of_its_planes(tmp_path):
    planes = {"DeltaT": [0, 1, 500, 501, 3000, 3001], "DeltaTUnit": ["ms"] * 6}
    tifffile.imwrite(tmp_path / "a.ome.tif", STACK[0], metadata={"axes": "TCYX", "Plane": planes})
    assert labels_of(tmp_path / "a.ome.tif") == (None, 1.5)


@pytest.mark.parametrize("order", "<>")
def test_imagej_names_a_channel_whose_pages_have_one_label(tmp_path, order):
    green = np.outer([0, 1, 0], range(256)).astype("uint8")
    facts = {"axes": "TCYX", "finterval": 2, "tunit": "min", "LUTs": [green, green[[1, 0, 2]]]}
    facts["Labels"] = ["Grün\nat 0 s", "1.tif", "Grün", "2.tif", "Grün", "3.tif"]
    tifffile.imwrite(tmp_path / "a.tif", STACK[0], imagej=True, byteorder=order, metadata=facts)
    labels = [{"name": "Grün", "colour": "#00ff00"}, {"colour": "#ff0000"}]
    assert labels_of(tmp_path / "a.tif") == (labels, 120)
