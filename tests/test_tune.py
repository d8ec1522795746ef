"""halotile tune, and the settings that it stores. Which setting wins is up to the clock."""

import pytest

from support import apply, assert_same, halotile_json, random_image, write_image

KEYS = ["storage", "vector_bytes", "tile_bytes", "group"]


@pytest.fixture
def home(tmp_path):
    return {"XDG_CONFIG_HOME": tmp_path}


def default_device(home):
    return next(device for device in halotile_json("devices", env=home) if device["default"])


def store(home, text):
    device = default_device(home)
    title = "".join(c if c.isalnum() or c == "-" else " " for c in device["name"])
    path = home["XDG_CONFIG_HOME"] / "halotile" / "devices.ini"
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"[{device['vendor']} {title}]\n{text}\n[other card]\ngroup = 8, 8\n")
    return path


@pytest.mark.exhaustive
def test_tuning_tries_each_setting_and_stores_the_best(home):
    untuned = default_device(home)
    path = store(home, "tile_bytes = 77777")
    report = halotile_json("tune", env=home)
    (tuned,) = report["devices"]
    assert report["stored_in"] == str(path)
    assert tuned["name"] == untuned["name"] and all("speed" in each for each in tuned["trials"])
    assert {trial["outcome"] for trial in tuned["trials"]} <= {"faster", "no faster", "far slower"}
    varied = {key for key in KEYS for trial in tuned["trials"] if trial[key] != untuned[key]}
    assert varied >= {"storage", "tile_bytes", "group" if untuned["kind"] == "gpu" else KEYS[1]}
    winners = [untuned, *(trial for trial in tuned["trials"] if trial["outcome"] == "faster")]
    confirmed = tuned["tuned_pixels_per_second"] > tuned["untuned_pixels_per_second"]
    best = winners[-1] if confirmed else untuned
    for holder in tuned["settings"], default_device(home):
        assert [holder[key] for key in KEYS] == [best[key] for key in KEYS]
    assert "[other card]" in path.read_text()


@pytest.mark.filters
@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "steps",
    [
        ["gaussian sigma=1", "mean radius=9", "gamma gamma=2.2", "resize scale=0.7", "sobel"],
        ["bilateral sigma=1 range=9000"],
        ["nlmeans patch=1 search=2 h=9000"],
    ],
)
def test_settings_reach_the_plan_and_change_no_bit(home, tmp_path, steps):
    image = random_image((67, 101), "uint16")
    options = {"dtype": "float32", "storage": "buffers", "env": home}
    untuned = apply(steps, image, **options)
    store(home, "Vector_Bytes: 16\r\ngroup = 16, 4 ; by hand\ntile_bytes = 100000")
    assert_same(apply(steps, image, **options), untuned)
    source = write_image(tmp_path / "in.tif", image)
    plan = halotile_json("plan", "-e", steps[0], source, "--storage", "buffers", env=home)
    assert plan["images"][0]["sweeps"][0]["kernels"][-1]["lanes"] == 4


@pytest.mark.parametrize("line", ["vector_bytes = 12", "group = 32", "storage = disk", "lanes = 4"])
def test_faulty_settings_are_named_and_left_out(home, line):
    store(home, line)
    image = random_image((9, 11), "uint8")
    result = apply("invert", image, env=home, says=r"devices.ini:\d+: .*settings are not used")
    assert_same(result, 255 - image)
