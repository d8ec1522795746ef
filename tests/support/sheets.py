"""Cuts an image into georeferenced sheets or numbered slices, to be joined again."""

import tifffile

from .images import write_image

WEST, NORTH, PIXEL = 500000.0, 5200000.0, 2.0


def write_sheet(path, image, left=0, top=0, *, epsg=32632, pixel=PIXEL, **options):
    """A GeoTIFF whose corner is at that column and row of one common grid."""
    keys = (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, epsg)
    tags = [
        (33550, "d", 3, (pixel, pixel, 0)),
        (33922, "d", 6, (0, 0, 0, WEST + left * PIXEL, NORTH - top * PIXEL, 0)),
        (34735, "H", len(keys), keys),
        *options.pop("extratags", []),
    ]
    path.parent.mkdir(exist_ok=True)
    return write_image(path, image, extratags=tags, **options)


def corner(path):
    """The column and row of the common grid at which the file starts."""
    with tifffile.TiffFile(path) as tiff:
        tie = tiff.pages[0].tags[33922].value
    return (tie[3] - WEST) / PIXEL, (NORTH - tie[4]) / PIXEL


def cut_into_sheets(folder, image, columns, rows, *, overlap=0, layouts=({},), **options):
    """`columns` and `rows` are where to cut. Returns each sheet's name, with its box.

    The sheets take the `layouts`, which are options of tifffile, in turn.
    """
    xs, ys = [0, *columns, image.shape[1]], [0, *rows, image.shape[0]]
    sheets = {}
    for top, bottom in zip(ys, ys[1:]):
        for left, right in zip(xs, xs[1:]):
            name, box = (
                f"x{left}_y{top}.tif",
                (slice(top, bottom + overlap), slice(left, right + overlap)),
            )
            layout = layouts[len(sheets) % len(layouts)]
            write_sheet(folder / name, image[box], left, top, **layout, **options)
            sheets[name] = box
    return sheets


def cut_into_slices(folder, stack, name="s{}.tif", first=1, **options):
    """Returns the names, in order."""
    folder.mkdir(exist_ok=True)
    return [
        write_image(folder / name.format(first + i), plane, **options).name
        for i, plane in enumerate(stack)
    ]
