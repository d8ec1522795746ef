"""Inputs on servers: the same results as from a disk, few requests, and plain failures."""

import base64
import itertools
import os
import signal
import threading

import numpy as np
import pytest
import tifffile

from support import (
    assert_same,
    fails,
    halotile,
    halotile_json,
    random_image,
    read_image,
    start,
    write_image,
)

# These runs build no OpenCL program.
COPY = "run", "-e", "output compression=none"
BOTH = pytest.mark.parametrize("scheme", ["http", "s3"])
IMAGE = random_image((1100, 1300), "uint16")
TILED = {"tile": (256, 256), "compression": "zlib", "compressionargs": {"level": 1}}


def serve(server, image=IMAGE, name="a.tif", scheme="http", **options):
    write_image(server.folder / name, image, **options)
    return server.url(name) if scheme == "http" else f"{scheme}://bucket/{name}"


def size_of(server, name="a.tif"):
    return (server.folder / name).stat().st_size


def copy(url, *more, **options):
    halotile(*COPY, url, "-o", "out.tif", "--overwrite", *more, **options)
    return read_image("out.tif")


def failure(url, *more, **options):
    message = fails(1, *COPY, url, "-o", "out.tif", *more, **options)
    assert os.listdir() == []
    assert url.partition("?")[0] in message
    assert "SECRET" not in message
    return message


def midway(fault):
    return lambda request: fault if request.start > 1_000_000 else None


# ---- Reading ----


@pytest.mark.parametrize(
    "name",
    [
        "http://{host}/a b.tif",
        "s3://bucket/a b.tif",
        "gs://bucket/a b.tif",
        "az://bucket/a b.tif",
        "/vsis3/bucket/a b.tif",
        "/vsicurl/http://{host}/a%20b.tif",
        "/vsicurl?url=http%3A%2F%2F{host}%2Fa%2520b.tif",
    ],
)
def test_each_kind_of_name(server, name):
    serve(server, name="a b.tif", **TILED)
    assert_same(copy(name.format(host=server.host)), IMAGE)
    assert {request.name for request in server.requests} == {"a b.tif"}
    assert all("range" in each.headers for each in server.requests if each.method == "GET")


@pytest.mark.parametrize(
    ("image", "options"),
    [
        (IMAGE, TILED),
        (IMAGE, {"rowsperstrip": 1}),
        (IMAGE, {"rowsperstrip": 3, "compression": "zlib", "byteorder": ">"}),
        (random_image((2100, 2300), "uint16"), {**TILED, "tile": None, "rowsperstrip": 2100}),
        (random_image((9, 150_000)), {}),
        (random_image((7, 3, 300, 301)), {"axes": "ZCYX", "tile": (64, 64)}),
        (IMAGE[:9, :9], {}),
    ],
    ids=["tiles", "rows", "strips", "one strip", "wide", "stack", "tiny"],
)
def test_each_byte_is_fetched_once_in_few_requests(server, image, options):
    assert_same(copy(serve(server, image, **options)), image)
    assert server.sent <= size_of(server)
    assert len(server.requests) <= 30


@pytest.mark.exhaustive
def test_a_file_far_larger_than_the_read_ahead(server):
    image = np.tile(IMAGE, (8, 8))
    assert_same(copy(serve(server, image, tile=(256, 256))), image)
    assert server.sent <= size_of(server)


@pytest.mark.exhaustive
def test_a_projection_fetches_each_plane_once(server):
    stack = np.resize(IMAGE, (120, 700, 700))
    halotile("run", "-e", "project", serve(server, stack, axes="ZYX"), "-o", "out.tif")
    assert_same(read_image("out.tif"), stack.max(axis=0))
    assert server.sent < 1.2 * size_of(server)


def test_a_directory_at_the_end(server):
    path = server.folder / "a.tif"
    serve(server, **TILED)
    with tifffile.TiffFile(path) as tiff:
        first, entries = tiff.pages[0].offset, len(tiff.pages[0].tags)
    data = path.read_bytes() + b"\0" * (size_of(server) % 2)
    directory = data[first : first + 2 + 12 * entries + 4]
    path.write_bytes(data[:4] + len(data).to_bytes(4, "little") + data[8:] + directory)
    assert_same(copy(server.url("a.tif")), IMAGE)
    assert len(server.requests) <= 10


