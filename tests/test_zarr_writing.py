"""Writing OME-Zarr, as judged by the `zarr` and `ome-zarr` packages."""

import errno
import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile

from support import assert_same, fails, halotile, halotile_json, prefix, random_image, run
from support import write_image as write_tiff
from support.command import MPIRUN
from support.faults import fault
from support.stores import header, ome_of, read_array, read_ome, write_store

PLANE = random_image((67, 101), "uint16")
VOLUME = random_image((2, 2, 3, 67, 101), "uint16")
STEPS = {
    "t": (250, "millisecond"),
    "z": (2, "micrometer"),
    "y": (650, "nanometer"),
    "x": (0.325, "micrometer"),
}
WINDOW = {"min": 0, "max": 65535, "start": 100, "end": 1500}
CHANNELS = [
    {"label": 'DAPI <&"é>', "color": "0080FF", "window": WINDOW},
    {"label": "GFP", "color": "00FF00", "window": WINDOW},
]


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def convert(source, keys="", *flags, output="out.zarr", **options):
    halotile("run", *flags, "-e", f"output {keys}", source, "-o", output, **options)
    return Path(output)


def refusal(status, source, keys="", *flags, output="out.zarr", **options):
    before = sorted(os.listdir())
    message = fails(status, "run", *flags, "-e", f"output {keys}", source, "-o", output, **options)
    assert sorted(os.listdir()) == before
    return message


def halved(array):
    """The mean of each 2 x 2 pixels, rounded half to even. An odd edge repeats its last pixel."""
    odd = [(0, 0)] * (array.ndim - 2) + [(0, side % 2) for side in array.shape[-2:]]
    even = np.pad(array, odd, "edge").astype(float)
    total = sum(even[..., y::2, x::2] for y in (0, 1) for x in (0, 1))
    return np.rint(total / 4).astype(array.dtype)


def assert_pyramid(levels, array, count):
    assert len(levels) == count
    for level in levels:
        assert_same(level, array)
        array = halved(array)


def transformations(store, level=0):
    scale, move = ome_of(store)["multiscales"][0]["datasets"][level]["coordinateTransformations"]
    return scale["scale"], move["translation"]


def microscopy(**options):
    ome = {"omero": {"channels": CHANNELS}}
    return write_store("a.zarr", VOLUME, "tczyx", steps=STEPS, ome=ome, **options)


@pytest.mark.parametrize(
    ("keys", "flags", "count"),
    [
        ("", [], 1),
        pytest.param("tile=16", [], 4, marks=pytest.mark.exhaustive),
        ("tile=32x16 compression=deflate level=12", ["--tile", "24x20", "--threads", "3"], 4),
        ("tile=48x80 compression=none", ["--tile", "16x16"], 3),
        ("tile=64 pyramid=none", [], 1),
    ],
)
def test_levels(keys, flags, count):
    volume = VOLUME[:, :, :2].copy()
    volume[0, 1] = volume[..., :40, :40] = 0
    store = convert(write_tiff("a.ome.tif", volume, axes="TCZYX"), keys, *flags)
    assert_pyramid(read_ome(store)[0], volume, count)
    assert header(store / "0")["codecs"][0]["name"] == "sharding_indexed"
    assert_same(read_array(convert(store, output="again.zarr/") / "0"), volume)


@pytest.mark.exhaustive
def test_many_shards_with_few_descriptors():
    """Each band has shards of its own, and there are several across and down."""
    image = random_image((530, 1030), bands=40)

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    store = convert(write_tiff("a.tif", image), "tile=16 compression=none", preexec_fn=limit)
    assert len([path for path in (store / "0/c").rglob("*") if path.is_file()]) == 40 * 3 * 2
    convert(store, "compression=none", output="back.tif", preexec_fn=limit)
    assert_same(tifffile.imread("back.tif"), image)


def test_a_pyramid_of_many_planes_at_once_waits_on_disk(shims, tmp_path):
    """Deep chunks make the sweep go through all planes before it moves on."""
    volume = np.tile(random_image((64, 65, 70)), (1, 8, 8))
    store = write_store("a.zarr", volume, "zyx", chunks=(64, 256, 256), compressors=None)
    flags = ["--threads", "1", "--memory", "24M", "--tile", "256x256"]
    convert(store, "compression=none", *flags)
    assert_pyramid([read_array(f"out.zarr/{level}") for level in range(3)], volume, 3)
    folder = tmp_path / "temporary"
    folder.mkdir()
    full = fault(shims / "files.so", "pwrite", 1, path=folder, status=errno.ENOSPC)
    command = ["run", *flags, "--tmp-dir", folder, "-e", "output", store, "-o", "other.zarr"]
    assert "its temporary file" in fails(1, *command, env=full)


