"""sample.py OUT.tif: writes a made-up fluorescence image, with Python's standard library alone."""

import math
import random
import struct
import sys
from array import array
from pathlib import Path

SIDE = 1024


def cells() -> "array[int]":
    """Bright spots, noise and hot pixels on an uneven haze."""
    chance = random.Random(1)
    light = [
        9000 + 6000 * math.sin(x / 70) * math.cos(y / 90) for y in range(SIDE) for x in range(SIDE)
    ]
    for _ in range(2000):
        light[chance.randrange(len(light))] += 12000
    for _ in range(600):
        left, top = chance.randrange(SIDE - 32), chance.randrange(SIDE - 32)
        radius, peak = chance.uniform(5, 11), chance.uniform(6000, 20000)
        for y in range(32):
            for x in range(32):
                fall = (math.hypot(x - 16, y - 16) / radius) ** 4
                light[(top + y) * SIDE + left + x] += peak * math.exp(-fall)
    return array("H", (min(max(round(chance.gauss(mean, 900)), 0), 65535) for mean in light))


def as_tiff(samples: "array[int]") -> bytes:
    """One strip of 16-bit gray, in this machine's byte order."""
    pixels = samples.tobytes()
    shorts = {256: SIDE, 257: SIDE, 258: 16, 259: 1, 262: 1, 278: SIDE}
    longs = {273: 8, 279: len(pixels)}
    entries = {tag: struct.pack("=HHIH2x", tag, 3, 1, value) for tag, value in shorts.items()}
    entries |= {tag: struct.pack("=HHII", tag, 4, 1, value) for tag, value in longs.items()}
    order = b"II" if sys.byteorder == "little" else b"MM"
    header = struct.pack("=2sHI", order, 42, 8 + len(pixels))
    directory = b"".join(entries[tag] for tag in sorted(entries))
    return header + pixels + struct.pack("=H", len(entries)) + directory + bytes(4)


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(as_tiff(cells()))
