"""Writes the type stubs of the filters' functions, for editors and type checkers.

    python -m halotile.stubs [FILE]

An installed copy has those of the built-in filters. Run this again to add your own plugins.
"""

import argparse
import keyword
import pathlib
import sys
from typing import Any

from . import _context, _signature

# A filter with one of these names gets no stub, since that would spoil the others' annotations.
_ANNOTATIONS = {"bool", "float", "int", "str"}
_HEADER = '''"""Written by `python -m halotile.stubs` from the registry of filters."""

from collections.abc import Mapping
from typing import Any, Literal

from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._context import PathName
'''


def _literal(text: str) -> str:
    """A docstring that holds just this text, whatever a plugin has put in it."""
    lines = [
        "".join(c if c.isprintable() and c not in '\\"' else _escaped(c) for c in line)
        for line in text.split("\n")
    ]
    return '"""' + "\n".join(f"    {line}".rstrip() for line in lines).lstrip() + '\n    """'


def _escaped(character: str) -> str:
    return '\\"' if character == '"' else ascii(character)[1:-1]


def _stub(entry: dict[str, Any]) -> str:
    arguments = _signature.arguments_of(entry)
    docstring = _literal(_signature.docstring_of(entry, arguments))
    return f"def {entry['name']}{_signature.signature_of(arguments)}:\n    {docstring}\n"


def stubs() -> str:
    """The text of filters.pyi."""
    entries = {
        name: entry
        for name, entry in _context.default_context().filters.items()
        if name.isidentifier() and not keyword.iskeyword(name) and name not in _ANNOTATIONS
    }
    # `halotile` takes all these names from here, except those that it has a use for itself.
    exported = [name for name in entries if name not in vars(sys.modules[__package__ or ""])]
    return "\n".join([_HEADER, f"__all__ = {exported!r}\n", *map(_stub, entries.values())])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m halotile.stubs", description=__doc__)
    own = pathlib.Path(__file__).with_name("filters.pyi")
    parser.add_argument("file", nargs="?", type=pathlib.Path, default=own, help=f"default: {own}")
    path = parser.parse_args().file
    if path.suffix != ".pyi":
        parser.error(f"{path} does not end in .pyi")
    try:
        path.write_text(stubs(), encoding="utf-8")
    except OSError as cause:
        sys.exit(f"cannot write {path}: {cause.strerror}")


if __name__ == "__main__":
    main()
