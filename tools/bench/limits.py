"""Measures the floors under a job's time. Its limit is halotile's start plus the highest of them.

files    reading the input and writing as many bytes as the output has, on all cores
codec    the time that halotile spends in decoding and encoding, shared evenly among the cores
kernels  the time that its kernels take by the device's clock, likewise on a CPU

The last two are the present code's own times, so they show what overlapping and less copying could
gain, and not what a better codec or kernel could. On a CPU all three compete for the same cores.
"""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import machine
from processes import CORES, HALOTILE, halotile, produce
from transfers import transfer

REPEAT = 3


@dataclass
class Limit:
    start: float
    floors: dict[str, float]

    @property
    def name(self) -> str:
        return max(self.floors, key=self.floors.__getitem__)

    @property
    def seconds(self) -> float:
        return self.start + self.floors[self.name]


def trace(output: Path, *arguments: object, one_core: bool = False) -> list[Any]:
    """The events of a run's timeline."""
    path = output.with_suffix(".json")
    pinned = ["taskset", "-c", min(os.sched_getaffinity(0))] if one_core else []
    threads = ["--threads", 1] if one_core else []
    produce(output, *pinned, HALOTILE, "run", *arguments, *threads, "-o", output, "--trace", path)
    events: list[Any] = json.loads(path.read_text())
    path.unlink()
    return events


def spent(events: list[Any], category: str, *names: str) -> float:
    """The seconds in the events of a category whose names start with one of `names`, if given."""
    chosen = (e for e in events if e.get("cat") == category and e["name"].startswith(names or ""))
    return float(sum(event["dur"] for event in chosen)) / 1e6


def measure(job: list[object], source: Path, tiny: Path, output: Path, packed: bool) -> Limit:
    """`job` is the pipeline's arguments, and `packed` says whether the input is compressed."""
    start = min(halotile(output, *job, tiny) for _ in range(REPEAT)).seconds
    # On a CPU, threads that interrupt one another would stretch every event.
    events = trace(output, *job, source, one_core=not machine.on_gpu())
    size = output.stat().st_size
    floors = {
        "files": min(transfer(source, output, size) for _ in range(REPEAT)).seconds,
        "kernels": spent(events, "kernel") / (1 if machine.on_gpu() else CORES),
    }
    if packed:
        # A worker's spans of decoding and encoding hold those of reading and writing.
        coding = spent(events, "worker", "decoding", "encoding") - spent(events, "file")
        floors["codec"] = coding / CORES
    return Limit(start, floors)
