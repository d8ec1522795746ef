"""TIFFs built tag by tag, for the layouts and faults that no library will write."""

import struct
from dataclasses import dataclass, field

import numpy as np
from tifffile import TIFF

# An array's type chooses the tag's.
FIELD_TYPES = {"u1": 1, "u2": 3, "u4": 4, "f8": 12}


@dataclass
class Page:
    """`chunks` are the stored strips or tiles, where None is sparse. `tags` go by their names, hold
    text, an array or LONG numbers, replace the ones worked out here, and None removes one."""

    width: int
    height: int
    chunks: list
    tags: dict = field(default_factory=dict)


def gray_page(image, **tags):
    """One uncompressed strip of a little-endian file."""
    kind = {"u": 1, "i": 2, "f": 3}[image.dtype.kind]
    tags = {"BitsPerSample": 8 * image.itemsize, "SampleFormat": kind, **tags}
    return Page(image.shape[1], image.shape[0], [image.tobytes()], tags)


def pack_bits(image, bits):
    """Each row as a run of `bits`-bit samples, highest bit first, padded to a byte."""
    rows = image.reshape(len(image), -1, 1).astype(np.uint64)
    spread = (rows >> np.arange(bits - 1, -1, -1, dtype=np.uint64)) & np.uint64(1)
    return np.packbits(spread.reshape(len(image), -1).astype(np.uint8), axis=1).tobytes()


def encode(value, order):
    if isinstance(value, (str, bytes)):
        data = (value.encode() if isinstance(value, str) else value) + b"\0"
        return 2, len(data), data
    array = value if isinstance(value, np.ndarray) else np.array(value, "u4")
    code = array.dtype.str[1:]
    return FIELD_TYPES[code], array.size, array.astype(order + code).tobytes()


def directory(page, offsets, start, order):
    """The values that do not fit in their entries, which go at `start`, and then the entries."""
    kind = "Tile" if "TileWidth" in page.tags else "Strip"
    tags = {
        "ImageWidth": page.width,
        "ImageLength": page.height,
        "BitsPerSample": 8,
        "PhotometricInterpretation": 1,
        f"{kind}Offsets": offsets,
        f"{kind}ByteCounts": [len(chunk or b"") for chunk in page.chunks],
        **page.tags,
    }
    numbered = {TIFF.TAGS[name] if isinstance(name, str) else name: tags[name] for name in tags}
    values, entries = b"", []
    for code, value in sorted(numbered.items()):
        if value is None:
            continue
        field_type, count, data = encode(value, order)
        if len(data) > 4:
            place = struct.pack(order + "I", start + len(values))
            values, data = values + data + b"\0" * (len(data) % 2), place
        entries.append(struct.pack(order + "HHI4s", code, field_type, count, data))
    return values, struct.pack(order + "H", len(entries)) + b"".join(entries)


def write_raw(path, *pages, order="<", loop=False):
    """Writes the directories and then all the data, so that cutting the file cuts pixels."""
    sizes = [sum(map(len, directory(page, [0] * len(page.chunks), 0, order))) + 4 for page in pages]
    head = bytearray((b"II*\0" if order == "<" else b"MM\0*") + bytes(4))
    data, data_start = bytearray(), len(head) + sum(sizes)
    for page in pages:
        offsets = []
        for chunk in page.chunks:
            offsets.append(0 if chunk is None else data_start + len(data))
            data += chunk or b""
        values, entries = directory(page, offsets, len(head), order)
        head[-4:] = struct.pack(order + "I", len(head) + len(values))
        head += values + entries + bytes(4)
    if loop:
        head[-4:] = head[4:8]
    path.write_bytes(head + data)
    return path
