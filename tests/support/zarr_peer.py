"""The `zarr` and `ome-zarr` packages as a service. They need a newer NumPy than Debian's, so this
runs in the virtual environment that tools/setup makes, and support/stores.py calls it.

Each request is a pickled name of a function here, with its arguments. Arrays travel in NumPy's own
format, which all its versions read.
"""

import io
import pickle
import sys
import traceback
import warnings

import numpy as np
import zarr


def packed(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def write_array(path, data, **options):
    """The options are those of zarr.create_array, with each codec as its JSON."""
    data = np.load(io.BytesIO(data))
    zarr.create_array(path, shape=data.shape, dtype=data.dtype, **options)[...] = data


def read_array(path):
    return packed(zarr.open_array(path, mode="r")[...])


def open_group(path, version):
    from ome_zarr import format as formats

    kind = formats.FormatV04() if version == "0.4" else formats.FormatV05()
    return zarr.open_group(path, mode="a", zarr_format=kind.zarr_format), kind


def write_image(path, data, axes, version, labels=None):
    from ome_zarr import writer

    group, kind = open_group(path, version)
    options = {"axes": axes, "fmt": kind, "scale_factors": [2]}
    writer.write_image(np.load(io.BytesIO(data)), group, **options)
    if labels:
        writer.write_labels(np.load(io.BytesIO(labels)), group, name="nuclei", **options)


def write_plate(path, wells, version):
    """`wells` has a list of fields for each path, such as "A/1"."""
    from ome_zarr import writer

    group, kind = open_group(path, version)
    rows, columns = (sorted({well.split("/")[part] for well in wells}) for part in (0, 1))
    writer.write_plate_metadata(group, rows, columns, list(wells), fmt=kind)
    for name, fields in wells.items():
        row, column = name.split("/")
        well = group.require_group(row).require_group(column)
        writer.write_well_metadata(well, [str(number) for number in range(len(fields))], fmt=kind)
        for number, data in enumerate(fields):
            write_image(f"{path}/{name}/{number}", data, "yx", version)


def read_image(path):
    """Checks the store against the models of NGFF 0.5. Returns what ome-zarr's reader finds."""
    from ome_zarr.io import parse_url
    from ome_zarr.reader import Reader
    from ome_zarr_models.v05.image import Image

    Image.from_zarr(zarr.open_group(path, mode="r"))
    node = next(iter(Reader(parse_url(path))()))
    return [packed(np.asarray(level)) for level in node.data], node.metadata


def main():
    warnings.simplefilter("ignore")
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    while sys.stdin.buffer.peek(1):
        name, arguments, options = pickle.load(sys.stdin.buffer)
        try:
            answer = globals()[name](*arguments, **options), None
        except Exception:
            answer = None, traceback.format_exc()
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    main()
