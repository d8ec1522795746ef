"""The public names of the installed halotile.

`python3 -m abi.names`, in tests/, prints them as v1/names.json has them.
"""

import json
import re
import tempfile
from pathlib import Path

import numpy as np
import tifffile

from support import halotile, halotile_json, prefix, run

FIRST = Path(__file__).parent / "v1"
PARAMETER_FIELDS = ["kind", "default", "required", "min", "max", "choices"]
JSON_TYPES = {bool: "flag", int: "number", float: "number", str: "text"}


def options():
    for command in re.findall(r"^  ([a-z]+) .* [A-Z][a-z]", halotile("--help").stdout, re.M):
        text = halotile(command, "--help", env={"LC_ALL": "C"}).stdout
        found = re.findall(r"^  (?:(-\w), )?(--[\w-]+=?)", text, re.MULTILINE)
        yield f"options of {command}", [name for pair in found for name in pair if name]


def pipelines():
    """--set names their sections, and outputs are named after them."""
    for path in sorted((prefix() / "share/halotile/pipelines").glob("*.ini")):
        yield f"sections of {path.stem}", re.findall(r"^\[(.*?)\]", path.read_text(), re.MULTILINE)


def fields(value, path=""):
    """Each leaf, as `images[].width:number`. A null has no type to keep."""
    if isinstance(value, dict):
        return {leaf for key, item in value.items() for leaf in fields(item, f"{path}.{key}")}
    if isinstance(value, list):
        return {leaf for item in value for leaf in fields(item, f"{path}[]")} or {f"{path}[]"}
    return {path} if value is None else {path, f"{path}:{JSON_TYPES[type(value)]}"}


def write_rich_files(folder):
    """Between them they have what `info` reports only where a file has it."""
    scale = '<GDALMetadata><Item name="SCALE" sample="0" role="scale">2</Item></GDALMetadata>'
    tags = [
        (274, "H", 1, 3),
        (33550, "d", 3, (30, 30, 0)),
        (33922, "d", 6, (0, 0, 0, 5e5, 4e6, 0)),
        (34735, "H", 12, (1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32631)),
        (42112, "s", 0, scale),
        (42113, "s", 0, "7"),
    ]
    pixels = np.ones((32, 32, 4), "uint8")
    colour = {"photometric": "rgb", "extrasamples": ["unassalpha"], "metadata": None}
    with tifffile.TiffWriter(folder / "map.tif") as tiff:
        inch = {"resolution": (72, 72), "resolutionunit": "inch"}
        tiff.write(pixels, compression="zlib", predictor=2, extratags=tags, **inch, **colour)
        tiff.write(pixels[::2, ::2], subfiletype=1, **colour)
    metadata = {"axes": "ZYX", "spacing": 2, "unit": "um"}
    stack = np.ones((2, 16, 16), "uint8")
    tifffile.imwrite(folder / "stack.tif", stack, imagej=True, resolution=(4, 4), metadata=metadata)
    return folder / "map.tif", folder / "stack.tif"


def reports(folder):
    geo, stack = write_rich_files(folder)
    files = [[geo], [stack, "--stats"], [FIRST / "stored.tif"]]
    yield "info", [halotile_json("info", *args) for args in files]
    steps = ["-e", f"other file={geo}", "-e", "erode input=other radius=1"]
    yield "plan", [halotile_json("plan", *steps, geo)]
    yield "filters", [halotile_json("filters", "headed", "--plugin-dir", FIRST)]
    yield "devices", [halotile_json("devices")]
    (folder / "typo.cl").write_text("//! [filter]\nreturn nonsense;\n")
    yield "test", [json.loads(run("test", folder / "typo.cl", "--json").stdout)]
    report = folder / "report.json"
    run("run", "-e", "output", stack, folder / "typo.cl", "-o", folder / "out", "--report", report)
    yield "--report", [json.loads(report.read_text())]


def words(folder):
    """{topic: its names}. A later release may add to them."""
    found = {**dict(options()), **dict(pipelines())}
    for command, samples in reports(folder):
        found[f"fields of {command}"] = sorted(set().union(*map(fields, samples)))
    return found


def filters():
    return {
        each["name"]: {
            "inputs": [each["min_inputs"], each["max_inputs"]],
            "parameters": {
                parameter["name"]: [parameter[field] for field in PARAMETER_FIELDS]
                for parameter in each["parameters"]
            },
        }
        for each in halotile_json("filters")["filters"]
    }


def one_a_line(entries):
    return ",\n".join(f"  {json.dumps(key)}: {json.dumps(item)}" for key, item in entries.items())


def main():
    with tempfile.TemporaryDirectory() as folder:
        found = words(Path(folder))
    # A field with a type implies the field.
    for topic, names in found.items():
        typed = {name.partition(":")[0] for name in names if ":" in name}
        found[topic] = [name for name in names if name not in typed]
    print(f'{{"words": {{\n{one_a_line(found)}\n}}, "filters": {{\n{one_a_line(filters())}\n}}}}')


if __name__ == "__main__":
    main()
