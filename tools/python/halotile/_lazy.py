"""An array whose samples are computed from a file when they are asked for."""

import dataclasses
import itertools
import math
import pathlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from . import _arrays, _calls, _context, _indexing
from ._arrays import PAGES, Array, Layout
from ._context import Settings
from ._errors import Error
from ._library import Buffer, Gauge
from ._pipeline import Pipeline, Script, pipeline_for, stamp_of
from ._request import Inputs, Request

# An index with steps is read in pieces of about this size, of which only a part is kept.
PIECE_BYTES = 64 << 20
# Along x and y, a narrower gap than this is computed, since a run of its own would cost more.
WIDEST_GAP = 256
CHUNK_SIDE = 2048
# The field of ht_request for the size along each axis.
_SIZES = {"x": "width", "y": "height", "z": "depth", "t": "frames"}


@dataclasses.dataclass(frozen=True)
class Origin:
    """All that a lazy array is made from. It is what travels to a cluster's workers."""

    settings: Settings
    script: Script
    inputs: Inputs
    output: str | None
    masked: bool


def _text_of(script: Script) -> bytes | None:
    try:
        return pathlib.Path(script.location).read_bytes() if script.location else None
    except OSError:
        return None


class LazyArray:
    """The result of a pipeline on a file. Indexing computes that part, and returns a NumPy array.

    `halotile.open` makes one. It pickles, and threads may share it.

    Attributes
    ----------
    shape, dtype, ndim, size, nbytes
        As for NumPy's arrays.
    axes : str
        A letter for each axis: t, z, c, y and x; s for the samples of RGB or RGBA; and i for the
        pages of a file that does not say what they are.
    nodata : float or None
        The value that marks invalid samples, if there is one.
    chunks : tuple of int
        A shape that is efficient to ask for, of which dask makes its chunks.
    """

    __module__ = "halotile"

    def __init__(self, origin: Origin, axes: str | None) -> None:
        self._origin, self._wanted_axes = origin, axes
        self._text = _text_of(origin.script)
        # A pipeline of its own remembers no statistics of an earlier version of the file.
        context = _context.context_for(origin.settings)
        self._pipeline: Pipeline | None = _calls.perform(
            lambda gauge: Pipeline(context, origin.script)
        )
        # dask names its tasks by the pickle, which must therefore differ once a file has changed.
        self._stamps = [stamp_of(each) for each in origin.inputs.values() if isinstance(each, str)]
        described, self._layout = _calls.perform(lambda gauge: self._describe(1))
        self.axes, self.shape, self.dtype = (
            self._layout.axes,
            self._layout.shape,
            self._layout.dtype,
        )
        self.nodata: float | None = described.nodata if described.has_nodata else None

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def chunks(self) -> tuple[int, ...]:
        """All bands are computed together, so a chunk has them all."""
        sides = {"x": CHUNK_SIDE, "y": CHUNK_SIDE, PAGES: 1, "t": 1, "z": 1}
        return tuple(min(sides.get(axis, n), n) for axis, n in zip(self.axes, self.shape))

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"<halotile.LazyArray shape={self.shape} dtype={self.dtype} axes={self.axes!r}>"

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_pipeline": None}

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a LazyArray has no samples to share; they must be computed")
        whole: Array = self[...]
        return whole if dtype is None else whole.astype(dtype, copy=False)

    def __getitem__(self, index: Any) -> Any:
        positions, rest = _indexing.split_index(index, self.shape)
        shape = tuple(map(len, positions))
        result: Any = _arrays.allocate(Layout(self.axes, shape, self.dtype), self._origin.masked)
        if self._origin.masked and self.nodata is not None:
            result.fill_value = self.nodata
        if result.size:
            _calls.perform(lambda gauge: self._fill(result, positions, gauge))
        return result[rest]

    # ---- These run on a helper thread ----

    def _checked(self) -> Pipeline:
        """The pipeline as it was when the array was opened, in whichever process this is."""
        pipeline, script = self._pipeline, self._origin.script
        if pipeline is None:
            if _text_of(script) != self._text:
                raise Error(f"{script.location} has changed since it was opened; open it again")
            context = _context.context_for(self._origin.settings)
            pipeline = self._pipeline = pipeline_for(context, script)
        return pipeline

    def _describe(self, page: int) -> tuple[Buffer, Layout]:
        origin, pipeline = self._origin, self._checked()
        described = Request(pipeline.handle, origin.inputs, page=page).describe(origin.output)
        if self._wanted_axes is None:
            layout = _arrays.layout_of(described, None)
        else:
            layout = _arrays.layout_in(self._wanted_axes, described)
        return described, _arrays.with_pages(layout, described)

    def _fill(self, result: Array, positions: list[Array], gauge: Gauge) -> None:
        layout = self._layout
        for piece in itertools.product(*_pieces(layout, positions)):
            wanted = [each[part] for each, part in zip(positions, piece)]
            spans = [_span(layout, axis, each) for axis, each in zip(layout.axes, wanted)]
            shape = tuple(map(len, spans))
            if shape == result[piece].shape:
                self._compute(result[piece], spans, gauge)
                continue
            whole = _arrays.allocate(dataclasses.replace(layout, shape=shape), self._origin.masked)
            self._compute(whole, spans, gauge)
            result[piece] = whole[np.ix_(*(each - span.start for each, span in zip(wanted, spans)))]

    def _compute(self, array: Array, spans: list[range], gauge: Gauge) -> None:
        """Fills the array with a range along each axis."""
        region = {"page": 1}
        for axis, span in zip(self.axes, spans):
            if axis == PAGES:
                region |= {"page": span.start + 1, "page_count": len(span)}
            elif axis in _SIZES:
                region |= {axis: span.start, _SIZES[axis]: len(span)}
        described, layout = self._describe(region["page"])
        if layout != self._layout:
            raise Error(
                f"page {region['page']} gives the shape {layout.shape} of {layout.dtype}, and the "
                f"array was opened as {self.shape} of {self.dtype}; open the file again, and "
                "choose pages that are alike with source = {'pages': ...}"
            )
        pipeline = self._checked()
        request = Request(pipeline.handle, self._origin.inputs, **region)
        request.add_image(self._origin.output, array, self.axes, described)
        request.run(gauge)


def _span(layout: Layout, axis: str, positions: Array) -> range:
    """The range that a run must compute for these positions. A run always makes all the bands."""
    if axis in "cs":
        return range(layout.size(axis))
    return range(int(positions[0]), int(positions[-1]) + 1)


def _pieces(layout: Layout, positions: list[Array]) -> list[list[slice]]:
    """For each axis, how to divide its positions among runs.

    A plain region is one run, straight into the result. Any other is computed in pieces whose size
    is bounded, so that a thumbnail such as `a[::100, ::100]` needs little memory.
    """
    by_axis = dict(zip(layout.axes, positions))
    spans = {axis: len(_span(layout, axis, each)) for axis, each in by_axis.items()}
    pieces = {axis: [slice(None)] for axis in layout.axes}
    if any(spans[axis] != len(each) for axis, each in by_axis.items()):
        room = PIECE_BYTES // (layout.dtype.itemsize * layout.size("cs"))
        for axis in (axis for axis in "xyzt" + PAGES if axis in by_axis):
            longest = max(min(room, 4 * CHUNK_SIDE) if axis == "x" else room, 1)
            gap = WIDEST_GAP if axis in "xy" else 1
            pieces[axis] = _indexing.runs_of(by_axis[axis], gap, longest)
            room //= min(spans[axis], longest)
    return list(pieces.values())
