"""What pipelines mean, and what is said of wrong ones. plugins/probe.c tells what it was given."""

import os
import re
import shutil

import numpy as np
import pytest
import tifffile

from support import ROOT, build_plugin, fails, halotile, random_image, read_image, write_image

pytestmark = pytest.mark.sanitize

IMAGE = random_image((19, 23), "uint8") // 4


@pytest.fixture(scope="module")
def probe_folder(tmp_path_factory):
    return build_plugin(ROOT / "tests/plugins/probe.c", tmp_path_factory.mktemp("probe"))


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch, probe_folder):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HALOTILE_PLUGIN_PATH", str(probe_folder))
    write_image(tmp_path / "in.tif", IMAGE)


def save(text, path="p.ini"):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with open(path, "wb") as file:
        file.write(text if isinstance(text, bytes) else text.encode())
    return path


def told(*args):
    """What the probes were given, in order."""
    said = halotile("plan", *args, "in.tif", says="<<").stderr
    return re.findall("<<(.*?)>>", said, re.DOTALL)


def refusal(*args):
    """The input does not exist: a pipeline is checked before any file is opened."""
    message = fails(2, "run", *args, "absent.tif", "-o", "out.tif")
    assert not os.path.exists("out.tif")
    return message.removeprefix("halotile: ")


CLEAN = "[probe]\nnumber = -2.5\nchoice = disk\nlist = 1 2\n  3 4\ntext = a b\n"
SPELLINGS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeff" + CLEAN,
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "latin-1 comments": ("; 5 µm\n" + CLEAN.replace("disk", "disk ; 90°")).encode("latin-1"),
    "no last line end": CLEAN.rstrip(),
    "capitals": CLEAN.upper().replace("A B", "a b"),
    "colons": CLEAN.replace(" =", ":"),
    "indented": "\t" + CLEAN.replace("\n", "\n\t"),
    "slipped key": CLEAN.replace("choice", "  choice"),
    "slipped header": "[pipeline]\nborder = reflect\n  " + CLEAN,
    "blank lines": CLEAN.replace("\n", "\n \n"),
    "semicolon comments": CLEAN.replace("\n", " ; a = 'b\n   ; c\n"),
    "hash comments": CLEAN.replace("\n", "\t# a\n#b = 1\n"),
    "tight comments": CLEAN.replace("2.5", "2.5;px").replace("disk", "disk #round"),
    "quotes": CLEAN.replace("a b", '"a b" ; c').replace("-2.5", "'-2.5'"),
    "quoted lines": CLEAN.replace("1 2", '"1 2').replace("3 4", '3 4"'),
    "word processor": CLEAN.replace("a b", "“a b”").replace("-", "\u2212").replace(" =", "\xa0="),
    "empty sections": "[pipeline]\n[source]\n[ output ]\n" + CLEAN,
    "value below its key": CLEAN.replace("= 1 2", "=\n  1 2"),
    "commas": CLEAN.replace("1 2", "1, 2,").replace("3 4", "3,4"),
    "semicolons between columns": CLEAN.replace("1 2", "1;2").replace("3 4", "3; 4"),
    "rows on a line": CLEAN.replace("\n  3", "; 3"),
    "brackets": CLEAN.replace("1 2", "[[1, 2],").replace("3 4", "[3, 4]]"),
    "long lines": "; " + "x = 1 " * 99 + "\n" + CLEAN.replace("1 2", "1" + " " * 999 + "2"),
    "long names": f"[{'n' * 70}1]\nfilter = probe\n[{'n' * 70}2]\nfilter = Probe" + CLEAN[7:],
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_spellings_mean_the_same(text):
    assert told(save(text)) == ["number=-2.5", "choice=disk", "list=1,2;3,4", "text=a b"]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("text = 0 #2e7d32, 1 #ffffff # green", "text=0 #2e7d32, 1 #ffffff"),
        ("text = 0\n  #2e7d32\n  # green", "text=0\n#2e7d32"),
        ("text = a ? b\n  : c ==\n  d == e", "text=a ? b\n: c ==\nd == e"),
        ('text = "a ; b # ""c"""', 'text=a ; b # "c"'),
        (r"text = C:\new\it's", r"text=C:\new\it's"),
        ("text = " + "ab " * 400 + "c", "text=" + "ab " * 400 + "c"),
        ("list = 1, 2, 3,\n  4", "list=1,2,3,4"),
        ("list = 4, 3 ; red and blue", "list=4,3"),
        ("integer = 3.0", "integer=3"),
        ("flag = True", "flag=1"),
        ("[pipeline]\nborder = mirror", "border=2"),
        ("border = nearest\n[pipeline]\nborder = mirror", "border=3"),
    ],
    ids=lambda text: text[:24],
)
def test_values(lines, expected):
    assert told(save("[probe]\n" + lines)) == [expected]


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("probe text='a[1] + 2, b=3' flag=yes", ["flag=1", "text=a[1] + 2, b=3"]),
        (
            "probe text=a == 1 ? b <= 2 : c, d number = 3",
            ["number=3", "text=a == 1 ? b <= 2 : c, d"],
        ),
        ("PROBE list=3,2,1, Number=2", ["number=2", "list=3,2,1"]),
        ("probe list=1 2 ; 3 4", ["list=1,2;3,4"]),
        ("probe list=1;2/3;4", ["list=1,2;3,4"]),
        ("probe list=1;2;3", ["list=1;2;3"]),
        ("probe list=-1,2/3,4", ["list=-1,2;3,4"]),
        ("mine filter=probe like=source", ["like=1 bands"]),
    ],
)
def test_steps_on_the_command_line(step, expected):
    assert told("-e", step) == expected


