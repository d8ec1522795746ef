"""The exceptions and the warning that the package raises."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._report import Outcome


class Error(Exception):
    """A file, a device or a run failed. The message says what, and what to try.

    If `halotile.run` raised it, `outcomes` tells what became of each file.
    """

    __module__ = "halotile"
    outcomes: tuple[Outcome, ...] = ()


class ParameterError(Error, ValueError):
    """A parameter, an option, an array or the pipeline is wrong. The message names it."""

    __module__ = "halotile"


class ArgumentError(ParameterError, TypeError):
    """A bad parameter for which Python's own functions raise TypeError, such as a misspelt one."""


class HalotileWarning(UserWarning):
    """A run went on, but its result may not be what was meant."""

    __module__ = "halotile"
