"""The filters as Python functions, on arrays as people have them."""

import inspect
import pickle
import re
import subprocess
import sys
import tracemalloc
import weakref

import numpy as np
import pytest
from scipy import ndimage

from support import ROOT, assert_close, assert_same, halotile_json, random_image, write_image
from support.command import environment
from support.package import ht

pytestmark = pytest.mark.filters

IMAGE = random_image((37, 53), "float32")
BYTES = random_image((37, 53))
MASK = IMAGE > 0.45
ODD_FILTER = r'''//! [filter]
//! summary = Has """quotes""", a \N backslash and {braces}
//! [param lambda]
//! default = 2
//! help = ends in a backslash \
//! [param dtype]
//! default = 0
return in(0, 0) * lambda + dtype;
'''


def blurred(image, sigma=2):
    return ndimage.gaussian_filter(np.asarray(image, float), sigma)


def unaligned(image):
    memory = np.empty(image.nbytes + 1, "uint8")[1:].view(image.dtype).reshape(image.shape)
    memory[...] = image
    return memory


class Labelled:
    """What xarray's DataArray shows of itself."""

    def __init__(self, values, *dims):
        self.values, self.dims = values, dims

    def __array__(self, dtype=None, copy=None):
        return self.values


@pytest.fixture
def own_plugins(tmp_path):
    (tmp_path / "odd.cl").write_text(ODD_FILTER)
    ht.configure(plugin_dirs=tmp_path)
    yield tmp_path
    ht.configure()


@pytest.mark.parametrize(
    "image",
    [
        IMAGE,
        np.asfortranarray(IMAGE),
        IMAGE[::-1, ::-2],
        IMAGE.astype(">f4"),
        np.broadcast_to(IMAGE[0], (20, 53)),
        np.broadcast_to(IMAGE[:, :1], (37, 9)),
        np.frombuffer(IMAGE.tobytes(), "float32").reshape(IMAGE.shape),
        unaligned(IMAGE),
        np.rec.fromarrays([BYTES, IMAGE]).f1,
        IMAGE[0],
        IMAGE[:1, :1],
    ],
    ids=[
        "plain",
        "fortran",
        "reversed",
        "big-endian",
        "rows",
        "columns",
        "read-only",
        "unaligned",
        "field",
        "1-D",
        "1x1",
    ],
)
def test_any_layout_in_memory(image):
    result = ht.gaussian(image, sigma=np.float32(2))
    assert (result.dtype, result.flags.c_contiguous) == ("float32", True)
    assert_close(result, blurred(image))


def test_a_list_is_an_array():
    assert_same(ht.flip([[1, 2, 3]], direction="horizontal"), np.array([[3, 2, 1]]))


@pytest.mark.parametrize(
    "dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", "?"]
)
def test_every_type_comes_back_as_it_went(dtype):
    image = MASK if dtype == "?" else random_image((5, 7), dtype)
    assert_same(ht.apply("", image), image)


@pytest.mark.parametrize("axes", ["zyx", "xzy", "yxc", "cyx", "tyx", "TCZYX", "cztxy", "yx"])
@pytest.mark.exhaustive
def test_axes_in_any_order(axes):
    letters = axes.lower()
    sizes = {"t": 2, "c": 3, "z": 4, "y": 9, "x": 11}
    image = random_image([sizes[axis] for axis in letters], "float32")
    sigmas = {"x": 2, "y": 2, "z": 1}
    result = ht.gaussian(image, 2, sigma_z=1 if "z" in letters else None, axes=axes)
    assert_close(result, blurred(image, [sigmas.get(axis, 0) for axis in letters]))


def test_an_array_may_name_its_own_axes():
    stack = random_image((9, 11, 2), "float32")
    assert_close(ht.gaussian(Labelled(stack, "lat", "lon", "time"), 2), blurred(stack, (2, 2, 0)))


def test_reduced_axes_go_and_new_bands_come_last():
    stack = random_image((4, 2, 9, 11), "float32")
    assert_same(ht.project(stack, axes="zcyx"), stack.max(0))
    assert_same(ht.stack(IMAGE, -IMAGE), np.dstack([IMAGE, -IMAGE]))
    assert ht.gaussian(stack[:1], 2, axes="zcyx").shape == (1, 2, 9, 11)


def test_a_picture_needs_no_axes_and_clips():
    picture = random_image((9, 11), bands=3)
    assert_same(
        ht.linear(picture, gain=2), np.minimum(2 * picture.astype(int), 255).astype("uint8")
    )
    assert_same(ht.linear(picture, gain=2, axes="yxc"), 2 * picture.astype("float32"))


