"""Python's values as the text of a pipeline's keys. The library parses and judges that text."""

import numbers
import os
from typing import Any

import numpy as np

from ._errors import ArgumentError, ParameterError


def _word(name: str, value: Any) -> str:
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return repr(float(value))
    if isinstance(value, np.dtype | type):
        dtype = np.dtype(value)
        return "bit" if dtype.kind == "b" else dtype.name
    raise ArgumentError(f"{name} cannot be of the type {type(value).__name__}")


def is_array(value: Any) -> bool:
    """Whether NumPy would take it for an array. NumPy's scalar types have `__array__` too."""
    return isinstance(value, list | tuple | range) or (
        hasattr(value, "__array__") and not isinstance(value, np.generic | type)
    )


def text_of(name: str, value: Any) -> str:
    """A sequence becomes a list, and a sequence of sequences a matrix."""
    if not is_array(value):
        return _word(name, value)
    if np.ma.is_masked(value):  # type: ignore[no-untyped-call]
        raise ParameterError(f"{name} has masked entries; fill them first")
    cells = np.asarray(value, dtype=object)
    if cells.ndim > 2:
        raise ParameterError(f"{name} has {cells.ndim} dimensions; give a list or a matrix")
    if any(is_array(cell) for cell in cells.flat):
        raise ParameterError(f"the rows of {name} differ in length")
    # In a footprint, True and False are the weights 1 and 0.
    rows = [
        ", ".join(_word(name, int(c) if isinstance(c, bool | np.bool_) else c) for c in row)
        for row in np.atleast_2d(cells)
    ]
    return "/".join(rows)


def type_name(dtype: Any) -> str:
    """The `type` of an [output], for anything that NumPy takes as a dtype."""
    try:
        return _word("dtype", np.dtype(dtype))
    except TypeError:
        raise ArgumentError(f"dtype = {dtype!r} is no type of NumPy's") from None


def quoted(text: str) -> str:
    """The text as a value of which no part is taken for another key."""
    return '"' + text.replace('"', '""') + '"'
