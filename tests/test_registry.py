"""Finding, checking and describing plugins, as shared objects and as .cl files."""

import re
import shutil

import numpy as np
import pytest
from scipy import ndimage

from support import (
    ROOT,
    apply,
    assert_close,
    build_plugin,
    fails,
    halotile,
    halotile_json,
    prefix,
    random_image,
    write_image,
)

pytestmark = pytest.mark.sanitize

HEAD = """#include <halotile/plugin.h>
const ht_image *build(ht_step *step) { return step->inputs[0]; }
"""


def plugin(fields):
    return HEAD + f"static const ht_filter it = {{{fields}}};\nHT_PLUGIN(&it);\n"


def with_param(fields):
    return plugin(f'.name = "a", .build = build, .params = (ht_param[]){{{{{fields}}}, {{0}}}}')


def cl_file(folder, name, text="//! [filter]\nreturn 1;\n"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.cl").write_text(text)
    return folder


def describe(name, *args, **options):
    (found,) = halotile_json("filters", name, *args, **options)["filters"]
    return found


def test_report_of_a_filter(tmp_path):
    folder = build_plugin(ROOT / "tests/plugins/probe.c", tmp_path)
    probe = describe("PROBE", "--plugin-dir", folder)
    assert probe["parameters"][0] == {
        "name": "number",
        "kind": "number",
        "default": "1.5",
        "required": False,
        "min": -10,
        "max": 10,
        "choices": [],
        "help": "Any number, in metres",
        "unit": None,
        "required_unless": [],
    }
    assert probe["defines"] == [{"name": "WAY", "value": "2", "vendor": "amd", "kind": "gpu"}]
    assert (probe["scratch_bytes"], probe["path"]) == (12, str(folder / "probe.so"))

    text = halotile("filters", "probe", "--plugin-dir", folder).stdout
    for part in ["-10 to 10; default 1.5", "at least 1", "square, disk", "WAY = 2 on amd gpu"]:
        assert part in text
    listing = halotile("filters", "--plugin-dir", folder).stdout
    assert re.search("^probe +Tells its arguments$", listing, re.MULTILINE)
    assert "did you mean 'probe'" in fails(2, "filters", "porbe", "--plugin-dir", folder)


def grown(extra):
    """A plugin from a later header, whose filters and parameters have one more field."""
    return f"""{HEAD}
    struct {{ ht_param p; long more; }} params[3] = {{{{.p.name = "one"}}, {{.p.name = "two"}}}};
    struct {{ ht_filter f; long more; }} it = {{
        {{.name = "later", .params = &params[0].p, .build = build}}, {extra}}};
    const ht_plugin ht_plugin_entry = {{1, sizeof(ht_plugin), sizeof it, sizeof params[0],
        sizeof(ht_define), sizeof(ht_pass), sizeof(ht_reduce), (const ht_filter *[]){{&it.f, 0}},
        sizeof(ht_grid_request), sizeof(ht_host_pass)}};
    """


def test_structs_are_read_by_their_declared_size(tmp_path):
    later = describe("later", "--plugin-dir", build_plugin(grown(0), tmp_path))
    assert [param["name"] for param in later["parameters"]] == ["one", "two"]


BAD_PLUGINS = {
    "no ht_plugin_entry": HEAD,
    "ABI version 99": HEAD + "const ht_plugin ht_plugin_entry = {.abi = 99};",
    "lists no filters": HEAD + "const ht_plugin ht_plugin_entry = {.abi = 1};",
    "undefined symbol": "void absent(void); void call(void) { absent(); }",
    "newer halotile": grown(1),
    "wrong size": grown(0).replace("sizeof it", "8"),
    "has no name": plugin(".build = build"),
    "no build function": plugin('.name = "a"'),
    "reserve": plugin('.name = "output", .build = build'),
    "twice": plugin('.name = "a", .build = build').replace("(&it)", "(&it, &it)"),
    "1 to 65 inputs": plugin('.name = "a", .build = build, .max_inputs = 65'),
    "vendor 'acme'": plugin(
        '.name = "a", .build = build, .defines = (ht_define[]){{"acme", 0, "A", "1"}, {0}}'
    ),
    "default '5': out of range": with_param('.name = "p", .preset = "5", .max = 4'),
    "min is above max": with_param('.name = "p", .min = 1'),
    "no choices": with_param('.name = "p", .kind = HT_CHOICE'),
    "lower-case": with_param('.name = "P q"'),
}
BAD_FILES = {
    "bad.so: it does not load": "not a library",
    "bad.cl: it has no header": "return 1;",
    "bad.cl:2: unknown key 'raduis'.*'radius'": "//! [filter]\n//! raduis = 1",
    "bad.cl:3: radius: unknown parameter 'n'": "\n//! [filter]\n//! radius = 2 * n",
    "bad.cl:2: radius: a '\\)' is needed": "//! [filter]\n//! radius = (1",
    "bad.cl:2: 'width' has a meaning": "//! [filter]\n//! [param width]",
    "bad.cl:2: 'ht_band' has a meaning": "//! [filter]\n//! [param ht_band]",
    "bad.cl: .*'HT_GPU': .*are halotile's": "//! [filter]\n//! [define HT_GPU]\n//! default = 1",
    "bad.cl:2: .*default 'x'": "//! [filter]\n//! [param p]\n//! default = x",
    "bad.cl:3: 'b' is no input": "//! [filter]\n//! [pass a]\n//! input = b\n//! [pass b]",
    "bad.cl:2: unknown section": "//! [filter]\n//! [parameter p]",
}


@pytest.mark.parametrize("cause", [*BAD_PLUGINS, *BAD_FILES])
def test_a_bad_plugin_is_skipped_with_one_warning(tmp_path, cause):
    if cause in BAD_PLUGINS:
        build_plugin(BAD_PLUGINS[cause], tmp_path, name="bad")
    else:
        (tmp_path / cause.split(":")[0]).write_text(BAD_FILES[cause])
    done = halotile("filters", "good", "--plugin-dir", cl_file(tmp_path, "good"), says=cause)
    assert re.fullmatch(f"halotile: warning: skipped the plugin {tmp_path}/bad.*\n", done.stderr)


def test_search_order_and_hidden_names(tmp_path):
    places = ["option", "variable", "home/.local/share/halotile/plugins"]
    folders = [cl_file(tmp_path / place, "same") for place in places]
    env = {"HALOTILE_PLUGIN_PATH": folders[1], "HOME": tmp_path / "home", "XDG_DATA_HOME": None}
    for winner, loser in zip(folders, [*folders[1:], None]):
        says = loser and f"'same' of {winner}/same.cl hides the one of {loser}/same.cl"
        found = describe("same", "--plugin-dir", folders[0], env=env, says=says)
        assert found["path"] == str(winner / "same.cl")
        (winner / "same.cl").unlink()


def test_a_folder_named_twice_hides_nothing(tmp_path):
    env = {"HALOTILE_PLUGIN_PATH": f"{cl_file(tmp_path, 'once')}/."}
    assert describe("once", "--plugin-dir", tmp_path, env=env)["name"] == "once"


def test_the_working_directory_is_searched_only_when_asked(tmp_path):
    cl_file(tmp_path, "local")
    env = {"HALOTILE_PLUGIN_PATH": "::"}
    assert "unknown filter" in fails(2, "filters", "local", cwd=tmp_path, env=env)
    assert describe("local", "--plugin-dir", ".", cwd=tmp_path)["name"] == "local"


def test_a_moved_installation_finds_its_own_plugins_and_pipelines(tmp_path):
    (library,) = prefix().glob("lib*/**/libhalotile.so.0")
    moved = tmp_path / library.parent.relative_to(prefix())
    plugins = cl_file(moved / "halotile/plugins", "moved")
    shutil.copy(library, moved)
    pipelines = tmp_path / "share/halotile/pipelines"
    pipelines.mkdir(parents=True)
    (pipelines / "ready.ini").write_text("[moved]\nwrong = 1")

    env = {"LD_LIBRARY_PATH": moved}
    assert describe("moved", env=env)["path"] == str(plugins / "moved.cl")
    assert "ready.ini:2: unknown key" in fails(2, "plan", "Ready", "in.tif", env=env)
    assert "did you mean 'ready'" in fails(2, "plan", "redy", "in.tif", env=env)

    site = cl_file(plugins / "site", "moved")
    assert describe("moved", env=env, says="hides")["path"] == str(site / "moved.cl")


# ---- What .cl filters compute ----

IMAGE = random_image((37, 53), "float32")


def documented(name, folder):
    """Saves the example of docs/cl-filters.md that starts with `// NAME.cl`."""
    page = (ROOT / "docs/cl-filters.md").read_text()
    return cl_file(folder, name, re.search(f"```c\n(// {name}.cl.*?)```", page, re.DOTALL)[1])


def test_cl_filter_on_the_search_path(tmp_path):
    result = apply("crisp amount=2", IMAGE, "--plugin-dir", documented("crisp", tmp_path))
    around = ndimage.correlate(IMAGE.astype(float), np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]]) / 4)
    assert_close(result, IMAGE + 2 * (IMAGE - around))