def test_a_repeated_filter_gets_a_name_of_its_own():
    steps = ["-e", "probe", "-e", "probe", "-e", "pair input=probe,probe_2"]
    assert told(*steps, "--set", "probe_2.number=7") == ["number=7", "pair=probe+probe_2"]


def test_an_override_mends_the_file_and_the_last_one_wins():
    sets = ["--set", "PROBE.number=1", "--set", "probe.Number = 2", "--set", "probe.text=a.b=c"]
    assert told(save("[probe]\nnumber = 99"), *sets) == ["number=2", "text=a.b=c"]


def test_a_step_may_read_one_below_it():
    text = "[pair]\ninput = Late, source\n[late]\nfilter = probe\ninput = source\nnumber = 1\n"
    assert told(save(text + "[output]\ninput = pair")) == ["number=1", "pair=late+source"]


def test_a_step_that_feeds_nothing_is_skipped_with_one_warning():
    text = "[probe]\nnumber = 1\n[kept]\nfilter = probe\ninput = source\n"
    said = halotile("run", save(text), "in.tif", "-o", "out.tif", says="p.ini:1: .*'probe'").stderr
    assert said.count("\n") == 1
    assert "feeds no output" in said


def test_an_empty_file_copies_with_a_warning():
    halotile("run", save(""), "in.tif", "-o", "out.tif", says="p.ini is empty")
    np.testing.assert_array_equal(read_image("out.tif"), IMAGE)


