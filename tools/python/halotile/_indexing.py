"""Turns a NumPy index into the positions that it needs along each axis."""

import operator
from typing import Any

import numpy as np

from ._arrays import Array


def _as_part(entry: Any) -> Any:
    """An entry of an index as None, an ellipsis, a slice, an integer or an array."""
    if entry is None or entry is Ellipsis or isinstance(entry, slice):
        return entry
    array = np.asarray(entry)
    if array.dtype.kind in "iu" and not array.ndim:
        return operator.index(entry)
    if array.dtype.kind in "iub":
        return array
    if not array.size:
        return array.astype(np.intp)
    raise IndexError("an index must be made of integers, slices, ..., None, or arrays of integers")


def _axes_used(part: Any) -> int:
    if part is None or part is Ellipsis:
        return 0
    return part.ndim if isinstance(part, np.ndarray) and part.dtype.kind == "b" else 1


def _select(part: Any, axis: int, length: int) -> tuple[Array, Any]:
    """The sorted positions that one part needs, and the part that picks its result from those."""
    if isinstance(part, slice):
        steps = range(*part.indices(length))
        positions = np.arange(steps.start, steps.stop, steps.step)
        return (
            (positions, slice(None)) if steps.step > 0 else (positions[::-1], slice(None, None, -1))
        )
    given = np.asarray(part)
    outside = given[(given < -length) | (given >= length)]
    if outside.size:
        raise IndexError(f"index {outside[0]} is out of bounds for axis {axis} with size {length}")
    positions, which = np.unique(given.astype(np.intp) % length, return_inverse=True)
    return positions, which.reshape(given.shape) if given.ndim else 0


def split_index(index: Any, shape: tuple[int, ...]) -> tuple[list[Array], tuple[Any, ...]]:
    """Returns `positions` and `rest`, so that `a[index]` equals `a[np.ix_(*positions)][rest]`."""
    parts = [_as_part(entry) for entry in (index if isinstance(index, tuple) else (index,))]
    spare = len(shape) - sum(map(_axes_used, parts))
    if spare < 0:
        raise IndexError(f"too many indices: the array has {len(shape)} dimensions")
    if sum(part is Ellipsis for part in parts) > 1:
        raise IndexError("an index can have only one ellipsis")
    positions: list[Array] = []
    rest: list[Any] = []
    for part in parts:
        axis, used = len(positions), _axes_used(part)
        if part is Ellipsis:
            positions += [np.arange(length) for length in shape[axis : axis + spare]]
        if not used:
            rest.append(part)
            continue
        is_mask = isinstance(part, np.ndarray) and part.dtype.kind == "b"
        if is_mask and part.shape != shape[axis : axis + used]:
            raise IndexError(f"a mask of the shape {part.shape} does not fit an array of {shape}")
        for each in np.nonzero(part) if is_mask else [part]:
            needed, picks = _select(each, len(positions), shape[len(positions)])
            positions.append(needed)
            rest.append(picks)
    positions += [np.arange(length) for length in shape[len(positions) :]]
    return positions, tuple(rest)


def runs_of(positions: Array, widest_gap: int, longest: int) -> list[slice]:
    """Divides sorted positions into runs, each of which is worth reading as one range."""
    runs = []
    ends = [*(np.flatnonzero(np.diff(positions) > widest_gap) + 1).tolist(), len(positions)]
    for start, end in zip([0, *ends], ends):
        while start < end:
            stop = min(int(np.searchsorted(positions, positions[start] + longest)), end)
            runs.append(slice(start, stop))
            start = stop
    return runs
