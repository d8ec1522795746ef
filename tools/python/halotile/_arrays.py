"""NumPy arrays as the library's buffers, and the names of their axes."""

import ctypes
import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library
from ._errors import ArgumentError, ParameterError
from ._library import Buffer

Array = NDArray[Any]

# The axis of a file's separate images, by tifffile's letter for it.
PAGES = "i"
_TYPE_CODES = {np.dtype(name): code for code, name in enumerate(_library.TYPES, 1)}
_TYPE_CODES[np.dtype(bool)] = _TYPE_CODES[np.dtype("uint8")]
_LETTERS = "use x, y, z, t, c for channels, and s for the samples of an RGB or RGBA picture"
# The names that xarray's users give to dimensions, besides the letters themselves.
_DIMENSIONS = {"time": "t", "band": "c", "channel": "c"}
_DIMENSIONS |= {"lon": "x", "longitude": "x", "lat": "y", "latitude": "y"}


@dataclasses.dataclass(frozen=True)
class Layout:
    """The axes of an array, with a letter for each, and its shape and type."""

    axes: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def size(self, letters: str) -> int:
        """The length along whichever of these axes it has, or 1."""
        return next((n for axis, n in zip(self.axes, self.shape) if axis in letters), 1)


def check_axes(axes: Any) -> str:
    """The user's `axes` in lower case."""
    if not isinstance(axes, str):
        raise ArgumentError(f"axes = {axes!r}: give a text such as 'zyx'")
    letters = axes.lower()
    if unknown := [letter for letter in letters if letter not in "tzcsyx"]:
        raise ParameterError(f"axes = {axes!r}: '{unknown[0]}' is no axis; {_LETTERS}")
    if len(set(letters.replace("s", "c"))) < len(letters):
        raise ParameterError(f"axes = {axes!r}: name each axis once, and only one of c and s")
    if "x" not in letters:
        raise ParameterError(f"axes = {axes!r}: one axis must be x")
    return letters


def _stated_axes(given: Any) -> str | None:
    """The axes that an array names by itself, as those of `halotile.open` and of xarray do."""
    if isinstance(given, np.ndarray):
        return None
    names = getattr(given, "dims", None) or getattr(given, "axes", None)
    if not isinstance(names, str | tuple):
        return None
    letters = "".join(_DIMENSIONS.get(name, name) for name in (str(n).lower() for n in names))
    try:
        return check_axes(letters) if len(letters) == len(names) else None
    except ParameterError:
        return None


def _guess_axes(name: str, shape: tuple[int, ...], main_axes: str) -> str:
    """A further input has the main one's axes, or as many of the last of them as it needs."""
    if len(shape) == len(main_axes):
        return main_axes
    if len(shape) == 2 and "y" in main_axes:
        return "".join(axis for axis in main_axes if axis in "yx")
    if len(shape) <= 2:
        return "yx"[-len(shape) :]
    last = main_axes[-len(shape) :]
    if len(last) == len(shape) and {"y", "x"} <= set(last):
        return last
    if len(shape) == 3 and shape[2] == 3 and min(shape[:2]) > 4:
        return "yxs"
    if len(shape) > 5:
        raise ParameterError(f"{name} has {len(shape)} dimensions, and at most 5 are possible")
    examples = {
        3: "'zyx' for a stack, 'tyx' for a time series, 'cyx' or 'yxc' for channels, or 'yxs' for "
        "an RGB or RGBA picture",
        4: "'zcyx', 'tzyx' or 'tyxs'",
        5: "'tzcyx' or 'tczyx'",
    }
    raise ParameterError(
        f"the shape {shape} of {name} is ambiguous; say what its axes are with axes = "
        + examples[len(shape)]
    )


def _as_array(given: Any) -> Array:
    """NumPy's own conversion would drop the masks of dask's chunks, or of a list of planes."""
    if hasattr(given, "__dask_graph__"):
        given = given.compute()
    if isinstance(given, list | tuple) and any(is_masked(each) for each in given):
        given = np.ma.stack(given)
    return np.asanyarray(given)


def _as_samples(name: str, given: Any) -> Array:
    """An array that the library can read. It is copied only if its bytes must change."""
    try:
        array = _as_array(given)
    except ValueError as cause:
        raise ParameterError(f"{name} is no array: {cause}") from None
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    if array.dtype not in _TYPE_CODES:
        kind = array.dtype if array.ndim else type(given).__name__
        raise ArgumentError(
            f"{name} is of the type {kind}; give an array of booleans, integers, or floats of up "
            "to 64 bits"
        )
    if not array.ndim:
        raise ParameterError(f"{name} is a single number; give an array")
    if not array.size:
        raise ParameterError(f"{name} is empty: its shape is {array.shape}")
    # Pillow's booleans are the bytes 0 and 255.
    if array.dtype.kind == "b" and np.asarray(array).view(np.uint8).max() > 1:
        array = array.view(np.uint8) != 0
    return array