WRONG = [
    ("[prbe]", 1, "unknown filter 'prbe'; did you mean 'probe'"),
    ("[a]\n\nfilter = piar", 3, "did you mean 'pair'"),
    ("[ouptut]", 1, "did you mean 'output'"),
    ("[probe]\n; a\nnumbr = 1", 3, "unknown key 'numbr'.*did you mean 'number'"),
    ("[probe]\ninput = sorce", 2, "unknown input 'sorce'; did you mean 'source'"),
    ("[probe]\ninput = flat.tif", 2, "file ="),
    ("[probe]\ninput = output", 2, "an output is not a step"),
    ("[probe]\nlike = nothing", 2, "unknown step 'nothing'"),
    ("[probe]\nnumber = 11", 2, "out of range; use -10 to 10"),
    ("[probe]\ninteger = 0", 2, "use 1 or more"),
    ("[probe]\nnumber = nan", 2, "finite"),
    ("[probe]\nnumber = 1,5", 2, "decimal comma"),
    ("[probe]\nnumber = 2 px", 2, "not a number"),
    ("[probe]\nnumber =", 2, "no value"),
    ("[probe]\ninteger = 2.5", 2, "whole number"),
    ("[probe]\nflag = maybe", 2, "yes or no"),
    ("[probe]\nchoice = disc", 2, "did you mean 'disk'"),
    ("[probe]\nborder = tile", 2, "reflect, mirror, nearest, constant or wrap"),
    ("[probe]\nlist = 1 2\n 3", 2, "row 2 has 1 numbers but row 1 has 2"),
    ("[probe]\nlist = 1,,2", 2, "missing"),
    ("[probe]\nlist = 1 ; 2\n  3 ; 4", 2, "a row or a comment"),
    ("[probe]\nlist = 1 ; 2 ; 1", 2, "a row or a comment"),
    ("[probe]\nlist = 1 2 ; 3 4", 2, "a row or a comment"),
    ("[probe]\nlist = 1 2\n3 4", 3, "indent"),
    ("[add]", 1, "needs the key 'amount': What to add"),
    ("[pair]", 1, r"takes 2 inputs \(left, right\), not 1"),
    ("[probe]\ninput = source, source", 2, "takes 1 input .*not 2"),
    ("[probe]\n[PROBE]", 2, "duplicate section.*p.ini:1"),
    ("[probe]\nflag = no\nFlag = no", 3, "duplicate key 'flag'.*p.ini:2"),
    ("[probe]\ninput = b\n[b]\nfilter = probe", 1, "cycle: probe needs b needs probe"),
    ("[probe]\nlike = probe", 1, "cycle"),
    ("number = 1", 1, "in no section"),
    ("[probe", 1, "closing"),
    ("[probe] number = 1", 1, "own line"),
    ("[]", 1, "needs a name"),
    ("[probe]\nnumber 1\nflag = what", 2, "neither"),
    ("[source]\nfilter = probe", 2, "reserved"),
    ("[output]\nfile = a.tif", 2, "-o names it"),
    ("[output ../a]", 1, "slash"),
    (b"[probe]\ntext = caf\xe9", 2, "not UTF-8"),
    ("[a]\nfile = {name}.tif", 2, "unknown field {name}"),
    ("[a]\nfile = a.tif\ninput = source", 3, "unknown key 'input'"),
    ("[source]\npages = 0-2", 2, "counted from 1"),
    ("[source]\nnodata = 0,5", 2, "decimal comma"),
    ("[pipeline]\nprecision = doubel", 2, "did you mean 'double'"),
    ("[output]\ntile = 100", 2, "multiple of 16"),
    ("[output]\ntype = uint16\ncompression = jpeg", 3, "cannot go with type = uint16"),
    ("[output]\ntype = uint8\ncompression = g4", 3, "type = bit"),
    ("[output]\ncompression = lzw\nlevel = 3", 3, "cannot go with compression = lzw"),
    ("[output]\ncompression = deflate\nlevel = 13", 3, "1 to 12"),
    ("[output]\nquality = 90", 2, "jpeg and webp"),
    ("[output]\ncompression = none\npredictor = 2", 3, "cannot go with"),
    ("[output]\ntype = int16\npredictor = 3", 3, "floats"),
    ("[output]\ntype = uint8\nnodata = -1", 3, "can hold"),
    ("[output]\ntile = strips\npyramid = cog", 2, "tiled"),
    ("[output]\npyramid_kernel = area\npyramid = none", 2, "needs pyramid"),
    ("".join(f"[s{i}]\nfilter = probe\n" for i in range(1025)), 2049, "limit of 1024 steps"),
    ("".join(f"[f{i}]\nfile = a\n" for i in range(64)), 127, "limit of 64 inputs"),
    ("".join(f"[output o{i}]\n" for i in range(64)), 64, "limit of 64 outputs"),
]


