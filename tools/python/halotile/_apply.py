"""Runs a pipeline on arrays."""

import dataclasses
import os
from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike, DTypeLike

from . import _arrays, _calls, _context
from ._arrays import Array, InputArray
from ._context import PathName
from ._errors import ParameterError
from ._library import Gauge
from ._pipeline import Keys, Pipeline, PipelineLike, pipeline_for, script_of
from ._request import Inputs, Request, Table

Image = ArrayLike | PathName
Axes = str | Mapping[str, str]


@dataclasses.dataclass(frozen=True, eq=False)
class Result:
    """All that a pipeline with tables or named outputs has made.

    A table is a dict with an array for each column, which `pandas.DataFrame` takes as it is.

    Attributes
    ----------
    image : array or None
        The main output.
    table : dict or None
        The `[table]`.
    images, tables : dict
        Each `[output NAME]` and each `[table NAME]`, by its name.
    """

    __module__ = "halotile"
    image: Array | None
    table: Table | None
    images: dict[str, Array]
    tables: dict[str, Table]


def inputs_of(main: Any, others: Mapping[str, Any], axes: Axes | None) -> Inputs:
    """Checks the user's images. `axes` is that of the main one, or a dict by the names of steps."""
    by_name: dict[str, Any] = dict(axes) if isinstance(axes, Mapping) else {"source": axes}
    inputs: dict[str | None, str | InputArray] = {}
    for name, given in [(None, main), *others.items()]:
        own_axes = by_name.pop(name or "source", None)
        if not isinstance(given, str | os.PathLike):
            inputs[name] = InputArray(name or "the image", given, own_axes, main_axes(inputs))
        elif own_axes is None:
            inputs[name] = os.fsdecode(given)
        else:
            raise ParameterError(
                f"axes is for arrays, and {name or 'the image'} is a file; say what its pages are "
                "with source = {'axes': 'z'}"
            )
    if unknown := [name for name, own_axes in by_name.items() if own_axes is not None]:
        raise ParameterError(f"axes has the key {unknown[0]!r}, which names no input")
    return inputs


def main_axes(inputs: Inputs) -> str:
    main = inputs.get(None)
    return main.layout.axes if isinstance(main, InputArray) else ""


def _copy_fill_value(source: Any, result: Any) -> None:
    """It is often the file's nodata value. NumPy's default cannot be assigned to small types."""
    if source.fill_value != result.fill_value:
        result.fill_value = source.fill_value


def compute(
    pipeline: Pipeline,
    inputs: Inputs,
    gauge: Gauge,
    outputs: list[str | None],
    tables: list[str | None],
) -> tuple[dict[str | None, Array], dict[str | None, Table]]:
    """Makes those outputs and tables in one run."""
    request = Request(pipeline.handle, inputs)
    main = inputs[None]
    arrays = [each.array for each in inputs.values() if isinstance(each, InputArray)]
    masked: list[Any] = [array for array in arrays if _arrays.is_masked(array)]
    images: dict[str | None, Any] = {}
    for name in outputs:
        described = request.describe(name)
        layout = _arrays.layout_of(described, None if isinstance(main, str) else main.layout)
        layout = _arrays.with_pages(layout, described)
        images[name] = _arrays.allocate(layout, bool(masked))
        if masked and masked[0].dtype == layout.dtype:
            _copy_fill_value(masked[0], images[name])
        request.add_image(name, images[name], layout.axes, described)
    for name in tables:
        request.add_table(name)
    return images, request.run(gauge)


def _compute_one(pipeline: Pipeline, inputs: Inputs, gauge: Gauge, output: str) -> Array | Table:
    """`output` is a section's name as in `apply`."""
    kind, _, rest = str(output).strip().partition(" ")
    name = rest.strip() or None
    if kind.lower() == "table" and pipeline.tables:
        return compute(pipeline, inputs, gauge, [], [name])[1][name]
    name = name if kind.lower() == "output" else output
    return compute(pipeline, inputs, gauge, [name], [])[0][name]


def _compute_all(pipeline: Pipeline, inputs: Inputs, gauge: Gauge) -> Array | Result:
    images, tables = compute(pipeline, inputs, gauge, pipeline.outputs, pipeline.tables)
    if list(images) == [None] and not tables:
        return images[None]
    return Result(
        images.get(None),
        tables.get(None),
        {name: image for name, image in images.items() if name is not None},
        {name: table for name, table in tables.items() if name is not None},
    )


def apply(
    pipeline: PipelineLike,
    image: Image,
    /,
    *,
    axes: Axes | None = None,
    output: str | None = None,
    set: Keys | None = None,
    source: Keys | None = None,
    dtype: DTypeLike | None = None,
    **inputs: Image,
) -> Any:
    """Run a pipeline on an array.

    Parameters
    ----------
    pipeline : str, path or list of str
        The text of a pipeline, its file, a recipe's name, or steps such as "gaussian sigma=2".
    image : array or path
        The main input, which the pipeline calls `source`.
    axes : str or dict
        A letter for each axis of the image, as "zyx" or "yxc". A dict gives those of several
        inputs, as {"source": "zcyx", "flat": "cyx"}.
    output : str
        The only thing to make: "table", "table NAME", the NAME of an `[output NAME]`, or "output"
        for the main image.
    set : dict
        Overrides keys of the pipeline, as {"median.radius": 3}.
    source : dict
        Keys of `[source]`, as {"nodata": 0}.
    dtype : dtype
        The type of the main output.
    **inputs : array or path
        Further inputs, by the names that steps read them by. Each replaces the `file` of the step
        of that name, if the pipeline has one.

    Returns
    -------
    array, dict or Result
        An array, unless the pipeline has tables or named outputs: then a `Result` with them all.
        With `output`, that array, or that table as a dict of columns.
    """
    ports, settings = inputs_of(image, inputs, axes), _context.defaults()

    def work(gauge: Gauge) -> Any:
        context = _context.context_for(settings)
        script = script_of(context, pipeline, set, source, dtype, inputs, main_axes(ports))
        checked = pipeline_for(context, script)
        if output is None:
            return _compute_all(checked, ports, gauge)
        return _compute_one(checked, ports, gauge, output)

    return _calls.perform(work)
