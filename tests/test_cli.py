"""The command itself: usage, exit statuses, text output, the terminal and signals."""

import contextlib
import os
import pty
import re
import resource
import select
import signal

import numpy as np
import pytest

from support import (
    fails,
    halotile,
    halotile_json,
    random_image,
    read_image,
    run,
    start,
    write_image,
)

IMAGE = random_image((611, 523), "uint16")
COPY = ["run", "-e", "output", "in.tif", "-o", "out.tif"]


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_image("in.tif", IMAGE)


@pytest.mark.parametrize("command", ["run", "preview", "plan", "info", "filters", "devices"])
def test_help(command):
    assert f"\n  {command} " in halotile("--help").stdout
    text = halotile(command, "--help", env={"LC_ALL": "C"}).stdout
    assert f"halotile {command}" in text
    assert ("--json" in text) == (command not in {"run", "preview"})


def test_version_and_no_command():
    assert re.fullmatch(r"halotile \d+\.\d+\.\d+\n", halotile("--version").stdout)
    bare = run()
    assert (bare.returncode, bare.stdout) == (2, "")
    assert "Usage" in bare.stderr


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["rnu"], "unknown command 'rnu'"),
        (["run", "in.tif", "-o", "out.tif"], "a pipeline and an input"),
        (COPY[:-2], "-o"),
        (["run", "p.ini", *COPY[1:]], "not both"),
        (["info"], "an input is needed"),
        (["devices", "0"], "too many"),
        ([*COPY, "--fast"], "--fast"),
        ([*COPY, "--json"], "--json"),
        ([*COPY, "--tile", "15x16"], "16x16 or more"),
        ([*COPY, "--tile", "64x"], "16x16 or more"),
        ([*COPY, "--memory", "lots"], "256M"),
        ([*COPY, "--memory", "1,5G"], "1.5G"),
        ([*COPY, "--device-memory", "-1G"], "256M"),
        ([*COPY, "--threads", "0"], "from 1"),
        ([*COPY, "--storage", "tape"], "images or buffers"),
        ([*COPY, "--tmp-dir", "absent"], "absent"),
    ],
)
def test_a_wrong_command_is_status_2(args, cause):
    assert cause in fails(2, *args)
    assert os.listdir() == ["in.tif"]


@pytest.mark.parametrize("args", [["info"], ["plan", *COPY[1:3]], [*COPY[:3], *COPY[4:]]])
def test_a_missing_input_is_status_1(args):
    assert "absent.tif" in fails(1, *args, "absent.tif")
    assert os.listdir() == ["in.tif"]


def test_spellings_of_a_size_agree():
    plan = ["plan", "-e", "output", "in.tif", "--memory"]
    plans = [halotile_json(*plan, size) for size in ["64M", "64 MiB", "0.0625gb", str(64 << 20)]]
    assert all(each == plans[0] for each in plans)


def test_an_output_is_replaced_only_when_asked():
    write_image("out.tif", IMAGE[:5])
    assert "--overwrite" in run(*COPY).stderr
    np.testing.assert_array_equal(read_image("out.tif"), IMAGE[:5])
    assert halotile(*COPY, "--overwrite", "--sync", "--threads", "1").stdout == ""
    np.testing.assert_array_equal(read_image("out.tif"), IMAGE)


def test_file_names_need_no_locale():
    name = os.fsdecode(b"-caf\xe9 \xc3\xa9.tif")
    os.rename("in.tif", name)
    halotile(*COPY[:3], f"--output=o{name}", "--", name, env={"LC_ALL": "C"})
    np.testing.assert_array_equal(read_image(f"o{name}"), IMAGE)


def test_quiet_hides_warnings():
    halotile("filters", "--plugin-dir", "absent", says="^halotile: warning: .*absent")
    halotile("filters", "--plugin-dir", "absent", "-q")


def members(value):
    if isinstance(value, dict):
        yield from value.items()
        value = list(value.values())
    for item in value if isinstance(value, list) else []:
        yield from members(item)


@pytest.mark.parametrize("args", [["info", "in.tif"], ["plan", *COPY[1:4]], ["devices"]])
def test_text_shows_all_that_json_does(args):
    text = halotile(*args).stdout
    for key, value in members(halotile_json(*args)):
        if (key, value) == ("times", 1):  # the text mentions only a sweep that is repeated
            continue
        assert key.replace("_", " ") in text or key in text
        if isinstance(value, str):
            assert all(line in text for line in value.splitlines())
        elif key.endswith("bytes") and value >= 1 << 20 and args != ["devices"]:
            assert f"{value} ({value / (1 << 20):.1f} MiB)" in text