def test_metadata_from_zarr_to_zarr():
    store = convert(microscopy(start=[0, 0, 10, 1300, -5]), "tile=64")
    _, metadata = read_ome(store)
    assert metadata["channel_names"] == [channel["label"] for channel in CHANNELS]
    assert metadata["contrast_limits"] == [[100, 1500]] * 2
    assert [channel["color"] for channel in ome_of(store)["omero"]["channels"]] == [
        "0080FF",
        "00FF00",
    ]
    assert [axis.get("unit") for axis in metadata["axes"]] == [
        "millisecond",
        None,
        "micrometer",
        "nanometer",
        "micrometer",
    ]
    assert transformations(store) == ([250, 1, 2, 650, 0.325], [0, 0, 10, 1300, -5])
    assert transformations(store, 1) == ([250, 1, 2, 1300, 0.65], [0, 0, 10, 1625, -4.8375])
    half = convert(store, "", "--set", "source.level=1", output="half.zarr")
    assert transformations(half) == transformations(store, 1)


def test_a_crop_stays_in_its_place():
    store = microscopy(start=[0, 0, 10, 1300, -5])
    crop = convert(store, "", "-e", "crop x=10 y=2 width=40 height=30")
    assert_same(read_array(crop / "0"), VOLUME[..., 2:32, 10:50])
    assert transformations(crop) == ([250, 1, 2, 650, 0.325], [0, 0, 10, 2600, -1.75])


def test_to_ome_tiff_and_back():
    tiff = convert(microscopy(), output="b.ome.tif")
    pixels = tifffile.xml2dict(tifffile.TiffFile(tiff).ome_metadata)["OME"]["Image"]["Pixels"]
    assert [channel["Name"] for channel in pixels["Channel"]] == [c["label"] for c in CHANNELS]
    store = convert(tiff)
    assert_same(read_array(store / "0"), VOLUME)
    assert transformations(store)[0] == pytest.approx([0.25, 1, 2, 0.65, 0.325])
    for channel, old, band in zip(
        ome_of(store)["omero"]["channels"], CHANNELS, (0, 1), strict=True
    ):
        assert (channel["label"], channel["color"]) == (old["label"], old["color"])
        assert VOLUME[:, band].min() <= channel["window"]["start"] < 1000
        assert VOLUME[:, band].max() >= channel["window"]["end"] > 64000


def test_classes_stay_classes():
    labels = PLANE % 7
    store = convert(write_store("a.zarr", labels, ome={"image-label": {}}), "tile=64")
    assert_same(read_ome(store)[0][1], labels[::2, ::2])
    assert transformations(store, 1) == ([2, 2], [0, 0])
    assert halotile_json("info", store)["images"][0]["classes"]
    coloured = convert(store, "palette=#000000,#ff8000", output="coloured.zarr")
    assert ome_of(coloured)["image-label"]["colors"][1]["rgba"] == [255, 128, 0, 255]
    picked = convert(write_tiff("b.tif", PLANE), "tile=64 pyramid_kernel=nearest", output="b.zarr")
    assert_same(read_array(picked / "1"), PLANE[::2, ::2])


def test_what_ngff_has_no_place_for_comes_back():
    image = random_image(bands=4)
    store = convert(
        write_tiff("a.tif", image, rgb=True, alpha=True), "", "--set", "source.scale=0.5"
    )
    assert_same(read_ome(store)[0][0], np.moveaxis(image, -1, 0))
    report = halotile_json("info", convert(store, output="b.tif"))["images"][0]
    assert (report["colour"], report["alpha"]["band"], report["scale"][0]) == ("rgb", 4, 0.5)
    assert "labels" not in report


def test_nodata_is_the_fill_value():
    image = np.full((40, 40), 10, "int16")
    image[:16, :16] = image[17, 17] = -999
    store = convert(write_tiff("a.tif", image, nodata=-999), "tile=16")
    assert header(store / "0")["fill_value"] == -999
    assert_same(read_array(store / "0"), image)
    assert_same(read_array(store / "1"), image[::2, ::2])
    assert halotile_json("info", convert(store, output="b.tif"))["images"][0]["nodata"] == -999


def test_a_mask_is_not_lost():
    with tifffile.TiffWriter("a.tif") as tiff:
        tiff.write(PLANE, metadata=None)
        tiff.write(PLANE > 1000, photometric="mask", subfiletype=4, metadata=None)
    assert "give nodata in [output] a value" in refusal(2, "a.tif")


def test_georeferencing_is_not_lost_silently():
    tags = [(33550, "d", 3, (30, 30, 0)), (33922, "d", 6, (0, 0, 0, 500, 900, 0))]
    convert(write_tiff("a.tif", PLANE, extratags=tags), says="has no georeferencing")


@pytest.mark.parametrize(
    "key", ["compression = lzw", "pyramid = cog", "tile = strips", "predictor = 2", "bigtiff = yes"]
)
def test_keys_of_tiff_are_refused(key):
    message = refusal(2, write_tiff("a.tif", PLANE), key.replace(" ", ""))
    assert key.split()[0] in message
    assert "does not go with an OME-Zarr" in message