def test_directories_between_the_pages_are_fetched_together(server):
    with tifffile.TiffWriter(server.folder / "a.tif") as tiff:
        for _ in range(40):
            tiff.write(IMAGE[:400, :400], metadata=None, contiguous=False)
    server.delay = 0.02
    assert halotile_json("info", server.url("a.tif"))["images"][0]["depth"] == 40
    assert server.sent < size_of(server) / 8
    assert server.most_in_flight > 4


def test_a_filter_gives_the_same_file_and_asks_ahead(server):
    image = random_image((1500, 2100), "uint16", invalid=0.01, nodata=0)
    place = [(33550, "d", 3, (10, 10, 0)), (33922, "d", 6, (0, 0, 0, 500000, 5200000, 0))]
    url = serve(server, image, nodata=0, extratags=place, **TILED)
    server.delay = 0.05
    steps = "run", "-e", "mean radius=2", "--threads", 1
    halotile(*steps, url, "-o", "remote.tif", "--tile", "200x90")
    halotile(*steps, server.folder / "a.tif", "-o", "local.tif")
    assert_same(read_image("remote.tif"), read_image("local.tif"))
    remote, local = (halotile_json("info", f"{name}.tif")["images"] for name in ("remote", "local"))
    assert remote == local
    assert server.most_in_flight > 2
    assert server.sent <= size_of(server)
    assert len(server.requests) <= 12


@BOTH
def test_a_crop_fetches_little(server, scheme):
    url = serve(server, np.tile(IMAGE[:1024, :1024], (2, 2)), scheme=scheme, tile=(256, 256))
    assert_same(copy(url, "-e", "crop x=300 y=700 width=200 height=100"), IMAGE[700:800, 300:500])
    assert server.sent < 3 * 2 * 256 * 256


@pytest.mark.exhaustive
def test_real_files_are_described_as_on_a_disk(server, corpus):
    server.folder = corpus
    paths = [path for path in sorted(corpus.rglob("*.tif")) if path.stat().st_size < 4 << 20]
    alone = [path for path in paths if len(list(path.parent.glob(f"{path.stem}.*"))) == 1]
    compared = 0
    for path in alone[:: len(alone) // 8]:
        local = start("info", "--json", path).communicate()[0]
        url = server.url(path.relative_to(corpus))
        assert start("info", "--json", url).communicate()[0].replace(url, str(path)) == local
        compared += bool(local)
    assert compared


# ---- Servers that are awkward, and work ----


def test_a_signed_url_that_refuses_head_and_redirects(server):
    serve(server, **TILED)

    def guard(request):
        if request.method == "HEAD" or request.query not in ("sig=1", "sig=2"):
            return 403
        return server.url("a.tif?sig=2") if request.name == "moved.tif" else None

    server.fault = guard
    assert_same(copy(server.url("moved.tif?sig=1")), IMAGE)


def test_the_settings_of_gdal_reach_the_server(server, tmp_path):
    url = serve(server, IMAGE[:9]).replace("//", "//me:pw@")
    (tmp_path / "gdalrc").write_text("[configoptions]\nGDAL_HTTP_COOKIE=a=b\n")
    copy(url, env={"GDAL_HTTP_HEADERS": "X-A: 1,X-B: 2", "GDAL_CONFIG_FILE": tmp_path / "gdalrc"})
    login = "Basic " + base64.b64encode(b"me:pw").decode()
    expected = {"x-a": "1", "x-b": "2", "cookie": "a=b", "authorization": login}
    assert all(expected.items() <= request.headers.items() for request in server.requests)


@BOTH
def test_failures_that_pass_are_retried(server, scheme):
    url = serve(server, scheme=scheme, **TILED)
    faults, seen = itertools.cycle([503, "short", "reset", 429]), set()

    def fail_each_range_once(request):
        is_new = request.headers.get("range") not in seen
        seen.add(request.headers.get("range"))
        return next(faults) if is_new else None

    server.fault = fail_each_range_once
    assert_same(copy(url), IMAGE)
    assert len(seen) >= 3


def test_a_small_file_needs_no_ranges(server):
    server.fault = lambda _: "no ranges"
    assert_same(copy(serve(server, IMAGE[:20])), IMAGE[:20])


# ---- Servers that fail ----


@BOTH
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda _: 404, "no such file (HTTP 404)"),
        (lambda _: 403, "denies access (HTTP 403)"),
        (midway(403), "denies access (HTTP 403)"),
        (midway(500), "failed (HTTP 500), after 4 tries"),
        (midway("short"), "connection failed"),
        (midway("reset"), "connection failed"),
        (lambda _: "no ranges", "ignores requests for ranges"),
    ],
    ids=["404", "403", "403 midway", "500 midway", "short", "reset", "no ranges"],
)
def test_a_failure_names_the_file_and_the_cause(server, scheme, fault, cause):
    url = serve(server, scheme=scheme, **TILED) + ("?sig=SECRET" if scheme == "http" else "")
    server.fault = fault
    assert cause in failure(url)


