"""The ways to give a pipeline, and the library's pipelines that are made from them."""

import dataclasses
import functools
import os
import shutil
import tempfile
import textwrap
import time
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from . import _library, _values
from ._arrays import InputArray
from ._context import KEPT_CONTEXTS, Context, PathName
from ._errors import ArgumentError, ParameterError
from ._library import call, encode, library
from ._request import Request

PipelineLike = PathName | Sequence[str]
Keys = Mapping[str, Any]

# A pipeline remembers its plan, which would otherwise be most of the time of a small call.
KEPT_PIPELINES = 64
# The coarsest clock of a file system. A file that is younger could change and keep its time.
CLOCK_NANOSECONDS = 2 * 10**9


@dataclasses.dataclass(frozen=True)
class Script:
    """All that a pipeline is made from. It pickles, and means the same in any directory."""

    directory: str
    location: str | None = None  # a file, or the name of a recipe; if it is None, `text` holds
    text: str = ""
    steps: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()  # the names of the further inputs that each run gives
    # Each is STEP.KEY and its value. An array stands for the file that a parameter names.
    overrides: tuple[tuple[str, str | InputArray], ...] = ()


def working_directory() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:  # It has been deleted, which matters only to relative paths.
        return "/proc/self/cwd"


def _script_from_text(text: str) -> Script:
    here = working_directory()
    if os.path.isfile(text):
        return Script(here, os.path.abspath(text))
    if "\n" in text or text.lstrip().startswith("[") or not text.strip():
        return Script(here, text=textwrap.dedent(text))
    if "=" in text and not text.lower().endswith(".ini"):
        return Script(here, steps=(text,))
    return Script(here, text)


def _script_from(pipeline: Any) -> Script:
    if isinstance(pipeline, str):
        return _script_from_text(pipeline)
    if isinstance(pipeline, os.PathLike):
        return Script(working_directory(), os.path.abspath(os.fsdecode(pipeline)))
    if isinstance(pipeline, list | tuple) and all(isinstance(step, str) for step in pipeline):
        return Script(working_directory(), steps=tuple(pipeline))
    raise ArgumentError(
        "pipeline must be the text of one, a path, a recipe's name or a list of steps, not of the "
        f"type {type(pipeline).__name__}"
    )


def kernel_array(name: str, value: Any, main_axes: str) -> InputArray:
    """An array for a parameter that names a file, such as a point spread function."""
    axes = main_axes.replace("t", "").replace("s", "c")
    return InputArray(
        name, value, None, axes if len(axes) > 2 else "cz" + (axes if len(axes) == 2 else "yx")
    )


def file_keys(source: Keys | None, dtype: Any) -> list[tuple[str, str]]:
    """The overrides for the keywords `source` and `dtype`."""
    keys = [
        (f"source.{key}", _values.text_of(key, value)) for key, value in _given("source", source)
    ]
    return keys if dtype is None else [*keys, ("output.type", _values.type_name(dtype))]


def _given(name: str, keys: Any) -> list[tuple[str, Any]]:
    if keys is None:
        return []
    if not isinstance(keys, Mapping):
        raise ArgumentError(f"{name} must be a dict, not of the type {type(keys).__name__}")
    for key in keys:
        if not isinstance(key, str) or "=" in key:
            raise ParameterError(f"{name} has the key {key!r}, which is no name of a key")
    return [(key, value) for key, value in keys.items() if value is not None]


def _names_file(context: Context, key: str) -> bool:
    """Whether a key such as "deconvolve.psf" has the name of a parameter that takes a file."""
    name = key.rpartition(".")[2].lower()
    parameters = (each for entry in context.filters.values() for each in entry["parameters"])
    return any(each["name"] == name and each["kind"] == "file" for each in parameters)


