"""halotile.open."""

import logging
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from support import assert_close, assert_same, halotile, random_image, read_image, write_image
from support.command import CACHE
from support.package import ht, python

STACK = random_image((2, 4, 3, 23, 600), "uint16")
IMAGE = random_image((300, 400), "float32")
S = np.s_


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    return ht.open(write_image(tmp_path_factory.mktemp("lazy") / "a.ome.tif", STACK, axes="TZCYX"))


def test_it_looks_like_an_array(stack):
    assert (stack.shape, stack.dtype, stack.axes) == (STACK.shape, STACK.dtype, "tzcyx")
    assert (stack.ndim, stack.size, stack.nbytes, len(stack)) == (5, STACK.size, STACK.nbytes, 2)
    assert_same(np.asarray(stack), STACK)
    assert_same(ht.apply("", stack), STACK)


@pytest.mark.parametrize(
    "index",
    [
        S[1],
        S[-1, 2, 1, -3, 599],
        S[..., 5:9, 100:],
        S[:, ::3, :, ::-2, ::299],
        S[:, :, ::-1, None, 3],
        S[0, 5:9],
        S[()],
        S[:, [3, 0, 3], 1:],
        S[[1, 0], :, [2, -1], 7, ::-50],
        S[..., [[599], [0]]],
        S[STACK[..., 0, 0] > 30000],
        S[0, np.array([True, False, False, True]), ..., np.uint8(200)],
        S[:, []],
        S[True, 1],
    ],
    ids=str,
)
def test_indexing_is_numpys(stack, index, monkeypatch):
    assert_same(stack[index], STACK[index])
    monkeypatch.setattr("halotile._lazy.PIECE_BYTES", 5000)
    assert_same(stack[index], STACK[index])


@pytest.mark.parametrize(
    "index", [2, S[0, -5], S[0, 0, 0, 0, 0, 0], S[..., ...], 1.5, [True], [0, 2]]
)
def test_a_bad_index(stack, index):
    with pytest.raises(IndexError):
        stack[index]


def test_the_axes_may_be_chosen():
    path = write_image("a.ome.tif", STACK[0], axes="ZCYX")
    assert_same(ht.open(path, axes="tczyx")[:], STACK[:1].swapaxes(1, 2))
    with pytest.raises(ValueError, match="axes = 'cyx' leaves out z"):
        ht.open(path, axes="cyx")
    picture = random_image(bands=3)
    assert_same(ht.open(write_image("b.tif", picture, rgb=True))[:], picture)


def test_pages_are_the_first_axis():
    pages = random_image((3, 20, 30))
    for page in [*pages, pages[0, :10]]:
        tifffile.imwrite("pages.tif", page, append=True, metadata=None)
    lazy = ht.open("pages.tif")
    assert (lazy.axes, lazy.shape) == ("iyx", (4, 20, 30))
    assert_same(lazy[[2, 0], 5:], pages[[2, 0], 5:])
    assert_same(lazy[1:3, 5:, ::2], pages[1:, 5:, ::2])
    with pytest.raises(ht.Error, match=r"page 4 .* \(4, 10, 30\)"):
        lazy[3]
    with pytest.raises(ht.Error, match="pages differ"):
        lazy[:, :5]
    masked = ht.open("pages.tif", masked=True, source={"pages": "1-3", "nodata": 7})[1:]
    assert_same(masked.mask, pages[1:] == 7)
    assert_same(ht.apply("", "pages.tif", source={"pages": "2-3"}), pages[1:])


def test_only_what_is_asked_for_is_read():
    write_image("in.tif", IMAGE, tile=(64, 64), compression="zlib")
    with tifffile.TiffFile("in.tif") as tiff:
        last = tiff.pages[0].dataoffsets[-1]
    with open("in.tif", "r+b") as file:
        file.seek(last)
        file.write(bytes(64))
    lazy = ht.open("in.tif", "gaussian sigma=2")
    assert_close(lazy[60:130, :200], ndimage.gaussian_filter(IMAGE, 2)[60:130, :200])
    with pytest.raises(ht.Error, match="in.tif"):
        lazy[-1, -1]


def test_regions_share_the_statistics_of_the_whole(caplog):
    lazy = ht.open(write_image("in.tif", IMAGE), "stretch")
    expected = ht.stretch(IMAGE)
    with caplog.at_level(logging.INFO, "halotile"):
        assert_same(lazy[:9, :9], expected[:9, :9])
        first = caplog.text.count("swept")
        assert_same(lazy[100:, 7], expected[100:, 7])
    assert first > 1 and caplog.text.count("swept") == first + 1
    os.replace(write_image("new.tif", IMAGE**3), "in.tif")
    assert_same(lazy[:9, :9], ht.stretch(IMAGE**3)[:9, :9])


def test_nodata_is_masked_on_request():
    image = random_image(invalid=0.2, nodata=7)
    path = write_image("in.tif", image, nodata=7)
    assert ht.open(path).nodata == 7
    part = ht.open(path, masked=True)[::2, 5:]
    assert_same(part.mask, image[::2, 5:] == 7)
    assert_same(part.filled(), image[::2, 5:])
    assert_same(ht.apply("", ht.open(path, masked=True)).mask, image == 7)


@pytest.mark.parametrize("kind", ["text", "file", "steps"])
def test_a_pickle_means_the_same_in_another_directory(kind):
    text = "[dark]\nfile = dark.tif\n[expr]\ninput = source, dark\nexpr = source - dark\n"
    Path("p.ini").write_text(text)
    steps = ["dark file=dark.tif", "expr input=source,dark expr=source - dark"]
    write_image("dark.tif", IMAGE / 2)
    lazy = ht.open(
        write_image("in.tif", IMAGE), {"text": text, "file": "p.ini", "steps": steps}[kind]
    )
    pickled = pickle.dumps(lazy)
    assert len(pickled) < 2000
    os.mkdir("elsewhere")
    os.chdir("elsewhere")
    write_image("dark.tif", IMAGE)
    assert_same(pickle.loads(pickled)[5:9], IMAGE[5:9] / 2)


def test_a_worker_refuses_a_pipeline_that_has_been_edited():
    Path("p.ini").write_text("[gaussian]\nsigma = 2\n")
    pickled = pickle.dumps(ht.open(write_image("in.tif", IMAGE), "p.ini"))
    Path("p.ini").write_text("[gaussian]\nsigma = 3\n")
    with pytest.raises(ht.Error, match="p.ini has changed"):
        pickle.loads(pickled)[0]


def test_dask_gives_the_bits_of_the_command():
    """The tools' environment has dask, and the next major version of NumPy."""
    interpreter = CACHE / "venv" / "bin" / "python"
    if not interpreter.exists():
        pytest.skip("run tools/setup --tests")
    halotile("run", "cells", write_image("in.tif", IMAGE), "-o", "out.tif")
    code = """
        import dask.array
        lazy = dask.array.from_array(ht.open("in.tif", "cells"), chunks=(70, 150))
        np.save("dask.npy", lazy.compute())
        holed = dask.array.ma.masked_less(dask.array.from_array(ht.open("in.tif")), 0.5)
        assert (ht.apply("", holed).mask == holed.compute().mask).all()
    """
    python(code, interpreter=interpreter)
    assert_same(np.load("dask.npy"), read_image("out.tif"))
