"""The signature and the docstring of a filter's function, from the registry's description."""

import dataclasses
import inspect
import keyword
import textwrap
from typing import Any, Literal

Role = Literal["input", "more inputs", "parameter", "option"]

_NUMBER_TYPES = {"number": "float", "integer": "int"}
_OTHER_TYPES = {
    "flag": "bool",
    "list": "ArrayLike | str",
    "step": "ArrayLike | PathName",
    "file": "ArrayLike | PathName",
}
# The keywords that every filter takes, with their annotations and help.
_OPTIONS = {
    "axes": (
        "str | Mapping[str, str]",
        'A letter for each axis of the image, as "zyx" or "yxc": x, y, z, t, c for channels, and s '
        "for the samples of RGB or RGBA. Two dimensions, and RGB pictures, need none.",
    ),
    "border": (
        "str",
        'How to make up pixels beyond the edge: "reflect", "mirror", "nearest", "constant" or '
        '"wrap".',
    ),
    "dtype": ("DTypeLike", "The type of the result. Values are rounded and clipped to it."),
    "source": ("Mapping[str, Any]", 'Keys of [source] for the first image, as {"nodata": 0}.'),
}


class _Text(str):
    """An annotation that `help` shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


@dataclasses.dataclass(frozen=True)
class Argument:
    name: str  # in Python, where it may have gained an underscore
    key: str  # in a pipeline
    role: Role
    annotation: str
    help: str
    required: bool = False
    default: Any = None
    kind: str = ""  # of a parameter, as the registry names it
    is_main: bool = False  # of a parameter that has no default, and is required or the first


def _annotation(parameter: dict[str, Any]) -> str:
    kind = parameter["kind"]
    if kind == "choice":
        choices = f"Literal[{', '.join(map(repr, parameter['choices']))}]"
        return f"{choices} | DTypeLike" if "uint8" in parameter["choices"] else choices
    if kind in _NUMBER_TYPES:
        return _NUMBER_TYPES[kind] + (" | str" if parameter.get("unit") else "")
    return _OTHER_TYPES.get(kind, "str | ArrayLike")


def _default(parameter: dict[str, Any]) -> Any:
    """The default as Python would show it. It is never sent, since the library knows its own."""
    text, kind = parameter["default"], parameter["kind"]
    if text in ("yes", "no") and kind == "flag":
        return text == "yes"
    if text is not None and kind in ("number", "integer", "list"):
        for convert in (int, float):
            try:
                return convert(text)
            except ValueError:
                continue
    return text


def _help(parameter: dict[str, Any]) -> str:
    text = (parameter["help"] or "").strip()
    text = text[:1].upper() + text[1:] + ("." if text and not text.endswith(".") else "")
    least, most = parameter["min"], parameter["max"]
    if least is not None and most is not None:
        text += f" From {least:g} to {most:g}."
    elif least is not None or most is not None:
        text += f" At least {least:g}." if most is None else f" At most {most:g}."
    return text.strip()


def _free_name(key: str, taken: set[str]) -> str:
    """`from` becomes `from_`, and so does a name that the function has already."""
    name = "".join(letter if f"a{letter}".isidentifier() else "_" for letter in key)
    name = name if name.isidentifier() else f"_{name}"
    while keyword.iskeyword(name) or name in taken:
        name += "_"
    taken.add(name)
    return name


def _inputs(entry: dict[str, Any], taken: set[str]) -> list[Argument]:
    """A filter that takes more inputs than it names gets the rest as `*images`."""
    named = [name for name in entry["inputs"] if not name.endswith("...")] or ["image"]
    arguments = [
        Argument(
            _free_name(key, taken),
            key,
            "input",
            "ArrayLike | PathName",
            "An array, or the path of an image.",
            required=index < max(entry["min_inputs"], 1),
        )
        for index, key in enumerate(named)
    ]
    if entry["max_inputs"] > len(named):
        name = _free_name("images", taken)
        more = Argument(name, name, "more inputs", "ArrayLike | PathName", "Further images.")
        arguments.append(more)
    return arguments


def arguments_of(entry: dict[str, Any]) -> list[Argument]:
    """The inputs, then the main parameters, the other parameters, and the options."""
    taken: set[str] = set()
    parameters = [
        Argument(
            _free_name(each["name"], taken),
            each["name"],
            "parameter",
            _annotation(each),
            _help(each),
            each["required"] and not each["required_unless"],
            _default(each),
            each["kind"],
            each["required"] or (each is entry["parameters"][0] and each["default"] is None),
        )
        for each in entry["parameters"]
    ]
    parameters.sort(key=lambda each: not each.is_main)
    options = [
        Argument(_free_name(key, taken), key, "option", *about) for key, about in _OPTIONS.items()
    ]
    return _inputs(entry, taken) + parameters + options


def signature_of(arguments: list[Argument]) -> inspect.Signature:
    """A main parameter may be given by position, unless it could be taken for an input."""
    is_fixed = all(each.required for each in arguments if each.role in ("input", "more inputs"))
    parameters = []
    follows_default = False  # then Python wants one here too, and the library says what is missing
    for each in arguments:
        kind: Any = inspect.Parameter.KEYWORD_ONLY
        if each.role == "more inputs":
            kind = inspect.Parameter.VAR_POSITIONAL
        elif each.role == "input" or (each.is_main and is_fixed):
            kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        has_default = (follows_default or not each.required) and each.role != "more inputs"
        follows_default |= each.is_main and not each.required
        annotation = each.annotation + (" | None" if has_default and each.default is None else "")
        default = each.default if has_default else inspect.Parameter.empty
        parameters.append(
            inspect.Parameter(each.name, kind, default=default, annotation=_Text(annotation))
        )
    return inspect.Signature(parameters, return_annotation=_Text("NDArray[Any]"))


def _wrap(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text, 88, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )


def docstring_of(entry: dict[str, Any], arguments: list[Argument]) -> str:
    """In NumPy's format."""
    summary = (entry["summary"] or entry["name"]).rstrip(".") + "."
    paragraphs = [summary, *map(_wrap, filter(None, (entry["help"] or "").split("\n\n")))]
    lines = ["Parameters", "----------"]
    for each in arguments:
        ending = "" if each.required or each.default is None else f", default {each.default!r}"
        star = "*" if each.role == "more inputs" else ""
        lines.append(f"{star}{each.name} : {each.annotation}{ending}")
        lines += [_wrap(each.help, "    ")] if each.help else []
    result = "Returns\n-------\nNDArray\n    A new array, which is masked if an input is."
    return "\n\n".join([*paragraphs, "\n".join(lines), result])