def test_cl_filter_with_passes_and_inputs_named_by_its_path(tmp_path):
    path = documented("highpass", tmp_path) / "highpass.cl"
    weight = random_image(IMAGE.shape, "float32", seed=1)
    pipeline = f"[a]\nfilter = {path}\nreach = 3\ninput = source, weight"
    result = apply(pipeline, {"source": IMAGE, "weight": weight}, tile="16x16")
    assert_close(result, weight * (IMAGE - ndimage.uniform_filter(IMAGE.astype(float), 7)))


def test_cl_lists_choices_sizes_and_defines(tmp_path):
    text = """\ufeff//! [Filter]
        //! radius_x = Ceil(steps / 2) * 2
        //! [param steps]
        //! kind = integer
        //! [param terms]
        //! kind = list
        //! [param way]
        //! choices = up, down
        //! [define SCALE]
        //! cpu = 100
        //! default = 7
        //! gpu = 100
        //!   [ PASS Only ] ; a comment
        return in(RADIUS_X, 0) + SCALE * STEPS + terms[TERMS_COLUMNS] + 1000 * way;
    """.replace("\n", "\r\n")
    folder = cl_file(tmp_path, "all", text)
    result = apply("all steps=3 terms=1,2/30,4 way=down", IMAGE, "--plugin-dir", folder)
    assert_close(result, np.pad(IMAGE, ((0, 0), (0, 4)), "symmetric")[:, 4:] + 1330.0)


def test_cl_errors_point_at_the_authors_line(tmp_path):
    cl_file(tmp_path, "typo", "//! [filter]\n//! radius = n\n//! [param n]\n\nreturn absent;\n")
    run = ["run", write_image(tmp_path / "in.tif", IMAGE), "-o", "out.tif", "-e"]
    assert re.search("typo.cl:5:.*absent", fails(2, *run, "typo.cl n=1", cwd=tmp_path))
    assert "limit of 0 to 4096" in fails(2, *run, "./typo.cl n=5000", cwd=tmp_path)
    assert "-e 1: cannot read none.cl" in fails(2, *run, "none.cl", cwd=tmp_path)
