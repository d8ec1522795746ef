"""Reads and writes files as fast as the system allows, for floors to compare a job with."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from processes import CORES, Timing, clock

BLOCK = 1 << 20


def on_all_cores(work: Callable[[int], None]) -> None:
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(work, range(CORES)))


def transfer(source: Path | None, output: Path | None, size: int = 0, sync: bool = False) -> Timing:
    """Reads all of `source` and writes `size` bytes to `output`. Each core takes a part of both."""
    noise = os.urandom(BLOCK)

    def offsets(total: int, core: int) -> range:
        blocks = range(0, total, BLOCK)
        return blocks[len(blocks) * core // CORES : len(blocks) * (core + 1) // CORES]

    def read(core: int) -> None:
        if source:
            with source.open("rb", buffering=0) as file:
                block = bytearray(BLOCK)
                for offset in offsets(source.stat().st_size, core):
                    os.preadv(file.fileno(), [block], offset)

    def write(core: int) -> None:
        if output:
            with output.open("r+b", buffering=0) as file:
                for offset in offsets(size, core):
                    os.pwrite(file.fileno(), memoryview(noise)[: size - offset], offset)
                if sync:
                    os.fsync(file.fileno())

    def both(core: int) -> None:
        # Writes to one file take turns in the kernel, so half of the cores read first.
        for task in (read, write) if core % 2 else (write, read):
            task(core)

    if output:
        output.write_bytes(b"")
    return clock(lambda: on_all_cores(both))


def evict(path: Path) -> None:
    """Drops a file from the page cache, which lets go only of pages that are on the disk."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
