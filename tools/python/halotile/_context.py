"""The settings of the engine, and the library's contexts that are made from them."""

import dataclasses
import functools
import operator
import os
import threading
import weakref
from collections.abc import Iterable
from typing import Any, Literal

from . import _calls, _library
from ._errors import ArgumentError, ParameterError
from ._library import encode, library

PathName = str | os.PathLike[str]
Storage = Literal["auto", "images", "buffers"]

MOST_THREADS = 1024
# Each holds its devices open, and the programs that were built for them.
KEPT_CONTEXTS = 4


def whole_number(name: str, value: Any, least: int, most: int = 2**31 - 1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise ArgumentError(f"{name} = {value!r}: a whole number is needed") from None
    if not least <= number <= most:
        raise ParameterError(f"{name} = {number}: out of range; use {least} to {most}")
    return number


def path_of(name: str, value: Any) -> str:
    if not isinstance(value, str | bytes | os.PathLike):
        raise ArgumentError(f"{name} must be a path, not of the type {type(value).__name__}")
    return os.fsdecode(value)


def paths_of(name: str, value: Any) -> list[str]:
    """`value` is one path, or any number of them."""
    is_one = isinstance(value, str | bytes | os.PathLike) or not isinstance(value, Iterable)
    return [path_of(name, each) for each in ([value] if is_one else value)]


def _size(name: str, value: Any) -> int:
    size: int = library.ht_parse_size(encode(str(value)))
    if not size:
        raise ParameterError(f"{name} = {value!r}: give a size, as in '256M' or '1.5G'")
    return size


def _tile(name: str, value: Any) -> tuple[int, ...]:
    sides = list(value) if isinstance(value, tuple | list) else [value, value]
    if isinstance(value, str) or len(sides) != 2:
        raise ArgumentError(f"{name} = {value!r}: give one side, or (width, height)")
    return tuple(whole_number(name, side, 16) for side in sides)


def _storage(name: str, value: Any) -> int:
    if value not in _library.STORAGES:
        raise ParameterError(f"{name} = {value!r}: use 'auto', 'images' or 'buffers'")
    return _library.STORAGES.index(value)


# How each option becomes a field of Settings. Paths must outlast a change of directory.
_CONVERSIONS: dict[str, Any] = {
    "device": lambda name, value: str(value),
    "memory": _size,
    "device_memory": _size,
    "threads": lambda name, value: whole_number(name, value, 1, MOST_THREADS),
    "tile": _tile,
    "storage": _storage,
    "tmp_dir": lambda name, value: os.path.abspath(path_of(name, value)),
    "plugin_dirs": lambda name, value: tuple(os.path.abspath(p) for p in paths_of(name, value)),
}


@dataclasses.dataclass(frozen=True)
class Settings:
    """The fields of ht_context_options. Zero and None leave the choice to the library."""

    device: str | None = None
    memory: int = 0
    device_memory: int = 0
    threads: int = 0
    tile: tuple[int, int] = (0, 0)
    storage: int = 0
    tmp_dir: str | None = None
    plugin_dirs: tuple[str, ...] = ()

    def changed(self, **options: Any) -> "Settings":
        """A copy with those of the user's options that are not None."""
        given = {name: value for name, value in options.items() if value is not None}
        fields = {name: _CONVERSIONS[name](name, value) for name, value in given.items()}
        return dataclasses.replace(self, **fields)


class Context:
    """An ht_context. It lasts as long as any of its pipelines."""

    def __init__(self, settings: Settings, trace: str | None = None) -> None:
        options = _library.ContextOptions(
            device=None if settings.device is None else encode(settings.device),
            storage=settings.storage,
            memory=settings.memory,
            device_memory=settings.device_memory,
            tile_width=settings.tile[0],
            tile_height=settings.tile[1],
            threads=settings.threads,
            plugin_dirs=_library.text_list(settings.plugin_dirs),
            tmp_dir=None if settings.tmp_dir is None else encode(settings.tmp_dir),
            message=_calls.message_function,
            trace=None if trace is None else encode(trace),
        )
        self.handle: int = _library.call("ht_context_new", options)
        self.close = weakref.finalize(self, library.ht_context_free, self.handle)
        # At exit the drivers may have gone already, and the system frees everything anyway.
        self.close.atexit = False
        listed = _library.report("ht_report_filters", self.handle, None)["filters"]
        # The registry's description of each filter, by name.
        self.filters: dict[str, Any] = {each["name"]: each for each in listed}


_defaults = Settings()
_making = threading.Lock()
_kept_context = functools.lru_cache(KEPT_CONTEXTS)(Context)


def defaults() -> Settings:
    return _defaults


def context_for(settings: Settings) -> Context:
    with _making:
        return _kept_context(settings)


def default_context() -> Context:
    """The warnings of its making, as of a damaged plugin, are given at once."""
    context = context_for(_defaults)
    _calls.give_warnings([])
    return context


def _renew_lock() -> None:
    global _making
    _making = threading.Lock()


os.register_at_fork(after_in_child=_renew_lock)


def configure(
    *,
    device: str | int | None = None,
    memory: str | int | None = None,
    device_memory: str | int | None = None,
    threads: int | None = None,
    tile: int | tuple[int, int] | None = None,
    storage: Storage | None = None,
    tmp_dir: PathName | None = None,
    plugin_dirs: PathName | Iterable[PathName] | None = None,
) -> None:
    """Choose how later calls compute, and search for plugins again.

    Each call replaces all the settings, so `configure()` restores the defaults. They mean what the
    command's options of the same names do.

    Parameters
    ----------
    device : str or int
        "gpu", "cpu", "all", a device's number or part of its name. The default is the best GPU,
        or else the CPU.
    memory, device_memory : str or int
        Ceilings for the engine's pixel memory, as "512M" or in bytes. Arrays do not count.
    threads : int
        The number of threads. The default is all the processors that the process may use.
    tile : int or (width, height)
        The tile in which to compute. The result is the same for any.
    storage : {"auto", "images", "buffers"}
        The kind of OpenCL memory that holds pixels.
    tmp_dir : path
        The folder for temporary files.
    plugin_dirs : path or list of paths
        Folders that are searched first for filters.
    """
    global _defaults
    settings = Settings().changed(
        device=device,
        memory=memory,
        device_memory=device_memory,
        threads=threads,
        tile=tile,
        storage=storage,
        tmp_dir=tmp_dir,
        plugin_dirs=plugin_dirs,
    )
    _kept_context.cache_clear()
    context_for(settings)
    _defaults = settings
    _calls.give_warnings([])


def devices() -> list[dict[str, Any]]:
    """List the CPUs and GPUs, as `halotile devices --json` does. "default" marks those in use."""

    def work(gauge: _library.Gauge) -> Any:
        context = context_for(_defaults)
        return _library.report("ht_report_devices", context.handle)

    return list(_calls.perform(work))
