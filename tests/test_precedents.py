"""An image takes over the graph and programs of the one before it, if and only if they serve."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import tifffile

from support import (
    assert_close,
    assert_same,
    fails,
    halotile,
    random_image,
    read_image,
    write_image,
)

SHAPE = (37, 53)
FLAT = "[flat]\nfile = {}\n[flatfield]\ninput = source, flat\n"


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


def placed(x):
    return [(33550, "d", 3, (1, 1, 0)), (33922, "d", 6, (0, 0, 0, x, 9, 0))]


def scaled(scale):
    item = f'<Item name="SCALE" sample="0" role="scale">{scale}</Item>'
    return [(42112, "s", 0, f"<GDALMetadata>{item}</GDALMetadata>")]


@pytest.mark.exhaustive
def test_each_file_comes_out_as_it_does_alone():
    """Each follows two files that differ from it in one way, as one may still be finishing."""
    ways = [
        {},
        {"tile": (16, 16)},
        {"compression": "zlib"},
        {},
        {"shape": SHAPE[::-1]},
        {"nodata": 7},
        {"nodata": 9},
        {"extratags": placed(100)},
        {"extratags": placed(200)},
        {"extratags": scaled(2)},
        {"extratags": scaled(3)},
        {"extratags": [(274, "H", 1, 2)]},
        {"extratags": [(274, "H", 1, 3)]},
    ]
    for number, way in enumerate(ways):
        image = random_image(way.pop("shape", SHAPE), "uint16", seed=number) % 16
        for copy in "ab":
            write_image(f"in/{number:02}{copy}.tif", image, **way)
    Path("p.ini").write_text("[source]\nunscale = yes\norient = yes\n[invert]\n")
    halotile("run", "-q", "p.ini", "in", "-o", "out", "--threads", 1)
    for path in Path("in").iterdir():
        halotile("run", "-q", "p.ini", path, "-o", "alone.tif", "--overwrite")
        assert Path("out", path.name).read_bytes() == Path("alone.tif").read_bytes(), path


def test_a_warning_of_a_filter_is_reported_for_every_file():
    for name in "abc":
        write_image(f"in/{name}.tif", random_image(SHAPE, "uint16"))
    write_image("psf.tif", np.float32([[-1, 4, 1]]))
    args = ["-e", "deconvolve psf=psf.tif iterations=1", "in", "-o", "out", "--report", "r.json"]
    halotile("run", *args, "--threads", 1, says="negative samples")
    files = json.loads(Path("r.json").read_text())["files"]
    assert [len(file["warnings"]) for file in files] == [1, 1, 1]


def frames(count, seed):
    return [random_image(SHAPE, "uint16", seed=[seed, i]) // (4 + i) + 9999 for i in range(count)]


def assert_corrected(result, image, flat):
    assert_close(result, image * flat.mean() / flat)


@pytest.mark.sanitize
@pytest.mark.parametrize(("flat", "threads", "most"), [("0", 3, 4), ("{stem}", 1, 9)])
def test_statistics_of_a_flat_field_are_taken_again_only_for_another(flat, threads, most):
    images, flats = frames(9, 1), frames(9, 2)
    for number in range(9):
        write_image(f"in/{number}.tif", images[number])
        write_image(f"{number}.tif", flats[number])
    Path("p.ini").write_text(FLAT.format(f"{flat}.tif"))
    args = ["run", "-v", "p.ini", "in", "-o", "out", "--threads", threads]
    assert 1 <= halotile(*args, says="9 done").stderr.count("statistics of") <= most
    for number, image in enumerate(images):
        assert_corrected(
            read_image(f"out/{number}.tif"), image, flats[0 if flat == "0" else number]
        )


@pytest.mark.sanitize
def test_each_page_has_the_statistics_of_its_own_flat_field():
    images, flats = frames(5, 1), frames(5, 2)
    for path, pages in (("in.tif", images), ("flat.tif", flats)):
        tifffile.imwrite(path, np.stack(pages), metadata=None, photometric="minisblack")
    Path("p.ini").write_text(FLAT.format("flat.tif"))
    halotile("run", "p.ini", "in.tif", "-o", "out.tif", "--set", "source.axes=none")
    for page, (image, flat) in enumerate(zip(images, flats, strict=True)):
        assert_corrected(tifffile.imread("out.tif", key=page), image, flat)


def test_statistics_of_the_main_input_are_never_taken_over():
    images = frames(3, 1)
    for number, image in enumerate(images):
        write_image(f"in/{number}.tif", image)
    Path("p.ini").write_text("[flatfield]\ninput = source, source\n")
    halotile("run", "-q", "p.ini", "in", "-o", "out", "--threads", 1)
    for number, image in enumerate(images):
        np.testing.assert_allclose(read_image(f"out/{number}.tif"), image.mean(), rtol=1e-6)


def test_the_least_memory_that_is_named_will_do_with_a_flat_field():
    """The plan that finds it has the statistics already, and the next run has not."""
    write_image("flat.tif", random_image(SHAPE, "uint16"))
    write_image("in.tif", random_image((600, 700), "float32"), tile=(608, 704), compression="zlib")
    Path("p.ini").write_text(
        "[flat]\nfile = flat.tif\n[equalize]\ninput = flat\n[output b]\n"
        "[output]\ninput = source\ntile = 1024\ncompression = deflate\npredictor = none\n"
    )
    job = ["run", "p.ini", "in.tif", "-o", "out.tif", "--threads", 2]
    least = re.search(r"least that would do is (\d+M)", fails(2, *job, "--memory=2M"))[1]
    halotile(*job, "--memory", least)
    assert_same(read_image("out.tif"), read_image("in.tif"))
