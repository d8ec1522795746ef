"""Makes a Python function of each filter in the registry."""

import difflib
import inspect
from collections.abc import Callable
from typing import Any

from . import _calls, _context, _library, _pipeline, _signature, _values
from ._apply import compute, inputs_of, main_axes
from ._arrays import Array, InputArray
from ._errors import ArgumentError, Error, ParameterError
from ._signature import Argument


def _bind(name: str, signature: inspect.Signature, args: Any, keywords: Any) -> dict[str, Any]:
    """The arguments that the caller gave, by name."""
    for given in keywords:
        if given not in signature.parameters:
            close = difflib.get_close_matches(given, signature.parameters, 1)
            hint = f"did you mean '{close[0]}'?" if close else f"see help(halotile.{name})"
            raise ArgumentError(f"{name} has no parameter '{given}'; {hint}")
    try:
        return signature.bind(*args, **keywords).arguments
    except TypeError as cause:
        raise ArgumentError(f"{name}: {cause}") from None


def _images_of(name: str, arguments: list[Argument], given: dict[str, Any]) -> dict[str, Any]:
    """The inputs in order, by the names that their steps get."""
    images: dict[str, Any] = {}
    missing = None
    for each in arguments:
        value = given.get(each.name)
        if each.role == "more inputs":
            found = {f"{each.name}_{number}": image for number, image in enumerate(value or (), 1)}
        elif each.role == "input" and (value is not None or each.required):
            is_taken = each.name.lower() in (name.lower(), "output", "pipeline", "table")
            found = {each.name + "_" * is_taken: value}
        else:
            missing = missing or (each.role == "input" and each.name)
            continue
        if found and missing:
            raise ArgumentError(f"{name} needs {missing} if it is given {each.name}")
        images |= found
    return images


def _run_filter(name: str, arguments: list[Argument], given: dict[str, Any]) -> Array:
    """Runs a pipeline of one step."""
    options = {each.key: given.get(each.name) for each in arguments if each.role == "option"}
    values = [(each, given.get(each.name)) for each in arguments if each.role == "parameter"]
    values = [(each, value) for each, value in values if value is not None]
    (first, main), *rest = _images_of(name, arguments, given).items()
    others = dict(rest)
    keys: dict[str, str | InputArray] = {"input": ", ".join(["source", *others])} if others else {}
    others |= {each.name: value for each, value in values if each.kind == "step"}
    axes = options["axes"]
    if isinstance(axes, dict) and first in axes:
        axes = {"source" if key == first else key: letters for key, letters in axes.items()}
    inputs = inputs_of(main, others, axes)

    for each, value in values:
        if each.kind == "step":
            keys[each.key] = each.name
        elif each.kind == "file" and _values.is_array(value):
            keys[each.key] = _pipeline.kernel_array(each.name, value, main_axes(inputs))
        else:
            keys[each.key] = _values.text_of(each.name, value)
    if options["border"] is not None:
        keys["border"] = _values.text_of("border", options["border"])
    overrides = [(f"{name}.{key}", value) for key, value in keys.items()]
    overrides += _pipeline.file_keys(options["source"], options["dtype"])
    script = _pipeline.Script(
        _pipeline.working_directory(), None, "", (name,), tuple(others), tuple(overrides)
    )
    settings = _context.defaults()

    def work(gauge: _library.Gauge) -> Array:
        pipeline = _pipeline.pipeline_for(_context.context_for(settings), script)
        return compute(pipeline, inputs, gauge, [None], [])[0][None]

    try:
        return _calls.perform(work)
    except Error as error:
        error.args = (_without_place(name, str(error)),)
        raise


def _without_place(name: str, message: str) -> str:
    """The library says where in the pipeline a fault lies, but this caller has written none."""
    place, _, rest = message.partition(": ")
    if place == "override `output.type`":
        return f"{name}: dtype{rest.removeprefix('type')}"
    if place == "added step #1" or place.startswith(f"override `{name}."):
        return f"{name}: {rest.removeprefix(f'step {name}: ')}"
    return message


def _make_function(entry: dict[str, Any]) -> Callable[..., Array]:
    name, arguments = entry["name"], _signature.arguments_of(entry)
    signature = _signature.signature_of(arguments)

    def function(*args: Any, **keywords: Any) -> Array:
        return _run_filter(name, arguments, _bind(name, signature, args, keywords))

    function.__name__ = function.__qualname__ = name
    function.__module__ = "halotile.filters"
    function.__doc__ = _signature.docstring_of(entry, arguments)
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


# Each function that has been made, with its description. A filter must keep its function while it
# is unchanged, since a function pickles only if its name still leads to it.
_made: dict[str, tuple[dict[str, Any], Callable[..., Array]]] = {}


def names() -> list[str]:
    return list(_context.default_context().filters)


def function_named(module: str, name: str) -> Callable[..., Array]:
    """For a module's `__getattr__`."""
    absent = f"module '{module}' has no attribute '{name}'"
    if name.startswith("_"):
        raise AttributeError(absent)
    context = _context.default_context()
    if entry := context.filters.get(name):
        if name not in _made or _made[name][0] != entry:
            _made[name] = entry, _make_function(entry)
        return _made[name][1]
    try:
        _library.report("ht_report_filters", context.handle, _library.encode(name))
    except ParameterError as refusal:
        absent += f": {refusal}"
    raise AttributeError(absent)