@pytest.mark.parametrize(("text", "line", "cause"), WRONG, ids=[case[2] for case in WRONG])
def test_an_error_gives_the_line_and_the_cause(text, line, cause):
    assert re.match(f"p.ini:{line}: .*{cause}", refusal(save(text)))


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["-e", "probe", "-e", "probe number=20"], "-e 2: number = 20: out of range"),
        (["-e", "probe 2"], "-e 1: .*FILTER KEY=VALUE"),
        (["-e", "probe text='a"], "-e 1: .*never closed"),
        (["-e", "probe flag=no flag=no"], "-e 1: duplicate key"),
        (["-e", "a filter=probe", "-e", "a filter=probe"], "-e 2: duplicate step"),
        (["-e", "probe", "--set", "prob.flag=no"], "--set prob.flag: .*did you mean 'probe'"),
        (["-e", "probe", "--set", "probe.flg=no"], "--set probe.flg: .*did you mean 'flag'"),
        (["-e", "probe", "--set", "probe.number="], "--set probe.number: .*no value"),
        (["-e", "probe", "--set", "flag=no"], "--set flag: .*STEP.KEY=VALUE"),
        (["none.ini"], "cannot read none.ini"),
        (["none"], "'none' is neither a file nor an installed pipeline"),
        (["in.tif"], "in.tif is a TIFF, not a pipeline"),
        (["/dev/zero"], ".*limit of 1 MiB"),
    ],
)
def test_wrong_commands(args, message):
    assert re.match(message, refusal(*args))


def test_utf16_without_a_mark_is_named():
    assert "save it as UTF-8" in refusal(save(CLEAN.encode("utf-16-le")))


def test_outputs_take_the_step_above_and_their_own_names():
    text = "[output]\n[output Raw]\n[add]\namount = 1\n[output half]\n[b]\nfilter = add\namount = 2"
    halotile("run", save(text), "in.tif", "-o", "a.b.tiff", "--set", "output.half.type=int16")
    for path, added in [("a.b.Raw.tif", 0), ("a.b.half.tif", 1), ("a.b.tiff", 3)]:
        np.testing.assert_array_equal(read_image(path), IMAGE + added)
    assert read_image("a.b.half.tif").dtype == np.int16


@pytest.mark.parametrize(
    ("pattern", "overrides", "path"),
    [
        ("flat.tif", [], "recipes/flat.tif"),
        ("{dir}/{stem/B04/B08}.tif", [], "data/x.B08.tif"),
        ("masks/{stem}_m.tif", [], "recipes/masks/x.B04_m.tif"),
        ("none.tif", ["--set", "other.file=here.tif"], "here.tif"),
    ],
)
def test_second_inputs(pattern, overrides, path):
    shutil.copy("in.tif", save("", "data/x.B04.tif"))
    write_image(save("", path), IMAGE + 9)
    ini = save(f"[other]\nfile = {pattern}\n[output]\ninput = other", "recipes/p.ini")
    halotile("run", ini, "data/x.B04.tif", "-o", "out.tif", *overrides)
    np.testing.assert_array_equal(read_image("out.tif"), IMAGE + 9)


def test_output_keys_as_steps_and_auto_as_their_default():
    steps = ["-e", "output type=uint16 compression=deflate level=3", "-e", "output tile=32x16"]
    sets = ["--set", "output.compression=lzw", "--set", "output.level=auto"]
    halotile("run", *steps, *sets, "in.tif", "-o", "out.tif")
    with tifffile.TiffFile("out.tif") as tiff:
        page = tiff.pages[0]
        assert (page.dtype, page.compression.name, page.chunks) == (np.uint16, "LZW", (16, 32))
