"""A function for each filter, built-in or from a plugin.

They are also in `halotile` itself, except where that uses the name for something else.
"""

from collections.abc import Callable as _Callable

from . import _functions
from ._arrays import Array as _Array


def __getattr__(name: str) -> _Callable[..., _Array]:
    return _functions.function_named(__name__, name)


def __dir__() -> list[str]:
    return _functions.names()
