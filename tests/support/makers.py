"""Small files in the layouts of microscopes and slide scanners, which tifffile recognises."""

import json
import struct

import numpy as np
import tifffile

from .raw_tiff import Page, gray_page, write_raw

VOXEL = (0.25, 0.5, 2.0)  # in microns


def array_of(path, axes="TZCYX", series=0):
    """A series as tifffile reads it, with exactly these axes in this order."""
    with tifffile.TiffFile(path) as tiff:
        found = tiff.series[series]
        return tifffile.transpose_axes(found.asarray(), found.axes, axes)


def write_lsm(path, stack):
    """`stack` is PTZCYX."""
    positions, frames, depth, channels, height, width = stack.shape
    info = np.zeros(1, np.dtype(tifffile.TIFF.CZ_LSMINFO))
    info["MagicNumber"], info["StructureSize"], info["ScanType"] = 0x0400494C, info.nbytes, 6
    sizes = {"X": width, "Y": height, "Z": depth, "Channels": channels, "Time": frames}
    for name, size in {**sizes, "P": positions}.items():
        info[f"Dimension{name}"] = size
    for name, step in zip("XYZ", VOXEL, strict=True):
        info[f"VoxelSize{name}"] = step * 1e-6
    info["TimeIntervall"] = 1.5
    pages = []
    for plane in stack.reshape(-1, channels, height, width):
        tags = {"SamplesPerPixel": channels, "PlanarConfiguration": 2}
        tags.update(PhotometricInterpretation=2 if channels > 1 else 1)
        tags.update(BitsPerSample=np.full(channels + (channels == 2), 8 * stack.itemsize, "u2"))
        pages.append(Page(width, height, [each.tobytes() for each in plane], tags))
        pages.append(gray_page(np.zeros((4, 5), "u1"), NewSubfileType=1))
    pages[0].tags[34412] = info.view("u1")
    data = write_raw(path, *pages).read_bytes()
    if channels == 2:  # Zeiss keeps their depths at an offset, though they would fit in its place
        data = data.replace(struct.pack("<HHI", 258, 3, 3), struct.pack("<HHI", 258, 3, 2))
    path.write_bytes(data)
    return path


def write_fluoview(path, stack):
    """`stack` is TZCYX, and is stored with z fastest."""
    header = np.zeros(1, np.dtype(tifffile.TIFF.MM_HEADER))
    stored = stack.transpose(0, 2, 1, 3, 4)
    steps = [*VOXEL, 1, 1.5]
    units = [b"\xb5m"] * 3 + [b"", b"s"]
    for index, name in enumerate(["X", "Y", "Z", "Ch", "T"]):
        size = stored.shape[-1 - index]
        header["Dimensions"][0, index] = (name, size, 0, steps[index], units[index])
    pages = [gray_page(plane) for plane in stored.reshape(-1, *stack.shape[-2:])]
    pages[0].tags.update({34361: header.view("u1"), 34362: np.zeros(8)})
    return write_raw(path, *pages)


def write_scanimage(path, pages, **settings):
    """The names of `settings` have _ for a dot. They go in the header and the Software tag."""
    text = "".join(f"SI.{key.replace('_', '.')} = {value}\n" for key, value in settings.items())
    block = struct.pack("<4I", 0x07030301, 3, len(text) + 1, 0) + text.encode() + b"\0"
    with tifffile.TiffWriter(path, bigtiff=True) as tiff:
        tiff.filehandle.write(block + bytes(len(block) % 2))
        for number, plane in enumerate(pages.reshape(-1, *pages.shape[-2:])):
            tiff.write(plane, software=text, description=f"frameNumbers = {number}", metadata=None)
    return path


def write_micromanager(path, stack):
    """`stack` is TZCYX, and is stored with z fastest. Its OME-XML is in another file."""
    summary = json.dumps({"PixelSize_um": 0.25, "z-step_um": 2.0}).encode().ljust(64)
    places = [(c, z, t) for t, c, z in np.ndindex(stack.transpose(0, 2, 1, 3, 4).shape[:3])]
    elsewhere = '<OME><BinaryOnly MetadataFile="other.ome.tif"/></OME>'
    with tifffile.TiffWriter(path) as tiff:
        tiff.filehandle.write(struct.pack("<8I", 54773648, *[0] * 5, 2355492, 64) + summary)
        for c, z, t in places:
            tiff.write(stack[t, z, c], description=elsewhere, metadata=None)
    with tifffile.TiffFile(path) as tiff:
        index = [(*place, 0, page.offset) for place, page in zip(places, tiff.pages, strict=True)]
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, 12, len(data))
    path.write_bytes(data + struct.pack("<2I", 3453623, len(index)) + np.uint32(index).tobytes())
    return path


def write_stk(path, stack, distance):
    """The planes are `distance` microns and a second and a half apart."""
    times = [(distance, 1, 2460000, 1500 * n, 2460000, 0) for n in range(len(stack))]
    page = gray_page(stack[0], StripByteCounts=stack[0].nbytes, UIC2tag=np.uint32(times).ravel())
    page.tags["UIC1tag"] = [0, 0]
    page.chunks = [stack.tobytes()]
    data = write_raw(path, page).read_bytes()
    words, fractions = (33629, 4, 6 * len(stack)), (33629, 5, len(stack))
    path.write_bytes(data.replace(struct.pack("<HHI", *words), struct.pack("<HHI", *fractions)))
    return path
