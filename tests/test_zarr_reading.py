"""Reading stores that the `zarr` and `ome-zarr` packages wrote. Most runs only copy samples, so
they build no OpenCL program."""

import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from support import assert_same, fails, halotile, halotile_json, random_image, run
from support.server import Server
from support.stores import header, packed, peer, read_array, write_array, write_group, write_store

VOLUME = random_image((2, 3, 5, 37, 43), "uint16")
PLANE = random_image((37, 43), "uint16")


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def codec(name, **configuration):
    return {"name": name, "configuration": configuration}


def shards(chunk, codecs=(), index=("crc32c",), location="end"):
    plain = codec("bytes", endian="little")
    sharding = codec(
        "sharding_indexed",
        chunk_shape=chunk,
        codecs=list(codecs) or [plain],
        index_codecs=[plain, *({"name": name} for name in index)],
        index_location=location,
    )
    return {"serializer": sharding, "compressors": None}


def copied(path, *arguments, **options):
    """The samples as halotile reads them, as (t, c, z, y, x)."""
    copy = ["-e", "output compression=none", "-o", "copy.ome.tif", "--overwrite"]
    halotile("run", *arguments, path, *copy, **options)
    with tifffile.TiffFile("copy.ome.tif") as tiff:
        series = tiff.series[0]
        return in_order(series.asarray(), series.axes.lower().replace("s", "c"))


def in_order(array, axes):
    lacking = "".join(axis for axis in "tczyx" if axis not in axes)
    whole = array.reshape((1,) * len(lacking) + array.shape)
    ordered = whole.transpose([(lacking + axes).index(axis) for axis in "tczyx"])
    return ordered.astype(array.dtype.newbyteorder("="))


def refusal(path, *arguments, status=1, **options):
    message = fails(status, "run", *arguments, "-e", "output", path, "-o", "out.tif", **options)
    assert not Path("out.tif").exists()
    return message


def described(path):
    return halotile_json("info", path)["images"][0]


