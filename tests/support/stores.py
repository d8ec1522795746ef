"""Making and reading Zarr stores with the `zarr` and `ome-zarr` packages: see zarr_peer.py."""

import functools
import io
import json
import os
import pickle
import subprocess
from pathlib import Path

import numpy as np
import pytest

from .command import CACHE

PYTHON = CACHE / "venv" / "bin" / "python"
AXIS_TYPES = {"t": "time", "c": "channel", "z": "space", "y": "space", "x": "space"}


@functools.cache
def peer_process():
    """It ends when this process does, since its input then closes."""
    if not list(PYTHON.parents[1].glob("lib/*/site-packages/ome_zarr")):
        pytest.skip("no ome-zarr: run tools/setup --tests")
    env = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    command = [PYTHON, "-I", Path(__file__).with_name("zarr_peer.py")]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)


def packed(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def peer(function, path, *arguments, **options):
    process = peer_process()
    pickle.dump((function, (str(Path(path).absolute()), *arguments), options), process.stdin)
    process.stdin.flush()
    result, failure = pickle.load(process.stdout)
    assert not failure, failure
    return result


def write_array(path, array, **options):
    peer("write_array", path, packed(array), **options)
    return Path(path)


def read_array(path):
    return np.load(io.BytesIO(peer("read_array", path)))


def read_ome(path):
    """The levels, and the metadata as the `ome-zarr` package sums it up."""
    levels, metadata = peer("read_image", path)
    return [np.load(io.BytesIO(level)) for level in levels], metadata


def write_group(path, ome, zarr_format=3):
    path = Path(path)
    path.mkdir(parents=True, exist_ok=True)
    if zarr_format == 2:
        (path / ".zgroup").write_text('{"zarr_format": 2}')
        (path / ".zattrs").write_text(json.dumps(ome))
    else:
        attributes = {"ome": {"version": "0.5", **ome}}
        header = {"zarr_format": 3, "node_type": "group", "attributes": attributes}
        (path / "zarr.json").write_text(json.dumps(header))
    return path


def write_store(path, array, axes="yx", *, steps=None, start=None, ome=None, **options):
    """An image of one level. `steps` has a number and a unit for some axes, and `ome` has further
    keys of NGFF. The options are those of zarr.create_array."""
    steps = {name: (steps or {}).get(name, (1, None)) for name in axes}
    described = [
        {"name": name, "type": AXIS_TYPES[name]} | ({"unit": unit} if unit else {})
        for name, (_, unit) in steps.items()
    ]
    moves = [{"type": "scale", "scale": [step for step, _ in steps.values()]}]
    moves += [{"type": "translation", "translation": start}] if start else []
    level = {"path": "0", "coordinateTransformations": moves}
    multiscales = [{"axes": described, "datasets": [level]}]
    write_group(path, {"multiscales": multiscales, **(ome or {})}, options.get("zarr_format", 3))
    write_array(Path(path, "0"), array, **options)
    return Path(path)


def header(path):
    return json.loads(Path(path, "zarr.json").read_text())


def ome_of(path):
    return header(path)["attributes"]["ome"]
