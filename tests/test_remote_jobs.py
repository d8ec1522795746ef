"""URLs in each place that takes a file, and their credentials in none that halotile writes."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support import assert_same, fails, halotile, random_image, read_image, run, write_image

COPY = "run", "-q", "-e", "output compression=none"
SLICES = random_image((6, 200, 301), "uint16")
QUERY = "?sv=1&sig=SECRET%2B,a;b=/c.png"


def signed(server, name, query=QUERY):
    return server.url(name).replace("//", "//me:SECRET@") + query


def serve_slices(server):
    for z, plane in enumerate(SLICES):
        write_image(server.folder / f"s{z}.tif", plane)
    return [signed(server, f"s{z}.tif") for z in range(len(SLICES))]


def assert_no_secret(*runs):
    """In what the runs printed, and in the names and contents of the working folder's files."""
    for done in runs:
        assert "SECRET" not in done.stdout + done.stderr, done.args
    for path in Path().rglob("*"):
        assert "SECRET" not in str(path)
        assert path.is_dir() or b"SECRET" not in path.read_bytes(), path


def test_a_join_asks_for_its_members_at_once(server):
    server.delay = 0.05
    done = halotile(*COPY, "-e", "source join=z", *serve_slices(server)[::-1], "-o", "stack.tif")
    assert_same(read_image("stack.tif"), SLICES)
    assert [request.start for request in server.requests[:6]] == [0] * 6
    assert len(server.requests) <= 12
    assert server.most_in_flight > 2
    assert_no_secret(done)


def test_joined_bands_are_named_without_their_queries(server):
    done = halotile(*COPY, "-e", "source join=bands", *serve_slices(server)[:2], "-o", "bands.tif")
    for name in (b"s0", b"s1"):
        assert b'role="description">%s<' % name in Path("bands.tif").read_bytes()
    assert_no_secret(done)


def test_a_gap_is_found_among_urls_that_are_signed_one_by_one(server):
    serve_slices(server)
    urls = [signed(server, f"s{z}.tif", f"?sig=SECRET{z}") for z in (0, 1, 3)]
    message = fails(1, *COPY, "-e", "source join=z", *urls, "-o", "stack.tif")
    assert f"{server.url('s2.tif')} is missing" in message
    assert "SECRET" not in message


def test_a_member_that_fails_fails_the_join(server):
    server.fault = lambda request: 500 if request.name == "s3.tif" and request.start else None
    message = fails(1, *COPY, "-e", "source join=z", *serve_slices(server), "-o", "stack.tif")
    assert "s3.tif" in message
    assert "HTTP 500" in message
    assert os.listdir() == []


@pytest.mark.parametrize("how", ["file", "set", "pattern"])
def test_a_second_input(server, tmp_path, how):
    urls = serve_slices(server)
    server.fault = lambda request: None if f"?{request.query}" == QUERY else 403
    file = {"file": urls[1], "set": "other.tif", "pattern": "{dir}/s1.tif"}[how]
    ini = tmp_path / "second.ini"
    ini.write_text(f"[dark]\nfile = {file}\n\n[output]\ninput = dark\n")
    more = ["--set", f"dark.file={urls[1]}"] if how == "set" else []
    done = halotile("run", "-v", ini, *more, urls[0], "-o", "out.tif", says=".")
    assert_same(read_image("out.tif"), SLICES[1])
    assert_no_secret(done, halotile("plan", "--json", ini, *more, urls[0]))


def test_a_list_shows_no_credential_anywhere(server, tmp_path):
    urls = [*serve_slices(server)[:2], signed(server, "gone.tif")]
    (tmp_path / "list.txt").write_text("\n".join(urls[1:]))
    inputs = urls[0], "--files-from", tmp_path / "list.txt"
    records = "-v", "--report", "report.json", "--trace", "trace.json", "--resume"
    done = run("run", "-e", "output compression=none", *inputs, "-o", "out/", *records)
    assert done.returncode == 1
    assert "gone.tif: the server has no such file" in done.stderr
    assert sorted(os.listdir("out")) == ["s0.tif", "s1.tif"]
    assert_same(read_image("out/s1.tif"), SLICES[1])
    assert_no_secret(done)


def test_reports_and_mistakes_show_no_credential(server):
    url = serve_slices(server)[0]
    reports = [
        halotile("info", url),
        halotile("info", "--json", url),
        halotile("plan", "-e", "output compression=none", url),
        halotile("preview", "-q", "-e", "output compression=none", url, "-o", "sheet.png"),
    ]
    mistakes = [
        run("run", url, url, "-o", "out.tif"),
        run(*COPY, url, url + "2", "-o", "out/"),
        run(*COPY, "--files-from", url, "-o", "out/"),
        run(*COPY, "--set", url, url, "-o", "out.tif"),
        run(*COPY, "-e", f"dark fiel={url}", url, "-o", "out.tif"),
        run(*COPY, "-e", url, url, "-o", "out.tif"),
        run(*COPY, f"--input={url}", "-o", "out.tif"),
        run(*COPY, url, "-o", url),
        run(url),
    ]
    assert all(done.returncode == 2 for done in mistakes), [done.stderr for done in mistakes]
    assert_no_secret(*reports, *mistakes)