def buffer_of(array: Array, axes: str) -> Buffer:
    """A buffer over the array's own memory, which the caller must keep alive."""
    sizes = dict(zip(axes.replace("s", "c"), array.shape))
    strides = dict(zip(axes.replace("s", "c"), array.strides))
    bands = sizes.get("c", 1)
    buffer = Buffer(
        data=array.ctypes.data,
        type=_TYPE_CODES[array.dtype],
        width=sizes["x"],
        height=sizes.get("y", 1),
        planes=sizes.get("z", 1) * sizes.get("t", 1),
        frames=sizes.get("t", 1),
        bands=min(bands, 2**31 - 1),
        exact_strides=True,
        band_stride=strides["c"] if bands > 1 else array.itemsize,
        x_stride=strides["x"],
        y_stride=strides.get("y", 0),
        plane_stride=strides.get("z", 0),
        frame_stride=strides.get("t", 0),
        pages=sizes.get(PAGES, 0),
        page_stride=strides.get(PAGES, 0),
        binary=array.dtype.kind == "b",
    )
    mask = np.ma.getmask(array) if is_masked(array) else None  # type: ignore[no-untyped-call]
    if isinstance(mask, np.ndarray):
        buffer.mask = ctypes.pointer(buffer_of(mask, axes))
    return buffer


def is_masked(array: object) -> bool:
    """NumPy imports its `ma` only when that is first used, which a plain array need not pay for."""
    return type(array) is not np.ndarray and isinstance(array, np.ma.MaskedArray)


class InputArray:
    """An array that a run reads."""

    def __init__(self, name: str, given: Any, axes: str | None, main_axes: str = "") -> None:
        self.array = array = _as_samples(name, given)
        if axes is None:
            letters = _stated_axes(given) or _guess_axes(name, array.shape, main_axes)
        elif len(letters := check_axes(axes)) != array.ndim:
            raise ParameterError(
                f"axes = {axes!r} has {len(letters)} letters, and the shape of {name} is "
                f"{array.shape}"
            )
        self.layout = Layout(letters, array.shape, array.dtype)
        if axes is not None and "s" in letters and self.layout.size("s") not in (3, 4):
            raise ParameterError(
                f"axes = {axes!r}: s stands for RGB or RGBA, and {name} has "
                f"{self.layout.size('s')} samples along it; use c for other channels"
            )

    def buffer(self) -> Buffer:
        buffer = buffer_of(self.array, self.layout.axes)
        buffer.rgb = self.layout.size("s") in (3, 4)
        buffer.alpha = self.layout.size("s") == 4
        return buffer


def _sizes_of(result: Buffer) -> dict[str, int]:
    depth = result.planes // result.frames
    sizes = {"t": result.frames, "z": depth, "y": result.height, "x": result.width}
    return sizes | {"c": result.bands, "s": result.bands}


def layout_in(axes: str, result: Buffer) -> Layout:
    """The layout of a described result with the axes that the user has asked for."""
    sizes = _sizes_of(result)
    for letter in "tzcy":
        if sizes[letter] > 1 and letter not in axes.replace("s", "c"):
            raise ParameterError(
                f"axes = {axes!r} leaves out {letter}, along which the result has {sizes[letter]}"
            )
    dtype = np.dtype(bool if result.binary else _library.TYPES[result.type - 1])
    return Layout(axes, tuple(sizes[letter] for letter in axes), dtype)


def layout_of(result: Buffer, source: Layout | None) -> Layout:
    """The layout of a described result. `source` is that of the main input, or None for a file.

    An array's axes keep their order. One that the steps have reduced to a single plane or band is
    dropped, as by NumPy's `max`, and new bands come last, as in scikit-image.
    """
    sizes = _sizes_of(result)
    if source is None:
        is_picture = result.rgb and result.bands == 3 + result.alpha
        order = "tzyxs" if is_picture else "tzcyx"
        return layout_in("".join(a for a in order if a in "yx" or sizes[a] > 1), result)
    axes = "".join(a for a in source.axes if a in "yx" or sizes[a] > 1 or source.size(a) == 1)
    new = "".join(a for a in "tzy" if a not in axes and sizes[a] > 1)
    bands = "c" if sizes["c"] > 1 and not set(axes) & set("cs") else ""
    return layout_in(new + axes + bands, result)


def with_pages(layout: Layout, result: Buffer) -> Layout:
    """If the described result is that of one page of several, adds an axis for them."""
    if result.pages <= 1:
        return layout
    return Layout(PAGES + layout.axes, (result.pages, *layout.shape), layout.dtype)


def allocate(layout: Layout, masked: bool) -> Array:
    """An array for a run to fill."""
    samples: Array = np.empty(layout.shape, layout.dtype)
    if not masked:
        return samples
    return np.ma.MaskedArray(samples, np.empty(layout.shape, bool))  # type: ignore[no-untyped-call]