def script_of(
    context: Context,
    pipeline: PipelineLike,
    changes: Keys | None,
    source: Keys | None,
    dtype: Any = None,
    inputs: Iterable[str] = (),
    main_axes: str = "",
) -> Script:
    """The script for the arguments of `apply`, `open` or `run`. `changes` is their `set`."""
    overrides: list[tuple[str, str | InputArray]] = []
    for key, value in _given("set", changes):
        if _values.is_array(value) and _names_file(context, key):
            overrides.append((key, kernel_array(key, value, main_axes)))
        else:
            overrides.append((key, _values.text_of(key, value)))
    overrides += file_keys(source, dtype)
    script = _script_from(pipeline)
    return dataclasses.replace(script, inputs=tuple(inputs), overrides=tuple(overrides))


class Stamp(NamedTuple):
    """Numbers that change when a file does."""

    inode: int
    size: int
    time: int


def stamp_of(path: str) -> Stamp | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return Stamp(status.st_ino, status.st_size, status.st_mtime_ns)


def _free(handle: int, context: Context) -> None:
    """It takes the context only to keep that alive until now."""
    library.ht_pipeline_free(handle)


def _remove_folder(folder: str, maker: int) -> None:
    if os.getpid() == maker:
        shutil.rmtree(folder, ignore_errors=True)


class Pipeline:
    """An ht_pipeline that has been checked. Threads may share it."""

    def __init__(self, context: Context, script: Script) -> None:
        self._made = time.time_ns()
        self.handle = self._load(context, script)
        self.close = weakref.finalize(self, _free, self.handle, context)
        self.close.atexit = False
        library.ht_pipeline_set_directory(self.handle, encode(script.directory))
        for step in script.steps:
            call("ht_pipeline_add", self.handle, encode(step))
        for name in script.inputs:
            call("ht_pipeline_add_input", self.handle, encode(name))
        for key, value in script.overrides:
            text = value if isinstance(value, str) else self._write_file(context, value)
            call("ht_pipeline_set", self.handle, encode(f"{key}={_values.quoted(text)}"))
        report = _library.report("ht_report_pipeline", self.handle)
        self.outputs: list[str | None] = report["outputs"]
        self.tables: list[str | None] = report["tables"]
        self._stamps = {path: stamp_of(path) for path in report["files"]}

    @staticmethod
    def _load(context: Context, script: Script) -> int:
        if script.location is None:
            return int(call("ht_pipeline_parse", context.handle, encode(script.text)))
        try:
            return int(call("ht_pipeline_load", context.handle, encode(script.location)))
        except ParameterError:
            # A bare name that is no recipe's may be that of a filter with no required parameter.
            if script.location not in context.filters:
                raise
            return int(call("ht_pipeline_parse", context.handle, encode(f"[{script.location}]")))

    def _write_file(self, context: Context, array: InputArray) -> str:
        """Writes the array to a file that lasts as long as the pipeline, and returns its path."""
        folder = tempfile.mkdtemp(prefix="halotile-")
        weakref.finalize(self, _remove_folder, folder, os.getpid())
        path = os.path.join(folder, "array.ome.tif")
        copy = Pipeline(context, Script(folder))
        request = Request(copy.handle, {None: array})
        request.add_file(path)
        request.run(_library.Gauge())
        return path

    def is_current(self) -> bool:
        """Whether the files that it was made from, such as a .cl filter, are as they were."""
        return all(
            stamp and stamp == stamp_of(path) and stamp.time + CLOCK_NANOSECONDS < self._made
            for path, stamp in self._stamps.items()
        )


@functools.lru_cache(KEPT_CONTEXTS)
def _places_in(context: Context) -> Callable[[Script], list[Pipeline | None]]:
    """Gives the place of each script's pipeline. The places go when their context is let go."""

    @functools.lru_cache(KEPT_PIPELINES)
    def place_of(script: Script) -> list[Pipeline | None]:
        return [None]

    return place_of


def pipeline_for(context: Context, script: Script) -> Pipeline:
    if not all(isinstance(value, str) for _, value in script.overrides):
        return Pipeline(context, script)
    place = _places_in(context)(script)
    pipeline = place[0]
    if pipeline is None or not pipeline.is_current():
        pipeline = place[0] = Pipeline(context, script)
    return pipeline
