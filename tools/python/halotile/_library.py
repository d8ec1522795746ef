"""The C library, through ctypes. The structs and functions are those of halotile.h.

ctypes releases the GIL for the length of each call.
"""

import ctypes
import json
import os
from ctypes import POINTER, Structure, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t
from ctypes import c_void_p as address
from typing import Any

from ._errors import Error, ParameterError

REFUSED = 2
# The values of ht_type count from 1.
TYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"]
TYPES += ["float16", "float32", "float64"]
STORAGES = ["auto", "images", "buffers"]
FILE_STATES = ["pending", "done", "skipped", "failed"]
WARNING = 0


def _each(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Sized(Structure):
    """A struct that starts with its own size, so that any later library can read it."""

    _fields_ = _each(c_size_t, "size")

    def __init__(self, **fields: Any) -> None:
        super().__init__(ctypes.sizeof(self), **fields)


class Failure(Structure):
    _fields_ = [("status", c_int), ("message", c_char_p)]


MessageFunction = ctypes.CFUNCTYPE(None, address, c_int, c_char_p)


class ContextOptions(Sized):
    _fields_ = [
        ("device", c_char_p),
        ("storage", c_int),
        *_each(c_int64, "memory device_memory tile_width tile_height"),
        ("threads", c_int),
        ("plugin_dirs", POINTER(c_char_p)),
        ("tmp_dir", c_char_p),
        ("message", MessageFunction),
        ("user", address),
        ("trace", c_char_p),
    ]


class RunOptions(Sized):
    _fields_ = [*_each(c_bool, "overwrite sync"), *_each(address, "progress user")]


class Gauge(Structure):
    _fields_ = [("share", c_double), *_each(c_int64, "pixels cancel")]


class Buffer(Sized):
    pass


Buffer._fields_ = [
    ("data", address),
    ("type", c_int),
    *_each(c_int64, "width height planes"),
    ("bands", c_int),
    *_each(c_int64, "band_stride x_stride y_stride plane_stride"),
    *_each(c_bool, "rgb alpha has_nodata"),
    ("nodata", c_double),
    *_each(c_int64, "frames frame_stride"),
    *_each(c_bool, "exact_strides binary"),
    ("mask", POINTER(Buffer)),
    *_each(c_int64, "pages page_stride"),
]


class Column(Structure):
    _fields_ = [("name", c_char_p), *_each(address, "integers numbers texts")]


class TableData(Structure):
    _fields_ = [("rows", c_int64), ("columns", POINTER(POINTER(Column)))]


class Port(Sized):
    _fields_ = [
        *_each(c_char_p, "name path"),
        ("buffer", POINTER(Buffer)),
        ("table", POINTER(POINTER(TableData))),
    ]


class Request(Sized):
    _fields_ = [
        *_each(POINTER(POINTER(Port)), "inputs outputs"),
        *_each(c_int64, "x y z t width height depth frames page page_count"),
    ]


class FileOutcome(Structure):
    _fields_ = [
        *_each(c_int64, "index count"),
        *_each(c_char_p, "input output"),
        ("state", c_int),
        ("error", POINTER(Failure)),
        ("warnings", POINTER(c_char_p)),
        ("seconds", c_double),
        ("joined", c_int64),
        ("chosen", c_char_p),
    ]


OutcomeFunction = ctypes.CFUNCTYPE(None, address, POINTER(FileOutcome))


class BatchOptions(Sized):
    _fields_ = [
        ("include", POINTER(c_char_p)),
        *_each(c_int, "shard shards"),
        ("resume", c_bool),
        ("outcome", OutcomeFunction),
        ("user", address),
        ("list", c_char_p),
        ("prefer_folder", c_bool),
        ("ending", c_char_p),
    ]


# Each function's result and arguments. Those of the second table take an error as well.
_PLAIN: dict[str, list[Any]] = {
    "ht_version": [c_char_p],
    "ht_parse_size": [c_int64, c_char_p],
    "ht_error_free": [None, address],
    "ht_context_free": [None, address],
    "ht_pipeline_free": [None, address],
    "ht_pipeline_set_directory": [None, address, c_char_p],
    "ht_table_data_free": [None, address],
    "free": [None, address],
}
_FALLIBLE: dict[str, list[Any]] = {
    "ht_context_new": [address, POINTER(ContextOptions)],
    "ht_pipeline_load": [address, address, c_char_p],
    "ht_pipeline_parse": [address, address, c_char_p],
    "ht_pipeline_add": [c_bool, address, c_char_p],
    "ht_pipeline_add_input": [c_bool, address, c_char_p],
    "ht_pipeline_set": [c_bool, address, c_char_p],
    "ht_describe": [c_bool, address, POINTER(Request), c_char_p, POINTER(Buffer)],
    "ht_run": [c_bool, address, POINTER(Request), POINTER(RunOptions)],
    "ht_run_batch": [
        *(c_bool, address, POINTER(c_char_p), c_char_p),
        *(POINTER(BatchOptions), POINTER(RunOptions)),
    ],
    "ht_report_pipeline": [address, address],
    "ht_report_filters": [address, address, c_char_p],
    "ht_report_devices": [address, address],
}


def _load() -> ctypes.CDLL:
    own = os.path.join(os.path.dirname(__file__), "prefix")
    path = os.path.join(os.environ.get("HALOTILE_PREFIX") or own, "lib", "libhalotile.so.0")
    try:
        loaded = ctypes.CDLL(path)
        for name, (result, *arguments) in (_PLAIN | _FALLIBLE).items():
            function = getattr(loaded, name)
            function.restype = result
            function.argtypes = arguments + [POINTER(POINTER(Failure))] * (name in _FALLIBLE)
    except (OSError, AttributeError) as cause:
        raise ImportError(
            f"halotile's library does not load ({cause}); install the package with pip, or name "
            "an installed halotile of this version in HALOTILE_PREFIX"
        ) from None
    return loaded


library = _load()
VERSION: str = library.ht_version().decode()
_FOLLOW_GAUGE = ctypes.cast(library.ht_gauge_follow, address)


def encode(text: str | bytes | os.PathLike[Any]) -> bytes:
    """Bytes of file names that are not UTF-8 survive this, as they do in Python's own calls."""
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ParameterError(f"{text!r} has a NUL character, at which it would be cut off")
    return encoded


def decode(message: bytes) -> str:
    return message.decode(errors="replace")


def text_list(texts: Any) -> Any:
    """A C array of strings that ends with NULL."""
    encoded = [encode(text) for text in texts]
    return (c_char_p * (len(encoded) + 1))(*encoded)


def until_null(array: Any) -> list[Any]:
    """The entries of a C array of pointers or strings that ends with NULL."""
    entries: list[Any] = []
    while (entry := array[len(entries)]) or entry == b"":
        entries.append(entry)
    return entries


def run_options(gauge: Gauge, **fields: bool) -> RunOptions:
    """The run reports to the gauge, and so never has to wait for the GIL between its tiles."""
    return RunOptions(progress=_FOLLOW_GAUGE, user=ctypes.addressof(gauge), **fields)


def call(name: str, *arguments: Any) -> Any:
    """Calls a function whose last argument is an error, and raises that error."""
    failure = POINTER(Failure)()
    result = getattr(library, name)(*arguments, failure)
    if not failure:
        return result
    status, message = failure[0].status, decode(failure[0].message)
    library.ht_error_free(failure)
    raise (ParameterError if status == REFUSED else Error)(message)


def report(name: str, *arguments: Any) -> Any:
    """Calls one of the ht_report functions, and parses its JSON."""
    text = call(name, *arguments)
    try:
        return json.loads(ctypes.string_at(text))
    finally:
        library.free(text)
