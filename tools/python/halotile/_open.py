"""`halotile.open`, which shares its name with a filter."""

import os
from typing import Any, overload

from numpy.typing import DTypeLike

from . import _arrays, _context, _functions
from ._apply import Image, inputs_of
from ._arrays import Array
from ._context import PathName
from ._lazy import LazyArray, Origin
from ._pipeline import Keys, PipelineLike, script_of
from ._request import Inputs


def _anchored(path: str) -> str:
    """A local path that will survive a change of directory. A URL stays as it is."""
    return os.path.abspath(path) if os.path.exists(path) else path


def _open_file(
    path: PathName,
    /,
    pipeline: PipelineLike = "",
    *,
    axes: str | None = None,
    masked: bool = False,
    output: str | None = None,
    set: Keys | None = None,
    source: Keys | None = None,
    dtype: DTypeLike | None = None,
    **inputs: Image,
) -> LazyArray:
    script = script_of(_context.default_context(), pipeline, set, source, dtype, inputs)
    ports: Inputs = {
        name: _anchored(given) if isinstance(given, str) else given
        for name, given in inputs_of(path, inputs, None).items()
    }
    origin = Origin(_context.defaults(), script, ports, output, masked)
    return LazyArray(origin, None if axes is None else _arrays.check_axes(axes))


@overload
def open(
    path: PathName,
    /,
    pipeline: PipelineLike = "",
    *,
    axes: str | None = None,
    masked: bool = False,
    output: str | None = None,
    set: Keys | None = None,
    source: Keys | None = None,
    dtype: DTypeLike | None = None,
    **inputs: Image,
) -> LazyArray: ...


@overload
def open(image: Array, /, radius: int | str, **keywords: Any) -> Array: ...


def open(path: Any, /, *args: Any, **keywords: Any) -> Any:
    """Open an image as a lazy array, which computes only the parts that are indexed.

    Given an array instead of a path, this is the filter of that name, `halotile.filters.open`.

    Parameters
    ----------
    path : path
        A file or a URL, or a folder if the pipeline joins its files.
    pipeline : str, path or list of str
        As in `apply`. Without one, the array holds the file's own samples.
    axes : str
        The axes that the array is to have, in order, as "tczyx". The default is those of "tzcyx"
        that are longer than 1, with the samples of RGB last.
    masked : bool
        Whether indexing gives masked arrays, in which the invalid samples are masked.
    output : str
        The NAME of an `[output NAME]` to give instead of the main output.
    set, source, dtype, **inputs
        As in `apply`.

    Returns
    -------
    LazyArray
        Which `dask.array.from_array` and napari take as it is.
    """
    if isinstance(path, str | os.PathLike):
        return _open_file(path, *args, **keywords)
    return _functions.function_named("halotile", "open")(path, *args, **keywords)