BLOSC = {"id": "blosc", "cname": "lz4", "clevel": 5, "shuffle": 1}
DOTS, SLASHES = ({"name": "v2", "separator": separator} for separator in "./")
ZSTD, GZIP = codec("zstd", level=3, checksum=True), codec("gzip", level=1)
BIG = codec("bytes", endian="big")
TURNED = codec("transpose", order=[3, 0, 4, 1, 2])
DEEP = (2, 2, 3, 16, 20)
LAYOUTS = {
    "2, blosc": {"zarr_format": 2, "compressors": BLOSC, "chunk_key_encoding": SLASHES},
    "2, zlib, F": {"zarr_format": 2, "compressors": {"id": "zlib"}, "order": "F"},
    "2, gzip": {"zarr_format": 2, "compressors": {"id": "gzip"}, "chunk_key_encoding": DOTS},
    "2, zstd": {"zarr_format": 2, "compressors": {"id": "zstd"}, "chunks": (1, 1, 1, 37, 43)},
    "2, lzma": {"zarr_format": 2, "compressors": {"id": "lzma", "preset": 0}},
    "2, none, oversize": {"zarr_format": 2, "compressors": None, "chunks": (3, 4, 6, 40, 50)},
    "3, zstd, flat": {"compressors": ZSTD, "chunks": (1, 1, 1, 10, 16)},
    "3, gzip, big": {"compressors": GZIP, "serializer": BIG, "chunk_key_encoding": DOTS},
    "3, turned twice": {"filters": [TURNED, TURNED], "compressors": [ZSTD, {"name": "crc32c"}]},
    "3, blosc": {
        "compressors": codec("blosc", cname="zstd", clevel=1, shuffle="bitshuffle", typesize=2),
        "chunk_key_encoding": {"name": "default", "separator": "."},
    },
    "3, shards": {"chunks": (1, 1, 2, 8, 10), "shards": (1, 2, 4, 24, 20)},
    "3, index first": shards((1, 2, 1, 8, 5), [TURNED, BIG, GZIP], location="start"),
    "3, bare index": shards((2, 1, 3, 4, 20), index=()),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    """Part of the volume holds only the fill value, so its chunks and shards are never written."""
    volume = VOLUME.copy()
    volume[:, :, :4, :32, :20] = 513
    options = {"chunks": DEEP, "fill_value": 513, **LAYOUTS[layout]}
    store = write_store("a.zarr", volume, "tczyx", **options)
    assert_same(copied(store), volume)
    assert_same(copied(store, "--tile", "16x16", "--threads", "3"), volume)


@pytest.mark.parametrize("dtype", ["i1", ">i2", ">u4", "<i4", ">f4", ">f8", "<f2", "<u8", "?"])
def test_types(dtype):
    kind = np.dtype(dtype)
    array = PLANE > 30000 if dtype == "?" else random_image(PLANE.shape, kind.name).astype(kind)
    fill = np.nan if kind.kind == "f" else 1
    array[:16, :16] = fill
    for version in (2, 3):
        options = {"chunks": (16, 16), "fill_value": fill, "zarr_format": version}
        halotile(
            "run",
            "-e",
            "output",
            write_array(f"{version}.zarr", array, **options),
            "-o",
            "o.zarr",
            "--overwrite",
        )
        assert_same(read_array("o.zarr/0"), array.astype("u1" if dtype == "?" else kind.name))


@pytest.mark.parametrize("axes", ["yx", "cyx", "zyx", "tyx", "tzyx", "yxc", "zxy"])
def test_any_axes(axes):
    sizes = dict(zip("tczyx", VOLUME.shape, strict=True))
    array = random_image([sizes[axis] for axis in axes], "uint16")
    store = write_store("a.zarr", array, axes, chunks=[min(sizes[axis], 16) for axis in axes])
    assert_same(copied(store), in_order(array, axes))


@pytest.mark.exhaustive
def test_a_filter_across_deep_chunks():
    volume = random_image((21, 37, 43), "uint16")
    store = write_store("a.zarr", volume, "zyx", chunks=(8, 16, 16), shards=(16, 32, 32))
    assert_same(copied(store, "-e", "project method=max")[0, 0, 0], volume.max(0))
    step = ["-e", "dilate radius=1 radius_z=1 shape=square"]
    for flags in ([], ["--tile", "16x16"]):
        assert_same(copied(store, *step, *flags)[0, 0], ndimage.maximum_filter(volume, 3))


@pytest.mark.parametrize("axes", ["zyx", "tyx"])
def test_a_deep_chunk_is_read_once(shims, axes):
    """The cache cannot hold a layer of chunks, which is 32 MB."""
    volume = np.broadcast_to(np.arange(1, 33, dtype="u1")[:, None, None], (32, 1024, 1024))
    store = write_store("a.zarr", volume, axes, chunks=(32, 256, 256)).absolute()
    env = {"LD_PRELOAD": shims / "files.so", "FAULT_PATH": store / "0/c", "FAULT_TALLY": "tally"}
    flags = ["--memory", "28M", "--threads", "1", "-e", "output tile=256 pyramid=none"]
    halotile("run", *flags, store, "-o", "out.zarr", env=env)
    assert Counter(Path("tally").read_text().split())["open"] == 16
    assert_same(read_array("out.zarr/0"), volume)


@pytest.mark.parametrize("version", ["0.4", "0.5"])
def test_levels_and_labels_of_ome_zarr(version):
    labels = PLANE % 5
    peer("write_image", "a.ome.zarr", packed(PLANE), "yx", version, packed(labels))
    report = halotile_json("info", "a.ome.zarr/")
    assert (report["ngff_version"], report["label_images"]) == (version, ["nuclei"])
    assert_same(copied("a.ome.zarr/")[0, 0, 0], PLANE)
    (second,) = (path for path in Path("a.ome.zarr").iterdir() if path.name.endswith("1"))
    half = read_array(second)
    assert report["images"][0]["levels"][0] == {"width": half.shape[1], "height": half.shape[0]}
    assert_same(copied("a.ome.zarr", "--set", "source.level=1")[0, 0, 0], half)
    assert described(second)["spacing"]["x"]["step"] > 1
    assert "no pyramid level 9" in refusal("a.ome.zarr", "--set", "source.level=9", status=2)
    assert_same(copied("a.ome.zarr/labels/nuclei")[0, 0, 0], labels)
    assert "classes" in refusal("a.ome.zarr/labels/nuclei", "-e", "gaussian sigma=1", status=2)


@pytest.mark.parametrize("version", ["0.4", pytest.param("0.5", marks=pytest.mark.exhaustive)])
def test_a_plate_is_a_batch(version):
    fields = {"A/1/0": PLANE, "A/1/1": PLANE // 2, "B/3/0": PLANE // 3}
    wells = {}
    for name, field in fields.items():
        wells.setdefault(name[:3], []).append(packed(field))
    peer("write_plate", "plate.zarr", wells, version)
    halotile("run", "-q", "-e", "output", "plate.zarr", "-o", "out/")
    for name, field in fields.items():
        assert_same(read_array(f"out/plate/{name}.zarr/0"), field)
    halotile("run", "-q", "-e", "output", "plate.zarr", "-o", "row/", "--include", "B/*")
    assert list(Path("row").rglob("*.zarr")) == [Path("row/plate/B/3/0.zarr")]
    assert "folder" in fails(2, "run", "-e", "output", "plate.zarr", "-o", "one.zarr")
    assert "3 images; name one, such as plate.zarr/A/1/0" in fails(2, "info", "plate.zarr")
    shutil.rmtree("plate.zarr/B/3")
    done = run("run", "-e", "output", "plate.zarr", "-o", "again/")
    assert done.returncode != 0
    assert "B/3" in done.stderr


def test_the_layout_of_bioformats2raw():
    store = write_group("a.zarr", {"bioformats2raw.layout": 3}, 2)
    write_store(store / "0", VOLUME, "tczyx", zarr_format=2, chunk_key_encoding=SLASHES)
    # Its early versions did not state that their chunks lie in folders.
    array = json.loads((store / "0/0/.zarray").read_text())
    del array["dimension_separator"]
    (store / "0/0/.zarray").write_text(json.dumps(array))
    assert_same(copied(store), VOLUME)
    write_store(store / "1", PLANE, zarr_format=2)
    assert "2 images" in fails(2, "info", store)
    write_group(store / "OME", {"series": ["1"]}, 2)
    assert_same(copied(store)[0, 0, 0], PLANE)
    write_group(store / "OME", {"series": ["../a.zarr/1"]}, 2)
    assert "leads out of the store" in fails(1, "info", store)


def test_plain_arrays():
    stack = VOLUME[0, 0]
    assert_same(
        copied(write_array("a.zarr", stack, dimension_names=["time", "y", "x"])),
        in_order(stack, "tyx"),
    )
    named = {"attributes": {"_ARRAY_DIMENSIONS": ["band", "lat", "lon"]}, "zarr_format": 2}
    assert_same(copied(write_array("b.zarr", stack, **named)), in_order(stack, "cyx"))
    assert described(write_array("c.zarr", random_image(bands=3)))["colour"] == "rgb"
    assert "set axes in [source]" in refusal(write_array("d.zarr", stack), status=2)
    assert_same(copied("d.zarr", "--set", "source.axes=z"), in_order(stack, "zyx"))
    assert_same(copied("a.zarr", "--set", "source.axes=z"), in_order(stack, "zyx"))
    write_array("e.zarr", VOLUME[0])
    assert_same(
        copied("e.zarr", "--set", "source.axes=zc", "--set", "source.slices=3"),
        in_order(VOLUME[0], "zcyx"),
    )
    assert "pages in [source]" in refusal("a.zarr", "--set", "source.pages=1", status=2)


def test_stores_with_deep_chunks_are_joined():
    for frame in range(2):
        write_store(f"series/t{frame}.zarr", VOLUME[frame], "czyx", chunks=DEEP[1:])
    assert_same(copied("series", "--set", "source.join=t"), VOLUME)


@pytest.mark.exhaustive
def test_a_chunk_too_large_to_hold_is_streamed():
    image = random_image((2200, 2100), "uint16")
    for compressor in (ZSTD, GZIP):
        store = write_store(
            f"{compressor['name']}.zarr", image, chunks=image.shape, compressors=compressor
        )
        assert_same(copied(store)[0, 0, 0], image)
        chunk = store / "0/c/0/0"
        chunk.write_bytes(chunk.read_bytes()[:-2])
        assert "truncated" in refusal(store)


def test_pythons_nan_is_taken_for_json():
    channel = {"label": 'NaN "Infinity"', "window": {"start": np.nan, "end": -np.inf}}
    store = write_store("a.zarr", PLANE, ome={"omero": {"channels": [channel]}})
    assert described(store)["labels"] == [{"name": channel["label"]}]


@pytest.mark.parametrize(
    "layout",
    [
        "2, blosc",
        "2, zlib, F",
        "2, none, oversize",
        "3, gzip, big",
        "3, zstd, flat",
        "3, shards",
        "3, index first",
        "3, bare index",
    ],
)
def test_a_truncated_chunk_is_an_error(layout):
    store = write_store("a.zarr", VOLUME, "tczyx", **{"chunks": DEEP, **LAYOUTS[layout]})
    files = (path for path in (store / "0").rglob("*") if path.is_file())
    chunk = min(path for path in files if path.name[0] not in ".z")
    whole = chunk.read_bytes()
    for length in (len(whole) - 1, len(whole) // 2, 0):
        chunk.write_bytes(whole[:length])
        assert f"{chunk}: " in refusal(store)


def test_a_chunk_that_cannot_be_read_is_not_the_fill_value():
    store = write_store("a.zarr", PLANE, chunks=(16, 16), compressors=[ZSTD, {"name": "crc32c"}])
    chunk = store / "0/c/1/1"
    chunk.write_bytes(bytes(byte ^ (at == 20) for at, byte in enumerate(chunk.read_bytes())))
    assert "c/1/1: its checksum is wrong" in refusal(store)
    chunk.unlink()
    chunk.mkdir()
    assert "c/1/1: it is not a regular file" in refusal(store)
    shutil.rmtree(chunk.parent)
    chunk.parent.symlink_to("not-fetched")
    assert "link that leads nowhere" in refusal(store)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"data_type": "complex64"}, 'data type "complex64"'),
        ({"data_type": "uint8"}, "longer than it should be"),
        ({"codecs": [BIG, codec("numcodecs.bz2")]}, 'codec "numcodecs.bz2"'),
        ({"codecs": [codec("transpose", order=[0, 0]), BIG]}, '"transpose" is missing or not'),
        ({"codecs": [shards([5, 5])["serializer"]]}, "do not divide"),
        ({"chunk_grid": codec("rectilinear")}, 'chunk grid "rectilinear"'),
        ({"chunk_grid": codec("regular", chunk_shape=[0, 16])}, "chunk_shape"),
        ({"shape": [2**62, 2**62]}, "too large"),
        ({"shape": [37]}, "1 dimension,"),
        ({"fill_value": "many"}, "fill_value"),
        ({"offsets": {"name": "new"}}, 'extension "offsets"'),
        ({"zarr_format": 4}, "not that of Zarr 2 or 3"),
    ],
)
def test_metadata_that_is_not_understood(change, words):
    store = write_store("a.zarr", PLANE, chunks=(16, 16))
    (store / "0/zarr.json").write_text(json.dumps(header(store / "0") | change))
    message = refusal(store)
    assert "a.zarr" in message
    assert words in message