def test_resuming_follows_the_file_and_not_its_signature(server):
    def run_again(signature):
        before = os.stat("out/s0.tif").st_ino if os.path.exists("out") else None
        server.requests.clear()
        halotile(*COPY, server.url(f"s0.tif?sig={signature}"), "-o", "out/", "--resume")
        return os.stat("out/s0.tif").st_ino != before

    serve_slices(server)
    assert run_again(1)
    assert [request.start for request in server.requests].count(0) == 1
    assert not run_again(2)
    assert len(server.requests) == 1
    write_image(server.folder / "s0.tif", SLICES[1])
    assert run_again(2)
    assert_same(read_image("out/s0.tif"), SLICES[1])
    server.fault = lambda _: "no version"
    assert run_again(2)
    assert run_again(2)


# ---- Through GDAL's own readers ----


def make_vrt(server, path, query=QUERY):
    """Two sheets side by side, named by signed URLs."""
    sheets = [random_image((600, 700), "uint16", seed=seed) for seed in (1, 2)]
    sources = ""
    for index, sheet in enumerate(sheets):
        write_image(server.folder / f"{index}.tif", sheet, tile=(256, 256))
        url = signed(server, f"{index}.tif", query).replace("&", "&amp;")
        sources += f"""<SimpleSource><SourceFilename>/vsicurl/{url}</SourceFilename>
            <SourceProperties RasterXSize="700" RasterYSize="600" DataType="UInt16"/>
            <SrcRect xOff="0" yOff="0" xSize="700" ySize="600"/>
            <DstRect xOff="{700 * index}" yOff="0" xSize="700" ySize="600"/></SimpleSource>"""
    path.write_text(f"""<VRTDataset rasterXSize="1400" rasterYSize="600">
        <VRTRasterBand dataType="UInt16" band="1"><NoDataValue>0</NoDataValue>{sources}
        </VRTRasterBand></VRTDataset>""")
    return np.hstack(sheets)


@pytest.mark.parametrize("where", ["local", "remote"])
def test_a_vrt_with_remote_parts(server, where):
    whole = make_vrt(server, server.folder / "a.vrt")
    vrt = server.folder / "a.vrt" if where == "local" else signed(server, "a.vrt")
    done = halotile(*COPY, vrt, "-o", "out.tif")
    assert_same(read_image("out.tif"), whole)
    assert "" not in {request.name for request in server.requests}
    assert_no_secret(done, halotile("info", "--json", vrt))


def test_a_truncated_part_of_a_remote_vrt_fails(server):
    gdal = pytest.importorskip("osgeo.gdal")
    from support.maps import write_map

    image = random_image((301, 523), "int16")
    part = write_map(server.folder / "part.bil", image, driver="ENVI")
    gdal.BuildVRT(str(server.folder / "a.vrt"), [str(part)])
    halotile(*COPY, server.url("a.vrt"), "-o", "whole.tif")
    assert_same(read_image("whole.tif"), image)
    part.write_bytes(part.read_bytes()[:200_000])
    assert "part.bil: the file is truncated" in fails(
        1, *COPY, server.url("a.vrt"), "-o", "cut.tif"
    )


@pytest.mark.parametrize(
    ("fault", "first", "cause"),
    [
        (404, 0, "404"),
        (403, 0, "403"),
        (500, 300_000, "500"),
        ("short", 300_000, ""),
        ("no ranges", 0, "ranges"),
        pytest.param("stall", 300_000, "", marks=pytest.mark.exhaustive),
    ],
)
def test_a_part_that_fails_is_never_nodata(server, fault, first, cause):
    make_vrt(server, server.folder / "a.vrt", "?sig=SECRET")
    server.fault = lambda each: fault if each.name == "1.tif" and each.start >= first else None
    env = {"GDAL_HTTP_LOW_SPEED_TIME": 1, "GDAL_HTTP_MAX_RETRY": 1}
    message = fails(1, *COPY, server.folder / "a.vrt", "-o", "out.tif", env=env, timeout=60)
    assert "1.tif" in message
    assert cause in message.replace(server.host, "")
    assert "SECRET" not in message
    assert os.listdir() == []


@pytest.mark.parametrize(
    "query", ["?sig=" + "SECRET" * 25, "?sig=" + "x" * 200 + "/SECRET"], ids=["query", "tail"]
)
def test_a_long_signature_of_a_part_stays_secret(server, query):
    """GDAL shortens a long name in its messages to what follows the last slash."""
    make_vrt(server, server.folder / "a.vrt", query)
    server.fault = lambda request: 403 if request.start >= 300_000 else None
    assert "SECRET" not in fails(1, *COPY, server.folder / "a.vrt", "-o", "out.tif")


def serve_png(server, image):
    write_image(server.folder / "a.tif", image)
    subprocess.run(["gdal_translate", "-q", "a.tif", "a.png"], cwd=server.folder, check=True)
    return signed(server, "a.png")


def test_a_remote_png_is_run_again_when_it_changes(server):
    for image in SLICES[:2]:
        assert_no_secret(halotile(*COPY, serve_png(server, image), "-o", "out.tif", "--resume"))
        assert_same(read_image("out.tif"), image)


def test_a_remote_png_that_changes_during_the_run(server):
    url = serve_png(server, SLICES[0])

    def touch_after_the_header(request):
        if request.start:
            os.utime(server.folder / "a.png", (1, 1))

    server.fault = touch_after_the_header
    assert "the file changed" in fails(1, *COPY, url, "-o", "out.tif")
    assert os.listdir() == []