@pytest.mark.parametrize("view", [np.asarray, np.transpose, np.flipud])
def test_the_input_is_not_copied_or_kept(view):
    large = np.tile(IMAGE, (30, 30)).copy()
    ht.gaussian(view(large), 2)
    tracemalloc.start()
    ht.gaussian(view(large), 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert large.nbytes <= peak < 1.2 * large.nbytes
    alive = weakref.ref(large)
    del large
    assert alive() is None


def test_booleans_stay_booleans_unless_they_are_mixed():
    assert_same(ht.dilate(MASK, 1), ndimage.maximum_filter(MASK, 3))
    assert_same(ht.open(MASK, radius=1), ndimage.grey_opening(MASK, 3))
    smooth = ht.gaussian(MASK, 2)
    assert smooth.dtype == "float32"
    assert_close(smooth, blurred(MASK))
    assert_same(ht.gaussian((MASK * np.uint8(255)).view(bool), 2), smooth)
    assert_same(ht.label(MASK), ndimage.label(MASK, np.ones((3, 3)))[0].astype("uint32"))
    assert_same(ht.threshold(IMAGE, value=0.45, dtype=bool), MASK)


def test_a_mask_hides_each_sample_by_itself():
    """Every value of the type is in use, so that no nodata value could stand for the mask."""
    values = random_image((2, 37, 53))
    hidden = random_image((2, 37, 53), "float32", seed=1) < 0.2
    assert len(np.unique(values[~hidden])) == 256
    result = ht.gaussian(np.ma.array(values, mask=hidden, fill_value=7), 2, axes="cyx")
    assert (result.dtype, result.fill_value) == ("uint8", 7)
    assert_same(result.mask, hidden)
    expected = blurred(values * ~hidden, (0, 2, 2)) / blurred(~hidden, (0, 2, 2))
    assert_close(result.data[~hidden], expected[~hidden])
    copy = ht.apply("", list(np.ma.array(values, mask=hidden)[:, ::-1]), axes="cyx")
    assert_same(copy.filled(0), (values * ~hidden)[:, ::-1])


def test_a_masked_result_shows_what_became_invalid():
    divisor = np.ma.array(BYTES % 3)
    result = ht.expr(IMAGE, divisor, expr="a / b")
    assert_same(result.mask, divisor.data == 0)
    assert_close(result.filled(0), (IMAGE / divisor).filled(0))


def test_a_window_along_t_alone():
    series = random_image((9, 5, 7), "uint16")
    baseline = ht.rank(series, percentile=20, radius_t=2, axes="tyx")
    assert_same(baseline, ndimage.percentile_filter(series, 20, (5, 1, 1)))
    assert_same(ht.rank(series[0], 1, 20), ndimage.percentile_filter(series[0], 20, 3))


def test_arrays_as_parameters():
    kernel = np.arange(6, dtype="float32").reshape(2, 3) / 15
    assert_close(ht.convolve(IMAGE, kernel), ndimage.correlate(IMAGE.astype(float), kernel))
    assert ht.resize(IMAGE, like=BYTES[:10, :20]).shape == (10, 20)


def test_an_array_as_a_point_spread_function(tmp_path):
    psf = np.array([[0, 1, 0], [1, 4, 3], [0, 2, 0]]) / 11
    result = ht.deconvolve(IMAGE, psf=psf, iterations=1)
    assert_same(
        result, ht.deconvolve(IMAGE, psf=write_image(tmp_path / "a b.tif", psf), iterations=1)
    )
    # From a flat start, the first iteration is a correlation.
    assert_close(result, ndimage.correlate(IMAGE.astype(float), psf), 1e-4)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ht.gaussian(IMAGE, sigma=-1), "^gaussian: sigma = -1: out of range"),
        (lambda: ht.gaussian(IMAGE, sigma=np.nan), "sigma = nan"),
        (lambda: ht.gaussian(IMAGE, sigma='1" truncate="2'), "sigma = 1. truncate"),
        (lambda: ht.gaussian(IMAGE, sigma="1\0 0"), "sigma.*NUL"),
        (lambda: ht.gaussian(IMAGE, sigma=1j), "sigma cannot be of the type complex"),
        (lambda: ht.gaussian(IMAGE, sigmaa=1), "'sigmaa'; did you mean 'sigma'"),
        (lambda: ht.gaussian(IMAGE), "needs the key 'sigma'"),
        (lambda: ht.gaussian(IMAGE, 1, border="edge"), "border = edge"),
        (lambda: ht.gaussian(IMAGE, 1, dtype=complex), "dtype = complex128"),
        (lambda: ht.gaussian(IMAGE, 1, source={"white": "x"}), "white = x"),
        (lambda: ht.median(IMAGE, 1.5), "radius = 1.5: a whole number"),
        (lambda: ht.crop(IMAGE, x=100), "^crop: x = 100"),
        (lambda: ht.convolve(IMAGE, [[1, 2], [3]]), "rows of matrix differ"),
        (lambda: ht.watershed(IMAGE, None), "seeds is of the type NoneType"),
        (lambda: ht.flatfield(IMAGE, IMAGE[1:]), "source is 53 x 37 and flat is 53 x 36"),
        (lambda: ht.invert(np.ones((5, 6, 7))), r"\(5, 6, 7\) .* ambiguous.*axes = 'zyx'"),
        (lambda: ht.invert(np.ones((9, 9, 4))), "ambiguous"),
        (lambda: ht.invert(np.ones((3, 3, 3))), "ambiguous"),
        (lambda: ht.invert(IMAGE, axes="zyx"), "axes = 'zyx' has 3 letters"),
        (lambda: ht.invert(IMAGE, axes="xx"), "axes = 'xx': name each axis once"),
        (lambda: ht.invert(IMAGE, axes="qx"), "'q' is no axis"),
        (lambda: ht.invert(np.ones((9, 9, 2)), axes="yxs"), "s stands for RGB"),
        (lambda: ht.invert(IMAGE[:0]), "is empty"),
        (lambda: ht.invert(3.0), "single number"),
        (lambda: ht.invert(IMAGE * 1j), "type complex64"),
        (lambda: ht.configure(memory="much"), "memory = 'much'"),
        (lambda: ht.configure(tile=8), "tile = 8"),
    ],
)
def test_a_bad_parameter_is_named(call, words):
    with pytest.raises(ValueError, match=words) as caught:
        call()
    assert isinstance(caught.value, ht.Error)


