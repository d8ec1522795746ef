"""Voxel sizes, frame intervals and channel colours, after steps that move or resample planes."""

import numpy as np
import pytest
import tifffile

from support import fails, halotile, random_image, read_image
from support.fiji import in_bioformats, in_imagej

STACK = random_image((4, 6, 2, 10, 12), "uint16")
COLOURS = [(255, 0, 255), (0, 255, 255)]
UNITS = {"nm": 1e-3, "µm": 1, "micron": 1, "ms": 1e-3, "s": 1, "sec": 1, "min": 60}
# The steps along x, y and z in micrometres, and along t in seconds. The inputs have these first.
STEPS = {
    "flip direction=z": (0.1, 0.2, 0.5, 3),
    "crop z=1 t=1": (0.1, 0.2, 0.5, 3),
    "resize scale=0.5 scale_z=2 scale_t=0.5": (0.2, 0.4, 0.25, 6),
    "reslice": (0.1, 0.5, 0.2, 3),
    "reslice plane=yz": (0.2, 0.5, 0.1, 3),
    "deskew angle=30": (0.1, 0.2, 0.25, 3),
    "source pixel_size=0.3, 0.4, 2 um frame_interval=250ms": (0.3, 0.4, 2, 0.25),
}


def write_imagej(path):
    luts = [np.outer(np.array(colour) // 255, np.arange(256)).astype("uint8") for colour in COLOURS]
    metadata = {
        "axes": "TZCYX",
        "unit": "nm",
        "spacing": 500,
        "finterval": 0.05,
        "tunit": "min",
        "mode": "composite",
        "LUTs": luts,
    }
    tifffile.imwrite(path, STACK, imagej=True, resolution=(1 / 100, 1 / 200), metadata=metadata)


def write_ome(path):
    colours = [
        np.int32(np.uint32(red << 24 | green << 16 | blue << 8 | 255)).item()
        for red, green, blue in COLOURS
    ]
    sizes = {
        "PhysicalSizeX": 0.1,
        "PhysicalSizeY": 0.2,
        "PhysicalSizeZ": 500,
        "PhysicalSizeZUnit": "nm",
        "TimeIncrement": 3000,
        "TimeIncrementUnit": "ms",
    }
    tifffile.imwrite(
        path, STACK, ome=True, metadata={"axes": "TZCYX", **sizes, "Channel": {"Color": colours}}
    )


def outputs_of(tmp_path, write, ending):
    write(tmp_path / "in.tif")
    outputs = {step: tmp_path / f"out{number}{ending}" for number, step in enumerate(STEPS)}
    for step, output in outputs.items():
        halotile("run", "-e", step, tmp_path / "in.tif", "-o", output)
    return outputs


def pixels_in(xml):
    return tifffile.xml2dict(xml)["OME"]["Image"]["Pixels"]


def steps_in(pixels):
    keys = {f"PhysicalSize{axis}": "µm" for axis in "XYZ"} | {"TimeIncrement": "s"}
    return [pixels[key] * UNITS[pixels.get(key + "Unit", unit)] for key, unit in keys.items()]


def steps_by_tifffile(path):
    with tifffile.TiffFile(path) as tiff:
        if tiff.is_ome:
            return steps_in(pixels_in(tiff.ome_metadata))
        facts, tags = tiff.imagej_metadata, tiff.pages[0].tags
        unit = UNITS[facts["unit"]]
        across, down = (
            tags[name].value[1] / tags[name].value[0] for name in ("XResolution", "YResolution")
        )
        return [
            across * unit,
            down * unit,
            facts["spacing"] * unit,
            facts["finterval"] * UNITS[facts.get("tunit", "s")],
        ]


@pytest.mark.parametrize(
    ("write", "ending"), [(write_imagej, ".tif"), (write_imagej, ".ome.tif"), (write_ome, ".tif")]
)
def test_outputs_state_their_steps(tmp_path, write, ending):
    for step, output in outputs_of(tmp_path, write, ending).items():
        assert steps_by_tifffile(output) == pytest.approx(STEPS[step]), step


@pytest.mark.exhaustive
def test_in_imagej(tmp_path):
    outputs = outputs_of(tmp_path, write_imagej, ".tif")
    for step, seen in zip(outputs, in_imagej(*outputs.values()), strict=True):
        voxel = [float(size) * UNITS[seen.facts["unit"]] for size in seen.facts["voxel"].split()]
        interval, unit = seen.facts["interval"].split()
        assert [*voxel, float(interval) * UNITS[unit]] == pytest.approx(STEPS[step], 1e-4), step
        assert seen.facts["lut_tops"] == "ff00ff 00ffff", step


@pytest.mark.exhaustive
@pytest.mark.parametrize("write", [write_imagej, write_ome])
def test_in_bioformats(tmp_path, write):
    outputs = outputs_of(tmp_path, write, ".ome.tif")
    for step, seen in zip(outputs, in_bioformats(*outputs.values()), strict=True):
        pixels = pixels_in(seen.facts["xml"])
        assert seen.facts["valid"] == "true", step
        assert steps_in(pixels) == pytest.approx(STEPS[step]), step
        colours = [channel["Color"].to_bytes(4, signed=True)[:3] for channel in pixels["Channel"]]
        assert colours == [bytes(colour) for colour in COLOURS], step


@pytest.mark.exhaustive
@pytest.mark.parametrize("write", [write_imagej, write_ome])
def test_through_zarr(tmp_path, write):
    for step, store in outputs_of(tmp_path, write, ".zarr").items():
        back = store.with_suffix(".ome.tif")
        halotile("run", "-e", "source", store, "-o", back)
        assert steps_by_tifffile(back) == pytest.approx(STEPS[step]), step


@pytest.mark.parametrize("metadata", [None, {}])
def test_plain_pages_keep_what_the_keys_say(tmp_path, metadata):
    source, output, again = (tmp_path / name for name in ("in.tif", "out.tif", "again.ome.tif"))
    tifffile.imwrite(source, STACK[:, :, 0].reshape(24, 10, 12), metadata=metadata)
    keys = "source axes=tz slices=6 pixel_size=0.1, 0.2, 0.5 um frame_interval=3s"
    halotile("run", "-e", keys, "-e", "reslice", source, "-o", output)
    halotile("run", "-e", "source", output, "-o", again)
    assert steps_by_tifffile(again) == pytest.approx(STEPS["reslice"])
    assert np.array_equal(read_image(again), STACK[:, :, 0].transpose(0, 2, 1, 3))


def test_a_reslice_lies_on_no_map(tmp_path):
    place = [
        (33550, "d", 3, (10, 10, 0)),
        (33922, "d", 6, (0, 0, 0, 5e5, 5e6, 0)),
        (34735, "H", 12, (1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32632)),
    ]
    tifffile.imwrite(tmp_path / "in.tif", STACK[0, 0, 0], extratags=place)
    halotile("run", "-e", "project axis=y", tmp_path / "in.tif", "-o", tmp_path / "out.tif")
    with tifffile.TiffFile(tmp_path / "out.tif") as tiff:
        assert not {33550, 33922, 34264, 34735} & set(tiff.pages[0].tags.keys())
    assert "georeferencing gives its pixel size" in fails(
        2, "run", "-e", "source pixel_size=1m", tmp_path / "in.tif", "-o", tmp_path / "no.tif"
    )


def test_moved_planes_cannot_be_split_among_their_files(tmp_path):
    (tmp_path / "in").mkdir()
    for z in range(3):
        tifffile.imwrite(tmp_path / "in" / f"z{z}.tif", STACK[0, z, 0])
    steps = ("-e", "source join=z", "-e", "flip direction=z", "-e", "output split=inputs")
    assert "moved or resampled the planes" in fails(
        2, "run", *steps, tmp_path / "in", "-o", tmp_path / "out"
    )