def test_what_is_no_store():
    assert "No such file" in fails(1, "info", "a.zarr")
    Path("a.zarr").write_text("PK")
    assert "a Zarr store is a folder" in fails(1, "info", "a.zarr")
    assert "no image is found" in fails(1, "info", write_group("b.zarr", {}))
    Path("b.zarr/zarr.json").write_text('{"zarr_format": 3,')
    assert "b.zarr: zarr.json: it is not valid JSON" in fails(1, "info", "b.zarr")


@pytest.mark.parametrize("layout", ["2, blosc", "3, shards"])
def test_a_store_on_a_server(tmp_path, layout):
    volume = VOLUME.copy()
    volume[:, :, :4, :32, :20] = 0
    write_store("served/a.zarr", volume, "tczyx", **{"chunks": DEEP, **LAYOUTS[layout]})
    with Server(tmp_path / "served", delay=0.005) as server:
        url = server.url("a.zarr?sig=SECRET")
        assert_same(copied(url, "--threads", "1", env=server.env), volume)
        assert {request.query for request in server.requests} == {"sig=SECRET"}
        assert layout == "3, shards" or server.most_in_flight > 1
        server.fault = lambda request: 403 if request.name.endswith("/1/1") else None
        message = refusal(url, env=server.env)
        assert "/1/1: " in message
        assert "SECRET" not in message