def test_statistics():
    (image,) = halotile_json("info", "--stats", "in.tif")["images"]
    (band,) = image["statistics"]
    assert (band["min"], band["max"]) == (IMAGE.min(), IMAGE.max())
    assert band["mean"] == pytest.approx(IMAGE.mean())


def test_standard_output_that_is_full_or_unread():
    with open("/dev/full", "w") as full:
        done = run("filters", capture_output=False, stdout=full, stderr=-1)
    assert (done.returncode, "cannot write" in done.stderr) == (1, True)
    reader, writer = os.pipe()
    os.close(reader)
    done = run("filters", capture_output=False, stdout=writer, stderr=-1)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_file_size_limit_is_an_error_not_a_signal():
    write_image("in.tif", np.tile(IMAGE, (8, 4)))
    message = fails(
        1, *COPY, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8 << 20,) * 2)
    )
    assert "out.tif" in message
    assert os.listdir() == ["in.tif"]


@contextlib.contextmanager
def on_terminal(*args, **options):
    """Yields the process, and a function that reads until a pattern or the end."""
    ours, theirs = pty.openpty()
    process = start(*args, stderr=theirs, **options)
    os.close(theirs)

    def read(until="(?!)"):
        seen = ""
        with contextlib.suppress(OSError):
            while not re.search(until, seen) and select.select([ours], [], [], 120)[0]:
                seen += os.read(ours, 4096).decode()
        return seen

    try:
        yield process, read
    finally:
        process.kill()
        process.communicate()
        os.close(ours)


@pytest.fixture
def slow_run(tmp_path_factory):
    """A run of many seconds, in small tiles."""
    path = tmp_path_factory.mktemp("slow") / "slow.cl"
    path.write_text(
        "//! [filter]\nreal v = in(0, 0);\nfor (int i = 0; i < 9999; i++) v = sin(v);\nreturn v;"
    )
    return ["run", "-e", path, "in.tif", "-o", "out.tif", "--tile", "16x16"]


UNDER_WAY = r"\[#* *\] +\d+% +[\d.]+ Mpixel/s +\d+:\d\d:\d\d left"


def test_the_bar_is_erased_and_quiet_has_none():
    with on_terminal(*COPY) as (process, read):
        seen = read()
        assert process.wait() == 0
    assert "%" in seen
    assert seen.endswith("\r\033[K")
    with on_terminal(*COPY, "-q", "--overwrite") as (process, read):
        assert (read(), process.wait()) == ("", 0)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.exhaustive
def test_a_signal_ends_the_run_as_itself_and_leaves_nothing(slow_run, number):
    def expose():
        signal.signal(number, signal.SIG_DFL)

    with on_terminal(*slow_run, preexec_fn=expose) as (process, read):
        assert re.search(UNDER_WAY, read(UNDER_WAY))
        process.send_signal(number)
        assert "halotile" not in read()
        assert process.wait() == -number
    assert os.listdir() == ["in.tif"]


def test_an_ignored_signal_stays_ignored(slow_run):
    def nohup():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    with on_terminal(*slow_run, preexec_fn=nohup) as (process, read):
        read(UNDER_WAY)
        process.send_signal(signal.SIGHUP)
        process.send_signal(signal.SIGTERM)
        read()
        assert process.wait() == -signal.SIGTERM


def test_threads_follow_the_processors_that_a_job_is_given():
    write_image("large.tif", np.zeros((3000, 3000), "uint8"))
    one = {min(os.sched_getaffinity(0))}
    args = ["plan", "-e", "gaussian sigma=1", "large.tif", "--device", "cpu"]
    said = halotile(*args, preexec_fn=lambda: os.sched_setaffinity(0, one)).stdout
    assert re.findall(r"workers: (\d+)", said) == ["1"]


@pytest.mark.parametrize(("form", "said"), [([], "times: 2"), (["--dot"], "runs 2 times")])
def test_a_plan_says_how_often_a_sweep_runs_only_if_it_repeats(form, said):
    write_image("floats.tif", random_image(dtype="float32"))
    text = halotile("plan", "-e", "stretch", "floats.tif", *form).stdout
    assert said in text
    assert text.count("times") == 1
