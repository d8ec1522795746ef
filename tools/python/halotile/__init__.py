"""Image filters for NumPy arrays and for files of any size, on the CPU or a GPU.

    smooth = halotile.gaussian(image, sigma=2)         # every filter is a function
    result = halotile.apply("cells.ini", image)        # a pipeline, on an array
    halotile.run("cells.ini", "in.tif", "out.tif")     # from file to file
    lazy = halotile.open("in.tif", "cells.ini")        # computes only what is indexed

`dir(halotile.filters)` lists the filters, and `help(halotile.gaussian)` describes one.
"""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from . import _functions, _library
from . import filters as filters
from ._apply import Result as Result
from ._apply import apply as apply
from ._context import configure as configure
from ._context import devices as devices
from ._errors import Error as Error
from ._errors import HalotileWarning as HalotileWarning
from ._errors import ParameterError as ParameterError
from ._lazy import LazyArray as LazyArray
from ._open import open as open
from ._report import Outcome as Outcome
from ._run import run as run

if _TYPE_CHECKING:
    # An installed copy has filters.pyi, which halotile.stubs writes from the registry.
    from .filters import *  # noqa: F403
else:
    # `from halotile import *` must not replace Python's own `open`.
    __all__ = ["Error", "apply", "configure", "devices", "filters", "run"]

    def __getattr__(name: str) -> object:
        return _functions.function_named(__name__, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_functions.names()})


__version__ = _library.VERSION