def test_a_warning_points_at_the_caller():
    with pytest.warns(ht.HalotileWarning, match="clip|saturat") as caught:
        ht.apply("", IMAGE * 1000, dtype="uint8")
    assert [warning.filename for warning in caught] == [__file__]


def test_every_filter_of_the_registry_is_a_documented_function():
    listed = halotile_json("filters")["filters"]
    assert sorted(dir(ht.filters)) == sorted(entry["name"] for entry in listed)
    for entry in listed:
        function = getattr(ht.filters, entry["name"])
        assert entry["name"] == "open" or getattr(ht, entry["name"]) is function
        assert pickle.loads(pickle.dumps(function)) is function
        assert function.__doc__.startswith(entry["summary"].rstrip("."))
        parameters = {
            name.rstrip("_"): p for name, p in inspect.signature(function).parameters.items()
        }
        for each in entry["parameters"]:
            assert (
                each["required"] or parameters[each["name"]].default is not inspect.Parameter.empty
            )
            assert re.search(rf"^{each['name']}_? : ", function.__doc__, re.MULTILINE)
    with pytest.raises(AttributeError, match="did you mean 'gaussian'"):
        _ = ht.gausian


def test_a_users_filter_is_a_function_too(own_plugins):
    assert 'Has """quotes""", a \\N backslash' in ht.odd.__doc__
    assert_close(ht.odd(IMAGE, lambda_=3, dtype=1), IMAGE * 3 + 1)
    ht.configure()
    assert not hasattr(ht, "odd")


def test_stubs_hold_a_plugins_text_as_text(own_plugins):
    from halotile.stubs import stubs

    names = {}
    exec(
        "from __future__ import annotations\n" + stubs().replace("from ._", "from halotile._"),
        names,
    )
    assert inspect.getdoc(names["odd"]).strip() == ht.odd.__doc__
    assert "gaussian" in names["__all__"] and "open" not in names["__all__"]


@pytest.mark.exhaustive
def test_stubs_let_mypy_check_a_call(tmp_path):
    subprocess.run(["cp", "-r", ROOT / "tools/python/halotile", tmp_path], check=True)
    options = {"cwd": tmp_path, "env": environment({}), "capture_output": True, "text": True}
    subprocess.run([sys.executable, "-m", "halotile.stubs"], check=True, **options)
    (tmp_path / "use.py").write_text(
        "import halotile\n"
        "a = halotile.gaussian([[1.0]], sigma=2, axes='yx')\n"
        "halotile.open(a, radius=1).max() + halotile.open('a.tif').ndim\n"
        "halotile.median(a, radius=1, shape='star')\n"
        "halotile.gaussian(a, 2, sigmaa=2)\n"
    )
    said = subprocess.run([sys.executable, "-m", "mypy", "use.py"], check=False, **options).stdout
    assert re.findall(r"^(\S+): error", said, re.MULTILINE) == ["use.py:4", "use.py:5"], said


@pytest.mark.parametrize("axes", ["yx", "zyx", "cyx", "tzyx", "yxc", "xy"])
def test_labels_of_many_blocks_land_in_their_places(axes):
    """Most of these are painted straight into the result, whose rows are longer than a block's."""
    sizes = {"t": 2, "z": 5, "c": 2, "y": 45, "x": 70}
    mask = random_image([sizes[axis] for axis in axes], "float32") > 0.8
    ht.configure(tile=(32, 16))
    try:
        result = ht.label(mask, axes=axes)
    finally:
        ht.configure()
    order = [axes.index(axis) for axis in "tczyx" if axis in axes]
    shape = [sizes[axis] for axis in "zyx" if axis in axes]
    volumes = (array.transpose(order).reshape(-1, *shape) for array in (mask, result))
    for volume, labels in zip(*volumes):
        assert_same(labels, ndimage.label(volume, np.ones([3] * len(shape)), output="uint32")[0])