def test_pages_are_refused_until_they_are_a_stack():
    tifffile.imwrite("a.tif", random_image((3, 67, 101)), photometric="minisblack", metadata=None)
    assert "axes = z" in refusal(2, "a.tif")
    assert_same(
        read_array(convert("a.tif", "", "--set", "source.axes=z") / "0"), tifffile.imread("a.tif")
    )


def test_only_a_store_is_replaced():
    source = write_tiff("a.tif", PLANE)
    old = write_store("out.zarr", PLANE // 2, zarr_format=2)
    Path("kept").mkdir()
    Path("kept/notes.txt").write_text("mine")
    (old / "link").symlink_to("../kept")
    old.chmod(0o750)
    assert "already exists" in refusal(1, source)
    convert(source, "", "--overwrite")
    assert (sorted(os.listdir(old)), old.stat().st_mode & 0o777) == (["0", "zarr.json"], 0o750)
    assert_same(read_array(old / "0"), PLANE)
    assert sorted(os.listdir()) == ["a.tif", "kept", "out.zarr"]
    Path("kept").rename("kept.zarr")
    assert "not a Zarr store" in refusal(1, source, "", "--overwrite", output="kept.zarr")
    assert os.listdir("kept.zarr") == ["notes.txt"]


def test_an_input_is_never_touched():
    store = write_store("a.zarr", PLANE)
    write_tiff(store / "inside.tif", PLANE)
    before = sorted(store.rglob("*"))
    for source, output in [
        ("a.zarr", "a.zarr/"),
        ("a.zarr", "a.zarr/b.zarr"),
        ("a.zarr", "a.zarr/0/b.tif"),
        ("a.zarr/0", "a.zarr"),
        ("a.zarr/inside.tif", "a.zarr"),
    ]:
        assert "input" in refusal(2, source, "", "--overwrite", output=output)
    assert sorted(store.rglob("*")) == before


@pytest.mark.parametrize("number", [1, 12])
def test_a_failure_leaves_the_old_store(shims, tmp_path, number):
    (tmp_path / "out").mkdir()
    source, output = write_tiff("a.tif", PLANE), tmp_path / "out/a.zarr"
    write_store(output, PLANE // 2)
    command = ["run", "-e", "output tile=16", source, "-o", output, "--overwrite"]
    full = fault(shims / "files.so", "pwrite", number, path=output.parent, status=errno.ENOSPC)
    assert "the disk is full" in fails(1, *command, env=full)
    stop = fault(
        shims / "files.so", "pwrite", number, path=output.parent, signal=signal.SIGINT.value
    )
    big = write_tiff("big.tif", np.tile(PLANE, (20, 20)))
    command[3] = big
    assert run(*command, "--tile", "64x64", env=stop).returncode == -signal.SIGINT
    assert os.listdir(output.parent) == ["a.zarr"]
    assert_same(read_array(output / "0"), PLANE // 2)


def test_resuming():
    source, output = write_store("a.zarr", PLANE, chunks=(32, 32)), Path("out.zarr")

    def is_written():
        before = output.exists() and output.stat().st_ino
        convert(source, "tile=64", "--resume", "-q")
        return output.stat().st_ino != before

    assert is_written()
    assert not is_written()
    (source / "0/c/1/1").unlink()
    assert is_written()
    assert_same(read_array(output / "0"), read_array(source / "0"))
    (output / "1/c/0/0").unlink()
    assert is_written()
    assert not is_written()


@pytest.mark.exhaustive
def test_mpi_reads_a_store_and_refuses_to_write_one():
    program = prefix() / "bin" / "halotile-mpi"
    if not program.exists():
        pytest.skip("built without MPI")
    store = write_store("a.zarr", VOLUME[0, 0], "zyx", chunks=(2, 32, 32))
    command = [*MPIRUN, "-n", "2", program, "run", "-e", "output", store, "-o"]
    subprocess.run([*command, "out.ome.tif"], check=True)
    assert_same(tifffile.imread("out.ome.tif"), VOLUME[0, 0])
    done = subprocess.run([*command, "out.zarr"], capture_output=True, text=True, check=False)
    assert "MPI ranks cannot write one OME-Zarr" in done.stderr
    assert sorted(os.listdir()) == ["a.zarr", "out.ome.tif"]
    subprocess.run([*command[:-1], write_store("b.zarr", PLANE), "-o", "out/"], check=True)
    assert_same(read_array("out/b.zarr/0"), PLANE)


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_deflate_with_no_level_is_gzip(dtype):
    image = np.random.default_rng(3).normal(128, 5, (300, 520)).astype(dtype)
    store = convert(write_tiff("in.tif", image), "compression=deflate")
    assert_same(read_ome(store)[0][0], image)
    assert_same(tifffile.imread(convert(store, output="back.tif")), image)