def test_other_bytes_than_were_asked_for(server):
    server.fault = midway("wrong range")
    assert "other bytes" in failure(serve(server))


def test_an_empty_file(server):
    (server.folder / "a.tif").touch()
    assert "the file is empty" in failure(server.url("a.tif"))


def test_a_bucket_without_credentials(server):
    url = serve(server, IMAGE[:9], scheme="s3")
    none = dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"])
    assert "AWS_NO_SIGN_REQUEST" in failure(url, env=none)
    assert_same(copy(url, env={**none, "AWS_NO_SIGN_REQUEST": "YES"}), IMAGE[:9])


def test_a_tag_that_does_not_come_is_not_passed_over(server):
    """A damaged SubIFD would be ignored."""
    with tifffile.TiffWriter(server.folder / "a.tif") as tiff:
        tiff.write(IMAGE, subifds=1)
        tiff.write(IMAGE[::2, ::2], subfiletype=1)
    server.fault = midway(403)
    assert "HTTP 403" in fails(1, "info", server.url("a.tif"))


@BOTH
def test_a_file_that_changes(server, scheme):
    url = serve(server, scheme=scheme)
    write_image(server.folder / "new.tif", ~IMAGE)
    os.utime(server.folder / "new.tif", (1, 1))

    def replace_after_the_header(request):
        with server.lock:
            if request.start and (server.folder / "new.tif").exists():
                (server.folder / "new.tif").replace(server.folder / "a.tif")

    server.fault = replace_after_the_header
    assert "the file changed" in failure(url)


@pytest.mark.parametrize(
    ("scheme", "fault"),
    [
        ("http", lambda _: "stall"),
        pytest.param("http", midway("stall midway"), marks=pytest.mark.exhaustive),
        pytest.param("s3", lambda _: "stall", marks=pytest.mark.exhaustive),
        pytest.param("s3", midway("stall"), marks=pytest.mark.exhaustive),
    ],
)
def test_a_stall_ends(server, scheme, fault):
    server.fault = fault
    env = {"GDAL_HTTP_LOW_SPEED_TIME": 1, "GDAL_HTTP_MAX_RETRY": 0}
    assert "stalled" in failure(serve(server, scheme=scheme), env=env, timeout=30)


@pytest.mark.parametrize(
    ("scheme", "first"),
    [
        ("http", 1_000_000),
        pytest.param("http", 0, marks=pytest.mark.exhaustive),
        pytest.param("s3", 1_000_000, marks=pytest.mark.exhaustive),
    ],
)
def test_an_interrupt_during_a_stall(server, scheme, first):
    stalled = threading.Event()
    server.fault = lambda request: (stalled.set() or "stall") if request.start >= first else None
    process = start(*COPY, serve(server, scheme=scheme), "-o", "out.tif")
    assert stalled.wait(30)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=15)
    assert process.returncode == -signal.SIGINT
    assert os.listdir() == []
